package repartition_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// column is one of the table that the schemes are tried on.
type column struct {
	name, definition string
	// literal makes a random value. quoted is SQL that spells the column's value as a literal.
	literal func() string
	quoted  string
}

// generator makes a table, traffic and schemes at random. Some of the schemes are not valid.
type generator struct {
	*rand.Rand
	server  *mysqltest.Server
	columns []column
}

func (g *generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g *generator) add(kind, definition, quoted string, literal func() string) {
	name := kind + "_" + strconv.Itoa(len(g.columns))
	g.columns = append(g.columns, column{name, definition, literal, strings.ReplaceAll(quoted, "?", name)})
}

func newGenerator(t *testing.T, server *mysqltest.Server, seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), server: server}
	for i, name := range []string{"TINYINT", "SMALLINT", "MEDIUMINT", "INT", "BIGINT"} {
		unused := 64 - []int{8, 16, 24, 32, 64}[i]
		g.add("int", name, "?", func() string { return fmt.Sprint(int64(g.bits()<<unused) >> unused) })
		g.add("int", name+" UNSIGNED", "?", func() string { return fmt.Sprint(g.bits() << unused >> unused) })
	}
	for _, definition := range []string{"DECIMAL(10,2)", "DECIMAL(30,10)", "FLOAT", "DOUBLE"} {
		g.add("real", definition, "?", func() string { return fmt.Sprintf("%d.%d", g.IntN(2000)-1000, g.IntN(100)) })
	}
	date := func() string { return fmt.Sprintf("%d-%02d-%02d", 1975+g.IntN(60), 1+g.IntN(12), 1+g.IntN(28)) }
	anyDate := func() string {
		return g.oneOf(date(), date(), date(), date(), "0000-00-00", "2020-00-15", "2020-02-30", "0001-01-01", "9999-12-31")
	}
	clock := func(hours int) string {
		return fmt.Sprintf("%02d:%02d:%02d.%06d", g.IntN(hours), g.IntN(60), g.IntN(60), g.IntN(400_000))
	}
	g.add("date", "DATE", "QUOTE(?)", func() string { return "'" + anyDate() + "'" })
	for _, scale := range []string{"", fmt.Sprintf("(%d)", 1+g.IntN(6))} {
		g.add("date", "DATETIME"+scale, "QUOTE(?)", func() string { return "'" + anyDate() + " " + clock(24) + "'" })
		g.add("stamp", "TIMESTAMP"+scale, "QUOTE(?)", func() string { return "'" + date() + " " + clock(24) + "'" })
		g.add("time", "TIME"+scale, "QUOTE(?)", func() string { return "'" + g.oneOf("", "", "-") + clock(800) + "'" })
	}
	g.add("other", "YEAR", "?", func() string { return strconv.Itoa(1901 + g.IntN(255)) })
	for _, width := range []int{1 + g.IntN(20), 64} {
		g.add("other", fmt.Sprintf("BIT(%d)", width), "? + 0", func() string { return fmt.Sprint(g.bits() << (64 - width) >> (64 - width)) })
	}
	var labels []string
	for i := range 300 {
		labels = append(labels, fmt.Sprintf("'l%d'", i))
	}
	for _, count := range []int{120, 300} {
		g.add("other", "ENUM("+strings.Join(labels[:count], ",")+")", "QUOTE(?)", func() string { return g.oneOf(labels[g.IntN(count)], "32", "97") })
	}
	g.add("other", "SET("+strings.Join(labels[:20], ",")+")", "QUOTE(?)", func() string { return fmt.Sprint(g.bits() % (1 << 20)) })
	for _, definition := range []string{"BINARY(6)", "VARBINARY(300)", "BLOB"} {
		g.add("text", definition, `CONCAT('x''', HEX(?), '''')`, func() string {
			return "x'" + g.oneOf("", "00", "20", "61", "41ff") + g.oneOf("", "00", "20", fmt.Sprintf("%08x", g.Uint32())) + "'"
		})
	}
	g.addTexts(t)
	return g
}

// bits is often small, and often has the bytes of letters and spaces, which KEY treats as such even in a number.
func (g *generator) bits() uint64 {
	switch g.IntN(4) {
	case 0:
		return uint64(g.IntN(40) - 10)
	case 1:
		return 0x2020202020202020 ^ uint64(g.IntN(256))
	}
	return g.Uint64() >> g.IntN(64)
}

