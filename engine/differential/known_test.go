package differential

import "regexp"

// known is a difference that docs/sql.md lists. It is matched against the
// smallest wrong part of a query, and against how that is wrong.
type known struct {
	reason                string
	statement, difference string
}

const (
	weRefuse    = `error: <nil>; ours: .*`
	mysqlFails  = `.*; ours: <nil>`
	otherValues = `only MySQL has`
)

var knownDifferences = []known{
	// Errors on one side.
	{"we refuse a constant that is no date", ``, weRefuse + `Incorrect DATETIME value`},
	{"we refuse some mixtures of JSON, times, numbers and bytes", ``, weRefuse + `(comparing JSON with|of a date and a number|'binary' cannot be used)`},
	{"we refuse an aggregate selected twice without an alias", ``, weRefuse + `Aliases cannot be used in the same projection`},
	{"we accept more mixtures of collations", ``, `(Illegal mix of collations|Cannot convert string|cannot be used in conjunction)` + mysqlFails},
	{"an overflow is met in a row that the other side never evaluates", ` (WHERE|ON|OVER) `, `value is out of range`},
	{"YEAR() is signed", `YEAR\(`, `BIGINT UNSIGNED value is out of range` + mysqlFails},
	{"a FLOAT or DOUBLE too large for BIGINT becomes the nearest BIGINT", `AS (UN)?SIGNED|BIT_OR|[&|]|>> `, `"1e20"|9223372036854775808|BIGINT value is out of range` + mysqlFails},

	// The same value, printed otherwise.
	{"FLOAT mixed with another type", `(UNION|COALESCE|IFNULL|IF|CASE|GREATEST|LEAST)\b.*_f\b|_f\b.* UNION `, otherValues},
	{"a computed DECIMAL made text by a UNION, or made JSON", ` UNION |JSON_(ARRAY|OBJECT|SET)\(|AS JSON`, `only we have .*\d\.\d*00[\\"},\]]`},
	{"BIT or TIME through a window function, IF or ABS", `(VALUE|LAG|LEAD|IF)\(.*_bits|ABS\(\S+_span`, otherValues},
	{"a DOUBLE of -0, or a small one of many digits made text", ``, `only MySQL has .*("-0"|\d{16}e-\d).*only we have`},
	{"the year 0 out of COALESCE and the like", `\(.*_yr`, `only MySQL has .*"0"\].*only we have .*"0000"\]`},
	{"LEAST and GREATEST of a time and a date in text", `(LEAST|GREATEST)\(.*'0000-00-00'`, `only we have .*0000-00-00 00:00:00`},

	// JSON is held as text.
	{"1.1 the DECIMAL is not told from 1.1 the DOUBLE", `JSON_TYPE\(`, `"DECIMAL".*only we have .*"DOUBLE"`},
	{"we keep digits that MySQL's JSON parser drops", ``, `1\.234567890123457e16`},
	{"MySQL tags binary strings in JSON by their length, and takes STRCMP for a boolean", `JSON_(ARRAY|OBJECT|SET)\(.*(AS BINARY|STRCMP|_raw)|STRCMP.* AS JSON`, otherValues},

	// MySQL contradicts itself or its manual.
	{"weeks and weekdays of zero dates", `DATE_FORMAT\(.*'%[Wx]|EXTRACT\(WEEK|\w\(.*LAST_DAY\(\S+_(day|at)\)`, `0000-00-00|-00[" -]|only we have .*\\N`},
	{"a TIME in JSON wraps at 32 hours", `JSON_(ARRAY|OBJECT)\(`, `only we have .*\\"-?(\d{3}|[3-9]\d):\d\d:\d\d`},
	{"a literal's offset is applied in some places only", `\+02:00'`, otherValues},
	{"constants beside a YEAR", `_yr\b.*[<=>]|[<=>].*_yr\b|_yr +(NOT )?(IN|BETWEEN)`, otherValues},
	{"-1 is found in a list with 18446744073709551615", `IN \(.*(18446744073709551615|-1|_ubig)`, `only MySQL has .*"(-1|18446744073709551615)"|of \d+ rows only MySQL has \[\["[01]"\]\]`},
	{"DAYNAME and MONTHNAME are read as numbers", `(DAY|MONTH)NAME\(.*\) ?[-+*/%<=>&|DI]|[-+*/%<=>&|V] (DAY|MONTH)NAME\(|(ABS|SIGN|ROUND|FLOOR|CEIL|SQRT|SUM|AVG|CAST)\((DAY|MONTH)NAME`, otherValues},
	{"a subquery's JSON or text is compared in another way than a column's", `\(SELECT MAX\(.*(->'|_doc|JSON_|primary_key|changed_columns|'2024-)`, otherValues},
	{"arrays and objects are sorted by their length", `BY [^ ]*(_doc|primary_key|changed_columns|JSON_)|(_doc|primary_key|changed_columns)\S* [kl],.*ROLLUP`, otherValues},
	{"an outer join is made inner under a test that NULLs can pass", `(LEFT|RIGHT) JOIN .* WHERE .*(\) (<|<=|>|>=|<>) \(|JSON_MERGE_PATCH)`, `only MySQL has \[\];`},
	{"a hash join matches an integer with the largest DECIMAL", `JOIN .* ON (\S*_price=\S*_(n|un|big|ubig)|\S*_(n|un|big|ubig)=\S*_price)\b`, otherValues},
	{"a time or its text out of NULLIF, IF, CASE or COALESCE is converted by its branch's type", `([(=<>]|, |FROM |DISTINCT )(NULLIF|CASE|IF|COALESCE|IFNULL).*(_span|_at|_day|TIME|'[-\d]+:\d\d|'2024-)`, otherValues},
	{"some computed dates lose their time in TIMEDIFF, or their day in EXTRACT", `TIMEDIFF\(.*CONVERT_TZ\(|EXTRACT\(DAY_MINUTE FROM .*(DATE|DAY|UNIXTIME)`, otherValues},
	{"a date cast to an integer is rounded to second 60", `AS (UN)?SIGNED`, `only MySQL has .*"\d{12}60"`},
	{"text that is no date equals other such text or the zero date in some comparisons", ` IN \(.*(_at|_ts|_day|_placed|timestamp|commit_time|opened).*, '[^0-9]|_day (NOT )? ?IN \(SELECT b\.\w+_(name|note|code|latin)|'0000-00-00' \S+ \S+_span`, otherValues},
	{"a number with decimals, as text, is read as a date", `CAST\((TIME_)?FORMAT\(.* AS DATETIME`, `only we have .*\\N`},
	{"some functions are cut, not rounded, under a bit operator", `([&|]|>>|BIT_OR).*(UNIX_TIMESTAMP|AS DOUBLE)|(UNIX_TIMESTAMP|AS DOUBLE).*([&|]|>>)`, otherValues},
	{"SUM(DISTINCT) reads a computed time as text", `SUM\(DISTINCT (CAST|CONVERT_TZ|DATE|TIME|FROM_|LAST_DAY)`, otherValues},
	{"a JSON integer from 2^63 cast to DECIMAL turns negative", `CAST\(.*(->|_doc|JSON_).* AS DECIMAL`, `only MySQL has .*"-[12]\.000"`},
	{"a UNION of text with LOCATE or REGEXP_INSTR turns case-sensitive", `(LOCATE|REGEXP_INSTR)\(.* UNION | UNION .*(LOCATE|REGEXP_INSTR)\(`, otherValues},
	{"a list of rows is converted to the types of its first", `IN \(\(1, .*\((-?\d+\.\d|\d{16})`, otherValues},
	{"a TIME column is text in a list", `'  ?(NOT )?IN \(\S+_span`, otherValues},
	{"FIND_IN_SET needs equal lengths", `FIND_IN_SET\(`, `only we have .*"1"\]`},
}

func knownReason(statement, difference string) string {
	for _, k := range knownDifferences {
		if regexp.MustCompile(k.statement).MatchString(statement) && regexp.MustCompile(k.difference).MatchString(difference) {
			return k.reason
		}
	}
	return ""
}
