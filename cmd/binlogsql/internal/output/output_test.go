package output

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// numbers is a table n(i) of 0 to 29,999, in order.
const numbers = `WITH RECURSIVE d(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM d WHERE i < 299),
	n(i) AS (SELECT a.i * 100 + b.i AS i FROM d a, d b WHERE b.i < 100 ORDER BY 1) `

func tryPrint(t *testing.T, p Printer, query string, args ...any) (string, error) {
	t.Helper()
	e := enginetest.Logs(t, "../../../../examples/employees")
	rows, err := e.Query(t.Context(), query, args...)
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	var out bytes.Buffer
	p.To = &out
	_, err = p.Print(rows)
	return out.String(), err
}

func printed(t *testing.T, p Printer, query string, args ...any) string {
	t.Helper()
	text, err := tryPrint(t, p, query, args...)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

const awkward = "a\"b\\c,\n\t\x00\x1b[2J\u009b\u202e\u2028日本😀"

func TestJSONLinesReadBackExactly(t *testing.T) {
	for _, width := range []int{0, 80} {
		line := printed(t, Printer{Format: JSONL, Width: width}, `SELECT ? AS s, 18446744073709551615 AS n, 1.50 AS n,
			NULL AS n_2, X'00FF' AS b, JSON_OBJECT('k', JSON_ARRAY(1, ?)) AS j, DATE('2020-01-02') AS "d""" `, awkward, awkward)
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber()
		var got map[string]any
		if err := decoder.Decode(&got); err != nil || strings.Count(line, "\n") != 1 {
			t.Fatalf("%q: %v", line, err)
		}
		want := map[string]any{
			"s": awkward, "n": json.Number("18446744073709551615"), "n_3": json.Number("1.50"), "n_2": nil, "b": "0x00FF",
			"j": map[string]any{"k": []any{json.Number("1"), awkward}}, `d"`: "2020-01-02",
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// Text is searched a word at a time, so each byte is tried at each place of each length.
func TestEveryByteThatNeedsItIsEscapedWhereverItStands(t *testing.T) {
	tsv := strings.NewReplacer("\\", `\\`, "\n", `\n`, "\t", `\t`, "\x00", `\0`)
	for length := 1; length <= 17; length++ {
		for place := range length {
			for b := range 256 {
				text := bytes.Repeat([]byte{'x'}, length)
				text[length-1] = '\x01'
				text[place] = byte(b)
				if got, want := string(appendTSV(nil, text)), tsv.Replace(string(text)); got != want {
					t.Fatalf("got %q, want %q", got, want)
				}
				if needsQuotes(text) != bytes.ContainsAny(text, "\",;\t\r\n") {
					t.Fatalf("%q: quoted is %v", text, needsQuotes(text))
				}
			}
		}
	}
}

func TestYearZeroIsAJSONNumber(t *testing.T) {
	format := jsonLines([]engine.Column{{Type: "year", Kind: engine.Number}})
	for text, want := range map[string]string{"0000": "0", "2020": "2020"} {
		if got := string(format.fields[0].Escape(nil, []byte(text))); got != want {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestCSVCellsAreNeverFormulas(t *testing.T) {
	for text, want := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-A1": "'-A1", "@SUM(A1)": "'@SUM(A1)", " \t=1": "' \t=1", "＝1": "'＝1",
		"-1+1": "'-1+1", "-12.50": "-12.50", "a=b": "a=b", "": "", awkward: awkward,
	} {
		out := printed(t, Printer{Format: CSV}, "SELECT ? AS `=name`, -1 AS n", text)
		got, err := csv.NewReader(strings.NewReader(out)).ReadAll()
		if err != nil || !reflect.DeepEqual(got, [][]string{{"'=name", "n"}, {want, "-1"}}) {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func TestCSVKeepsNullsEmptyStringsAndRowsApart(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT NULL AS a, '' AS b, 'x;=1' AS c, X'0A' AS d": "a,b,c,d\n,\"\",\"x;=1\",0x0A\n",
		"SELECT NULL AS a":                "a\n\"\"\n",
		"SELECT 1 AS a FROM dual WHERE 0": "a\n",
	} {
		if got := printed(t, Printer{Format: CSV}, query); got != want {
			t.Errorf("%s gives %q, want %q", query, got, want)
		}
	}
}

func TestNoFormatControlsATerminal(t *testing.T) {
	for _, format := range Formats() {
		out := printed(t, Printer{Format: Format(format), Width: 200}, "SELECT ? AS `\x1b]0;x\a`, X'1B9B'", awkward+"\r")
		if strings.ContainsAny(out, "\x00\a\r\x1b\u009b\u202e\u2028\ufffd") || !strings.Contains(out, `\u202E`) {
			t.Errorf("%s: %q", format, out)
		}
	}
}

func TestTableWrapsToTheScreenAndLosesNothing(t *testing.T) {
	text := strings.Repeat("日本語abce\u0301😀", 20)
	out := printed(t, Printer{Width: 50}, "SELECT 12345 AS n, ? AS s", text)
	lines := strings.Split(strings.TrimSpace(out), "\n")
	var joined string
	for i, line := range lines {
		if runewidth.StringWidth(line) != 50 {
			t.Fatalf("line %d does not fill the screen:\n%s", i, out)
		}
		if i > 2 && i < len(lines)-1 {
			joined += strings.TrimSpace(strings.Split(line, "|")[2])
		}
	}
	if joined != text {
		t.Errorf("the cell reads %q", joined)
	}
}

func TestTableTooWideForTheScreenTurnsVertical(t *testing.T) {
	const query = "SELECT NOW() > 0 AS first_long_column, 2 AS second_long_column, 'x\nsecond_long_column: 3' AS third_long_column"
	got := printed(t, Printer{Width: 40}, query)
	if want := printed(t, Printer{Format: Vertical}, query); got != want || strings.Count(got, "\nsecond_long_column:") != 1 {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestLongTableWidensWithANewHeader(t *testing.T) {
	out := printed(t, Printer{Format: Table}, numbers+"SELECT CONCAT('v', i) AS v FROM n")
	if headers, rows := strings.Count(out, "| v  "), strings.Count(out, "| v")-2; headers != 2 || rows != 30_000 {
		t.Errorf("%d headers, %d rows", headers, rows)
	}
}

func TestFailedQueryDoesNotLookWhole(t *testing.T) {
	failAt := func(row int) string {
		return numbers + fmt.Sprintf("SELECT i, 'some padding' AS p, CAST(IF(i = %d, '{', '1') AS JSON) AS j FROM n", row)
	}
	for _, name := range Formats() {
		p := Printer{Format: Format(name)}
		if out, err := tryPrint(t, p, failAt(0)); err == nil || out != "" {
			t.Errorf("%s, first row: %q, %v", name, out, err)
		}
		out, err := tryPrint(t, p, failAt(29_000))
		if err == nil || !strings.Contains(err.Error(), "not the whole result") {
			t.Errorf("%s, late row: %v", name, err)
		}
		if !strings.HasSuffix(out, "\n") || strings.HasSuffix(out, "-+\n") {
			t.Errorf("%s ends in %q", name, out[max(len(out)-40, 0):])
		}
	}
}

type channelWriter chan string

func (c channelWriter) Write(p []byte) (int, error) {
	c <- string(p)
	return len(p), nil
}

func TestLoneRowIsNotHeldBack(t *testing.T) {
	written := make(channelWriter)
	b := newBuffer(written)
	for _, row := range []string{"one\n", "two\n"} {
		_, _ = b.Write([]byte(row))
		select {
		case got := <-written:
			if got != row {
				t.Errorf("got %q", got)
			}
		case <-time.After(10 * time.Second):
			t.Fatal("the row never came")
		}
	}
}
