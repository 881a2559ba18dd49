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

// values are a call's arguments for one row. What its methods return lasts until the next row.
type values struct {
	env   *Env
	types []operand
	args  []sqltype.Value

	// scratch holds the arguments that were printed for this row, and output its result.
	scratch, output []byte
	decimals        []apd.Decimal
	clock           wallClock
	// check lets a loop over a long value give up. The function's result is then dropped.
	check interrupt.Check
	// quiet drops warnings, and warned tells that one was raised.
	quiet, warned bool
}

// operand is the type of an argument, with what else decides how a function reads it.
type operand struct {
	sqltype.Type
	class sqltype.Class
	print sqltype.Printer
	// hex is set for a literal such as 0x41: bytes, but a number where one is wanted.
	hex bool
	// computedDouble is set for a DOUBLE that is not a column's. As a string, it has at most doubleWidth characters.
	computedDouble bool
}

const doubleWidth = 22

func (s site) operands() []operand {
	types := make([]operand, len(s.args))
	for i, arg := range s.args {
		types[i] = operand{
			Type: arg.Type, class: s.class(i), print: arg.Type.Printer(s.env.Zone),
			hex: arg.isHexLiteral(), computedDouble: !s.isColumn(i) && arg.Type == sqltype.Float64,
		}
	}
	return types
}

func (v *values) count() int             { return len(v.args) }
func (v *values) at(i int) sqltype.Value { return v.args[i] }

func (v *values) warn(code int, format string, args ...any) {
	if !v.quiet {
		v.warned = true
		v.env.Warn(code, fmt.Sprintf(format, args...))
	}
}

// buffer is room in which to build the result.
func (v *values) buffer() []byte { return v.output[:0] }

// built is the result that was appended to buffer.
func (v *values) built(result []byte) sqltype.Value {
	v.output = result
	return sqltype.BytesValue(result)
}

// text is argument i as a string function reads it.
func (v *values) text(i int) string {
	t := &v.types[i]
	if t.class == sqltype.Chars || t.class == sqltype.Bytes || t.class == sqltype.Document {
		return v.args[i].Shown()
	}
	if v.args[i].IsNull() {
		return ""
	}
	text := v.keep(t.print(v.scratch, v.args[i]))
	if t.computedDouble && len(text) > doubleWidth {
		return shortenDouble(v.args[i].Double())
	}
	return text
}

// keep returns what was appended to scratch.
func (v *values) keep(longer []byte) string {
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

// bytes is argument i in its own character set. The caller must not change it.
func (v *values) bytes(i int, encoding sqltype.Collation) []byte {
	switch t := &v.types[i]; {
	case t.class == sqltype.Bytes || t.Kind == sqltype.KindBit:
		return bytesOf(v.text(i))
	case t.class == sqltype.Chars:
		return encoding.Bytes(v.args[i])
	}
	return encoding.Encode(v.text(i))
}

// bytesOf shares a string's memory, so the caller must not change it.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// firstText is the first argument as a string, with the bytes of irregular text.
func firstText(v *values) sqltype.Value {
	if v.types[0].class == sqltype.Chars {
		return v.at(0)
	}
	return sqltype.TextValue(v.text(0))
}

// wordOrNull is a value that is held in a word, or NULL if there is none.
func wordOrNull(word int64, present bool) sqltype.Value {
	if !present {
		return sqltype.NullValue
	}
	return sqltype.WordValue(word)
}
