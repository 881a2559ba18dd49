// Package columnar lays out flat Parquet files whose row groups are made apart:
// on any goroutine, for thousands of files at once, with no file open. A value
// that holds for many rows is added once.
//
// parquet-go supplies the metadata and its serialisation, and the delta encoding.
// Its own writer is tied to one open file, and takes each value of each row.
//
//	file   = "PAR1" group... footer(Thrift) footer_size(4) "PAR1"
//	group  = for each column: [dictionary page] data page...
//	page   = header(Thrift) snappy( levels_size(4) levels values )
package columnar

import (
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Type is the type of a column.
type Type uint8

const (
	// Int and Uint take Column.Int, with the same bits.
	Int Type = iota
	Uint
	// Decimal has up to DecimalDigits, and WideDecimal up to WideDigits. They take Column.Decimal.
	Decimal
	WideDecimal
	// Date, DateTime and Instant take Column.Micros. A DateTime is read on a clock, and an Instant is in UTC.
	Date
	DateTime
	Instant
	// Float and Double take Column.Float.
	Float
	Double
	// Text and Bytes take either Column.Bytes or Column.Repeat.
	Text
	Bytes
)

// The most digits of the two decimal types.
const (
	DecimalDigits = 18
	WideDigits    = 38
)

// Field describes a column. Every column can hold nulls.
type Field struct {
	Name string
	Type Type
	// Precision is a decimal's digits, and Scale those after the point.
	Precision, Scale int
}

func (f *Field) parquetType() parquet.Type {
	switch f.Type {
	case Int:
		return parquet.Int(64).Type()
	case Uint:
		return parquet.Uint(64).Type()
	case Decimal:
		// parquet-go logs a warning for a precision that would fit 32 bits, so element sets the real one.
		return parquet.Decimal(f.Scale, DecimalDigits, parquet.Int64Type).Type()
	case WideDecimal:
		return parquet.Decimal(f.Scale, f.Precision, parquet.FixedLenByteArrayType(16)).Type()
	case Date:
		return parquet.Date().Type()
	case DateTime, Instant:
		return parquet.TimestampAdjusted(parquet.Microsecond, f.Type == Instant).Type()
	case Float:
		return parquet.FloatType
	case Double:
		return parquet.DoubleType
	case Text:
		return parquet.String().Type()
	}
	return parquet.ByteArrayType
}

func (f *Field) physicalType() format.Type { return *f.parquetType().PhysicalType() }

func (f *Field) element() format.SchemaElement {
	t := f.parquetType()
	e := format.SchemaElement{Name: f.Name, Type: thrift.New(*t.PhysicalType()), RepetitionType: thrift.New(format.Optional)}
	if logical := t.LogicalType(); logical != nil {
		e.LogicalType = *logical
	}
	if f.Precision > 0 {
		e.LogicalType.Value = &format.DecimalType{Scale: int32(f.Scale), Precision: int32(f.Precision)}
		e.Scale.Set(int32(f.Scale))
		e.Precision.Set(int32(f.Precision))
	}
	if converted := t.ConvertedType(); converted != nil {
		e.ConvertedType.Set(*converted)
	}
	if f.Type == WideDecimal {
		e.TypeLength.Set(int32(t.Length()))
	}
	return e
}

// fieldOf is the reverse of element. Version 1 of the export marked JSON as such.
func fieldOf(e *format.SchemaElement) Field {
	f := Field{Name: e.Name, Type: Bytes}
	switch logical := e.LogicalType.Value.(type) {
	case *format.IntType:
		f.Type = Uint
		if logical.IsSigned {
			f.Type = Int
		}
	case *format.DecimalType:
		f.Type, f.Precision, f.Scale = WideDecimal, int(logical.Precision), int(logical.Scale)
		if e.Type.V == format.Int64 {
			f.Type = Decimal
		}
	case *format.DateType:
		f.Type = Date
	case *format.TimestampType:
		f.Type = DateTime
		if logical.IsAdjustedToUTC {
			f.Type = Instant
		}
	case *format.StringType, *format.JsonType:
		f.Type = Text
	}
	switch e.Type.V {
	case format.Float:
		f.Type = Float
	case format.Double:
		f.Type = Double
	}
	return f
}
