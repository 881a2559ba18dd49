package undo_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestOnMySQL(t *testing.T) {
	t.Parallel()
	b := start(t, mysqltest.MySQL84)
	b.run(t, "random tables are undone and redone", randomTables)
	b.run(t, "random selections keep the other changes", randomSelections)
	b.run(t, "large transactions", largeTransactions)

	b.run(t, "a later deposit is kept", laterDeposit)
	b.run(t, "overwritten cells are refused or skipped", overwrittenCells)
	b.run(t, "conflicts are found past the window", conflictsPastWindow)
	b.run(t, "conflicts follow keys", conflictsFollowKeys)
	b.run(t, "keyless rows", keylessRows)
	b.run(t, "JSON keeps its types", jsonTypes)
	b.run(t, "a condition can use subqueries and reports", richCondition)

	b.run(t, "harmful DDL is refused", harmfulDDL)
	b.run(t, "no value is cut to fit a narrowed column", narrowingUnderIgnore)
	b.run(t, "harmless DDL is passed", harmlessDDL)
	b.run(t, "missing names are refused", missingNames)
	b.run(t, "partial images", partialImages)
	b.run(t, "side effects and blind spots are warned of", warnings)

	b.run(t, "a miss changes nothing", missChangesNothing)
	b.run(t, "a cut script changes nothing", cutScript)
	b.run(t, "a lost session changes nothing", lostSession)
	b.run(t, "a table that cannot roll back is left alone", noRollback)

	b.run(t, "generated cells are checked", generatedInZone)
	b.run(t, "a generated invisible key", invisibleKey)
	b.run(t, "DDL that means more than it says", implicitDDL)

	b.run(t, "only some columns are reverted", someColumns)
	b.run(t, "a dropped partition's rows are left", droppedPartition)
	b.run(t, "an online schema change is passed", onlineSchemaChange)
	b.run(t, "a redo finds its row by key", redoByKey)
	b.run(t, "an earlier repair is no conflict", earlierRepairs)
	b.run(t, "an inserted row with another key is listed", insertedRowIsElsewhere)
	b.run(t, "a second run finishes what was left", secondRunFinishes)
	b.run(t, "a stored ledger counts", storedLedger)
	b.run(t, "a value that is stored otherwise stops it", storedOtherwise)
	b.run(t, "a locked row holds up no other", lockedRow)
	b.run(t, "an account that may not send rows events", accountWithoutEvents)
	b.everyServer(t)
}

// everyServer runs the cases that depend on how a server answers the script.
func (b *bench) everyServer(t *testing.T) {
	b.run(t, "random histories are undone or left alone", randomHistories)
	b.run(t, "generated cells that were not logged", generatedWithoutLoggedValue)
	b.run(t, "later DDL alters no value", laterDDL)
	b.run(t, "a wrong definition changes nothing", wrongDefinition)
	b.run(t, "no trigger fires unasked", triggers)
	b.run(t, "long values come back", longValues)
	b.run(t, "keyless rows come back without scans", keylessRowsComeBackWithoutScans)

	b.run(t, "a delete spares later children", deleteSparesChildren)
	b.run(t, "a cascade spares later rows", cascadeSparesLaterRows)
	b.run(t, "changes with foreign key checks off", checksOff)
	b.run(t, "a row that refers to itself", rowRefersToItself)
	b.run(t, "the session's own foreign key checks", sessionWithChecksOff)
	b.liveCases(t)
	if b.logsCascades() {
		b.run(t, "logged cascades are undone", loggedCascades)
	} else {
		b.run(t, "unlogged cascades", unloggedCascades)
	}
}

func (b *bench) accounts(t *testing.T) {
	b.Exec(t, "CREATE TABLE accounts (id INT PRIMARY KEY, owner VARCHAR(20), balance INT, "+
		"changed TIMESTAMP(6) NOT NULL DEFAULT '2020-01-01' ON UPDATE CURRENT_TIMESTAMP(6))",
		"INSERT INTO accounts (id, owner, balance) VALUES (1, 'a', 100), (2, 'b', 200), (3, 'c', 300)")
}

