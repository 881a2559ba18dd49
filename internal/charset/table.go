package charset

import (
	_ "embed"
	"encoding/binary"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/charset/standard"
)

const noRune = standard.NoRune

// differenceLines lists where the servers depart from package standard. A line is a
// character set, a first and last code, and the first code's character or "-" for
// none, all in hex. A code is a character's bytes, read as a big-endian number.
//
//go:embed differences.txt
var differenceLines string

// table decodes a character set that is not a form of Unicode.
type table struct {
	name string
	// short is indexed by the codes of one and two bytes; triple by the last two bytes
	// of EUC-JP's three-byte codes, which all begin with 0x8F.
	short, triple []rune
	// long holds the differences among GB 18030's four-byte codes.
	long map[uint32]rune
	// keepsASCII is false for swe7 alone.
	keepsASCII bool
}

func newTable(name string) *table {
	t := &table{name: name, short: make([]rune, 1<<8), long: map[uint32]rune{}, keepsASCII: true}
	longest := standard.Longest(name)
	if longest > 1 {
		t.short = make([]rune, 1<<16)
	}
	if longest == 3 {
		t.triple = make([]rune, 1<<16)
	}
	decoder := standard.NewDecoder(name)
	for code := range t.short {
		t.short[code] = decoder.Rune(uint32(code))
	}
	for code := range t.triple {
		t.triple[code] = decoder.Rune(0x8F0000 | uint32(code))
	}
	for line := range strings.Lines(differenceLines) {
		if rest, ok := strings.CutPrefix(line, name+" "); ok {
			t.amend(cutTwo(strings.TrimSpace(rest)))
		}
	}
	return t
}

func (t *table) amend(firstCode, lastCode, character string) {
	first, _ := strconv.ParseUint(firstCode, 16, 32)
	last, _ := strconv.ParseUint(lastCode, 16, 32)
	start, err := strconv.ParseUint(character, 16, 32)
	t.keepsASCII = t.keepsASCII && first >= utf8.RuneSelf
	for code := first; code <= last; code++ {
		r := rune(start + code - first)
		if err != nil {
			r = noRune
		}
		switch {
		case code < 1<<16:
			t.short[code] = r
		case code < 1<<24:
			t.triple[uint16(code)] = r
		default:
			t.long[uint32(code)] = r
		}
	}
}

func (t *table) decodePrefix(dst, text []byte) (out, rest []byte) {
	var decoder *standard.Decoder
	for len(text) > 0 {
		if t.keepsASCII && text[0] < utf8.RuneSelf {
			n := ASCIIPrefix(text)
			dst, text = append(dst, text[:n]...), text[n:]
			continue
		}
		r, size := t.next(text, &decoder)
		if r == noRune {
			break
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst, text
}

// next reads the first code, which may be no character. It makes the decoder if it needs one.
func (t *table) next(text []byte, decoder **standard.Decoder) (r rune, size int) {
	// No code is the start of a longer one, so the shortest that maps is right.
	switch r = t.short[text[0]]; {
	case r != noRune || len(text) == 1 || len(t.short) == 1<<8:
		return r, 1
	case len(text) >= 3 && t.triple != nil && text[0] == 0x8F:
		return t.triple[binary.BigEndian.Uint16(text[1:])], 3
	}
	if r = t.short[binary.BigEndian.Uint16(text)]; r != noRune || len(text) < 4 || !t.hasLongCodes() {
		return r, 2
	}
	if *decoder == nil {
		*decoder = standard.NewDecoder(t.name)
	}
	return t.longRune(binary.BigEndian.Uint32(text), *decoder), 4
}

func (t *table) hasLongCodes() bool { return standard.Longest(t.name) == 4 }

func (t *table) longRune(code uint32, decoder *standard.Decoder) rune {
	if r, differs := t.long[code]; differs {
		return r
	}
	return decoder.Rune(code)
}
