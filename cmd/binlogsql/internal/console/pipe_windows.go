package console

import (
	"errors"

	"golang.org/x/sys/windows"
)

func isBrokenPipe(err error) bool {
	return errors.Is(err, windows.ERROR_BROKEN_PIPE) || errors.Is(err, windows.ERROR_NO_DATA)
}

// WatchReader does nothing on Windows, where only a write finds a pipe closed.
func (c *Console) WatchReader(func()) {}
