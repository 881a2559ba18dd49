package expr

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/bigendian"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// numberType returns the integer, DECIMAL or DOUBLE type to which arithmetic converts an operand of type t.
func numberType(t sqltype.Type) sqltype.Type {
	switch class := t.Class(); {
	case isTemporal(class) && t.Fraction() > 0:
		return sqltype.DecimalType(14, t.Fraction())
	case isTemporal(class):
		return sqltype.Int64
	case isExactNumber(class):
		return t
	}
	return sqltype.Float64
}

func isExactNumber(class sqltype.Class) bool { return class.Integral() || class == sqltype.Decimal }
func isTemporal(class sqltype.Class) bool    { return class == sqltype.Datetime || class == sqltype.Time }
func isStringLike(class sqltype.Class) bool  { return class >= sqltype.Chars && class <= sqltype.Set }

func bigint(unsigned bool) sqltype.Type {
	if unsigned {
		return sqltype.Uint64
	}
	return sqltype.Int64
}

// maxHeldScale is more decimals than MySQL ever computes.
const maxHeldScale = 90

// withHeldScale returns a DECIMAL type with as many spare digits as it needs to hold so many decimals.
func withHeldScale(t sqltype.Type, decimals int) sqltype.Type {
	t.Spare = uint8(max(min(decimals, maxHeldScale)-int(t.Scale), 0))
	return t
}

// decimalValue rounds d to the decimals that a type holds.
func decimalValue(t sqltype.Type, d *apd.Decimal) sqltype.Value {
	return t.DecimalValue(sqltype.Round(d, t.HeldScale(), apd.RoundHalfUp))
}

// hexAsNumbers converts the arguments that are literals such as 0x41 to numbers, as arithmetic reads them.
func (s callSite) hexAsNumbers() callSite {
	s.args = mapExprs(s.args, func(arg *Expr) *Expr {
		if !arg.isHexLiteral() {
			return arg
		}
		return Constant(sqltype.Uint64, sqltype.WordValue(int64(bigendian.Uint(bytesOf(arg.Value.Text)))))
	})
	return s
}

// powersOfTen has every power of ten that fits an int64.
var powersOfTen = func() (powers [19]int64) {
	for i := range powers {
		powers[i] = int64(math.Pow10(i))
	}
	return powers
}()

// fixedPoint is an exact number that fits a word: digits / 10^scale.
type fixedPoint struct {
	digits int64
	scale  int
}

// fixedPoint reads argument i without rounding. ok is false unless the argument is an exact number that fits a word, or
// text that is nothing but such a number.
func (v *rowArgs) fixedPoint(i int) (_ fixedPoint, ok bool) {
	t, value := &v.types[i], v.args[i]
	switch {
	case value.Tag != sqltype.Plain || t.hex:
		return fixedPoint{}, false
	case t.class == sqltype.Decimal:
		return fixedPoint{value.Word, t.HeldScale()}, true
	case t.class.Integral() || t.class.Labelled():
		return fixedPoint{digits: value.Word}, value.Word >= 0 || t.class == sqltype.Signed
	}
	return parseFixed(value.Text)
}

// parseFixed reads a number of up to 18 characters, with an optional minus sign and point. It refuses -0, because as a
// DOUBLE that differs from 0.
func parseFixed(text string) (n fixedPoint, ok bool) {
	text, negative := strings.CutPrefix(text, "-")
	if text == "" || len(text) >= len(powersOfTen) || text == "." {
		return n, false
	}
	point := -1
	for i := range len(text) {
		if digit := text[i] - '0'; digit < 10 {
			n.digits = n.digits*10 + int64(digit)
		} else if text[i] == '.' && point < 0 {
			point, n.scale = i, len(text)-i-1
		} else {
			return n, false
		}
	}
	if negative {
		n.digits = -n.digits
	}
	return n, n.digits != 0 || !negative
}

// rescaled returns the number's digits at another scale. Halves are rounded away from zero.
func (n fixedPoint) rescaled(scale int) (digits int64, fits bool) {
	switch shift := scale - n.scale; {
	case max(shift, -shift) >= len(powersOfTen):
		return 0, false
	case shift >= 0:
		return multiplyWords(n.digits, powersOfTen[shift])
	default:
		unit := powersOfTen[-shift]
		return n.digits/unit + n.digits%unit*2/unit, true
	}
}

// A double represents exactly every integer up to maxExactDigits, and every power of ten up to 10^maxExactPower.
// Dividing the one by the other rounds only once, and so gives the double that is nearest to the decimal number.
const maxExactDigits, maxExactPower = 1 << 53, 22

func (n fixedPoint) double() (_ float64, isNearest bool) {
	if n.scale == 0 {
		return float64(n.digits), true
	}
	return float64(n.digits) / math.Pow10(n.scale), n.scale <= maxExactPower && -maxExactDigits <= n.digits && n.digits <= maxExactDigits
}

