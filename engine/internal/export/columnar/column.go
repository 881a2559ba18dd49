package columnar

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// A page ends when it has this many integers, or bytes.
const (
	pageInts  = 16 << 10
	pageBytes = 256 << 10
)

// Column gathers one column of a row group, and compresses it page by page.
type Column struct {
	field   *Field
	encoder *Encoder
	// pages are the finished ones.
	pages []byte
	chunk

	// The open page has count rows. Of their values it has ints, bytes or indexes.
	count      int
	levels     runs
	ints       []int64
	bytes      []byte
	dictionary *dictionary
}

// chunk is what a file's footer says of a column in a row group.
type chunk struct {
	size, inflated, dictionarySize, nulls int64
	min, max                              int64
}

// runs is the run-length half of Parquet's hybrid encoding:
//
//	( varint(length << 1) value(width) )...
type runs struct {
	done          []byte
	value, length uint32
}

// The widths, in bytes, of a definition level and of a dictionary's index.
const (
	levelWidth = 1
	indexWidth = 3
)

func (r *runs) add(value uint32, n, width int) {
	if value != r.value {
		r.end(width)
		r.value = value
	}
	r.length += uint32(n)
}

func (r *runs) end(width int) {
	if r.length > 0 {
		r.done = binary.LittleEndian.AppendUint32(binary.AppendUvarint(r.done, uint64(r.length)<<1), r.value)
		r.done, r.length = r.done[:len(r.done)-4+width], 0
	}
}

// take returns all runs, in bytes that last until the next add.
func (r *runs) take(width int) []byte {
	r.end(width)
	all := r.done
	r.done = r.done[:0]
	return all
}

type dictionary struct {
	// plain has the entries in order. numbers is nil while there is only one.
	plain   []byte
	numbers map[string]uint32
	last    string
	indexes runs
}

func (d *dictionary) entries() int { return max(1, len(d.numbers)) }

func appendPlain[B []byte | string](dst []byte, value B) []byte {
	return append(binary.LittleEndian.AppendUint32(dst, uint32(len(value))), value...)
}

func (c *Column) present(n int) {
	c.count += n
	c.levels.add(1, n, levelWidth)
}

// Null adds n nulls.
func (c *Column) Null(n int) {
	c.count += n
	c.nulls += int64(n)
	c.levels.add(0, n, levelWidth)
}

// Int adds an integer.
func (c *Column) Int(value int64) {
	c.present(1)
	if c.ints = append(c.ints, value); len(c.ints) >= pageInts {
		c.encoder.endPage(c)
	}
}

// Ints adds an integer n times.
func (c *Column) Ints(value int64, n int) {
	c.present(n)
	start := len(c.ints)
	c.ints = slices.Grow(c.ints, n)[:start+n]
	for i := range c.ints[start:] {
		c.ints[start+i] = value
	}
	if len(c.ints) >= pageInts {
		c.encoder.endPage(c)
	}
}

// Micros adds a time, in microseconds since 1970. For a Date that is a midnight.
func (c *Column) Micros(micros int64) {
	if c.field.Type == Date {
		micros /= 86400e6
	}
	c.Int(micros)
}

// Decimal adds a number without its point, given by a magnitude of 128 bits and its sign.
func (c *Column) Decimal(high, low uint64, negative bool) {
	if negative {
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high, _ = bits.Sub64(0, high, borrow)
	}
	if c.field.Type == Decimal {
		c.Int(int64(low))
	} else {
		c.added(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(c.bytes, high), low))
	}
}

// Float adds a floating-point number.
func (c *Column) Float(value float64) {
	if c.field.Type == Float {
		c.added(binary.LittleEndian.AppendUint32(c.bytes, math.Float32bits(float32(value))))
	} else {
		c.added(binary.LittleEndian.AppendUint64(c.bytes, math.Float64bits(value)))
	}
}

// Bytes adds a copy of a value.
func (c *Column) Bytes(value []byte) { c.added(appendPlain(c.bytes, value)) }

// added takes the page's bytes with one more value.
func (c *Column) added(longer []byte) {
	c.present(1)
	if c.bytes = longer; len(c.bytes) >= pageBytes {
		c.encoder.endPage(c)
	}
}

// Repeat adds a copy of text n times, through a dictionary. A row group takes up to 2^24 distinct texts.
func (c *Column) Repeat(text string, n int) {
	c.present(n)
	d := c.dictionary
	if d == nil {
		d = &dictionary{plain: appendPlain(nil, c.valid(text)), last: strings.Clone(text)}
		c.dictionary = d
	}
	number := d.indexes.value
	if text != d.last {
		if d.numbers == nil {
			d.numbers = map[string]uint32{d.last: 0}
		}
		text = strings.Clone(text)
		var known bool
		if number, known = d.numbers[text]; !known {
			number = uint32(len(d.numbers))
			d.numbers[text], d.plain = number, appendPlain(d.plain, c.valid(text))
		}
		d.last = text
	}
	d.indexes.add(number, n, indexWidth)
}

// valid mends text that is not UTF-8, for which readers would refuse the file.
func (c *Column) valid(value string) string {
	if c.field.Type == Bytes {
		return value
	}
	return strings.ToValidUTF8(value, "\uFFFD")
}

// held is about how much memory the column takes.
func (c *Column) held() int {
	const own, entry = 200, 80
	size := own + cap(c.pages) + cap(c.levels.done) + 8*cap(c.ints) + cap(c.bytes)
	if d := c.dictionary; d != nil {
		size += 2*cap(d.plain) + entry*d.entries() + cap(d.indexes.done)
	}
	return size
}
