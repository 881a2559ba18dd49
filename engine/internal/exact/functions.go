package exact

import (
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// function is how to bind a name, and how many arguments it takes.
type function struct {
	fewest, most int
	build        func(site) sql.Expression
	// name is the first of its synonyms, which it prints as.
	name string
}

const many = math.MaxInt

// functions are the scalar functions and the operators. A function is listed
// only if testdata/functions compares it with MySQL.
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
	addEncodingFunctions(add)
	addSpatialFunctions(add)
	add("coalesce", 1, many, coalesce)
	add("ifnull", 2, 2, coalesce)
	add("if", 3, 3, searchedCase)
	add("nullif", 2, 2, nullIf)
	add("least", 2, many, extreme(-1))
	add("greatest", 2, many, extreme(1))
	add("isnull", 1, 1, func(s site) sql.Expression { return expression.NewIsNull(s.args[0]) })
	add("name_const", 2, 2, namedConstant)
	add("gtid_subset", 2, 2, gtidSubset)
	add("gtid_subtract", 2, 2, gtidSubtract)
	return table
})

// ownSyntax are the functions that the parser makes other nodes of than calls.
var ownSyntax = []string{"cast", "char", "convert", "extract", "position", "timestampadd", "timestampdiff", "trim"}

// FunctionNames lists the scalar functions that work, in lower case and in order.
func FunctionNames() []string {
	names := slices.Concat(ownSyntax, slices.Collect(maps.Keys(functions())), slices.Collect(maps.Keys(stockFunctions)))
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return name == "div" || !unicode.IsLetter(rune(name[0])) })
}

func namedConstant(s site) sql.Expression {
	name, _ := s.constant(0)
	if _, known := s.constant(1); !known || name == nil {
		return s.refuse("Incorrect arguments to NAME_CONST: it takes a name and a constant")
	}
	return s.args[1]
}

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
	add("pi", 0, 0, func(site) sql.Expression { return expression.NewLiteral(math.Pi, types.Float64) })
	add("sin", 1, 1, ofDouble(math.Sin))
	add("cos", 1, 1, ofDouble(math.Cos))
	add("tan", 1, 1, ofDouble(math.Tan))
	add("cot", 1, 1, ofAngle(func(f float64) float64 { return 1 / math.Tan(f) }))
	add("asin", 1, 1, ofDouble(math.Asin))
	add("acos", 1, 1, ofDouble(math.Acos))
	add("atan atan2", 1, 2, arcTangent)
	add("degrees", 1, 1, ofAngle(func(f float64) float64 { return f * (180 / math.Pi) }))
	add("radians", 1, 1, ofAngle(func(f float64) float64 { return f * (math.Pi / 180) }))
	add("format", 2, 2, format)
	add("format_bytes", 1, 1, formatQuantity(byteUnits, 4))
	add("format_pico_time", 1, 1, formatQuantity(timeUnits, 3))
}

func addEncodingFunctions(add adder) {
	add("hex", 1, 1, hexadecimal)
	add("unhex", 1, 1, unhex)
	add("bin", 1, 1, inBase(2))
	add("oct", 1, 1, inBase(8))
	add("conv", 3, 3, convertBase)
	add("to_base64", 1, 1, toBase64)
	add("from_base64", 1, 1, fromBase64)
	add("crc32", 1, 1, checksum)
	add("md5", 1, 1, md5Digest)
	add("sha1 sha", 1, 1, sha1Digest)
	add("sha2", 2, 2, sha2Digest)
	add("uncompress", 1, 1, uncompress)
	add("uncompressed_length", 1, 1, uncompressedLength)
	add("inet_aton", 1, 1, addressNumber)
	add("inet_ntoa", 1, 1, address)
	add("inet6_aton", 1, 1, addressBytes)
	add("inet6_ntoa", 1, 1, addressText)
	add("is_ipv4", 1, 1, addressTest(isIPv4))
	add("is_ipv6", 1, 1, addressTest(isIPv6))
	add("is_ipv4_compat", 1, 1, addressTest(isIPv4Compatible))
	add("is_ipv4_mapped", 1, 1, addressTest(isIPv4Mapped))
	add("is_uuid", 1, 1, isUUID)
	add("uuid_to_bin", 1, 2, uuidToBytes)
	add("bin_to_uuid", 1, 2, bytesToUUID)
}

func addTextFunctions(add adder) {
	add("concat", 1, many, concat)
	add("concat_ws", 2, many, concatSeparated)
	add("length octet_length", 1, 1, byteLength)
	add("bit_length", 1, 1, bitLength)
	add("ascii", 1, 1, firstByte)
	add("ord", 1, 1, firstCharacter)
	add("char_length character_length", 1, 1, charLength)
	add("lower lcase", 1, 1, recased((*collation.Collation).Lower))
	add("upper ucase", 1, 1, recased((*collation.Collation).Upper))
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
	add("elt", 2, many, chosenText)
	add("quote", 1, 1, quote)
	add("soundex", 1, 1, soundex)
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
	add("week", 1, 2, ofWeekMode(week))
	add("yearweek", 1, 2, ofWeekMode(yearWeek))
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
	add("date_add date_sub", 2, 2, func(s site) sql.Expression {
		return s.refuse("DATE_ADD and DATE_SUB take an interval, as in DATE_ADD(d, INTERVAL 1 DAY)")
	})
	add("period_add", 2, 2, periodAdd)
	add("period_diff", 2, 2, periodDiff)
	add("get_format", 2, 2, standardLayout)
	add("date_format", 2, 2, dateFormat)
	add("time_format", 2, 2, timeFormat)
}

// ofWeekMode makes WEEK and YEARWEEK, to which a mode of NULL is 0.
func ofWeekMode(compute func(sqltype.Date, int) int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		if len(s.args) > 1 {
			s.args[1] = coalesce(s.with("ifnull", s.as(s.args[1], types.Int64), integerLiteral(0)))
		}
		return dayField(compute)(s)
	}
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
	add("json_depth", 1, 1, jsonDepth)
	add("json_set", 3, many, jsonChange(jsontext.Document.Set))
	add("json_insert", 3, many, jsonChange(jsontext.Document.Insert))
	add("json_replace", 3, many, jsonChange(jsontext.Document.Replace))
	add("json_array_append", 3, many, jsonChange(jsontext.Document.Append))
	add("json_array_insert", 3, many, jsonChange(jsontext.Document.InsertElement))
	add("json_remove", 2, many, jsonRemove)
	add("json_array", 0, many, jsonConstructor)
	add("json_object", 0, many, jsonConstructor)
}
