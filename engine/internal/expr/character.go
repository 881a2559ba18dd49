package expr

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/bigendian"
	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func countValue(n int) sqltype.Value { return sqltype.WordValue(int64(n)) }

func byteLength(s callSite) *Expr {
	if c := s.encoding(); c.IsBinary() || c.Charset.Name == "utf8mb4" {
		s = s.withLoop(s.measureLoop(octets))
	}
	return s.ofBytes(sqltype.Int64, func(_ *rowArgs, bytes []byte) sqltype.Value { return countValue(len(bytes)) })
}

func bitLength(s callSite) *Expr {
	return s.ofBytes(sqltype.Int64, func(_ *rowArgs, bytes []byte) sqltype.Value { return countValue(8 * len(bytes)) })
}

func charLength(s callSite) *Expr {
	c := s.collationOf(s.args[0])
	u := c.units()
	return s.withLoop(s.measureLoop(u)).perRowOrError(sqltype.Int64, withStandIns(c, func(v *rowArgs) (sqltype.Value, error) { return countValue(u.count(v.text(0))), nil }))
}

func firstByte(s callSite) *Expr {
	return s.ofBytes(sqltype.Int64, func(_ *rowArgs, bytes []byte) sqltype.Value {
		return sqltype.WordValue(int64(bigendian.Uint(bytes[:min(len(bytes), 1)])))
	})
}

// firstCharacter binds ORD, which gives the bytes of the first character as a number.
func firstCharacter(s callSite) *Expr {
	c := s.collationOf(s.args[0])
	return s.perRowOrError(sqltype.Int64, withStandIns(c, func(v *rowArgs) (sqltype.Value, error) {
		text := v.text(0)
		return sqltype.WordValue(int64(bigendian.Uint(c.Encode(text[:c.units().offset(text, 1)])))), nil
	}))
}

// recased returns the builder of UPPER or LOWER, which follow the case table of the argument's collation.
func recased(appendChanged func(*collation.Collation, []byte, string) []byte) builder {
	return func(s callSite) *Expr {
		c := s.collationOf(s.args[0])
		if err := c.Err(); err != nil {
			return s.refuse("%s: %w", s.name, err)
		}
		return ofText(func(v *rowArgs, u units) sqltype.Value {
			if u == octets {
				return sqltype.TextValue(v.text(0))
			}
			const stretch = 1 << 16
			changed := v.buffer()
			for text := v.text(0); text != "" && !v.check.Stopped(min(len(text), stretch)); {
				end := u.offset(text, stretch)
				changed, text = appendChanged(c.Collation.Collation, changed, text[:end]), text[end:]
			}
			return v.built(changed)
		}, 0)(s)
	}
}

// Char binds CHAR(), which joins up to four bytes for each number that is not NULL. The result is a binary string
// unless a character set is named.
func (env *Env) Char(characterSet string, codes ...*Expr) (*Expr, error) {
	return env.bind("char", codes, func(s callSite) *Expr {
		joined := s.hexAsNumbers().takingNulls().perRow(bytesType(), func(v *rowArgs) sqltype.Value {
			joined := v.buffer()
			for i := range v.count() {
				if !v.at(i).IsNull() {
					var code [4]byte
					binary.BigEndian.PutUint32(code[:], uint32(v.integer(i).Bits()))
					joined = append(append(joined, bytes.TrimLeft(code[:3], "\x00")...), code[3])
				}
			}
			return v.built(joined)
		})
		if characterSet == "" {
			return joined
		}
		s = s.subcall("char_using", s.subcall("convert", joined).castChars(characterSet, -1))
		if len(s.encoding().Encode("a")) > 1 {
			return s.refuse("CHAR(… USING %s) is not supported: use CONVERT(UNHEX(…) USING %[1]s)", characterSet)
		}
		c := s.collationOf(s.args[0])
		c.coercibility = coercible
		return s.perRow(c.textType(), firstText)
	})
}

// chosenText binds ELT.
func chosenText(s callSite) *Expr {
	t := s.collation(s.args[1:]...).textType()
	s.args[0] = s.convert(s.args[0], sqltype.Int64)
	for i, arg := range s.args[1:] {
		s.args[1+i] = s.convert(arg, t)
	}
	return s.pick(t)
}

// field binds FIELD, which compares all its arguments in one way: as numbers, as text, or as DOUBLE if there are both.
func field(s callSite) *Expr {
	numbers, others := 0, 0
	for i := range s.args {
		if s.class(i).Numeric() {
			numbers++
		} else if s.class(i) != sqltype.Null {
			others++
		}
	}
	if others > 0 {
		common := sqltype.Float64
		if numbers == 0 {
			common = s.collation(s.args...).textType()
		}
		for i, arg := range s.args {
			s.args[i] = s.convert(arg, common)
		}
	}
	cases := []*Expr{s.args[0]}
	for i, arg := range s.args[1:] {
		cases = append(cases, arg, Integer(int64(i+1)))
	}
	return simpleCase(s.subcall(s.name, append(cases, Integer(0))...))
}

// quote binds QUOTE. It turns NULL into the word NULL, and reads a binary string as text in the connection's collation.
func quote(s callSite) *Expr {
	c := s.collation(s.args[0])
	if c.units() == octets {
		c.Collation = s.collation().Collation
	}
	return s.takingNulls().perRowOrError(c.textType(), func(v *rowArgs) (sqltype.Value, error) {
		if v.at(0).IsNull() {
			return sqltype.TextValue("NULL"), nil
		}
		text := v.text(0)
		if !utf8.ValidString(text) {
			return sqltype.NullValue, errors.New("quote cannot convert a binary string that is not UTF-8: use HEX")
		}
		quoted := append(v.buffer(), '\'')
		for i := 0; i < len(text) && !v.check.Stopped(1); i++ {
			switch b := text[i]; b {
			case '\\', '\'':
				quoted = append(quoted, '\\', b)
			case 0:
				quoted = append(quoted, `\0`...)
			case 0x1A:
				quoted = append(quoted, `\Z`...)
			default:
				quoted = append(quoted, b)
			}
		}
		return v.built(append(quoted, '\'')), nil
	})
}

// soundex binds SOUNDEX. Like MySQL, it follows the original algorithm, which drops vowels before it drops repeated
// codes, and does not cut the result to four characters.
func soundex(s callSite) *Expr {
	const codes = "01230120022455012623010202" // of A to Z
	c, encoding := s.collation(s.args[0]), s.encoding()
	return s.perRowOrError(c.textType(), func(v *rowArgs) (sqltype.Value, error) {
		result, digits, last := v.buffer(), 0, byte('0')
		for _, r := range v.text(0) {
			code, isASCIILetter := byte('0'), 'a' <= r|0x20 && r|0x20 <= 'z'
			if isASCIILetter {
				r &^= 0x20
				code = codes[r-'A']
			}
			switch {
			case v.check.Stopped(1):
				return sqltype.NullValue, v.check.Err()
			case len(result) > 0:
				if code != '0' && code != last {
					result, digits, last = append(result, code), digits+1, code
				}
			case isASCIILetter:
				result, last = append(result, byte(r)), code
			case r < utf8.RuneSelf || c.units() == octets:
			case string(encoding.Encode(string(r))) != string(r):
				return sqltype.NullValue, errors.New("soundex of text that starts outside ASCII needs UTF-8: use CONVERT(… USING utf8mb4)")
			case r >= 'À':
				result = utf8.AppendRune(result, r)
			}
		}
		if len(result) > 0 {
			result = append(result, "000"[min(digits, 3):]...)
		}
		return v.built(result), nil
	})
}
