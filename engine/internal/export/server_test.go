package export_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/enginetest/stress"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// literal is the SQL for a column's value in an exported row.
func (r record) literal(name string) string {
	var unfit map[string]string
	_ = json.Unmarshal([]byte(r["unfit_values"].text), &unfit)
	switch c, present := r[name]; {
	case unfit[name] != "":
		return "'" + unfit[name] + "'"
	case !present:
		return "NULL"
	case c.isText:
		return fmt.Sprintf("CONVERT(X'%X' USING utf8mb4)", c.text)
	case c.isBytes:
		return fmt.Sprintf("X'%X'", c.text)
	default:
		return c.text
	}
}

// apply replays one partition's rows into a table, on a connection of its own.
func apply(server *mysqltest.Server, table string, columns []string, records []record) error {
	db, err := sql.Open("mysql", server.DSN(""))
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	statements := []string{mysqltest.RandomSession, "SET sql_log_bin = 0, transaction_isolation = 'READ-COMMITTED'"}
	for _, r := range records {
		kind := r["type"].text
		if kind != "INSERT" && kind != "MOVE_IN" {
			statements = append(statements, "DELETE FROM "+table+" WHERE id = "+r.literal("old_id"))
		}
		if kind != "DELETE" && kind != "MOVE_OUT" {
			var values []string
			for _, name := range columns {
				values = append(values, mysqltest.QuoteName(name)+" = "+r.literal("new_"+name))
			}
			statements = append(statements, "INSERT INTO "+table+" SET "+strings.Join(values, ", "))
		}
	}
	for _, statement := range statements {
		if _, err := db.Exec(statement); err != nil {
			return fmt.Errorf("%.200s: %w", statement, err)
		}
	}
	return nil
}

func duckDB(t *testing.T, query string) string {
	t.Helper()
	out, err := exec.Command(mysqltest.Tool(t, "duckdb", "duckdb"), "-list", "-noheader", "-separator", " | ", "-c", query).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", query, err, out)
	}
	return strings.TrimSpace(string(out))
}

func TestOnARealServer(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84)
	server.Exec(t, mysqltest.RandomSession)
	for name, test := range map[string]func(*testing.T, *mysqltest.Server){
		"applying the partitions at once rebuilds a table of every type": testRebuilding,
		"DuckDB gives the server's counts and sums":                      testDuckDB,
		"DDL within and between runs loses no value":                     testDDL,
		"names stay inside the folder, and apart":                        testNames,
		"a thousand partitions each get their rows":                      testManyPartitions,
	} {
		t.Run(name, func(t *testing.T) {
			server.Exec(t, "DROP DATABASE IF EXISTS d", "RESET BINARY LOGS AND GTIDS", "CREATE DATABASE d", "USE d")
			test(t, server)
		})
	}
}

func testRebuilding(t *testing.T, server *mysqltest.Server) {
	for seed, partitions := range []int{5, 0} {
		table := mysqltest.NewRandomTable(uint64(seed), server.Version,
			mysqltest.TableOptions{Schema: "d", Name: fmt.Sprint("t", seed), Partitions: partitions, AwkwardNames: true})
		options := engine.ExportOptions{Dir: t.TempDir(), Where: "table_name = '" + table.Name + "'"}
		server.Exec(t, table.Create(), table.Insert(40))
		for range 3 {
			for range 30 {
				server.Exec(t, table.Change())
			}
			export(t, options, server.LogDir)
		}

		// JSON's text does not tell a DECIMAL from a DOUBLE, so it is compared as text.
		columns := []string{"base"}
		server.Exec(t, "SET sql_log_bin = 0")
		for _, c := range table.Columns {
			if columns = append(columns, c.Name); c.Type == "JSON" {
				server.Exec(t, "ALTER TABLE "+table.Quoted()+" MODIFY "+mysqltest.QuoteName(c.Name)+" LONGTEXT")
			}
		}
		server.Exec(t, "DROP TABLE IF EXISTS rebuilt", "CREATE TABLE rebuilt LIKE "+table.Quoted(), "SET sql_log_bin = 1")
		var all errgroup.Group
		folders := readFolders(t, options.Dir)
		for _, records := range folders {
			all.Go(func() error { return apply(server, "d.rebuilt", columns, records) })
		}
		if err := all.Wait(); err != nil || len(folders) != max(1, partitions) {
			t.Fatalf("%d folders: %v", len(folders), err)
		}
		for _, name := range columns {
			query := "SELECT id, HEX(CAST(" + mysqltest.QuoteName(name) + " AS BINARY)) FROM %s ORDER BY id"
			expect(t, name, enginetest.Text(server.Rows(t, strings.Replace(query, " FROM %s", " FROM rebuilt", 1))),
				enginetest.Text(server.Rows(t, strings.Replace(query, " FROM %s", " FROM "+table.Name, 1))))
		}
		sums := server.Rows(t, "CHECKSUM TABLE rebuilt, "+table.Quoted())
		expect(t, "checksum", sums[0][1], sums[1][1])
	}
}

