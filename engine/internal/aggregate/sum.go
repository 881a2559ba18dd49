package aggregate

import (
	"errors"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const (
	sumDigits     = 22 // what SUM adds to its argument's precision
	averageDigits = 4  // what AVG adds to its argument's precision and scale
)

// digits gives the precision and scale of an integer or DECIMAL type.
func digits(t sql.Type) (precision, scale int, ok bool) {
	if decimal, ok := t.(sql.DecimalType); ok {
		return int(decimal.Precision()), int(decimal.Scale()), true
	}
	return sqltype.Digits(t), 0, sqltype.ClassOf(t).Integral()
}

func widened(ctx *sql.Context, arg sql.Expression, morePrecision, moreScale int) sql.Type {
	precision, scale, ok := digits(exact.Number(ctx, arg).Type(ctx))
	if !ok {
		return sqltype.DoubleType(sqltype.DoubleScale(arg.Type(ctx)) + moreScale)
	}
	return types.MustCreateColumnDecimalType(
		uint8(min(precision+morePrecision, types.DecimalTypeMaxPrecision)), uint8(min(scale+moreScale, types.DecimalTypeMaxScale)))
}

func sumType(ctx *sql.Context, args []sql.Expression) sql.Type {
	return widened(ctx, args[0], sumDigits, 0)
}

func averageType(ctx *sql.Context, args []sql.Expression) sql.Type {
	return widened(ctx, args[0], averageDigits, averageDigits)
}

// HasSpareDigits tells whether a group's result can have more decimals than its type shows, as
// an average and a sum of quotients have in MySQL. The caller puts it in a function that rounds it.
func (c *Call) HasSpareDigits() bool {
	switch c.signature.Name {
	case "sum", "min", "max":
		return exact.HasSpareDigits(c.Args[0])
	}
	return c.signature.Name == "avg"
}

func startSum(average bool) starter {
	return func(ctx *sql.Context, f *Function) error {
		if _, f.Scale, f.Fixed = digits(f.Args[0].Type(ctx)); !f.Fixed {
			f.newState = func() State { return &floatSum{average: average} }
			return nil
		}
		empty := exactSum{scale: int32(f.Scale), average: average, rounded: f.call.window != nil}
		f.newState = func() State { return new(empty) }
		return nil
	}
}

// exactSum adds in 128 bits, which 2^63 rows of 64 bits cannot overflow.
type exactSum struct {
	high, low uint64 // two's complement, in units of the last digit
	rows      int64
	// rest holds the values that are too long for 64 bits or have another scale.
	rest  *apd.Decimal
	scale int32
	// A result that is not rounded can have spare digits. See Call.HasSpareDigits.
	average, rounded bool
}

func (s *exactSum) AddFixed(v, n int64) {
	high, low := bits.Mul64(uint64(v), uint64(n))
	s.add128(high-uint64(v>>63&n), low)
	s.rows += n
}

func (s *exactSum) add128(high, low uint64) {
	var carry uint64
	s.low, carry = bits.Add64(s.low, low, 0)
	s.high += high + carry
}

func (s *exactSum) add(_ *sql.Context, _ *Workspace, args []any, n int64) error {
	if v, ok := unscaled(args[0], s.scale); ok {
		s.AddFixed(v, n)
		return nil
	}
	v, err := types.InternalDecimalType.ConvertToDecimal(args[0])
	if err != nil {
		return err
	}
	var product apd.Decimal
	if _, err := apd.BaseContext.Mul(&product, v, apd.New(n, 0)); err != nil {
		return err
	}
	s.rows += n
	return s.addRest(&product)
}

// unscaled gives v in units of 10^-scale, if that is how v is held and it fits.
func unscaled(v any, scale int32) (int64, bool) {
	d, ok := v.(*apd.Decimal)
	if !ok {
		i, ok := tuple.Int(v)
		return i, ok && scale == 0
	}
	if d.Exponent != -scale || !d.Coeff.IsInt64() {
		return 0, false
	}
	if d.Negative {
		return -d.Coeff.Int64(), true
	}
	return d.Coeff.Int64(), true
}

func (s *exactSum) addRest(v *apd.Decimal) error {
	if s.rest == nil {
		s.rest = new(apd.Decimal)
	}
	_, err := apd.BaseContext.Add(s.rest, s.rest, v)
	return err
}

func (s *exactSum) Merge(_ *sql.Context, _ *Workspace, later State) error {
	other := later.(*exactSum)
	s.add128(other.high, other.low)
	s.rows += other.rows
	if other.rest == nil {
		return nil
	}
	return s.addRest(other.rest)
}

func (s *exactSum) Result(*sql.Context) (any, error) {
	if s.rows == 0 {
		return nil, nil
	}
	total := apd.New(int64(s.low), -s.scale)
	if int64(s.high) != int64(s.low)>>63 {
		var units, low apd.BigInt
		units.Lsh(units.SetInt64(int64(s.high)), 64)
		total = apd.NewWithBigInt(units.Add(&units, low.SetUint64(s.low)), -s.scale)
	}
	if s.rest != nil {
		if _, err := apd.BaseContext.Add(total, total, s.rest); err != nil {
			return nil, err
		}
	}
	scale := int(s.scale)
	if s.average {
		// MySQL works out whole groups of nine digits.
		scale += averageDigits
		total = truncatedQuotient(total, s.rows, (max(scale, averageDigits-int(total.Exponent))+8)/9*9)
	}
	if !s.rounded {
		return total, nil
	}
	return sqltype.Round(total, min(scale, types.DecimalTypeMaxScale), apd.RoundHalfUp), nil
}

// truncatedQuotient needs a scale that is at least v's.
func truncatedQuotient(v *apd.Decimal, by int64, scale int) *apd.Decimal {
	quotient := &apd.Decimal{Exponent: int32(-scale)}
	quotient.Coeff.Mul(&v.Coeff, sqltype.PowerOfTen(scale+int(v.Exponent)))
	quotient.Coeff.Quo(&quotient.Coeff, apd.NewBigInt(by))
	quotient.Negative = v.Negative && quotient.Coeff.Sign() != 0
	return quotient
}

// floatSum gives MySQL's sum, rounded after each row, while it has seen the rows
// one by one. Once it is made of parts, that sum would depend on how the rows
// were split, so it adds back what the roundings lost.
type floatSum struct {
	sum, lost      float64
	rows           int64
	parts, average bool
}

func (s *floatSum) addFloat(v float64) {
	sum := s.sum + v
	taken := sum - s.sum
	s.lost += (s.sum - (sum - taken)) + (v - taken)
	s.sum = sum
}

func (s *floatSum) add(ctx *sql.Context, _ *Workspace, args []any, n int64) error {
	v, err := float(ctx, args[0])
	if n > 1 {
		product := float64(v * float64(n)) // The conversion forbids fusing.
		s.lost += math.FMA(v, float64(n), -product)
		v, s.parts = product, true
	}
	s.addFloat(v)
	s.rows += n
	return err
}

func (s *floatSum) Merge(_ *sql.Context, _ *Workspace, later State) error {
	other := later.(*floatSum)
	s.parts = s.parts || other.parts || s.rows > 0 && other.rows > 0
	s.addFloat(other.sum)
	s.lost += other.lost
	s.rows += other.rows
	return nil
}

func (s *floatSum) Result(*sql.Context) (any, error) {
	if s.rows == 0 {
		return nil, nil
	}
	sum := s.sum
	if s.parts {
		sum += s.lost
	}
	if s.average {
		sum /= float64(s.rows)
	}
	return finite(sum)
}

func finite(v float64) (any, error) {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return nil, errors.New("DOUBLE value is out of range in an aggregate function")
	}
	return v, nil
}

func float(ctx *sql.Context, v any) (float64, error) {
	switch v := v.(type) {
	case float64:
		return v, nil
	case float32:
		return float64(v), nil
	}
	converted, _, err := types.Float64.Convert(ctx, v)
	f, _ := converted.(float64)
	return f, err
}
