package replay

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// smallStepBytes is the largest step that is applied in one transaction together with its checkpoint.
// With --follow, most steps are that small.
const smallStepBytes = 256 << 10

// segment is the changes between two statements.
type segment struct {
	*step
	*plan
	// to is nil for the step's last.
	from decoder.Offset
	to   *decoder.Offset
	// mappings are shared by the lanes, under the step's mutex.
	mappings   map[mappingKey]*apply.Mapping
	batchBytes int
}

// applySegment applies the changes up to an offset, or to the step's end, and waits for all lanes.
func (s *step) applySegment(ctx context.Context, to *decoder.Offset) (err error) {
	g := &segment{step: s, from: s.from, to: to, mappings: map[mappingKey]*apply.Mapping{}}
	var chunks []*decoder.Chunk
	for _, c := range s.ahead {
		if to != nil && c.File.Offset(c.Start).Compare(*to) >= 0 {
			break
		}
		if s.Selected == nil || s.Selected.Count(c) > 0 || s.departing != nil && s.departing.Count(c) > 0 {
			chunks = append(chunks, c)
		}
	}
	if to != nil {
		s.passTo(*to)
	}
	lanes := s.Lanes
	if s.isSmall() {
		lanes = 1
	}
	if g.plan, err = s.makePlan(chunks, lanes); err != nil {
		return err
	}
	g.batchBytes = int(min(max(budget.Limit(ctx)/int64(32*lanes), 16<<10), 1<<20))
	group, ctx := errgroup.WithContext(ctx)
	for number := range g.lanes {
		group.Go(func() error { return (&lane{segment: g, number: number, marks: map[string]string{}}).run(ctx, chunks) })
	}
	return group.Wait()
}

// isSmall goes by the step's chunks, of which the first may begin earlier.
func (s *step) isSmall() bool {
	from, bytes := s.checkpoint.reached[0], int64(0)
	for _, c := range s.Snapshot.Chunks() {
		start := c.Start
		if c.File.Number == from.Number {
			start = min(max(start, from.Position), c.End)
		}
		if bytes += c.End - start; bytes > smallStepBytes {
			return false
		}
	}
	return true
}

// lane writes some of a segment's units.
type lane struct {
	*segment
	number int
	writer *apply.Writer
	// marks and changes are those of the open transaction.
	marks   map[string]string
	changes int64
}

func (l *lane) run(ctx context.Context, chunks []*decoder.Chunk) error {
	cursor := l.Snapshot.NewCursor(decoder.Needs{})
	chunks = slices.DeleteFunc(slices.Clone(chunks), func(c *decoder.Chunk) bool {
		cursor.Reset(c)
		return !cursor.AnyStream(func() bool {
			from, to := unitsOf(cursor.Stream)
			return l.seats[from].lane == l.number || l.seats[to].lane == l.number
		})
	})
	cursor.Close()
	// One worker makes the next batch while the server takes this one.
	logs := l.Logs
	if logs.Threads = 1; l.number > 0 {
		logs.Progress = nil
	}
	const copies = 4 // A batch's, on its way into a packet.
	err := feed.Walk(ctx, logs, feed.Pass[*piece]{
		Chunks: chunks, PartBytes: stepBytes, WorkerBytes: copies * int64(l.batchBytes), OutputBytes: int64(l.batchBytes), OutputsPerPart: 1,
		NewWorker: func() feed.Worker[*piece] { return l.newReader(len(chunks)) },
		Take:      func(_ feed.Part, p *piece) error { return l.write(p) },
	})
	if err == nil && len(l.marks) > 0 {
		err = l.commit(l.to == nil && l.lanes == 1)
	}
	return err
}

// write keeps each source transaction whole if the lane is alone. Only the next batch shows that one has ended.
func (l *lane) write(p *piece) error {
	if len(l.marks) > 0 && p.beginsTransaction {
		if err := l.commit(false); err != nil {
			return err
		}
	}
	if len(l.marks) == 0 {
		if err := l.begin(); err != nil {
			return l.Target.Explain(err)
		}
	}
	for part, m := range p.marks {
		l.marks[part] = encode(m)
	}
	l.changes += p.changes
	err := l.writer.Write(&p.batch)
	if _, isRow := errors.AsType[*apply.RowError](err); isRow {
		return fmt.Errorf("%w\nmend the target, or leave that change out, and replay goes on from there", err)
	} else if err != nil {
		return l.Target.Explain(err)
	}
	if l.lanes > 1 {
		return l.commit(false)
	}
	return nil
}

func (l *lane) begin() (err error) {
	if l.writers[l.number] == nil {
		if l.writers[l.number], err = l.target.NewWriter(l.sessions); err != nil {
			return err
		}
	}
	l.writer = l.writers[l.number]
	return l.writer.Begin()
}

// commit stores the lane's marks or, if it has finished the step, that step's checkpoint.
func (l *lane) commit(finishes bool) error {
	l.mutex.Lock()
	var statements string
	var err error
	if finishes {
		statements = l.checkpoint.finishing(l.Until)
	} else {
		statements, err = l.checkpoint.put(l.marks), l.checkpoint.storeStart()
	}
	l.mutex.Unlock()
	if err == nil {
		err = l.checkpoint.commit(l.writer, statements)
	}
	if err != nil {
		return l.Target.Explain(err)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.Result.Changes, l.wrote, l.isFinished = l.Result.Changes+l.changes, true, finishes
	l.changes = 0
	clear(l.marks)
	return nil
}
