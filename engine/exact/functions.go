package exact

import (
	"math"
	"strings"
	"sync"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/tables/jsontext"
	"github.com/binlogsql/binlogsql/tables/sqltype"
)

// function is how to bind a name, and how many arguments it takes.
type function struct {
	fewest, most int
	build        func(site) sql.Expression
	// name is the first of its synonyms, which it prints as.
	name string
}

const many = math.MaxInt

// functions are those that replace the engine's, with the operators.
var functions = sync.OnceValue(func() map[string]function {
	table := map[string]function{}
	add := func(names string, fewest, most int, build func(site) sql.Expression) {
		synonyms := strings.Fields(names)
		for _, name := range synonyms {
			table[name] = function{fewest, most, build, synonyms[0]}
		}
	}
	addNumberFunctions(add)
	addTextFunctions(add)
	addTimeFunctions(add)
	addJSONFunctions(add)
	add("coalesce", 1, many, coalesce)
	add("ifnull", 2, 2, coalesce)
	add("if", 3, 3, searchedCase)
	add("nullif", 2, 2, nullIf)
	add("least", 2, many, extreme(-1))
	add("greatest", 2, many, extreme(1))
	return table
})

type adder func(names string, fewest, most int, build func(site) sql.Expression)

func addNumberFunctions(add adder) {
	add("+", 2, 2, addition)
	add("-", 2, 2, subtraction)
	add("*", 2, 2, multiplication)
	add("/", 2, 2, division)
	add("% mod", 2, 2, remainder)
	add("div", 2, 2, integerDivision)
	add("&", 2, 2, bitwise(func(a, b uint64) uint64 { return a & b }))
	add("|", 2, 2, bitwise(func(a, b uint64) uint64 { return a | b }))
	add("^", 2, 2, bitwise(func(a, b uint64) uint64 { return a ^ b }))
	add("<<", 2, 2, bitwise(func(a, b uint64) uint64 { return a << b }))
	add(">>", 2, 2, bitwise(func(a, b uint64) uint64 { return a >> b }))
	add("~", 1, 1, bitwise(func(a, _ uint64) uint64 { return ^a }))
	add("abs", 1, 1, absolute)
	add("sign", 1, 1, sign)
	add("round", 1, 2, rounding(apd.RoundHalfUp, math.RoundToEven))
	add("truncate", 2, 2, rounding(apd.RoundDown, math.Trunc))
	add("floor", 1, 1, whole(apd.RoundFloor, math.Floor))
	add("ceiling ceil", 1, 1, whole(apd.RoundCeiling, math.Ceil))
	add("sqrt", 1, 1, ofDouble(math.Sqrt))
	add("exp", 1, 1, ofDouble(math.Exp))
	add("ln", 1, 1, ofDouble(math.Log))
	add("log2", 1, 1, ofDouble(math.Log2))
	add("log10", 1, 1, ofDouble(log10))
	add("log", 1, 2, logarithm)
	add("pow power", 2, 2, power)
	add("bit_count", 1, 1, bitCount)
	add("inet_ntoa", 1, 1, address)
	add("hex", 1, 1, hexadecimal)
	add("format", 2, 2, format)
}

func addTextFunctions(add adder) {
	add("concat", 1, many, concat)
	add("concat_ws", 2, many, concatSeparated)
	add("length octet_length", 1, 1, byteLength)
	add("crc32", 1, 1, checksum)
	add("char_length character_length", 1, 1, charLength)
	add("lower lcase", 1, 1, recased(strings.ToLower))
	add("upper ucase", 1, 1, recased(strings.ToUpper))
	add("left", 2, 2, ofText(left, 0))
	add("right", 2, 2, ofText(right, 0))
	add("substring substr mid", 2, 3, ofText(substring, 0))
	add("substring_index", 3, 3, ofText(substringIndex, 0))
	add("ltrim", 1, 1, trim(true, false))
	add("rtrim", 1, 1, trim(false, true))
	add("lpad", 3, 3, pad(true))
	add("rpad", 3, 3, pad(false))
	add("replace", 3, 3, ofText(replace, 0))
	add("repeat", 2, 2, ofText(repeat, 0))
	add("space", 1, 1, space)
	add("reverse", 1, 1, ofText(reverse, 0))
	add("insert", 4, 4, ofText(insert, 0))
	add("locate", 2, 3, locate(0, 1))
	add("instr", 2, 2, locate(1, 0))
	add("uncompress", 1, 1, uncompress)
	add("export_set", 3, 5, ofText(exportSet, 1, 2))
	add("make_set", 2, many, makeSet)
	add("collation", 1, 1, describeCollation)
	add("charset", 1, 1, describeCollation)
	add("coercibility", 1, 1, describeCollation)
	add("strcmp", 2, 2, compareStrings)
	add("find_in_set", 2, 2, findInSet)
	add("field", 2, many, field)
	add("regexp_like", 2, 3, regexpLike)
	add("regexp_instr", 2, 6, regexpInstr)
	add("regexp_substr", 2, 5, regexpSubstr)
	add("regexp_replace", 3, 6, regexpReplace)
}

