package resolve

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/planner"
)

var joinTypes = map[string]plan.JoinType{
	ast.JoinStr: plan.JoinTypeInner, ast.StraightJoinStr: plan.JoinTypeInner, ast.NaturalJoinStr: plan.JoinTypeInner,
	ast.LeftJoinStr: plan.JoinTypeLeftOuter, ast.NaturalLeftJoinStr: plan.JoinTypeLeftOuter,
	ast.RightJoinStr: plan.JoinTypeRightOuter, ast.NaturalRightJoinStr: plan.JoinTypeRightOuter,
	ast.FullOuterJoinStr: plan.JoinTypeFullOuter, ast.NaturalFullJoinStr: plan.JoinTypeFullOuter,
}

// beside has the columns of two relations, and no node.
func beside(left, right relation) relation {
	return relation{columns: slices.Concat(left.columns, right.columns), unqualified: slices.Concat(left.unqualified, right.unqualified)}
}

func (r *resolver) join(s *scope, before relation, j *ast.JoinTableExpr) relation {
	kind, known := joinTypes[j.Join]
	if !known {
		unsupported("%s is not supported", strings.ToUpper(j.Join))
	}
	left := r.source(s, before, j.LeftExpr)
	if kind == plan.JoinTypeInner || kind == plan.JoinTypeLeftOuter {
		before = beside(before, left)
	}
	right := r.source(s, before, j.RightExpr)
	if strings.HasPrefix(j.Join, "natural") || len(j.Condition.Using) > 0 {
		return r.joinUsing(kind, left, right, j.Condition.Using)
	}
	var on sql.Expression
	if j.Condition.On != nil {
		on = r.scalar(s.over(beside(left, right), onClause), j.Condition.On)
	}
	return r.joined(kind, left, right, on)
}

// joined makes the node of a join. A RIGHT JOIN becomes a LEFT JOIN of the same columns.
func (r *resolver) joined(kind plan.JoinType, left, right relation, on sql.Expression) relation {
	checkTableNames(left, right)
	if kind == plan.JoinTypeLeftOuter || kind == plan.JoinTypeFullOuter {
		right = r.padded(right)
	}
	if kind == plan.JoinTypeRightOuter || kind == plan.JoinTypeFullOuter {
		left = r.padded(left)
	}
	both := beside(left, right)
	switch lateral := slices.ContainsFunc(planner.OuterReads(r.ctx, right.node), left.has); {
	case kind == plan.JoinTypeRightOuter:
		kind, left, right = plan.JoinTypeLeftOuter, right, left
	case lateral && kind == plan.JoinTypeLeftOuter:
		kind = plan.JoinTypeLateralLeft
	case lateral:
		kind = plan.JoinTypeLateralInner
	}
	both.node = plan.NewJoin(r.ctx, left.node, right.node, kind, on)
	return both
}

func checkTableNames(left, right relation) {
	var last sql.TableId
	for _, c := range right.columns {
		if c.TableId() == last {
			continue
		}
		last = c.TableId()
		if slices.ContainsFunc(left.columns, func(other *expression.GetField) bool {
			return strings.EqualFold(other.Table(), c.Table()) && other.Database() == c.Database()
		}) {
			fail(mysql.ER_NONUNIQ_TABLE, "two tables are named %s: give one another name with AS", c.Table())
		}
	}
}

// padded is the side of an outer join whose columns can all be NULL.
func (r *resolver) padded(side relation) relation {
	nullable := func(fields []*expression.GetField) (changed []*expression.GetField) {
		for _, f := range fields {
			changed = append(changed, r.nullable(f))
		}
		return changed
	}
	return relation{side.node, nullable(side.columns), nullable(side.unqualified)}
}

func (r *resolver) nullable(f *expression.GetField) *expression.GetField {
	return expression.NewGetFieldWithTable(int(f.Id()), int(f.TableId()), f.Type(r.ctx), f.Database(), f.Table(), f.Name(), true)
}

// joinUsing joins on the listed columns or, with no list, on all that the two sides share.
// * then gives the shared columns, the others of the side that is kept whole, and the rest.
func (r *resolver) joinUsing(kind plan.JoinType, left, right relation, listed ast.Columns) relation {
	switch kind {
	case plan.JoinTypeFullOuter:
		unsupported("FULL JOIN is supported only with ON")
	case plan.JoinTypeRightOuter:
		kind, left, right = plan.JoinTypeLeftOuter, right, left
	}
	for _, name := range listed {
		if left.find(ast.TableName{}, name.String(), fromClause) == nil || right.find(ast.TableName{}, name.String(), fromClause) == nil {
			fail(mysql.ER_BAD_FIELD_ERROR, "the column %s in USING is not on both sides of the join", name.String())
		}
	}
	var shared, merged []*expression.GetField
	var on []sql.Expression
	for _, c := range left.unqualified {
		if len(listed) > 0 && !slices.ContainsFunc(listed, func(name ast.ColIdent) bool { return name.EqualString(c.Name()) }) {
			continue
		}
		if other := right.find(ast.TableName{}, c.Name(), fromClause); other != nil {
			// Looking it up again refuses a name that the left side has twice.
			shared = append(shared, left.find(ast.TableName{}, c.Name(), fromClause))
			merged, on = append(merged, c, other), append(on, r.apply("=", c, other))
		}
	}
	both := r.joined(kind, left, right, expression.JoinAnd(on...))
	both.unqualified = append(shared, slices.DeleteFunc(both.unqualified, func(c *expression.GetField) bool { return hasField(merged, c) })...)
	return both
}
