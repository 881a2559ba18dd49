package expr

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// convert adds an implicit conversion of e to a type. Unlike CAST, it does not cut the value to the type's length or
// range.
func (s callSite) convert(e *Expr, to sqltype.Type) *Expr {
	if e.Type.Equal(to) {
		return e
	}
	s = s.subcall("", e)
	class := to.Class()
	if class.Numeric() {
		s = s.hexAsNumbers()
	}
	if class == sqltype.Decimal {
		return s.readingDecimals(to.HeldScale(), func(s callSite) *Expr { return s.conversionTo(to) })
	}
	return s.conversionTo(to)
}

func (s callSite) conversionTo(to sqltype.Type) *Expr {
	from, class := s.typ(0), to.Class()
	e := s.withLoop(conversionLoop(from, to)).perRowUnfolded(to, stateless(func(v *rowArgs) (sqltype.Value, error) { return v.convert(&to, class) }))
	e.lossless = s.env.isLossless(from, to)
	e.Nullable = s.args[0].Nullable || isTemporal(class) && !e.lossless
	return s.fold(e)
}

// isLossless tells whether a conversion keeps different values different, and keeps their order.
func (env *Env) isLossless(from, to sqltype.Type) bool {
	switch source, target := from.Class(), to.Class(); {
	case isExactNumber(source) && target == sqltype.Decimal:
		return to.HeldScale() >= from.HeldScale()
	case source.Integral() && target.Integral():
		return source == target || source == sqltype.Unsigned && from.Digits() < 19
	case isExactNumber(source):
		return to.Kind == sqltype.KindDouble && from.Digits()+from.HeldScale() <= 15
	case source != target:
		return false
	case source == sqltype.Double:
		return to.Kind == sqltype.KindDouble
	case from.Kind == sqltype.KindTimestamp && to.Kind == sqltype.KindDatetime:
		_, change := time.Unix(0, 0).In(env.Zone).ZoneBounds()
		return change.IsZero() && to.Scale >= from.Scale
	case isTemporal(source):
		return to.Scale >= from.Scale && (to.Kind == from.Kind || to.Kind == sqltype.KindDatetime)
	}
	return from.IsString() && from.Collation().Is(to.Collation())
}

// convertForColumn converts e as MySQL does when it stores a value in a column of a UNION or of a window. Unlike in
// other conversions, a YEAR becomes text as a plain number, and a DOUBLE with a fixed number of decimals is rounded to
// them.
func (s callSite) convertForColumn(e *Expr, to sqltype.Type) *Expr {
	switch from := e.Type; {
	case from.Kind == sqltype.KindBit && isStringLike(to.Class()):
		s.refuse("a column that holds both BIT values and text is not supported: write bit_column + 0")
	case from.Kind == sqltype.KindYear && to.Kind != sqltype.KindYear:
		e = s.convert(e, sqltype.Uint64)
	case to.FixedScale:
		e = s.toDecimals(e, to.DoubleScale())
	}
	return s.convert(e, to)
}

// toDecimals converts a number to a DOUBLE that is rounded to scale decimals. That is how a FLOAT(7,2) equals 12.34,
// although it holds 12.34000015.
func (s callSite) toDecimals(e *Expr, scale int) *Expr {
	return s.subcall(fmt.Sprint("round_", scale), e).perRow(sqltype.Float64, func(v *rowArgs) sqltype.Value {
		return sqltype.DoubleValue(roundDouble(v.double(0), scale, math.RoundToEven))
	})
}

