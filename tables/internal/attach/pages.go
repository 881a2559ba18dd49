package attach

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// pageCheck goes through a Parquet file's pages before parquet-go does, which
// allocates whatever a page asks for and prints some complaints to standard error.
type pageCheck struct {
	// stored, unpacked and values are totals over the pages so far.
	stored, unpacked, values int64
	content                  []byte
	zstd                     *zstd.Decoder
	// own is the memory that checking a page takes, and group what parquet-go will take for a row group.
	own, group scratch
	column     columnSizes
}

// columnSizes describes one column of a row group, by the pages so far.
type columnSizes struct {
	// bytes is what the pages unpack to, and values how many they hold.
	bytes, values int
	// fullestPage and longestRow count values. row counts those of the row that is not yet whole.
	fullestPage, longestRow, row int
}

// memory is the most that parquet-go holds for the column: the pages that a batch of rows refers
// to, one page decoded, and the batch's values.
func (s columnSizes) memory() int {
	const readBuffer, decodedCost, valueCost = 8 << 10, 16, 80
	return readBuffer + s.bytes + s.fullestPage*decodedCost + min(s.values, rowsAtOnce*max(s.longestRow, 1))*valueCost
}

// addRows takes a page's repetition levels, in which 0 starts a row.
func (s *columnSizes) addRows(levels []byte) {
	for _, level := range levels {
		if s.row++; level == 0 {
			s.row = 1
		}
		s.longestRow = max(s.longestRow, s.row)
	}
}

func newPageCheck(m *meter) (*pageCheck, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBytes), zstd.WithDecodeAllCapLimit(true))
	return &pageCheck{zstd: decoder, own: scratch{meter: m}, group: scratch{meter: m}}, err
}

// checkPages bounds what a file unpacks to by its page headers, holds each page to its header, and
// reserves the memory that parquet-go will take.
func checkPages(m *meter, data []byte, file *parquet.File) error {
	check, err := newPageCheck(m)
	if err != nil {
		return err
	}
	defer check.zstd.Close()
	defer check.own.release()
	leaves := leavesOf(file.Root())
	for _, group := range file.Metadata().RowGroups {
		check.group.reset()
		for i, chunk := range group.Columns {
			if i >= len(leaves) {
				return damaged("Parquet", errors.New("it has more columns than its schema"))
			}
			if err := check.chunk(data, &chunk.MetaData, leaves[i]); errors.Is(err, errTooLarge) {
				return err
			} else if err != nil {
				return damaged("Parquet", err)
			}
		}
	}
	return nil
}

func leavesOf(c *parquet.Column) (leaves []*parquet.Column) {
	if c.Leaf() {
		return []*parquet.Column{c}
	}
	for _, child := range c.Columns() {
		leaves = append(leaves, leavesOf(child)...)
	}
	return leaves
}

func (c *pageCheck) chunk(data []byte, chunk *format.ColumnMetaData, leaf *parquet.Column) error {
	start, length := chunk.DataPageOffset, chunk.TotalCompressedSize
	if chunk.DictionaryPageOffset != 0 {
		start = chunk.DictionaryPageOffset
	}
	if start < 0 || length < 0 || length > int64(len(data))-start {
		return errors.New("a column lies outside the file")
	}
	// Columns that overlap could otherwise make this walk quadratic.
	if c.stored += length; c.stored > int64(len(data)) {
		return errors.New("columns overlap")
	}
	c.column = columnSizes{}
	for rest := data[start : start+length]; len(rest) > 0; {
		var page format.PageHeader
		c.own.reset()
		length, err := walkThrift(rest, &c.own)
		if err == nil {
			err = thrift.Unmarshal(new(thrift.CompactProtocol), rest[:length], &page)
		}
		if err != nil {
			return err
		}
		rest = rest[length:]
		if page.CompressedPageSize < 0 || int(page.CompressedPageSize) > len(rest) || page.UncompressedPageSize < 0 {
			return errors.New("a page lies outside its column")
		}
		c.unpacked += int64(page.UncompressedPageSize)
		values := int(max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues, 0))
		c.values += int64(values)
		if c.unpacked > maxBytes || max(c.values, int64(page.DictionaryPageHeader.V.NumValues))*cellCost > maxBytes {
			return errTooLarge
		}
		c.column.bytes += int(page.UncompressedPageSize) + int(max(page.DictionaryPageHeader.V.NumValues, 0))*cellCost
		c.column.values, c.column.fullestPage = c.column.values+values, max(c.column.fullestPage, values)
		const checkedValueCost = 8
		if err := c.own.grow(int(page.UncompressedPageSize) + values*checkedValueCost); err != nil {
			return err
		}
		if err := c.page(&page, rest[:page.CompressedPageSize], leaf); err != nil {
			return err
		}
		rest = rest[page.CompressedPageSize:]
	}
	return c.group.grow(c.column.memory())
}

