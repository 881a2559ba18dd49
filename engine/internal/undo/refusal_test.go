package undo_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
)

func harmfulDDL(t *testing.T, b *bench) {
	for _, c := range [][2]string{
		{"ALTER TABLE t DROP COLUMN a", "dropped the column a"},
		{"ALTER TABLE t RENAME COLUMN a TO b, RENAME COLUMN b TO a", "renamed the column a"},
		{"ALTER TABLE t MODIFY a DECIMAL(9,0)", "changed the type of the column a"},
		{"ALTER TABLE t MODIFY e ENUM('y', 'x')", "changed the type of the column e"},
		{"ALTER TABLE t DROP PRIMARY KEY", "changed its primary key"},
		{"ALTER TABLE t CONVERT TO CHARACTER SET latin1", "converted it"},
		{"ALTER TABLE t RENAME TO u", "renamed it"},
		{"RENAME TABLE t TO u", "renamed it"},
		{"TRUNCATE t", "removed its rows"},
		{"DROP TABLE t", "removed its rows"},
		{"DROP DATABASE d", "removed its rows"},
	} {
		b.Exec(t, "DROP TABLE IF EXISTS t, u", "CREATE TABLE t (id INT PRIMARY KEY, a DECIMAL(9,2), b DECIMAL(9,2), e ENUM('x', 'y'))",
			"TRUNCATE t", "INSERT INTO t VALUES (1, 1, 1, 'x')")
		mistake := b.mistake(t, "UPDATE t SET a = 2, e = 'y'")
		b.Exec(t, c[0])
		b.refuses(t, mistake, "changes to d.t cannot be undone", c[1])
	}
}

func narrowingUnderIgnore(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, e ENUM('x'), s VARCHAR(9))", "INSERT IGNORE INTO t VALUES (1, 'invalid', 'abcdefgh')")
	mistake := b.mistake(t, "DELETE FROM t")
	b.Exec(t, "ALTER TABLE t MODIFY s VARCHAR(3)")
	b.fails(t, b.script(t, mistake).script, "t", "not stored as it was logged: d.t [1]")
}

func harmlessDDL(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, a VARCHAR(5), b INT)", "TRUNCATE t", "INSERT INTO t VALUES (1, 'x', 1), (2, 'x', 1), (3, 'x', 1)")
	update := b.mistake(t, "UPDATE t SET a = 'y' WHERE id < 3")
	b.Exec(t, "ALTER TABLE t DROP b")
	deletion := b.mistake(t, "DELETE FROM t WHERE id = 3")
	b.Exec(t, "ALTER TABLE t ADD c INT DEFAULT 7 FIRST, MODIFY id BIGINT, MODIFY a VARCHAR(300), ADD INDEX (a)", "UPDATE t SET a = 'z' WHERE id = 2")
	o := b.try(t, update+" OR "+deletion, true)
	contains(t, o.warnings, "come back with their defaults", "overwrote 1 of")
	b.apply(t, o.script)
	b.holds(t, "SELECT * FROM t ORDER BY id", "7 | 1 | x\n7 | 2 | z\n7 | 3 | x")
}

func missingNames(t *testing.T, b *bench) {
	b.accounts(t)
	b.ResetLogs(t)
	mistake := b.mistake(t, "UPDATE accounts SET balance = 0")
	b.refuses(t, mistake, "d.accounts", "names are unknown", "--schema")
	statements := enginetest.Query(t, enginetest.Open(t, b.options), "SELECT DISTINCT redo_sql, undo_sql FROM changes_sql")
	contains(t, enginetest.Text(append(statements.Rows, statements.Warnings)), "NULL | NULL\nredo_sql is NULL", "--schema")

	dump, err := b.Client("mysqldump", "--no-data", "--databases", "d").Output()
	b.options.Schema = filepath.Join(t.TempDir(), "schema.sql")
	if err != nil || os.WriteFile(b.options.Schema, dump, 0o600) != nil {
		t.Fatal("no dump: ", err)
	}
	b.undo(t, mistake)
	b.holds(t, balances, "1 | a | 100 | 1\n2 | b | 200 | 1\n3 | c | 300 | 1")

	// The table map alone does not tell that a column is ON UPDATE.
	b.options.Schema = ""
	b.Exec(t, "SET GLOBAL binlog_row_metadata = FULL")
	defer b.Exec(t, "SET GLOBAL binlog_row_metadata = MINIMAL")
	contains(t, b.undo(t, b.mistake(t, "UPDATE accounts SET balance = 0, changed = changed")).warnings, "generated columns")
	b.holds(t, balances, "1 | a | 100 | 1\n2 | b | 200 | 1\n3 | c | 300 | 1")
}

