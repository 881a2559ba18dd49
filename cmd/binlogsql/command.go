package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/internal/nearest"
)

// command is all there is to know about one command. Its own file passes it to
// register; help and completion follow from that.
type command struct {
	name string
	// rank orders the list of commands.
	rank      int
	summary   string
	arguments string
	about     string
	examples  []string
	// declare adds the command's flags, and returns what runs once they are parsed.
	declare func(*pflag.FlagSet) action
}

// action does a command's work. ctx ends on Ctrl-C and SIGTERM, and when the reader
// of standard output does.
type action func(ctx context.Context, con *console.Console, arguments []string) error

var commands []command

func register(c command) {
	commands = append(commands, c)
	slices.SortFunc(commands, func(a, b command) int { return cmp.Compare(a.rank, b.rank) })
}

func commandNames() (names []string) {
	for _, c := range commands {
		names = append(names, c.name)
	}
	return names
}

func findCommand(name string) (command, error) {
	if i := slices.Index(commandNames(), name); i >= 0 {
		return commands[i], nil
	}
	if meant := nearest.Word(name, commandNames()); meant != "" {
		return command{}, usagef("unknown command %q: did you mean %s?", name, meant)
	}
	if _, err := os.Stat(name); err == nil {
		return command{}, usagef("a command comes first, as in: binlogsql query %s", name)
	}
	return command{}, usagef("unknown command %q: start with one of %s", name, strings.Join(commandNames(), ", "))
}

// usageError is a mistake in the command line, rather than in what it names.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

func dispatch(ctx context.Context, con *console.Console, args []string) error {
	if len(args) == 0 {
		con.Notef("%s\n", overview())
		return usagef("no command given")
	}
	switch args[0] {
	case "--version", "version":
		return printLine(con, "binlogsql "+buildVersion())
	case "--help", "-h", "help":
		if len(args) == 1 {
			return printLine(con, overview())
		}
		args = []string{args[1], "--help"}
	}
	c, err := findCommand(args[0])
	if err != nil {
		return err
	}
	flags, run := c.flags()
	switch err = parseFlags(flags, args[1:]); {
	case errors.Is(err, pflag.ErrHelp):
		return printLine(con, c.help(flags))
	case err != nil:
		err = flagError(flags, err)
	default:
		if err = warnOfServerFlags(con, flags); err == nil {
			err = run(ctx, con, flags.Args())
		}
	}
	if errors.As(err, new(usageError)) {
		return fmt.Errorf("%w\nsee binlogsql %s --help", err, c.name)
	}
	return err
}

func (c command) flags() (*pflag.FlagSet, action) {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SortFlags = false
	flags.SetOutput(io.Discard)
	return flags, c.declare(flags)
}

func flagNames(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	return names
}

func flagError(flags *pflag.FlagSet, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return usageError{err}
	}
	name := unknown.GetSpecifiedName()
	switch meant := nearest.Word(name, flagNames(flags)); {
	case name == "p", name == "password": // pflag's own message would repeat -pSECRET.
		return usagef("passwords are not taken on the command line: a source's is MYSQL_PWD, and serve's is %s", passwordVariable)
	case meant != "":
		return usagef("%w: did you mean --%s?", err, meant)
	}
	return usageError{err}
}

func printLine(con *console.Console, text string) error {
	_, err := fmt.Fprintln(con, text)
	return err
}
