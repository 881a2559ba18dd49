package netchanges

import (
	"context"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/rowkey"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// primaryKey describes the table's primary key as of its first change. Every later change must have the same key, in
// the same server's logs.
type primaryKey struct {
	series    *decoder.Series
	signature string
	// fields has the old_ field of each of the key's columns, if comparing those fields' values tells rows apart
	// exactly as the key does. Otherwise fields is nil, and package rowkey encodes each key as bytes.
	fields []field
	// filterable has the old_ fields of the key's columns on which a condition gives the same answer for every change
	// of one key. A column of which the key has only a prefix is not among them.
	filterable map[field]bool
}

var errFound = errors.New("the first change has been found")

// findKey reads the table's first change, and describes its primary key. It returns nil if the table has no changes.
func (l *tableLogs) findKey(ctx context.Context) (_ *primaryKey, err error) {
	c := l.openReader()
	defer c.Close()
	var first *decoder.Stream
	for part := 0; part < l.Parts() && err == nil; part++ {
		err = c.read(ctx, part, func() error {
			first = c.reader.Stream(c.rowAt(c.first))
			return errFound
		})
	}
	if !errors.Is(err, errFound) {
		return nil, err
	}
	key, err := keyOf(first)
	if err != nil {
		return nil, err
	}
	return l.describeKey(first.Definition().Table, &primaryKey{series: first.File.Series, signature: key.Signature, filterable: map[field]bool{}}), nil
}

// describeKey fills in the fields and filterable of a key, from a definition of the table.
func (l *tableLogs) describeKey(table *row.Table, k *primaryKey) *primaryKey {
	for old := field(0); int(old) < len(l.sources); old += 2 {
		for _, index := range table.PrimaryKey {
			if index != l.indexIn(table, old) {
				continue
			}
			c, t := &table.Columns[index], l.sources[old].Type
			if isExact(c, t) {
				k.fields = append(k.fields, old)
			}
			collation := t.Collation()
			k.filterable[old] = isExact(c, t) ||
				c.Type.IsString() && c.KeyPrefix == 0 && collation.ID == c.Collation && !collation.Guessed() && collation.Err() == nil
		}
	}
	if len(k.fields) < len(table.PrimaryKey) {
		k.fields = nil
	}
	return k
}

// isExact tells whether two cells of a column are the same key exactly when their values, read as the type t, are
// identical. That is false of text, which has a collation, and of floats, which have two zeros. It is also false of a
// TIMESTAMP that was widened to DATETIME, whose values repeat when the clocks go back.
func isExact(c *value.Column, t sqltype.Type) bool {
	return !t.Textual() && t.Class() != sqltype.Double && (sqltype.Of(c).Kind != sqltype.KindTimestamp || t.Kind == sqltype.KindTimestamp)
}

func keyOf(stream *decoder.Stream) (*rowkey.Key, error) {
	d := stream.Definition()
	switch d.HasPrimaryKey {
	case schema.No:
		return nil, fmt.Errorf("%s.%s has no primary key, so its rows cannot be followed", d.Table.Schema, d.Table.Name)
	case schema.Unknown:
		return nil, fmt.Errorf("the primary key of %s.%s is unknown in %s: pass its definition with --schema or --schema-before",
			d.Table.Schema, d.Table.Name, stream.File.Name)
	}
	return rowkey.Of(d.Table), nil
}

// check returns the key encoder for a stream. It fails if the stream's rows cannot be matched with the rows of the
// first change.
func (k *primaryKey) check(stream *decoder.Stream) (*rowkey.Key, error) {
	key, err := keyOf(stream)
	switch {
	case err != nil:
		return nil, err
	case stream.File.Series != k.series:
		return nil, errors.New("the table is changed in two servers' logs, which have no common order: read one server's")
	case key.Signature != k.signature:
		return nil, errors.New("the table's primary key was changed: give bounds that lie on one side of that DDL")
	}
	return key, nil
}

// types returns the types of the columns by which steps are grouped.
func (k *primaryKey) types(l *tableLogs) (types []sqltype.Type) {
	if k.fields == nil {
		return []sqltype.Type{sqltype.LongBlob}
	}
	for _, old := range k.fields {
		types = append(types, l.sources[old].Type)
	}
	return types
}
