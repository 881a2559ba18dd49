package join

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// ranges is an interval tree for each key. A key's rows are sorted by their low
// bound, so the rows that start early enough are a prefix. The middle of any
// part of them is the root of that part, and knows the part's greatest high
// bound, so parts that end too early are skipped whole.
type ranges struct {
	bounds              []bounds // beside Table.Rows
	lowOrder, highOrder func(a, b any) (int, error)
}

type bounds struct {
	low, high, greatest any
	row                 sql.Row
}

func (t *Table) indexRanges(ctx *sql.Context, spans []Span, account *budget.Account) (err error) {
	low, high := t.match.Low, t.match.High
	r := &ranges{bounds: make([]bounds, len(t.Rows))}
	for i, row := range t.Rows {
		b := &r.bounds[i]
		if b.row = row; low != nil {
			b.low, err = low.Built.Eval(ctx, row)
		}
		if err == nil && high != nil {
			b.high, err = high.Built.Eval(ctx, row)
		}
		if err == nil {
			err = account.Add(ctx, budget.MapEntry+budget.ValueSize(ctx, b.low)+budget.ValueSize(ctx, b.high))
		}
		if err != nil {
			return err
		}
	}
	if low != nil {
		r.lowOrder = sqltype.Order(low.Built.Type(ctx))
	}
	if high != nil {
		r.highOrder = sqltype.Order(high.Built.Type(ctx))
	}
	var watch tuple.Watch
	for _, span := range spans {
		part := r.bounds[span.Start:span.End]
		if err = watch.Check(ctx); err == nil && low != nil {
			err = tuple.Sort(ctx, part, func(a, b bounds) (int, error) { return r.lowOrder(a.low, b.low) })
		}
		if err == nil && high != nil {
			_, err = r.markGreatest(ctx, part, &watch)
		}
		if err != nil {
			return err
		}
	}
	for i := range r.bounds {
		t.Rows[i] = r.bounds[i].row
	}
	t.ranges = r
	return nil
}

func (r *ranges) markGreatest(ctx *sql.Context, part []bounds, watch *tuple.Watch) (any, error) {
	if len(part) == 0 {
		return nil, watch.Check(ctx)
	}
	middle := len(part) / 2
	root := &part[middle]
	root.greatest = root.high
	for _, side := range [][]bounds{part[:middle], part[middle+1:]} {
		greatest, err := r.markGreatest(ctx, side, watch)
		if err != nil {
			return nil, err
		}
		if c, err := r.highOrder(greatest, root.greatest); err != nil {
			return nil, err
		} else if c > 0 {
			root.greatest = greatest
		}
	}
	return root.greatest, nil
}

// narrow drops the candidates that start too late. Rows with a NULL low bound
// stay in; the join's condition rejects them.
func (c *Cursor) narrow(ctx *sql.Context, streamed sql.Row) (err error) {
	m, r := &c.table.match, c.table.ranges
	if m.High != nil {
		if c.high, err = m.High.Streamed.Eval(ctx, streamed); c.high == nil {
			c.end = c.next
		}
	}
	if m.Low == nil || err != nil {
		return err
	}
	point, err := m.Low.Streamed.Eval(ctx, streamed)
	for start := c.next; start < c.end && err == nil; {
		middle := start + (c.end-start)/2
		var order int
		if order, err = r.lowOrder(r.bounds[middle].low, point); order <= 0 {
			start = middle + 1
		} else {
			c.end = middle
		}
	}
	return err
}

// firstReaching gives the first row of a part, from a given one on, whose high
// bound is at least point; or the part's end.
func (r *ranges) firstReaching(part Span, from int32, point any) (int32, error) {
	if max(part.Start, from) >= part.End {
		return part.End, nil
	}
	if from >= part.Start {
		// Matches tend to come in runs.
		if c, err := r.highOrder(r.bounds[from].high, point); c >= 0 || err != nil {
			return from, err
		}
		from++
	}
	middle := part.Start + (part.End-part.Start)/2
	if c, err := r.highOrder(r.bounds[middle].greatest, point); c < 0 || err != nil {
		return part.End, err
	}
	if from <= middle {
		if found, err := r.firstReaching(Span{part.Start, middle}, from, point); found < middle || err != nil {
			return found, err
		}
		if c, err := r.highOrder(r.bounds[middle].high, point); c >= 0 || err != nil {
			return middle, err
		}
	}
	return r.firstReaching(Span{middle + 1, part.End}, from, point)
}
