package undo

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// A client may carry on after an error (mysql --force, or a paste), reconnect in the
// middle, or get only part of the script. So a failure cannot rely on stopping it.
//
// Instead each statement runs only if a counter has its number, and the counter rises
// only after a statement that hit one row and left it as the log has it. Once one fails,
// or the session is lost, all the rest do nothing. The COMMIT depends on the counter too.
//
//	UPDATE t SET a = 1 WHERE @undone = 7 AND id = 3 AND a = 2 LIMIT 1;
//	SET @undo_hit = ROW_COUNT(), @undo_row = 'd.t [3]', @undo_same = EXISTS (SELECT 1 FROM t WHERE id = 3 AND a = 1);
//	EXECUTE one_row;
//
// The checks and settings between the rows have a second counter. It shuts nothing, since
// their number is known only at the end, but the COMMIT needs all of them to have passed.
const (
	counter      = "@undone"
	checkCounter = "@undo_checks"
	countOne     = "EXECUTE one_row;"
	stopped      = "UNDO STOPPED: "
)

func text(s string) string { return apply.Text(s) }

func literals(list []string) (all []string) {
	for _, s := range list {
		all = append(all, text(s))
	}
	return all
}

// texts is a list of string literals for IN, which cannot be empty.
func texts(list []string) string { return cmp.Or(strings.Join(literals(list), ", "), "''") }

// A check is an assignment that fails, with a message, unless all is well. Outside stored
// programs SQL has no way to raise an error, but a setting repeats a value that it refuses,
// up to 200 bytes of it.
type check string

func require(condition, otherwise string) check {
	return check(fmt.Sprintf("sql_safe_updates = IF(%s, 'ON', %s)", condition, text(stopped+otherwise)))
}

// forbid fails if a query has a row. The message has a blank for the culprit, which is expressions over that row.
// It is binary so that the server escapes what could control a terminal.
func forbid(message, culprit, from string) check {
	before, after, _ := strings.Cut(message, blank)
	return check(fmt.Sprintf("sql_safe_updates = COALESCE((SELECT CAST(CONCAT_WS('', %s, %s, %s) AS BINARY) FROM %s), 'ON')",
		text(stopped+before), culprit, text(after), from))
}

// blank is where forbid puts the culprit. No name has this character.
const blank = "\x00"

// counted is the statement that raises a counter if the check passes. A SET that fails assigns nothing.
func (c check) counted(counter string) string {
	return fmt.Sprintf("SET %[1]s = %[1]s + 1, %s;", counter, c)
}

// appendCheck appends a check that the COMMIT depends on. It is safe for concurrent use.
func (j *job) appendCheck(dst []byte, c check) []byte {
	j.checks.Add(1)
	return append(append(dst, c.counted(checkCounter)...), '\n')
}

// settings gives the assignments that save the session's settings, that make them the script's, and that put them back.
func (j *job) settings() (save, set, restore string) {
	for _, s := range []struct{ name, value, since string }{
		{name: "time_zone", value: text(cmp.Or(j.ScriptZone, "+00:00"))},
		// NO_BACKSLASH_ESCAPES tells the client that a backslash in a name escapes nothing.
		{name: "sql_mode", value: text(sqltext.Mode + ",NO_BACKSLASH_ESCAPES")},
		// Safe updates refuse a statement that was cut off before its WHERE.
		{name: "sql_safe_updates", value: "1"},
		{name: "autocommit", value: "0"},
		{name: "foreign_key_checks", value: "1"},
		{name: "unique_checks", value: "1"},
		{name: "group_concat_max_len", value: "65536"},
		{name: "show_gipk_in_create_table_and_information_schema", value: "1", since: "80030"},
	} {
		add := func(list *string, assignment string) {
			switch {
			case s.since != "":
				*list += " /*!" + s.since + " , " + assignment + " */"
			case *list != "":
				*list += ", " + assignment
			default:
				*list = assignment
			}
		}
		add(&save, "@undo_"+s.name+" = @@"+s.name)
		add(&set, s.name+" = "+s.value)
		add(&restore, s.name+" = @undo_"+s.name)
	}
	return save, set, restore
}

func (j *job) opening() []byte {
	script := fmt.Appendf(nil, "-- Written by binlogsql undo. Changes to revert, newest first: %d\n", j.Reverted)
	script = sqltext.AppendComment(script, "Condition: ", j.Where)
	if len(j.Columns) > 0 {
		script = sqltext.AppendComment(script, "Only these columns: ", strings.Join(j.Columns, ", "))
	}
	if len(j.Delta) > 0 {
		script = sqltext.AppendComment(script, "Run it only once, since it takes differences back from: ", strings.Join(j.Delta, ", "))
	}
	if j.cascaded.count > 0 {
		script = fmt.Appendf(script, "-- Rows that foreign keys changed unlogged, put back from the base: %d\n", j.cascaded.count)
	}
	for _, warning := range j.statement.Warnings() {
		script = sqltext.AppendComment(script, "Warning: ", warning)
	}
	var guards []string
	for _, c := range append(clientGuards(), j.guards()...) {
		guards = append(guards, c.counted(counter))
	}
	save, set, _ := j.settings()
	// A prepared statement takes the types of its variables from their first values.
	const fresh = "@undo_hit = 0, @undo_same = 1, @undo_row = '?'"
	oneRow := check(fmt.Sprintf("sql_safe_updates = IF(@undo_hit = 1 AND @undo_same, 'ON', IF(@undo_hit = 1, CONCAT(%s, @undo_row, %s), CONCAT(%s, @undo_row))), %s",
		text(stopped+"a row was not stored as it was logged: "), text("; a column has changed, or a generated one needs --script-zone"),
		text(stopped+"a statement did not hit exactly one row: "), fresh))
	// The ROLLBACK ends what an earlier script that was cut short left open.
	return fmt.Appendf(script, `-- It reverts all of them or none. Its last statement tells which.
SET %[1]s = NULL, @undo_end = NULL;
ROLLBACK;
SET @undo_client = @@character_set_client, %[3]s;
SET NAMES utf8mb4, %[1]s = -%[5]d, %[2]s = 0, %[4]s;
SET %[7]s;
PREPARE one_row FROM %[8]s;
START TRANSACTION;
%[6]s
`, counter, checkCounter, save, set, len(guards), strings.Join(guards, "\n"), fresh, text(strings.TrimSuffix(oneRow.counted(counter), ";")))
}

func (j *job) closing() []byte {
	script := []byte("-- The end: keep the work only if all of it was done.\n")
	for _, t := range j.targets {
		for _, c := range j.zoneGuards(t) {
			script = j.appendCheck(script, c)
		}
	}
	_, _, restore := j.settings()
	whole := fmt.Sprintf("%s = %d AND %s = %d", counter, j.Reverted, checkCounter, j.checks.Load())
	return fmt.Appendf(script, `SET %[3]s;
SET @undo_end = IF(%[2]s, 'COMMIT', 'ROLLBACK'); PREPARE one_row FROM @undo_end; EXECUTE one_row; SET %[1]s = IF(ROW_COUNT() = 0, %[1]s, NULL); DEALLOCATE PREPARE one_row;
ROLLBACK; SET %[4]s;
SELECT IF(%[2]s, CONCAT('changes undone: ', %[1]s), 'NOT undone: see the first error') AS result;
`, counter, whole, require(whole, "some statements failed or are missing"), restore)
}
