package logtable

import (
	"context"
	"iter"
	"slices"
	"sort"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// ChangeReader reads a table of changes. A batch has the rows of as many events as fit, from one chunk.
type ChangeReader struct {
	entries
	// rows has the images of the batch. entryOf has the entry of each row, and origins has the place of each entry in the log.
	rows    row.Batch
	entryOf []int32
	origins []origin
	// needsDefinition tells that rows are read with their table's definition, and not just its table map.
	needsDefinition bool

	// pending is the current event's rows that are not in a batch yet, and index the row_index of the first.
	pending row.Rows
	index   int64

	change row.Change
	// cellSources counts the reader's cellSources, which share present as scratch space.
	cellSources int
	present     []int32
}

// origin is where an entry's rows lie in the log.
type origin struct {
	offset int64
	// indexOffset, added to a row's number in the batch, gives its row_index.
	indexOffset int64
}

// NewChangeReader returns a reader that also gives each row's cells as they are logged.
func (s *Scan) NewChangeReader() *ChangeReader { return s.newChangeReader(true) }

func (s *Scan) newChangeReader(needsDefinition bool) *ChangeReader {
	r := &ChangeReader{needsDefinition: needsDefinition}
	r.init(s)
	for i := range r.fields {
		if f := &r.fields[i]; f.ofRows != nil {
			f.load, r.needsDefinition = f.ofRows(r, s.request.Fields[i]), r.needsDefinition || f.wants != 0
		}
	}
	r.batch.Load = r.load
	return r
}

func (r *ChangeReader) load(field int, rows []int32) (*vector.Vector, error) {
	f := &r.fields[field]
	if f.Scope != PerRow {
		return r.loadEntries(f, r.entryOf, rows)
	}
	return r.fill(f, len(r.entryOf), func(v *vector.Vector) error { return f.load(v, rows) })
}

// fill resets a field's vector to a size, has load set its values, and reserves the memory that those took.
func (r *ChangeReader) fill(f *field, size int, load func(*vector.Vector) error) (*vector.Vector, error) {
	before := f.loaded.Capacity()
	f.loaded.Reset(size, f.textual)
	r.fail(load(&f.loaded))
	r.fail(r.reserve(f.loaded.Capacity() - before))
	return &f.loaded, r.takeErr()
}

// Read implements scan.Reader.
func (r *ChangeReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) (err error) {
	flush := func() error {
		defer r.clearRows()
		r.ownMemory = r.rows.Memory()
		return r.yieldBatch(len(r.entryOf), yield)
	}
	r.clearRows()
	for r.begin(ctx, part); err == nil && r.err == nil; {
		if !r.cursor.NextRowsInBlock() {
			// The rows that the batch borrows are about to be overwritten.
			if r.rows.Borrows() {
				err = flush()
			}
			if err != nil || !r.cursor.NextRows() {
				break
			}
		}
		if s := r.ofChanges(); r.wantsRows(s) {
			err = r.addEvent(s, flush)
		}
	}
	return r.end(err, flush)
}

func (r *ChangeReader) clearRows() {
	r.rows.Reset()
	r.entryOf, r.origins = r.entryOf[:0], r.origins[:0]
}

// addEvent adds the rows of the cursor's event, and calls flush whenever the batch is full. It returns only
// the error of flush: a fault in the log is left in r.err.
func (r *ChangeReader) addEvent(s *stream, flush func() error) (err error) {
	if err := r.cursor.Rows(&r.pending, r.needsDefinition); err != nil {
		r.fail(r.cursor.Fault(err))
	}
	for r.index = int64(r.cursor.RowBase()); r.pending.More() && err == nil && r.err == nil; {
		if s.next == nil {
			err = r.addRows(s, vector.BatchRows, flush)
			continue
		}
		// The two halves of a move stay together.
		pending, index := r.pending, r.index
		for half := s; half != nil && err == nil && r.err == nil; half = half.next {
			if half.wanted {
				r.pending, r.index = pending, index
				err = r.addRows(half, 1, flush)
			}
		}
	}
	return err
}

// addRows adds up to most of the pending rows, and at least one, as a new entry.
func (r *ChangeReader) addRows(s *stream, most int, flush func() error) error {
	first := len(r.entryOf)
	added, err := 0, error(nil)
	if !r.full() {
		added, err = r.rows.Add(&r.pending, r.cursor.Block(), min(most, vector.BatchRows-first), vector.BatchBytes)
	}
	switch {
	case err != nil:
		r.fail(r.cursor.Fault(err))
	case added == 0:
		if err := flush(); err != nil {
			return err
		}
		return r.addRows(s, most, flush)
	case r.add(s):
		entry := int32(len(r.origins))
		r.origins = append(r.origins, origin{r.cursor.Event().Offset, r.index - int64(first)})
		r.entryOf = slices.Grow(r.entryOf, added)[:first+added]
		for i := range r.entryOf[first:] {
			r.entryOf[first+i] = entry
		}
		r.index += int64(added)
	}
	return nil
}

func (r *ChangeReader) streamOf(at int32) *stream { return r.streamOfEntry[r.entryOf[at]] }

// runs splits a selection of the batch's rows into stretches that each lie in one run. The rows may be in
// any order, though it is quickest if they rise.
func (r *ChangeReader) runs(rows []int32) iter.Seq2[*row.Run, []int32] {
	return func(yield func(*row.Run, []int32) bool) {
		runs := r.rows.Runs
		for i := 0; len(rows) > 0; {
			if rows[0] < runs[i].Start {
				i = 0
			}
			for rows[0] >= runs[i].End {
				i++
			}
			run, n := &runs[i], 1
			if len(runs) == 1 {
				n = len(rows)
			}
			for n < len(rows) && run.Start <= rows[n] && rows[n] < run.End {
				n++
			}
			if !yield(run, rows[:n]) {
				return
			}
			rows = rows[n:]
		}
	}
}

// changeText appends the text of a column that is made from a whole change, and nothing for NULL.
type changeText func(dst []byte, s *stream, change *row.Change) ([]byte, error)

// fromChanges loads a column for some rows of a run, by calling appendText on each change.
func (r *ChangeReader) fromChanges(v *vector.Vector, run *row.Run, rows []int32, appendText changeText) error {
	for _, at := range rows {
		if err := r.rows.Seek(&r.change, run, at); err != nil {
			return r.Fault(at, err)
		}
		longer, err := appendText(v.Data, r.streamOf(at), &r.change)
		if err != nil {
			return r.Fault(at, err)
		}
		setAppendedOrNull(v, at, longer)
	}
	return nil
}

// Stream returns the stream of a row of the current batch.
func (r *ChangeReader) Stream(at int32) *decoder.Stream { return r.streamOf(at).Stream }

// Change is a row of the current batch, for a caller that reads all its cells itself. It lasts until the
// next call, or until a column is loaded.
func (r *ChangeReader) Change(at int32) (*row.Change, error) {
	if err := r.rows.Seek(&r.change, r.runOf(at), at); err != nil {
		return nil, r.Fault(at, err)
	}
	r.checkChange(r.streamOf(at), &r.change)
	return &r.change, r.takeErr()
}

// Lacks tells whether a row of the current batch may be logged without some column, or with only diffs for it.
func (r *ChangeReader) Lacks(at int32) bool { return !r.runOf(at).Full() }

func (r *ChangeReader) runOf(at int32) *row.Run {
	runs := r.rows.Runs
	return &runs[sort.Search(len(runs), func(i int) bool { return runs[i].End > at })]
}

// Place gives the event and the row_index of a row of the current batch. It takes Scan.NumberRows.
func (r *ChangeReader) Place(at int32) (event decoder.Offset, index uint32) {
	o := r.origins[r.entryOf[at]]
	return r.file.Offset(o.offset), uint32(o.indexOffset + int64(at))
}

// Fault adds to an error the file and the event of a row of the current batch.
func (r *ChangeReader) Fault(at int32, cause error) error {
	return r.file.FaultAt(r.origins[r.entryOf[at]].offset, cause)
}
