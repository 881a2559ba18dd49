package remote

import (
	"context"
	"fmt"
	"io"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// serverLog is a log of one listing: a logfile.Log, and the cache.Origin behind that.
type serverLog struct {
	server     *Server
	generation *generation
	listing    *listing
	listedLog
}

func (l *serverLog) Info() logfile.Info {
	return logfile.Info{
		Path: scheme + l.server.login.Host() + "/" + l.name, Identity: l.generation.name,
		Stamp: fmt.Sprint(l.generation.name, " ", l.size, " ", l.active), StoredSize: l.size,
	}
}

func (l *serverLog) Size(context.Context) (int64, error) { return l.size, nil }

func (l *serverLog) cached() *cache.Copy {
	return l.server.cache.Copy(l.generation.copyKey(l.name), l.size, l)
}

func (l *serverLog) Start(ctx context.Context, n int) ([]byte, error) {
	start, err := l.cached().Start(ctx, n)
	l.markInUse(start, 0)
	return start, err
}

func (l *serverLog) Open(context.Context) (logfile.Reader, error) {
	return logReader{l.cached(), l}, nil
}

// markInUse sets, in bytes from an offset on, the one flag that a server changes in place. It never sends that flag.
func (l *serverLog) markInUse(bytes []byte, offset int64) {
	if at := event.FirstOffset + event.FlagsAt - offset; l.active && at >= 0 && at < int64(len(bytes)) {
		bytes[at] |= event.FlagInUse
	}
}

type logReader struct {
	*cache.Copy
	log *serverLog
}

func (r logReader) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	n, err := r.Copy.ReadAt(ctx, p, offset)
	r.log.markInUse(p[:n], offset)
	return n, err
}

func (l *serverLog) Traits() logfile.Traits {
	return logfile.Traits{InOrder: true, Secret: l.server.encrypts.Load()}
}

func (l *serverLog) Nearest(offset int64) int64 { return l.generation.nearestStart(l.name, offset) }

func (l *serverLog) Stream(ctx context.Context, from int64) (io.ReadCloser, error) {
	return logfile.Resuming(ctx, from, l.size, func(from int64) (io.ReadCloser, error) { return l.startTransfer(ctx, from) }), nil
}
