package expr

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/regex"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// regexpSearch is the pattern and the subject of a REGEXP function. The subject is split at the position where the
// search starts, into skipped and text.
type regexpSearch struct {
	*regex.Pattern
	skipped, text string
}

// searching binds a REGEXP function. positionAt and optionsAt are the indexes of its optional arguments for the start
// position and the match type.
func (s callSite) searching(t sqltype.Type, positionAt, optionsAt int, find func(*rowArgs, regexpSearch) (sqltype.Value, error)) *Expr {
	c := s.collation(s.args[:2]...)
	if c.units() == octets {
		return s.refuse("Character set 'binary' cannot be used in %s: first CONVERT(… USING utf8mb4)", s.name)
	}
	defaults := ""
	if c.IgnoresCase() {
		defaults = "i"
	}
	return s.perRowWithState(t, func() rowFunc {
		var lastSource, lastOptions lastText
		var pattern *regex.Pattern
		var invalid error
		return func(v *rowArgs) (sqltype.Value, error) {
			text, source, options := v.text(0), v.text(1), ""
			if optionsAt < v.count() {
				options = v.text(optionsAt)
			}
			if newSource, newOptions := lastSource.changes(source), lastOptions.changes(options); newSource || newOptions {
				pattern, invalid = compilePattern(v.env.Context, strings.Clone(source), defaults+strings.Clone(options))
			}
			if invalid == nil && c.Guessed() && !strings.ContainsAny(options, "ci") && (hasCapital(text) || hasCapital(source)) {
				if err := c.Rely(); err != nil {
					return sqltype.NullValue, err
				}
			}
			position := v.clampedIntOr(positionAt, 1)
			switch {
			case invalid != nil:
				return sqltype.NullValue, invalid
			case pattern.HasBoundary() && !charset.IsASCII(bytesOf(text)):
				return sqltype.NullValue, fmt.Errorf(`\b and \B are supported only on ASCII text: write (^|\W) or (\W|$) in '%s'`, source)
			case position < 1 || position > 1 && position > characters.count(text)+1:
				return sqltype.NullValue, errors.New("Index out of bounds in regular expression search")
			}
			at := characters.offset(text, position-1)
			return find(v, regexpSearch{pattern, text[:at], text[at:]})
		}
	})
}

// compilePattern compiles a regular expression. Go's compiler cannot be interrupted, so a long pattern is compiled in a
// goroutine that is abandoned if the context ends.
func compilePattern(ctx context.Context, source, options string) (*regex.Pattern, error) {
	const short = 256
	if len(source) <= short {
		return regex.Compile(source, options)
	}
	var pattern *regex.Pattern
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		pattern, err = regex.Compile(source, options)
	}()
	select {
	case <-done:
		return pattern, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// hasCapital tells whether a text has a capital letter, without which ignoring case cannot change a match.
func hasCapital(text string) bool { return strings.ContainsFunc(text, unicode.IsUpper) }

// occurrence returns the nth match, or nil.
func (f regexpSearch) occurrence(v *rowArgs, n int) (regex.Match, error) {
	for match, err := range f.All(&v.check, f.text) {
		if n--; n <= 0 || err != nil {
			return match, err
		}
	}
	return nil, nil
}

func regexpLike(s callSite) *Expr {
	return s.searching(sqltype.Boolean, 3, 2, func(v *rowArgs, f regexpSearch) (sqltype.Value, error) {
		return sqltype.BoolValue(f.Matches(&v.check, f.text)), nil
	})
}

func regexpInstr(s callSite) *Expr {
	return s.searching(sqltype.Int64, 2, 5, func(v *rowArgs, f regexpSearch) (sqltype.Value, error) {
		end := v.clampedIntOr(4, 0)
		if end != 0 && end != 1 {
			return sqltype.NullValue, errors.New("Incorrect arguments to regexp_instr: return_option must be 1 or 0")
		}
		match, err := f.occurrence(v, v.clampedIntOr(3, 1))
		if match == nil {
			return countValue(0), err
		}
		return countValue(characters.count(f.skipped) + characters.count(f.text[:match[end]]) + 1), nil
	})
}

func regexpSubstr(s callSite) *Expr {
	return s.searching(s.collation(s.args[:2]...).textType(), 2, 4, func(v *rowArgs, f regexpSearch) (sqltype.Value, error) {
		match, err := f.occurrence(v, v.clampedIntOr(3, 1))
		if match == nil {
			return sqltype.NullValue, err
		}
		return sqltype.TextValue(f.Group(f.text, match, 0)), nil
	})
}

func regexpReplace(s callSite) *Expr {
	t := s.collation(s.args[:2]...).textType()
	return s.amplifyingUnless(s.isShort(2)).searching(t, 3, 5, func(v *rowArgs, f regexpSearch) (sqltype.Value, error) {
		replacement, only, count := v.text(2), v.clampedIntOr(4, 0), 0
		result, done := append(v.buffer(), f.skipped...), 0
		for match, err := range f.All(&v.check, f.text) {
			if count++; err == nil && (count < only || f.text == "") {
				continue
			}
			if err == nil {
				result, err = f.expand(append(result, f.text[done:match[0]]...), replacement, match)
			}
			if err != nil || len(result) > MaxResult {
				return tooLong, err
			}
			if done = match[1]; only != 0 || v.check.Stopped(len(replacement)) {
				break
			}
		}
		return v.built(append(result, f.text[done:]...)), nil
	})
}

// expand appends the replacement for a match. In it, $1 stands for a group, and a backslash escapes the next character.
func (f regexpSearch) expand(dst []byte, replacement string, match regex.Match) ([]byte, error) {
	isDigit := func(i int) bool { return i < len(replacement) && replacement[i]-'0' < 10 }
	for i := 0; i < len(replacement) && len(dst) <= MaxResult; i++ {
		switch c := replacement[i]; c {
		case '\\':
			if i++; i < len(replacement) {
				dst = append(dst, replacement[i])
			}
		case '$':
			group := -1
			for isDigit(i+1) && max(group, 0)*10+int(replacement[i+1]-'0') < f.Groups() {
				i++
				group = max(group, 0)*10 + int(replacement[i]-'0')
			}
			if group < 0 {
				return nil, fmt.Errorf(`Invalid capture group in the replacement '%s': write \\$ for a dollar sign`, replacement)
			}
			dst = append(dst, f.Group(f.text, match, group)...)
		default:
			dst = append(dst, c)
		}
	}
	return dst, nil
}
