package jsontext

import (
	"encoding/binary"
	"strconv"
	"strings"
)

// A key starts with one of these bytes.
//
//	string   stringTag, the bytes with 0 and 1 written as 1 1 and 1 2, endTag
//	object   objectTag, the count, and for each member in MySQL's order: the key as a string without its tag, the value
//	array    arrayTag, the elements, endTag
//
// A positive number is 0.DIGITS × 100^exponent. Its first byte holds the exponent, and each
// further one a digit in base 100, doubled, plus 1 if more follow. A negative number is the
// same with every bit inverted.
//
//	0.5  A0 64      5  A1 0A      500  A2 0A      512  A2 0B 18      -5  5E F5
const (
	endTag    = 0x00
	nullTag   = 0x01
	zeroTag   = 0x80
	tinyTag   = 0x81 // The exponent follows, in four bytes.
	middleTag = 0xA0 // For the exponent 0.
	hugeTag   = 0xBF // The exponent follows, in four bytes.
	stringTag = 0xC0
	objectTag = 0xC1
	arrayTag  = 0xC2
	falseTag  = 0xC3
	trueTag   = 0xC4
)

// AppendKey appends bytes that compare as Compare does. No key is the start of another.
func (d Document) AppendKey(dst []byte) []byte {
	dst, _ = d.appendKeyAt(dst, 0)
	return dst
}

func (d Document) appendKeyAt(dst []byte, at int) (_ []byte, end int) {
	switch d[at:].Kind() {
	case Array:
		dst = append(dst, arrayTag)
		for at = d.skipSeparators(at + 1); !d.closesAt(at); at = d.skipSeparators(at) {
			dst, at = d.appendKeyAt(dst, at)
		}
		return append(dst, endTag), min(at+1, len(d))
	case Object:
		return d.appendObjectKey(dst, at)
	case Number:
		end = d.valueEnd(at)
		return appendNumberKey(dst, string(d[at:end])), end
	case String:
		end = d.stringEnd(at)
		return appendStringKey(dst, d[at:end]), end
	case Boolean:
		if d[at] == 't' {
			return append(dst, trueTag), d.valueEnd(at)
		}
		return append(dst, falseTag), d.valueEnd(at)
	}
	return append(dst, nullTag), d.valueEnd(at)
}

func (d Document) appendObjectKey(dst []byte, at int) (_ []byte, end int) {
	members, start := make([]Member, 0, fewMembers), len(dst)
	for at = d.skipSeparators(at + 1); !d.closesAt(at); at = d.skipSeparators(at) {
		keyEnd, from := d.stringEnd(at), len(dst)
		key := d[at:keyEnd].Unquote()
		dst, at = d.appendKeyAt(dst, d.skipSeparators(keyEnd))
		members = append(members, Member{Key: key, Value: View(dst[from:])})
	}
	members, partsEnd := sortMembers(members), len(dst)
	dst = appendCount(append(dst, objectTag), len(members))
	for _, m := range members {
		dst = append(appendEscaped(dst, m.Key), m.Value...)
	}
	return moveDown(dst, start, partsEnd), min(at+1, len(d))
}

func appendCount(dst []byte, n int) []byte {
	if n < 0xFF {
		return append(dst, byte(n))
	}
	return binary.BigEndian.AppendUint32(append(dst, 0xFF), uint32(n))
}

func appendStringKey(dst []byte, quoted Document) []byte {
	dst = append(dst, stringTag)
	text := quoted.Unquote()
	if len(text) == len(quoted)-2 { // Only an escape can stand for a control character.
		return append(append(dst, text...), endTag)
	}
	return appendEscaped(dst, text)
}

func appendEscaped(dst []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c <= 1 {
			dst = append(dst, 1, c+1)
		} else {
			dst = append(dst, c)
		}
	}
	return append(dst, endTag)
}

func appendNumberKey(dst []byte, number string) []byte {
	if number[0] != '-' {
		return appendMagnitudeKey(dst, number)
	}
	start := len(dst)
	if dst = appendMagnitudeKey(dst, number[1:]); dst[start] != zeroTag {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func appendMagnitudeKey(dst []byte, number string) []byte {
	digits, exponent := significantDigits(number)
	if digits == "" {
		return append(dst, zeroTag)
	}
	switch hundreds := (exponent + 1) >> 1; {
	case middleTag+hundreds <= tinyTag:
		dst = binary.BigEndian.AppendUint32(append(dst, tinyTag), uint32(hundreds))
	case middleTag+hundreds >= hugeTag:
		dst = binary.BigEndian.AppendUint32(append(dst, hugeTag), uint32(hundreds))
	default:
		dst = append(dst, byte(middleTag+hundreds))
	}
	tens, half := byte(0), exponent&1 == 1
	for i := range len(digits) {
		switch digit := digits[i] - '0'; {
		case digit > 9: // The point.
		case half:
			dst, half = append(dst, (tens+digit)*2+1), false
		default:
			tens, half = digit*10, true
		}
	}
	if half {
		return append(dst, tens*2)
	}
	dst[len(dst)-1]--
	return dst
}

// significantDigits reads an unsigned number as 0.digits × 10^exponent. The digits
// neither start nor end in 0, but may still have the point among them.
func significantDigits(number string) (digits string, exponent int) {
	for exponent < len(number) && number[exponent]-'0' <= 9 {
		exponent++
	}
	if exponent < len(number) {
		if at := strings.IndexAny(number, "eE"); at >= 0 {
			written, _ := strconv.ParseInt(number[at+1:], 10, 30)
			number, exponent = number[:at], exponent+int(written)
		}
	}
	for ; number != "" && number[0] <= '0'; number = number[1:] {
		if number[0] == '0' {
			exponent--
		}
	}
	for number != "" && number[len(number)-1] <= '0' {
		number = number[:len(number)-1]
	}
	return number, exponent
}
