package live

import (
	"errors"
	"math/bits"
	"strconv"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/token"
)

// selected is the column in a SELECT list. ENUM, SET and BIT come as their numbers.
func (c *column) selected() string {
	if c.secret {
		mask := row.Mask
		if c.Type == value.JSON {
			mask = strconv.Quote(mask)
		}
		return "IF(LENGTH(" + token.QuoteName(c.Name) + ") > 0, '" + mask + "', LEFT(" + token.QuoteName(c.Name) + ", 0))"
	}
	if c.typ.Class().Labelled() || c.Type == value.Bit {
		return "CAST(" + token.QuoteName(c.Name) + " AS UNSIGNED)"
	}
	return token.QuoteName(c.Name)
}

var errChanged = errors.New("a value is not of the column's type: the table may have been altered just now; run the query again")

// cell is the sql.Scanner that puts one column into the row being read.
type cell struct {
	column *column
	value  *sqltype.Value
}

// Scan takes what the driver gives in the binary protocol. Bytes, and so the value, last only until the next row.
func (c *cell) Scan(received any) error {
	ok := true
	switch v := received.(type) {
	case nil:
		*c.value = sqltype.NullValue
	case int64:
		*c.value, ok = c.column.readInteger(v)
	case float32:
		*c.value, ok = sqltype.DoubleValue(float64(v)), c.column.typ.Class() == sqltype.Double
	case float64:
		*c.value, ok = sqltype.DoubleValue(v), c.column.typ.Kind == sqltype.KindDouble
	case []byte:
		*c.value, ok = c.column.readText(v)
	default:
		ok = false
	}
	if !ok {
		return errChanged
	}
	return nil
}

func (c *column) readInteger(n int64) (sqltype.Value, bool) {
	switch c.typ.Kind {
	case sqltype.KindEnum:
		return sqltype.WordValue(n), uint64(n) <= uint64(len(c.Labels))
	case sqltype.KindSet:
		return sqltype.WordValue(n), bits.Len64(uint64(n)) <= len(c.Labels)
	}
	return sqltype.WordValue(n), c.typ.Class().Integral()
}

func (c *column) readText(text []byte) (sqltype.Value, bool) {
	switch class := c.typ.Class(); {
	case c.statements:
		return sqltype.TextValue(schema.Statement{Schema: "mysql", Text: string(text)}.Masked()), true
	case c.typ.Textual():
		return sqltype.BytesValue(text), true
	case class == sqltype.Decimal, class == sqltype.Datetime, class == sqltype.Time:
		return c.parse(text)
	}
	// The driver gives an integer from 2^63 up as text.
	large, err := strconv.ParseUint(string(text), 10, 64)
	v, ok := c.readInteger(int64(large))
	return v, ok && err == nil
}
