package schema_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "first seed of the random DDL")
	seeds     = flag.Uint64("seeds", 1, "how many seeds of random DDL to run")
)

func testRandomDDL(t *testing.T, server *mysqltest.Server) {
	var all yield
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { testSeed(t, server, seed, &all) })
	}
	// The bounds leave room below the averages, since one table can hold a seed's unknowns for long.
	all.forwards.requireShare(t, "forwards", 100, 90, 75, 80)
	all.backwards.requireShare(t, "backwards", 55, 65, 70, 75)
}

// yield is how much was known with each table's first definition, and with a dump of its last.
type yield struct{ forwards, backwards tally }

// requireShare takes percentages: of events that have names, and of their keys, labels and details that are known.
func (n tally) requireShare(t *testing.T, way string, names, keys, labels, details int) {
	t.Helper()
	t.Logf("%s: of %d events, %d have names and %d a known key; %d of their %d lists of labels and %d of their %d details are known",
		way, n.events, n.namedColumns, n.knownKeys, n.knownLabels, n.labelled, n.knownDetails, n.details)
	if 100*n.namedColumns < names*n.events || 100*n.knownKeys < keys*n.namedColumns || 100*n.knownLabels < labels*n.labelled ||
		100*n.knownDetails < details*n.details {
		t.Errorf("%s: want at least %d%%, %d%%, %d%% and %d%%", way, names, keys, labels, details)
	}
}

func testSeed(t *testing.T, server *mysqltest.Server, seed uint64, all *yield) {
	const files, statementsPerFile = 6, 25
	g := generator{recording: record(t, server, fmt.Sprint("random", seed)), Rand: rand.New(rand.NewPCG(seed, 0))}
	defer g.Exec(t, "DROP DATABASE "+g.database)
	g.mustDefine(pick(&g, "DO 0", "DO 0", "ALTER DATABASE CHARACTER SET latin1", "ALTER DATABASE CHARACTER SET utf8mb4"))
	var dumps []string // One at the end of each file.
	for range files {
		for range statementsPerFile {
			g.step()
		}
		dumps = append(dumps, g.dump("--databases", g.positionOption()))
		g.rotate()
	}
	logs, today := g.files[:files], dumps[files-1]
	g.changeUnseen()
	tooLate := g.dump()

	t.Run("WholeLogsNameEverything", func(t *testing.T) {
		got := g.read(t, decoder.Options{Sources: logs})
		all.forwards.merge(got.tally)
		if got.requireAll(t); len(got.warnings) > 0 {
			t.Errorf("warnings: %v", got.warnings)
		}
	})
	t.Run("SchemaBeforeNamesEverything", func(t *testing.T) {
		for first := 1; first < files; first++ {
			got := g.read(t, decoder.Options{Sources: logs[first:], SchemaBefore: dumps[first-1]})
			all.forwards.merge(got.tally)
			got.requireAll(t)
		}
	})
	t.Run("SchemaAfterIsRightOrAbsent", func(t *testing.T) {
		var without, with int
		for first := 1; first < files; first++ {
			for end := first + 1; end <= files; end++ {
				without += g.read(t, decoder.Options{Sources: logs[first:end]}).namedColumns
				got := g.read(t, decoder.Options{Sources: logs[first:end], Schema: dumps[end-1]})
				with += got.namedColumns
				all.backwards.merge(got.tally)
			}
		}
		if with <= without {
			t.Error("the dump named nothing")
		}
	})
	t.Run("ADumpFromWithinIsRightOrAbsent", func(t *testing.T) {
		for first := 1; first < files-1; first++ {
			g.read(t, decoder.Options{Sources: logs[first:], Schema: dumps[first]})
			g.read(t, decoder.Options{Sources: logs[first:], SchemaBefore: dumps[first], Schema: today})
		}
	})
	t.Run("AGapIsRightOrAbsent", func(t *testing.T) {
		for missing := 1; missing < files-1; missing++ {
			g.read(t, decoder.Options{Sources: slices.Delete(slices.Clone(logs), missing, missing+1), Schema: today})
		}
	})
	t.Run("ADumpTakenTooLateIsRightOrAbsent", func(t *testing.T) {
		for first := 1; first < files; first++ {
			g.read(t, decoder.Options{Sources: logs[first:], Schema: tooLate})
		}
	})
}
