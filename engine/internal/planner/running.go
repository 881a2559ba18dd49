package planner

import (
	"encoding/binary"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// running is evaluate for an aggregate, or a LIMIT 1, over the rows that are less or greater than an outer value:
//
//	(SELECT MIN(b.x) FROM b WHERE b.k = a.k AND b.position > a.position)
//
// A join would make every pair. Here the domain's rows are sorted in among b's, by k and by position downwards.
// The running aggregate at each of them is then over just the rows that it asks for.
func (d *domain) running(node plan.Node) (_ plan.Node, values []*expr.Column, ok bool) {
	// A few values are quicker to try one by one than b is to sort.
	const fewValues = 30
	outer := plan.SetOf(d.outer)
	input, exprs := runningInput(node)
	if input == nil || slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return outer.Touches(e) || e.IsVolatile() }) {
		return nil, nil, false
	}
	input, conditions, ok := lift(input, outer)
	if !ok {
		return nil, nil, false
	}
	m := plan.MatchOf(conditions, plan.SetOf(input.Columns()), outer)
	if len(m.Bounds) != 1 || m.Residual != nil || d.estimate(d.left).rows <= fewValues {
		return nil, nil, false
	}
	if limit, ok := node.(*plan.Limit); ok {
		return d.runningFirst(limit, input, m)
	}
	var calls []plan.Aggregate
	for _, a := range node.(*plan.Group).Aggregates {
		if len(a.Call.Inputs) == 0 { // COUNT(*) would count the domain's rows too.
			a.Call = new(*a.Call)
			a.Call.Inputs = []*expr.Expr{expr.Integer(1)}
		}
		calls = append(calls, a)
	}
	result, values := d.interleave(input, m, calls)
	return result, values, true
}

// runningInput returns the rows that a node reads and what it computes from them, or nil if it cannot be a running aggregate.
func runningInput(node plan.Node) (plan.Node, []*expr.Expr) {
	switch n := node.(type) {
	case *plan.Limit:
		if input, _ := unsorted(n.Input); n.Offset == 0 && n.Count == 1 && input != n.Input {
			return input, plan.Exprs(n.Input)
		}
	case *plan.Group:
		// An aggregate that takes no weights, such as JSON_ARRAYAGG, would list the domain's rows as NULLs.
		if len(n.Keys)+len(n.Firsts) == 0 && !slices.ContainsFunc(n.Aggregates, func(a plan.Aggregate) bool { return a.Call.Distinct > 0 || !a.Call.Weighs }) {
			return n.Input, plan.Exprs(n)
		}
	}
	return nil, nil
}

// interleave returns the domain's rows, each with the aggregates of the input's rows that match it.
func (d *domain) interleave(input plan.Node, m plan.Match, calls []plan.Aggregate) (plan.Node, []*expr.Column) {
	all, own := d.read()
	inner, outer, union := new(plan.Project), &plan.Project{Input: all}, new(plan.Union)
	add := func(name string, ofInner, ofOuter *expr.Expr) *expr.Expr {
		inner.Items, outer.Items = append(inner.Items, plan.Compute(name, ofInner)), append(outer.Items, plan.Compute(name, d.reading(own)(ofOuter)))
		union.Output = append(union.Output, &expr.Column{Name: name, Type: ofInner.Type, Nullable: true})
		return union.Output[len(union.Output)-1].Read()
	}
	for _, c := range d.outer {
		add(c.Name, expr.Null(c.Type), c.Read())
	}
	values, w, bound := slices.Clone(union.Output), &plan.Window{Input: union}, m.Bounds[0]
	present := []*expr.Expr{expr.Not(expr.IsNull(bound.Held))}
	for _, pair := range m.Keys {
		w.Partition = append(w.Partition, add("key", keyOf("key", pair.Held, sqltype.ForEquality, false), keyOf("key", pair.Streamed, sqltype.ForEquality, false)))
		if pair.Op == "=" {
			present = append(present, expr.Not(expr.IsNull(pair.Held)))
		}
	}
	// A domain's row with a NULL bound comes first, and so has no rows before it. Among equals it
	// comes first too if the comparison is strict, and otherwise last.
	descending, strict := bound.Op[0] == '>', len(bound.Op) == 1
	name := "place " + bound.Op
	place := add(name, keyOf(name, bound.Held, sqltype.ForOrder, descending), keyOf(name, bound.Streamed, sqltype.ForOrder, descending))
	isOuter := add("is outer", expr.Bool(false), expr.Bool(true))
	w.Order = []expr.SortKey{{Expr: place}, {Expr: isOuter, Descending: strict}}
	for _, a := range calls {
		call := *a.Call
		call.Inputs = slices.Clone(call.Inputs)
		for i, e := range call.Inputs {
			call.Inputs[i] = add(e.String(), e, expr.Null(e.Type))
		}
		w.Calls = append(w.Calls, plan.WindowCall{Column: a.Column, Call: window.Running(&call)})
	}
	inner.Input, union.Inputs = filtered(input, present...), []plan.Node{inner, outer}
	return filtered(w, isOuter), values
}

