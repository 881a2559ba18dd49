package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// systemDatabase has those of MySQL's own tables that clients read on connecting
// or browsing. SHOW DATABASES leaves it out, since there is nothing in it to see.
type systemDatabase struct {
	name   string
	tables map[string]systemTable
}

// systemTable has columns of text. With no values it is empty.
type systemTable struct {
	columns string
	values  func(*sql.Context) map[string]any
}

func findSystemDatabase(name string) (systemDatabase, bool) {
	switch name = strings.ToLower(name); name {
	case "mysql":
		return systemDatabase{name, map[string]systemTable{
			"user":        {columns: "Host User"},
			"help_topic":  {columns: "name"},
			"tables_priv": {columns: "Host Db User Table_name Grantor Table_priv Column_priv"},
		}}, true
	case "performance_schema":
		const columns = "VARIABLE_NAME VARIABLE_VALUE"
		variables := systemTable{columns, func(ctx *sql.Context) map[string]any { return ctx.GetAllSessionVariables() }}
		status := systemTable{columns, statusValues}
		return systemDatabase{name, map[string]systemTable{
			"global_variables": variables, "session_variables": variables, "global_status": status, "session_status": status,
		}}, true
	}
	return systemDatabase{}, false
}

func statusValues(ctx *sql.Context) map[string]any {
	values := map[string]any{}
	for name, status := range ctx.GetAllStatusVariables(ctx) {
		values[name] = status.Value()
	}
	return values
}

func (d systemDatabase) Name() string { return d.name }

func (d systemDatabase) GetTableNames(*sql.Context) ([]string, error) {
	return slices.Sorted(maps.Keys(d.tables)), nil
}

func (d systemDatabase) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	name = strings.ToLower(name)
	declared, ok := d.tables[name]
	if !ok {
		return nil, false, nil
	}
	var list stockRows
	for column := range strings.FieldsSeq(declared.columns) {
		list.schema = append(list.schema, &sql.Column{Name: column, Type: bridge.SQLType(sqltype.Word), Nullable: true})
	}
	var values map[string]any
	if declared.values != nil {
		values = declared.values(ctx)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		row := sql.Row{key, nil}
		if values[key] != nil {
			row[1] = fmt.Sprint(values[key])
		}
		list.rows = append(list.rows, row)
	}
	table, err := list.table(ctx, name)
	if err != nil {
		return nil, false, err
	}
	return bridge.NewTable(d.name, table), true, nil
}
