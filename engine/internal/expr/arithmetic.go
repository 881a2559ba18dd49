package expr

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// operation is an arithmetic operator, with a form for each kind of number that it may be given.
type operation struct {
	integers func(a, b sqltype.Integer) (result sqltype.Integer, fits bool)
	// decimals computes in arbitrary precision. A quotient is truncated to at most held decimals.
	decimals func(result, a, b *apd.Decimal, held int)
	// wides computes the same in 128 bits, and stores the result in a. It is nil if the operator has no such form.
	wides   func(a, b *wide, held int)
	doubles func(a, b float64) float64
	// words makes the fast loop for integers and DECIMALs.
	words func(a, b, result sqltype.Type) fastLoop
	// digits returns how many digits a DECIMAL result has before and after the point.
	digits func(wholeA, scaleA, wholeB, scaleB int) (whole, scale int)
	// held returns how many decimals are computed, given the number that each operand holds. That can be more than are
	// shown.
	held func(a, b int) int
	// divides tells that a zero right operand makes the result NULL.
	divides bool
}

var (
	addition = operation{
		integers: addIntegers,
		decimals: exactly(apd.BaseContext.Add),
		doubles:  func(a, b float64) float64 { return a + b },
		words:    alignedLoop(addWords),
		wides:    (*wide).add,
		digits:   sumDigits,
		held:     larger,
	}
	subtraction = operation{
		integers: func(a, b sqltype.Integer) (sqltype.Integer, bool) { return addIntegers(a, negated(b)) },
		decimals: exactly(apd.BaseContext.Sub),
		doubles:  func(a, b float64) float64 { return a - b },
		words:    alignedLoop(subtractWords),
		wides:    (*wide).subtract,
		digits:   sumDigits,
		held:     larger,
	}
	multiplication = operation{
		integers: func(a, b sqltype.Integer) (sqltype.Integer, bool) {
			high, low := bits.Mul64(a.Magnitude, b.Magnitude)
			return signedAs(low, a.Negative != b.Negative), high == 0
		},
		decimals: exactly(apd.BaseContext.Mul),
		doubles:  func(a, b float64) float64 { return a * b },
		words:    productLoop,
		wides:    (*wide).multiply,
		digits:   func(wa, sa, wb, sb int) (int, int) { return wa + wb, sa + sb },
		held:     func(a, b int) int { return a + b },
	}
	division = operation{
		decimals: func(result, a, b *apd.Decimal, held int) {
			quotient(result, a, b, min(quotientScale(max(int(-a.Exponent), 0), max(int(-b.Exponent), 0)), held))
		},
		doubles: func(a, b float64) float64 { return a / b },
		words:   quotientLoop,
		wides:   (*wide).divide,
		digits:  func(wa, sa, _, sb int) (int, int) { return wa + sb, sa + divisionDigits },
		held:    quotientScale,
		divides: true,
	}
	remainder = operation{
		integers: func(a, b sqltype.Integer) (sqltype.Integer, bool) {
			return signedAs(a.Magnitude%b.Magnitude, a.Negative), true
		},
		decimals: func(result, a, b *apd.Decimal, held int) {
			quotient(result, a, b, 0)
			multiplication.decimals(result, result, b, held)
			subtraction.decimals(result, a, result, held)
		},
		doubles: math.Mod,
		words:   alignedLoop(remainderOfWords),
		digits:  func(wa, sa, wb, sb int) (int, int) { return max(wa+sa, wb+sb) - max(sa, sb), max(sa, sb) },
		held:    larger,
		divides: true,
	}
)

func larger(a, b int) int { return max(a, b) }

