// Package charset knows the collations of MySQL and MariaDB, and turns text in their
// character sets into UTF-8 and back as the servers do. Its tables are loaded on
// first use.
package charset

import (
	_ "embed"
	"strconv"
	"strings"
	"sync"
)

//go:generate go run ./generate

// Binary is the collation of binary strings.
const Binary = 63

// collationLines has a line for each collation: id, name, character set, most bytes
// in a character, and "default" or "-". Where the servers differ, MySQL's comes first.
//
//go:embed collations.txt
var collationLines string

// Charset is a character set.
type Charset struct {
	Name string
	// MaxBytes is the most bytes in one character.
	MaxBytes int
	// Default is the id of its default collation in MySQL 8 and later.
	Default uint16

	form       form
	table      func() *table
	codes      func() []uint32
	duplicates func() bool
}

type collation struct {
	name    string
	charset *Charset
}

type catalog struct {
	byID     []collation
	charsets map[string]*Charset
}

var loadCatalog = sync.OnceValue(func() *catalog {
	c := &catalog{byID: make([]collation, 1<<12), charsets: map[string]*Charset{}}
	for line := range strings.Lines(collationLines) {
		number, name, rest := cutTwo(line)
		setName, maxBytes, isDefault := cutTwo(rest)
		id, _ := strconv.Atoi(number)
		set := c.charsets[setName]
		if set == nil {
			set = newCharset(setName, int(maxBytes[0]-'0'))
			c.charsets[setName] = set
		}
		if isDefault[0] == 'd' && set.Default == 0 {
			set.Default = uint16(id)
		}
		if c.byID[id].charset == nil {
			c.byID[id] = collation{name, set}
		}
	}
	return c
})

var loadIDs = sync.OnceValue(func() map[string]uint16 {
	ids := map[string]uint16{}
	for line := range strings.Lines(collationLines) {
		number, name, _ := cutTwo(line)
		if id, _ := strconv.Atoi(number); ids[name] == 0 {
			ids[name] = uint16(id)
		}
	}
	return ids
})

func cutTwo(line string) (first, second, rest string) {
	first, rest, _ = strings.Cut(line, " ")
	second, rest, _ = strings.Cut(rest, " ")
	return first, second, rest
}

func lookUp(id uint16) collation {
	if byID := loadCatalog().byID; int(id) < len(byID) {
		return byID[id]
	}
	return collation{}
}

// Of returns a collation's character set, or nil for 0 and any other unknown id.
func Of(collation uint16) *Charset { return lookUp(collation).charset }

// Named returns a character set, or nil. The name utf8 means utf8mb3.
func Named(name string) *Charset {
	if name = strings.ToLower(name); name == "utf8" {
		name = "utf8mb3"
	}
	return loadCatalog().charsets[name]
}

// CollationName returns a collation's name, or "".
func CollationName(id uint16) string { return lookUp(id).name }

// CollationID returns a collation's id, or 0. The prefix utf8_ means utf8mb3_.
func CollationID(name string) uint16 {
	name = strings.ToLower(name)
	if rest, ok := strings.CutPrefix(name, "utf8_"); ok {
		name = "utf8mb3_" + rest
	}
	return loadIDs()[name]
}
