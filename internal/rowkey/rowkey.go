// Package rowkey tells a logged table's rows apart, as the table itself does.
package rowkey

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation"
)

// ErrNotLogged is a row whose images lack part of its key.
var ErrNotLogged = errors.New("the log lacks part of a row's key: it takes binlog_row_image=FULL")

// Key is the primary key of one definition of a table or, without one, all the
// columns that are not generated. It is safe for concurrent use.
type Key struct {
	// Signature is the same for two definitions whose keys can be compared.
	Signature string

	parts []part
}

type part struct {
	index  int
	append func(dst, cell []byte) ([]byte, error)
}

// Of prepares a table's key.
func Of(table *row.Table) *Key {
	columns, keyed := table.PrimaryKey, len(table.PrimaryKey) > 0
	for i := 0; !keyed && i < len(table.Columns); i++ {
		if !table.Columns[i].Generated {
			columns = append(columns[:len(columns):len(columns)], i)
		}
	}
	k := &Key{Signature: fmt.Sprint(keyed)}
	for _, i := range columns {
		c := &table.Columns[i]
		form, appendCell := encoding(c, keyed)
		k.Signature += fmt.Sprintf(", %q %s", strings.ToLower(c.Name), form)
		k.parts = append(k.parts, part{i, appendCell})
	}
	return k
}

// encoding does not depend on a column's size, which DDL often raises.
func encoding(c *value.Column, collated bool) (form string, appendCell func(dst, cell []byte) ([]byte, error)) {
	switch {
	case c.Type.IsInteger():
		return "integer", func(dst, cell []byte) ([]byte, error) {
			return binary.LittleEndian.AppendUint64(dst, uint64(c.Int(cell))), nil
		}
	case c.Type.IsString():
		if !collated {
			return "text " + charset.CollationName(c.Collation), c.AppendBytes
		}
		return fmt.Sprint("text ", charset.CollationName(c.Collation), " ", c.KeyPrefix), textKey(c)
	case c.Type == value.JSON, c.Type == value.Decimal, c.Type == value.Enum && c.Labels != nil:
		return fmt.Sprint("printed ", c.Type, c.Scale), func(dst, cell []byte) ([]byte, error) { return c.AppendText(dst, cell, nil) }
	}
	return fmt.Sprint("raw ", c.Type, c.Scale, c.Legacy), func(dst, cell []byte) ([]byte, error) { return append(dst, cell...), nil }
}

// textKey falls back on bytes where the collation is unknown or cannot be compared. A guess
// could merge two keys. Bytes never do: at worst a row that changed its spelling is taken for two.
func textKey(c *value.Column) func(dst, cell []byte) ([]byte, error) {
	rules := collation.Of(c.Collation)
	if rules.Err() != nil {
		rules = collation.Of(charset.Binary)
	}
	set := charset.Of(c.Collation)
	return func(dst, cell []byte) ([]byte, error) {
		var room, decoded [64]byte
		bytes, err := c.AppendBytes(room[:0], cell)
		if c.Collation == charset.Binary {
			return append(dst, bytes[:min(len(bytes), cmp.Or(c.KeyPrefix, len(bytes)))]...), err
		}
		text, valid := set.DecodeExact(decoded[:0], bytes)
		if !valid || set == nil && slices.Contains(bytes, 0) {
			// Without characters to count there is no prefix. No collation's key ends in this byte.
			return append(append(dst, bytes...), 0xFF), err
		}
		return rules.AppendKey(dst, prefix(string(text), c.KeyPrefix)), err
	}
}

// prefix is the first n characters, or all for 0.
func prefix(text string, n int) string {
	if n > 0 {
		for at := range text {
			if n--; n < 0 {
				return text[:at]
			}
		}
	}
	return text
}

// Append appends bytes that are equal for two rows exactly when their keys are.
// after chooses the row that the change left over the one that it found.
func (k *Key) Append(dst []byte, change *row.Change, after bool) (_ []byte, err error) {
	for _, p := range k.parts {
		cell, state := change.Before.Cell(p.index)
		if after {
			cell, state = change.Left(p.index)
		}
		start := len(dst)
		switch state {
		case row.Present:
			if dst, err = p.append(dst, cell); err != nil {
				return dst, err
			}
			dst = binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start))
		case row.Absent, row.Diffs:
			return dst, ErrNotLogged
		}
		dst = append(dst, byte(state))
	}
	return dst, nil
}
