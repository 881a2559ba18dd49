package differential

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// query is a generated statement, and how much of its answer SQL fixes.
type query struct {
	sql, zone string
	// setup are statements that both servers run first, such as CREATE OR REPLACE VIEW.
	setup []string
	// ordered is set where ORDER BY fixes the order of all rows.
	ordered bool
	// grouped is set where either of two equal strings may stand for both, and
	// DOUBLEs may be added in any order.
	grouped bool
	// from has the FROM items that its parts read, so that a part can be run alone.
	from []string
}

// bring puts a table's columns in scope, and returns the FROM item and its key.
func (g *generator) bring(alias string) (from, key string) {
	t := oneOf(g.Rand, tables())
	for f, columns := range t.columns {
		for _, column := range columns {
			g.columns[f] = append(g.columns[f], strings.ReplaceAll(column, "@", alias+"."))
		}
	}
	g.from = append(g.from, t.name+" "+alias)
	return t.name + " " + alias, strings.ReplaceAll(t.key, "@", alias+".")
}

func (g *generator) fill(template string) string { return g.expand(template, g.family(), g.IntN(3)) }

// value is an expression that is not a constant, which GROUP BY and ORDER BY would take for a position.
func (g *generator) value(f family) string {
	for {
		if e := g.expression(f, g.IntN(2)); strings.Contains(e, "a.") || strings.Contains(e, "b.") {
			return e
		}
	}
}

// sortable is never an array or an object. MySQL warns that it cannot sort those, and takes any two of one length for equal.
func (g *generator) sortable() string {
	for {
		f := g.family()
		g.noStrayJSON = true
		e := g.value(f)
		g.noStrayJSON = false
		if f != document || scalarJSON.MatchString(e) {
			return e
		}
	}
}

var (
	scalarJSON = regexp.MustCompile(`^«\w\.row_after->'[^']*'»$`)
	aggregates = regexp.MustCompile(`(?i)\b(COUNT|SUM|AVG|MIN|MAX|BIT_\w+|GROUP_CONCAT) ?\(`)
)

func (g *generator) where() string { return g.fill(g.pick("; WHERE {B}; WHERE {B}")) }

func (g *generator) aggregate(key string) string {
	return marked(g.fill(g.pick(`GROUP_CONCAT({A} ORDER BY ` + key + `); COUNT(*); COUNT({A}); COUNT(DISTINCT {A}); SUM({N}); SUM({N}); SUM({B}); SUM(DISTINCT {N}); AVG({N}); SUM({J})
		MIN({N}); MAX({S}); MIN({D}); MAX({D}); MAX({T}); BIT_OR({N}); ROUND(100 * SUM({B}) / COUNT(*), 1); SUM({X} = {p})
		BIT_AND({N}); BIT_XOR({N}); SUM({X} < {p}) - SUM({X} < {p})`)))
}

// shape is one kind of statement. Its share of the queries goes by its weight.
type shape struct {
	name   string
	weight int
	make   func(*generator) query
}

// shapes is filled by the init function of each file that has some.
var shapes []shape

func init() {
	shapes = append(shapes,
		shape{"projection", 30, (*generator).projection}, shape{"filter", 15, (*generator).filter}, shape{"sort", 5, (*generator).sort},
		shape{"grouping", 15, (*generator).grouping}, shape{"join", 10, (*generator).join}, shape{"subquery", 10, (*generator).subquery},
		shape{"window", 10, (*generator).window}, shape{"plain", 3, (*generator).plain})
}

// generate makes a query of one of the given shapes.
func generate(shapes []shape, seed, index uint64) query {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, index+1))}
	var lots []shape
	for _, s := range shapes {
		lots = append(lots, slices.Repeat([]shape{s}, s.weight)...)
	}
	zone := g.pick("'+00:00'; " + grammar["zone"])
	g.prepared = g.IntN(6) == 0
	q := oneOf(g.Rand, lots).make(g)
	q.zone, q.from = zone, g.from
	return q
}

func (g *generator) projection() query {
	from, key := g.bring("a")
	return query{sql: fmt.Sprintf("SELECT %s, %s FROM %s", key, g.expand(g.pick("{A}; {A}; {B}"), 0, 1+g.IntN(3)), from)}
}

func (g *generator) filter() query {
	from, key := g.bring("a")
	return query{sql: fmt.Sprintf("SELECT %s FROM %s WHERE %s", key, from, g.fill(g.pick("{B}; {B} AND {B}; {B} OR {B}; NOT {B}")))}
}

func (g *generator) sort() query {
	from, key := g.bring("a")
	return query{ordered: true, sql: fmt.Sprintf("SELECT %s FROM %s %s ORDER BY %s %s, 1 %s",
		key, from, g.where(), g.sortable(), g.pick("; DESC"), g.pick("; LIMIT 5; LIMIT 3, 4; LIMIT ?/*5*/; LIMIT ?/*2*/, ?/*6*/"))}
}

// groupedQuery is a query that is grouped, with Sprintf's arguments.
func groupedQuery(format string, args ...any) query {
	return query{sql: fmt.Sprintf(format, args...), grouped: true}
}

