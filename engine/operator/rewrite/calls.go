package rewrite

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/aggregate"
)

func rewriteAggregates(s *ast.Select) (err error) {
	eachExpr(append(afterGrouping(s), s.Where, s.GroupBy), func(place *ast.Expr) bool {
		switch e := (*place).(type) {
		case *ast.GroupConcatExpr:
			if err == nil {
				*place, err = concatCall(e)
			}
		case *ast.FuncExpr:
			// As in MySQL, a group's average has more digits than its type shows,
			// and the outermost function of an expression rounds. This makes sure of one.
			if e.Over == nil && e.Name.EqualString("avg") {
				*place = call("coalesce", e)
				return false
			}
		}
		return true
	})
	return err
}

// concatCall makes GROUP_CONCAT a plain call. The engine asks the catalog only
// for those, and its own version ignores the collation of the arguments.
func concatCall(e *ast.GroupConcatExpr) (ast.Expr, error) {
	clauses := aggregate.ConcatClauses{Distinct: e.Distinct != "", Separator: e.Separator.SeparatorString}
	if e.Separator.DefaultSeparator {
		clauses.Separator = ","
	}
	var values, keys []ast.Expr
	for _, item := range e.Exprs {
		value, ok := item.(*ast.AliasedExpr)
		if !ok {
			return e, fmt.Errorf("GROUP_CONCAT takes expressions, not %s", ast.String(item))
		}
		values = append(values, value.Expr)
	}
	for _, order := range e.OrderBy {
		key, err := byNumber(order.Expr, values)
		if err != nil {
			return e, err
		}
		keys = append(keys, key)
		clauses.Directions += order.Direction[:1]
	}
	return call("group_concat", slices.Concat([]ast.Expr{ast.NewStrVal([]byte(clauses.String()))}, values, keys)...), nil
}

// byNumber gives a copy of the item that an integer stands for, and any other expression as it is.
func byNumber(e ast.Expr, items []ast.Expr) (ast.Expr, error) {
	literal, ok := e.(*ast.SQLVal)
	if !ok || literal.Type != ast.IntVal {
		return e, nil
	}
	n, err := strconv.Atoi(string(literal.Val))
	if err != nil || n < 1 || n > len(items) {
		return e, fmt.Errorf("there is no column number %s to group or order by: the list has %d", literal.Val, len(items))
	}
	return clone(items[n-1]), nil
}

// inlineWindows writes out the named window that each OVER refers to. The engine
// would take a frame of the whole partition for a default, and drop it.
// References that are not valid stay, for the engine to refuse.
func inlineWindows(s *ast.Select) {
	eachExpr([]any{s.SelectExprs, s.OrderBy}, func(place *ast.Expr) bool {
		if !isWindowCall(*place) {
			return true
		}
		over := (*place).(*ast.FuncExpr).Over
		for range s.Window { // A longer chain is a circle.
			at := slices.IndexFunc(s.Window, func(w *ast.WindowDef) bool { return w.Name.Equal(over.NameRef) })
			if at < 0 {
				break
			}
			named := clone(s.Window[at])
			if over.PartitionBy != nil && named.PartitionBy != nil || over.OrderBy != nil && named.OrderBy != nil || over.Frame != nil && named.Frame != nil {
				break
			}
			over.NameRef, over.Frame = named.NameRef, cmp.Or(over.Frame, named.Frame)
			over.PartitionBy, over.OrderBy = append(over.PartitionBy, named.PartitionBy...), append(over.OrderBy, named.OrderBy...)
		}
		return false
	})
}
