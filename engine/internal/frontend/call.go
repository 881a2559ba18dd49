package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/expr/window"
)

var (
	aggregateNames = wordSet(strings.Join(aggregate.Names(), " "))
	windowNames    = wordSet(strings.Join(window.Names(), " "))
)

func (r *resolver) call(s *scope, call *ast.FuncExpr) *expr.Expr {
	name := call.Name.Lowered()
	switch {
	case !call.Qualifier.IsEmpty():
		fail(mysql.ER_SP_DOES_NOT_EXIST, "function %s.%s does not exist: stored functions are not supported", call.Qualifier.String(), name)
	case call.Over != nil:
		return r.windowCall(s, call)
	case aggregateNames[name]:
		return r.aggregate(s, name, aggregate.Arguments{Values: r.aggregateArguments(s.insideAggregate(), call), Distinct: call.Distinct})
	case call.Distinct:
		fail(mysql.ER_PARSE_ERROR, "%s is not an aggregate, so it cannot have DISTINCT", strings.ToUpper(name))
	case windowNames[name]:
		fail(mysql.ER_PARSE_ERROR, "%s needs OVER (…)", strings.ToUpper(name))
	case name == "grouping":
		return r.groupingCall(s, call)
	}
	if _, plain := plainArguments(call.Exprs); !plain && !expr.HasFunction(name) {
		check(r.unknownFunction(name))
	}
	syntax := argumentList(name, call.Exprs)
	switch name {
	case "any_value":
		return r.anyValue(s, syntax)
	case "json_value":
		return r.jsonValue(s, syntax)
	case "if":
		return r.choice(s, name, syntax, func(i int) bool { return i > 0 })
	case "date_add", "adddate", "date_sub", "subdate":
		if len(syntax) == 2 && isInterval(syntax[1]) {
			return r.dateAdd(s, syntax[0], syntax[1], strings.Contains(name, "sub"))
		}
	}
	args := r.scalars(s, syntax...)
	if e := must(r.Catalog.Function(name, args)); e != nil {
		return e
	}
	if !expr.HasFunction(name) {
		check(r.unknownFunction(name))
	}
	return r.apply(name, args...)
}

// apply binds one of package expr's operators or functions, and counts the call if its value is random.
func (r *resolver) apply(name string, args ...*expr.Expr) *expr.Expr {
	e := must(r.Env.Call(name, args...))
	if e.Volatile {
		r.volatileCalls++
	}
	return e
}

// plainArguments returns the expressions of an argument list. ok is false if the list has a *.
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

func argumentList(function string, list ast.SelectExprs) []ast.Expr {
	args, ok := plainArguments(list)
	if !ok {
		fail(mysql.ER_PARSE_ERROR, "%s takes expressions, not *", strings.ToUpper(function))
	}
	return args
}

func (r *resolver) arguments(s *scope, function string, list ast.SelectExprs) []*expr.Expr {
	return r.scalars(s, argumentList(function, list)...)
}

func failArgumentCount(function string) {
	fail(mysql.ER_WRONG_PARAMCOUNT_TO_NATIVE_FCT, "Incorrect parameter count in the call to native function '%s'", function)
}

// jsonValue lowers JSON_VALUE. rewriteJSONValue has turned its RETURNING, ON EMPTY and ON ERROR clauses into further,
// tagged arguments.
func (r *resolver) jsonValue(s *scope, syntax []ast.Expr) *expr.Expr {
	if len(syntax) < 2 {
		failArgumentCount("json_value")
	}
	var options expr.JSONValueOptions
	clauses := []string{tagReturning, tagOnEmpty, tagOnError}
	for _, clause := range syntax[2:] {
		tag, args := tagOf(clause)
		at := slices.Index(clauses, tag)
		if at < 0 || len(args) != 1 {
			fail(mysql.ER_PARSE_ERROR, "write JSON_VALUE(document, path [RETURNING type] [… ON EMPTY] [… ON ERROR])")
		}
		switch clauses = clauses[at+1:]; tag {
		case tagReturning:
			options.Returning = new(castTarget(args[0].(*ast.ConvertExpr).Type))
		case tagOnEmpty:
			options.OnEmpty = r.jsonResponse(s, args[0])
		default:
			options.OnError = r.jsonResponse(s, args[0])
		}
	}
	args := r.scalars(s, syntax[:2]...)
	return must(r.Env.JSONValue(args[0], args[1], options))
}

func (r *resolver) jsonResponse(s *scope, syntax ast.Expr) expr.JSONResponse {
	if _, isNull := syntax.(*ast.NullVal); isNull || isFail(syntax) {
		return expr.JSONResponse{Error: !isNull}
	}
	value := r.scalar(s.nested(relation{}, s.clause), syntax)
	if value.HasSubquery() || value.IsVolatile() || len(expr.Reads(value)) > 0 {
		fail(mysql.ER_PARSE_ERROR, "the DEFAULT of JSON_VALUE must be a literal")
	}
	return expr.JSONResponse{Default: value}
}

func isFail(e ast.Expr) bool {
	literal, ok := e.(*ast.SQLVal)
	return ok && literal.Type == ast.ValArg && string(literal.Val) == tagFail
}
