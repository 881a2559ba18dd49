package tables

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
)

// Typed finds a typed table by a name such as shop.orders, or orders in the current
// database. Either part may have dots of its own.
func (c *Catalog) Typed(ctx *sql.Context, name string) (*Table, error) {
	logged, err := c.loggedDatabases(ctx)
	if err != nil {
		return nil, err
	}
	for _, full := range []string{name, ctx.GetCurrentDatabase() + "." + name} {
		for dot := range len(full) {
			if full[dot] != '.' {
				continue
			}
			if db, found := lookUp(logged.byName, full[:dot]); found {
				if table, found := lookUp(db.tables, full[dot+1:]); found {
					return table().(*Table).watchingGuesses(ctx), nil
				}
			}
		}
	}
	return nil, fmt.Errorf("the logs have no changes to a table %q: name it as 'database.table'; table_stats lists them", name)
}

// SourceColumns are a typed table's old_ and new_ columns, in pairs.
func (t *Table) SourceColumns() []*Column { return t.columns[len(changeColumns):] }

// Change is the current row change, for a caller that reads all its cells itself.
func (r *Reader) Change() (*row.Change, *decoder.Stream) {
	s := r.columns()
	r.checkImage(s, &r.change.Before)
	r.checkImage(s, &r.change.After)
	return &r.change, r.stream.Stream
}
