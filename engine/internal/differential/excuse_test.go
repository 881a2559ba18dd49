package differential

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// refusals are in the errors that we may give where MySQL answers. docs/sql.md lists them.
var refusals = []string{
	"Incorrect DATETIME value",
	"comparing JSON with a date",
	"comparing a YEAR with a date",
	"comparing a DATE with a number that has",
	"a floating-point number this large",
	"of DISTINCT dates or times",
	"both BIT values and text",
	"DOUBLE value is out of range in an aggregate",
	"of a date and a number is not supported",
	"on binary strings is not supported",
	"of binary strings are not supported",
	"Character set 'binary' cannot be used",
}

const characterSetMismatch, cannotConvertString, queryTimeout = 3995, 3854, 3024

// collationErrors are MySQL's for strings that we bring into one collation.
var collationErrors = []uint16{
	mysql.ER_CANT_AGGREGATE_2COLLATIONS, mysql.ER_CANT_AGGREGATE_3COLLATIONS, mysql.ER_CANT_AGGREGATE_NCOLLATIONS, characterSetMismatch, cannotConvertString,
}

// An excuse is a difference that docs/sql.md lists. It lets no value pass unchecked: it says in SQL
// what we give for an expression, and MySQL, given the whole query with that in its place, must answer as we did.
type excuse struct {
	reason string
	// respell is empty for a part that the excuse is not about.
	respell func(spelling) string
}

// constantExcuses are about the types of constants. They stay applied while the others are tried.
var constantExcuses = []struct {
	reason      string
	pattern     *regexp.Regexp
	replacement string
}{
	// The comment keeps the statement a prepared one.
	{"a parameter is a constant of the type that was sent", regexp.MustCompile(`\?/\*(x'.*?)\*/`), "/*?*/_binary $1"},
	{"a parameter is a constant of the type that was sent", parameterPattern, "/*?*/$1"},
	{"- -5 is an integer, not a DECIMAL", regexp.MustCompile(`- (?:\+ )?- «(\d+)»|\(- «-(1)»\)`), "$1$2"},
}

