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

// numberType is the integer, DECIMAL or DOUBLE type as which arithmetic reads t.
func numberType(t sqltype.Type) sqltype.Type {
	switch class := t.Class(); {
	case temporal(class) && t.Fraction() > 0:
		return sqltype.DecimalType(14, t.Fraction())
	case temporal(class):
		return sqltype.Int64
	case exact(class):
		return t
	}
	return sqltype.Float64
}

func exact(class sqltype.Class) bool    { return class.Integral() || class == sqltype.Decimal }
func temporal(class sqltype.Class) bool { return class == sqltype.Datetime || class == sqltype.Time }
func stringy(class sqltype.Class) bool  { return class >= sqltype.Chars && class <= sqltype.Set }

func bigint(unsigned bool) sqltype.Type {
	if unsigned {
		return sqltype.Uint64
	}
	return sqltype.Int64
}

// maxHeldScale is more decimals than MySQL works out.
const maxHeldScale = 90

// holding is a DECIMAL type with the spare digits to hold so many decimals.
func holding(t sqltype.Type, decimals int) sqltype.Type {
	t.Spare = uint8(max(min(decimals, maxHeldScale)-int(t.Scale), 0))
	return t
}

// decimalValue rounds d to the decimals that a type holds.
func decimalValue(t sqltype.Type, d *apd.Decimal) sqltype.Value {
	return t.DecimalValue(sqltype.Round(d, t.HeldScale(), apd.RoundHalfUp))
}

// numeric makes literals such as 0x41 numbers, as they are in arithmetic.
func (s site) numeric() site {
	s.args = mapped(s.args, func(arg *Expr) *Expr {
		if !arg.isHexLiteral() {
			return arg
		}
		return Constant(sqltype.Uint64, sqltype.WordValue(int64(bigendian.Uint(bytesOf(arg.Value.Text)))))
	})
	return s
}

// powersOfTen are all that fit a word.
var powersOfTen = func() (powers [19]int64) {
	for i := range powers {
		powers[i] = int64(math.Pow10(i))
	}
	return powers
}()

// fixed is an exact number that fits a word: digits / 10^scale.
type fixed struct {
	digits int64
	scale  int
}

// fixed reads argument i without rounding, if it is an exact number or text that is nothing but one.
func (v *values) fixed(i int) (_ fixed, ok bool) {
	t, value := &v.types[i], v.args[i]
	switch {
	case value.Tag != sqltype.Plain || t.hex:
		return fixed{}, false
	case t.class == sqltype.Decimal:
		return fixed{value.Word, t.HeldScale()}, true
	case t.class.Integral() || t.class.Labelled():
		return fixed{digits: value.Word}, value.Word >= 0 || t.class == sqltype.Signed
	}
	return parseFixed(value.Text)
}

