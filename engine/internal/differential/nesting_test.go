package differential

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// These shapes nest joins, derived tables, subqueries and set operations at random. Their values
// are plain integers, so that a wrong answer is one of names, scopes or plans.
func init() {
	// MySQL now and then loses its place in a common table expression that is read twice, or a condition on a merged view.
	excuses = append(excuses, excuse{"a view or a common table expression has the rows that a table of it would", func(s spelling) string {
		body, nested := strings.CutPrefix(s.text, nestingCTEs)
		return when(nested, nestingName.ReplaceAllString(body, "$1 copies.$2"))
	}})
	shapes = append(shapes, shape{"nesting", 12, (*generator).nested}, shape{"nesting-sets", 5, (*generator).manyBranches})
}

// nestingViews and nestingCTEs each have the columns id and k, and a query may use one many times.
var nestingViews = []string{
	"CREATE VIEW pairs (id, k) AS SELECT new_id, new_col1 % 7 FROM shop.plain WHERE type = 'INSERT' AND new_id < 8",
	"CREATE VIEW nothing AS SELECT id, k FROM pairs WHERE id < 0",
}

const nestingCTEs = "WITH RECURSIVE swapped AS (SELECT k AS id, id AS k FROM pairs WHERE id < 6), " +
	"halves (id, k) AS (SELECT 1, 0 UNION ALL SELECT id + 1, id DIV 2 FROM halves WHERE id < 4), " +
	"listed (id, k) AS (VALUES ROW(1, 1), ROW(1, 1), ROW(2, NULL), ROW(NULL, 3), ROW(NULL, NULL), ROW(5, 2)), " +
	"counted (id, k) AS (SELECT k, COUNT(*) FROM pairs GROUP BY k) "

var nestingName = regexp.MustCompile(`(FROM|JOIN) (pairs|nothing|swapped|halves|listed|counted)\b`)

// nestingCopies gives MySQL a table for each of those.
func nestingCopies() []string {
	statements := []string{"CREATE DATABASE copies"}
	for _, name := range []string{"pairs", "nothing", "swapped", "halves", "listed", "counted"} {
		statements = append(statements, fmt.Sprintf("CREATE TABLE copies.%s AS %s SELECT * FROM %[1]s", name, nestingCTEs))
	}
	return statements
}

type nesting struct {
	*generator
	aliases int
}

func (g *generator) nested() query {
	n := &nesting{generator: g}
	return query{sql: nestingCTEs + n.query(1+g.IntN(4)/3)}
}

func (n *nesting) constant() string {
	literal := fmt.Sprint(n.IntN(7))
	if n.IntN(4) == 0 {
		return parameter(literal)
	}
	return literal
}

// relation returns a member of FROM with a new alias, and two of its columns. Left are the
// columns that it may read, as LATERAL or JSON_TABLE.
func (n *nesting) relation(depth int, left []string) (text string, columns []string) {
	n.aliases++
	alias, names := fmt.Sprint("t", n.aliases), []string{"id", "k"}
	switch lot := n.IntN(16); {
	case lot < 4 && depth > 0:
		text = "(" + n.query(depth-1) + ")"
	case lot == 4 && len(left) > 0:
		from, inner := n.from(0, left)
		text = fmt.Sprintf(n.pick("LATERAL (SELECT %s id, %s k FROM %s); LATERAL (SELECT COUNT(%s) id, MAX(%s) k FROM %s)"), oneOf(n.Rand, inner), oneOf(n.Rand, inner), from)
	case lot == 5 && len(left) > 0:
		text = fmt.Sprintf("JSON_TABLE(JSON_ARRAY(%s, 3, 300), '$[*]' COLUMNS (id FOR ORDINALITY, k TINYINT PATH '$' DEFAULT '5' ON ERROR))", oneOf(n.Rand, left))
		return text + " " + alias, []string{alias + ".k", "CAST(" + alias + ".id AS SIGNED)"}
	case lot == 6:
		text, names = fmt.Sprintf("(VALUES ROW(%d, NULL), ROW(3, %d), ROW(600, 70000))", n.IntN(7), n.IntN(7)), []string{"column_0", "column_1"}
	case lot == 7:
		text, names = "shop.plain", []string{"new_id", "old_id"}
	case lot == 8:
		text, names = "tab2", []string{"pk", "col1"}
	default:
		text = n.pick("pairs; pairs; pairs; swapped; swapped; halves; nothing; listed; listed; counted")
	}
	return text + " " + alias, []string{alias + "." + names[0], alias + "." + names[1]}
}

