package expr

import (
	"fmt"
	"strconv"
	"strings"
	"unsafe"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// rowArgs holds a call's arguments for one row. Its methods read an argument as text, a number or a date, with MySQL's
// conversions and warnings. What they return is valid until the next row.
type rowArgs struct {
	env   *Env
	types []operand
	args  []sqltype.Value

	// scratch holds the text of the arguments that were printed for this row. output holds the row's result.
	scratch, output []byte
	decimals        []apd.Decimal
	clock           wallClock
	// check lets a loop over a long value stop when the statement is cancelled. The function's result is then
	// discarded.
	check interrupt.Check
	// quiet suppresses warnings. warned tells that a warning was raised.
	quiet, warned bool
}

// operand is the type of an argument, together with the other facts that decide how a function reads it.
type operand struct {
	sqltype.Type
	class sqltype.Class
	print sqltype.Printer
	// hex is set for a literal such as 0x41, which is a binary string but counts as a number where a number is wanted.
	hex bool
	// computedDouble is set for a DOUBLE that is not read from a column. MySQL converts such a value to at most
	// doubleWidth characters.
	computedDouble bool
}

const doubleWidth = 22

func (s callSite) operands() []operand {
	types := make([]operand, len(s.args))
	for i, arg := range s.args {
		types[i] = operand{
			Type: arg.Type, class: s.class(i), print: arg.Type.Printer(s.env.Zone),
			hex: arg.isHexLiteral(), computedDouble: !s.isColumn(i) && arg.Type == sqltype.Float64,
		}
	}
	return types
}

func (v *rowArgs) count() int             { return len(v.args) }
func (v *rowArgs) at(i int) sqltype.Value { return v.args[i] }

func (v *rowArgs) warn(code int, format string, args ...any) {
	if !v.quiet {
		v.warned = true
		v.env.Warn(code, fmt.Sprintf(format, args...))
	}
}

// buffer returns an empty slice to which a row function appends its result. The function then returns v.built of that
// slice.
func (v *rowArgs) buffer() []byte { return v.output[:0] }

// built returns the bytes that were appended to buffer as a value, and keeps their memory for the next row.
func (v *rowArgs) built(result []byte) sqltype.Value {
	v.output = result
	return sqltype.BytesValue(result)
}

// text reads argument i as a string function does.
func (v *rowArgs) text(i int) string {
	t := &v.types[i]
	if t.class == sqltype.Chars || t.class == sqltype.Bytes || t.class == sqltype.Document {
		return v.args[i].Shown()
	}
	if v.args[i].IsNull() {
		return ""
	}
	text := v.scratchText(t.print(v.scratch, v.args[i]))
	if t.computedDouble && len(text) > doubleWidth {
		return shortenDouble(v.args[i].Double())
	}
	return text
}

// scratchText takes the result of appending to v.scratch, and returns the appended part.
func (v *rowArgs) scratchText(longer []byte) string {
	text := sqltype.BytesValue(longer[len(v.scratch):]).Text
	v.scratch = longer
	return text
}

func shortenDouble(f float64) string {
	for decimals := -1; ; {
		mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'e', decimals, 64), "e")
		_, fraction, _ := strings.Cut(mantissa, ".")
		power, _ := strconv.Atoi(exponent)
		text := strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".") + "e" + strconv.Itoa(power)
		if len(text) <= doubleWidth {
			return text
		}
		decimals = len(fraction) - 1
	}
}

// bytes returns argument i's bytes in the character set of encoding. The caller must not change them.
func (v *rowArgs) bytes(i int, encoding sqltype.Collation) []byte {
	switch t := &v.types[i]; {
	case t.class == sqltype.Bytes || t.Kind == sqltype.KindBit:
		return bytesOf(v.text(i))
	case t.class == sqltype.Chars:
		return encoding.Bytes(v.args[i])
	}
	return encoding.Encode(v.text(i))
}

// bytesOf returns a string's bytes without a copy. The caller must not change them.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// firstText returns the first argument as a string value. Unlike rowArgs.text, it keeps the original bytes of irregular
// text.
func firstText(v *rowArgs) sqltype.Value {
	if v.types[0].class == sqltype.Chars {
		return v.at(0)
	}
	return sqltype.TextValue(v.text(0))
}

// wordOrNull returns a word as a value, or NULL unless present is set.
func wordOrNull(word int64, present bool) sqltype.Value {
	if !present {
		return sqltype.NullValue
	}
	return sqltype.WordValue(word)
}
