package sources

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var seed = flag.Uint64("seed", 1, "the seed of the random workload")

// workload changes two tables at random, and notes each inserted row as the server then shows it.
type workload struct {
	t      *testing.T
	db     *mysqltest.Server
	random *rand.Rand
	serial int
	// want has a line for each committed row. prepared is that of the XA transaction that is waiting, if one is.
	want     []string
	prepared string
}

func (w *workload) create(table string) {
	w.serial++
	w.db.Exec(w.t, fmt.Sprintf("CREATE TABLE d.%s (id INT, c%d INT) PARTITION BY HASH (id) (PARTITION a%[2]d, PARTITION b%[2]d)", table, w.serial))
}

// insert gives the statement, and the line that it will be followed as.
func (w *workload) insert(table string) (statement, line string) {
	w.serial++
	where := fmt.Sprintf("WHERE table_schema = 'd' AND table_name = '%s'", table)
	names := w.db.Rows(w.t, "SELECT partition_name FROM information_schema.partitions "+where+" ORDER BY partition_ordinal_position")
	column := w.db.Rows(w.t, "SELECT column_name FROM information_schema.columns "+where+" AND ordinal_position = 2")[0][0]
	return fmt.Sprintf("INSERT INTO d.%s VALUES (%d, 0)", table, w.serial), fmt.Sprintf(`%s {"id": %d, %q: 0}`, names[w.serial%len(names)][0], w.serial, column)
}

func (w *workload) step() {
	table := []string{"t", "u"}[w.random.IntN(2)]
	switch choice := w.random.IntN(12); {
	case choice < 2:
		w.db.Exec(w.t, "FLUSH BINARY LOGS")
	case choice < 4 && w.prepared != "":
		w.db.Exec(w.t, "XA COMMIT 'x'")
		w.want, w.prepared = append(w.want, w.prepared), ""
	case choice == 2:
		var statement string
		statement, w.prepared = w.insert(table)
		w.db.Exec(w.t, "XA START 'x'", statement, "XA END 'x'", "XA PREPARE 'x'")
	case choice > 7 || w.prepared != "": // DDL would wait for the XA transaction.
		statement, line := w.insert(table)
		w.db.Exec(w.t, statement)
		w.want = append(w.want, line)
	case choice == 4:
		w.serial++
		column := w.db.Rows(w.t, "SHOW COLUMNS FROM d."+table)[1][0]
		w.db.Exec(w.t, fmt.Sprintf("ALTER TABLE d.%s RENAME COLUMN %s TO c%d", table, column, w.serial))
	case choice == 5:
		w.serial++
		w.db.Exec(w.t, fmt.Sprintf("ALTER TABLE d.%s ADD PARTITION (PARTITION p%d)", table, w.serial))
	case choice == 6:
		w.db.Exec(w.t, "RENAME TABLE d.t TO d.aside, d.u TO d.t, d.aside TO d.u")
	default:
		w.db.Exec(w.t, "DROP TABLE d."+table)
		w.create(table)
	}
}

func TestRandomRestartsAndPurgesCostAFollowerNoRowAndNoName(t *testing.T) {
	db := mysqltest.Start(t, mysqltest.MySQL84)
	db.Exec(t, "CREATE DATABASE d")
	w := &workload{t: t, db: db, random: rand.New(rand.NewPCG(*seed, 0))}
	w.create("t")
	w.create("u")
	checkpoint, cache := filepath.Join(t.TempDir(), "place"), t.TempDir()
	var got []string
	for range 12 {
		source := []string{db.LogDir, address(db)}[w.random.IntN(2)]
		f := follow(t, open(t, engine.Options{Source: engine.SourceOptions{CacheDir: cache}}, source), namedRows, checkpoint)
		for range 1 + w.random.IntN(3) {
			for range w.random.IntN(10) {
				w.step()
			}
			statement, line := w.insert("t")
			db.Exec(t, statement)
			w.want = append(w.want, line)
			f.await(t, line, func() bool { return len(got)+len(f.rows) >= len(w.want) })
			if w.prepared == "" && w.random.IntN(2) == 0 {
				purge(t, db)
			}
		}
		f.stop()
		got = append(got, f.rows...)
		for range w.random.IntN(6) {
			w.step()
		}
	}
	// Rows of one step come in log order, so those of an XA transaction can come before others that committed sooner.
	want := slices.Sorted(slices.Values(w.want[:len(got)]))
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("seed %d: got\n%s\nwant\n%s", *seed, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
