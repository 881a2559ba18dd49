package session

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

const performanceSchemaName = "performance_schema"

// performanceSchema has the tables from which clients read variables on
// connecting. SHOW DATABASES leaves it out, since there is nothing to browse.
type performanceSchema struct{}

func (performanceSchema) Name() string { return performanceSchemaName }

func (performanceSchema) GetTableNames(*sql.Context) ([]string, error) {
	return []string{"global_status", "global_variables", "session_status", "session_variables"}, nil
}

func (performanceSchema) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	values := map[string]any{}
	switch name = strings.ToLower(name); name {
	case "global_variables", "session_variables":
		values = ctx.GetAllSessionVariables()
	case "global_status", "session_status":
		for key, status := range ctx.GetAllStatusVariables(ctx) {
			values[key] = status.Value()
		}
	default:
		return nil, false, nil
	}
	caseless := types.CreateText(sql.Collation_utf8mb4_0900_ai_ci)
	table := &memoryTable{name: name, schema: sql.Schema{
		{Name: "VARIABLE_NAME", Type: caseless, Source: name, DatabaseSource: performanceSchemaName},
		{Name: "VARIABLE_VALUE", Type: caseless, Source: name, DatabaseSource: performanceSchemaName, Nullable: true},
	}}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		row := sql.Row{key, nil}
		if values[key] != nil {
			row[1] = fmt.Sprint(values[key])
		}
		table.rows = append(table.rows, row)
	}
	return table, true, nil
}
