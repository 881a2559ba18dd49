package schema_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/mysqltest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "first seed of the random DDL")
	seeds     = flag.Uint64("seeds", 1, "how many seeds of random DDL to run")
)

func testRandomDDL(t *testing.T, server *mysqltest.Server) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { testSeed(t, server, seed) })
	}
}

func testSeed(t *testing.T, server *mysqltest.Server, seed uint64) {
	const files, statementsPerFile = 6, 14
	g := generator{recording: record(t, server, fmt.Sprint("random", seed)), Rand: rand.New(rand.NewPCG(seed, 0))}
	g.mustDefine()
	var dumps []string // One at the end of each file.
	for range files {
		for range statementsPerFile {
			g.step()
		}
		dumps = append(dumps, g.dump("--databases"))
		g.rotate()
	}
	logs, today := g.files[:files], dumps[files-1]
	g.changeUnseen()
	tooLate := g.dump()

	t.Run("WholeLogsNameEverything", func(t *testing.T) {
		got := g.read(t, decoder.Options{Sources: logs})
		if got.requireAll(t); len(got.warnings) > 0 {
			t.Errorf("warnings: %v", got.warnings)
		}
	})
	t.Run("SchemaBeforeNamesEverything", func(t *testing.T) {
		for first := 1; first < files; first++ {
			g.read(t, decoder.Options{Sources: logs[first:], SchemaBefore: dumps[first-1]}).requireAll(t)
		}
	})
	t.Run("SchemaAfterIsRightOrAbsent", func(t *testing.T) {
		var without, with, events int
		for first := 1; first < files; first++ {
			for end := first + 1; end <= files; end++ {
				without += g.read(t, decoder.Options{Sources: logs[first:end]}).namedColumns
				got := g.read(t, decoder.Options{Sources: logs[first:end], Schema: dumps[end-1]})
				with, events = with+got.namedColumns, events+got.events
			}
		}
		if t.Logf("of %d events, %d have column names from the logs alone and %d with the dump", events, without, with); with <= without {
			t.Error("the dump named nothing")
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

// generator makes statements from what the server says exists. The server refuses some.
// Every table has the column k, by which it may be partitioned.
type generator struct {
	*recording
	*rand.Rand
	serial int
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) fresh(prefix string) string {
	g.serial++
	return fmt.Sprint(prefix, g.serial)
}

func (g *generator) step() {
	tables := slices.Sorted(maps.Keys(g.now()))
	var statements []string
	switch n := g.IntN(20); {
	case len(tables) < 3:
		statements = []string{fmt.Sprintf("CREATE TABLE %s (%s, k INT NOT NULL, %s, %s%s) %s %s", g.fresh("t"), g.column(g.fresh("c")), g.column(g.fresh("c")),
			g.column(g.fresh("c")), pick(g, "", ", PRIMARY KEY (k)", ", UNIQUE (k)"), pick(g, "", "CHARSET latin1", "COLLATE utf8mb4_bin"), g.partitioning())}
	case n < 8:
		table := pick(g, tables...)
		statements = []string{"ALTER TABLE " + table + " " + g.columnChange(table)}
	case n < 17:
		table := pick(g, tables...)
		statements = []string{"ALTER TABLE " + table + " " + g.partitionChange(table)}
	default:
		statements = g.tableChange(pick(g, tables...), pick(g, tables...))
	}
	for _, statement := range statements {
		if err := g.define(statement); err != nil {
			g.t.Log("refused:", err)
		} else {
			g.t.Log(statement)
		}
	}
	for _, table := range slices.Sorted(maps.Keys(g.now())) {
		// 5.7 can fail an INSERT IGNORE of rows that fit no partition.
		if _, err := g.DB.Exec(fmt.Sprintf("INSERT IGNORE INTO %s (k) VALUES (%d), (%d), (%d)", table, g.IntN(12), g.IntN(400), g.IntN(1000))); err != nil {
			g.t.Log("refused:", err)
		}
	}
}

func (g *generator) column(name string) string {
	return name + " " + pick(g, "INT", "INT", "INT UNSIGNED", "BIGINT NOT NULL", "TINYINT UNSIGNED DEFAULT 200", "VARCHAR(20)", "VARCHAR(20)",
		"VARCHAR(20) CHARACTER SET cp1251", "CHAR(3) BINARY NOT NULL", "TEXT", "BLOB", "DECIMAL(9,2)", "ENUM('a','b','it''s')", "SET('x','y')",
		"DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3)", "BIGINT AS (k + 1) STORED", "DOUBLE", "JSON")
}

func (g *generator) columnChange(table string) string {
	var names []string
	for _, c := range g.now()[table].columns {
		names = append(names, c.name)
	}
	place := pick(g, "", "", " FIRST", " AFTER "+pick(g, names...))
	names = slices.DeleteFunc(names, func(name string) bool { return name == "k" })
	if len(names) < 2 {
		return "ADD " + g.column(g.fresh("c")) + place
	}
	g.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	a, b := names[0], names[1]
	return pick(g,
		"ADD COLUMN "+g.column(g.fresh("c"))+place,
		"ADD ("+g.column(g.fresh("c"))+", "+g.column(g.fresh("c"))+")",
		"DROP COLUMN "+a,
		"DROP "+a+", ADD "+g.column(a)+place,
		"MODIFY "+g.column(a)+place,
		"CHANGE "+a+" "+g.column(g.fresh("c"))+place,
		"CHANGE "+a+" "+g.column(b)+", CHANGE "+b+" "+g.column(a)+place,
		"RENAME COLUMN "+a+" TO "+g.fresh("c"),
		"RENAME COLUMN "+a+" TO "+b+", RENAME COLUMN "+b+" TO "+a,
		"ADD "+g.column(g.fresh("c"))+" AFTER "+a+", MODIFY "+g.column(a)+" FIRST",
		pick(g, "CONVERT TO CHARACTER SET utf8mb4", "CONVERT TO CHARACTER SET latin1", "DEFAULT CHARSET = cp1251, ADD "+g.fresh("c")+" VARCHAR(5)"),
		pick(g, "DROP PRIMARY KEY", "ADD PRIMARY KEY (k)", "DROP PRIMARY KEY, ADD PRIMARY KEY ("+a+", k)", "ADD INDEX ("+a+")"),
	)
}

func (g *generator) partitioning() string {
	ranges := fmt.Sprintf("(PARTITION %s VALUES LESS THAN (100), PARTITION %s VALUES LESS THAN (200), PARTITION %s VALUES LESS THAN (400))", g.fresh("r"), g.fresh("r"), g.fresh("r"))
	lists := fmt.Sprintf("(PARTITION %s VALUES IN (4, 5), PARTITION %s VALUES IN (0, 1), PARTITION %s VALUES IN (2, 3))", g.fresh("l"), g.fresh("l"), g.fresh("l"))
	return pick(g, "",
		"PARTITION BY RANGE (k) "+ranges,
		"PARTITION BY RANGE COLUMNS (k) "+ranges,
		"PARTITION BY RANGE (k) SUBPARTITION BY HASH (k) SUBPARTITIONS 2 "+ranges,
		"PARTITION BY LIST (k) "+lists,
		"PARTITION BY LIST COLUMNS (k) "+lists,
		"PARTITION BY "+pick(g, "HASH", "LINEAR HASH", "KEY")+" (k) PARTITIONS 3",
	)
}

func (g *generator) partitionChange(table string) string {
	parts := g.Rows(g.t, "SELECT DISTINCT partition_name, partition_method, partition_description, partition_ordinal_position FROM information_schema.partitions"+
		" WHERE table_schema = DATABASE() AND table_name = '"+table+"' ORDER BY partition_ordinal_position")
	if parts[0][0] == "NULL" || g.IntN(12) == 0 {
		return pick(g, "REMOVE PARTITIONING", g.partitioning(), g.partitioning(), "ADD "+g.column(g.fresh("c"))+" "+g.partitioning())
	}
	at := g.IntN(len(parts))
	one, next, final := parts[at], parts[min(at+1, len(parts)-1)], parts[len(parts)-1]
	switch method := one[1]; {
	case strings.HasPrefix(method, "RANGE"):
		return pick(g,
			fmt.Sprintf("ADD PARTITION (PARTITION %s VALUES LESS THAN (%s + 100))", g.fresh("r"), final[2]),
			fmt.Sprintf("ADD PARTITION (PARTITION %s VALUES LESS THAN (%s + 50), PARTITION %s VALUES LESS THAN (%[2]s + 100))", g.fresh("r"), final[2], g.fresh("r")),
			"DROP PARTITION "+one[0], "DROP PARTITION "+parts[0][0], "TRUNCATE PARTITION "+one[0],
			fmt.Sprintf("REORGANIZE PARTITION %s INTO (PARTITION %s VALUES LESS THAN (%s - 20), PARTITION %[1]s VALUES LESS THAN (%[3]s))", one[0], g.fresh("r"), one[2]),
			fmt.Sprintf("REORGANIZE PARTITION %s, %s INTO (PARTITION %s VALUES LESS THAN (%s))", next[0], one[0], g.fresh("r"), next[2]),
			fmt.Sprintf("REORGANIZE PARTITION %s INTO (PARTITION %s VALUES LESS THAN (%s + 200))", final[0], g.fresh("r"), final[2]),
		)
	case strings.HasPrefix(method, "LIST"):
		return pick(g,
			fmt.Sprintf("ADD PARTITION (PARTITION %s VALUES IN (%d))", g.fresh("l"), g.IntN(12)),
			"DROP PARTITION "+one[0],
			fmt.Sprintf("REORGANIZE PARTITION %s INTO (PARTITION %s VALUES IN (%d), PARTITION %s VALUES IN (%s))", one[0], g.fresh("l"), g.IntN(12), g.fresh("l"), one[2]),
			fmt.Sprintf("REORGANIZE PARTITION %s, %s INTO (PARTITION %s VALUES IN (%s, %s))", one[0], next[0], g.fresh("l"), one[2], next[2]),
		)
	}
	return pick(g, "ADD PARTITION PARTITIONS 2", "COALESCE PARTITION 1", "COALESCE PARTITION 2", "ADD PARTITION (PARTITION "+g.fresh("h")+")", "REBUILD PARTITION "+one[0])
}

func (g *generator) tableChange(a, b string) []string {
	other := g.fresh("t")
	return pick(g,
		[]string{"RENAME TABLE " + a + " TO " + other},
		[]string{"ALTER TABLE " + a + " RENAME " + other + ", ADD " + g.column(g.fresh("c"))},
		[]string{fmt.Sprintf("RENAME TABLE %s TO %s, %s TO %[1]s, %[2]s TO %[3]s", a, other, b)},
		[]string{"DROP TABLE " + a},
		[]string{"CREATE TABLE IF NOT EXISTS " + a + " (k INT NOT NULL, other INT, more INT, most INT)"},
		[]string{"CREATE TABLE " + other + " AS SELECT * FROM " + a, "DROP TABLE " + a},
		[]string{
			"CREATE TABLE " + other + " LIKE " + a, "ALTER TABLE " + other + " " + g.columnChange(a),
			fmt.Sprintf("RENAME TABLE %s TO %[1]s_old, %s TO %[1]s", a, other), "DROP TABLE " + a + "_old",
		},
	)
}

// changeUnseen gives every table a change that the logs under test lack, and that a table map can show.
func (g *generator) changeUnseen() {
	for _, table := range slices.Sorted(maps.Keys(g.now())) {
		change := "ADD late INT FIRST"
		if columns := g.now()[table].columns; columns[0].name != "k" && g.IntN(2) == 0 {
			change = "DROP " + columns[0].name
		}
		if err := g.define("ALTER TABLE " + table + " " + change); err != nil {
			g.t.Log("refused:", err)
		}
	}
}
