package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/nearest"
)

// UnknownColumn takes the columns that are in scope, and the first table of the statement as the user wrote it, if it has one.
func UnknownColumn(typed string, columns []string, table string) string {
	has := func(name string) bool { return containsFold(columns, name) }
	if len(columns) == 0 || has(typed) { // Then the trouble is its scope, not its spelling.
		return ""
	}
	if has("new_" + typed) {
		return fmt.Sprintf("write old_%[1]s for the value before a change, or new_%[1]s for the value after it", typed)
	}
	if meant := nearest.Word(typed, columns); meant != "" {
		return "did you mean " + meant + "?"
	}
	if table == "" {
		return ""
	}
	describe := "DESCRIBE " + table + " lists the columns"
	if has("row_after") && !strings.Contains(table, ".") {
		return fmt.Sprintf("%s; for a column of a logged row, write row_after->>'$.%s'", describe, typed)
	}
	return describe
}

// Alias is for a name from the select list, in a clause that does not see those.
func Alias(name, clause string) string {
	return fmt.Sprintf("%s is an alias, which %s cannot read: repeat its expression, or select it in a derived table", name, clause)
}

// UnknownQualifier is for the t of t.column, where no table has that name.
func UnknownQualifier(typed string) string {
	if !containsFold([]string{"row_before", "row_after"}, typed) {
		return ""
	}
	return fmt.Sprintf("%[1]s is JSON: write %[1]s->>'$.name' for one of its values", typed)
}

// Table is a table that exists.
type Table struct {
	Name string
	// Written is how the statement would have to name it.
	Written string
}

// UnknownTable takes the first of the tables that are equally near.
func UnknownTable(typed string, tables []Table) string {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = table.Name
	}
	if name := nearest.Word(typed, names); name != "" {
		return "did you mean " + tables[slices.Index(names, name)].Written + "?"
	}
	return "SHOW DATABASES and SHOW TABLES list what these logs hold"
}

// UnknownDatabase takes the names that exist.
func UnknownDatabase(typed string, names []string) string {
	if meant := nearest.Word(typed, names); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "SHOW DATABASES lists the schemas that have changes in these logs"
}

// UnknownFunction takes the names that exist.
func UnknownFunction(typed string, names []string) string {
	if meant := nearest.Word(typed, names); meant != "" {
		return "did you mean " + strings.ToUpper(meant) + "()?"
	}
	return ""
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
