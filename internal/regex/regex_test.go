package regex

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/interrupt"
)

func joined(random *rand.Rand, most int, parts []string) (text string) {
	for range 1 + random.IntN(most) {
		text += parts[random.IntN(len(parts))]
	}
	return text
}

// What ICU does otherwise than Go is among the recorded cases of the SQL functions.
func TestSearchesAgreeWithGos(t *testing.T) {
	random, check := rand.New(rand.NewPCG(1, 1)), interrupt.On(t.Context())
	signs := strings.Fields(`a a b K é . ^ $ \b \B * + ? | (a|b) (é*) [^a] {2} \n \z`)
	for i := range 3000 {
		p, err := Compile(joined(random, 6, signs), []string{"", "i", "m", "n"}[i%4])
		if err != nil {
			continue
		}
		plain := regexp.MustCompile(p.source)
		for n := range 10 {
			text := joined(random, 8, []string{"", "a", "b", "A", "k", "É", "é", " ", "\n"})
			if n == 0 && i%500 == 0 {
				text += strings.Repeat("-", shortWork/3) + text
			}
			if got := p.Matches(&check, text); got != plain.MatchString(text) {
				t.Fatalf("%q in %.40q: got %v", p.source, text, got)
			}
			var got, want [][]int
			for m := range p.All(&check, text) {
				if m[0] < m[1] {
					got = append(got, m)
				}
			}
			want = slices.DeleteFunc(plain.FindAllStringSubmatchIndex(text, -1), func(m []int) bool { return m[0] == m[1] })
			if len(p.ends) == 0 && !slices.EqualFunc(got, want, slices.Equal) {
				t.Fatalf("%q in %.40q: got %v, want %v", p.source, text, got, want)
			}
		}
	}
}

func TestAnAutomatonOfManyStatesStaysSmall(t *testing.T) {
	random, check := rand.New(rand.NewPCG(2, 2)), interrupt.On(t.Context())
	p, err := Compile("a[ab]{20}c", "")
	if err != nil {
		t.Fatal(err)
	}
	text := make([]byte, 10000)
	for i := range text {
		text[i] = "ab"[random.IntN(2)]
	}
	ending := strings.Repeat("b", 20) + "c"
	if !p.Matches(&check, string(text)+"a"+ending) || p.Matches(&check, string(text)+"b"+ending) || len(p.automaton.states) > 3000 {
		t.Errorf("a wrong answer, or %d states", len(p.automaton.states))
	}
}
