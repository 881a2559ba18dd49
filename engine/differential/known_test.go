package differential

import "regexp"

// known is a difference that docs/sql.md lists. It is matched against the
// smallest wrong part of a query, and against how that is wrong.
type known struct {
	reason                string
	statement, difference string
}

var knownDifferences = []known{
	{"we refuse a constant that is no date", ``, `<nil>; ours: .*Incorrect DATETIME value`},
	{"we refuse to compare JSON with a time or bytes", ``, `<nil>; ours: .*comparing JSON with`},
	{"we refuse an aggregate selected twice without an alias", ``, `<nil>; ours: .*Aliases cannot be used in the same projection`},
	{"we compare two binary collations that MySQL refuses to", ``, `Illegal mix of collations \(\w+_bin,\w+\)(,| and) .*_bin,.*ours: <nil>`},
	{"MySQL makes up weeks and weekdays for zero dates", `DATE_FORMAT\(.*'%[Wx]`, `only we have .*\\N`},
	{"MySQL wraps a TIME in JSON at 32 hours", `JSON_(ARRAY|OBJECT)\(`, `only we have .*\\"-?(\d{3}|[3-9]\d):\d\d:\d\d`},
	{"JSON text does not tell 1.1 the DECIMAL from 1.1 the DOUBLE", `JSON_TYPE\(`, `"DECIMAL".*only we have .*"DOUBLE"`},
	{"we keep the digits of a JSON number that MySQL parses as a DOUBLE", ``, `1\.234567890123457e16|only we have .*12345678901234567\.89`},
	{"a FLOAT or DOUBLE too large for BIGINT becomes the nearest BIGINT", `AS (UN)?SIGNED|[&|]|>> `, `"1e20"|BIGINT value is out of range.*ours: <nil>`},
	{"MySQL's UNION of a FLOAT or a remainder with another type prints other digits", `(_f\b|%).* UNION | UNION .*(_f\b|%)`, `only MySQL has`},
	{"MySQL reads constants beside a YEAR in several ways", `_yr\b.*[<=>]|[<=>].*_yr\b|_yr +(NOT )?(IN|BETWEEN)`, `only MySQL has`},
	{"MySQL takes -1 for 18446744073709551615 in some IN lists", `IN \(.*18446744073709551615`, `only MySQL has .*"-1"`},
	{"MySQL reads DAYNAME and MONTHNAME as numbers", `[-+*/%<=>&|,(] ?(DAY|MONTH)NAME\(`, `only MySQL has`},
	{"MySQL compares a subquery's JSON as text", `\(SELECT MAX\(.*(->'|_doc|JSON_|b.primary_key|b.changed_columns)`, `only MySQL has`},
}

func knownReason(statement, difference string) string {
	for _, k := range knownDifferences {
		if regexp.MustCompile(k.statement).MatchString(statement) && regexp.MustCompile(k.difference).MatchString(difference) {
			return k.reason
		}
	}
	return ""
}
