package vector

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// An encoded batch is one run of bytes, for keeping in memory or in a temporary file. It never
// outlives the process. Each column can be decoded alone:
//
//	rows(4) columns(4) offset(4)...
//	for each column: textual(1) tagged(1) width(1) shift(1) least(8) data length(4)  words  tags  data
//	8 bytes of padding, so that any word can be read as 8 bytes
//
// A word is stored as (word - least) >> shift, in as few bytes as the largest needs. Tags are left
// out if all are Plain.
const (
	batchHeader  = 8
	columnHeader = 16
	padding      = 8
)

// Encoder encodes batches. The zero Encoder is ready.
type Encoder struct{ gathered Vector }

// Append appends the encoding of some rows of the columns, in the order given. There must be at least one.
func (e *Encoder) Append(dst []byte, columns []*Vector, rows []int32) []byte {
	start := len(dst)
	dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(dst, uint32(len(rows))), uint32(len(columns)))
	dst = grown(dst, 4*len(columns))
	for i, column := range columns {
		binary.LittleEndian.PutUint32(dst[start+batchHeader+4*i:], uint32(len(dst)-start))
		e.gathered.Reset(0, false)
		e.gathered.Append(column, rows)
		dst = appendColumn(dst, &e.gathered)
	}
	return grown(dst, padding)
}

func appendColumn(dst []byte, v *Vector) []byte {
	least, most, differing := spread(v.Words)
	shift := uint(bits.TrailingZeros64(uint64(differing))) & 63
	width := (bits.Len64(uint64(most-least)>>shift) + 7) / 8

	dst = append(dst, byte(sqltype.BoolValue(v.Textual).Word), byte(v.Tagged), byte(width), byte(shift))
	dst = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, uint64(least)), uint32(len(v.Data)))
	at := len(dst)
	dst = grown(dst, width*len(v.Words)+padding)
	if width > 0 {
		pack(dst[at:], v.Words, least, shift, width)
	}
	if dst = dst[:at+width*len(v.Words)]; v.Tagged != sqltype.Plain {
		dst = append(dst, tagBytes(v.Tags)...)
	}
	return append(dst, v.Data...)
}

// The loops over words are functions of their own, so that all that they use stays in registers.

// spread gives the least and the greatest word, and the bits in which any two differ.
//
//go:noinline
func spread(words []int64) (least, most, differing int64) {
	first := words[0]
	least, most = first, first
	for _, word := range words {
		least, most, differing = min(least, word), max(most, word), differing|(word^first)
	}
	return least, most, differing
}

//go:noinline
func pack(dst []byte, words []int64, least int64, shift uint, width int) {
	at := 0
	for _, word := range words {
		binary.LittleEndian.PutUint64(dst[at:at+8:at+8], uint64(word-least)>>(shift&63))
		at += width
	}
}

//go:noinline
func unpack(words []int64, packed []byte, least int64, shift uint, width int) {
	mask, at := uint64(1)<<(8*width)-1, 0
	for i := range words {
		words[i] = least + int64(binary.LittleEndian.Uint64(packed[at:at+8:at+8])&mask<<(shift&63))
		at += width
	}
}

func tagBytes(tags []sqltype.Tag) []byte {
	return unsafe.Slice((*byte)(unsafe.SliceData(tags)), len(tags))
}

// Fitting is how many of the rows, from the first, make a batch with about limit bytes of text. It is at least 1.
func Fitting(columns []*Vector, rows []int32, limit int) int {
	return fitting(columns, rows, limit, limit)
}

// FittingCopies is Fitting for a caller that copies a value for each row that refers to it. It has to
// look at the rows more often, since a column with little data can still make many copies.
func FittingCopies(columns []*Vector, rows []int32, limit int) int {
	return fitting(columns, rows, limit, limit/BatchRows)
}

// fitting does not count the columns that have no more than their share of negligible bytes.
func fitting(columns []*Vector, rows []int32, limit, negligible int) int {
	rows = rows[:min(len(rows), BatchRows)]
	long := make([]*Vector, 0, 8)
	for _, column := range columns {
		if len(column.Data) > negligible/len(columns) {
			long = append(long, column)
		}
	}
	for i := 0; i < len(rows) && len(long) > 0; i++ {
		for _, column := range long {
			if column.refers(column.Tags[rows[i]]) {
				limit -= int(uint32(column.Words[rows[i]]))
			}
		}
		if limit <= 0 {
			return i + 1
		}
	}
	return len(rows)
}

// Decoder decodes batches, one at a time. The zero Decoder is ready, and must not be copied after use.
type Decoder struct {
	batch   Batch
	encoded []byte
	columns []Vector
}

// Decode returns a batch that borrows the bytes, and lasts until the next call. Whatever is
// selected when a column is loaded, all its rows are valid.
func (d *Decoder) Decode(encoded []byte) *Batch {
	if d.batch.Load == nil {
		d.batch.Load = d.load
	}
	columns := int(binary.LittleEndian.Uint32(encoded[4:]))
	d.encoded, d.columns = encoded, slices.Grow(d.columns[:0], columns)[:columns]
	d.batch.Reset(int(binary.LittleEndian.Uint32(encoded)))
	d.batch.Ranks = nil
	return &d.batch
}

func (d *Decoder) load(column int, _ []int32) (*Vector, error) { return d.Column(column), nil }

// Column decodes a column of the current batch. Unlike Batch.Column, it does so at each call, and cannot fail.
func (d *Decoder) Column(column int) *Vector {
	v, b := &d.columns[column], d.encoded[binary.LittleEndian.Uint32(d.encoded[batchHeader+4*column:]):]
	v.Reset(d.batch.Size, b[0] != 0)
	v.Tagged = sqltype.Tag(b[1])
	width, shift := int(b[2]), b[3]&63
	least, dataLength := int64(binary.LittleEndian.Uint64(b[4:])), int(binary.LittleEndian.Uint32(b[12:]))
	unpack(v.Words, b[columnHeader:], least, uint(shift), width)
	at := columnHeader + width*len(v.Words)
	if v.Tagged != sqltype.Plain {
		at += copy(tagBytes(v.Tags), b[at:])
	}
	v.Borrow(b[at : at+dataLength])
	return v
}