// from returns FROM and WHERE. If there are outer columns, WHERE reads one.
func (n *nesting) from(depth int, outer []string) (text string, columns []string) {
	text, columns = n.relation(depth, nil)
	for range n.IntN(2 + depth/2) {
		join, visible := n.pick("JOIN; JOIN; LEFT JOIN; RIGHT JOIN"), columns
		if join == "RIGHT JOIN" {
			visible = nil
		}
		next, more := n.relation(depth, visible)
		on := n.between(columns, more, n.pick(`L = R; L = R; L = R; L <=> R; L >= R; L < R AND L + 3 > R; R BETWEEN L AND L + 2; L <> R
			(L = R OR L = R); (L = R OR L = R + 1 OR R IS NULL); L IN (R, R); R IN (L, L, 3); (L = R AND L < R OR L = R AND R > 1)`))
		if columns = slices.Concat(columns, more); n.IntN(2) == 0 {
			on += " AND " + n.condition(0, columns, nil)
		}
		text += fmt.Sprintf(" %s %s ON %s", join, next, on)
	}
	var where []string
	if outer != nil {
		where = append(where, fmt.Sprint(oneOf(n.Rand, columns), " ", n.pick("=; =; <; >=; <>"), " ", oneOf(n.Rand, outer)))
	}
	for range n.IntN(3) {
		where = append(where, n.condition(depth, columns, outer))
	}
	if where != nil {
		text += " WHERE " + strings.Join(where, " AND ")
	}
	return text, columns
}

// between puts a column of the left for each L in a template, and one of the right for each R.
func (n *nesting) between(left, right []string, template string) string {
	return sidePattern.ReplaceAllStringFunc(template, func(side string) string {
		return oneOf(n.Rand, map[string][]string{"L": left, "R": right}[side])
	})
}

var sidePattern = regexp.MustCompile(`\b[LR]\b`)

func (n *nesting) condition(depth int, columns, outer []string) string {
	column, visible := oneOf(n.Rand, columns), slices.Concat(columns, outer)
	switch n.IntN(4 + 5*min(depth, 1)) {
	case 0:
		return column + " " + n.pick("IS NULL; IS NOT NULL; IS NOT NULL")
	case 1:
		return fmt.Sprint(column, " ", n.pick("<=; >; <>"), " ", oneOf(n.Rand, visible))
	case 2:
		return fmt.Sprint(column, " ", n.pick("<; >=; <>"), " ", n.constant())
	case 3:
		return "(" + n.condition(depth, columns, outer) + " OR " + n.condition(0, columns, outer) + ")"
	case 4:
		from, _ := n.from(depth-1, visible)
		return n.pick("; NOT") + " EXISTS (SELECT 1 FROM " + from + ")"
	case 5:
		from, inner := n.from(depth-1, oneOf(n.Rand, [][]string{nil, visible}))
		return fmt.Sprintf("%s %s (SELECT %s FROM %s)", column, n.pick("IN; NOT IN"), oneOf(n.Rand, inner), from)
	case 6:
		from, inner := n.from(depth-1, oneOf(n.Rand, [][]string{nil, visible}))
		return n.between(columns, inner, n.pick("L "+n.pick(grammar["quantify"])+" (SELECT R; (L, L) NOT IN (SELECT R, R; (L, L) IN (SELECT R, R")) + " FROM " + from + ")"
	case 7:
		return n.twoDeep(visible)
	}
	return column + " < " + n.scalar(depth, visible)
}

// twoDeep is a condition with a subquery that reads the outer columns only through another inside it.
func (n *nesting) twoDeep(outer []string) string {
	table, middle := n.relation(0, nil)
	from, inner := n.from(0, outer)
	from += when(strings.Contains(from, " WHERE "), " AND "+n.between(inner, middle, n.pick("L = R; L < R; L <> R")))
	test := strings.Replace(n.between(middle, inner, n.pick(`EXISTS (SELECT 1 #); NOT EXISTS (SELECT 1 #); L IN (SELECT R #); L NOT IN (SELECT R #)
		L > (SELECT COUNT(*) #); L <= (SELECT MAX(R) #)`)), "#", "FROM "+from, 1)
	return fmt.Sprintf(n.between(outer, middle, n.pick("EXISTS (SELECT 1 %s); NOT EXISTS (SELECT 1 %s); L < (SELECT COUNT(*) %s); L IN (SELECT R %s)")),
		"FROM "+table+" WHERE "+test)
}

func (n *nesting) scalar(depth int, outer []string) string {
	if depth == 0 {
		return oneOf(n.Rand, outer)
	}
	if n.IntN(5) == 0 { // A test's NULL shows only in a select list.
		return "(" + n.condition(depth, outer, nil) + ")"
	}
	from, inner := n.from(depth-1, outer)
	if n.IntN(3) == 0 {
		return fmt.Sprintf("(SELECT %s FROM %s ORDER BY 1 %s LIMIT 1 %s)", oneOf(n.Rand, inner), from, n.pick("; DESC"), n.pick("; ; OFFSET 1"))
	}
	return fmt.Sprintf("(SELECT %s(%s) FROM %s)", n.pick("COUNT; MIN; MAX"), oneOf(n.Rand, inner), from)
}

