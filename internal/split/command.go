package split

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/binlogsql/binlogsql/internal/token"
)

// Command is the long name of one of the mysql client's commands.
type Command string

// The commands that are left to the caller.
const (
	Edit      Command = "edit"
	Help      Command = "help"
	NoPager   Command = "nopager"
	NoTee     Command = "notee"
	NoWarning Command = "nowarning"
	Pager     Command = "pager"
	Print     Command = "print"
	Prompt    Command = "prompt"
	Quit      Command = "quit"
	Source    Command = "source"
	Status    Command = "status"
	Tee       Command = "tee"
	Warnings  Command = "warnings"
	// Refused stands for a command that is unknown, unsupported or malformed.
	Refused Command = "refused"
)

// The commands that the splitter carries out itself.
const (
	clearText    Command = "clear"
	setDelimiter Command = "delimiter"
	send         Command = "go"
	sendVertical Command = "ego"
	useDatabase  Command = "use"
	rehash       Command = "rehash"
)

// reach is how far a command's argument goes.
type reach int

const (
	nothing reach = iota
	toDelimiter
	// toEndOfLine is for arguments that may hold the delimiter.
	toEndOfLine
)

type definition struct {
	name string
	// letter follows the backslash of the short form.
	letter  byte
	command Command
	reach   reach
	// instead is the advice for one that is not supported.
	instead string
}

var definitions = []definition{
	{name: "?", letter: '?', command: Help, reach: toDelimiter},
	{name: "help", letter: 'h', command: Help, reach: toDelimiter},
	{name: "clear", letter: 'c', command: clearText},
	{name: "delimiter", letter: 'd', command: setDelimiter, reach: toEndOfLine},
	{name: "edit", letter: 'e', command: Edit},
	{name: "ego", letter: 'G', command: sendVertical},
	{name: "go", letter: 'g', command: send},
	{name: "exit", command: Quit},
	{name: "quit", letter: 'q', command: Quit},
	{name: "nopager", letter: 'n', command: NoPager},
	{name: "notee", letter: 't', command: NoTee},
	{name: "nowarning", letter: 'w', command: NoWarning},
	{name: "pager", letter: 'P', command: Pager, reach: toEndOfLine},
	{name: "print", letter: 'p', command: Print},
	{name: "prompt", letter: 'R', command: Prompt, reach: toEndOfLine},
	{name: "rehash", letter: '#', command: rehash},
	{name: "source", letter: '.', command: Source, reach: toDelimiter},
	{name: "status", letter: 's', command: Status},
	{name: "tee", letter: 'T', command: Tee, reach: toDelimiter},
	{name: "use", letter: 'u', command: useDatabase, reach: toDelimiter},
	{name: "warnings", letter: 'W', command: Warnings},
	{name: "charset", letter: 'C', instead: "text is always UTF-8"},
	{name: "connect", letter: 'r', instead: "to read other logs, start binlogsql with them"},
	{name: "resetconnection", letter: 'x', instead: "for a new session, start binlogsql again"},
	{name: "system", letter: '!', instead: "run the program in your own shell"},
	{name: "query_attributes", instead: "use a variable, as in SET @name = 1"},
	{name: "ssl_session_data_print", instead: "queries run in this process, not over a connection"},
}

// namedCommand takes a command by its long name, which counts only where a statement could begin. It returns 0 if there is none.
func (s *Splitter) namedCommand(rest string) int {
	i := slices.IndexFunc(definitions, func(d definition) bool {
		if len(rest) <= len(d.name) || !strings.EqualFold(rest[:len(d.name)], d.name) {
			return false
		}
		after := rest[len(d.name):]
		return after[0] <= ' ' || strings.HasPrefix(after, s.Delimiter())
	})
	if i < 0 {
		return 0
	}
	d := definitions[i]
	if s.isUse = d.command == useDatabase; s.isUse {
		return 0 // It is read as SQL, with its quotes and comments.
	}
	if d.reach == nothing && d.instead == "" {
		if extra, _ := s.argument(toDelimiter, rest[len(d.name):]); extra != "" {
			return s.refuse(rest, "%s takes nothing after it", d.name)
		}
	}
	return s.command(d, rest, len(d.name))
}

