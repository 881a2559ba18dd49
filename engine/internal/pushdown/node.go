package pushdown

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/tables"
)

// scanNode is a parallel scan. It gives the chain's outputs or, with grouping, their groups.
type scanNode struct {
	*chain
	schema   sql.Schema
	grouping *aggregate.Plan
	leading  *leading
	// plan is set for EXPLAIN.
	plan string
}

func (n *scanNode) Resolved() bool                 { return true }
func (n *scanNode) IsReadOnly() bool               { return true }
func (n *scanNode) Children() []sql.Node           { return nil }
func (n *scanNode) Schema(*sql.Context) sql.Schema { return n.schema }
func (n *scanNode) String() string                 { return n.plan }

func (n *scanNode) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return n, nil }

func (n *scanNode) BuildRowIter(_ *sql.Context, b sql.NodeExecBuilder, _ sql.Row) (sql.RowIter, error) {
	if n.grouping == nil {
		return &rowIter{node: n, builder: b}, nil
	}
	return tuple.Blocking(func(ctx *sql.Context, account *budget.Account) (sql.RowIter, error) {
		run, err := n.start(ctx, b, account)
		if err != nil {
			return nil, err
		}
		return run.group(ctx)
	}), nil
}

// expressions lists all that the scan evaluates.
func (n *scanNode) expressions() []sql.Expression {
	all := slices.Clone(n.outputs)
	for _, s := range n.stages {
		all = slices.Concat(all, s.probes, s.residual, s.filters)
	}
	if n.grouping != nil {
		all = append(all, n.grouping.Keys...)
	}
	if n.leading != nil {
		all = append(all, n.leading.keys...)
	}
	return all
}

// depth is the finest scope among the columns that the scan reads. Rows that
// leave the scan need their order, which tallies do not have.
func (n *scanNode) depth(columns []*tables.Column) tables.Scope {
	depth := tables.PerStream
	if n.grouping == nil {
		depth = tables.PerEvent
	}
	for _, column := range columns {
		depth = max(depth, column.Scope)
	}
	return depth
}

func (n *scanNode) explained(ctx *sql.Context) (sql.Node, error) {
	run, err := n.prepare(ctx)
	if err != nil {
		return nil, err
	}
	lines := []string{
		fmt.Sprintf("reads %s", [...]string{"the summaries' tallies", "events, without decoding rows", "rows"}[run.depth]),
	}
	if !n.table.Streamed() {
		lines[0] = "reads the summaries"
	} else {
		lines = append(lines, fmt.Sprintf("chunks: %d of %d, the rest skipped", len(run.parts), run.scan.Chunks()))
	}
	list := func(title string, exprs []sql.Expression) {
		texts := make([]string, len(exprs))
		for i, e := range exprs {
			texts[i] = e.String()
		}
		if len(texts) > 0 {
			lines = append(lines, title+": "+strings.Join(texts, ", "))
		}
	}
	for _, s := range n.stages {
		if s.join != nil {
			built, err := Explain(ctx, s.join.Built)
			if err != nil {
				return nil, err
			}
			lines = append(lines, tuple.Describe("HashJoin("+s.join.Match.String()+"; holds this side)", built))
		}
		list("join condition", s.residual)
		for _, filter := range s.filters {
			list("filter for each "+[...]string{"stream", "event", "row"}[min(n.levelOf(reads(ctx, filter)), perRow)], []sql.Expression{filter})
		}
	}
	if n.grouping != nil {
		list("group by", n.grouping.Keys)
	}
	if n.leading != nil {
		list(fmt.Sprintf("keep what can be among the first %d by", n.leading.count), n.leading.keys)
	}
	list("select", n.outputs)
	printer := sql.NewTreePrinter()
	_ = printer.WriteNode("ParallelScan(%s)", n.table.Name()) // The printer fails only when used out of order.
	_ = printer.WriteChildren(lines...)
	return &scanNode{chain: n.chain, schema: n.schema, plan: printer.String()}, nil
}
