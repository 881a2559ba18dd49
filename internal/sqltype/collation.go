package sqltype

import (
	"strings"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation"
)

// Collation is the collation of a string type. Where the logs do not name a column's collation, it is a guess.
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
	// DefaultCollation is MySQL's default collation, which ignores case and accents.
	DefaultCollation = CollationByID(defaultCollationID)
	// JSONCollation is the collation of text that is taken out of JSON, as by ->>.
	JSONCollation = CollationByID(paddedCollationID)
	// BinaryCollation is the collation of byte strings.
	BinaryCollation = CollationByID(charset.Binary)
)

// CollationByID returns the collation that has a number in MySQL or MariaDB.
func CollationByID(id uint16) Collation { return Collation{Collation: collation.Of(id)} }

// loggedCollation returns a logged column's collation. The number 0 means that the log has none. The guess then ignores
// case, as the default collations of such servers do.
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

// Encode converts text to the collation's character set, with ? for each character that the set lacks. The result may
// share the text's memory, and must not be changed.
func (c Collation) Encode(text string) []byte {
	if c.Charset.IsUTF8() && (c.Charset.MaxBytes != 3 || !strings.ContainsFunc(text, func(r rune) bool { return r > 0xFFFF })) {
		return unsafe.Slice(unsafe.StringData(text), len(text))
	}
	encoded, _ := c.Charset.Encode(make([]byte, 0, len(text)), text)
	return encoded
}

// Bytes returns a textual value's bytes in the collation's character set. Irregular text gives its original bytes.
func (c Collation) Bytes(v Value) []byte {
	if irregular, ok := v.Irregular(); ok {
		return []byte(irregular.Bytes)
	}
	return c.Encode(v.Text)
}

// comparer returns a function that compares two strings. If the collation is a guess, the function warns when its
// answer differs from a comparison of bytes. onlyEquality tells that the caller ignores which string is less, so that a
// different order alone is no cause for a warning.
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
