package feed

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// randomChanges gives each change of a chunk, in log order, with a Note that is 0 if it is not to be listed.
func randomChanges(random *rand.Rand, count int) (changes []Run) {
	change := Run{Position: 4, Count: 1}
	for range count {
		if random.IntN(20) == 0 {
			change.Position, change.First = change.Position+100, 0
		}
		if random.IntN(2) == 0 {
			change.Note = random.Uint64N(3)
		}
		changes = append(changes, change)
		change.First++
	}
	return changes
}

func TestAListHoldsJustWhatWasAddedInEitherOrderAndAnyMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		backward bool
		memory   int64
	}{{false, 1 << 30}, {true, 1 << 30}, {false, 1}, {true, 1}} {
		ctx, release := budget.New(c.memory).Begin(t.Context())
		list := NewList(ctx)
		list.backward = c.backward
		all, counts := map[*decoder.Chunk][]Run{}, map[*decoder.Chunk]int64{}
		for _, size := range []int{20 * runsPerBlock, 0, 50} {
			chunk := new(decoder.Chunk)
			all[chunk] = randomChanges(random, size)
			listed := slices.DeleteFunc(slices.Clone(all[chunk]), func(r Run) bool { return r.Note == 0 })
			if c.backward {
				slices.Reverse(listed)
			}
			for _, change := range listed {
				if err := list.Add(chunk, change); err != nil {
					t.Fatal(err)
				}
			}
			counts[chunk] = int64(len(listed))
		}
		if err := list.Flush(); err != nil {
			t.Fatal(err)
		}
		var reader ListReader
		for chunk, changes := range all {
			if list.Count(chunk) != counts[chunk] {
				t.Errorf("%+v: a chunk has %d changes, want %d", c, list.Count(chunk), counts[chunk])
			}
			reader.Reset(list, chunk)
			for _, change := range changes {
				held := reader.Holds(change.Position, change.First)
				if held != (change.Note != 0) || held && reader.Note() != change.Note {
					t.Fatalf("%+v: %+v: held %v, with note %d; %v", c, change, held, reader.Note(), reader.Err())
				}
			}
		}
		list.Close()
		release()
	}
}

func TestAListRefusesChangesOutOfOrder(t *testing.T) {
	list, chunk := NewList(t.Context()), new(decoder.Chunk)
	defer list.Close()
	if err := list.Add(chunk, Run{Position: 100, First: 2, Count: 3}); err != nil {
		t.Fatal(err)
	}
	for _, run := range []Run{{Position: 50, Count: 1}, {Position: 100, First: 4, Count: 1}} {
		if list.Add(chunk, run) == nil {
			t.Errorf("%+v was taken", run)
		}
	}
}
