package jsontext

// AppendPretty is JSON_PRETTY. It stops early once dst is longer than limit.
func (d Document) AppendPretty(dst []byte, limit int) []byte {
	depth := 0
	for at := 0; at < len(d) && len(dst) <= limit; {
		end := d.tokenEnd(at)
		switch c := d[at]; {
		case opens(c) && d.closesAt(end):
			end++
			dst = append(dst, d[at:end]...)
		case opens(c):
			depth++
			dst = appendLine(append(dst, c), depth)
		case closes(c):
			depth--
			dst = append(appendLine(dst, depth), c)
		case c == ',':
			dst, end = appendLine(append(dst, c), depth), d.skipSeparators(at)
		case c == ':':
			dst, end = append(dst, ": "...), d.skipSeparators(at)
		default:
			dst = append(dst, d[at:end]...)
		}
		at = end
	}
	return dst
}

func appendLine(dst []byte, depth int) []byte {
	dst = append(dst, '\n')
	for range depth {
		dst = append(dst, "  "...)
	}
	return dst
}
