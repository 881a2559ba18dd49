package expr

import (
	"math"
	"math/bits"
	"slices"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// The fast loops in this file do arithmetic on the words of integers and DECIMALs, which are the numbers without their
// points. A row that would overflow an int64, or divide by zero, falls back to the row function.

// aligner multiplies words by a power of ten, to bring both operands to the same scale.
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

// guard falls back for the rows in which an argument is too large. An aligned word must stay within half of int64's
// range, so that adding two of them cannot overflow.
func (a aligner) guard(c *callEvaluator, arg int, rows []int32) {
	words, limit := c.vectors[arg].Words, math.MaxInt64/2/a.factor
	if isSmallConstant := !slices.Contains(c.varying, arg) && uint64(words[0]) <= uint64(limit); !isSmallConstant {
		c.fallBackIfLarge(words, rows, limit, a.unsigned)
	}
}

// alignedLoop makes the fast loop of an operator that needs both operands at the result's scale.
func alignedLoop(apply func(c *callEvaluator, factorA, factorB int64, rows []int32)) func(a, b, result sqltype.Type) fastLoop {
	return func(a, b, t sqltype.Type) fastLoop {
		alignA, okA := newAligner(a, t.HeldScale())
		alignB, okB := newAligner(b, t.HeldScale())
		if !okA || !okB {
			return nil
		}
		return func(c *callEvaluator, rows []int32) {
			apply(c, alignA.factor, alignB.factor, rows)
			alignA.guard(c, 0, rows)
			alignB.guard(c, 1, rows)
			if t.Unsigned {
				c.fallBackIfLarge(c.result.Words, rows, math.MaxInt64, true)
			}
		}
	}
}

func addWords(c *callEvaluator, factorA, factorB int64, rows []int32) {
	result := c.result.Words
	left, right := c.vectors[0].Words[:len(result)], c.vectors[1].Words[:len(result)]
	for _, row := range rows {
		result[row] = left[row]*factorA + right[row]*factorB
	}
}

func subtractWords(c *callEvaluator, factorA, factorB int64, rows []int32) {
	addWords(c, factorA, -factorB, rows)
}

func remainderOfWords(c *callEvaluator, factorA, factorB int64, rows []int32) {
	left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
	for _, row := range rows {
		if divisor := right[row] * factorB; divisor != 0 {
			result[row] = left[row] * factorA % divisor
		} else {
			c.fallBack(row)
		}
	}
}

// multiplyWords multiplies with a check for overflow. It corrects the high word of the unsigned product for negative
// operands. The product fits if that word is only the sign of the low word.
func multiplyWords(a, b int64) (product int64, fits bool) {
	high, low := bits.Mul64(uint64(a), uint64(b))
	return int64(low), int64(high)-a>>63&b-b>>63&a == int64(low)>>63
}

func productLoop(a, b, t sqltype.Type) fastLoop {
	if dropped := a.HeldScale() + b.HeldScale() - t.HeldScale(); dropped != 0 {
		return truncatedProductLoop(a, b, dropped)
	}
	unsignedA, unsignedB, unsigned := signMask(a), signMask(b), signMask(t)
	return func(c *callEvaluator, rows []int32) {
		left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
		for _, row := range rows {
			x, y := left[row], right[row]
			product, fits := multiplyWords(x, y)
			result[row] = product
			if !fits || x&unsignedA|y&unsignedB|product&unsigned < 0 {
				c.fallBack(row)
			}
		}
	}
}

// truncatedProductLoop is the fast loop of a product that loses some decimals. The product has 128 bits until they are
// dropped.
func truncatedProductLoop(a, b sqltype.Type, dropped int) fastLoop {
	if dropped >= len(powersOfTen) {
		return nil
	}
	unsignedA, unsignedB := signMask(a), signMask(b)
	return func(c *callEvaluator, rows []int32) {
		left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
		for _, row := range rows {
			x, y := left[row], right[row]
			product, fits := multiplyAndDivide(x, y, powersOfTen[dropped])
			result[row] = product
			if !fits || x&unsignedA|y&unsignedB < 0 {
				c.fallBack(row)
			}
		}
	}
}

// multiplyAndDivide returns a * b / divisor, truncated towards zero. fits is false on overflow, and if the divisor is
// 0.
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

// quotientLoop is the fast loop of / and DIV. It truncates the quotient to the decimals that the result holds.
func quotientLoop(a, b, t sqltype.Type) fastLoop {
	shift := t.HeldScale() + b.HeldScale() - a.HeldScale()
	if max(shift, -shift) >= len(powersOfTen) {
		return nil
	}
	up, down := powersOfTen[max(shift, 0)], powersOfTen[max(-shift, 0)]
	unsignedA, unsignedB, unsigned := signMask(a), signMask(b), signMask(t)
	return func(c *callEvaluator, rows []int32) {
		left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
		for _, row := range rows {
			x, y := left[row], right[row]
			quotient, fits := multiplyAndDivide(x, up, y)
			if down > 1 {
				quotient /= down
			}
			result[row] = quotient
			if !fits || x&unsignedA|y&unsignedB|quotient&unsigned < 0 {
				c.fallBack(row)
			}
		}
	}
}

// doublesLoop falls back for a result that is not finite. That covers both overflow and division by zero.
func doublesLoop(apply func(a, b float64) float64) fastLoop {
	return func(c *callEvaluator, rows []int32) {
		left, right, result := c.vectors[0].Words, c.vectors[1].Words, c.result.Words
		for _, row := range rows {
			f := apply(double(left[row]), double(right[row]))
			result[row] = sqltype.DoubleValue(f).Word
			if !isFinite(f) {
				c.fallBack(row)
			}
		}
	}
}
