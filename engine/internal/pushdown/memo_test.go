package pushdown

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestAMemoAgreesWithAMap(t *testing.T) {
	random, m, want := rand.New(rand.NewPCG(5, 6)), newMemo[int](nil), map[string]int{}
	// What lies past a key's end must not matter.
	buffer := make([]byte, 32)
	for i := range 50_000 {
		for j := range buffer {
			buffer[j] = byte(random.IntN(8) / 7)
		}
		key := buffer[:random.IntN(20)]
		got, found := m.find(key)
		if expected, known := want[string(key)]; found != known || got != expected {
			t.Fatalf("%v: got %d, %v; want %d, %v", key, got, found, expected, known)
		}
		if !found {
			want[string(key)] = i
			m.add(key, i)
		}
	}
}

func TestAMemoGivesUpOnKeysThatNeverRepeat(t *testing.T) {
	m := newMemo[int](nil)
	for i := int64(0); m.add(strconv.AppendInt(make([]byte, 0, 16), i, 10), 0); i++ {
		if i > trial {
			t.Fatalf("it still grows after %d keys", i)
		}
	}
}
