package keyring

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// spanSize is the least that a span has, unless it is the last. A span is a run of MariaDB's events that is decrypted at once.
const spanSize = 64 << 10

// spanIndex has the starts of a log's spans, as far as it has been read. An event can be decrypted only from its start.
type spanIndex struct {
	nonce  [nonceSize]byte
	mu     sync.Mutex
	starts []int64
}

// spansOf gives an index that lasts while a log grows.
func (k *Keyring) spansOf(log logfile.Info, nonce [nonceSize]byte, first int64) *spanIndex {
	k.mu.Lock()
	defer k.mu.Unlock()
	if known := k.spans[log.Path]; known == nil || known.nonce != nonce {
		k.spans[log.Path] = &spanIndex{nonce: nonce, starts: []int64{first}}
	}
	return k.spans[log.Path]
}

// nearest is the last start up to an offset.
func (x *spanIndex) nearest(offset int64) int64 {
	x.mu.Lock()
	defer x.mu.Unlock()
	after, _ := slices.BinarySearch(x.starts, offset+1)
	return x.starts[after-1]
}

func (x *spanIndex) add(start int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if start > x.starts[len(x.starts)-1] {
		x.starts = append(x.starts, start)
	}
}

// spanReader keeps the span that it read last.
type spanReader struct {
	logfile.Reader
	log  *mariaDBLog
	size int64

	mu    sync.Mutex
	start int64
	span  []byte
}

func (r *spanReader) Traits() logfile.Traits {
	traits := r.Reader.Traits()
	traits.Secret, traits.InOrder = true, true
	return traits
}

func (r *spanReader) ReadAt(ctx context.Context, p []byte, offset int64) (n int, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for n < len(p) {
		switch at := offset + int64(n); {
		case at >= r.size:
			return n, io.EOF
		case at < int64(len(r.log.opening)):
			n += copy(p[n:], r.log.opening[at:])
		case at >= r.start && at < r.start+int64(len(r.span)):
			n += copy(p[n:], r.span[at-r.start:])
		default:
			if err := r.load(ctx, at); err != nil {
				r.span = r.span[:0]
				return n, err
			}
		}
	}
	return n, nil
}

// load reads the span with an offset or, where that has not been found yet, the next one towards it.
func (r *spanReader) load(ctx context.Context, offset int64) error {
	r.start, r.span = r.log.spans.nearest(offset), r.span[:0]
	left, length := r.size-r.start, int64(0)
	for length < min(spanSize, left) {
		if err := r.extend(ctx, min(max(length, spanSize)+event.HeaderSize, left)); err != nil {
			return err
		}
		next := r.span[length:]
		if len(next) < event.HeaderSize {
			length = left
			break
		}
		eventSize := int64(le.Uint32(next[event.SizeAt:]))
		if eventSize < event.HeaderSize || eventSize > left-length {
			return r.loadBrokenEnd(ctx, length, offset)
		}
		if length += eventSize; length >= spanSize {
			r.log.spans.add(r.start + length)
		}
	}
	if err := r.extend(ctx, length); err != nil {
		return err
	}
	r.span = r.span[:length]
	r.log.decryptEvents(r.span, r.start)
	return nil
}

// loadBrokenEnd is for a span whose events stop at one that is cut short or damaged. Only that one's header can
// matter, so the bytes after it are given as they are stored.
func (r *spanReader) loadBrokenEnd(ctx context.Context, sound, offset int64) error {
	end := min(r.start+sound+headerBlocks, r.size)
	if offset >= end {
		r.start, r.span = offset, r.span[:0]
		return r.extend(ctx, min(spanSize, r.size-offset))
	}
	if err := r.extend(ctx, end-r.start); err != nil {
		return err
	}
	r.span = r.span[:end-r.start]
	r.log.decryptEvents(r.span, r.start)
	return nil
}

// extend makes the span hold at least some stored bytes.
func (r *spanReader) extend(ctx context.Context, length int64) error {
	held := len(r.span)
	if int64(held) >= length {
		return nil
	}
	r.span = slices.Grow(r.span, int(length)-held)[:length]
	n, err := r.Reader.ReadAt(ctx, r.span[held:], r.start+int64(held))
	switch {
	case held+n == len(r.span):
		return nil
	case errors.Is(err, io.EOF):
		return errors.New("the file shrank while it was being read")
	}
	return err
}