func partialImages(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, a INT, body TEXT)", "INSERT INTO t VALUES (1, 1, 'x'), (2, 1, 'x'), (3, 1, 'x')",
		"SET binlog_row_image = NOBLOB")
	b.undo(t, b.mistake(t, "UPDATE t SET a = 2"))
	b.refuses(t, b.mistake(t, "DELETE FROM t WHERE id = 3"), "column body of d.t", "binlog_row_image=FULL")
	overwritten := b.mistake(t, "UPDATE t SET a = 5 WHERE id = 2")
	b.Exec(t, "SET binlog_row_image = MINIMAL")
	b.refuses(t, b.mistake(t, "UPDATE t SET a = 3 WHERE id = 2"), "column a of d.t", "binlog_row_image=FULL")
	b.refuses(t, overwritten, "UPDATE of d.t [2]")
	b.undo(t, b.mistake(t, "INSERT INTO t (id) VALUES (4)"))
	b.holds(t, "SELECT * FROM t", "1 | 1 | x\n2 | 3 | x")

	// A change of key logs the old key, but not the old time.
	b.Exec(t, "ALTER TABLE t ADD changed TIMESTAMP(6) NULL ON UPDATE NOW(6)")
	b.refuses(t, b.mistake(t, "UPDATE t SET id = id + 10"), "column changed of d.t", "binlog_row_image=FULL")
}

func warnings(t *testing.T, b *bench) {
	b.accounts(t)
	b.Exec(t, "CREATE TABLE other (n INT)", "SET binlog_format = STATEMENT", "UPDATE accounts SET balance = 1", "SET binlog_format = ROW")
	mistake := b.mistake(t, "UPDATE accounts SET balance = 0", "DELETE FROM accounts WHERE id = 3")
	b.Exec(t, "SET binlog_format = STATEMENT", "INSERT INTO other VALUES (1)")
	if o := b.script(t, mistake); o.warnings != "" {
		t.Errorf("nothing concerns the script, but: %s", o.warnings)
	}
	b.Exec(t, "UPDATE accounts SET owner = 'x'", "FLUSH BINARY LOGS",
		"CREATE TRIGGER audit AFTER UPDATE ON accounts FOR EACH ROW INSERT INTO other VALUES (1)", "FLUSH BINARY LOGS")
	o := b.script(t, mistake)
	contains(t, o.warnings, "cannot all be checked", "UPDATE on d.accounts", "statement format", "fire its trigger audit")
	contains(t, o.script, "-- Warning: ")
	b.options.Sources = []string{filepath.Join(b.LogDir, "binlog.000001"), filepath.Join(b.LogDir, "binlog.000003")}
	contains(t, b.script(t, mistake).warnings, "cannot all be checked, though each statement still tests its row: the files between")
}

func rolledBackRows(t *testing.T, b *bench) {
	b.accounts(t)
	b.Exec(t, "CREATE TABLE notes (n INT) ENGINE = MyISAM")
	b.options.From = b.Place(t)
	b.mistake(t, "UPDATE accounts SET balance = 0 WHERE id = 1", "SAVEPOINT s", "UPDATE accounts SET balance = 5", "INSERT INTO notes VALUES (1)", "ROLLBACK TO s")
	b.undo(t, "table_name = 'accounts'")
	b.holds(t, balances, "1 | a | 100 | 1\n2 | b | 200 | 1\n3 | c | 300 | 1")
}

func versionedTable(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY) WITH SYSTEM VERSIONING", "INSERT INTO t VALUES (1)")
	b.refuses(t, b.mistake(t, "DELETE FROM t"), "system-versioned")
}
