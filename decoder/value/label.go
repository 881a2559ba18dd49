package value

import (
	"math/bits"
	"strconv"
)

// appendLabels writes an ENUM or SET. Where the labels are unknown, or too few for
// the value, it writes the number.
func (c *Column) appendLabels(dst, cell []byte, quoted bool) []byte {
	n := littleEndian(cell)
	needed := n
	if c.Type == Set {
		needed = uint64(bits.Len64(n))
	}
	if len(c.Labels) == 0 || needed > uint64(len(c.Labels)) {
		return strconv.AppendUint(dst, n, 10)
	}
	dst = appendQuoteIf(dst, quoted)
	start := len(dst)
	if c.Type == Set {
		for ; n != 0; n &= n - 1 {
			dst = append(dst, c.Labels[bits.TrailingZeros64(n)]...)
			if n&(n-1) != 0 {
				dst = append(dst, ',')
			}
		}
	} else if n > 0 {
		dst = append(dst, c.Labels[n-1]...)
	}
	if quoted {
		dst = escapeTail(dst, start)
	}
	return appendQuoteIf(dst, quoted)
}
