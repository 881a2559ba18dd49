package row_test

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// describe gives a line for each change: kind, images, key and changed columns.
func describe(t *testing.T, events []logged) (lines []string) {
	eachChange(t, events, func(e *row.Event, change *row.Change) {
		line := e.Kind.String()
		for _, image := range []*row.Image{&change.Before, &change.After} {
			if image.Exists() {
				line += " " + imageJSON(t, image)
			}
		}
		key, err := change.AppendPrimaryKey(nil, nil)
		check(t, err)
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s key %s %s", line, key, change.AppendChangedColumns(nil))))
	})
	return lines
}

func expectLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func testPartialImages(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "CREATE TABLE m (col_1 INT DEFAULT 7, col_2 INT DEFAULT 8, col_3 TEXT, col_4 INT, PRIMARY KEY (col_2, col_1))")
	events := readLog(t, logOf(t, server,
		"SET binlog_row_image = MINIMAL", "INSERT INTO m VALUES ()", "UPDATE m SET col_1 = 1, col_3 = 'x'", "UPDATE m SET col_3 = NULL",
		"SET binlog_row_image = NOBLOB", "UPDATE m SET col_4 = 4",
		"SET binlog_row_image = MINIMAL", "DELETE FROM m", "SET binlog_row_image = FULL"))
	for i, e := range events {
		if !e.table.Named {
			events[i].table = e.table.WithColumns(e.table.Columns, []int{1, 0})
		}
	}
	expectLines(t, describe(t, events), `INSERT {} key`,
		`UPDATE {"col_1": 7, "col_2": 8} {"col_1": 1, "col_3": "x"} key [8, 1] ["col_1", "col_3"]`,
		`UPDATE {"col_1": 1, "col_2": 8} {"col_3": null} key [8, 1] ["col_3"]`,
		`UPDATE {"col_1": 1, "col_2": 8, "col_4": null} {"col_1": 1, "col_2": 8, "col_4": 4} key [8, 1] ["col_4"]`,
		`DELETE {"col_1": 1, "col_2": 8} key [8, 1]`)
}

func testPartitions(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "CREATE TABLE p (n INT) PARTITION BY HASH (n) PARTITIONS 3")
	var got []string
	events := readLog(t, logOf(t, server, "INSERT INTO p VALUES (0), (2)", "UPDATE p SET n = 1 WHERE n = 2", "DELETE FROM p WHERE n = 1"))
	eachChange(t, events, func(e *row.Event, _ *row.Change) { got = append(got, fmt.Sprint(e.Source, e.Partition)) })
	if server.Version == mysqltest.MySQL57 || server.Version == mysqltest.MariaDB {
		expectLines(t, got, "-1 -1", "-1 -1", "-1 -1", "-1 -1")
	} else {
		expectLines(t, got, "-1 0", "-1 2", "2 1", "-1 1")
	}
}

// uncertain lists the columns whose cells are.
func uncertain(image *row.Image) (columns []int) {
	for i := 0; image.Exists() && i < len(image.Table().Columns); i++ {
		if cell, state := image.Cell(i); state == row.Present && image.Table().Columns[i].Uncertain(cell) {
			columns = append(columns, i)
		}
	}
	return columns
}

func testUncertain(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "CREATE TABLE u (n TINYINT UNSIGNED, s VARCHAR(9) CHARSET latin1, e ENUM('a', 'b'))")
	var got []string
	events := readLog(t, logOf(t, server, "INSERT INTO u VALUES (127, 'a', 'b'), (255, 'a', 'a'), (1, 'é', 'a'), (1, 0xC3A9, 'a')"))
	eachChange(t, events, func(_ *row.Event, change *row.Change) {
		got = append(got, fmt.Sprint(uncertain(&change.After), " ", imageJSON(t, &change.After)))
	})
	expectLines(t, got, `[2] {"col_1": 127, "col_2": "a", "col_3": 2}`, `[0 2] {"col_1": -1, "col_2": "a", "col_3": 1}`,
		`[1 2] {"col_1": 1, "col_2": "0xE9", "col_3": 1}`, `[1 2] {"col_1": 1, "col_2": "é", "col_3": 1}`)
}