func (g *generator) addTexts(t *testing.T) {
	listed, err := g.server.Collations()
	if err != nil {
		t.Fatal(err)
	}
	names := []string{"latin1_swedish_ci", "utf8mb4_general_ci", g.server.Rows(t, "SELECT COLLATION(CONVERT('' USING utf8mb4))")[0][0]}
	for len(names) < 8 {
		name := listed[g.IntN(len(listed))][1]
		if _, err := collation.Named(name).NewHasher(false); err == nil && name != "binary" {
			names = append(names, name)
		}
	}
	for _, name := range names {
		source := mysqltest.NewTextSource(g.Rand, collation.Named(name).Charset)
		for _, kind := range []string{"CHAR", "VARCHAR"} {
			g.add("text", fmt.Sprintf("%s(%d) COLLATE %s", kind, 25+g.IntN(60), name), "QUOTE(CONVERT(? USING utf8mb4))", func() string {
				return fmt.Sprintf("_utf8mb4 x'%x'", source.Similar(2)[1])
			})
		}
	}
}

func (g *generator) create(table string) string {
	definitions := []string{"n INT"}
	for _, c := range g.columns {
		definitions = append(definitions, c.name+" "+c.definition+" NULL")
	}
	return "CREATE TABLE " + table + " (" + strings.Join(definitions, ", ") + ")"
}

func (g *generator) value(c column) string {
	if g.IntN(10) == 0 {
		return "NULL"
	}
	return c.literal()
}

// traffic makes statements on the table {}.
func (g *generator) traffic() (statements []string) {
	inserted := 0
	for range 2 {
		var rows []string
		for range 40 {
			values := []string{strconv.Itoa(inserted)}
			for _, c := range g.columns {
				values = append(values, g.value(c))
			}
			rows, inserted = append(rows, "("+strings.Join(values, ", ")+")"), inserted+1
		}
		statements = append(statements, "INSERT INTO {} VALUES "+strings.Join(rows, ", "))
		for range 2 {
			settings := []string{"n = n + 1000"}
			for _, c := range g.columns {
				if g.IntN(2) == 0 {
					settings = append(settings, c.name+" = "+g.value(c))
				}
			}
			statements = append(statements, fmt.Sprintf("UPDATE {} SET %s WHERE n %% 4 = %d", strings.Join(settings, ", "), g.IntN(4)))
		}
		statements = append(statements, fmt.Sprintf("DELETE FROM {} WHERE n %% 7 = %d", g.IntN(7)))
	}
	return statements
}

// column picks one of some kinds, and now and then any.
func (g *generator) column(kinds ...string) column {
	for anyKind := len(kinds) == 0 || g.IntN(15) == 0; ; {
		c := g.columns[g.IntN(len(g.columns))]
		if anyKind || slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(c.name, kind) }) {
			return c
		}
	}
}

func (g *generator) expression() string {
	call := func(functions string, kinds ...string) string {
		return strings.Replace(g.oneOf(strings.Split(functions, "; ")...), "?", g.column(kinds...).name, 1)
	}
	switch g.IntN(8) {
	case 0, 1:
		return g.column("int", "int", "other").name
	case 2:
		return call("? DIV 1000; ? % 7; MOD(?, 100); ABS(? DIV 3); -(? % 9); ? % 10 * 3 + 1; ? DIV 7 + n; ? / 2; ? & 3; CRC32(?)", "int")
	case 3:
		return call("FLOOR(?); CEILING(?); CEIL(?); ? DIV 10; FLOOR(? * 10); ROUND(?)", "real")
	case 4, 5:
		return call("YEAR(?); QUARTER(?); MONTH(?); DAY(?); DAYOFMONTH(?); DAYOFWEEK(?); DAYOFYEAR(?); WEEKDAY(?); YEARWEEK(?); YEARWEEK(?, 3); TO_DAYS(?); "+
			"TO_SECONDS(?); DATEDIFF(?, '2000-01-01'); DATEDIFF(?, date_14); EXTRACT(YEAR_MONTH FROM ?); EXTRACT(DAY FROM ?); EXTRACT(DAY_HOUR FROM ?); EXTRACT(WEEK FROM ?); WEEK(?)", "date")
	case 6:
		return call("HOUR(?); MINUTE(?); SECOND(?); MICROSECOND(?); TIME_TO_SEC(?); EXTRACT(HOUR_MINUTE FROM ?); EXTRACT(HOUR FROM ?); EXTRACT(SECOND_MICROSECOND FROM ?)", "time", "date")
	}
	return call("UNIX_TIMESTAMP(?); FLOOR(UNIX_TIMESTAMP(?)); UNIX_TIMESTAMP(?) DIV 3600; YEAR(?)", "stamp")
}

