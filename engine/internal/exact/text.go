package exact

import (
	"slices"
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// maxText is MySQL's default max_allowed_packet, which bounds a function's result.
const maxText = 64 << 20

// tooLong is what a string function returns in place of a result past maxText.
type tooLong struct{}

// units is what a string function counts.
type units bool

const characters, octets units = false, true

func (c collated) units() units { return units(c.IsBinary()) }

func (u units) count(text string) int {
	if u == octets {
		return len(text)
	}
	return utf8.RuneCountInString(text)
}

// offset is the byte at which the first n units end.
func (u units) offset(text string, n int) int {
	if n <= 0 || n >= len(text) || u == octets {
		return min(max(n, 0), len(text))
	}
	for at := range text {
		if n--; n < 0 {
			return at
		}
	}
	return len(text)
}

// ofText makes a function whose result has the collation of the arguments at the given places.
func ofText(compute func(v values, u units) any, places ...int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		var sources []sql.Expression
		for _, place := range places {
			sources = append(sources, s.args[place])
		}
		c := s.collation(sources...)
		s = s.encodedFor(c, places)
		u := c.units()
		return s.stringNode(c, s.strict(withStandIns(c, func(v values) (any, error) {
			result := compute(v, u)
			if text, ok := result.(string); ok && !c.Charset.IsUTF8() {
				return c.FromExact(text), nil
			}
			return result, nil
		})))
	}
}

// encodedFor turns text into its own character set's bytes where it meets a binary string.
// An ENUM or SET is text only at the given places: elsewhere it may be a count.
func (s site) encodedFor(c collated, places []int) site {
	for i, arg := range s.args {
		if c.units() == octets && (s.class(i) == sqltype.Chars || stringy(s.class(i)) && slices.Contains(places, i)) {
			s.args[i] = s.as(arg, c.textType())
		}
	}
	return s
}

func concat(s site) sql.Expression {
	return ofText(func(v values, _ units) any {
		var room [64]byte
		joined := room[:0]
		for i := range v.count() {
			if joined = append(joined, v.text(i)...); len(joined) > maxText {
				return tooLong{}
			}
		}
		return string(joined)
	}, s.everyPlace()...)(s)
}

func concatSeparated(s site) sql.Expression {
	c := s.collation(s.args...)
	for i, arg := range s.args {
		s.args[i] = s.as(arg, c.textType())
	}
	return s.stringNode(c, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		var parts []string
		size := 0
		for i, arg := range args {
			v, err := arg.Eval(ctx, row)
			if err != nil || v == nil && i == 0 {
				return nil, err
			}
			if v != nil {
				part, err := c.ToExact(types.LongText, v)
				if err != nil {
					return nil, err
				}
				parts = append(parts, part)
				size += len(parts[0]) + len(parts[len(parts)-1])
			}
			if size > maxText {
				return tooLong{}, nil
			}
		}
		return c.FromExact(strings.Join(parts[1:], parts[0])), nil
	})
}

func byteLength(s site) sql.Expression {
	encoding := s.encoding()
	return s.pure(types.Int64, func(v values) any { return int64(len(v.bytes(0, encoding))) })
}

func charLength(s site) sql.Expression {
	c := s.collationOf(s.args[0])
	return s.checked(types.Int64, withStandIns(c, func(v values) (any, error) { return int64(c.units().count(v.text(0))), nil }))
}

func left(v values, u units) any { return v.text(0)[:u.offset(v.text(0), v.small(1))] }

func right(v values, u units) any {
	text := v.text(0)
	return text[u.offset(text, u.count(text)-v.small(1)):]
}

func substring(v values, u units) any {
	text, start := v.text(0), v.small(1)
	if start < 0 {
		start += u.count(text) + 1
	}
	if start <= 0 {
		return ""
	}
	text = text[u.offset(text, start-1):]
	return text[:u.offset(text, v.smallOr(2, len(text)))]
}

