package frontend

import (
	"strconv"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/token"
)

// Syntax that the parser has no node for is rewritten to a call of the made-up function "tagged". The first argument is
// a tag, which tells lowering what the user wrote:
//
//	DATE '2024-01-02'        tagged(:literal, 'DATE', '2024-01-02')
//	a > ALL (SELECT …)       a > tagged(:all, (SELECT …))
//	a MEMBER OF (b)          a IN (tagged(:member, (b)))
//	@n := a                  tagged(:assign, 'n') OR a
//	GROUP BY a WITH ROLLUP   GROUP BY a, tagged(:rollup)
//
// The parser reads a tag as a named parameter. A user cannot forge a tag, because draft.join puts a space after any
// colon that the user writes.
const (
	tagLiteral     = ":literal"
	tagODBCLiteral = ":odbc"
	tagAny         = ":any"
	tagAll         = ":all"
	tagMember      = ":member"
	tagUser        = ":user"
	tagSystem      = ":system"
	tagAssign      = ":assign"
	tagRollup      = ":rollup"
	tagReturning   = ":returning"
	tagOnEmpty     = ":empty"
	tagOnError     = ":error"
	// tagOperator stands between the operands of an operator that the parser lacks. See replaceOperator.
	tagOperator = ":operator"
	// tagDistance carries a window frame's distance that the parser would refuse. The distance is appended to the tag:
	// 1.5 PRECEDING becomes INTERVAL :distance1.5 DAY PRECEDING.
	tagDistance = ":distance"
	// tagFail is used outside any call. It replaces the first ERROR of ERROR ON EMPTY and of ERROR ON ERROR.
	tagFail = ":fail"
)

// openTagged returns the text of a tagged call up to its second argument.
func openTagged(tag string) string { return "tagged(" + tag + ", " }

// tagOf returns a tagged call's tag and other arguments. The tag is empty for any other expression.
func tagOf(e ast.Expr) (tag string, args []ast.Expr) {
	call, ok := e.(*ast.FuncExpr)
	if !ok || !call.Name.EqualString("tagged") {
		return "", nil
	}
	args, _ = plainArguments(call.Exprs)
	if len(args) == 0 {
		return "", nil
	}
	if first, ok := args[0].(*ast.SQLVal); ok && first.Type == ast.ValArg && !strings.HasPrefix(string(first.Val), ":v") {
		return string(first.Val), args[1:]
	}
	return "", nil
}

// rewrite turns MySQL's syntax into the parser's.
func (d *draft) rewrite() {
	start := d.rewriteStart()
	for i := range d.end() {
		p := d.at(i)
		switch {
		case p.Kind == token.String || p.Kind == token.Quoted:
			// The parser would drop the backslash of \% and \_, which LIKE needs.
			p.text = p.Standard()
		case p.Kind == token.Number && strings.HasPrefix(p.Raw, "0b"):
			p.text = "b'" + p.Raw[len("0b"):] + "'"
		case p.Is("?"):
			d.statement.Parameters++
			p.text = ":v" + strconv.Itoa(d.statement.Parameters)
		case i >= start:
			d.quoteIfName(i)
		}
	}
	// Going backwards ensures that text which is wrapped around brackets ends up outside the text that was added inside
	// them.
	for i := d.end() - 1; i >= start; i-- {
		switch p := d.at(i); {
		case p.settled:
		case p.Kind == token.Word:
			d.rewriteWord(i)
		case p.Kind == token.Variable:
			d.rewriteVariable(i)
		case p.Is("{"):
			d.rewriteEscape(i)
		}
	}
	for i := start; i < d.end(); i++ {
		d.rewriteQuery(i)
	}
	if d.isCondition {
		d.wrap(0, d.end()-1, "SELECT 1 WHERE (", ")")
		return
	}
	d.respellStatement()
}

