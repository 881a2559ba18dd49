package wire

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const (
	// textCollation is utf8mb4_general_ci, which MySQL's and MariaDB's clients both know.
	textCollation   = 45
	binaryCollation = 63
	// anyDecimals marks a floating-point type.
	anyDecimals = 31
)

// protocolTypes has, for each kind, the type that clients are told and the flags that go with it.
var protocolTypes = [...]struct {
	code  byte
	flags uint16
}{
	sqltype.KindNull:      {mysql.MYSQL_TYPE_NULL, 0},
	sqltype.KindTinyInt:   {mysql.MYSQL_TYPE_TINY, 0},
	sqltype.KindSmallInt:  {mysql.MYSQL_TYPE_SHORT, 0},
	sqltype.KindMediumInt: {mysql.MYSQL_TYPE_INT24, 0},
	sqltype.KindInt:       {mysql.MYSQL_TYPE_LONG, 0},
	sqltype.KindBigInt:    {mysql.MYSQL_TYPE_LONGLONG, 0},
	sqltype.KindYear:      {mysql.MYSQL_TYPE_YEAR, mysql.UNSIGNED_FLAG | mysql.ZEROFILL_FLAG},
	sqltype.KindBit:       {mysql.MYSQL_TYPE_BIT, mysql.UNSIGNED_FLAG},
	sqltype.KindDecimal:   {mysql.MYSQL_TYPE_NEWDECIMAL, 0},
	sqltype.KindFloat:     {mysql.MYSQL_TYPE_FLOAT, 0},
	sqltype.KindDouble:    {mysql.MYSQL_TYPE_DOUBLE, 0},
	sqltype.KindChar:      {mysql.MYSQL_TYPE_STRING, 0},
	sqltype.KindVarChar:   {mysql.MYSQL_TYPE_VAR_STRING, 0},
	sqltype.KindText:      {mysql.MYSQL_TYPE_BLOB, mysql.BLOB_FLAG},
	sqltype.KindEnum:      {mysql.MYSQL_TYPE_STRING, mysql.ENUM_FLAG},
	sqltype.KindSet:       {mysql.MYSQL_TYPE_STRING, mysql.SET_FLAG},
	sqltype.KindDate:      {mysql.MYSQL_TYPE_DATE, 0},
	sqltype.KindDatetime:  {mysql.MYSQL_TYPE_DATETIME, 0},
	sqltype.KindTimestamp: {mysql.MYSQL_TYPE_TIMESTAMP, 0},
	sqltype.KindTime:      {mysql.MYSQL_TYPE_TIME, 0},
	sqltype.KindJSON:      {mysql.MYSQL_TYPE_JSON, mysql.BLOB_FLAG},
	sqltype.KindGeometry:  {mysql.MYSQL_TYPE_GEOMETRY, mysql.BLOB_FLAG},
	sqltype.KindVector:    {mysql.MYSQL_TYPE_VECTOR, 0},
}

func (r results) fields(columns []*expr.Column) []*mysql.Field {
	fields := make([]*mysql.Field, len(columns))
	for i, column := range columns {
		fields[i] = r.field(column)
	}
	return fields
}

// field describes a column as MySQL does one of a table.
func (r results) field(c *expr.Column) *mysql.Field {
	t, table, name := c.Type, r.name(c.Table), r.name(c.Name)
	f := &mysql.Field{
		Schema: r.name(c.Database), Table: table, OrgTable: table, Name: name, OrgName: name,
		Type: protocolTypes[t.Kind].code, Flag: protocolTypes[t.Kind].flags, Charset: binaryCollation, Decimal: t.Scale,
	}
	if !c.Nullable {
		f.Flag |= mysql.NOT_NULL_FLAG
	}
	if t.Unsigned {
		f.Flag |= mysql.UNSIGNED_FLAG
	}
	length := width(t)
	switch class := t.Class(); {
	case isText(t):
		set := r.label(t)
		f.Charset, length = collationFor(set), length*int64(set.MaxBytes)
	case class == sqltype.Double && !t.FixedScale:
		f.Decimal = anyDecimals
	case !class.Numeric():
		f.Flag |= mysql.BINARY_FLAG
	}
	f.ColumnLength = uint32(min(length, math.MaxUint32))
	return f
}

// width is the most characters that a value of the type has.
func width(t sqltype.Type) (characters int64) {
	fraction := int64(t.Scale) + int64(min(t.Scale, 1)) // with its point
	switch t.Kind {
	case sqltype.KindTinyInt, sqltype.KindSmallInt, sqltype.KindMediumInt, sqltype.KindInt, sqltype.KindBigInt:
		if t.Unsigned {
			return [...]int64{3, 5, 8, 10, 20}[t.Kind-sqltype.KindTinyInt]
		}
		return [...]int64{4, 6, 9, 11, 20}[t.Kind-sqltype.KindTinyInt]
	case sqltype.KindYear:
		return 4
	case sqltype.KindBit:
		return int64(t.Precision)
	case sqltype.KindDecimal:
		return int64(len("-")+t.Digits()) + fraction
	case sqltype.KindFloat:
		return 12
	case sqltype.KindDouble:
		return 22
	case sqltype.KindEnum:
		for _, label := range t.Labels() {
			characters = max(characters, int64(utf8.RuneCountInString(label)))
		}
		return characters
	case sqltype.KindSet:
		return int64(utf8.RuneCountInString(strings.Join(t.Labels(), ",")))
	case sqltype.KindDate:
		return int64(len("2006-01-02"))
	case sqltype.KindDatetime, sqltype.KindTimestamp:
		return int64(len("2006-01-02 15:04:05")) + fraction
	case sqltype.KindTime:
		return int64(len("-838:59:59")) + fraction
	case sqltype.KindJSON, sqltype.KindGeometry:
		return math.MaxUint32
	case sqltype.KindVector:
		const floatBytes = 4
		return t.Length * floatBytes
	}
	return t.Length
}
