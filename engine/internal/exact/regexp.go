package exact

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/charset"
)

// pattern is one of MySQL's (ICU's) regular expressions, run by Go's package,
// which takes linear time and so has no backreferences or lookaround.
type pattern struct {
	*regexp.Regexp
	// groups are the numbers, in Go's expression, of the user's groups.
	groups []int
	// ends are groups that mark where a $ matched before a final newline.
	ends []int
	// boundary is set for \b and \B, which in Go know only ASCII letters.
	boundary bool
	err      error
}

const endGroup = "matchEnd__"

// unicodeClass gives what ICU means by a class that in Go is ASCII, to go within brackets.
func unicodeClass(name string) string {
	switch name {
	case `\w`, "[:word:]":
		return `\pL\pM\p{Nd}\p{Pc}`
	case `\d`, "[:digit:]":
		return `\p{Nd}`
	case `\s`, "[:space:]":
		return `\t\n\v\f\r\x{85}\pZ`
	case "[:alpha:]":
		return `\pL`
	case "[:alnum:]":
		return `\pL\p{Nd}`
	case "[:upper:]":
		return `\p{Lu}`
	case "[:lower:]":
		return `\p{Ll}`
	case "[:punct:]":
		return `\pP`
	}
	return ""
}

func compilePattern(text, options string) (p pattern) {
	if unknown := strings.Trim(options, "cimnu"); unknown != "" {
		return pattern{err: fmt.Errorf("Invalid match mode flag in regular expression: '%s'", unknown)}
	}
	flags := ""
	if strings.LastIndex(options, "i") > strings.LastIndex(options, "c") {
		flags += "(?i)"
	}
	multiline, dotAll := strings.Contains(options, "m"), strings.Contains(options, "n")
	if multiline {
		flags += "(?m)"
	}
	if dotAll {
		flags += "(?s)"
	}
	translated, err := p.translate(text, multiline || strings.Contains(text, "(?m"), dotAll || strings.Contains(text, "(?s") || strings.Contains(options, "u"))
	if err == nil {
		p.Regexp, err = regexp.Compile(flags + translated)
	}
	if err != nil {
		return pattern{err: fmt.Errorf("Illegal or unsupported regular expression '%s' (there are no backreferences or lookaround): %w", text, err)}
	}
	for i, name := range p.SubexpNames() {
		if name == endGroup {
			p.ends = append(p.ends, i)
		} else {
			p.groups = append(p.groups, i)
		}
	}
	return p
}

