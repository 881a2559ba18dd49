package attach

import (
	"math"
	"net/netip"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// number is a decimal number as digits, with nothing rounded.
type number struct {
	negative        bool
	whole, fraction string
	exponent        int
	// unit is a currency, or percent.
	unit string
	// measure is set by what no identifier has: a fraction, groups, a currency.
	measure bool
	// code is set where a number would lose something: 00123, +4930123456.
	code bool
}

const percent = "%"

var units = []string{
	percent, "US$", "R$", "A$", "C$", "$", "€", "£", "¥", "₹", "₩", "₽", "₺", "₪", "₴", "zł", "Kč",
	"USD", "EUR", "GBP", "CHF", "JPY", "AUD", "BRL", "CAD", "CNY", "CZK", "DKK", "INR", "MXN", "NOK", "PLN", "SEK",
}

// parse reads a number as people and spreadsheets write it, given the decimal
// mark: -1234.5, 1,234.50, 1 234,5, (20.00), 20.00-, $5, 12%, 1.2E+03.
func (n *number) parse(text string, mark byte) bool {
	*n = number{}
	return n.scan(text, mark) || decorated(text) && n.scanDecorated(text, mark)
}

func (n *number) scanDecorated(text string, mark byte) bool {
	*n = number{}
	text = strings.Replace(width.Fold.String(text), "−", "-", 1)
	bracketed := len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')'
	if bracketed {
		text = "-" + text[1:len(text)-1]
	} else if rest, found := strings.CutSuffix(text, "-"); found {
		text = "-" + rest
	}
	sign := ""
	if text[0] == '-' {
		sign, text = "-", text[1:]
	}
	for _, unit := range units {
		rest, found := strings.CutSuffix(text, unit)
		if !found && unit != percent {
			rest, found = strings.CutPrefix(text, unit)
		}
		if found {
			// Letters that touch the digits, as in EUR001, make an identifier.
			if text = strings.TrimSpace(rest); text == rest && unit[len(unit)-1]-'A' < 26 {
				return false
			}
			n.unit, n.measure = unit, true
			break
		}
	}
	ok := n.scan(sign+text, mark)
	if n.unit == percent {
		n.exponent -= 2
	}
	return ok
}

// decorated is a quick test of whether text may have a unit, an unusual
// sign or wide digits. Most text and all dates fail it.
func decorated(text string) bool {
	if len(text) < 2 || len(text) > 128 {
		return false
	}
	for _, b := range [...]byte{text[0], text[1], text[len(text)-1]} {
		if b == '(' || b == '$' || b == '%' || b >= utf8.RuneSelf {
			return strings.ContainsFunc(text, unicode.IsDigit)
		}
	}
	capital := func(b byte) bool { return b-'A' < 26 }
	return text[len(text)-1] == '-' || capital(text[1]) || capital(text[len(text)-1])
}

// scan reads: [sign] digits [group digits]... [mark digits] [exponent]
func (n *number) scan(text string, mark byte) bool {
	plus := false
	if text != "" && (text[0] == '-' || text[0] == '+') {
		n.negative, plus, text = text[0] == '-', text[0] == '+', text[1:]
	}
	n.whole, text = leadingDigits(text)
	n.code = len(n.whole) > 1 && n.whole[0] == '0'
	if text != "" && n.whole != "" && text[0] != mark {
		text = n.scanGroups(text)
	}
	marked := text != "" && text[0] == mark
	if marked {
		if n.fraction, text = leadingDigits(text[1:]); n.fraction == "" {
			return false
		}
		n.measure = true
	}
	n.code = n.code || plus && !marked && len(n.whole) >= 8
	if n.whole == "" && !marked {
		return false
	}
	if text == "" {
		return true
	}
	// 12E3 is more often a part number than 12,000, but 1e21 has no other reading
	// in JSON, whose reader writes it 1e+21.
	if len(text) < 2 || len(text) > 5 || text[0]|0x20 != 'e' || !marked && text[1] != '+' && text[1] != '-' {
		return false
	}
	exponent, err := strconv.Atoi(text[1:])
	n.exponent, n.measure = exponent, true
	return err == nil
}

// scanGroups takes thousands, and India's lakhs (12,34,567), into n.whole. If
// they are not well formed, it takes nothing.
func (n *number) scanGroups(text string) (rest string) {
	separator, size := utf8.DecodeRuneInString(text)
	if len(n.whole) > 3 || n.whole[0] == '0' || len(text) < 4 || len(text) > 128 || !strings.ContainsRune(",. '’\u00a0\u202f", separator) {
		return text
	}
	whole, group, lakhs := n.whole, "", false
	for rest = text; strings.HasPrefix(rest, text[:size]); whole += group {
		if lakhs && len(group) == 3 {
			return text
		}
		first := group == ""
		group, rest = leadingDigits(rest[size:])
		lakhs = lakhs || first && len(group) == 2 && separator == ',' && len(n.whole) < 3
		if len(group) != 3 && (len(group) != 2 || !lakhs) {
			return text
		}
	}
	if len(group) != 3 {
		return text
	}
	if separator == '.' && rest == "" && len(whole) > 9 {
		if _, err := netip.ParseAddr(n.whole + text); err == nil {
			return text
		}
	}
	n.whole, n.measure = whole, true
	return rest
}

func leadingDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

// digits gives the places needed before and after the decimal point.
func (n *number) digits() (whole, scale int) {
	return max(len(n.whole)+n.exponent, 0), max(len(n.fraction)-n.exponent, 0)
}

// String gives the number as strconv and apd read it.
func (n *number) String() string {
	text := "0" + n.whole
	if n.negative {
		text = "-" + text
	}
	if n.fraction != "" {
		text += "." + n.fraction
	}
	if n.exponent != 0 {
		text += "e" + strconv.Itoa(n.exponent)
	}
	return text
}

// magnitude gives the absolute value of the whole part, if 64 bits hold it.
func (n *number) magnitude() (uint64, bool) {
	if n.exponent != 0 {
		return 0, false
	}
	value, err := strconv.ParseUint("0"+n.whole, 10, 64)
	return value, err == nil
}

// unscaled gives all the digits as one number, if there are at most 18.
func (n *number) unscaled() (value int64) {
	for _, digits := range [...]string{n.whole, n.fraction} {
		for i := range len(digits) {
			value = value*10 + int64(digits[i]-'0')
		}
	}
	if n.negative {
		return -value
	}
	return value
}

// approximate gives the nearest double. It is infinite or 0 past a double's range.
func (n *number) approximate() float64 {
	// A double holds 15 digits and their power of ten exactly, so that their quotient is rounded only once.
	if n.exponent == 0 && len(n.whole)+len(n.fraction) <= 15 {
		return float64(n.unscaled()) / math.Pow10(len(n.fraction))
	}
	value, _ := strconv.ParseFloat(n.String(), 64)
	return value
}

func parseFloat(text string, mark byte) (float64, bool) {
	var n number
	if !n.parse(text, mark) {
		return 0, false
	}
	value := n.approximate()
	return value, !math.IsInf(value, 0)
}
