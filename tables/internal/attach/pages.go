package attach

import (
	"bufio"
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
}

func newPageCheck() (*pageCheck, error) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBytes), zstd.WithDecodeAllCapLimit(true))
	return &pageCheck{zstd: decoder}, err
}

// checkPages bounds what a file unpacks to by its page headers, and holds each page to its header.
func checkPages(data []byte, file *parquet.File) error {
	check, err := newPageCheck()
	if err != nil {
		return err
	}
	defer check.zstd.Close()
	leaves := leavesOf(file.Root())
	for _, group := range file.Metadata().RowGroups {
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
	for rest := data[start : start+length]; len(rest) > 0; {
		var page format.PageHeader
		unread := bytes.NewReader(rest)
		buffered := bufio.NewReaderSize(unread, 256)
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(buffered)).Decode(&page); err != nil {
			return err
		}
		rest = rest[len(rest)-unread.Len()-buffered.Buffered():]
		if page.CompressedPageSize < 0 || int(page.CompressedPageSize) > len(rest) || page.UncompressedPageSize < 0 {
			return errors.New("a page lies outside its column")
		}
		c.unpacked += int64(page.UncompressedPageSize)
		c.values += int64(max(page.DataPageHeader.V.NumValues, page.DataPageHeaderV2.V.NumValues, 0))
		if c.unpacked > maxBytes || max(c.values, int64(page.DictionaryPageHeader.V.NumValues))*cellCost > maxBytes {
			return errTooLarge
		}
		if err := c.page(&page, rest[:page.CompressedPageSize], leaf); err != nil {
			return err
		}
		rest = rest[page.CompressedPageSize:]
	}
	return nil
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
	_, repetitions := countDeepest(levels[0], int(count), highest[0])
	present, definitions := countDeepest(levels[1], int(count), highest[1])
	if err := cmp.Or(err, repetitions, definitions); err != nil {
		return err
	}
	if header.Type == format.DataPageV2 && present != int(count-header.DataPageHeaderV2.V.NumNulls) {
		return errPageSize
	}
	return checkValues(body, present, encoding, leaf.Type().Kind())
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
