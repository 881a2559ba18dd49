package value

import (
	"encoding/binary"
	"time"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/digits"
)

// Printer is Column.AppendJSON for many cells of one column, on one goroutine. It settles once what the
// cells have in common, and memoises the text of dates, times and labels.
type Printer struct {
	// Uncertain is set once a cell has been; see Column.Uncertain.
	Uncertain bool

	column *Column
	zone   *time.Location
	method printMethod
	// unused is the bits of a word that a cell of fixed size does not fill.
	unused  uint8
	decimal ShortDecimal
	memo    *[4]memoised
}

type printMethod uint8

const (
	printAny printMethod = iota
	printUnsigned
	printSigned
	printDecimal
	printMemoised
	printUTF8
	printDocument
)

// memoised is the text of a cell. Its length is 0 until it has one.
type memoised struct {
	cell   uint64
	length int
	text   [32]byte
}

// NewPrinter shows TIMESTAMPs in zone; nil is UTC.
func (c *Column) NewPrinter(zone *time.Location) Printer {
	size, _ := c.Storage()
	p := Printer{column: c, zone: zone, unused: uint8(64-8*size) & 63}
	switch set := charset.Of(c.Collation); c.Type {
	case TinyInt, SmallInt, MediumInt, Int, BigInt:
		if p.method = printSigned; c.Sign == Unsigned {
			p.method = printUnsigned
		}
	case Decimal:
		var short bool
		if p.decimal, short = c.ShortDecimal(); short {
			p.method = printDecimal
		}
	case Date, DateTime, Timestamp, Time, Enum, Set:
		p.method = printMemoised
	case Char, VarChar, Blob:
		if set != nil && set.IsUTF8() && c.Collation != charset.Binary && !c.Compressed {
			p.method = printUTF8
		}
	case JSON:
		p.method = printDocument
	}
	return p
}

// AppendJSON is fastest where the cell has eight bytes of capacity to spare.
func (p *Printer) AppendJSON(dst, cell []byte) ([]byte, error) {
	if cap(cell) < 8 {
		return p.appendAny(dst, cell)
	}
	switch word, unused := binary.LittleEndian.Uint64(cell[:8]), p.unused&63; p.method {
	case printUnsigned:
		return digits.AppendUint(dst, word<<unused>>unused), nil
	case printSigned:
		n := int64(word<<unused) >> unused
		if n < 0 && p.column.Sign == SignUnknown {
			p.Uncertain = true
		}
		return digits.AppendInt(dst, n), nil
	case printDecimal:
		if n, sign, ok := p.decimal.read(binary.BigEndian.Uint64(cell[:8])); ok {
			if sign < 0 {
				dst = append(dst, '-')
			}
			return digits.AppendFixed(dst, n, int(p.column.Scale)), nil
		}
	case printMemoised:
		word = word << unused >> unused
		if p.memo != nil {
			if m := &p.memo[word%4]; m.cell == word && m.length > 0 && cap(dst)-len(dst) >= len(m.text) {
				*(*[len(m.text)]byte)(dst[len(dst) : len(dst)+len(m.text)]) = m.text
				return dst[:len(dst)+m.length], nil
			}
		}
		return p.memoise(dst, cell, word)
	case printUTF8:
		if longer, plain := appendPlain(dst, cell); plain {
			return longer, nil
		}
	case printDocument:
		return appendDocument(dst, cell)
	}
	return p.appendAny(dst, cell)
}

func (p *Printer) appendAny(dst, cell []byte) ([]byte, error) {
	p.Uncertain = p.Uncertain || p.column.Uncertain(cell)
	return p.column.AppendJSON(dst, cell, p.zone)
}

func (p *Printer) memoise(dst, cell []byte, word uint64) ([]byte, error) {
	longer, err := p.appendAny(dst, cell)
	if p.memo == nil {
		p.memo = new([4]memoised)
	}
	if m, text := &p.memo[word%4], longer[len(dst):]; err == nil && len(text) <= len(m.text) {
		m.cell, m.length = word, copy(m.text[:], text)
	}
	return longer, err
}
