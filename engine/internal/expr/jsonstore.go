package expr

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// StoreJSON converts a JSON value for a column of JSON_TABLE. Unlike CAST, it does not cut a
// value to fit, or read a number from the start of a longer text: fits is then false.
// Decimals and fractions of a second are rounded. The result may share d's memory.
func StoreJSON(env *Env, d jsontext.Document, to sqltype.Type) (v sqltype.Value, fits bool) {
	class, kind, text := to.Class(), d.Kind(), d.Unquote()
	switch {
	case kind == jsontext.Null:
		return sqltype.NullValue, true
	case class == sqltype.Document:
		return documentValue(d), true
	case d.IsContainer():
		return sqltype.NullValue, false
	case class.Numeric():
		if kind == jsontext.String && (text != "" || class != sqltype.Double) {
			if fraction, exponent, ok := numberParts(text); !ok || class.Integral() && fraction || class != sqltype.Double && exponent {
				return sqltype.NullValue, false
			}
		}
		return storeNumber(env, d, to)
	case class == sqltype.Datetime:
		if kind == jsontext.Number {
			text, _, _ = strings.Cut(text, ".")
		}
		date, ok := env.reading(text).date(0)
		if ok && to.Kind != sqltype.KindDate {
			date, ok = roundDate(date, to.Fraction())
		}
		return sqltype.WordValue(env.dateWordAs(to, date)), ok
	case class == sqltype.Time:
		span, ok := env.reading(text).span(0)
		return sqltype.WordValue(roundSpan(span, to.Fraction())), ok && max(span, -span) < maxSpan
	}
	return storeText(text, to)
}

var textOperands = []operand{{Type: sqltype.LongText, class: sqltype.Chars}}

// reading converts one text as it would an argument, but raises no warning.
func (env *Env) reading(text string) *values {
	return &values{env: env, types: textOperands, args: []sqltype.Value{sqltype.TextValue(text)}, quiet: true}
}

var wholeNumberText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*[-+]?(?:\d+|\d*(?:\.\d+|\d\.))(?:[eE][-+]?\d+)?$`)
})

// numberParts tells whether text is all a number, and what that has beside its whole digits.
func numberParts(text string) (fraction, exponent, ok bool) {
	return strings.Contains(text, "."), strings.ContainsAny(text, "eE"), wholeNumberText().MatchString(text)
}

// storeNumber takes a number, a Boolean, or a string that holds a number.
func storeNumber(env *Env, d jsontext.Document, to sqltype.Type) (v sqltype.Value, fits bool) {
	text := strings.TrimSpace(d.Unquote())
	if d.Kind() == jsontext.Boolean {
		text = strconv.FormatInt(bit(d == "true"), 10)
	}
	if to.Class() == sqltype.Decimal {
		v = env.reading(text).rounded(0, to)
		rounded := to.Decimal(v)
		return v, rounded.IsZero() || int(rounded.NumDigits())+int(rounded.Exponent) <= to.Digits()
	}
	f, _ := strconv.ParseFloat(text, 64)
	switch {
	case to.Kind == sqltype.KindFloat:
		return sqltype.DoubleValue(float64(float32(f))), math.Abs(f) <= math.MaxFloat32
	case to.Kind == sqltype.KindDouble:
		return sqltype.DoubleValue(f), !math.IsInf(f, 0)
	case strings.ContainsAny(text, ".eE"):
		text = strconv.FormatFloat(math.RoundToEven(f)+0, 'f', 0, 64)
	}
	if !to.IsInteger() {
		return sqltype.NullValue, false
	}
	bits := [...]int{8, 16, 24, 32, 64}[to.Kind-sqltype.KindTinyInt]
	if n, err := strconv.ParseInt(text, 10, bits); !to.Unsigned || n == 0 {
		return sqltype.WordValue(n), err == nil
	}
	n, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, bits)
	return sqltype.WordValue(int64(n)), err == nil
}

func storeText(text string, to sqltype.Type) (v sqltype.Value, fits bool) {
	if to.Class() == sqltype.Bytes && to.Kind == sqltype.KindChar {
		text += strings.Repeat("\x00", max(int(to.Length)-len(text), 0))
	}
	if to.Class() == sqltype.Bytes || to.Kind == sqltype.KindText {
		return sqltype.TextValue(text), int64(len(text)) <= to.Length
	}
	// Spaces past the column's length are dropped, and CHAR keeps none at its end.
	trimmed := strings.TrimRight(text, " ")
	room := int(to.Length) - utf8.RuneCountInString(trimmed)
	if room < 0 || to.Kind == sqltype.KindChar {
		return sqltype.TextValue(trimmed), room >= 0
	}
	return sqltype.TextValue(text[:min(len(text), len(trimmed)+room)]), true
}
