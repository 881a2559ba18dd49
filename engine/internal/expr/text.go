package expr

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/substring"
)

func addTextFunctions(add adder) {
	add("concat", 1, many, concat)
	add("concat_ws", 2, many, concatSeparated)
	add("length octet_length", 1, 1, byteLength)
	add("bit_length", 1, 1, bitLength)
	add("ascii", 1, 1, firstByte)
	add("ord", 1, 1, firstCharacter)
	add("char_length character_length", 1, 1, charLength)
	add("lower lcase", 1, 1, recased((*collation.Collation).AppendLower))
	add("upper ucase", 1, 1, recased((*collation.Collation).AppendUpper))
	add("left", 2, 2, slicing(leftBounds))
	add("right", 2, 2, slicing(rightBounds))
	add("substring substr mid", 2, 3, slicing(substringBounds))
	add("substring_index", 3, 3, ofText(substringIndex, 0))
	add("ltrim", 1, 1, trim(true, false))
	add("rtrim", 1, 1, trim(false, true))
	add("lpad", 3, 3, pad(true))
	add("rpad", 3, 3, pad(false))
	add("replace", 3, 3, replace)
	add("repeat", 2, 2, repeat)
	add("space", 1, 1, space)
	add("reverse", 1, 1, ofText(reverse, 0))
	add("insert", 4, 4, ofText(insert, 0))
	add("elt", 2, many, chosenText)
	add("field", 2, many, field)
	add("quote", 1, 1, quote)
	add("soundex", 1, 1, soundex)
	add("export_set", 3, 5, exportSet)
	add("make_set", 2, many, makeSet)
	add("format_bytes", 1, 1, formatQuantity(byteUnits, 4))
	add("format_pico_time", 1, 1, formatQuantity(timeUnits, 3))
	add("like", 2, 3, like)
	add("locate", 2, 3, locate(0, 1))
	add("instr", 2, 2, locate(1, 0))
	add("strcmp", 2, 2, compareStrings)
	add("find_in_set", 2, 2, findInSet)
	add("regexp_like", 2, 3, regexpLike)
	add("regexp_instr", 2, 6, regexpInstr)
	add("regexp_substr", 2, 5, regexpSubstr)
	add("regexp_replace", 3, 6, regexpReplace)
}

// ofText returns the builder of a string function whose result has the common collation of the arguments at the given
// indexes.
func ofText(compute func(v *rowArgs, u units) sqltype.Value, places ...int) builder {
	return func(s callSite) *Expr {
		var sources []*Expr
		for _, place := range places {
			sources = append(sources, s.args[place])
		}
		c := s.collation(sources...)
		u, isUTF8 := c.units(), c.Charset.IsUTF8()
		return s.encodedFor(c, places).perRowOrError(c.textType(), withStandIns(c, func(v *rowArgs) (sqltype.Value, error) {
			result := compute(v, u)
			if !isUTF8 && result.Tag == sqltype.Plain {
				result = c.FromExact(result.Text)
			}
			return result, nil
		}))
	}
}

// encodedFor converts text arguments to their bytes if the common collation c is binary. An ENUM or a SET is converted
// only at the given indexes, since elsewhere it may serve as a count.
func (s callSite) encodedFor(c collated, places []int) callSite {
	for i, arg := range s.args {
		if c.units() == octets && (s.class(i) == sqltype.Chars || s.class(i).Labelled() && slices.Contains(places, i)) {
			s.args[i] = s.convert(arg, c.textType())
		}
	}
	return s
}

// A function is not marked as amplifying if its constant arguments limit the result to smallGrowth times the length of
// another argument, or to smallResult bytes.
const smallGrowth, smallResult = 16, 1024

func (s callSite) amplifyingUnless(bounded bool) callSite {
	if bounded {
		return s
	}
	return s.amplifying()
}

// countsAtMost tells whether an argument is a constant count of no more than most.
func (s callSite) countsAtMost(i, most int) bool {
	v, known := s.constant(i)
	return known && (v.IsNull() || s.constants().clampedInt(i) <= most)
}

// isShort tells whether an argument is constant text of fewer than smallGrowth bytes.
func (s callSite) isShort(i int) bool {
	v, known := s.constant(i)
	return known && (v.IsNull() || len(s.constants().text(i)) < smallGrowth)
}

func concat(s callSite) *Expr {
	return ofText(func(v *rowArgs, _ units) sqltype.Value {
		joined := v.buffer()
		for i := range v.count() {
			if joined = append(joined, v.text(i)...); len(joined) > MaxResult {
				return tooLong
			}
		}
		return v.built(joined)
	}, s.allIndexes()...)(s)
}

