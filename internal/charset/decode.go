package charset

import (
	"encoding/binary"
	"sync"
	"unicode/utf16"
	"unicode/utf8"
)

// form is the way in which bytes make characters.
type form uint8

const (
	formUTF8 form = iota
	formTable
	formUCS2
	formUTF16
	formUTF16LE
	formUTF32
)

func newCharset(name string, maxBytes int) *Charset {
	c := &Charset{Name: name, MaxBytes: maxBytes}
	switch name {
	case "utf8mb3", "utf8mb4", "binary":
	case "ucs2":
		c.form = formUCS2
	case "utf16":
		c.form = formUTF16
	case "utf16le":
		c.form = formUTF16LE
	case "utf32":
		c.form = formUTF32
	default:
		c.form, c.table = formTable, sync.OnceValue(func() *table { return newTable(name) })
		c.codes = sync.OnceValue(func() []uint32 { return newCodes(c.table()) })
		c.duplicates = sync.OnceValue(func() bool { return hasDuplicates(c.table(), c.codes()) })
	}
	return c
}

// IsUTF8 tells whether Decode leaves valid text as it is.
func (c *Charset) IsUTF8() bool { return c == nil || c.form == formUTF8 }

// Decode appends text as UTF-8. It reports false, with only part appended, if some
// bytes are no character. An unknown (nil) or binary character set is read as UTF-8.
func (c *Charset) Decode(dst, text []byte) ([]byte, bool) {
	dst, rest := c.decodePrefix(dst, text)
	return dst, len(rest) == 0
}

// AppendUTF8 appends text that is in a collation's character set as UTF-8. A byte that
// is part of no character becomes the four characters \xNN.
func AppendUTF8(dst []byte, collation uint16, text []byte) []byte {
	const digits = "0123456789ABCDEF"
	c := Of(collation)
	unit := 1
	if c != nil && c.form > formTable {
		unit = [...]int{formUCS2: 2, formUTF16: 2, formUTF16LE: 2, formUTF32: 4}[c.form]
	}
	for len(text) > 0 {
		dst, text = c.decodePrefix(dst, text)
		bad := text[:min(unit, len(text))]
		for _, b := range bad {
			dst = append(dst, '\\', 'x', digits[b>>4], digits[b&15])
		}
		text = text[len(bad):]
	}
	return dst
}

// decodePrefix stops at the first bytes that are no character.
func (c *Charset) decodePrefix(dst, text []byte) (out, rest []byte) {
	switch {
	case c.IsUTF8():
		valid := len(text)
		if !utf8.Valid(text) {
			for valid = 0; ; {
				r, size := utf8.DecodeRune(text[valid:])
				if r == utf8.RuneError && size == 1 {
					break
				}
				valid += size
			}
		}
		return append(dst, text[:valid]...), text[valid:]
	case c.form == formTable:
		return c.table().decodePrefix(dst, text)
	}
	for len(text) > 0 {
		r, size := c.form.wideRune(text)
		if !utf8.ValidRune(r) {
			break
		}
		dst, text = utf8.AppendRune(dst, r), text[size:]
	}
	return dst, text
}

func (f form) wideRune(text []byte) (r rune, size int) {
	unit := func(i int) rune {
		switch {
		case len(text) < i+2:
			return noRune
		case f == formUTF16LE:
			return rune(binary.LittleEndian.Uint16(text[i:]))
		}
		return rune(binary.BigEndian.Uint16(text[i:]))
	}
	r = unit(0)
	switch {
	case f == formUTF32:
		return r<<16 | unit(2), 4
	case f != formUCS2 && utf16.IsSurrogate(r):
		if pair := utf16.DecodeRune(r, unit(2)); pair != utf8.RuneError {
			return pair, 4
		}
	}
	return r, 2
}

// IsASCII tells whether every byte is below 0x80.
func IsASCII(text []byte) bool { return ASCIIPrefix(text) == len(text) }

// ASCIIPrefix counts the ASCII bytes that text starts with.
func ASCIIPrefix(text []byte) int {
	i := 0
	for i+8 <= len(text) && binary.LittleEndian.Uint64(text[i:])&0x8080808080808080 == 0 {
		i += 8
	}
	for i < len(text) && text[i] < utf8.RuneSelf {
		i++
	}
	return i
}