// shortCommand takes a backslash and a letter, which count anywhere outside quotes.
func (s *Splitter) shortCommand(rest string) int {
	i := slices.IndexFunc(definitions, func(d definition) bool { return d.letter != 0 && d.letter == rest[1] })
	// The mysql client would take psql's \dt, or \d orders, as a new delimiter.
	startsWithLetter := func(text string) bool { return text != "" && unicode.IsLetter(rune(text[0])) }
	switch {
	case i < 0:
		return s.refuse(rest, "unknown command %s: help lists those that there are", strings.Fields(rest)[0])
	case definitions[i].command == setDelimiter && (startsWithLetter(strings.TrimSpace(rest[2:])) || strings.TrimSpace(rest[2:]) == ""):
		return s.refuse(rest, `\d sets the delimiter, as in \d //; for tables, use SHOW TABLES; or DESCRIBE name;`)
	}
	return s.command(definitions[i], rest, 2)
}

// command carries out or hands on a command whose name has a length of n, and returns its whole length.
func (s *Splitter) command(d definition, rest string, n int) int {
	argument, length := s.argument(d.reach, rest[n:])
	statement := Statement{Text: strings.TrimSpace(rest[:n+length]), Line: s.lines, Command: d.command, Argument: argument}
	switch d.command {
	case "":
		return s.refuse(rest, "the mysql client's command %s is not supported: %s", d.name, d.instead)
	case setDelimiter:
		words := strings.Fields(rest[n:])
		if len(words) == 0 || unquoted(words[0]) == "" || strings.Contains(words[0], `\`) {
			return s.refuse(rest, "delimiter takes what is to end statements, such as //, without a backslash")
		}
		s.delimiter = unquoted(words[0])
		return n + length
	case send, sendVertical:
		s.end(d.command == sendVertical)
		return n
	case clearText:
		s.Drop()
		return n
	case rehash: // Names are looked up at each Tab.
		return n
	case useDatabase:
		statement = use(argument, s.lines)
	case Source, Tee:
		statement.Argument = unquoted(argument)
	case Print:
		statement.Argument = s.unfinished()
	case Edit:
		statement.Argument, length = s.unfinished(), len(rest)-n
		s.Drop()
	case Quit:
		if !s.Typed {
			s.end(false)
		}
	}
	s.ended = append(s.ended, statement)
	return n + length
}

// argument also returns the length that it takes in the rest of the line.
func (s *Splitter) argument(r reach, rest string) (string, int) {
	line := strings.TrimRight(rest, "\r\n")
	switch r {
	case toDelimiter:
		argument, _, found := strings.Cut(line, s.Delimiter())
		if found {
			return strings.TrimSpace(argument), len(argument) + len(s.Delimiter())
		}
		return strings.TrimSpace(line), len(line)
	case toEndOfLine: // A prompt keeps the spaces at its end.
		return strings.TrimSuffix(strings.TrimLeft(line, " \t"), s.Delimiter()), len(line)
	}
	return "", 0
}

// refuse drops the unfinished statement and the rest of the line, since what they were meant to be is unknown.
func (s *Splitter) refuse(rest, format string, args ...any) int {
	s.Drop()
	s.ended = append(s.ended, Statement{Text: strings.TrimSpace(rest), Line: s.lines, Command: Refused, Argument: fmt.Sprintf(format, args...)})
	return len(rest)
}

func argumentOfUse(statement string) string { return strings.TrimSpace(statement[len(useDatabase):]) }

// use quotes the name, which may be bare, as in my-shop, or in any quotes.
func use(name string, line int) Statement {
	switch {
	case name == "":
		return Statement{Text: "USE", Line: line, Command: Refused, Argument: "use takes the name of a database: SHOW DATABASES; lists them"}
	case name[0] == '`', unquoted(name) == name && strings.ContainsFunc(name, unicode.IsSpace):
		return Statement{Text: "USE " + name, Line: line}
	}
	return Statement{Text: "USE " + token.QuoteName(unquoted(name)), Line: line}
}

func unquoted(text string) string {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], "'\"`") {
		return text[1:last]
	}
	return text
}
