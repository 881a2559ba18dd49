package mysqltest

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

func oneOf(expressions ...string) func(*rand.Rand) string {
	return func(r *rand.Rand) string { return expressions[r.IntN(len(expressions))] }
}

// either gives an edge value half the time.
func either(edges, other func(*rand.Rand) string) func(*rand.Rand) string {
	return func(r *rand.Rand) string {
		if r.IntN(2) == 0 {
			return edges(r)
		}
		return other(r)
	}
}

func signed(bits int) func(*rand.Rand) string {
	return either(oneOf("0", "-1", fmt.Sprint(int64(math.MinInt64)>>(64-bits)), fmt.Sprint(int64(math.MaxInt64)>>(64-bits))),
		func(r *rand.Rand) string { return fmt.Sprint(int64(r.Uint64()) >> (64 - bits)) })
}

func unsigned(bits int) func(*rand.Rand) string {
	return either(oneOf("0", fmt.Sprint(uint64(math.MaxUint64)>>(64-bits))),
		func(r *rand.Rand) string { return fmt.Sprint(r.Uint64() >> (64 - bits)) })
}

func fraction(r *rand.Rand) string {
	return fmt.Sprintf("%.17e", r.NormFloat64()*math.Pow(10, float64(r.IntN(40)-20)))
}

func awkwardText(r *rand.Rand) string {
	pieces := []string{
		"", "a", "A", "a ", " ", "'", "''", `"`, "`", `\`, `\'`, "\n", "\r\n", "\x00", "\x1a", "\x1b[2J", "\t", "; ", "-- ", "/*", "*/", "#",
		"\nDELIMITER x\n", `\! x`, `\q`, `\g`, "'); COMMIT; --", "%_", "é", "ß€", "日本", "😀", "NULL", "0x41", "=1+1",
	}
	var text strings.Builder
	for range r.IntN(4) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return fmt.Sprintf("CONVERT(X'%X' USING utf8mb4)", text.String())
}

func randomBytes(r *rand.Rand) string {
	content := make([]byte, r.IntN(8))
	for i := range content {
		content[i] = byte(r.IntN(256) * r.IntN(2))
	}
	return fmt.Sprintf("X'%X'", content)
}

func document(r *rand.Rand) string {
	scalar := either(either(awkwardText, fraction), oneOf("1", "-7", "1.10", "18446744073709551615", "NULL", "TRUE", "1e0", "0.25e0",
		"CAST('2026-01-02' AS DATE)", "CAST('2026-01-02 03:04:05.06' AS DATETIME(6))", "CAST('-03:04:05' AS TIME)"))
	return either(oneOf(`'null'`, `'{}'`, `'"it''s"'`, `'[1, 1.0, 1.5, {"a": [true, null]}]'`), func(r *rand.Rand) string {
		return fmt.Sprintf("JSON_OBJECT(%s, %s, 'list', JSON_ARRAY(%s, %s))", awkwardText(r), scalar(r), scalar(r), scalar(r))
	})(r)
}

func everyType(version Version, spatial bool) (columns []RandomColumn) {
	add := func(value func(*rand.Rand) string, types ...string) {
		for _, typ := range types {
			columns = append(columns, RandomColumn{Type: typ, value: value})
		}
	}
	for i, bits := range []int{8, 16, 24, 32, 64} {
		name := []string{"TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT"}[i]
		add(signed(bits), name)
		add(unsigned(bits), name+" UNSIGNED")
	}
	add(unsigned(5), "BIT(5)", "SET('a','b','c','d','e')", `SET('1','it''s','2','x y','é') CHARACTER SET utf8mb4`)
	members := make([]string, 64)
	for i := range members {
		members[i] = fmt.Sprintf("'%d'", i)
	}
	add(unsigned(64), "BIT(64)", "SET("+strings.Join(members, ",")+")")
	add(oneOf("1", "2", "3", "1", "2", "3", "0"), "ENUM('new','paid','gone')", `ENUM('2','1','it''s')`)
	add(either(oneOf("0", "0.1", "-1.1", "3.4028234e38", "1e-38"), fraction), "FLOAT")
	add(either(oneOf("0", "0.1", "-1.7976931348623157e308", "1e-300"), fraction), "DOUBLE")
	add(either(oneOf("0", "0.1", "-999.99", "12.34"), signed(8)), "FLOAT(7,2)", "DOUBLE(9,3)", "DECIMAL(5,2)")
	add(either(oneOf("-0.000000000000000000000000000001", strings.Repeat("9", 35)+"."+strings.Repeat("9", 30)), signed(64)), "DECIMAL(65,30)")
	add(oneOf("0", "1901", "2026", "2155"), "YEAR")
	add(oneOf("'0000-00-00'", "'2026-00-15'", "'2026-02-31'", "'1000-01-01'", "'9999-12-31'", "'2026-03-04'"), "DATE")
	add(oneOf("'0000-00-00 00:00:00'", "'2026-02-31 01:02:03'", "'9999-12-31 23:59:59'", "'2026-03-04 05:06:07.000891'"), "DATETIME", "DATETIME(6)")
	add(oneOf("'0000-00-00 00:00:00'", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07'", "'2026-10-25 00:30:00.125'"),
		"TIMESTAMP NULL", "TIMESTAMP(3) NULL", "TIMESTAMP(6) NULL ON UPDATE CURRENT_TIMESTAMP(6)", "DATETIME ON UPDATE CURRENT_TIMESTAMP")
	add(oneOf("'-838:59:59'", "'838:59:59'", "'00:00:00'", "'-00:00:00.01'", "'12:34:56.789'"), "TIME", "TIME(4)")
	add(awkwardText, "CHAR(50) CHARACTER SET utf8mb4", "VARCHAR(80) CHARACTER SET utf8mb4", "VARCHAR(80) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
		"VARCHAR(60) CHARACTER SET latin1", "VARCHAR(60) CHARACTER SET utf16", "VARCHAR(60) CHARACTER SET sjis", "CHAR(50) CHARACTER SET utf8",
		"TINYTEXT CHARACTER SET latin1", "TEXT CHARACTER SET utf8mb4", "LONGTEXT CHARACTER SET utf8mb4")
	add(randomBytes, "BINARY(8)", "VARBINARY(8)", "BLOB", "MEDIUMBLOB")
	add(document, "JSON")
	if spatial {
		add(oneOf("ST_GeomFromText('POINT(1 -2.5)')", "ST_GeomFromText('LINESTRING(0 0, 1 1)')", "ST_GeomFromText('POINT(10 20)', 4326)"), "GEOMETRY")
	}
	switch version {
	case MySQL96:
		add(oneOf("STRING_TO_VECTOR('[1, -2.5, 0.1]')", "STRING_TO_VECTOR('[0]')"), "VECTOR(3)")
	case MariaDB:
		add(oneOf("'123e4567-e89b-12d3-a456-426655440000'", "'00000000-0000-4000-8000-0000000000ff'"), "UUID")
		add(oneOf("'::1'", "'2001:db8::'"), "INET6")
	}
	return columns
}
