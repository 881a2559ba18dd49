package tuple

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSortKeepsEqualItemsInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := range 200 {
		items := random.Perm(size)
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b int) int { return cmp.Compare(a%10, b%10) })
		err := Sort(t.Context(), items, func(a, b int) (int, error) { return cmp.Compare(a%10, b%10), nil })
		if err != nil || !slices.Equal(items, want) {
			t.Fatalf("got %v, %v; want %v", items, err, want)
		}
	}
}

func TestCancelledSortStopsWithinAFewComparisons(t *testing.T) {
	const cancelAt = 100_000
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	comparisons := 0
	err := Sort(ctx, rand.New(rand.NewPCG(1, 2)).Perm(cancelAt), func(a, b int) (int, error) {
		if comparisons++; comparisons == cancelAt {
			cancel()
		}
		return cmp.Compare(a, b), nil
	})
	if !errors.Is(err, context.Canceled) || comparisons > cancelAt+256 {
		t.Fatalf("%v after %d comparisons", err, comparisons)
	}
}