func (op *operation) build(s callSite) *Expr {
	s = s.hexAsNumbers()
	a, b := numberType(s.typ(0)), numberType(s.typ(1))
	switch classA, classB := a.Class(), b.Class(); {
	case classA == sqltype.Double || classB == sqltype.Double:
		return op.onDoubles(s)
	case classA.Integral() && classB.Integral() && op.integers != nil:
		// A remainder has the sign of its left side.
		return op.onIntegers(s, bigint(classA == sqltype.Unsigned || classB == sqltype.Unsigned && !op.divides))
	}
	t := sqltype.DecimalType(op.digits(a.Digits(), a.Fraction(), b.Digits(), b.Fraction()))
	return op.onDecimals(s, withHeldScale(t, op.held(operandScale(s.name, s.typ(0)), operandScale(s.name, s.typ(1)))))
}

// operandScale is the most decimals that an operand contributes to the result. MySQL gives a time with fractional
// seconds all six decimals. The extra ones are zeros, so they matter only to a division.
func operandScale(operator string, t sqltype.Type) int {
	if operator == "/" && isTemporal(t.Class()) && t.Scale > 0 {
		return 6
	}
	return t.HeldScale()
}

func (op *operation) onDoubles(s callSite) *Expr {
	scale := max(s.typ(0).DoubleScale(), s.typ(1).DoubleScale())
	if s.name == "/" {
		scale += divisionDigits
	}
	s.args = mapExprs(s.args, func(arg *Expr) *Expr { return s.convertForKeys(arg, sqltype.Float64) })
	return s.withLoop(doublesLoop(op.doubles)).perRowOrError(sqltype.DoubleType(scale), func(v *rowArgs) (sqltype.Value, error) {
		if op.divides && v.double(1) == 0 {
			return v.dividedByZero()
		}
		return s.finite(op.doubles(v.double(0), v.double(1)))
	})
}

// withWordLoop adds the fast loop if both operands are integers or DECIMALs.
func (s callSite) withWordLoop(words func(a, b, result sqltype.Type) fastLoop, t sqltype.Type) callSite {
	if !isExactNumber(s.class(0)) || !isExactNumber(s.class(1)) {
		return s
	}
	return s.withLoop(words(s.typ(0), s.typ(1), t))
}

func (op *operation) onIntegers(s callSite, t sqltype.Type) *Expr {
	return s.withWordLoop(op.words, t).perRowOrError(t, func(v *rowArgs) (sqltype.Value, error) {
		right := v.integer(1)
		if op.divides && right.Magnitude == 0 {
			return v.dividedByZero()
		}
		n, fits := op.integers(v.integer(0), right)
		return s.inRange(t, n, fits)
	})
}

func (op *operation) onDecimals(s callSite, t sqltype.Type) *Expr {
	e := op.decimalCall(s, t)
	if s.name == "/" {
		e.shortcut = func(args []*Expr) *Expr { return s.subcall(s.name, args...).truncateToOwnScale(t) }
	}
	if s.name == "/" || s.name == "*" {
		e.withDecimals = func(args []*Expr, decimals int) *Expr {
			return op.onDecimals(s.subcall(s.name, args...), withHeldScale(sqltype.DecimalType(t.Digits(), 0), decimals))
		}
	}
	return s.fold(e)
}

// decimalCall binds the operator for a DECIMAL result, which is truncated to the decimals that t holds. Each row is
// tried in 128 bits first, and in arbitrary precision if that overflows.
func (op *operation) decimalCall(s callSite, t sqltype.Type) *Expr {
	return s.withWordLoop(op.words, t).perRowUnfolded(t, func() rowFunc {
		d, a, b, held := new(apd.Decimal), new(wide), new(wide), t.HeldScale()
		return func(v *rowArgs) (sqltype.Value, error) {
			if op.wides != nil {
				*a, *b = v.wide(0), v.wide(1)
				op.wides(a, b, held)
				if a.ok {
					return v.wideValue(*a), nil
				}
			}
			right := v.decimal(1)
			if op.divides && right.IsZero() {
				return v.dividedByZero()
			}
			op.decimals(d, v.decimal(0), right, held)
			if d.Coeff.BitLen() > 200 && d.NumDigits()+int64(d.Exponent) > sqltype.MaxPrecision {
				return sqltype.NullValue, s.outOfRange("DECIMAL")
			}
			return t.DecimalValue(sqltype.Round(d, held, apd.RoundDown)), nil
		}
	})
}

