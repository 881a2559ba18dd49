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
	// The select list as it was written.
	items   []ast.Expr
	aliases []ast.ColIdent

	inner  *ast.Select
	rollup bool
	err    error
}

// splitGrouping returns the query of the derived table, if it makes one.
func splitGrouping(s *ast.Select) (*ast.Select, error) {
	last := len(s.GroupBy) - 1
	rollup := last > 0 && isColumn(s.GroupBy[last], rollupMark)
	if !rollup && has(afterGrouping(s), isGroupingCall) {
		return nil, errors.New("GROUPING() needs GROUP BY ... WITH ROLLUP")
	}
	if len(s.GroupBy) == 0 && !has(afterGrouping(s), isAggregateCall) {
		return nil, nil
	}
	// HAVING alone is worth it, since the engine mistakes the names in it.
	required := rollup || has(afterGrouping(s), isWindowCall)
	if !required && (s.Having == nil || has(afterGrouping(s), isSubqueryExpr)) {
		return nil, nil
	}
	sp, err := newSplitter(s, rollup)
	if err != nil && !required {
		return nil, nil
	} else if err != nil {
		return nil, err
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
	return sp.inner, sp.err
}

func newSplitter(s *ast.Select, rollup bool) (*splitter, error) {
	const kinds = "WITH ROLLUP, or with both GROUP BY and a window function"
	parts := 0
	visit(reflect.ValueOf(append(afterGrouping(s), s.GroupBy)), func(reflect.Value) bool { parts++; return true })
	if parts > maxParts {
		return nil, errors.New("the expressions are too long for a query " + kinds + ": group in a derived table")
	}
	sp := &splitter{inner: &ast.Select{From: s.From, Where: s.Where}, rollup: rollup}
	for _, item := range s.SelectExprs {
		named, ok := item.(*ast.AliasedExpr)
		if !ok {
			return nil, errors.New("SELECT * is not supported " + kinds + ": name the columns")
		}
		sp.items, sp.aliases = append(sp.items, clone(named.Expr)), append(sp.aliases, named.As)
	}
	return sp, nil
}

func number(n int) ast.Expr { return ast.NewIntVal([]byte(strconv.Itoa(n))) }

func isColumn(e ast.Expr, name string) bool {
	column, ok := e.(*ast.ColName)
	return ok && column.Qualifier.IsEmpty() && column.Name.EqualString(name)
}

// aliased gives the expression of the select item that e names, or nil.
func (sp *splitter) aliased(e ast.Expr) ast.Expr {
	for i, alias := range sp.aliases {
		if !alias.IsEmpty() && isColumn(e, alias.String()) {
			return clone(sp.items[i])
		}
	}
	return nil
}

// key resolves a key of GROUP BY that is the number or the alias of a select item.
func (sp *splitter) key(e ast.Expr) ast.Expr {
	// A column of the same name comes before an alias. The item's mention of it
	// shows that there is one, and so does an item that cannot be a key.
	if item := sp.aliased(e); item == nil {
		var err error
		e, err = byNumber(e, sp.items)
		sp.err = cmp.Or(sp.err, err)
	} else if !has(&item, func(part ast.Expr) bool { return equal(part, e) || isAggregateCall(part) || isWindowCall(part) }) {
		e = item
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
		case isAggregateCall(e) || isColumn || isSubqueryExpr(e):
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
	switch e.(type) {
	case *ast.Subquery, *ast.ExistsExpr:
		return true
	}
	return false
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
