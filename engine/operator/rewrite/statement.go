package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

func rewriteAll(statement *ast.Statement) (err error) {
	recursive := map[*ast.SetOp]bool{}
	visit(reflect.ValueOf(statement), func(place reflect.Value) bool {
		switch node := place.Interface().(type) {
		case *ast.AliasedExpr: // The text of a subquery can name a column.
			node.InputExpression = strings.ReplaceAll(node.InputExpression, rollupText, "WITH ROLLUP")
		case *ast.With:
			noteRecursive(node, recursive)
		case *ast.SetOp:
			if place.CanSet() && place.Kind() == reflect.Interface && !recursive[node] && (node.Limit != nil || len(node.OrderBy) > 0) {
				place.Set(reflect.ValueOf(selectFrom(node)))
			}
		case *ast.Select:
			if place.Kind() == reflect.Pointer {
				err = cmp.Or(err, checkCalls(node), splitGrouping(node))
				tellCallsApart(node)
			}
		}
		return err == nil
	})
	return err
}

// noteRecursive marks the unions that must stay as they are to be recognised as recursive.
func noteRecursive(with *ast.With, recursive map[*ast.SetOp]bool) {
	for _, cte := range with.Ctes {
		subquery, ok := cte.Expr.(*ast.Subquery)
		if !ok || !with.Recursive {
			continue
		}
		union, _ := subquery.Select.(*ast.SetOp)
		visit(reflect.ValueOf(union), func(place reflect.Value) bool {
			if table, ok := place.Interface().(ast.TableName); ok && strings.EqualFold(table.Name.String(), cte.As.String()) {
				recursive[union] = true
			}
			return true
		})
	}
}

// selectFrom moves a set operation's ORDER BY and LIMIT to a query around it. Left
// in place, the engine applies OFFSET before the sort, and moves an inner LIMIT outwards.
func selectFrom(set *ast.SetOp) *ast.Select {
	around := &ast.Select{
		SelectExprs: ast.SelectExprs{&ast.StarExpr{}}, From: derivedTable("combined", set),
		With: set.With, OrderBy: set.OrderBy, Limit: set.Limit, Into: set.Into,
	}
	set.With, set.OrderBy, set.Limit, set.Into = nil, nil, nil, nil
	return around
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
		_, ok = e.(*ast.GroupConcatExpr)
		return ok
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

// tellCallsApart works round the engine, which takes two calls for one if their
// text differs only in case, as that of SUM(a = 'x') and SUM(a = 'X') does.
// A later spelling gets an argument wrapped in COALESCE with some NULLs.
func tellCallsApart(s *ast.Select) {
	spellings := map[string][]string{}
	eachExpr(afterGrouping(s), func(place *ast.Expr) bool {
		if !isAggregateCall(*place) && !isWindowCall(*place) {
			return true
		}
		spelling := literals(*place)
		folded := strings.ToLower(spelling)
		if !slices.Contains(spellings[folded], spelling) {
			spellings[folded] = append(spellings[folded], spelling)
		}
		_, isConcat := (*place).(*ast.GroupConcatExpr)
		nulls := slices.Index(spellings[folded], spelling)
		eachExpr(*place, func(arg *ast.Expr) bool {
			if nulls > 0 && (literals(*arg) != "" || isConcat) {
				*arg = call("coalesce", append([]ast.Expr{*arg}, slices.Repeat([]ast.Expr{&ast.NullVal{}}, nulls)...)...)
				nulls = 0
			}
			return false
		})
		return false
	})
}

// literals joins the quoted strings of an expression.
func literals(e ast.Expr) string {
	var text strings.Builder
	visit(reflect.ValueOf(e), func(place reflect.Value) bool {
		switch node := place.Interface().(type) {
		case *ast.SQLVal:
			if node.Type == ast.StrVal {
				text.Write(node.Val)
			}
			return false
		case *ast.GroupConcatExpr:
			text.WriteString(node.Separator.SeparatorString)
		}
		return true
	})
	return text.String()
}
