package event_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/event"
)

func TestMinusKeepsExactlyTheGTIDsThatTheOtherSetLacks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	draw := func() (event.GTIDSet, map[string]bool) {
		text, members := "", map[string]bool{}
		for range random.IntN(12) {
			origin := fmt.Sprintf("%d0000000-0000-0000-0000-000000000000%s", random.IntN(2), []string{"", ":tag"}[random.IntN(2)])
			first := 1 + random.IntN(20)
			last := first + random.IntN(8)
			text += fmt.Sprintf("%s:%d-%d,", origin, first, last)
			for n := first; n <= last; n++ {
				members[fmt.Sprintf("%s:%d", origin, n)] = true
			}
		}
		set, err := event.ParseGTIDText(text)
		if err != nil {
			t.Fatal(err)
		}
		return set, members
	}
	for range 2000 {
		set, want := draw()
		other, removed := draw()
		maps.DeleteFunc(want, func(gtid string, _ bool) bool { return removed[gtid] })
		rest, got := set.Minus(other), map[string]bool{}
		for _, r := range rest {
			for gtid := (event.GTID{Origin: r.Origin, Number: r.First}); gtid.Number <= r.Last; gtid.Number++ {
				got[string(gtid.Append(nil))] = true
			}
		}
		if _, repeats := rest.Repeated(); repeats || !maps.Equal(got, want) {
			t.Fatalf("%s minus %s: got %s", set, other, rest)
		}
	}
}
