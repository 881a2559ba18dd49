package attach

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// scalar is how the values of one Parquet type are read. As they are stored, they are a Word or a Text.
type scalar struct {
	reading reading
	text    func(stored sqltype.Value) string
	// value is nil where the stored form is ours too.
	value func(stored sqltype.Value) (sqltype.Value, error)
	// unbounded tells that a value may not fit though the least and the greatest do.
	unbounded bool
	// bare is set if the text is JSON as it stands.
	bare bool
}

// suits tells that a column takes the scalar's own values.
func (s *scalar) suits(c *column) bool {
	return c.Nulls == nil && c.Reading.Form == s.reading.Form && (c.Reading.Form != asDecimal || c.Reading.Scale == s.reading.Scale)
}

// valueFor reads a value for a column, whose type may be wider than the scalar's, or text.
func (s *scalar) valueFor(c *column, stored sqltype.Value) (sqltype.Value, error) {
	own, err := stored, error(nil)
	if s.value != nil {
		own, err = s.value(stored)
	}
	if s.suits(c) && (s.value != nil || c.Reading.Form != asText) {
		return own, err
	}
	const exactInDouble = 1 << 53
	switch text := s.text(stored); {
	case own.IsNull() || slices.Contains(c.Nulls, text):
		return sqltype.NullValue, nil
	case c.Reading.Form == asText && !utf8.ValidString(text):
		return own, errNotText
	case c.Reading.isTextual():
		return sqltype.TextValue(text), nil
	case err != nil:
		return own, err
	case c.Reading.Form == asDouble && s.reading.Form == asInteger && (own.Word > exactInDouble || own.Word < -exactInDouble):
		return own, errUnfit
	default:
		return c.Reading.value(text), nil
	}
}

// mayNotFit tells that a chunk has to be read to know whether MySQL's type holds all its values.
func (s *scalar) mayNotFit(c chunk) bool {
	if s.value == nil || s.unbounded || !c.bounded {
		return s.unbounded || s.reading.Form == asDouble
	}
	return slices.ContainsFunc([]int64{c.least, c.most}, func(word int64) bool {
		bound, err := s.value(sqltype.WordValue(word))
		return err != nil || bound.IsNull()
	})
}

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func scalarOf(t parquet.Type) scalar {
	s := storage{t.Kind(), t.Length()}
	integral := s.kind == parquet.Int32 || s.kind == parquet.Int64
	switch logical := logicalType(t).(type) {
	case *format.NullType:
		return scalar{text: bytesText, value: func(sqltype.Value) (sqltype.Value, error) { return sqltype.NullValue, nil }}
	case *format.StringType, *format.EnumType:
		if s.isBytes() {
			return scalar{reading: anyText, text: bytesText}
		}
	case *format.JsonType:
		return textScalar(reading{Form: asJSON}, documentText)
	case *format.UUIDType:
		return textScalar(reading{Form: asText}, func(v sqltype.Value) string {
			return fmt.Sprintf("%x-%x-%x-%x-%x", v.Text[:4], v.Text[4:6], v.Text[6:8], v.Text[8:10], v.Text[10:])
		})
	case *format.DecimalType:
		return decimalScalar(int(logical.Precision), int(logical.Scale), integral)
	case *format.DateType:
		return momentScalar(reading{Form: asDate}, func(v sqltype.Value) time.Time { return time.Unix(v.Word*86400, 0) })
	case *format.TimestampType:
		return timestampScalar(logical)
	case *format.TimeType:
		unit := nanosPer(logical.Unit)
		return textScalar(reading{Form: asText}, func(v sqltype.Value) string { return clockText(v.Word * unit) })
	case *format.IntType:
		if !logical.IsSigned && integral {
			return unsignedScalar(s.kind)
		}
	}
	switch s.kind {
	case parquet.Boolean:
		return scalar{reading: reading{Form: asBoolean}, bare: true, text: func(v sqltype.Value) string { return strconv.FormatBool(v.Word != 0) }}
	case parquet.Int32, parquet.Int64:
		return scalar{reading: reading{Form: asInteger, Mark: '.'}, bare: true, text: func(v sqltype.Value) string { return strconv.FormatInt(v.Word, 10) }}
	case parquet.Float:
		return floatScalar(32, func(v sqltype.Value) float64 { return float64(math.Float32frombits(uint32(v.Word))) })
	case parquet.Double:
		return floatScalar(64, sqltype.Value.Double)
	case parquet.Int96:
		// Spark's instants: nanoseconds of the day (8), Julian day (4).
		instants := momentScalar(reading{Form: asTimestamp, Scale: 6}, func(v sqltype.Value) time.Time {
			const julianDay1970 = 2440588
			nanos, day := binary.LittleEndian.Uint64([]byte(v.Text[:8])), binary.LittleEndian.Uint32([]byte(v.Text[8:]))
			return time.Unix((int64(day)-julianDay1970)*86400, int64(nanos))
		})
		instants.unbounded = true
		return instants
	}
	return scalar{reading: reading{Form: asBytes}, text: bytesText}
}

func bytesText(v sqltype.Value) string { return v.Text }

// textScalar is for a type whose values are their text.
func textScalar(r reading, text func(sqltype.Value) string) scalar {
	return scalar{reading: r, text: text, bare: r.Form == asJSON, value: func(v sqltype.Value) (sqltype.Value, error) { return sqltype.TextValue(text(v)), nil }}
}

