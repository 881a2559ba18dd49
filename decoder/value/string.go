package value

import (
	"slices"

	"github.com/binlogsql/binlogsql/internal/charset"
)

// AppendBytes appends the bytes that a Char, VarChar or Blob holds, in its own
// character set: inflated where it is COMPRESSED, and a BINARY padded to its width.
func (c *Column) AppendBytes(dst, cell []byte) ([]byte, error) {
	content, err := c.content(cell)
	return append(append(dst, content...), make([]byte, c.padding(content))...), err
}

func (c *Column) content(cell []byte) ([]byte, error) {
	switch {
	case !c.Compressed || len(cell) == 0:
		return cell, nil
	case cell[0] == 0: // Too short or too random to compress.
		return cell[1:], nil
	}
	return Inflate(nil, cell)
}

// padding is the number of trailing zero bytes that the log leaves off a BINARY.
func (c *Column) padding(content []byte) int {
	if c.Type != Char || c.Collation != charset.Binary {
		return 0
	}
	return max(0, c.Length-len(content))
}

func (c *Column) appendString(dst, cell []byte, quoted bool) ([]byte, error) {
	if c.Collation == charset.Binary && !quoted {
		return c.AppendBytes(dst, cell)
	}
	content, err := c.content(cell)
	if err != nil {
		return dst, err
	}
	if c.Collation != charset.Binary {
		set := charset.Of(c.Collation)
		if quoted && set.IsUTF8() {
			if longer, plain := appendPlain(dst, content); plain {
				return longer, nil
			}
		}
		opened := appendQuoteIf(dst, quoted)
		if text, ok := set.Decode(opened, content); ok {
			if quoted {
				text = append(escapeTail(text, len(opened)), '"')
			}
			return text, nil
		}
	}
	dst = appendHex(appendQuoteIf(dst, quoted), content, false)
	for range c.padding(content) {
		dst = append(dst, "00"...)
	}
	return appendQuoteIf(dst, quoted), nil
}

func appendHex(dst, b []byte, quoted bool) []byte {
	const digits = "0123456789ABCDEF"
	dst = append(appendQuoteIf(slices.Grow(dst, 2*len(b)+4), quoted), "0x"...)
	for _, x := range b {
		dst = append(dst, digits[x>>4], digits[x&15])
	}
	return appendQuoteIf(dst, quoted)
}
