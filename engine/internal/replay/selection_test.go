package replay_test

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func leftOut(p *pair) {
	p.write("CREATE TABLE t (id INT, part INT, price INT, stock INT, worth INT AS (price * stock) STORED, at TIMESTAMP NOT NULL DEFAULT '2026-01-01' ON UPDATE NOW(), PRIMARY KEY (id, part)) PARTITION BY HASH (part) PARTITIONS 2",
		"INSERT INTO t (id, part, price, stock) VALUES (1, 0, 100, 5), (2, 0, 200, 5)")
	accident := p.transaction("UPDATE t SET price = 0, at = at")
	drop := p.transaction("TRUNCATE t")
	p.write("SET sql_log_bin = 0", "INSERT INTO t (id, part, price, stock) VALUES (1, 0, 0, 5), (2, 0, 0, 5)", "SET sql_log_bin = 1", "UPDATE t SET stock = 4, part = id - 1, at = at")
	p.options.Where = fmt.Sprintf("transaction_id NOT IN ('%s', '%s')", accident, drop)
	p.replay()
	p.holds("SELECT * FROM d.t ORDER BY id", "1 | 0 | 100 | 4 | 400 | 2026-01-01 00:00:00\n2 | 1 | 200 | 4 | 800 | 2026-01-01 00:00:00")
}

func bounds(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	second := p.transaction("INSERT INTO t VALUES (2)", "FLUSH BINARY LOGS")
	third := time.Now().Format("2006-01-02 15:04:05.000000-07:00")
	p.write("INSERT INTO t VALUES (3)", "INSERT INTO t VALUES (4)", "INSERT INTO t VALUES (5)")
	executed := p.source.Rows(p.t, "SELECT @@server_uuid")[0][0]
	for _, step := range [][3]string{{second, "", "1"}, {third, "", "1,2"}, {executed + ":6", "", "1,2,3"}, {"now", executed + ":6", "1,2,3,5"}} {
		p.logs.To, p.logs.ExcludeGTIDs = step[0], step[1]
		p.replay()
		p.holds("SELECT GROUP_CONCAT(id ORDER BY id) FROM d.t", step[2])
	}
	p.logs.To = second
	p.stops("the checkpoint is already at")
}

func xaAcrossBounds(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY)")
	other := p.source.Connect(p.t, "d")
	xa := func(statements string) {
		if _, err := other.Exec(statements); err != nil {
			p.t.Fatal(err)
		}
	}
	xa("XA START 'x'; INSERT INTO t VALUES (1); XA END 'x'; XA PREPARE 'x'")
	p.write("FLUSH BINARY LOGS", "INSERT INTO t VALUES (2)")
	between := p.source.Place(p.t)
	xa("XA COMMIT 'x'")
	p.logs.To = between
	p.replay()
	p.holds("SELECT id FROM d.t", "2")
	// A backup from that moment lacks the row too.
	p.logs.From, p.logs.To, p.options.Checkpoint = between, "", "from a backup"
	p.replay()
	p.isCopied()
}

func onePartition(p *pair) {
	p.write("CREATE TABLE other (n INT)", "INSERT INTO other VALUES (1)",
		"CREATE TABLE t (id INT, k INT, PRIMARY KEY (id, k)) PARTITION BY LIST (k) (PARTITION a VALUES IN (1, 2), PARTITION b VALUES IN (3), PARTITION c VALUES IN (4))",
		"INSERT INTO t VALUES (1, 1), (2, 1), (3, 3), (4, 3), (5, 4)", "UPDATE t SET k = 3 WHERE id = 1", "UPDATE t SET k = 2 WHERE id IN (2, 3)", "UPDATE t SET k = 4 WHERE id = 4")
	p.options.Where = "table_name = 't' AND partition_name = 'a'"
	p.replay()
	p.holds("SELECT * FROM d.t ORDER BY id", "2 | 2\n3 | 2")
	p.holds("SHOW TABLES FROM d", "t")
	p.target.Exec(p.t, "INSERT INTO d.t VALUES (9, 4)")
	p.write("ALTER TABLE t TRUNCATE PARTITION c", "ALTER TABLE t TRUNCATE PARTITION a")
	p.replay()
	p.holds("SELECT * FROM d.t", "9 | 4")
}

func conditionOnDDL(p *pair) {
	p.target.Exec(p.t, "CREATE DATABASE copy", "CREATE TABLE copy.kept (n INT)")
	p.write("SET sql_log_bin = 0", "CREATE DATABASE copy", "SET sql_log_bin = 1", "DROP DATABASE copy",
		"CREATE TABLE t (id INT PRIMARY KEY, n INT)", "CREATE TABLE u (n INT)", "CREATE PROCEDURE p() SELECT 1", "INSERT INTO t VALUES (1, 1), (2, 2)", "ALTER TABLE t ADD m INT")
	both := p.transaction("DROP TABLE t, u")
	p.options.Where = "table_name = 't' AND row_after->>'$.n' = 2"
	p.stops("takes d.t and not d.u", "all that came before it has been applied")
	p.holds("SELECT *, (SELECT COUNT(*) FROM copy.kept), (SELECT COUNT(*) FROM information_schema.routines WHERE routine_schema = 'd') FROM d.t", "2 | 2 | NULL | 0 | 0")
	p.options.Where, p.options.Checkpoint = p.options.Where+" AND transaction_id <> '"+both+"'", "default"
	p.replay()
}

func statementFormat(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY)", "CREATE TABLE u (n INT)", "INSERT INTO t VALUES (1)", "SET binlog_format = STATEMENT")
	at := p.transaction("INSERT INTO u VALUES (1)", "SET binlog_format = ROW", "INSERT INTO t VALUES (2)")
	p.stops("the INSERT at", "statement format")
	p.holds("SELECT id FROM d.t", "1")
	p.logs.To = at
	p.replay()
	p.logs.To, p.options.Where, p.options.Checkpoint = "", "table_name = 't'", "default"
	p.contains(p.replay().warnings, "statement format")
	p.holds("SELECT id FROM d.t", "1\n2")
}

func gap(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY)", "FLUSH BINARY LOGS", "INSERT INTO t VALUES (1)", "FLUSH BINARY LOGS", "INSERT INTO t VALUES (2)")
	p.logs.Sources = []string{filepath.Join(p.source.LogDir, "binlog.000001"), filepath.Join(p.source.LogDir, "binlog.000003")}
	p.stops("are missing")
}

func sessionSettings(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1), (2)",
		"SET timestamp = 1700000000.25, time_zone = '+09:00', sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES', foreign_key_checks = 0", "SET NAMES latin1",
		`ALTER TABLE t ADD "at" DATETIME(2) DEFAULT NOW(2), ADD s VARCHAR(5) DEFAULT 'é\', ADD up INT, ADD FOREIGN KEY (up) REFERENCES later (id)`,
		`CREATE TABLE "é" (id INT PRIMARY KEY) SELECT id, s FROM t`, "SET NAMES utf8mb4", mysqltest.RandomSession, "SET foreign_key_checks = 1",
		"CREATE TEMPORARY TABLE scratch (n INT)", "DROP TEMPORARY TABLE scratch", "ANALYZE TABLE t")
	if o := p.replay(); o.warnings != "" {
		p.t.Error(o.warnings)
	}
	p.isCopied()
}
