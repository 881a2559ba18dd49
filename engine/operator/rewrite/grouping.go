package rewrite

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/aggregate"
)

// maxParts bounds the nodes of a query that is split, each of which is compared with each key.
const maxParts = 10_000

// splitter moves a query's grouping into a derived table that yields only keys
// and aggregates. Window functions can then read aggregates, and expressions see
// the NULL that a key has in a subtotal:
//
//	SELECT a + 1, SUM(COUNT(*)) OVER () FROM t GROUP BY a HAVING MIN(b) > 0
//
//	SELECT `#1` + 1, SUM(`#2`) OVER ()
//	FROM (SELECT a `#1`, COUNT(*) `#2`, MIN(b) `#3` FROM t GROUP BY a) grouped WHERE `#3` > 0
type splitter struct {
	items  []*ast.AliasedExpr // the select list as it was written
	inner  *ast.Select
	rollup bool
	err    error
}

func splitGrouping(s *ast.Select) error {
	last := len(s.GroupBy) - 1
	rollup := last > 0 && isColumn(s.GroupBy[last], rollupMark)
	groups := len(s.GroupBy) > 0 || has(afterGrouping(s), isAggregateCall)
	if !rollup && has(afterGrouping(s), isGroupingCall) {
		return errors.New("GROUPING() needs GROUP BY ... WITH ROLLUP")
	}
	if !rollup && (!groups || !has(afterGrouping(s), isWindowCall)) {
		return nil
	}
	parts := 0
	visit(reflect.ValueOf(append(afterGrouping(s), s.GroupBy)), func(reflect.Value) bool { parts++; return true })
	if parts > maxParts {
		return errors.New("the expressions are too long for a query WITH ROLLUP, or with both GROUP BY and a window function: group in a derived table")
	}
	sp := &splitter{inner: &ast.Select{From: s.From, Where: s.Where}, rollup: rollup}
	for _, item := range s.SelectExprs {
		named, ok := item.(*ast.AliasedExpr)
		if !ok {
			return errors.New("SELECT * is not supported WITH ROLLUP, or with both GROUP BY and a window function: name the columns")
		}
		sp.items = append(sp.items, &ast.AliasedExpr{Expr: clone(named.Expr), As: named.As})
	}
	if rollup {
		s.GroupBy = s.GroupBy[:last]
		sp.hoist(call(aggregate.RollupGrouping, number(0)))
	}
	for _, key := range s.GroupBy {
		sp.inner.GroupBy = append(sp.inner.GroupBy, sp.key(key))
	}
	sp.liftClauses(s)
	if len(sp.inner.SelectExprs) == 0 {
		sp.hoist(call("count", number(1)))
	}
	s.From, s.Where, s.GroupBy, s.Having = derivedTable("grouped", sp.inner), s.Having, nil, nil
	if s.Where != nil {
		s.Where.Type = ast.WhereStr
	}
	return sp.err
}

func number(n int) ast.Expr { return ast.NewIntVal([]byte(strconv.Itoa(n))) }

func isColumn(e ast.Expr, name string) bool {
	column, ok := e.(*ast.ColName)
	return ok && column.Qualifier.IsEmpty() && column.Name.EqualString(name)
}

// aliased gives the expression of the select item that e names, or nil.
func (sp *splitter) aliased(e ast.Expr) ast.Expr {
	for _, item := range sp.items {
		if !item.As.IsEmpty() && isColumn(e, item.As.String()) {
			return clone(item.Expr)
		}
	}
	return nil
}

// key resolves a key of GROUP BY that is the number or the alias of a select item.
func (sp *splitter) key(e ast.Expr) ast.Expr {
	if literal, ok := e.(*ast.SQLVal); ok && literal.Type == ast.IntVal {
		n, err := strconv.Atoi(string(literal.Val))
		if err != nil || n < 1 || n > len(sp.items) {
			sp.err = fmt.Errorf("GROUP BY %s: the query has %d columns", literal.Val, len(sp.items))
			return e
		}
		e = clone(sp.items[n-1].Expr)
	} else if item := sp.aliased(e); item != nil {
		// A column of the same name comes first. The item's mention of it shows that there is one.
		if !has(&item, func(part ast.Expr) bool { return equal(part, e) }) {
			e = item
		}
	}
	if _, ok := e.(*ast.SQLVal); ok {
		return &ast.ParenExpr{Expr: e} // Not a number of an item.
	}
	return e
}

func (sp *splitter) liftClauses(s *ast.Select) {
	for _, item := range s.SelectExprs {
		nameColumn(item.(*ast.AliasedExpr))
		sp.lift(item, false)
	}
	sp.lift(s.Window, false)
	sp.lift(s.Having, true)
	for _, order := range s.OrderBy {
		if sp.aliased(order.Expr) == nil {
			sp.lift(order, true)
		}
	}
}

