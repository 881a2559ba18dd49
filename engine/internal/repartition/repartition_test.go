package repartition_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const shop = "../../../examples/shop"

func TestATablesOwnSchemeGivesItsOwnStatistics(t *testing.T) {
	e := enginetest.Logs(t, shop)
	want := enginetest.Query(t, e, "SELECT * FROM partition_stats WHERE table_name = 'stock'").Rows
	enginetest.Expect(t, e, "SELECT * FROM repartition('shop.stock', '/*!50100 PARTITION BY HASH (`sku`)\nPARTITIONS 8 */;')", enginetest.Text(want))
}

func TestTheArgumentsMayBeMarks(t *testing.T) {
	db, err := sql.Open("mysql", enginetest.Serve(t, enginetest.Logs(t, shop)))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var partitions int
	if err := db.QueryRow("SELECT COUNT(*) FROM repartition(?, ?)", "shop.orders", "PARTITION BY KEY () PARTITIONS 5").Scan(&partitions); err != nil || partitions != 5 {
		t.Errorf("%d partitions: %v", partitions, err)
	}
}

func TestRowsThatAreNotLoggedAreWarnedOf(t *testing.T) {
	e := enginetest.Logs(t, shop)
	for table, want := range map[string]int{"orders": 1, "customers": 0} {
		if got := enginetest.Query(t, e, "SELECT * FROM repartition('shop."+table+"', 'PARTITION BY HASH (id)')").Warnings; len(got) != want {
			t.Errorf("%s: %q", table, got)
		}
	}
}

func expectRefusal(t *testing.T, e *engine.Engine, arguments, want string) {
	t.Helper()
	if _, err := enginetest.Try(t.Context(), e, "SELECT * FROM repartition("+arguments+")"); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s: want an error with %q, got %v", arguments, want, err)
	}
}

// invalid has schemes that MySQL refuses for shop.customers, each with a part of our error.
var invalid = map[string]string{
	"KEY (id) PARTITIONS 8 MORE":                   `"MORE" is not understood`,
	"KEY (id) PARTITIONS 0":                        `"0" is not understood`,
	"KEY (id) PARTITIONS 8193":                     `"8193" is not understood`,
	"KEY (id + 1)":                                 "only the names of columns",
	"KEY (pints)":                                  "did you mean points?",
	"HASH (5)":                                     "reads no column",
	"HASH (id, points)":                            "one expression",
	"HASH (id / 2)":                                "does not allow /",
	"HASH (country)":                               "needs an integer",
	"HASH (id) (PARTITION a PARTITION b)":          `"PARTITION" is not understood`,
	"HASH (id) (PARTITION a, PARTITION A)":         "two partitions are named A",
	"HASH (id) PARTITIONS 3 (PARTITION a)":         "but defines 1",
	"HASH (id) (PARTITION a VALUES IN (1))":        "have no VALUES",
	"HASH (id) SUBPARTITION BY KEY (id)":           "only RANGE and LIST have subpartitions",
	"LINEAR LIST (id) (PARTITION a VALUES IN (1))": "no partitioning by LINEAR LIST",
	"RANGE (id) PARTITIONS 2":                      "each with VALUES LESS THAN",
	"RANGE (id) (PARTITION a VALUES IN (1))":       "each with VALUES LESS THAN",

	"LIST (id) (PARTITION a VALUES LESS THAN (1))":                                    "each with VALUES IN",
	"LIST (id) (PARTITION a VALUES IN (1), PARTITION b VALUES IN (2, 1))":             "that a has already",
	"LIST (id) (PARTITION a VALUES IN ('1'))":                                         "does not fit",
	"LIST (id) (PARTITION a VALUES IN (1), PARTITION b DEFAULT)":                      "only MariaDB",
	"LIST COLUMNS (id, points) (PARTITION a VALUES IN (1, 2))":                        "takes 2",
	"RANGE (id) (PARTITION a VALUES LESS THAN (5), PARTITION b VALUES LESS THAN (5))": "is not above that of a",
	"RANGE (id) (PARTITION a VALUES LESS THAN (NULL))":                                "cannot be NULL",
	"RANGE (id) (PARTITION a VALUES LESS THAN (points))":                              "not a constant",
	"RANGE COLUMNS (id) (PARTITION a VALUES LESS THAN (4294967296))":                  "does not fit",
	"RANGE COLUMNS (country) (PARTITION a VALUES LESS THAN (5))":                      "does not fit",
}

func TestBadArgumentsAreRefused(t *testing.T) {
	e := enginetest.Logs(t, shop)
	for scheme, want := range invalid {
		expectRefusal(t, e, `'shop.customers', "PARTITION BY `+scheme+`"`, want)
	}
	expectRefusal(t, e, "'shop.customers'", "write repartition(")
	expectRefusal(t, e, "'shop.customers', NULL", "write repartition(")
	expectRefusal(t, e, "'shop.nosuch', 'PARTITION BY KEY ()'", "no changes to a table")
	expectRefusal(t, e, "'shop.customers', 'PARTITION BY KEY ALGORITHM = 1 (id)'", "is not known")
	// The scheme is checked even where the window has no row to try it on.
	expectRefusal(t, enginetest.Open(t, engine.Options{Sources: []string{shop}, From: "2030-01-01"}), "'shop.customers', 'PARTITION BY KEY (pints)'", "did you mean")
}

