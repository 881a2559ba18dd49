package vector

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// A key vector has, for each row, the keys of some columns joined; see sqltype.KeyAppender. Most
// keys have at most eight bytes. Such a one is Plain, and is the word itself, padded with zeros, so that
// it is hashed and compared as a number. A longer key is Special.

// KeyColumn describes one column of a key.
type KeyColumn struct {
	Type       sqltype.Type
	Use        sqltype.KeyUse
	Descending bool
}

// KeyEncoder makes key vectors, for one goroutine.
type KeyEncoder struct {
	columns []keyColumn
	keys    Vector
	// lengths has the number of bytes in each row's key so far, or more than 8 once it is known to be long.
	lengths []int32
}

type keyColumn struct {
	appendKey sqltype.KeyAppender
	words     sqltype.WordKeys
	inWords   bool
	// invert has all bits set in a descending column.
	invert uint64
	// keys refers to the column's own key for each row, unless the column is inWords.
	keys Vector
}

const shortKey = 8

// NewKeyEncoder returns an encoder for keys of these columns.
func NewKeyEncoder(columns []KeyColumn) *KeyEncoder {
	e := &KeyEncoder{columns: make([]keyColumn, len(columns))}
	for i, column := range columns {
		c := &e.columns[i]
		c.appendKey = column.Type.KeyAppender(column.Use)
		c.words, c.inWords = column.Type.WordKeys()
		if column.Descending {
			c.invert = ^uint64(0)
		}
	}
	return e
}

// Encode returns a vector of size places with the keys of the rows. It lasts until the next call.
func (e *KeyEncoder) Encode(columns []*Vector, size int, rows []int32) (*Vector, error) {
	e.keys.Reset(size, false)
	e.lengths = slices.Grow(e.lengths[:0], size)[:size]
	clear(e.keys.Words)
	clear(e.lengths)
	longest := int32(0)
	for i, v := range columns {
		c := &e.columns[i]
		if c.inWords {
			longest = e.addWords(c, v, rows)
			continue
		}
		if err := c.encodeAll(v, size, rows); err != nil {
			return nil, err
		}
		longest = e.addKeys(c, rows)
	}
	if longest > shortKey {
		return &e.keys, e.encodeLong(columns, rows)
	}
	return &e.keys, nil
}

// addWords adds a column to the short keys, and returns the length of the longest key.
func (e *KeyEncoder) addWords(c *keyColumn, v *Vector, rows []int32) (longest int32) {
	words, tags, heads, lengths := v.Words, v.Tags[:len(v.Words)], e.keys.Words[:len(v.Words)], e.lengths[:len(v.Words)]
	rule, invert := c.words, c.invert
	for _, row := range rows {
		word := words[row]
		head, length := sqltype.IntegerKey(word >> (rule.Right & 63) << (rule.Left & 63))
		if tags[row] != sqltype.Plain || word < rule.Least || word > rule.Most {
			if head, length = 0, shortKey+1; tags[row] == sqltype.Missing {
				length = 1
			}
		}
		before := lengths[row]
		heads[row] |= int64((head ^ invert<<(uint(64-8*length)&63)) >> (uint(8*before) & 63))
		lengths[row] = before + int32(length)
		longest = max(longest, before+int32(length))
	}
	return longest
}

// addKeys is addWords for a column whose own keys have been made.
func (e *KeyEncoder) addKeys(c *keyColumn, rows []int32) (longest int32) {
	for _, row := range rows {
		key, before := c.keys.Bytes(c.keys.Words[row]), e.lengths[row]
		if len(key) <= shortKey {
			e.keys.Words[row] |= int64(Head(key) >> (uint(8*before) & 63))
		}
		e.lengths[row] = before + int32(min(len(key), shortKey+1))
		longest = max(longest, e.lengths[row])
	}
	return longest
}

// encodeAll makes the column's own keys. A value that an earlier row has, as the same word, mostly shares that row's key.
func (c *keyColumn) encodeAll(v *Vector, size int, rows []int32) error {
	c.keys.Reset(size, true)
	// latest has, for each hash of a word, one more than the last row that was encoded.
	var latest [256]int32
	for _, row := range rows {
		slot := &latest[uint64(v.Words[row])*0x9E3779B97F4A7C15>>56]
		if earlier := *slot - 1; earlier >= 0 && v.Words[row] == v.Words[earlier] && v.Tags[row] == v.Tags[earlier] {
			c.keys.Words[row] = c.keys.Words[earlier]
			continue
		}
		longer, err := c.appendValue(c.keys.Data, v.Value(row))
		if err != nil {
			return err
		}
		c.keys.SetAppended(row, longer)
		*slot = row + 1
	}
	return nil
}

func (c *keyColumn) appendValue(dst []byte, value sqltype.Value) ([]byte, error) {
	longer, err := c.appendKey(dst, value)
	for i := len(dst); i < len(longer) && c.invert != 0; i++ {
		longer[i] = ^longer[i]
	}
	return longer, err
}

// encodeLong writes out the keys that did not fit their words.
func (e *KeyEncoder) encodeLong(columns []*Vector, rows []int32) (err error) {
	keys := &e.keys
	keys.Tagged = sqltype.Special
	for _, row := range rows {
		if e.lengths[row] <= shortKey {
			continue
		}
		data := keys.Data
		for i, v := range columns {
			if data, err = e.columns[i].appendRow(data, v, row); err != nil {
				return err
			}
		}
		if key := data[len(keys.Data):]; len(key) <= shortKey { // A DECIMAL can be Special and small.
			keys.Words[row] = int64(Head(key))
			continue
		}
		keys.SetAppended(row, data)
		keys.Tags[row] = sqltype.Special
	}
	return nil
}

func (c *keyColumn) appendRow(dst []byte, v *Vector, row int32) ([]byte, error) {
	if !c.inWords {
		return append(dst, c.keys.Bytes(c.keys.Words[row])...), nil
	}
	if word := v.Words[row]; v.Tags[row] == sqltype.Plain && word >= c.words.Least && word <= c.words.Most {
		if head, length := sqltype.IntegerKey(word >> c.words.Right << c.words.Left); length <= shortKey {
			return binary.BigEndian.AppendUint64(dst, head^c.invert)[:len(dst)+length], nil
		}
	}
	return c.appendValue(dst, v.Value(row))
}

// Head is the first eight bytes of a key, padded with zeros.
func Head(key []byte) uint64 {
	if len(key) >= shortKey {
		return binary.BigEndian.Uint64(key)
	}
	if cap(key) >= shortKey {
		return binary.BigEndian.Uint64(key[:shortKey]) &^ (^uint64(0) >> (8 * len(key)))
	}
	var padded [shortKey]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// Key splits a row of a key vector into its first eight bytes and the rest. Since no key is the
// start of another, two keys with equal heads both have a tail, or are equal.
func (v *Vector) Key(row int32) (head uint64, tail []byte) {
	if v.Tags[row] == sqltype.Plain {
		return uint64(v.Words[row]), nil
	}
	key := v.Bytes(v.Words[row])
	return binary.BigEndian.Uint64(key), key[shortKey:]
}

// CompareKeys compares a row of one key vector with a row of another.
func CompareKeys(a *Vector, i int32, b *Vector, j int32) int {
	headA, tailA := a.Key(i)
	headB, tailB := b.Key(j)
	if headA != headB || tailA == nil {
		return cmp.Compare(headA, headB)
	}
	return bytes.Compare(tailA, tailB)
}
