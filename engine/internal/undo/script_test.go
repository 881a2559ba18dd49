package undo_test

import (
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// threeKinds makes a mistake whose script has an INSERT, an UPDATE and a DELETE.
func (b *bench) threeKinds(t *testing.T) string {
	b.accounts(t)
	return b.mistake(t, "INSERT INTO accounts (id) VALUES (4)", "UPDATE accounts SET owner = 'x' WHERE id < 3", "DELETE FROM accounts WHERE id = 3")
}

// fails runs a script that must change nothing, with a client that stops at an error and with one that goes on.
func (b *bench) fails(t *testing.T, script, tables, reason string) {
	t.Helper()
	before := b.checksum(t, tables)
	if b.Version == mysqltest.MySQL57 {
		reason = "ERROR" // This build lacks the texts of its messages.
	}
	printed, err := b.client(script)
	if contains(t, printed, reason); err == nil {
		t.Errorf("the client succeeded: %s", printed)
	}
	// A person may well type this after pasting the script.
	printed, _ = b.client(script+"COMMIT;\n", "--force")
	if contains(t, printed, "NOT undone"); b.checksum(t, tables) != before {
		t.Errorf("%s changed", tables)
	}
}

func missChangesNothing(t *testing.T, b *bench) {
	script := b.script(t, b.threeKinds(t)).script
	// These come after the script was written. The first differs only in case.
	b.Exec(t, "UPDATE accounts SET owner = 'X' WHERE id = 1")
	b.fails(t, script, "accounts", "UNDO STOPPED: a statement did not hit exactly one row: d.accounts [1]")
	b.Exec(t, "UPDATE accounts SET owner = 'x' WHERE id = 1", "INSERT INTO accounts (id) VALUES (3)")
	b.fails(t, script, "accounts", "Duplicate entry")
	b.Exec(t, "DELETE FROM accounts WHERE id = 3")

	b.fails(t, strings.ReplaceAll(script, "é", ""), "accounts", "did not arrive as UTF-8")
	lines := strings.SplitAfter(script, "\n")
	for i, line := range lines {
		if strings.HasSuffix(line, "; EXECUTE one_row;\n") {
			b.fails(t, strings.Join(lines[:i], "")+strings.Join(lines[i+1:], ""), "accounts", "UNDO STOPPED")
		}
	}
	const settings = "SELECT @@sql_mode, @@time_zone, @@autocommit, @@sql_safe_updates, @@foreign_key_checks, @@group_concat_max_len;\n"
	printed, err := b.client(settings+script+settings, "--skip-column-names")
	if was, is, _ := strings.Cut(printed, "changes undone: 4\n"); err != nil || was != is {
		t.Errorf("the session is not as it was (%v):\n%s", err, printed)
	}
	b.fails(t, script, "accounts", "Duplicate entry")
}

func cutScript(t *testing.T, b *bench) {
	script := b.script(t, b.threeKinds(t)).script
	before := b.checksum(t, "accounts")
	end := strings.Index(script, "PREPARE one_row FROM @undo_end")
	for _, cut := range []int{
		strings.Index(script, "DELETE FROM `d`.`accounts`") + len("DELETE FROM `d`.`accounts`"),
		strings.Index(script, " LIMIT 1"), strings.Index(script, "-- The end"), end,
	} {
		if printed, _ := b.client(script[:cut], "--force"); strings.Contains(printed, "undone:") || b.checksum(t, "accounts") != before {
			t.Fatalf("the script up to byte %d changed the table: %s", cut, printed)
		}
	}
	// Starting again in the same session must not commit the first part.
	b.apply(t, script[:end]+"\n"+script)
	b.holds(t, balances, "1 | a | 100 | 1\n2 | b | 200 | 1\n3 | c | 300 | 1")
}

// A client that reconnects is in autocommit mode again.
func lostSession(t *testing.T, b *bench) {
	script := b.script(t, b.threeKinds(t)).script
	before := b.checksum(t, "accounts")
	for _, next := range []string{"START TRANSACTION", "INSERT INTO", "UPDATE `d`", "-- The end"} {
		at := strings.Index(script, next)
		_, _ = b.client(script[:at]) // Only what these leave behind matters.
		if printed, _ := b.client(script[at:], "--force"); b.checksum(t, "accounts") != before {
			t.Fatalf("a new session from %s on changed the table: %s", next, printed)
		}
	}
}

func noRollback(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (n INT) ENGINE = MyISAM", "INSERT INTO t VALUES (1), (2)", "DELETE FROM t WHERE n = 1")
	script := b.script(t, "TRUE").script
	b.fails(t, script, "t", "d.t is missing, or its engine cannot roll back")
	printed, _ := b.client(script[:strings.Index(script, " WHERE @undone = 1")], "--force")
	contains(t, printed, "safe update mode")
	b.holds(t, "SELECT * FROM t", "2")
}