func (g *generator) grouping() query {
	from, key := g.bring("a")
	first, second := g.value(g.family()), g.sortable()
	one, another := g.aggregate(key), g.aggregate(key)
	if strings.Contains(one+another, "DISTINCT") || strings.Contains(one+another, "GROUP_CONCAT") {
		first = g.sortable() // MySQL then groups by sorting.
	}
	switch g.IntN(6) {
	case 0:
		return groupedQuery("SELECT %s, %s FROM %s %s", one, another, from, g.where())
	case 1:
		return groupedQuery("SELECT DISTINCT %s, %s FROM %s %s", first, second, from, g.where())
	case 2:
		return groupedQuery("SELECT k, l, COUNT(*), SUM(n), GROUPING(l) FROM (SELECT %s k, %s l, %s n FROM %s LIMIT 1000) t GROUP BY %s",
			g.sortable(), second, g.fill("{N}"), from, g.pick("k, l WITH ROLLUP; ROLLUP(k, l)"))
	case 3:
		return groupedQuery("SELECT %s k, %s v FROM %s GROUP BY k HAVING COUNT(*) > 1 OR v IS NULL", first, one, from)
	}
	return groupedQuery("SELECT %s, %s, %s FROM %s %s GROUP BY 1", first, one, another, from, g.where())
}

// pair brings in a second table, and gives a value of one family from each.
func (g *generator) pair() (from, key, left, right string) {
	outer := g.columns
	g.columns = [families][]string{}
	from, key = g.bring("b")
	f := g.family()
	for len(outer[f]) == 0 {
		f = g.family()
	}
	right = g.value(f)
	inner := g.columns
	g.columns = outer
	left = g.value(f)
	for f := range inner {
		g.columns[f] = slices.Concat(outer[f], inner[f])
	}
	return from, key, left, right
}

func (g *generator) join() query {
	from, key := g.bring("a")
	other, otherKey, left, right := g.pair()
	on := marked(left+g.pick("=; =; =; <=>; <")+right) + " " + g.fill(g.pick("; ; AND {B}"))
	return query{sql: fmt.Sprintf("SELECT %s, %s FROM %s %s JOIN %s ON %s %s", key, otherKey, from, g.pick("; LEFT; RIGHT"), other, on, g.where())}
}

func (g *generator) subquery() query {
	from, key := g.bring("a")
	other, _, left, right := g.pair()
	return query{grouped: true, sql: strings.NewReplacer("PRIMARY", key, "OUTER", from, "INNER", other, "THIS", left, "THAT", right).Replace(g.fill(g.pick(`SELECT PRIMARY FROM OUTER WHERE «THIS {not} IN (SELECT THAT FROM INNER)»
		SELECT PRIMARY, THIS IN (SELECT THAT FROM INNER WHERE THAT IS NOT NULL) FROM OUTER
		SELECT PRIMARY FROM OUTER WHERE {not} EXISTS (SELECT 1 FROM INNER WHERE «THIS = THAT» AND {B})
		SELECT PRIMARY, (SELECT COUNT(*) FROM INNER WHERE «THAT {compare} THIS») FROM OUTER
		SELECT PRIMARY FROM OUTER WHERE THIS {compare} «(SELECT MAX(THAT) FROM INNER)»
		SELECT PRIMARY, «THIS {quantify} (SELECT THAT FROM INNER)» FROM OUTER
		SELECT THIS FROM OUTER UNION SELECT THAT FROM INNER
		SELECT v, COUNT(*) FROM (SELECT THIS v FROM OUTER UNION ALL SELECT THAT FROM INNER) t GROUP BY v
		WITH t AS (SELECT THAT v, COUNT(*) n FROM INNER GROUP BY 1) SELECT PRIMARY, n FROM OUTER JOIN t ON «v = THIS»`)))}
}

func (g *generator) window() query {
	from, key := g.bring("a")
	partition := oneOf(g.Rand, []string{"", "PARTITION BY " + g.sortable()})
	switch g.IntN(4) {
	case 0:
		return groupedQuery("SELECT %s, COUNT(*) / SUM(COUNT(*)) OVER (), RANK() OVER (ORDER BY COUNT(*) DESC) FROM %s GROUP BY 1", g.sortable(), from)
	case 1:
		function := g.fill(g.pick("RANK(); DENSE_RANK(); PERCENT_RANK(); CUME_DIST(); SUM({N}); COUNT({A})"))
		return groupedQuery("SELECT %s, «%s OVER (%s ORDER BY %s)» FROM %s %s", key, function, partition, g.sortable(), from, g.where())
	}
	function := g.fill(g.pick("ROW_NUMBER(); NTILE(3); LAG({A}); LEAD({X}, 2, {x}); FIRST_VALUE({A}); LAST_VALUE({A}); NTH_VALUE({A}, 2); SUM({N}); AVG({N}); MIN({D}); MAX({S})"))
	frame := g.pick("; ROWS BETWEEN 2 PRECEDING AND CURRENT ROW; ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING")
	return groupedQuery("SELECT %s, «%s OVER (%s ORDER BY %s %s)» FROM %s", key, function, partition, key, frame, from)
}

// plain has the conditions by which a scan skips parts of the log.
func (g *generator) plain() query {
	g.bring("a")
	condition := g.fill(g.pick(`partition_id {compare} {mode}; position BETWEEN 3000 AND 2{mode}000; table_name = 'orders'; table_name = 'items' AND size > 20{mode}
		type = 'UPDATE'; type IN ('INSERT', 'DELETE') AND partition_id IS {not} NULL; timestamp < '2024-03-31 0{mode}:00:00'; partition_name = 'p1' OR row_index > 0
		row_after->>'$.status' = 'paid'`))
	return query{sql: fmt.Sprintf(g.pick(`SELECT position, row_index, type, partition_id, timestamp, primary_key FROM changes WHERE %s
		SELECT table_name, partition_id, type, COUNT(*), MAX(position) FROM changes WHERE %s GROUP BY 1, 2, 3
		SELECT position, row_index, r.id FROM changes JOIN report r ON r.customer = partition_id WHERE %s`), condition)}
}
