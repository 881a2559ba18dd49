package operator_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// sampleColumn takes its values from a list, in which NULL is NULL. With no list it counts from 1.
type sampleColumn struct {
	name   string
	typ    sql.Type
	values []string
}

func varchar(collation sql.CollationID) sql.Type {
	return types.MustCreateString(sqltypes.VarChar, 20, collation)
}

// sample returns small tables full of awkward values. The one named log is streamed.
func sample(t testing.TB) catalog {
	list := func(values string) []string { return strings.Split(values, "|") }
	days := list("2024-01-01 00:00:00|2024-01-01 12:00:00|2024-01-02 00:00:00|2024-01-05 08:30:00|2024-01-31 00:00:00|2024-03-01 00:00:00|NULL")
	words := list("a|A|á|b|B |b|c|a,|,b|<nil>||NULL")
	return catalog{
		sampleTable(t, "log", true, 40, []sampleColumn{
			{"id", types.Int32, nil},
			{"k", types.Int32, list("1|2|3|3|5|-1|NULL")},
			{"big", types.Uint64, list("18446744073709551615|9223372036854775808|9007199254740993|1|3|NULL")},
			{"wide", types.Int64, list("9223372036854775807|-9223372036854775808|9007199254740992|-1|3|NULL")},
			{"money", types.MustCreateColumnDecimalType(12, 2), list("0.10|0.20|1.00|3.00|-7.35|9999999999.99|NULL")},
			{"huge", types.MustCreateColumnDecimalType(40, 10), list("123456789012345678901234567890.0123456789|-0.0000000001|2.5000000000|NULL")},
			{"ratio", types.Float64, list("0.5|0.25|3|-2|1024|NULL")},
			{"word", varchar(sql.Collation_utf8mb4_0900_ai_ci), words},
			{"padded", varchar(sql.Collation_utf8mb4_general_ci), words},
			{"raw", varchar(sql.Collation_utf8mb4_0900_bin), append(list("a\x00|\x00b"), words...)},
			{"at", types.Datetime, days},
			{"size", types.MustCreateEnumType(list("small|medium|large"), sql.Collation_utf8mb4_0900_ai_ci), list("small|medium|large|NULL")},
			{"doc", types.JSON, list(`{"n": 1}|{"n": 1.0}|{"n": "1"}|{"n": 2, "N": 7}|{"n": null}|{"n": 9007199254740993}|{"n": 9007199254740992}|[]|NULL`)},
		}),
		sampleTable(t, "report", false, 12, []sampleColumn{
			{"id", types.Int32, nil},
			{"k", types.Int64, list("1|2|3|4|-1|NULL")},
			{"amount", types.MustCreateColumnDecimalType(8, 3), list("1.000|3.000|0.100|2.555|NULL")},
			{"word", varchar(sql.Collation_utf8mb4_0900_ai_ci), words},
			{"since", types.Datetime, days},
			{"till", types.Datetime, days},
		}),
		sampleTable(t, "series", false, 150, []sampleColumn{{"id", types.Int32, nil}, {"v", types.Int32, list("1|5|-3|40|700|NULL")}}),
		sampleTable(t, "nothing", false, 0, []sampleColumn{{"id", types.Int32, nil}, {"k", types.Int32, nil}}),
	}
}

func sampleTable(t testing.TB, name string, streamed bool, count int, columns []sampleColumn) *table {
	random := rand.New(rand.NewPCG(uint64(count), 1))
	rows := make([]sql.Row, count)
	var schema sql.Schema
	for _, c := range columns {
		schema = append(schema, &sql.Column{Name: c.name, Type: c.typ})
		for i := range rows {
			text := fmt.Sprint(i + 1)
			if c.values != nil {
				text = c.values[random.IntN(len(c.values))]
			}
			rows[i] = append(rows[i], parse(t, c.typ, text))
		}
	}
	return newTable(name, streamed, count, func(i int) sql.Row { return rows[i] }, schema...)
}

func parse(t testing.TB, typ sql.Type, text string) any {
	if text == "NULL" {
		return nil
	}
	if types.IsJSON(typ) {
		return sqltype.JSON([]byte(text))
	}
	v, _, err := typ.Convert(t.Context(), text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// mirror starts a MySQL server that has the same tables.
func (c catalog) mirror(t *testing.T) *mysqltest.Server {
	server := mysqltest.Start(t, mysqltest.MySQL84)
	server.Exec(t, "CREATE DATABASE test", "USE test")
	for _, table := range c {
		var definitions []string
		for _, column := range table.schema {
			definition := column.Name + " " + column.Type.String()
			if text, ok := column.Type.(sql.StringType); ok && !strings.Contains(definition, "COLLATE") {
				definition += " COLLATE " + text.Collation().Name()
			}
			definitions = append(definitions, definition)
		}
		server.Exec(t, fmt.Sprintf("CREATE TABLE %s (%s)", table.name, strings.Join(definitions, ", ")))
		for i := range table.count {
			values := table.row(i).Copy()
			for j, v := range values {
				if v != nil {
					values[j] = sqltype.String(table.schema[j].Type, v)
				}
			}
			insert := fmt.Sprintf("INSERT INTO %s VALUES (?%s)", table.name, strings.Repeat(", ?", len(values)-1))
			if _, err := server.DB.Exec(insert, values...); err != nil {
				t.Fatal(err)
			}
		}
	}
	return server
}