// page reads a page's body. Its parts are
//
//	version 1:   packed{ length(4) repetition levels, length(4) definition levels, values }
//	version 2:   repetition levels, definition levels, packed{ values }
//	dictionary:  packed{ values }
func (c *pageCheck) page(header *format.PageHeader, body []byte, leaf *parquet.Column) (err error) {
	codec, size := leaf.Compression().CompressionCodec(), int(header.UncompressedPageSize)
	highest := [2]int{leaf.MaxRepetitionLevel(), leaf.MaxDefinitionLevel()}
	var levels [2][]byte
	var count int32
	var encoding format.Encoding
	switch v1, v2 := &header.DataPageHeader.V, &header.DataPageHeaderV2.V; header.Type {
	case format.DataPage:
		count, encoding = v1.NumValues, v1.Encoding
		body, err = c.unpack(codec, body, size)
		for i := range levels {
			if highest[i] > 0 && err == nil {
				levels[i], body, err = cutCounted(body)
			}
		}
	case format.DataPageV2:
		count, encoding = v2.NumValues, v2.Encoding
		for i, length := range []int{int(v2.RepetitionLevelsByteLength), int(v2.DefinitionLevelsByteLength)} {
			if length < 0 || length > min(len(body), size) {
				return errPageSize
			}
			levels[i], body, size = body[:length], body[length:], size-length
		}
		if !v2.IsCompressed.Valid || v2.IsCompressed.V {
			body, err = c.unpack(codec, body, size)
		}
	default:
		_, err = c.unpack(codec, body, size)
		return err
	}
	repetitions, badRepetitions := decodeLevels(levels[0], int(count), highest[0])
	definitions, badDefinitions := decodeLevels(levels[1], int(count), highest[1])
	if err := cmp.Or(err, badRepetitions, badDefinitions); err != nil {
		return err
	}
	c.column.addRows(repetitions)
	// The values that are not NULL are those with the highest definition level.
	present := int(count) - len(definitions) + bytes.Count(definitions, []byte{byte(highest[1])})
	if header.Type == format.DataPageV2 && present != int(count-header.DataPageHeaderV2.V.NumNulls) {
		return errPageSize
	}
	if err := checkValues(body, present, encoding, leaf.Type().Kind()); err != nil || encoding != format.DeltaByteArray {
		return err
	}
	shared, err := sharedPrefixes(body)
	c.column.bytes += shared
	if c.unpacked += int64(shared); c.unpacked > maxBytes {
		return errTooLarge
	}
	return err
}

// unpack gives at most size bytes, which hold until its next call.
func (c *pageCheck) unpack(codec format.CompressionCodec, packed []byte, size int) ([]byte, error) {
	if codec == format.Uncompressed || len(packed) == 0 {
		return packed, nil
	}
	if cap(c.content) < size {
		c.content = make([]byte, size)
	}
	room := c.content[:size:size]
	var stream io.Reader
	switch codec {
	case format.Snappy:
		if n, err := snappy.DecodedLen(packed); err != nil || n > size {
			return nil, errPageSize
		}
		return snappy.Decode(room, packed)
	case format.Lz4Raw:
		n, err := lz4.UncompressBlock(packed, room)
		return room[:n], err
	case format.Zstd:
		return c.zstd.DecodeAll(packed, room[:0])
	case format.Brotli:
		stream = brotli.NewReader(bytes.NewReader(packed))
	case format.Gzip:
		var err error
		if stream, err = gzip.NewReader(bytes.NewReader(packed)); err != nil {
			return nil, err
		}
	default:
		return nil, fmt.Errorf("%s compression is not supported", codec)
	}
	if _, err := io.ReadFull(stream, room); err != nil {
		return nil, err
	}
	if more, err := io.CopyN(io.Discard, stream, 1); more > 0 || !errors.Is(err, io.EOF) {
		return nil, errPageSize
	}
	return room, nil
}
