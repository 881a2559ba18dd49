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

// primaryKey is that of the first change. All others must have the same.
type primaryKey struct {
	series    *decoder.Series
	signature string
	// typed has the old_ field of each of the key's columns, if their values tell rows apart just as the key does.
	// Otherwise it is nil, and package rowkey makes the keys.
	typed []field
	// steady tells, by old_ field, which of the key's columns have equal values in all changes of one key.
	steady map[field]bool
}

var errFound = errors.New("the first change has been found")

// findKey returns nil if there is no change.
func (l *logs) findKey(ctx context.Context) (_ *primaryKey, err error) {
	c := l.newChanges()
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
	return l.describeKey(first.Definition().Table, &primaryKey{series: first.File.Series, signature: key.Signature, steady: map[field]bool{}}), nil
}

func (l *logs) describeKey(table *row.Table, k *primaryKey) *primaryKey {
	for old := field(0); int(old) < len(l.sources); old += 2 {
		for _, index := range table.PrimaryKey {
			if index != l.indexIn(table, old) {
				continue
			}
			c, t := &table.Columns[index], l.sources[old].Type
			if isExact(c, t) {
				k.typed = append(k.typed, old)
			}
			collation := t.Collation()
			k.steady[old] = isExact(c, t) ||
				c.Type.IsString() && c.KeyPrefix == 0 && collation.ID == c.Collation && !collation.Guessed() && collation.Err() == nil
		}
	}
	if len(k.typed) < len(table.PrimaryKey) {
		k.typed = nil
	}
	return k
}

// isExact tells whether a column's cells are one key exactly when their values in a type are identical.
// The type may have been widened, and a TIMESTAMP that is read as a DATETIME can repeat when clocks go back.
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

// check returns a stream's key, unless its rows cannot be matched with those of the first change.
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

// types are those of the columns by which steps are sorted.
func (k *primaryKey) types(l *logs) (types []sqltype.Type) {
	if k.typed == nil {
		return []sqltype.Type{sqltype.LongBlob}
	}
	for _, old := range k.typed {
		types = append(types, l.sources[old].Type)
	}
	return types
}
