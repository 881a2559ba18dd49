package sqltext

import (
	"fmt"
	"slices"
)

// pieceSize is the most bytes of long values that one statement holds. In hex, they
// are an eighth of the smallest default max_allowed_packet.
const pieceSize = 256 << 10

// Pieces sends long values ahead of their statement, in user variables. A value can be
// as long as max_allowed_packet, but in hex its statement would be twice that.
type Pieces struct {
	// Sets is the statements that fill the variables, one on each line.
	Sets []byte
	// Longest is the size of the longest value that the server has to put together.
	Longest int

	count int
	// inline counts the bytes that were left in the statement.
	inline int
}

// Reset starts on the next statement.
func (p *Pieces) Reset() { *p = Pieces{Sets: p.Sets[:0]} }

// takes tells whether a value is to go ahead. A nil Pieces takes none.
func (p *Pieces) takes(content []byte) bool {
	const worthAVariable = 256
	if p == nil || len(content) < worthAVariable {
		return false
	}
	if p.inline+len(content) > pieceSize {
		return true
	}
	p.inline += len(content)
	return false
}

// appendValue appends the expression that joins a value's pieces. With no character set it is binary.
func (p *Pieces) appendValue(dst, content []byte, charset string) []byte {
	if charset != "" {
		return fmt.Appendf(p.appendValue(append(dst, "CONVERT("...), content, ""), " USING %s)", charset)
	}
	p.Longest = max(p.Longest, len(content))
	separator := "CONCAT("
	for piece := range slices.Chunk(content, pieceSize) {
		p.count++
		p.Sets = append(appendBinary(fmt.Appendf(p.Sets, "SET @undo_%d = ", p.count), piece), ";\n"...)
		dst = fmt.Appendf(dst, "%s@undo_%d", separator, p.count)
		separator = ", "
	}
	return append(dst, ')')
}

// AppendRelease appends the statement that empties the variables, if any were filled.
func (p *Pieces) AppendRelease(dst []byte) []byte {
	if p.count == 0 {
		return dst
	}
	dst = append(dst, "SET @undo_1 = NULL"...)
	for n := 2; n <= p.count; n++ {
		dst = fmt.Appendf(dst, ", @undo_%d = NULL", n)
	}
	return append(dst, ";\n"...)
}
