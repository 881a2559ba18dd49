package subquery

import (
	"fmt"
	"io"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// Lookup is a filter over a child that is the same at every run. It reads and
// indexes the child once, and holds it until the query ends.
type Lookup struct {
	unary
	// match's streamed expressions read only enclosing rows.
	match    join.Match
	residual sql.Expression
	table    **join.Table // shared by the node's copies
}

// NewLookup returns the node. With no match and no residual it only keeps the rows.
func NewLookup(child sql.Node, match join.Match, residual sql.Expression) *Lookup {
	return &Lookup{unary: unary{child}, match: match, residual: residual, table: new(*join.Table)}
}

func (l *Lookup) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	changed := *l
	changed.child = children[0]
	return &changed, nil
}

func (l *Lookup) String() string { return tuple.Describe(l.title("ReadOnce"), l.child) }

func (l *Lookup) title(name string) string {
	if l.residual == nil {
		return fmt.Sprintf("%s(%s)", name, l.match)
	}
	return fmt.Sprintf("%s(%s; tests %s)", name, l.match, l.residual)
}

func (l *Lookup) load(ctx *sql.Context, b sql.NodeExecBuilder) (*join.Table, error) {
	side := join.Hash{Built: l.child, Match: l.match, Shared: l.table}
	return side.Table(ctx, b, new(budget.Account))
}

func (l *Lookup) BuildRowIter(_ *sql.Context, b sql.NodeExecBuilder, _ sql.Row) (sql.RowIter, error) {
	return &found{node: l, builder: b}, nil
}

type found struct {
	node    *Lookup
	builder sql.NodeExecBuilder
	table   *join.Table
	cursor  *join.Cursor
	watch   tuple.Watch
}

func (f *found) Next(ctx *sql.Context) (_ sql.Row, err error) {
	if f.cursor == nil {
		if f.table, err = f.node.load(ctx, f.builder); err != nil {
			return nil, err
		}
		f.cursor = f.table.NewCursor()
		err = f.cursor.Seek(ctx, nil)
		f.watch-- // Short runs are many, so each starts with a check.
	}
	for err == nil {
		var i int
		if err = f.watch.Check(ctx); err != nil {
			break
		}
		if i, err = f.cursor.Next(); err != nil {
			break
		}
		if i < 0 {
			return nil, io.EOF
		}
		var holds bool
		if holds, err = tuple.Holds(ctx, f.node.residual, f.table.Rows[i]); holds {
			return f.table.Rows[i], err
		}
	}
	return nil, err
}

func (f *found) Close(*sql.Context) error { return nil }
