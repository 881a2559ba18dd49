// Package bridge is the only place where our types, values and tables meet go-mysql-server's.
package bridge

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// integerTypes has the signed and the unsigned type of each size, from TINYINT to BIGINT.
var integerTypes = [...][2]sql.Type{
	{types.Int8, types.Uint8}, {types.Int16, types.Uint16}, {types.Int24, types.Uint24},
	{types.Int32, types.Uint32}, {types.Int64, types.Uint64},
}

// SQLType is a type as go-mysql-server takes it. Type gives it back whole, except for a DECIMAL's Spare.
func SQLType(t sqltype.Type) sql.Type {
	switch t.Kind {
	case sqltype.KindNull:
		return types.Null
	case sqltype.KindYear:
		return types.Year
	case sqltype.KindBit:
		return types.MustCreateBitType(t.Precision)
	case sqltype.KindDecimal:
		return types.MustCreateColumnDecimalType(t.Precision, t.Scale)
	case sqltype.KindFloat:
		return floatType(t, types.Float32)
	case sqltype.KindDouble:
		return floatType(t, types.Float64)
	case sqltype.KindChar, sqltype.KindVarChar, sqltype.KindText:
		return stringType(t)
	case sqltype.KindEnum, sqltype.KindSet:
		return labelledType(t)
	case sqltype.KindDate:
		return types.Date
	case sqltype.KindDatetime:
		return types.MustCreateDatetimeType(sqltypes.Datetime, int(t.Scale))
	case sqltype.KindTimestamp:
		return types.MustCreateDatetimeType(sqltypes.Timestamp, int(t.Scale))
	case sqltype.KindTime:
		return preciseTime{own: t}
	case sqltype.KindJSON:
		return types.JSON
	case sqltype.KindGeometry:
		return types.GeometryType{}
	case sqltype.KindVector:
		return types.VectorType{Dimensions: int(t.Length)}
	}
	if t == sqltype.Boolean {
		return types.Boolean
	}
	return integerTypes[t.Kind-sqltype.KindTinyInt][sqltype.BoolValue(t.Unsigned).Word]
}

func floatType(t sqltype.Type, plain sql.Type) sql.Type {
	if t.FixedScale {
		return scaledFloat{plain.(types.NumberTypeImpl_), t}
	}
	return plain
}

var stringWireTypes = [...]query.Type{sqltypes.Char, sqltypes.VarChar, sqltypes.Text}

func stringType(t sqltype.Type) sql.Type {
	collation := carrier(t.Collation())
	native, err := types.CreateString(stringWireTypes[t.Kind-sqltype.KindChar], t.Length, collation)
	if err != nil {
		native = types.MustCreateString(sqltypes.Text, types.LongTextBlobMax, collation)
	}
	if standsFor(native, t) {
		return native
	}
	return collatedText{native.(types.StringType), t}
}

func labelledType(t sqltype.Type) sql.Type {
	create := func(collation sql.CollationID) (sql.Type, error) {
		if t.Kind == sqltype.KindSet {
			return types.CreateSetType(slices.Clone(t.Labels()), collation)
		}
		return types.CreateEnumType(slices.Clone(t.Labels()), collation)
	}
	native, err := create(carrier(t.Collation()))
	if err != nil {
		// In this collation go-mysql-server takes no two labels for the same.
		native, err = create(sql.Collation_utf8mb4_bin)
	}
	switch {
	case err != nil:
		return collatedText{types.CreateLongText(carrier(t.Collation())).(types.StringType), t}
	case standsFor(native, t):
		return native
	case t.Kind == sqltype.KindSet:
		return collatedSet{native.(types.SetType), t}
	}
	return collatedEnum{native.(types.EnumType), t}
}

// standsFor tells whether one of go-mysql-server's own types says all that ours does.
func standsFor(native sql.Type, t sqltype.Type) bool {
	back, err := Type(native)
	return err == nil && back.Equal(t)
}

// Type is our form of one of go-mysql-server's types. It fails for a row and for an unbound parameter.
func Type(t sql.Type) (sqltype.Type, error) {
	switch t := t.(type) {
	case wrapper:
		return t.ownType(), nil
	case nil, types.TupleType, sql.DeferredType:
		return sqltype.Type{}, fmt.Errorf("a single value is needed here, not one of type %v", t)
	case sql.SystemVariableType:
		return variableType(t)
	case sql.DecimalType:
		return sqltype.DecimalType(int(t.Precision())-int(t.Scale()), int(t.Scale())), nil
	case types.BitType:
		return sqltype.BitType(int(t.NumberOfBits())), nil
	case sql.EnumType:
		return Collation(t.Collation()).LabelledType(sqltype.KindEnum, t.Values()), nil
	case sql.SetType:
		return Collation(t.Collation()).LabelledType(sqltype.KindSet, t.Values()), nil
	case types.VectorType:
		return sqltype.Type{Kind: sqltype.KindVector, Length: int64(t.Dimensions)}, nil
	case sql.StringType:
		return ownStringType(t), nil
	}
	return typeByWire(t)
}

// variableType reads ENUM and SET variables as their labels.
func variableType(t sql.SystemVariableType) (sqltype.Type, error) {
	own, err := Type(t.UnderlyingType())
	if own.Class().Labelled() {
		return sqltype.LongText, nil
	}
	return own, err
}

func ownStringType(t sql.StringType) sqltype.Type {
	collation := Collation(t.Collation())
	switch t.Type() {
	case sqltypes.Char, sqltypes.Binary:
		return collation.StringType(sqltype.KindChar, t.Length())
	case sqltypes.VarChar, sqltypes.VarBinary:
		return collation.StringType(sqltype.KindVarChar, t.Length())
	}
	return collation.StringType(sqltype.KindText, t.MaxByteLength())
}

var plainTypes = map[query.Type]sqltype.Type{
	sqltypes.Null: {}, sqltypes.Year: sqltype.Year, sqltypes.Float32: sqltype.Float32, sqltypes.Float64: sqltype.Float64,
	sqltypes.Date: sqltype.DateOnly, sqltypes.Time: sqltype.TimeType(6), sqltypes.TypeJSON: sqltype.JSON, sqltypes.Geometry: sqltype.Geometry,
}

func typeByWire(t sql.Type) (sqltype.Type, error) {
	wire := t.Type()
	if own, ok := plainTypes[wire]; ok {
		return own, nil
	}
	if number, ok := t.(sql.NumberType); ok && wire == sqltypes.Int8 && number.DisplayWidth() == 1 {
		return sqltype.Boolean, nil
	}
	for size, pair := range integerTypes {
		if wire == pair[0].Type() || wire == pair[1].Type() {
			return sqltype.Type{Kind: sqltype.KindTinyInt + sqltype.Kind(size), Unsigned: wire == pair[1].Type()}, nil
		}
	}
	date, ok := t.(sql.DatetimeType)
	switch {
	case !ok:
		return sqltype.Type{}, fmt.Errorf("the type %s is not supported", t)
	case wire == sqltypes.Timestamp:
		return sqltype.TimestampType(date.Precision()), nil
	}
	return sqltype.DatetimeType(date.Precision()), nil
}
