package attach

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// form is a kind of value that a column can have.
type form uint8

const (
	undecided form = iota
	asText
	asBytes
	asJSON
	asBoolean
	asInteger
	asUnsigned
	asDecimal
	asDouble
	asDate
	asDatetime
	// asTimestamp is for instants, which follow the session's zone.
	asTimestamp
)

// reading is a column's SQL type and the way from a cell to its value. It is made only for
// cells that are known to suit it.
type reading struct {
	Form form
	// Length is that of the longest text, or the digits of a decimal before its point.
	Length int
	// Scale is the digits of a decimal's fraction, or of a second's.
	Scale int
	// Mark is the decimal mark.
	Mark  byte
	Order dateOrder
}

// maxVarchar is MySQL's bound on VARCHAR in utf8mb4.
const maxVarchar = 16383

// anyText is for text whose length is not known.
var anyText = reading{Form: asText, Length: maxVarchar + 1}

func (r reading) typ() sqltype.Type {
	switch r.Form {
	case asBytes:
		return sqltype.LongBlob
	case asJSON:
		return sqltype.JSON
	case asBoolean:
		return sqltype.Boolean
	case asInteger:
		return sqltype.Int64
	case asUnsigned:
		return sqltype.Uint64
	case asDecimal:
		return sqltype.DecimalType(r.Length, r.Scale)
	case asDouble:
		return sqltype.Float64
	case asDate:
		return sqltype.DateOnly
	case asDatetime:
		return sqltype.DatetimeType(r.Scale)
	case asTimestamp:
		return sqltype.TimestampType(r.Scale)
	}
	if r.Length > maxVarchar {
		return sqltype.LongText
	}
	return sqltype.DefaultCollation.StringType(sqltype.KindVarChar, int64(max(r.Length, 255)))
}

func (r reading) isTextual() bool { return r.Form <= asJSON }

func (r reading) value(text string) sqltype.Value {
	switch r.Form {
	case asBoolean:
		return sqltype.BoolValue(strings.EqualFold(text, "true"))
	case asInteger, asUnsigned:
		if value, err := strconv.Atoi(text); err == nil {
			return sqltype.WordValue(int64(value))
		}
		var n number
		n.parse(text, r.Mark)
		magnitude, _ := n.magnitude()
		return sqltype.Integer{Magnitude: magnitude, Negative: n.negative}.Value()
	case asDecimal:
		return r.decimal(text)
	case asDouble:
		value, _ := parseFloat(text, r.Mark)
		return sqltype.DoubleValue(value)
	case asDate, asDatetime, asTimestamp:
		return r.moment(text)
	}
	return sqltype.TextValue(text)
}

func (r reading) decimal(text string) sqltype.Value {
	var n number
	if n.parse(text, r.Mark); n.exponent != 0 || len(n.whole)+r.Scale > 18 {
		value, _, _ := apd.NewFromString(n.String()) // An exponent has at most three digits.
		return r.typ().DecimalValue(sqltype.Round(value, r.Scale, apd.RoundHalfUp))
	}
	unscaled := n.unscaled()
	for range r.Scale - len(n.fraction) {
		unscaled *= 10
	}
	return sqltype.WordValue(unscaled)
}

func (r reading) moment(text string) sqltype.Value {
	order := r.Order
	if order == serialDays {
		text, order = serialDate(text, r.Mark), yearFirst
	}
	var m moment
	if m.parse(text, order); r.Form == asTimestamp {
		return sqltype.WordValue(m.time().UnixMicro())
	}
	date, _ := sqltype.Clock(m.clock)
	date.Year, date.Month, date.Day = m.date.Year, m.date.Month, m.date.Day
	return date.Value()
}

// numberReading picks the narrowest exact type. It is undecided for digits that no numeric type would keep.
func numberReading(f numberFit) reading {
	switch {
	case !f.fractional && !f.overInt64:
		return reading{Form: asInteger, Mark: f.mark}
	case !f.fractional && !f.overUint64 && !f.negative:
		return reading{Form: asUnsigned, Mark: f.mark}
	case f.whole+f.scale <= sqltype.MaxPrecision && f.scale <= sqltype.MaxScale:
		return reading{Form: asDecimal, Length: f.whole, Scale: f.scale, Mark: f.mark}
	case f.significant <= 17 && f.whole < 309 && f.scale < 324:
		return reading{Form: asDouble, Mark: f.mark}
	}
	return reading{}
}

func momentReading(f momentFit) reading {
	r := reading{Form: asDate, Scale: f.precision, Order: f.order}
	if f.zoned.found() {
		r.Form = asTimestamp
	} else if f.timed {
		r.Form = asDatetime
	}
	return r
}

// column is a column of a report, once it is understood.
type column struct {
	Name string
	// Place is that of its cells in a row.
	Place   int
	Reading reading
	// Nulls are the spellings of NULL, besides the placeholders among values that are not text.
	Nulls []string
}

func (c *column) value(r *row) sqltype.Value {
	text, ok := r.at(c.Place)
	if !ok || !c.Reading.isTextual() && isPlaceholder(text) || slices.Contains(c.Nulls, text) {
		return sqltype.NullValue
	}
	return c.Reading.value(text)
}

func describe(columns []column) (described []scan.Column) {
	for _, c := range columns {
		described = append(described, scan.Column{Name: c.Name, Type: c.Reading.typ(), Nullable: true})
	}
	return described
}
