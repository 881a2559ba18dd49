package expr_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
)

const functionData = "testdata/functions/"

// placeholders give what a line of the files is run with, in the order of its answers.
var placeholders = map[string][]string{
	"{any}": strings.Fields("i u n f s l b e bits d dt tm j"),
	// What BIT becomes in an aggregate or a window depends on MySQL's plan.
	"{value}": strings.Fields("i u n f s l b e d dt tm j"),
	"{date}":  {"d", "dt", "CONCAT(d)", "CONCAT(dt)", "dt + 0"},
	"{shape}": strings.Fields("1 2 3 4 5 6 7 8 9 10 11 12 13"),
	"{json}": strings.Split(`null|true|false|0|-7|2.5|3.5|-0.4|123.456|1e30|9223372036854775808|20240102|""|"abc"|"é12"|"ab  "|"12"|" 12"|"12 "|"-12"|"+12"|`+
		`"12.7"|"1e2"|"12 kg"|".5"|"99999999999999999999"|"2024-02-29"|"2024-02-30"|"2024-1-2"|"20240102"|"2024-01-02 03:04:05.678"|"2024-01-02T03:04:05"|`+
		`"2024-01-02T03:04:05Z"|"2024-01-02 03:04"|"2024-01-02 x"|"0000-00-00"|"10:20:30.56"|"-10:20"|"102030"|"1 10:20:30"|"10:20:30 x1"|"900:00:00"|`+
		`"838:59:59"|"10:61:00"|"20240102T030405"|"2024-01-02 "|"2024-01-00 00:00:00"|"2024-01-02 23:59:59.9999999"|[1]|{"a": 1}|{x`, "|"),
	"{path}": {
		"'$'", "'$.a'", "'$.z'", "'$.z.y'", "'$.a[0]'", "'$.a[2]'", "'$.a[9]'", "'$.a[last]'", "'$.a[last - 1]'", "'$.a[last - 9]'", "'$.a.b'",
		"'$.a[1].b'", "'$.a[1].c'", "'$.a[1][0].b'", "'$.a[0][0]'", "'$.a[0][1]'", "'$.a[0][last]'", "'$.a[0][last - 1]'", "'$.a[9][0]'",
		"'$[0]'", "'$[1]'", "'$[0].a[0]'", `'$."c d"'`, `'$."c d"[0]'`, `'$."c d"[1]'`, "'$.*'", "'$.a[*]'", "'$**.b'", "'$.a[0 to 1]'",
	},
}

func variants(line string) []string {
	for placeholder, values := range placeholders {
		if !strings.Contains(line, placeholder) {
			continue
		}
		if (placeholder == "{any}" || placeholder == "{date}") && !strings.Contains(line, "FROM samples") {
			line += " FROM samples ORDER BY id"
		}
		line = strings.ReplaceAll(line, "@document", strconv.Quote(`{"a": [1, {"b": 2}], "c d": []}`))
		statements := make([]string, len(values))
		for i, value := range values {
			statements[i] = strings.ReplaceAll(line, placeholder, value)
		}
		return statements
	}
	return []string{line}
}

// functionCases run on MySQL's tables, and here on views of the logged inserts that filled them.
func functionCases(t *testing.T) enginetest.Recording {
	script, err := os.ReadFile(functionData + "record.sql")
	if err != nil {
		t.Fatal(err)
	}
	return enginetest.Recording{
		Files: functionData + "*.txt", Variants: variants, Record: *record,
		Logs: functionData + "binlog.000001", Setup: []string{insertsView("samples", placeholders["{any}"]...), insertsView("shapes", "g")},
		Script: string(script), Database: "t",
	}
}

func TestFunctionsGiveMySQLsAnswers(t *testing.T) { functionCases(t).Check(t) }

// insertsView shows the logged inserts into a table of database t as its rows.
func insertsView(table string, columns ...string) string {
	list := "new_id AS id"
	for _, column := range columns {
		list += ", new_" + column + " AS " + column
	}
	return "CREATE VIEW " + table + " AS SELECT " + list + " FROM t." + table
}
