//go:build unix

package console

import (
	"errors"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"
)

func isBrokenPipe(err error) bool { return errors.Is(err, unix.EPIPE) }

// WatchReader calls gone when the program reading standard output ends, even
// if there is nothing to write just then, as in a long scan with few matches.
func (c *Console) WatchReader(gone func()) {
	// SIGPIPE would end the process before it removes its temporary files.
	signal.Ignore(unix.SIGPIPE)
	if info, err := c.out.Stat(); err != nil || info.Mode()&os.ModeNamedPipe == 0 {
		return
	}
	watched := []unix.PollFd{{Fd: int32(c.out.Fd())}}
	go func() {
		for {
			if _, err := unix.Poll(watched, -1); !errors.Is(err, unix.EINTR) {
				break
			}
		}
		if watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			gone()
		}
	}()
}
