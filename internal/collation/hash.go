package collation

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/charset"
)

// Hash is the running hash that PARTITION BY KEY takes of a row's columns, one after another. Tables on disk depend on
// it, so the servers never change it.
type Hash struct{ sum, step uint64 }

// NewHash returns the hash of no columns.
func NewHash() Hash { return Hash{sum: 1, step: 4} }

// Sum is the number that chooses the partition.
func (h Hash) Sum() uint32 { return uint32(h.sum) }

// WithNull adds a column that is NULL.
func (h Hash) WithNull() Hash {
	h.sum ^= h.sum<<1 | 1
	return h
}

func (h Hash) with(b byte) Hash {
	return Hash{h.sum ^ ((h.sum&63+h.step)*uint64(b) + h.sum<<8), h.step + 3}
}

// Hasher adds a column's bytes, which are in its collation's character set, to a hash. It is for one goroutine.
type Hasher func(h Hash, text []byte) Hash

// NewHasher returns the collation's hash function in MySQL, or in MariaDB.
func (c *Collation) NewHasher(mariaDB bool) (Hasher, error) {
	has := func(part string) bool { return strings.Contains(c.Name, part) }
	switch c.ready(); {
	case c.ID == charset.Binary:
		return hashBytes, nil
	case c.err != nil, c.arrange != nil, has("_ja_0900_"), has("cp1250_czech"), has("gb18030") && !has("_bin"):
	case has("utf32") && has("_bin"):
		return c.trimming(c.decoding(Named("utf32_general_ci").ready().hashGeneral), c.padded), nil
	case has("_bin"):
		return c.trimming(hashBytes, c.padded || has("_0900_")), nil
	case has("_0900_"):
		return c.decoding(c.hashLevels), nil
	case has("latin1_german2"):
		return c.trimming(c.decoding(c.hashExpanded), true), nil
	case !c.Charset.IsUnicode():
		return c.newByteHasher(mariaDB), nil
	case has("_general_"), has("_tolower_"):
		return c.trimming(c.decoding(c.hashGeneral), c.padded), nil
	case mariaDB:
		return c.decoding(c.hashMariaDBWeights), nil
	default:
		return c.trimming(c.decoding(c.hashWeights), true), nil
	}
	return nil, fmt.Errorf("the hash of text in collation %s is not known", c.Name)
}

func hashBytes(h Hash, text []byte) Hash {
	for _, b := range text {
		h = h.with(b)
	}
	return h
}

// trimming makes a hasher leave out trailing spaces, if trims is set.
func (c *Collation) trimming(hash Hasher, trims bool) Hasher {
	if !trims {
		return hash
	}
	space, _ := c.Charset.Encode(nil, " ")
	return func(h Hash, text []byte) Hash {
		for bytes.HasSuffix(text, space) {
			text = text[:len(text)-len(space)]
		}
		return hash(h, text)
	}
}

// decoding makes a Hasher of a function that takes UTF-8.
func (c *Collation) decoding(hash func(Hash, string) Hash) Hasher {
	var decoded []byte
	return func(h Hash, text []byte) Hash {
		if !c.Charset.IsUTF8() {
			decoded, _ = c.Charset.DecodeExact(decoded[:0], text)
			text = decoded
		}
		return hash(h, unsafe.String(unsafe.SliceData(text), len(text)))
	}
}

// newByteHasher weighs each byte by itself, even one that is part of a longer character. MySQL leaves out trailing
// spaces, and MariaDB also whatever weighs the same.
func (c *Collation) newByteHasher(mariaDB bool) Hasher {
	var weightOf [256]byte
	var ignoredAtEnd [256]bool
	for b := range weightOf {
		if weightOf[b] = byte(b); b < utf8.RuneSelf || c.Charset.MaxBytes == 1 {
			text, _ := c.Charset.DecodeExact(nil, []byte{byte(b)})
			weights, _ := c.levels[0].Next(string(text))
			weightOf[b] = byte(weights[0])
		}
	}
	for b, weight := range weightOf {
		ignoredAtEnd[b] = c.padded && (b == ' ' || mariaDB && weight == weightOf[' '])
	}
	return func(h Hash, text []byte) Hash {
		for len(text) > 0 && ignoredAtEnd[text[len(text)-1]] {
			text = text[:len(text)-1]
		}
		for _, b := range text {
			h = h.with(weightOf[b])
		}
		return h
	}
}

// hashExpanded is for weights of one byte, of which a letter such as ä has two.
func (c *Collation) hashExpanded(h Hash, text string) Hash {
	l, s := &c.levels[0], scanner{text: text}
	for w := s.next(l); w != end; w = s.next(l) {
		h = h.with(byte(w))
	}
	return h
}

// hashGeneral adds each weight with its low byte first, but in UTF-32 as four bytes with the high one first.
func (c *Collation) hashGeneral(h Hash, text string) Hash {
	l, s, wide := &c.levels[0], scanner{text: text}, c.Charset.Name == "utf32"
	for w := s.next(l); w != end; w = s.next(l) {
		if wide {
			h = h.with(0).with(0).with(byte(w >> 8)).with(byte(w))
		} else {
			h = h.with(byte(w)).with(byte(w >> 8))
		}
	}
	return h
}

// hashWeights is for MySQL's collations of UCA 4.0 and 5.2.
func (c *Collation) hashWeights(h Hash, text string) Hash {
	l, s := &c.levels[0], scanner{text: text}
	for w := s.next(l); w != end; w = s.next(l) {
		h = h.with(byte(w >> 8)).with(byte(w))
	}
	return h
}

// hashMariaDBWeights is hashWeights, but leaves out all trailing characters that weigh as a space does. It keeps them
// only under NO PAD with a single level.
func (c *Collation) hashMariaDBWeights(h Hash, text string) Hash {
	l, s, withoutSpaces := &c.levels[0], scanner{text: text}, h
	padded, space := c.padded || len(c.levels) > 1, int(l.Of(' ')[0])
	for w := s.next(l); w != end; w = s.next(l) {
		if h = h.with(byte(w >> 8)).with(byte(w)); !padded || w != space {
			withoutSpaces = h
		}
	}
	return withoutSpaces
}

// hashLevels is for UCA 9.0. It is FNV-1a over whole weights, with a 0 between levels.
func (c *Collation) hashLevels(h Hash, text string) Hash {
	const basis, prime = 14695981039346656037, 1099511628211
	h.sum ^= basis
	for i := range c.levels {
		if i > 0 {
			h.sum *= prime
		}
		l, s := &c.levels[i], scanner{text: text}
		for w := s.next(l); w != end; w = s.next(l) {
			h.sum = (h.sum ^ uint64(w)) * prime
		}
	}
	return h
}
