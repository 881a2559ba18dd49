package subquery

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/fault"
)

// Lateral is a join that runs Right for each row of Left, which Frame holds meanwhile.
type Lateral struct {
	Left, Right sql.Node
	Frame       *Frame
	Condition   sql.Expression // over the joined row, or nil
	KeepLeft    bool
}

func (l *Lateral) Resolved() bool       { return true }
func (l *Lateral) IsReadOnly() bool     { return true }
func (l *Lateral) Children() []sql.Node { return []sql.Node{l.Left, l.Right} }

func (l *Lateral) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	changed := *l
	changed.Left, changed.Right = children[0], children[1]
	return &changed, nil
}

func (l *Lateral) Schema(ctx *sql.Context) sql.Schema {
	return slices.Concat(l.Left.Schema(ctx), join.Padded(l.Right.Schema(ctx), l.KeepLeft))
}

func (l *Lateral) String() string {
	if l.Condition == nil {
		return tuple.Describe("LateralJoin", l.Left, l.Right)
	}
	return tuple.Describe(fmt.Sprintf("LateralJoin(%s)", l.Condition), l.Left, l.Right)
}

func (l *Lateral) BuildRowIter(ctx *sql.Context, b sql.NodeExecBuilder, _ sql.Row) (_ sql.RowIter, err error) {
	it := &lateralRows{node: l, builder: b, padding: make(sql.Row, len(l.Right.Schema(ctx)))}
	if l.Condition != nil {
		it.condition = exact.Compile(ctx, l.Condition)
	}
	it.left, err = b.Build(ctx, l.Left, nil)
	return it, err
}

type lateralRows struct {
	node         *Lateral
	builder      sql.NodeExecBuilder
	condition    sql.Expression
	left, right  sql.RowIter
	row, padding sql.Row
	matched      bool
	watch        tuple.Watch
}

func (it *lateralRows) Next(ctx *sql.Context) (_ sql.Row, err error) {
	for {
		if err := it.watch.Check(ctx); err != nil {
			return nil, err
		}
		if it.right == nil {
			if it.row, err = it.left.Next(ctx); err != nil {
				return nil, err
			}
			it.node.Frame.row, it.matched = it.row, false
			right, err := it.builder.Build(ctx, it.node.Right, nil)
			if err != nil {
				return nil, err
			}
			it.right = right
		}
		row, err := it.right.Next(ctx)
		if fault.Ended(err) {
			if err := it.closeRight(ctx); err != nil || it.node.KeepLeft && !it.matched {
				return slices.Concat(it.row, it.padding), err
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		joined := slices.Concat(it.row, row)
		if holds, err := tuple.Holds(ctx, it.condition, joined); holds || err != nil {
			it.matched = true
			return joined, err
		}
	}
}

func (it *lateralRows) closeRight(ctx *sql.Context) error {
	right := it.right
	if it.right = nil; right == nil {
		return nil
	}
	return right.Close(ctx)
}

func (it *lateralRows) Close(ctx *sql.Context) error {
	return errors.Join(it.closeRight(ctx), it.left.Close(ctx))
}