const balances = "SELECT id, owner, balance, changed = '2020-01-01' FROM accounts"

// Restoring whole rows by key would erase the deposit. Matching whole rows would skip two of three.
func laterDeposit(t *testing.T, b *bench) {
	b.accounts(t)
	mistake := b.mistake(t, "UPDATE accounts SET owner = 'nobody'")
	b.Exec(t, "UPDATE accounts SET balance = balance + 50 WHERE id < 3")
	b.undo(t, mistake)
	b.holds(t, balances, "1 | a | 150 | 0\n2 | b | 250 | 0\n3 | c | 300 | 1")
}

func overwrittenCells(t *testing.T, b *bench) {
	b.accounts(t)
	mistake := b.mistake(t, "UPDATE accounts SET balance = 0")
	// The second brings back the value that the mistake left, so no guard could notice.
	b.Exec(t, "UPDATE accounts SET balance = 50 WHERE id = 1", "UPDATE accounts SET balance = 0 WHERE id = 1", "DELETE FROM accounts WHERE id = 2")
	b.refuses(t, mistake, "overwrote 2 of", "UPDATE of d.accounts [1] at binlog.000001:", "d.accounts [2]", "--skip-conflicts")
	if conflicts := new(*engine.ConflictError); !errors.As(b.try(t, mistake, false).err, conflicts) || (*conflicts).Count != 2 {
		t.Errorf("the error is %v", *conflicts)
	}
	o := b.try(t, mistake, true)
	contains(t, o.warnings, "overwrote 2 of")
	contains(t, o.script, "-- left out: UPDATE of d.accounts [1]", "-- left out: UPDATE of d.accounts [2]")
	b.apply(t, o.script)
	b.holds(t, balances, "1 | a | 0 | 0\n3 | c | 300 | 1")
}

func conflictsPastWindow(t *testing.T, b *bench) {
	b.accounts(t)
	b.options.From = b.Place(t)
	b.Exec(t, "UPDATE accounts SET balance = 0")
	b.options.To = b.Place(t)
	b.Exec(t, "FLUSH BINARY LOGS", "FLUSH BINARY LOGS", "UPDATE accounts SET balance = 50 WHERE id = 3")
	b.refuses(t, "TRUE", "d.accounts [3]", "overwritten at binlog.000003:")
	b.options.Sources = []string{b.Address("root")}
	b.options.Source.Remote.NoDefaults = true
	b.refuses(t, "TRUE", "d.accounts [3]", "overwritten at binlog.000003:")
}

func conflictsFollowKeys(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id VARCHAR(5) PRIMARY KEY, a INT, b INT)", "INSERT INTO t VALUES ('p', 1, 1), ('q', 1, 1), ('r', 1, 1)")
	update := b.mistake(t, "UPDATE t SET a = 2 WHERE id = 'p'")
	move := b.mistake(t, "UPDATE t SET id = 'moved' WHERE id = 'p'")
	deletion := b.mistake(t, "DELETE FROM t WHERE id = 'q'")
	insertion := b.mistake(t, "INSERT INTO t VALUES ('s', 1, 1)")
	b.Exec(t, "UPDATE t SET a = 3 WHERE id = 'moved'", "UPDATE t SET id = 'Q' WHERE id = 'r'", "UPDATE t SET b = 2 WHERE id = 's'")
	b.refuses(t, update, `UPDATE of d.t ["p"]`)
	b.refuses(t, update+" OR "+move, "overwrote 1 of", `UPDATE of d.t ["p"]`)
	b.refuses(t, deletion, `DELETE of d.t ["q"]`)
	b.refuses(t, insertion, `INSERT of d.t ["s"]`)
	b.undo(t, move)
	b.holds(t, "SELECT * FROM t", "p | 3 | 1\nQ | 1 | 1\ns | 1 | 2")
}

