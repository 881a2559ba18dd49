package cache

import (
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"time"
)

// stream is an origin that is being read, block by block. It outlives the read that began it.
type stream struct {
	of *Copy
	// position is the offset of the next byte, and latest has the bytes just before it.
	position int64
	latest   []byte
	// from is nil until the first advance. cancel ends it.
	from   io.ReadCloser
	cancel context.CancelFunc
	// worked is how long it has taken to get here.
	worked time.Duration

	// The pool guards the rest. While a reader has the stream, taken is open. The reader took it at the
	// position takenAt, and wants the offset goal.
	taken         chan struct{}
	takenAt, goal int64
	expiry        *time.Timer
}

var errEndsEarly = errors.New("it is shorter than it was: run the query again")

func (s *stream) latestStart() int64 { return s.position - int64(len(s.latest)) }

// advance reads to the end of the block, or of the copy.
func (s *stream) advance(ctx context.Context, store bool) (err error) {
	began, c := time.Now(), s.of
	defer func() { s.worked += time.Since(began) }()
	var own context.Context
	if s.from == nil {
		own, s.cancel = context.WithCancel(context.WithoutCancel(ctx))
	}
	stop := context.AfterFunc(ctx, s.cancel)
	defer func() {
		if !stop() {
			err = context.Cause(ctx)
		}
	}()
	if s.from == nil {
		if s.from, err = c.origin.Stream(own, s.position); err != nil {
			s.from = nil
			return err
		}
	}
	start, size := s.position, c.cache.blockSize()
	length := int(min(size-start%size, c.size-start))
	s.latest = slices.Grow(s.latest[:0], length)[:length]
	n, err := readBlock(s.from, s.latest)
	s.latest, s.position = s.latest[:n], start+int64(n)
	if store && n > 0 && (err == nil || errors.Is(err, errEndsEarly)) {
		if err := c.blockAt(start).write(s.latest, start); err != nil {
			return err
		}
	}
	return err
}

// readBlock is io.ReadFull, but tells a clean end from the io.ErrUnexpectedEOF of an archive that is cut short.
func readBlock(from io.Reader, p []byte) (n int, err error) {
	for n < len(p) && err == nil {
		var got int
		got, err = from.Read(p[n:])
		n += got
	}
	if err == io.EOF { //nolint:errorlint // Only a bare EOF is a clean end.
		if err = errEndsEarly; n == len(p) {
			err = nil
		}
	}
	return n, err
}

func (s *stream) close() {
	if s.from != nil {
		_ = s.from.Close() // It was only read.
	}
	if s.cancel != nil {
		s.cancel()
	}
}

// streamPool has the open streams of all copies. Workers that read near each other take turns on one stream.
type streamPool struct {
	mu sync.Mutex
	// open has the one that was last put back at its end.
	open []*stream
}

// shortestIdle is the least time for which a stream waits for its next reader. One that took longer to get
// where it is waits as long as that.
const shortestIdle = 2 * time.Second

// detour is how many bytes a stream goes through sooner than another is opened. A bucket is fastest in many streams,
// while each costs a server a connection.
func (c *Copy) detour() int64 {
	const fewestBlocks, longest = 4, 128 << 20
	detour := fewestBlocks * c.cache.blockSize()
	if c.Traits().InOrder {
		return max(detour, min(c.cache.limit/4, longest))
	}
	return detour
}

// take gives a stream that will bring the bytes from missingFrom to offset. A new one would start at nearest.
// If the best stream is in use, it waits for that and gives nil.
func (p *streamPool) take(ctx context.Context, c *Copy, offset, missingFrom, nearest int64) (*stream, error) {
	earliest := nearest - c.detour()
	p.mu.Lock()
	var best *stream
	for _, s := range p.open {
		usable := s.of.key == c.key && offset < s.of.size && s.goal >= earliest
		if s.taken == nil {
			usable = usable && (s.position <= missingFrom || s.latestStart() <= offset && offset < s.position)
		} else {
			usable = usable && s.takenAt <= missingFrom
		}
		if usable && (best == nil || s.goal > best.goal) {
			best = s
		}
	}
	switch {
	case best == nil:
		best = &stream{of: c, position: nearest}
		p.open = append(p.open, best)
	case best.taken != nil:
		taken := best.taken
		p.mu.Unlock()
		select {
		case <-taken:
			return nil, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	default:
		best.expiry.Stop()
	}
	best.taken, best.takenAt, best.goal = make(chan struct{}), best.position, offset
	p.mu.Unlock()
	return best, nil
}

// putBack closes a stream that has failed or ended, and the oldest idle one if there are many.
func (p *streamPool) putBack(s *stream, sound bool) {
	p.mu.Lock()
	close(s.taken)
	s.taken = nil
	p.open = slices.DeleteFunc(p.open, func(other *stream) bool { return other == s })
	spent := s
	if sound && s.position < s.of.size {
		p.open, spent = append(p.open, s), nil
		s.expiry = time.AfterFunc(max(shortestIdle, s.worked), func() { p.closeIfIdle(s) })
		if len(p.open) > 2*runtime.GOMAXPROCS(0)+4 {
			oldest := slices.IndexFunc(p.open, func(other *stream) bool { return other.taken == nil })
			spent = p.open[oldest]
			p.open = slices.Delete(p.open, oldest, oldest+1)
			spent.expiry.Stop()
		}
	}
	p.mu.Unlock()
	if spent != nil {
		spent.close()
	}
}

func (p *streamPool) closeIfIdle(s *stream) {
	p.mu.Lock()
	at := slices.Index(p.open, s)
	idle := at >= 0 && s.taken == nil
	if idle {
		s.expiry.Stop()
		p.open = slices.Delete(p.open, at, at+1)
	}
	p.mu.Unlock()
	if idle {
		s.close()
	}
}

func (p *streamPool) close() {
	p.mu.Lock()
	open := slices.Clone(p.open)
	p.mu.Unlock()
	for _, s := range open {
		p.closeIfIdle(s)
	}
}
