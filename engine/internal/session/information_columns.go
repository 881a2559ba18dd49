package session

import (
	"cmp"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

type columnLister = func(*sql.Context, sql.Catalog, sql.Schema) (sql.RowIter, error)

// tableByTable mends information_schema.COLUMNS. The stock code searches all
// columns for each table's, by lower-cased name: that is quadratic, and mixes up
// tables whose names differ only in case. So it is shown one table at a time.
func tableByTable(stock columnLister) columnLister {
	return func(ctx *sql.Context, catalog sql.Catalog, _ sql.Schema) (sql.RowIter, error) {
		var all []sql.Row
		list := func(catalog sql.Catalog, columns sql.Schema) error {
			iter, err := stock(ctx, catalog, columns)
			if err != nil {
				return err
			}
			rows, err := sql.RowIterToRows(ctx, iter)
			nameCollations(rows, columns)
			all = append(all, rows...)
			return cmp.Or(err, ctx.Err())
		}
		for _, db := range catalog.AllDatabases(ctx) {
			describe := func(table sql.Table) (bool, error) {
				columns := table.Schema(ctx).Copy()
				for _, column := range columns {
					column.DatabaseSource, column.Source = db.Name(), table.Name()
				}
				return true, list(oneDatabase{catalog, oneTable{db, table}}, columns)
			}
			err := sql.DBTableIter(ctx, db, describe)
			for _, o := range own(ctx, db.Name()) {
				if o.view != nil && err == nil {
					_, err = describe(bridge.NewTable(db.Name(), o.table))
				}
			}
			if err != nil {
				return nil, err
			}
		}
		return sql.RowsToRowIter(all...), nil
	}
}

// nameCollations puts in the collations that go-mysql-server's own types cannot hold.
func nameCollations(rows []sql.Row, columns sql.Schema) {
	const table, name, characterLength, octetLength, characterSet, collation = 2, 3, 8, 9, 13, 14
	byName := map[any]*sql.Column{}
	for _, column := range columns {
		byName[column.Name] = column
	}
	for _, row := range rows {
		column := byName[row[name]]
		if column == nil || row[table] != column.Source || row[collation] == nil {
			continue
		}
		t, err := bridge.Type(column.Type)
		if err != nil {
			continue
		}
		c := t.Collation()
		row[characterSet], row[collation] = c.Charset.Name, c.Name
		if t.Kind == sqltype.KindText { // Its limit is in bytes.
			row[characterLength], row[octetLength] = t.Length, t.Length
		} else if length, ok := row[characterLength].(int64); ok {
			row[octetLength] = length * int64(c.Charset.MaxBytes)
		}
	}
}

type oneDatabase struct {
	sql.Catalog
	only sql.Database
}

func (c oneDatabase) AllDatabases(*sql.Context) []sql.Database { return []sql.Database{c.only} }

type oneTable struct {
	sql.Database
	only sql.Table
}

func (d oneTable) GetTableNames(*sql.Context) ([]string, error) { return []string{d.only.Name()}, nil }

func (d oneTable) GetTableInsensitive(*sql.Context, string) (sql.Table, bool, error) {
	return d.only, true, nil
}
