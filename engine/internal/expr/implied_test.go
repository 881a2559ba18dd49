package expr

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func meets(r Restriction, v sqltype.Value) bool {
	if v.IsNull() {
		return r.Null
	}
	ordered := func(a, b sqltype.Value, strictly bool) bool {
		if a.IsNull() || b.IsNull() {
			return true
		}
		sign, _ := r.Column.Type.Order()(a, b)
		return sign < 0 || sign == 0 && !strictly
	}
	return slices.ContainsFunc(r.Ranges, func(r scan.Range) bool { return ordered(r.Low, v, r.ExcludesLow) && ordered(v, r.High, r.ExcludesHigh) })
}

func TestEachRowThatAConditionKeepsMeetsWhatItImplies(t *testing.T) {
	for seed, zone := range []string{"UTC", "Europe/Paris", "-08:00"} {
		s := newSample(t, uint64(seed), zone, 150)
		batch := s.rows.Batch()
		for range 2500 {
			columns := []*Column{oneOf(s, s.columns...), oneOf(s, s.columns...)}[:1+s.IntN(2)]
			condition := s.condition(s.IntN(3), columns)
			if condition == nil {
				continue
			}
			truths, err := condition.Compile(s.places).Eval(batch, batch.Rows)
			if err != nil {
				t.Fatalf("%s: %v", condition, err)
			}
			implied := s.env.Implied(condition)
			rejectsNull := condition.RejectsNull(func(c *Column) bool { return c == columns[0] })
			for _, row := range batch.Rows {
				if truths.Value(row).Word == 0 {
					continue
				}
				value := func(c *Column) sqltype.Value { return s.rows.Columns[s.places[c]].Value(row) }
				if implied != nil && !slices.ContainsFunc(implied, func(r Restriction) bool { return meets(r, value(r.Column)) }) {
					t.Fatalf("%s in %s keeps %s, but implies %s", condition, zone, Constant(columns[0].Type, value(columns[0])), describe(implied))
				}
				if rejectsNull && value(columns[0]).IsNull() {
					t.Fatalf("%s keeps a NULL %s", condition, columns[0].Name)
				}
			}
		}
	}
}

// describe shows TIMESTAMPs in UTC.
func describe(restrictions []Restriction) string {
	var parts []string
	for _, restriction := range restrictions {
		t := restriction.Column.Type
		parts = append(parts, restriction.Column.Name)
		if restriction.Null {
			parts = append(parts, "NULL")
		}
		for _, r := range restriction.Ranges {
			parts = append(parts, fmt.Sprintf("%c%s,%s%c", "[("[bit(r.ExcludesLow)], t.Format(r.Low, nil), t.Format(r.High, nil), "])"[bit(r.ExcludesHigh)]))
		}
	}
	return strings.Join(parts, " ")
}

func TestConditionsImplyNarrowRanges(t *testing.T) {
	s := newSample(t, 1, "Europe/Paris", 0)
	for text, want := range map[string]string{
		"(between i 1.5 '7')":                      "i [2,7]",
		"(< 5 big)":                                "big (5,]",
		"(= big 1e3)":                              "big [1000,1000]",
		"(= u -1)":                                 "u",
		"(not (>= money 0.125))":                   "money [,0.12]",
		"(or (in i 1 2) (isnull i) (= s 'a'))":     "i NULL [1,1] [2,2] s [a,a]",
		"(and (> f 1) (= i 3))":                    "i [3,3]",
		"(in (row i s) (row 1 'a') (row 2 'b'))":   "i [1,1] [2,2]",
		"(= e 'NEW')":                              "e [new,new]",
		"(>= d '2024-01-31_12:00:00')":             "d (2024-01-31,]",
		"(< ts '2024-01-31_12:00:00')":             "ts [,2024-01-31 11:00:00)",
		"(= ts '2024-10-27_02:30:00')":             "ts [2024-10-26 00:30:00,2024-10-28 00:30:00]",
		"(or (= i 1) (= (+ i 1) 3))":               "",
		"(= s 12)":                                 "",
		"(> (date_format ts '%H') '2024-01-31_1')": "",
	} {
		if got := describe(s.env.Implied(s.parse(t, text))); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestValuesOfAJoinKeyRestrictItsColumn(t *testing.T) {
	s := newSample(t, 1, "UTC", 0)
	key, _, err := s.env.Comparable(s.column("i"), s.column("money"))
	if err != nil || key.Op != OpCall {
		t.Fatalf("got %v, %v", key, err)
	}
	r, ok := s.env.ImpliedByValues(key, []sqltype.Value{{Word: 300}, {Word: 350}, sqltype.NullValue})
	if !ok || describe([]Restriction{r}) != "i [3,3]" {
		t.Errorf("got %v, %v", r, ok)
	}
}

func TestOnlyStrictConditionsRejectNull(t *testing.T) {
	s := newSample(t, 1, "UTC", 0)
	for text, want := range map[string]bool{
		"(> (+ i 1) 5)": true, "(not (isnull i))": true, "(and (= f 1) (in i 1 2))": true, "(or (= i 1) (< i f))": true,
		"(or (= i 1) (= f 1))": false, "(<=> i f)": false, "(coalesce i 1)": false, "(isnull i)": false,
	} {
		if got := s.parse(t, text).RejectsNull(func(c *Column) bool { return c.Name == "i" }); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}
