package undo

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/sqltext"
)

// A client may carry on after an error (mysql --force, or a paste), reconnect in the
// middle, or get only part of the script. So a failure cannot rely on stopping it.
//
// Instead each statement runs only if a counter has its number, and the counter rises
// only after a statement that hit one row. Once one fails, or the session is lost, all
// the rest do nothing. The COMMIT depends on the counter too.
const (
	counter  = "@undone"
	countOne = "EXECUTE one_row;"
)

// require fails, with a message, unless the condition holds. Outside stored programs
// SQL has no way to raise an error, but a setting repeats a value that it refuses.
func require(condition, otherwise string) string {
	return fmt.Sprintf("sql_safe_updates = IF(%s, 'ON', %s)", condition, sqltext.AppendString(nil, []byte("UNDO STOPPED: "+otherwise)))
}

// step raises the counter if the condition holds. A SET that fails assigns nothing.
func step(condition, otherwise string) string {
	return fmt.Sprintf("SET %[1]s = %[1]s + 1, %s", counter, require(condition, otherwise))
}

// appendComment keeps text on its line, and from controlling a terminal.
func appendComment(dst []byte, label, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		text = strconv.QuoteToGraphic(text)
	}
	return append(append(append(append(dst, "-- "...), label...), text...), '\n')
}

func (j *job) opening() []byte {
	script := fmt.Appendf(nil, "-- Written by binlogsql undo. Changes to revert, newest first: %d\n", j.Reverted)
	script = appendComment(script, "Condition: ", j.Where)
	for _, warning := range j.statement.Warnings() {
		script = appendComment(script, "Warning: ", warning)
	}
	checks := []string{
		// In these, a client can take the backtick after a name for part of a character.
		step("@undo_client NOT IN ('big5', 'cp932', 'gb18030', 'gbk', 'sjis')", "run the client with --default-character-set=utf8mb4"),
		// A terminal or an editor that drops or recodes these would do the same to values.
		step("HEX('é€') = 'C3A9E282AC'", "the script did not arrive as UTF-8"),
	}
	for _, t := range j.targets {
		checks = append(checks, step(fmt.Sprintf("(SELECT MIN(e.transactions) FROM information_schema.tables t "+
			"JOIN information_schema.engines e ON e.engine = t.engine WHERE t.table_schema = %s AND t.table_name = %s) = 'YES'",
			sqltext.AppendString(nil, []byte(t.name.Schema)), sqltext.AppendString(nil, []byte(t.name.Table))),
			t.name.String()+" is missing, or its engine cannot roll back"))
	}
	// The ROLLBACK ends what an earlier script that was cut short left open. NO_BACKSLASH_ESCAPES
	// tells the client that a backslash in a name escapes nothing. Safe updates refuse a
	// statement that was cut off before its WHERE.
	return fmt.Appendf(script, `-- It reverts all of them or none. Its last statement tells which.
SET %[1]s = NULL, @undo_end = NULL;
ROLLBACK;
SET @undo_client = @@character_set_client, @undo_mode = @@sql_mode, @undo_zone = @@time_zone, @undo_safe = @@sql_safe_updates, @undo_auto = @@autocommit;
SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = '%[2]s,NO_BACKSLASH_ESCAPES', sql_safe_updates = 1, autocommit = 0, %[1]s = -%[3]d;
%[4]s;
PREPARE one_row FROM %[5]s;
START TRANSACTION;
`, counter, sqltext.Mode, len(checks), strings.Join(checks, ";\n"),
		sqltext.AppendString(nil, []byte(step("ROW_COUNT() = 1", "a statement did not hit exactly one row"))))
}

func (j *job) closing() []byte {
	whole := fmt.Sprintf("%s = %d", counter, j.Reverted)
	return fmt.Appendf(nil, `-- The end: keep the work only if all of it was done.
SET %[3]s;
SET @undo_end = IF(%[2]s, 'COMMIT', 'ROLLBACK'); PREPARE one_row FROM @undo_end; EXECUTE one_row; SET %[1]s = IF(ROW_COUNT() = 0, %[1]s, NULL); DEALLOCATE PREPARE one_row;
ROLLBACK; SET sql_mode = @undo_mode, time_zone = @undo_zone, sql_safe_updates = @undo_safe, autocommit = @undo_auto;
SELECT IF(%[2]s, CONCAT('changes undone: ', %[1]s), 'NOT undone: see the first error') AS result;
`, counter, whole, require(whole, "some statements failed or are missing"))
}
