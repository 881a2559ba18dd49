// Package regex runs MySQL's regular expressions, which are ICU's, on Go's package. That takes
// linear time, and so has no backreferences or lookaround.
package regex

import (
	"fmt"
	"io"
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/interrupt"
)

// Pattern is a compiled expression. It is for one goroutine.
type Pattern struct {
	automaton *automaton
	source    string
	// atStart searches a whole text. within searches after a first character, which ^ and \b must see.
	atStart, within *regexp.Regexp
	// groups are the numbers, in Go's expression, of the user's groups, and ends those named endGroup.
	groups, ends []int
	boundary     bool
}

// Compile takes MySQL's letters for the options. Of c and i, the last counts.
func Compile(text, options string) (*Pattern, error) {
	if unknown := strings.Trim(options, "cimnu"); unknown != "" {
		return nil, fmt.Errorf("Invalid match mode flag in regular expression: '%s'", unknown)
	}
	p := &Pattern{}
	if strings.LastIndex(options, "i") > strings.LastIndex(options, "c") {
		p.source += "(?i)"
	}
	multiline, dotAll := strings.Contains(options, "m"), strings.Contains(options, "n")
	if multiline {
		p.source += "(?m)"
	}
	if dotAll {
		p.source += "(?s)"
	}
	translated, err := p.translate(text, multiline || strings.Contains(text, "(?m"), dotAll || strings.Contains(text, "(?s") || strings.Contains(options, "u"))
	if err == nil {
		err = p.compile(p.source + translated)
	}
	if err != nil {
		return nil, fmt.Errorf("Illegal or unsupported regular expression '%.200s' (there are no backreferences or lookaround): %w", text, err)
	}
	return p, nil
}

func (p *Pattern) compile(source string) error {
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return err
	}
	for i, name := range tree.CapNames() {
		if name == endGroup {
			p.ends = append(p.ends, i)
		} else {
			p.groups = append(p.groups, i)
		}
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return err
	}
	p.source, p.automaton = source, newAutomaton(program)
	return nil
}

// HasBoundary tells whether the expression has \b or \B, which in Go know only ASCII letters.
func (p *Pattern) HasBoundary() bool { return p.boundary }

// Groups counts the groups, with the whole match as group 0.
func (p *Pattern) Groups() int { return len(p.groups) }

// Matches is false once the check has stopped it.
func (p *Pattern) Matches(check *interrupt.Check, text string) bool {
	return p.automaton.matches(check, text)
}

// Match is a start and an end for each group of Go's expression.
type Match []int

// Group is the text of one of the user's groups.
func (p *Pattern) Group(text string, m Match, group int) string {
	if at := 2 * p.groups[group]; m[at] >= 0 {
		return text[m[at]:m[at+1]]
	}
	return ""
}

// All yields the matches in turn, until the check stops it. Unlike Go, ICU counts an empty match right after another.
func (p *Pattern) All(check *interrupt.Check, text string) iter.Seq2[Match, error] {
	return func(yield func(Match, error) bool) {
		if !p.Matches(check, text) {
			return
		}
		for from := 0; from <= len(text); {
			m, err := p.find(check, text, from)
			if m == nil && err == nil || !yield(m, err) || err != nil {
				return
			}
			if from = m[1]; m[0] == m[1] {
				_, size := utf8.DecodeRuneInString(text[from:])
				from += max(size, 1)
			}
		}
	}
}

func (p *Pattern) find(check *interrupt.Check, text string, from int) (m Match, err error) {
	compiled, source, start := &p.atStart, p.source, 0
	if from > 0 {
		_, size := utf8.DecodeLastRuneInString(text[:from])
		compiled, start = &p.within, from-size
	}
	if *compiled == nil {
		if from > 0 {
			source = `(?s:.)(` + p.closedSource() + `)`
		}
		if *compiled, err = regexp.Compile(source); err != nil {
			return nil, err
		}
	}
	if m = p.run(check, *compiled, text[start:]); m == nil || check.Err() != nil {
		return nil, nil
	}
	if from > 0 {
		m = m[2:]
	}
	for _, end := range p.ends {
		for i, at := 0, m[2*end]; at >= 0 && i < len(m); i++ {
			m[i] = min(m[i], at)
		}
	}
	for i := range m {
		if m[i] >= 0 {
			m[i] += start
		}
	}
	return m, nil
}

// closedSource can be put in parentheses, even if it ends within \Q.
func (p *Pattern) closedSource() string {
	if _, err := syntax.Parse(p.source+`\E`, syntax.Perl); err == nil {
		return p.source + `\E`
	}
	return p.source
}

// shortWork is the most steps that a search may take without a check.
const shortWork = 1 << 18

func (p *Pattern) run(check *interrupt.Check, compiled *regexp.Regexp, text string) Match {
	size := len(p.automaton.program.Inst)
	if len(text) > shortWork/size {
		return compiled.FindReaderSubmatchIndex(&checkedReader{text, check, size * len(p.groups)})
	}
	if check.Stopped(len(text) * size) {
		return nil
	}
	return compiled.FindStringSubmatchIndex(text)
}

// checkedReader ends early when the check stops it.
type checkedReader struct {
	rest  string
	check *interrupt.Check
	work  int
}

func (r *checkedReader) ReadRune() (rune, int, error) {
	if r.rest == "" || r.check.Stopped(r.work) {
		return 0, 0, io.EOF
	}
	character, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
	return character, size, nil
}