var excuses = []excuse{
	{"IN is = with each member", inAsEquals},
	{"a condition holds for the rows for which a select list would show 1", func(s spelling) string {
		// Where MySQL can see into a condition, it may make an outer join an inner one, or convert a value to look it up in an index.
		planned := s.parent != nil && s.parent.parent == nil && strings.ContainsAny(s.form, "<=>") || strings.Contains(s.form, " IN (SELECT")
		return when(s.parent != nil && (planned || strings.HasPrefix(s.form, "((#, #)") || s.calls("JSON_MERGE_PATCH")), "COALESCE("+s.text+")")
	}},
	{"the WHERE of a subquery in IN also holds for its NULLs", func(s spelling) string {
		// MySQL can drop it when it looks a value up in a derived table.
		hidden := selectedMember.ReplaceAllStringFunc(s.text, func(list string) string { return qualifiedName.ReplaceAllString(list, "COALESCE($0)") })
		return when(s.parent == nil && hidden != s.text, hidden)
	}},
	{"ANY and ALL compare with each row", quantifiedByRow},
	{"a literal's offset always counts", func(s spelling) string {
		return when(strings.HasSuffix(s.form, offsetLiteral) && s.parent != nil, strings.Replace(s.text, offsetLiteral, "'"+offsetLiteralIn[s.zone]+"'", 1))
	}},
	{"text with a T is a date and a time, also where a TIME is wanted", func(s spelling) string {
		// There MySQL takes the year for minutes and seconds.
		return s.withEach(func(operand, _ string) string {
			return cmp.Or(when(operand == offsetLiteral, "'"+offsetLiteralIn[s.zone]+"'"), operand)
		})
	}},
	{"a FLOAT(M,D) is rounded to its decimals in LAG and LEAD, as in a UNION", func(s spelling) string {
		return when(s.calls("LAG", "LEAD") && s.typ() == "double" && strings.Contains(s.text, "_money"), "ROUND("+s.text+", 2)")
	}},
	{"a partly zero date has no week or weekday", func(s spelling) string {
		if (!s.calls("DATE_FORMAT") || !strings.ContainsAny(s.form, "Wx")) && s.form != "EXTRACT(WEEK FROM #)" {
			return ""
		}
		return fmt.Sprintf("IF(MONTH(%s) * DAY(%[1]s) = 0, NULL, %s)", s.args[0], s.text)
	}},
	{"JSON holds a date or bytes as a string, a TIME with all its hours, and a DECIMAL with its type's decimals", func(s spelling) string {
		if !s.calls("JSON_ARRAY", "JSON_OBJECT", "JSON_SET") && s.form != "CAST(# AS JSON)" {
			return ""
		}
		return s.withEach(func(operand, typ string) string {
			text := "JSON_UNQUOTE(CAST(" + operand + " AS JSON))"
			switch {
			case strings.HasPrefix(typ, "time"):
				text = "CONCAT(CAST(" + operand + " AS TIME(6)))"
			case typ == "bytes" || strings.HasSuffix(operand, "_bits"):
				// The tag is a column type, which MySQL picks by the length that a result could have.
				text = "REGEXP_REPLACE(JSON_UNQUOTE(JSON_EXTRACT(JSON_ARRAY(" + operand + "), '$[0]')), '^base64:type2[45].', 'base64:type15')"
			case strings.HasPrefix(typ, "decimal"):
				return castTo(typ, operand)
			case !strings.HasPrefix(typ, "date"):
				return operand
			}
			return fmt.Sprintf("IF(%s IS NULL, NULL, CAST(JSON_QUOTE(%s) AS JSON))", operand, text)
		})
	}},
	{"JSON_TYPE goes by a value's spelling", func(s spelling) string {
		if !s.calls("JSON_TYPE") {
			return ""
		}
		return fmt.Sprintf("IF(%s = 'DECIMAL' AND CAST(%s AS CHAR) <> CAST(CAST(CAST(%[2]s AS CHAR) AS JSON) AS CHAR), %[1]s, JSON_TYPE(CAST(%[2]s AS CHAR)))", s.text, s.args[0])
	}},
	{"an aggregate may take a quotient or a time with the decimals that it shows", func(s spelling) string {
		if !s.calls("SUM", "AVG", "MIN", "MAX") || len(s.operands) == 0 {
			return ""
		}
		name, scale, _ := strings.Cut(s.typeOf(s.operands[0]), "(")
		shown := castTo("decimal("+scale, s.args[0])
		return when(name == "decimal" || scale != "" && s.calls("SUM", "AVG"), s.with(append([]string{shown}, s.args[1:]...)))
	}},
	{"an average of exact numbers is a DECIMAL before it is a DOUBLE", func(s spelling) string {
		// Without GROUP BY, MySQL divides again, as DOUBLEs.
		return when(s.calls("AVG") && strings.HasPrefix(s.typ(), "decimal"), "("+s.text+" + 0)")
	}},
	{"a JSON integer from 2^63 stays positive as a DECIMAL", func(s spelling) string {
		if path, rest, ok := strings.Cut(strings.TrimPrefix(s.form, "JSON_VALUE(#, "), " RETURNING DECIMAL"); ok && s.calls("JSON_VALUE") {
			return fmt.Sprintf("IF(JSON_TYPE(%s) = 'UNSIGNED INTEGER', JSON_VALUE(JSON_QUOTE(JSON_UNQUOTE(%[1]s)), '$' RETURNING DECIMAL%s, %s)",
				"JSON_EXTRACT("+s.args[0]+", "+path+")", rest, s.text)
		}
		if !strings.HasPrefix(s.form, "CAST(# AS DECIMAL") && s.form != "(# DIV #)" && !s.calls("FROM_UNIXTIME", "SEC_TO_TIME") {
			return ""
		}
		return s.withEach(func(operand, typ string) string {
			return cmp.Or(when(typ == "json", fmt.Sprintf("IF(JSON_TYPE(%s) = 'UNSIGNED INTEGER', CAST(JSON_UNQUOTE(%[1]s) AS DECIMAL(65, 30)), CAST(%[1]s AS DECIMAL(65, 30)))", operand)), operand)
		})
	}},
	{"the least BIGINT can be divided by 1", func(s spelling) string {
		if s.form != "(# DIV #)" {
			return ""
		}
		return fmt.Sprintf("IF(%s = -9223372036854775808 AND %s = 1, -9223372036854775808, %s)", s.args[0], s.args[1], s.text)
	}},
	{"NULLIF is the CASE that the manual defines it by", func(s spelling) string {
		// MySQL returns a constant as it converted it for the comparison, so NULLIF('00:00:00', a_time) is 0.
		if !s.calls("NULLIF") {
			return ""
		}
		result := s.args[0]
		if typ := s.typeOf(s.operands[0]); strings.HasPrefix(typ, "date") || strings.HasPrefix(typ, "time") {
			result = "CONCAT(" + result + ")"
		}
		return fmt.Sprintf("IF(%s = %s, NULL, %s)", s.args[0], s.args[1], result)
	}},
	{"a number in a UNION with text is the text that it shows", func(s spelling) string {
		if s.inUnion() && s.typ() == "integer" {
			return "CONCAT(" + s.text + " + 0)" // With LOCATE as it is, the column counts case.
		}
		return when(s.inUnion() && (s.typ() == "double" || strings.HasPrefix(s.typ(), "decimal")), "CONCAT("+s.text+")")
	}},
	{"a UNION widens a FLOAT or a YEAR so that every value fits", func(s spelling) string {
		return when(s.inUnion() && (s.typ() == "double" || s.typ() == "integer"), "("+s.text+" * 1)")
	}},
	{"a quotient in a UNION has the decimals that it shows", func(s spelling) string {
		scale, ok := strings.CutPrefix(s.typ(), "decimal(")
		return when(s.inUnion() && ok, "ROUND("+s.text+", "+scale)
	}},
	{"BETWEEN is >= and <=", func(s spelling) string {
		if !strings.HasPrefix(s.form, "(# ") || !strings.HasSuffix(s.form, " BETWEEN # AND #)") {
			return ""
		}
		return fmt.Sprintf("(%s (%s >= %s AND %[2]s <= %[4]s))", when(strings.Contains(s.form, "NOT"), "NOT"), s.args[0], s.args[1], s.args[2])
	}},
	{"rows compare field by field", func(s spelling) string {
		operator, ok := strings.CutPrefix(strings.TrimSuffix(s.form, " (#, #))"), "((#, #) ")
		if !ok || len(s.args) != 4 || strings.Contains(operator, "IN") {
			return ""
		}
		format := "(%[1]s " + operator[:1] + " %[3]s OR %[1]s = %[3]s AND %[2]s %[5]s %[4]s)"
		if joined, ok := map[string]string{"=": "AND", "<=>": "AND", "<>": "OR"}[operator]; ok {
			format = "(%[1]s %[5]s %[3]s " + joined + " %[2]s %[5]s %[4]s)"
		}
		return fmt.Sprintf(format, s.args[0], s.args[1], s.args[2], s.args[3], operator)
	}},
	{"YEAR() is a signed integer", func(s spelling) string { return when(s.calls("YEAR"), "CAST("+s.text+" AS SIGNED)") }},
	{"FIND_IN_SET first brings its strings into one character set", func(s spelling) string {
		if !s.calls("FIND_IN_SET") {
			return ""
		}
		return fmt.Sprintf("FIND_IN_SET(CONCAT(%s, LEFT(%s, 0)), CONCAT(%[2]s, LEFT(%[1]s, 0)))", s.args[0], s.args[1])
	}},
	{"a DOUBLE is true unless it is 0, however few decimals it shows", func(s spelling) string {
		return when(s.parent != nil && (strings.HasSuffix(s.parent.form, " TRUE)") || s.parent.form == "(NOT #)") && s.typ() == "double", "("+s.text+" * 1e0)")
	}},
	{"CASE x WHEN y compares as x = y does", func(s spelling) string {
		if s.form != "CASE # WHEN # THEN # ELSE # END" {
			return ""
		}
		return fmt.Sprintf("CASE WHEN %s = %s THEN %s ELSE %s END", s.args[0], s.args[1], s.args[2], s.args[3])
	}},
	{"a FLOAT beside a small integer stays a FLOAT", func(s spelling) string {
		hasFloat := slices.ContainsFunc(s.operands, func(p *part) bool { return floatColumn.MatchString(p.plain()) })
		return when(hasFloat && s.calls(choices...) && s.typ() == "double", "CAST("+s.text+" AS FLOAT)")
	}},
	{"a computed date keeps its day in EXTRACT", func(s spelling) string {
		return when(s.form == "EXTRACT(DAY_MINUTE FROM #)" && strings.HasPrefix(s.typeOf(s.operands[0]), "date"),
			s.with([]string{"CONCAT(CAST(" + strings.Join(s.args, "") + " AS DATETIME(6)))"}))
	}},
	{"DISTINCT drops only repeated rows", func(s spelling) string {
		// With GROUP BY and HAVING, MySQL can lose the only row that passes.
		rest, ok := strings.CutPrefix(s.text, "SELECT DISTINCT ")
		names := []string{"a", "b", "c"}[:min(s.width, 3)]
		return when(ok && strings.Contains(rest, " GROUP BY "), fmt.Sprintf("SELECT DISTINCT * FROM (SELECT %s) t (%s)", rest, strings.Join(names, ", ")))
	}},
	{"a quotient of grouped columns keeps its spare digits", groupedAsAggregate},
	{"groups are as MySQL makes them by sorting", func(s spelling) string {
		// In a temporary table, it rounds a quotient that stands beside an aggregate.
		return when(s.parent == nil && strings.Contains(s.text, " GROUP BY "), strings.ReplaceAll(s.text, "SELECT ", "SELECT SQL_BIG_RESULT "))
	}},
	{"the negation of an integer that only MySQL finds constant is an integer", func(s spelling) string {
		negates := len(s.operands) == 1 && strings.Contains(s.form, "-") && strings.Trim(s.form, "(+- #)") == ""
		return when(negates && s.typ() == "decimal(0)" && s.typeOf(s.operands[0]) == "integer", "CAST("+s.text+" AS SIGNED)")
	}},
	{"JSON keeps digits that a DOUBLE would round", func(s spelling) string {
		// GREATEST and LEAST of documents are text, which a JSON function parses again.
		if !s.calls("GREATEST", "LEAST") || s.typeOf(s.operands[0]) != "json" {
			return ""
		}
		return fmt.Sprintf("CASE CAST(%s AS BINARY) WHEN CAST(%s AS BINARY) THEN %[2]s WHEN CAST(%[3]s AS BINARY) THEN %[3]s END", s.text, s.args[0], s.args[1])
	}},
	{"FLOOR and CEIL of a DECIMAL that is computed from an integer stay DECIMALs", func(s spelling) string {
		return when(s.calls("FLOOR", "CEIL") && s.typ() == "integer" && s.typeOf(s.operands[0]) != "integer", castTo("decimal(0)", s.text))
	}},
	{"STRCMP compares strings, and JSON is compared as JSON, whatever the other operand is", func(s spelling) string {
		// Beside a column of numbers or dates, MySQL first makes a constant one of those.
		hasJSON := comparisonForm.MatchString(s.form) && slices.ContainsFunc(s.operands, func(p *part) bool { return s.typeOf(p) == "json" })
		function := cmp.Or(when(hasJSON, "COALESCE"), when(s.calls("STRCMP"), "CONCAT"))
		return when(function != "", s.withEach(func(operand, _ string) string { return function + "(" + operand + ")" }))
	}},
	{"a value is converted by its type, not by the function that made it", ofOwnType},
}

