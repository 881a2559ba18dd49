package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// joinKinds maps the parser's joins to the plan's. A RIGHT JOIN becomes a left join with its sides swapped.
var joinKinds = map[string]plan.JoinKind{
	ast.JoinStr: plan.Inner, ast.StraightJoinStr: plan.Inner, ast.NaturalJoinStr: plan.Inner,
	ast.LeftJoinStr: plan.Left, ast.NaturalLeftJoinStr: plan.Left, ast.RightJoinStr: plan.Left, ast.NaturalRightJoinStr: plan.Left,
	ast.FullOuterJoinStr: plan.Full, ast.NaturalFullJoinStr: plan.Full,
}

// beside returns a relation with the columns of both relations, for resolving names. It has no node.
func beside(left, right relation) relation {
	if len(left.columns) == 0 {
		return relation{columns: right.columns, unqualified: right.unqualified}
	}
	return relation{columns: slices.Concat(left.columns, right.columns), unqualified: slices.Concat(left.unqualified, right.unqualified)}
}

func (r *resolver) join(s *scope, before relation, j *ast.JoinTableExpr) relation {
	kind, known := joinKinds[j.Join]
	refuseIf(!known, strings.ToUpper(j.Join))
	swapped := j.Join == ast.RightJoinStr || j.Join == ast.NaturalRightJoinStr
	left := r.source(s, before, j.LeftExpr)
	if !swapped && kind != plan.Full {
		before = beside(before, left)
	}
	right := r.source(s, before, j.RightExpr)
	written := beside(left, right)
	if swapped {
		left, right = right, left
	}
	if strings.HasPrefix(j.Join, "natural") || len(j.Condition.Using) > 0 {
		return r.joinUsing(kind, left, right, j.Condition.Using)
	}
	var on []*expr.Expr
	if j.Condition.On != nil {
		r.origins.trace(left.node)
		r.origins.trace(right.node)
		on = expr.Conjuncts(r.condition(s.nested(written, onClause), j.Condition.On))
	}
	written.node = joined(kind, left, right, on...).node
	return written
}

func joined(kind plan.JoinKind, left, right relation, on ...*expr.Expr) relation {
	checkTableNames(left, right)
	if kind != plan.Inner {
		makeNullable(right.columns)
	}
	if kind == plan.Full {
		makeNullable(left.columns)
	}
	both := beside(left, right)
	both.node = &plan.Join{Kind: kind, Left: left.node, Right: right.node, Conditions: on}
	return both
}

// makeNullable marks columns that an outer join or a subtotal can fill with NULL. The expressions that were bound to
// them earlier stay valid, because those are evaluated before the NULLs are added.
func makeNullable(columns []*expr.Column) {
	for _, c := range columns {
		c.Nullable = true
	}
}

func checkTableNames(left, right relation) {
	for i, c := range right.columns {
		if i > 0 && c.Table == right.columns[i-1].Table && c.Database == right.columns[i-1].Database {
			continue
		}
		if slices.ContainsFunc(left.columns, func(other *expr.Column) bool {
			return strings.EqualFold(other.Table, c.Table) && other.Database == c.Database
		}) {
			fail(mysql.ER_NONUNIQ_TABLE, "two tables are named %s: give one another name with AS", c.Table)
		}
	}
}

// joinUsing joins on the listed columns or, if there is no list, on all the names that both sides have. As in MySQL, *
// then gives the shared columns first, then the other columns of the left side, and then those of the right side. For a
// RIGHT JOIN the sides are already swapped.
func (r *resolver) joinUsing(kind plan.JoinKind, left, right relation, listed ast.Columns) relation {
	if kind == plan.Full {
		unsupported("FULL JOIN is supported only with ON")
	}
	for _, name := range listed {
		if left.find(ast.TableName{}, name.String(), fromClause) == nil || right.find(ast.TableName{}, name.String(), fromClause) == nil {
			fail(mysql.ER_BAD_FIELD_ERROR, "the column %s in USING is not on both sides of the join", name.String())
		}
	}
	var shared []*expr.Column
	var on []*expr.Expr
	merged := plan.Set{}
	for _, c := range left.unqualified {
		check(r.Env.Context.Err())
		if len(listed) > 0 && !slices.ContainsFunc(listed, func(name ast.ColIdent) bool { return name.EqualString(c.Name) }) {
			continue
		}
		if other := right.find(ast.TableName{}, c.Name, fromClause); other != nil {
			// The second lookup fails if the left side has the name twice.
			shared = append(shared, left.find(ast.TableName{}, c.Name, fromClause))
			on = append(on, r.apply("=", c.Read(), other.Read()))
			merged.Add(c, other)
		}
	}
	both := joined(kind, left, right, on...)
	both.unqualified = append(shared, slices.DeleteFunc(both.unqualified, func(c *expr.Column) bool { return merged[c] })...)
	return both
}
