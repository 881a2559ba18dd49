package budget

import "context"

// Spillable holds rows that it can move to disk.
type Spillable interface {
	// Spill moves at least that many bytes, or all it has, and tells its Holding. Any goroutine may call it.
	Spill(bytes int64) error
}

// Holding counts the rows that a Spillable has in memory. It is safe for concurrent use.
type Holding struct {
	account *account
	owner   Spillable
}

// Hold adds a Spillable to the account of ctx.
func Hold(ctx context.Context, owner Spillable) Holding { return Holding{accountOf(ctx), owner} }

// Change counts bytes that came into memory or, if negative, that left it.
func (h Holding) Change(bytes int64) {
	a, b := h.account, h.account.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.ended {
		return
	}
	a.spillables[h.owner] += bytes
	a.spillable += bytes
	b.spillable += bytes
	b.holders[a] = struct{}{}
	if a.spillables[h.owner] == 0 {
		delete(a.spillables, h.owner)
	}
}

// MakeRoom spills until the budget holds. The caller must hold no lock that a Spill takes.
// It fails if the disk does, unless the caller's account is too small to be the cause.
func (h Holding) MakeRoom() error {
	b := h.account.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.makeRoom(); h.account.spillable > smallQuery {
		return err
	}
	return nil
}

// makeRoom needs the budget's lock, which it lets go while rows are written.
func (b *Budget) makeRoom() error {
	const longestWrite = 4 << 20
	// A quarter of the limit is left for garbage: what is spilled or freed stays in the heap until it is collected.
	for limit := b.limit(); b.spillable > 0 && b.reserved+b.spillable > limit-limit/4; {
		victim := b.largest()
		b.mu.Unlock()
		err := victim.Spill(min(limit/64+1, longestWrite))
		b.mu.Lock()
		if err != nil {
			return err
		}
	}
	return nil
}

// largest finds the largest Spillable of the account that has the most rows in memory.
func (b *Budget) largest() (victim Spillable) {
	var holder *account
	for a := range b.holders {
		if holder == nil || a.spillable > holder.spillable {
			holder = a
		}
	}
	for s, size := range holder.spillables {
		if victim == nil || size > holder.spillables[victim] {
			victim = s
		}
	}
	return victim
}
