package frontend

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
)

// operator lowers the operators, and the functions that have a syntax of their own.
func (r *resolver) operator(s *scope, syntax ast.Expr) *expr.Expr {
	switch e := syntax.(type) {
	case *ast.AndExpr:
		return r.apply("and", r.scalars(s, e.Left, e.Right)...)
	case *ast.OrExpr:
		return r.or(s, e)
	case *ast.XorExpr:
		return r.apply("xor", r.scalars(s, e.Left, e.Right)...)
	case *ast.NotExpr:
		return r.apply("not", r.scalar(s, e.Expr))
	case *ast.IsExpr:
		test := strings.Replace(e.Operator, "not ", "", 1)
		return r.negatedIf(test != e.Operator, r.apply(test, r.scalar(s, e.Expr)))
	case *ast.ComparisonExpr:
		return r.comparison(s, e)
	case *ast.RangeCond:
		return r.negatedIf(e.Operator == ast.NotBetweenStr, r.test("between", r.scalars(s, e.Left, e.From, e.To)...))
	case *ast.BinaryExpr:
		return r.binary(s, e)
	case *ast.UnaryExpr:
		return r.unary(s, e)
	case *ast.CaseExpr:
		return r.caseOf(s, e)
	case *ast.CollateExpr:
		return must(r.Env.Collate(r.scalar(s, e.Expr), e.Collation))
	case *ast.ConvertExpr:
		return must(r.Env.CastAs(r.scalar(s, e.Expr), castTarget(e.Type)))
	case *ast.ConvertUsingExpr:
		return must(r.Env.ConvertUsing(r.scalar(s, e.Expr), e.Type))
	case *ast.CharExpr:
		return must(r.Env.Char(e.Type, r.arguments(s, "CHAR", e.Exprs)...))
	case *ast.TrimExpr:
		args := r.scalars(s, e.Str, e.Pattern)
		return must(r.Env.Trim(args[0], args[1], e.Dir != ast.Trailing, e.Dir != ast.Leading))
	case *ast.ExtractFuncExpr:
		return must(r.Env.Extract(e.Unit, r.scalar(s, e.Expr)))
	case *ast.TimestampFuncExpr:
		if e.Name == "timestampadd" {
			return r.dateAdd(s, e.Expr2, &ast.IntervalExpr{Expr: e.Expr1, Unit: e.Unit}, false)
		}
		args := r.scalars(s, e.Expr1, e.Expr2)
		return must(r.Env.TimestampDiff(e.Unit, args[0], args[1]))
	case *ast.IntervalExpr:
		fail(mysql.ER_PARSE_ERROR, "an INTERVAL can only be added to or subtracted from a date")
	}
	unsupported("%s is not supported", syntaxName(syntax))
	return nil
}

// syntaxName names an unsupported expression for an error message.
func syntaxName(syntax ast.Expr) string {
	switch syntax.(type) {
	case *ast.MatchExpr:
		return "MATCH … AGAINST"
	case *ast.ValuesFuncExpr:
		return "VALUES()"
	case *ast.Default:
		return "DEFAULT()"
	}
	return ast.String(syntax)
}

func (r *resolver) negatedIf(negated bool, e *expr.Expr) *expr.Expr {
	if negated {
		return r.apply("not", e)
	}
	return e
}

// or lowers a chain of ORs as one call. The first operands may be tagged calls that stand for := (see rewriteVariable).
func (r *resolver) or(s *scope, last *ast.OrExpr) *expr.Expr {
	var chain []ast.Expr
	first := ast.Expr(last)
	for link, ok := last, true; ok; link, ok = first.(*ast.OrExpr) {
		first, chain = link.Left, append(chain, link.Right)
	}
	chain = append(chain, first)
	slices.Reverse(chain)
	defer r.descend(len(chain))()
	return r.orOperands(s, chain)
}

// orOperands lowers the operands of a chain of ORs. If the first stands for @name :=, the others are the value that is
// assigned.
func (r *resolver) orOperands(s *scope, chain []ast.Expr) *expr.Expr {
	if tag, args := tagOf(chain[0]); tag == tagAssign && len(chain) > 1 {
		return r.assign(s, string(args[0].(*ast.SQLVal).Val), r.orOperands(s, chain[1:]))
	}
	operands := r.scalars(s, chain...)
	if len(operands) == 1 {
		return operands[0]
	}
	return r.apply("or", operands...)
}

