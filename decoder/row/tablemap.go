package row

import (
	"errors"
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
)

// maxColumns is four times what the servers allow.
const maxColumns = 1 << 14

// Type codes that only table maps use.
const (
	codeLegacyTimestamp   = 7
	codeLegacyTime        = 11
	codeLegacyDateTime    = 12
	codeNewDate           = 14
	codeCompressedBlob    = 140
	codeCompressedVarChar = 141
)

// Dialect is what a table map's reader must know of the server that wrote it.
type Dialect uint8

const (
	// MySQL is MySQL 8.0.22 and later.
	MySQL Dialect = iota
	// EarlyMySQL leaves YEAR columns out of the bitmap of signs.
	EarlyMySQL
	// MariaDB lists a collation for GEOMETRY columns, and hides some temporal sizes.
	MariaDB
)

// DialectOf takes a server's version as one number: 80402 for 8.4.2.
func DialectOf(mariaDB bool, version int) Dialect {
	switch {
	case mariaDB:
		return MariaDB
	case version < 80022:
		return EarlyMySQL
	}
	return MySQL
}

var errTableMap = errors.New("the table map is damaged")

// ParseTableMap reads a table map's body, from after its table id and flags up to its
// checksum. It copies what it keeps.
//
//	length(1) schema 0  length(1) table 0  count(packed) type(1)...
//	length(packed) parameters...  nullable(bitmap)  optional metadata...
func ParseTableMap(body []byte, dialect Dialect) (*Table, error) {
	r := reader{rest: body}
	t := &Table{Schema: r.name(), Name: r.name()}
	types := r.counted()
	parameters := reader{rest: r.counted()}
	nullable := r.take(bitmapSize(len(types)))
	if r.failed || len(types) == 0 {
		return nil, errTableMap
	}
	if len(types) > maxColumns {
		return nil, fmt.Errorf("the table map has %d columns, and the limit is %d", len(types), maxColumns)
	}
	t.Columns = make([]value.Column, len(types))
	for i, code := range types {
		c := &t.Columns[i]
		if err := readType(c, code, &parameters); err != nil {
			return nil, fmt.Errorf("table map of %q.%q: column %d: %w", t.Schema, t.Name, i+1, err)
		}
		c.Nullable, c.ScaleUnknown = bit(nullable, i), dialect == MariaDB && c.Legacy
	}
	if parameters.failed || len(parameters.rest) > 0 || !t.readMetadata(&r, dialect) {
		return nil, fmt.Errorf("%q.%q: %w", t.Schema, t.Name, errTableMap)
	}
	t.prepare()
	return t, nil
}

// MapPrefix is how the body of every table map of a table starts, and that of no other table. It is nil for a
// name with a backslash, which may be how ParseTableMap spells a byte that is no character.
func MapPrefix(schema, table string) (prefix []byte) {
	for _, name := range []string{schema, table} {
		if strings.Contains(name, `\`) {
			return nil
		}
		prefix = append(append(append(prefix, byte(len(name))), name...), 0)
	}
	return prefix
}

// readType fills in a column from its type code and that type's parameters.
func readType(c *value.Column, code byte, r *reader) error {
	c.Type = value.Type(code)
	switch code {
	case codeLegacyTimestamp:
		c.Type, c.Legacy = value.Timestamp, true
	case codeLegacyTime:
		c.Type, c.Legacy = value.Time, true
	case codeLegacyDateTime:
		c.Type, c.Legacy = value.DateTime, true
	case codeNewDate:
		c.Type = value.Date
	case codeCompressedBlob:
		c.Type, c.Compressed = value.Blob, true
	case codeCompressedVarChar:
		c.Type, c.Compressed = value.VarChar, true
	}
	valid := true
	switch c.Type {
	case value.TinyInt, value.SmallInt, value.MediumInt, value.Int, value.BigInt, value.Year, value.Date:
	case value.Float, value.Double:
		r.byte() // The size, which the type already gives.
	case value.Timestamp, value.DateTime, value.Time:
		if !c.Legacy {
			c.Scale = r.byte()
		}
		valid = c.Scale <= 6
	case value.Decimal:
		c.Precision, c.Scale = r.byte(), r.byte()
		valid = c.Precision > 0 && c.Scale <= c.Precision
	case value.Bit:
		c.Length = int(r.byte()) + 8*int(r.byte())
		valid = c.Length > 0 && c.Length <= 64
	case value.VarChar:
		c.Length = int(r.byte()) | int(r.byte())<<8
	case value.Blob, value.JSON, value.Geometry, value.Vector:
		c.Width = r.byte()
		valid = c.Width >= 1 && c.Width <= 4
	case value.Char:
		valid = readCharType(c, r.byte(), r.byte())
	default:
		return fmt.Errorf("type %d is not one that binlogsql knows", code)
	}
	if !valid {
		return fmt.Errorf("type %d has an impossible size", code)
	}
	return nil
}

// readCharType tells CHAR, ENUM and SET apart. Bits 8 and 9 of a CHAR's length lie,
// inverted, in bits 4 and 5 of the real type.
func readCharType(c *value.Column, realType, length byte) bool {
	switch c.Type = value.Type(realType | 0x30); c.Type {
	case value.Enum, value.Set:
		c.Width = length
		return length >= 1 && length <= 8
	case value.Char:
		c.Length = int(^realType&0x30)<<4 | int(length)
		return true
	}
	return false
}

// reader takes fields off the front of a buffer. After one that does not fit, it is
// empty and failed, and gives zeros.
type reader struct {
	rest   []byte
	failed bool
}

func (r *reader) more() bool { return len(r.rest) > 0 }

func (r *reader) take(n int) []byte {
	if n > len(r.rest) {
		r.rest, r.failed = nil, true
		return nil
	}
	field := r.rest[:n]
	r.rest = r.rest[n:]
	return field
}

func (r *reader) byte() byte {
	if b := r.take(1); b != nil {
		return b[0]
	}
	return 0
}

func (r *reader) packed() uint64 {
	n, rest, ok := value.CutPacked(r.rest)
	r.rest, r.failed = rest, r.failed || !ok
	return n
}

// below reads a packed integer that must be less than limit.
func (r *reader) below(limit int) int {
	n := r.packed()
	if n >= uint64(limit) {
		r.rest, r.failed = nil, true
		return 0
	}
	return int(n)
}

func (r *reader) counted() []byte {
	field, rest, ok := value.CutCounted(r.rest)
	r.rest, r.failed = rest, r.failed || !ok
	return field
}

func (r *reader) name() string {
	name := r.take(int(r.byte()))
	r.take(1)
	return toUTF8(0, name)
}

func toUTF8(collation uint16, text []byte) string {
	var buffer [64]byte
	return string(charset.AppendUTF8(buffer[:0], collation, text))
}
