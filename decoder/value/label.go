package value

import (
	"math/bits"

	"github.com/binlogsql/binlogsql/internal/digits"
)

// hasLabels tells whether the labels are known, and enough for the number in a cell.
func (c *Column) hasLabels(n uint64) bool {
	if c.Type == Set {
		n = uint64(bits.Len64(n))
	}
	return len(c.Labels) > 0 && n <= uint64(len(c.Labels))
}

// appendLabels writes an ENUM or SET, or its number where the cell is Uncertain.
func (c *Column) appendLabels(dst, cell []byte, quoted bool) []byte {
	n := littleEndian(cell)
	if !c.hasLabels(n) {
		return digits.AppendUint(dst, n)
	}
	dst = appendQuoteIf(dst, quoted)
	start := len(dst)
	if c.Type == Set {
		for ; n != 0; n &= n - 1 {
			if len(dst) > start { // As on the servers, an empty first member leaves no comma.
				dst = append(dst, ',')
			}
			dst = append(dst, c.Labels[bits.TrailingZeros64(n)]...)
		}
	} else if n > 0 {
		dst = append(dst, c.Labels[n-1]...)
	}
	if quoted {
		dst = escapeTail(dst, start)
	}
	return appendQuoteIf(dst, quoted)
}
