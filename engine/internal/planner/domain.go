package planner

import (
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// domain is the different values that the left side of a lateral join has in the columns that the right reads.
// The right side is computed for them all at once: they are joined in where it first reads one, and each node
// above that groups, numbers or limits by them too. The result is then joined back to the left.
//
//	SELECT (SELECT MAX(b.x + a.y) FROM b WHERE b.k <> a.k) FROM a
//
// becomes, with D as SELECT DISTINCT k, y FROM a,
//
//	a JOIN (SELECT D.k, D.y, MAX(b.x + D.y) FROM D JOIN b ON b.k <> D.k GROUP BY D.k, D.y) USING (k, y)
type domain struct {
	*planner
	// left is the join's left side, whose rows are read twice.
	left  plan.Node
	outer []*expr.Column
	rows  plan.Node
}

func (p *planner) newDomain(left plan.Node, outer []*expr.Column) *domain {
	d := &domain{planner: p, left: p.share(left), outer: outer}
	d.rows = p.share(&plan.Group{Input: d.left, Keys: identities(outer), Firsts: renaming(outer, copies(outer))})
	return d
}

// read returns the domain's rows under new names.
func (d *domain) read() (plan.Node, []*expr.Column) {
	values := copies(d.outer)
	return &plan.Project{Input: d.rows, Items: renaming(d.rows.Columns(), values)}, values
}

// identities returns keys that are equal only if the columns' values are identical. To a subquery, 'a' and
// 'A' are different inputs, even where their collation makes them equal.
func identities(columns []*expr.Column) []*expr.Expr {
	keys := plan.Read(columns)
	for i, key := range keys {
		if mayDifferWhenEqual(key.Type) {
			keys[i] = keyOf("identity", key, sqltype.ForIdentity, false)
		}
	}
	return keys
}

// keyOf is an expression's key, as bytes that compare as its values do. It is NULL for NULL.
func keyOf(name string, e *expr.Expr, use sqltype.KeyUse, descending bool) *expr.Expr {
	appendKey := e.Type.KeyAppender(use)
	return expr.Function(name, sqltype.LongBlob, func(args []sqltype.Value) (sqltype.Value, error) {
		if args[0].IsNull() {
			return sqltype.NullValue, nil
		}
		key, err := appendKey(make([]byte, 0, 16), args[0])
		if descending {
			invert(key)
		}
		return sqltype.BytesValue(key), err
	}, e)
}

func invert(key []byte) {
	for i := range key {
		key[i] = ^key[i]
	}
}

// identical returns the conditions under which some columns hold the left row's values.
func (d *domain) identical(values []*expr.Column) []*expr.Expr { return identical(d.outer, values) }

func identical(a, b []*expr.Column) (conditions []*expr.Expr) {
	others := identities(b)
	for i, key := range identities(a) {
		conditions = append(conditions, expr.Compare("<=>", key, others[i]))
	}
	return conditions
}

// evaluate returns the rows that a node gives for each row of the domain. Values are the added columns
// that tell which row of the domain that was.
func (d *domain) evaluate(node plan.Node) (_ plan.Node, values []*expr.Column) {
	if !readsAny(node, plan.SetOf(d.outer)) || d.stopped() {
		rows, values := d.read()
		return &plan.Join{Left: node, Right: rows}, values
	}
	if result, values, ok := d.running(node); ok {
		return result, values
	}
	switch n := node.(type) {
	case *plan.Join:
		return d.join(n)
	case *plan.Union:
		values = copies(d.outer)
		return &plan.Union{Inputs: plan.Inputs(plan.MapInputs(n, d.byPosition)), Output: slices.Concat(n.Output, values)}, values
	case *plan.Recursive:
		return d.recursive(n)
	}
	input, values := d.evaluate(plan.Inputs(node)[0])
	switch n := plan.MapExprs(plan.MapInputs(node, func(plan.Node) plan.Node { return input }), d.reading(values)).(type) {
	case *plan.Project:
		n.Items = append(n.Items, plan.Pass(values)...)
		return n, values
	case *plan.Window:
		n.Partition = append(identities(values), n.Partition...)
		return n, values
	case *plan.Limit:
		return limitEach(n, identities(values)), values
	case *plan.Group:
		return d.group(n, node.(*plan.Group), values)
	default:
		return n, values
	}
}

// reading returns a function that makes an expression read these columns in place of the left side's.
func (d *domain) reading(values []*expr.Column) func(*expr.Expr) *expr.Expr {
	return substitutionOf(renaming(values, d.outer)).apply
}

// byPosition is evaluate for an input whose columns are matched by position, as a UNION's are. The domain's columns come last.
func (d *domain) byPosition(node plan.Node) plan.Node {
	result, values := d.evaluate(node)
	return withColumns(result, slices.Concat(node.Columns(), values))
}

// join evaluates the left side. If the right reads the domain it becomes lateral, and is decorrelated in its turn.
func (d *domain) join(n *plan.Join) (plan.Node, []*expr.Column) {
	j := *n
	var values []*expr.Column
	switch {
	case n.Kind == plan.Full:
		d.fail(errors.New("a FULL JOIN cannot read the columns of an enclosing query: move that condition to WHERE, or use a LEFT JOIN"))
		return d.evaluate(n.Left)
	case n.Kind == plan.Inner && !isLateral(n) && readsAny(n.Right, plan.SetOf(d.outer)) && !readsAny(n.Left, plan.SetOf(d.outer)):
		j.Right, values = d.evaluate(n.Right)
	default:
		j.Left, values = d.evaluate(n.Left)
		j.Right = mapAllExprs(n.Right, d.reading(values))
	}
	return plan.MapExprs(&j, d.reading(values)), values
}

// group is evaluate for a grouping. N is the grouping over its evaluated input, and original is the grouping as it was.
func (d *domain) group(n, original *plan.Group, values []*expr.Column) (plan.Node, []*expr.Column) {
	n.Keys, n.Firsts = append(identities(values), n.Keys...), append(n.Firsts, plan.Pass(values)...)
	if len(original.Keys) > 0 {
		return n, values
	}
	all, allValues := d.read()
	return joinGroups(all, n, identical(allValues, values), plan.MapExprs(original, d.reading(allValues)).(*plan.Group)), allValues
}

// recursive carries the domain's values from round to round.
func (d *domain) recursive(n *plan.Recursive) (plan.Node, []*expr.Column) {
	// UNION must tell rows apart by the identities, so those are columns too.
	withIdentities := func(node plan.Node) plan.Node {
		node = d.byPosition(node)
		var items []plan.Item
		for _, key := range identities(node.Columns()[len(n.Output):]) {
			items = append(items, plan.Compute("identity", key))
		}
		return plan.Extend(node, items...)
	}
	seed := withIdentities(n.Seed)
	added := seed.Columns()[len(n.Output):]
	var ownRound func(plan.Node) plan.Node
	ownRound = func(node plan.Node) plan.Node {
		previous, ok := node.(*plan.PreviousRound)
		if !ok || previous.Of != n.Of {
			return plan.MapInputs(node, ownRound)
		}
		carried := copies(added)
		all := &plan.PreviousRound{Of: n.Of, Output: slices.Concat(previous.Output, carried)}
		return withColumns(filtered(all, d.identical(carried[:len(d.outer)])...), previous.Output)
	}
	carried := copies(added)
	return &plan.Recursive{Of: n.Of, Seed: seed, Step: withIdentities(ownRound(n.Step)), Output: slices.Concat(n.Output, carried)}, carried[:len(d.outer)]
}
