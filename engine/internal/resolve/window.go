package resolve

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// MySQL's error numbers for windows.
const (
	codeWindowUnknown   = 3579
	codeWindowCircular  = 3580
	codeWindowInherits  = 3583
	codeWindowFrame     = 3586
	codeWindowDuplicate = 3591
	codeWindowPosition  = 3592
	codeWindowMisplaced = 3593
)

func (r *resolver) windowCall(s *scope, syntax *ast.FuncExpr) sql.Expression {
	name := syntax.Name.Lowered()
	signature := cmp.Or(windowFunctions()[name], aggregates()[name])
	switch {
	case signature == nil:
		check(sql.ErrFunctionNotFound.New(name))
	case s.clause != selectClause && s.clause != orderByClause:
		fail(codeWindowMisplaced, "a window function cannot be in %s: compute it in a derived table", s.clause)
	case s.inAggregate || s.inWindow:
		fail(codeWindowMisplaced, "invalid use of a window function: %s is inside another, or inside an aggregate", strings.ToUpper(name))
	case syntax.Distinct:
		unsupported("DISTINCT is not supported in a window function, as in MySQL: %s", ast.String(syntax))
	}
	inside := *s
	inside.inWindow = true
	arguments := r.callArguments(&inside, syntax)
	arguments.Window = r.window(&inside, (*ast.WindowDef)(syntax.Over))
	call, err := signature.Call(r.ctx, arguments)
	check(err)
	call = r.identified(call)
	s.block.windowCalls = append(s.block.windowCalls, call)
	return r.resultOf(call)
}

// checkNamedWindows resolves each window of a WINDOW clause, so that a fault in one that is not used is still an error.
func (r *resolver) checkNamedWindows(s *scope) {
	inside := *s
	inside.inWindow = true
	for _, w := range s.block.namedWindows {
		if s.block.namedWindow(w.Name) != w {
			fail(codeWindowDuplicate, "the window %s is defined twice", w.Name.String())
		}
		r.window(&inside, w)
	}
}

func (b *block) namedWindow(name ast.ColIdent) *ast.WindowDef {
	at := slices.IndexFunc(b.namedWindows, func(w *ast.WindowDef) bool { return w.Name.Equal(name) })
	if at < 0 {
		fail(codeWindowUnknown, "no window is named %s", name.String())
	}
	return b.namedWindows[at]
}

// writtenOut adds to a window what it inherits from the one that it names.
func (b *block) writtenOut(w ast.WindowDef) ast.WindowDef {
	for steps := 0; !w.NameRef.IsEmpty(); steps++ {
		base := b.namedWindow(w.NameRef)
		if steps == len(b.namedWindows) {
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

func (r *resolver) window(s *scope, syntax *ast.WindowDef) *sql.WindowDefinition {
	w := s.block.writtenOut(*syntax)
	key := func(e ast.Expr) sql.Expression {
		if literal, ok := bare(e).(*ast.SQLVal); ok && literal.Type == ast.IntVal {
			fail(codeWindowPosition, "a window cannot name a column by its number, as in %s: write the expression", literal.Val)
		}
		return r.single(s, e)
	}
	window := &sql.WindowDefinition{Frame: r.frame(w.Frame)}
	for _, e := range w.PartitionBy {
		window.PartitionBy = append(window.PartitionBy, key(e))
	}
	for _, o := range w.OrderBy {
		window.OrderBy = append(window.OrderBy, sortCondition(key(o.Expr), o))
	}
	// The operator sorts once for all windows of one name.
	window.Name = fmt.Sprint("w", len(s.block.windowCalls))
	for _, call := range s.block.windowCalls {
		if other := call.Window(); slices.EqualFunc(window.PartitionBy, other.PartitionBy, r.same) &&
			slices.EqualFunc(window.OrderBy, other.OrderBy, func(a, b sql.SortCondition) bool { return a.Order == b.Order && r.same(a.Expr, b.Expr) }) {
			window.Name = other.Name
		}
	}
	return window
}

func (r *resolver) frame(frame *ast.Frame) sql.WindowFrame {
	if frame == nil {
		return nil
	}
	inOrder := []ast.BoundType{ast.UnboundedPreceding, ast.ExprPreceding, ast.CurrentRow, ast.ExprFollowing, ast.UnboundedFollowing}
	start, end := *frame.Extent.Start, *cmp.Or(frame.Extent.End, &ast.FrameBound{Type: ast.CurrentRow})
	if start.Type == ast.UnboundedFollowing || end.Type == ast.UnboundedPreceding || slices.Index(inOrder, start.Type) > slices.Index(inOrder, end.Type) {
		fail(codeWindowFrame, "the frame%s starts after it ends", ast.String(frame))
	}
	for _, bound := range []*ast.FrameBound{&start, &end} {
		if bound.Expr != nil {
			bound.Expr = resolved(r.expr(new(scope), bound.Expr))
		}
	}
	return r.stock.NewFrame(nil, &ast.Frame{Unit: frame.Unit, Extent: &ast.FrameExtent{Start: &start, End: &end}})
}

// windows makes the node that computes a query's window functions, and passes on the columns that are read later.
func (r *resolver) windows(b *block, node sql.Node) sql.Node {
	var outputs []sql.Expression
	for _, call := range b.windowCalls {
		outputs = append(outputs, call)
	}
	readers := b.order.ToExpressions()
	for _, it := range b.items {
		readers = append(readers, it.expr)
	}
	return plan.NewWindow(append(outputs, r.passedOn(node, readers...)...), node)
}
