package sqltype

import (
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/cockroachdb/apd/v3"
)

// CellReader converts a logged cell to a value. The bytes of a textual value are appended to dst, and the value refers
// to them.
type CellReader func(dst, cell []byte, zone *time.Location) (Value, []byte, error)

// Reader returns a function that reads a column's cells as values of the type, which must be Of(c) or widened from
// Of(c). The function is safe for concurrent use.
func (t Type) Reader(c *value.Column) CellReader {
	switch t.Class() {
	case Signed, Unsigned:
		return wordReader(c.Int)
	case Decimal:
		return decimalReader(c, t)
	case Double:
		return floatReader(c)
	case Enum, Set:
		return labelReader(c, t)
	case Datetime:
		return dateReader(c, t)
	case Time:
		return wordReader(func(cell []byte) int64 {
			parts := c.Parts(cell, nil)
			if parts.Negative {
				return -DateOfParts(parts).Span()
			}
			return DateOfParts(parts).Span()
		})
	case Document:
		return appendingReader(c.AppendJSON)
	case Bytes:
		if c.Type.IsString() {
			return appendingReader(func(dst, cell []byte, _ *time.Location) ([]byte, error) { return c.AppendBytes(dst, cell) })
		}
		return appendingReader(func(dst, cell []byte, zone *time.Location) ([]byte, error) { return AppendLossless(dst, c, cell, zone) })
	}
	return textReader(c, t.Collation())
}

func wordReader(word func(cell []byte) int64) CellReader {
	return func(dst, cell []byte, _ *time.Location) (Value, []byte, error) {
		return WordValue(word(cell)), dst, nil
	}
}

func appendingReader(appendText func(dst, cell []byte, zone *time.Location) ([]byte, error)) CellReader {
	return func(dst, cell []byte, zone *time.Location) (Value, []byte, error) {
		longer, err := appendText(dst, cell, zone)
		if err != nil {
			return NullValue, dst, err
		}
		return BytesValue(longer[len(dst):]), longer, nil
	}
}

func textReader(c *value.Column, to Collation) CellReader {
	set := charset.Of(c.Collation)
	ownBytes := c.Type.IsString() && (set == nil || set == to.Charset)
	duplicates := ownBytes && set.HasDuplicates()
	return func(dst, cell []byte, zone *time.Location) (Value, []byte, error) {
		longer, err := AppendLossless(dst, c, cell, zone)
		if err != nil {
			return NullValue, dst, err
		}
		v := BytesValue(longer[len(dst):])
		if duplicates || ownBytes && strings.HasPrefix(v.Text, "0x") {
			if bytes, _ := c.AppendBytes(nil, cell); isIrregular(set, bytes, v.Text) {
				return Irregular{v.Text, string(bytes), set}.Value(), dst, nil
			}
		}
		return v, longer, nil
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

func decimalReader(c *value.Column, to Type) CellReader {
	sameScale := c.Type == value.Decimal && int(c.Scale) == to.HeldScale()
	return func(dst, cell []byte, _ *time.Location) (Value, []byte, error) {
		if sameScale {
			if unscaled, ok := c.Fixed(cell); ok {
				return WordValue(unscaled), dst, nil
			}
		}
		text, err := c.AppendJSON(nil, cell, nil)
		if err != nil {
			return NullValue, dst, err
		}
		d, _, err := apd.NewFromString(string(text))
		if err != nil {
			return NullValue, dst, err
		}
		return to.DecimalValue(Round(d, to.HeldScale(), apd.RoundHalfUp)), dst, nil
	}
}

func floatReader(c *value.Column) CellReader {
	if c.Type == value.Float || c.Type == value.Double {
		return wordReader(func(cell []byte) int64 { return DoubleValue(c.Float(cell)).Word })
	}
	return func(dst, cell []byte, _ *time.Location) (Value, []byte, error) {
		text, err := c.AppendJSON(nil, cell, nil)
		if err != nil {
			return NullValue, dst, err
		}
		f, err := strconv.ParseFloat(string(text), 64)
		return DoubleValue(f), dst, err
	}
}

func dateReader(c *value.Column, to Type) CellReader {
	if to.Kind == KindTimestamp {
		return wordReader(c.Micros)
	}
	return func(dst, cell []byte, zone *time.Location) (Value, []byte, error) {
		return DateOfParts(c.Parts(cell, zone)).Value(), dst, nil
	}
}

// labelReader maps each label's number in the column to the same label's number in the type, since DDL can reorder an
// ENUM or a SET.
func labelReader(c *value.Column, to Type) CellReader {
	target := labelNumbers(to.Labels())
	numbers := make([]int, len(c.Labels)+1)
	for i, label := range c.Labels {
		numbers[i+1] = target[label]
	}
	set := to.Kind == KindSet
	return func(dst, cell []byte, _ *time.Location) (Value, []byte, error) {
		n := c.Uint(cell)
		if set && bits.Len64(n) >= len(numbers) || !set && n >= uint64(len(numbers)) {
			return NullValue, dst, fmt.Errorf("column %s holds the value %d, but its definition has only %d labels: pass a schema that matches these logs", c.Name, n, len(c.Labels))
		}
		if !set {
			return WordValue(int64(numbers[n])), dst, nil
		}
		var members int64
		for ; n != 0; n &= n - 1 {
			members |= 1 << (numbers[bits.TrailingZeros64(n)+1] - 1)
		}
		return WordValue(members), dst, nil
	}
}
