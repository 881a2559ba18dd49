package expr

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// textSample has columns of text and of JSON, which are named by pairs of words such as "note text".
func textSample(t testing.TB, columns string, rows int, row func(i int) []string) *sample {
	s := newSample(t, 1, "UTC", 0)
	s.columns, s.places = nil, map[*Column]int{}
	var types []sqltype.Type
	for pair := range slices.Chunk(strings.Fields(columns), 2) {
		column := &Column{Name: pair[0], Nullable: true, Type: map[string]sqltype.Type{"text": sqltype.LongText, "name": sqltype.Text, "json": sqltype.JSON}[pair[1]]}
		s.columns, s.places[column], types = append(s.columns, column), len(types), append(types, column.Type)
	}
	s.rows = vector.NewBuffer(types)
	for i := range rows {
		var values []sqltype.Value
		for _, text := range row(i) {
			values = append(values, sqltype.TextValue(text))
		}
		s.rows.AppendRow(values)
	}
	return s
}

// orders is like the benchmark's logs.
func orders(t testing.TB) *sample {
	return textSample(t, "note text code name attrs json changed json image json", sampleRows, func(i int) []string {
		code := fmt.Sprintf("%x", md5.Sum(fmt.Append(nil, i)))
		note := "ordre " + code + " für Kunde"
		attrs := fmt.Sprintf(`{"gift": %v, "items": %d, "channel": %q}`, i%5 == 0, i%9, []string{"web", "app", "store"}[i%3])
		return []string{note, code, attrs, `["status", "amount", "updated_at"]`, fmt.Sprintf(`{"id": %d, "placed_on": "2026-01-01", "customer_id": %d, `+
			`"status": "paid", "amount": %d.50, "note": %q, "attrs": %s, "updated_at": "2026-01-01 00:00:00.000000"}`, i*977, i*31, i, note, attrs)}
	})
}

var everydayText = []string{
	"(like note '%abc1%')", "(like note 'ordre_ab%')", "(like note '%kunde')", "(like note '%fur%')", "(like note '%a%b%c%1%')", "(like code '%abc1%')",
	"(like image '%c4ca4238a0b9%')", "(like note code)", "(= note 'ordre_c4ca')", "(= code 'c4ca')", "(< note 'ordre_8')",
	"(concat note '-' code)", "(concat_ws '-' note code)", "(substring note 7 32)", "(left note 8)", "(right note 5)", "(length note)", "(char_length note)",
	"(lower note)", "(locate 'abc1' note)", "(replace note 'ordre' 'order')", "(substring_index note '_' 2)", "(md5 note)", "(hex code)", "(lpad code 40 '0')",
	"(regexp_like note 'abc[0-9]+')", "(regexp_like note '^ordre_[0-9]')",
	"(-> attrs '$.channel')", "(->> attrs '$.channel')", "(->> image '$.attrs.items')", `(json_contains changed '"amount"')`, `(json_contains image '{"status":"paid"}')`,
	"(json_length changed)", "(json_length image)", "(json_keys image)", "(json_contains_path image 'one' '$.note')", "(json_search image 'one' '%c4ca4238a0b9%')",
	"(json_remove image '$.note')", "(json_set image '$.attrs.items' 1)", "(json_merge_patch image attrs)", "(json_object 'n' note 'a' attrs)", "(json_array note 1.5e0)",
	"(json_value image '$.status')", `(json_overlaps changed '["amount","id"]')`, "(= attrs image)",
}

func TestTextFunctionsDoNotAllocateForEachRow(t *testing.T) {
	orders(t).checkAllocations(t, everydayText)
}

func BenchmarkEverydayText(b *testing.B) { orders(b).benchmark(b, everydayText) }

func TestTextLoopsGiveWhatTheFunctionsOfOneRowGive(t *testing.T) {
	random := newSample(t, 1, "UTC", 0)
	s := textSample(t, "note text code name", 300, func(int) []string {
		part := func() string { return oneOf(random, "", "a", "A", "ä", "ab", " ", "für", "一", "a longer text") }
		return []string{part() + part() + part(), part() + part()}
	})
	for _, call := range []string{
		"(like @ '%ab%')", "(like @ 'a%')", "(= @ 'aa')", "(< @ 'ab')", "(>= 'ab' @)", "(= @ (upper @))", "(length @)", "(char_length @)",
		"(left @ 2)", "(left @ -1)", "(right @ 3)", "(substring @ 2)", "(substring @ -2 1)", "(substring @ 0)", "(substring @ 9 2)", "(left @ (length @))",
	} {
		for _, subject := range []string{"note", "code", "(binary note)", "(nullif note 'a')"} {
			e, batch := s.parse(t, strings.ReplaceAll(call, "@", subject)), s.rows.Batch()
			got, errFast := e.Compile(s.places).Eval(batch, batch.Rows)
			want, errSlow := withoutLoops(e).Compile(s.places).Eval(batch, batch.Rows)
			if err := errors.Join(errFast, errSlow); err != nil {
				t.Fatal(err)
			}
			for _, row := range batch.Rows {
				if got.Value(row) != want.Value(row) {
					t.Fatalf("%s: row %d is %v, want %v", e, row, got.Value(row), want.Value(row))
				}
			}
		}
	}
}

