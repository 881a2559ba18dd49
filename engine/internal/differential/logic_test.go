package differential

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// These shapes are in the manner of SQLite's sqllogictest: small tables of INT, FLOAT and TEXT,
// and expressions with few parentheses, many signs and NULL in every place.
func init() {
	shapes = append(shapes, shape{"logic-select", 12, (*generator).logicSelect}, shape{"logic-aggregate", 6, (*generator).logicAggregate},
		shape{"logic-group", 8, (*generator).logicGroup}, shape{"logic-subquery", 4, (*generator).logicSubquery})
	maps.Copy(grammar, map[string]string{
		"sum":  `{term}; {term}; {term} {operator} {term}; {term} {operator} {term}; {term} {operator} {term} {operator} {term}`,
		"term": `{factor}; {factor}; + {factor}; - {factor}; - {factor}; - - {factor}; + - {factor}; - + - {factor}; + + {factor}`,
		"compound": `( {E} ); ( {E} ); CAST( {E} AS SIGNED ); CAST( {E} AS DECIMAL ); NULLIF ( {E}, {E} ); COALESCE ( {E}, {E} ); COALESCE ( {E}, {E}, {E} ); abs({E})
			CASE {E} WHEN {E} THEN {E} END; CASE {E} WHEN {E} THEN {E} WHEN {E} THEN NULL ELSE {E} END; CASE WHEN {C} THEN {E} ELSE {E} END; CASE WHEN {C} THEN NULL WHEN {C} THEN {E} END`,
		"test": `{E} {relation} {E}; {E} {relation} {E}; NULL {relation} {E}; {E} {relation} ( NULL ); {E} IS {not} NULL; NULL IS {not} NULL
			{E} {not} BETWEEN {E} AND {E}; {E} {not} BETWEEN NULL AND {E}; {E} {not} BETWEEN {E} AND ( NULL ); NULL {not} BETWEEN {E} AND {E}
			{E} {not} IN ( {E} ); {E} {not} IN ( {E}, {E}, {E} ); NULL {not} IN ( {E}, {E} ); NOT {C}; NOT {C}; NOT ( {C} ); {C} AND {C}; {C} OR {C}; ( {C} OR {C} ) AND {C}`,
		"total":      `COUNT( * ); COUNT( * ); COUNT( {quantifier} {E} ); SUM( {quantifier} {E} ); AVG ( {quantifier} {E} ); MIN( {quantifier} {E} ); MAX( {quantifier} {E} )`,
		"as":         `; AS`,
		"operator":   `+; +; -; -; *; *; /; DIV`,
		"relation":   `=; <>; <; <=; >; >=`,
		"quantifier": `; ALL; DISTINCT`,
	})
}

// logicTables are the same five columns from a log, and from a copy that is held in memory.
var logicTables = []string{
	"CREATE VIEW tab0 AS SELECT new_id pk, new_col0 col0, new_col1 col1, new_col2 col2, new_col3 col3, new_col4 col4 FROM shop.plain WHERE type = 'INSERT' AND new_id < 6",
	"CREATE VIEW tab1 AS SELECT old_id pk, old_col0 col0, old_col1 col1, old_col2 col2, old_col3 col3, old_col4 col4 FROM shop.plain WHERE type = 'DELETE'",
	"CREATE TEMPORARY TABLE tab2 AS SELECT new_id pk, new_col0 col0, new_col1 col1, new_col2 col2, new_col3 col3, new_col4 col4 FROM shop.plain WHERE type = 'UPDATE'",
}

func plainColumns() []source {
	return []source{
		{"col0", "INT", number, "0|1|15|22|51|87|97"},
		{"col1", "INT", number, "1|5|14|21|47|81"},
		{"col2", "INT", number, "0|8|10|47|59|96|99"},
		{"col3", "FLOAT", number, "0|15.5|22.43|47|81.07|96.9"},
		{"col4", "TEXT", text, "'abcde'|'hmsci'|'ABCDE'|'12'"},
	}
}

// logic makes the expressions of one query.
type logic struct {
	*generator
	// operands are the columns that may be used here, and inner those that an aggregate may take.
	operands, inner []string
}

// fill expands the {E}xpressions and {C}onditions of a template.
func (l logic) fill(template string, depth int) string {
	return symbolPattern.ReplaceAllStringFunc(template, func(symbol string) string {
		switch symbol = strings.Trim(symbol, "{}"); symbol {
		case "E":
			return marked(l.fill(l.pick(grammar["sum"]), depth))
		case "C":
			if depth < 0 {
				return marked(l.fill("{factor} {relation} {factor}", depth))
			}
			return marked(l.fill(l.pick(grammar["test"]), depth-1))
		case "term":
			return marked(l.fill(l.pick(grammar["term"]), depth))
		case "factor":
			return marked(l.factor(depth))
		}
		return l.fill(l.pick(grammar[symbol]), depth)
	})
}

