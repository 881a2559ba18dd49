package tuple

import (
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// Ranking is a compiled ORDER BY and LIMIT.
type Ranking struct {
	keys  []sql.Expression
	order Order
	limit int64
}

// NewRanking compiles the conditions, of which there may be none.
func NewRanking(ctx *sql.Context, conditions sql.SortConditions, limit int64) *Ranking {
	if limit < 0 { // The engine's sum of a huge LIMIT and an OFFSET has wrapped.
		limit = math.MaxInt64
	}
	r := &Ranking{order: NewOrder(ctx, conditions), limit: limit}
	for _, condition := range conditions {
		r.keys = append(r.keys, exact.Compile(ctx, condition.Expr))
	}
	return r
}

// Sorted gathers the rows that a Ranking puts first. Among equals the earlier
// row wins. It holds at most twice the limit, and most rows of a long input
// cost one comparison, with the last row that made the cut.
type Sorted struct {
	*Ranking
	items []ranked
	// full tells that the first limit items are in order.
	full bool
}

type ranked struct {
	keys []any
	row  sql.Row
	size int64
}

// Add takes a row, and keeps it if it can be among the first.
func (s *Sorted) Add(ctx *sql.Context, account *budget.Account, row sql.Row) (err error) {
	if s.limit == 0 {
		return nil
	}
	// The slot past the end has the keys' slice of a row that lost.
	items := slices.Grow(s.items, 1)[:len(s.items)+1]
	s.items = items[:len(s.items)]
	item := &items[len(s.items)]
	if item.keys, err = Evaluate(ctx, item.keys[:0], s.keys, row); err != nil {
		return err
	}
	if s.full {
		if c, err := s.order.Compare(item.keys, items[s.limit-1].keys); c >= 0 || err != nil {
			return err
		}
	}
	item.row, item.size = row, budget.RowSize(ctx, row)+budget.RowSize(ctx, item.keys)+budget.MapEntry
	s.items = items
	if err := account.Add(ctx, item.size); err != nil || int64(len(items))/2 < s.limit {
		return err
	}
	return s.cut(ctx, account)
}

func (s *Sorted) cut(ctx *sql.Context, account *budget.Account) error {
	if err := Sort(ctx, s.items, func(a, b ranked) (int, error) { return s.order.Compare(a.keys, b.keys) }); err != nil {
		return err
	}
	if int64(len(s.items)) <= s.limit {
		return nil
	}
	var freed int64
	for i := int(s.limit); i < len(s.items); i++ {
		freed += s.items[i].size
		s.items[i].row = nil
	}
	s.items, s.full = s.items[:s.limit], true
	return account.Add(ctx, -freed)
}

// Rows ends the input and returns the result.
func (s *Sorted) Rows(ctx *sql.Context, account *budget.Account) ([]sql.Row, error) {
	if err := s.cut(ctx, account); err != nil {
		return nil, err
	}
	rows := make([]sql.Row, len(s.items))
	for i := range rows {
		rows[i] = s.items[i].row
	}
	s.items = nil
	return rows, nil
}
