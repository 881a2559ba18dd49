// Package console is the program's standard output and standard error: results
// on the one; messages and the progress bar, which never mix, on the other.
package console

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/term"
)

// Console is safe for concurrent use.
type Console struct {
	out, err *os.File
	// outIsFile is set when no reader shows the output while it is written.
	outIsFile bool

	// mutex orders all writes to standard error, and guards bar and the tee.
	mutex  sync.Mutex
	bar    bar
	tee    *os.File
	teeErr error
	// unasked is set while the program runs queries of its own.
	unasked atomic.Bool
}

// New returns a console that writes results to out and all else to err.
func New(out, err *os.File) *Console {
	info, statErr := out.Stat()
	return &Console{out: out, err: err, outIsFile: statErr == nil && info.Mode().IsRegular()}
}

// IsTerminal tells whether a person is at the other end of file.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// Width is the number of columns of the terminal that shows results, or 0 when
// they go elsewhere.
func (c *Console) Width() int { return width(c.out) }

func width(file *os.File) int {
	if !IsTerminal(file) {
		return 0
	}
	if columns, _, err := term.GetSize(int(file.Fd())); err == nil && columns > 0 {
		return columns
	}
	return 80
}

// Write sends p to standard output as it is, unbuffered. It ends the progress
// bar, unless the output is a file: a pager or filter may share the screen.
func (c *Console) Write(p []byte) (int, error) {
	if !c.outIsFile {
		c.endBar()
	}
	c.Record(p)
	n, err := c.out.Write(p)
	if isBrokenPipe(err) {
		err = ErrReaderGone
	}
	return n, err
}

// Notef writes a line to standard error. Whatever would control a terminal is
// spelled out, since messages quote names and statements from the logs.
func (c *Console) Notef(format string, args ...any) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.eraseBar()
	line := append(AppendVisible(nil, fmt.Appendf(nil, format, args...)), '\n')
	_, _ = c.err.Write(line)
	c.record(line)
}

// LongRead says why a query of the user's must read so much.
func (c *Console) LongRead(message string) {
	if !c.unasked.Load() {
		c.Notef("note: %s", message)
	}
}

// Unasked keeps LongRead silent until end is called.
func (c *Console) Unasked() (end func()) {
	c.unasked.Store(true)
	return func() { c.unasked.Store(false) }
}

// Warn writes each warning to standard error.
func (c *Console) Warn(warnings ...string) {
	for _, warning := range warnings {
		c.Notef("warning: %s", indent(warning))
	}
}

// Fail writes an error to standard error.
func (c *Console) Fail(err error) { c.Notef("error: %s", indent(err.Error())) }

// indent keeps the later lines of a message from passing for messages themselves.
func indent(message string) string { return strings.ReplaceAll(message, "\n", "\n  ") }
