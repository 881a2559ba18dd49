package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"github.com/ulikunitz/xz"
	"github.com/ulikunitz/xz/lzma"
)

// maxWindow is what the zstd program accepts unless told otherwise. It covers --long, --ultra -22 and xz -9.
const maxWindow = 128 << 20

// compression is a format of archive.
type compression struct {
	suffix string
	// magic is empty for the formats that only a file's name tells.
	magic string
	open  func(io.Reader) (io.Reader, error)
}

var compressions = []compression{
	{".gz", "\x1f\x8b", func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }},
	{".zst", "\x28\xb5\x2f\xfd", openZstd},
	{".zst", "\x50\x2a\x4d\x18", openZstd}, // A skippable frame, as pzstd writes.
	{".lz4", "\x04\x22\x4d\x18", func(r io.Reader) (io.Reader, error) { return lz4.NewReader(r), nil }},
	{".xz", "\xfd7zX", func(r io.Reader) (io.Reader, error) { return xz.ReaderConfig{DictCap: maxWindow}.NewReader(r) }},
	{".bz2", "BZh", func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }},
	{".lzma", "", func(r io.Reader) (io.Reader, error) { return lzma.ReaderConfig{DictCap: maxWindow}.NewReader(r) }},
	{".br", "", func(r io.Reader) (io.Reader, error) { return brotli.NewReader(r), nil }},
}

func openZstd(r io.Reader) (io.Reader, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(false))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// IsArchiveSuffix tells the ending of a compressed file's name, such as ".gz".
func IsArchiveSuffix(suffix string) bool {
	return slices.ContainsFunc(compressions, func(c compression) bool { return c.suffix == suffix })
}

// compressionOf is nil for a file that is not compressed.
func compressionOf(head []byte, suffix string) *compression {
	for i, c := range compressions {
		if c.magic == "" && c.suffix == suffix && kindOf(head) == foreign || c.magic != "" && bytes.HasPrefix(head, []byte(c.magic)) {
			return &compressions[i]
		}
	}
	return nil
}

// Unpack reads a stream that may be compressed. Closing the result leaves r open.
func Unpack(r io.Reader, suffix string) (_ io.ReadCloser, compressed bool, _ error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	head, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, false, err
	}
	c := compressionOf(head, suffix)
	if c == nil {
		return io.NopCloser(buffered), false, nil
	}
	plain, err := c.open(buffered)
	if err != nil {
		return nil, true, err
	}
	if closer, ok := plain.(io.ReadCloser); ok {
		return closer, true, nil
	}
	return io.NopCloser(plain), true, nil
}

// archiveError is a fault in an archive itself, and not in the way to it.
type archiveError string

func (e archiveError) Error() string { return string(e) }

// explainUnpacking says what a failure to read an archive means.
func explainUnpacking(err error, offset int64) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return archiveError(fmt.Sprintf("the archive is cut short, after %d bytes of the log: copy it again", offset))
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return archiveError(fmt.Sprintf("the archive needs a window of more than %d MiB: unpack it with zstd -d --long=31", maxWindow>>20))
	}
	return archiveError(fmt.Sprintf("cannot be read past byte %d of the log: %v", offset, err))
}
