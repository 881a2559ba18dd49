// Package budget bounds the memory that running queries hold together.
//
// Operators that keep rows charge an estimate of their size to the query in
// their context. The query whose charge passes the limit fails; others go on.
// Long values that no operator keeps, those of the row at hand, go through Track.
package budget

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// The default leaves room for the garbage collector, which lets the heap
	// grow to twice what is live.
	machineShare = 4
	// unknownMachine is the limit where the system does not tell its memory.
	unknownMachine = 1 << 30
	// A query that holds under 1/smallShare of the limit, and under smallQuery,
	// is never refused: it is not the one that used the memory up.
	smallShare = 8
	smallQuery = 4 << 20
)

// Budget is the memory shared by the queries of one engine.
type Budget struct {
	limit func() int64

	mu   sync.Mutex
	used int64

	loose loose
}

// New returns a budget of limit bytes. Zero means a quarter of the memory of
// the machine or, if less, of the cgroup.
func New(limit int64) *Budget {
	if limit > 0 {
		return &Budget{limit: func() int64 { return limit }}
	}
	return &Budget{limit: sync.OnceValue(defaultLimit)}
}

func defaultLimit() int64 {
	memory, err := memlimit.FromSystem()
	if err != nil {
		return unknownMachine
	}
	if group, err := memlimit.FromCgroup(); err == nil {
		memory = min(memory, group)
	}
	return int64(memory / machineShare)
}

type queryKey struct{}

// query's fields are guarded by its budget's lock.
type query struct {
	budget *Budget
	used   int64
	ended  bool
}

// Begin starts a query. Release gives back whatever the query still holds.
func (b *Budget) Begin(ctx context.Context) (_ context.Context, release func()) {
	q := &query{budget: b}
	return context.WithValue(ctx, queryKey{}, q), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.used -= q.used
		q.used, q.ended = 0, true
	}
}

// Charge adds bytes to the query of ctx, or gives them back if negative. It is
// safe for concurrent use, and does nothing outside a query. For many small
// charges use an Account.
func Charge(ctx context.Context, bytes int64) error {
	q, ok := ctx.Value(queryKey{}).(*query)
	if !ok {
		return nil
	}
	b := q.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if q.ended {
		return nil
	}
	if limit := b.limit(); bytes > 0 && b.used+bytes > limit && q.used+bytes > allowance(limit) {
		return &ExceededError{Limit: limit, Others: b.used - q.used}
	}
	q.used += bytes
	b.used += bytes
	return nil
}

func allowance(limit int64) int64 { return min(limit/smallShare, smallQuery) }

// Limit is the size of the budget of ctx's query, by which caches choose their own.
func Limit(ctx context.Context) int64 {
	if q, ok := ctx.Value(queryKey{}).(*query); ok {
		return q.budget.limit()
	}
	return math.MaxInt64
}

// ExceededError ends a query that needs more memory than is left.
type ExceededError struct {
	Limit int64
	// Others is what other queries held at the time.
	Others int64
}

func (e *ExceededError) Error() string {
	const mebibyte = 1 << 20
	shared := ""
	if e.Others >= mebibyte {
		shared = fmt.Sprintf(", of which other queries hold %d MiB", e.Others/mebibyte)
	}
	return fmt.Sprintf("the query needs more memory than the limit of %.1f MiB%s: "+
		"select fewer columns, narrow it with WHERE or LIMIT, or raise --max-memory", float64(e.Limit)/mebibyte, shared)
}
