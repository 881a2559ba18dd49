package exact

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// castChars converts to a character set, or to the connection's if none is named.
func (s site) castChars(setName string, length int) sql.Expression {
	c := collated{s.connection(), implicit}
	if setName != "" {
		c.Collation = s.characterSet(setName)
	}
	if c.IsBinary() {
		return s.castBytes(length)
	}
	from := s.encoding()
	return s.stringNode(c, s.strict(withStandIns(c, func(v values) (any, error) {
		text, ok := v.text(0), true
		switch {
		case from.IsBinary():
			text, ok = decode(c, v.bytes(0, from))
		case c.Charset.Name != "utf8mb4" || !utf8.ValidString(text):
			var exact []byte
			exact, ok = c.Charset.DecodeExact(nil, c.Encode(text))
			text = string(exact)
		}
		switch {
		case !ok && c.Charset.IsUnicode():
			return nil, nil
		case !ok:
			return nil, fmt.Errorf("Invalid %s character string: '%.20X'", c.Charset.Name, v.text(0))
		case length >= 0:
			text = text[:characters.offset(text, length)]
		}
		return c.FromExact(text), nil
	})))
}

// decode reads bytes as text with stand-ins. As in MySQL, zeros in front fill the first
// character of UTF-16 or UTF-32. Only where every code is one byte may a code be no character.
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

// markIntroducer binds _latin1'text', which the parser gives with any COLLATE inside it.
func markIntroducer(e *ast.UnaryExpr) ast.Expr {
	name := strings.TrimPrefix(strings.TrimSpace(e.Operator), "_")
	if clause, ok := e.Expr.(*ast.CollateExpr); ok {
		return marked(e, "collate_"+clause.Collation, collate(clause.Collation), markIntroducer(&ast.UnaryExpr{Operator: e.Operator, Expr: clause.Expr}))
	}
	return marked(e, "_"+name, func(s site) sql.Expression {
		c := collated{s.characterSet(name), coercible}
		v, constant := s.constant(0)
		if !constant || s.class(0) != sqltype.Chars && s.class(0) != sqltype.Bytes {
			return s.refuse("_%s must be followed by a string", name)
		}
		text := sqltype.String(s.typ(0), v)
		if c.IsBinary() {
			return s.str(c, func(values) any { return text })
		}
		decoded, ok := decode(c, []byte(text))
		if !ok {
			return s.refuse("Invalid %s character string: '%.20X'", name, text)
		}
		return s.str(c, func(values) any { return c.FromExact(decoded) })
	}, e.Expr)
}

// bytes is argument i in its own character set. The caller must not change it.
func (v *values) bytes(i int, encoding sqltype.Collation) []byte {
	if _, ok := v.at(i).(float64); ok {
		return encoding.Encode(v.text(i))
	}
	return encoding.Bytes(v.types[i], v.at(i))
}

// withStandIns makes a strict function's arguments text as package collation takes it, with a
// stand-in for each code of c's character set that Unicode cannot tell apart.
func withStandIns(c collated, compute func(values) (any, error)) func(values) (any, error) {
	if c.Charset.IsUTF8() {
		return compute
	}
	return func(v values) (any, error) {
		for i := range v.count() {
			if irregular, ok := v.at(i).(sqltype.Irregular); ok {
				text, err := c.ToExact(v.types[i], irregular)
				if err != nil {
					return nil, err
				}
				if i < len(v.first) {
					v.first[i] = text
				} else {
					v.rest[i-len(v.first)] = text
				}
			}
		}
		return compute(v)
	}
}
