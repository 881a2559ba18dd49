//go:build unix

package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestAnswersDifferByTheirValuesAndNotByTheirSpelling(t *testing.T) {
	for _, c := range []struct {
		ours, theirs string
		same         bool
	}{
		{"1.50\t2026-01-01 00:00:00.000000", "1.5\t2026-01-01 00:00:00+00", true},
		{"0.666667", "0.6666666666666666", true},
		{"1\n2", "2\n1", true},
		{"0.666666", "0.6666666666666666", false},
		{"0.67", "0.6666666666666666", false},
		{"10", "1", false},
		{"v1.10", "v1.1", false},
		{"a\tb\nc\td", "a\td\nc\tb", false},
		{"1\n1\n2", "1\n2\n2", false},
		{"1\n1", "1", false},
	} {
		for _, ordered := range []bool{false, true} {
			ours := digester{ordered: ordered}
			if err := ours.readOurs(strings.NewReader("header\n"+c.ours), nil); err != nil {
				t.Fatal(err)
			}
			theirs := digester{ordered: ordered, scales: ours.scales, round: true}
			if err := eachLine(strings.NewReader(c.theirs), theirs.add); err != nil {
				t.Fatal(err)
			}
			want := c.same && (!ordered || !strings.Contains(c.ours, "\n"))
			if same := ours.differs(theirs.answer) == nil; same != want {
				t.Errorf("%q and %q, ordered %t: same is %t", c.ours, c.theirs, ordered, same)
			}
		}
	}
}

func TestEachQueryHasANameOfItsOwn(t *testing.T) {
	questions, err := (&bench{only: regexp.MustCompile("")}).questions("analyst", "cliffs", "everyday")
	if err != nil || len(questions) == 0 {
		t.Fatal(questions, err)
	}
	seen := map[string]bool{}
	for _, q := range questions {
		if seen[q.String()] {
			t.Errorf("two are named %s", q)
		}
		seen[q.String()] = true
	}
}
