package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Partition is engine.Partition.
type Partition struct {
	Schema, Table      string
	Name, Subpartition string
	ID, Epoch          int
}

func (p Partition) String() string {
	text := p.Schema + "." + p.Table
	if p.ID >= 0 {
		return fmt.Sprintf("%s partition %d of epoch %d", text, p.ID, p.Epoch)
	}
	return strings.TrimSpace(text + " " + p.Name + " " + p.Subpartition)
}

// wanted is all that a change is handed on with.
const wanted = decoder.WantColumns | decoder.WantKey | decoder.WantDecimals | decoder.WantPartitions | decoder.WantEpoch

// numbering is what is counted on from step to step and, in a folder, from run to run.
type numbering struct {
	// start is the checkpoint from which epochs are counted. epochs is nil before the first step.
	start  decoder.Checkpoint
	epochs *decoder.Epochs
	// chunks counts those of the steps so far. It is the upper half of the next sequence.
	chunks int64
}

// step is one step of the feed, seen as the table partition_changes.
type step struct {
	*feed.Changes
	columns []*logtable.Column
	epochs  *decoder.Epochs
	// chunks are those with rows, and firstChunk is the number of the first.
	chunks     []*decoder.Chunk
	firstChunk int64
}

func (n *numbering) begin(ctx context.Context, changes *feed.Changes) (_ *step, err error) {
	if n.epochs == nil {
		if n.epochs, err = changes.Snapshot.EpochsAfter(n.start); err != nil {
			return nil, err
		}
	}
	table := logtable.BuiltIn(changes.Statement, "partition_changes")
	s := &step{Changes: changes, columns: table.Declarations(), epochs: n.epochs, firstChunk: n.chunks}
	for _, c := range changes.Snapshot.Chunks() {
		if len(c.Tallies) > 0 {
			s.chunks = append(s.chunks, c)
		}
	}
	n.chunks += int64(len(s.chunks))
	return s, s.warnOfMissing(ctx, table)
}

// warnOfMissing raises the warnings that a scan of the step would begin with.
func (s *step) warnOfMissing(ctx context.Context, table scan.Table) error {
	request := scan.Request{Zone: time.UTC}
	for i, column := range s.columns {
		// A scan would count the epochs from the first log.
		if column.Name != "partition_epoch" {
			request.Fields = append(request.Fields, scan.Field{Column: i})
		}
	}
	if s.Selected != nil {
		// The condition's query has warned of the missing changes that it could have kept.
		request.Conditions = []scan.Condition{{Holds: func([]sqltype.Value) (bool, error) { return false, nil }}}
	}
	opened, err := table.Open(ctx, request)
	if err == nil {
		opened.Close()
	}
	return err
}

// partitionWalker steps through a step's selected changes, with each move as its two halves.
type partitionWalker struct {
	*feed.Walker
	step *step
	view *logtable.ChangeView
	half logtable.Half
	// sequence is the current change's: the number of its chunk, then 32 bits that count within the chunk.
	sequence int64
}

func (s *step) newWalker(needs decoder.Needs) partitionWalker {
	w := s.NewWalker(needs)
	return partitionWalker{Walker: w, step: s, view: logtable.NewChangeView(s.Statement, w.Cursor, &w.Change)}
}

// eachBatch calls visit at the first change of each batch, and visit goes through the others with nextInBatch.
// A batch is an event's changes, or one half of a move, so it lies in one partition.
func (w *partitionWalker) eachBatch(ctx context.Context, part feed.Part, visit func() error) error {
	batch := func(half logtable.Half) error {
		w.half = half
		w.sequence++
		w.view.Enter(half)
		return visit()
	}
	event := func() error {
		if !w.Cursor.Stream.Moves() {
			if !w.NextSelected() {
				return nil
			}
			return batch(logtable.Whole)
		}
		for w.NextSelected() {
			if err := batch(logtable.MoveOut); err != nil {
				return err
			}
			if err := batch(logtable.MoveIn); err != nil {
				return err
			}
		}
		return nil
	}
	for i, chunk := range part.Chunks {
		if selected := w.step.Selected; selected != nil && selected.Count(chunk) == 0 {
			continue
		}
		w.sequence = (w.step.firstChunk+int64(part.First+i))<<32 - 1
		if err := w.EachEvent(ctx, chunk, event); err != nil {
			return err
		}
	}
	return nil
}

func (w *partitionWalker) nextInBatch() bool {
	if w.half != logtable.Whole || !w.NextSelected() {
		return false
	}
	w.sequence++
	return true
}

// value reads a column that is constant in the current batch. The value is the caller's to keep.
func (w *partitionWalker) value(name string) (sqltype.Value, error) {
	columns := w.step.columns
	v, err := w.view.Value(columns[slices.IndexFunc(columns, func(c *logtable.Column) bool { return c.Name == name })])
	return v.Clone(), err
}

// partition is that of the current batch.
func (w *partitionWalker) partition() (Partition, error) {
	name, nameErr := w.value("partition_name")
	subpartition, subpartitionErr := w.value("subpartition_name")
	id, idErr := w.value("partition_id")
	table := w.Cursor.Stream.Table
	p := Partition{table.Schema, table.Name, name.Text, subpartition.Text, -1, -1}
	if name.IsNull() && !id.IsNull() {
		p.ID, p.Epoch = int(id.Word), w.epoch()
	}
	return p, cmp.Or(nameErr, subpartitionErr, idErr)
}

// epoch is that of the current batch as the first run counted, or -1.
func (w *partitionWalker) epoch() int {
	if stream := w.Cursor.Stream; stream.Partition >= 0 {
		return w.step.epochs.Of(stream)
	}
	return -1
}

// perStream keeps something for each stream of one walker, and for each half of its moves.
type perStream[T any] []struct {
	stream *decoder.Stream
	kept   [logtable.MoveIn + 1]*T
}

// current returns the place for the walker's batch. It holds nil at first.
func (p *perStream[T]) current(w *partitionWalker) **T {
	stream := w.Cursor.Stream
	if stream.Slot >= len(*p) {
		*p = append(*p, make(perStream[T], stream.Slot+1-len(*p))...)
	}
	entry := &(*p)[stream.Slot]
	if entry.stream != stream {
		entry.stream = stream
		clear(entry.kept[:])
	}
	return &entry.kept[w.half]
}
