package row

import (
	"time"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// Printer is Image.AppendJSON for many rows of one table, straight from a Batch. It is for one goroutine.
type Printer struct {
	table   *Table
	columns []printedColumn
}

type printedColumn struct {
	value.Printer
	// key has the start of Table.keys, so that a short one is copied without a call.
	key       [32]byte
	keyLength int
}

// NewPrinter shows TIMESTAMPs in zone; nil is UTC.
func (t *Table) NewPrinter(zone *time.Location) *Printer {
	p := &Printer{t, make([]printedColumn, len(t.Columns))}
	for i := range p.columns {
		c := &p.columns[i]
		c.Printer, c.keyLength = t.Columns[i].NewPrinter(zone), len(t.keys[i])
		copy(c.key[:], t.keys[i])
	}
	return p
}

// Uncertain tells whether any cell of a column has been; see value.Column.Uncertain.
func (p *Printer) Uncertain(column int) bool { return p.columns[column].Uncertain }

// AppendImage appends one image of a row. The run must have it, and be AllAsLogged.
func (p *Printer) AppendImage(dst []byte, b *Batch, run *Run, side Side, row int32) (_ []byte, err error) {
	m, data := b.imagesOf(run, side), b.Data
	image := m.of(row)
	at := image + bitmapSize(len(m.steps))
	dst = append(dst, '{')
	var nulls uint64
	for i := range m.steps {
		s := &m.steps[i]
		c := &p.columns[s.column]
		if nulls >>= 1; i%64 == 0 {
			nulls = load64(data, image+i/8)
		}
		switch {
		case i == 0:
			dst = append(dst, p.table.keys[s.column][len(", "):]...)
		case c.keyLength <= len(c.key) && cap(dst)-len(dst) >= len(c.key):
			*(*[len(c.key)]byte)(dst[len(dst) : len(dst)+len(c.key)]) = c.key
			dst = dst[:len(dst)+c.keyLength]
		default:
			dst = append(dst, p.table.keys[s.column]...)
		}
		if nulls&1 != 0 {
			dst = append(dst, "null"...)
			continue
		}
		start := at + int(s.prefix)
		if at = start + int(s.size); s.prefix != 0 {
			at += int(load64(data, start-int(s.prefix)) & (1<<(8*s.prefix&63) - 1))
		}
		if dst, err = c.AppendJSON(dst, data[start:at]); err != nil {
			return dst, p.table.ColumnError(int(s.column), err)
		}
	}
	return append(dst, '}'), nil
}
