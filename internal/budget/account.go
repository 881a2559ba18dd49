package budget

import "context"

// batch is how much an Account gathers before it takes the budget's lock.
const batch = 64 << 10

// Account is the memory of one operator, used by one goroutine at a time.
// The zero value is ready.
type Account struct {
	charged, pending int64
}

// Add charges bytes, or gives them back if negative. Since an operator that
// grows calls it often, it also reports a cancelled context.
func (a *Account) Add(ctx context.Context, bytes int64) error {
	if a.pending += bytes; -batch < a.pending && a.pending < batch {
		return nil
	}
	if err := Charge(ctx, a.pending); err != nil {
		return err
	}
	a.charged += a.pending
	a.pending = 0
	return ctx.Err()
}

// Release gives back all that was added.
func (a *Account) Release(ctx context.Context) {
	if a.charged != 0 {
		_ = Charge(ctx, -a.charged) // Giving back cannot fail.
	}
	*a = Account{}
}

// Take moves another account of the same query into this one.
func (a *Account) Take(other *Account) {
	a.charged += other.charged
	a.pending += other.pending
	*other = Account{}
}
