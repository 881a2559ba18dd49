package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/expr/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

func (s *scope) insideAggregate() *scope {
	inside := *s
	inside.inAggregate, inside.mayAssign = true, false
	return &inside
}

// aggregateArguments lowers the arguments of an aggregate or a window function. COUNT(*) has none.
func (r *resolver) aggregateArguments(s *scope, call *ast.FuncExpr) []*expr.Expr {
	if len(call.Exprs) == 1 && call.Name.EqualString("count") && !call.Distinct {
		if star, ok := call.Exprs[0].(*ast.StarExpr); ok && star.TableName.IsEmpty() {
			return nil
		}
	}
	if len(call.Exprs) == 0 && aggregateNames[call.Name.Lowered()] {
		failArgumentCount(call.Name.Lowered())
	}
	return r.arguments(s, call.Name.String(), call.Exprs)
}

func (r *resolver) groupConcat(s *scope, call *ast.GroupConcatExpr) *expr.Expr {
	inside := s.insideAggregate()
	arguments := aggregate.Arguments{
		Values: r.arguments(inside, "GROUP_CONCAT", call.Exprs), Distinct: call.Distinct == ast.DistinctStr, Separator: call.Separator.SeparatorString,
	}
	if call.Separator.DefaultSeparator {
		arguments.Separator = ","
	}
	for _, o := range call.OrderBy {
		key := expr.SortKey{Descending: o.Direction == ast.DescScr}
		if index, ok := ordinal(o.Expr, len(arguments.Values), orderByClause); ok {
			key.Expr = arguments.Values[index]
		} else {
			key.Expr = r.scalar(inside, o.Expr)
		}
		arguments.Order = append(arguments.Order, key)
	}
	return r.aggregate(s, "group_concat", arguments)
}

// aggregate adds an aggregate call to the query that computes it, unless that query has an equal call already. It
// returns an expression that reads the call's result.
func (r *resolver) aggregate(s *scope, name string, arguments aggregate.Arguments) *expr.Expr {
	inputs := slices.Clone(arguments.Values)
	for _, key := range arguments.Order {
		inputs = append(inputs, key.Expr)
	}
	owner := s.aggregateOwner(expr.Reads(inputs...))
	if !owner.clause.followsGrouping() {
		fail(mysql.ER_INVALID_GROUP_FUNC_USE, "invalid use of group function: %s cannot be in %s; test an aggregate in HAVING", strings.ToUpper(name), owner.clause)
	}
	b := owner.block
	if owner.inAggregate || slices.ContainsFunc(inputs, b.aggregated.Touches) || slices.ContainsFunc(inputs, b.afterHaving.Touches) {
		fail(mysql.ER_INVALID_GROUP_FUNC_USE, "invalid use of group function: %s is inside another, or has one inside it", strings.ToUpper(name))
	}
	if len(b.syntax.GroupBy) == 0 {
		arguments.Use = aggregate.WithoutGroupBy
	}
	call := must(aggregate.Bind(r.Env, name, arguments))
	text := call.String()
	for _, other := range b.aggregatesByText[text] {
		if aggregate.Equal(call, other.Call) {
			return other.Column.Read()
		}
	}
	added := plan.Aggregate{Column: &expr.Column{Name: text, Type: call.Type, Nullable: call.Nullable}, Call: call}
	b.aggregates, b.aggregatesByText[text] = append(b.aggregates, added), append(b.aggregatesByText[text], added)
	b.aggregated.Add(added.Column)
	return added.Column.Read()
}

// aggregateOwner finds the query that computes an aggregate, given the columns that its arguments read. That is the
// innermost query that has one of those columns, so in
//
//	SELECT (SELECT SUM(t.a) FROM u) FROM t
//
// the outer query computes the sum. But if the subquery stands in a clause of that query that cannot have aggregates,
// such as WHERE, the aggregate stays in the query where it is written.
func (s *scope) aggregateOwner(read []*expr.Column) *scope {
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

// anyValue lowers ANY_VALUE, which returns its argument and exempts it from ONLY_FULL_GROUP_BY.
func (r *resolver) anyValue(s *scope, syntax []ast.Expr) *expr.Expr {
	if len(syntax) != 1 {
		failArgumentCount("any_value")
	}
	inside := *s
	inside.inAggregate = s.inAggregate || s.clause == havingClause // In HAVING, it sees all columns, as an aggregate does.
	argument := r.scalar(&inside, syntax[0])
	for around := s.outer; around != nil; around = around.outer {
		if around.block != nil {
			around.block.exempt.Add(expr.Reads(argument)...)
		}
	}
	if s.block == nil {
		return argument
	}
	// Each column gets a new expression node, by whose address checkFullGroupBy tells this use of the column from uses
	// outside ANY_VALUE.
	return argument.Replace(func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.OpColumn {
			return nil
		}
		read := part.Column.Read()
		s.block.anyValues[read] = true
		return read
	})
}
