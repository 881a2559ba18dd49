package budget_test

import (
	"context"
	"errors"
	"testing"

	"github.com/binlogsql/binlogsql/internal/budget"
)

const mebibyte = 1 << 20

// rows stands for a store, and only counts.
type rows struct {
	holding  budget.Holding
	inMemory int64
}

func hold(ctx context.Context, bytes int64) (*rows, error) {
	r := &rows{inMemory: bytes}
	r.holding = budget.Hold(ctx, r)
	r.holding.Change(bytes)
	return r, r.holding.MakeRoom()
}

func (r *rows) Spill(bytes int64) error {
	bytes = min(bytes, r.inMemory)
	r.inMemory -= bytes
	r.holding.Change(-bytes)
	return nil
}

func begin(t *testing.T, b *budget.Budget) context.Context {
	ctx, release := b.Begin(t.Context())
	t.Cleanup(release)
	return ctx
}

func TestLargestQuerySpillsForASmallOne(t *testing.T) {
	b := budget.New(100 * mebibyte)
	large, err := hold(begin(t, b), 70*mebibyte)
	if err != nil || large.inMemory != 70*mebibyte {
		t.Fatalf("with room to spare, %d bytes are left: %v", large.inMemory, err)
	}
	ctx := begin(t, b)
	small, err := hold(ctx, 10*mebibyte)
	if err = errors.Join(err, new(budget.Reservation).Resize(ctx, 20*mebibyte)); err != nil {
		t.Fatal(err)
	}
	if small.inMemory != 10*mebibyte || large.inMemory > 45*mebibyte {
		t.Errorf("the small query has %d bytes in memory, and the large one %d", small.inMemory, large.inMemory)
	}
}

func TestOnlyALargeQueryIsRefusedWorkingMemory(t *testing.T) {
	b := budget.New(100 * mebibyte)
	ctx, release := b.Begin(t.Context())
	if err := new(budget.Reservation).Resize(ctx, 100*mebibyte); err != nil {
		t.Fatal(err)
	}
	other, memory := begin(t, b), new(budget.Reservation)
	if memory.TryResize(other, mebibyte) {
		t.Error("memory that is only wanted was granted past the limit")
	}
	if err := memory.Resize(other, 2*mebibyte); err != nil {
		t.Errorf("a small query failed: %v", err)
	}
	exceeded, ok := errors.AsType[*budget.ExceededError](memory.Resize(other, 50*mebibyte))
	if !ok || exceeded.Others != 100*mebibyte {
		t.Errorf("a large query got %v", exceeded)
	}
	if release(); memory.Resize(other, 50*mebibyte) != nil {
		t.Error("the memory of a query that has ended was not given back")
	}
}
