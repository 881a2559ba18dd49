// Package collation compares text as the collations of MySQL and MariaDB do.
//
// Text is UTF-8 whatever the collation's character set; see charset.Charset.DecodeExact.
// A collation has one or more levels, such as letters, accents and case. At each, a table
// gives every character or contraction a list of weights, and the first level at which
// two texts' weights differ decides. The tables were read from real servers.
package collation

import (
	_ "embed"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation/weights"
)

//go:generate go run ./generate

// ruleLines has a line for each collation that can be compared: its id, then the numbers
// of its tables for upper case, for lower case, and for each level. With no levels, it
// compares code points.
//
//go:embed rules.txt
var ruleLines string

//go:embed weights.bin
var weightBytes []byte

var tables = weights.File{Bytes: weightBytes}

// Collation is safe for concurrent use. Methods that compare need Err to be nil.
type Collation struct {
	ID   uint16
	Name string
	// Charset is nil where the id is unknown.
	Charset *charset.Charset

	load sync.Once
	rules
}

type rules struct {
	err          error
	levels       []level
	upper, lower func() *caseTable
	folding      func() *folding
	// plainASCII: see hasPlainASCII.
	plainASCII bool
	// padded: at the first level, the shorter text goes on in spaces.
	padded bool
	// trimmed: trailing spaces are cut off first.
	trimmed bool
	// arrange appends the key, for a collation that does not take the weights as they come.
	arrange func(c *Collation, dst []byte, text string) []byte
	// likeLevels is how many levels LIKE looks at. Characters from likeOnlyItself on match no other.
	likeLevels     int
	likeOnlyItself rune
	// likeAlso changes the characters that LIKE takes for others of different weights.
	likeAlso map[rune]rune
}

type level struct {
	*weights.Table
	padded bool
	space  uint16
	codes  *keyCodes
}

var byID sync.Map

// Of returns the collation with an id: the same pointer each time. It reads no tables.
func Of(id uint16) *Collation {
	c, found := byID.Load(id)
	if !found {
		name := charset.CollationName(id)
		if name == "" {
			name = "number " + strconv.Itoa(int(id))
		}
		c, _ = byID.LoadOrStore(id, &Collation{ID: id, Name: name, Charset: charset.Of(id)})
	}
	return c.(*Collation)
}

// Named returns a collation, or nil.
func Named(name string) *Collation {
	if id := charset.CollationID(name); id != 0 {
		return Of(id)
	}
	return nil
}

// Err is why text cannot be compared in this collation, or nil.
func (c *Collation) Err() error { return c.ready().err }

func (c *Collation) refusal(verb string) error {
	return fmt.Errorf("cannot %s text in collation %s as its server does: choose another, as in CONVERT(x USING utf8mb4) COLLATE utf8mb4_bin", verb, c.Name)
}

func (c *Collation) ready() *Collation {
	c.load.Do(c.readRules)
	return c
}

func (c *Collation) readRules() {
	_, rest, found := strings.Cut(ruleLines, "\n"+strconv.Itoa(int(c.ID))+" ")
	if !found {
		c.err = c.refusal("compare, sort or group")
		return
	}
	line, _, _ := strings.Cut(rest, "\n")
	var numbers []int
	for field := range strings.FieldsSeq(line) {
		n, _ := strconv.Atoi(field)
		numbers = append(numbers, n)
	}
	c.upper = sync.OnceValue(func() *caseTable { return newCaseTable(numbers[0]) })
	c.lower = sync.OnceValue(func() *caseTable { return newCaseTable(numbers[1]) })
	c.folding = sync.OnceValue(func() *folding { return newFolding(c) })
	c.readTraits(len(numbers) - 2)
	for i, number := range numbers[2:] {
		// MariaDB's NO PAD holds only for the first level.
		l := level{Table: tables.Table(number), padded: c.padded || i > 0 && strings.Contains(c.Name, "_nopad_")}
		if l.padded {
			l.space = l.Of(' ')[0]
		}
		l.codes = newKeyCodes(l.Table, l.space)
		c.levels = append(c.levels, l)
	}
	c.plainASCII = c.hasPlainASCII()
}

// readTraits sets what the weights do not tell.
func (c *Collation) readTraits(levels int) {
	has := func(part string) bool { return strings.Contains(c.Name, part) }
	c.padded = c.ID != charset.Binary && !has("_0900_") && !has("_nopad_")
	c.likeLevels, c.likeOnlyItself = levels, 1<<30
	switch {
	case c.Name == "tis620_thai_ci":
		c.arrange, c.likeAlso = appendThaiKey, map[rune]rune{'`': 'e', '~': 'y'}
	case c.Name == "gb18030_chinese_ci":
		c.likeAlso = map[rune]rune{'ı': 'i', 'ſ': 's'}
	case c.Name == "euckr_korean_ci":
		c.likeOnlyItself = 0x80
	case c.Name == "latin2_czech_cs":
		c.arrange, c.padded, c.likeOnlyItself = appendCzechKey, false, 0
	case c.Name == "cp1250_czech_cs":
		c.padded, c.trimmed = false, true
	case has("_ks"):
		c.likeLevels = 3
	case c.Charset.IsUnicode() && !has("_general_") && !has("_0900_") && !has("_520_") && !has("_uca1400_"):
		c.likeOnlyItself = 0x10000 // UCA 4.0 gives all of these one weight.
	}
}

// IgnoresCase tells whether regular expressions do.
func (c *Collation) IgnoresCase() bool { return strings.HasSuffix(c.Name, "_ci") }