func addTimeFunctions(add adder) {
	date := func(int) sql.Type { return types.Date }
	add("now current_timestamp localtime localtimestamp sysdate", 0, 1, now(false, sqltype.DatetimeType))
	add("curdate current_date", 0, 0, now(false, date))
	add("curtime current_time", 0, 1, now(false, sqltype.TimeType))
	add("utc_timestamp", 0, 1, now(true, sqltype.DatetimeType))
	add("utc_date", 0, 0, now(true, date))
	add("utc_time", 0, 1, now(true, sqltype.TimeType))
	add("unix_timestamp", 0, 1, unixTimestamp)
	add("from_unixtime", 1, 2, fromUnixTime)
	add("convert_tz", 3, 3, convertZone)
	add("date", 1, 1, dateOnly)
	add("time", 1, 1, func(s site) sql.Expression { return s.castTime(s.clockDigits(0)) })
	add("timestamp", 1, 2, timestamp)
	add("year", 1, 1, dateField(func(d sqltype.Date) int { return d.Year }))
	add("quarter", 1, 1, dateField(quarter))
	add("month", 1, 1, dateField(func(d sqltype.Date) int { return d.Month }))
	add("dayofmonth day", 1, 1, dateField(func(d sqltype.Date) int { return d.Day }))
	add("hour", 1, 1, clockField(func(d sqltype.Date) int { return d.Hour }))
	add("minute", 1, 1, clockField(func(d sqltype.Date) int { return d.Minute }))
	add("second", 1, 1, clockField(func(d sqltype.Date) int { return d.Second }))
	add("microsecond", 1, 1, clockField(func(d sqltype.Date) int { return d.Micro }))
	add("dayofweek", 1, 1, dayField(func(d sqltype.Date, _ int) int { return int(weekday(d)) + 1 }))
	add("weekday", 1, 1, dayField(func(d sqltype.Date, _ int) int { return int(weekday(d)+6) % 7 }))
	add("dayofyear", 1, 1, dayField(func(d sqltype.Date, _ int) int { return d.In(time.UTC).YearDay() }))
	add("to_days", 1, 1, dayField(func(d sqltype.Date, _ int) int { return int(dayNumber(d)) }))
	add("weekofyear", 1, 1, dayField(func(d sqltype.Date, _ int) int { return week(d, 3) }))
	add("week", 1, 2, dayField(week))
	add("yearweek", 1, 2, dayField(yearWeek))
	add("dayname", 1, 1, named("%W"))
	add("monthname", 1, 1, named("%M"))
	add("last_day", 1, 1, lastDay)
	add("from_days", 1, 1, fromDays)
	add("makedate", 2, 2, makeDate)
	add("to_seconds", 1, 1, toSeconds)
	add("time_to_sec", 1, 1, timeToSeconds)
	add("sec_to_time", 1, 1, secondsToTime)
	add("datediff", 2, 2, dateDiff)
	add("timediff", 2, 2, timeDiff)
	add("addtime", 2, 2, addTime(1))
	add("subtime", 2, 2, addTime(-1))
	add("maketime", 3, 3, makeTime)
	add("str_to_date", 2, 2, scanDate)
	add("adddate", 2, 2, dateAdd("day", 1))
	add("subdate", 2, 2, dateAdd("day", -1))
	add("date_format", 2, 2, dateFormat)
	add("time_format", 2, 2, timeFormat)
}

func addJSONFunctions(add adder) {
	add("json_extract ->", 2, many, jsonExtract)
	add("->>", 2, 2, jsonExtractText)
	add("json_unquote", 1, 1, jsonUnquote)
	add("json_value", 2, 2, jsonValue)
	add("json_quote", 1, 1, jsonQuote)
	add("json_type", 1, 1, jsonType)
	add("json_length", 1, 2, jsonLength)
	add("json_keys", 1, 2, jsonKeys)
	add("json_valid", 1, 1, jsonValid)
	add("json_contains", 2, 3, ofTwoDocuments(jsontext.Document.Contains))
	add("json_overlaps", 2, 2, ofTwoDocuments(jsontext.Document.Overlaps))
	add("json_contains_path", 3, many, jsonContainsPath)
	add("json_merge_patch", 2, many, jsonMergePatch)
	add("json_merge_preserve json_merge", 2, many, jsonMergePreserve)
	add("json_pretty", 1, 1, jsonPretty)
	add("json_search", 3, many, jsonSearch)
	add("json_array", 0, many, jsonConstructor)
	add("json_object", 0, many, jsonConstructor)
}