// convert is the row function of an implicit conversion. It returns the first argument as a value of a type.
func (v *rowArgs) convert(to *sqltype.Type, class sqltype.Class) (sqltype.Value, error) {
	switch class {
	case sqltype.Signed, sqltype.Unsigned:
		return v.integer(0).Value(), nil
	case sqltype.Decimal:
		return v.rounded(0, *to), nil
	case sqltype.Double:
		if to.Kind == sqltype.KindFloat {
			return sqltype.DoubleValue(float64(float32(v.double(0)))), nil
		}
		return sqltype.DoubleValue(v.double(0)), nil
	case sqltype.Bytes:
		return sqltype.BytesValue(v.bytes(0, v.types[0].Collation())), nil
	case sqltype.Chars:
		return v.chars(to.Collation()), nil
	case sqltype.Datetime:
		date, ok := v.date(0)
		return wordOrNull(v.env.dateWordAs(*to, date), ok), nil
	case sqltype.Time:
		return spanValue(v.span(0)), nil
	case sqltype.Document:
		return sqltype.TextValue(string(v.json(0))), nil
	}
	return labelledValue(*to, v.text(0))
}

func (v *rowArgs) chars(to sqltype.Collation) sqltype.Value {
	switch v.types[0].class {
	case sqltype.Chars:
		if irregular, ok := v.at(0).Irregular(); ok && irregular.In(to) {
			return v.at(0)
		}
	case sqltype.Bytes:
		if !to.Charset.IsUTF8() { // Bytes beside a latin1 column are read as latin1.
			text, _ := decode(collated{Collation: to}, bytesOf(v.text(0)))
			return to.FromExact(text)
		}
	}
	return sqltype.TextValue(v.text(0))
}

// labelledValue returns the value of an ENUM or SET type that is shown as this text.
func labelledValue(t sqltype.Type, text string) (sqltype.Value, error) {
	labels := t.Labels()
	if place := slices.Index(labels, text); t.Kind == sqltype.KindEnum && (place >= 0 || text == "") {
		return sqltype.WordValue(int64(place + 1)), nil
	}
	var members int64
	for label := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		place := slices.Index(labels, label)
		if place < 0 || t.Kind != sqltype.KindSet {
			return sqltype.NullValue, fmt.Errorf("a column of type %s cannot hold '%.40s': CAST it to a type that can", t, text)
		}
		members |= 1 << place
	}
	return sqltype.WordValue(members), nil
}

// dateWordAs returns the word of a date in a DATE, DATETIME or TIMESTAMP type. It truncates what the type cannot hold.
func (env *Env) dateWordAs(t sqltype.Type, date sqltype.Date) int64 {
	date.Micro -= date.Micro % int(powersOfTen[6-t.Scale])
	switch {
	case t.Kind == sqltype.KindDate:
		return midnight(date).Word()
	case t.Kind == sqltype.KindDatetime:
		return date.Word()
	case !date.Real():
		return 0
	}
	return date.Instant(env.Zone)
}

// json converts argument i as JSON_ARRAY does: text becomes a JSON string, and is not parsed.
func (v *rowArgs) json(i int) jsontext.Document {
	switch t, value := &v.types[i], v.at(i); {
	case value.IsNull():
		return "null"
	case t.class == sqltype.Document:
		return jsontext.Document(value.Text)
	case t.Type == sqltype.Boolean:
		return jsontext.Document(strconv.FormatBool(value.Word != 0))
	case t.class == sqltype.Double:
		return jsontext.Document(v.scratchText(jsontext.AppendDouble(v.scratch, value.Double())))
	case t.class == sqltype.Bytes || t.Kind == sqltype.KindBit:
		return jsontext.Quote(fmt.Sprintf("base64:type%d:%s", opaqueTypeCode(t.Type), base64.StdEncoding.EncodeToString(bytesOf(v.text(i)))))
	case t.Kind == sqltype.KindYear:
		return jsontext.Document(v.scratchText(strconv.AppendInt(v.scratch, value.Word, 10)))
	case t.class.Numeric():
		return jsontext.Document(v.text(i))
	case isTemporal(t.class) && t.Kind != sqltype.KindDate:
		const zeros = `.000000"`
		quoted := t.print(append(v.scratch, '"'), value)
		return jsontext.Document(v.scratchText(append(quoted, zeros[t.Scale+min(t.Scale, 1):]...)))
	}
	text := v.text(i)
	return jsontext.Document(v.scratchText(jsontext.AppendQuoted(v.scratch, text)))
}