// choices return one of their operands.
var choices = []string{"IF", "CASE", "COALESCE", "IFNULL", "NULLIF", "GREATEST", "LEAST"}

const offsetLiteral = "'2024-03-31T01:00:00+02:00'"

var offsetLiteralIn = map[string]string{
	"'+00:00'": "2024-03-30 23:00:00", "'+05:30'": "2024-03-31 04:30:00", "'-08:00'": "2024-03-30 15:00:00", "'" + namedZone + "'": "2024-03-31 00:00:00",
}

var (
	inList         = regexp.MustCompile(`^\((#|\(#, #\)) +(NOT )? ?IN \((.*)\)\)$`)
	comparisonForm = regexp.MustCompile(`^\(?# ?[<=>]+ ?#\)?$`)
	floatColumn    = regexp.MustCompile(`(_f|col3)\b`)
	selectedMember = regexp.MustCompile(` (IN|ANY|ALL|SOME) \(SELECT [^ ]+(, [^ ]+)? FROM `)
	quantified     = regexp.MustCompile(`^(.*) ([<=>]+) (ALL|ANY|SOME) \((SELECT .*)\)$`)
	qualifiedName  = regexp.MustCompile(`\w+\.\w+`)
	setOperator    = regexp.MustCompile(` (UNION|EXCEPT|INTERSECT) `)
	listItem       = regexp.MustCompile(`\([^()]*\)|#`)
)

