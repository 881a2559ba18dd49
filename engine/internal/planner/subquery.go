package planner

import (
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// needsJoin tells whether an expression is a subquery whose value can differ from row to row.
func needsJoin(e *expr.Expr) bool {
	if e.Op != expr.OpSubquery {
		return false
	}
	kind := e.Query.(*plan.Subquery).Kind
	return len(e.Args) > 0 || kind == plan.Any || kind == plan.Scalar && e.Volatile
}

// joinSubqueries replaces the subqueries in a node's expressions by columns, which joins beneath the node give.
// A subquery that has one value for all rows is only planned, and left for the executor to run first.
func (p *planner) joinSubqueries(node plan.Node) plan.Node {
	if !slices.ContainsFunc(plan.Exprs(node), (*expr.Expr).HasSubquery) {
		return node
	}
	var result plan.Node
	switch n := node.(type) {
	case *plan.Join:
		result = p.joinSubqueriesOfJoin(n)
	case *plan.Filter:
		result = p.joinSubqueriesOfFilter(n.Input, n.Conditions)
	default:
		j := &subqueryJoiner{planner: p, input: plan.Inputs(node)[0]}
		result = plan.MapInputs(plan.MapExprs(node, j.replace), func(plan.Node) plan.Node { return j.input })
	}
	return withColumns(result, node.Columns())
}

func (p *planner) joinSubqueriesOfFilter(input plan.Node, conditions []*expr.Expr) plan.Node {
	conditions = conjuncts(conditions)
	joined := extract(&conditions, func(e *expr.Expr) bool { return e.Contains(needsJoin) })
	j := &subqueryJoiner{planner: p}
	for i := range conditions {
		conditions[i] = j.replace(conditions[i])
	}
	j.input = filtered(input, conditions...)
	for _, condition := range joined {
		kind, subquery := plan.Semi, condition
		if condition.Name == "not" {
			kind, subquery = plan.Anti, condition.Args[0]
		}
		// NOT IN is no anti join: it also drops the rows for which IN is NULL.
		if q, ok := subquery.Query.(*plan.Subquery); ok && (q.Kind == plan.Exists || q.Kind == plan.Any && kind == plan.Semi) {
			rows, tests := j.bind(subquery)
			j.input = &plan.Join{Kind: kind, Left: j.input, Right: rows, Conditions: tests}
		} else {
			condition = j.replace(condition)
			j.input = filtered(j.input, condition)
		}
	}
	return j.input
}

func (p *planner) joinSubqueriesOfJoin(n *plan.Join) plan.Node {
	join := *n
	join.Conditions = conjuncts(n.Conditions)
	left, right := &subqueryJoiner{planner: p, input: n.Left}, &subqueryJoiner{planner: p, input: n.Right}
	leftColumns, rightColumns := plan.SetOf(n.Left.Columns()), plan.SetOf(n.Right.Columns())
	ofBoth := extract(&join.Conditions, func(e *expr.Expr) bool {
		return e.Contains(func(part *expr.Expr) bool {
			return needsJoin(part) && leftColumns.Touches(part) && rightColumns.Touches(part)
		})
	})
	for i, condition := range join.Conditions {
		join.Conditions[i] = condition.Replace(func(part *expr.Expr) *expr.Expr {
			switch {
			case part.Op != expr.OpSubquery:
				return nil
			case rightColumns.Touches(part):
				return right.replace(part)
			}
			return left.replace(part)
		})
	}
	join.Left, join.Right = left.input, right.input
	switch {
	case ofBoth == nil:
	case n.Kind == plan.Inner:
		return p.joinSubqueriesOfFilter(&join, ofBoth)
	case n.Kind == plan.Full:
		p.fail(errors.New("a subquery in the ON of a FULL JOIN cannot read both sides: use a LEFT JOIN, and UNION ALL for the other rows"))
	default: // The join becomes lateral.
		join.Right, join.Conditions = p.joinSubqueriesOfFilter(filtered(join.Right, join.Conditions...), ofBoth), nil
	}
	return &join
}

// subqueryJoiner turns the subqueries of one node into joins, which it stacks on that node's input.
type subqueryJoiner struct {
	*planner
	input plan.Node
	// done has each subquery so far, and its value.
	done [][2]*expr.Expr
}

func (j *subqueryJoiner) replace(e *expr.Expr) *expr.Expr {
	return e.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.OpSubquery {
			return nil
		}
		for _, done := range j.done {
			if done[0] == part || expr.Equal(done[0], part) {
				return done[1]
			}
		}
		value := j.valueOf(part)
		j.done = append(j.done, [2]*expr.Expr{part, value})
		return value
	})
}