func (l logic) factor(depth int) string {
	switch lot := l.IntN(20); {
	case lot < 5 && depth > 0:
		return l.fill(l.pick(grammar["compound"]), depth-1)
	case lot < 9 && l.inner != nil:
		return logic{generator: l.generator, operands: l.inner}.fill(l.pick(grammar["total"]), 0)
	case lot < 13 && l.operands != nil:
		return oneOf(l.Rand, l.operands)
	case lot == 19:
		return l.pick("CAST( NULL AS SIGNED ); CAST( NULL AS DECIMAL ); ( NULL ); 0")
	}
	return fmt.Sprint(l.IntN(100))
}

// tables picks a FROM clause, and brings its numbers into scope.
func (l *logic) tables() string {
	first, second := l.pick("tab0; tab1; tab2"), l.pick("tab0; tab1; tab2")
	from, prefixes := first, []string{"", "", first + "."}
	switch l.from = []string{first}; l.IntN(6) {
	case 0, 1:
		from, prefixes, l.from = first+l.fill(" {as} cor0", 0), []string{"", "cor0."}, []string{first + " AS cor0"}
	case 2:
		prefixes, l.from = []string{"cor0.", "cor1."}, []string{first + " cor0", second + " cor1"}
		from = strings.Join(l.from, oneOf(l.Rand, []string{", ", " CROSS JOIN "}))
	}
	for _, prefix := range prefixes {
		for _, column := range []string{"col0", "col1", "col2", "col0", "col1", "col2", "col3"} {
			l.operands = append(l.operands, prefix+column)
		}
	}
	if len(l.from) == 2 && l.IntN(2) == 0 {
		from = l.fill(l.pick("%s JOIN %s ON {C}; ( %s LEFT OUTER JOIN %s ON {C} ); %s LEFT JOIN %s ON NOT {C}"), 0)
		from = fmt.Sprintf(from, l.from[0], l.from[1])
	}
	return from
}

// list is a select list, whose aliases may be the names of columns.
func (l logic) list() string {
	items := make([]string, 1+l.IntN(2))
	for i := range items {
		items[i] = l.fill("{E} "+l.pick(fmt.Sprintf("; ; AS col%d; col%[1]d", i+l.IntN(2))), l.IntN(3))
	}
	return l.fill("{quantifier} ", 0) + strings.Join(items, ", ")
}

func (l logic) clause(keyword string) string {
	return l.fill(l.pick(fmt.Sprintf("; %s {C}; %[1]s NOT {C}", keyword)), l.IntN(3))
}

func (g *generator) logicSelect() query {
	l := logic{generator: g}
	if g.IntN(5) == 0 {
		return groupedQuery("SELECT %s", l.list())
	}
	from := l.tables()
	return groupedQuery("SELECT %s FROM %s %s", l.list(), from, l.clause("WHERE"))
}

func (g *generator) logicAggregate() query {
	l := logic{generator: g}
	if g.IntN(4) == 0 {
		return groupedQuery("SELECT %s", logic{generator: g, inner: []string{"1", "73"}}.list())
	}
	from := l.tables()
	return groupedQuery("SELECT %s FROM %s %s", logic{generator: g, inner: l.operands}.list(), from, l.clause("WHERE"))
}

func (g *generator) logicGroup() query {
	l := logic{generator: g}
	from := l.tables()
	grouped := logic{generator: g, inner: l.operands}
	for range 1 + g.IntN(3) {
		// MySQL's HAVING does not find cor0.col0 where cor1.col0 is grouped too.
		column := oneOf(g.Rand, l.operands)
		if !slices.ContainsFunc(grouped.operands, func(other string) bool { return other[len(other)-1] == column[len(column)-1] }) {
			grouped.operands = append(grouped.operands, column)
		}
	}
	return groupedQuery("SELECT %s FROM %s %s GROUP BY %s %s", grouped.list(), from, l.clause("WHERE"), strings.Join(grouped.operands, ", "), grouped.clause("HAVING"))
}

func (g *generator) logicSubquery() query {
	l := logic{generator: g, operands: []string{"col0", "col1", "col2", "col3"}}
	table := g.pick("tab0; tab1; tab2")
	g.from = []string{table}
	return groupedQuery("%s", strings.ReplaceAll(l.fill(g.pick(`SELECT pk, (SELECT count(*) FROM TABLE AS x WHERE x.col1<TABLE.col1), {E} FROM TABLE WHERE {C}
		SELECT pk, «CASE WHEN {E}>(SELECT avg({E}) FROM TABLE) THEN {E} ELSE {E} END» FROM TABLE
		SELECT pk, {E} FROM TABLE WHERE {C} OR {not} EXISTS(SELECT 1 FROM TABLE AS x WHERE x.col1<TABLE.col1 AND {C})
		SELECT pk, col4 FROM TABLE WHERE {E} {not} IN (SELECT {E} FROM TABLE WHERE {C})
		SELECT pk FROM TABLE WHERE col3 {not} IN (22.43, 15.5, 47) OR col3 BETWEEN 81.07 AND 96.9 AND {C} OR col4 {relation} {E}`), 1), "TABLE", table))
}
