package subquery

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// pairing is a Lookup turned inside out. It streams the child, and yields each
// row once for every enclosing row that would look it up. While the nodes
// above work on that row, the frame holds the enclosing one.
type pairing struct {
	unary
	lookup *Lookup
	batch  *batch
}

func (p *pairing) String() string {
	return tuple.Describe(p.lookup.title("PairWithOuterRows"), p.child)
}

func (p *pairing) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	changed := *p
	changed.child = children[0]
	return &changed, nil
}

func (p *pairing) BuildRowIter(_ *sql.Context, b sql.NodeExecBuilder, _ sql.Row) (sql.RowIter, error) {
	return tuple.Blocking(func(ctx *sql.Context, account *budget.Account) (sql.RowIter, error) {
		match := p.lookup.match.Mirror().Map(func(pair join.Pair) join.Pair {
			pair.Built = overOuterRow(ctx, pair.Built)
			return pair
		})
		table, err := join.NewTable(ctx, p.batch.state.outerRows, match, account)
		if err != nil {
			return nil, err
		}
		rows, err := b.Build(ctx, p.child, nil)
		return &pairs{node: p, RowIter: rows, table: table, cursor: table.NewCursor()}, err
	}), nil
}

// overOuterRow makes an expression read its argument where it read the frame.
func overOuterRow(ctx *sql.Context, e sql.Expression) sql.Expression {
	// The types stay the same, so rebuilding the parents cannot fail.
	e, _, _ = transform.Expr(ctx, e, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		if field, ok := e.(*Field); ok {
			return field.Column, transform.NewTree, nil
		}
		return e, transform.SameTree, nil
	})
	return e
}

type pairs struct {
	sql.RowIter
	node   *pairing
	table  *join.Table
	cursor *join.Cursor
	row    sql.Row
	watch  tuple.Watch
}

func (p *pairs) Next(ctx *sql.Context) (sql.Row, error) {
	for {
		i, err := p.cursor.Next()
		holds := false
		switch {
		case err != nil:
		case i >= 0:
			p.node.batch.outer.Frame.row = p.table.Rows[i]
			holds, err = tuple.Holds(ctx, p.node.lookup.residual, p.row)
		default:
			if p.row, err = p.RowIter.Next(ctx); err == nil {
				err = p.cursor.Seek(ctx, p.row)
			}
		}
		if err == nil {
			err = p.watch.Check(ctx)
		}
		if holds || err != nil {
			return p.row, err
		}
	}
}
