package resolve

import (
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/operator/planner"
	"github.com/binlogsql/binlogsql/engine/internal/operator/window"
)

var (
	aggregates      = sync.OnceValue(func() map[string]*aggregate.Signature { return byName(aggregate.Signatures()) })
	windowFunctions = sync.OnceValue(func() map[string]*aggregate.Signature { return byName(window.Signatures()) })
)

func byName(signatures []*aggregate.Signature) map[string]*aggregate.Signature {
	named := map[string]*aggregate.Signature{}
	for _, signature := range signatures {
		named[signature.Name] = signature
	}
	return named
}

// call resolves a function that package exact has left: an aggregate, a window function, or one of go-mysql-server's.
func (r *resolver) call(s *scope, call *ast.FuncExpr) sql.Expression {
	name := call.Name.Lowered()
	switch {
	case !call.Qualifier.IsEmpty():
		check(sql.ErrFunctionNotFound.New(call.Qualifier.String() + "." + name))
	case call.Over != nil:
		return r.windowCall(s, call)
	case aggregates()[name] != nil:
		return r.aggregate(s, aggregates()[name], func(inside *scope) aggregate.Arguments { return r.callArguments(inside, call) })
	case call.Distinct:
		fail(mysql.ER_PARSE_ERROR, "%s is not an aggregate, so it cannot have DISTINCT", strings.ToUpper(name))
	case name == "grouping":
		return r.groupingCall(s, call)
	case name == "any_value":
		return r.anyValue(s, call)
	case windowFunctions()[name] != nil:
		fail(mysql.ER_PARSE_ERROR, "%s needs OVER (…)", strings.ToUpper(name))
	}
	function, found := r.Catalog.Function(r.ctx, "", name)
	if _, isTable := r.Catalog.TableFunction(r.ctx, name); isTable {
		check(sql.ErrTableFunctionNotInFrom.New(name))
	} else if !found {
		check(sql.ErrFunctionNotFound.New(name))
	}
	e, err := function.NewInstance(r.ctx, r.arguments(s, name, call.Exprs))
	check(err)
	return e
}

func (r *resolver) callArguments(s *scope, call *ast.FuncExpr) aggregate.Arguments {
	if len(call.Exprs) == 1 && call.Name.EqualString("count") && !call.Distinct {
		if star, ok := call.Exprs[0].(*ast.StarExpr); ok && star.TableName.IsEmpty() {
			return aggregate.Arguments{Values: []sql.Expression{integer(1)}}
		}
	}
	return aggregate.Arguments{Values: r.arguments(s, call.Name.String(), call.Exprs), Distinct: call.Distinct}
}

func (r *resolver) groupConcat(s *scope, call *ast.GroupConcatExpr) sql.Expression {
	return r.aggregate(s, aggregates()["group_concat"], func(inside *scope) aggregate.Arguments {
		arguments := aggregate.Arguments{
			Values: r.arguments(inside, "GROUP_CONCAT", call.Exprs), Distinct: call.Distinct != "", Separator: call.Separator.SeparatorString,
		}
		if call.Separator.DefaultSeparator {
			arguments.Separator = ","
		}
		for _, o := range call.OrderBy {
			if index, ok := position(o.Expr, len(arguments.Values), orderByClause); ok {
				arguments.Order = append(arguments.Order, sortCondition(arguments.Values[index], o))
			} else {
				arguments.Order = append(arguments.Order, sortCondition(r.single(inside, o.Expr), o))
			}
		}
		return arguments
	})
}

// aggregate adds a call to the query that computes it, and returns what reads the result.
func (r *resolver) aggregate(s *scope, signature *aggregate.Signature, arguments func(*scope) aggregate.Arguments) sql.Expression {
	inside := *s
	inside.inAggregate = true
	call, err := signature.Call(r.ctx, arguments(&inside))
	check(err)
	owner := r.owner(s, call)
	if !owner.clause.followsGrouping() {
		fail(mysql.ER_INVALID_GROUP_FUNC_USE, "invalid use of group function: %s cannot be in %s; test an aggregate in HAVING", call, owner.clause)
	}
	b := owner.block
	if owner.inAggregate || r.readsAny(call, b.aggregates) || r.readsAny(call, b.windowCalls) {
		fail(mysql.ER_INVALID_GROUP_FUNC_USE, "invalid use of group function: %s is inside another, or has one inside it", call)
	}
	at := slices.IndexFunc(b.aggregates, func(other *aggregate.Call) bool { return r.same(call, other) })
	if at < 0 {
		at, b.aggregates = len(b.aggregates), append(b.aggregates, r.identified(call))
	}
	field := r.resultOf(b.aggregates[at])
	if call.HasSpareDigits() {
		// The outermost function of an expression rounds. This makes sure of one.
		return r.apply("coalesce", field)
	}
	return field
}

func (r *resolver) identified(call *aggregate.Call) *aggregate.Call {
	return call.WithId(r.newID()).(*aggregate.Call)
}

func (r *resolver) resultOf(call *aggregate.Call) *expression.GetField {
	return expression.NewGetField(int(call.Id()), call.Type(r.ctx), call.String(), call.IsNullable(r.ctx))
}

// owner finds the query that computes an aggregate: the innermost whose columns it reads, unless
// no aggregate can stand where this one does in that query.
func (r *resolver) owner(s *scope, call *aggregate.Call) *scope {
	read := planner.Reads(r.ctx, call)
	for around := s; around != nil; around = around.outer {
		if !slices.ContainsFunc(read, around.from.has) {
			continue
		}
		if around.clause.followsGrouping() {
			return around
		}
		break
	}
	return s
}

// anyValue is its argument, exempt from ONLY_FULL_GROUP_BY.
func (r *resolver) anyValue(s *scope, call *ast.FuncExpr) sql.Expression {
	inside := *s
	inside.inAggregate = s.inAggregate || s.clause == havingClause // It sees the columns that an aggregate does.
	arguments := r.arguments(&inside, "ANY_VALUE", call.Exprs)
	if len(arguments) != 1 {
		check(sql.ErrInvalidArgumentNumber.New("any_value", 1, len(arguments)))
	}
	for around := s; around != nil; around = around.outer {
		if around.block != nil {
			around.block.anyValues = append(around.block.anyValues, planner.Reads(r.ctx, arguments[0])...)
		}
	}
	return arguments[0]
}
