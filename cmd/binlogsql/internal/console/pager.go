package console

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"time"
	"unicode/utf8"

	"golang.org/x/term"
)

// ErrPagerEnded means that the user left the pager before the result was whole.
var ErrPagerEnded = errors.New("the pager has ended")

// spareLines leaves room below a result for its count and the prompt.
const spareLines = 3

// Pager says which program shows results. The zero value stands for none.
type Pager struct {
	// Command is for the system's shell.
	Command string
	// Always sends it every result, as a filter needs, and not only those that overflow the screen.
	Always bool
	// Lend gives the terminal to another program, until takeBack is called.
	Lend func() (takeBack func())
}

// UsualPager is the command in PAGER, or else less or more, or "".
func UsualPager() string {
	if command, set := os.LookupEnv("PAGER"); set {
		return command
	}
	for _, name := range []string{"less", "more"} {
		if _, err := exec.LookPath(name); err == nil {
			return name
		}
	}
	return ""
}

// Program prepares a command of the user's own, such as a pager, to run on the terminal.
// The shell takes any arguments as words, and never as more of the command.
func (c *Console) Program(command string, arguments ...string) *exec.Cmd {
	var cmd *exec.Cmd
	if runtime.GOOS == "windows" {
		cmd = exec.Command("cmd", append([]string{"/C", command}, arguments...)...)
	} else {
		if len(arguments) > 0 {
			command += ` "$@"`
		}
		// Without the trap, Ctrl-C would end the shell and leave the program holding the terminal.
		cmd = exec.Command("/bin/sh", append([]string{"-c", "trap : INT; " + command, "sh"}, arguments...)...)
	}
	cmd.Stdout, cmd.Stderr = c.out, c.err
	return cmd
}

// Paged is the way to the terminal for one result. Nothing is held back: what fits the screen
// appears at once, and if more follows, the pager gets all of it from the start.
type Paged struct {
	console *Console
	pager   Pager
	ctx     context.Context
	stop    context.CancelCauseFunc

	shown      []byte
	linesShown int

	// These are set once the pager runs.
	pipe     io.WriteCloser
	ended    chan error
	takeBack func()

	// Waited is the time that the reader has taken.
	Waited time.Duration
}

// Page begins a result, whose query should run under the context returned: that ends with the pager.
func (c *Console) Page(ctx context.Context, pager Pager) (*Paged, context.Context) {
	p := &Paged{console: c, pager: pager}
	p.ctx, p.stop = context.WithCancelCause(ctx)
	return p, p.ctx
}

// Width is as Console.Width. A pager that the user has chosen gets lines unwrapped, as less -S and grep need.
func (p *Paged) Width() int {
	if p.pager.Always {
		return 1 << 30
	}
	return p.console.Width()
}

// Write takes text in which whatever would control a terminal is already spelled out.
func (p *Paged) Write(text []byte) (int, error) {
	if p.pager.Command == "" || p.pipe == nil && !p.pager.Always && p.fits(text) {
		return p.console.Write(text)
	}
	defer func(began time.Time) { p.Waited += time.Since(began) }(time.Now())
	if p.pipe == nil {
		if err := p.start(); err != nil {
			return 0, fmt.Errorf("cannot start the pager: %w; nopager turns it off", err)
		}
	}
	p.console.Record(text)
	for _, part := range [][]byte{p.shown, text} {
		if _, err := p.pipe.Write(part); err != nil {
			p.stop(ErrPagerEnded)
			return 0, context.Cause(p.ctx)
		}
	}
	p.shown = nil
	return len(text), nil
}

// fits tells whether the screen has room for more text, and if so keeps a copy.
func (p *Paged) fits(text []byte) bool {
	columns, rows, err := term.GetSize(int(p.console.out.Fd()))
	if err != nil || columns <= 0 || rows <= 0 {
		columns, rows = 80, 24
	}
	for line := range bytes.Lines(text) {
		if p.linesShown += 1 + max(utf8.RuneCount(line)-2, 0)/columns; p.linesShown > rows-spareLines {
			return false
		}
	}
	p.shown = append(p.shown, text...)
	return true
}

func (p *Paged) start() error {
	p.console.endBar()
	cmd := p.console.Program(p.pager.Command)
	if _, set := os.LookupEnv("LESS"); !set {
		// Leave the last page on the screen, where its values can be copied into the next query.
		cmd.Env = append(os.Environ(), "LESS=FX")
	}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	takeBack := p.pager.Lend()
	if err := cmd.Start(); err != nil {
		takeBack()
		return err
	}
	p.pipe, p.takeBack, p.ended = pipe, takeBack, make(chan error, 1)
	context.AfterFunc(p.ctx, func() { _ = pipe.Close() }) // That also ends a write that is waiting.
	go func() {
		p.ended <- cmd.Wait()
		p.stop(ErrPagerEnded)
	}()
	return nil
}

// Finish waits until the user leaves the pager. It takes the error of the query, and returns the one to report.
func (p *Paged) Finish(err error) error {
	if err != nil && errors.Is(context.Cause(p.ctx), ErrPagerEnded) {
		err = ErrPagerEnded
	}
	if p.stop(nil); p.pipe == nil {
		return err
	}
	began := time.Now()
	exit, failed := errors.AsType[*exec.ExitError](<-p.ended)
	p.Waited += time.Since(began)
	p.takeBack()
	// These are a shell's for a program that it could not run. Others need not be failures, as grep's 1 is not.
	if failed && (exit.ExitCode() == 126 || exit.ExitCode() == 127) {
		return fmt.Errorf("cannot run the pager %q: name another with pager, or turn it off with nopager", p.pager.Command)
	}
	return err
}
