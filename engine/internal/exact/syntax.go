package exact

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

func markOperator(e ast.Expr) ast.Expr {
	switch e := e.(type) {
	case *ast.BinaryExpr:
		if amount, ok := e.Left.(*ast.IntervalExpr); ok && e.Operator == ast.PlusStr {
			return markDateAdd(e, e.Right, amount, false)
		}
		if amount, ok := e.Right.(*ast.IntervalExpr); ok && (e.Operator == ast.PlusStr || e.Operator == ast.MinusStr) {
			return markDateAdd(e, e.Left, amount, e.Operator == ast.MinusStr)
		}
		if f, ok := functions()[strings.ToLower(e.Operator)]; ok {
			return marked(e, f.name, f.build, e.Left, e.Right)
		}
	case *ast.UnaryExpr:
		switch e.Operator {
		case ast.UMinusStr:
			return marked(e, "-", negation, e.Expr)
		case ast.TildaStr:
			return marked(e, "~", functions()["~"].build, e.Expr)
		case ast.BangStr:
			return negate(e.Expr)
		case ast.BinaryStr:
			return marked(e, "binary", func(s site) sql.Expression { return s.castBytes(-1) }, e.Expr)
		}
	case *ast.CaseExpr:
		return markCase(e)
	case *ast.ConvertExpr:
		return marked(e, "cast_as_"+strings.ToLower(ast.String(e.Type)), cast(e.Type), e.Expr)
	case *ast.ConvertUsingExpr:
		return marked(e, "convert_using_"+e.Type, func(s site) sql.Expression { return s.castChars(e.Type, -1) }, e.Expr)
	case *ast.CharExpr:
		codes, ok := plainArguments(e.Exprs)
		if !ok {
			return marked(e, "char", func(s site) sql.Expression { return s.refuse("CHAR takes numbers, not *") })
		}
		return marked(e, "char", fromCodes(e.Type), codes...)
	case *ast.CollateExpr:
		return marked(e, "collate_"+e.Collation, collate(e.Collation), e.Expr)
	case *ast.ExtractFuncExpr:
		return marked(e, "extract_"+strings.ToLower(e.Unit), extractUnit(e.Unit), e.Expr)
	case *ast.TimestampFuncExpr:
		if e.Name == "timestampadd" {
			return markDateAdd(e, e.Expr2, &ast.IntervalExpr{Expr: e.Expr1, Unit: e.Unit}, false)
		}
		return marked(e, "timestampdiff_"+strings.ToLower(e.Unit), timestampDiff(e.Unit), e.Expr1, e.Expr2)
	case *ast.TrimExpr:
		name := map[string]string{ast.Leading: "ltrim", ast.Trailing: "rtrim", ast.Both: "trim"}[e.Dir]
		return marked(e, name, trim(e.Dir != ast.Trailing, e.Dir != ast.Leading), e.Str, e.Pattern)
	case *ast.SubstrExpr:
		children := []ast.Expr{e.StrVal, e.From}
		if e.Name != nil {
			children[0] = e.Name
		}
		if e.To != nil {
			children = append(children, e.To)
		}
		return marked(e, "substring", ofText(substring, 0), children...)
	}
	return e
}

func markDateAdd(original, date ast.Expr, amount *ast.IntervalExpr, subtract bool) ast.Expr {
	name, sign := "date_add_", int64(1)
	if subtract {
		name, sign = "date_sub_", -1
	}
	return marked(original, name+strings.ToLower(amount.Unit), dateAdd(amount.Unit, sign), date, amount.Expr)
}

func markCase(e *ast.CaseExpr) ast.Expr {
	var children []ast.Expr
	build := searchedCase
	if e.Expr != nil {
		build, children = simpleCase, append(children, e.Expr)
	}
	for _, when := range e.Whens {
		children = append(children, when.Cond, when.Val)
	}
	if children = append(children, e.Else); e.Else == nil {
		children[len(children)-1] = &ast.NullVal{}
	}
	return marked(e, "case", build, children...)
}

// markFunction marks a call of one of this package's functions. Any other is an
// aggregate or a window function, or else the catalog refuses it.
func markFunction(e *ast.FuncExpr) ast.Expr {
	name := e.Name.Lowered()
	refused := func(err error) ast.Expr {
		return marked(e, name, func(s site) sql.Expression { return s.refuse("%w", err) })
	}
	f, own := functions()[name]
	stock, isStock := stockFunctions[name]
	args, plain := plainArguments(e.Exprs)
	switch {
	case name == wrongLiteral && len(args) == 2:
		return marked(e, name, refuseLiteral, args...)
	case !own && !isStock || !e.Qualifier.IsEmpty():
		return e
	case !plain || e.Distinct || e.Over != nil:
		return refused(fmt.Errorf("%s is not an aggregate function: it takes no *, DISTINCT or OVER", strings.ToUpper(name)))
	case isStock:
		return stock.mark(e, args)
	}
	if len(args) == 2 && slices.Contains([]string{"date_add", "adddate", "date_sub", "subdate"}, name) {
		if amount, ok := args[1].(*ast.IntervalExpr); ok {
			return markDateAdd(e, args[0], amount, strings.Contains(name, "sub"))
		}
	}
	if len(args) < f.fewest || len(args) > f.most {
		return refused(fmt.Errorf("Incorrect or unsupported parameter count in the call to native function '%s'", name))
	}
	return marked(e, f.name, f.build, args...)
}

// plainArguments fails for a list that has a *.
func plainArguments(list ast.SelectExprs) (args []ast.Expr, ok bool) {
	for _, item := range list {
		aliased, ok := item.(*ast.AliasedExpr)
		if !ok {
			return nil, false
		}
		args = append(args, aliased.Expr)
	}
	return args, true
}