// quantifiedByRow is how the manual defines ANY and ALL. MySQL may compare only with the least or the greatest
// value, and then gives NULL for a subquery that has one, though another row settles the matter.
func quantifiedByRow(s spelling) string {
	match := quantified.FindStringSubmatch(s.text)
	if match == nil || s.parent == nil || !quantified.MatchString(s.form) || !strings.HasPrefix(s.form, "#") {
		return ""
	}
	settling, otherwise := "TRUE", "FALSE"
	if match[3] == "ALL" {
		settling, otherwise = otherwise, settling
	}
	some := func(truth string) string {
		return fmt.Sprintf("EXISTS (SELECT 1 FROM (%s) members (member_value) WHERE (%s %s member_value) IS %s)", match[4], match[1], match[2], truth)
	}
	return fmt.Sprintf("CASE WHEN %s THEN %s WHEN %s THEN NULL ELSE %s END", some(settling), settling, some("NULL"), otherwise)
}

// inAsEquals is how the manual defines IN. MySQL converts some lists as a whole, and finds 3 in ((2.5, 'a'), …).
func inAsEquals(s spelling) string {
	match := inList.FindStringSubmatch(s.form)
	if match == nil {
		return ""
	}
	args := s.args
	next := func(form string) string {
		count := strings.Count(form, "#")
		text := (&part{form: form}).with(args[:count])
		args = args[count:]
		return text
	}
	subject := next(match[1])
	equals := mapped(listItem.FindAllString(match[3], -1), func(item string) string { return subject + " = " + next(item) })
	return fmt.Sprintf("(%s (%s))", match[2], strings.Join(equals, " OR "))
}

