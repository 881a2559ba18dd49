package attach

import (
	"cmp"
	"fmt"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// prepare gives a grid its column names and types, after which it does not change.
func (g *grid) prepare(opts options) error {
	if err := g.layOut(opts); err != nil {
		return err
	}
	return g.inferTypes(opts)
}

// table turns a prepared grid's cells into values, and keeps them in the store.
func (g *grid) table(name string, store *spill.Store) (*scan.Stored, error) {
	t := &scan.Stored{TableName: name}
	types := make([]sqltype.Type, len(g.columns))
	for i, c := range g.columns {
		types[i], t.TableColumns = c.typ, append(t.TableColumns, scan.Column{Name: c.name, Type: c.typ, Nullable: true})
	}
	buffer, values, writer := vector.NewBuffer(types), make([]sqltype.Value, len(types)), spill.Writer{Store: store}
	// A batch is in the buffer, and twice more while it is encoded.
	copies := scratch{meter: g.meter}
	defer copies.release()
	for row := range g.rows() {
		if err := g.readRow(row, values); err != nil {
			return nil, err
		}
		if buffer.AppendRow(values); !buffer.Full() && row < g.rows()-1 {
			continue
		}
		if err := cmp.Or(g.meter.ctx.Err(), copies.resize(3*int(buffer.Size()))); err != nil {
			return nil, err
		}
		blocks, err := writer.Write(nil, buffer.Columns, vector.All(buffer.Len()))
		if err != nil {
			return nil, err
		}
		t.Rows.Append(blocks...)
		buffer.Reset()
	}
	return t, nil
}

func (g *grid) readRow(row int, values []sqltype.Value) (err error) {
	for i, c := range g.columns {
		values[i] = sqltype.NullValue
		text, ok := c.at(row)
		if !ok {
			continue
		}
		if values[i], err = c.value(text); err != nil {
			return g.problem(c, row, err.Error())
		}
		if c.typ.Kind == sqltype.KindTimestamp && values[i].Word == 0 {
			return g.problem(c, row, fmt.Sprintf("is the start of 1970, which a TIMESTAMP cannot hold; add ?null=%s to read it as NULL, or ?text=%s", text, c.name))
		}
	}
	return nil
}

func (g *grid) problem(c *column, row int, what string) error {
	text, _ := c.at(row)
	return fmt.Errorf("row %d, column %s: %s %s", g.numbers[row], quoted(c.name), quoted(text), what)
}
