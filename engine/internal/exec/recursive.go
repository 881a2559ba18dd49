package exec

import (
	"context"
	"fmt"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// recursive is a stream of one part. It runs the next round only when the rows of the last round have
// been read, so a LIMIT above it ends the recursion.
func (r *run) recursive(n *plan.Recursive) *stream {
	read := func(ctx context.Context, _ int, yield yield) error {
		seen := r.newSeenRows(n)
		defer seen.memory.release()
		reader, node, rows := new(spill.Reader), n.Seed, new(spill.Table)
		defer func() { rows.Free() }()
		for round := int64(0); ; round++ {
			if round > n.Of.MaxRounds {
				return fmt.Errorf("the recursive query was stopped after %d rounds: raise cte_max_recursion_depth if it needs more", n.Of.MaxRounds)
			}
			made, err := r.round(ctx, n.Of, node, rows)
			if err == nil && n.Of.Distinct {
				made, err = seen.unseen(ctx, made)
			}
			if err != nil || made.Len() == 0 {
				return err
			}
			rows.Free()
			node, rows = n.Step, made
			if err := readBlocks(ctx, reader, rows.Blocks, yield); err != nil {
				return err
			}
		}
	}
	return &stream{columns: n.Output, parts: 1, newReader: func() scan.Reader { return readFunc(read) }}
}

// round runs the seed or the step of a recursion once, and stores its rows.
func (r *run) round(ctx context.Context, of *plan.Recursion, node plan.Node, previous *spill.Table) (*spill.Table, error) {
	round := &run{Options: r.Options, ctx: ctx, store: r.store, workspaceBytes: r.workspaceBytes, whole: r.whole, recursion: of, previous: previous}
	defer round.close()
	return round.collectInOrder(round.open(node))
}

// seenRows has the keys of all the rows of a recursive UNION so far. Each round needs them, so they stay in memory.
type seenRows struct {
	keys     keyTable
	keyer    *keyer
	memory   *workspace
	appender spill.Appender
	reader   spill.Reader
}

func (r *run) newSeenRows(n *plan.Recursive) *seenRows {
	var in inputs
	key := in.key(ascending(plan.Read(n.Output)), forEquality)
	return &seenRows{keyer: key.newKeyer(), memory: r.newWorkspace(0), appender: spill.Appender{Writer: spill.Writer{Store: r.store}}}
}

// unseen returns the rows that no earlier row equals, and frees the table that it was given.
func (s *seenRows) unseen(ctx context.Context, rows *spill.Table) (*spill.Table, error) {
	defer rows.Free()
	err := readBlocks(ctx, &s.reader, rows.Blocks, func(b *vector.Batch) error {
		keys, err := s.keyer.keys(b, b.Rows)
		if err != nil {
			return err
		}
		_, fresh := s.keys.add(keys, b.Rows)
		if err := s.memory.require(2 * s.keys.size()); err != nil {
			return err
		}
		return s.appender.Append(s.keyer.columns, fresh)
	})
	if err != nil {
		return nil, err
	}
	blocks, err := s.appender.Take()
	fresh := new(spill.Table)
	fresh.Append(blocks...)
	return fresh, err
}
