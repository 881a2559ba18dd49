package undo_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func generatedInZone(t *testing.T, b *bench) {
	b.Exec(t, "SET time_zone = '+09:00'")
	for _, key := range []string{"PRIMARY KEY", ""} {
		b.undoOptions.ScriptZone = ""
		b.Exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t (id INT "+key+", ts TIMESTAMP NULL, day DATE AS (DATE(ts)) STORED)",
			"INSERT INTO t (id, ts) VALUES (1, '2020-01-02 03:00:00')")
		if key == "" {
			b.Exec(t, "INSERT INTO t (id, ts) SELECT id, ts FROM t") // It must not stand in for the other.
		}
		for _, statement := range []string{"DELETE FROM t LIMIT 1", "UPDATE t SET ts = '2021-01-01 12:00:00' LIMIT 1"} {
			b.undoOptions.ScriptZone = ""
			mistake := b.mistake(t, statement)
			b.fails(t, b.script(t, mistake).script, "t", "a row was not stored as it was logged: d.t ")
			b.undoOptions.ScriptZone = "+09:00"
			b.undo(t, mistake)
			b.holds(t, "SELECT DISTINCT * FROM t", "1 | 2020-01-02 03:00:00 | 2020-01-02")
		}
	}
	b.undoOptions.ScriptZone = "Asia/Tokyo"
	b.refuses(t, "TRUE", "not an offset")

	b.undoOptions.ScriptZone = ""
	b.Exec(t, "SET time_zone = '+00:00'")
	b.refuses(t, b.mistake(t, "UPDATE t SET ts = ts, id = id"), "changed only the generated column day")
}

// The log has no value for a generated cell that is computed from both an old and a later cell, or whose column came later.
func generatedWithoutLoggedValue(t *testing.T, b *bench) {
	b.Exec(t, "SET time_zone = '+09:00'", "CREATE TABLE t (id INT PRIMARY KEY, price INT, n INT, ts TIMESTAMP NULL, total INT AS (price * n) STORED)",
		"INSERT INTO t (id, price, n, ts) VALUES (1, 5, 1, '2020-01-02 03:00:00')")
	mistake := b.mistake(t, "UPDATE t SET price = 0")
	b.Exec(t, "UPDATE t SET n = 3")
	b.undo(t, mistake)
	b.holds(t, "SELECT price, n, total FROM t", "5 | 3 | 15")

	mistake = b.mistake(t, "DELETE FROM t")
	b.Exec(t, "ALTER TABLE t ADD day DATE AS (DATE(ts)) STORED")
	b.fails(t, b.script(t, mistake).script, "t", "the generated column day of d.t depends on the time zone")
	b.undoOptions.ScriptZone = "+09:00"
	b.undo(t, mistake)
	b.holds(t, "SELECT total, day FROM t", "15 | 2020-01-02")
}

