package past

import (
	"context"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Moment orders the changes of one listing.
type Moment struct {
	decoder.Offset
	// Index is the change's row_index.
	Index uint32
}

func (m Moment) compare(other Moment) int {
	if order := m.Compare(other.Offset); order != 0 {
		return order
	}
	return int(m.Index) - int(other.Index)
}

// cellReader reads one logged column as a value of a type.
type cellReader struct {
	column  value.Column
	read    sqltype.CellReader
	convert func(sqltype.Value) (sqltype.Value, bool)
	// mayBeUncertain tells that the character set is not known.
	mayBeUncertain bool
}

func newCellReader(c value.Column, to sqltype.Type) *cellReader {
	r := &cellReader{column: c, convert: sqltype.Recast(sqltype.Of(&c), to), mayBeUncertain: c.Type.IsString() && c.MayBeUncertain()}
	r.read = sqltype.Of(&c).Reader(&r.column)
	return r
}

// value appends any text to buffer. It gives unknown for a cell that is not logged.
func (r *cellReader) value(buffer *[]byte, cell []byte, state row.State) (v sqltype.Value, err error) {
	switch {
	case state == row.Null:
		return sqltype.NullValue, nil
	case state != row.Present:
		return unknown, nil
	case r.mayBeUncertain && r.column.Uncertain(cell):
		return v, refusef("the character set of the column %s is not known: pass the table's definition with --schema", r.column.Name)
	}
	if v, *buffer, err = r.read(*buffer, cell, time.UTC); r.convert != nil && err == nil {
		v = recast(v, r.convert)
	}
	return v, err
}

// imageReader turns the images of one definition into rows of slots.
type imageReader struct {
	stage *stage
	cells []*cellReader
	text  []byte
	// screen may be nil. early and late are the columns that are decoded before it and after it.
	screen      *screen
	early, late []int
}

func (h *history) newImageReader(s *stage, stream *decoder.Stream, screen *screen) (*imageReader, error) {
	table := stream.Definition().Table
	if !s.Fits(table) {
		return nil, refusef("rows of %s in %s do not have the columns that its definition gives: it was changed by a statement that is not in the logs", s.Name, stream.File.Name)
	}
	r := &imageReader{stage: s, screen: screen}
	r.early, r.late = screen.split(s.slots)
	for i, n := range s.slots {
		c := table.Columns[i]
		fillIn(&c, &s.Columns[i])
		r.cells = append(r.cells, newCellReader(c, h.slots[n].typ))
	}
	return r, nil
}

// read fills an image, which lasts until the next call, with the row before a change or the one after it. It stops
// early if the screen drops that.
func (r *imageReader) read(m *image, change *row.Change, side row.Side) (kept bool, err error) {
	copy(m.values, r.stage.blank)
	r.text = r.text[:0]
	if err := r.decode(m.values, change, side, r.early); err != nil {
		return false, err
	}
	if kept, err := r.screen.keeps(m); !kept {
		return false, err
	}
	return true, r.decode(m.values, change, side, r.late)
}

func (r *imageReader) decode(values []sqltype.Value, change *row.Change, side row.Side, columns []int) (err error) {
	for _, i := range columns {
		n := r.stage.slots[i]
		var cell []byte
		var state row.State
		if side == row.After {
			cell, state = change.Left(i)
		} else {
			cell, state = change.Before.Cell(i)
		}
		if values[n], err = r.cells[i].value(&r.text, cell, state); err != nil {
			return err
		}
		if isUnknown(values[n]) && !r.cells[i].column.Generated {
			return refusef("the log lacks the column %s of a row: it takes binlog_row_image=FULL", r.cells[i].column.Name)
		}
	}
	return nil
}

// loggedReader gives the images of a table's changes. Each goroutine has its own.
type loggedReader struct {
	*feed.Walker
	history *history
	screen  *screen
	readers map[stagedTable]*imageReader
	image   image
	// kind is the current change's.
	kind row.Kind
}

type stagedTable struct {
	stage *stage
	table *row.Table
}

func (h *history) newLoggedReader(s *screen) *loggedReader {
	return &loggedReader{
		Walker: (&feed.Changes{Snapshot: h.span}).NewWalker(decoder.Needs{}), history: h, screen: s,
		readers: map[stagedTable]*imageReader{}, image: image{values: make([]sqltype.Value, len(h.slots))},
	}
}

func (r *loggedReader) readerOf(s *stage, stream *decoder.Stream) (_ *imageReader, err error) {
	key := stagedTable{s, stream.Table}
	if r.readers[key] == nil {
		r.readers[key], err = r.history.newImageReader(s, stream, r.screen)
	}
	return r.readers[key], err
}

// read calls visit with each image in a chunk.
func (r *loggedReader) read(ctx context.Context, c *decoder.Chunk, visit func(*image) error) error {
	h, m := r.history, &r.image
	m.stage = h.stageAt(c.Step())
	name := c.File.Series.Spelled(m.stage.Name)
	r.Cursor.Focus(name)
	var last *decoder.Stream
	var reader *imageReader
	return r.EachEvent(ctx, c, func() (err error) {
		stream := r.Cursor.Stream
		if stream.Name() != name {
			return nil
		}
		if last == nil || stream.Table != last.Table {
			if reader, err = r.readerOf(m.stage, stream); err != nil {
				return err
			}
		}
		last, r.kind = stream, stream.Kind
		flags := h.flagsOf(r.Cursor.TransactionOffset())
		if stream.Kind == row.Delete && stream.Flags.Has(row.CascadesLogged) && slices.ContainsFunc(stream.Definition().CascadesTo(), m.stage.isChildBy) {
			flags |= mayBeStale
		}
		give := func(side row.Side, flags entry, partition int32) error {
			m.flags, m.partition = flags, partition
			kept, err := reader.read(m, &r.Change, side)
			if err != nil {
				return r.Cursor.Fault(err)
			}
			if !kept {
				return nil
			}
			m.at = Moment{r.Cursor.Offset(), r.Index}
			return visit(m)
		}
		for err == nil && r.Next() {
			switch stream.Kind {
			case row.Update:
				err = give(row.Before, flags|departs, stream.Source)
			case row.Delete:
				err = give(row.Before, flags|departs, stream.Partition)
			}
			if stream.Kind != row.Delete && err == nil {
				err = give(row.After, flags, stream.Partition)
			}
		}
		return err
	})
}

// flagsOf gives those that all the changes of a transaction have.
func (r *route) flagsOf(transaction decoder.Offset) (flags entry) {
	if r.backwards && !r.bound.Follows(transaction) {
		flags |= afterBound
	}
	if r.settled != nil && !r.settled.Follows(transaction) {
		flags |= unsettled
	}
	return flags
}
