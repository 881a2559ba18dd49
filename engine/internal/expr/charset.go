package expr

import (
	"fmt"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// units says whether a string function counts characters or, for a binary string, bytes.
type units bool

const characters, octets units = false, true

func (c collated) units() units { return units(c.IsBinary()) }

func (u units) count(text string) int {
	if u == octets {
		return len(text)
	}
	count := 0
	for {
		ascii := charset.ASCIIPrefix(bytesOf(text))
		if count, text = count+ascii, text[ascii:]; text == "" {
			return count
		}
		for text != "" && text[0] >= utf8.RuneSelf {
			_, size := utf8.DecodeRuneInString(text)
			count, text = count+1, text[size:]
		}
	}
}

// offset returns the byte offset at which the first n units of the text end, or the text's length if it has fewer.
func (u units) offset(text string, n int) int {
	if n <= 0 || n >= len(text) || u == octets {
		return min(max(n, 0), len(text))
	}
	ascii := charset.ASCIIPrefix(bytesOf(text[:n]))
	n -= ascii
	for at := range text[ascii:] {
		if n--; n < 0 {
			return ascii + at
		}
	}
	return len(text)
}

// castChars binds a conversion to a character set, or to the connection's if none is named. A length that is not
// negative cuts the result to so many characters.
func (s callSite) castChars(setName string, length int) *Expr {
	c := collated{s.env.Collation, implicit}
	if setName != "" {
		c.Collation = s.characterSet(setName)
	}
	if c.IsBinary() {
		return s.castBytes(length)
	}
	from, holdsAll := s.encoding(), c.Charset.Name == "utf8mb4"
	return s.perRowOrError(c.textType(), withStandIns(c, func(v *rowArgs) (sqltype.Value, error) {
		text, ok := v.text(0), true
		switch {
		case holdsAll && utf8.ValidString(text):
		case from.IsBinary():
			text, ok = decode(c, bytesOf(text))
		default:
			var exact []byte
			exact, ok = c.Charset.DecodeExact(v.buffer(), c.Encode(text))
			text = v.built(exact).Text
		}
		switch {
		case !ok && c.Charset.IsUnicode():
			return sqltype.NullValue, nil
		case !ok:
			return sqltype.NullValue, fmt.Errorf("Invalid %s character string: '%.20X'", c.Charset.Name, v.text(0))
		case length >= 0:
			text = text[:characters.offset(text, length)]
		}
		return c.FromExact(text), nil
	}))
}

// decode converts bytes in c's character set to text with stand-ins (see sqltype.Value.Exact), and tells whether they
// are valid. As in MySQL, an incomplete first character of UTF-16 or UTF-32 is padded with zeros in front. A code that
// is no character is valid only in a single-byte character set.
func decode(c collated, bytes []byte) (string, bool) {
	if unit := len(c.Encode("a")); len(bytes)%unit != 0 {
		bytes = append(make([]byte, unit-len(bytes)%unit), bytes...)
	}
	text, ok := c.Charset.DecodeExact(nil, bytes)
	if c.Charset.MaxBytes > 1 && !c.Charset.IsUnicode() {
		_, ok = c.Charset.Decode(nil, bytes)
	}
	return string(text), ok
}

// introduce returns the builder of a literal such as _latin1'text', which reads the literal's bytes in that character
// set.
func introduce(setName string) builder {
	return func(s callSite) *Expr {
		c := collated{s.characterSet(setName), coercible}
		literal, constant := s.constant(0)
		if !constant || !s.typ(0).IsString() {
			return s.refuse("_%s must be followed by a string", setName)
		}
		if c.IsBinary() {
			return Constant(c.textType(), literal)
		}
		decoded, ok := decode(c, bytesOf(literal.Text))
		if !ok {
			return s.refuse("Invalid %s character string: '%.20X'", setName, literal.Text)
		}
		return Constant(c.textType(), c.FromExact(decoded))
	}
}

// withStandIns wraps a row function so that it gets irregular text as a plain string, with a stand-in for each code of
// c's character set that has no character of its own in Unicode.
func withStandIns(c collated, f rowFunc) rowFunc {
	if c.Charset.IsUTF8() {
		return f
	}
	return func(v *rowArgs) (sqltype.Value, error) {
		for i, arg := range v.args {
			if arg.Tag == sqltype.Special && v.types[i].class == sqltype.Chars {
				text, err := c.ToExact(arg)
				if err != nil {
					return sqltype.NullValue, err
				}
				v.args[i] = sqltype.TextValue(text)
			}
		}
		return f(v)
	}
}