func TestOnAServer(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84)
	server.Exec(t, "CREATE DATABASE d", "USE d")
	same := func(t *testing.T, scheme string) {
		e := enginetest.Open(t, engine.Options{Sources: []string{server.LogDir}, TimeZone: "+05:00"})
		const totals = "SELECT partition_name, SUM(inserts), SUM(updates), SUM(deletes), SUM(moves_in), SUM(moves_out) FROM "
		want := enginetest.Query(t, e, totals+"partition_stats WHERE table_name = '"+t.Name()+"' GROUP BY 1 ORDER BY 1").Rows
		enginetest.Expect(t, e, totals+`repartition('d.`+t.Name()+`', "`+scheme+`") GROUP BY 1 ORDER BY 1`, enginetest.Text(want))
	}
	// run names the table {} after the test.
	run := func(t *testing.T, statements ...string) {
		for _, statement := range statements {
			server.Exec(t, strings.ReplaceAll(statement, "{}", mysqltest.QuoteName(t.Name())))
		}
	}
	t.Run("invalid", func(t *testing.T) {
		for scheme := range invalid {
			if _, err := server.DB.Exec("CREATE TABLE customers (id INT UNSIGNED, country CHAR(2), points INT) PARTITION BY " + scheme); err == nil {
				t.Errorf("the server takes %s", scheme)
				server.Exec(t, "DROP TABLE customers")
			}
		}
	})
	t.Run("types change", func(t *testing.T) {
		const scheme = "PARTITION BY KEY () PARTITIONS 5"
		run(t, "CREATE TABLE {} (a INT, b VARCHAR(9) COLLATE latin1_bin, PRIMARY KEY (b, a))"+scheme, "INSERT INTO {} VALUES (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd')",
			"ALTER TABLE {} ADD c INT FIRST, MODIFY a BIGINT, MODIFY b VARCHAR(9) COLLATE utf8mb4_0900_ai_ci", "UPDATE {} SET a = a + 10", "DELETE FROM {} WHERE a > 12")
		same(t, scheme)
	})
	t.Run("time zone", func(t *testing.T) {
		const scheme = "PARTITION BY RANGE (UNIX_TIMESTAMP(at)) (PARTITION old VALUES LESS THAN (UNIX_TIMESTAMP('2026-01-01')), PARTITION new VALUES LESS THAN MAXVALUE)"
		run(t, "SET time_zone = '+05:00'", "CREATE TABLE {} (at TIMESTAMP)"+scheme, "INSERT INTO {} VALUES ('2025-12-31 23:59:59'), ('2026-01-01'), ('2026-01-01 02:00')")
		same(t, scheme)
	})
	t.Run("literals", func(t *testing.T) {
		const scheme = "PARTITION BY LIST COLUMNS (word, bytes) (PARTITION a VALUES IN ((_utf8mb4 x'C3A9', _latin1 x'E9')), PARTITION b VALUES IN ((x'C3A9', 'é'), ('é', 0xC3A9)))"
		run(t, "CREATE TABLE {} (word CHAR(2) COLLATE latin1_bin, bytes BINARY(3))"+scheme, "INSERT INTO {} VALUES ('é', x'E9'), ('Ã©', 'é'), ('é ', 'é')")
		same(t, scheme)
	})
	t.Run("minimal images", func(t *testing.T) {
		const scheme = "PARTITION BY KEY (id, tenant) PARTITIONS 3"
		run(t, "SET binlog_row_image = MINIMAL", "CREATE TABLE {} (id INT, tenant INT, n INT, PRIMARY KEY (id, tenant))"+scheme,
			"INSERT INTO {} VALUES (1, 1, 0), (2, 1, 0), (3, 2, 0), (4, 3, 0)", "UPDATE {} SET n = 1", "UPDATE {} SET tenant = tenant + 7", "DELETE FROM {} WHERE id > 2")
		same(t, scheme)
		expectRefusal(t, enginetest.Logs(t, server.LogDir), "'d."+t.Name()+"', 'PARTITION BY KEY (n)'", "its n is not logged")
	})
}

func TestWhatTheLogDoesNotStateIsNotGuessed(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MariaDB)
	server.Exec(t, "CREATE DATABASE d", "USE d", "CREATE TABLE t (small INT, large INT UNSIGNED, word VARCHAR(9))")
	server.ResetLogs(t)
	server.Exec(t, "INSERT INTO t VALUES (1, 4000000000, 'a'), (2, 1, 'b'), (3, 1, 'c')")
	e := enginetest.Logs(t, server.LogDir)
	expectRefusal(t, e, "'d.t', 'PARTITION BY HASH (small)'", "--schema")
	expectRefusal(t, e, "'d.t', 'PARTITION BY HASH (col_2)'", "whether col_2 is UNSIGNED")
	expectRefusal(t, e, "'d.t', 'PARTITION BY KEY (col_3)'", "collation of col_3 is not known")
	expectRefusal(t, e, "'d.t', 'PARTITION BY KEY ()'", "name the columns")
	enginetest.Expect(t, e, "SELECT partition_name, inserts FROM repartition('d.t', 'PARTITION BY LIST (col_1) (PARTITION one VALUES IN (1), PARTITION rest DEFAULT)')", "one | 1\nrest | 2")
}
