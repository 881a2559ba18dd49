package replay_test

import (
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func missAndDuplicate(p *pair) {
	p.write("CREATE TABLE t (id INT, k VARCHAR(5), n INT, PRIMARY KEY (id, k))", "INSERT INTO t SELECT n, 'a', 0 FROM "+numbers(2))
	p.replay()
	for n := range 2 {
		p.target.Exec(p.t, "DELETE FROM d.t WHERE id = 57", fmt.Sprintf("INSERT INTO d.t VALUES (%d, 'b', 7)", 100+n))
		file, _, _ := strings.Cut(p.transaction("UPDATE t SET n = n + 1 WHERE k = 'a'", fmt.Sprintf("INSERT INTO t VALUES (%d, 'b', 1), (%d, 'b', 1)", 200+n, 100+n)), ":")
		p.stops(`UPDATE of d.t [57, "a"] at `+file, "(row_index 57): the target has no such row")
		p.holds("SELECT SUM(n) FROM d.t WHERE k = 'a'", fmt.Sprint(99*n))
		p.target.Exec(p.t, fmt.Sprintf("INSERT INTO d.t VALUES (57, 'a', %d)", n))
		p.stops(fmt.Sprintf(`INSERT of d.t [%d, "b"] at `, 100+n), "Duplicate entry")
		p.target.Exec(p.t, "DELETE FROM d.t WHERE n = 7")
		p.replay()
		p.isCopied()
		p.withoutEvents()
	}
}

// Rows that come and go within a batch are not written, but they still clash, and use up their numbers.
func briefRows(p *pair) {
	p.write("CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 0)")
	p.replay()
	p.target.Exec(p.t, "INSERT INTO d.t VALUES (3, 7)")
	p.write("DELETE FROM t", "INSERT INTO t VALUES (1, 1), (2, 1), (3, 1), (4, 1), (5, 1)", "UPDATE t SET n = n + 1", "DELETE FROM t WHERE id <> 2")
	p.stops("INSERT of d.t [3]", "Duplicate entry")
	p.target.Exec(p.t, "DELETE FROM d.t WHERE id = 3")
	p.replay()
	p.isCopied()
	enginetest.Expect(p.t, enginetest.Logs(p.t, p.target.LogDir), "SELECT COUNT(*) FROM d.t WHERE new_id = 4 OR type = 'UPDATE'", "0")
}

// These columns are logged otherwise than SHOW CREATE TABLE has them.
func unusualColumns(p *pair) {
	create := []string{"SET sql_generate_invisible_primary_key = ON", "CREATE TABLE t (n INT, s TEXT, secret INT INVISIBLE DEFAULT 4, INDEX ((n + 1)))", "SET sql_generate_invisible_primary_key = OFF"}
	if p.source.Version == mysqltest.MariaDB {
		create = []string{"CREATE TABLE t (n INT, s TEXT UNIQUE, z TEXT COMPRESSED DEFAULT REPEAT('z', 200), u UUID DEFAULT UUID(), a INET6 DEFAULT '::1', secret INT INVISIBLE DEFAULT 4)"}
	}
	p.write(create...)
	for round, metadata := range []string{"FULL", "MINIMAL", "FULL"} {
		if round == 2 {
			p.withoutEvents()
		}
		p.write("SET GLOBAL binlog_row_metadata = "+metadata, "INSERT INTO t (n, s) VALUES (1, UUID()), (2, UUID()), (3, UUID())", "UPDATE t SET n = n + 1, s = UUID()", "DELETE FROM t WHERE n = 3")
		p.replay()
		const rows = "SELECT *, secret FROM d.t ORDER BY s"
		p.holds(rows, enginetest.Text(p.source.Rows(p.t, rows)))
	}
	p.write("SET GLOBAL binlog_row_metadata = DEFAULT")
}

// A packet of two long rows does not fit, though each of them does, and the last fits in none.
func longRows(p *pair) {
	p.target.Exec(p.t, "SET GLOBAL max_allowed_packet = 1 << 20")
	defer p.target.Exec(p.t, "SET GLOBAL max_allowed_packet = DEFAULT")
	p.options.Lanes = 1
	p.write("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB)", "BEGIN")
	for id := range 12 {
		p.write(fmt.Sprintf("INSERT INTO t VALUES (%d, REPEAT('x', %d))", id, 200_000+id%2*500_000))
	}
	p.write("COMMIT")
	p.replay()
	p.holds("SELECT COUNT(*), SUM(LENGTH(b)) FROM d.t", "12 | 5400000")
	p.write("INSERT INTO t VALUES (99, REPEAT('x', 1 << 20))")
	p.stops("INSERT of d.t [99]", "raise the target's max_allowed_packet")
}

func triggers(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY, n INT)", "CREATE TABLE audit (n INT)",
		"CREATE TRIGGER counts AFTER INSERT ON t FOR EACH ROW INSERT INTO audit VALUES (NEW.n)", "INSERT INTO t VALUES (1, 5)",
		"CREATE VIEW v AS SELECT n FROM t", "CREATE PROCEDURE p() BEGIN SELECT 1; SELECT 2; END",
		"CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM t", "CREATE USER someone IDENTIFIED BY 'hunter2'", "DROP USER someone")
	o := p.replay()
	p.isCopied()
	p.holds("SELECT n, (SELECT COUNT(*) FROM information_schema.routines WHERE routine_schema = 'd'), (SELECT COUNT(*) FROM information_schema.events) FROM d.v", "5 | 1 | 0")
	p.contains(o.warnings, "the CREATE EVENT at", "the CREATE USER at")
	p.write("INSERT INTO t VALUES (2, 6)")
	p.withoutEvents()
	p.stops("d.t has the trigger counts", "REPLICATION_APPLIER")
}

