package xlsx

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
)

// mostSharedBytes bounds the memory of the shared strings.
const mostSharedBytes = 4 << 20

// texts writes cells of text, on any goroutine. Text goes in its cell, unless it had to be guarded: openpyxl, and
// so pandas, removes a guard only from a shared string.
type texts struct {
	mu sync.Mutex
	// shared has the items of the part for shared strings, and numbers their places in it.
	shared  []byte
	numbers map[string]int
}

// append adds a cell of UTF-8 text.
func (t *texts) append(dst, text []byte, style int) []byte {
	dst = strconv.AppendInt(append(dst, `<c s="`...), int64(style), 10)
	afterStyle := len(dst)
	dst = append(dst, `" t="inlineStr"><is>`...)
	start := len(dst)
	dst, guarded := appendElement(dst, text)
	if guarded {
		if number, ok := t.share(dst[start:]); ok {
			return fmt.Appendf(dst[:afterStyle], `" t="s"><v>%d</v></c>`, number)
		}
	}
	return append(dst, "</is></c>"...)
}

func (t *texts) share(element []byte) (number int, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if number, ok = t.numbers[string(element)]; ok || len(t.shared) > mostSharedBytes {
		return number, ok
	}
	number = len(t.numbers)
	t.numbers[string(element)] = number
	t.shared = fmt.Appendf(t.shared, "<si>%s</si>", element)
	return number, true
}

func (t *texts) part() part {
	t.mu.Lock()
	defer t.mu.Unlock()
	return part{sharedPart, fmt.Sprintf(`<sst xmlns="%s">%s</sst>`, mainNamespace, t.shared)}
}

// escapes has what stands for a byte in XML. A parser would turn a bare CR into LF.
var escapes = func() (escapes [256]string) {
	for b := range ' ' {
		escapes[b] = fmt.Sprintf("_x%04X_", b)
	}
	escapes['\t'], escapes['\n'], escapes['\r'] = "", "", "&#13;"
	escapes['<'], escapes['>'], escapes['&'] = "&lt;", "&gt;", "&amp;"
	return escapes
}()

// appendElement writes a character that XML forbids as _xHHHH_. So where text has that form itself, it is guarded: its
// first underscore is written as _x005F_.
func appendElement(dst, text []byte) (_ []byte, guarded bool) {
	dst = append(dst, `<t xml:space="preserve">`...)
	copied := 0
	for i, b := range text {
		switch {
		case escapes[b] != "":
			dst, copied = append(append(dst, text[copied:i]...), escapes[b]...), i+1
		case b == '_' && couldContinueEscape(text[i+1:]):
			dst, copied, guarded = append(append(dst, text[copied:i]...), "_x005F_"...), i+1, true
		case b == 0xEF && text[i+1] == 0xBF && text[i+2] >= 0xBE: // U+FFFE or U+FFFF
			dst, copied = fmt.Appendf(append(dst, text[copied:i]...), "_x%X_", 0xFFFE+int(text[i+2]&1)), i+3
		}
	}
	return append(append(dst, text[copied:]...), "</t>"...), guarded
}

// couldContinueEscape takes the text after an underscore. LibreOffice reads an escape with fewer than four digits too,
// and the closing underscore may be the one that opens a real escape.
func couldContinueEscape(text []byte) bool {
	if len(text) == 0 || text[0] != 'x' {
		return false
	}
	text = text[1:min(len(text), len("x0000_"))]
	digits := slices.IndexFunc(text, func(b byte) bool { return !isHex(b) })
	return digits > 0 && (text[digits] == '_' || text[digits] < ' ' || text[digits] == 0xEF)
}

func isHex(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b && b <= 'f' || 'A' <= b && b <= 'F' }
