package sqltype

import (
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation"
)

// Collation is the collation of a string type. It may be a guess.
type Collation struct {
	*collation.Collation
	guess *guess
}

// CollationOf is a type's collation: binary unless it is text, an ENUM or a SET.
func CollationOf(t sql.Type) Collation {
	switch t := t.(type) {
	case interface{ ownCollation() Collation }:
		return t.ownCollation()
	case sql.TypeWithCollation:
		return CollationByID(t.Collation())
	}
	return CollationByID(sql.Collation_binary)
}

// CollationByID takes go-mysql-server's id, which is MySQL's.
func CollationByID(id sql.CollationID) Collation {
	if id == sql.Collation_Unspecified {
		id = sql.Collation_Default
	}
	return Collation{Collation: collation.Of(uint16(id))}
}

// Connection is the collation of a session's literals. They are text even under SET NAMES binary.
func Connection(ctx *sql.Context) Collation {
	setting, _ := ctx.GetSessionVariable(ctx, "collation_connection")
	name, _ := setting.(string)
	id, _ := sql.ParseCollation("", name, false)
	if id == sql.Collation_Unspecified || id == sql.Collation_binary {
		id = DefaultCollation
	}
	return CollationByID(id)
}

// loggedCollation is a column's. The servers that log none ignore case by default.
func loggedCollation(id uint16) Collation {
	switch c := collation.Of(id); {
	case id == 0:
		return guessed(sql.Collation_utf8mb4_general_ci, "is not in the logs", "pass its definition with --schema, or write COLLATE")
	case c.Charset == nil:
		return Collation{Collation: &collation.Collation{ID: id, Name: c.Name, Charset: charset.Named("utf8mb4")}}
	default:
		return Collation{Collation: c}
	}
}

// IsBinary tells whether the strings are bytes and not text.
func (c Collation) IsBinary() bool { return c.ID == charset.Binary }

// Is tells whether two collations compare alike, and are both known or both guesses.
func (c Collation) Is(other Collation) bool {
	return c.ID == other.ID && c.Guessed() == other.Guessed()
}

// Encode gives text in the collation's character set, with ? for what that
// lacks. The result may share text's memory and must not be changed.
func (c Collation) Encode(text string) []byte {
	if c.Charset.IsUTF8() && (c.Charset.MaxBytes != 3 || !strings.ContainsFunc(text, func(r rune) bool { return r > 0xFFFF })) {
		return unsafe.Slice(unsafe.StringData(text), len(text))
	}
	encoded, _ := c.Charset.Encode(make([]byte, 0, len(text)), text)
	return encoded
}

// Bytes is Encode for a value of type t.
func (c Collation) Bytes(t sql.Type, v any) []byte {
	if irregular, ok := v.(Irregular); ok {
		return []byte(irregular.bytes)
	}
	return c.Encode(String(t, v))
}

// guess is a collation that is assumed. A statement is warned when its answer would be
// another if the text were compared byte by byte.
type guess struct {
	why, remedy string
	// warn is nil outside a statement.
	warn func() error
	// brokenStyles has a bit for each style that some key has not been in.
	brokenStyles atomic.Uint32
}

func guessed(id sql.CollationID, why, remedy string) Collation {
	return Collation{collation.Of(uint16(id)), &guess{why: why, remedy: remedy}}
}

// Guessed tells whether the collation is only assumed.
func (c Collation) Guessed() bool { return c.guess != nil }

// Rely is for an answer that depends on the collation. It warns if that is a guess.
func (c Collation) Rely() error {
	if c.guess == nil || c.guess.warn == nil {
		return nil
	}
	return c.guess.warn()
}

// Matcher prepares a test of text, such as LIKE, so that it fails in a collation that
// cannot be compared, and warns where a guess decides it.
func Matcher[T comparable](c Collation, prepare func(*collation.Collation) (func(string) T, error)) func(string) (T, error) {
	var match func(string) T
	err := c.Err()
	if err == nil {
		match, err = prepare(c.Collation)
	}
	if err != nil {
		return func(string) (zero T, _ error) { return zero, err }
	}
	if !c.Guessed() {
		return func(text string) (T, error) { return match(text), nil }
	}
	bytewise, _ := prepare(collation.Of(uint16(sql.Collation_utf8mb4_0900_bin)))
	return func(text string) (T, error) {
		result := match(text)
		if result != bytewise(text) {
			return result, c.Rely()
		}
		return result, nil
	}
}

// order compares two values of type t. With onlyEquality, the caller ignores which is less.
func (c Collation) order(t sql.Type, onlyEquality bool) func(a, b any) (int, error) {
	if err := c.Err(); err != nil {
		return func(any, any) (int, error) { return 0, err }
	}
	return func(a, b any) (int, error) {
		x, err := Exact(t, a)
		if err != nil {
			return 0, err
		}
		y, err := Exact(t, b)
		sign := c.Compare(x, y)
		if c.guess != nil && (sign == 0 || !onlyEquality) && sign != strings.Compare(x, y) {
			return sign, c.Rely()
		}
		return sign, err
	}
}

func (c Collation) key(t sql.Type) func(dst []byte, v any) ([]byte, error) {
	if err := c.Err(); err != nil {
		return func(dst []byte, _ any) ([]byte, error) { return dst, err }
	}
	return func(dst []byte, v any) ([]byte, error) {
		text, err := Exact(t, v)
		if c.guess != nil && c.guess.mayMerge(text) {
			err = c.Rely()
		}
		return c.AppendKey(dst, text), err
	}
}

// The styles of ASCII text: "on hold", "ON HOLD", "On hold" and "On Hold".
const (
	lowerCase = 1 << iota
	upperCase
	sentenceCase
	titleCase
	allStyles = 1<<iota - 1
)

// mayMerge tells whether a key may equal an earlier one that is spelled otherwise. None can
// while all are ASCII in one style, without trailing spaces, so they need not be kept.
func (g *guess) mayMerge(text string) bool {
	var broken uint32
	inWord := false
	for i := range len(text) {
		b := text[i]
		capitalIn := uint32(upperCase)
		if i == 0 {
			capitalIn |= sentenceCase
		}
		if !inWord {
			capitalIn |= titleCase
		}
		switch inWord = true; {
		case b >= 'A' && b <= 'Z':
			broken |= allStyles &^ capitalIn
		case b >= 'a' && b <= 'z':
			broken |= capitalIn
		case b >= 0x80 || b == ' ' && i == len(text)-1:
			broken = allStyles
		default:
			inWord = false
		}
	}
	if earlier := g.brokenStyles.Load(); broken&^earlier == 0 {
		return earlier == allStyles
	}
	return g.brokenStyles.Or(broken)|broken == allStyles
}
