// Package value reads the column values in binary log row images.
//
// A cell is one value's bytes as logged, without their length prefix. Methods that
// take a cell expect the size that Column.Storage gives, and never keep the cell.
package value

import "github.com/binlogsql/binlogsql/internal/charset"

// Type is a column's real type. The numbers are MySQL's type codes.
type Type uint8

// The types. Char, VarChar and Blob are BINARY, VARBINARY and BLOB with the binary
// collation, and CHAR, VARCHAR and TEXT with any other.
const (
	TinyInt   Type = 1
	SmallInt  Type = 2
	Int       Type = 3
	Float     Type = 4
	Double    Type = 5
	BigInt    Type = 8
	MediumInt Type = 9
	Date      Type = 10
	Year      Type = 13
	VarChar   Type = 15
	Bit       Type = 16
	Timestamp Type = 17
	DateTime  Type = 18
	Time      Type = 19
	Vector    Type = 242
	JSON      Type = 245
	Decimal   Type = 246
	Enum      Type = 247
	Set       Type = 248
	Blob      Type = 252
	Char      Type = 254
	Geometry  Type = 255
)

// IsInteger is true of TINYINT to BIGINT.
func (t Type) IsInteger() bool {
	return t == TinyInt || t == SmallInt || t == MediumInt || t == Int || t == BigInt
}

// IsString is true of the types whose bytes are text or binary, by their collation.
func (t Type) IsString() bool { return t == Char || t == VarChar || t == Blob }

// IsLabelled is true of ENUM and SET.
func (t Type) IsLabelled() bool { return t == Enum || t == Set }

// Sign tells whether a numeric column is UNSIGNED.
type Sign uint8

// MySQL 5.7 and, by default, MariaDB do not log signedness.
const (
	SignUnknown Sign = iota
	Signed
	Unsigned
)

// Column describes one column of a logged table.
type Column struct {
	Name string
	// Labels are an ENUM's or SET's members, in UTF-8; nil where unknown.
	Labels []string
	// Length is the most bytes (not characters) in a Char or VarChar, the bits in a
	// Bit, or the dimensions of a Vector where they are logged.
	Length int
	// KeyPrefix is the n of PRIMARY KEY (column(n)): characters, or bytes of a binary
	// string. It is 0 where the key has the whole column, or none of it.
	KeyPrefix int
	// Collation is 0 where unknown, and charset.Binary for binary strings.
	Collation uint16
	Type      Type
	// Width is the bytes in an Enum or Set, or in the length prefix of a Blob (1 for
	// TINYBLOB to 4 for LONGBLOB), JSON, Geometry or Vector.
	Width uint8
	// Precision is a Decimal's digits, or the M of a FLOAT(M,D) or DOUBLE(M,D), which
	// only the table's definition gives.
	Precision uint8
	// Scale is the digits after the point, in numbers and in times.
	Scale    uint8
	Sign     Sign
	Nullable bool
	// Legacy marks a Timestamp, DateTime or Time in the format of MySQL before 5.6.4
	// or, with a Scale, in that of MariaDB before 10.1.2.
	Legacy bool
	// ScaleUnknown marks a Legacy column logged by MariaDB, whose size depends on a
	// Scale that is not logged. Rows cannot be read until a definition sets Scale and
	// clears this.
	ScaleUnknown bool
	// Compressed marks MariaDB's COMPRESSED columns.
	Compressed bool
	// Generated and OnUpdate (ON UPDATE CURRENT_TIMESTAMP) come from the definition.
	Generated, OnUpdate bool
	// OnUpdateUnknown marks a Timestamp or DateTime whose OnUpdate may be wrong.
	OnUpdateUnknown bool
	// Hidden marks a generated column that the server added for itself, which SQL may not be able to name.
	Hidden bool
}

// Storage tells how a cell lies in an image: as size bytes or, where prefix is not
// 0, after a little-endian length of that many bytes.
func (c *Column) Storage() (size, prefix int) {
	switch c.Type {
	case TinyInt, Year:
		return 1, 0
	case SmallInt:
		return 2, 0
	case MediumInt, Date:
		return 3, 0
	case Int, Float:
		return 4, 0
	case BigInt, Double:
		return 8, 0
	case Decimal:
		return decimalSize(int(c.Precision), int(c.Scale)), 0
	case Bit:
		return (c.Length + 7) / 8, 0
	case Enum, Set:
		return int(c.Width), 0
	case Timestamp, DateTime, Time:
		return c.temporalSize(), 0
	case Char, VarChar:
		if c.Length > 255 {
			return 0, 2
		}
		return 0, 1
	}
	return 0, int(c.Width)
}

// Uncertain tells whether the way a cell reads depends on a signedness, a
// character set or a label that is not known.
func (c *Column) Uncertain(cell []byte) bool {
	switch {
	case !c.MayBeUncertain():
		return false
	case c.Type.IsInteger():
		return cell[len(cell)-1] >= 0x80
	case c.Type.IsLabelled():
		return !c.hasLabels(littleEndian(cell))
	}
	content, err := c.content(cell)
	return err != nil || !charset.IsASCII(content)
}

// MayBeUncertain tells whether any cell of this column can be Uncertain.
func (c *Column) MayBeUncertain() bool {
	return c.Type.IsInteger() && c.Sign == SignUnknown || c.Type.IsString() && charset.Of(c.Collation) == nil || c.Type.IsLabelled()
}