func unsignedScalar(kind parquet.Kind) scalar {
	if kind == parquet.Int64 {
		return scalar{reading: reading{Form: asUnsigned, Mark: '.'}, bare: true, text: func(v sqltype.Value) string { return strconv.FormatUint(uint64(v.Word), 10) }}
	}
	return scalar{
		reading: reading{Form: asInteger, Mark: '.'}, bare: true,
		text:  func(v sqltype.Value) string { return strconv.FormatUint(uint64(uint32(v.Word)), 10) },
		value: func(v sqltype.Value) (sqltype.Value, error) { return sqltype.WordValue(int64(uint32(v.Word))), nil },
	}
}

func nanosPer(unit format.TimeUnit) int64 {
	switch unit.Value.(type) {
	case *format.MilliSeconds:
		return 1e6
	case *format.MicroSeconds:
		return 1e3
	}
	return 1
}

// documentText makes a JSON string of a value that is not the JSON it claims to be.
func documentText(v sqltype.Value) string {
	if jsontext.Valid(v.Text) && utf8.ValidString(v.Text) {
		if document, err := spaced(v.Text); err == nil {
			return document
		}
	}
	return string(jsontext.Quote(strings.ToValidUTF8(v.Text, "\ufffd")))
}

// floatScalar reads NaN as NULL, which is what it stands for in data frames. MySQL has no infinity.
func floatScalar(bits int, float func(sqltype.Value) float64) scalar {
	text := func(v sqltype.Value) string { return strconv.FormatFloat(float(v), 'g', -1, bits) }
	return scalar{reading: reading{Form: asDouble, Mark: '.'}, text: text, bare: true, value: func(v sqltype.Value) (sqltype.Value, error) {
		f := float(v)
		switch {
		case math.IsNaN(f):
			return sqltype.NullValue, nil
		case math.IsInf(f, 0):
			return v, errUnfit
		case bits == 32: // The 0.1 of a float is meant, and not 0.10000000149.
			f, _ = strconv.ParseFloat(text(v), 64)
		}
		return sqltype.DoubleValue(f), nil
	}}
}

func decimalScalar(precision, scale int, integral bool) scalar {
	decimal := func(v sqltype.Value) *apd.Decimal {
		if integral {
			return apd.New(v.Word, int32(-scale))
		}
		// Big-endian two's complement.
		unscaled := new(big.Int).SetBytes([]byte(v.Text))
		if v.Text != "" && v.Text[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(len(v.Text))*8))
		}
		return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(unscaled), int32(-scale))
	}
	s := scalar{reading: reading{Form: asDecimal, Length: precision - scale, Scale: scale, Mark: '.'}, bare: true}
	s.text = func(v sqltype.Value) string { return decimal(v).Text('f') }
	switch typ := s.reading.typ(); {
	case scale < 0 || scale > precision || precision > 1000:
		return scalar{reading: reading{Form: asBytes}, text: bytesText}
	case precision > sqltype.MaxPrecision || scale > sqltype.MaxScale:
		s = textScalar(anyText, s.text)
		s.bare = true
	case !integral:
		s.value = func(v sqltype.Value) (sqltype.Value, error) {
			if word, fits := shortDecimal(v.Text); fits {
				return sqltype.WordValue(word), nil
			}
			return typ.DecimalValue(decimal(v)), nil
		}
	}
	return s
}

// shortDecimal reads big-endian two's complement, if a word holds it with a bit to spare.
func shortDecimal(stored string) (word int64, fits bool) {
	if stored != "" && stored[0] >= 0x80 {
		word = -1
	}
	for i := range len(stored) {
		if word>>54 != word>>63 {
			return 0, false
		}
		word = word<<8 | int64(stored[i])
	}
	return word, true
}

func timestampScalar(logical *format.TimestampType) scalar {
	r, unit := reading{Form: asDatetime, Scale: 6}, nanosPer(logical.Unit)
	if logical.IsAdjustedToUTC {
		r.Form = asTimestamp
	}
	instant := func(v sqltype.Value) time.Time { return time.Unix(0, v.Word) }
	switch unit {
	case 1e6:
		r.Scale, instant = 3, func(v sqltype.Value) time.Time { return time.UnixMilli(v.Word) }
	case 1e3:
		instant = func(v sqltype.Value) time.Time { return time.UnixMicro(v.Word) }
	}
	s := momentScalar(r, instant)
	s.unbounded = unit == 1
	return s
}

// momentScalar is for dates and times. MySQL's types hold no nanoseconds, and no years outside 1 to 9999.
func momentScalar(r reading, instant func(sqltype.Value) time.Time) scalar {
	const firstSecond, lastSecond = -62135596800, 253402300799
	layout := map[form]string{asDate: time.DateOnly, asDatetime: dateTimeLayout, asTimestamp: dateTimeLayout + "Z"}[r.Form]
	r.Order = yearFirst
	text := func(v sqltype.Value) string { return instant(v).UTC().Format(layout) }
	return scalar{reading: r, text: text, value: func(v sqltype.Value) (sqltype.Value, error) {
		switch t := instant(v).UTC(); {
		case t.Unix() < firstSecond || t.Unix() > lastSecond || t.Nanosecond()%1000 != 0:
			return v, errUnfit
		case r.Form != asTimestamp:
			return sqltype.DateOfTime(t).Value(), nil
		case t.UnixMicro() == 0:
			return v, errEpoch
		default:
			return sqltype.WordValue(t.UnixMicro()), nil
		}
	}}
}

// appendJSON writes bytes as "0x…", as the images of changes do.
func (s *scalar) appendJSON(dst []byte, stored sqltype.Value) []byte {
	text := s.text(stored)
	switch {
	case s.reading.Form == asBytes:
		return fmt.Appendf(dst, `"0x%X"`, text)
	case s.bare && text == "NaN":
		return append(dst, "null"...)
	case s.bare && !strings.HasSuffix(text, "Inf"):
		return append(dst, text...)
	}
	return jsontext.AppendQuoted(dst, text)
}