// runningFirst is running for ORDER BY … LIMIT 1. It packs each row behind its sort key, so that the first
// row is the running MIN of the packed rows.
func (d *domain) runningFirst(n *plan.Limit, input plan.Node, m plan.Match) (plan.Node, []*expr.Column, bool) {
	_, order := unsorted(n.Input)
	columns := n.Columns()
	least := aggregated("first row", aggregate.Min(pack(order, plan.Read(columns))))
	rows, values := d.interleave(input, m, []plan.Aggregate{least})
	items := plan.Pass(values)
	for i, c := range columns {
		items = append(items, plan.Item{Column: c, Expr: unpack(least.Column.Read(), i, c.Type)})
	}
	return &plan.Project{Input: filtered(rows, expr.Not(expr.IsNull(least.Column.Read()))), Items: items}, values, true
}

// pack is a row's sort key and then its values, which are read from the end:
//
//	key  ...  text of the second value  word(8) length(4) tag(1)  text of the first  word(8) length(4) tag(1)
func pack(order []expr.SortKey, values []*expr.Expr) *expr.Expr {
	var args []*expr.Expr
	var appenders []sqltype.KeyAppender
	name := "pack"
	for _, key := range order {
		args, appenders = append(args, key.Expr), append(appenders, key.Expr.Type.KeyAppender(sqltype.ForOrder))
		name += map[bool]string{false: " up", true: " down"}[key.Descending]
	}
	return expr.Function(name, sqltype.LongBlob, func(args []sqltype.Value) (_ sqltype.Value, err error) {
		packed := make([]byte, 0, 64)
		for i, key := range order {
			start := len(packed)
			if packed, err = appenders[i](packed, args[i]); err != nil {
				return sqltype.NullValue, err
			}
			if key.Descending {
				invert(packed[start:])
			}
		}
		for _, v := range slices.Backward(args[len(order):]) {
			packed = binary.BigEndian.AppendUint64(append(packed, v.Text...), uint64(v.Word))
			packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(v.Text))), byte(v.Tag))
		}
		return sqltype.BytesValue(packed), nil
	}, append(args, values...)...)
}

func unpack(packed *expr.Expr, index int, t sqltype.Type) *expr.Expr {
	const trailer = 8 + 4 + 1
	return expr.Function("unpack", t, func(args []sqltype.Value) (v sqltype.Value, _ error) {
		if args[0].IsNull() {
			return sqltype.NullValue, nil
		}
		rest := args[0].Text
		for range index + 1 {
			end := len(rest) - trailer
			fields := []byte(rest[end:])
			start := end - int(binary.BigEndian.Uint32(fields[8:]))
			v = sqltype.Value{Word: int64(binary.BigEndian.Uint64(fields)), Text: rest[start:end], Tag: sqltype.Tag(fields[12])}
			rest = rest[:start]
		}
		return v, nil
	}, packed, expr.Integer(int64(index)))
}
