package sqltype

import (
	"encoding/binary"
	"strings"
	"unsafe"

	"github.com/dolthub/go-mysql-server/sql"
	"vitess.io/vitess/go/mysql/collations"
	"vitess.io/vitess/go/mysql/collations/charset"
	"vitess.io/vitess/go/mysql/collations/colldata"
)

// Collation compares UTF-8 text as one of MySQL's collations does. The
// engine's own weigh one character at a time, so they miss that ß is ss, and
// they ignore PAD SPACE.
type Collation struct {
	rules            colldata.Collation
	binary, bytewise bool
	padSpace         bool
	// recode is set when the rules are for another encoding than UTF-8.
	recode bool
	// plainASCII is set where printable ASCII characters are equal only to themselves in either case.
	plainASCII bool
}

// CollationOf finds a collation's rules.
func CollationOf(id sql.CollationID) *Collation {
	if id == sql.Collation_Unspecified {
		id = sql.Collation_Default
	}
	rules := colldata.Lookup(collations.ID(id))
	if rules == nil {
		rules = colldata.Lookup(collations.ID(nearestCollation(id.Name())))
	}
	encoding := rules.Charset().Name()
	isUTF8 := strings.HasPrefix(encoding, "utf8") || encoding == "binary"
	return &Collation{
		rules:      rules,
		bytewise:   isUTF8 && rules.IsBinary(),
		padSpace:   id != sql.Collation_binary && !strings.Contains(id.Name(), "_0900_"),
		binary:     id == sql.Collation_binary,
		plainASCII: id == DefaultCollation || isUTF8 && (strings.HasSuffix(id.Name(), "_general_ci") || strings.HasSuffix(id.Name(), "_unicode_ci")),
		recode:     !isUTF8,
	}
}

// nearestCollation stands in for a collation that the engine lacks. It keeps
// what matters most: whether case counts, and whether trailing spaces do.
func nearestCollation(name string) sql.CollationID {
	ignoresCase, noPad := strings.HasSuffix(name, "_ci"), strings.Contains(name, "_nopad_") || strings.Contains(name, "_0900_")
	switch {
	case ignoresCase && noPad:
		return sql.Collation_utf8mb4_0900_ai_ci
	case ignoresCase && strings.Contains(name, "_uca1400_"):
		return sql.Collation_utf8mb4_unicode_520_ci
	case ignoresCase:
		return sql.Collation_utf8mb4_general_ci
	case noPad:
		return sql.Collation_utf8mb4_0900_bin
	}
	return sql.Collation_utf8mb4_bin
}

// Encode gives text in the collation's character set, with ? for what that
// lacks. The result may share text's memory and must not be changed.
func (c *Collation) Encode(text string) []byte {
	encoded := unsafe.Slice(unsafe.StringData(text), len(text))
	if c.recode {
		encoded, _ = charset.ConvertFromUTF8(nil, c.rules.Charset(), encoded)
	}
	return encoded
}

// Compare returns -1, 0 or 1.
func (c *Collation) Compare(a, b string) int {
	if a == b {
		return 0
	}
	if !c.padSpace {
		return c.collate(a, b)
	}
	a, b = strings.TrimRight(a, " "), strings.TrimRight(b, " ")
	order := c.collate(a, b)
	isControl := func(r rune) bool { return r < ' ' }
	if order != 0 && (strings.ContainsFunc(a, isControl) || strings.ContainsFunc(b, isControl)) {
		// Only these sort before the spaces that the shorter side is padded with.
		return c.collate(a+strings.Repeat(" ", len(b)), b+strings.Repeat(" ", len(a)))
	}
	return order
}

func (c *Collation) collate(a, b string) int {
	if c.bytewise {
		return strings.Compare(a, b)
	}
	return min(max(c.rules.Collate(c.Encode(a), c.Encode(b), false), -1), 1)
}

// appendKey appends the weights of text, after their length.
func (c *Collation) appendKey(dst []byte, text string) []byte {
	if c.padSpace {
		text = strings.TrimRight(text, " ")
	}
	start := len(dst)
	if dst = append(dst, 0, 0, 0, 0); c.bytewise {
		dst = append(dst, text...)
	} else {
		// WeightString looks at the room left in its buffer, so it gets an empty one.
		dst = append(dst, c.rules.WeightString(dst[len(dst):], c.Encode(text), 0)...)
	}
	binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}