func testDuckDB(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "SET cte_max_recursion_depth = 50000",
		`CREATE TABLE t (id INT, big BIGINT, huge BIGINT UNSIGNED, money DECIMAL(12,2), wide DECIMAL(30,10), day DATE, at DATETIME(6), note VARCHAR(99))
			PARTITION BY HASH (id) PARTITIONS 2`,
		`INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 50000)
			SELECT n, IF(n % 3, 9223372036854775807 - n, -9223372036854775807 + n), 18446744073709551615 - n * (n % 4) * 90000000000000.0,
				IF(n % 7, n / 3 - 999, NULL), (n - 30000) * 1234567890123.0123456789, '1000-01-01' + INTERVAL n * 50 DAY,
				'1969-12-31 23:00' + INTERVAL n * 999999 MICROSECOND, IF(n % 5, CONCAT('für ', MD5(n)), NULL) FROM s`)
	dir := t.TempDir()
	export(t, engine.ExportOptions{Dir: dir}, server.LogDir)
	const sums = "COUNT(*), SUM(@big), SUM(@huge), MAX(@huge), COUNT(@money), SUM(@money), SUM(@wide), MIN(@day), MAX(@day), MIN(@at), SUM(LENGTH(@note)), MAX(@note)"
	for _, where := range []string{"TRUE", "@id > 49000 AND @day > '7700-01-01' AND @money > 0 AND @huge > 9223372036854775807"} {
		ours := fmt.Sprintf(`SELECT "partition", %s FROM '%s/**/*.parquet' WHERE %s GROUP BY 1 ORDER BY 1`, sums, dir, where)
		theirs := fmt.Sprintf("SELECT CONCAT('p', id %% 2), %s FROM t WHERE %s GROUP BY 1 ORDER BY 1", strings.Replace(sums, "LENGTH", "CHAR_LENGTH", 1), where)
		expect(t, where, duckDB(t, strings.NewReplacer("@", "new_").Replace(strings.Replace(ours, "MIN(@at)", "strftime(MIN(@at), '%Y-%m-%d %H:%M:%S.%f')", 1))),
			enginetest.Text(server.Rows(t, strings.ReplaceAll(theirs, "@", ""))))
	}
	expect(t, "the pages of 50,000 rows, by parquet-go", fmt.Sprint(strings.Count(exported(t, dir, "new_id"), "\n")+1), "50000")
}

func testDDL(t *testing.T, server *mysqltest.Server) {
	options := engine.ExportOptions{Dir: t.TempDir()}
	server.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, a INT, b DECIMAL(5,1), c DATE, d INT, e INT, gone INT)",
		"INSERT INTO t VALUES (1, -5, -1.5, '2026-00-01', 7, 3, 9)")
	export(t, options, server.LogDir)
	server.Exec(t, "INSERT INTO t VALUES (2, -6, -0.5, '2026-01-02', 8, 4, 10)",
		"ALTER TABLE t MODIFY a DECIMAL(25,2), MODIFY b DECIMAL(6,3), MODIFY c DATETIME, MODIFY d VARCHAR(9), MODIFY e DOUBLE, DROP gone, ADD added TEXT",
		"INSERT INTO t VALUES (3, 0.25, 0.125, '0000-00-00', 'x', 0.5, 'new')",
		"SET binlog_row_image = MINIMAL", "UPDATE t SET added = NULL WHERE id = 3", "SET binlog_row_image = FULL")
	// The folder knows its logs by their bytes, wherever they are read.
	remote := engine.Options{Sources: []string{server.Address("root")}}
	remote.Source.Remote.NoDefaults = true
	if _, err := enginetest.Open(t, remote).Export(t.Context(), options); err != nil {
		t.Fatal(err)
	}
	expect(t, "rows", exported(t, options.Dir, "new_a", "new_b", "new_c", "new_d", "new_e", "new_gone", "new_added", "unfit_values", "unlogged_columns"),
		`-5.00 | -1.500 | NULL | 7 | 3e+00 | 9 | NULL | {"new_c": "2026-00-01"} | NULL
-6.00 | -0.500 | 2026-01-02 00:00:00.000000 | 8 | 4e+00 | 10 | NULL | NULL | NULL
0.25 | 0.125 | NULL | x | 5e-01 | NULL | new | {"new_c": "0000-00-00 00:00:00"} | NULL
NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | ["old_a", "old_b", "old_c", "old_d", "old_e", "old_added", "new_id", "new_a", "new_b", "new_c", "new_d", "new_e"]`)
	expect(t, "DuckDB", duckDB(t, "SELECT string_agg(new_d, ',' ORDER BY sequence), SUM(new_b), COUNT(new_added) FROM read_parquet('"+
		options.Dir+"')"), "7,8,x | -1.875 | 1")
}