func integerDivision(s callSite) *Expr {
	s = s.hexAsNumbers()
	t := bigint(s.class(0) == sqltype.Unsigned || s.class(1) == sqltype.Unsigned)
	return s.withWordLoop(quotientLoop, t).perRowOrError(t, func(v *rowArgs) (sqltype.Value, error) {
		divisor := v.decimal(1)
		if divisor.IsZero() {
			return v.dividedByZero()
		}
		var d apd.Decimal
		quotient(&d, v.decimal(0), divisor, 0)
		return s.inRange(t, signedAs(d.Coeff.Uint64(), d.Negative), d.Coeff.IsUint64())
	})
}

// minus binds a subtraction or, if there is one operand, a negation.
func minus(s callSite) *Expr {
	if len(s.args) == 2 {
		return subtraction.build(s)
	}
	s = s.hexAsNumbers()
	t := unaryNumberType(s.typ(0))
	if t.Class().Integral() {
		v, _ := s.constant(0)
		n := s.typ(0).Integer(v)
		t = sqltype.Int64
		if n.Magnitude > 1<<63 || n.Negative {
			t = sqltype.DecimalType(20, 0)
		}
	}
	return s.changingSign(t, func(negative bool) bool { return !negative })
}

func absolute(s callSite) *Expr {
	s = s.hexAsNumbers()
	return s.changingSign(unaryNumberType(s.typ(0)), func(bool) bool { return false })
}

// unaryNumberType is like numberType, for functions of one number such as ABS and ROUND. Those read dates and times as
// DOUBLE.
func unaryNumberType(t sqltype.Type) sqltype.Type {
	switch class := t.Class(); {
	case class.Integral():
		return bigint(class == sqltype.Unsigned)
	case class == sqltype.Decimal:
		return t
	}
	return sqltype.DoubleType(t.DoubleScale())
}

// changingSign binds negation or ABS: a function that keeps its argument's magnitude, and gets the result's sign from
// negative.
func (s callSite) changingSign(t sqltype.Type, negative func(wasNegative bool) bool) *Expr {
	if t.Class() == sqltype.Double {
		return s.perRow(t, func(v *rowArgs) sqltype.Value {
			f := v.double(0)
			if negative(math.Signbit(f)) != math.Signbit(f) {
				f = -f
			}
			return sqltype.DoubleValue(f)
		})
	}
	factors, unsigned := [2]int64{1 - 2*bit(negative(false)), 2*bit(negative(true)) - 1}, s.typ(0).UnsignedWords()
	s = s.withLoop(func(c *callEvaluator, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			result[row] = words[row] * factors[uint64(words[row])>>63]
		}
		c.fallBackIfLarge(words, rows, math.MaxInt64, unsigned)
	})
	return s.perRowOrError(t, func(v *rowArgs) (sqltype.Value, error) {
		if t.Kind != sqltype.KindDecimal {
			n := v.integer(0)
			return s.inRange(t, signedAs(n.Magnitude, negative(n.Negative)), true)
		}
		if w := v.wide(0); w.ok {
			w.Negative = negative(w.Negative)
			return v.wideValue(w), nil
		}
		d := new(apd.Decimal).Set(v.decimal(0))
		d.Negative = negative(d.Negative)
		return decimalValue(t, d), nil
	})
}

// bitwise returns the builder of an operator on BIGINT UNSIGNED. For a unary operator, apply gets the operand twice.
func bitwise(apply func(a, b uint64) uint64) builder {
	return func(s callSite) *Expr {
		s = s.hexAsNumbers()
		last := len(s.args) - 1
		if s.class(0) == sqltype.Bytes && (s.class(last) == sqltype.Bytes || s.name == "<<" || s.name == ">>") {
			return s.refuse("%s on binary strings is not supported: cast them to UNSIGNED", s.name)
		}
		if s.class(0).Integral() && s.class(last).Integral() {
			s = s.withLoop(func(c *callEvaluator, rows []int32) {
				left, right, result := c.vectors[0].Words, c.vectors[last].Words, c.result.Words
				for _, row := range rows {
					result[row] = int64(apply(uint64(left[row]), uint64(right[row])))
				}
			})
		}
		return s.withinBigint().perRow(sqltype.Uint64, func(v *rowArgs) sqltype.Value {
			return sqltype.WordValue(int64(apply(v.signed(0).Bits(), v.signed(last).Bits())))
		})
	}
}

