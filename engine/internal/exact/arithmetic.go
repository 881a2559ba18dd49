package exact

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// divisionDigits is MySQL's div_precision_increment.
const divisionDigits = 4

// An operation is one operator on each class of number.
type operation struct {
	integers func(a, b sqltype.Integer) (result sqltype.Integer, fits bool)
	decimals func(a, b *apd.Decimal) *apd.Decimal
	doubles  func(a, b float64) float64
	// digits gives a DECIMAL result's digits before and after the point.
	digits func(wholeA, scaleA, wholeB, scaleB int) (whole, scale int)
	// divides makes the result NULL for a zero on the right.
	divides bool
}

func addition(s site) sql.Expression {
	return s.arithmetic(operation{
		integers: addIntegers,
		decimals: exactly(apd.BaseContext.Add),
		doubles:  func(a, b float64) float64 { return a + b },
		digits:   sumDigits,
	})
}

func subtraction(s site) sql.Expression {
	return s.arithmetic(operation{
		integers: func(a, b sqltype.Integer) (sqltype.Integer, bool) { return addIntegers(a, negated(b)) },
		decimals: exactly(apd.BaseContext.Sub),
		doubles:  func(a, b float64) float64 { return a - b },
		digits:   sumDigits,
	})
}

func multiplication(s site) sql.Expression {
	return s.arithmetic(operation{
		integers: func(a, b sqltype.Integer) (sqltype.Integer, bool) {
			high, low := bits.Mul64(a.Magnitude, b.Magnitude)
			return signedAs(low, a.Negative != b.Negative), high == 0
		},
		decimals: exactly(apd.BaseContext.Mul),
		doubles:  func(a, b float64) float64 { return a * b },
		digits:   func(wa, sa, wb, sb int) (int, int) { return wa + wb, sa + sb },
	})
}

func division(s site) sql.Expression {
	return s.arithmetic(operation{
		decimals: func(a, b *apd.Decimal) *apd.Decimal { return quotient(a, b, quotientScale(a, b)) },
		doubles:  func(a, b float64) float64 { return a / b },
		digits:   func(wa, sa, _, sb int) (int, int) { return wa + sb, sa + divisionDigits },
		divides:  true,
	})
}

func remainder(s site) sql.Expression {
	return s.arithmetic(operation{
		integers: func(a, b sqltype.Integer) (sqltype.Integer, bool) {
			return signedAs(a.Magnitude%b.Magnitude, a.Negative), true
		},
		decimals: func(a, b *apd.Decimal) *apd.Decimal {
			return exactly(apd.BaseContext.Sub)(a, exactly(apd.BaseContext.Mul)(quotient(a, b, 0), b))
		},
		doubles: math.Mod,
		digits:  func(wa, sa, wb, sb int) (int, int) { return max(wa+sa, wb+sb) - max(sa, sb), max(sa, sb) },
		divides: true,
	})
}

func (s site) arithmetic(op operation) sql.Expression {
	s = s.numeric()
	a, b := numberType(s.typ(0)), numberType(s.typ(1))
	switch classA, classB := sqltype.ClassOf(a), sqltype.ClassOf(b); {
	case classA == sqltype.Double || classB == sqltype.Double:
		scale := max(sqltype.DoubleScale(s.typ(0)), sqltype.DoubleScale(s.typ(1)))
		if s.name == "/" {
			scale += divisionDigits
		}
		return s.checked(sqltype.DoubleType(scale), func(v values) (any, error) {
			right := v.double(1)
			if op.divides && right == 0 {
				return v.dividedByZero()
			}
			return s.finite(op.doubles(v.double(0), right))
		})
	case classA.Integral() && classB.Integral() && op.integers != nil:
		// A remainder has the sign of its left side.
		t := bigint(classA == sqltype.Unsigned || classB == sqltype.Unsigned && !op.divides)
		return s.checked(t, func(v values) (any, error) {
			right := v.integer(1)
			if op.divides && right.Magnitude == 0 {
				return v.dividedByZero()
			}
			n, fits := op.integers(v.integer(0), right)
			return s.inRange(t, n, fits)
		})
	}
	t := sqltype.DecimalType(op.digits(sqltype.Digits(a), sqltype.Fraction(a), sqltype.Digits(b), sqltype.Fraction(b)))
	return s.checked(t, func(v values) (any, error) {
		right := v.decimal(1)
		if op.divides && right.IsZero() {
			return v.dividedByZero()
		}
		d := op.decimals(v.decimal(0), right)
		if d.Coeff.BitLen() > 200 && d.NumDigits()+int64(d.Exponent) > types.DecimalTypeMaxPrecision {
			return nil, s.outOfRange("DECIMAL")
		}
		return d, nil
	})
}

