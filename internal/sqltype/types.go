// Package sqltype gives logged columns their SQL types, reads cells into
// engine values, and prints, orders and keys engine values as MySQL does.
//
// An engine value is nil, a Go integer (or bool), float32, float64,
// *apd.Decimal, string (always UTF-8) or Irregular, []byte, time.Time or Date,
// types.Timespan, or a JSON wrapper. An ENUM is its uint16 index; a SET and a
// BIT are uint64.
package sqltype

import (
	"fmt"
	"unsafe"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/jsontext"
)

// DefaultCollation is MySQL's, which ignores case and accents.
const DefaultCollation = sql.Collation_utf8mb4_0900_ai_ci

var (
	// Text is for names, which compare exactly.
	Text sql.Type = types.MustCreateString(sqltypes.VarChar, 1024, sql.Collation_utf8mb4_0900_bin)
	// Word is for short text that compares without regard to case.
	Word sql.Type = types.MustCreateString(sqltypes.VarChar, 1024, DefaultCollation)
	// LongText is for text of any length, and compares without regard to case.
	LongText sql.Type = types.MustCreateString(sqltypes.Text, types.LongTextBlobMax, DefaultCollation)
)

// JSON is the engine value of well-formed JSON, spaced as MySQL prints it.
// It takes text over: the caller must not change it afterwards.
func JSON(text []byte) any {
	return jsontext.Document(unsafe.String(unsafe.SliceData(text), len(text)))
}

// TimestampType is TIMESTAMP(precision).
func TimestampType(precision int) sql.Type {
	return types.MustCreateDatetimeType(sqltypes.Timestamp, precision)
}

// DatetimeType is DATETIME(precision).
func DatetimeType(precision int) sql.Type {
	return types.MustCreateDatetimeType(sqltypes.Datetime, precision)
}

// DecimalType is the DECIMAL with room for these digits before and after the
// point, or as near as MySQL's limits allow.
func DecimalType(whole, scale int) sql.Type {
	scale = min(scale, types.DecimalTypeMaxScale)
	return types.MustCreateColumnDecimalType(uint8(min(max(whole+scale, 1), types.DecimalTypeMaxPrecision)), uint8(scale))
}

// TimeType is TIME(precision).
func TimeType(precision int) sql.Type { return timeType{precision: precision} }

// timeType adds to the engine's TIME the precision that it lacks.
type timeType struct {
	types.TimespanType_
	precision int
}

func (t timeType) Precision() int { return t.precision }

func (t timeType) Equals(other sql.Type) bool { return other == sql.Type(t) }

func (t timeType) String() string {
	if t.precision == 0 {
		return "time"
	}
	return "time(" + string(rune('0'+t.precision)) + ")"
}

func (t timeType) SQL(_ *sql.Context, dst []byte, v any) (sqltypes.Value, error) {
	if v == nil {
		return sqltypes.NULL, nil
	}
	return sqltypes.MakeTrusted(sqltypes.Time, AppendText(dst, t, v)), nil
}

// scaledFloat is FLOAT(M,D) or DOUBLE(M,D), which always prints D decimals.
type scaledFloat struct {
	types.NumberTypeImpl_
	// precision is 0 for a computed one.
	precision, scale int
}

func (t scaledFloat) Equals(other sql.Type) bool { return other == sql.Type(t) }

func (t scaledFloat) String() string {
	if t.precision == 0 {
		return t.NumberTypeImpl_.String()
	}
	return fmt.Sprintf("%s(%d,%d)", t.NumberTypeImpl_, t.precision, t.scale)
}

// DoubleType is the DOUBLE that always prints scale decimals, or past 30 the plain one.
func DoubleType(scale int) sql.Type {
	if scale > types.DecimalTypeMaxScale {
		return types.Float64
	}
	return scaledFloat{types.Float64.(types.NumberTypeImpl_), 0, scale}
}

// DoubleScale is the decimals that a type brings to a DOUBLE that is computed from it.
// It is past 30 for one that has no fixed number.
func DoubleScale(t sql.Type) int {
	if scaled, ok := t.(scaledFloat); ok {
		return scaled.scale
	}
	switch ClassOf(t) {
	case Null, Signed, Unsigned, Decimal, Datetime, Time:
		return Fraction(t)
	}
	return types.DecimalTypeMaxScale + 1
}

// IsFixedDouble tells whether t is a FLOAT or DOUBLE with a fixed number of decimals, such as FLOAT(7,2).
func IsFixedDouble(t sql.Type) bool {
	return ClassOf(t) == Double && DoubleScale(t) <= types.DecimalTypeMaxScale
}

// Fraction is the number of digits that a type has after the point.
func Fraction(t sql.Type) int {
	switch t := t.(type) {
	case sql.DecimalType:
		return int(t.Scale())
	case interface{ Precision() int }:
		return t.Precision()
	}
	return 0
}
