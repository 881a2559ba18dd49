package netchanges

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/pass"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// netChange is the outcome of all the steps of one key, packed into an integer:
//
//	first step << 2 | hasLastRow | endsWithRow
//
// Sorting net changes as integers puts them in the log order of their first steps, which is the order of the result.
type netChange int64

const (
	// endsWithRow is set if the key has a row after its last step.
	endsWithRow netChange = 1
	// hasLastRow is set if the key's final row comes from a later change than its first, and the query needs that row.
	// The second pass then stores the row in folded.lastRows.
	hasLastRow netChange = 2
)

// netFlagBits is the number of low bits that the flags take.
const netFlagBits = 2

func (n netChange) firstStep() step { return step(n >> netFlagBits) }

// mayBeUnchanged tells whether the key has a row both before its first step and after its last. If the two rows turn
// out to be equal, the key is left out of the result.
func (n netChange) mayBeUnchanged() bool { return n.firstStep()&rowBefore != 0 && n&endsWithRow != 0 }

// lowestNetAt returns a bound for searching sorted net changes. Those that start at this change or later are not below
// the bound, and those that start earlier are below it.
func lowestNetAt(id changeID) int64 { return int64(id) << (stepFlagBits + netFlagBits) }

// folded is the result of the first two passes, from which the third pass makes the rows.
type folded struct {
	// nets has one column, which holds every netChange in rising order.
	nets *spill.Table
	// lastRows has a row for each netChange with the flag hasLastRow, in the same order. lastRowReader makes the rows.
	lastRows *spill.Table
	// mustCompare tells that some key may be unchanged. Only then is asText set, for the digesters.
	mustCompare bool
	asText      []bool
}

// fold runs the first two passes. It returns nil if the table has no changes.
func (s *netScan) fold(ctx context.Context) (*folded, error) {
	key, err := s.findKey(ctx)
	if key == nil {
		return nil, err
	}
	f := &stepFolder{nets: s.newIntRows(1), lastChanges: s.newIntRows(2), readsNew: slices.ContainsFunc(s.fields, field.isNew)}
	if err := pass.Run(ctx, s.Threads(), s.stepsByKey(key), f.foldBatch); err != nil {
		return nil, err
	}
	f.endKey()
	result := &folded{mustCompare: f.mustCompare}
	if f.mustCompare {
		result.asText = s.columnsHashedAsText()
	}
	if result.nets, err = s.inOrder(ctx, f.nets); err != nil {
		return nil, err
	}
	lastChanges, err := s.inOrder(ctx, f.lastChanges)
	if err != nil {
		return nil, err
	}
	defer lastChanges.Free()
	result.lastRows, err = s.sorted(ctx, s.lastRows(lastChanges, result.asText))
	return result, err
}

// stepsByKey plans a query that returns the steps of each key together, in log order.
func (s *netScan) stepsByKey(key *primaryKey) plan.Node {
	sets := s.keySets(key)
	return pass.ByKey(&pass.Table{
		Types: append([]sqltype.Type{sqltype.Int64}, key.types(s.tableLogs)...), PartCount: s.Parts(),
		Reader: func() scan.Reader { return s.newStepReader(key, sets) },
	}, 1)
}

// stepFolder reads the result of stepsByKey, and folds the steps of each key into a netChange.
type stepFolder struct {
	decoder vector.Decoder
	// nets collects every netChange. lastChanges is the work list of the second pass: for each netChange with the flag
	// hasLastRow, it has the ID of the key's last change and then the netChange.
	nets, lastChanges *intRows
	// readsNew tells that the query reads a new_ column, and mustCompare that some key may be unchanged.
	readsNew, mustCompare bool
	// first and last are the first and the latest step of the current key. first is 0 while the key has no step that
	// counts.
	first, last step
}

func (f *stepFolder) foldBatch(chunk exec.Chunk) error {
	f.decoder.Decode(chunk.Bytes)
	steps, rowNumbers := f.decoder.Column(0).Words, f.decoder.Column(1).Words
	for i, word := range steps {
		if rowNumbers[i] == 1 {
			f.endKey()
		} else if f.last&rowAfter == 0 && step(word)&rowAfter == 0 {
			continue // MySQL 9.6 logs two deletes of a row that its own cascade reaches.
		}
		if f.last = step(word); f.first == 0 {
			f.first = f.last
		}
		if f.first&rowBefore == 0 && f.last&rowAfter == 0 {
			f.first = 0 // The row was inserted and deleted again, so the steps so far cancel out.
		}
	}
	if err := f.nets.flush(); err != nil {
		return err
	}
	return f.lastChanges.flush()
}

// endKey records the netChange of the current key, if it has one.
func (f *stepFolder) endKey() {
	if f.first == 0 || f.first&rowBefore == 0 && f.last&sweptAway != 0 {
		f.first = 0
		return
	}
	n := netChange(f.first) << netFlagBits
	if f.last&(rowAfter|sweptAway) == rowAfter {
		n |= endsWithRow
	}
	f.mustCompare = f.mustCompare || n.mayBeUnchanged()
	if f.last != f.first && n&endsWithRow != 0 && (f.readsNew || n.mayBeUnchanged()) {
		n |= hasLastRow
		f.lastChanges.add(int64(f.last.change()), int64(n))
	}
	f.nets.add(int64(n))
	f.first = 0
}
