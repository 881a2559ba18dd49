package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/internal/split"
)

const help = `End a statement with ; or, for one column to a line, with \G.

  SHOW TABLES;        the tables about the logs
  SHOW DATABASES;     the logged schemas, whose tables have old_ and new_ columns
  DESCRIBE changes;   a table's columns; SHOW FULL COLUMNS FROM changes\G explains them

  Tab                 complete a table, column or keyword; twice for a list
  Up, Down, Ctrl-R    earlier statements
  Ctrl-C              stop the query, or drop what is typed

  use NAME       \u   change the database
  source FILE    \.   run a file of SQL
  edit           \e   edit this statement, or the last, in $EDITOR
  print          \p   show the unfinished statement; clear (\c) drops it
  pager COMMAND  \P   send results there; alone, page only long ones
  nopager        \n   page nothing
  tee FILE       \T   copy the session to a file; notee (\t) stops
  warnings       \W   print a warning each time; nowarning (\w), only once
  delimiter //   \d   end statements with something other than ;
  prompt TEXT    \R   change the prompt, in which \d is the database
  status         \s   show these settings
  exit, Ctrl-D   \q   leave
`

// command carries out those that a script can have too.
func (r *Runner) command(ctx context.Context, statement split.Statement) error {
	switch statement.Command {
	case split.Help:
		return r.Say(help)
	case split.Print:
		return r.Say("--------------\n" + statement.Argument + "\n--------------\n")
	case split.Status:
		return r.status(ctx)
	case split.Warnings, split.NoWarning:
		r.repeatWarnings = statement.Command == split.Warnings
	case split.Tee:
		return r.tee(statement.Argument)
	case split.NoTee:
		return r.Console.Tee(nil)
	case split.Edit:
		return errors.New("edit works only at the prompt")
	default: // A script does not get to start a program.
		r.Console.Notef("note: %s is passed over: it works only at the prompt", statement.Command)
	}
	return nil
}

func (r *Runner) tee(path string) error {
	if path == "" {
		return errors.New("tee takes the name of a file to add to")
	}
	file, _, err := openText(path, os.O_RDWR|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return r.Console.Tee(file)
}

func (r *Runner) status(ctx context.Context) error {
	settings, _, err := LookUp(ctx, r.Session, "SELECT VERSION(), @@time_zone")
	if err != nil {
		return err
	}
	pager, warnings := cmp.Or(r.Pager.Command, "none"), "the first time"
	if r.Pager.Command != "" && !r.Pager.Always {
		pager += ", for long results"
	}
	if r.repeatWarnings {
		warnings = "each time"
	}
	return r.Say(fmt.Sprintf("Version:    %s\nDatabase:   %s\nTime zone:  %s\nPager:      %s\nTee:        %s\nWarnings:   %s",
		settings[0][0], r.Session.Database(), settings[0][1], pager, cmp.Or(r.Console.TeeName(), "none"), warnings))
}

// Say writes a line, which may hold names from the logs, to standard output.
func (r *Runner) Say(text string) error {
	_, err := r.Console.Write(console.AppendVisible(nil, []byte(text+"\n")))
	return err
}
