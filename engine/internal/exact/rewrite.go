package exact

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// mark stands in a statement for syntax that this package binds.
type mark struct {
	name  string
	build func(site) sql.Expression
	// text prints the syntax. As a function it hides the original, which shares
	// the mark's operands, from whatever walks the statement.
	text func() string
}

func (m *mark) String() string { return m.text() }

func (m *mark) WithResolvedChildren(ctx context.Context, children []any) (any, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	args := make([]sql.Expression, len(children))
	for i, child := range children {
		args[i] = child.(sql.Expression)
		if _, ok := child.(*expression.Interval); ok {
			return nil, fmt.Errorf("an INTERVAL can only be added to or subtracted from a date: %s", m)
		}
	}
	return bind(ctx.(*sql.Context), m.name, args, m.build)
}

func marked(original ast.Expr, name string, build func(site) sql.Expression, children ...ast.Expr) ast.Expr {
	checked := func(s site) sql.Expression {
		for i := range s.args {
			if types.IsTuple(s.typ(i)) && !strings.ContainsAny(name, "<=>") && name != "in" {
				return s.refuse("Operand should contain 1 column(s) in %s", ast.String(original))
			}
		}
		e := s.withoutZeroDates(build(s))
		// These repeat their first operand, so nesting them doubles the expression each time.
		if slices.Contains([]string{"between", "in", "case", "nullif", "field", "<", "<=", ">", ">="}, name) && tooLarge(s.ctx, e) {
			return s.refuse("the expression is too large: it nests many BETWEEN, IN, CASE or NULLIF, or has a long list of values that are not constants of one type")
		}
		return e
	}
	return ast.InjectedExpr{Expression: &mark{name, checked, func() string { return ast.String(original) }}, Children: children}
}

func tooLarge(ctx *sql.Context, e sql.Expression) bool {
	nodes := 0
	return transform.InspectExpr(ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		if _, constant := e.(*expression.Literal); !constant {
			nodes++
		}
		return nodes > 50_000
	})
}

// maxDepth bounds the recursion, here and in the engine.
const maxDepth = 2000

// rewrite marks, in place, the operators and functions of a statement's queries.
func rewrite(statement ast.Statement) error {
	var r rewriter
	if r.walk(reflect.ValueOf(statement), false); r.tooDeep {
		return fmt.Errorf("the statement nests or chains more than %d operations; write a long chain of OR as IN (...)", maxDepth)
	}
	return nil
}

type rewriter struct {
	depth   int
	tooDeep bool
}

// walk finds expressions by reflection, as the parser has no way to replace them.
func (r *rewriter) walk(v reflect.Value, inQuery bool) {
	switch v.Kind() {
	case reflect.Interface, reflect.Pointer:
		if v.IsNil() {
			return
		}
		if v.Type() == reflect.TypeFor[ast.Expr]() && inQuery && v.CanSet() {
			v.Set(reflect.ValueOf(r.expr(v.Interface().(ast.Expr), false)))
			return
		}
		switch node := v.Interface().(type) {
		case *ast.Limit, *ast.Frame:
			return // The engine wants bare literals in these.
		case *ast.Where:
			if inQuery && node.Expr != nil {
				node.Expr = r.condition(node.Expr, true)
				return
			}
		case *ast.JoinTableExpr:
			if inQuery && node.Condition.On != nil {
				node.Condition.On = r.condition(node.Condition.On, true)
			}
		case *ast.AliasedExpr:
			if literal, ok := node.Expr.(*ast.SQLVal); ok && inQuery && (literal.Type == ast.IntVal && len(literal.Val) > 2 || literal.Type == ast.StrVal) {
				node.Expr = retyped(literal)
			}
		case *ast.SetVarExpr:
			// go-mysql-server wants a system variable's plain value, such as 'ON', as it was written.
			_, plain := node.Expr.(*ast.SQLVal)
			inQuery = node.Scope == ast.SetScope_User || !plain
		case ast.SelectStatement, *ast.ShowFilter:
			inQuery = true
		}
		r.walk(v.Elem(), inQuery)
	case reflect.Slice:
		if kind := v.Type().Elem().Kind(); kind != reflect.Uint8 && kind != reflect.String {
			for i := range v.Len() {
				r.walk(v.Index(i), inQuery)
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); field.CanInterface() {
				r.walk(field, inQuery)
			}
		}
	}
}

