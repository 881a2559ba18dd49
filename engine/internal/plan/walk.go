package plan

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
)

// MapInputs returns a copy of a node with each of its inputs changed. A Spool's input is not one of those.
func MapInputs(node Node, change func(Node) Node) Node {
	switch n := node.(type) {
	case *Filter:
		return &Filter{change(n.Input), n.Conditions}
	case *Project:
		return &Project{change(n.Input), n.Items}
	case *Join:
		return with(n, func(n *Join) { n.Left, n.Right = change(n.Left), change(n.Right) })
	case *Group:
		return with(n, func(n *Group) { n.Input = change(n.Input) })
	case *Rollup:
		return with(n, func(n *Rollup) { n.Input = change(n.Input) })
	case *Sort:
		return with(n, func(n *Sort) { n.Input = change(n.Input) })
	case *Limit:
		return with(n, func(n *Limit) { n.Input = change(n.Input) })
	case *Window:
		return with(n, func(n *Window) { n.Input = change(n.Input) })
	case *Union:
		return &Union{mapEach(n.Inputs, change), n.Output}
	case *Intersect:
		return with(n, func(n *Intersect) { n.Left, n.Right = change(n.Left), change(n.Right) })
	case *Recursive:
		return with(n, func(n *Recursive) { n.Seed, n.Step = change(n.Seed), change(n.Step) })
	case *Expand:
		return with(n, func(n *Expand) { n.Input = change(n.Input) })
	}
	return node
}

// MapExprs returns a copy of a node with each of its own expressions changed to one of the same type.
func MapExprs(node Node, change func(*expr.Expr) *expr.Expr) Node {
	m := exprMapper(change)
	switch n := node.(type) {
	case *Scan:
		return with(n, func(n *Scan) { n.Conditions = m.list(n.Conditions) })
	case *Values:
		return &Values{n.Output, mapEach(n.Rows, m.list)}
	case *Filter:
		return &Filter{n.Input, m.list(n.Conditions)}
	case *Project:
		return &Project{n.Input, m.items(n.Items)}
	case *Join:
		return with(n, func(n *Join) { n.Conditions = m.list(n.Conditions) })
	case *Group:
		return with(n, func(n *Group) {
			n.Keys, n.Firsts, n.Aggregates, n.Order = m.list(n.Keys), m.items(n.Firsts), m.aggregates(n.Aggregates), m.order(n.Order)
			if n.Weight != nil {
				n.Weight = change(n.Weight)
			}
		})
	case *Rollup:
		return with(n, func(n *Rollup) {
			n.Keys, n.Firsts, n.Aggregates = m.items(n.Keys), m.items(n.Firsts), m.aggregates(n.Aggregates)
		})
	case *Sort:
		return with(n, func(n *Sort) { n.Keys = m.order(n.Keys) })
	case *Window:
		return with(n, func(n *Window) {
			n.Partition, n.Order, n.Calls = m.list(n.Partition), m.order(n.Order), m.windowCalls(n.Calls)
		})
	case *Expand:
		return with(n, func(n *Expand) { n.Argument = change(n.Argument) })
	}
	return node
}

type exprMapper func(*expr.Expr) *expr.Expr

func (m exprMapper) list(exprs []*expr.Expr) []*expr.Expr { return mapEach(exprs, m) }

func (m exprMapper) items(items []Item) []Item {
	return mapEach(items, func(item Item) Item { return Item{item.Column, m(item.Expr)} })
}

func (m exprMapper) order(keys []expr.SortKey) []expr.SortKey {
	return mapEach(keys, func(key expr.SortKey) expr.SortKey {
		return expr.SortKey{Expr: m(key.Expr), Descending: key.Descending}
	})
}

func (m exprMapper) aggregates(aggregates []Aggregate) []Aggregate {
	return mapEach(aggregates, func(a Aggregate) Aggregate {
		a.Call = new(*a.Call)
		a.Call.Inputs = m.list(a.Call.Inputs)
		return a
	})
}

func (m exprMapper) windowCalls(calls []WindowCall) []WindowCall {
	return mapEach(calls, func(c WindowCall) WindowCall {
		c.Call = new(*c.Call)
		c.Call.Inputs = m.list(c.Call.Inputs)
		return c
	})
}

// with returns a changed copy.
func with[T any](original *T, change func(*T)) *T {
	changed := new(*original)
	change(changed)
	return changed
}

func mapEach[T any](list []T, change func(T) T) []T {
	changed := slices.Clone(list)
	for i := range changed {
		changed[i] = change(changed[i])
	}
	return changed
}

// Inputs lists a node's inputs.
func Inputs(node Node) (inputs []Node) {
	MapInputs(node, func(input Node) Node {
		inputs = append(inputs, input)
		return input
	})
	return inputs
}

// Exprs lists a node's own expressions.
func Exprs(node Node) (exprs []*expr.Expr) {
	MapExprs(node, func(e *expr.Expr) *expr.Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// Contains tells whether the node, or any below it, passes a test. It does not look into subqueries and spools.
func Contains(node Node, test func(Node) bool) bool {
	return test(node) || slices.ContainsFunc(Inputs(node), func(input Node) bool { return Contains(input, test) })
}

// IsVolatile tells whether any expression in or below the node is.
func IsVolatile(node Node) bool {
	return Contains(node, func(n Node) bool { return slices.ContainsFunc(Exprs(n), (*expr.Expr).IsVolatile) })
}

// ReadsPreviousRound tells whether a node's rows can differ from one round of a recursion to the next.
func ReadsPreviousRound(node Node, of *Recursion) bool {
	return of != nil && Contains(node, func(node Node) bool {
		switch n := node.(type) {
		case *PreviousRound:
			return n.Of == of
		case *Shared:
			return ReadsPreviousRound(n.Spool.Input, of)
		}
		return false
	})
}

// OuterReads lists, once each, the columns that are read in or below a node but come from outside it.
func OuterReads(node Node) []*expr.Column {
	var exprs []*expr.Expr
	own := Set{}
	Contains(node, func(n Node) bool {
		exprs = append(exprs, Exprs(n)...)
		own.Add(introduced(n)...)
		return false
	})
	return slices.DeleteFunc(expr.Reads(exprs...), func(c *expr.Column) bool { return own[c] })
}

// introduced lists the columns that a node makes, and leaves out those that it only passes on.
func introduced(node Node) []*expr.Column {
	switch n := node.(type) {
	case *Filter, *Sort, *Limit:
		return nil
	case *Join:
		return []*expr.Column{n.Mark}
	case *Project:
		return computed(n.Items)
	case *Group:
		return withAggregates(computed(n.Firsts), n.Aggregates)
	case *Expand:
		return n.Output
	case *Window:
		return n.Columns()[len(n.Columns())-len(n.Calls):]
	}
	return node.Columns()
}

func computed(items []Item) (columns []*expr.Column) {
	for _, item := range items {
		if item.Column != item.Expr.Column {
			columns = append(columns, item.Column)
		}
	}
	return columns
}
