package pushdown

import (
	"cmp"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/tables"
)

// truth is ordered so that AND is the least, and OR the greatest.
type truth int8

const (
	no truth = iota - 1
	unknown
	yes
)

func truthOf(b bool) truth {
	if b {
		return yes
	}
	return no
}

// test is one worker's way to the truth of a condition. A nil test always holds.
type test func() truth

func (t test) holds() bool { return t == nil || t() == yes }

// allOf is the test of a filter, which stops at the first condition that does not hold.
func (w *worker) allOf(conditions []sql.Expression) test {
	var all test
	for _, condition := range slices.Backward(conditions) {
		first, rest := w.test(condition), all
		if all = first; rest != nil {
			all = func() truth { return truthOf(first() == yes && rest() == yes) }
		}
	}
	return all
}

func (w *worker) test(condition sql.Expression) test {
	// Below rows, the whole condition is worth remembering as one.
	if w.levelOf(reads(w.ctx, condition)) < perRow {
		return w.evaluated(condition)
	}
	switch c := condition.(type) {
	case *expression.And:
		left, right := w.test(c.LeftChild), w.test(c.RightChild)
		return func() truth {
			if first := left(); first != no {
				return min(first, right())
			}
			return no
		}
	case *expression.Or:
		left, right := w.test(c.LeftChild), w.test(c.RightChild)
		return func() truth {
			if first := left(); first != yes {
				return max(first, right())
			}
			return yes
		}
	case *expression.Not:
		inner := w.test(c.Child)
		return func() truth { return -inner() }
	}
	general := w.evaluated(condition)
	if m, ok := w.comparisonOf(w.ctx, condition); ok {
		if spans, ok := m.spans(); ok {
			return w.numberIn(m.column, spans, general)
		}
	}
	return general
}

func (w *worker) evaluated(condition sql.Expression) test {
	evaluate := w.evaluator(condition)
	return newCache(w, reads(w.ctx, condition), func() truth {
		v := evaluate()[0]
		if v == nil {
			return unknown
		}
		holds, err := sql.ConvertToBool(w.ctx, v)
		w.fail(err)
		return truthOf(holds)
	}, nil).get
}

// numberIn compares a column with constants without boxing it. Where
// there are several spans, each is one number.
func (w *worker) numberIn(column *tables.Column, spans []decoder.Span, boxed test) test {
	slices.SortFunc(spans, func(a, b decoder.Span) int { return cmp.Compare(a.Min, b.Min) })
	number, reader := column.Number, w.reader
	return func() truth {
		switch n, presence := number(reader); {
		case presence == tables.Null:
			return unknown
		case presence == tables.Boxed:
			return boxed()
		case len(spans) == 1:
			return truthOf(spans[0].Holds(n))
		default:
			_, found := slices.BinarySearchFunc(spans, n, func(s decoder.Span, n int64) int { return cmp.Compare(s.Min, n) })
			return truthOf(found)
		}
	}
}
