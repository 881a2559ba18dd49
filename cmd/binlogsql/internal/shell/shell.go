// Package shell is the interactive prompt of binlogsql query.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/peterh/liner"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/script"
	"github.com/binlogsql/binlogsql/internal/split"
)

type shell struct {
	runner *script.Runner
	editor *liner.State
	// usualMode is the terminal's before the editor set editingMode.
	usualMode, editingMode liner.ModeApplier
	history                history
	splitter               split.Splitter
	// pattern is that of the prompt command.
	pattern string
	// typed is the earlier lines of an unfinished statement, and last the statement before it.
	typed, last string
	// edited is the lines from the edit command that have yet to be taken.
	edited     []string
	interrupts chan os.Signal
}

// Run reads and runs statements until the user leaves or ctx ends. Standard input
// and output must be a terminal. From here on Ctrl-C stops only the running query.
func Run(ctx context.Context, runner *script.Runner) (err error) {
	s := &shell{runner: runner, splitter: split.Splitter{Typed: true}, interrupts: make(chan os.Signal, 1)}
	signal.Reset(os.Interrupt)
	signal.Notify(s.interrupts, os.Interrupt)

	if s.usualMode, err = liner.TerminalMode(); err != nil {
		return fmt.Errorf("reading the terminal: %w", err)
	}
	s.editor = liner.NewLiner()
	defer s.editor.Close()
	if s.editingMode, err = liner.TerminalMode(); err != nil {
		return fmt.Errorf("reading the terminal: %w", err)
	}
	runner.Done = s.summarise
	s.setPager("")
	s.editor.SetCtrlCAborts(true)
	s.editor.SetMultiLineMode(true)
	s.editor.SetTabCompletionStyle(liner.TabPrints)
	s.editor.SetWordCompleter(func(line string, cursor int) (string, []string, string) {
		defer runner.Console.Unasked()()
		return complete(ctx, runner.Session, s.typed, line, cursor)
	})
	s.loadHistory()
	if err := s.interruptible(ctx, s.greet); errors.Is(err, context.Canceled) {
		s.say("\nSkipped the overview. Type help for help.\n")
	} else if errors.Is(err, context.DeadlineExceeded) {
		s.say(tooLongToSumUp)
	} else if err != nil {
		runner.Console.Fail(err) // The undamaged part of the logs can still be queried.
	}

	for {
		line, err := console.Await(ctx, func() (string, error) { return s.editor.Prompt(s.prompt()) })
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			s.remember()
			s.splitter.Drop()
		case errors.Is(err, io.EOF), ctx.Err() != nil:
			s.say("")
			return nil
		case err != nil:
			return fmt.Errorf("reading the terminal: %w", err)
		case !s.takeAll(ctx, strings.Split(line, lineBreak)):
			return nil
		}
	}
}

// takeAll acts on the lines of one entry, and tells whether to go on. A failure drops the rest of them.
func (s *shell) takeAll(ctx context.Context, lines []string) bool {
	var err error
	for err == nil && len(lines)+len(s.edited) > 0 {
		var line string
		if len(s.edited) > 0 {
			line, s.edited = s.edited[0], s.edited[1:]
			_, _ = os.Stdout.Write(console.AppendVisible(nil, []byte(s.prompt()+line+"\n")))
		} else {
			line, lines = lines[0], lines[1:]
		}
		err = s.take(ctx, line)
	}
	if err != nil {
		s.splitter.Drop()
		s.remember()
		s.edited = nil
	}
	switch {
	case errors.Is(err, script.ErrQuit):
		return false
	case errors.Is(err, console.ErrPagerEnded):
		s.say("Stopped with the pager, before the last row.\n")
	case errors.Is(err, context.Canceled):
		s.say("\nStopped.\n")
	case err != nil:
		s.runner.Console.Fail(err)
		s.say("")
	}
	return ctx.Err() == nil
}

func (s *shell) take(ctx context.Context, line string) error {
	s.typed += line + "\n"
	statements := s.splitter.Add(line)
	if s.splitter.Awaits() == "" {
		s.remember()
	}
	for _, statement := range statements {
		s.record(statement)
		if err := s.interruptible(ctx, func(ctx context.Context) error { return s.execute(ctx, statement) }); err != nil {
			return err
		}
	}
	return nil
}

// record copies a statement to the file of the tee command.
func (s *shell) record(statement split.Statement) {
	text := s.prompt() + masked(statement.Text)
	if statement.Command == "" {
		text += ";"
	}
	s.runner.Console.Record(console.AppendVisible(nil, []byte(text+"\n")))
}

func (s *shell) summarise(outcome script.Outcome) {
	summary := "Done"
	if outcome.HasResult {
		summary = counted(outcome.Rows, "row")
	}
	if printed := outcome.Warnings - outcome.Unprinted; printed > 0 {
		summary += ", " + counted(int64(printed), "warning")
	}
	if outcome.Unprinted > 0 {
		summary += ", " + counted(int64(outcome.Unprinted), "earlier warning")
	}
	s.say(fmt.Sprintf("%s (%.2f s)\n", summary, outcome.Took.Seconds()))
}

// interruptible runs work that Ctrl-C stops, and then returns context.Canceled.
func (s *shell) interruptible(ctx context.Context, work func(context.Context) error) error {
	select {
	case <-s.interrupts: // Pressed too late for the work before.
	default:
	}
	ctx, cancel := context.WithCancel(ctx)
	watched := make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-s.interrupts:
			cancel()
		case <-ctx.Done():
		}
	}()
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Canceled
	}
	cancel()
	<-watched
	return err
}

func (s *shell) loadHistory() {
	history, entries, err := openHistory()
	if err != nil {
		s.runner.Console.Warn("history will not be kept: " + err.Error())
		return
	}
	s.history = history
	for _, entry := range entries {
		s.editor.AppendHistory(entry)
	}
}

// remember makes one entry of all the lines of a statement.
func (s *shell) remember() {
	text := strings.TrimSpace(s.typed)
	s.typed = ""
	// The editor would obey a control character, which can come from the edit command.
	if text == "" || string(console.AppendVisible(nil, []byte(text))) != text {
		return
	}
	s.editor.AppendHistory(entryOf(text))
	if err := s.history.add(entryOf(masked(text))); err != nil {
		s.runner.Console.Warn("history will not be kept: " + err.Error())
		s.history = history{}
	}
}

// say is for the terminal, whose loss the next prompt reports.
func (s *shell) say(text string) { _ = s.runner.Say(text) }

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
