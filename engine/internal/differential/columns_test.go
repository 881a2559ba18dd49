package differential

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// The generated queries trust our reading of the log; these check it, and the types.
func TestTypedColumnsShowWhatSelectShowed(t *testing.T) {
	server := mysqltest.Start(t, mysqltest.MySQL84, "--binlog-row-metadata=FULL", "--default-time-zone=+00:00", "--sql-mode=ALLOW_INVALID_DATES")
	server.Exec(t, "CREATE DATABASE d", "USE d")
	e := enginetest.Logs(t, server.LogDir)
	conn, ours := connect(t, server.Port, "root", "", "d"), serve(t, e)
	tables := 0
	// fill makes a table hold the values under each definition in turn, and returns what SELECT showed.
	fill := func(definitionsAndValues ...string) (table string, shown [][]string) {
		tables++
		table = fmt.Sprint("d.t", tables)
		for pair := range slices.Chunk(definitionsAndValues, 2) {
			server.Exec(t, "DROP TABLE IF EXISTS "+table, fmt.Sprintf("CREATE TABLE %s (v %s)", table, pair[0]),
				fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, strings.ReplaceAll(pair[1], "|", "), (")))
			shown = append(shown, ask(conn, "SELECT v FROM "+table).rows...)
		}
		return table, shown
	}
	typeOf := func(table string) string {
		columns := enginetest.Query(t, e, "DESCRIBE "+table).Rows
		return columns[slices.IndexFunc(columns, func(c []string) bool { return c[0] == "new_v" })][1]
	}

	t.Run("in their own type", func(t *testing.T) {
		for _, c := range append(itemColumns(),
			source{definition: "DATE", values: "'2021-02-30'|'0001-01-01'"},
			source{definition: "MEDIUMINT UNSIGNED", values: "16777215"},
			source{definition: "DECIMAL(65,30)", values: "-" + strings.Repeat("9", 35) + ".5"},
			source{definition: "BIT(64)", values: "~0"},
			source{definition: "BINARY(3)", values: "'a'"},
			source{definition: "CHAR(4) CHARACTER SET cp1251", values: "'Привет'"},
			source{definition: "MEDIUMBLOB", values: "0xFF00"},
			source{definition: "GEOMETRY", values: "POINT(1, 2)"},
		) {
			table, want := fill(c.definition, c.values+"|NULL")
			if got := ask(ours, "SELECT new_v FROM "+table).rows; len(got) == 0 || enginetest.Text(got) != enginetest.Text(want) {
				t.Errorf("%s:\n got %q\nwant %q", c.definition, got, want)
			}
			declared := server.Rows(t, "DESCRIBE "+table)[0][1]
			if got, _, _ := strings.Cut(typeOf(table), " C"); got != declared {
				t.Errorf("%s has the type %s, not %s", c.definition, got, declared)
			}
		}
	})

	t.Run("widened", func(t *testing.T) {
		for _, c := range [][]string{
			{"smallint", "TINYINT UNSIGNED", "255", "TINYINT", "-128"},
			{"decimal(20,0)", "BIGINT UNSIGNED", "~0", "INT", "-1"},
			{"int unsigned", "YEAR", "2024", "INT UNSIGNED", "4294967295"},
			{"decimal(12,2)", "INT", "-2147483648", "DECIMAL(4,2)", "1.25"},
			{"longtext", "DECIMAL(65,0)", strings.Repeat("9", 65), "DECIMAL(5,2)", "1.25"},
			{"double", "FLOAT", "2.5", "INT", "2147483647"},
			{"longtext", "BIGINT", "9007199254740993", "DOUBLE", "0.1"},
			{"datetime(3)", "DATE", "'2020-00-15'", "TIMESTAMP(3)", "'2024-01-02 03:04:05.678'"},
			{"time(2)", "TIME", "'-838:59:59'", "TIME(2)", "'1:02:03.45'"},
			{"enum('c','a','b')", "ENUM('a','b')", "'a'|'b'|''", "ENUM('c','a')", "'c'|'a'"},
			{"set('c','a','b')", "SET('a','b')", "'a,b'|'b'", "SET('c','a')", "'c,a'"},
			{"varchar(9)", "VARCHAR(9)", "'日本語'", "CHAR(2) CHARACTER SET latin1", "'é'"},
			{"longtext", "JSON", `'{"a": 1.0}'`, "ENUM('x')", "'x'"},
			{"longblob", "TEXT", "'é'", "VARBINARY(2)", "0xFF"},
		} {
			table, want := fill(c[1:]...)
			got := ask(ours, "SELECT new_v FROM "+table).rows
			// A wider type may show more zeros.
			same := slices.EqualFunc(got, want, func(got, want []string) bool {
				rest, ok := strings.CutPrefix(got[0], want[0])
				return ok && strings.Trim(rest, "0:. ") == ""
			})
			if typ, _, _ := strings.Cut(typeOf(table), " C"); !same || len(got) < 2 || typ != c[0] {
				t.Errorf("%s then %s: got %s with %q, want %s with %q", c[1], c[3], typ, got, c[0], want)
			}
		}
	})
}