// numberText returns the longest prefix of a string or JSON argument that is a number, or "0". It warns if anything
// else follows.
func (v *rowArgs) numberText(i int, integer bool) string {
	text := v.text(i)
	switch t := &v.types[i]; {
	case t.hex:
		return strconv.FormatUint(bigendian.Uint(bytesOf(text)), 10)
	case t.class != sqltype.Document:
	case text == "true":
		return "1"
	case text == "false":
		return "0"
	default:
		text = jsontext.Document(text).Unquote()
	}
	text = trimLeadingSpace(text)
	digits := func(from int) int { return from + len(leadingDigits(text[from:])) }
	signed := func(from int) int {
		if from < len(text) && (text[from] == '-' || text[from] == '+') {
			return from + 1
		}
		return from
	}
	end := digits(signed(0))
	count := end - signed(0)
	if !integer && strings.HasPrefix(text[end:], ".") {
		count, end = count+digits(end+1)-end-1, digits(end+1)
	}
	if count == 0 {
		end = 0
	}
	if !integer && end > 0 && end < len(text) && text[end]|0x20 == 'e' {
		if start := signed(end + 1); digits(start) > start {
			end = digits(start)
		}
	}
	if strings.TrimSpace(text[end:]) != "" {
		v.warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Truncated incorrect number: %.60q", text)
	}
	return cmp.Or(text[:end], "0")
}

func trimLeadingSpace(text string) string {
	for text != "" && (text[0] == ' ' || text[0] >= '\t' && text[0] <= '\r') {
		text = text[1:]
	}
	return text
}

func parseDouble(number string) float64 {
	f, _ := strconv.ParseFloat(number, 64)
	return max(min(f, math.MaxFloat64), -math.MaxFloat64)
}

// double reads argument i as a DOUBLE.
func (v *rowArgs) double(i int) float64 {
	class := v.types[i].class
	if class == sqltype.Double {
		return v.args[i].Double()
	}
	if n, ok := v.fixedPoint(i); ok {
		if f, ok := n.double(); ok {
			return f
		}
	}
	switch {
	case class.Integral() || class.Labelled():
		return float64(uint64(v.args[i].Word))
	case class == sqltype.Decimal || isTemporal(class):
		return parseDouble(v.scratchText(v.decimal(i).Append(v.scratch, 'f')))
	}
	return parseDouble(v.numberText(i, false))
}

// decimal reads argument i as a decimal of arbitrary precision. The caller must not change the result.
func (v *rowArgs) decimal(i int) *apd.Decimal {
	if v.decimals == nil {
		v.decimals = make([]apd.Decimal, len(v.args))
	}
	d, t := &v.decimals[i], &v.types[i]
	if n, ok := v.fixedPoint(i); ok {
		return d.SetFinite(n.digits, int32(-n.scale))
	}
	switch {
	case t.class.Integral() || t.class.Labelled():
		d.SetFinite(0, 0).Coeff.SetUint64(uint64(v.args[i].Word))
		return d
	case t.class == sqltype.Decimal:
		return t.Decimal(v.args[i])
	case t.class == sqltype.Double:
		return v.setDouble(d, v.double(i))
	case isTemporal(t.class):
		return v.setTemporal(d, i)
	}
	return v.setText(d, v.numberText(i, false))
}

func (v *rowArgs) setText(d *apd.Decimal, number string) *apd.Decimal {
	if n, ok := parseFixed(number); ok {
		return d.SetFinite(n.digits, int32(-n.scale))
	}
	if len(number) > 200 || strings.ContainsAny(number, "eE") {
		// Going through a DOUBLE keeps the number of digits small.
		return v.setDouble(d, parseDouble(number))
	}
	if _, _, err := d.SetString(number); err != nil {
		return d.SetInt64(0)
	}
	return d
}

// setDouble sets d to the shortest decimal that reads back as f.
func (v *rowArgs) setDouble(d *apd.Decimal, f float64) *apd.Decimal {
	mantissa, exponent, _ := strings.Cut(v.scratchText(strconv.AppendFloat(v.scratch, math.Abs(f), 'e', -1, 64)), "e")
	n, _ := parseFixed(mantissa)
	power, _ := strconv.Atoi(exponent)
	d.SetFinite(n.digits, int32(power-n.scale)).Negative = math.Signbit(f)
	return d
}

// setTemporal sets d to a date or a time as a number, such as 20241231235959. As in MySQL, the number has six decimals
// or none, which decides how many digits a quotient of it gets.
func (v *rowArgs) setTemporal(d *apd.Decimal, i int) *apd.Decimal {
	t := &v.types[i]
	fields, negative := v.temporalFields(i, v.args[i].Word)
	d.SetInt64(joinFields(t.Type, fields))
	if micros := fields.Micro - fields.Micro%int(powersOfTen[6-t.Fraction()]); micros != 0 {
		d.Coeff.Add(d.Coeff.Mul(&d.Coeff, apd.NewBigInt(second)), apd.NewBigInt(int64(micros)))
		d.Exponent = -6
	}
	d.Negative = negative
	return d
}

