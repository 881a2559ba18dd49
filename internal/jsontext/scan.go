package jsontext

import "math/bits"

// These functions take and return offsets into well-formed JSON.

func opens(c byte) bool       { return c|0x20 == '{' } // Or '['.
func closes(c byte) bool      { return c|0x20 == '}' } // Or ']'.
func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func (d Document) closesAt(at int) bool { return at >= len(d) || closes(d[at]) }

func (d Document) skipSeparators(at int) int {
	for at < len(d) && isSeparator(d[at]) {
		at++
	}
	return at
}

// tokenEnd is the end of the bracket, separator or scalar that starts at an offset.
func (d Document) tokenEnd(at int) int {
	if opens(d[at]) || closes(d[at]) || isSeparator(d[at]) {
		return at + 1
	}
	return d.valueEnd(at)
}

// valueEnd is the end of the value that starts at an offset.
func (d Document) valueEnd(at int) int {
	switch {
	case at >= len(d):
		return len(d)
	case d[at] == '"':
		return d.stringEnd(at)
	case opens(d[at]):
		return d.containerEnd(at)
	}
	for at++; at < len(d) && d[at] > ' ' && d[at] != ',' && !closes(d[at]); {
		at++
	}
	return at
}

func (d Document) containerEnd(at int) int {
	for open := 0; at < len(d); {
		switch c := d[at]; {
		case c == '"':
			at = d.stringEnd(at)
			continue
		case opens(c):
			open++
		case closes(c):
			if open--; open == 0 {
				return at + 1
			}
		}
		at++
	}
	return len(d)
}

// stringEnd looks for a quote or a backslash in eight bytes at a time.
func (d Document) stringEnd(at int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for at++; at+8 <= len(d); {
		b := d[at : at+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		quotes, backslashes := word^'"'*ones, word^'\\'*ones
		found := ((quotes-ones)&^quotes | (backslashes-ones)&^backslashes) & highs
		if found == 0 {
			at += 8
			continue
		}
		if at += bits.TrailingZeros64(found) / 8; d[at] == '"' {
			return at + 1
		}
		at += 2
	}
	for ; at < len(d); at++ {
		switch d[at] {
		case '"':
			return at + 1
		case '\\':
			at++
		}
	}
	return len(d)
}
