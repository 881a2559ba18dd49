package budget

import (
	"context"
	"runtime"
	"sync"
	"unsafe"
	"weak"
)

// long is the size from which a value is worth tracking.
const long = 16 << 10

// loose is the long values that expressions have made. Nothing marks the end of
// such a value's use, so the garbage collector is asked which are still alive.
// They are counted apart from charges, since an operator may keep and charge them too.
type loose struct {
	mu     sync.Mutex
	values map[weak.Pointer[byte]]looseValue
	total  int64
	// recount is the total at which dead values are next taken out.
	recount int64
}

type looseValue struct {
	size  int64
	maker *query
}

// Track counts a value that the query of ctx has made, for as long as anything
// refers to it. It fails once such values together pass the limit.
func Track[Text ~string | ~[]byte](ctx context.Context, value Text) error {
	if len(value) < long {
		return nil
	}
	q, ok := ctx.Value(queryKey{}).(*query)
	if !ok {
		return nil
	}
	// A string and a slice both begin with the address of their bytes.
	start := *(**byte)(unsafe.Pointer(&value))
	return q.budget.loose.add(weak.Make(start), looseValue{int64(len(value)), q}, q.budget.limit())
}

func (l *loose) add(at weak.Pointer[byte], value looseValue, limit int64) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.values == nil {
		l.values = map[weak.Pointer[byte]]looseValue{}
	}
	l.total += value.size - l.values[at].size
	if l.values[at] = value; l.total <= l.recount {
		return nil
	}
	own := l.forgetDead(value.maker)
	if l.total > limit {
		runtime.GC()
		own = l.forgetDead(value.maker)
	}
	if l.total > limit && own > allowance(limit) {
		l.recount = 0 // The failure frees much, which the next count must see.
		return &ExceededError{Limit: limit, Others: l.total - own}
	}
	// The step keeps a query that is close to the limit from collecting for every value.
	l.recount = l.total + limit/smallShare
	return nil
}

// forgetDead returns the size of q's values that are left.
func (l *loose) forgetDead(q *query) (own int64) {
	for at, value := range l.values {
		if at.Value() == nil {
			l.total -= value.size
			delete(l.values, at)
		} else if value.maker == q {
			own += value.size
		}
	}
	return own
}
