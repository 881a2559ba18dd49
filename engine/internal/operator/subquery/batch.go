package subquery

import (
	"errors"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/iters"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/aggregate"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// Enclosing is the query around a subquery, when its rows are few enough to hold.
type Enclosing struct {
	Frame *Frame
	// Rows has every row that the frame will ever hold.
	Rows *Lookup
	// Columns are the ones that the subquery reads, over those rows.
	Columns []sql.Expression
}

// Batched changes a subquery so that it does not hold its large input. Instead
// the enclosing rows are indexed, and one pass over the input computes for all
// of them the first GROUP BY or LIMIT above the Lookup. The subquery must read
// no other frame. If it has no such Lookup, it is returned as it is.
func Batched(ctx *sql.Context, query sql.Node, outer Enclosing, large func(sql.Node) bool) (_ sql.Node, changed bool, _ error) {
	source := query
	switch query.(type) {
	case *plan.GroupBy, *plan.TopN, *plan.Limit:
		if aggregate.RollsUp(query) {
			break
		}
		source = query.Children()[0]
		for isProject(source) {
			source = source.Children()[0]
		}
	}
	if lookup, ok := source.(*Lookup); ok {
		if source == query && lookup.residual == nil && len(lookup.match.Keys) == 0 || !large(lookup.child) {
			return query, false, nil
		}
		n := &batch{outer: outer, state: new(batchState)}
		child, err := replaceLookup(ctx, query, &pairing{unary: lookup.unary, lookup: lookup, batch: n})
		n.child = child
		return n, true, err
	}
	switch query.(type) {
	case *Recursive, *Lateral: // They have frames of their own.
		return query, false, nil
	}
	children := slices.Clone(query.Children())
	for i := range children {
		child, childChanged, err := Batched(ctx, children[i], outer, large)
		if err != nil {
			return nil, false, err
		}
		children[i], changed = child, changed || childChanged
	}
	if !changed {
		return query, false, nil
	}
	query, err := query.WithChildren(ctx, children...)
	return query, true, err
}

// replaceLookup puts a node in place of the Lookup at the end of a chain.
func replaceLookup(ctx *sql.Context, chain, replacement sql.Node) (sql.Node, error) {
	if _, ok := chain.(*Lookup); ok {
		return replacement, nil
	}
	child, err := replaceLookup(ctx, chain.Children()[0], replacement)
	if err != nil {
		return nil, err
	}
	return chain.WithChildren(ctx, child)
}

func isProject(n sql.Node) bool {
	_, ok := n.(*plan.Project)
	return ok
}

// batch gives its child's rows for the current enclosing row. The child is a
// pairing, perhaps under projections and one GroupBy, TopN or Limit.
type batch struct {
	unary
	outer Enclosing
	state *batchState // shared by the node's copies
}

type batchState struct {
	// outerRows differ in the columns read, and each has its number appended.
	outerRows []sql.Row
	results   map[string][]sql.Row // by the identity of the enclosing row
}

func (n *batch) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	changed := *n
	changed.child = children[0]
	return &changed, nil
}

func (n *batch) String() string { return tuple.Describe("OnePassForAllOuterRows", n.child) }

func (n *batch) BuildRowIter(ctx *sql.Context, b sql.NodeExecBuilder, _ sql.Row) (sql.RowIter, error) {
	if n.state.results == nil {
		current := n.outer.Frame.row
		results, err := n.run(ctx, b)
		if n.outer.Frame.row = current; err != nil {
			return nil, err
		}
		n.state.results = results
	}
	identity, err := appendIdentity(ctx, nil, n.outer.Columns, n.outer.Frame.row)
	if err != nil {
		return nil, err
	}
	rows, ok := n.state.results[string(identity)]
	if !ok {
		return nil, errors.New("internal error: a subquery met an outer row that it was not prepared for")
	}
	if grouping, ok := n.child.(*plan.GroupBy); ok && len(rows) == 0 {
		// Without keys, no rows still make one group.
		return b.Build(ctx, plan.NewGroupBy(grouping.SelectDeps, grouping.GroupByExprs, plan.NewEmptyTableWithSchema(nil)), nil)
	}
	return tuple.Over(rows), nil
}

// distinctOuter returns the enclosing rows that differ in the columns read,
// each with its number appended, and their identities.
func (n *batch) distinctOuter(ctx *sql.Context, b sql.NodeExecBuilder, account *budget.Account) (rows []sql.Row, identities []string, _ error) {
	seen := map[string]bool{}
	var identity []byte
	err := tuple.Each(ctx, b, n.outer.Rows, nil, func(row sql.Row) (err error) {
		if identity, err = appendIdentity(ctx, identity[:0], n.outer.Columns, row); err != nil || seen[string(identity)] {
			return err
		}
		identities = append(identities, string(identity))
		seen[identities[len(rows)]] = true
		rows = append(rows, append(slices.Clip(row), int64(len(rows))))
		return account.Add(ctx, int64(3*budget.MapEntry+len(identity)+16*len(row)))
	})
	return rows, identities, err
}

func (n *batch) run(ctx *sql.Context, b sql.NodeExecBuilder) (map[string][]sql.Row, error) {
	account := new(budget.Account) // Held until the query ends.
	outerRows, identities, err := n.distinctOuter(ctx, b, account)
	if err != nil {
		return nil, err
	}
	n.state.outerRows = outerRows
	number := &Field{n.outer.Frame, expression.NewGetField(len(n.outer.Rows.Schema(ctx)), types.Int64, "number", false)}
	source, ranking, err := n.pipeline(ctx, number)
	if err != nil {
		return nil, err
	}
	_, grouped := n.child.(*plan.GroupBy)
	kept := make([]tuple.Sorted, len(outerRows))
	err = tuple.Each(ctx, b, source, nil, func(row sql.Row) error {
		numbered := n.outer.Frame.row
		if grouped {
			numbered, row = row, row[:len(row)-1]
		}
		sorted := &kept[numbered[len(numbered)-1].(int64)]
		sorted.Ranking = ranking
		return sorted.Add(ctx, account, row)
	})
	results := make(map[string][]sql.Row, len(kept))
	for i := 0; i < len(kept) && err == nil; i++ {
		kept[i].Ranking = ranking
		results[identities[i]], err = kept[i].Rows(ctx, account)
	}
	return results, err
}

// pipeline returns the plan that yields the child's rows for all enclosing rows
// at once, and which of them to keep for each.
func (n *batch) pipeline(ctx *sql.Context, number sql.Expression) (sql.Node, *tuple.Ranking, error) {
	source, order, limit := n.child, sql.SortConditions(nil), int64(math.MaxInt64)
	var err error
	switch top := n.child.(type) {
	case *plan.GroupBy:
		source = plan.NewGroupBy(append(slices.Clip(top.SelectDeps), number), append(slices.Clip(top.GroupByExprs), number), top.Child)
	case *plan.TopN:
		source, order = top.Child, top.SortConditions
		limit, err = iters.GetInt64Value(ctx, top.Limit)
	case *plan.Limit:
		source = top.Child
		limit, err = iters.GetInt64Value(ctx, top.Limit)
	}
	return source, tuple.NewRanking(ctx, order, limit), err
}
