package sqltype

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
)

// integerTypes lists the signed and unsigned type of each size, smallest first.
func integerTypes() [5][2]sql.Type {
	return [5][2]sql.Type{
		{types.Int8, types.Uint8}, {types.Int16, types.Uint16}, {types.Int24, types.Uint24},
		{types.Int32, types.Uint32}, {types.Int64, types.Uint64},
	}
}

// Of is a logged column's SQL type. An integer of unknown signedness is
// signed, an ENUM or SET without labels is a number, and a string of unknown
// character set is text whose collation is a guess.
func Of(c *value.Column) sql.Type {
	switch c.Type {
	case value.TinyInt, value.SmallInt, value.MediumInt, value.Int, value.BigInt:
		size := slices.Index([]value.Type{value.TinyInt, value.SmallInt, value.MediumInt, value.Int, value.BigInt}, c.Type)
		if c.Sign == value.Unsigned {
			return integerTypes()[size][1]
		}
		return integerTypes()[size][0]
	case value.Float:
		return floatType(c, types.Float32)
	case value.Double:
		return floatType(c, types.Float64)
	case value.Decimal:
		if c.Scale > types.DecimalTypeMaxScale { // MariaDB allows 38.
			return LongText
		}
		return DecimalType(int(c.Precision)-int(c.Scale), int(c.Scale))
	case value.Bit:
		return types.MustCreateBitType(uint8(min(max(c.Length, 1), 64)))
	case value.Year:
		return types.Year
	case value.Date:
		return types.Date
	case value.DateTime:
		return DatetimeType(min(int(c.Scale), 6))
	case value.Timestamp:
		return TimestampType(min(int(c.Scale), 6))
	case value.Time:
		return TimeType(min(int(c.Scale), 6))
	case value.Enum, value.Set:
		switch {
		case len(c.Labels) > 0:
			return loggedCollation(c.Collation).labelledType(c.Type == value.Set, c.Labels)
		case c.Type == value.Set:
			return types.Uint64
		}
		return types.Uint16
	case value.JSON:
		return types.JSON
	case value.Geometry:
		return types.GeometryType{}
	case value.Vector:
		return types.VectorType{Dimensions: c.Length}
	}
	return stringType(c)
}

func floatType(c *value.Column, plain sql.Type) sql.Type {
	if c.Precision > 0 {
		return scaledFloat{plain.(types.NumberTypeImpl_), int(c.Precision), int(c.Scale)}
	}
	return plain
}

func stringType(c *value.Column) sql.Type {
	collation, set, length := loggedCollation(c.Collation), charset.Of(c.Collation), int64(c.Length)
	switch {
	case c.Type == value.Blob && set == nil:
		return collation.longText()
	case c.Type == value.Blob:
		return collation.stringType(sqltypes.Text, 1<<(8*c.Width)-1)
	case set == nil:
		return collation.stringType(sqltypes.VarChar, 2*length+2) // What is not UTF-8 is shown in hex.
	case c.Type == value.Char:
		return collation.stringType(sqltypes.Char, length/int64(set.MaxBytes))
	}
	return collation.stringType(sqltypes.VarChar, length/int64(set.MaxBytes))
}
