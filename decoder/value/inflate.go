package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/zlib"

	"github.com/binlogsql/binlogsql/internal/bigendian"
)

// inflater keeps the decompressors' windows and tables from one call to the next.
type inflater struct {
	source    bytes.Reader
	raw, zlib io.Reader
}

var inflaters = sync.Pool{New: func() any { return new(inflater) }}

// Inflate appends the content of one of MariaDB's compressed columns or events:
//
//	header(1) length(1-4, big-endian) stream
//
// The header is 0x80, plus 8 for a deflate stream without zlib's wrapper, plus the
// size of the length. Memory follows what the stream yields, not what it claims.
func Inflate(dst, packed []byte) ([]byte, error) {
	if len(packed) == 0 || packed[0]&0xF0 != 0x80 {
		return dst, errors.New("compressed data has an unknown header")
	}
	start := 1 + int(packed[0]&7)
	if start < 2 || start > 5 || start > len(packed) {
		return dst, errors.New("compressed data has a damaged length")
	}
	length := int64(bigendian.Uint(packed[1:start]))

	in := inflaters.Get().(*inflater)
	defer inflaters.Put(in)
	defer in.source.Reset(nil)
	stream, err := in.open(packed[start:], packed[0]&8 != 0)
	if err != nil {
		return dst, fmt.Errorf("compressed data is damaged: %w", err)
	}
	out := bytes.NewBuffer(dst)
	n, err := out.ReadFrom(io.LimitReader(stream, length+1))
	if err != nil {
		return dst, fmt.Errorf("compressed data is damaged: %w", err)
	}
	if n != length {
		return dst, fmt.Errorf("compressed data does not inflate to the %d bytes that it claims", length)
	}
	return out.Bytes(), nil
}

func (in *inflater) open(stream []byte, raw bool) (io.Reader, error) {
	in.source.Reset(stream)
	switch {
	case raw && in.raw == nil:
		in.raw = flate.NewReader(&in.source)
		return in.raw, nil
	case raw:
		return in.raw, in.raw.(flate.Resetter).Reset(&in.source, nil)
	case in.zlib == nil:
		reader, err := zlib.NewReader(&in.source)
		if err == nil {
			in.zlib = reader
		}
		return reader, err
	}
	return in.zlib, in.zlib.(zlib.Resetter).Reset(&in.source, nil)
}
