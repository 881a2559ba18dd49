package expr

import (
	"fmt"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// An operation is one operator on each class of number.
type operation struct {
	integers func(a, b sqltype.Integer) (result sqltype.Integer, fits bool)
	// decimals sets result, which has at most the held decimals.
	decimals func(result, a, b *apd.Decimal, held int)
	// wides, if there is one, does the same in 128 bits, and leaves the result in a.
	wides   func(a, b *wide, held int)
	doubles func(a, b float64) float64
	// words makes the loop for integers and DECIMALs.
	words func(a, b, result sqltype.Type) loop
	// digits gives a DECIMAL result's digits before and after the point, and held the decimals that are worked out.
	digits func(wholeA, scaleA, wholeB, scaleB int) (whole, scale int)
	held   func(a, b int) int
	// divides makes the result NULL for a zero on the right.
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

func (op *operation) build(s site) *Expr {
	s = s.numeric()
	a, b := numberType(s.typ(0)), numberType(s.typ(1))
	switch classA, classB := a.Class(), b.Class(); {
	case classA == sqltype.Double || classB == sqltype.Double:
		return op.onDoubles(s)
	case classA.Integral() && classB.Integral() && op.integers != nil:
		// A remainder has the sign of its left side.
		return op.onIntegers(s, bigint(classA == sqltype.Unsigned || classB == sqltype.Unsigned && !op.divides))
	}
	t := sqltype.DecimalType(op.digits(a.Digits(), a.Fraction(), b.Digits(), b.Fraction()))
	return op.onDecimals(s, holding(t, op.held(operandScale(s.name, s.typ(0)), operandScale(s.name, s.typ(1)))))
}

// operandScale is the most decimals that an operand brings to the result. Those that a time does not show are zeros,
// which matter only to a division.
func operandScale(operator string, t sqltype.Type) int {
	if operator == "/" && temporal(t.Class()) && t.Scale > 0 {
		return 6
	}
	return t.HeldScale()
}

func (op *operation) onDoubles(s site) *Expr {
	scale := max(s.typ(0).DoubleScale(), s.typ(1).DoubleScale())
	if s.name == "/" {
		scale += divisionDigits
	}
	s.args = mapped(s.args, func(arg *Expr) *Expr { return s.keyedAs(arg, sqltype.Float64) })
	return s.withLoop(doublesLoop(op.doubles)).checked(sqltype.DoubleType(scale), func(v *values) (sqltype.Value, error) {
		if op.divides && v.double(1) == 0 {
			return v.dividedByZero()
		}
		return s.finite(op.doubles(v.double(0), v.double(1)))
	})
}

// looping adds the loop for words, unless an operand is a date, a time or text.
func (s site) looping(words func(a, b, result sqltype.Type) loop, t sqltype.Type) site {
	if !exact(s.class(0)) || !exact(s.class(1)) {
		return s
	}
	return s.withLoop(words(s.typ(0), s.typ(1), t))
}

func (op *operation) onIntegers(s site, t sqltype.Type) *Expr {
	return s.looping(op.words, t).checked(t, func(v *values) (sqltype.Value, error) {
		right := v.integer(1)
		if op.divides && right.Magnitude == 0 {
			return v.dividedByZero()
		}
		n, fits := op.integers(v.integer(0), right)
		return s.inRange(t, n, fits)
	})
}

func (op *operation) onDecimals(s site, t sqltype.Type) *Expr {
	e := op.decimalCall(s, t)
	if s.name == "/" {
		e.shortcut = func(args []*Expr) *Expr { return s.with(s.name, args...).cutToOwnScale(t) }
	}
	if s.name == "/" || s.name == "*" {
		e.withDecimals = func(args []*Expr, decimals int) *Expr {
			return op.onDecimals(s.with(s.name, args...), holding(sqltype.DecimalType(t.Digits(), 0), decimals))
		}
	}
	return s.fold(e)
}

// decimalCall cuts off the decimals that the result's type does not hold.
func (op *operation) decimalCall(s site, t sqltype.Type) *Expr {
	return s.looping(op.words, t).unfolded(t, func() compute {
		d, a, b, held := new(apd.Decimal), new(wide), new(wide), t.HeldScale()
		return func(v *values) (sqltype.Value, error) {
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

func integerDivision(s site) *Expr {
	s = s.numeric()
	t := bigint(s.class(0) == sqltype.Unsigned || s.class(1) == sqltype.Unsigned)
	return s.looping(quotientLoop, t).checked(t, func(v *values) (sqltype.Value, error) {
		divisor := v.decimal(1)
		if divisor.IsZero() {
			return v.dividedByZero()
		}
		var d apd.Decimal
		quotient(&d, v.decimal(0), divisor, 0)
		return s.inRange(t, signedAs(d.Coeff.Uint64(), d.Negative), d.Coeff.IsUint64())
	})
}

// minus is a subtraction, or with one operand a negation.
func minus(s site) *Expr {
	if len(s.args) == 2 {
		return subtraction.build(s)
	}
	s = s.numeric()
	t := signlessType(s.typ(0))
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

func absolute(s site) *Expr {
	s = s.numeric()
	return s.changingSign(signlessType(s.typ(0)), func(bool) bool { return false })
}

// signlessType is numberType for functions of one number, which read times as DOUBLE.
func signlessType(t sqltype.Type) sqltype.Type {
	switch class := t.Class(); {
	case class.Integral():
		return bigint(class == sqltype.Unsigned)
	case class == sqltype.Decimal:
		return t
	}
	return sqltype.DoubleType(t.DoubleScale())
}

// changingSign makes a function that keeps the magnitude of its argument, read as the result's class.
func (s site) changingSign(t sqltype.Type, negative func(wasNegative bool) bool) *Expr {
	if t.Class() == sqltype.Double {
		return s.pure(t, func(v *values) sqltype.Value {
			f := v.double(0)
			if negative(math.Signbit(f)) != math.Signbit(f) {
				f = -f
			}
			return sqltype.DoubleValue(f)
		})
	}
	factors, unsigned := [2]int64{1 - 2*bit(negative(false)), 2*bit(negative(true)) - 1}, s.typ(0).UnsignedWords()
	s = s.withLoop(func(c *lifted, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			result[row] = words[row] * factors[uint64(words[row])>>63]
		}
		c.leaveLarge(words, rows, math.MaxInt64, unsigned)
	})
	return s.checked(t, func(v *values) (sqltype.Value, error) {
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

// bitwise makes an operator on BIGINT UNSIGNED; a unary one gets its operand twice.
func bitwise(apply func(a, b uint64) uint64) builder {
	return func(s site) *Expr {
		s = s.numeric()
		last := len(s.args) - 1
		if s.class(0) == sqltype.Bytes && (s.class(last) == sqltype.Bytes || s.name == "<<" || s.name == ">>") {
			return s.refuse("%s on binary strings is not supported: cast them to UNSIGNED", s.name)
		}
		if s.class(0).Integral() && s.class(last).Integral() {
			s = s.withLoop(func(c *lifted, rows []int32) {
				left, right, result := c.vectors[0].Words, c.vectors[last].Words, c.result.Words
				for _, row := range rows {
					result[row] = int64(apply(uint64(left[row]), uint64(right[row])))
				}
			})
		}
		return s.withinBigint().pure(sqltype.Uint64, func(v *values) sqltype.Value {
			return sqltype.WordValue(int64(apply(v.signed(0).Bits(), v.signed(last).Bits())))
		})
	}
}

// bits is e as a bit operator reads it. A binary string is left as it is.
func (s site) bits(e *Expr) *Expr {
	s = s.conversion("bits", e).numeric()
	if s.class(0) == sqltype.Bytes {
		return e
	}
	return bitwise(func(a, _ uint64) uint64 { return a })(s)
}

// withinBigint fails on a FLOAT or a computed DOUBLE that no BIGINT holds.
// MySQL takes the nearest BIGINT only for a DOUBLE that is stored or written out.
func (s site) withinBigint() site {
	s.args = mapped(s.args, func(arg *Expr) *Expr {
		if arg.Type.Class() != sqltype.Double || arg.Op != OpCall && arg.Type.Kind != sqltype.KindFloat {
			return arg
		}
		return s.conversion("within bigint", arg).checked(sqltype.Float64, func(v *values) (sqltype.Value, error) {
			if f := v.double(0); f < -1<<63 || f >= 1<<63 {
				return sqltype.NullValue, fmt.Errorf("BIGINT value is out of range in '%s': a floating-point number this large needs CAST(… AS DECIMAL(65))", arg)
			}
			return v.at(0), nil
		})
	})
	return s
}

func (v *values) dividedByZero() (sqltype.Value, error) {
	v.warn(mysql.ER_DIVISION_BY_ZERO, "Division by 0")
	return sqltype.NullValue, nil
}

func (s site) inRange(t sqltype.Type, n sqltype.Integer, fits bool) (sqltype.Value, error) {
	switch {
	case fits && t.Integer(n.Value()) == n:
		return n.Value(), nil
	case t.Unsigned:
		return sqltype.NullValue, s.outOfRange("BIGINT UNSIGNED")
	}
	return sqltype.NullValue, s.outOfRange("BIGINT")
}

func (s site) finite(f float64) (sqltype.Value, error) {
	if !isFinite(f) {
		return sqltype.NullValue, s.outOfRange("DOUBLE")
	}
	return sqltype.DoubleValue(f), nil
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

func (s site) outOfRange(typeName string) error {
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
