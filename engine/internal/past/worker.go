package past

import (
	"context"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// image is a row on its way into the ledger.
type image struct {
	// values has one for each slot.
	values []sqltype.Value
	stage  *stage
	flags  entry
	// partition is the logged id, or -1.
	partition int32
	// at is zero for a row of the base.
	at Moment
}

// mayBeThere tells whether the row can be the one that is there at the bound.
func (m *image) mayBeThere() bool { return (m.flags&departs != 0) == (m.flags&afterBound != 0) }

// worker writes pages of a ledger, on one goroutine.
type worker struct {
	*ledger
	parts  []*page
	enter  func(*worker, *image) error
	logged *loggedReader
	// screen may be nil.
	screen *screen

	ctx   context.Context
	yield func(*vector.Batch) error
	page  *page
	// entries has each entry, its digest and its key. kept has the columns of a page's blocks.
	entries, kept *vector.Buffer
	row           []sqltype.Value
	keptBytes     int
	writer        spill.Writer
	buffers       budget.Reservation
	// sought, unless it is -1, is the index of an entry at which to stop with errSought.
	sought int
}

var errSought = errors.New("the entry has been found")

func (l *ledger) newWorker(parts []*page) *worker {
	two := []sqltype.Type{sqltype.Int64, sqltype.Int64}
	var s *screen
	if l.newScreen != nil {
		s = l.newScreen()
	}
	return &worker{
		ledger: l, parts: parts, enter: l.newEntrant(), screen: s, logged: l.newLoggedReader(s), writer: spill.Writer{Store: l.store}, sought: -1,
		entries: vector.NewBuffer(append(two[:2:2], l.keyTypes...)), kept: vector.NewBuffer(append(l.keptTypes[:len(l.keptTypes):len(l.keptTypes)], two...)),
	}
}

func (w *worker) Close() {
	w.logged.Close()
	w.buffers.Release()
}

// Read implements scan.Reader.
func (w *worker) Read(ctx context.Context, part int, yield func(*vector.Batch) error) (err error) {
	w.ctx, w.yield = ctx, yield
	if w.page = w.parts[part]; w.page == nil {
		err = w.base.read(ctx, w)
	} else {
		err = w.logged.read(ctx, w.page.chunk, func(m *image) error { return w.enter(w, m) })
	}
	if err == nil {
		err = w.flushKept()
	}
	if err == nil {
		err = w.flushEntries()
	}
	return err
}

// turnTo goes on with another page of the base.
func (w *worker) turnTo(p *page) error {
	err := w.flushKept()
	w.page = p
	return err
}

// baseImage is the image to give the rows of the base in.
func (h *history) baseImage() *image {
	m := &image{values: make([]sqltype.Value, len(h.slots)), stage: h.baseStage(), flags: ofBase, partition: -1}
	if h.backwards {
		m.flags |= departs | afterBound
	}
	return m
}

// add makes an entry. If kept is not nil, it has the values to keep, and doubt the slot of one that is unknown.
func (w *worker) add(flags entry, digest int64, key, kept []sqltype.Value, doubt int) error {
	p := w.page
	if p.entries == w.sought {
		return errSought
	}
	if p.entries == 1<<entryBits {
		return errors.New("one compressed transaction has over a billion changes")
	}
	index := int64(p.entries)
	p.entries++
	w.row = append(append(w.row[:0], sqltype.WordValue(int64(p.number)<<(flagBits+entryBits)|index<<flagBits|int64(flags)), sqltype.WordValue(digest)), key...)
	w.entries.AppendRow(w.row)
	if kept != nil {
		for _, v := range kept {
			w.keptBytes += len(v.Text)
		}
		p.hasDoubts = p.hasDoubts || doubt != noDoubt
		w.kept.AppendRow(append(kept, sqltype.WordValue(index), sqltype.WordValue(int64(doubt))))
		if w.kept.Len() >= vector.BatchRows || w.keptBytes >= vector.BatchBytes {
			if err := w.flushKept(); err != nil {
				return err
			}
		}
	}
	if w.entries.Len() >= vector.BatchRows {
		return w.flushEntries()
	}
	return nil
}

func (w *worker) flushKept() (err error) {
	if w.kept.Len() == 0 {
		return nil
	}
	if err = w.buffers.Resize(w.ctx, 2*w.kept.Capacity()+int64(w.logged.Cursor.Memory())); err == nil && w.sought < 0 {
		w.page.blocks, err = w.writer.Write(w.page.blocks, w.kept.Columns, vector.All(w.kept.Len()))
	}
	w.kept.Reset()
	w.keptBytes = 0
	return err
}

func (w *worker) flushEntries() error {
	defer w.entries.Reset()
	if w.entries.Len() == 0 {
		return w.ctx.Err()
	}
	return w.yield(w.entries.Batch())
}

// misfit is the error for an entry that cannot follow the one before it. It names the change that one of them is.
func (l *ledger) misfit(ctx context.Context, e, earlier entry, fault string) error {
	origin := "the logs begin with it empty"
	if l.base != nil {
		origin = "its base is " + l.base.String()
	}
	what := "changes a row that " + fault
	if e&ofBase != 0 {
		e, what = earlier, "leaves a row that does not agree with the base"
	}
	p := l.pages[e.page()]
	if p.chunk == nil {
		return fmt.Errorf("%s has two rows with one key", l.base)
	}
	w := l.newWorker([]*page{{chunk: p.chunk}})
	defer w.Close()
	w.sought = e.index()
	if err := w.Read(ctx, 0, func(*vector.Batch) error { return nil }); !errors.Is(err, errSought) {
		return errors.Join(errors.New("the logs do not fit the base"), err)
	}
	key, _ := w.logged.Change.AppendPrimaryKey([]byte(" "), nil) // The key is only a help.
	return fmt.Errorf("the %s at %s (row_index %d) %s: %s%s; %s. Either a change was made with sql_log_bin=0 or is filtered out of the logs, or the base is not from the place that it records",
		w.logged.kind, decoder.Place{File: p.chunk.File.Name, Position: w.logged.Position}, w.logged.Index, what, l.atBound.Name, string(key), origin)
}