func keylessRows(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (word VARCHAR(5), n INT)", "INSERT INTO t VALUES ('X', 1), ('x', 1), ('é', 1)")
	insertion := b.mistake(t, "INSERT INTO t VALUES ('x', 1), ('e', 1)")
	update := b.mistake(t, "INSERT INTO t VALUES ('z', 1)")
	b.Exec(t, "INSERT INTO t VALUES ('x', 1)", "UPDATE t SET n = 2 WHERE word = 'z'")
	b.refuses(t, update, "INSERT of d.t at")
	b.undo(t, insertion)
	b.holds(t, "SELECT * FROM t ORDER BY BINARY word", "X | 1\nx | 1\nx | 1\nz | 2\né | 1")
}

func jsonTypes(t *testing.T, b *bench) {
	const types = "SELECT j, JSON_TYPE(j->'$[0]'), JSON_TYPE(j->'$[1]'), JSON_TYPE(j->'$[2]'), JSON_TYPE(j->'$[3]') FROM t WHERE id = 1"
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, j JSON, data BLOB)", "SET binlog_row_value_options = PARTIAL_JSON",
		"INSERT INTO t VALUES (1, JSON_ARRAY(1.10, DATE '2026-01-02', X'00FF', 1e0, REPEAT('x', 300)), 'b'), (2, NULL, 'b')",
		"UPDATE t SET j = JSON_ARRAY(data) WHERE id = 2")
	defer b.Exec(t, "SET binlog_row_value_options = ''")
	before := enginetest.Text(b.Rows(t, types))
	b.undo(t, b.mistake(t, "UPDATE t SET j = JSON_SET(j, '$[4]', 'y') WHERE id = 1"))
	b.holds(t, types, before)

	o := b.try(t, b.mistake(t, "DELETE FROM t"), false)
	if o.err == nil || strings.Contains(o.script, "COMMIT") {
		t.Fatalf("a BLOB in JSON gave %v and:\n%s", o.err, o.script)
	}
	contains(t, o.err.Error(), "column j of d.t", "BLOB")
}

func richCondition(t *testing.T, b *bench) {
	b.accounts(t)
	b.Exec(t, "DELETE FROM accounts")
	report := filepath.Join(t.TempDir(), "wanted.csv")
	if err := os.WriteFile(report, []byte("id\n1\n3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.options.Attach = []string{report}
	o := b.undo(t, "transaction_id = (SELECT transaction_id FROM transactions WHERE deletes = 3) "+
		"AND EXISTS (SELECT 1 FROM wanted WHERE id = changes.row_before->>'$.id') -- a comment")
	contains(t, o.warnings, "selected only in part")
	b.holds(t, balances, "1 | a | 100 | 1\n3 | c | 300 | 1")
}

func TestAScriptIsForOneServer(t *testing.T) {
	b, copied := new(bench), filepath.Join(t.TempDir(), "other")
	if err := os.CopyFS(copied, os.DirFS("../../../examples/employees")); err != nil {
		t.Fatal(err)
	}
	b.options.Sources = []string{"../../../examples/employees", copied}
	b.refuses(t, "TRUE", "two servers")
	contains(t, b.script(t, "file LIKE '%other%'").warnings, "only the logs of the server that made")
}

func TestAConditionIsOneExpression(t *testing.T) {
	b := &bench{options: engine.Options{Sources: []string{"../../../examples/employees"}}}
	for _, where := range []string{
		"", "FALSE) OR (TRUE", "TRUE LIMIT 1", "TRUE; SELECT 1", "TRUE;", "TRUE UNION SELECT 1", "TRUE ORDER BY 1", "TRUE /*",
		"FALSE) UNION SELECT 1, 2, 'x' FROM changes WHERE (TRUE", "FALSE /*! ) OR (TRUE */", "TRUE INTO @x", "position = ?", "SELECT 1", "nothing = 1",
	} {
		b.refuses(t, where, "one SQL expression")
	}
	b.refuses(t, "table_name = 'other'", "no change matches")
	b.options.Strict = true
	b.refuses(t, "row_after->>'$.id' = 1", "selected only in part", "--strict")
}
