package pushdown

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
	"github.com/binlogsql/binlogsql/tables"
)

// level tells how often a value changes: one of the tables.Scopes or, above
// those, with each match of one join.
type level int

const perRow = level(tables.PerRow)

// input is a column of the log table, or of a join's built side.
type input struct {
	level  level
	column *tables.Column
	// conversion is set for the column as a DOUBLE. It is the way to that from another input.
	conversion sql.Expression
	// builtColumn is the column's index in the rows of the join that level names.
	builtColumn int
}

// chain is a log table and the nodes above it that pass rows on one at a time,
// flattened: each of its expressions is over inputs.
type chain struct {
	table  *tables.Table
	inputs []input
	// stages[0] is the table's, and each later one a join's.
	stages  []stage
	outputs []sql.Expression
	// members finds the inputs that stand for a JSON path, by the expression's text.
	members map[string]*expression.GetField
}

type stage struct {
	// join's own expressions over the streamed rows are replaced by probes.
	join   *join.Hash
	probes []sql.Expression
	// residual decides whether a built row matches; filters, whether the result is kept.
	residual, filters []sql.Expression
}

// chainOf returns nil unless node and all below it, down to a log table, can be pushed down.
func chainOf(ctx *sql.Context, node sql.Node) *chain {
	var child sql.Node
	switch n := node.(type) {
	case *plan.ResolvedTable:
		return tableChain(n)
	case *plan.TableAlias, *plan.SubqueryAlias, *plan.Filter, *plan.Project:
		child = n.Children()[0]
	case *join.Hash:
		if n.KeepBuilt || n.Shared != nil {
			return nil
		}
		child = n.Streamed
	default:
		return nil
	}
	c := chainOf(ctx, child)
	if c == nil {
		return nil
	}
	ok := true
	switch n := node.(type) {
	case *plan.Filter:
		var conditions []sql.Expression
		conditions, ok = c.rewrite(ctx, expression.SplitConjunction(ctx, n.Expression)...)
		last := &c.stages[len(c.stages)-1]
		last.filters = append(last.filters, conditions...)
	case *plan.Project:
		c.outputs, ok = c.rewrite(ctx, n.Projections...)
	case *join.Hash:
		ok = c.addJoin(ctx, n)
	}
	if !ok {
		return nil
	}
	return c
}

func tableChain(n *plan.ResolvedTable) *chain {
	table, ok := n.UnderlyingTable().(*tables.Table)
	if !ok {
		return nil
	}
	c := &chain{table: table, stages: make([]stage, 1), members: map[string]*expression.GetField{}}
	for _, column := range table.Columns() {
		c.outputs = append(c.outputs, c.addInput(input{level: level(column.Scope), column: column}, column.Name, column.Type))
	}
	return c
}

func (c *chain) addInput(in input, name string, typ sql.Type) *expression.GetField {
	c.inputs = append(c.inputs, in)
	return expression.NewGetField(len(c.inputs)-1, typ, name, true)
}

func (c *chain) addJoin(ctx *sql.Context, n *join.Hash) bool {
	s := stage{join: new(*n)}
	s.join.Match = n.Match.Map(func(p join.Pair) join.Pair {
		s.probes = append(s.probes, p.Streamed)
		p.Streamed = expression.NewGetField(len(s.probes)-1, p.Streamed.Type(ctx), p.Streamed.String(), true)
		return p
	})
	var ok bool
	if s.probes, ok = c.rewrite(ctx, s.probes...); !ok {
		return false
	}
	for i, column := range n.Built.Schema(ctx) {
		c.outputs = append(c.outputs, c.addInput(input{level: perRow + level(len(c.stages)), builtColumn: i}, column.Name, column.Type))
	}
	if n.Residual != nil {
		s.residual, ok = c.rewrite(ctx, expression.SplitConjunction(ctx, n.Residual)...)
	}
	c.stages = append(c.stages, s)
	return ok
}

