package attach

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Pages are read here, and only their encodings are left to parquet-go. Its own reader allocates
// whatever a page asks for, prints some complaints to standard error, and unpacks pages that no row needs.

// pageSource is what the columns of one worker share.
type pageSource struct {
	file  contentReader
	meter meter
	zstd  *zstd.Decoder
	// headerBytes is the room in which a page's header is read, and headerMemory is for decoding it.
	headerBytes  []byte
	headerMemory scratch
}

func (s *pageSource) close() {
	s.file.close()
	if s.meter.reservation.Release(); s.zstd != nil {
		s.zstd.Close()
	}
}

// page is a page that has been found, but perhaps not read.
type page struct {
	format.PageHeader
	// offset is that of its body. It is 0 if there is no page.
	offset int64
}

// pages reads the chunks of one leaf, and holds one page at a time.
type pages struct {
	shared *pageSource
	leaf   *field
	// rest is what is left of the chunk.
	rest chunk

	current page
	// count is the number of values in the page, NULLs too, and at the place of the next.
	count, at int
	// Once the page is decoded, present is the number of its values that are not NULL, and taken belongs to take.
	decoded                  bool
	present, taken           int
	repetitions, definitions []byte
	// A page that is coded has indexes into the dictionary in place of values.
	coded   bool
	indexes []int32
	values  values

	// entries is the dictionary's page. Its offset is 0 again once it is decoded.
	entries    page
	dictionary values
}

func newPages(shared *pageSource) *pages {
	shared.headerMemory.meter = &shared.meter
	return &pages{shared: shared, values: values{memory: scratch{meter: &shared.meter}}, dictionary: values{memory: scratch{meter: &shared.meter}}}
}

func (p *pages) begin(leaf *field, c chunk) {
	p.leaf, p.rest, p.count, p.at, p.entries, p.dictionary.words = leaf, c, 0, 0, page{}, p.dictionary.words[:0]
}

// next finds the next page with values, and reads only its header. At the end of the chunk, count is 0.
func (p *pages) next() error {
	for p.count, p.at, p.taken, p.decoded = 0, 0, 0, false; p.count == 0 && p.rest.size > 0; {
		if err := p.readHeader(); err != nil {
			return damaged("Parquet", err)
		}
		switch p.current.Type {
		case format.DictionaryPage:
			p.entries = p.current
		case format.DataPage:
			p.count = int(p.current.DataPageHeader.V.NumValues)
		case format.DataPageV2:
			p.count = int(p.current.DataPageHeaderV2.V.NumValues)
		}
	}
	if p.count < 0 || int64(p.count) > p.rest.values {
		return damaged("Parquet", errPageSize)
	}
	return nil
}

func (p *pages) readHeader() (err error) {
	// A header does not tell its length. Most are short, but one may hold whole values as statistics.
	const usual, longest = 512, 16 << 20
	s := p.shared
	var length int
	for size := int64(usual); ; size *= 8 {
		if err := s.headerMemory.resize(int(min(size, p.rest.size))); err != nil {
			return err
		}
		if s.headerBytes, err = s.file.read(s.headerBytes, p.rest.offset, int(min(size, p.rest.size))); err != nil {
			return err
		}
		if length, err = walkThrift(s.headerBytes, &s.headerMemory); err == nil {
			break
		} else if size >= min(p.rest.size, longest) {
			return err
		}
	}
	p.current = page{offset: p.rest.offset + int64(length)}
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), s.headerBytes[:length], &p.current.PageHeader); err != nil {
		return err
	}
	size := int64(length) + int64(p.current.CompressedPageSize)
	if p.current.CompressedPageSize < 0 || size > p.rest.size || p.current.UncompressedPageSize < 0 {
		return errors.New("a page lies outside its column")
	}
	p.rest.offset, p.rest.size = p.rest.offset+size, p.rest.size-size
	return nil
}

// valueBytes estimates the length of the page's values from the headers alone.
func (p *pages) valueBytes() int {
	count := max(p.entries.DictionaryPageHeader.V.NumValues, 1)
	return max(int(p.current.UncompressedPageSize)/p.count, int(p.entries.UncompressedPageSize/count), 1)
}

// readBody first reserves the memory for decoding a page of count values.
func (p *pages) readBody(from *page, into *values, count int) (_ []byte, err error) {
	const valueCost = 20 // Two levels, an index or an offset, and a word, with room to spare.
	if err := into.memory.resize(int(from.CompressedPageSize) + 2*int(from.UncompressedPageSize) + count*valueCost); err != nil {
		return nil, err
	}
	if into.packed, err = p.shared.file.read(into.packed, from.offset, int(from.CompressedPageSize)); err != nil {
		return nil, err
	}
	if from.CRC != 0 && uint32(from.CRC) != crc32.ChecksumIEEE(into.packed) {
		return nil, errors.New("a page does not match its checksum")
	}
	return into.packed, nil
}

