package live

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// parameter is a value that is bound to a statement.
type parameter struct {
	// mark stands for it in the statement. A bound string compares with a number as a DOUBLE, hence the casts.
	mark  string
	value driver.Value
}

// size is about what it takes in a packet.
func (p parameter) size() int {
	const header = 10
	text, _ := p.value.(string)
	return header + max(len(text), len(p.mark))
}

// longestKey is far more than an index can hold.
const longestKey = 64 << 10

// parameter takes a value of the column's type, or an ENUM's label. It is false for NULL, and for
// a value that the server would refuse, or convert by rules of its own.
func (c *column) parameter(v sqltype.Value) (parameter, bool) {
	if v.IsNull() || len(v.Text) > longestKey {
		return parameter{}, false
	}
	switch c.typ.Class() {
	case sqltype.Signed:
		return parameter{"?", v.Word}, true
	case sqltype.Unsigned:
		return parameter{"?", uint64(v.Word)}, true
	case sqltype.Double:
		return parameter{"?", v.Double()}, true
	case sqltype.Decimal:
		d := c.typ.Decimal(v)
		scale, digits := max(-int(d.Exponent), 0), int(d.NumDigits())+max(int(d.Exponent), 0)
		return parameter{fmt.Sprintf("CAST(? AS DECIMAL(65,%d))", scale), d.Text('f')}, scale <= sqltype.MaxScale && digits <= sqltype.MaxPrecision
	case sqltype.Datetime:
		// The connection's zone is UTC. Servers are erratic with dates outside the type's range.
		date, first, last := c.typ.Date(v, time.UTC), 1000, 9999
		if c.typ.Kind == sqltype.KindTimestamp {
			first, last = 1971, 2037
		}
		return parameter{"CAST(? AS DATETIME(6))", date.String()}, date.Real() && date.Year >= first && date.Year <= last
	case sqltype.Bytes:
		return parameter{"UNHEX(?)", hex.EncodeToString([]byte(v.Text))}, true
	}
	return parameter{"?", v.Text}, v.Tag == sqltype.Plain && holds(charset.Of(c.Collation), v.Text)
}

// holds tells whether text has exactly one spelling in a character set, and no other code is shown as it.
func holds(set *charset.Charset, text string) bool {
	switch {
	case set == nil || !utf8.ValidString(text):
		return false
	case set.HasAllPlanes():
		return true
	case set.IsUnicode():
		return !strings.ContainsFunc(text, func(r rune) bool { return r > 0xFFFF })
	case set.Name == "latin1":
		_, whole := set.Encode(nil, text)
		return whole
	}
	// The server sends ? for a code that is no character, and some sets have a second code for \ or ~.
	return charset.IsASCII([]byte(text)) && set.Name != "swe7" && !strings.ContainsAny(text, `?\~`)
}
