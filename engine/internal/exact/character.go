package exact

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func firstByte(s site) sql.Expression {
	return s.ofBytes(types.Int64, func(_ values, bytes []byte) any { return bigEndian(bytes[:min(len(bytes), 1)]) })
}

// firstCharacter is ORD: the bytes of the first character, as a number.
func firstCharacter(s site) sql.Expression {
	c := s.collationOf(s.args[0])
	return s.checked(types.Int64, withStandIns(c, func(v values) (any, error) {
		text := v.text(0)
		return bigEndian(c.Encode(text[:c.units().offset(text, 1)])), nil
	}))
}

func bigEndian(bytes []byte) (n int64) {
	for _, b := range bytes {
		n = n<<8 | int64(b)
	}
	return n
}

func bitLength(s site) sql.Expression {
	return s.ofBytes(types.Int64, func(_ values, bytes []byte) any { return 8 * int64(len(bytes)) })
}

// fromCodes is CHAR(): up to four bytes for each number that is not NULL.
func fromCodes(characterSet string) func(site) sql.Expression {
	return func(s site) sql.Expression {
		pieces := []sql.Expression{expression.NewLiteral([]byte{}, bytesType())}
		for _, arg := range s.args {
			pieces = append(pieces, s.with("char", arg).numeric().pure(bytesType(), func(v values) any {
				code := binary.BigEndian.AppendUint32(nil, uint32(v.integer(0).Bits()))
				return append(bytes.TrimLeft(code[:3], "\x00"), code[3])
			}))
		}
		joined := concatSeparated(s.with("concat_ws", pieces...))
		if characterSet == "" {
			return joined
		}
		s = s.with(s.name, s.with("convert_using_"+characterSet, joined).castChars(characterSet, -1))
		if len(s.encoding().Encode("a")) > 1 {
			return s.refuse("CHAR(… USING %s) is not supported: use CONVERT(UNHEX(…) USING %[1]s)", characterSet)
		}
		c := s.collationOf(s.args[0])
		c.coercibility = coercible
		return s.str(c, firstText)
	}
}

// chosenText is ELT.
func chosenText(s site) sql.Expression {
	c := s.collation(s.args[1:]...)
	s.args[0] = s.as(s.args[0], types.Int64)
	for i, arg := range s.args[1:] {
		s.args[1+i] = s.as(arg, c.textType())
	}
	return s.stringNode(c, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		v, err := args[0].Eval(ctx, row)
		place, _ := v.(int64)
		if err != nil || place < 1 || place >= int64(len(args)) {
			return nil, err
		}
		return args[place].Eval(ctx, row)
	})
}

var quoteEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\x1a", `\Z`)

// quote gives NULL as the word, and reads bytes as the connection's text.
func quote(s site) sql.Expression {
	c := s.collation(s.args[0])
	if c.units() == octets {
		coercibility := c.coercibility
		c = s.collation()
		c.coercibility = coercibility
	}
	t := s.typ(0)
	return s.stringNode(c, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		v, err := args[0].Eval(ctx, row)
		if v == nil || err != nil {
			return "NULL", err
		}
		text := sqltype.String(t, v)
		if !utf8.ValidString(text) {
			return nil, errors.New("quote cannot convert a binary string that is not UTF-8: use HEX")
		}
		return "'" + quoteEscapes.Replace(text) + "'", nil
	})
}

// soundex is the original algorithm, which drops vowels before it drops repeats, and has no longest result.
func soundex(s site) sql.Expression {
	const codes = "01230120022455012623010202" // of A to Z
	c, encoding := s.collation(s.args[0]), s.encoding()
	return s.stringNode(c, s.strict(func(v values) (any, error) {
		var first string
		var digits []byte
		last := byte('0')
		for _, r := range v.text(0) {
			code, isASCIILetter := byte('0'), 'a' <= r|0x20 && r|0x20 <= 'z'
			if isASCIILetter {
				r &^= 0x20
				code = codes[r-'A']
			}
			switch {
			case first != "":
				if code != '0' && code != last {
					digits, last = append(digits, code), code
				}
			case isASCIILetter:
				first, last = string(r), code
			case r < utf8.RuneSelf || c.units() == octets:
			case string(encoding.Encode(string(r))) != string(r):
				return nil, errors.New("soundex of text that starts outside ASCII needs UTF-8: use CONVERT(… USING utf8mb4)")
			case r >= 'À':
				first = string(r)
			}
		}
		if first == "" {
			return "", nil
		}
		return first + string(digits) + "000"[min(len(digits), 3):], nil
	}))
}
