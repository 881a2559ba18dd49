package charset

import (
	_ "embed"
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/charset/standard"
)

// encodingLines lists the characters that the servers do not encode as the lowest code
// that decodes to them. A line is a character set, a character, and its code or "-" for
// none, in hex.
//
//go:embed encodings.txt
var encodingLines string

// A stand-in is a private-use character that takes the place of a code which would not
// survive the trip to Unicode and back: cp1251's 0x98, which is no character, or cp932's
// 0xEEE0, which is the same character as 0xFBFC. Only character sets that have nothing
// beyond the Basic Multilingual Plane use them.
const (
	// FirstStandIn plus a code of one or two bytes is its stand-in.
	FirstStandIn = 0xF0000
	// firstTripleStandIn plus the last two bytes of a three-byte code is its stand-in.
	firstTripleStandIn = 0x100000
)

const noCode = ^uint32(0)

// newCodes inverts a table: it gives the code of each character up to U+FFFF.
func newCodes(t *table) []uint32 {
	codes := make([]uint32, 1<<16)
	for r := range codes {
		codes[r] = noCode
	}
	add := func(r rune, code uint32) {
		if r != noRune && int(r) < len(codes) {
			codes[r] = min(codes[r], code)
		}
	}
	for code, r := range t.short {
		add(r, uint32(code))
	}
	for code, r := range t.triple {
		add(r, 0x8F0000|uint32(code))
	}
	if t.hasLongCodes() {
		decoder := standard.NewDecoder(t.name)
		for n := range uint32(longCodesInBMP) {
			add(t.longRune(longCode(n), decoder), longCode(n))
		}
	}
	for line := range strings.Lines(encodingLines) {
		if name, character, code := cutTwo(strings.TrimSpace(line)); name == t.name {
			r, _ := strconv.ParseUint(character, 16, 16)
			codes[r] = noCode
			if n, err := strconv.ParseUint(code, 16, 32); err == nil {
				codes[r] = uint32(n)
			}
		}
	}
	return codes
}

// GB 18030's four-byte codes count in digits of 126, 10, 126 and 10 values. The first
// of them hold the rest of the Basic Multilingual Plane, and a later range the other planes.
const (
	longCodesInBMP    = 39420
	firstLongCodePast = 189000
)

func longCode(n uint32) uint32 {
	return 0x81308130 + (n/12600<<24 | n/1260%10<<16 | n/10%126<<8 | n%10)
}

// IsUnicode tells whether the character set is one of Unicode's own encodings.
func (c *Charset) IsUnicode() bool { return c.form != formTable && c.Name != "binary" }

// HasAllPlanes tells whether the character set goes beyond U+FFFF.
func (c *Charset) HasAllPlanes() bool { return c.MaxBytes == 4 }

// Encode appends UTF-8 text in this character set, with ? for each character that it
// lacks, and reports whether it had them all. Stand-ins become their codes.
func (c *Charset) Encode(dst []byte, text string) (_ []byte, whole bool) {
	if c.form == formUTF8 && c.MaxBytes != 3 {
		return append(dst, text...), true
	}
	whole = true
	copiesASCII := c.FitsSQL() && c.Name != "sjis" // There a backslash takes two bytes.
	for text != "" {
		if copiesASCII && text[0] < utf8.RuneSelf {
			n := ASCIIPrefix(unsafe.Slice(unsafe.StringData(text), len(text)))
			dst, text = append(dst, text[:n]...), text[n:]
			continue
		}
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		var ok bool
		if dst, ok = c.appendRune(dst, r); !ok {
			dst, _ = c.appendRune(dst, '?')
			whole = false
		}
	}
	return dst, whole
}

func (c *Charset) appendRune(dst []byte, r rune) ([]byte, bool) {
	switch {
	case c.form == formTable:
		code := c.code(r)
		if code == noCode {
			return dst, false
		}
		var bytes [4]byte
		binary.BigEndian.PutUint32(bytes[:], code)
		return append(dst, bytes[bits.LeadingZeros32(code|1)/8:]...), true
	case r > 0xFFFF && !c.HasAllPlanes():
		return dst, false
	case c.form == formUTF8:
		return utf8.AppendRune(dst, r), true
	case c.form == formUTF32:
		return binary.BigEndian.AppendUint32(dst, uint32(r)), true
	}
	var room [2]uint16
	for _, unit := range utf16.AppendRune(room[:0], r) {
		if c.form == formUTF16LE {
			unit = bits.ReverseBytes16(unit)
		}
		dst = binary.BigEndian.AppendUint16(dst, unit)
	}
	return dst, true
}

func (c *Charset) code(r rune) uint32 {
	switch {
	case r <= 0xFFFF:
		return c.codes()[r]
	case c.HasAllPlanes():
		return longCode(firstLongCodePast + uint32(r) - 0x10000)
	case r >= firstTripleStandIn && c.MaxBytes == 3:
		return 0x8F0000 | uint32(r-firstTripleStandIn)
	case r >= FirstStandIn && int(r-FirstStandIn) < len(c.table().short):
		return uint32(r - FirstStandIn)
	}
	return noCode
}

// DecodeExact is Decode with stand-ins, so that Encode gives the same bytes again. It
// reports false for invalid text in a character set that has no stand-ins.
func (c *Charset) DecodeExact(dst, text []byte) ([]byte, bool) {
	if c.IsUTF8() || c.form != formTable {
		return c.Decode(dst, text)
	}
	t := c.table()
	var decoder *standard.Decoder
	for len(text) > 0 {
		r, size := t.next(text, &decoder)
		r, ok := c.exactRune(r, text[:size])
		if !ok {
			return dst, false
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst, true
}

// exactRune returns r, which bytes decode to, if it encodes as those bytes again, and otherwise their stand-in.
func (c *Charset) exactRune(r rune, bytes []byte) (_ rune, ok bool) {
	code := uint32(0)
	for _, b := range bytes {
		code = code<<8 | uint32(b)
	}
	switch {
	case r > 0xFFFF || r != noRune && c.codes()[r] == code:
		return r, true
	case len(bytes) == 3:
		return firstTripleStandIn + rune(uint16(code)), true
	}
	return FirstStandIn + rune(code), !c.HasAllPlanes()
}

// HasDuplicates tells whether some text that Decode accepts would not encode as the same bytes.
func (c *Charset) HasDuplicates() bool { return c != nil && c.form == formTable && c.duplicates() }

func hasDuplicates(t *table, codes []uint32) bool {
	for prefix, runes := range map[uint32][]rune{0: t.short, 0x8F0000: t.triple} {
		for code, r := range runes {
			if r != noRune && codes[r] != prefix|uint32(code) {
				return true
			}
		}
	}
	return false
}
