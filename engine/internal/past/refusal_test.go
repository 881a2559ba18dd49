package past_test

import (
	"bytes"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const (
	keyed  = "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, n INT)"
	ranged = keyed + " PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (2), PARTITION high VALUES LESS THAN MAXVALUE)"
	daily  = keyed + " PARTITION BY RANGE (id) (PARTITION p1 VALUES LESS THAN (2), PARTITION p2 VALUES LESS THAN (3), PARTITION p3 VALUES LESS THAN MAXVALUE)"
	all    = "SELECT * FROM d.t {}"
)

// obstacle is something that happens to the table t between its base and the bound.
type obstacle struct {
	name, create string
	statements   []string
	// backwards puts the dump after the statements, and the bound before them.
	backwards bool
	// refusal has parts of the error for the whole table. answered are queries that do not meet the obstacle.
	refusal, answered []string
}

var obstacles = []obstacle{
	{name: "an unlogged update", statements: []string{"SET sql_log_bin = 0", "UPDATE t SET n = 0 WHERE id = 2", "SET sql_log_bin = 1", "UPDATE t SET n = 7"},
		refusal: []string{"the UPDATE at binlog.", "has other values", "d.t [2]", "is not from the place that it records"}, answered: []string{all + " WHERE id = 1"}},
	{name: "an unlogged insert", statements: []string{"SET sql_log_bin = 0", "INSERT INTO t VALUES (9, 9)", "SET sql_log_bin = 1", "DELETE FROM t"},
		refusal: []string{"the DELETE at binlog.", "is not there", "d.t [9]"}},
	{name: "an unlogged delete", statements: []string{"SET sql_log_bin = 0", "DELETE FROM t", "SET sql_log_bin = 1", "INSERT INTO t VALUES (3, 3)"},
		refusal: []string{"the INSERT at binlog.", "is there already"}},
	{name: "an unlogged update, backwards", backwards: true, statements: []string{"UPDATE t SET n = 7", "SET sql_log_bin = 0", "UPDATE t SET n = 0 WHERE id = 2", "SET sql_log_bin = 1"},
		refusal: []string{"the UPDATE at binlog.", "does not agree with the base", "d.t [2]"}},
	{name: "a write that is logged as a statement", statements: []string{"SET binlog_format = STATEMENT", "UPDATE t SET n = 7", "SET binlog_format = ROW"},
		refusal: []string{"binlog.", "on the bound's side of that"}},
	{name: "minimal images", statements: []string{"SET binlog_row_image = MINIMAL", "UPDATE t SET n = 7", "SET binlog_row_image = FULL"},
		refusal: []string{"binlog.", "binlog_row_image=FULL"}},
	{name: "an exchange", create: ranged, statements: []string{"CREATE TABLE u (id INT NOT NULL PRIMARY KEY, n INT)", "ALTER TABLE t EXCHANGE PARTITION low WITH TABLE u"},
		refusal: []string{"binlog.", "on the bound's side of that"}},
	{name: "a default of the time", statements: []string{"ALTER TABLE t ADD at DATETIME DEFAULT NOW()", "UPDATE t SET n = 7 WHERE id = 1"},
		refusal: []string{"the column at is not known for some rows", "the ALTER TABLE that ends at binlog."}, answered: []string{"SELECT id, n FROM d.t {}", all + " WHERE id = 1"}},
	{name: "a type that changes values", statements: []string{"ALTER TABLE t MODIFY n FLOAT"},
		refusal: []string{"the column n is not known for some rows"}, answered: []string{"SELECT id FROM d.t {}"}},
	{name: "a TRUNCATE, backwards", backwards: true, statements: []string{"TRUNCATE t"}, refusal: []string{"the TRUNCATE that ends at binlog.", "a dump from before the bound"}},
	{name: "a dropped partition, backwards", create: ranged, backwards: true, statements: []string{"UPDATE t SET n = 7", "ALTER TABLE t DROP PARTITION low"},
		refusal: []string{"removed the rows of the partition low"}, answered: []string{"SELECT * FROM d.t PARTITION (high) {}"}},
	{name: "a dropped partition and a row in its range, backwards", create: ranged, backwards: true,
		statements: []string{"ALTER TABLE t DROP PARTITION low", "INSERT INTO t VALUES (0, 0), (1, 1), (9, 9)", "UPDATE t SET n = 7 WHERE id < 3"},
		refusal:    []string{"removed the rows of the partition low"}, answered: []string{"SELECT * FROM d.t PARTITION (high) {}"}},
	{name: "the oldest of several partitions dropped, backwards", create: daily, backwards: true, statements: []string{"UPDATE t SET n = 7", "ALTER TABLE t DROP PARTITION p1"},
		refusal:  []string{"removed the rows of the partition p1"},
		answered: []string{"SELECT * FROM d.t PARTITION (p2) {}", "SELECT * FROM d.t PARTITION (p2, p3) {}", "SELECT * FROM d.t PARTITION (p3) {}", all + " WHERE id >= 3"}},
	{name: "the oldest dropped unwritten, backwards", create: daily, backwards: true, statements: []string{"ALTER TABLE t DROP PARTITION p1"},
		refusal:  []string{"removed the rows of the partition p1"},
		answered: []string{"SELECT * FROM d.t PARTITION (p2) {}", "SELECT * FROM d.t PARTITION (p2, p3) {}", "SELECT * FROM d.t PARTITION (p3) {}"}},
	{name: "a truncated partition, backwards", create: ranged, backwards: true, statements: []string{"UPDATE t SET n = 7", "ALTER TABLE t TRUNCATE PARTITION low"},
		refusal: []string{"removed the rows of the partition low"}, answered: []string{"SELECT * FROM d.t PARTITION (high) {}", all + " WHERE id >= 2"}},
	{name: "a truncated KEY partition", create: keyed + " PARTITION BY KEY (id) PARTITIONS 2", statements: []string{"ALTER TABLE t TRUNCATE PARTITION p0"},
		refusal: []string{"which partition held a row"}},
	{name: "a MEMORY table", create: keyed + " ENGINE = MEMORY", statements: []string{"DELETE FROM t WHERE id = 1"}, refusal: []string{"MEMORY"}},
}

// reset leaves d with only a table t of three rows, which later logs do not have. It gives the place of those logs.
func (s server) reset(create string) string {
	s.run("DROP DATABASE IF EXISTS d", "CREATE DATABASE d", "USE d", create, "INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)", "FLUSH BINARY LOGS")
	return s.place()
}

func (o obstacle) check(t *testing.T, s server) {
	if o.create == "" {
		o.create = keyed
	}
	start := s.reset(o.create)
	var dump string
	var facts []fact
	steps := []func(){
		func() { dump = s.dump() },
		func() { s.run(o.statements...) },
		func() {
			for _, query := range append([]string{all}, o.answered...) {
				facts = append(facts, s.fact(query))
			}
		},
	}
	if o.backwards {
		slices.Reverse(steps)
	}
	for _, step := range steps {
		step()
	}
	e := s.files(dump, s.logsFrom(start)...)
	expectError(t, facts[0].try(t, e), o.refusal...)
	for _, f := range facts[1:] {
		f.check(t, e)
	}
}

func TestWhatCannotBeExactIsRefused(t *testing.T) {
	t.Parallel()
	s := start(t, mysqltest.MySQL84)
	run := func(name string, test func(*testing.T, server)) {
		t.Run(name, func(t *testing.T) { test(t, server{s.Server, t}) })
	}
	for _, o := range obstacles {
		run(o.name, o.check)
	}
	run("bad dumps", badDumps)
	run("a gap", aGap)
}

// tryBase gives the error of either opening the logs or asking them.
func tryBase(t *testing.T, f fact, base string, logs []string) error {
	options := engine.Options{Sources: logs, Base: base}
	options.Source.CacheDir = t.TempDir()
	e, err := engine.Open(t.Context(), options)
	if err != nil {
		return err
	}
	defer e.Close()
	return f.try(t, e)
}

func badDumps(t *testing.T, s server) {
	start := s.reset(keyed)
	whole := s.dump()
	cutAt := func(text string) string {
		return rewritten(t, whole, func(dump []byte) []byte { return dump[:bytes.Index(dump, []byte(text))] })
	}
	replaced := func(old, text string) string {
		return rewritten(t, whole, func(dump []byte) []byte { return bytes.Replace(dump, []byte(old), []byte(text), 1) })
	}
	bad := [][2]string{
		{"", "--base"},
		{s.bareDump(), "does not record its place"},
		{s.dump("--no-data"), "does not have the rows of d.t"},
		{s.dump("--where=id > 1"), "only chosen rows"},
		{cutAt("(3,30)"), "cut short"},
		{cutAt("INSERT INTO"), "cut short"},
		{rewritten(t, whole, func(dump []byte) []byte { return gzipped(dump)[:300] }), "cut short"},
		{replaced("(2,20)", "(2,21)"), "has other values"},
		{replaced("(2,20)", "(2,20),(2,20)"), "two rows with one key"},
		{replaced("(2,20)", "(2,'x')"), "line "},
		{replaced("(2,20)", "(2)"), "1 values, for 2 columns"},
		{rewritten(t, whole, func(dump []byte) []byte { return append(dump, dump...) }), "several dumps"},
		{rewritten(t, s.bareDump(), func(dump []byte) []byte {
			return append(dump, "SET @@GLOBAL.GTID_PURGED='00000000-0000-0000-0000-000000000001:1-9';\n"...)
		}), "does not record its place"},
		{replaced("'binlog.", "'other."), "other."},
	}
	s.run("UPDATE t SET n = n + 1")
	f := s.fact(all)
	for _, b := range bad {
		expectError(t, tryBase(t, f, b[0], s.logsFrom(start)), b[1])
	}
	withCRLF := rewritten(t, whole, func(dump []byte) []byte { return bytes.ReplaceAll(dump, []byte("\n"), []byte("\r\n")) })
	f.check(t, s.files(withCRLF, s.logsFrom(start)...))
}

func aGap(t *testing.T, s server) {
	start := s.reset(keyed)
	dump, early := s.dump(), s.fact(all)
	s.run("FLUSH BINARY LOGS", "INSERT INTO t VALUES (4, 40)", "FLUSH BINARY LOGS", "DELETE FROM t WHERE id = 1")
	logs := s.logsFrom(start)
	e := s.files(dump, logs[0], logs[2])
	expectError(t, s.fact(all).try(t, e), "binlog.", "on the bound's side of that")
	early.check(t, e)
}

func TestBoundsOfEachKind(t *testing.T) {
	t.Parallel()
	s := start(t, mysqltest.MySQL84, gtids...)
	s.run(keyed, "INSERT INTO t VALUES (1, 10)", "DO SLEEP(0.01)")
	then := s.Rows(t, "SELECT NOW(6)")[0][0]
	place := s.place()
	s.run("UPDATE t SET n = 11")
	uuid, interval, _ := strings.Cut(s.Rows(t, "SELECT @@gtid_executed")[0][0], ":1-")
	s.run("UPDATE t SET n = 12")

	for _, e := range []*engine.Engine{s.files(""), s.live()} {
		for bound, want := range map[string]string{then: "10", place: "10", uuid + ":" + interval: "10", "now": "12"} {
			enginetest.Expect(t, e, asOf("SELECT n FROM d.t {}", bound), want)
		}
		enginetest.Expect(t, e, fmt.Sprintf("SELECT a.n, b.n FROM d.t AS OF '%s' a JOIN d.t AS OF 'now' b USING (id)", then), "10 | 12")
		for query, want := range map[string]string{
			asOf(all, "2001-01-01"):                           "do not cover",
			asOf(all, "soon"):                                 "soon",
			asOf(all, "binlog.000001:4"):                      "no such table",
			asOf("SELECT * FROM d.u {}", "now"):               "no such table",
			asOf("SELECT * FROM changes {}", "now"):           "no such table",
			asOf("SELECT * FROM d.t PARTITION (p) {}", "now"): "had no partitions",
			"SELECT * FROM d.t AS OF NULL":                    "NULL",
		} {
			_, err := enginetest.Try(t.Context(), e, query)
			expectError(t, err, want)
		}
	}
}

func TestAServerThatDoesNotLogATableIsNoBase(t *testing.T) {
	t.Parallel()
	s := start(t, mysqltest.MySQL84, "--binlog-ignore-db=d", "--log-replica-updates=OFF")
	s.run(keyed, "SET sql_log_bin = 0", "CREATE DATABASE e", "USE e", keyed, "INSERT INTO t VALUES (1, 1)", "SET sql_log_bin = 1")
	e, logged := s.live(), s.fact("SELECT * FROM e.t {}")
	expectError(t, s.fact(all).try(t, e), "does not log the changes to d")
	logged.check(t, e)
	s.run(fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d", s.Port))
	expectError(t, logged.try(t, e), "does not log the changes that it replicates")
}

func TestAClientAsksWithAParameterAndSeesNoCredentials(t *testing.T) {
	t.Parallel()
	s := start(t, mysqltest.MariaDB)
	s.run(keyed, "INSERT INTO t VALUES (1, 10)")
	then := s.place()
	s.run("UPDATE t SET n = 11")
	client, err := sql.Open("mysql", enginetest.Serve(t, s.live()))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	prepared, err := client.Prepare("SELECT n FROM d.t AS OF ? WHERE id = ?")
	if err != nil {
		t.Fatal(err)
	}
	defer prepared.Close()
	for bound, want := range map[string]int{then: 10, "now": 11} {
		var n int
		if err := prepared.QueryRow(bound, 1).Scan(&n); err != nil || n != want {
			t.Errorf("as of %s: %d, %v", bound, n, err)
		}
	}
	_, err = client.Exec("SELECT * FROM mysql.global_priv AS OF 'now'")
	expectError(t, err, "holds credentials")
}