// parseFixed reads up to 18 digits, with a minus sign and a point. It leaves -0, which is a DOUBLE of its own.
func parseFixed(text string) (n fixed, ok bool) {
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

// at is the number's digits at another scale, with halves rounded away from zero.
func (n fixed) at(scale int) (digits int64, fits bool) {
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

// A double holds every integer up to maxExactDigits, and every power of ten up to maxExactPower.
// The quotient of two such is rounded only once, and so is the nearest double.
const maxExactDigits, maxExactPower = 1 << 53, 22

func (n fixed) double() (_ float64, isNearest bool) {
	if n.scale == 0 {
		return float64(n.digits), true
	}
	return float64(n.digits) / math.Pow10(n.scale), n.scale <= maxExactPower && -maxExactDigits <= n.digits && n.digits <= maxExactDigits
}

// numberText is the start of a string or JSON argument that reads as a number. It warns of the rest.
func (v *values) numberText(i int, integer bool) string {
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

func (v *values) double(i int) float64 {
	class := v.types[i].class
	if class == sqltype.Double {
		return v.args[i].Double()
	}
	if n, ok := v.fixed(i); ok {
		if f, ok := n.double(); ok {
			return f
		}
	}
	switch {
	case class.Integral() || class.Labelled():
		return float64(uint64(v.args[i].Word))
	case class == sqltype.Decimal || temporal(class):
		return parseDouble(v.keep(v.decimal(i).Append(v.scratch, 'f')))
	}
	return parseDouble(v.numberText(i, false))
}

// decimal's result must not be changed.
func (v *values) decimal(i int) *apd.Decimal {
	if v.decimals == nil {
		v.decimals = make([]apd.Decimal, len(v.args))
	}
	d, t := &v.decimals[i], &v.types[i]
	if n, ok := v.fixed(i); ok {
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
	case temporal(t.class):
		return v.setTemporal(d, i)
	}
	return v.setText(d, v.numberText(i, false))
}

func (v *values) setText(d *apd.Decimal, number string) *apd.Decimal {
	if n, ok := parseFixed(number); ok {
		return d.SetFinite(n.digits, int32(-n.scale))
	}
	if len(number) > 200 || strings.ContainsAny(number, "eE") {
		// Nothing is lost that a DECIMAL could hold, and the digits stay few.
		return v.setDouble(d, parseDouble(number))
	}
	if _, _, err := d.SetString(number); err != nil {
		return d.SetInt64(0)
	}
	return d
}

// setDouble takes the fewest digits that read back as f.
func (v *values) setDouble(d *apd.Decimal, f float64) *apd.Decimal {
	mantissa, exponent, _ := strings.Cut(v.keep(strconv.AppendFloat(v.scratch, math.Abs(f), 'e', -1, 64)), "e")
	n, _ := parseFixed(mantissa)
	power, _ := strconv.Atoi(exponent)
	d.SetFinite(n.digits, int32(power-n.scale)).Negative = math.Signbit(f)
	return d
}

// setTemporal writes a date's or a time's fields one after another. MySQL holds six
// decimals or none, which decides how many digits of a quotient it works out.
func (v *values) setTemporal(d *apd.Decimal, i int) *apd.Decimal {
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

func (v *values) temporalFields(i int, word int64) (fields sqltype.Date, negative bool) {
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

// integer rounds numbers and cuts text at its first non-digit. What is too
// large becomes the nearest of the 64-bit bounds.
func (v *values) integer(i int) sqltype.Integer {
	t := &v.types[i]
	if t.class.Integral() || t.class.Labelled() {
		return t.Integer(v.args[i])
	}
	if n, ok := v.fixed(i); ok && (n.scale == 0 || t.class == sqltype.Decimal) {
		if digits, ok := n.at(0); ok {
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

func (v *values) nearestToDouble(f float64) sqltype.Integer {
	f = math.RoundToEven(f)
	if math.Abs(f) > 1<<63 {
		v.warn(mysql.ER_TRUNCATED_WRONG_VALUE, "Truncated incorrect INTEGER value: %g", f)
	}
	if f >= 1<<63 {
		return sqltype.SignedInteger(math.MaxInt64)
	}
	return sqltype.SignedInteger(int64(max(f, math.MinInt64)))
}

func (v *values) nearestToDecimal(d *apd.Decimal) sqltype.Integer {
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

// signed is integer, but with a DECIMAL held to BIGINT's range, as MySQL holds it.
func (v *values) signed(i int) sqltype.Integer {
	n := v.integer(i)
	if v.types[i].class == sqltype.Decimal && !n.Negative {
		n.Magnitude = min(n.Magnitude, math.MaxInt64)
	}
	return n
}

const maxSmall = 1 << 30

// small reads a count or a position, held within a range where arithmetic on it is safe.
func (v *values) small(i int) int {
	n := v.integer(i)
	n.Magnitude = min(n.Magnitude, maxSmall)
	return int(int64(n.Bits()))
}

// smallOr is small for an optional argument.
func (v *values) smallOr(i, absent int) int {
	if i >= v.count() {
		return absent
	}
	return v.small(i)
}

// rounded is argument i as a value of a DECIMAL type, whatever its number of digits.
func (v *values) rounded(i int, t sqltype.Type) sqltype.Value {
	if n, ok := v.fixed(i); ok {
		if digits, fits := n.at(t.HeldScale()); fits {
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
