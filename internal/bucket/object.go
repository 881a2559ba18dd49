package bucket

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/binlogsql/binlogsql/internal/cache"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// object is one version of an object: a logfile.Log, and the cache.Origin behind that.
type object struct {
	bucket    *Bucket
	key, etag string
	size      int64
}

// Info leaves Identity empty, since an archiver may write the open log again and again as it grows.
func (o *object) Info() logfile.Info {
	return logfile.Info{Path: Scheme + o.bucket.name + "/" + o.key, Stamp: fmt.Sprint(o.bucket.client.EndpointURL().Host, " ", o.etag, " ", o.size), StoredSize: o.size}
}

func (o *object) Size(context.Context) (int64, error) { return o.size, nil }

func (o *object) cached() *cache.Copy {
	info := o.Info()
	return o.bucket.cache.Copy(info.Path+" "+info.Stamp, o.size, o)
}

func (o *object) Start(ctx context.Context, n int) ([]byte, error) { return o.cached().Start(ctx, n) }

func (o *object) Open(context.Context) (logfile.Reader, error) { return o.cached(), nil }

func (o *object) Traits() logfile.Traits { return logfile.Traits{} }

func (o *object) Nearest(offset int64) int64 { return offset }

// Stream asks for as much as its reader first wants, and then each time for as much again as it has had. So it
// fetches at most twice what is read, in few requests.
func (o *object) Stream(ctx context.Context, start int64) (io.ReadCloser, error) {
	return logfile.Resuming(ctx, start, o.size, func(from int64) (io.ReadCloser, error) {
		return &request{ctx: ctx, object: o, from: from, least: from - start}, nil
	}), nil
}

const (
	longestRange = 64 << 20
	// silenceTimeout ends a transfer that has stalled.
	silenceTimeout = time.Minute
)

// request is one ranged read, which is sent at the first Read.
type request struct {
	ctx         context.Context
	object      *object
	from, least int64
	body        io.ReadCloser
}

func (r *request) Read(p []byte) (n int, err error) {
	if r.body == nil {
		if err := r.send(min(max(r.least, int64(len(p))), longestRange)); err != nil {
			return 0, err
		}
	}
	stalled := time.AfterFunc(silenceTimeout, func() { _ = r.body.Close() })
	defer stalled.Stop()
	if n, err = r.body.Read(p); err != nil && !errors.Is(err, io.EOF) {
		err = r.object.bucket.explain(err)
	}
	return n, err
}

func (r *request) send(length int64) error {
	o, options := r.object, minio.GetObjectOptions{}
	last := min(r.from+length, o.size) - 1
	if err := errors.Join(options.SetMatchETag(o.etag), options.SetRange(r.from, last)); err != nil {
		return err
	}
	body, info, header, err := o.bucket.client.GetObject(r.ctx, o.bucket.name, o.key, options)
	if err != nil {
		return o.bucket.explain(err)
	}
	// Not every store heeds the condition, or the range.
	r.body = body
	if info.ETag != o.etag {
		return errReplaced
	}
	if r.from > 0 && !startsAt(header, r.from) {
		return errors.New("the store does not give ranges of an object")
	}
	return nil
}

func startsAt(header http.Header, offset int64) bool {
	return strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset))
}

func (r *request) Close() error {
	if r.body == nil {
		return nil
	}
	return r.body.Close()
}
