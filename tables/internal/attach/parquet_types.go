package attach

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/parquet-go/jsonlite"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// scalar is how one Parquet type becomes cells, and those cells a column.
type scalar struct {
	text    func(parquet.Value) string
	reading func(*cells) reading
	// bare is set if the text is JSON as it stands.
	bare   bool
	binary bool
}

func logicalType(t parquet.Type) format.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

func scalarOf(t parquet.Type) scalar {
	switch logical := logicalType(t).(type) {
	case *format.StringType, *format.EnumType:
		return scalar{text: bytesText, reading: stringReading}
	case *format.JsonType:
		return bareScalar(jsonReading(), documentText)
	case *format.UUIDType:
		return scalar{reading: textReading, text: func(v parquet.Value) string {
			b := v.Bytes()
			return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
		}}
	case *format.DecimalType:
		return decimalScalar(int(logical.Precision), int(logical.Scale))
	case *format.DateType:
		return momentScalar(time.DateOnly, func(v parquet.Value) time.Time { return time.Unix(int64(v.Int32())*86400, 0) })
	case *format.TimestampType:
		layout, unit := dateTimeLayout, nanosPer(logical.Unit)
		if logical.IsAdjustedToUTC {
			layout += "Z"
		}
		return momentScalar(layout, func(v parquet.Value) time.Time {
			return time.Unix(v.Int64()/(1e9/unit), v.Int64()%(1e9/unit)*unit)
		})
	case *format.TimeType:
		unit := nanosPer(logical.Unit)
		return scalar{text: func(v parquet.Value) string { return clockText(integer(v) * unit) }, reading: textReading}
	case *format.IntType:
		if !logical.IsSigned && logical.BitWidth == 64 {
			return bareScalar(integerReading(sqltype.Uint64, '.'), func(v parquet.Value) string { return strconv.FormatUint(v.Uint64(), 10) })
		} else if !logical.IsSigned {
			return bareScalar(integerReading(sqltype.Int64, '.'), func(v parquet.Value) string { return strconv.FormatUint(uint64(v.Uint32()), 10) })
		}
	}
	switch t.Kind() {
	case parquet.Boolean:
		return bareScalar(booleanReading(), func(v parquet.Value) string { return strconv.FormatBool(v.Boolean()) })
	case parquet.Int32, parquet.Int64:
		return bareScalar(integerReading(sqltype.Int64, '.'), func(v parquet.Value) string { return strconv.FormatInt(integer(v), 10) })
	case parquet.Float:
		return floatScalar(func(v parquet.Value) string { return strconv.FormatFloat(float64(v.Float()), 'g', -1, 32) })
	case parquet.Double:
		return floatScalar(func(v parquet.Value) string { return strconv.FormatFloat(v.Double(), 'g', -1, 64) })
	case parquet.Int96:
		// Spark's instants: nanoseconds of the day (8), Julian day (4).
		return momentScalar(dateTimeLayout+"Z", func(v parquet.Value) time.Time {
			const julianDay1970 = 2440588
			words := v.Int96()
			return time.Unix((int64(words[2])-julianDay1970)*86400, int64(words[1])<<32|int64(words[0]))
		})
	}
	return binaryScalar()
}

func bareScalar(r reading, text func(parquet.Value) string) scalar {
	return scalar{text: text, reading: func(*cells) reading { return r }, bare: true}
}

func binaryScalar() scalar {
	return scalar{text: bytesText, reading: func(*cells) reading { return binaryReading() }, binary: true}
}

// bytesText avoids ByteArray, which takes a number for a length if a damaged
// schema declares it a string.
func bytesText(v parquet.Value) string { return string(v.Bytes()) }

func integer(v parquet.Value) int64 {
	if v.Kind() == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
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

// stringReading keeps as bytes a column that is declared text but is not.
func stringReading(c *cells) reading {
	for _, text := range c.all {
		if !utf8.ValidString(text) {
			return binaryReading()
		}
	}
	return textReading(c)
}

// documentText makes a JSON string of a value that is not the JSON it claims to be.
func documentText(v parquet.Value) string {
	if text := bytesText(v); json.Valid(v.Bytes()) {
		if spaced, err := nextValue(jsonlite.Tokenize(text)); err == nil {
			return spaced
		}
	}
	return string(appendQuoted(nil, bytesText(v)))
}

// floatScalar reads NaN as NULL, which is what it stands for in data frames.
// MySQL has no infinity, so a column with one stays text.
func floatScalar(text func(parquet.Value) string) scalar {
	return scalar{text: text, bare: true, reading: func(c *cells) reading {
		c.nullify(isPlaceholder)
		if strings.Contains(c.text.String(), "Inf") {
			return textReading(c)
		}
		return doubleReading('.')
	}}
}

func decimalScalar(precision, scale int) scalar {
	text := func(v parquet.Value) string {
		if v.Kind() == parquet.Int32 || v.Kind() == parquet.Int64 {
			return apd.New(integer(v), int32(-scale)).Text('f')
		}
		// Big-endian two's complement.
		b := v.Bytes()
		unscaled := new(big.Int).SetBytes(b)
		if len(b) > 0 && b[0] >= 0x80 {
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(len(b))*8))
		}
		return apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(unscaled), int32(-scale)).Text('f')
	}
	if scale < 0 || scale > precision || precision > 1000 {
		return binaryScalar()
	}
	if precision > sqltype.MaxPrecision || scale > sqltype.MaxScale {
		return scalar{text: text, reading: textReading, bare: true}
	}
	return bareScalar(decimalReading(precision, scale, '.'), text)
}

// momentScalar leaves as text a column that MySQL's types cannot hold: one with
// nanoseconds, or with years outside 1 to 9999.
func momentScalar(layout string, instant func(parquet.Value) time.Time) scalar {
	text := func(v parquet.Value) string { return instant(v).UTC().Format(layout) }
	return scalar{text: text, reading: func(c *cells) reading {
		f := surveyColumn(c, yearFirst, true).moments[0]
		if f.misfit >= 0 || f.tooFine {
			return textReading(c)
		}
		// The declared kind holds even where no value shows it.
		f.timed = layout != time.DateOnly
		noteFirst(&f.zoned, 0, strings.HasSuffix(layout, "Z"))
		return momentReading(f)
	}}
}

// appendJSON writes bytes as "0x…", as the images of changes do.
func (s scalar) appendJSON(dst []byte, v parquet.Value) []byte {
	text := s.text(v)
	switch {
	case s.binary:
		return fmt.Appendf(dst, `"0x%X"`, text)
	case s.bare && text == "NaN":
		return append(dst, "null"...)
	case s.bare && !strings.HasSuffix(text, "Inf"):
		return append(dst, text...)
	}
	return appendQuoted(dst, text)
}

func appendQuoted(dst []byte, text string) []byte {
	return value.AppendQuoted(dst, []byte(text))
}