func (p *pattern) translate(text string, keepDollar, keepDot bool) (string, error) {
	if text == "" {
		return "", errors.New("it is empty")
	}
	var out strings.Builder
	inBrackets := false
	for text != "" {
		token := text[:1]
		if end := strings.Index(text[:min(len(text), 12)], ":]"); strings.HasPrefix(text, "[:") && end > 1 {
			token = text[:end+2]
		} else if token == `\` && len(text) > 1 {
			token = text[:2]
		}
		text = text[len(token):]
		class, opposite := unicodeClass(token), unicodeClass(strings.ToLower(token))
		switch {
		case class != "" && inBrackets:
			token = class
		case class != "":
			token = "[" + class + "]"
		case inBrackets && (token == "[" || opposite != "" || token == "&" && strings.HasPrefix(text, "&")):
			return "", fmt.Errorf("%s within brackets", token)
		case opposite != "":
			token = "[^" + opposite + "]"
		case token == `\b` || token == `\B`:
			p.boundary = true
		case token == "[":
			// A bracket that comes first in a set is one of its members.
			first := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text, "^"), "]"))
			token, text, inBrackets = token+text[:first], text[first:], true
		case inBrackets:
			inBrackets = token != "]"
		case token == "$" && !keepDollar:
			token = `(?:(?P<` + endGroup + `>)(?:\r\n|\n|\r)?\z)`
		case token == "." && !keepDot:
			token = `[^\n\v\f\r\x{85}\x{2028}\x{2029}]`
		}
		out.WriteString(token)
	}
	return out.String(), nil
}

// find gives the first n matches (all for -1), as a start and an end for each group.
func (p pattern) find(text string, n int) [][]int {
	matches := p.FindAllStringSubmatchIndex(text, n)
	for _, match := range matches {
		for _, end := range p.ends {
			if at := match[2*end]; at >= 0 {
				for i := range match {
					match[i] = min(match[i], at)
				}
			}
		}
	}
	return matches
}

// search is a REGEXP function's subject, split where the search starts.
type search struct {
	pattern
	skipped, text string
}

// searching makes a REGEXP function's evaluator. positionAt and optionsAt are places of optional arguments.
func (s site) searching(positionAt, optionsAt int, compute func(values, search) (any, error)) evaluator {
	c := s.collation(s.args[:2]...)
	if c.units() == octets {
		s.refuse("Character set 'binary' cannot be used in %s: first CONVERT(… USING utf8mb4)", s.name)
	}
	defaults := ""
	if c.IgnoresCase() {
		defaults = "i"
	}
	var last lastCompiled[pattern]
	return s.strict(func(v values) (any, error) {
		text, source, options := v.text(0), v.text(1), defaults
		if optionsAt < v.count() {
			options += v.text(optionsAt)
		}
		p := last.get(source, options, func() pattern { return compilePattern(source, options) })
		if c.Guessed() && p.err == nil && !strings.ContainsAny(options[len(defaults):], "ci") && hasCase(text, source) {
			if err := c.Rely(); err != nil {
				return nil, err
			}
		}
		position := v.smallOr(positionAt, 1)
		switch {
		case p.err != nil:
			return nil, p.err
		case p.boundary && !charset.IsASCII([]byte(text)):
			return nil, fmt.Errorf(`\b and \B are supported only on ASCII text: write (^|\W) or (\W|$) in '%s'`, source)
		case position < 1 || position > 1 && position > characters.count(text)+1:
			return nil, errors.New("Index out of bounds in regular expression search")
		}
		at := characters.offset(text, position-1)
		return compute(v, search{p, text[:at], text[at:]})
	})
}

// occurrence is the nth match, or nil.
func (f search) occurrence(n int) []int {
	n = max(n, 1)
	if matches := f.find(f.text, n); len(matches) == n {
		return matches[n-1]
	}
	return nil
}

func regexpLike(s site) sql.Expression {
	return s.fold(s.node(types.Boolean, s.searching(3, 2, func(_ values, f search) (any, error) { return f.MatchString(f.text), nil })))
}

func regexpInstr(s site) sql.Expression {
	return s.fold(s.node(types.Int64, s.searching(2, 5, func(v values, f search) (any, error) {
		end := v.smallOr(4, 0)
		if end != 0 && end != 1 {
			return nil, errors.New("Incorrect arguments to regexp_instr: return_option must be 1 or 0")
		}
		match := f.occurrence(v.smallOr(3, 1))
		if match == nil {
			return int64(0), nil
		}
		return int64(characters.count(f.skipped) + characters.count(f.text[:match[end]]) + 1), nil
	})))
}

func regexpSubstr(s site) sql.Expression {
	return s.stringNode(s.collation(s.args[:2]...), s.searching(2, 4, func(v values, f search) (any, error) {
		if match := f.occurrence(v.smallOr(3, 1)); match != nil {
			return f.text[match[0]:match[1]], nil
		}
		return nil, nil
	}))
}

func regexpReplace(s site) sql.Expression {
	return s.stringNode(s.collation(s.args[:2]...), s.searching(3, 5, func(v values, f search) (any, error) {
		var matches [][]int
		if n := v.smallOr(4, 0); n == 0 && f.text != "" {
			matches = f.withEmptyMatches(f.find(f.text, -1))
		} else if match := f.occurrence(n); match != nil && f.text != "" {
			matches = [][]int{match}
		}
		out, done := []byte(f.skipped), 0
		for _, match := range matches {
			var err error
			if out, err = f.expand(append(out, f.text[done:match[0]]...), v.text(2), match); err != nil {
				return nil, err
			}
			if done = match[1]; len(out) > maxText {
				return tooLong{}, nil
			}
		}
		return string(append(out, f.text[done:]...)), nil
	}))
}

// withEmptyMatches adds those that follow a match at once, which ICU counts and Go leaves out.
func (f search) withEmptyMatches(matches [][]int) (all [][]int) {
	empty := f.find("", 1)
	if empty == nil || f.boundary || strings.Contains(strings.ReplaceAll(f.String(), "[^", ""), "^") || len(f.ends) > 0 {
		return matches
	}
	for i, match := range matches {
		all = append(all, match)
		if end := match[1]; end > match[0] && (i+1 == len(matches) || matches[i+1][0] > end) {
			all = append(all, slices.Repeat([]int{end}, len(match)))
		}
	}
	return all
}

// expand appends a replacement, in which $1 is a group and a backslash quotes.
func (f search) expand(out []byte, replacement string, match []int) ([]byte, error) {
	isDigit := func(i int) bool { return i < len(replacement) && replacement[i]-'0' < 10 }
	for i := 0; i < len(replacement) && len(out) <= maxText; i++ {
		switch c := replacement[i]; c {
		case '\\':
			if i++; i < len(replacement) {
				out = append(out, replacement[i])
			}
		case '$':
			group := -1
			for isDigit(i+1) && max(group, 0)*10+int(replacement[i+1]-'0') < len(f.groups) {
				i++
				group = max(group, 0)*10 + int(replacement[i]-'0')
			}
			if group < 0 {
				return nil, fmt.Errorf(`Invalid capture group in the replacement '%s': write \\$ for a dollar sign`, replacement)
			}
			if at := 2 * f.groups[group]; match[at] >= 0 {
				out = append(out, f.text[match[at]:match[at+1]]...)
			}
		default:
			out = append(out, c)
		}
	}
	return out, nil
}

// hasCase tells whether ignoring case could change a match: the pattern or text has a capital.
func hasCase(text, pattern string) bool {
	return strings.ContainsFunc(text, unicode.IsUpper) || strings.ContainsFunc(pattern, unicode.IsUpper)
}
