package charset

import (
	_ "embed"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/value/charset/standard"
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
			n := asciiPrefix(text)
			dst, text = append(dst, text[:n]...), text[n:]
			continue
		}
		// No code is the start of a longer one, so the shortest that maps is right.
		r, size := t.short[text[0]], 1
		if r == noRune && len(text) >= 2 && len(t.short) > 1<<8 {
			r, size = t.short[int(text[0])<<8|int(text[1])], 2
		}
		if r == noRune && len(text) >= 3 && t.triple != nil && text[0] == 0x8F {
			r, size = t.triple[int(text[1])<<8|int(text[2])], 3
		}
		if r == noRune && len(text) >= 4 && standard.Longest(t.name) == 4 {
			code := uint32(text[0])<<24 | uint32(text[1])<<16 | uint32(text[2])<<8 | uint32(text[3])
			var differs bool
			if r, differs = t.long[code]; !differs {
				if decoder == nil {
					decoder = standard.NewDecoder(t.name)
				}
				r = decoder.Rune(code)
			}
			size = 4
		}
		if r == noRune {
			break
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst, text
}
