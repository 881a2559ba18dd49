package sqltype

import (
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
)

var integerKinds = map[value.Type]Kind{
	value.TinyInt: KindTinyInt, value.SmallInt: KindSmallInt, value.MediumInt: KindMediumInt, value.Int: KindInt, value.BigInt: KindBigInt,
}

// Of returns a logged column's SQL type. An integer whose signedness is unknown is taken to be signed. An ENUM or SET
// whose labels are unknown is a number. A string whose character set is unknown is text, with a guessed collation.
func Of(c *value.Column) Type {
	switch c.Type {
	case value.TinyInt, value.SmallInt, value.MediumInt, value.Int, value.BigInt:
		return Type{Kind: integerKinds[c.Type], Unsigned: c.Sign == value.Unsigned}
	case value.Float:
		return floatType(c, KindFloat)
	case value.Double:
		return floatType(c, KindDouble)
	case value.Decimal:
		if c.Scale > MaxScale { // MariaDB allows 38.
			return LongText
		}
		return DecimalType(int(c.Precision)-int(c.Scale), int(c.Scale))
	case value.Bit:
		return BitType(c.Length)
	case value.Year:
		return Year
	case value.Date:
		return DateOnly
	case value.DateTime:
		return DatetimeType(min(int(c.Scale), 6))
	case value.Timestamp:
		return TimestampType(min(int(c.Scale), 6))
	case value.Time:
		return TimeType(min(int(c.Scale), 6))
	case value.Enum:
		return labelledType(c, KindEnum, Type{Kind: KindSmallInt, Unsigned: true})
	case value.Set:
		return labelledType(c, KindSet, Uint64)
	case value.JSON:
		return JSON
	case value.Geometry:
		return Geometry
	case value.Vector:
		return Type{Kind: KindVector, Length: int64(c.Length)}
	}
	return stringType(c)
}

func floatType(c *value.Column, kind Kind) Type {
	if c.Precision > 0 {
		return Type{Kind: kind, Precision: c.Precision, Scale: c.Scale, FixedScale: true}
	}
	return Type{Kind: kind}
}

func labelledType(c *value.Column, kind Kind, withoutLabels Type) Type {
	if len(c.Labels) == 0 {
		return withoutLabels
	}
	return loggedCollation(c.Collation).LabelledType(kind, c.Labels)
}

func stringType(c *value.Column) Type {
	collation, set, length := loggedCollation(c.Collation), charset.Of(c.Collation), int64(c.Length)
	switch {
	case c.Type == value.Blob && set == nil:
		return collation.LongText()
	case c.Type == value.Blob:
		return collation.StringType(KindText, 1<<(8*c.Width)-1)
	case set == nil:
		return collation.StringType(KindVarChar, 2*length+2) // What is not UTF-8 is shown in hex.
	case c.Type == value.Char:
		return collation.StringType(KindChar, length/int64(set.MaxBytes))
	}
	return collation.StringType(KindVarChar, length/int64(set.MaxBytes))
}