// bits converts e as a bit operator reads it. A binary string is left as it is.
func (s callSite) bits(e *Expr) *Expr {
	s = s.conversion("bits", e).hexAsNumbers()
	if s.class(0) == sqltype.Bytes {
		return e
	}
	return bitwise(func(a, _ uint64) uint64 { return a })(s)
}

// withinBigint makes each argument that is a FLOAT or a computed DOUBLE fail if it is outside BIGINT's range. MySQL
// clamps to that range only a DOUBLE that is a column or a literal.
func (s callSite) withinBigint() callSite {
	s.args = mapExprs(s.args, func(arg *Expr) *Expr {
		if arg.Type.Class() != sqltype.Double || arg.Op != OpCall && arg.Type.Kind != sqltype.KindFloat {
			return arg
		}
		return s.conversion("within bigint", arg).perRowOrError(sqltype.Float64, func(v *rowArgs) (sqltype.Value, error) {
			if f := v.double(0); f < -1<<63 || f >= 1<<63 {
				return sqltype.NullValue, fmt.Errorf("BIGINT value is out of range in '%s': a floating-point number this large needs CAST(… AS DECIMAL(65))", arg)
			}
			return v.at(0), nil
		})
	})
	return s
}

func (v *rowArgs) dividedByZero() (sqltype.Value, error) {
	v.warn(mysql.ER_DIVISION_BY_ZERO, "Division by 0")
	return sqltype.NullValue, nil
}

func (s callSite) inRange(t sqltype.Type, n sqltype.Integer, fits bool) (sqltype.Value, error) {
	switch {
	case fits && t.Integer(n.Value()) == n:
		return n.Value(), nil
	case t.Unsigned:
		return sqltype.NullValue, s.outOfRange("BIGINT UNSIGNED")
	}
	return sqltype.NullValue, s.outOfRange("BIGINT")
}

func (s callSite) finite(f float64) (sqltype.Value, error) {
	if !isFinite(f) {
		return sqltype.NullValue, s.outOfRange("DOUBLE")
	}
	return sqltype.DoubleValue(f), nil
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

func (s callSite) outOfRange(typeName string) error {
	advice := ""
	if typeName[0] == 'B' {
		advice = ": CAST an operand AS DECIMAL(65) for the whole result"
	}
	return fmt.Errorf("%s value is out of range in '%s'%s", typeName, &Expr{Op: OpCall, Name: s.name, Args: s.args}, advice)
}

func negated(n sqltype.Integer) sqltype.Integer { return signedAs(n.Magnitude, !n.Negative) }

func addIntegers(a, b sqltype.Integer) (sqltype.Integer, bool) {
	switch {
	case a.Negative == b.Negative:
		sum, carry := bits.Add64(a.Magnitude, b.Magnitude, 0)
		return signedAs(sum, a.Negative), carry == 0
	case a.Magnitude >= b.Magnitude:
		return signedAs(a.Magnitude-b.Magnitude, a.Negative), true
	}
	return signedAs(b.Magnitude-a.Magnitude, b.Negative), true
}

func sumDigits(wa, sa, wb, sb int) (int, int) { return max(wa, wb) + 1, max(sa, sb) }

// exactly adapts an operation of apd's base context, which never rounds. It
// fails only on exponents far beyond a DECIMAL's.
func exactly(op func(d, a, b *apd.Decimal) (apd.Condition, error)) func(result, a, b *apd.Decimal, _ int) {
	return func(result, a, b *apd.Decimal, _ int) { _, _ = op(result, a, b) }
}
