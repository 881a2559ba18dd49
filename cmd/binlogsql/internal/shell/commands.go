package shell

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/internal/split"
)

// execute runs a statement or a command. Those that start a program or change the prompt are only taken here, as typed.
func (s *shell) execute(ctx context.Context, statement split.Statement) (err error) {
	switch statement.Command {
	case split.Pager:
		s.setPager(strings.TrimSpace(statement.Argument))
		return nil
	case split.NoPager:
		s.runner.Pager = console.Pager{}
		return nil
	case split.Prompt:
		return s.setPrompt(statement.Argument)
	case split.Edit:
		return s.edit(cmp.Or(statement.Argument, s.last))
	case "":
		s.last = statement.Text
	}
	if err = s.runner.Run(ctx, statement); err == nil && statement.Command == split.Status {
		s.say("Delimiter:  " + s.splitter.Delimiter() + "\n")
	}
	return err
}

// setPager takes "" for the usual one.
func (s *shell) setPager(command string) {
	s.runner.Pager = console.Pager{Command: cmp.Or(command, console.UsualPager()), Always: command != "", Lend: s.lendTerminal}
}

// lendTerminal undoes the line editor's settings, under which another program would get neither echo nor whole lines.
func (s *shell) lendTerminal() (takeBack func()) {
	// Both fail only if the terminal is gone, which the next prompt reports.
	_ = s.usualMode.ApplyMode()
	return func() { _ = s.editingMode.ApplyMode() }
}

// edit opens text in the user's editor, and queues the result as if it had been typed.
func (s *shell) edit(text string) error {
	file, err := os.CreateTemp("", "binlogsql-*.sql")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text + "\n")
	if err = cmp.Or(err, file.Close()); err != nil {
		return err
	}
	usual := "vi"
	if runtime.GOOS == "windows" {
		usual = "notepad"
	}
	command := cmp.Or(os.Getenv("EDITOR"), os.Getenv("VISUAL"), usual)
	editor := s.runner.Console.Program(command, file.Name())
	editor.Stdin = os.Stdin
	takeBack := s.lendTerminal()
	err = editor.Run()
	if takeBack(); err != nil {
		return fmt.Errorf("the editor %q failed, so nothing was run: %w", command, err)
	}
	edited, err := os.ReadFile(file.Name())
	if text := strings.TrimSpace(strings.ReplaceAll(string(edited), "\r\n", "\n")); text != "" {
		s.edited = strings.Split(text, "\n")
	}
	return err
}
