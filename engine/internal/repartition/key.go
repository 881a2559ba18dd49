package repartition

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
)

// bindKey is for KEY and LINEAR KEY, which hash the bytes that the server has for each column in a row.
func (p *placer) bindKey(l level) (_ placeFunc, err error) {
	if len(l.by) == 0 {
		if l.by, err = p.primaryKey(); err != nil {
			return nil, err
		}
	}
	inputs, err := p.inputsListed(l)
	if err != nil {
		return nil, err
	}
	// The server takes the columns in the table's order, whichever way they are listed.
	slices.SortFunc(inputs, func(a, b *input) int { return p.columns[a.place] - p.columns[b.place] })
	hashers := make([]collation.Hasher, len(inputs))
	for i, in := range inputs {
		if hashers[i], err = p.hasherOf(in); err != nil {
			return nil, err
		}
	}
	partitionOf := partitions.Hasher(l.method, l.count)
	return func(rows, ids []int32) error {
		for _, at := range rows {
			h := collation.NewHash()
			for i, in := range inputs {
				if cells := &p.cells[in.place]; cells.IsNull(at) {
					h = h.WithNull()
				} else {
					h = hashers[i](h, cells.Bytes(cells.Words[at]))
				}
			}
			ids[at] = int32(partitionOf(int64(h.Sum())))
		}
		return nil
	}, nil
}

// primaryKey lists the columns that KEY () stands for.
func (p *placer) primaryKey() (names []ddl.Expression, _ error) {
	if p.definition.HasPrimaryKey != schema.Yes {
		return nil, errors.New("KEY () stands for the primary key, and the table is not known to have one: name the columns")
	}
	table := p.definition.Table
	for _, i := range table.PrimaryKey {
		if table.Columns[i].KeyPrefix > 0 {
			return nil, fmt.Errorf("KEY () stands for the primary key, which has only a prefix of %s: name the columns", table.Columns[i].Name)
		}
		names = append(names, ddl.Expression{Node: ddl.ColumnName, Text: table.Columns[i].Name})
	}
	return names, nil
}

// hasherOf returns the hash function for a column's cells. The server hashes them as text: strings in their own collation,
// numbers in latin1_swedish_ci, so that 97 and 65 hash alike as a and A do, and the rest as binary.
func (p *placer) hasherOf(in *input) (collation.Hasher, error) {
	c, rules := in.logged, collation.Named("latin1_swedish_ci")
	switch c.Type {
	case value.Blob, value.JSON, value.Geometry, value.Vector:
		return nil, fmt.Errorf("KEY cannot take %s, which is %s", c.Name, in.typeName())
	case value.Char, value.VarChar:
		if err := in.checkCollation(); err != nil {
			return nil, err
		}
		rules = collation.Of(c.Collation)
	case value.Enum, value.Set, value.Bit, value.Timestamp, value.DateTime, value.Time:
		rules = collation.Of(charset.Binary)
	case value.Date:
		if p.mariaDB {
			rules = collation.Of(charset.Binary)
		}
	}
	if c.Legacy || c.Compressed {
		return nil, fmt.Errorf("the hash of %s is not known, since the column is compressed or has the format of an old server", c.Name)
	}
	hash, err := rules.NewHasher(p.mariaDB)
	if err != nil {
		return nil, fmt.Errorf("KEY (%s): %w", c.Name, err)
	}
	switch {
	case c.Type == value.Bit:
		return widened(hash), nil
	case c.Type == value.Char && c.Collation == charset.Binary:
		return padded(hash, c.Length, []byte{0}), nil
	case c.Type == value.Char:
		space, _ := rules.Charset.Encode(nil, " ")
		return padded(hash, c.Length, space), nil
	}
	return hash, nil
}

// widened hashes a BIT as eight bytes.
func widened(hash collation.Hasher) collation.Hasher {
	var whole [8]byte
	return func(h collation.Hash, cell []byte) collation.Hash {
		copy(whole[len(whole)-len(cell):], cell)
		return hash(h, whole[:])
	}
}

// padded gives a CHAR or a BINARY the padding that the log leaves out.
func padded(hash collation.Hasher, size int, padding []byte) collation.Hasher {
	var whole []byte
	blank := bytes.Repeat(padding, size/len(padding))
	return func(h collation.Hash, cell []byte) collation.Hash {
		whole = append(append(whole[:0], cell...), blank[min(len(cell), len(blank)):]...)
		return hash(h, whole)
	}
}