func integerDivision(s site) sql.Expression {
	s = s.numeric()
	t := bigint(s.class(0) == sqltype.Unsigned || s.class(1) == sqltype.Unsigned)
	integers := s.class(0).Integral() && s.class(1).Integral()
	return s.checked(t, func(v values) (any, error) {
		if integers {
			a, b := v.integer(0), v.integer(1)
			if b.Magnitude == 0 {
				return v.dividedByZero()
			}
			return s.inRange(t, signedAs(a.Magnitude/b.Magnitude, a.Negative != b.Negative), true)
		}
		divisor := v.decimal(1)
		if divisor.IsZero() {
			return v.dividedByZero()
		}
		d := quotient(v.decimal(0), divisor, 0)
		return s.inRange(t, signedAs(d.Coeff.Uint64(), d.Negative), d.Coeff.IsUint64())
	})
}

func negation(s site) sql.Expression {
	s = s.numeric()
	t := signlessType(s.typ(0))
	if s.class(0).Integral() {
		if n, _ := sqltype.IntegerOf(s.invariant(0)); n.Magnitude > 1<<63 || n.Negative {
			t = sqltype.DecimalType(20, 0)
		}
	}
	if sqltype.ClassOf(t).Integral() {
		t = types.Int64
	}
	return s.byClass(t, negated, func(d *apd.Decimal) *apd.Decimal { return new(apd.Decimal).Neg(d) }, func(f float64) float64 { return -f })
}

func absolute(s site) sql.Expression {
	s = s.numeric()
	return s.byClass(signlessType(s.typ(0)),
		func(n sqltype.Integer) sqltype.Integer { return signedAs(n.Magnitude, false) },
		func(d *apd.Decimal) *apd.Decimal { return new(apd.Decimal).Abs(d) }, math.Abs)
}

// signlessType is numberType for functions of one number, which read times as DOUBLE.
func signlessType(t sql.Type) sql.Type {
	switch class := sqltype.ClassOf(t); {
	case class.Integral():
		return bigint(class == sqltype.Unsigned)
	case class == sqltype.Decimal:
		return t
	}
	return sqltype.DoubleType(sqltype.DoubleScale(t))
}

// byClass makes a function of the first argument, read as the result's class.
func (s site) byClass(t sql.Type, integer func(sqltype.Integer) sqltype.Integer, decimal func(*apd.Decimal) *apd.Decimal, double func(float64) float64) sql.Expression {
	switch sqltype.ClassOf(t) {
	case sqltype.Double:
		return s.pure(t, func(v values) any { return double(v.double(0)) })
	case sqltype.Decimal:
		return s.pure(t, func(v values) any { return decimal(v.decimal(0)) })
	}
	return s.checked(t, func(v values) (any, error) { return s.inRange(t, integer(v.integer(0)), true) })
}

// bitwise makes an operator on BIGINT UNSIGNED; a unary one gets its operand twice.
func bitwise(apply func(a, b uint64) uint64) func(site) sql.Expression {
	return func(s site) sql.Expression {
		s = s.numeric()
		last := len(s.args) - 1
		if s.class(0) == sqltype.Bytes && (s.class(last) == sqltype.Bytes || s.name == "<<" || s.name == ">>") {
			return s.refuse("%s on binary strings is not supported: cast them to UNSIGNED", s.name)
		}
		return s.withinBigint().pure(types.Uint64, func(v values) any { return apply(v.signed(0).Bits(), v.signed(last).Bits()) })
	}
}

