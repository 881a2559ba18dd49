package planner

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer/analyzererrors"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

// grouped describes the columns of a node above a GROUP BY.
type grouped struct {
	keys []string
	// varying names for each column an input that makes it vary within a group, or is "".
	varying []string
}

// checkGrouping enforces ONLY_FULL_GROUP_BY on one query's select list, HAVING and ORDER BY.
func checkGrouping(ctx *sql.Context, query sql.Node) error {
	g, err := groupingOf(ctx, query)
	if g == nil || err != nil {
		return err
	}
	for i, name := range g.varying {
		if name != "" && len(g.keys) == 0 {
			return sql.ErrNonAggregatedColumnWithoutGroupBy.New(i+1, name)
		} else if name != "" {
			return analyzererrors.ErrValidationGroupBy.New(i+1, name)
		}
	}
	return nil
}

// followsGrouping tells the nodes that a query can have above its GROUP BY.
func followsGrouping(n sql.Node) bool {
	switch n.(type) {
	case *plan.Project, *plan.Having, *plan.Sort, *plan.Distinct, *plan.Limit, *plan.Offset:
		return true
	}
	return false
}

func groupingOf(ctx *sql.Context, n sql.Node) (*grouped, error) {
	if grouping, ok := n.(*plan.GroupBy); ok && onlyAnyValues(ctx, grouping) == nil {
		return newGrouped(ctx, grouping), nil
	}
	if !followsGrouping(n) {
		return nil, nil
	}
	g, err := groupingOf(ctx, n.Children()[0])
	if g == nil || err != nil {
		return nil, err
	}
	names := g.vary(ctx, columnsOf(ctx, n.Children()...), expressionsOf(n))
	at := slices.IndexFunc(names, func(name string) bool { return name != "" })
	switch n.(type) {
	case *plan.Project:
		g.varying = names
	case *plan.Sort:
		if at >= 0 && len(g.keys) > 0 {
			return nil, analyzererrors.ErrValidationGroupByOrderBy.New(at+1, names[at])
		}
	case *plan.Having:
		if at >= 0 {
			return nil, sql.ErrUnknownColumn.New(names[at], "having clause")
		}
	}
	return g, nil
}

func newGrouped(ctx *sql.Context, n *plan.GroupBy) *grouped {
	input := columnsOf(ctx, n.Child)
	g := &grouped{}
	for _, c := range input {
		g.varying = append(g.varying, c.String())
	}
	for _, key := range n.GroupByExprs {
		g.keys = append(g.keys, unaliased(key).String())
		if field, ok := unaliased(key).(*expression.GetField); ok && input.find(field) >= 0 {
			g.varying[input.find(field)] = ""
		}
	}
	for g.spread(ctx, input, n.Child) {
	}
	g.varying = g.vary(ctx, input, n.SelectDeps)
	return g
}

// vary gives for each expression the name of an input that makes it vary within a group, or "".
func (g *grouped) vary(ctx *sql.Context, input columns, exprs []sql.Expression) []string {
	names := make([]string, len(exprs))
	for i, e := range exprs {
		if slices.Contains(g.keys, e.String()) {
			continue
		}
		switch e := e.(type) {
		case sql.Aggregation:
		case *expression.GetField, *plan.Subquery:
			for _, field := range fieldsOf(ctx, e) {
				if at := input.find(field); at >= 0 {
					names[i] = cmp.Or(names[i], g.varying[at])
				}
			}
		default:
			names[i] = cmp.Or(g.vary(ctx, input, e.Children())...)
		}
	}
	return names
}

// spread marks more input columns as the same throughout a group, by the
// equalities and primary keys in and below a node. It tells whether it found any.
func (g *grouped) spread(ctx *sql.Context, input columns, node sql.Node) (found bool) {
	settle := func(at int) {
		if at >= 0 && g.varying[at] != "" {
			g.varying[at], found = "", true
		}
	}
	// An outer join's condition says nothing of the side that is kept whole.
	var condition sql.Expression
	constrained := input
	switch n := node.(type) {
	case *plan.Filter:
		condition = n.Expression
	case *plan.JoinNode:
		if condition = n.Filter; !isInner(n) {
			constrained = columnsOf(ctx, n.Right())
		}
	default:
		own, keyed, settled := columnsOf(ctx, n), false, true
		for i, c := range own {
			if at := input.find(own.field(i)); c.PrimaryKey && at >= 0 && isTable(n) {
				keyed, settled = true, settled && g.varying[at] == ""
			}
		}
		for i := 0; keyed && settled && i < len(own); i++ {
			settle(input.find(own.field(i)))
		}
		return found
	}
	for _, conjunct := range split(ctx, condition) {
		if _, ok := conjunct.(*expression.Equals); !ok {
			continue
		}
		operands := conjunct.Children()
		for i, operand := range operands {
			if field := convertedField(operand); field != nil && constrained.find(field) >= 0 && g.vary(ctx, input, operands)[1-i] == "" {
				settle(input.find(field))
			}
		}
	}
	for _, child := range node.Children() {
		found = g.spread(ctx, input, child) || found
	}
	return found
}

func isTable(n sql.Node) bool {
	switch n.(type) {
	case *plan.ResolvedTable, *plan.TableAlias:
		return true
	}
	return false
}