func testNames(t *testing.T, server *mysqltest.Server) {
	long := strings.Repeat("é", 40)
	names := []string{"../../../up", "..", `a\b`, "a/b", "a%2Fb", "x=1", "Case", "case", "é", "e\u0301", "con", long + "a", long + "b"}
	for _, name := range names {
		server.Exec(t, "CREATE TABLE "+mysqltest.QuoteName(name)+" (id INT)", "INSERT INTO "+mysqltest.QuoteName(name)+" VALUES (1)")
	}
	server.Exec(t, "CREATE TABLE sub (id INT) PARTITION BY LIST (id) SUBPARTITION BY HASH (id) "+
		"(PARTITION `a.b` VALUES IN (1) (SUBPARTITION c), PARTITION a VALUES IN (2) (SUBPARTITION `b.c`))", "INSERT INTO sub VALUES (1), (2)")
	outer := t.TempDir()
	dir := filepath.Join(outer, "out")
	export(t, engine.ExportOptions{Dir: dir}, server.LogDir)
	folded := map[string]bool{}
	for folder := range readFolders(t, dir) {
		folded[strings.ToLower(folder)] = true
		if strings.ContainsFunc(folder, func(r rune) bool { return r < ' ' || r == '\\' }) {
			t.Errorf("folder %q", folder)
		}
	}
	if entries, _ := os.ReadDir(outer); len(folded) != len(names)+2 || len(entries) != 1 {
		t.Errorf("folders %v, beside %v", folded, entries)
	}
	expect(t, "names", exported(t, dir, "table_name"), strings.Join(names, "\n")+"\nsub\nsub")
}

func testManyPartitions(t *testing.T, server *mysqltest.Server) {
	const partitions = 1000
	server.Exec(t, "SET cte_max_recursion_depth = 50000", "SET GLOBAL innodb_file_per_table = OFF",
		fmt.Sprint("CREATE TABLE t (id INT PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS ", partitions),
		"SET GLOBAL innodb_file_per_table = ON",
		fmt.Sprintf("INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < %d) SELECT n FROM s", 3*partitions))
	dir := t.TempDir()
	result := export(t, engine.ExportOptions{Dir: dir}, server.LogDir)
	// With no memory to keep them open, a partition's rows go into several files.
	if result.Rows != 3*partitions || result.Files != partitions && !stress.On() {
		t.Errorf("result %+v", result)
	}
	for folder, records := range readFolders(t, dir) {
		var number, id int
		_, _ = fmt.Sscanf(folder+" "+records[0]["new_id"].text, "schema=d/table=t/partition=p%d %d", &number, &id)
		if len(records) != 3 || id == 0 || id%partitions != number {
			t.Fatalf("%s has %d rows, from id %d", folder, len(records), id)
		}
	}

	// Consumers that stop early hold up no other.
	var firsts atomic.Int32
	err := enginetest.Logs(t, server.LogDir).EachPartition(t.Context(), engine.Consumers{
		Consume: func(_ context.Context, _ engine.Partition, changes iter.Seq[engine.Change]) error {
			for range changes {
				firsts.Add(1)
				break
			}
			return nil
		},
	})
	if err != nil || firsts.Load() != partitions {
		t.Errorf("%d consumers got a change: %v", firsts.Load(), err)
	}
}