func laterDDL(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, a INT, m DATETIME)", "INSERT INTO t VALUES (1, 1, '2020-01-01')",
		"CREATE TABLE u (id INT PRIMARY KEY, g INT AS (id + 1) STORED)", "INSERT INTO u (id) VALUES (1)",
		"CREATE TABLE v (id INT PRIMARY KEY, s VARCHAR(10))", "INSERT INTO v VALUES (1, 'abcdefgh  ')",
		"CREATE TABLE k (s VARCHAR(10))", "INSERT INTO k VALUES ('abcdefgh  ')")
	onUpdate, generated := b.mistake(t, "UPDATE t SET a = 2"), b.mistake(t, "DELETE FROM u")
	trimmed, keyless := b.mistake(t, "DELETE FROM v"), b.mistake(t, "DELETE FROM k")
	early := map[string]string{}
	for _, mistake := range []string{onUpdate, generated} {
		early[mistake] = b.script(t, mistake).script
	}
	b.Exec(t, "ALTER TABLE t MODIFY m DATETIME ON UPDATE NOW(), ADD added DATETIME ON UPDATE NOW()", "ALTER TABLE u MODIFY g INT",
		"ALTER TABLE v MODIFY s VARCHAR(8)", "ALTER TABLE k MODIFY s VARCHAR(8)")

	b.fails(t, early[onUpdate], "t", "of d.t is ON UPDATE")
	b.undo(t, onUpdate)
	b.holds(t, "SELECT * FROM t", "1 | 1 | 2020-01-01 00:00:00 | NULL")
	b.fails(t, early[generated], "u", "not stored as it was logged: d.u [1]")
	b.refuses(t, generated, "stopped generating the column g")
	b.fails(t, b.script(t, trimmed).script, "v", "not stored as it was logged: d.v [1]")
	b.fails(t, b.script(t, keyless).script, "k", "not stored as it was logged: d.k at binlog.000001:")

	b.Exec(t, "CREATE TABLE w (at TIME(1) PRIMARY KEY)", "INSERT INTO w VALUES ('01:00:00.4')")
	rounded := b.script(t, b.mistake(t, "DELETE FROM w")).script
	b.Exec(t, "ALTER TABLE w MODIFY at TIME")
	b.fails(t, rounded, "w", "the column at of d.w has another type")
}

// A dump that is not the table's stands for any way in which a definition can be wrong.
func wrongDefinition(t *testing.T, b *bench) {
	for _, c := range []struct{ real, believed, rows, mistake, reason string }{
		{"id INT, k INT, a INT, PRIMARY KEY (id, k)", "id INT, k INT NOT NULL, a INT, PRIMARY KEY (id)",
			"(9, 1, 5), (9, 2, 0)", "UPDATE t SET a = 5 WHERE k = 2", "(id) is not a key of d.t"},
		{"id INT PRIMARY KEY, tenant INT NOT NULL", "tenant INT NOT NULL, id INT PRIMARY KEY", "(1, 700)", "DELETE FROM t", "in another order"},
		{"id INT PRIMARY KEY, a INT, m DATETIME ON UPDATE NOW()", "id INT PRIMARY KEY, a INT, m DATETIME",
			"(1, 1, '2020-01-01')", "UPDATE t SET a = 2, m = m", "the column m of d.t is ON UPDATE"},
		{"e ENUM('x', 'y')", "e ENUM('y', 'x')", "('x')", "DELETE FROM t", "the column e of d.t has another type"},
		{"a INT, b INT", "a INT, b INT AS (a + 1) STORED", "(1, 5), (1, 6)", "UPDATE t SET a = 2 WHERE b = 6", "cannot be told apart without its column b"},
	} {
		b.Exec(t, "DROP TABLE IF EXISTS t", "CREATE TABLE t ("+c.real+")", "INSERT INTO t VALUES "+c.rows)
		b.ResetLogs(t)
		b.options.Schema = filepath.Join(t.TempDir(), "schema.sql")
		if err := os.WriteFile(b.options.Schema, []byte("CREATE TABLE d.t ("+c.believed+");"), 0o600); err != nil {
			t.Fatal(err)
		}
		b.fails(t, b.script(t, b.mistake(t, c.mistake)).script, "t", c.reason)
	}
}

