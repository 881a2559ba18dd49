package split

import (
	"reflect"
	"strings"
	"testing"
)

func split(text string) (statements []Statement, line string) {
	var s Splitter
	for line := range strings.SplitSeq(text, "\n") {
		statements = append(statements, s.Add(line)...)
	}
	statements = append(statements, s.Finish()...)
	return statements, s.TakeLine()
}

func TestStatementsEndOnlyOutsideQuotesAndComments(t *testing.T) {
	for text, want := range map[string][]Statement{
		"a; b\\G\n\n c\\g d":           {{"a", 1, false}, {"b", 1, true}, {"c", 3, false}, {"d", 3, false}},
		`a ';\';'';' ";" ` + "`;\\`;b": {{`a ';\';'';' ";" ` + "`;\\`", 1, false}, {"b", 1, false}},
		"a -- it's;\n# ;\nb;":          {{"a \n\nb", 1, false}},
		"1--1;2":                       {{"1--1", 1, false}, {"2", 1, false}},
		"/* ;\n' */ a /*+ ; */;":       {{"a /*+ ; */", 2, false}},
		"/*!80000 a */;":               {{"/*!80000 a */", 1, false}},
		"a 'x\\\n;\ny'":                {{"a 'x\\\n;\ny'", 1, false}},
		"a\r\nb;\r\n":                  {{"a\r\nb", 1, false}},
		";; -- nothing\n/* at all */;": nil,
		"a 'open;":                     {{"a 'open;", 1, false}},
		"/* open; a;":                  {{"/*", 1, false}},
	} {
		if got, _ := split(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%q gives %+v, want %+v", text, got, want)
		}
	}
}

func TestOneLineKeepsTheMeaning(t *testing.T) {
	_, got := split("SELECT 'a  b\nc', -- why\n    2\n  FROM t\\G")
	if want := `SELECT 'a  b\nc', 2 FROM t\G`; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzOneLineHoldsAsManyStatements(f *testing.F) {
	f.Add("a 'x\\\n;' -- c\n/* d */ `e`\\G f")
	f.Fuzz(func(t *testing.T, text string) {
		statements, line := split(text)
		again, _ := split(line)
		if strings.Contains(line, "\n") || len(again) != len(statements) && strings.TrimSpace(text) == text {
			t.Errorf("%q gives %+v, but as %q gives %+v", text, statements, line, again)
		}
	})
}
