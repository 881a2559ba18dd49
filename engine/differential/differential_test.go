package differential

import (
	"flag"
	"testing"
)

var (
	queries = flag.Uint64("queries", 600, "how many queries to generate")
	seed    = flag.Uint64("seed", 1, "the seed of the rows and the queries")
)

func TestGeneratedQueriesGiveMySQLsAnswers(t *testing.T) {
	a := newArena(t, *seed)
	var answered, refused int
	excused := map[string]int{}
	for index := range *queries {
		q := generate(*seed, index)
		setZone := "SET time_zone = " + q.zone
		must(t, askMySQL(a.mysql, setZone).err)
		must(t, askEngine(a.ours, setZone).err)
		want := askMySQL(a.mysql, q.sql)
		if want.err == nil {
			answered++
		} else {
			refused++
		}
		if q.plain {
			if d := difference(q, want, askEngine(a.stock, q.sql)); d != "" {
				t.Errorf("query %d, without hooks: %s\n%s", index, q.sql, d)
			}
		}
		if d := difference(q, want, askEngine(a.ours, q.sql)); d != "" {
			statement, d := a.simplest(q, d)
			if reason := knownReason(statement, d); reason != "" {
				excused[reason]++
			} else {
				t.Errorf("query %d, zone %s: %s\n%s", index, q.zone, statement, d)
			}
		}
	}
	t.Logf("%d queries answered and %d refused by MySQL", answered, refused)
	total := 0
	for reason, n := range excused {
		t.Logf("%d times: %s", n, reason)
		total += n
	}
	if total > answered/50 {
		t.Error("the known differences cover too many queries")
	}
	if refused > answered/5 {
		t.Error("too many of the queries are not valid")
	}
}

// simplest finds the smallest part of a query that is wrong by itself.
func (a arena) simplest(q query, whole string) (statement, wrong string) {
	for _, part := range q.simpler {
		if d := difference(query{sql: part}, askMySQL(a.mysql, part), askEngine(a.ours, part)); d != "" {
			return part, d
		}
	}
	return q.sql, whole
}