// withinBigint fails on a FLOAT or a computed DOUBLE that no BIGINT holds.
// MySQL takes the nearest BIGINT only for a DOUBLE that is stored or written out.
func (s site) withinBigint() site {
	args := slices.Clone(s.args)
	for i, arg := range args {
		if _, computed := arg.(*call); s.class(i) != sqltype.Double || !computed && s.typ(i).Type() != sqltypes.Float32 {
			continue
		}
		args[i] = s.with("", arg).checked(types.Float64, func(v values) (any, error) {
			if f := v.double(0); f < -1<<63 || f >= 1<<63 {
				return nil, fmt.Errorf("BIGINT value is out of range in '%s': a floating-point number this large needs CAST(… AS DECIMAL(65))", arg)
			}
			return v.double(0), nil
		})
	}
	return s.with(s.name, args...)
}

// signed is integer, but with a DECIMAL held to BIGINT's range, as MySQL holds it.
func (v *values) signed(i int) sqltype.Integer {
	n := v.integer(i)
	if _, ok := v.at(i).(*apd.Decimal); ok && !n.Negative {
		n.Magnitude = min(n.Magnitude, math.MaxInt64)
	}
	return n
}

func (v *values) dividedByZero() (any, error) {
	v.ctx.Warn(mysql.ER_DIVISION_BY_ZERO, "Division by 0")
	return nil, nil
}

func bigint(unsigned bool) sql.Type {
	if unsigned {
		return types.Uint64
	}
	return types.Int64
}

func (s site) inRange(t sql.Type, n sqltype.Integer, fits bool) (any, error) {
	if t == types.Uint64 {
		if !fits || n.Negative {
			return nil, s.outOfRange("BIGINT UNSIGNED")
		}
		return n.Magnitude, nil
	}
	if signed := int64(n.Bits()); fits && signed < 0 == n.Negative {
		return signed, nil
	}
	return nil, s.outOfRange("BIGINT")
}

func (s site) finite(f float64) (any, error) {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, s.outOfRange("DOUBLE")
	}
	return f, nil
}

func (s site) outOfRange(typeName string) error {
	advice := ""
	if typeName[0] == 'B' {
		advice = ": CAST an operand AS DECIMAL(65) for the whole result"
	}
	return fmt.Errorf("%s value is out of range in '%s'%s", typeName, &call{name: s.name, args: s.args}, advice)
}

func signedAs(magnitude uint64, negative bool) sqltype.Integer {
	return sqltype.Integer{Magnitude: magnitude, Negative: negative && magnitude != 0}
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
func exactly(op func(d, a, b *apd.Decimal) (apd.Condition, error)) func(a, b *apd.Decimal) *apd.Decimal {
	return func(a, b *apd.Decimal) *apd.Decimal {
		d := new(apd.Decimal)
		_, _ = op(d, a, b)
		return d
	}
}

// quotientScale is how many decimals MySQL works out: it holds them in groups of nine.
func quotientScale(a, b *apd.Decimal) int {
	groups := func(digits int) int { return (digits + 8) / 9 * 9 }
	scaleA, scaleB := max(int(-a.Exponent), 0), max(int(-b.Exponent), 0)
	return min(max(groups(scaleA)+groups(scaleB), groups(scaleA+scaleB+divisionDigits)), 72)
}

// quotient divides and cuts the result to scale decimals.
func quotient(a, b *apd.Decimal, scale int) *apd.Decimal {
	d := &apd.Decimal{Exponent: int32(-scale)}
	if shift := scale + int(a.Exponent-b.Exponent); shift >= 0 {
		d.Coeff.Quo(d.Coeff.Mul(&a.Coeff, sqltype.PowerOfTen(shift)), &b.Coeff)
	} else {
		d.Coeff.Quo(&a.Coeff, d.Coeff.Mul(&b.Coeff, sqltype.PowerOfTen(-shift)))
	}
	d.Negative = a.Negative != b.Negative && !d.IsZero()
	return d
}
