package netchanges

import (
	"context"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/rowkey"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/tables"
)

// batchSize is the bytes of images that a worker hands on at once.
const batchSize = 128 << 10

// step is what one change did to one key. A change of key is two.
type step struct {
	key           string
	before, after image
}

// batch is steps on one server, with keys of one form.
type batch struct {
	series    *decoder.Series
	signature string
	steps     []step
	size      int
}

// worker turns changes into steps.
type worker struct {
	reader *tables.Reader
	keys   map[*row.Table]*rowkey.Key
	buffer []byte
}

func (w *worker) Close() { w.reader.Close() }

func (w *worker) Do(_ context.Context, part int, emit func(*batch) error) error {
	b := new(batch)
	if w.reader.Reset(part); !w.reader.AnyStream(func() bool { return true }) {
		return nil
	}
	for w.reader.NextBatch() {
		for w.reader.NextRow() {
			change, stream := w.reader.Change()
			key, err := w.keyOf(stream)
			if err != nil {
				return err
			}
			if b.size >= batchSize || b.signature != key.Signature {
				if err := emit(b); err != nil {
					return err
				}
				b = &batch{series: stream.File.Series, signature: key.Signature, steps: make([]step, 0, len(b.steps)+1)}
			}
			if err := w.add(b, key, change); err != nil {
				return fmt.Errorf("%s.%s, in %s: %w", stream.Table.Schema, stream.Table.Name, stream.File.Name, err)
			}
		}
	}
	if err := w.reader.Err(); err != nil {
		return err
	}
	return emit(b)
}

func (w *worker) keyOf(stream *decoder.Stream) (*rowkey.Key, error) {
	d := stream.Definition()
	switch d.HasPrimaryKey {
	case schema.No:
		return nil, fmt.Errorf("%s.%s has no primary key, so its rows cannot be followed", d.Table.Schema, d.Table.Name)
	case schema.Unknown:
		return nil, fmt.Errorf("the primary key of %s.%s is unknown in %s: pass its definition with --schema or --schema-before",
			d.Table.Schema, d.Table.Name, stream.File.Name)
	}
	if w.keys[d.Table] == nil {
		w.keys[d.Table] = rowkey.Of(d.Table)
	}
	return w.keys[d.Table], nil
}

func (w *worker) add(b *batch, key *rowkey.Key, change *row.Change) error {
	found, err := w.side(key, change, false)
	if err != nil {
		return err
	}
	left, err := w.side(key, change, true)
	if err != nil {
		return err
	}
	if found.key == left.key {
		found.after, left = left.after, step{}
	}
	for _, s := range [...]step{found, left} {
		if s.key != "" {
			b.steps, b.size = append(b.steps, s), b.size+len(s.before.cells)+len(s.after.cells)
		}
	}
	return nil
}

// side is the half of a change before it, or after it. Its key is "" if there is no row.
func (w *worker) side(key *rowkey.Key, change *row.Change, after bool) (s step, err error) {
	logged, cell, kept := &change.Before, change.Before.Cell, &s.before
	if after {
		logged, cell, kept = &change.After, change.Left, &s.after
	}
	if !logged.Exists() {
		return s, nil
	}
	if w.buffer, err = appendCells(w.buffer[:0], logged.Table(), cell); err != nil {
		return s, err
	}
	*kept = image{logged.Table(), string(w.buffer), logged.SecretsHash()}
	w.buffer, err = key.Append(w.buffer[:0], change, after)
	s.key = string(w.buffer)
	return s, err
}
