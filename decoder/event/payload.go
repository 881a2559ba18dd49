package event

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/zstd"
)

const (
	// maxWindow is the window of zstd's highest level, 22.
	maxWindow = 128 << 20
	// atOnce is the largest payload that is inflated whole, which saves a copy.
	atOnce = 4 << 20
)

// Payload gives the events inside a compressed transaction. They have no
// checksums of their own. The zero value is ready for Reset.
type Payload struct {
	Event

	zstd *zstd.Decoder
	// window is the most inflated bytes that zstd has had to keep.
	window int
	// stream holds the due bytes that have not reached buf[next:] yet.
	stream io.Reader
	due    uint64
	buf    []byte
	next   int
	err    error
}

// payloadHeader reads the fields that open a payload event's body, each
// tag(packed) length(packed) value(packed), up to tag 0.
func payloadHeader(e *Event) (data []byte, compressed bool, size uint64, err error) {
	const tagAlgorithm, tagSize, algorithmZstd, algorithmNone = 2, 3, 0, 255
	f := fields{rest: e.Body}
	algorithm := uint64(algorithmNone)
	for tag := f.packed(); tag != 0; tag = f.packed() {
		value := fields{rest: f.bytes(f.packed())}
		switch tag {
		case tagAlgorithm:
			algorithm = value.packed()
		case tagSize:
			size = value.packed()
		}
	}
	switch algorithm {
	case algorithmNone:
		if size = uint64(len(f.rest)); e.rest != nil {
			size += uint64(e.rest.Size())
		}
	case algorithmZstd:
	default:
		return nil, false, 0, fmt.Errorf("unknown compression algorithm %d", algorithm)
	}
	return f.rest, algorithm == algorithmZstd, size, f.err(TransactionPayload)
}

// Reset starts on a payload event, whose body must last until Next gives false.
func (p *Payload) Reset(outer *Event) error {
	data, compressed, size, err := payloadHeader(outer)
	if err != nil {
		return err
	}
	if cap(p.buf) > largestKept {
		p.buf = nil
	}
	*p = Payload{Event: Event{Offset: outer.Offset, End: outer.End}, zstd: p.zstd, window: p.window, buf: p.buf[:0]}
	whole := func() io.Reader {
		if outer.rest == nil {
			return bytes.NewReader(data)
		}
		return io.MultiReader(bytes.NewReader(data), io.NewSectionReader(outer.rest, 0, outer.rest.Size()))
	}
	if !compressed {
		p.stream, p.due = whole(), size
		return nil
	}
	if p.zstd == nil {
		p.zstd, err = zstd.NewReader(nil,
			zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecodeAllCapLimit(true))
		if err != nil {
			return err
		}
	}
	if size > atOnce || outer.rest != nil {
		if frame := new(zstd.Header); frame.Decode(data) == nil {
			p.window = max(p.window, int(min(frame.WindowSize, maxWindow)))
		}
		p.stream, p.due = p.zstd, size
		return inflateError(p.zstd.Reset(whole()))
	}
	// The spare bytes let the decoder copy in wide steps.
	if p.buf, err = p.zstd.DecodeAll(data, slices.Grow(p.buf, int(size)+64)); err == nil && uint64(len(p.buf)) != size {
		err = errPayloadSize
	}
	return inflateError(err)
}

var errPayloadSize = errors.New("its events do not add up to its stated size")

func inflateError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot inflate the compressed transaction: %w", err)
}

// Next moves to the next event. After false, see Err.
func (p *Payload) Next() bool {
	if p.next == len(p.buf) && p.due == 0 {
		if p.stream != nil {
			if _, err := io.ReadFull(p.stream, make([]byte, 1)); !errors.Is(err, io.EOF) {
				p.err = errPayloadSize
			}
		}
		return false
	}
	if !p.load(HeaderSize) {
		return false
	}
	size := int(le.Uint32(p.buf[p.next+SizeAt:]))
	if size < HeaderSize {
		p.err = errLength
		return false
	}
	if !p.load(size) {
		return false
	}
	p.frame(p.buf[p.next:], size)
	p.next += size
	return true
}

// Memory is about the number of bytes that the payload has allocated.
func (p *Payload) Memory() int { return cap(p.buf) + p.window }

// Err is nil at the clean end of the payload.
func (p *Payload) Err() error { return inflateError(p.err) }

// load makes the buffer hold n bytes from p.next on. The buffer grows only as
// bytes really arrive.
func (p *Payload) load(n int) bool {
	held := len(p.buf) - p.next
	if held >= n {
		return true
	}
	if uint64(n-held) > p.due {
		p.err = errPayloadSize
		return false
	}
	p.buf, p.next = p.buf[:copy(p.buf, p.buf[p.next:])], 0
	for len(p.buf) < n && p.err == nil {
		held = len(p.buf)
		more := int(min(uint64(max(blockSize, min(held, n-held))), p.due))
		p.buf = slices.Grow(p.buf, more)[:held+more]
		p.due -= uint64(more)
		_, p.err = io.ReadFull(p.stream, p.buf[held:])
	}
	return p.err == nil
}
