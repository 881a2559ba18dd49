package sqltext

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// exactDigits is the length past which the server's JSON parser can be off in a number's last bit.
const exactDigits = 15

var errOpaque = errors.New("a JSON document holds a BLOB, BIT or other value that no SQL literal can put back with its type")

// appendDocument writes a JSON cell as text where the server reads that text back
// as the same document, and otherwise builds it from typed values. Without exact,
// it need only print the same.
func (w *Writer) appendDocument(dst, cell []byte, exact bool) ([]byte, error) {
	root, err := value.ParseJSON(cell)
	if err != nil {
		return dst, err
	}
	// Printing also checks the document, and bounds its depth, for the walks below.
	if w.content, err = root.AppendJSON(w.content[:0]); err != nil {
		return dst, err
	}
	if w.Pieces != nil {
		w.Pieces.Longest = max(w.Pieces.Longest, len(w.content))
	}
	if w.survivesText(root) {
		return append(w.appendLongString(append(dst, "CAST("...), w.content), " AS JSON)"...), nil
	}
	dst, err = w.appendBuilt(append(dst, "CAST("...), root, exact)
	return append(dst, " AS JSON)"...), err
}

func (w *Writer) appendLongString(dst, text []byte) []byte {
	if w.Pieces.takes(text) {
		return w.Pieces.appendValue(dst, text, "utf8mb4")
	}
	return AppendString(dst, text)
}

func (w *Writer) survivesText(n value.Node) bool {
	switch n.Kind() {
	case value.KindDecimal, value.KindDate, value.KindTime, value.KindDateTime, value.KindOther:
		return false
	case value.KindDouble:
		w.decoded = value.AppendDouble(w.decoded[:0], n.Float())
		return len(w.decoded) <= exactDigits && !bytes.ContainsRune(w.decoded, 'e')
	}
	for i := range n.Len() {
		if child, _ := n.Element(i); !w.survivesText(child) {
			return false
		}
	}
	return true
}

func (w *Writer) appendBuilt(dst []byte, n value.Node, exact bool) (_ []byte, err error) {
	kind := n.Kind()
	if kind == value.KindObject || kind == value.KindArray {
		return w.appendContainer(dst, n, exact)
	}
	if w.content, err = n.AppendJSON(w.content[:0]); err != nil {
		return dst, err
	}
	text := bytes.Trim(w.content, `"`)
	switch kind {
	case value.KindString:
		return w.appendLongString(dst, n.Bytes()), nil
	case value.KindDouble:
		return appendDouble(dst, n.Float()), nil
	case value.KindDecimal:
		whole, fraction, _ := bytes.Cut(bytes.TrimLeft(text, "-0"), []byte("."))
		return fmt.Appendf(dst, "CAST(%s AS DECIMAL(%d,%d))", text, max(1, len(whole)+len(fraction)), len(fraction)), nil
	case value.KindDate:
		return fmt.Appendf(dst, "CAST('%s' AS DATE)", text), nil
	case value.KindTime:
		return fmt.Appendf(dst, "CAST('%s' AS TIME(6))", text), nil
	case value.KindDateTime:
		return fmt.Appendf(dst, "CAST('%s' AS DATETIME(6))", text), nil
	case value.KindOther:
		switch {
		case bytes.HasPrefix(text, []byte("base64:type15:")): // A VARBINARY, as a hex literal is.
			return appendHex(dst, n.Bytes()), nil
		case exact:
			return dst, errOpaque
		}
	}
	return append(AppendString(append(dst, "CAST("...), w.content), " AS JSON)"...), nil
}

func (w *Writer) appendContainer(dst []byte, n value.Node, exact bool) (_ []byte, err error) {
	object := n.Kind() == value.KindObject
	if object {
		dst = append(dst, "JSON_OBJECT("...)
	} else {
		dst = append(dst, "JSON_ARRAY("...)
	}
	for i := 0; i < n.Len() && err == nil; i++ {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if object {
			key, _ := n.Key(i)
			dst = append(AppendString(dst, key), ", "...)
		}
		child, _ := n.Element(i)
		dst, err = w.appendBuilt(dst, child, exact)
	}
	return append(dst, ')'), err
}