func (g *generator) hashing() string {
	if g.IntN(3) == 0 {
		return g.oneOf("", "LINEAR ") + "HASH (" + g.expression() + ")"
	}
	names := []string{g.column().name}
	for g.IntN(3) == 0 {
		names = append(names, g.column().name)
	}
	return g.oneOf("", "LINEAR ") + "KEY (" + strings.Join(names, ", ") + ")"
}

// randomScheme is a PARTITION BY clause in which every row of the table seen has a place.
type randomScheme struct {
	head string
	// partitions is nil for HASH and KEY.
	partitions []string
}

func (s randomScheme) String() string {
	if s.partitions == nil {
		return s.head
	}
	return s.head + " (" + strings.Join(s.partitions, ", ") + ")"
}

func (g *generator) scheme(t *testing.T) randomScheme {
	if g.IntN(2) == 0 {
		return randomScheme{head: fmt.Sprintf("PARTITION BY %s PARTITIONS %d", g.hashing(), 2+g.IntN(7))}
	}
	method, by := g.oneOf("RANGE", "LIST"), []string{g.expression()}
	quoted, columns := []string{by[0] + " + 0"}, ""
	if g.IntN(2) == 0 {
		by, quoted, columns = nil, nil, " COLUMNS"
		for range 1 + g.IntN(3)/2 {
			c := g.column("int", "date", "time", "text")
			by, quoted = append(by, c.name), append(quoted, c.quoted)
		}
	}
	s := randomScheme{head: fmt.Sprintf("PARTITION BY %s%s (%s)", method, columns, strings.Join(by, ", "))}
	if g.IntN(3) == 0 {
		s.head += fmt.Sprintf(" SUBPARTITION BY %s SUBPARTITIONS %d", g.hashing(), 2+g.IntN(2))
	}
	values, err := mysqltest.TextRows(g.server.DB, fmt.Sprintf("SELECT MIN(%s) FROM seen GROUP BY %s ORDER BY %[2]s", strings.Join(quoted, "), MIN("), strings.Join(by, ", ")))
	if err != nil { // The servers fail to group some mixtures of character sets.
		t.Log(err)
		return g.scheme(t)
	}
	if method == "RANGE" {
		s.partitions = g.ranges(values)
	} else {
		s.partitions = g.lists(values)
	}
	return s
}

func (g *generator) ranges(sorted [][]string) (partitions []string) {
	highest := slices.Repeat([]string{"MAXVALUE"}, len(sorted[0]))
	add := func(bound []string) {
		partitions = append(partitions, fmt.Sprintf("PARTITION r%d VALUES LESS THAN (%s)", len(partitions), strings.Join(bound, ", ")))
	}
	for _, bound := range sorted {
		if g.IntN(len(sorted)) < 3 && !slices.Contains(bound, "NULL") {
			if len(bound) > 1 && g.IntN(3) == 0 {
				bound[1] = "MAXVALUE"
			}
			add(bound)
		}
	}
	add(highest)
	return partitions
}

func (g *generator) lists(values [][]string) (partitions []string) {
	g.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	for members := range slices.Chunk(values, len(values)/3+1) {
		var listed []string
		for _, member := range members {
			if listed = append(listed, member[0]); len(member) > 1 {
				listed[len(listed)-1] = "(" + strings.Join(member, ", ") + ")"
			}
		}
		partitions = append(partitions, fmt.Sprintf("PARTITION l%d VALUES IN (%s)", len(partitions), strings.Join(listed, ", ")))
	}
	return partitions
}
