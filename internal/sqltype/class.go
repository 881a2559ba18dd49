package sqltype

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// Class is a family of types whose values are held and compared alike.
type Class uint8

// The classes. YEAR and BIT are Unsigned; DATE and TIMESTAMP are Datetime;
// geometry and VECTOR are Bytes. Other is for rows and unbound parameters.
const (
	Other Class = iota
	Null
	Signed
	Unsigned
	Decimal
	Double
	Chars
	Bytes
	Enum
	Set
	Datetime
	Time
	Document
)

// ClassOf tells a type's class.
func ClassOf(t sql.Type) Class {
	switch t := t.(type) {
	case nil, types.TupleType, sql.DeferredType:
		return Other
	case sql.SystemVariableType:
		// ENUM and SET variables are read as their labels.
		if class := ClassOf(t.UnderlyingType()); class != Enum && class != Set {
			return class
		}
		return Chars
	}
	switch wire := t.Type(); {
	case sqltypes.IsSigned(wire):
		return Signed
	case sqltypes.IsUnsigned(wire) || wire == sqltypes.Bit || wire == sqltypes.Year:
		return Unsigned
	case sqltypes.IsFloat(wire):
		return Double
	}
	switch t.Type() {
	case sqltypes.Null:
		return Null
	case sqltypes.Decimal:
		return Decimal
	case sqltypes.Char, sqltypes.VarChar, sqltypes.Text:
		return Chars
	case sqltypes.Binary, sqltypes.VarBinary, sqltypes.Blob, sqltypes.Geometry, sqltypes.Vector:
		return Bytes
	case sqltypes.Enum:
		return Enum
	case sqltypes.Set:
		return Set
	case sqltypes.Date, sqltypes.Datetime, sqltypes.Timestamp:
		return Datetime
	case sqltypes.Time:
		return Time
	case sqltypes.TypeJSON:
		return Document
	}
	return Other
}

// Numeric tells whether the class is one of numbers.
func (c Class) Numeric() bool { return c >= Signed && c <= Double }

// Integral tells whether the class is one of integers.
func (c Class) Integral() bool { return c == Signed || c == Unsigned }

// Labelled tells whether the class is ENUM or SET. go-mysql-server's own tests know only its own types.
func (c Class) Labelled() bool { return c == Enum || c == Set }

// Digits is the most digits that an integer or DECIMAL type has before the point.
func Digits(t sql.Type) int {
	switch t := t.(type) {
	case sql.DecimalType:
		return int(t.Precision()) - int(t.Scale())
	case types.BitType:
		return int(t.NumberOfBits())*3/10 + 1
	}
	switch t.Type() {
	case sqltypes.Int8, sqltypes.Uint8:
		return 3
	case sqltypes.Year:
		return 4
	case sqltypes.Int16, sqltypes.Uint16:
		return 5
	case sqltypes.Int24:
		return 7
	case sqltypes.Uint24:
		return 8
	case sqltypes.Int32, sqltypes.Uint32:
		return 10
	case sqltypes.Int64:
		return 19
	}
	return 20
}