func testPartialJSON(t *testing.T, server *mysqltest.Server) {
	const document = `JSON_OBJECT('a', JSON_ARRAY(1, JSON_OBJECT('a', 'text', 'b', JSON_ARRAY(1, 2)), 'three'), 'x y', JSON_OBJECT('é', 1.50), 'b', 5, 'pad', REPEAT('p', %d))`
	server.Exec(t, "CREATE TABLE j (n INT, a JSON, b JSON, c JSON)", fmt.Sprintf("INSERT INTO j VALUES (0, "+document+", "+document+", NULL)", 500, 66000),
		"SET binlog_row_value_options = PARTIAL_JSON")
	defer server.Exec(t, "SET binlog_row_value_options = ''")
	r := rand.New(rand.NewPCG(3, 4))
	edit := func(column string) string {
		for range r.IntN(4) {
			path := "'$" + pick(r, `.a|.a|.a[1]|.a[1].b|."x y"|.b|.é`) +
				pick(r, `|[0]|[1]|[9]|[last]|[last-1]|[last-9]|.a|.b|."p.q"|."\\"\\n"|[0][0]`) + "'"
			if function := pick(r, "SET|SET|REPLACE|REMOVE"); function == "REMOVE" {
				column = "JSON_REMOVE(" + column + ", " + strings.Replace(path, "'$.a'", "'$.b'", 1) + ")"
			} else {
				column = "JSON_" + function + "(" + column + ", " + path + ", " + randomJSON(r, r.IntN(3)) + ")"
			}
		}
		return column
	}
	var updates []string
	for range 300 {
		updates = append(updates, "UPDATE j SET n = n + 1, a = "+edit("a")+", b = "+edit("b")+", c = "+edit("c"),
			`INSERT INTO seen SELECT n, CRC32(CONCAT('{"n": ', n, ', "a": ', a, ', "b": ', b, ', "c": null}')), a, CRC32(b) FROM j`)
	}
	server.Exec(t, "CREATE TEMPORARY TABLE seen (n INT PRIMARY KEY, image TEXT, a LONGTEXT, b TEXT)")
	events := readLog(t, logOf(t, server, strings.Join(updates, ";")))
	want := server.Rows(t, "SELECT image, a, a <> LAG(a) OVER w, b <> LAG(b) OVER w FROM seen WINDOW w AS (ORDER BY n) ORDER BY n")
	eachChange(t, events, func(_ *row.Event, change *row.Change) {
		image := imageJSON(t, change.After.Clone())
		if fmt.Sprint(crc32.ChecksumIEEE([]byte(image))) != want[0][0] {
			t.Fatalf("got %.2000s\nwant a = %s", image, want[0][1])
		}
		if want[0][2] != "NULL" && (change.Changed(1) != (want[0][2] == "1") || change.Changed(2) != (want[0][3] == "1")) {
			t.Errorf("changed %s, want %v", change.AppendChangedColumns(nil), want[0][2:])
		}
		want = want[1:]
	})
	if partial := slices.DeleteFunc(events, func(l logged) bool { return l.eventType != 39 }); len(want) > 0 || len(partial) < 200 {
		t.Errorf("%d rows are missing, and %d events are partial", len(want), len(partial))
	}
}

func testBareDiffs(t *testing.T, server *mysqltest.Server) {
	server.Exec(t, "CREATE TABLE b (id INT PRIMARY KEY, skipped JSON, doc JSON)",
		`INSERT INTO b VALUES (1, '1', JSON_OBJECT('a', 1, 'b', 2, 'pad', REPEAT('p', 200)))`)
	events := readLog(t, logOf(t, server, "SET binlog_row_value_options = PARTIAL_JSON, binlog_row_image = MINIMAL",
		`UPDATE b SET doc = JSON_REMOVE(JSON_SET(doc, '$.a', 'x', '$.c', JSON_ARRAY(1.0)), '$.b')`,
		`UPDATE b SET id = 2, doc = JSON_SET(doc, '$.a', 'x')`,
		"SET binlog_row_value_options = '', binlog_row_image = FULL"))
	expectLines(t, describe(t, events),
		`UPDATE {"id": 1} {"doc": {"$diffs": [{"op": "replace", "path": "$.a", "value": "x"}, `+
			`{"op": "insert", "path": "$.c", "value": [1.0]}, {"op": "remove", "path": "$.b"}]}} key [1] ["doc"]`,
		`UPDATE {"id": 1} {"id": 2, "doc": {"$diffs": []}} key [2] ["id"]`)
}

func testFunctionalIndexes(t *testing.T, server *mysqltest.Server) {
	keys := "KEY ((n + 1)), KEY ((CONCAT(s, 'x')))"
	for _, element := range list("UNSIGNED|CHAR(10)|DECIMAL(5,2)|DATETIME(3)|DATE|TIME") {
		keys += fmt.Sprintf(", KEY ((CAST(j->'$.%.4s' AS %s ARRAY)))", element, element)
	}
	server.Exec(t, "CREATE TABLE f (n INT UNSIGNED, s VARCHAR(5) CHARSET latin1, j JSON, "+keys+")")
	events := readLog(t, logOf(t, server, `INSERT INTO f VALUES (4000000000, 'é', '{"CHAR": ["x"], "UNSI": [1, 2]}')`,
		"SET binlog_row_value_options = PARTIAL_JSON", "UPDATE f SET j = JSON_SET(j, '$.UNSI[0]', 5)", "SET binlog_row_value_options = ''"))
	var got []string
	eachChange(t, events, func(_ *row.Event, change *row.Change) { got = append(got, imageJSON(t, &change.After)) })
	expectLines(t, got, `{"n": 4000000000, "s": "é", "j": {"CHAR": ["x"], "UNSI": [1, 2]}}`, `{"n": 4000000000, "s": "é", "j": {"CHAR": ["x"], "UNSI": [5, 2]}}`)
}
