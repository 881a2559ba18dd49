package split

import (
	"fmt"
	"strings"
	"testing"
)

// spelled gives each statement as line:text, and each command as line:name(argument).
func spelled(statements []Statement) string {
	var all []string
	for _, s := range statements {
		switch {
		case s.Command == Refused:
			s.Text = "refused"
		case s.Command != "":
			s.Text = fmt.Sprintf("%s(%s)", s.Command, s.Argument)
		case s.Vertical:
			s.Text += " vertically"
		}
		all = append(all, fmt.Sprintf("%d:%s", s.Line, s.Text))
	}
	return strings.Join(all, " | ")
}

func expectCuts(t *testing.T, cases map[string]string) {
	t.Helper()
	for text, want := range cases {
		if got := spelled(All(text)); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestStatementsEndOnlyOutsideQuotesAndComments(t *testing.T) {
	expectCuts(t, map[string]string{
		"a; b\\G\n\n c\\g d":           "1:a | 1:b vertically | 3:c | 3:d",
		`a ';\';'';' ";" ` + "`;\\`;b": `1:a ';\';'';' ";" ` + "`;\\` | 1:b",
		"a -- it's;\n# ;\nb;":          "1:a \n\nb",
		"1--1;2":                       "1:1--1 | 1:2",
		"/* ;\n' */ a /*+ ; */;":       "2:a /*+ ; */",
		"/*!80000 a */;":               "1:/*!80000 a */",
		"a 'x\\\n;\ny'":                "1:a 'x\\\n;\ny'",
		"a\r\nb;\r\n":                  "1:a\r\nb",
		";; -- nothing\n/* at all */;": "",
		"a 'open;":                     "1:a 'open;",
		"/* open; a;":                  "1:/*",
	})
}

func TestALongNameIsACommandOnlyWhereAStatementCouldBegin(t *testing.T) {
	expectCuts(t, map[string]string{
		"a\nstatus,\nsource x\nuse index (i)\nexit;":     "1:a\nstatus,\nsource x\nuse index (i)\nexit",
		"sources;user x;'\\q' /* \\q */ \\N":             "1:sources | 1:user x | 1:'\\q' /* \\q */ \\N",
		"a; STATUS; /* c */ source C:\\Games\\a.sql\r\n": "1:a | 1:status() | 1:source(C:\\Games\\a.sql)",
		"use my-shop\nuse `a``;b`\nuse\n\nc;":            "1:USE `my-shop` | 2:USE `a``;b` | 3:USE `c`",
		"pager awk '{a;b}';\nprompt a> \ntee 'a b'":      "1:pager(awk '{a;b}') | 2:prompt(a> ) | 3:tee(a b)",
		"delimiter ;;\na; b \\p\\G c;;":                  "2:print(a;\nb) | 2:a vertically | 2:b vertically | 2:c",
		"a \\z b;\nexit now\ndelimiter \\":               "1:refused | 2:refused | 3:refused",
	})
}

func FuzzEveryTextIsCut(f *testing.F) {
	f.Add("a 'x\\\n;' -- c\n/* d */ `e`\\G f \\d //\nuse \\u x\\")
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range All(text) {
			if s.Line < 1 || s.Line > strings.Count(text, "\n")+1 || s.Command == Refused && s.Argument == "" {
				t.Errorf("%q gives %+v", text, s)
			}
		}
	})
}
