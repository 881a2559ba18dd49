package exact

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// StoreJSON converts a JSON value for a column of JSON_TABLE. Unlike CAST, it does not cut a
// value to fit, or read a number from the start of a longer text: fits is then false.
// Decimals and fractions of a second are rounded.
func StoreJSON(ctx *sql.Context, d jsontext.Document, to sql.Type) (v any, fits bool) {
	class, kind, text := sqltype.ClassOf(to), d.Kind(), d.Unquote()
	switch {
	case kind == jsontext.Null:
		return nil, true
	case class == sqltype.Document:
		return d, true
	case kind == jsontext.Array || kind == jsontext.Object:
		return nil, false
	case class.Numeric():
		return storeNumber(ctx, d, to)
	case class == sqltype.Datetime:
		if kind == jsontext.Number {
			text, _, _ = strings.Cut(text, ".")
		}
		date, ok := toDate(nil, types.LongText, text)
		if types.IsDateType(to) {
			date = midnight(date)
		}
		return roundTemporal(date.Value(), sqltype.Fraction(to)), ok
	case class == sqltype.Time:
		span, ok := toSpan(nil, types.LongText, text)
		return roundTemporal(span, sqltype.Fraction(to)), ok && max(span, -span) < maxSpan
	}
	return storeText(text, to.(sql.StringType))
}

// wholeNumberText matches text that is all a number. Its groups are the fraction and the exponent.
var wholeNumberText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*[-+]?(?:\d+|\d*(\.\d+|\d\.))([eE][-+]?\d+)?$`)
})

func storeNumber(ctx *sql.Context, d jsontext.Document, to sql.Type) (v any, fits bool) {
	class := sqltype.ClassOf(to)
	if d.Kind() == jsontext.String && (d != `""` || class != sqltype.Double) {
		parts := wholeNumberText().FindStringSubmatch(d.Unquote())
		if parts == nil || class.Integral() && parts[1] != "" || class != sqltype.Double && parts[2] != "" {
			return nil, false
		}
	}
	f := toDouble(nil, types.JSON, d)
	switch {
	case to.Type() == sqltypes.Float32:
		return float32(f), math.Abs(f) <= math.MaxFloat32
	case class == sqltype.Double:
		return f, true
	case class == sqltype.Decimal:
		rounded := sqltype.Round(toDecimal(nil, types.JSON, d), sqltype.Fraction(to), apd.RoundHalfUp)
		return rounded, rounded.IsZero() || int(rounded.NumDigits())+int(rounded.Exponent) <= sqltype.Digits(to)
	}
	digits := strings.TrimSpace(d.Unquote())
	if d.Kind() == jsontext.Boolean || strings.ContainsAny(digits, ".eE") {
		digits = strconv.FormatFloat(math.RoundToEven(f)+0, 'f', 0, 64)
	}
	whole, _, err := apd.NewFromString(digits)
	if err != nil {
		return nil, false
	}
	v, inRange, err := to.Convert(ctx, whole)
	return v, err == nil && inRange == sql.InRange
}

func storeText(text string, to sql.StringType) (v any, fits bool) {
	if sqltype.ClassOf(to) == sqltype.Bytes {
		if to.Type() == sqltypes.Binary {
			text += strings.Repeat("\x00", max(int(to.MaxByteLength())-len(text), 0))
		}
		return []byte(text), int64(len(text)) <= to.MaxByteLength()
	}
	if to.Type() == sqltypes.Text {
		return text, int64(len(text)) <= to.MaxByteLength()
	}
	// Spaces past the column's length are dropped, and CHAR keeps none at its end.
	trimmed := strings.TrimRight(text, " ")
	room := int(to.MaxCharacterLength()) - utf8.RuneCountInString(trimmed)
	if room < 0 || to.Type() == sqltypes.Char {
		return trimmed, room >= 0
	}
	return text[:min(len(text), len(trimmed)+room)], true
}
