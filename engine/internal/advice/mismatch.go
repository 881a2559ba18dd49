package advice

import (
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/internal/nearest"
	"github.com/binlogsql/binlogsql/internal/token"
)

// This advice is for tests that can match no row. An operator is "=" or "like".

// PrimaryKey is for comparing that column with a value that is not JSON.
const PrimaryKey = "primary_key is a JSON array, which no number or string matches: " +
	"test primary_key->>'$[0]' for the key's first column, or write primary_key = JSON_ARRAY(...) with a value for each"

// ArrayMember is for comparing a JSON array with a value that is not JSON.
func ArrayMember(column, value string) string {
	return fmt.Sprintf("%s is a JSON array, which never equals %s: write %[2]s MEMBER OF (%[1]s)", column, value)
}

// ArrayPattern is for a pattern that cannot match the start of a JSON array.
func ArrayPattern(column, pattern string) string {
	if column == "primary_key" {
		return "primary_key is a JSON array, whose text starts with [: write primary_key->>'$[0]' LIKE " + token.QuoteString(pattern)
	}
	return fmt.Sprintf("%s is a JSON array, whose text starts with [: write JSON_SEARCH(%[1]s, 'one', %s) IS NOT NULL", column, token.QuoteString(pattern))
}

// UnqualifiedMember is for 'table' MEMBER OF (tables).
func UnqualifiedMember(table string) string {
	return fmt.Sprintf("the names in tables have their schemas: write %s MEMBER OF (tables)", token.QuoteString("SCHEMA."+table))
}

// NoSuchWord is for a column that has only these words.
func NoSuchWord(column, typed string, words []string) string {
	problem := column + " never matches " + token.QuoteString(typed)
	if column == "type" && strings.HasPrefix(strings.ToUpper(typed), "MOVE") && !containsFold(words, "MOVE_IN") {
		return problem + " here: a move is an UPDATE with source_partition <> target_partition, or MOVE_OUT and MOVE_IN in partition_changes"
	}
	problem += ": it is one of " + strings.Join(words, ", ")
	if meant := nearest.Word(strings.Trim(typed, "% "), words); meant != "" {
		return problem + "; did you mean " + token.QuoteString(meant) + "?"
	}
	return problem
}

// RowsEvent is for comparing the type of an event with that of a change.
func RowsEvent(typed string) string {
	event := map[string]string{"INSERT": "Write_rows", "UPDATE": "Update_rows", "DELETE": "Delete_rows"}[strings.ToUpper(typed)]
	if event == "" {
		return ""
	}
	return fmt.Sprintf("no event has the type %s: write type LIKE '%s%%', or query the table changes", token.QuoteString(typed), event)
}

// QualifiedName is for comparing schema_name or table_name with 'schema.table'.
func QualifiedName(column, operator, schema, table string) string {
	return fmt.Sprintf("%s has only the one name: write schema_name = %s AND table_name %s %s",
		column, token.QuoteString(schema), strings.ToUpper(operator), token.QuoteString(table))
}

// QuotedName is for a name that has quotes within its string.
func QuotedName(column, operator, name string) string {
	return fmt.Sprintf("%s has no quotes in it: write %[1]s %s %s", column, strings.ToUpper(operator), token.QuoteString(name))
}

// OtherCase is for a name that the logs spell otherwise.
func OtherCase(column, typed, logged string) string {
	return fmt.Sprintf("case counts in %s: the logs have %s, which %s does not match", column, token.QuoteString(logged), token.QuoteString(typed))
}
