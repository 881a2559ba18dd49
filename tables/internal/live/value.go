package live

import (
	"bytes"
	"errors"
	"math/bits"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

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
	case class == sqltype.Decimal:
		return c.readDecimal(text)
	case class == sqltype.Datetime:
		return c.readDate(text), true
	case class == sqltype.Time:
		return readTime(text), true
	}
	// The driver gives an integer from 2^63 up as text.
	large, err := strconv.ParseUint(string(text), 10, 64)
	v, ok := c.readInteger(int64(large))
	return v, ok && err == nil
}

func (c *column) readDecimal(text []byte) (sqltype.Value, bool) {
	var digits [20]byte
	if whole, fraction, _ := bytes.Cut(text, []byte(".")); len(fraction) == int(c.typ.Scale) && len(text) <= len(digits) {
		if unscaled, err := strconv.ParseInt(string(append(append(digits[:0], whole...), fraction...)), 10, 64); err == nil {
			return sqltype.WordValue(unscaled), true
		}
	}
	number, _, err := apd.NewFromString(string(text))
	if err != nil {
		return sqltype.NullValue, false
	}
	return c.typ.DecimalValue(number), true
}

// readDate relies on the connection's zone, which is UTC.
func (c *column) readDate(text []byte) sqltype.Value {
	var fields [7]int
	splitFields(text, fields[:])
	date := sqltype.Date{Year: fields[0], Month: fields[1], Day: fields[2], Hour: fields[3], Minute: fields[4], Second: fields[5], Micro: fields[6]}
	if c.typ.Kind == sqltype.KindTimestamp && date.Real() {
		return sqltype.WordValue(date.Instant(time.UTC))
	}
	return date.Value()
}

func readTime(text []byte) sqltype.Value {
	var fields [4]int
	text, negative := bytes.CutPrefix(text, []byte("-"))
	splitFields(text, fields[:])
	span := sqltype.Date{Hour: fields[0], Minute: fields[1], Second: fields[2], Micro: fields[3]}.Span()
	if negative {
		span = -span
	}
	return sqltype.WordValue(span)
}

// splitFields reads the numbers of a date or a time. A fraction goes last, as microseconds.
func splitFields(text []byte, fields []int) {
	text, fraction, _ := bytes.Cut(text, []byte("."))
	last, i := len(fields)-1, 0
	for _, b := range text {
		if b < '0' || b > '9' {
			i++
		} else if i < last {
			fields[i] = fields[i]*10 + int(b-'0')
		}
	}
	for place := range 6 {
		if fields[last] *= 10; place < len(fraction) {
			fields[last] += int(fraction[place] - '0')
		}
	}
}
