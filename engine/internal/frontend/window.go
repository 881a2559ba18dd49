package frontend

import (
	"cmp"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// MySQL's error numbers for windows.
const (
	codeWindowUnknown   = 3579
	codeWindowCircular  = 3580
	codeWindowInherits  = 3583
	codeWindowDuplicate = 3591
	codeWindowPosition  = 3592
	codeWindowMisplaced = 3593
)

func (s *scope) insideWindow() *scope {
	inside := *s
	inside.inWindow, inside.mayAssign = true, false
	return &inside
}

func (r *resolver) windowCall(s *scope, syntax *ast.FuncExpr) *expr.Expr {
	name := syntax.Name.Lowered()
	switch {
	case s.clause != selectClause && s.clause != orderByClause:
		fail(codeWindowMisplaced, "a window function cannot be in %s: compute it in a derived table", s.clause)
	case s.inAggregate || s.inWindow:
		fail(codeWindowMisplaced, "invalid use of a window function: %s is inside another, or inside an aggregate", strings.ToUpper(name))
	case syntax.Distinct:
		unsupported("DISTINCT is not supported in a window function, as in MySQL: %s", strings.ToUpper(name))
	}
	b, inside := s.block, s.insideWindow()
	values := r.aggregateArguments(inside, syntax)
	// While a statement is prepared, a ? mark is NULL. These functions refuse NULL as their count, so 1 stands in for
	// it.
	if at, counts := map[string]int{"ntile": 0, "lag": 1, "lead": 1, "nth_value": 1}[name]; counts && at < len(values) {
		if literal, ok := argumentList(name, syntax.Exprs)[at].(*ast.SQLVal); ok && r.isUnbound(literal) {
			values[at] = expr.Integer(1)
		}
	}
	node, frame := r.window(inside, (*ast.WindowDef)(syntax.Over))
	if slices.ContainsFunc(slices.Concat(values, plan.Exprs(node)), b.afterHaving.Touches) {
		fail(codeWindowMisplaced, "invalid use of a window function: %s reads another", strings.ToUpper(name))
	}
	// MySQL finds the ends of a RANGE by comparing, which goes by the decimals of a FLOAT(M,D). RANK goes by every bit.
	hasRange := (frame == nil || frame.Range) && !slices.Contains([]string{"row_number", "rank", "dense_rank", "ntile", "lag", "lead"}, name)
	for i, key := range node.Order {
		if key.Expr.Type.FixedScale && (hasRange || name == "cume_dist" || name == "percent_rank") {
			node.Order[i].Expr = must(r.Env.Cast(key.Expr, key.Expr.Type))
		}
	}
	call := must(window.Bind(r.Env, name, window.Arguments{Values: values, Order: node.Order, Frame: frame}))
	at := slices.IndexFunc(b.windows, func(other *plan.Window) bool {
		return slices.EqualFunc(node.Partition, other.Partition, expr.Equal) && sameOrder(node.Order, other.Order)
	})
	if at < 0 {
		at, b.windows = len(b.windows), append(b.windows, node)
	}
	column := &expr.Column{Name: name + "() OVER", Type: call.Type, Nullable: call.Nullable}
	b.windows[at].Calls = append(b.windows[at].Calls, plan.WindowCall{Column: column, Call: call})
	b.afterHaving.Add(column)
	return column.Read()
}

// checkNamedWindows lowers each window of a WINDOW clause, so that a mistake is reported even in a window that nothing
// uses.
func (r *resolver) checkNamedWindows(s *scope) {
	for _, w := range s.block.syntax.Window {
		if s.block.namedWindow(w.Name) != w {
			fail(codeWindowDuplicate, "the window %s is defined twice", w.Name.String())
		}
		if _, frame := r.window(s.insideWindow(), w); frame != nil {
			check(window.CheckFrame(frame))
		}
	}
}

func (b *block) namedWindow(name ast.ColIdent) *ast.WindowDef {
	at := slices.IndexFunc(b.syntax.Window, func(w *ast.WindowDef) bool { return w.Name.Equal(name) })
	if at < 0 {
		fail(codeWindowUnknown, "no window is named %s", name.String())
	}
	return b.syntax.Window[at]
}

// withInherited returns a window's definition with the clauses that it inherits from named windows written out.
func (r *resolver) withInherited(b *block, w ast.WindowDef) ast.WindowDef {
	for steps := 0; !w.NameRef.IsEmpty(); steps++ {
		check(r.Env.Context.Err())
		base := b.namedWindow(w.NameRef)
		if steps == len(b.syntax.Window) {
			fail(codeWindowCircular, "the window %s is defined by itself", base.Name.String())
		}
		if len(w.PartitionBy) > 0 || len(w.OrderBy) > 0 && len(base.OrderBy) > 0 || base.Frame != nil && (w.Frame != nil || len(w.OrderBy) > 0) {
			fail(codeWindowInherits, "a window can add to %s only an ORDER BY or a frame that it lacks", base.Name.String())
		}
		w = ast.WindowDef{
			NameRef: base.NameRef, PartitionBy: base.PartitionBy, OrderBy: slices.Concat(w.OrderBy, base.OrderBy), Frame: cmp.Or(w.Frame, base.Frame),
		}
	}
	return w
}

// window lowers a window's definition. It returns a node that has no input and no calls yet, and the frame, which is
// nil if none is written.
func (r *resolver) window(s *scope, syntax *ast.WindowDef) (*plan.Window, *window.Frame) {
	w := r.withInherited(s.block, *syntax)
	key := func(e ast.Expr) *expr.Expr {
		if literal, ok := bare(e).(*ast.SQLVal); ok && literal.Type == ast.IntVal {
			fail(codeWindowPosition, "a window cannot name a column by its number, as in %s: write the expression", literal.Val)
		}
		return expr.Rounded(r.scalar(s, e))
	}
	node := new(plan.Window)
	for _, e := range w.PartitionBy {
		node.Partition = append(node.Partition, key(e))
	}
	for _, o := range w.OrderBy {
		node.Order = append(node.Order, expr.SortKey{Expr: key(o.Expr), Descending: o.Direction == ast.DescScr})
	}
	if w.Frame == nil {
		return node, nil
	}
	end := cmp.Or(w.Frame.Extent.End, &ast.FrameBound{Type: ast.CurrentRow})
	return node, &window.Frame{Range: w.Frame.Unit == ast.RangeUnit, Start: r.bound(s, w.Frame.Extent.Start), End: r.bound(s, end)}
}

var boundKinds = map[ast.BoundType]window.BoundKind{
	ast.UnboundedPreceding: window.UnboundedPreceding, ast.ExprPreceding: window.Preceding, ast.CurrentRow: window.CurrentRow,
	ast.ExprFollowing: window.Following, ast.UnboundedFollowing: window.UnboundedFollowing,
}

func (r *resolver) bound(s *scope, syntax *ast.FrameBound) window.Bound {
	bound := window.Bound{Kind: boundKinds[syntax.Type]}
	distance := syntax.Expr
	if interval, ok := distance.(*ast.IntervalExpr); ok {
		distance, bound.Unit = interval.Expr, interval.Unit
	}
	if literal, ok := distance.(*ast.SQLVal); ok && literal.Type == ast.ValArg {
		if parameter, ok := strings.CutPrefix(string(literal.Val), tagDistance+"v"); ok {
			distance, bound.Unit = ast.NewValArg([]byte(":v"+parameter)), ""
		} else if number, ok := strings.CutPrefix(string(literal.Val), tagDistance); ok {
			distance, bound.Unit = ast.NewFloatVal([]byte(number)), ""
		}
	}
	if literal, ok := distance.(*ast.SQLVal); ok && r.isUnbound(literal) && bound.Unit == "" {
		bound.Distance = expr.Integer(0)
	} else if distance != nil {
		bound.Distance = r.scalar(s, distance)
	}
	return bound
}
