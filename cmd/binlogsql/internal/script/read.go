package script

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/internal/split"
)

// maxPending bounds a line, and a statement that has not yet ended. It is far
// above the longest statement that the engine takes.
const maxPending = 16 << 20

// Each visits the statements and commands of a text as they are read, with those of a file in place of its source command.
// It ends with ErrQuit if the text quits.
func Each(ctx context.Context, text io.Reader, visit func(split.Statement) error) error {
	return read(ctx, text, visit, nil)
}

// read takes the files that are being read, outermost first.
func read(ctx context.Context, text io.Reader, visit func(split.Statement) error, within []fs.FileInfo) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, maxPending)
	next := func() (string, error) {
		if lines.Scan() {
			return lines.Text(), nil
		}
		return "", cmp.Or(lines.Err(), io.EOF)
	}
	var splitter split.Splitter
	for ended := false; !ended; {
		var statements []split.Statement
		switch line, err := console.Await(ctx, next); {
		case errors.Is(err, io.EOF):
			statements, ended = splitter.Finish(), true
		case errors.Is(err, bufio.ErrTooLong), splitter.Pending() > maxPending:
			return fmt.Errorf("line %d: a line or statement is longer than %d MB", splitter.Lines()+1, maxPending>>20)
		case err != nil:
			return fmt.Errorf("reading SQL: %w", err)
		default:
			statements = splitter.Add(line)
		}
		for _, statement := range statements {
			if err := expand(ctx, statement, visit, within); err != nil && (statement.Line > 1 || within != nil) {
				return fmt.Errorf("line %d: %w", statement.Line, err)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func expand(ctx context.Context, statement split.Statement, visit func(split.Statement) error, within []fs.FileInfo) error {
	switch statement.Command {
	case split.Refused:
		return errors.New(statement.Argument)
	case split.Quit:
		return ErrQuit
	case split.Source:
		if statement.Argument == "" {
			return errors.New("source takes the name of a file of SQL")
		}
		// As in the mysql client, quit ends only the file.
		if err := source(ctx, statement.Argument, visit, within); err != nil && !errors.Is(err, ErrQuit) {
			return fmt.Errorf("%s: %w", statement.Argument, err)
		}
		return nil
	}
	return visit(statement)
}

func source(ctx context.Context, path string, visit func(split.Statement) error, within []fs.FileInfo) error {
	file, text, err := openText(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(within, func(outer fs.FileInfo) bool { return os.SameFile(outer, info) }) {
		return errors.New("the file would source itself without end")
	}
	return read(ctx, text, visit, append(within, info))
}

// openText opens a file that a command names. It refuses a pipe or a device, where Ctrl-C
// could not end the wait, and a file that is not text, such as a log.
func openText(path string, flags int) (*os.File, io.Reader, error) {
	path = InHome(path)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, nil, errors.New("this is not a plain file")
	}
	file, err := os.OpenFile(path, flags, 0o600)
	if err != nil {
		return nil, nil, errors.Unwrap(err)
	}
	text := bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	if head, _ := text.Peek(512); bytes.IndexByte(head, 0) >= 0 { // A failure comes again at the next read.
		return nil, nil, errors.Join(errors.New("this is not a text file"), file.Close())
	}
	return file, text, nil
}

// InHome expands a leading ~/, as a shell would have.
func InHome(path string) string {
	home, err := os.UserHomeDir()
	if rest, found := strings.CutPrefix(path, "~/"); found && err == nil {
		return filepath.Join(home, rest)
	}
	return path
}