// opaqueTypeCode returns the protocol's number for a binary type, which MySQL writes into JSON as in "base64:type15:…".
func opaqueTypeCode(t sqltype.Type) int {
	switch _, computed := t.Coercibility(); {
	case t.Kind == sqltype.KindBit:
		return 16
	case t.Kind == sqltype.KindChar:
		return 254
	case t.Kind == sqltype.KindText && !computed && !t.Equal(sqltype.LongBlob):
		return 252
	}
	return 15
}

// conversionLoop returns the fast loop of an implicit conversion, or nil if it has none.
func conversionLoop(from, to sqltype.Type) fastLoop {
	switch source, target := from.Class(), to.Class(); {
	case keepsWords(from, to):
		return copyWords
	case isExactNumber(source) && target == sqltype.Decimal:
		return rescaleLoop(from, to.HeldScale())
	case isExactNumber(source) && to.Kind == sqltype.KindDouble:
		return doubleLoop(from)
	case from.Kind == sqltype.KindTimestamp && to.Kind == sqltype.KindDatetime && to.Scale >= from.Scale:
		return wallClockLoop(0)
	case source == sqltype.Datetime && to.Kind == sqltype.KindDate:
		return wallClockLoop(sqltype.DayShift)
	case source == sqltype.Enum && target == sqltype.Chars:
		return labelLoop(from.Labels())
	}
	return nil
}

// keepsWords tells whether Plain values have the same representation in both types.
func keepsWords(from, to sqltype.Type) bool {
	switch source, target := from.Class(), to.Class(); {
	case target == sqltype.Chars:
		return from.Textual() && (source != sqltype.Bytes || to.Collation().Charset.IsUTF8())
	case target == sqltype.Bytes:
		return source == sqltype.Bytes
	case target.Integral():
		return source.Integral()
	case target == sqltype.Double:
		return source == sqltype.Double && to.Kind == sqltype.KindDouble
	case isTemporal(target):
		return to.Scale >= from.Scale && (to.Kind == from.Kind || from.Kind == sqltype.KindDate && to.Kind == sqltype.KindDatetime)
	}
	return false
}

// signMask is -1 for a type whose words are unsigned, and 0 otherwise. So word&signMask(t) is negative exactly if the
// word stands for a number that int64 cannot hold.
func signMask(t sqltype.Type) int64 {
	if t.UnsignedWords() {
		return -1
	}
	return 0
}

func rescaleLoop(from sqltype.Type, scale int) fastLoop {
	if scale < from.HeldScale() {
		return halfUp.loop(from, scale)
	}
	aligned, ok := newAligner(from, scale)
	if !ok {
		return nil
	}
	return func(c *callEvaluator, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			result[row] = words[row] * aligned.factor
		}
		aligned.guard(c, 0, rows)
	}
}

func doubleLoop(from sqltype.Type) fastLoop {
	if from.HeldScale() > maxExactPower {
		return nil
	}
	unit, limit := math.Pow10(from.HeldScale()), int64(maxExactDigits)
	if unit == 1 {
		limit = math.MaxInt64
	}
	return func(c *callEvaluator, rows []int32) {
		words, result := c.vectors[0].Words, doubles(&c.result)
		for _, row := range rows {
			result[row] = float64(words[row]) / unit
		}
		c.fallBackIfLarge(words, rows, limit, from.UnsignedWords())
	}
}

// labelLoop converts an ENUM to text. All rows with one label get the same reference, so that a function of the text is
// computed only once for them.
func labelLoop(labels []string) fastLoop {
	var data []byte
	references := make([]int64, 1, len(labels)+1)
	for _, label := range labels {
		references, data = append(references, vector.Reference(len(data), len(data)+len(label))), append(data, label...)
	}
	return func(c *callEvaluator, rows []int32) {
		c.result.Borrow(data)
		words, result := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			result[row] = references[words[row]]
		}
	}
}
