package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

func rewriteAll(statement *ast.Statement) (err error) {
	// The set operations that need no query around them, or have one already.
	settled := map[*ast.SetOp]bool{}
	made := map[*ast.Select]bool{} // of parts that are rewritten already
	visit(reflect.ValueOf(statement), func(place reflect.Value) bool {
		switch node := place.Interface().(type) {
		case *ast.AliasedExpr: // The text of a subquery can name a column.
			node.InputExpression = strings.ReplaceAll(node.InputExpression, rollupText, "WITH ROLLUP")
		case *ast.With:
			for _, cte := range node.Ctes {
				if union := recursiveUnion(cte); node.Recursive && union != nil && !settled[union] {
					settled[union] = true
					keepSeedTypes(union)
				}
			}
		case *ast.SetOp:
			for _, side := range []ast.SelectStatement{node.Left, node.Right} {
				if side, ok := side.(*ast.SetOp); ok && side.Limit == nil && len(side.OrderBy) == 0 {
					settled[side] = true
				}
			}
			if place.CanSet() && place.Kind() == reflect.Interface && !settled[node] {
				settled[node] = true
				place.Set(reflect.ValueOf(selectFrom(node)))
			}
		case *ast.Select:
			if place.Kind() == reflect.Pointer && !made[node] && err == nil {
				err = rewriteSelect(node, made)
			}
		}
		return err == nil
	})
	return err
}

func rewriteSelect(s *ast.Select, made map[*ast.Select]bool) error {
	inlineWindows(s)
	if err := cmp.Or(rewriteAggregates(s), checkCalls(s)); err != nil {
		return err
	}
	inner, err := splitGrouping(s)
	made[inner] = true
	return err
}

// afterGrouping lists the clauses that can have aggregates and window functions.
func afterGrouping(s *ast.Select) []any { return []any{s.SelectExprs, s.Having, s.Window, s.OrderBy} }

func isWindowCall(e ast.Expr) bool {
	f, ok := e.(*ast.FuncExpr)
	return ok && f.Over != nil
}

func isAggregateCall(e ast.Expr) bool {
	f, ok := e.(*ast.FuncExpr)
	if !ok {
		return false
	}
	is, _ := planbuilder.IsAggregateFunc(nil, f.Name.Lowered()) // It has no errors to give.
	return is && f.Over == nil
}

func isGroupingCall(e ast.Expr) bool {
	f, ok := e.(*ast.FuncExpr)
	return ok && f.Name.EqualString("grouping")
}

// has tells whether any expression under root passes a test.
func has(root any, test func(ast.Expr) bool) (found bool) {
	eachExpr(root, func(place *ast.Expr) bool {
		found = found || test(*place)
		return !found
	})
	return found
}

// checkCalls refuses what MySQL refuses and the engine would answer.
func checkCalls(s *ast.Select) (err error) {
	if has([]any{s.Where, s.GroupBy, s.Having}, isWindowCall) {
		return errors.New("a window function cannot be in WHERE, GROUP BY or HAVING: compute it in a derived table")
	}
	if has(s.Where, isAggregateCall) {
		return errors.New("invalid use of group function: test an aggregate in HAVING, not in WHERE")
	}
	eachExpr(afterGrouping(s), func(place *ast.Expr) bool {
		switch e := *place; {
		case isWindowCall(e) && e.(*ast.FuncExpr).Distinct:
			err = fmt.Errorf("DISTINCT is not supported in a window function, as in MySQL: %s", ast.String(e))
		case isWindowCall(e) && has(e, isWindowCall), isAggregateCall(e) && (has(e, isAggregateCall) || has(e, isWindowCall)):
			err = fmt.Errorf("invalid use of group function: %s has another inside it", ast.String(e))
		}
		return err == nil
	})
	return err
}

// literals joins the quoted strings of an expression.
func literals(e ast.Expr) string {
	var text strings.Builder
	visit(reflect.ValueOf(e), func(place reflect.Value) bool {
		literal, ok := place.Interface().(*ast.SQLVal)
		if ok && literal.Type == ast.StrVal {
			text.Write(literal.Val)
		}
		return !ok
	})
	return text.String()
}
