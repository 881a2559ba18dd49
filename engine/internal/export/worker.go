package export

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const (
	// A worker adds up the memory of its open row groups whenever they may have grown by weighEvery. It
	// ends them all when they take mostHeld, or more than the budget can spare.
	weighEvery = 4 << 20
	mostHeld   = 80 << 20
	// outputBytes is the size at which finished row groups leave their worker.
	outputBytes = 1 << 20
)

// place is where a partition's files lie: a table, and a folder within that of the table.
type place struct {
	table  schema.Name
	folder string
}

// rowGroup is some rows for a partition's folder.
type rowGroup struct {
	columnar.Encoded
	place  place
	fields []columnar.Field
	// first is the sequence of its first row.
	first, rows int64
}

// openGroup is a rowGroup that still takes rows.
type openGroup struct {
	rowGroup
	// pages is nil once the group is finished.
	pages *columnar.Group
}

// stream is what is constant for all changes of a decoder.Stream, or of one half of its moves.
type stream struct {
	place  place
	fields []columnar.Field
	table  *row.Table
	cells  []int
	values []sqltype.Value
	// group is nil, or finished, until the stream has a row in its folder's open group.
	group *openGroup
}

// worker turns each part of a step into a row group for each partition.
type worker struct {
	partitionWalker
	layout  *layout
	encoder columnar.Encoder
	cellWriter

	streams perStream[stream]
	cells   map[*row.Table][]int
	// open has the row groups by their folders. They may have grown by so many bytes since memory was sized for them.
	open   map[place]*openGroup
	grown  int
	memory budget.Reservation
	// mostHeld is the worker's share of the budget.
	mostHeld int64
	// unlogged and unfit are the current row's, without their closing brackets.
	unlogged, unfit []byte
}

func newWorker(ctx context.Context, s *step, l *layout) *worker {
	return &worker{
		partitionWalker: s.newWalker(decoder.Needs{Query: true}), layout: l,
		cells: map[*row.Table][]int{}, open: map[place]*openGroup{}, mostHeld: min(mostHeld, budget.Limit(ctx)/4/int64(s.Threads)),
	}
}

func (w *worker) Close() {
	w.partitionWalker.Close()
	w.memory.Release()
}

func (w *worker) Do(ctx context.Context, part feed.Part, emit func([]rowGroup) error) error {
	err := w.eachBatch(ctx, part, func() error {
		if err := w.addBatch(ctx); err != nil || !w.full(ctx) {
			return err
		}
		return w.flush(emit)
	})
	if err != nil {
		return err
	}
	return w.flush(emit)
}

func (w *worker) full(ctx context.Context) bool {
	if w.grown < weighEvery {
		return false
	}
	var held int64
	for _, g := range w.open {
		held += int64(g.pages.Held())
	}
	w.grown = 0
	return held >= w.mostHeld || !w.memory.TryResize(ctx, held)
}

func (w *worker) flush(emit func([]rowGroup) error) (err error) {
	defer w.memory.Release()
	var finished []rowGroup
	size := 0
	// In log order, so that it is never chance which of two tables is the first to claim a name.
	for _, g := range slices.SortedFunc(maps.Values(w.open), func(a, b *openGroup) int { return cmp.Compare(a.first, b.first) }) {
		if g.Encoded, err = g.pages.Finish(g.rows); err != nil {
			return err
		}
		finished = append(finished, g.rowGroup)
		size += len(g.Data)
		delete(w.open, g.place)
		*g = openGroup{}
		if size >= outputBytes {
			if err := emit(finished); err != nil {
				return err
			}
			finished, size = nil, 0
		}
	}
	return emit(finished)
}

func (w *worker) newStream(ctx context.Context) (*stream, error) {
	logged := w.Cursor.Stream
	fields, err := w.layout.fields(ctx, logged.Name())
	if err != nil {
		return nil, err
	}
	partition, err := w.partition()
	if err != nil {
		return nil, err
	}
	s := &stream{place: place{partition.table(), partition.folder()}, fields: fields, table: logged.Definition().Table}
	if w.cells[s.table] == nil {
		w.cells[s.table] = w.layout.cellsOf(fields, s.table)
	}
	s.cells = w.cells[s.table]
	for _, c := range w.layout.perStream {
		v, err := w.view.Value(c.Column)
		if err != nil {
			return nil, err
		}
		if c.Name == "partition_epoch" {
			v.Word = int64(w.epoch())
		}
		s.values = append(s.values, v.Clone())
	}
	return s, nil
}

