package sqltype

import (
	"strings"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation"
)

// Collation is the collation of a string type. It may be a guess.
type Collation struct {
	*collation.Collation
	guess *guess
}

// MySQL's numbers for some collations of utf8mb4.
const (
	generalCollationID = 45  // utf8mb4_general_ci
	paddedCollationID  = 46  // utf8mb4_bin
	defaultCollationID = 255 // utf8mb4_0900_ai_ci
	exactCollationID   = 309 // utf8mb4_0900_bin
)

var (
	// DefaultCollation is MySQL's, which ignores case and accents.
	DefaultCollation = CollationByID(defaultCollationID)
	// JSONCollation is that of text which is taken out of JSON.
	JSONCollation = CollationByID(paddedCollationID)
	// BinaryCollation is that of bytes.
	BinaryCollation = CollationByID(charset.Binary)
)

// CollationByID takes MySQL's or MariaDB's number for a collation.
func CollationByID(id uint16) Collation { return Collation{Collation: collation.Of(id)} }

// loggedCollation is a column's. The servers that log none ignore case by default.
func loggedCollation(id uint16) Collation {
	switch c := collation.Of(id); {
	case id == 0:
		return guessed(generalCollationID, "is not in the logs", "pass its definition with --schema, or write COLLATE")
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

// Bytes is Encode for a value of a textual type.
func (c Collation) Bytes(v Value) []byte {
	if irregular, ok := v.Irregular(); ok {
		return []byte(irregular.Bytes)
	}
	return c.Encode(v.Text)
}

// comparer compares two strings. With onlyEquality, the caller ignores which is less.
func (c Collation) comparer(onlyEquality bool) Comparer {
	if err := c.Err(); err != nil {
		return func(Value, Value) (int, error) { return 0, err }
	}
	return func(a, b Value) (int, error) {
		x, err := a.Exact()
		if err != nil {
			return 0, err
		}
		y, err := b.Exact()
		sign := c.Compare(x, y)
		if c.guess != nil && (sign == 0 || !onlyEquality) && sign != strings.Compare(x, y) {
			return sign, c.Rely()
		}
		return sign, err
	}
}

func (c Collation) keyAppender(use KeyUse) KeyAppender {
	if err := c.Err(); err != nil {
		return func(dst []byte, _ Value) ([]byte, error) { return dst, err }
	}
	return func(dst []byte, v Value) ([]byte, error) {
		text, err := v.Exact()
		if c.guess != nil && (c.guess.mayMerge(text) || use == ForOrder && mayReorder(text)) {
			err = c.Rely()
		}
		return c.AppendKey(append(dst, 1), text), err
	}
}