// unpushable is true for an expression that must be evaluated once for each row,
// in order: one whose value or effect depends on more than its operands.
func unpushable(_ *sql.Context, e sql.Expression) bool {
	if volatile, ok := e.(sql.NonDeterministicExpression); ok && volatile.IsNonDeterministic() {
		return true
	}
	switch e.(type) {
	case *expression.UserVar, *expression.SetField, *function.Sleep:
		return true
	}
	return false
}

// largestExpression stops nested projections from multiplying an expression without bound.
const largestExpression = 10_000

// rewrite turns expressions over the chain's outputs into ones over its inputs.
func (c *chain) rewrite(ctx *sql.Context, exprs ...sql.Expression) ([]sql.Expression, bool) {
	rewritten := make([]sql.Expression, len(exprs))
	for i, e := range exprs {
		if transform.InspectExpr(ctx, e, unpushable) {
			return nil, false
		}
		e, _, err := transform.Expr(ctx, e, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
			switch e := e.(type) {
			case *expression.GetField:
				if e.Index() < 0 || e.Index() >= len(c.outputs) {
					return nil, transform.SameTree, fmt.Errorf("%s is not a column of the row", e)
				}
				return c.outputs[e.Index()], transform.NewTree, nil
			case *expression.Alias:
				return e.Child, transform.NewTree, nil
			}
			return e, transform.SameTree, nil
		})
		size := 0
		if err != nil || transform.InspectExpr(ctx, e, func(*sql.Context, sql.Expression) bool { size++; return size > largestExpression }) {
			return nil, false
		}
		if rewritten[i], err = c.readMembers(ctx, e); err != nil {
			return nil, false
		}
	}
	return rewritten, true
}

// readMembers replaces each constant JSON path into a row image by an input of its own.
func (c *chain) readMembers(ctx *sql.Context, e sql.Expression) (sql.Expression, error) {
	if document, path, unquote, ok := exact.Extraction(e); ok {
		if column := c.columnOf(document); column != nil {
			name := e.String()
			convert := func(text []byte) any { return exact.Extracted(text, unquote) }
			if member := column.Member(path, e.Type(ctx), convert); member != nil && c.members[name] == nil {
				c.members[name] = c.addInput(input{level: perRow, column: member}, name, member.Type)
			}
			if field := c.members[name]; field != nil {
				return field, nil
			}
		}
	}
	children := slices.Clone(e.Children())
	for i, child := range children {
		var err error
		if children[i], err = c.readMembers(ctx, child); err != nil {
			return nil, err
		}
	}
	if len(children) == 0 {
		return e, nil
	}
	e, err := e.WithChildren(ctx, children...)
	if err != nil {
		return nil, err
	}
	return c.readDouble(ctx, e), nil
}

// readDouble replaces the conversion of a member to DOUBLE, which arithmetic and
// comparison with a number ask for, by an input that skips the text in between.
func (c *chain) readDouble(ctx *sql.Context, e sql.Expression) sql.Expression {
	operand, converts := exact.Converted(e)
	if !converts || e.Type(ctx) != types.Float64 || c.columnOf(operand) == nil || c.columnOf(operand).Double == nil {
		return e
	}
	return c.addInput(input{level: perRow, column: c.columnOf(operand), conversion: e}, e.String(), types.Float64)
}

// columnOf returns the log table's column that e is, or nil.
func (c *chain) columnOf(e sql.Expression) *tables.Column {
	if field, ok := e.(*expression.GetField); ok && c.inputs[field.Index()].conversion == nil {
		return c.inputs[field.Index()].column
	}
	return nil
}

// reads lists the inputs of expressions, each once.
func reads(ctx *sql.Context, exprs ...sql.Expression) (inputs []int) {
	for _, e := range exprs {
		transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
			if field, ok := e.(*expression.GetField); ok {
				inputs = append(inputs, field.Index())
			}
			return false
		})
	}
	slices.Sort(inputs)
	return slices.Compact(inputs)
}

func (c *chain) levelOf(inputs []int) (highest level) {
	for _, i := range inputs {
		highest = max(highest, c.inputs[i].level)
	}
	return highest
}
