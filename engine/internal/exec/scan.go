package exec

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func (r *run) scan(n *plan.Scan, sent []sentKeys) (*stream, error) {
	request := n.Request(r.Env)
	for _, keys := range sent {
		condition, useful, err := r.conditionOf(keys, n)
		if err != nil {
			return nil, err
		}
		if useful {
			request.Conditions = append(request.Conditions, condition)
		}
	}
	opened, err := n.Table.Open(r.ctx, request)
	if err != nil {
		return nil, err
	}
	r.onClose(opened.Close)
	s := &stream{columns: n.Columns(), parts: opened.Parts(), newReader: opened.NewReader}
	s.span = func(part int, column *expr.Column) (least, most int64, known bool) {
		if field := slices.Index(n.Output, column); field >= 0 {
			return opened.Span(part, field)
		}
		return 0, 0, false
	}
	var untested []*expr.Expr
	for i, condition := range n.Conditions {
		if !opened.Applies(i) {
			untested = append(untested, condition)
		}
	}
	if s = filter(s, untested); n.Backwards {
		return r.backwards(s), nil
	}
	return s, nil
}

// backwards gives the last part first. It keeps a part's rows, and then gives them in reverse.
func (r *run) backwards(input *stream) *stream {
	s := input.wrap(func(forwards scan.Reader) readFunc {
		writer, reader := &spill.Writer{Store: r.store}, new(spill.Reader)
		var reversed []int32
		return func(ctx context.Context, part int, yield yield) error {
			var batches [][]*spill.Block
			err := forwards.Read(ctx, input.parts-1-part, func(b *vector.Batch) error {
				columns, err := b.Columns(len(input.columns))
				if err != nil {
					return err
				}
				reversed = append(reversed[:0], b.Rows...)
				slices.Reverse(reversed)
				blocks, err := writer.Write(nil, columns, reversed)
				batches = append(batches, blocks)
				return err
			})
			slices.Reverse(batches)
			blocks := slices.Concat(batches...)
			defer free(blocks)
			if err != nil {
				return err
			}
			return readBlocks(ctx, reader, blocks, yield)
		}
	})
	s.span = nil
	return s
}

// sentKeys are the values that an expression of a join's streamed side must have, to find a match.
type sentKeys struct {
	key *expr.Expr
	// values is false if there are more than limit.
	values func(limit int) ([]sqltype.Value, bool, error)
}

// The most keys that are worth sending to a table.
const (
	mostKeys       = 2000
	mostRemoteKeys = 100_000
)

// sentThrough puts keys in terms of a projection's input.
func sentThrough(sent []sentKeys, items []plan.Item) (below []sentKeys) {
	passed := map[*expr.Column]*expr.Expr{}
	for _, item := range items {
		// A constant must not take a column's place: NULL padding from a join above is no value of it.
		if item.Expr.Op == expr.OpColumn {
			passed[item.Column] = item.Expr
		}
	}
	for _, keys := range sent {
		if !slices.ContainsFunc(expr.Reads(keys.key), func(c *expr.Column) bool { return passed[c] == nil }) {
			keys.key = keys.key.Replace(func(part *expr.Expr) *expr.Expr { return passed[part.Column] })
			below = append(below, keys)
		}
	}
	return below
}

func (r *run) conditionOf(keys sentKeys, n *plan.Scan) (_ scan.Condition, useful bool, _ error) {
	if _, understood := r.Env.ImpliedByValues(keys.key, nil); !understood || !plan.SetOf(n.Output).Covers(keys.key) {
		return scan.Condition{}, false, nil
	}
	limit := mostKeys
	if n.Remote {
		limit = mostRemoteKeys
	}
	values, few, err := keys.values(limit)
	if !few || err != nil {
		return scan.Condition{}, false, err
	}
	implied, useful := r.Env.ImpliedByValues(keys.key, values)
	restriction := n.Restriction(implied)
	return scan.Condition{
		Fields: []int{restriction.Field}, Implies: []scan.Restriction{restriction},
		Holds: func([]sqltype.Value) (bool, error) { return true, nil }, // The join tests the rows.
	}, useful, nil
}
