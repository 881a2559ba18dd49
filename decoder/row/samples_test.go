package row_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// How the server is asked for a column's form in an image; @ is the column.
const (
	asNumber  = "CONCAT(@)"
	asPrinted = "@"
	asDouble  = "@ * 1e0"
	asSum     = "@ + 0"
	asString  = "JSON_QUOTE(CONVERT(CONCAT(@) USING utf8mb4))"
	asHex     = `CONCAT('"0x', HEX(@), '"')`
)

// sample is a column, and SQL for its values: the edges first, then random ones.
type sample struct {
	definition, asJSON string
	edges              []string
	random             func(*rand.Rand) string
}

func list(edges string) []string { return strings.Split(edges, "|") }

func numberSamples() (samples []sample) {
	for i, name := range list("TINYINT|SMALLINT|MEDIUMINT|INT|BIGINT") {
		unused := 64 - []int{8, 16, 24, 32, 64}[i]
		samples = append(samples,
			sample{name, asNumber, list("0|-1|1e30|-1e30"), func(r *rand.Rand) string { return fmt.Sprint(int64(r.Uint64()) >> unused) }},
			// Whether YEAR has a bit in the map of signs shows in the columns after it.
			sample{"YEAR", asSum, list("0|1901|2155"), func(r *rand.Rand) string { return fmt.Sprint(1901 + r.IntN(255)) }},
			sample{name + " UNSIGNED", asNumber, list("0|1e30"), func(r *rand.Rand) string { return fmt.Sprint(r.Uint64() >> unused) }})
	}
	for _, width := range []int{1, 7, 8, 9, 33, 64} {
		samples = append(samples, sample{fmt.Sprintf("BIT(%d)", width), "CAST(@ AS UNSIGNED)", list("0|~0"),
			func(r *rand.Rand) string { return fmt.Sprint(r.Uint64() >> (64 - width)) }})
	}
	for _, size := range [][2]int{{1, 0}, {1, 1}, {9, 0}, {9, 9}, {10, 0}, {12, 2}, {18, 9}, {19, 0}, {20, 10}, {30, 30}, {38, 7}, {65, 0}, {65, 30}} {
		samples = append(samples, sample{fmt.Sprintf("DECIMAL(%d,%d)", size[0], size[1]), asNumber,
			list("0|1e70|-1e70|-0.1|1000000000|0.000000001|9223372036854775807|9223372036854775808"),
			func(r *rand.Rand) string {
				return pick(r, "|-") + "0" + digits(r, r.IntN(size[0]-size[1]+1)) + "." + digits(r, size[1]) + "0"
			}})
	}
	return samples
}

func floatSamples() (samples []sample) {
	floats := list("0|-0e0|1|0.1|1e14|1e15|1e16|123456789|1234567890123456|1234567890123456.7|1e-14|1e-15|1e-16|-1.2345678901234567e-15|" +
		"16777217|999999.5|1234565|3.4028234e38|1.17549435e-38|1e-45|1.7976931348623157e308|-2.2250738585072014e-308|5e-324")
	for _, name := range list("DOUBLE|FLOAT(10,3)|DOUBLE(30,10)|DOUBLE(60,25)") {
		samples = append(samples, sample{name, asPrinted, floats, randomDouble})
	}
	samples = append(samples, sample{"FLOAT", asDouble, append(floats, "1234567", "1234568"), randomDouble})
	return samples
}

