package value

import (
	"time"

	"github.com/binlogsql/binlogsql/internal/digits"
)

// AppendText appends a cell as SELECT shows it to a utf8mb4 client whose time zone is
// zone (nil for UTC). Binary strings, BIT, GEOMETRY and VECTOR are their bytes. Text
// that is not valid in its character set is 0x and its bytes in hex.
func (c *Column) AppendText(dst, cell []byte, zone *time.Location) ([]byte, error) {
	switch c.Type {
	case Char, VarChar, Blob:
		return c.appendString(dst, cell, false)
	case Bit, Geometry, Vector:
		return append(dst, cell...), nil
	case Date, DateTime, Timestamp, Time:
		return c.Parts(cell, zone).Append(dst, c.Type, int(c.Scale)), nil
	case Year:
		return digits.AppendPadded(dst, c.Uint(cell), 4), nil
	case Enum, Set:
		return c.appendLabels(dst, cell, false), nil
	}
	return c.AppendJSON(dst, cell, zone)
}

// AppendJSON appends a cell in the form it has within a row image's JSON.
func (c *Column) AppendJSON(dst, cell []byte, zone *time.Location) ([]byte, error) {
	switch c.Type {
	case TinyInt, SmallInt, MediumInt, Int, BigInt:
		if c.Sign == Unsigned {
			return digits.AppendUint(dst, littleEndian(cell)), nil
		}
		return digits.AppendInt(dst, signExtend(cell)), nil
	case Bit, Year:
		return digits.AppendUint(dst, c.Uint(cell)), nil
	case Float, Double:
		return c.appendFloat(dst, cell)
	case Decimal:
		return appendDecimal(dst, cell, int(c.Precision), int(c.Scale))
	case Date, DateTime, Timestamp, Time:
		return append(c.Parts(cell, zone).Append(append(dst, '"'), c.Type, int(c.Scale)), '"'), nil
	case Char, VarChar, Blob:
		return c.appendString(dst, cell, true)
	case Enum, Set:
		return c.appendLabels(dst, cell, true), nil
	case Vector:
		return appendVector(dst, cell)
	case JSON:
		return appendDocument(dst, cell)
	}
	return appendHex(dst, cell, true), nil
}
