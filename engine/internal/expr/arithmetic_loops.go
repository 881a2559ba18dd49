package expr

import (
	"math"
	"math/bits"
	"slices"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// These loops do arithmetic on the words of integers and DECIMALs, which are numbers without their
// points. They leave whatever overflows an int64, and division by zero.

// aligner brings words to a larger scale, at which two of them can be added.
type aligner struct {
	factor   int64
	unsigned bool
}

func newAligner(t sqltype.Type, scale int) (_ aligner, ok bool) {
	shift := scale - t.HeldScale()
	if shift >= len(powersOfTen) {
		return aligner{}, false
	}
	return aligner{powersOfTen[shift], t.UnsignedWords()}, true
}

// guard leaves the rows for which an argument is too large.
func (a aligner) guard(c *lifted, arg int, rows []int32) {
	words, limit := c.vectors[arg].Words, math.MaxInt64/2/a.factor
	if isSmallConstant := !slices.Contains(c.varying, arg) && uint64(words[0]) <= uint64(limit); !isSmallConstant {
		c.leaveLarge(words, rows, limit, a.unsigned)
	}
}

// alignedLoop makes the loop of an operator that needs both operands at the result's scale.
func alignedLoop(apply func(c *lifted, factorA, factorB int64, rows []int32)) func(a, b, result sqltype.Type) loop {
	return func(a, b, t sqltype.Type) loop {
		alignA, okA := newAligner(a, t.HeldScale())
		alignB, okB := newAligner(b, t.HeldScale())
		if !okA || !okB {
			return nil
		}
		return func(c *lifted, rows []int32) {
			apply(c, alignA.factor, alignB.factor, rows)
			alignA.guard(c, 0, rows)
			alignB.guard(c, 1, rows)
			if t.Unsigned {
				c.leaveLarge(c.result.Words, rows, math.MaxInt64, true)
			}
		}
	}
}

func addWords(c *lifted, factorA, factorB int64, rows []int32) {
	result := c.result.Words
	left, right := c.vectors[0].Words[:len(result)], c.vectors[1].Words[:len(result)]
	for _, row := range rows {
		result[row] = left[row]*factorA + right[row]*factorB
	}
}

func subtractWords(c *lifted, factorA, factorB int64, rows []int32) {
	addWords(c, factorA, -factorB, rows)
}

func remainderOfWords(c *lifted, factorA, factorB int64, rows []int32) {
	left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
	for _, row := range rows {
		if divisor := right[row] * factorB; divisor != 0 {
			result[row] = left[row] * factorA % divisor
		} else {
			c.leave(row)
		}
	}
}

func multiplyWords(a, b int64) (product int64, fits bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return int64(low), int64(high)-a>>63&b-b>>63&a == int64(low)>>63
}

func productLoop(a, b, t sqltype.Type) loop {
	if dropped := a.HeldScale() + b.HeldScale() - t.HeldScale(); dropped != 0 {
		return cutProductLoop(a, b, dropped)
	}
	unsignedA, unsignedB, unsigned := signMask(a), signMask(b), signMask(t)
	return func(c *lifted, rows []int32) {
		left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
		for _, row := range rows {
			x, y := left[row], right[row]
			product, fits := multiplyWords(x, y)
			result[row] = product
			if !fits || x&unsignedA|y&unsignedB|product&unsigned < 0 {
				c.leave(row)
			}
		}
	}
}

// cutProductLoop drops some decimals of a product, which until then has 128 bits.
func cutProductLoop(a, b sqltype.Type, dropped int) loop {
	if dropped >= len(powersOfTen) {
		return nil
	}
	unsignedA, unsignedB := signMask(a), signMask(b)
	return func(c *lifted, rows []int32) {
		left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
		for _, row := range rows {
			x, y := left[row], right[row]
			product, fits := multiplyAndDivide(x, y, powersOfTen[dropped])
			result[row] = product
			if !fits || x&unsignedA|y&unsignedB < 0 {
				c.leave(row)
			}
		}
	}
}

// multiplyAndDivide is a * b / divisor, cut towards zero. It does not fit if the divisor is 0.
func multiplyAndDivide(a, b, divisor int64) (result int64, fits bool) {
	high, low := bits.Mul64(uint64(max(a, -a)), uint64(max(b, -b)))
	unsigned := uint64(max(divisor, -divisor))
	if high >= unsigned {
		return 0, false
	}
	magnitude, _ := bits.Div64(high, low, unsigned)
	sign := (a ^ b ^ divisor) >> 63
	return int64(magnitude) ^ sign - sign, int64(magnitude) >= 0
}

// quotientLoop cuts the quotient to the decimals that the result holds.
func quotientLoop(a, b, t sqltype.Type) loop {
	shift := t.HeldScale() + b.HeldScale() - a.HeldScale()
	if max(shift, -shift) >= len(powersOfTen) {
		return nil
	}
	up, down := powersOfTen[max(shift, 0)], powersOfTen[max(-shift, 0)]
	unsignedA, unsignedB, unsigned := signMask(a), signMask(b), signMask(t)
	return func(c *lifted, rows []int32) {
		left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
		for _, row := range rows {
			x, y := left[row], right[row]
			quotient, fits := multiplyAndDivide(x, up, y)
			if down > 1 {
				quotient /= down
			}
			result[row] = quotient
			if !fits || x&unsignedA|y&unsignedB|quotient&unsigned < 0 {
				c.leave(row)
			}
		}
	}
}

// doublesLoop leaves a result that is not finite, which that of a division by zero is not.
func doublesLoop(apply func(a, b float64) float64) loop {
	return func(c *lifted, rows []int32) {
		left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
		for _, row := range rows {
			f := apply(double(left[row]), double(right[row]))
			result[row] = sqltype.DoubleValue(f).Word
			if !isFinite(f) {
				c.leave(row)
			}
		}
	}
}