// lift makes the expressions under root read the derived table.
func (sp *splitter) lift(root any, aliases bool) {
	eachExpr(root, func(place *ast.Expr) bool {
		e := *place
		column, isColumn := e.(*ast.ColName)
		_, isSubquery := e.(*ast.Subquery)
		_, isExists := e.(*ast.ExistsExpr)
		comparison, _ := e.(*ast.ComparisonExpr)
		switch key := sp.keyNumber(e); {
		case key >= 0 && sp.rollup:
			*place = sp.hoist(call(aggregate.RollupKey, number(key), clone(sp.inner.GroupBy[key])))
		case key >= 0:
			*place = sp.hoist(clone(sp.inner.GroupBy[key]))
		case isGroupingCall(e):
			*place = sp.grouping(e.(*ast.FuncExpr), aliases)
		case isColumn && aliases && sp.aliased(e) != nil:
			*place = &ast.ParenExpr{Expr: sp.aliased(e)}
			sp.lift(*place, false)
		case isColumn && strings.HasPrefix(column.Name.String(), "@"):
		case isAggregateCall(e) || isColumn || isSubquery || isExists:
			*place = sp.hoist(e)
		case comparison != nil && (comparison.Operator == ast.InStr || comparison.Operator == ast.NotInStr):
			// The rows of IN's subquery cannot be a column of the derived table.
			if sp.lift(&comparison.Left, aliases); !isSubqueryExpr(comparison.Right) {
				sp.lift(&comparison.Right, aliases)
			}
		default:
			return true
		}
		return false
	})
}

func isSubqueryExpr(e ast.Expr) bool {
	_, ok := e.(*ast.Subquery)
	return ok
}

func (sp *splitter) keyNumber(e ast.Expr) int {
	if _, isLiteral := bare(e).(*ast.SQLVal); isLiteral {
		return -1
	}
	return slices.IndexFunc(sp.inner.GroupBy, func(key ast.Expr) bool { return equal(key, e) })
}

// grouping computes GROUPING(): one bit for each argument, the last in the lowest place.
func (sp *splitter) grouping(f *ast.FuncExpr, aliases bool) (bits ast.Expr) {
	for _, arg := range f.Exprs {
		key := -1
		if named, ok := arg.(*ast.AliasedExpr); ok {
			if key = sp.keyNumber(named.Expr); key < 0 && aliases && sp.aliased(named.Expr) != nil {
				key = sp.keyNumber(sp.aliased(named.Expr))
			}
		}
		if key < 0 {
			sp.err = cmp.Or(sp.err, fmt.Errorf("%s in GROUPING() is not in GROUP BY", ast.String(arg)))
		}
		bit := sp.hoist(call(aggregate.RollupGrouping, number(key)))
		if bits != nil {
			doubled := &ast.BinaryExpr{Operator: ast.MultStr, Left: bits, Right: number(2)}
			bit = &ast.ParenExpr{Expr: &ast.BinaryExpr{Operator: ast.PlusStr, Left: doubled, Right: bit}}
		}
		bits = bit
	}
	return bits
}

// hoist makes an expression a column of the derived table, and returns that column.
func (sp *splitter) hoist(e ast.Expr) ast.Expr {
	text := ast.String(e)
	for _, item := range sp.inner.SelectExprs {
		if item := item.(*ast.AliasedExpr); ast.String(item.Expr) == text {
			return &ast.ColName{Name: item.As}
		}
	}
	name := ast.NewColIdent("#" + strconv.Itoa(len(sp.inner.SelectExprs)+1))
	sp.inner.SelectExprs = append(sp.inner.SelectExprs, &ast.AliasedExpr{Expr: e, As: name})
	return &ast.ColName{Name: name}
}

// equal tells whether two expressions are the same but for the case of names,
// outer parentheses, and a table's name before a column in only one of them.
func equal(a, b ast.Expr) bool {
	if a, b = bare(a), bare(b); reflect.TypeOf(a) != reflect.TypeOf(b) {
		return false
	}
	textA, tablesA := outline(a)
	textB, tablesB := outline(b)
	return strings.EqualFold(textA, textB) && literals(a) == literals(b) &&
		slices.EqualFunc(tablesA, tablesB, func(x, y string) bool { return x == "" || y == "" || strings.EqualFold(x, y) })
}

func bare(e ast.Expr) ast.Expr {
	if parens, ok := e.(*ast.ParenExpr); ok {
		return bare(parens.Expr)
	}
	return e
}

// outline prints an expression without the tables of its columns, and lists those.
func outline(e ast.Expr) (text string, tables []string) {
	e = clone(e)
	visit(reflect.ValueOf(e), func(place reflect.Value) bool {
		switch node := place.Interface().(type) {
		case *ast.ColName:
			tables = append(tables, node.Qualifier.Name.String())
			node.Qualifier = ast.TableName{}
			return false
		case *ast.AliasedExpr:
			node.InputExpression = ""
		}
		return true
	})
	return ast.String(e), tables
}
