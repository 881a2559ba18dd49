package exec_test

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var record = flag.Bool("record", false, "rewrite the answers in testdata from a real MySQL server")

// The files in testdata hold one query a line over the sample tables. Below each,
// indented, is what MySQL gave: the columns with their kinds, and the rows.
func TestAnswersAreMySQLs(t *testing.T) {
	tables := sample(t)
	host := tables.host(t, 0)
	var server *mysqltest.Server
	if *record {
		server = tables.mirror(t)
	}
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no files in testdata")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			cases := readCases(t, path)
			if server != nil {
				recordCases(t, server, path, cases)
			}
			for _, c := range cases {
				if strings.HasPrefix(c.query, "--") {
					continue
				}
				got, err := run(t.Context(), host, c.query)
				if text := ourAnswer(c.query, got, err); text != c.answer {
					t.Errorf("%s\ngot %v\n%swant\n%s", c.query, err, text, c.answer)
				}
			}
		})
	}
}

func TestWhatIsUnsupportedIsAnError(t *testing.T) {
	host := sample(t).host(t, 0)
	for query, message := range map[string]string{
		"SELECT BIT_OR(CAST(word AS BINARY)) FROM log": "binary strings",
		"SELECT RAND() r, (SELECT r) FROM report":      "is random",
		"SELECT SUM(1e308) FROM log":                   "out of range",
	} {
		if _, err := run(t.Context(), host, query); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%.80s: %v", query, err)
		}
	}
}

type testCase struct{ query, answer string }

func readCases(t *testing.T, path string) (cases []testCase) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(strings.ReplaceAll(string(text), "\r\n", "\n")) {
		if strings.HasPrefix(line, "\t") {
			cases[len(cases)-1].answer += line
		} else {
			cases = append(cases, testCase{query: strings.TrimSpace(line)})
		}
	}
	return cases
}

func recordCases(t *testing.T, server *mysqltest.Server, path string, cases []testCase) {
	var text strings.Builder
	for i, c := range cases {
		if !strings.HasPrefix(c.query, "--") {
			cases[i].answer = mysqlAnswer(t, server, c.query)
		}
		text.WriteString(c.query + "\n" + cases[i].answer)
	}
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
}

const refused = "\terror\n"

func mysqlAnswer(t *testing.T, server *mysqltest.Server, query string) string {
	values, err := mysqltest.TextRows(server.DB, query)
	if err != nil {
		t.Logf("%s: %v", query, err)
		return refused
	}
	rows, err := server.DB.Query(query)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	if err != nil {
		t.Fatal(err)
	}
	var heads []string
	for _, c := range columns {
		_, scale, _ := c.DecimalSize()
		heads = append(heads, head(c.Name(), strings.ToLower(c.DatabaseTypeName()), scale))
	}
	return answer(query, heads, values)
}

func ourAnswer(query string, r result, err error) string {
	if err != nil && !strings.Contains(err.Error(), "internal") {
		return refused
	}
	var heads []string
	for _, c := range r.columns {
		heads = append(heads, head(c.Name, c.Type.String(), int64(c.Type.Scale)))
	}
	return answer(query, heads, r.rows)
}

// head names a column and its family of types. MySQL's widths depend on its plan.
func head(name, typ string, scale int64) string {
	for _, family := range []string{"int", "decimal", "double", "json", "datetime"} {
		if strings.Contains(typ, family) && !strings.HasPrefix(typ, "enum") {
			if family == "decimal" {
				family += fmt.Sprint(scale)
			}
			return name + ": " + family
		}
	}
	return name + ": text"
}

// answer prints a result: sorted, unless the query ends in ORDER BY, and only the start and a digest of a long one.
func answer(query string, heads []string, rows [][]string) string {
	const shown = 6
	var lines []string
	for _, row := range rows {
		lines = append(lines, "\t"+strings.NewReplacer("\x00", `\0`, "\n", `\n`).Replace(strings.Join(row, " | "))+" |\n")
	}
	tail := query[max(strings.LastIndex(query, "ORDER BY"), 0):]
	if !strings.HasPrefix(tail, "ORDER BY") || strings.Count(tail, ")") > strings.Count(tail, "(") {
		slices.Sort(lines)
	}
	if len(lines) > shown+1 {
		lines = append(lines[:shown:shown], fmt.Sprintf("\t%d rows, digest %.6x\n", len(lines), sha256.Sum256([]byte(strings.Join(lines, "")))))
	}
	return "\t" + strings.Join(heads, " | ") + "\n" + strings.Join(lines, "")
}

// MySQL is no guide here: it evaluates RAND() again when it merges the derived table.
func TestHavingSeesTheRandomValueThatIsSelected(t *testing.T) {
	for _, clauses := range []string{"HAVING r < 10", "GROUP BY r HAVING r < 10"} {
		query := "SELECT COUNT(*) > 0, MAX(r) < 10 FROM (SELECT FLOOR(RAND() * 20) r FROM series " + clauses + ") d"
		if got, err := run(t.Context(), sample(t).host(t, 0), query); err != nil || fmt.Sprint(got.rows) != "[[1 1]]" {
			t.Errorf("%s: got %v, %v", query, got.rows, err)
		}
	}
}

func TestARandomCommonTableExpressionIsComputedOnce(t *testing.T) {
	const query = "WITH r AS (SELECT RAND() x) SELECT a.x = b.x FROM r a, r b"
	if got, err := run(t.Context(), sample(t).host(t, 0), query); err != nil || fmt.Sprint(got.rows) != "[[1]]" {
		t.Errorf("got %v, %v", got.rows, err)
	}
}

func TestFullJoinIsMySQLsLeftJoinAndTheRowsThatItMisses(t *testing.T) {
	const query = "SELECT r.id, l.id FROM report r FULL JOIN log l ON l.k = r.k AND l.id < 9"
	cases := readCases(t, "testdata/names.txt")
	at := slices.IndexFunc(cases, func(c testCase) bool { return strings.HasPrefix(c.query, strings.Replace(query, "FULL", "LEFT", 1)) })
	if got, err := run(t.Context(), sample(t).host(t, 0), query); ourAnswer(query, got, err) != cases[at].answer {
		t.Errorf("got %v, %v; want\n%s", got.rows, err, cases[at].answer)
	}
}
