package tuple

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Order compares tuples as ORDER BY does.
type Order []func(a, b any) (int, error)

// Ascending returns the rising order of tuples of these types.
func Ascending(types []sql.Type) Order {
	order := make(Order, len(types))
	for i, t := range types {
		order[i] = sqltype.Order(t)
	}
	return order
}

// NewOrder returns the order of tuples that hold the values of the conditions.
func NewOrder(ctx *sql.Context, conditions sql.SortConditions) Order {
	order := Ascending(Types(ctx, conditions.ToExpressions()))
	for i, rising := range order {
		if conditions[i].Order == sql.Descending {
			order[i] = func(a, b any) (int, error) { return rising(b, a) }
		}
	}
	return order
}

// Compare looks at the first len(o) values.
func (o Order) Compare(a, b []any) (int, error) {
	for i, compare := range o {
		if c, err := compare(a[i], b[i]); c != 0 || err != nil {
			return c, err
		}
	}
	return 0, nil
}

// Watch lets a tight loop notice a cancelled query. The zero value is ready.
type Watch uint8

// Check returns the context's error, but looks only every 256th time.
func (w *Watch) Check(ctx context.Context) error {
	if *w++; *w != 0 {
		return nil
	}
	return ctx.Err()
}

// Sort is a stable merge sort that, unlike the library's, can stop: at the first
// error, or when the query is cancelled. The items are then spoilt. Input that
// is in order, as logs often are, costs one comparison an item.
func Sort[T any](ctx context.Context, items []T, compare func(a, b T) (int, error)) error {
	s := sorter[T]{ctx: ctx, compare: compare}
	return s.sort(items)
}

type sorter[T any] struct {
	ctx     context.Context
	compare func(a, b T) (int, error)
	spare   []T
	watch   Watch
}

func (s *sorter[T]) after(a, b T) (bool, error) {
	if err := s.watch.Check(s.ctx); err != nil {
		return false, err
	}
	c, err := s.compare(a, b)
	return c > 0, err
}

func (s *sorter[T]) sort(items []T) error {
	if len(items) < 2 {
		return nil
	}
	middle := len(items) / 2
	if err := s.sort(items[:middle]); err != nil {
		return err
	}
	if err := s.sort(items[middle:]); err != nil {
		return err
	}
	if overlap, err := s.after(items[middle-1], items[middle]); err != nil || !overlap {
		return err
	}
	s.spare = append(s.spare[:0], items[:middle]...)
	left, right, out := s.spare, items[middle:], items
	for len(left) > 0 && len(right) > 0 {
		takeRight, err := s.after(left[0], right[0])
		if err != nil {
			return err
		}
		if takeRight {
			out[0], right = right[0], right[1:]
		} else {
			out[0], left = left[0], left[1:]
		}
		out = out[1:]
	}
	copy(out, left)
	return nil
}
