package differential

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var (
	queries   = flag.Uint64("queries", 600, "how many queries to generate")
	seed      = flag.Uint64("seed", rand.Uint64N(1e9), "the seed of the rows and the queries; fresh unless given")
	oneQuery  = flag.Int64("query", -1, "run only the query with this number")
	onlyShape = flag.String("shape", "", "generate only the shapes whose names start with this")
)

func TestGeneratedQueriesGiveMySQLsAnswers(t *testing.T) {
	fmt.Println("seed", *seed)
	chosen := slices.DeleteFunc(slices.Clone(shapes), func(s shape) bool { return !strings.HasPrefix(s.name, *onlyShape) })
	if len(chosen) == 0 {
		t.Fatalf("no shape's name starts with %q", *onlyShape)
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
			t.Errorf("%s\nrerun: go test ./engine/differential -run Generated -seed %d -shape=%s -query %d", wrong, *seed, *onlyShape, index)
		}
	}
	for outcome, n := range counts {
		t.Logf("%5d %s", n, outcome)
	}
	if total := int(end - first); total >= 500 && counts[same] < total*3/4 {
		t.Errorf("only %d of %d queries had an answer to compare", counts[same], total)
	}
}

// The outcomes of a query, beside the excuses.
const (
	same        = "the same answer"
	bothRefused = "refused by both"
	different   = "wrong"
)

// check runs a query on both servers. If ours is wrong, it says how.
func (a arena) check(t *testing.T, q query) (outcome, wrong string) {
	for _, statement := range append([]string{"SET time_zone = " + q.zone}, q.setup...) {
		must(t, ask(a.mysql, statement).err)
		if err := ask(a.ours, statement).err; err != nil {
			return different, fmt.Sprintf("%s\n%v", statement, err)
		}
	}
	want := ask(a.mysql, q.sql)
	if q.plain {
		if d := difference(q, want, ask(a.stock, q.sql)); d != "" {
			return different, fmt.Sprintf("without hooks: %s\n%s", q.sql, d)
		}
	}
	if d := difference(q, want, ask(a.ours, q.sql)); d != "" {
		statement, d := a.simplest(q, d)
		if reason := knownReason(statement, d); reason != "" && !strings.HasPrefix(d, internalError) {
			return reason, ""
		}
		return different, fmt.Sprintf("zone %s: %s\n%s", q.zone, strings.Join(append(q.setup, statement), "; "), d)
	}
	if want.err != nil {
		return bothRefused, ""
	}
	return same, ""
}

// simplest finds the smallest part of a query that is wrong by itself.
func (a arena) simplest(q query, whole string) (statement, wrong string) {
	for _, part := range q.simpler {
		if d := difference(query{sql: part}, ask(a.mysql, part), ask(a.ours, part)); d != "" {
			return part, d
		}
	}
	return q.sql, whole
}
