package exec

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// sentKeys is what a join tells the scan under its streamed side: a row can find a match only if the
// expression key has one of the held side's values. The table can then skip chunks, or ask a live
// server for only those rows.
type sentKeys struct {
	key *expr.Expr
	// values lists the held side's different values. It returns false if there are more than limit.
	values func(limit int) ([]sqltype.Value, bool, error)
}

// The most keys that are worth sending to a table.
const (
	mostKeys       = 2000
	mostRemoteKeys = 100_000
)

// sentThrough rewrites sent keys in terms of a projection's input. It drops those that read computed columns.
func sentThrough(sent []sentKeys, items []plan.Item) (below []sentKeys) {
	passed := map[*expr.Column]*expr.Expr{}
	for _, item := range items {
		// Only plain columns are replaced. An outer join above may make the column NULL, so it is not always its constant.
		if item.Expr.Op == expr.OpColumn {
			passed[item.Column] = item.Expr
		}
	}
	for _, keys := range sent {
		if !slices.ContainsFunc(expr.Reads(keys.key), func(c *expr.Column) bool { return passed[c] == nil }) {
			keys.key = keys.key.Replace(func(part *expr.Expr) *expr.Expr { return passed[part.Column] })
			below = append(below, keys)
		}
	}
	return below
}

// conditionOf turns sent keys into a condition for a table, if they are few and the table can use them.
func (r *run) conditionOf(keys sentKeys, n *plan.Scan) (_ scan.Condition, useful bool, _ error) {
	if _, understood := r.Env.ImpliedByValues(keys.key, nil); !understood || !plan.SetOf(n.Output).Covers(keys.key) {
		return scan.Condition{}, false, nil
	}
	limit := mostKeys
	if n.Remote {
		limit = mostRemoteKeys
	}
	values, few, err := keys.values(limit)
	if !few || err != nil {
		return scan.Condition{}, false, err
	}
	implied, useful := r.Env.ImpliedByValues(keys.key, values)
	restriction := n.Restriction(implied)
	return scan.Condition{
		Fields: []int{restriction.Field}, Implies: []scan.Restriction{restriction},
		Holds: func([]sqltype.Value) (bool, error) { return true, nil }, // The join tests the rows.
	}, useful, nil
}