func (j *subqueryJoiner) valueOf(e *expr.Expr) *expr.Expr {
	q := e.Query.(*plan.Subquery)
	if !needsJoin(e) {
		return j.planned(e, q)
	}
	rows, tests := j.bind(e)
	switch q.Kind {
	case plan.Exists:
		return j.exists(rows)
	case plan.Any:
		return j.any(rows, tests)
	}
	if project, ok := rows.(*plan.Project); ok && isOneRow(project.Input) {
		return project.Items[0].Expr
	}
	if e.Volatile { // It must run for each row, so it is made to depend on the row's number.
		var number *expr.Expr
		j.input, number = numbered(j.input, nil, nil)
		rows = dependOn(rows, number)
	}
	return j.scalar(rows)
}

// planned lowers a subquery that has one value for all rows. It limits the rows to as many as decide that
// value: one for EXISTS, and two for a scalar, since a second row is an error.
func (j *subqueryJoiner) planned(e *expr.Expr, q *plan.Subquery) *expr.Expr {
	rows := &plan.Limit{Input: q.Plan, Count: 2}
	if q.Kind == plan.Exists {
		rows = &plan.Limit{Input: forExistence(q.Plan), Count: 1}
	}
	own := &plan.Subquery{Kind: q.Kind, Plan: j.lower(rows)}
	j.subqueries = append(j.subqueries, own)
	e = new(*e)
	e.Query, e.Volatile = own, false
	return e
}

// bind returns a subquery's plan and tests, reading the input's columns in place of their parameters.
func (j *subqueryJoiner) bind(e *expr.Expr) (rows plan.Node, tests []*expr.Expr) {
	q, arguments := e.Query.(*plan.Subquery), substitution{}
	for i, argument := range e.Args {
		if argument = j.replace(argument); argument.Op != expr.OpColumn {
			item := plan.Compute(argument.String(), argument)
			j.input, argument = plan.Extend(j.input, item), item.Column.Read()
		}
		arguments[q.Parameters[i]] = argument
	}
	for _, test := range q.Tests {
		tests = append(tests, arguments.apply(test))
	}
	if rows = q.Plan; q.Kind == plan.Exists {
		rows = forExistence(rows)
	}
	return j.lower(mapAllExprs(rows, arguments.apply)), tests
}

// forExistence drops what has no bearing on whether there is a row.
func forExistence(node plan.Node) plan.Node {
	switch n := node.(type) {
	case *plan.Project, *plan.Sort, *plan.Window:
		return forExistence(plan.Inputs(n)[0])
	case *plan.Limit:
		if n.Offset == 0 && n.Count > 0 {
			return forExistence(n.Input)
		}
	case *plan.Group:
		if len(n.Keys) > 0 {
			return forExistence(n.Input)
		}
	}
	return &plan.Project{Input: node}
}

// exists is whether any of the rows meets the conditions.
func (j *subqueryJoiner) exists(rows plan.Node, conditions ...*expr.Expr) *expr.Expr {
	if own := plan.SetOf(rows.Columns()); len(plan.OuterReads(rows)) == 0 && !slices.ContainsFunc(conditions, func(e *expr.Expr) bool { return !own.Covers(e) }) {
		rows, conditions = &plan.Limit{Input: filtered(rows, conditions...), Count: 1}, nil
	}
	mark := &expr.Column{Name: "found", Type: sqltype.Boolean}
	j.input = &plan.Join{Kind: plan.Mark, Left: j.input, Right: rows, Conditions: conditions, Mark: mark}
	return mark.Read()
}

