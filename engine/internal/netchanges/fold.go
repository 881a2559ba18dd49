package netchanges

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// net is all that happened to one key: its first step, and two bits. Nets are in the order of the result as numbers.
type net int64

const (
	// remains tells that the key has a row after its last step.
	remains net = 1
	// fetched tells that the last step is not the first, and that what is needed of its row is in folded.lastRows.
	fetched net = 2
)

// netBits is the number of those flags.
const netBits = 2

func (n net) first() step { return step(n >> netBits) }

// mayBeUnchanged tells that the key has a row both before and after.
func (n net) mayBeUnchanged() bool { return n.first()&finds != 0 && n&remains != 0 }

// leastNet is not above any net whose first change is at a place, and is above all earlier ones.
func leastNet(p place) int64 { return int64(p) << (stepBits + netBits) }

// folded is what the first two passes leave.
type folded struct {
	// nets has one column, in order.
	nets *spill.Table
	// lastRows has a row for each net that is fetched, in order. See lastRowReader.
	lastRows *spill.Table
	// compares tells that some net may be unchanged, and printed is then for its digester.
	compares bool
	printed  []bool
}

// fold makes the first two passes. It returns nil if there is no change.
func (s *netScan) fold(ctx context.Context) (*folded, error) {
	key, err := s.findKey(ctx)
	if key == nil {
		return nil, err
	}
	f := &folder{nets: s.newNumbers(1), lasts: s.newNumbers(2), readsNew: slices.ContainsFunc(s.fields, field.isNew)}
	if err := s.run(ctx, s.stepsByKey(key), f.take); err != nil {
		return nil, err
	}
	f.endKey()
	result := &folded{compares: f.compares}
	if f.compares {
		result.printed = s.printedColumns()
	}
	if result.nets, err = s.inOrder(ctx, f.nets); err != nil {
		return nil, err
	}
	lasts, err := s.inOrder(ctx, f.lasts)
	if err != nil {
		return nil, err
	}
	defer lasts.Free()
	result.lastRows, err = s.sorted(ctx, s.lastRows(lasts, result.printed))
	return result, err
}

// stepsByKey gives each key's steps together and in order, with their number among those.
func (s *netScan) stepsByKey(key *primaryKey) plan.Node {
	sets := s.keySets(key)
	steps := scanOf(&pass{
		columns: columnsOf(append([]sqltype.Type{sqltype.Int64}, key.types(s.logs)...)...), parts: s.Parts(),
		newReader: func() scan.Reader { return s.newStepReader(key, sets) },
	})
	return &plan.Window{
		Input: steps, Partition: plan.Read(steps.Output[1:]), Dropped: plan.SetOf(steps.Output[1:]),
		Calls: []plan.WindowCall{{Column: &expr.Column{Type: sqltype.Uint64}, Call: window.RowNumber()}},
	}
}

// folder folds the result of stepsByKey.
type folder struct {
	decoder vector.Decoder
	// lasts has the place of the last step, and the net, of each net that is fetched.
	nets, lasts        *numbers
	readsNew, compares bool
	// first and last are the current key's steps so far. First is 0 if there are none.
	first, last step
}

func (f *folder) take(chunk exec.Chunk) error {
	f.decoder.Decode(chunk.Bytes)
	steps, numbers := f.decoder.Column(0).Words, f.decoder.Column(1).Words
	for i, word := range steps {
		if numbers[i] == 1 {
			f.endKey()
		}
		if f.last = step(word); f.first == 0 {
			f.first = f.last
		}
		if f.first&finds == 0 && f.last&leaves == 0 {
			f.first = 0 // The row came and went.
		}
	}
	if err := f.nets.flush(); err != nil {
		return err
	}
	return f.lasts.flush()
}

func (f *folder) endKey() {
	if f.first == 0 {
		return
	}
	n := net(f.first) << netBits
	if f.last&leaves != 0 {
		n |= remains
	}
	f.compares = f.compares || n.mayBeUnchanged()
	if f.last != f.first && n&remains != 0 && (f.readsNew || n.mayBeUnchanged()) {
		n |= fetched
		f.lasts.add(int64(f.last.place()), int64(n))
	}
	f.nets.add(int64(n))
	f.first = 0
}
