package wire

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/session"
)

const (
	// textCollation is utf8mb4_general_ci, which MySQL's and MariaDB's clients both know.
	textCollation   = 45
	binaryCollation = 63
	// anyDecimals marks a floating-point type.
	anyDecimals = 31
)

func fieldsOf(columns []session.Column) []*mysql.Field {
	fields := make([]*mysql.Field, len(columns))
	for i, column := range columns {
		fields[i] = fieldOf(column)
	}
	return fields
}

// integerWidth is the most characters that a value of an integer type has.
func integerWidth(wireType byte, unsigned bool) uint32 {
	widths := map[byte][2]uint32{
		mysql.MYSQL_TYPE_TINY: {4, 3}, mysql.MYSQL_TYPE_SHORT: {6, 5}, mysql.MYSQL_TYPE_INT24: {9, 8},
		mysql.MYSQL_TYPE_LONG: {11, 10}, mysql.MYSQL_TYPE_LONGLONG: {20, 20},
	}
	if unsigned {
		return widths[wireType][1]
	}
	return widths[wireType][0]
}

// fieldOf describes a column as MySQL does one of a table.
func fieldOf(column session.Column) *mysql.Field {
	c := column.Definition
	typ := c.Type.Type()
	wireType, flags := sqltypes.TypeToMySQL(typ)
	f := &mysql.Field{
		Schema: []byte(c.DatabaseSource), Table: []byte(c.Source), OrgTable: []byte(c.Source),
		Name: []byte(c.Name), OrgName: []byte(c.Name),
		Type: byte(wireType), Flag: uint16(flags) &^ mysql.BINARY_FLAG, Charset: binaryCollation,
	}
	if !c.Nullable {
		f.Flag |= mysql.NOT_NULL_FLAG
	}
	if column.Kind == session.Text && typ != sqltypes.Null {
		f.Charset = textCollation
	} else if column.Kind != session.Number && typ != sqltypes.Bit {
		f.Flag |= mysql.BINARY_FLAG
	}
	switch {
	case typ == sqltypes.Year:
		f.ColumnLength = 4
		f.Flag |= mysql.ZEROFILL_FLAG
	case sqltypes.IsIntegral(typ):
		f.ColumnLength = integerWidth(f.Type, sqltypes.IsUnsigned(typ))
	case typ == sqltypes.Float32:
		f.ColumnLength, f.Decimal = 12, anyDecimals
	case typ == sqltypes.Float64:
		f.ColumnLength, f.Decimal = 22, anyDecimals
	case typ == sqltypes.Date:
		f.ColumnLength = 10
	case column.Kind == session.Time:
		f.ColumnLength, f.Decimal = timeWidth(c.Type)
	case typ == sqltypes.TypeJSON || typ == sqltypes.Geometry:
		f.ColumnLength = math.MaxUint32
		f.Flag |= mysql.BLOB_FLAG
	default:
		measure(f, c.Type)
	}
	return f
}

func timeWidth(typ sql.Type) (length uint32, decimals uint8) {
	length, decimals = uint32(len("2006-01-02 15:04:05")), 6
	if typ.Type() == sqltypes.Time {
		length = uint32(len("-838:59:59"))
	}
	if precise, ok := typ.(interface{ Precision() int }); ok {
		decimals = uint8(precise.Precision())
	}
	if decimals > 0 {
		length += 1 + uint32(decimals)
	}
	return length, decimals
}

// measure sets the length of a type that has parameters. That of text is in bytes of utf8mb4.
func measure(f *mysql.Field, typ sql.Type) {
	if f.Type == mysql.MYSQL_TYPE_BLOB {
		f.Flag |= mysql.BLOB_FLAG
	}
	var length int64
	switch t := typ.(type) {
	case sql.DecimalType:
		f.Decimal = t.Scale()
		length = int64(t.Precision()) + 1 + int64(min(t.Scale(), 1)) // a sign and a point
	case interface{ NumberOfBits() uint8 }:
		length = int64(t.NumberOfBits())
	case sql.EnumType:
		for _, label := range t.Values() {
			length = max(length, int64(utf8.RuneCountInString(label)))
		}
	case sql.SetType:
		length = int64(utf8.RuneCountInString(strings.Join(t.Values(), ",")))
	case sql.StringType:
		if length = t.MaxCharacterLength(); f.Type == mysql.MYSQL_TYPE_BLOB {
			length = t.MaxByteLength()
		}
	default:
		if f.Type != mysql.MYSQL_TYPE_NULL {
			length = math.MaxUint16
		}
	}
	if f.Charset == textCollation {
		length *= utf8.UTFMax
	}
	f.ColumnLength = uint32(min(length, math.MaxUint32))
}