// condition rewrites an expression whose truth is wanted.
func (r *rewriter) condition(e ast.Expr, planned bool) ast.Expr {
	switch e.(type) {
	case *ast.AndExpr, *ast.OrExpr, *ast.NotExpr, *ast.ComparisonExpr, *ast.ExistsExpr, *ast.IsExpr, ast.BoolVal:
		return r.expr(e, planned)
	}
	e = r.expr(e, planned)
	return marked(e, "", func(s site) sql.Expression { return s.truth(s.args[0]) }, e)
}

// expr rewrites one expression. planned is true in WHERE, ON and HAVING under
// nothing but AND, OR and NOT, where the planner must see comparisons.
func (r *rewriter) expr(e ast.Expr, planned bool) ast.Expr {
	if r.tooDeep = r.tooDeep || r.depth > maxDepth; r.tooDeep {
		return e
	}
	r.depth++
	defer func() { r.depth-- }()
	switch e := e.(type) {
	case ast.InjectedExpr:
		if _, done := e.Expression.(*mark); done {
			return e
		}
	case *ast.ColName:
		return e
	case *ast.SQLVal:
		if e.Type == ast.IntVal && len(e.Val) > 18 {
			return retyped(e)
		}
		return e
	case *ast.ParenExpr:
		return &ast.ParenExpr{Expr: r.expr(e.Expr, planned)}
	case *ast.AndExpr:
		return &ast.AndExpr{Left: r.condition(e.Left, planned), Right: r.condition(e.Right, planned)}
	case *ast.OrExpr:
		return &ast.OrExpr{Left: r.condition(e.Left, planned), Right: r.condition(e.Right, planned)}
	case *ast.XorExpr:
		return &ast.XorExpr{Left: r.condition(e.Left, false), Right: r.condition(e.Right, false)}
	case *ast.NotExpr:
		return negate(r.expr(e.Expr, planned))
	case *ast.IsExpr:
		if !strings.HasSuffix(e.Operator, "null") {
			return &ast.IsExpr{Operator: e.Operator, Expr: r.condition(e.Expr, false)}
		}
	case *ast.UnaryExpr:
		if strings.HasPrefix(strings.TrimSpace(e.Operator), "_") {
			return markIntroducer(e)
		}
	}
	r.walk(reflect.ValueOf(e), true)
	switch e := e.(type) {
	case *ast.ComparisonExpr:
		return markComparison(e, planned)
	case *ast.RangeCond:
		return negateIf(e.Operator == ast.NotBetweenStr, marked(&ast.RangeCond{Operator: ast.BetweenStr, Left: e.Left, From: e.From, To: e.To},
			"between", compiledUnless(planned, between), e.Left, e.From, e.To))
	case *ast.FuncExpr:
		return markFunction(e)
	}
	return markOperator(e)
}

// retyped gives a literal that is no operand the type that it would have as one.
func retyped(e ast.Expr) ast.Expr {
	return marked(e, "", func(s site) sql.Expression {
		if v, ok := s.constant(0); ok {
			return expression.NewLiteral(v, ranked(s.ctx, s.args[0]))
		}
		return s.args[0]
	}, e)
}

func negate(e ast.Expr) ast.Expr {
	return marked(&ast.NotExpr{Expr: &ast.ParenExpr{Expr: e}}, "not", not, e)
}

func negateIf(negated bool, e ast.Expr) ast.Expr {
	if negated {
		return negate(e)
	}
	return e
}

func compiledUnless(planned bool, build func(site) sql.Expression) func(site) sql.Expression {
	if planned {
		return build
	}
	return func(s site) sql.Expression { return s.compileAll(build(s)) }
}

func markComparison(e *ast.ComparisonExpr, planned bool) ast.Expr {
	operator, negated := strings.CutPrefix(strings.ToLower(e.Operator), "not ")
	if operator == ast.NotEqualStr {
		operator, negated = ast.EqualStr, true
	}
	plain, build, children := *e, comparison, []ast.Expr{e.Left, e.Right}
	switch plain.Operator = operator; operator {
	case ast.InStr:
		list, ok := e.Right.(ast.ValTuple)
		if !ok {
			return e
		}
		build, children = in, append(children[:1], list...)
	case ast.LikeStr:
		if build = like; e.Escape != nil {
			children = append(children, e.Escape)
		}
	case ast.RegexpStr:
		operator, build = "regexp_like", regexpLike
	}
	return negateIf(negated, marked(&plain, operator, compiledUnless(planned, build), children...))
}