// any is the value of IN or ANY. It is true if a row passes all the tests. Otherwise it is NULL if some row
// fails none of them, which needs a NULL either in that row or among the operands. Those three cases are
// separate joins, so that each can be a hash join.
func (j *subqueryJoiner) any(rows plan.Node, tests []*expr.Expr) *expr.Expr {
	if len(plan.OuterReads(rows)) == 0 {
		rows = j.share(rows)
	}
	own := plan.SetOf(rows.Columns())
	var notFalse, rowHasNull, operandIsNull []*expr.Expr
	for _, test := range tests {
		notFalse = append(notFalse, expr.IsNotFalse(test))
		c, ok := test.Comparison()
		if ok && own.Touches(c.Left) {
			c.Left, c.Right = c.Right, c.Left
		}
		if ok && !own.Touches(c.Left) {
			operandIsNull, rowHasNull = append(operandIsNull, expr.IsNull(c.Left)), append(rowHasNull, expr.IsNull(c.Right))
		}
	}
	var unknown *expr.Expr
	switch {
	case len(rowHasNull) < len(tests):
		unknown = j.exists(rows, notFalse...)
	case len(tests) == 1:
		unknown = expr.Or(j.exists(rows, rowHasNull[0]), expr.And(operandIsNull[0], j.exists(rows)))
	default:
		// The second join has a key that only operands with a NULL match, so the others skip it.
		flagged := plan.Compute("true", expr.Bool(true))
		hasNull := expr.Compare("=", expr.Or(operandIsNull...), flagged.Column.Read())
		unknown = expr.Or(j.exists(filtered(rows, expr.Or(rowHasNull...)), notFalse...), j.exists(plan.Extend(rows, flagged), append(notFalse, hasNull)...))
	}
	return expr.Case(sqltype.Boolean, j.exists(rows, tests...), expr.Bool(true), unknown, expr.Null(sqltype.Boolean), expr.Bool(false))
}

// scalar is the value of the one row. More rows are an error only where the value is used.
func (j *subqueryJoiner) scalar(rows plan.Node) *expr.Expr {
	column := rows.Columns()[0]
	value := plan.Compute(column.Name, column.Read())
	if hasAtMostOneRow(rows) {
		j.input = &plan.Join{Kind: plan.Left, Left: j.input, Right: &plan.Project{Input: rows, Items: []plan.Item{value}}}
		return value.Column.Read()
	}
	count := aggregated("rows", aggregate.CountRows())
	j.input = &plan.Join{Kind: plan.Left, Left: j.input, Right: &plan.Group{Input: rows, Firsts: []plan.Item{value}, Aggregates: []plan.Aggregate{count}}}
	return expr.Function("only", column.Type, func(args []sqltype.Value) (sqltype.Value, error) {
		switch args[1].Word {
		case 0:
			return sqltype.NullValue, nil
		case 1:
			return args[0], nil
		}
		return sqltype.NullValue, plan.ErrManyRows
	}, value.Column.Read(), count.Column.Read())
}

func isOneRow(node plan.Node) bool {
	values, ok := node.(*plan.Values)
	return ok && len(values.Rows) == 1 && len(values.Output) == 0
}

func hasAtMostOneRow(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Project, *plan.Filter, *plan.Sort, *plan.Window:
		return hasAtMostOneRow(plan.Inputs(n)[0])
	case *plan.Limit:
		return n.Count <= 1 || hasAtMostOneRow(n.Input)
	case *plan.Group:
		return len(n.Keys) == 0
	}
	return isOneRow(node)
}

// dependOn puts a condition that is always true, but reads a column, under each volatile expression of a plan.
func dependOn(node plan.Node, column *expr.Expr) plan.Node {
	volatile := slices.ContainsFunc(plan.Exprs(node), (*expr.Expr).IsVolatile)
	return plan.MapInputs(node, func(input plan.Node) plan.Node {
		if input = dependOn(input, column); volatile {
			return &plan.Filter{Input: input, Conditions: []*expr.Expr{pinned(column)}}
		}
		return input
	})
}

// pinned is a condition that is always true, reads the column, and is volatile so that no pass moves it.
func pinned(column *expr.Expr) *expr.Expr {
	e := expr.Function("for each", sqltype.Boolean, func([]sqltype.Value) (sqltype.Value, error) { return sqltype.BoolValue(true), nil }, column)
	e.Volatile = true
	return e
}
