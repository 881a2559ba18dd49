package digits

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func TestDigitsAreThoseOfFmt(t *testing.T) {
	numbers := []uint64{math.MaxUint64, 1 << 63}
	for power := uint64(1); power < math.MaxUint64/10; power *= 10 {
		numbers = append(numbers, power-1, power, power+1)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		numbers = append(numbers, random.Uint64()>>random.IntN(64))
	}
	for _, n := range numbers {
		scale := random.IntN(31)
		padded := fmt.Sprintf("%0*d", scale+1, n)
		fixed := padded
		if point := len(padded) - scale; scale > 0 {
			fixed = padded[:point] + "." + padded[point:]
		}
		for _, pair := range [][2]string{
			{string(AppendUint([]byte("x"), n)), fmt.Sprint("x", n)},
			{string(AppendInt(nil, int64(n))), fmt.Sprint(int64(n))},
			{string(AppendPadded(nil, n, scale+1)), padded},
			{string(AppendFixed(nil, n, scale)), fixed},
		} {
			if pair[0] != pair[1] {
				t.Fatalf("%d at scale %d: got %s, want %s", n, scale, pair[0], pair[1])
			}
		}
	}
}