// joinText joins the chosen arguments after the first, other than NULLs.
func joinText(v *rowArgs, separator string, chosen func(i int) bool) sqltype.Value {
	joined, before := v.buffer(), ""
	for i := 1; i < v.count(); i++ {
		if v.at(i).IsNull() || !chosen(i) {
			continue
		}
		if joined, before = append(append(joined, before...), v.text(i)...), separator; len(joined) > MaxResult {
			return tooLong
		}
	}
	return v.built(joined)
}

func concatSeparated(s callSite) *Expr {
	c := s.collation(s.args...)
	for i, arg := range s.args {
		s.args[i] = s.convert(arg, c.textType())
	}
	return ofText(func(v *rowArgs, _ units) sqltype.Value {
		if v.at(0).IsNull() {
			return sqltype.NullValue
		}
		return joinText(v, v.text(0), func(int) bool { return true })
	}, s.allIndexes()...)(s.takingNulls())
}

func makeSet(s callSite) *Expr {
	s.args = s.args[:min(len(s.args), 65)]
	s.args[0] = s.subcall(s.name, s.args[0]).hexAsNumbers().args[0]
	c := s.collation(s.args[1:]...)
	for i, member := range s.args[1:] {
		s.args[1+i] = s.convert(member, c.textType())
	}
	return ofText(func(v *rowArgs, _ units) sqltype.Value {
		if v.at(0).IsNull() {
			return sqltype.NullValue
		}
		bits := v.integer(0).Bits()
		return joinText(v, ",", func(i int) bool { return bits>>(i-1)&1 == 1 })
	}, s.allIndexes()[1:]...)(s.takingNulls())
}

func exportSet(s callSite) *Expr {
	bounded := s.isShort(1) && s.isShort(2) && (len(s.args) < 4 || s.isShort(3))
	return ofText(func(v *rowArgs, _ units) sqltype.Value {
		separator, count := ",", v.clampedIntOr(4, 64)
		if v.count() > 3 {
			separator = v.text(3)
		}
		if count < 0 || count > 64 {
			count = 64
		}
		bits, joined, before := v.integer(0).Bits(), v.buffer(), ""
		for i := range count {
			if joined, before = append(append(joined, before...), v.text(2-int(bits>>i&1))...), separator; len(joined) > MaxResult {
				return tooLong
			}
		}
		return v.built(joined)
	}, 1, 2)(s.amplifyingUnless(bounded))
}

func leftBounds(text string, u units, length, _ int) (start, end int) {
	return 0, u.offset(text, length)
}

func rightBounds(text string, u units, length, _ int) (start, end int) {
	return u.offset(text, u.count(text)-length), len(text)
}

// substringBounds gives the bytes that SUBSTRING returns.
func substringBounds(text string, u units, position, length int) (start, end int) {
	if position < 0 {
		position += u.count(text) + 1
	}
	if position <= 0 {
		return 0, 0
	}
	start = u.offset(text, position-1)
	return start, start + u.offset(text[start:], length)
}

// occurrences yields the byte offsets of a needle in a text, from the left and without overlaps. The needle must not be
// empty.
func (v *rowArgs) occurrences(text, needle string) func(yield func(at int) bool) {
	return func(yield func(at int) bool) {
		finder := substring.For(needle)
		for from := 0; ; {
			at := finder.Index(&v.check, text[from:])
			if at < 0 || v.check.Stopped(at+len(needle)) || !yield(from+at) {
				return
			}
			from += at + len(needle)
		}
	}
}

func substringIndex(v *rowArgs, _ units) sqltype.Value {
	text, delimiter, count := v.text(0), v.text(1), v.clampedInt(2)
	if delimiter == "" || count == 0 {
		return sqltype.TextValue("")
	}
	keepEnd := count < 0
	if keepEnd {
		count++
		for range v.occurrences(text, delimiter) {
			count++
		}
	}
	for at := range v.occurrences(text, delimiter) {
		switch count--; {
		case count == 0 && keepEnd:
			return sqltype.TextValue(text[at+len(delimiter):])
		case count == 0:
			return sqltype.TextValue(text[:at])
		}
	}
	return sqltype.TextValue(text)
}

