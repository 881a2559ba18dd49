package live

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/token"
)

// reader makes an engine value of one that the driver gives in the binary
// protocol: an int64, a float, or bytes that last only until the next row.
type reader func(received any, zone *time.Location) (any, error)

// selected is the column in a SELECT list. ENUM, SET and BIT come as their numbers.
func (c *column) selected() string {
	if c.secret {
		mask := row.Mask
		if c.Type == value.JSON {
			mask = strconv.Quote(mask)
		}
		return "IF(LENGTH(" + token.QuoteName(c.Name) + ") > 0, '" + mask + "', LEFT(" + token.QuoteName(c.Name) + ", 0))"
	}
	if class := sqltype.ClassOf(c.typ); class == sqltype.Enum || class == sqltype.Set || c.Type == value.Bit {
		return "CAST(" + token.QuoteName(c.Name) + " AS UNSIGNED)"
	}
	return token.QuoteName(c.Name)
}

func (c *column) reader() reader {
	switch sqltype.ClassOf(c.typ) {
	case sqltype.Signed, sqltype.Unsigned, sqltype.Enum, sqltype.Set:
		return c.integerReader()
	case sqltype.Double:
		return func(received any, _ *time.Location) (any, error) {
			switch received.(type) {
			case float32, float64:
				return received, nil
			}
			return nil, errChanged
		}
	case sqltype.Decimal:
		return textReader(func(text []byte, _ *time.Location) (any, error) {
			number, _, err := apd.NewFromString(string(text))
			return number, err
		})
	case sqltype.Datetime:
		return textReader(c.readDate)
	case sqltype.Time:
		return textReader(readTime)
	case sqltype.Document:
		return textReader(func(text []byte, _ *time.Location) (any, error) { return sqltype.JSON(bytes.Clone(text)), nil })
	case sqltype.Bytes:
		return textReader(func(text []byte, _ *time.Location) (any, error) { return append([]byte{}, c.masked(text)...), nil })
	}
	return textReader(func(text []byte, _ *time.Location) (any, error) { return string(c.masked(text)), nil })
}

func (c *column) masked(text []byte) []byte {
	if c.statements {
		return []byte(schema.Statement{Schema: "mysql", Text: string(text)}.Masked())
	}
	return text
}

var errChanged = errors.New("a value is not of the column's type: the table may have been altered just now; run the query again")

func textReader(read func(text []byte, zone *time.Location) (any, error)) reader {
	return func(received any, zone *time.Location) (any, error) {
		text, ok := received.([]byte)
		if !ok {
			return nil, errChanged
		}
		return read(text, zone)
	}
}

// integerReader gives the Go type that the column has in a typed table.
func (c *column) integerReader() reader {
	switch c.typ.Zero().(type) {
	case int8:
		return readInteger[int8]
	case uint8:
		return readInteger[uint8]
	case int16:
		return readInteger[int16]
	case uint16:
		return readInteger[uint16]
	case int32:
		return readInteger[int32]
	case uint32:
		return readInteger[uint32]
	case int64:
		return readInteger[int64]
	}
	return readInteger[uint64]
}

func readInteger[N int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64](received any, _ *time.Location) (any, error) {
	switch n := received.(type) {
	case int64:
		return N(n), nil
	case []byte: // From 2^63 up.
		large, err := strconv.ParseUint(string(n), 10, 64)
		return N(large), err
	}
	return nil, errChanged
}

// readDate takes a TIMESTAMP, which the server gives in UTC, to the session's zone.
func (c *column) readDate(text []byte, zone *time.Location) (any, error) {
	var fields [7]int
	splitFields(text, fields[:])
	date := sqltype.Date{Year: fields[0], Month: fields[1], Day: fields[2], Hour: fields[3], Minute: fields[4], Second: fields[5], Micro: fields[6]}
	if c.Type == value.Timestamp && date.Real() {
		return sqltype.Timestamp(date.In(time.UTC).UnixMicro(), zone), nil
	}
	return date.Value(), nil
}

func readTime(text []byte, _ *time.Location) (any, error) {
	var fields [4]int
	text, negative := bytes.CutPrefix(text, []byte("-"))
	splitFields(text, fields[:])
	span := sqltype.Date{Hour: fields[0], Minute: fields[1], Second: fields[2], Micro: fields[3]}.Span()
	if negative {
		span = -span
	}
	return span, nil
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
