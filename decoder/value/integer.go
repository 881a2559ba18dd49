package value

import (
	"encoding/binary"

	"github.com/binlogsql/binlogsql/internal/bigendian"
)

// Int reads an integer cell, as signed unless the column is known to be UNSIGNED; a
// BIGINT UNSIGNED needs Uint. For the other types that Uint reads, it is the same number.
func (c *Column) Int(cell []byte) int64 {
	if c.Sign != Unsigned && c.Type.IsInteger() {
		return signExtend(cell)
	}
	return int64(c.Uint(cell))
}

// Uint reads an unsigned integer, a BIT, a YEAR, an ENUM's index or a SET's bits.
func (c *Column) Uint(cell []byte) uint64 {
	switch {
	case c.Type == Bit:
		return bigendian.Uint(cell)
	case c.Type == Year && cell[0] != 0:
		return 1900 + uint64(cell[0])
	}
	return littleEndian(cell)
}

func littleEndian(b []byte) (n uint64) {
	switch len(b) {
	case 4:
		return uint64(binary.LittleEndian.Uint32(b))
	case 8:
		return binary.LittleEndian.Uint64(b)
	}
	for i := len(b) - 1; i >= 0; i-- {
		n = n<<8 | uint64(b[i])
	}
	return n
}

func signExtend(b []byte) int64 {
	unused := uint(64-8*len(b)) & 63
	return int64(littleEndian(b)<<unused) >> unused
}

// CutPacked splits off MySQL's packed integer: one byte below 251, or else 252, 253
// or 254 followed by 2, 3 or 8 little-endian bytes.
func CutPacked(b []byte) (n uint64, rest []byte, ok bool) {
	if len(b) == 0 || b[0] == 251 || b[0] == 255 {
		return 0, nil, false
	}
	if b[0] < 251 {
		return uint64(b[0]), b[1:], true
	}
	end := [...]int{3, 4, 9}[b[0]-252]
	if len(b) < end {
		return 0, nil, false
	}
	return littleEndian(b[1:end]), b[end:], true
}

// CutCounted splits off a packed integer and then that many bytes.
func CutCounted(b []byte) (field, rest []byte, ok bool) {
	n, rest, ok := CutPacked(b)
	if !ok || n > uint64(len(rest)) {
		return nil, nil, false
	}
	return rest[:n], rest[n:], true
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9}
