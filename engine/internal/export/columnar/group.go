package columnar

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math"
	"slices"

	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Encoder makes row groups, on one goroutine. The zero Encoder is ready.
type Encoder struct {
	page, values, compressed []byte
	days                     []int32
	header                   bytes.Buffer
	protocol                 thrift.CompactProtocol
	thrift                   *thrift.Encoder
	// err is the first fault, which fails every later Finish.
	err error
}

// Group is a row group in the making. Give all its columns the same number of rows.
type Group struct {
	Columns []Column
	encoder *Encoder
}

// Encoded is a finished row group.
type Encoded struct {
	Data   []byte
	rows   int64
	chunks []chunk
}

// NewGroup keeps fields.
func (e *Encoder) NewGroup(fields []Field) *Group {
	g := &Group{make([]Column, len(fields)), e}
	for i := range fields {
		g.Columns[i] = Column{field: &fields[i], encoder: e, chunk: chunk{min: math.MaxInt64, max: math.MinInt64}}
	}
	return g
}

// Held is about how much memory the group takes.
func (g *Group) Held() (size int) {
	for i := range g.Columns {
		size += g.Columns[i].held()
	}
	return size
}

// Finish ends a group of so many rows, which cannot be used again.
func (g *Group) Finish(rows int64) (Encoded, error) {
	done := Encoded{rows: rows, chunks: make([]chunk, len(g.Columns))}
	parts := make([][]byte, 0, 2*len(g.Columns))
	for i := range g.Columns {
		c := &g.Columns[i]
		g.encoder.endPage(c)
		if d := c.dictionary; d != nil {
			header := format.DictionaryPageHeader{NumValues: int32(d.entries()), Encoding: format.Plain}
			page := g.encoder.appendPage(nil, c, d.plain, &format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)})
			parts, c.dictionarySize = append(parts, page), int64(len(page))
		}
		c.size = c.dictionarySize + int64(len(c.pages))
		parts, done.chunks[i] = append(parts, c.pages), c.chunk
	}
	done.Data, g.Columns = bytes.Join(parts, nil), nil
	return done, g.encoder.err
}

func (e *Encoder) endPage(c *Column) {
	if c.count == 0 {
		return
	}
	e.page = appendPlain(e.page[:0], c.levels.take(levelWidth))
	header := format.DataPageHeader{
		NumValues: int32(c.count), Encoding: format.Plain, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
	}
	switch {
	case c.dictionary != nil:
		header.Encoding = format.RLEDictionary
		e.page = append(append(e.page, 8*indexWidth), c.dictionary.indexes.take(indexWidth)...)
	case len(c.ints) > 0:
		header.Encoding = format.DeltaBinaryPacked
		c.min, c.max = min(c.min, slices.Min(c.ints)), max(c.max, slices.Max(c.ints))
		e.page = append(e.page, e.deltas(c)...)
	default:
		e.page = append(e.page, c.bytes...)
	}
	c.pages = e.appendPage(c.pages, c, e.page, &format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)})
	c.count, c.ints, c.bytes = 0, c.ints[:0], c.bytes[:0]
}

func (e *Encoder) deltas(c *Column) []byte {
	var encoding delta.BinaryPackedEncoding
	var err error
	if c.field.Type == Date {
		e.days = e.days[:0]
		for _, day := range c.ints {
			e.days = append(e.days, int32(day))
		}
		e.values, err = encoding.EncodeInt32(e.values, e.days)
	} else {
		e.values, err = encoding.EncodeInt64(e.values, c.ints)
	}
	e.err = cmp.Or(e.err, err)
	return e.values
}

func (e *Encoder) appendPage(dst []byte, c *Column, page []byte, header *format.PageHeader) []byte {
	bound := s2.MaxEncodedLen(len(page))
	if bound < 0 || bound > math.MaxInt32 {
		e.err = cmp.Or(e.err, fmt.Errorf("a value of %s is larger than the 2 GB that Parquet allows", c.field.Name))
		return dst
	}
	e.compressed = s2.EncodeSnappy(slices.Grow(e.compressed[:0], bound)[:bound], page)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(e.compressed))
	header.CRC = int32(crc32.ChecksumIEEE(e.compressed))
	if e.header.Reset(); e.thrift == nil {
		e.thrift = thrift.NewEncoder(e.protocol.NewWriter(&e.header))
	}
	e.err = cmp.Or(e.err, e.thrift.Encode(header))
	c.inflated += int64(e.header.Len() + len(page))
	return append(append(dst, e.header.Bytes()...), e.compressed...)
}

// statistics has bounds only for the types that are held as signed integers.
func (c *chunk) statistics(t Type) format.Statistics {
	s := format.Statistics{NullCount: c.nulls}
	if c.min <= c.max && (t != Uint || c.min >= 0) {
		s.MinValue, s.MaxValue = binary.LittleEndian.AppendUint64(nil, uint64(c.min)), binary.LittleEndian.AppendUint64(nil, uint64(c.max))
		if t == Date {
			s.MinValue, s.MaxValue = s.MinValue[:4], s.MaxValue[:4]
		}
	}
	return s
}
