package exact

import (
	"strings"
	"sync/atomic"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/tables/sqltype"
)

// maxText is MySQL's default max_allowed_packet, which bounds a function's result.
const maxText = 64 << 20

// tooLong is what a string function returns in place of a result past maxText.
type tooLong struct{}

// units is what a string function counts.
type units bool

const characters, octets units = false, true

func (c collated) units() units { return c.id == sql.Collation_binary }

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
		return s.str(c, func(v values) any { return compute(v, c.units()) })
	}
}

// encodedFor turns text into its own character set's bytes where it meets a binary string.
func (s site) encodedFor(c collated, places []int) site {
	for _, place := range places {
		if c.units() == octets && s.class(place) == sqltype.Chars {
			s.args[place] = s.as(s.args[place], c.textType())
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
				parts = append(parts, sqltype.String(types.LongText, v))
				size += len(parts[0]) + len(parts[len(parts)-1])
			}
			if size > maxText {
				return tooLong{}, nil
			}
		}
		return strings.Join(parts[1:], parts[0]), nil
	})
}

func byteLength(s site) sql.Expression {
	encoding := s.encoding()
	return s.pure(types.Int64, func(v values) any { return int64(len(encoding.Encode(v.text(0)))) })
}

func charLength(s site) sql.Expression {
	u := s.collationOf(s.args[0]).units()
	return s.pure(types.Int64, func(v values) any { return int64(u.count(v.text(0))) })
}

func recased(change func(string) string) func(site) sql.Expression {
	return ofText(func(v values, u units) any {
		if u == octets {
			return v.text(0)
		}
		return change(v.text(0))
	}, 0)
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

// locate finds a piece of as many bytes as the needle that the haystack's collation finds equal to it.
func locate(needleAt, haystackAt int) func(site) sql.Expression {
	return func(s site) sql.Expression {
		c := s.collation(s.args[haystackAt])
		collation, u := sqltype.CollationOf(c.id), c.units()
		return s.checked(types.Int64, func(v values) (any, error) {
			needle, text, position := v.text(needleAt), v.text(haystackAt), v.smallOr(2, 1)
			if position < 1 || position > 1 && position > u.count(text)+1 {
				return int64(0), nil
			}
			for text = text[u.offset(text, position-1):]; len(text) >= len(needle); position++ {
				if needle == "" || collation.MayEqual(text[0], needle[0]) && collation.Compare(text[:len(needle)], needle) == 0 {
					return int64(position), nil
				}
				if text = text[u.offset(text, 1):]; position%4096 == 0 && v.ctx.Err() != nil {
					return nil, v.ctx.Err()
				}
			}
			return int64(0), nil
		})
	}
}

func compareStrings(s site) sql.Expression {
	collation := sqltype.CollationOf(s.collation(s.args...).id)
	return s.pure(types.Int64, func(v values) any { return int64(collation.Compare(v.text(0), v.text(1))) })
}

// findInSet keeps each comma, so that trailing spaces count.
func findInSet(s site) sql.Expression {
	collation := sqltype.CollationOf(s.collation(s.args...).id)
	return s.pure(types.Int64, func(v values) any {
		place := int64(0)
		for member := range strings.SplitSeq(v.text(1), ",") {
			if place++; v.text(1) != "" && collation.Compare(member+",", v.text(0)+",") == 0 {
				return place
			}
		}
		return int64(0)
	})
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

func like(s site) sql.Expression {
	c := s.collation(s.args[:2]...)
	s = s.encodedFor(c, []int{0, 1})
	collation, escape := sqltype.CollationOf(c.id), '\\'
	if len(s.args) > 2 {
		v, known := s.constant(2)
		text := sqltype.String(s.typ(2), v)
		if !known || characters.count(text) > 1 {
			return s.refuse("Incorrect arguments to ESCAPE: it takes one constant character")
		}
		escape, _ = utf8.DecodeRuneInString(text)
	}
	var last lastCompiled[func(string) bool]
	return s.pure(types.Boolean, func(v values) any {
		pattern := v.text(1)
		return last.get(pattern, "", func() func(string) bool { return collation.Like(pattern, escape) })(v.text(0))
	})
}
