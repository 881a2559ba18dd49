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

// StoreJSON converts a JSON value to the type of a column of JSON_TABLE. It is stricter than CAST: fits is false if the
// value would have to be cut, or if only the start of a text is a number. Decimals and fractions of a second are
// rounded. The result may share d's memory.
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
		date, ok := env.textArgument(text).date(0)
		if ok && to.Kind != sqltype.KindDate {
			date, ok = roundDate(date, to.Fraction())
		}
		return sqltype.WordValue(env.dateWordAs(to, date)), ok
	case class == sqltype.Time:
		span, ok := env.textArgument(text).span(0)
		return sqltype.WordValue(roundSpan(span, to.Fraction())), ok && max(span, -span) < maxSpan
	}
	return storeText(text, to)
}

var textOperands = []operand{{Type: sqltype.LongText, class: sqltype.Chars}}

// textArgument returns the arguments of an imaginary call with one text, so that the text can be converted by rowArgs'
// methods. They raise no warnings.
func (env *Env) textArgument(text string) *rowArgs {
	return &rowArgs{env: env, types: textOperands, args: []sqltype.Value{sqltype.TextValue(text)}, quiet: true}
}

var wholeNumberText = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*[-+]?(?:\d+|\d*(?:\.\d+|\d\.))(?:[eE][-+]?\d+)?$`)
})

// numberParts tells whether the whole text is a number, and whether it has a fraction or an exponent.
func numberParts(text string) (fraction, exponent, ok bool) {
	return strings.Contains(text, "."), strings.ContainsAny(text, "eE"), wholeNumberText().MatchString(text)
}

// storeNumber converts a JSON number, a Boolean, or a string that holds a number, to a numeric type.
func storeNumber(env *Env, d jsontext.Document, to sqltype.Type) (v sqltype.Value, fits bool) {
	text := strings.TrimSpace(d.Unquote())
	if d.Kind() == jsontext.Boolean {
		text = strconv.FormatInt(bit(d == "true"), 10)
	}
	if to.Class() == sqltype.Decimal {
		v = env.textArgument(text).rounded(0, to)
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
