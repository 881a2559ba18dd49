package value

import (
	"bytes"
	"errors"
	"math"
	"strconv"
)

var errNotFinite = errors.New("a floating-point value is infinite or not a number, which MySQL does not store")

// Float reads a FLOAT or DOUBLE exactly.
func (c *Column) Float(cell []byte) float64 {
	if c.Type == Float {
		return float64(math.Float32frombits(uint32(littleEndian(cell))))
	}
	return math.Float64frombits(littleEndian(cell))
}

func (c *Column) appendFloat(dst, cell []byte) ([]byte, error) {
	f := c.Float(cell)
	switch {
	case !finite(f):
		return dst, errNotFinite
	case c.Precision > 0:
		return appendScaled(dst, f, int(c.Scale)), nil
	case c.Type == Float:
		return appendGeneral(dst, f, -1, 32), nil
	}
	return AppendDouble(dst, f), nil
}

// appendScaled pads the fewest digits that identify f with zeros, or else rounds.
func appendScaled(dst []byte, f float64, scale int) []byte {
	shortest := strconv.AppendFloat(dst, f, 'f', -1, 64)
	_, fraction, hasPoint := bytes.Cut(shortest[len(dst):], []byte("."))
	if len(fraction) > scale {
		return strconv.AppendFloat(dst, f, 'f', scale, 64)
	}
	if dst = shortest; !hasPoint && scale > 0 {
		dst = append(dst, '.')
	}
	for range scale - len(fraction) {
		dst = append(dst, '0')
	}
	return dst
}

func finite(f float64) bool { return !math.IsNaN(f) && !math.IsInf(f, 0) }

// AppendFloat appends a FLOAT as MySQL shows it in a result: rounded to six digits, so
// that it may not read back as the same value. A cell's own text always does.
func AppendFloat(dst []byte, f float32) []byte { return appendGeneral(dst, float64(f), 5, 64) }

// AppendDouble appends a DOUBLE as MySQL shows it: in the fewest digits that read
// back as the same value.
func AppendDouble(dst []byte, f float64) []byte { return appendGeneral(dst, f, -1, 64) }

// appendGeneral rounds to decimals digits after the first or, for -1, to the fewest that identify
// a float of that many bits. MySQL uses an exponent below 1e-15, and from 1e15 for numbers
// that have no fraction.
func appendGeneral(dst []byte, f float64, decimals, bits int) []byte {
	if !finite(f) {
		return strconv.AppendFloat(dst, f, 'g', -1, 64)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], f, 'e', decimals, bits)
	e := bytes.IndexByte(text, 'e')
	exponent, _ := strconv.Atoi(string(text[e+1:]))
	first, rest := text[0], bytes.TrimRight(text[min(2, e):e], "0")

	const zeros = "00000000000000"
	switch {
	case exponent < -15 || exponent >= 15 && len(rest) <= exponent:
		dst = append(dst, first)
		if len(rest) > 0 {
			dst = append(append(dst, '.'), rest...)
		}
		return strconv.AppendInt(append(dst, 'e'), int64(exponent), 10)
	case exponent < 0:
		dst = append(append(dst, "0."...), zeros[:-exponent-1]...)
		return append(append(dst, first), rest...)
	case len(rest) <= exponent:
		return append(append(append(dst, first), rest...), zeros[:exponent-len(rest)]...)
	}
	dst = append(append(dst, first), rest[:exponent]...)
	return append(append(dst, '.'), rest[exponent:]...)
}

// appendVector writes little-endian float32s as an array, each in the fewest digits
// that read back as the same float32.
func appendVector(dst, cell []byte) ([]byte, error) {
	if len(cell)%4 != 0 {
		return dst, errors.New("a VECTOR's length is not a multiple of 4 bytes")
	}
	start := len(dst)
	dst = append(dst, '[')
	for i := 0; i < len(cell); i += 4 {
		f := float64(math.Float32frombits(uint32(littleEndian(cell[i : i+4]))))
		if !finite(f) {
			// A VECTOR takes any bytes, and JSON has no such numbers.
			return appendHex(dst[:start], cell, true), nil
		}
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = strconv.AppendFloat(dst, f, 'g', -1, 32)
	}
	return append(dst, ']'), nil
}

// Double is the float64 nearest to an integer, DOUBLE or short DECIMAL, as reading
// its text would give. It is not known for other cells.
func (c *Column) Double(cell []byte) (_ float64, known bool) {
	switch {
	case c.Type.IsInteger() && c.Sign == Unsigned:
		return float64(c.Uint(cell)), true
	case c.Type.IsInteger():
		return float64(c.Int(cell)), true
	case c.Type == Double && c.Precision == 0:
		return c.Float(cell), true
	case c.Type == Decimal && int(c.Scale) < len(powersOfTen):
		// Both operands are exact, so the quotient is rounded once.
		n, fits := c.Fixed(cell)
		return float64(n) / float64(powersOfTen[c.Scale]), fits && magnitude(n) < 1<<53
	}
	return 0, false
}
