// Package advice says what the author of a failed statement most likely meant: the nearest column, table,
// database or function, or the column behind a reserved word. A function that has no advice returns "".
package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// Advice that is always the same.
const (
	ShowEvents    = "the events are a table here: write SELECT * FROM events"
	TableFunction = "the table functions are repartition('database.table', 'PARTITION BY …') and net_changes('database.table')"
)

// Add puts advice, if there is any, after a message.
func Add(message, advice string) string {
	if advice == "" {
		return message
	}
	return message + "; " + advice
}

// ColumnFor is the column that people mean by a reserved word, in lower case.
func ColumnFor(word string) string {
	switch word {
	case "table":
		return "table_name"
	case "schema", "database":
		return "schema_name"
	case "before":
		return "row_before"
	case "partition":
		return "partition_id"
	case "key":
		return "primary_key"
	}
	return ""
}

// ReservedWords is for words, in lower case, that stand where the names of some of these columns could.
func ReservedWords(words, columns []string) string {
	var lines []string
	for _, word := range words {
		meant := ColumnFor(word)
		if containsFold(columns, word) {
			meant = token.QuoteName(word)
		} else if !containsFold(columns, meant) {
			continue
		}
		if line := fmt.Sprintf("%s is a reserved word: write %s", word, meant); !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "; ")
}