// decode reads the current page, unless it has. A page's parts are
//
//	version 1:   packed{ length(4) repetition levels, length(4) definition levels, values }
//	version 2:   repetition levels, definition levels, packed{ values }
//	dictionary:  packed{ values }
func (p *pages) decode() error {
	if p.decoded {
		return nil
	}
	body, encoding, err := p.decodeLevels()
	p.coded = encoding == format.RLEDictionary || encoding == format.PlainDictionary //nolint:staticcheck // Writers still use the old name.
	if err == nil && p.coded {
		err = p.decodeIndexes(body)
	} else if err == nil {
		err = p.values.decode(body, p.present, encoding, p.leaf.storage)
	}
	p.decoded = err == nil
	return damaged("Parquet", err)
}

// decodeLevels gives the rest of the page, unpacked.
func (p *pages) decodeLevels() (body []byte, _ format.Encoding, err error) {
	if body, err = p.readBody(&p.current, &p.values, p.count); err != nil {
		return nil, 0, err
	}
	v2, size, encoding := &p.current.DataPageHeaderV2.V, int(p.current.UncompressedPageSize), p.current.DataPageHeader.V.Encoding
	highest := [2]int{p.leaf.repetition, p.leaf.definition}
	var runs [2][]byte
	if p.current.Type == format.DataPage {
		body, err = p.shared.unpack(&p.values.unpacked, p.rest.codec, body, size)
		for i := range runs {
			if highest[i] > 0 && err == nil {
				runs[i], body, err = cutCounted(body)
			}
		}
	} else {
		for i, length := range []int{int(v2.RepetitionLevelsByteLength), int(v2.DefinitionLevelsByteLength)} {
			if length < 0 || length > min(len(body), size) {
				return nil, 0, errPageSize
			}
			runs[i], body, size = body[:length], body[length:], size-length
		}
		if encoding = v2.Encoding; !v2.IsCompressed.Valid || v2.IsCompressed.V {
			body, err = p.shared.unpack(&p.values.unpacked, p.rest.codec, body, size)
		}
	}
	var badRepetitions, badDefinitions error
	p.repetitions, badRepetitions = decodeLevels(p.repetitions, runs[0], p.count, highest[0])
	p.definitions, badDefinitions = decodeLevels(p.definitions, runs[1], p.count, highest[1])
	// The values that are not NULL are those with the highest definition level.
	p.present = p.count - len(p.definitions) + bytes.Count(p.definitions, []byte{byte(highest[1])})
	if p.current.Type == format.DataPageV2 && p.leaf.repetition == 0 && p.present != p.count-int(v2.NumNulls) {
		err = cmp.Or(err, errPageSize)
	}
	return body, encoding, cmp.Or(err, badRepetitions, badDefinitions)
}

func (p *pages) decodeIndexes(body []byte) (err error) {
	if from := &p.entries; from.offset != 0 {
		count := int(from.DictionaryPageHeader.V.NumValues)
		if count < 0 || count > 8*int(from.UncompressedPageSize) {
			return errPageSize
		}
		entries, err := p.readBody(from, &p.dictionary, count)
		if err == nil {
			entries, err = p.shared.unpack(&p.dictionary.unpacked, p.rest.codec, entries, int(from.UncompressedPageSize))
		}
		if err == nil {
			err = p.dictionary.decode(entries, count, format.Plain, p.leaf.storage)
		}
		if from.offset = 0; err != nil {
			return err
		}
	}
	p.indexes, err = decodeIndexes(p.indexes, body, p.present, len(p.dictionary.words))
	return err
}

// source is what a decoded page has its values in.
func (p *pages) source() *values {
	if p.coded {
		return &p.dictionary
	}
	return &p.values
}

// take gives the next value that is not NULL, which lasts as long as the page.
func (p *pages) take() sqltype.Value {
	place := p.taken
	if p.taken++; p.coded {
		place = int(p.indexes[place])
	}
	return p.source().at(place, p.leaf.storage)
}

// unpack gives at most size bytes, in a buffer.
func (s *pageSource) unpack(buffer *[]byte, codec format.CompressionCodec, packed []byte, size int) (_ []byte, err error) {
	if codec == format.Uncompressed || len(packed) == 0 {
		return packed, nil
	}
	*buffer = resized(*buffer, size)
	room := (*buffer)[:size:size]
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
		if s.zstd == nil {
			if s.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return nil, err
			}
		}
		return s.zstd.DecodeAll(packed, room[:0])
	case format.Brotli:
		stream = brotli.NewReader(bytes.NewReader(packed))
	case format.Gzip:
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