func (v *rowArgs) temporalFields(i int, word int64) (fields sqltype.Date, negative bool) {
	if v.types[i].class == sqltype.Time {
		return sqltype.Clock(word)
	}
	return sqltype.DateOfWord(v.dateWord(i, word)), false
}

// joinFields is a date or a time as a number such as 20241231235959.
func joinFields(t sqltype.Type, d sqltype.Date) int64 {
	date := int64(d.Year*10000 + d.Month*100 + d.Day)
	if t.Kind == sqltype.KindDate {
		return date
	}
	return date*1e6 + int64(d.Hour*10000+d.Minute*100+d.Second)
}

// integer reads argument i as an integer. A number is rounded, and text is read up to its first character that is no
// digit. A value that is too large is clamped to 64 bits.
func (v *rowArgs) integer(i int) sqltype.Integer {
	t := &v.types[i]
	if t.class.Integral() || t.class.Labelled() {
		return t.Integer(v.args[i])
	}
	if n, ok := v.fixedPoint(i); ok && (n.scale == 0 || t.class == sqltype.Decimal) {
		if digits, ok := n.rescaled(0); ok {
			return sqltype.SignedInteger(digits)
		}
	}
	document := jsontext.Document(v.args[i].Text)
	isJSONNumber := t.class == sqltype.Document && document.Kind() == jsontext.Number
	switch {
	case t.class == sqltype.Double || isJSONNumber && document.IsDouble():
		return v.nearestToDouble(v.double(i))
	case t.class == sqltype.Decimal || isJSONNumber:
		return v.nearestToDecimal(v.decimal(i))
	case t.class == sqltype.Time:
		clock, negative := sqltype.Clock(roundSpan(v.args[i].Word, 0))
		return signedAs(uint64(joinFields(t.Type, clock)), negative)
	case t.class == sqltype.Datetime:
		date, _ := v.date(i)
		date, _ = roundDate(date, 0)
		return sqltype.SignedInteger(joinFields(t.Type, date))
	}
	return v.nearestToDecimal(v.setText(new(apd.Decimal), v.numberText(i, true)))
}

func (v *rowArgs) nearestToDouble(f float64) sqltype.Integer {
	f = math.RoundToEven(f)
	if math.Abs(f) > 1<<63 {
		v.warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Truncated incorrect INTEGER value: %g", f)
	}
	if f >= 1<<63 {
		return sqltype.SignedInteger(math.MaxInt64)
	}
	return sqltype.SignedInteger(int64(max(f, math.MinInt64)))
}

func (v *rowArgs) nearestToDecimal(d *apd.Decimal) sqltype.Integer {
	d = sqltype.Round(d, 0, apd.RoundHalfUp)
	n := sqltype.Integer{Magnitude: math.MaxUint64, Negative: d.Negative}
	if d.Coeff.IsUint64() {
		n.Magnitude = d.Coeff.Uint64()
	} else {
		v.warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Truncated incorrect INTEGER value: %s", d)
	}
	if n.Negative {
		n.Magnitude = min(n.Magnitude, 1<<63)
	}
	return n
}

// signed is like integer, but clamps a DECIMAL to the range of a signed BIGINT, as MySQL does.
func (v *rowArgs) signed(i int) sqltype.Integer {
	n := v.integer(i)
	if v.types[i].class == sqltype.Decimal && !n.Negative {
		n.Magnitude = min(n.Magnitude, math.MaxInt64)
	}
	return n
}

const maxClampedInt = 1 << 30

// clampedInt reads argument i as a count or a position. It clamps the value to ±maxClampedInt, so that arithmetic on it
// cannot overflow.
func (v *rowArgs) clampedInt(i int) int {
	n := v.integer(i)
	n.Magnitude = min(n.Magnitude, maxClampedInt)
	return int(int64(n.Bits()))
}

// clampedIntOr is like clampedInt, for an optional argument.
func (v *rowArgs) clampedIntOr(i, absent int) int {
	if i >= v.count() {
		return absent
	}
	return v.clampedInt(i)
}

// rounded reads argument i as a value of a DECIMAL type. It rounds to the type's decimals, and does not check the
// digits before the point.
func (v *rowArgs) rounded(i int, t sqltype.Type) sqltype.Value {
	if n, ok := v.fixedPoint(i); ok {
		if digits, fits := n.rescaled(t.HeldScale()); fits {
			return sqltype.WordValue(digits)
		}
	}
	w := v.wide(i)
	w.roundTo(t.HeldScale(), apd.RoundHalfUp)
	if w.ok {
		return v.wideValue(w)
	}
	return decimalValue(t, v.decimal(i))
}

func signedAs(magnitude uint64, negative bool) sqltype.Integer {
	return sqltype.Integer{Magnitude: magnitude, Negative: negative && magnitude != 0}
}
