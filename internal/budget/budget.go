// Package budget bounds the memory that all queries, sessions and attached files hold together.
//
// Memory is of two kinds. A Reservation is working memory, such as a hash table or a read buffer,
// which its owner keeps small. A Spillable holds rows, which can be moved to disk at any moment and by
// any goroutine. When the sum passes the limit, the query that holds the most rows is spilled, whoever
// asked for more. A query fails only if working memory alone passes the limit, and it holds much of that.
package budget

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

const (
	// The default leaves room for the garbage collector, which lets the heap grow to twice what is live.
	machineShare = 4
	// unknownMachine is the limit where the system does not tell its memory.
	unknownMachine = 1 << 30
	// A query with no more working memory than smallQuery is never refused: it is not the one that used it up.
	smallQuery = 8 << 20
)

// Budget is the memory shared by the queries of one engine.
type Budget struct {
	limit func() int64

	mu sync.Mutex
	// reserved is working memory, and spillable the rows that are still in memory.
	reserved, spillable int64
	// holders are the accounts that have any Spillable.
	holders map[*account]struct{}
}

// New returns a budget of limit bytes. Zero means a quarter of the memory of
// the machine or, if less, of the cgroup.
func New(limit int64) *Budget {
	b := &Budget{limit: sync.OnceValue(defaultLimit), holders: map[*account]struct{}{}}
	if limit > 0 {
		b.limit = func() int64 { return limit }
	}
	return b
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

// Crowded tells whether working memory takes more than an eighth of the limit, so that what only speeds a query up should be left to others.
func (b *Budget) Crowded() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reserved > b.limit()/8
}

// Overdrawn tells whether small queries, which are never refused, have together taken working memory past
// the limit. A few of them do not count, however low the limit is.
func (b *Budget) Overdrawn() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reserved > max(b.limit(), 4*smallQuery)
}

// Limit is the budget's size in bytes.
func (b *Budget) Limit() int64 { return b.limit() }

// account is the share of one query, session or attachment. Its budget's lock guards it.
type account struct {
	budget              *Budget
	reserved, spillable int64
	spillables          map[Spillable]int64
	ended               bool
}

type accountKey struct{}

// accountOf gives an account without a limit outside any query.
func accountOf(ctx context.Context) *account {
	if a, ok := ctx.Value(accountKey{}).(*account); ok {
		return a
	}
	return New(math.MaxInt64).open()
}

func (b *Budget) open() *account { return &account{budget: b, spillables: map[Spillable]int64{}} }

// Begin opens an account, which the context carries. Release gives back whatever it still holds.
func (b *Budget) Begin(ctx context.Context) (_ context.Context, release func()) {
	a := b.open()
	return context.WithValue(ctx, accountKey{}, a), func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.reserved, b.spillable = b.reserved-a.reserved, b.spillable-a.spillable
		a.reserved, a.spillable, a.spillables, a.ended = 0, 0, nil, true
		delete(b.holders, a)
	}
}

// Limit is the size of the budget of ctx's account, by which buffers choose their own.
func Limit(ctx context.Context) int64 { return accountOf(ctx).budget.limit() }

// ExceededError ends a query that needs more working memory than is left.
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
		"select fewer or shorter values, narrow it with WHERE or LIMIT, or raise --max-memory", float64(e.Limit)/mebibyte, shared)
}
