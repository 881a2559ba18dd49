package value

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"

	"github.com/binlogsql/binlogsql/internal/digits"
)

// A DECIMAL is big-endian groups of nine digits, counted outwards from the point,
// with the digits left over at each end in as few bytes as hold them:
//
//	leading(0-4) whole(4)... . fraction(4)... trailing(0-4)
//
// A negative number has every bit inverted. Then the very first bit is inverted.

var errDecimal = errors.New("a DECIMAL holds something other than digits")

var groupBytes = [10]int{0, 1, 1, 2, 2, 3, 3, 4, 4, 4}

func decimalSize(precision, scale int) int {
	whole := precision - scale
	return whole/9*4 + groupBytes[whole%9] + scale/9*4 + groupBytes[scale%9]
}

// digitGroups reads a DECIMAL's groups from the left.
type digitGroups struct {
	rest []byte
	// invert undoes the sign on every byte, and first on the next byte alone.
	invert, first byte
	bad           bool
}

func newDigitGroups(cell []byte) digitGroups {
	return digitGroups{rest: cell, invert: cell[0]>>7 - 1, first: 0x80}
}

func (g *digitGroups) next(count int) (n uint64) {
	size := groupBytes[count]
	for _, b := range g.rest[:size] {
		n = n<<8 | uint64(b^g.invert^g.first)
		g.first = 0
	}
	g.rest = g.rest[size:]
	g.bad = g.bad || n >= powersOfTen[count]
	return n
}

// leadingDigits is the size of the first group of a whole part that has digits.
func leadingDigits(whole int) int { return (whole-1)%9 + 1 }

// Fixed reads a DECIMAL as its value times 10^Scale, where that fits.
func (c *Column) Fixed(cell []byte) (unscaled int64, ok bool) {
	if d, short := c.ShortDecimal(); short {
		var padded [8]byte
		copy(padded[:], cell)
		n, sign, ok := d.read(binary.BigEndian.Uint64(padded[:]))
		return int64(n) ^ sign - sign, ok
	}
	groups := newDigitGroups(cell)
	var n uint64
	for left, scale := int(c.Precision), int(c.Scale); left > 0; {
		count := min(left, 9)
		if left > scale {
			count = leadingDigits(left - scale)
		}
		high, low := bits.Mul64(n, powersOfTen[count])
		n = low + groups.next(count)
		if high != 0 || low|n > math.MaxInt64 {
			return 0, false
		}
		left -= count
	}
	if groups.invert != 0 {
		return -int64(n), !groups.bad
	}
	return int64(n), !groups.bad
}

// ShortDecimal reads the usual DECIMAL, which fits one word and has at most one group after the point.
type ShortDecimal struct {
	// unused is the bits of a word that a cell does not fill, and fractionBits those of the group after the point.
	unused, fractionBits uint8
	// The limits of the fraction and of the two groups before it.
	lowLimit        uint32
	unit, highLimit uint64
	fractionMask    uint64
}

// ShortDecimal is for a DECIMAL column.
func (c *Column) ShortDecimal() (_ ShortDecimal, short bool) {
	whole, size := int(c.Precision-c.Scale), decimalSize(int(c.Precision), int(c.Scale))
	if size > 8 || size == 0 || c.Scale > 9 {
		return ShortDecimal{}, false
	}
	return ShortDecimal{
		uint8(64 - 8*size), uint8(8 * groupBytes[c.Scale]),
		uint32(powersOfTen[min(whole, 9)]), powersOfTen[c.Scale], powersOfTen[max(whole-9, 0)], 1<<(8*groupBytes[c.Scale]) - 1,
	}, true
}

// read takes a word whose top bytes are the cell. sign is 0 or -1.
func (d *ShortDecimal) read(word uint64) (unscaled uint64, sign int64, ok bool) {
	sign = int64(^word) >> 63
	n := (word ^ 1<<63 ^ uint64(sign)) >> (d.unused & 63)
	whole := n >> (d.fractionBits & 63)
	n &= d.fractionMask
	return (whole>>32*1e9+uint64(uint32(whole)))*d.unit + n, sign, whole>>32 < d.highLimit && uint32(whole) < d.lowLimit && n < d.unit
}

// ReadAll is Fixed for many cells. Each row's word goes from start<<32|length of a cell in data, which
// must have eight bytes from there, to its value. At a damaged cell it stops and gives false.
func (d ShortDecimal) ReadAll(words []int64, data []byte, rows []int32) (ok bool) {
	for _, row := range rows {
		at := uint64(words[row]) >> 32
		unscaled, sign, ok := d.read(binary.BigEndian.Uint64(data[at : at+8 : at+8]))
		if !ok {
			return false
		}
		words[row] = int64(unscaled) ^ sign - sign
	}
	return true
}

func appendDecimal(dst, cell []byte, precision, scale int) ([]byte, error) {
	groups := newDigitGroups(cell)
	if groups.invert != 0 {
		dst = append(dst, '-')
	}
	width := 0 // Groups are padded only after the first digit.
	for left := precision - scale; left > 0; {
		count := leadingDigits(left)
		if n := groups.next(count); n > 0 || width > 0 {
			dst, width = digits.AppendPadded(dst, n, width), 9
		}
		left -= count
	}
	if width == 0 {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for left := scale; left > 0; left -= 9 {
		count := min(left, 9)
		dst = digits.AppendPadded(dst, groups.next(count), count)
	}
	if groups.bad {
		return dst, errDecimal
	}
	return dst, nil
}
