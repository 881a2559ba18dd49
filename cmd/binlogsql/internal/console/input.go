package console

import "context"

// Await gives up on a read when ctx ends. A read of standard input cannot itself
// be cancelled: it is left behind, so the caller must not read again.
func Await(ctx context.Context, read func() (string, error)) (string, error) {
	var (
		line string
		err  error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		line, err = read()
	}()
	select {
	case <-done:
		return line, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