// rewriteWord applies the rules that start at a keyword.
func (d *draft) rewriteWord(i int) {
	word := strings.ToUpper(d.at(i).Raw)
	if _, isCall := d.closingParen(i + 1); isCall {
		d.rewriteCall(i, word)
	}
	switch word {
	case "DATE", "TIME", "TIMESTAMP":
		// The parser would take the literal for a plain string.
		if d.at(i+1).Kind == token.String {
			d.replace(i, i, openTagged(tagLiteral)+"'"+word+"',")
			d.wrap(i, i+1, "", ")")
		}
	case "N":
		if next := d.at(i + 1); next.Start == d.at(i).End() && strings.HasPrefix(next.Raw, "'") {
			d.replace(i, i, "_utf8mb3")
		}
	case "YEAR_MONTH", "DAY_HOUR", "DAY_MINUTE", "DAY_SECOND", "DAY_MICROSECOND", "HOUR_MINUTE", "HOUR_SECOND", "HOUR_MICROSECOND",
		"MINUTE_SECOND", "MINUTE_MICROSECOND", "SECOND_MICROSECOND":
		// After INTERVAL in an expression, the parser wants a name.
		if d.endsOperand(i-1) && !d.is(i+1, "PRECEDING", "FOLLOWING") {
			d.replace(i, i, token.QuoteName(word))
		}
	case "MEMBER":
		d.rewriteMember(i)
	case "UNKNOWN":
		if d.is(i-1, "IS") || d.hasSequence(i-2, "IS", "NOT") {
			d.replace(i, i, "NULL")
		}
	case "ROLLUP":
		if d.is(i-1, "WITH") {
			d.replace(i-1, i, ", tagged("+tagRollup+")")
		}
	case "OVER":
		d.dropWindowDefaults(i)
	case "PRECEDING", "FOLLOWING":
		// The parser takes only a whole number or an interval.
		if distance := d.at(i - 1); d.is(i-2, "ROWS", "RANGE", "BETWEEN", "AND") && d.is(i+1, "AND", ")") &&
			(distance.Is("?") || distance.Kind == token.Number && strings.Contains(distance.Raw, ".")) {
			distance.text = "INTERVAL " + tagDistance + strings.TrimPrefix(distance.text, ":") + " DAY"
		}
	case "SHARE":
		if d.is(i-1, "FOR") { // Nothing is ever locked, so FOR SHARE and FOR UPDATE mean the same.
			d.replace(i, i, "UPDATE")
		}
	case "ERROR":
		// In JSON_TABLE, the parser accepts ERROR ON … only in some combinations, but DEFAULT … ON … in all.
		if d.is(i+1, "ON") && d.is(i+2, "EMPTY", "ERROR") && !d.is(i-1, "ON") && (d.at(i-1).Kind == token.String || d.is(i-2, "ON")) {
			d.replace(i, i, "DEFAULT "+tagFail)
		}
	case "INTO":
		for target := i + 1; d.at(target).Kind == token.Variable && d.is(target-1, "INTO", ","); target += 2 {
			d.replace(target, target, d.at(target).Raw)
			d.settleVariable(target)
		}
	}
}

// rewriteCall applies the rules for a keyword that is followed by parentheses.
func (d *draft) rewriteCall(i int, word string) {
	closing, _ := d.closingParen(i + 1)
	switch word {
	case "ANY", "SOME", "ALL":
		if tag := tagAny; d.is(i-1, "=", "<>", "!=", "<", "<=", ">", ">=") && d.startsQuery(i+1) {
			if word == "ALL" {
				tag = tagAll
			}
			d.replace(i, i, openTagged(tag))
			d.wrap(i, closing, "", ")")
		}
	case "EXISTS": // The parser accepts EXISTS as an operand only in parentheses.
		d.wrap(i, closing, "(", ")")
	case "ROW":
		if d.is(d.find(i+2, ","), ",") {
			d.replace(i, i, "")
		}
	case "ROLLUP":
		if d.hasSequence(i-2, "GROUP", "BY") && !d.is(closing+1, ",") {
			d.replace(i, i+1, "")
			d.replace(closing, closing, ", tagged("+tagRollup+")")
		}
	case "SUBSTR", "SUBSTRING", "MID":
		if from := d.find(i+2, "FROM", ","); d.is(from, "FROM") {
			d.replace(from, from, ",")
			if length := d.find(from, "FOR", ","); d.is(length, "FOR") {
				d.replace(length, length, ",")
			}
		}
	case "TRIM":
		if d.is(i+2, "LEADING", "TRAILING", "BOTH") && d.is(i+3, "FROM") {
			d.wrap(i+2, i+2, "", " ' '")
		}
	case "TIMESTAMPADD", "TIMESTAMPDIFF":
		if unit, isODBCs := strings.CutPrefix(strings.ToUpper(d.at(i+2).Raw), "SQL_TSI_"); isODBCs {
			d.replace(i+2, i+2, unit)
		}
	case "CAST", "CONVERT":
		d.respellType(d.find(i+2, "AS", ",") + 1)
	case "JSON_VALUE":
		d.rewriteJSONValue(i+2, closing)
	}
}

