package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/window"
	"github.com/binlogsql/binlogsql/internal/nearest"
)

// statement is a query that failed, and where to look up the names in it.
type statement struct {
	ctx     *sql.Context
	catalog sql.DatabaseProvider
	text    string
}

func (s statement) missingColumn(typed string) string {
	typed = typed[strings.LastIndexByte(typed, '.')+1:]
	tables := s.tables()
	columns := s.columns(tables)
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
	describe := "DESCRIBE " + sqlparser.String(tables[0]) + " lists the columns"
	if has("row_after") && tables[0].DbQualifier.IsEmpty() {
		return fmt.Sprintf("%s; for a column of a logged row, write row_after->>'$.%s'", describe, typed)
	}
	return describe
}

func (s statement) missingTable(typed string) string {
	if containsFold([]string{"row_before", "row_after"}, typed) {
		return fmt.Sprintf("%[1]s is JSON: write %[1]s->>'$.name' for one of its values", typed)
	}
	tables := s.tables()
	i := slices.IndexFunc(tables, func(t sqlparser.TableName) bool { return strings.EqualFold(t.Name.String(), typed) })
	if i < 0 { // It qualified a column.
		return ""
	}
	home := s.database(tables[i])
	var names, homes []string
	for _, database := range s.catalog.AllDatabases(s.ctx) {
		listed, _ := database.GetTableNames(s.ctx)
		at := len(names)
		if strings.EqualFold(database.Name(), home) {
			at = 0 // The statement's own database wins among equals.
		} else if strings.EqualFold(database.Name(), sql.InformationSchemaDatabaseName) {
			continue
		}
		names = slices.Insert(names, at, listed...)
		homes = slices.Insert(homes, at, slices.Repeat([]string{database.Name()}, len(listed))...)
	}
	if name := nearest.Word(typed, names); name != "" {
		meant := sqlparser.TableName{Name: sqlparser.NewTableIdent(name)}
		if database := homes[slices.Index(names, name)]; !strings.EqualFold(database, s.ctx.GetCurrentDatabase()) {
			meant.DbQualifier = sqlparser.NewTableIdent(database)
		}
		return "did you mean " + sqlparser.String(meant) + "?"
	}
	return "SHOW DATABASES and SHOW TABLES list what these logs hold"
}

func (s statement) missingDatabase(typed string) string {
	var names []string
	for _, database := range s.catalog.AllDatabases(s.ctx) {
		names = append(names, database.Name())
	}
	if meant := nearest.Word(typed, names); meant != "" {
		return "did you mean " + meant + "?"
	}
	return "SHOW DATABASES lists the schemas that have changes in these logs"
}

// missingFunction reads "function: 'name' not found".
func missingFunction(message string) string {
	_, typed, _ := strings.Cut(message, "'")
	typed, _, _ = strings.Cut(typed, "'")
	names := exact.FunctionNames()
	for _, known := range slices.Concat(aggregate.Signatures(), window.Signatures()) {
		names = append(names, known.Name)
	}
	if meant := nearest.Word(typed, names); meant != "" {
		return "did you mean " + strings.ToUpper(meant) + "()?"
	}
	return ""
}

// tables lists the tables that the statement reads.
func (s statement) tables() (tables []sqlparser.TableName) {
	s.walk(func(node sqlparser.SQLNode) {
		if aliased, ok := node.(*sqlparser.AliasedTableExpr); ok {
			if name, ok := aliased.Expr.(sqlparser.TableName); ok {
				tables = append(tables, name)
			}
		} else if show, ok := node.(*sqlparser.Show); ok && !show.Table.IsEmpty() {
			tables = append(tables, show.Table)
		}
	})
	return tables
}

func (s statement) walk(visit func(sqlparser.SQLNode)) {
	parsed, err := sqlparser.Parse(s.text)
	if err != nil {
		return
	}
	_ = sqlparser.Walk(func(node sqlparser.SQLNode) (bool, error) {
		visit(node)
		return true, nil
	}, parsed)
}

// columns lists the columns of those tables that exist.
func (s statement) columns(tables []sqlparser.TableName) (names []string) {
	for _, name := range tables {
		database, err := s.catalog.Database(s.ctx, s.database(name))
		if err != nil {
			continue
		}
		if table, found, _ := database.GetTableInsensitive(s.ctx, name.Name.String()); found {
			for _, column := range table.Schema(s.ctx) {
				names = append(names, column.Name)
			}
		}
	}
	return names
}

func (s statement) database(table sqlparser.TableName) string {
	if table.DbQualifier.IsEmpty() {
		return s.ctx.GetCurrentDatabase()
	}
	return table.DbQualifier.String()
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}
