// Package vector holds values column by column. Rows move through a query in batches of about a
// thousand, so that each step is a short loop over flat arrays, in which the garbage collector has
// no pointers to follow.
package vector

import (
	"slices"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Vector is some values of one column. Each has a word and a tag. For a textual or a Special value,
// the word is a reference to bytes in Data, and many words may hold the same one:
//
//	Words  [0:3] [0:3] 0       [3:6]
//	Tags   Plain Plain Missing Plain      'web', 'web', NULL, 'app'
//	Data   webapp
//
// So two values with the same tag and word are identical, which lets a loop do its work once for
// a run of them. The word of a NULL means nothing.
type Vector struct {
	Words []int64
	Tags  []sqltype.Tag
	Data  []byte
	// Tagged has a bit for each tag that any value may have. If it is Plain, a loop can ignore Tags.
	// Whoever writes a tag must add it here.
	Tagged sqltype.Tag
	// Textual tells that Plain words are references too.
	Textual bool

	// own is the vector's own Data while it has borrowed another's.
	own      []byte
	borrowed bool
}

// Reset makes room for size values, all tagged Plain, whose words the caller then sets. It reuses the memory.
func (v *Vector) Reset(size int, textual bool) {
	if v.borrowed {
		v.Data, v.own, v.borrowed = v.own, nil, false
	}
	if v.Tagged != sqltype.Plain {
		clear(v.Tags)
	}
	v.Words, v.Tags = slices.Grow(v.Words[:0], size)[:size], slices.Grow(v.Tags[:0], size)[:size]
	v.Data, v.Tagged, v.Textual = v.Data[:0], sqltype.Plain, textual
}

// Borrow makes the words refer to bytes that belong to another, until the next Reset. Setting a
// textual value after that would copy them all.
func (v *Vector) Borrow(data []byte) {
	if !v.borrowed {
		v.own, v.borrowed = v.Data, true
	}
	v.Data = slices.Clip(data)
}

// Reference is the word for Data[start:end].
func Reference(start, end int) int64 { return int64(start)<<32 | int64(end-start) }

// Bytes follows a reference.
func (v *Vector) Bytes(reference int64) []byte {
	start := uint64(reference) >> 32
	return v.Data[start : start+uint64(uint32(reference))]
}

// Text follows a reference. The string lasts until the vector is reset.
func (v *Vector) Text(reference int64) string {
	bytes := v.Bytes(reference)
	return unsafe.String(unsafe.SliceData(bytes), len(bytes))
}

// refers tells whether the word of a value with this tag is a reference.
func (v *Vector) refers(tag sqltype.Tag) bool {
	return tag == sqltype.Special || v.Textual && tag == sqltype.Plain
}

// Value returns one value, whose Text lasts until the vector is reset.
func (v *Vector) Value(row int32) sqltype.Value {
	switch tag := v.Tags[row]; {
	case tag == sqltype.Missing:
		return sqltype.NullValue
	case v.refers(tag):
		return sqltype.Value{Tag: tag, Text: v.Text(v.Words[row])}
	}
	return sqltype.Value{Word: v.Words[row]}
}

// IsNull tells whether a value is NULL.
func (v *Vector) IsNull(row int32) bool { return v.Tags[row] == sqltype.Missing }

// SetNull makes a value NULL.
func (v *Vector) SetNull(row int32) {
	v.Tags[row] = sqltype.Missing
	v.Tagged |= sqltype.Missing
}

// Set stores a copy of a value.
func (v *Vector) Set(row int32, value sqltype.Value) {
	if v.refers(value.Tag) {
		value.Word = Reference(len(v.Data), len(v.Data)+len(value.Text))
		v.Data = append(v.Data, value.Text...)
	}
	v.Words[row], v.Tags[row] = value.Word, value.Tag
	v.Tagged |= value.Tag
}

// SetAppended makes a textual value of the bytes that have just been appended to Data, as in
// v.SetAppended(row, strconv.AppendInt(v.Data, n, 10)).
func (v *Vector) SetAppended(row int32, longer []byte) {
	v.Words[row], v.Data = Reference(len(v.Data), len(longer)), longer
}

// Fill stores one copy of a value for many rows.
func (v *Vector) Fill(rows []int32, value sqltype.Value) {
	if len(rows) == 0 {
		return
	}
	v.Set(rows[0], value)
	word := v.Words[rows[0]]
	for _, row := range rows {
		v.Words[row], v.Tags[row] = word, value.Tag
	}
}

// Gather sets each of the rows to the value of from at indexes[row], or to NULL if that is
// negative. It borrows from's Data.
func (v *Vector) Gather(from *Vector, indexes, rows []int32) {
	v.Reset(len(indexes), from.Textual)
	v.Borrow(from.Data)
	for _, row := range rows {
		if at := indexes[row]; at >= 0 {
			v.Words[row] = from.Words[at]
		} else {
			v.SetNull(row)
		}
	}
	if from.Tagged == sqltype.Plain {
		return
	}
	v.Tagged |= from.Tagged
	for _, row := range rows {
		if at := indexes[row]; at >= 0 {
			v.Tags[row] = from.Tags[at]
		}
	}
}

// Identical tells whether two rows have the same tag and word in each of the columns.
func Identical(columns []*Vector, a, b int32) bool {
	for _, v := range columns {
		if v.Words[a] != v.Words[b] || v.Tags[a] != v.Tags[b] {
			return false
		}
	}
	return true
}

// Slice is a view of the values from start up to end. It is only for reading.
func (v *Vector) Slice(start, end int) Vector {
	return Vector{Words: v.Words[start:end], Tags: v.Tags[start:end], Data: v.Data, Tagged: v.Tagged, Textual: v.Textual}
}

// Append adds copies of some of from's values, in the order given. The word of a NULL becomes 0.
func (v *Vector) Append(from *Vector, rows []int32) {
	start := len(v.Words)
	v.Words, v.Tags = grown(v.Words, len(rows)), grown(v.Tags, len(rows))
	v.Textual = v.Textual || from.Textual
	words, tags := v.Words[start:], v.Tags[start:]
	gatherWords(words, from.Words, rows)
	tagged := sqltype.Plain
	if from.Tagged != sqltype.Plain {
		for i, row := range rows {
			tags[i] = from.Tags[row]
			tagged |= tags[i]
			if tags[i] == sqltype.Missing {
				words[i] = 0
			}
		}
	}
	v.Tagged |= tagged
	if from.Textual || tagged&sqltype.Special != 0 {
		v.copyReferred(from, words, tags)
	}
}

// gatherWords is a function of its own so that all that it uses stays in registers.
//
//go:noinline
func gatherWords(words, from []int64, rows []int32) {
	words = words[:len(rows)]
	for i, row := range rows {
		words[i] = from[row]
	}
}

// copyReferred copies the bytes that the words refer to, once for each run of equal words.
func (v *Vector) copyReferred(from *Vector, words []int64, tags []sqltype.Tag) {
	original, copied := int64(0), int64(0)
	for i, word := range words {
		if !v.refers(tags[i]) {
			continue
		}
		if word != original {
			bytes, start := from.Bytes(word), len(v.Data)
			v.Data = grown(v.Data, len(bytes))
			copy(v.Data[start:], bytes)
			original, copied = word, Reference(start, len(v.Data))
		}
		words[i] = copied
	}
}

// AppendSpecial adds a copy of one Special value, such as a long key.
func (v *Vector) AppendSpecial(bytes []byte) {
	start := len(v.Data)
	v.Words, v.Tags, v.Data = grown(v.Words, 1), grown(v.Tags, 1), grown(v.Data, len(bytes))
	copy(v.Data[start:], bytes)
	v.Words[len(v.Words)-1], v.Tags[len(v.Tags)-1] = Reference(start, len(v.Data)), sqltype.Special
	v.Tagged |= sqltype.Special
}

// Grow makes room for so many more values. It takes them to be like those so far, but to have at most so many bytes of text.
func (v *Vector) Grow(more int, mostBytes int64) {
	expected := int64(len(v.Data)+len(v.Data)/8) * int64(more) / int64(max(len(v.Words), 1))
	v.Data = slices.Grow(v.Data, int(min(expected, mostBytes)))
	v.Words, v.Tags = slices.Grow(v.Words, more), slices.Grow(v.Tags, more)
}

// AppendValue adds a copy of one value.
func (v *Vector) AppendValue(value sqltype.Value) {
	v.Words, v.Tags = grown(v.Words, 1), grown(v.Tags, 1)
	v.Set(int32(len(v.Words)-1), value)
}

// grown lengthens a slice. It doubles the capacity when it must, where append would add only a quarter.
func grown[T any](s []T, more int) []T {
	if len(s)+more > cap(s) {
		s = slices.Grow(s, max(more, len(s)))
	}
	return s[:len(s)+more]
}

// Size is the number of bytes that the values take.
func (v *Vector) Size() int64 {
	if v.borrowed {
		return int64(9 * len(v.Words))
	}
	return int64(9*len(v.Words) + len(v.Data))
}

// Capacity is the number of bytes that the vector has allocated.
func (v *Vector) Capacity() int64 {
	if v.borrowed {
		return int64(9*cap(v.Words) + cap(v.own))
	}
	return int64(9*cap(v.Words) + cap(v.Data))
}
