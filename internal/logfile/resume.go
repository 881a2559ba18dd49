package logfile

import (
	"context"
	"errors"
	"io"
	"time"
)

// ErrDropped marks a failure that another attempt may get past.
var ErrDropped = errors.New("the connection was lost")

// mostAttempts in a row may get nothing, with a pause that doubles between them.
const mostAttempts = 6

// FirstPause is the one after the first failure. Only tests change it.
var FirstPause = 50 * time.Millisecond

// Retry calls attempt until it gives anything but ErrDropped, a few times at most.
func Retry(ctx context.Context, attempt func() error) error {
	for failures := 1; ; failures++ {
		err := attempt()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if !errors.Is(err, ErrDropped) || failures == mostAttempts {
			return err
		}
		select {
		case <-time.After(FirstPause << (failures - 1)):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Resuming reads the bytes from one offset up to another. Whenever a transfer is dropped, or ends before that,
// it opens another where the last one stopped.
func Resuming(ctx context.Context, from, to int64, open func(from int64) (io.ReadCloser, error)) io.ReadCloser {
	return &resuming{ctx: ctx, position: from, end: to, open: open}
}

type resuming struct {
	ctx           context.Context
	position, end int64
	open          func(from int64) (io.ReadCloser, error)
	// transfer is nil between two, and began is the position at which it was opened.
	transfer io.ReadCloser
	began    int64
}

func (r *resuming) Read(p []byte) (n int, _ error) {
	if r.position >= r.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), r.end-r.position)]
	err := Retry(r.ctx, func() (err error) {
		n, err = r.attempt(p)
		return err
	})
	return n, err
}

func (r *resuming) attempt(p []byte) (int, error) {
	if r.transfer == nil {
		transfer, err := r.open(r.position)
		if err != nil {
			return 0, err
		}
		r.transfer, r.began = transfer, r.position
	}
	n, err := r.transfer.Read(p)
	r.position += int64(n)
	if err == nil {
		return n, nil
	}
	_ = r.Close()
	switch ended := err == io.EOF; { //nolint:errorlint // Only a bare EOF is a clean end.
	case !ended && !errors.Is(err, ErrDropped):
		return n, err
	case r.position > r.began:
		return n, nil
	case ended:
		return 0, ErrDropped
	}
	return 0, err
}

func (r *resuming) Close() (err error) {
	if r.transfer != nil {
		err, r.transfer = r.transfer.Close(), nil
	}
	return err
}