func temporalSamples() []sample {
	date := func(r *rand.Rand) string { return fmt.Sprintf("%04d-%d-%d", r.IntN(10000), r.IntN(13), r.IntN(29)) }
	clock := func(r *rand.Rand, hours int) string {
		return fmt.Sprintf("%d:%d:%d.%s", r.IntN(hours), r.IntN(60), r.IntN(60), digits(r, 6))
	}
	samples := []sample{{"DATE", asString, list("'0000-00-00'|'2020-00-00'|'9999-12-31'|'0001-01-01'"),
		func(r *rand.Rand) string { return "'" + date(r) + "'" }}}
	for scale := range 7 {
		samples = append(samples,
			sample{fmt.Sprintf("DATETIME(%d)", scale), asString, list("0|'2020-02-00 01:02:03'|'9999-12-31 23:59:59.4'|'1000-01-01 00:00:00.000001'"),
				func(r *rand.Rand) string { return "'" + date(r) + " " + clock(r, 24) + "'" }},
			sample{fmt.Sprintf("TIME(%d)", scale), asString, list("0|'838:59:59'|'-838:59:59'|'-0:0:0.000001'|'-0:0:0.01'|'-0:0:1'|'-0:0:1.1'|'-1:0:0.9999'"),
				func(r *rand.Rand) string { return "'" + pick(r, "|-") + clock(r, 838) + "'" }},
			sample{fmt.Sprintf("TIMESTAMP(%d) NULL", scale), asString, list("0|FROM_UNIXTIME(1)|FROM_UNIXTIME(2147483647)"),
				func(r *rand.Rand) string { return fmt.Sprintf("FROM_UNIXTIME(%d.%s)", r.Int32(), digits(r, 6)) }})
	}
	return samples
}

func stringSamples(version mysqltest.Version, charsets []string) (samples []sample) {
	texts := list(`''|' a '|'"\\/'|_utf8mb4 0x00011A7F08090A0C0D|_latin1 0xE98081|_latin1 0x8081|REPEAT('é', 255)|REPEAT('x', 300)`)
	blobs := list(`''|0x00|0x610000|0xFF00FE|REPEAT(0x80, 300)`)
	randomBytes := func(r *rand.Rand) string { return fmt.Sprintf("0x%X", r.Uint64()>>r.IntN(64)) }
	for _, name := range list("CHAR(0)|CHAR(10)|CHAR(63)|CHAR(64)|CHAR(255)|VARCHAR(63)|VARCHAR(64)|VARCHAR(300)|TINYTEXT|TEXT|MEDIUMTEXT|LONGTEXT") {
		samples = append(samples, sample{name + " CHARSET utf8mb4", asString, texts, randomText})
	}
	samples = append(samples, sample{"GEOMETRY", asHex, list("POINT(1, 2)|ST_GeomFromText('LINESTRING(0 0, 1.5 1)', 4326)"), nil})
	if version == mysqltest.MySQL96 {
		samples = append(samples, sample{"VECTOR(3)", "", list("TO_VECTOR('[1, -2.5, 1e-9]')|TO_VECTOR('[0.1]')"), nil})
	}
	for _, name := range list("BINARY(1)|BINARY(12)|VARBINARY(255)|VARBINARY(256)|TINYBLOB|BLOB|MEDIUMBLOB|LONGBLOB") {
		samples = append(samples, sample{name, asHex, blobs, randomBytes})
	}
	for _, name := range charsets {
		samples = append(samples, sample{"VARCHAR(12) CHARSET " + name, asString, texts, randomText},
			sample{"CHAR(6) CHARSET " + name, asString, texts, randomText})
	}
	if version == mysqltest.MariaDB {
		samples = append(samples, sample{"VARCHAR(254) COMPRESSED CHARSET latin1", asString, texts, randomText},
			sample{"VARCHAR(255) COMPRESSED CHARSET latin1", asString, texts, randomText},
			sample{"TEXT COMPRESSED CHARSET utf16", asString, texts, randomText}, sample{"LONGBLOB COMPRESSED", asHex, blobs, randomBytes})
	}
	return samples
}

