package sqltype

import "unicode/utf8"

// MayEqual is a quick test that is false only for two bytes that begin unequal text.
func (c *Collation) MayEqual(a, b byte) bool {
	if a == b || c.bytewise {
		return a == b
	}
	return !c.plainASCII || !printable(a) || !printable(b) || a|0x20 == b|0x20
}

func printable(b byte) bool { return b >= ' ' && b <= '~' }

// character is the size of text's first character: a byte, in a binary string.
func (c *Collation) character(text string) int {
	if text[0] < utf8.RuneSelf || c.binary {
		return 1
	}
	_, size := utf8.DecodeRuneInString(text)
	return size
}

// Like compiles a LIKE pattern, which matches one character at a time.
func (c *Collation) Like(pattern string, escape rune) func(text string) bool {
	// A piece is a character, or else stands for any one (_) or any number (%).
	type piece struct {
		character string
		many      bool
	}
	var pieces []piece
	for escaped := false; pattern != ""; {
		character := pattern[:c.character(pattern)]
		switch pattern = pattern[len(character):]; {
		case !escaped && character == string(escape) && pattern != "":
			escaped = true
		case !escaped && (character == "%" || character == "_"):
			pieces = append(pieces, piece{many: character == "%"})
		default:
			pieces, escaped = append(pieces, piece{character: character}), false
		}
	}
	return func(text string) bool {
		// After a mismatch, the last % takes one more character.
		next, retry, retryText := 0, -1, ""
		for text != "" {
			if next < len(pieces) && pieces[next].many {
				next++
				retry, retryText = next, text
				continue
			}
			if size := c.character(text); next < len(pieces) {
				if wanted := pieces[next].character; wanted == "" || c.MayEqual(wanted[0], text[0]) && (wanted == text[:size] || c.collate(wanted, text[:size]) == 0) {
					next, text = next+1, text[size:]
					continue
				}
			}
			if retry < 0 || retry == len(pieces) {
				return retry >= 0
			}
			retryText = retryText[c.character(retryText):]
			next, text = retry, retryText
		}
		for next < len(pieces) && pieces[next].many {
			next++
		}
		return next == len(pieces)
	}
}
