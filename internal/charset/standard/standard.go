// Package standard gives, for each of the servers' character sets that is not a form
// of Unicode, the nearest standard encoding. Package charset records only the
// differences from it.
package standard

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
)

// NoRune is what a code that is no character decodes to.
const NoRune rune = -1

func nearest(name string) (_ encoding.Encoding, longest int) {
	switch name {
	case "big5":
		return traditionalchinese.Big5, 2
	case "gb2312", "gbk":
		return simplifiedchinese.GBK, 2
	case "gb18030":
		return simplifiedchinese.GB18030, 4
	case "euckr":
		return korean.EUCKR, 2
	case "sjis", "cp932":
		return japanese.ShiftJIS, 2
	case "ujis", "eucjpms":
		return japanese.EUCJP, 3
	}
	if single, ok := map[string]*charmap.Charmap{
		"cp1250": charmap.Windows1250, "cp1251": charmap.Windows1251, "latin1": charmap.Windows1252,
		"cp1256": charmap.Windows1256, "cp1257": charmap.Windows1257, "tis620": charmap.Windows874,
		"cp850": charmap.CodePage850, "cp852": charmap.CodePage852, "cp866": charmap.CodePage866,
		"latin2": charmap.ISO8859_2, "greek": charmap.ISO8859_7, "hebrew": charmap.ISO8859_8,
		"latin5": charmap.ISO8859_9, "latin7": charmap.ISO8859_13, "keybcs2": charmap.CodePage437,
		"koi8r": charmap.KOI8R, "koi8u": charmap.KOI8U, "macroman": charmap.Macintosh, "macce": charmap.Macintosh,
	}[name]; ok {
		return single, 1
	}
	return charmap.ISO8859_1, 1
}

// Longest is the most bytes in one of a character set's codes.
func Longest(name string) int {
	_, longest := nearest(name)
	return longest
}

// Decoder decodes single characters. It is not safe for concurrent use.
type Decoder struct {
	decoder *encoding.Decoder
	in      [4]byte
	out     [16]byte
}

// NewDecoder returns the decoder nearest to a server's character set.
func NewDecoder(name string) *Decoder {
	e, _ := nearest(name)
	return &Decoder{decoder: e.NewDecoder()}
}

// Rune decodes one character, whose bytes are given as a big-endian number.
func (d *Decoder) Rune(code uint32) rune {
	binary.BigEndian.PutUint32(d.in[:], code)
	n, _, err := d.decoder.Transform(d.out[:], d.in[bits.LeadingZeros32(code|1)/8:], true)
	r, size := utf8.DecodeRune(d.out[:n])
	if err != nil || size != n || r == utf8.RuneError {
		return NoRune
	}
	return r
}