func triggers(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE acct (id INT PRIMARY KEY, balance INT)", "CREATE TABLE entry (id INT PRIMARY KEY, acct INT, amount INT)",
		"CREATE TRIGGER ed AFTER DELETE ON entry FOR EACH ROW UPDATE acct SET balance = balance - OLD.amount WHERE id = OLD.acct",
		"INSERT INTO acct VALUES (1, 100), (2, 50)", "INSERT INTO entry VALUES (1, 1, 100), (2, 2, 50)")
	mistake := b.mistake(t, "DELETE FROM entry")
	unaware := b.script(t, mistake)
	b.Exec(t, "CREATE TRIGGER ei AFTER INSERT ON entry FOR EACH ROW UPDATE acct SET balance = balance + NEW.amount WHERE id = NEW.acct")
	aware := b.script(t, mistake)
	contains(t, aware.warnings, "would fire its trigger ei", "--fire-triggers")
	for _, o := range []outcome{unaware, aware} {
		b.fails(t, o.script, "acct, entry", "the trigger ei on d.entry would fire")
	}

	b.Exec(t, "CREATE USER clerk", "GRANT SELECT, INSERT, UPDATE, DELETE ON d.* TO clerk")
	defer b.Exec(t, "DROP USER clerk")
	b.login = []string{"-uclerk"}
	b.fails(t, aware.script, "acct, entry", "--fire-triggers")
	b.undoOptions.FireTriggers = true
	b.undo(t, mistake+" AND table_name = 'entry'")
	b.holds(t, "SELECT balance FROM acct", "100\n50")

	// An account that can see that there is no trigger needs no flag.
	b.undoOptions.FireTriggers = false
	grants := [][2]string{{"GRANT TRIGGER ON d.acct TO clerk", "REVOKE TRIGGER ON d.acct FROM clerk"}, {"GRANT TRIGGER ON d.* TO clerk", "REVOKE TRIGGER ON d.* FROM clerk"}}
	if b.Version != mysqltest.MySQL57 {
		grants = append(grants, [2]string{"CREATE ROLE keeper; GRANT TRIGGER ON d.* TO keeper; GRANT SELECT ON *.* TO keeper; GRANT keeper TO clerk; SET DEFAULT ROLE keeper " +
			map[bool]string{true: "FOR", false: "TO"}[b.Version == mysqltest.MariaDB] + " clerk", "DROP ROLE keeper"})
	}
	for _, grant := range grants {
		script := b.script(t, b.mistake(t, "UPDATE acct SET balance = 0")).script
		b.fails(t, script, "acct", "may not see the triggers of d.acct")
		b.Exec(t, grant[0])
		b.apply(t, script)
		b.Exec(t, grant[1])
	}
}

func longValues(t *testing.T, b *bench) {
	limit := b.Rows(t, "SELECT @@max_allowed_packet")[0][0]
	defer b.Exec(t, "SET GLOBAL max_allowed_packet = "+limit)
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB, s LONGTEXT CHARACTER SET latin1, u LONGTEXT, j JSON)",
		"INSERT INTO t VALUES (1, REPEAT(X'00FF', 900000), REPEAT('é', 1500000), REPEAT('€', 500000), JSON_ARRAY(REPEAT('\\n', 600000), 1.10))")
	before := b.checksum(t, "t")
	script := b.script(t, b.mistake(t, "UPDATE t SET b = REVERSE(b), u = CONCAT(u, 'x')", "DELETE FROM t")).script

	b.Exec(t, "SET GLOBAL max_allowed_packet = 1500 * 1024")
	b.fails(t, script, "t", "raise the server's max_allowed_packet to 1801216, and connect again: a value is too long in d.t [1]")
	b.Exec(t, "SET GLOBAL max_allowed_packet = 1801216")
	lacking := strings.Replace(script, "SET @undo_2 = ", "SET @other = ", 1)
	b.fails(t, lacking, "t", "not stored as it was logged")
	if b.apply(t, script); b.checksum(t, "t") != before {
		t.Error("the table is not as it was")
	}

	mistake := b.mistake(t, "UPDATE t SET b = REVERSE(b), j = JSON_ARRAY(j)", "DELETE FROM t")
	if b.live(t, mistake, result{Reverted: 2}); b.checksum(t, "t") != before {
		t.Error("on the server, the table is not as it was")
	}
}

