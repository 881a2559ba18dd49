package exec_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/session/tabletest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// sampleColumn takes its values from a list, in which NULL is NULL. With no list it counts from 1.
type sampleColumn struct {
	name   string
	typ    sqltype.Type
	values []string
}

// MySQL's numbers for three collations of utf8mb4.
const (
	accentBlind = 255 // utf8mb4_0900_ai_ci
	general     = 45  // utf8mb4_general_ci
	exact       = 309 // utf8mb4_0900_bin
)

func varchar(collation uint16) sqltype.Type {
	return sqltype.CollationByID(collation).StringType(sqltype.KindVarChar, 20)
}

// sample returns small tables full of awkward values.
func sample(t testing.TB) catalog {
	list := func(values string) []string { return strings.Split(values, "|") }
	days := list("2024-01-01 00:00:00|2024-01-01 12:00:00|2024-01-02 00:00:00|2024-01-05 08:30:00|2024-01-31 00:00:00|2024-03-01 00:00:00|NULL")
	words := list("a|A|á|b|B |b|c|a,|,b|<nil>||NULL")
	return catalog{
		sampleTable(t, "log", 40, []sampleColumn{
			{"id", sqltype.Int32, nil},
			{"k", sqltype.Int32, list("1|2|3|3|5|-1|NULL")},
			{"big", sqltype.Uint64, list("18446744073709551615|9223372036854775808|9007199254740993|1|3|NULL")},
			{"wide", sqltype.Int64, list("9223372036854775807|-9223372036854775808|9007199254740992|-1|3|NULL")},
			{"money", sqltype.DecimalType(10, 2), list("0.10|0.20|1.00|3.00|-7.35|9999999999.99|NULL")},
			{"huge", sqltype.DecimalType(30, 10), list("123456789012345678901234567890.0123456789|-0.0000000001|2.5000000000|NULL")},
			{"ratio", sqltype.Float64, list("0.5|0.25|3|-2|1024|NULL")},
			{"word", varchar(accentBlind), words},
			{"padded", varchar(general), words},
			{"raw", varchar(exact), append(list("a\x00|\x00b"), words...)},
			{"at", sqltype.DatetimeType(0), days},
			{"size", sqltype.DefaultCollation.LabelledType(sqltype.KindEnum, list("small|medium|large")), list("small|medium|large|NULL")},
			{"doc", sqltype.JSON, list(`{"n": 1}|{"n": 1.0}|{"n": "1"}|{"n": 2, "N": 7}|{"n": null}|{"n": 9007199254740993}|{"n": 9007199254740992}|[]|NULL`)},
		}),
		sampleTable(t, "report", 12, []sampleColumn{
			{"id", sqltype.Int32, nil},
			{"k", sqltype.Int64, list("1|2|3|4|-1|NULL")},
			{"amount", sqltype.DecimalType(5, 3), list("1.000|3.000|0.100|2.555|NULL")},
			{"word", varchar(accentBlind), words},
			{"since", sqltype.DatetimeType(0), days},
			{"till", sqltype.DatetimeType(0), days},
		}),
		sampleTable(t, "series", 150, []sampleColumn{{"id", sqltype.Int32, nil}, {"v", sqltype.Int32, list("1|5|-3|40|700|NULL")}}),
		sampleTable(t, "nothing", 0, []sampleColumn{{"id", sqltype.Int32, nil}, {"k", sqltype.Int32, nil}}),
	}
}

func sampleTable(t testing.TB, name string, count int, columns []sampleColumn) *tabletest.Table {
	random := rand.New(rand.NewPCG(uint64(count), 1))
	rows := make([][]sqltype.Value, count+1) // The last stands for the end.
	table := &tabletest.Table{TableName: name, Count: count, PartRows: 16, Row: func(i int) ([]sqltype.Value, error) { return rows[i], nil }}
	for _, c := range columns {
		table.TableColumns = append(table.TableColumns, scan.Column{Name: c.name, Type: c.typ, Nullable: true})
		for i := range count {
			text := fmt.Sprint(i + 1)
			if c.values != nil {
				text = c.values[random.IntN(len(c.values))]
			}
			rows[i] = append(rows[i], parse(t, c.typ, text))
		}
	}
	return table
}

func parse(t testing.TB, typ sqltype.Type, text string) sqltype.Value {
	switch {
	case text == "NULL":
		return sqltype.NullValue
	case typ.Textual():
		return sqltype.TextValue(text)
	case typ.Kind == sqltype.KindEnum:
		return sqltype.WordValue(int64(slices.Index(typ.Labels(), text) + 1))
	}
	env := expr.NewEnv(t.Context())
	converted, err := env.Cast(env.TextLiteral(text), typ)
	if err != nil {
		t.Fatal(err)
	}
	value, err := converted.Evaluate()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// mirror starts a MySQL server that has the same tables.
func (c catalog) mirror(t *testing.T) *mysqltest.Server {
	server := mysqltest.Start(t, mysqltest.MySQL84)
	server.Exec(t, "CREATE DATABASE test", "USE test")
	for _, table := range c {
		var definitions []string
		for _, column := range table.Columns() {
			definition := column.Name + " " + column.Type.String()
			if column.Type.IsString() {
				definition += " COLLATE " + column.Type.Collation().Name
			}
			definitions = append(definitions, definition)
		}
		server.Exec(t, fmt.Sprintf("CREATE TABLE %s (%s)", table.Name(), strings.Join(definitions, ", ")))
		for i := range table.Count {
			row, _ := table.Row(i)
			values := make([]any, len(row))
			for j, v := range row {
				if !v.IsNull() {
					values[j] = table.Columns()[j].Type.Format(v, nil)
				}
			}
			insert := fmt.Sprintf("INSERT INTO %s VALUES (?%s)", table.Name(), strings.Repeat(", ?", len(values)-1))
			if _, err := server.DB.Exec(insert, values...); err != nil {
				t.Fatal(err)
			}
		}
	}
	return server
}
