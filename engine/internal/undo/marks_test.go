package undo

import (
	"math/rand/v2"
	"testing"
)

func TestMarksInMemoryAndInAFileHoldWhatAMapDoes(t *testing.T) {
	for _, limit := range []int64{0, 20 << 10, 1 << 30} {
		random := rand.New(rand.NewPCG(1, 2))
		keys := make([]id, 5000)
		for i := range keys {
			keys[i] = id{random.Uint64(), random.Uint64()}
		}
		m, want := newMarks(t.Context(), limit), map[id]uint64{}
		for range 2 * len(keys) {
			key := keys[random.IntN(len(keys))]
			want[key] = random.Uint64N(4)
			m.set(key, want[key])
		}
		for _, key := range keys {
			if got := m.get(key); got != want[key] || m.err != nil {
				t.Fatalf("with the limit %d: got %d, want %d; %v", limit, got, want[key], m.err)
			}
		}
		if inFile := m.store.file != nil; inFile != (limit < 1<<30) {
			t.Errorf("with the limit %d, a file is used: %v", limit, inFile)
		}
		m.close()
	}
}
