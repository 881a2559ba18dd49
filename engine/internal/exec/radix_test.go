package exec

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binlogsql/binlogsql/internal/vector"
)

func TestRadixSortIsAStableSort(t *testing.T) {
	var sorter radixSorter
	for seed := range uint64(60) {
		random := rand.New(rand.NewPCG(seed, 1))
		count, mask := 1+random.IntN(1<<(seed%15+1)), random.Uint64()&random.Uint64()
		keys := new(vector.Vector)
		keys.Reset(count, false)
		for i := range keys.Words {
			// The shift makes buckets of very different sizes, and many ties.
			keys.Words[i] = int64(random.Uint64() & mask >> random.IntN(1+int(seed)))
		}
		want := slices.Clone(vector.All(count))
		slices.SortStableFunc(want, func(a, b int32) int { return cmp.Compare(uint64(keys.Words[a]), uint64(keys.Words[b])) })
		if got := sorter.sort([]*vector.Vector{keys}, count); !slices.Equal(got, want) {
			t.Errorf("seed %d: %d rows are out of order", seed, count)
		}
	}
}