func ownAncestor(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES t (id) ON DELETE CASCADE)",
		"INSERT INTO t VALUES (1, NULL), (2, 1), (3, NULL)", "UPDATE t SET up = 2 WHERE id = 1", "DELETE FROM t WHERE id = 1")
	p.replay()
	p.holds("SELECT id FROM d.t", "3")
}

func mariaDBTables(p *pair) {
	p.write("CREATE SEQUENCE s NOCACHE", "CREATE TABLE t (id INT PRIMARY KEY, n INT) WITH SYSTEM VERSIONING",
		"INSERT INTO t VALUES (NEXTVAL(s), 1), (NEXTVAL(s), 1)", "UPDATE t SET n = 2", "DELETE FROM t WHERE id = 1")
	p.replay()
	const history = "SELECT id, n, row_start, row_end FROM d.t FOR SYSTEM_TIME ALL ORDER BY 1, 2"
	p.holds(history, enginetest.Text(p.source.Rows(p.t, history)))
	p.holds("SELECT NEXTVAL(d.s)", "3")
}

func minimalMoves(p *pair) {
	p.write("CREATE TABLE t (id INT, k INT, pad TEXT, doc JSON, PRIMARY KEY (id, k)) PARTITION BY HASH (k) PARTITIONS 4",
		"INSERT INTO t SELECT n, n, REPEAT('x', 400), JSON_OBJECT('a', 1, 'b', REPEAT('y', 50)) FROM "+numbers(3),
		"SET binlog_row_value_options = PARTIAL_JSON, binlog_transaction_compression = ON", "UPDATE t SET k = k + 1, doc = JSON_SET(doc, '$.a', 2) WHERE id % 3 = 0",
		"SET binlog_row_image = MINIMAL", "UPDATE t SET k = k + 1, doc = JSON_SET(doc, '$.a', 3) WHERE id % 2 = 0", "DELETE FROM t WHERE id % 5 = 0",
		"SET binlog_row_value_options = '', binlog_transaction_compression = OFF")
	if o := p.replay(); o.Changes != 1000+334+500+200 {
		p.t.Errorf("got %+v", o)
	}
	const rows = "SELECT id, k, MD5(pad), doc FROM d.t ORDER BY id"
	p.holds(rows, enginetest.Text(p.source.Rows(p.t, rows)))
}

// The target's own log shows each state that a reader could have seen.
func wholeTransactions(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY, n INT, pad TEXT) PARTITION BY HASH (id) PARTITIONS 4")
	for round := range 30 {
		p.write("BEGIN", fmt.Sprintf("INSERT INTO t SELECT %d + n, 1, REPEAT('x', %d) FROM %s", round*200, round*20, numbers(2)),
			fmt.Sprintf("INSERT INTO t SELECT %d + n, -1, '' FROM %s", round*200+100, numbers(2)), "COMMIT")
	}
	p.options.Lanes, p.logs.MaxMemory = 1, 1
	p.replay()
	enginetest.Expect(p.t, enginetest.Logs(p.t, p.target.LogDir),
		"SELECT COUNT(*) > 10, SUM(balance <> 0) FROM (SELECT SUM(new_n) balance FROM d.t GROUP BY transaction_id) commits", "1 | 0")
}

func differentTable(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, s VARCHAR(4) CHARACTER SET latin1, e ENUM('x', 'y'))")
	p.replay()
	p.write("INSERT INTO t VALUES (1, -2, 3, 'é', 'y')")
	for change, reason := range map[string]string{
		"MODIFY a INT AFTER b": "its column 2 is b, and not a", "MODIFY a INT UNSIGNED": "only one has a UNSIGNED", "DROP b": "does not have the 5 logged columns",
		"MODIFY s VARCHAR(4) CHARACTER SET greek": "character set greek", "MODIFY e ENUM('y', 'x')": "other labels", "ENGINE = MyISAM": "cannot roll back",
		"RENAME d.u": "the target has no table d.t",
	} {
		p.target.Exec(p.t, "DROP TABLE IF EXISTS d.t, d.u", "USE d", p.source.Rows(p.t, "SHOW CREATE TABLE t")[0][1], "ALTER TABLE d.t "+change)
		p.stops(reason)
	}
}

func generatedInZone(p *pair) {
	p.write("SET time_zone = '+09:00'", "CREATE TABLE t (id INT PRIMARY KEY, ts TIMESTAMP NULL, day DATE AS (DATE(ts)) STORED)", "INSERT INTO t (id, ts) VALUES (1, '2020-01-02 03:00:00')")
	p.stops("INSERT of d.t [1]", "--session-zone")
	p.options.SessionZone = "+09:00"
	p.replay()
	p.holds("SELECT day FROM d.t", "2020-01-02")
}
