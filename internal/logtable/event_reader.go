package logtable

import (
	"context"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// eventReader reads a table that has a row for each event, transaction or statement.
type eventReader struct {
	entries
	next func(*decoder.Cursor) bool
}

func (s *Scan) newEventReader(next func(*decoder.Cursor) bool) *eventReader {
	r := &eventReader{next: next}
	r.init(s)
	r.batch.Load = r.loadOwnEntries
	return r
}

// loadOwnEntries loads a field of a batch in which each row is an entry.
func (e *entries) loadOwnEntries(field int, rows []int32) (*vector.Vector, error) {
	return e.loadEntries(&e.fields[field], vector.All(e.batch.Size), rows)
}

func (r *eventReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) (err error) {
	flush := func() error { return r.yieldBatch(len(r.streamOfEntry), yield) }
	for r.begin(ctx, part); err == nil && r.err == nil && r.next(r.cursor); {
		r.logged = nil
		if s := r.ofEvent(); s.wanted && r.scan.mayHold(&r.reading) && r.add(s) && r.full() {
			err = flush()
		}
	}
	return r.end(err, flush)
}

// countReader reads a table of changes for a Counted scan. A row stands for a tally or, where a field
// is PerEvent, for a rows event.
type countReader struct {
	entries
	counts vector.Vector
}

func (s *Scan) newCountReader() *countReader {
	r := new(countReader)
	r.init(s)
	r.batch.Load = func(field int, rows []int32) (*vector.Vector, error) {
		if field == len(r.fields) {
			return &r.counts, nil
		}
		return r.loadOwnEntries(field, rows)
	}
	return r
}

func (r *countReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) (err error) {
	flush := func() error {
		r.counts.Words, r.counts.Tags = r.counts.Words[:len(r.streamOfEntry)], r.counts.Tags[:len(r.streamOfEntry)]
		defer r.counts.Reset(vector.BatchRows, false)
		return r.yieldBatch(len(r.streamOfEntry), yield)
	}
	r.counts.Reset(vector.BatchRows, false)
	for r.begin(ctx, part); err == nil && r.err == nil; {
		s, count := r.next()
		if s == nil {
			break
		}
		for ; s != nil && count > 0 && err == nil; s = s.next {
			r.counts.Words[len(r.streamOfEntry)] = count
			if s.wanted && r.add(s) && r.full() {
				err = flush()
			}
		}
	}
	return r.end(err, flush)
}

// next moves to the next tally or rows event, and counts its wanted rows. The stream is nil at the end of the part.
func (r *countReader) next() (s *stream, count int64) {
	switch c := r.cursor; {
	case r.scan.readsTallies():
		if c.NextTally() {
			if s = r.ofChanges(); s.anyWanted() {
				count = c.Tally().Rows
			}
		}
	case c.NextRows():
		if s = r.ofChanges(); r.wantsRows(s) {
			count = int64(c.RowCount())
		}
	}
	return s, count
}

// wantsRows tells whether the rows event at the cursor may have rows of the result.
func (r *streams) wantsRows(s *stream) bool {
	return s.anyWanted() && (r.scan.table.kind == uncommittedRows) != (r.cursor.Status() == decoder.Committed) && r.scan.mayHold(&r.reading)
}
