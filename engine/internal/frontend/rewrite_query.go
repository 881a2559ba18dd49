package frontend

import (
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// selectOptions has the modifiers that can follow SELECT. The parser knows the first four. Of the others, only
// DISTINCTROW changes a result.
var selectOptions = strings.Fields(`ALL DISTINCT STRAIGHT_JOIN SQL_CALC_FOUND_ROWS
	DISTINCTROW HIGH_PRIORITY SQL_SMALL_RESULT SQL_BIG_RESULT SQL_BUFFER_RESULT SQL_CACHE SQL_NO_CACHE`)

// afterItem has the tokens that end an item of a select list.
var afterItem = strings.Fields(`, SELECT FROM INTO WHERE GROUP HAVING WINDOW ORDER LIMIT UNION INTERSECT EXCEPT FOR LOCK WITH`)

// rewriteQuery applies the rules for a token that may start a query.
func (d *draft) rewriteQuery(i int) {
	switch {
	case d.is(i, "SELECT"), i == 0 && d.is(i, "DO"): // DO runs as a SELECT whose row the caller drops.
		d.rewriteSelect(i)
	case d.hasSequence(i, "VALUES", "ROW", "("):
		// The parser takes VALUES only as a whole statement or as a derived table.
		last := i
		for d.is(last, "VALUES", ",") && d.hasSequence(last+1, "ROW", "(") {
			last = d.next(last + 2)
		}
		d.wrap(i, last-1, "SELECT * FROM (", ") `values`")
	case d.is(i, "TABLE"):
		d.statement.Reads = true
	case d.is(i, "("):
		d.rewriteEnclosed(i)
	}
}

func (d *draft) startsQuery(i int) bool {
	for d.is(i, "(") {
		i++
	}
	return d.is(i, "SELECT", "WITH", "TABLE") || d.hasSequence(i, "VALUES", "ROW")
}

// rewriteSelect records the headings of a select list, and drops the modifiers that the parser lacks. It also writes
// the list's index in Statement.headings into a comment after SELECT. The parser keeps that comment in the tree, which
// is the only reliable way to find a query's place in the text again.
func (d *draft) rewriteSelect(i int) {
	s := &d.statement
	s.Reads = true
	s.readHints(d.source[d.at(i).End():max(d.at(i).End(), d.at(i+1).Start)])
	d.replace(i, i, "SELECT /*"+strconv.Itoa(len(s.headings))+"*/")
	for i++; d.is(i, selectOptions...); i++ {
		if d.is(i, "DISTINCTROW") {
			d.replace(i, i, "DISTINCT")
		} else if !d.is(i, selectOptions[:4]...) {
			d.replace(i, i, "")
		}
	}
	var headings []string
	for more := true; more; {
		end := d.find(i, afterItem...)
		headings = append(headings, d.heading(i, end-1))
		i, more = end+1, d.is(end, ",")
	}
	s.headings = append(s.headings, headings)
}

// heading returns the column name of an item that has no alias and is not a column. As in MySQL, that is the item's
// text or, for a literal, its value.
func (d *draft) heading(first, last int) string {
	from, to := first, last
	for from < to && (d.is(from, "+") || int(d.at(from).closing) == to && d.is(from, "(")) {
		if from++; d.is(from-1, "(") {
			to--
		}
	}
	if introduced := d.at(from).text; from < to && d.at(from).Kind == token.Word && strings.HasPrefix(introduced, "_") {
		from++
	}
	adjacent := from
	for d.at(adjacent).Kind == token.String && adjacent < to {
		adjacent++
	}
	switch p := d.at(from); {
	case p.Kind == token.String && adjacent == to && d.at(to).Kind == token.String:
		return p.Value()
	case from == to && p.Is("NULL"):
		return "NULL"
	case from == to && p.Kind == token.Number && !strings.ContainsAny(p.Raw, "xXbB"):
		return p.Raw
	}
	return d.written(first, last)
}

// rewriteEnclosed rewrites a whole query in parentheses, which the parser accepts only as a subquery or as an operand
// of a set operation:
//
//	(SELECT …)                      SELECT …
//	(SELECT … LIMIT 5) ORDER BY 1   SELECT * FROM (SELECT … LIMIT 5) `enclosed` ORDER BY 1
func (d *draft) rewriteEnclosed(i int) {
	closing, ok := d.closingParen(i)
	// A whole query starts the statement or the body of a CREATE, or follows EXPLAIN, a WITH clause or a parenthesis
	// that was just dropped.
	isWhole := i == d.body || d.is(i-1, "EXPLAIN", "ANALYZE", ")") || d.is(i-1, "(") && d.at(i-1).text == ""
	isOrdered := d.is(closing+1, "ORDER", "LIMIT") && (isWhole || d.is(i-1, "(") && !d.is(i-2, "GROUP_CONCAT"))
	isLast := closing+1 == d.end() || d.is(closing+1, ")", "INTO")
	if !ok || !isOrdered && (!isWhole || !isLast) || !d.startsQuery(i) {
		return
	}
	if isOrdered {
		d.wrap(i, closing, "SELECT * FROM ", " `enclosed`")
		return
	}
	d.replace(i, i, "")
	d.replace(closing, closing, "")
}
