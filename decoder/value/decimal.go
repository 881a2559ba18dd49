package value

import (
	"errors"
	"math"
	"math/bits"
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

func (g *digitGroups) next(digits int) (n uint64) {
	size := groupBytes[digits]
	for _, b := range g.rest[:size] {
		n = n<<8 | uint64(b^g.invert^g.first)
		g.first = 0
	}
	g.rest = g.rest[size:]
	g.bad = g.bad || n >= powersOfTen[digits]
	return n
}

// leadingDigits is the size of the first group of a whole part that has digits.
func leadingDigits(whole int) int { return (whole-1)%9 + 1 }

// Fixed reads a DECIMAL as its value times 10^Scale, where that fits.
func (c *Column) Fixed(cell []byte) (unscaled int64, ok bool) {
	if whole := int(c.Precision - c.Scale); len(cell) <= 8 && c.Scale <= 9 {
		return shortFixed(cell, whole, int(c.Scale))
	}
	groups := newDigitGroups(cell)
	var n uint64
	for left, scale := int(c.Precision), int(c.Scale); left > 0; {
		digits := min(left, 9)
		if left > scale {
			digits = leadingDigits(left - scale)
		}
		high, low := bits.Mul64(n, powersOfTen[digits])
		n = low + groups.next(digits)
		if high != 0 || low|n > math.MaxInt64 {
			return 0, false
		}
		left -= digits
	}
	if groups.invert != 0 {
		return -int64(n), !groups.bad
	}
	return int64(n), !groups.bad
}

// shortFixed is Fixed for the usual DECIMAL, which fits one word and has at most
// one group after the point.
func shortFixed(cell []byte, whole, scale int) (unscaled int64, ok bool) {
	top, negative := uint64(1)<<(8*len(cell)-1), cell[0] < 0x80
	n := bigEndian(cell) ^ top
	if negative {
		n ^= top<<1 - 1
	}
	fraction := n & (1<<(8*groupBytes[scale]) - 1)
	n >>= 8 * groupBytes[scale]
	high, low := n>>32, n&(1<<32-1)
	ok = fraction < powersOfTen[scale] && low < powersOfTen[min(whole, 9)] && high < powersOfTen[max(whole-9, 0)]
	if unscaled = int64((high*1e9+low)*powersOfTen[scale] + fraction); negative {
		return -unscaled, ok
	}
	return unscaled, ok
}

func appendDecimal(dst, cell []byte, precision, scale int) ([]byte, error) {
	groups := newDigitGroups(cell)
	if groups.invert != 0 {
		dst = append(dst, '-')
	}
	width := 0 // Groups are padded only after the first digit.
	for left := precision - scale; left > 0; {
		digits := leadingDigits(left)
		if n := groups.next(digits); n > 0 || width > 0 {
			dst, width = appendPadded(dst, n, width), 9
		}
		left -= digits
	}
	if width == 0 {
		dst = append(dst, '0')
	}
	if scale > 0 {
		dst = append(dst, '.')
	}
	for left := scale; left > 0; left -= 9 {
		digits := min(left, 9)
		dst = appendPadded(dst, groups.next(digits), digits)
	}
	if groups.bad {
		return dst, errDecimal
	}
	return dst, nil
}