// groupedAsAggregate takes MIN of a grouped column in the select list. MySQL then computes the
// expression around it after grouping, and does not store it, rounded, in a temporary table.
func groupedAsAggregate(s spelling) string {
	if len(s.operands) > 0 || !strings.Contains(s.form, "col") || s.parent == nil {
		return ""
	}
	item := s.part
	for ; item.parent.parent != nil; item = item.parent {
		if aggregates.MatchString(item.parent.form) {
			return ""
		}
	}
	list, rest, _ := strings.Cut(item.parent.form, " FROM ")
	selected := slices.Index(item.parent.operands, item) < strings.Count(list, "#")
	return when(selected && strings.Contains(rest, " GROUP BY "), "MIN("+s.text+")")
}

// ofOwnType casts a result to the type that MySQL reports for it, which should change nothing.
// Left alone, MySQL reads DAYNAME as the day's number, or a CASE by the type of the branch that was taken.
func ofOwnType(s spelling) string {
	switch {
	case s.parent == nil || len(s.operands) == 0 && !s.calls("DATE", "TIME", "TIMESTAMP"):
		return ""
	case strings.HasPrefix(s.typ(), "decimal") && !s.calls(choices...) && (strings.Contains(s.text, " / ") || strings.Contains(s.text, "AVG")):
		return "" // A quotient has more digits than its type, and we must keep them too.
	}
	return castTo(s.typ(), s.text)
}