func substringIndex(v values, _ units) any {
	text, delimiter, count := v.text(0), v.text(1), v.small(2)
	if delimiter == "" || count == 0 {
		return ""
	}
	keepEnd := count < 0
	if keepEnd {
		count += strings.Count(text, delimiter) + 1
	}
	at := 0
	for ; count > 0; count-- {
		next := strings.Index(text[at:], delimiter)
		if next < 0 {
			return text
		}
		at += next + len(delimiter)
	}
	if keepEnd {
		return text[at:]
	}
	return text[:at-len(delimiter)]
}

// trim removes the second argument, or spaces, from the chosen ends.
func trim(leading, trailing bool) func(site) sql.Expression {
	return ofText(func(v values, _ units) any {
		text, cut := v.text(0), " "
		if v.count() > 1 {
			cut = v.text(1)
		}
		for more := leading && cut != ""; more; {
			text, more = strings.CutPrefix(text, cut)
		}
		for more := trailing && cut != ""; more; {
			text, more = strings.CutSuffix(text, cut)
		}
		return text
	}, 0)
}

func pad(before bool) func(site) sql.Expression {
	return ofText(func(v values, u units) any {
		text, width, filler := v.text(0), v.small(1), v.text(2)
		missing := width - u.count(text)
		switch {
		case width < 0:
			return nil
		case width > maxText:
			return tooLong{}
		case missing <= 0:
			return text[:u.offset(text, width)]
		case filler == "":
			return ""
		}
		filler = strings.Repeat(filler, missing/u.count(filler)+1)
		if filler = filler[:u.offset(filler, missing)]; before {
			return filler + text
		}
		return text + filler
	}, 0)
}

func replace(v values, _ units) any {
	text, old, replacement := v.text(0), v.text(1), v.text(2)
	if old == "" {
		return text
	}
	if len(text)+strings.Count(text, old)*(len(replacement)-len(old)) > maxText {
		return tooLong{}
	}
	return strings.ReplaceAll(text, old, replacement)
}

func repeat(v values, _ units) any {
	text, count := v.text(0), max(v.small(1), 0)
	if int64(len(text))*int64(count) > maxText {
		return tooLong{}
	}
	return strings.Repeat(text, count)
}

func space(s site) sql.Expression {
	return s.str(s.collation(), func(v values) any {
		if v.small(0) > maxText {
			return tooLong{}
		}
		return strings.Repeat(" ", max(v.small(0), 0))
	})
}

func reverse(v values, u units) any {
	text := v.text(0)
	reversed := make([]byte, len(text))
	for text != "" {
		size := u.offset(text, 1)
		copy(reversed[len(text)-size:], text[:size])
		text = text[size:]
	}
	return string(reversed)
}

func insert(v values, u units) any {
	text, start, length := v.text(0), v.small(1), v.small(2)
	if start < 1 || start > u.count(text) {
		return text
	}
	if length < 0 {
		length = len(text)
	}
	return text[:u.offset(text, start-1)] + v.text(3) + text[u.offset(text, start-1+length):]
}

// field compares all its arguments in one way: as numbers, as text, or if they are mixed as DOUBLE.
func field(s site) sql.Expression {
	numbers, others := 0, 0
	for i := range s.args {
		if s.class(i).Numeric() {
			numbers++
		} else if s.class(i) != sqltype.Null {
			others++
		}
	}
	if others > 0 {
		var common sql.Type = types.Float64
		if numbers == 0 {
			common = s.collation(s.args...).textType()
		}
		for i, arg := range s.args {
			s.args[i] = s.as(arg, common)
		}
	}
	var cases []sql.Expression
	for i, arg := range s.args[1:] {
		cases = append(cases, arg, integerLiteral(i+1))
	}
	return simpleCase(s.with(s.name, append(append(s.args[:1:1], cases...), integerLiteral(0))...))
}

// lastCompiled remembers what one pattern compiles to. Patterns are nearly always constant.
type lastCompiled[T any] struct {
	entry atomic.Pointer[compiled[T]]
}

type compiled[T any] struct {
	pattern, options string
	result           T
}

func (l *lastCompiled[T]) get(pattern, options string, compile func() T) T {
	entry := l.entry.Load()
	if entry == nil || entry.pattern != pattern || entry.options != options {
		entry = &compiled[T]{pattern, options, compile()}
		l.entry.Store(entry)
	}
	return entry.result
}