func (r *resolver) comparison(s *scope, e *ast.ComparisonExpr) *expr.Expr {
	if chained := r.chainedComparison(s, e); chained != nil {
		return chained
	}
	operator, negated := strings.CutPrefix(strings.ToLower(e.Operator), "not ")
	switch operator {
	case ast.InStr:
		return r.negatedIf(negated, r.in(s, e.Left, e.Right))
	case ast.RegexpStr:
		return r.negatedIf(negated, r.apply("regexp_like", r.scalars(s, e.Left, e.Right)...))
	case ast.LikeStr:
		if e.Escape != nil {
			return r.negatedIf(negated, r.apply(operator, r.scalars(s, e.Left, e.Right, e.Escape)...))
		}
		return r.negatedIf(negated, r.test(operator, r.scalars(s, e.Left, e.Right)...))
	}
	if tag, args := tagOf(e.Right); tag == tagAny || tag == tagAll {
		return r.quantified(s, e.Left, operator, tag == tagAll, args[0])
	}
	return r.test(operator, r.scalarsOrRows(s, e.Left, e.Right)...)
}

func (r *resolver) in(s *scope, subject, set ast.Expr) *expr.Expr {
	// As in MySQL, IN ((SELECT …)) tests all of the subquery's rows, although the parser reads it as a list of one
	// value.
	if _, isQuery := bare(set).(*ast.Subquery); isQuery {
		return r.quantified(s, subject, ast.EqualStr, false, set)
	}
	list, ok := set.(ast.ValTuple)
	if !ok {
		failMisplaced()
	}
	if tag, args := tagOf(list[0]); tag == tagMember {
		return r.test("member of", r.scalars(s, subject, args[0])...)
	}
	return r.test("in", r.scalarsOrRows(s, append([]ast.Expr{subject}, list...)...)...)
}

func isInterval(e ast.Expr) bool {
	_, ok := e.(*ast.IntervalExpr)
	return ok
}

func (r *resolver) binary(s *scope, e *ast.BinaryExpr) *expr.Expr {
	switch {
	case isInterval(e.Left) && e.Operator == ast.PlusStr:
		return r.dateAdd(s, e.Right, e.Left, false)
	case isInterval(e.Right) && (e.Operator == ast.PlusStr || e.Operator == ast.MinusStr):
		return r.dateAdd(s, e.Left, e.Right, e.Operator == ast.MinusStr)
	}
	return r.apply(strings.ToLower(e.Operator), r.scalars(s, e.Left, e.Right)...)
}

func (r *resolver) dateAdd(s *scope, date, interval ast.Expr, subtract bool) *expr.Expr {
	amount := interval.(*ast.IntervalExpr)
	args := r.scalars(s, date, amount.Expr)
	return must(r.Env.DateAdd(args[0], args[1], amount.Unit, subtract))
}

func (r *resolver) unary(s *scope, e *ast.UnaryExpr) *expr.Expr {
	operator := strings.TrimSpace(e.Operator)
	charset, introduces := strings.CutPrefix(operator, "_")
	if clause, ok := e.Expr.(*ast.CollateExpr); ok && introduces {
		// The parser binds COLLATE more tightly than the character set's name.
		return r.scalar(s, &ast.CollateExpr{Expr: &ast.UnaryExpr{Operator: e.Operator, Expr: clause.Expr}, Collation: clause.Collation})
	}
	switch {
	case introduces:
		return r.introduced(s, charset, e.Expr)
	case operator == ast.BangStr:
		operator = "not"
	}
	return r.apply(operator, r.scalar(s, e.Expr))
}

func (r *resolver) caseOf(s *scope, e *ast.CaseExpr) *expr.Expr {
	name, operands := "case", []ast.Expr(nil)
	if e.Expr != nil {
		name, operands = "simple case", append(operands, e.Expr)
	}
	first := len(operands)
	for _, when := range e.Whens {
		operands = append(operands, when.Cond, when.Val)
	}
	operands = append(operands, cmp.Or[ast.Expr](e.Else, &ast.NullVal{}))
	return r.choice(s, name, operands, func(i int) bool { return i == len(operands)-1 || i > first && (i-first)%2 == 1 })
}

func castTarget(t *ast.ConvertType) expr.CastTarget {
	return expr.CastTarget{Name: strings.ToLower(t.Type), Charset: t.Charset, Length: typeSize(t.Length), Scale: typeSize(t.Scale)}
}

// typeSize returns the length or the scale that is written after a type, or -1 if there is none.
func typeSize(written *ast.SQLVal) int {
	if written == nil {
		return -1
	}
	n, _ := strconv.Atoi(string(written.Val)) // On overflow this is the largest int, which every type refuses.
	return n
}