// Each case would take from many seconds to hours if it did not look at the context.
func TestSlowSearchesStopWhenTheirContextEnds(t *testing.T) {
	nested := func(count int) string {
		elements := make([]string, count)
		for i := range elements {
			elements[i] = fmt.Sprintf(`{"a": %d}`, i)
		}
		return "[" + strings.Join(elements, ", ") + "]"
	}
	long := strings.Repeat("a", 2_000_000)
	for call, pattern := range map[string]string{
		"(like long pattern)":                   "%" + strings.Repeat("a_", 100_000) + "b%",
		"(locate pattern long)":                 long[:200_000] + "é",
		"(json_search quoted 'one' pattern)":    "%" + strings.Repeat("a_", 100_000) + "b%",
		"(regexp_like long pattern)":            strings.Repeat("a{1000}", 100) + "b",
		"(regexp_replace long pattern 'x')":     "a*b|a",
		"(regexp_instr long pattern 1 1000000)": "a*b|a",
		"(json_contains objects pattern)":       nested(100_000),
	} {
		s := textSample(t, "long text pattern text quoted json objects json", 1, func(int) []string {
			if strings.Contains(call, "objects") {
				return []string{"", pattern, "null", pattern}
			}
			return []string{long, pattern, string(jsontext.Quote(long)), "null"}
		})
		ctx := &endsAfterLooks{Context: t.Context(), left: 300}
		s.env.Context = ctx
		if _, err := s.parse(t, call).Compile(s.places).Eval(s.rows.Batch(), vector.All(1)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", call, err)
		}
	}
}

// endsAfterLooks is cancelled in the middle of the work, whatever the machine's speed.
type endsAfterLooks struct {
	context.Context
	left int
}

func (c *endsAfterLooks) Err() error {
	if c.left--; c.left < 0 {
		return context.Canceled
	}
	return nil
}

// A search that compared the needle anew at each place would look at the context millions of times.
func TestSearchesForLongNeedlesAreLinear(t *testing.T) {
	const period = "abcdefghijklmnop"
	text, needle := strings.Repeat(period, 60_000), strings.Repeat(period, 6000)+"!"
	s := textSample(t, "long text needle text", 1, func(int) []string { return []string{text + "!", needle} })
	before := int64(len(text) + 1 - len(needle))
	for call, want := range map[string]int64{
		"(like long (concat '%' needle '%'))":      1,
		"(locate needle long)":                     before + 1,
		"(length (replace long needle ''))":        before,
		"(length (substring_index long needle 1))": before,
	} {
		s.env.Context = &endsAfterLooks{Context: t.Context(), left: 1000}
		if got, err := s.parse(t, call).Compile(s.places).Eval(s.rows.Batch(), vector.All(1)); err != nil || got.Words[0] != want {
			t.Errorf("%s: got %.80v, %v", call, got, err)
		}
	}
}

func TestPlainPathsOfColumnsAreRecognised(t *testing.T) {
	s := orders(t)
	steps := []jsontext.Step{{Member: "a", Index: -1}, {Member: "b c", Index: -1}, {Index: 2}}
	for call, wantUnquoted := range map[string]bool{`(-> image @)`: false, `(->> image @)`: true, `(json_unquote (json_extract image @))`: true} {
		column, path, unquoted, ok := s.parse(t, strings.ReplaceAll(call, "@", `'$.a."b_c"[2]'`)).Member()
		if !ok || column.Name != "image" || unquoted != wantUnquoted || !slices.Equal(path, steps) {
			t.Errorf("%s: got %v, %v, %v", call, path, unquoted, ok)
		}
	}
	for _, call := range []string{
		"(-> image '$.*')", "(-> image '$[last]')", "(-> image '$**.a')", "(json_extract image '$.a' '$.b')", "(-> image note)", "(-> image NULL)",
		"(-> note '$.a')", "(-> (-> image '$.a') '$.b')", "(json_unquote image)", "image",
	} {
		if _, _, _, ok := s.parse(t, call).Member(); ok {
			t.Errorf("%s was taken for a member of a column", call)
		}
	}
}

func TestOnlyUnboundedGrowthAmplifies(t *testing.T) {
	s := orders(t)
	for call, want := range map[string]bool{
		"(repeat note 3)": false, "(repeat note 100000)": true, "(repeat 'x' (length note))": true, "(space (length note))": true,
		"(lpad note 60 '0')": false, "(rpad note (length code) '0')": true, "(replace note 'a' 'bb')": false, "(replace note 'a' code)": true,
		"(regexp_replace note 'a' code)": true, "(uncompress note)": true, "(concat note code)": false,
	} {
		if got := s.parse(t, call).Amplifies; got != want {
			t.Errorf("%s: got %v", call, got)
		}
	}
}
