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
	// Int, up to Instant, take Column.Int. Uint takes the same bits.
	Int Type = iota
	Uint
	// Decimal has DecimalDigits, and takes the number without its point.
	Decimal
	// Date is days since 1970. DateTime is microseconds on a clock, and Instant in UTC.
	Date
	DateTime
	Instant
	// WideDecimal has WideDigits, and takes Column.Fixed with 16 bytes, big-endian.
	WideDecimal
	// Float and Double take Column.Fixed with their bits, little-endian.
	Float
	Double
	// Text, JSON and Bytes take either Column.Bytes or Column.Repeat.
	Text
	JSON
	Bytes
)

// The digits of the two decimal types.
const (
	DecimalDigits = 18
	WideDigits    = 38
)

// Field describes a column. Every column can hold nulls.
type Field struct {
	Name string
	Type Type
	// Scale is a decimal's digits after the point.
	Scale int
}

func (f *Field) parquetType() parquet.Type {
	switch f.Type {
	case Int:
		return parquet.Int(64).Type()
	case Uint:
		return parquet.Uint(64).Type()
	case Decimal:
		return parquet.Decimal(f.Scale, DecimalDigits, parquet.Int64Type).Type()
	case WideDecimal:
		return parquet.Decimal(f.Scale, WideDigits, parquet.FixedLenByteArrayType(16)).Type()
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
	case JSON:
		return parquet.JSON().Type()
	}
	return parquet.ByteArrayType
}

func (f *Field) element() format.SchemaElement {
	t := f.parquetType()
	e := format.SchemaElement{Name: f.Name, Type: thrift.New(*t.PhysicalType()), RepetitionType: thrift.New(format.Optional)}
	if logical := t.LogicalType(); logical != nil {
		e.LogicalType = *logical
		if decimal, ok := logical.Value.(*format.DecimalType); ok {
			e.Scale.Set(decimal.Scale)
			e.Precision.Set(decimal.Precision)
		}
	}
	// The older annotation knows only instants.
	if converted := t.ConvertedType(); converted != nil && f.Type != DateTime {
		e.ConvertedType.Set(*converted)
	}
	if f.Type == WideDecimal {
		e.TypeLength.Set(int32(t.Length()))
	}
	return e
}
