package restore

import (
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/past"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/sqltext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/token"
)

// script is what goes around the INSERTs.
//
// The CREATE TABLE fails where there is such a table. A client may carry on after that (mysql --force, or a paste), so the
// INSERTs are in a transaction that is read-only unless the CREATE succeeded. It commits only if it holds all the rows.
type script struct {
	*past.Definition
	target schema.Name
	// isCopy tells that the table gets another name, and so no foreign keys: they would tie it to the tables in use.
	isCopy bool
}

var settings = []struct{ name, value string }{
	{"time_zone", "'+00:00'"},
	{"sql_mode", "'" + sqltext.Mode + ",NO_BACKSLASH_ESCAPES,NO_ENGINE_SUBSTITUTION'"},
	{"foreign_key_checks", "0"},
}

func eachSetting(format string) string {
	parts := make([]string, len(settings))
	for i, s := range settings {
		parts[i] = fmt.Sprintf(format, s.name, s.value)
	}
	return strings.Join(parts, ", ")
}

func (s *script) opening(warn func(string) error) ([]byte, error) {
	create, err := s.createTable(warn)
	text := sqltext.AppendComment(nil, "Written by binlogsql restore: ", fmt.Sprintf("%s as of %s", s.Name, s.Bound))
	return fmt.Appendf(text, `-- It makes a new table, and leaves one that has the name as it is. Its last statement tells which.
ROLLBACK;
SET %s;
SET NAMES utf8mb4, %s;
CREATE DATABASE IF NOT EXISTS %s;
%s;
SET @restore_made = ROW_COUNT() = 0;
SET @restore_step = IF(@restore_made, 'SET TRANSACTION READ WRITE', 'SET TRANSACTION READ ONLY'); PREPARE restore_step FROM @restore_step; EXECUTE restore_step;
START TRANSACTION;
`, eachSetting("@restore_%[1]s = @@%[1]s"), eachSetting("%[1]s = %[2]s"), token.QuoteName(s.target.Schema), create), err
}

func (s *script) closing(rows int64) []byte {
	return fmt.Appendf(nil, `SET @restore_whole = NULL; SET @restore_whole = @restore_made AND (SELECT COUNT(*) FROM %[1]s) = %[2]d;
SET @restore_step = IF(@restore_whole, 'COMMIT', 'ROLLBACK'); PREPARE restore_step FROM @restore_step; EXECUTE restore_step; DEALLOCATE PREPARE restore_step;
SET %[3]s;
SELECT IF(@restore_whole, 'rows restored: %[2]d', 'NOT restored: see the first error') AS result;
`, sqltext.Quote(s.target), rows, eachSetting("%[1]s = @restore_%[1]s"))
}

func (s *script) createTable(warn func(string) error) (string, error) {
	var lines []string
	for i := range s.Columns {
		c := &s.Columns[i]
		if c.Generated && s.Shape.Columns[i].Definition == nil {
			return "", fmt.Errorf("the expression of the generated column %s is not known at %s", c.Name, s.Bound)
		}
		lines = append(lines, s.Shape.Columns[i].SQL(c, sqltype.Of(c).String()))
	}
	lines = append(lines, s.Shape.KeysSQL()...)
	for i := 0; i < len(s.ForeignKeys) && !s.isCopy; i++ {
		lines = append(lines, foreignKeySQL(s.ForeignKeys[i]))
	}
	text := "CREATE TABLE " + sqltext.Quote(s.target) + " (\n  " + strings.Join(lines, ",\n  ") + "\n)"
	if s.Engine != "" {
		text += " ENGINE = " + token.QuoteName(s.Engine)
	}
	text += columns.CollationClause(s.Shape.Collation())
	clause, known := "", false
	if s.Layout != nil {
		clause, known = s.Layout.SQL()
	}
	if !known {
		return withoutEscapes(text), warn(fmt.Sprintf("the partitions of %s are not known in full at %s, so the table is made without any", s.Name, s.Bound))
	}
	return withoutEscapes(strings.TrimSpace(text + "\n" + clause)), nil
}

func foreignKeySQL(k schema.ForeignKey) string {
	text := fmt.Sprintf("CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s", token.QuoteName(k.Name), quotedList(k.Columns), sqltext.Quote(k.Parent))
	if k.ParentColumns != nil {
		text += " (" + quotedList(k.ParentColumns) + ")"
	}
	if k.OnDelete != "" {
		text += " ON DELETE " + k.OnDelete
	}
	if k.OnUpdate != "" {
		text += " ON UPDATE " + k.OnUpdate
	}
	return text
}

// withoutEscapes respells the strings of a statement for NO_BACKSLASH_ESCAPES, which keeps the client from taking a backslash in a name for one.
func withoutEscapes(text string) string {
	var out strings.Builder
	end := 0
	for s := token.Scan(text, token.Dialect{}); !s.Done(); s.Next() {
		if s.Kind == token.String {
			out.WriteString(text[end:s.Start] + "'" + strings.ReplaceAll(s.Value(), "'", "''") + "'")
			end = s.End()
		}
	}
	return out.String() + text[end:]
}
