package budget

import "context"

// step is the unit in which a Reservation is counted, so that small changes take no lock.
const step = 32 << 10

// Reservation is working memory, used by one goroutine at a time. The zero Reservation holds
// none, and joins the account of the first context that it is given.
type Reservation struct {
	account *account
	size    int64
}

// Resize sets the size of memory that the owner cannot do without. Rows are spilled to make room.
// If it fails, the size stays as it was.
func (r *Reservation) Resize(ctx context.Context, size int64) error {
	return r.resize(ctx, size, func(a *account, more int64) bool {
		return a.budget.reserved+more <= a.budget.limit() || a.reserved+more <= smallQuery
	})
}

// TryResize is Resize for memory that only makes the owner faster, such as another worker's buffers or a
// larger hash table. It is refused once working memory would take half the limit.
func (r *Reservation) TryResize(ctx context.Context, size int64) bool {
	return r.resize(ctx, size, func(a *account, more int64) bool { return a.budget.reserved+more <= a.budget.limit()/2 }) == nil
}

// Count is Resize for memory that is in use already, and that no narrower query would spare. It is never refused.
func (r *Reservation) Count(ctx context.Context, size int64) {
	_ = r.resize(ctx, size, func(*account, int64) bool { return true })
}

// Release gives the memory back.
func (r *Reservation) Release() {
	if r.size > 0 {
		_ = r.resize(context.Background(), 0, nil) // Shrinking cannot fail.
	}
}

func (r *Reservation) resize(ctx context.Context, size int64, allowed func(a *account, more int64) bool) error {
	size = size / step * step
	if size == r.size {
		return nil
	}
	if r.account == nil {
		r.account = accountOf(ctx)
	}
	a, b, more := r.account, r.account.budget, size-r.size
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.ended {
		return nil
	}
	if more > 0 && !allowed(a, more) {
		return &ExceededError{Limit: b.limit(), Others: b.reserved - a.reserved}
	}
	r.size, a.reserved, b.reserved = size, a.reserved+more, b.reserved+more
	if more > 0 {
		// Rows that cannot be spilled fail their own query, when it next adds some.
		_ = b.makeRoom()
	}
	return nil
}