// query has the columns id and k.
func (n *nesting) query(depth int) string {
	from, columns := n.from(depth, nil)
	a, b := oneOf(n.Rand, columns), oneOf(n.Rand, columns)
	switch n.IntN(16) {
	case 0:
		return fmt.Sprintf("SELECT %s AS id, COUNT(%s) AS k FROM %s GROUP BY 1 %s", a, b, from, n.pick("; HAVING COUNT(*) > 1; WITH ROLLUP"))
	case 1:
		return fmt.Sprintf("SELECT DISTINCT %s AS id, %s AS k FROM %s", a, b, from)
	case 2:
		return fmt.Sprintf("SELECT %s AS id, %s AS k FROM %s ORDER BY %s LIMIT 7 %s", a, b, from, n.pick("1 DESC, 2; k, id DESC"), n.pick("; OFFSET 2"))
	case 3:
		return fmt.Sprintf("SELECT %s AS id, COUNT(%s) OVER (%s BY %[1]s) AS k FROM %[4]s", a, b, n.pick("PARTITION; ORDER"), from)
	case 4:
		return fmt.Sprintf("SELECT %s AS id, %s AS k FROM %s %s SELECT k, id FROM pairs %s SELECT * FROM swapped", a, b, from, n.setOperator(), n.setOperator())
	case 5:
		return fmt.Sprintf("SELECT %s AS id, MAX(COUNT(*)) OVER (ORDER BY %[1]s) AS k FROM %s GROUP BY %[1]s", a, from)
	case 6:
		return fmt.Sprintf("SELECT * FROM (SELECT %s AS id, %s AS k FROM %s) a %s", a, b, from,
			n.pick("NATURAL JOIN pairs; NATURAL LEFT JOIN swapped; NATURAL RIGHT JOIN halves; JOIN (SELECT id FROM pairs) b USING (id)"))
	case 7:
		// Without GROUP BY and without rows, MySQL would not run the subquery.
		return fmt.Sprintf("SELECT COUNT(*) AS id, (SELECT COUNT(*) FROM pairs WHERE pairs.k < MAX(%s)) AS k FROM %s GROUP BY %s", a, from, b)
	case 8:
		return fmt.Sprintf("SELECT id, k FROM (SELECT %s AS id, %s AS k, %s() OVER (PARTITION BY %[1]s ORDER BY %[2]s %[4]s) AS n FROM %[5]s) numbered WHERE %[6]s",
			a, b, n.pick("ROW_NUMBER; ROW_NUMBER; RANK"), n.pick("; DESC"), from, n.pick("n = 1; n = 1; n <= 2; n = 2; n < 2 AND k > 1"))
	case 9:
		return fmt.Sprintf("SELECT %s AS id, %s - %s%[2]s) OVER () AS k FROM %[4]s", a, b, n.pick("COUNT(; MAX(; MIN("), from)
	case 10:
		return fmt.Sprintf("SELECT COUNT(DISTINCT %s) + COUNT(*) AS id, %s AS k FROM %s %s", a,
			n.between(columns, columns, n.pick("COUNT(DISTINCT L); COUNT(DISTINCT L, R); CAST(SUM(DISTINCT L) AS SIGNED) + MAX(R)")), from, n.pick("; GROUP BY "+b))
	}
	return fmt.Sprintf("SELECT %s AS id, %s AS k FROM %s", a, n.scalar(depth, columns), from)
}

func (g *generator) setOperator() string {
	return g.pick("UNION; UNION ALL; UNION ALL; UNION ALL; EXCEPT; EXCEPT ALL; INTERSECT; INTERSECT ALL")
}

// manyBranches combines queries whose columns differ in type.
func (g *generator) manyBranches() query {
	g.from = []string{"tab0"}
	return query{grouped: true, sql: g.branches(2)}
}

func (g *generator) branches(depth int) string {
	text := g.branch(depth)
	for range 1 + g.IntN(2*depth) {
		text += " " + g.setOperator() + " " + g.branch(depth)
	}
	return text
}

func (g *generator) branch(depth int) string {
	label := g.pick("'x'; 'X'; 'avg'; NULL; 7; 2.50")
	switch g.IntN(8) {
	case 0:
		if depth > 1 {
			return "(" + g.branches(depth-1) + ")"
		}
	case 1:
		return fmt.Sprintf("(SELECT %s, k FROM pairs ORDER BY k DESC LIMIT 2)", label)
	case 2, 3:
		return fmt.Sprintf("SELECT %s, %s FROM %s", label, g.pick("COUNT(*); "+marked("AVG("+marked("col0")+")")+"; SUM(col1); MAX(col2); MIN(col4)"), g.pick("tab0; tab1; tab2"))
	case 4, 5:
		return fmt.Sprintf("SELECT %s, %s FROM %s", g.pick("pk; col4; 'x'"), g.pick("col0; pk; col1 * 0.5; -col2"), g.pick("tab0; tab2"))
	}
	return fmt.Sprintf("SELECT %s, %s", label, g.pick("7; 8; 300; -1; 7.0; 1.25; 2e0; NULL; 18446744073709551615; 70000"))
}
