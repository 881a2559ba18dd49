package plan

import (
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Request is what the scan asks of its table. None of its Conditions may have a subquery.
func (n *Scan) Request(env *expr.Env) scan.Request {
	request := scan.Request{Fields: n.Fields, Counted: n.Count != nil, Zone: env.Zone, Warn: env.Warn}
	for _, condition := range n.Conditions {
		read := expr.Reads(condition)
		c := scan.Condition{Holds: rowTest(condition, read)}
		for _, column := range read {
			c.Fields = append(c.Fields, slices.Index(n.Output, column))
		}
		for _, restriction := range env.Implied(condition) {
			c.Implies = append(c.Implies, n.Restriction(restriction))
		}
		c.GTIDs = condition.SubsetOfGTIDs()
		request.Conditions = append(request.Conditions, c)
	}
	if key := n.SortedBy; key != nil {
		request.Stop = &scan.Stop{Sorted: true, Field: slices.Index(n.Output, key.Expr.Column), Backwards: key.Descending}
	} else if n.MayStop {
		request.Stop = &scan.Stop{Backwards: n.Backwards}
	}
	return request
}

// WithoutSubqueries returns a copy of the scan with only the conditions that are known before the query runs.
func (n *Scan) WithoutSubqueries() *Scan {
	known := new(*n)
	known.Conditions = slices.DeleteFunc(slices.Clone(n.Conditions), (*expr.Expr).HasSubquery)
	return known
}

// Restriction puts a restriction of one of the scan's columns in the table's terms.
func (n *Scan) Restriction(r expr.Restriction) scan.Restriction {
	return scan.Restriction{Field: slices.Index(n.Output, r.Column), Null: r.Null, Ranges: r.Ranges}
}

// rowTest returns what tests a condition on one value for each of the columns.
func rowTest(condition *expr.Expr, columns []*expr.Column) func([]sqltype.Value) (bool, error) {
	var mu sync.Mutex
	evaluator, row := condition.Compile(Places(columns)), vector.NewBuffer(Types(columns))
	return func(values []sqltype.Value) (bool, error) {
		mu.Lock()
		defer mu.Unlock()
		row.Reset()
		row.AppendRow(values)
		batch := row.Batch()
		result, err := evaluator.Eval(batch, batch.Rows)
		return err == nil && !result.IsNull(0) && result.Words[0] != 0, err
	}
}

// Places gives each column's place in the list.
func Places(columns []*expr.Column) map[*expr.Column]int {
	places := make(map[*expr.Column]int, len(columns))
	for i, c := range columns {
		places[c] = i
	}
	return places
}

// Types lists the columns' types.
func Types(columns []*expr.Column) []sqltype.Type {
	types := make([]sqltype.Type, len(columns))
	for i, c := range columns {
		types[i] = c.Type
	}
	return types
}
