package past_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// passable are what the random traffic lacks, and must be followed forwards. After each statement the table t is asked for, if it is there.
var passable = []struct {
	name, create string
	statements   []string
	dumpOptions  []string
}{
	{name: "CREATE … SELECT", statements: []string{"RENAME TABLE t TO u", "CREATE TABLE t SELECT id, n * 2 AS m FROM u", "UPDATE t SET m = 0 WHERE id = 1"}},
	{name: "dropped and made again", statements: []string{"DROP TABLE t", "CREATE TABLE t (k CHAR(2))", "INSERT INTO t VALUES ('a')", "DROP DATABASE d", "CREATE DATABASE d", "CREATE TABLE d.t (x INT)"}},
	{name: "swapped", statements: []string{"CREATE TABLE u LIKE t", "INSERT INTO u VALUES (7, 7)", "RENAME TABLE t TO x, u TO t, x TO u", "UPDATE t SET n = 8", "RENAME TABLE t TO x, u TO t, x TO u"}},
	{name: "through another database", statements: []string{"CREATE DATABASE e", "RENAME TABLE t TO e.t", "UPDATE e.t SET n = 1", "RENAME TABLE e.t TO t", "DROP DATABASE e"}},
	{name: "copied under triggers", statements: []string{
		"CREATE TABLE _t_new LIKE t", "ALTER TABLE _t_new MODIFY n VARCHAR(9)", "CREATE TRIGGER copies AFTER UPDATE ON t FOR EACH ROW REPLACE INTO _t_new VALUES (NEW.id, NEW.n)",
		"UPDATE t SET n = 5 WHERE id = 1", "INSERT IGNORE INTO _t_new SELECT * FROM t", "RENAME TABLE t TO _t_old, _t_new TO t", "DROP TABLE _t_old", "UPDATE t SET n = 'x' WHERE id = 2"}},
	{name: "partial JSON", statements: []string{"ALTER TABLE t ADD j JSON", `UPDATE t SET j = '{"a": "a long string, to make a diff pay", "b": 1}'`, "SET binlog_row_value_options = PARTIAL_JSON",
		"UPDATE t SET j = JSON_SET(j, '$.b', 2)", "UPDATE t SET j = JSON_REMOVE(j, '$.b') WHERE id = 2", "SET binlog_row_value_options = ''"}},
	{name: "compressed", statements: []string{"SET binlog_transaction_compression = ON", "UPDATE t SET n = n + 1", "REPLACE INTO t VALUES (1, 1), (1, 2), (5, 5)", "SET binlog_transaction_compression = OFF"}},
	{name: "full metadata", statements: []string{"SET GLOBAL binlog_row_metadata = FULL", "UPDATE t SET n = -n", "ALTER TABLE t CHANGE n m BIGINT FIRST", "DELETE FROM t WHERE id = 1", "SET GLOBAL binlog_row_metadata = MINIMAL"}},
	{name: "rebuilt", statements: []string{"OPTIMIZE TABLE t", "ALTER TABLE t ENGINE = MyISAM", "UPDATE t SET n = 1 WHERE id = 1", "ALTER TABLE t ENGINE = InnoDB, ADD KEY (n)", "ANALYZE TABLE t",
		"ALTER TABLE t PARTITION BY KEY (id) PARTITIONS 2", "UPDATE t SET n = 2 WHERE id = 2", "ALTER TABLE t REMOVE PARTITIONING"}},
	{name: "converted", create: "CREATE TABLE t (id INT NOT NULL PRIMARY KEY, n VARCHAR(9)) CHARACTER SET latin1",
		statements: []string{"UPDATE t SET n = 'é€' WHERE id = 1", "ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4", "UPDATE t SET n = CONCAT(n, '😀')"}},
	{name: "a temporary table of its name", statements: []string{"CREATE TEMPORARY TABLE t (x INT)", "TRUNCATE t", "DROP TEMPORARY TABLE t", "UPDATE t SET n = 1"}},
	{name: "a dump with routines", statements: []string{"UPDATE t SET n = 1"}, dumpOptions: []string{"--routines", "--events", "--order-by-primary", "--insert-ignore", "--no-autocommit"},
		create: keyed + "; CREATE PROCEDURE p() BEGIN SELECT 1;\nINSERT INTO t VALUES (8, 8);\nEND; CREATE VIEW v AS SELECT * FROM t; CREATE TRIGGER g AFTER DELETE ON t FOR EACH ROW\nINSERT INTO t VALUES (9, 9)"},
	{name: "a dump for other databases", statements: []string{"UPDATE t SET n = 1"}, dumpOptions: []string{"--compatible=ansi", "--skip-add-locks"}},
	{name: "a dump without quotes", statements: []string{"UPDATE t SET n = 1"}, dumpOptions: []string{"--skip-quote-names", "--default-character-set=latin1"}},
	{name: "a compact dump", statements: []string{"UPDATE t SET n = 1"}, dumpOptions: []string{"--compact"}},
}

