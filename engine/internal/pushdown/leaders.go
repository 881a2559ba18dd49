package pushdown

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
)

// mostLeaders is the largest LIMIT that workers cut to. They keep a sorted list of that length.
const mostLeaders = 1000

// leading is an ORDER BY … LIMIT above the scan. It still runs there, on far fewer rows.
type leading struct {
	keys       []sql.Expression
	conditions sql.SortConditions
	count      int
}

// leaders is the keys of the first rows among those that one worker has seen.
type leaders struct {
	w      *worker
	terms  []*term
	order  tuple.Order
	keys   []any
	sorted [][]any
}

func (w *worker) newLeaders() *leaders {
	l := w.leading
	return &leaders{w: w, terms: w.terms(l.keys), order: tuple.NewOrder(w.ctx, l.conditions), keys: make([]any, len(l.keys))}
}

// admit is false for a row that enough earlier rows beat or equal.
func (l *leaders) admit() bool {
	for i, t := range l.terms {
		l.keys[i] = t.value()
	}
	full := len(l.sorted) == l.w.leading.count
	if l.w.fault() != nil || full && l.compare(l.keys, l.sorted[len(l.sorted)-1]) >= 0 {
		return false
	}
	keys := slices.Clone(l.keys)
	if full {
		l.sorted = l.sorted[:len(l.sorted)-1]
	}
	at, _ := slices.BinarySearchFunc(l.sorted, keys, l.compare)
	l.sorted = slices.Insert(l.sorted, at, keys)
	return true
}

func (l *leaders) compare(a, b []any) int {
	c, err := l.order.Compare(a, b)
	l.w.fail(err)
	return c
}
