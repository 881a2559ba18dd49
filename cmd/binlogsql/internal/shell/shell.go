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
	"time"

	"github.com/peterh/liner"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/script"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/split"
)

const prompt = "binlog> "

const help = `End a statement with ; or, for one column to a line, with \G.

  SHOW TABLES;        the tables about the logs
  SHOW DATABASES;     the logged schemas, whose tables have old_ and new_ columns
  DESCRIBE changes;   a table's columns; SHOW FULL COLUMNS FROM changes\G explains them

  Tab                 complete a table, column or keyword; twice for a list
  Up, Down, Ctrl-R    earlier statements
  Ctrl-C              stop the query, or drop what is typed
  Ctrl-D, exit        leave`

type shell struct {
	runner   script.Runner
	editor   *liner.State
	history  history
	splitter split.Splitter
	// typed is the earlier lines of an unfinished statement.
	typed      string
	interrupts chan os.Signal
}

// Run reads and runs statements until the user leaves or ctx ends. Standard input
// and output must be a terminal. From here on Ctrl-C stops only the running query.
func Run(ctx context.Context, runner script.Runner) error {
	s := &shell{runner: runner, interrupts: make(chan os.Signal, 1)}
	signal.Reset(os.Interrupt)
	signal.Notify(s.interrupts, os.Interrupt)

	s.editor = liner.NewLiner()
	defer s.editor.Close()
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
			s.splitter = split.Splitter{}
		case errors.Is(err, io.EOF), ctx.Err() != nil:
			s.say("")
			return nil
		case err != nil:
			return fmt.Errorf("reading the terminal: %w", err)
		case !s.take(ctx, line):
			return nil
		}
	}
}

// prompt shows what an unfinished statement is waiting for.
func (s *shell) prompt() string {
	switch awaited := s.splitter.Awaits(); awaited {
	case "":
		return prompt
	case ";":
		return fmt.Sprintf("%*s", len(prompt), "-> ")
	default:
		return fmt.Sprintf("%*s", len(prompt), awaited+"> ")
	}
}

// take acts on a line, and tells whether to go on.
func (s *shell) take(ctx context.Context, line string) bool {
	if s.splitter.Awaits() == "" {
		switch strings.ToLower(strings.Trim(line, "; ")) {
		case "exit", "quit", `\q`:
			return false
		case "help", "?", `\h`, `\?`:
			s.say(help + "\n")
			return true
		}
	}
	s.typed += line + "\n"
	statements := s.splitter.Add(line)
	if s.splitter.Awaits() == "" {
		s.remember()
	}
	for _, statement := range statements {
		err := s.interruptible(ctx, func(ctx context.Context) error { return s.execute(ctx, statement) })
		if errors.Is(err, context.Canceled) {
			s.say("\nStopped.\n")
			break
		} else if err != nil {
			s.runner.Console.Fail(err)
			s.say("")
			break
		}
	}
	return ctx.Err() == nil
}

func (s *shell) execute(ctx context.Context, statement split.Statement) error {
	began := time.Now()
	outcome, err := s.runner.Run(ctx, statement)
	if err != nil {
		return err
	}
	summary := "Done"
	if outcome.HasResult {
		summary = counted(outcome.Rows, "row")
	}
	if outcome.Warnings > 0 {
		summary += ", " + counted(int64(outcome.Warnings), "warning")
	}
	s.say(fmt.Sprintf("%s (%.2f s)\n", summary, time.Since(began).Seconds()))
	return nil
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
	s.typed = ""
	entry := s.splitter.TakeLine()
	if entry == "" {
		return
	}
	s.editor.AppendHistory(entry)
	if err := s.history.add(schema.Mask(entry)); err != nil {
		s.runner.Console.Warn("history will not be kept: " + err.Error())
		s.history = history{}
	}
}

// say writes a line, which may hold names from the logs, to the terminal.
func (s *shell) say(text string) {
	_, _ = s.runner.Console.Write(console.AppendVisible(nil, []byte(text+"\n")))
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
