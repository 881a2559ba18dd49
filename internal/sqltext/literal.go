package sqltext

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// AppendName appends a quoted identifier.
func AppendName(dst []byte, name string) []byte {
	return append(append(append(dst, '`'), strings.ReplaceAll(name, "`", "``")...), '`')
}

// AppendString appends UTF-8 text as a literal.
func AppendString(dst, text []byte) []byte {
	if isPlain(text) {
		return appendQuoted(dst, text)
	}
	return appendHex(append(dst, "_utf8mb4 "...), text)
}

// isPlain tells whether text means the same between quotes in every SQL mode, to
// the mysql client and on a terminal. All else is written in hex.
func isPlain(text []byte) bool {
	i := 0
	for i+8 <= len(text) && isPlainASCII(binary.LittleEndian.Uint64(text[i:])) {
		i += 8
	}
	for i < len(text) {
		if b := text[i]; b-' ' < 0x7F-' ' && b != '\\' {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if size == 1 || !unicode.IsGraphic(r) {
			return false
		}
		i += size
	}
	return true
}

// isPlainASCII tests eight bytes at once. Each term sets a high bit if there is such a byte:
// one that is not ASCII, one below the space, DEL, or a backslash.
func isPlainASCII(word uint64) bool {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	return (word|(word-' '*ones)|(word+ones)|((word^'\\'*ones)-ones))&highBits == 0
}

func appendQuoted(dst, text []byte) []byte {
	dst = append(dst, '\'')
	for {
		quote := bytes.IndexByte(text, '\'')
		if quote < 0 {
			return append(append(dst, text...), '\'')
		}
		dst, text = append(append(dst, text[:quote+1]...), '\''), text[quote+1:]
	}
}

func appendHex(dst, content []byte) []byte {
	return append(hex.AppendEncode(append(dst, "X'"...), content), '\'')
}

func appendBinary(dst, content []byte) []byte {
	if isPlain(content) {
		return appendQuoted(append(dst, "_binary "...), content)
	}
	return appendHex(dst, content)
}

// appendDouble always has an exponent: without one it would be a DECIMAL.
func appendDouble(dst []byte, f float64) []byte { return strconv.AppendFloat(dst, f, 'e', -1, 64) }

// column is how one column is written.
type column struct {
	*value.Column
	quoted  string
	charset *charset.Charset
	// labelled: an ENUM or SET is written by its labels rather than by number.
	labelled bool
}

// hasPlainLabels tells whether no label can be taken for a number, or for another label.
func hasPlainLabels(c *value.Column) bool {
	seen := map[string]bool{}
	for _, label := range c.Labels {
		folded := strings.ToLower(label)
		if seen[folded] || label == "" || !unicode.IsLetter(rune(label[0])) ||
			strings.Trim(folded, "abcdefghijklmnopqrstuvwxyz0123456789_- ") != "" {
			return false
		}
		seen[folded] = true
	}
	return len(seen) > 0
}

// Writer writes statements for one goroutine. The zero Writer gives TIMESTAMPs in UTC.
type Writer struct {
	Zone *time.Location
	// Pieces, if set, takes the long values.
	Pieces *Pieces

	content, decoded []byte
}

// appendValue appends an expression that stores exactly this cell.
func (w *Writer) appendValue(dst []byte, c *column, cell []byte) (_ []byte, err error) {
	switch c.Type {
	case value.Char, value.VarChar, value.Blob:
		return w.appendText(dst, c, cell)
	case value.Date, value.DateTime, value.Timestamp, value.Time:
		dst, err = c.AppendText(append(dst, '\''), cell, w.Zone)
		return append(dst, '\''), err
	case value.Float, value.Double:
		return appendDouble(dst, c.Float(cell)), nil
	case value.Enum, value.Set:
		if !c.byLabel(cell) {
			return strconv.AppendUint(dst, c.Uint(cell), 10), nil
		}
		dst, err = c.AppendText(append(dst, '\''), cell, nil)
		return append(dst, '\''), err
	case value.JSON:
		return w.appendDocument(dst, cell, true)
	case value.Geometry, value.Vector:
		if w.Pieces.takes(cell) {
			return w.Pieces.appendValue(dst, cell, ""), nil
		}
		return appendHex(dst, cell), nil
	}
	return c.AppendJSON(dst, cell, nil)
}

func (c *column) byLabel(cell []byte) bool {
	n := c.Uint(cell)
	if c.Type == value.Set {
		return c.labelled && bits.Len64(n) <= len(c.Labels)
	}
	return c.labelled && n > 0 && n <= uint64(len(c.Labels))
}

// appendText gives a literal whose bytes are the column's own, so that no
// conversion can lose any, and a binary comparison finds them.
func (w *Writer) appendText(dst []byte, c *column, cell []byte) (_ []byte, err error) {
	cell, err = w.stored(c, cell)
	switch {
	case c.Type == value.Blob && w.Pieces.takes(cell):
		set := ""
		if c.charset != nil && c.Collation != charset.Binary {
			set = c.charset.Name
		}
		return w.Pieces.appendValue(dst, cell, set), err
	case c.Collation == charset.Binary:
		return appendHex(dst, cell), err
	case c.charset == nil:
		return appendBinary(dst, cell), err
	case isPlain(cell) && (c.charset.IsUTF8() || w.readsAsUTF8(c.charset, cell)):
		return appendQuoted(dst, cell), err
	}
	return appendHex(append(append(append(dst, '_'), c.charset.Name...), ' '), cell), err
}

// stored gives the bytes that the server reads from a cell. They last until the Writer's next value.
func (w *Writer) stored(c *column, cell []byte) (_ []byte, err error) {
	if !c.Type.IsString() || !c.Compressed && c.Collation != charset.Binary {
		return cell, nil
	}
	w.content, err = c.AppendBytes(w.content[:0], cell)
	return w.content, err
}

// appendDigestTest is appendTest for a string or a geometry, without the value.
func (w *Writer) appendDigestTest(dst []byte, c *column, cell []byte) ([]byte, error) {
	content, err := w.stored(c, cell)
	digest := sha256.Sum256(content)
	dst = append(append(append(dst, "SHA2("...), c.quoted...), ", 256) = '"...)
	return append(hex.AppendEncode(dst, digest[:]), '\''), err
}

func (w *Writer) readsAsUTF8(set *charset.Charset, text []byte) (same bool) {
	w.decoded, same = set.Decode(w.decoded[:0], text)
	return same && bytes.Equal(w.decoded, text)
}

// appendTest appends a condition that only this cell meets. With indexed, part of
// it is a plain comparison, which an index can serve.
func (w *Writer) appendTest(dst []byte, c *column, cell []byte, indexed bool) (_ []byte, err error) {
	cast := ""
	switch c.Type {
	case value.Char, value.VarChar, value.Blob:
		if c.Collation != charset.Binary {
			cast = " AS BINARY) = " // Collations ignore case, accents and trailing spaces.
		}
	case value.Geometry, value.Vector:
		cast, indexed = " AS BINARY) = ", false
	case value.Set:
		if !c.byLabel(cell) && c.Uint(cell) >= 1<<63 {
			cast, indexed = " AS UNSIGNED) = ", false // A SET compares as a signed number.
		}
	case value.JSON:
		// As JSON, 1 equals 1.0. The server prints both sides, since versions print differently.
		dst, err = w.appendDocument(append(append(append(dst, "CAST("...), c.quoted...), " AS BINARY) = CAST("...), cell, false)
		return append(dst, " AS BINARY)"...), err
	}
	if cast == "" || indexed {
		if dst, err = w.appendValue(append(append(dst, c.quoted...), " = "...), c, cell); cast == "" || err != nil {
			return dst, err
		}
		dst = append(dst, " AND "...)
	}
	return w.appendValue(append(append(append(dst, "CAST("...), c.quoted...), cast...), c, cell)
}

// AppendComment appends a line of comment. It keeps text on that line, and from controlling a terminal.
func AppendComment(dst []byte, label, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		text = strconv.QuoteToGraphic(text)
	}
	return append(append(append(append(dst, "-- "...), label...), text...), '\n')
}

// ParseOffset reads a zone for a Writer, and gives nil for "". It takes only an offset: in a named zone, one time
// of day can be two instants.
func ParseOffset(text string) (*time.Location, error) {
	if text == "" {
		return nil, nil
	}
	zone, err := sqltype.ParseZone(text)
	if err != nil || text[0] != '+' && text[0] != '-' {
		return nil, fmt.Errorf("%q is not an offset such as +09:00", text)
	}
	return zone, nil
}