// enter returns the batch's stream, with an open group.
func (w *worker) enter(ctx context.Context) (_ *stream, err error) {
	kept := w.streams.current(&w.partitionWalker)
	if *kept == nil {
		if *kept, err = w.newStream(ctx); err != nil {
			return nil, err
		}
	}
	s := *kept
	if s.group == nil || s.group.pages == nil {
		s.group = w.open[s.place]
	}
	if s.group == nil {
		s.group = &openGroup{rowGroup{place: s.place, fields: s.fields, first: w.sequence}, w.encoder.NewGroup(s.fields)}
		w.open[s.place] = s.group
		w.grown += s.group.pages.Held()
	}
	return s, nil
}

func (w *worker) addBatch(ctx context.Context) error {
	s, err := w.enter(ctx)
	if err != nil {
		return err
	}
	columns, n := s.group.pages.Columns, 0
	exists := [2]bool{w.Change.Before.Exists(), w.Change.After.Exists()}
	for more := true; more; more = w.nextInBatch() {
		if err := w.addRow(s, columns); err != nil {
			return err
		}
		n++
	}
	s.group.rows += int64(n)
	for i, c := range w.layout.perStream {
		repeat(&columns[c.index], c.Column, s.values[i], n)
	}
	for _, c := range w.layout.perEvent {
		v, err := w.view.Value(c.Column)
		if err != nil {
			return err
		}
		repeat(&columns[c.index], c.Column, v, n)
		w.grown += len(v.Text)
	}
	for i := w.layout.firstOld; i < len(columns); i++ {
		if !exists[(i-w.layout.firstOld)%2] {
			columns[i].Null(n)
		}
	}
	return nil
}

// repeat adds a value of a column of changes, which is text or else a word, for n rows.
func repeat(to *columnar.Column, c *logtable.Column, v sqltype.Value, n int) {
	switch {
	case v.IsNull():
		to.Null(n)
	case c.Type.Textual():
		to.Repeat(v.Text, n)
	default:
		to.Ints(v.Word, n)
	}
}

// addRow adds the values that differ from row to row, but for those of an image that does not exist.
func (w *worker) addRow(s *stream, columns []columnar.Column) (err error) {
	if err := w.view.Check(); err != nil {
		return err
	}
	l, change := w.layout, &w.Change
	w.grown += change.Size + 8*len(columns)
	columns[sequenceIndex].Int(w.sequence)
	columns[l.rowIndex].Int(int64(w.Index))
	columns[l.size].Int(int64(change.Size))
	if w.scratch, err = w.view.AppendPrimaryKey(w.scratch[:0]); err != nil {
		return err
	}
	addJSON(&columns[l.key], w.scratch)
	w.scratch = change.AppendChangedColumns(w.scratch[:0])
	addJSON(&columns[l.changed], w.scratch)

	w.unlogged, w.unfit = w.unlogged[:0], w.unfit[:0]
	for side, image := range [...]*row.Image{&change.Before, &change.After} {
		if image.Exists() {
			if err := w.addImage(s, columns, l.firstOld+side, image); err != nil {
				return w.Cursor.Fault(err)
			}
		}
	}
	addJSON(&columns[l.unlogged], closed(w.unlogged, ']'))
	addJSON(&columns[l.unfit], closed(w.unfit, '}'))
	return nil
}

func (w *worker) addImage(s *stream, columns []columnar.Column, first int, image *row.Image) (err error) {
	for pair, i := range s.cells {
		to, field := &columns[first+2*pair], &s.fields[first+2*pair]
		if i < 0 {
			to.Null(1)
			continue
		}
		switch cell, state := image.Cell(i); state {
		case row.Present:
			var fits bool
			if fits, err = w.write(to, field, &s.table.Columns[i], cell); !fits {
				to.Null(1)
				w.unfit, err = image.AppendCellJSON(append(appendName(w.unfit, '{', field.Name), ": "...), i, nil)
			}
		case row.Diffs:
			w.scratch, err = value.AppendDiffs(w.scratch[:0], cell)
			to.Bytes(w.scratch)
		case row.Absent:
			w.unlogged = appendName(w.unlogged, '[', field.Name)
			to.Null(1)
		default:
			to.Null(1)
		}
		if err != nil {
			return fmt.Errorf("%s.%s: column %s: %w", s.table.Schema, s.table.Name, s.table.Columns[i].Name, err)
		}
	}
	return nil
}

// appendName adds a name to a JSON array or object, which it opens if need be.
func appendName(list []byte, opening byte, name string) []byte {
	if len(list) == 0 {
		return value.AppendQuoted(append(list, opening), []byte(name))
	}
	return value.AppendQuoted(append(list, ", "...), []byte(name))
}

func closed(list []byte, closing byte) []byte {
	if len(list) == 0 {
		return nil
	}
	return append(list, closing)
}

// addJSON takes no text for NULL.
func addJSON(to *columnar.Column, text []byte) {
	if len(text) == 0 {
		to.Null(1)
	} else {
		to.Bytes(text)
	}
}