// respellType replaces the synonyms that the parser lacks in the type of a CAST, which starts at i.
func (d *draft) respellType(i int) {
	switch {
	case d.is(i, "DEC"):
		d.replace(i, i, "DECIMAL")
	case d.is(i, "SIGNED", "UNSIGNED") && d.is(i+1, "INT"):
		d.replace(i+1, i+1, "")
	}
}

func (d *draft) rewriteMember(i int) {
	opens := i + 1
	if d.is(opens, "OF") {
		opens++
	}
	if closing, ok := d.closingParen(opens); ok && d.endsOperand(i-1) && (opens > i+1 || !d.is(i-1, ")", "VIEW")) {
		d.replace(i, opens-1, "IN ("+openTagged(tagMember))
		d.wrap(i, closing, "", "))")
	}
}

// rewriteJSONValue turns each of the clauses RETURNING, ON EMPTY and ON ERROR into a further, tagged argument.
func (d *draft) rewriteJSONValue(first, closing int) {
	response := closing // where the first of ON EMPTY and ON ERROR starts
	for i := range d.level(first) {
		if !d.is(i, "DEFAULT") && (!d.is(i, "NULL", "ERROR") || !d.is(i+1, "ON")) {
			continue
		}
		on := d.find(i+1, "ON", "DEFAULT")
		tag := map[string]string{"EMPTY": tagOnEmpty, "ERROR": tagOnError}[strings.ToUpper(d.at(on+1).Raw)]
		if !d.is(on, "ON") || tag == "" {
			continue
		}
		value := map[string]string{"NULL": "NULL", "ERROR": tagFail}[strings.ToUpper(d.at(i).Raw)]
		d.replace(i, i, ", "+openTagged(tag)+value)
		d.replace(on, on+1, ")")
		response = min(response, i)
	}
	if i := d.find(first, "RETURNING"); i < response {
		d.respellType(i + 1)
		d.replace(i, i, ", "+openTagged(tagReturning)+"CAST(NULL AS")
		d.wrap(response, response, "))", "")
	}
}

// dropWindowDefaults drops FROM FIRST and RESPECT NULLS before an OVER. They change nothing, and MySQL refuses the
// alternatives FROM LAST and IGNORE NULLS.
func (d *draft) dropWindowDefaults(over int) {
	first := over
	for _, words := range [][]string{{"RESPECT", "NULLS"}, {"FROM", "FIRST"}} {
		if d.hasSequence(first-2, words...) {
			first -= 2
		}
	}
	for i := first; i < over && d.is(first-1, ")"); i++ {
		d.pieces[i].text, d.pieces[i].settled = "", true
	}
}

// rewriteEscape rewrites the ODBC escape that opens at i. {d '…'}, {t '…'} and {ts '…'} are literals, and {escape '…'}
// is the ESCAPE of LIKE. Any other escape, such as {fn …} or {oj …}, acts as parentheses.
func (d *draft) rewriteEscape(i int) {
	closing, name := int(d.at(i).closing), d.at(i+1)
	if closing == 0 || name.Kind != token.Word {
		return
	}
	before, after := "(", ")"
	typ := map[string]string{"d": "DATE", "t": "TIME", "ts": "TIMESTAMP"}[strings.ToLower(name.Raw)]
	if name.Is("ESCAPE") {
		before, after = "ESCAPE", ""
	} else if typ != "" && closing == i+3 && d.at(i+2).Kind == token.String {
		before = openTagged(tagODBCLiteral) + "'" + typ + "',"
	}
	d.replace(i, i+1, before)
	d.replace(closing, closing, after)
}

func isSystemVariable(variable token.Token) bool { return strings.HasPrefix(variable.Raw, "@@") }

// rewriteVariable turns a variable into a tagged call, since the parser cannot tell a variable from a quoted column
// whose name starts with @.
func (d *draft) rewriteVariable(i int) {
	p := d.at(i)
	name := token.QuoteString(p.VariableName())
	switch {
	case name == "''":
		check(d.syntaxError("a variable needs a name", p.Start, ""))
	case isSystemVariable(p.Token):
		p.text = openTagged(tagSystem) + name + ")"
	case !d.is(i+1, ":="):
		p.text = openTagged(tagUser) + name + ")"
	case d.is(i-1, "SELECT", "DO", ",", "(", ":=", "WHEN", "THEN", "ELSE") || d.is(i-1, selectOptions...):
		// Only := binds more loosely than OR, so the assigned value is exactly the rest of the chain of ORs.
		d.replace(i, i+1, openTagged(tagAssign)+name+") OR")
	default:
		fail(mysql.ER_NOT_SUPPORTED_YET, "%s := is supported only where an expression starts: put it in parentheses", p.Raw)
	}
}