// Trim binds TRIM, which removes a pattern from the chosen ends of a text. A nil pattern removes spaces.
func (env *Env) Trim(text, pattern *Expr, leading, trailing bool) (*Expr, error) {
	name, args := "trim", []*Expr{text}
	if !trailing {
		name = "ltrim"
	} else if !leading {
		name = "rtrim"
	}
	if pattern != nil {
		args = append(args, pattern)
	}
	return env.bind(name, args, trim(leading, trailing))
}

func trim(leading, trailing bool) builder {
	return ofText(func(v *rowArgs, _ units) sqltype.Value {
		text, cut := v.text(0), " "
		if v.count() > 1 {
			cut = v.text(1)
		}
		for more := leading && cut != ""; more && !v.check.Stopped(1); {
			text, more = strings.CutPrefix(text, cut)
		}
		for more := trailing && cut != ""; more && !v.check.Stopped(1); {
			text, more = strings.CutSuffix(text, cut)
		}
		return sqltype.TextValue(text)
	}, 0)
}

// appendRepeated appends count copies of a text. Each step doubles the copies so far.
func appendRepeated(dst []byte, text string, count int) []byte {
	if count <= 0 {
		return dst
	}
	start, size := len(dst), len(text)*count
	for dst = append(slices.Grow(dst, size), text...); len(dst) < start+size; {
		dst = append(dst, dst[start:min(len(dst), 2*start+size-len(dst))]...)
	}
	return dst
}

func pad(before bool) builder {
	padded := ofText(func(v *rowArgs, u units) sqltype.Value {
		text, width, filler := v.text(0), v.clampedInt(1), v.text(2)
		missing := width - u.count(text)
		switch {
		case width < 0:
			return sqltype.NullValue
		case width > MaxResult:
			return tooLong
		case missing <= 0:
			return sqltype.TextValue(text[:u.offset(text, width)])
		case filler == "":
			return sqltype.TextValue("")
		}
		first, last, length := text, "", u.count(filler)
		if before {
			first, last = last, first
		}
		if int64(missing/length)*int64(len(filler)) > MaxResult {
			return tooLong
		}
		result := appendRepeated(append(v.buffer(), first...), filler, missing/length)
		return v.built(append(append(result, filler[:u.offset(filler, missing%length)]...), last...))
	}, 0)
	return func(s callSite) *Expr { return padded(s.amplifyingUnless(s.countsAtMost(1, smallResult))) }
}

func replace(s callSite) *Expr {
	return ofText(func(v *rowArgs, _ units) sqltype.Value {
		text, old, replacement := v.text(0), v.text(1), v.text(2)
		if old == "" {
			return sqltype.TextValue(text)
		}
		result, done := v.buffer(), 0
		for at := range v.occurrences(text, old) {
			if result, done = append(append(result, text[done:at]...), replacement...), at+len(old); len(result) > MaxResult {
				return tooLong
			}
		}
		return v.built(append(result, text[done:]...))
	}, 0)(s.amplifyingUnless(s.isShort(2)))
}

func repeated(v *rowArgs, text string, count int) sqltype.Value {
	if int64(len(text))*int64(count) > MaxResult {
		return tooLong
	}
	return v.built(appendRepeated(v.buffer(), text, count))
}

func repeat(s callSite) *Expr {
	bounded := s.countsAtMost(1, smallGrowth) || s.isShort(0) && s.countsAtMost(1, smallResult/smallGrowth)
	return ofText(func(v *rowArgs, _ units) sqltype.Value { return repeated(v, v.text(0), v.clampedInt(1)) }, 0)(s.amplifyingUnless(bounded))
}

func space(s callSite) *Expr {
	return s.amplifyingUnless(s.countsAtMost(0, smallResult)).perRow(s.connectionText(), func(v *rowArgs) sqltype.Value { return repeated(v, " ", v.clampedInt(0)) })
}

func reverse(v *rowArgs, u units) sqltype.Value {
	text := v.text(0)
	reversed := append(v.buffer(), text...)
	for text != "" && !v.check.Stopped(1) {
		size := u.offset(text, 1)
		copy(reversed[len(text)-size:], text[:size])
		text = text[size:]
	}
	return v.built(reversed)
}

func insert(v *rowArgs, u units) sqltype.Value {
	text, start, length := v.text(0), v.clampedInt(1), v.clampedInt(2)
	if start < 1 || start > u.count(text) {
		return sqltype.TextValue(text)
	}
	if length < 0 {
		length = len(text)
	}
	result := append(append(v.buffer(), text[:u.offset(text, start-1)]...), v.text(3)...)
	return v.built(append(result, text[u.offset(text, start-1+length):]...))
}
