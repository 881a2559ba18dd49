package operator_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

var randomQueries = flag.Int("queries", 300, "how many random queries to compare with MySQL")

// shapes writes queries whose nesting of joins, derived tables and subqueries
// is random. Every relation has the integer columns id and k.
type shapes struct {
	*rand.Rand
	aliases int
}

func (s *shapes) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s *shapes) column(tables []string) string { return s.pick(tables...) + "." + s.pick("id", "k") }

// relation returns a table or a derived table, with a new alias.
func (s *shapes) relation(depth int) (text, alias string) {
	s.aliases++
	alias = fmt.Sprint("t", s.aliases)
	if depth == 0 || s.IntN(3) > 0 {
		return s.pick("log", "log", "report", "report", "report", "swapped", "nothing") + " " + alias, alias
	}
	return "(" + s.query(depth-1) + ") " + alias, alias
}

func (s *shapes) from(depth int, outer []string) (text string, tables []string) {
	text, alias := s.relation(depth)
	tables = []string{alias}
	for range s.IntN(2 + depth/2) {
		next, alias := s.relation(depth)
		on := fmt.Sprintf("%s %s %s", s.column(tables), s.pick("=", "=", "=", "<=>", ">="), s.column([]string{alias}))
		if tables = append(tables, alias); s.IntN(2) == 0 {
			on += " AND " + s.condition(0, tables, nil)
		}
		text += fmt.Sprintf(" %s JOIN %s ON %s", s.pick("", "LEFT", "RIGHT"), next, on)
	}
	var where []string
	if outer != nil {
		where = append(where, s.column(tables)+s.pick(" = ", " = ", " < ", " >= ", " <> ")+s.column(outer))
	}
	for range s.IntN(3) {
		where = append(where, s.condition(depth, tables, outer))
	}
	if where != nil {
		text += " WHERE " + strings.Join(where, " AND ")
	}
	return text, tables
}

func (s *shapes) condition(depth int, tables, outer []string) string {
	visible := append(tables[:len(tables):len(tables)], outer...)
	switch kind := s.IntN(4 + 3*min(depth, 1)); kind {
	case 0:
		return s.column(tables) + s.pick(" IS NULL", " IS NOT NULL", " IS NOT NULL")
	case 1:
		return s.column(tables) + s.pick(" <= ", " > ", " <> ") + s.column(visible)
	case 2:
		return fmt.Sprint(s.column(tables), s.pick(" < ", " >= ", " <> "), 2+s.IntN(4))
	case 3:
		return "(" + s.condition(depth, tables, outer) + " OR " + s.condition(0, tables, outer) + ")"
	case 4:
		from, _ := s.from(depth-1, visible)
		return s.pick("", "NOT ") + "EXISTS (SELECT * FROM " + from + ")"
	case 5:
		// MySQL loses rows when a correlated NOT IN reads a derived table, so those read plain tables.
		from, inner := s.from(0, visible)
		if s.IntN(2) == 0 {
			from, inner = s.from(depth-1, nil)
		}
		return fmt.Sprintf("%s %s (SELECT %s FROM %s)", s.column(tables), s.pick("IN", "NOT IN"), s.column(inner), from)
	}
	return s.column(tables) + " < " + s.scalar(depth, visible)
}

func (s *shapes) scalar(depth int, outer []string) string {
	if depth == 0 {
		return s.column(outer)
	}
	from, inner := s.from(depth-1, outer)
	if s.IntN(3) == 0 {
		return fmt.Sprintf("(SELECT %s FROM %s ORDER BY 1 DESC LIMIT 1)", s.column(inner), from)
	}
	return fmt.Sprintf("(SELECT %s(%s) FROM %s)", s.pick("COUNT", "MIN", "MAX"), s.column(inner), from)
}

func (s *shapes) query(depth int) string {
	from, tables := s.from(depth, nil)
	a, b := s.column(tables), s.column(tables)
	switch s.IntN(8) {
	case 0:
		return fmt.Sprintf("SELECT %s AS id, COUNT(%s) AS k FROM %s GROUP BY %[1]s%[4]s", a, b, from, s.pick("", " HAVING COUNT(*) > 1", " WITH ROLLUP"))
	case 1:
		return fmt.Sprintf("SELECT DISTINCT %s AS id, %s AS k FROM %s", a, b, from)
	case 2:
		return fmt.Sprintf("SELECT %s AS id, %s AS k FROM %s ORDER BY 1 DESC, 2 LIMIT 7", a, b, from)
	case 3:
		return fmt.Sprintf("SELECT %s AS id, COUNT(%s) OVER (%s BY %[1]s) AS k FROM %[4]s", a, b, s.pick("PARTITION", "ORDER"), from)
	case 4:
		return fmt.Sprintf("SELECT %s AS id, %s AS k FROM %s %s SELECT k, id FROM report", a, b, from, s.pick("UNION", "UNION ALL", "EXCEPT"))
	case 5:
		return fmt.Sprintf("SELECT %s AS id, MAX(COUNT(*)) OVER (ORDER BY %[1]s) AS k FROM %s GROUP BY %[1]s", a, from)
	}
	return fmt.Sprintf("SELECT %s AS id, %s AS k FROM %s", a, s.scalar(depth, tables), from)
}

func TestRandomNestingsAgreeWithMySQL(t *testing.T) {
	tables := sample(t)
	server, host := tables.mirror(t), tables.host(t, 0)
	for seed := range *randomQueries {
		s := shapes{Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
		query := "WITH swapped AS (SELECT k AS id, id AS k FROM report WHERE id < 9) " + s.query(1+seed%4/3)
		got, err := run(t.Context(), host, query)
		if ours, theirs := answer("", nil, got.rows), answer("", nil, server.Rows(t, query)); err != nil || ours != theirs {
			t.Errorf("seed %d: %s\ngot %v\n%swant\n%s", seed, query, err, ours, theirs)
		}
	}
}
