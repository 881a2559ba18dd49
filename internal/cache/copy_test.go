package cache

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/internal/logfile"
)

// origin counts the bytes that it gives. Unless it seeks, each stream begins at its start.
type origin struct {
	data          []byte
	seeks, secret bool
	given         atomic.Int64
}

func newOrigin(size int) *origin {
	o := &origin{data: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(o.data)
	return o
}

func (o *origin) Stream(_ context.Context, from int64) (io.ReadCloser, error) {
	return io.NopCloser(io.TeeReader(bytes.NewReader(o.data[from:]), o)), nil
}

func (o *origin) Write(p []byte) (int, error) {
	o.given.Add(int64(len(p)))
	return len(p), nil
}

func (o *origin) Nearest(offset int64) int64 {
	if o.seeks {
		return offset
	}
	return 0
}

func (o *origin) Traits() logfile.Traits { return logfile.Traits{Secret: o.secret} }

func readAll(t *testing.T, c *Copy, o *origin) {
	t.Helper()
	if got, err := io.ReadAll(logfile.Section(t.Context(), c, 0, c.size)); err != nil || !bytes.Equal(got, o.data[:c.size]) {
		t.Fatalf("got %d bytes, %v", len(got), err)
	}
}

func (c *Cache) size() (size int64) {
	for _, e := range c.latestFirst() {
		size += e.size
	}
	return size
}

func TestALogOfTenTimesTheLimitStreamsThroughAndLeavesTheSummaries(t *testing.T) {
	c := small(t, t.TempDir())
	c.Put("summary", make([]byte, 1000))
	o := newOrigin(10 * int(c.limit))
	log, piece := c.Copy("log", int64(len(o.data)), o), make([]byte, 10_000)
	for at := 0; at+len(piece) <= len(o.data); at += len(piece) {
		if _, err := log.ReadAt(t.Context(), piece, int64(at)); err != nil || !bytes.HasPrefix(o.data[at:], piece) || c.size() > c.limit {
			t.Fatalf("at %d: %v, with %d bytes in the cache", at, err, c.size())
		}
	}
	if _, kept := c.Get("summary"); !kept || o.given.Load() > int64(len(o.data)) {
		t.Errorf("the summary is kept: %v; %d bytes were fetched", kept, o.given.Load())
	}
}

func TestReadersAnywhereGetTheOriginsBytesWhileOthersEvict(t *testing.T) {
	for _, kind := range []struct{ seeks, secret bool }{{false, false}, {true, false}, {true, true}} {
		dir, o := t.TempDir(), newOrigin(1_000_000)
		o.seeks, o.secret = kind.seeks, kind.secret
		caches := []*Cache{small(t, dir), small(t, dir)}
		var readers sync.WaitGroup
		for seed := range 6 {
			readers.Go(func() {
				random := rand.New(rand.NewPCG(1, uint64(seed)))
				for range 30 {
					// Each read is of the log at another length, as while it grows.
					size := 1 + random.IntN(len(o.data))
					at, got := max(0, size-random.IntN(40_000)), make([]byte, random.IntN(30_000))
					n, err := caches[seed%2].Copy("log", int64(size), o).ReadAt(t.Context(), got, int64(at))
					if want := o.data[at:min(size, at+len(got))]; !bytes.Equal(got[:n], want) || (err == nil) != (n == len(got)) {
						t.Errorf("%+v: %d bytes at %d of %d: got %d, %v", kind, len(got), at, size, n, err)
					}
				}
			})
		}
		readers.Wait()
	}
}

func TestALogThatGrowsCostsWhatWasAppended(t *testing.T) {
	c, o := small(t, t.TempDir()), newOrigin(50_000)
	o.seeks = true
	for size := int64(100); size <= 50_000; size += 100 {
		readAll(t, c.Copy("log", size, o), o)
	}
	if o.given.Load() != 50_000 {
		t.Errorf("%d bytes were fetched", o.given.Load())
	}
}

func TestSecretBytesAreSealedAndGoAtClose(t *testing.T) {
	c, o := small(t, t.TempDir()), &origin{data: bytes.Repeat([]byte("plain text "), 2000), secret: true}
	log := c.Copy("log", int64(len(o.data)), o)
	_, err := log.Start(t.Context(), 100)
	must(t, err)
	readAll(t, log, o)
	fetched := o.given.Load()
	if readAll(t, log, o); o.given.Load() != fetched {
		t.Error("the blocks were not kept")
	}
	for _, e := range c.latestFirst() {
		if stored, _ := os.ReadFile(c.path(e.name)); bytes.Contains(stored, []byte("plain")) {
			t.Errorf("%s is in clear", e.name)
		}
	}
	if c.Close(); c.size() > 0 {
		t.Errorf("%d bytes are left", c.size())
	}
}

// silentOrigin gives nothing until its stream is ended.
type silentOrigin struct{ *origin }

func (silentOrigin) Stream(ctx context.Context, _ int64) (io.ReadCloser, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestASilentOriginHoldsUpOnlyItsOwnReaders(t *testing.T) {
	c := small(t, t.TempDir())
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	for range 2 {
		go func() {
			_, err := c.Copy("silent", 10, silentOrigin{newOrigin(10)}).ReadAt(ctx, make([]byte, 10), 0)
			ended <- err
		}()
	}
	time.Sleep(10 * time.Millisecond)
	readAll(t, c.Copy("other", 10, newOrigin(10)), newOrigin(10))
	cancel()
	if first, second := <-ended, <-ended; !errors.Is(first, context.Canceled) || !errors.Is(second, context.Canceled) {
		t.Errorf("got %v and %v", first, second)
	}
}

func TestWorkersThatReadNeighbouringPartsShareOneStream(t *testing.T) {
	c := small(t, t.TempDir())
	const part, workers = 2000, 16
	o := newOrigin(10 * int(c.limit))
	log := c.Copy("log", int64(len(o.data)), o)
	for round := 0; (round+1)*workers*part <= len(o.data); round++ {
		var running sync.WaitGroup
		for worker := range workers {
			running.Go(func() {
				at, got := (round*workers+worker)*part, make([]byte, part)
				if _, err := log.ReadAt(t.Context(), got, int64(at)); err != nil || !bytes.HasPrefix(o.data[at:], got) {
					t.Errorf("at %d: %v", at, err)
				}
			})
		}
		running.Wait()
	}
	if o.given.Load() > int64(len(o.data)) {
		t.Errorf("%d bytes were fetched, of %d", o.given.Load(), len(o.data))
	}
}
