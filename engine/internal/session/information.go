package session

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/information_schema"

	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// informationSchema hands out new tables each time: the stock ones keep what a
// query found, for the next query of any session to see.
type informationSchema struct{ sql.Database }

func (informationSchema) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	table, found, err := information_schema.NewInformationSchemaDatabase().GetTableInsensitive(ctx, name)
	if name = strings.ToLower(name); found && (strings.HasSuffix(name, "_privileges") || name == "user_attributes") {
		// These would read accounts, and there are none.
		columns, err := bridge.Columns(table.Schema(ctx))
		return bridge.NewTable(sql.InformationSchemaDatabaseName, &scan.Stored{TableName: table.Name(), TableColumns: columns}), true, err
	}
	switch t := table.(type) {
	case *information_schema.ColumnsTable:
		t.RowIter = tableByTable(t.RowIter)
	case *information_schema.InformationSchemaTable:
		switch name {
		case "views":
			t.Reader = listViews
		case "character_sets":
			t.Reader = func(*sql.Context, sql.Catalog) (sql.RowIter, error) { return sql.RowsToRowIter(charsetRows()...), nil }
		case "tables":
			t.Reader = withTrueSizes(t.Schema(ctx), t.Reader)
		}
	}
	return table, found, err
}

func listViews(ctx *sql.Context, catalog sql.Catalog) (sql.RowIter, error) {
	var rows []sql.Row
	for _, db := range catalog.AllDatabases(ctx) {
		for _, o := range own(ctx, db.Name()) {
			if o.view != nil {
				rows = append(rows, sql.Row{
					"def", db.Name(), o.table.Name(), o.view.ViewBody(), "NONE", "NO", ctx.Client().User + "@%", "DEFINER", "utf8mb4", sql.Collation_utf8mb4_0900_ai_ci.Name(),
				})
			}
		}
	}
	return sql.RowsToRowIter(rows...), nil
}

type tableLister = func(*sql.Context, sql.Catalog) (sql.RowIter, error)

func withTrueSizes(schema sql.Schema, stock tableLister) tableLister {
	return func(ctx *sql.Context, catalog sql.Catalog) (sql.RowIter, error) {
		iter, err := stock(ctx, catalog)
		if err != nil {
			return nil, err
		}
		rows, err := sql.RowIterToRows(ctx, iter)
		for _, row := range rows {
			mendSizes(ctx, catalog, row[schema.IndexOfColName("table_schema")].(string), schema, row)
		}
		return sql.RowsToRowIter(rows...), err
	}
}

// mendSizes changes a row of information_schema.TABLES or of SHOW TABLE STATUS. go-mysql-server
// fills those with made-up times, and with the guesses at sizes that are meant for its planner.
// Here a table has its count of rows where that is known, and all else is NULL.
func mendSizes(ctx *sql.Context, catalog sql.Catalog, database string, schema sql.Schema, row sql.Row) {
	var name string
	for i, c := range schema {
		switch strings.ToLower(c.Name) {
		case "table_name", "name":
			name, _ = row[i].(string)
		case "table_rows", "rows":
			row[i] = nil
			table, _, _ := catalog.Table(ctx, database, name) // It was listed a moment ago.
			if ours, ok := table.(interface{ Source() scan.Table }); ok {
				if sized, ok := ours.Source().(scan.Sized); ok {
					row[i] = uint64(sized.RowCount())
				}
			}
		case "avg_row_length", "data_length", "max_data_length", "index_length", "data_free", "create_time", "update_time":
			row[i] = nil
		}
	}
}