func labelSamples() (samples []sample) {
	labels := func(n int) string {
		quoted := make([]string, n)
		for i := range quoted {
			quoted[i] = fmt.Sprintf(`'é"%d'`, i)
		}
		return strings.Join(quoted, ",")
	}
	for i, n := range []int{1, 9, 17, 25, 33, 64} {
		set := []string{"latin1", "utf8mb4", "cp850"}[i%3]
		samples = append(samples,
			sample{fmt.Sprintf("ENUM(%s) CHARSET %s", labels(n*5), set), asString, list("0|1"),
				func(r *rand.Rand) string { return fmt.Sprint(1 + r.IntN(n*5)) }},
			sample{fmt.Sprintf("SET(%s) CHARSET %s", labels(n), set), asString, list("0|~0"),
				func(r *rand.Rand) string { return fmt.Sprint(r.Uint64() >> (64 - n)) }})
	}
	return samples
}

func jsonSamples(version mysqltest.Version) []sample {
	edges := list(`'null'|'{}'|'[]'|'""'|'18446744073709551615'|'-9223372036854775808'|'{"": 1}'|` +
		`'[32767, 32768, -32768, -32769, 65535, 65536, 2147483648, true, false]'|'"\\u0000\\u001a\\u007f\\u2028"'|` +
		`JSON_ARRAY(1.10, -0.000, CAST(5 AS UNSIGNED), CAST(70000 AS UNSIGNED), 123456789012345678901234567890.123456789)|` +
		`JSON_ARRAY(DATE '2020-01-02', TIME '-100:02:03.5', TIMESTAMP '2020-01-02 03:04:05.06', 0xCAFE, b'101')|` +
		`JSON_OBJECT('large', REPEAT('x', 70000), 'n', 70000, 'm', -5, 'in', JSON_ARRAY(REPEAT('y', 70000), 1, -70000))|` +
		`CONCAT(REPEAT('[', 99), REPEAT(']', 99))`)
	if version == mysqltest.MySQL57 {
		return []sample{{"JSON", asNumber, edges, nil}} // This release prints the double 1.0 as 1.
	}
	edges = append(edges, "'[1.0, -0.0, 1e14, 1e15, 1e-15, 1e-16, -1.2345678901234567e-15, 1234567890123456.7]'")
	return []sample{{"JSON", asNumber, edges, func(r *rand.Rand) string { return "CAST(" + randomJSON(r, 3) + " AS JSON)" }}}
}

func randomJSON(r *rand.Rand, depth int) string {
	if depth == 0 {
		return []string{"NULL", "TRUE", randomDouble(r), fmt.Sprint(r.Int64() >> r.IntN(64)), digits(r, 3) + ".50", "JSON_ARRAY(" + randomText(r) + ")"}[r.IntN(6)]
	}
	object := r.IntN(2) == 0
	var arguments []string
	for range r.IntN(5) {
		if object {
			arguments = append(arguments, "'"+pick(r, jsonKeys)+"'")
		}
		arguments = append(arguments, randomJSON(r, r.IntN(depth)))
	}
	if object {
		return "JSON_OBJECT(" + strings.Join(arguments, ", ") + ")"
	}
	return "JSON_ARRAY(" + strings.Join(arguments, ", ") + ")"
}

const jsonKeys = `a|b|aa|é|x y|p.q|1|[`

func randomDouble(r *rand.Rand) string {
	return fmt.Sprintf("%.*e", r.IntN(18), r.NormFloat64()*math.Pow10(r.IntN(44)-22))
}

func randomText(r *rand.Rand) string {
	var text string
	for range r.IntN(20) {
		text += pick(r, "a|Z| |\"|\\|\n|\x01|~|[|é|ß|€|Ж|Ω|א|ع|ก|ա|ა|中|國|あ|ｱ|한|丂|😀")
	}
	return fmt.Sprintf("_utf8mb4 x'%X'", text)
}

func pick(r *rand.Rand, choices string) string {
	all := list(choices)
	return all[r.IntN(len(all))]
}

func digits(r *rand.Rand, n int) string {
	text := make([]byte, n)
	for i := range text {
		text[i] = "000123456789"[r.IntN(12)]
	}
	return string(text)
}
