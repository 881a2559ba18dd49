package token

import (
	"strings"
	"testing"
)

func TestExpressionsSplitAsInMySQL(t *testing.T) {
	marks := map[Kind]string{Number: "#", Variable: "$"}
	for text, want := range map[string]string{
		"1.5e-3+.5-1.+1e5e":                   "#1.5e-3 + #.5 - #1. + #1e5 e",
		"1st 1e 0xyz 0x4g 0x4A 0b12 0b10":     "1st 1e 0xyz 0x4g #0x4A 0b12 #0b10",
		"t.1e5, t.5, t .5, x'41' b'1' ax'41'": "t . 1e5 , t . 5 , t #.5 , #x'41' #b'1' ax '41'",
		"@a.b:=@'c d'<=>@@session.`x`->>@":    "$@a.b := $@'c d' <=> $@@session.`x` ->> $@",
		"5--1 /*!80400 a */ /*!80401 b */ <":  "#5 - - #1 a <",
	} {
		var got []string
		for s := Scan(text, Dialect{Expressions: true, Version: 80400}); !s.Done(); s.Next() {
			got = append(got, marks[s.Kind]+s.Raw)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s\n got %s\nwant %s", text, strings.Join(got, " "), want)
		}
	}
}

func TestUnclosedQuotesAndCommentsAreFound(t *testing.T) {
	for text, want := range map[string]int{`a 'b\'`: 2, "a `b``": 2, "a /*/": 2, "a /*! b": 2, "a /**/ 'b' /*! c */": -1} {
		s := Scan(text, Dialect{})
		for !s.Done() {
			s.Next()
		}
		if got, _ := s.Unclosed(); got != want {
			t.Errorf("%s: got %d, want %d", text, got, want)
		}
	}
}