func TestWhatIsFollowedForwards(t *testing.T) {
	t.Parallel()
	shared := start(t, mysqltest.MySQL84, gtids...)
	for _, p := range passable {
		t.Run(p.name, func(t *testing.T) {
			s := server{shared.Server, t}
			start := s.reset(cmp.Or(p.create, keyed))
			dump := s.dump(p.dumpOptions...)
			other := s.Connect(t, "d") // It sees no temporary table.
			var facts []fact
			for _, statement := range p.statements {
				s.run(statement)
				if rows, err := mysqltest.TextRows(other, onServer(all)); err == nil {
					facts = append(facts, fact{all, s.place(), unordered(rows)})
				}
			}
			if len(facts) == 0 {
				t.Fatal("the table was never there")
			}
			fromDump, fromCreate := s.files(dump, s.logsFrom(start)...), s.files("")
			for _, f := range facts {
				f.check(t, fromDump)
				f.check(t, fromCreate)
			}
		})
	}
}

// A dump's rows have no partition ids, so these are evaluated. The first partition of each takes some of the rows.
var partitionings = []string{
	"RANGE (UNIX_TIMESTAMP(ts)) (PARTITION a VALUES LESS THAN (UNIX_TIMESTAMP('2026-02-01')), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE (FLOOR(UNIX_TIMESTAMP(fine))) (PARTITION a VALUES LESS THAN (1769904000), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE (TO_DAYS(at)) (PARTITION a VALUES LESS THAN (TO_DAYS('2026-02-01')), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE (TO_SECONDS(at)) (PARTITION a VALUES LESS THAN (TO_SECONDS('2026-02-01')), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE (YEAR(at) * 100 + MONTH(at)) (PARTITION a VALUES LESS THAN (202602), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE (EXTRACT(YEAR_MONTH FROM at)) (PARTITION a VALUES LESS THAN (202602), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE (YEARWEEK(at)) (PARTITION a VALUES LESS THAN (202605), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE (DAYOFYEAR(at)) (PARTITION a VALUES LESS THAN (32), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE (id DIV 2) (PARTITION a VALUES LESS THAN (1), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE COLUMNS (at) (PARTITION a VALUES LESS THAN ('2026-02-01'), PARTITION b VALUES LESS THAN (MAXVALUE))",
	"RANGE COLUMNS (id, at) (PARTITION a VALUES LESS THAN (2, '2026-02-01'), PARTITION b VALUES LESS THAN (MAXVALUE, MAXVALUE))",
	"RANGE COLUMNS (region) (PARTITION a VALUES LESS THAN ('m'), PARTITION b VALUES LESS THAN (MAXVALUE))",
	"LIST COLUMNS (region) (PARTITION a VALUES IN ('eu', NULL), PARTITION b VALUES IN ('us', 'apac'))",
	"LIST (WEEKDAY(at)) (PARTITION a VALUES IN (NULL, 5), PARTITION b VALUES IN (0, 1, 2, 3, 4, 6))",
	"LIST (DAYOFWEEK(at)) (PARTITION a VALUES IN (NULL, 1, 4), PARTITION b VALUES IN (2, 3, 5, 6, 7))",
	"RANGE (QUARTER(at) * 100 + HOUR(at)) (PARTITION a VALUES LESS THAN (123), PARTITION b VALUES LESS THAN MAXVALUE)",
	"RANGE (YEARWEEK(at)) (PARTITION a VALUES LESS THAN (202553), PARTITION b VALUES LESS THAN MAXVALUE)",
	"LIST (id % 2) (PARTITION a VALUES IN (0), PARTITION b VALUES IN (1))",
	"RANGE (YEAR(at)) SUBPARTITION BY KEY (id) SUBPARTITIONS 2 (PARTITION a VALUES LESS THAN (2026), PARTITION b VALUES LESS THAN MAXVALUE)",
}

func TestADumpsRowsGoWithTheirPartition(t *testing.T) {
	t.Parallel()
	s := start(t, mysqltest.MySQL84)
	for i, by := range partitionings {
		s.run(fmt.Sprintf(`CREATE TABLE t%d (id INT, at DATETIME, ts TIMESTAMP NULL, fine TIMESTAMP(3) NULL, region VARCHAR(9)) PARTITION BY %s`, i, by),
			fmt.Sprintf(`INSERT INTO t%d SELECT id, at, at, at, region FROM (VALUES ROW(1, '2025-12-31 00:00:00', 'eu'), ROW(2, '2026-01-31 23:59:59', 'EU'),
				ROW(3, '2026-02-01 00:00:00', 'us'), ROW(4, NULL, NULL), ROW(5, '2026-06-01 00:00:00', 'apac')) v (id, at, region)`, i))
	}
	s.run("FLUSH BINARY LOGS")
	start, dump := s.place(), s.dump()
	for i := range partitionings {
		s.run(fmt.Sprintf("UPDATE t%d SET id = id + 2 WHERE id = 5", i), fmt.Sprintf("ALTER TABLE t%d DROP PARTITION a", i))
	}
	e := s.files(dump, s.logsFrom(start)...)
	for i := range partitionings {
		s.fact(fmt.Sprintf("SELECT * FROM d.t%d {}", i)).check(t, e)
	}
}
