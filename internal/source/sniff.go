package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/binlogsql/binlogsql/decoder/event"
)

type logKind int

const (
	foreign logKind = iota
	binaryLog
	relayLog
	encrypted
	innoDBLog
)

// The head of a log is its magic number and its first event's header.
const (
	flagsOffset = event.FirstOffset + event.FlagsAt
	headSize    = event.FirstOffset + event.HeaderSize
)

func kindOf(head []byte) logKind {
	switch {
	case bytes.HasPrefix(head, []byte(event.EncryptedMagic)):
		return encrypted
	case bytes.HasPrefix(head, []byte(event.InnoDBMagic)):
		return innoDBLog
	case !bytes.HasPrefix(head, []byte(event.Magic)):
		return foreign
	case len(head) > flagsOffset && head[flagsOffset]&event.FlagRelay != 0:
		return relayLog
	}
	return binaryLog
}

func sniff(path string) (logKind, error) {
	head, err := readHead(path)
	if len(head) < headSize {
		return foreign, err // Too short to tell a relay log by.
	}
	return kindOf(head), nil
}

// readHead gives as much of a head as a regular file has, compressed or not.
func readHead(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	r, err := unpack(f)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, headSize))
}

type compression int

const (
	uncompressed compression = iota
	gzipped
	zstandard
)

// maxWindow is what the zstd program accepts unless told otherwise, and covers
// --long and --ultra -22.
const maxWindow = 128 << 20

func compressionOf(head []byte) compression {
	switch {
	case bytes.HasPrefix(head, []byte("\x1f\x8b")):
		return gzipped
	case bytes.HasPrefix(head, []byte("\x28\xb5\x2f\xfd")),
		len(head) >= 4 && head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18": // A skippable frame, as pzstd writes.
		return zstandard
	}
	return uncompressed
}

// unpack reads a stream that may be compressed. Closing the result leaves r open.
func unpack(r io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(r, 64<<10)
	head, err := buffered.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	switch compressionOf(head) {
	case gzipped:
		return gzip.NewReader(buffered)
	case zstandard:
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(false))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(buffered), nil
}

// explainUnpacking says what a failure to read an archive means.
func explainUnpacking(err error, offset int64) error {
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the archive is cut short, after %d bytes of the log: copy it again", offset)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return fmt.Errorf("the archive needs a window of more than %d MiB: unpack it with zstd -d --long=31", maxWindow>>20)
	}
	return fmt.Errorf("cannot be read past byte %d of the log: %w", offset, err)
}