// Were each row read back, each would take a scan.
func keylessRowsComeBackWithoutScans(t *testing.T, b *bench) {
	table := mysqltest.NewRandomTable(seed(), b.Version, mysqltest.TableOptions{Schema: "d", Name: "t", Key: mysqltest.NoKey})
	b.Exec(t, table.Create(), "ALTER TABLE t DROP stored_twice, DROP virtual_twice", table.Insert(1), "SET sql_mode = 'STRICT_ALL_TABLES'")
	for _, c := range table.Columns {
		if strings.HasPrefix(c.Type, "ENUM") {
			b.Exec(t, fmt.Sprintf("UPDATE IGNORE t SET %s = 1", c.Name)) // An invalid one takes IGNORE, and then is read back.
		}
	}
	script := b.script(t, b.mistake(t, "DELETE FROM t")).script
	printed, err := b.client(script + "SELECT @undo_types_1 AS trusted;")
	if contains(t, printed, "changes undone", "trusted\n1\n"); err != nil || !strings.Contains(script, "@undo_types_1 OR EXISTS") {
		t.Errorf("%v:\n%s", err, script)
	}
}

func hiddenColumn(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, body TEXT, UNIQUE (body))", "INSERT INTO t VALUES (1, 'a'), (2, 'b')")
	b.undo(t, b.mistake(t, "UPDATE t SET body = 'c' WHERE id = 1", "DELETE FROM t WHERE id = 2"))
	b.holds(t, "SELECT * FROM t", "1 | a\n2 | b")
}

func invisibleKey(t *testing.T, b *bench) {
	b.Exec(t, "SET sql_generate_invisible_primary_key = ON, GLOBAL show_gipk_in_create_table_and_information_schema = OFF")
	defer b.Exec(t, "SET sql_generate_invisible_primary_key = OFF, GLOBAL show_gipk_in_create_table_and_information_schema = ON")
	b.Exec(t, "CREATE TABLE t (a INT)", "INSERT INTO t VALUES (5), (6)")
	b.undo(t, b.mistake(t, "UPDATE t SET a = 7 WHERE a = 5", "DELETE FROM t WHERE a = 6"))
	b.holds(t, "SELECT my_row_id, a FROM t", "1 | 5\n2 | 6")
}

func implicitDDL(t *testing.T, b *bench) {
	// The server keeps k in the key.
	b.Exec(t, "CREATE TABLE t (id INT, k INT, a INT, PRIMARY KEY (id, k))", "ALTER TABLE t DROP k, ADD k INT NOT NULL",
		"INSERT INTO t (id, k, a) VALUES (9, 1, 5), (9, 2, 0)")
	b.undo(t, b.mistake(t, "UPDATE t SET a = 5 WHERE k = 2"))
	b.holds(t, "SELECT k, a FROM t", "1 | 5\n2 | 0")

	// It keeps my_row_id first, and makes m ON UPDATE. Both writes to m fall in one second.
	b.Exec(t, "SET sql_generate_invisible_primary_key = ON, explicit_defaults_for_timestamp = OFF, timestamp = UNIX_TIMESTAMP('2021-03-11 02:30:01')")
	defer b.Exec(t, "SET sql_generate_invisible_primary_key = OFF, explicit_defaults_for_timestamp = ON, timestamp = DEFAULT")
	b.Exec(t, "CREATE TABLE u (a INT)", "ALTER TABLE u ADD tenant BIGINT UNSIGNED NOT NULL FIRST", "INSERT INTO u (tenant, a) VALUES (700, 5)",
		"CREATE TABLE v (id INT PRIMARY KEY, a INT, m TIMESTAMP)", "INSERT INTO v (id, a) VALUES (1, 1)")
	b.undo(t, b.mistake(t, "DELETE FROM u", "UPDATE v SET a = 2"))
	b.holds(t, "SELECT my_row_id, tenant, v.* FROM u, v", "1 | 700 | 1 | 1 | 2021-03-11 02:30:01")
}

func sequence(t *testing.T, b *bench) {
	b.Exec(t, "CREATE SEQUENCE sq NOCACHE", "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (NEXTVAL(sq))")
	contains(t, b.undo(t, "TRUE").warnings, "the sequence d.sq is left as it is")
	b.holds(t, "SELECT COUNT(*), NEXTVAL(sq) FROM t", "0 | 2")
}
