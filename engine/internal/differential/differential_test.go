package differential

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
)

var (
	queries   = flag.Uint64("queries", 2000, "how many queries to generate")
	seed      = flag.Uint64("seed", rand.Uint64N(1e9), "the seed of the rows and the queries; fresh unless given")
	oneQuery  = flag.Int64("query", -1, "run only the query with this number")
	mixing    = flag.Int("mixing", 16, "one number or string in so many is of another type")
	onlyShape = flag.String("shape", "", "generate only the shapes whose names match this regular expression")
)

func TestGeneratedQueriesGiveMySQLsAnswers(t *testing.T) {
	fmt.Println("seed", *seed)
	wanted := regexp.MustCompile("^(" + *onlyShape + ")")
	chosen := slices.DeleteFunc(slices.Clone(shapes), func(s shape) bool { return !wanted.MatchString(s.name) })
	if len(chosen) == 0 {
		t.Fatalf("no shape's name matches %q", *onlyShape)
	}
	first, end := uint64(0), *queries
	if *oneQuery >= 0 {
		first, end = uint64(*oneQuery), uint64(*oneQuery)+1
	}
	a := newArena(t, *seed)
	counts := map[string]int{}
	for index := first; index < end; index++ {
		outcome, wrong := a.check(t, generate(chosen, *seed, index))
		counts[outcome]++
		if wrong != "" {
			t.Errorf("%s\nrerun: go test ./engine/internal/differential -run Generated -seed %d -mixing %d -shape '%s' -query %d", wrong, *seed, *mixing, *onlyShape, index)
		}
	}
	for outcome, n := range counts {
		t.Logf("%5d %s", n, outcome)
	}
	if total := int(end - first); total >= 500 && counts[same] < total*3/4 {
		t.Errorf("only %d of %d queries had an answer to compare", counts[same], total)
	}
}
