package sqltype

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
)

type reader = func(cell []byte, zone *time.Location) (any, error)

// Reader reads a column's cells as engine values of type to, which is Of(c)
// or was widened from it. The values never share the cell's memory, and the
// function is safe for concurrent use.
func Reader(c *value.Column, to sql.Type) func(cell []byte, zone *time.Location) (any, error) {
	switch ClassOf(to) {
	case Signed, Unsigned:
		return integerReader(c, to)
	case Decimal:
		return decimalReader(c, Fraction(to))
	case Double:
		return floatReader(c, to)
	case Enum, Set:
		return labelReader(c, to)
	case Datetime:
		return dateReader(c)
	case Time:
		return func(cell []byte, _ *time.Location) (any, error) {
			parts := c.Parts(cell, nil)
			if parts.Negative {
				return -DateOfParts(parts).Span(), nil
			}
			return DateOfParts(parts).Span(), nil
		}
	case Document:
		return func(cell []byte, zone *time.Location) (any, error) {
			text, err := c.AppendJSON(make([]byte, 0, len(cell)+8), cell, zone)
			return JSON(text), err
		}
	case Bytes:
		return func(cell []byte, zone *time.Location) (any, error) {
			if c.Type.IsString() {
				return c.AppendBytes(make([]byte, 0, len(cell)), cell)
			}
			return AppendLossless(make([]byte, 0, len(cell)), c, cell, zone)
		}
	}
	return textReader(c, CollationOf(to))
}

func textReader(c *value.Column, to Collation) reader {
	set := charset.Of(c.Collation)
	ownBytes := c.Type.IsString() && (set == nil || set == to.Charset)
	duplicates := ownBytes && set.HasDuplicates()
	return func(cell []byte, zone *time.Location) (any, error) {
		printed, err := AppendLossless(make([]byte, 0, len(cell)), c, cell, zone)
		text := unsafe.String(unsafe.SliceData(printed), len(printed))
		if duplicates || ownBytes && strings.HasPrefix(text, "0x") {
			if bytes, _ := c.AppendBytes(nil, cell); isIrregular(set, bytes, text) {
				return Irregular{text, string(bytes), set}, err
			}
		}
		return text, err
	}
}

// AppendLossless appends the cell as SELECT shows it, but a BIT as a number and a
// FLOAT with all its digits.
func AppendLossless(dst []byte, c *value.Column, cell []byte, zone *time.Location) ([]byte, error) {
	switch c.Type {
	case value.Bit:
		return c.AppendJSON(dst, cell, zone)
	case value.Float:
		return strconv.AppendFloat(dst, c.Float(cell), 'g', -1, 32), nil
	}
	return c.AppendText(dst, cell, zone)
}

func integerReader(c *value.Column, to sql.Type) reader {
	switch to.Type() {
	case sqltypes.Int8:
		return readerOf[int8](c)
	case sqltypes.Uint8:
		return readerOf[uint8](c)
	case sqltypes.Int16, sqltypes.Year:
		return readerOf[int16](c)
	case sqltypes.Uint16:
		return readerOf[uint16](c)
	case sqltypes.Int24, sqltypes.Int32:
		return readerOf[int32](c)
	case sqltypes.Uint24, sqltypes.Uint32:
		return readerOf[uint32](c)
	case sqltypes.Int64:
		return readerOf[int64](c)
	}
	return func(cell []byte, _ *time.Location) (any, error) { return c.Uint(cell), nil }
}

func readerOf[N int8 | uint8 | int16 | uint16 | int32 | uint32 | int64](c *value.Column) reader {
	return func(cell []byte, _ *time.Location) (any, error) { return N(c.Int(cell)), nil }
}

func decimalReader(c *value.Column, scale int) reader {
	return func(cell []byte, _ *time.Location) (any, error) {
		if c.Type == value.Decimal {
			if unscaled, ok := c.Fixed(cell); ok {
				return Round(apd.New(unscaled, -int32(c.Scale)), scale, apd.RoundHalfUp), nil
			}
		}
		text, err := c.AppendJSON(nil, cell, nil)
		if err != nil {
			return nil, err
		}
		d, _, err := apd.NewFromString(string(text))
		if err != nil {
			return nil, err
		}
		return Round(d, scale, apd.RoundHalfUp), nil
	}
}

func floatReader(c *value.Column, to sql.Type) reader {
	switch {
	case to.Type() == sqltypes.Float32:
		return func(cell []byte, _ *time.Location) (any, error) { return float32(c.Float(cell)), nil }
	case c.Type == value.Float || c.Type == value.Double:
		return func(cell []byte, _ *time.Location) (any, error) { return c.Float(cell), nil }
	}
	return func(cell []byte, _ *time.Location) (any, error) {
		text, err := c.AppendJSON(nil, cell, nil)
		if err != nil {
			return nil, err
		}
		return strconv.ParseFloat(string(text), 64)
	}
}

func dateReader(c *value.Column) reader {
	if c.Type != value.Timestamp {
		return func(cell []byte, _ *time.Location) (any, error) { return DateOfParts(c.Parts(cell, nil)).Value(), nil }
	}
	return func(cell []byte, zone *time.Location) (any, error) {
		if micros := c.Micros(cell); micros != 0 {
			return Timestamp(micros, zone), nil
		}
		return types.ZeroTime, nil
	}
}

// labelReader renumbers by label, since DDL can reorder an ENUM or a SET.
func labelReader(c *value.Column, to sql.Type) reader {
	target := labelPlaces(labelsOf(to))
	places := make([]int, len(c.Labels)+1)
	for i, label := range c.Labels {
		places[i+1] = max(target[label], target[strings.TrimRight(label, " ")])
	}
	set := ClassOf(to) == Set
	return func(cell []byte, _ *time.Location) (any, error) {
		n := c.Uint(cell)
		if set && bits.Len64(n) >= len(places) || !set && n >= uint64(len(places)) {
			return nil, fmt.Errorf("column %s holds the value %d, but its definition has only %d labels: pass a schema that matches these logs", c.Name, n, len(c.Labels))
		}
		if !set {
			return uint16(places[n]), nil
		}
		var members uint64
		for ; n != 0; n &= n - 1 {
			members |= 1 << (places[bits.TrailingZeros64(n)+1] - 1)
		}
		return members, nil
	}
}
