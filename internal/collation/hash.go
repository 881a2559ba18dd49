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
		return c.trimming(Named("utf32_general_ci").ready().weighing(hashWide), c.padded), nil
	case has("_bin"):
		return c.trimming(hashBytes, c.padded || has("_0900_")), nil
	case has("_0900_"):
		return c.weighing(hashFNV), nil
	case has("latin1_german2"):
		return c.trimming(c.weighing(hashNarrow), true), nil
	case !c.Charset.IsUnicode():
		return c.newByteHasher(mariaDB), nil
	case has("utf32_general_"):
		return c.trimming(c.weighing(hashWide), c.padded), nil
	case has("_general_"), has("_tolower_"):
		return c.trimming(c.weighing(hashLowFirst), c.padded), nil
	case mariaDB && (c.padded || len(c.levels) > 1):
		return c.weighing(c.withoutBlanks(hashHighFirst)), nil
	default:
		return c.trimming(c.weighing(hashHighFirst), c.padded), nil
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

// weightHasher adds a text's weights to a hash.
type weightHasher func(h Hash, weights []uint16) Hash

// weighing makes a Hasher that takes the weights of the first level. In UCA 9.0 it takes those of all, with a 0 between levels.
func (c *Collation) weighing(hash weightHasher) Hasher {
	var decoded []byte
	var weights []uint16
	levels := c.levels[:1]
	if strings.Contains(c.Name, "_0900_") {
		levels = c.levels
	}
	return func(h Hash, text []byte) Hash {
		if !c.Charset.IsUTF8() {
			decoded, _ = c.Charset.DecodeExact(decoded[:0], text)
			text = decoded
		}
		weights = weights[:0]
		for i := range levels {
			weights = append(levels[i].appendWeights(weights, unsafe.String(unsafe.SliceData(text), len(text))), 0)
		}
		return hash(h, weights[:len(weights)-1])
	}
}

// withoutBlanks leaves out all trailing characters that weigh as a space does.
func (c *Collation) withoutBlanks(hash weightHasher) weightHasher {
	space := c.levels[0].Of(' ')[0]
	return func(h Hash, weights []uint16) Hash {
		for len(weights) > 0 && weights[len(weights)-1] == space {
			weights = weights[:len(weights)-1]
		}
		return hash(h, weights)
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

// These four differ in how they spell a weight: as one byte, as two in either order, or as four.

func hashNarrow(h Hash, weights []uint16) Hash {
	for _, w := range weights {
		h = h.with(byte(w))
	}
	return h
}

func hashLowFirst(h Hash, weights []uint16) Hash {
	for _, w := range weights {
		h = h.with(byte(w)).with(byte(w >> 8))
	}
	return h
}

func hashHighFirst(h Hash, weights []uint16) Hash {
	for _, w := range weights {
		h = h.with(byte(w >> 8)).with(byte(w))
	}
	return h
}

func hashWide(h Hash, weights []uint16) Hash {
	for _, w := range weights {
		h = h.with(0).with(0).with(byte(w >> 8)).with(byte(w))
	}
	return h
}

// hashFNV is FNV-1a over whole weights.
func hashFNV(h Hash, weights []uint16) Hash {
	const basis, prime = 14695981039346656037, 1099511628211
	h.sum ^= basis
	for _, w := range weights {
		h.sum = (h.sum ^ uint64(w)) * prime
	}
	return h
}
