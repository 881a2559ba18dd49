// Package split cuts SQL text into statements and client commands, as the mysql client does.
package split

import (
	"cmp"
	"strings"
)

// Statement is one statement, without its terminator, or one command to the client.
type Statement struct {
	// Text has a command as it was written, so that a caller who knows only SQL gets a syntax error.
	Text string
	// Line is where it starts, from 1.
	Line int
	// Vertical is set when it ended in \G.
	Vertical bool
	// Command is empty for SQL, which USE is in all its forms.
	Command Command
	// Argument is the command's. For Print and Edit it is the unfinished statement, and for Refused the reason.
	Argument string
}

// All cuts a whole text.
func All(text string) (statements []Statement) {
	var s Splitter
	for line := range strings.SplitSeq(text, "\n") {
		statements = append(statements, s.Add(line)...)
	}
	return append(statements, s.Finish()...)
}

// Splitter takes text a line at a time. The zero value is ready for use.
type Splitter struct {
	// Typed tells that a person is typing, and can be told at once what is wrong.
	Typed bool

	text strings.Builder
	// closer ends the quotation or comment that is open: ', ", ` or */.
	closer    string
	delimiter string
	lines     int
	// start is the line of the statement's first word; 0 while it has none.
	start int
	// isUse tells that the statement is a USE, which needs no terminator.
	isUse bool
	// held have ended in a semicolon, and wait for another delimiter. heldBytes is their length.
	held      []Statement
	heldBytes int
	// ended is what the current line has given so far.
	ended []Statement
}

// Add takes the next line, without its newline, and returns the statements that
// end in it.
func (s *Splitter) Add(line string) []Statement {
	if s.lines == 0 {
		line = strings.TrimPrefix(line, "\uFEFF") // As Windows editors start a file.
	}
	s.lines++
	for rest := line + "\n"; rest != ""; {
		rest = rest[s.next(rest):]
	}
	if s.isUse && s.closer == "" {
		if s.Typed || argumentOfUse(s.text.String()) != "" {
			s.end(false)
		} else { // In a script, the name may be on a later line.
			s.text.Reset()
			s.keep("USE ")
		}
	}
	return s.takeEnded()
}

// next takes the next piece of a line, and returns its length.
func (s *Splitter) next(rest string) int {
	switch {
	case s.closer != "":
		return s.quoted(rest)
	case strings.HasPrefix(rest, s.Delimiter()):
		s.end(false)
		return len(s.Delimiter())
	case rest[0] == ';':
		s.hold()
		return 1
	case rest[0] == '\\' && rest[1] != 'N': // \N is an old way to write NULL.
		return s.shortCommand(rest)
	case s.Awaits() == "":
		if n := s.namedCommand(rest); n > 0 {
			return n
		}
	}
	return s.plain(rest)
}

// plain takes a piece of SQL outside quotes.
func (s *Splitter) plain(rest string) int {
	n, isWord := 1, rest[0] > ' '
	switch {
	case rest[0] == '#', strings.HasPrefix(rest, "--") && rest[2] <= ' ':
		s.keep("\n")
		return len(rest)
	case strings.HasPrefix(rest, "/*"):
		n, s.closer, isWord = 2, "*/", rest[2] == '!'
	case rest[0] == '\'', rest[0] == '"', rest[0] == '`':
		s.closer = rest[:1]
	}
	if isWord && s.start == 0 {
		s.start = s.lines
	}
	s.keep(rest[:n])
	return n
}

// quoted is plain for text inside quotes or a comment. A doubled quote needs no
// care: it closes one quotation and opens the next.
func (s *Splitter) quoted(rest string) int {
	n := 1
	switch {
	case strings.HasPrefix(rest, s.closer):
		n, s.closer = len(s.closer), ""
	case rest[0] == '\\' && (s.closer == "'" || s.closer == `"`):
		n = 2
	}
	s.keep(rest[:n])
	return n
}

func (s *Splitter) keep(text string) {
	if s.start != 0 {
		s.text.WriteString(text)
	}
}

// hold closes the statement's text.
func (s *Splitter) hold() {
	statement := Statement{Text: strings.TrimSpace(s.text.String()), Line: s.start}
	if s.isUse {
		statement = use(argumentOfUse(statement.Text), s.start)
	}
	if s.start != 0 {
		s.held, s.heldBytes = append(s.held, statement), s.heldBytes+s.text.Len()
	}
	s.text.Reset()
	s.start, s.isUse = 0, false
}

func (s *Splitter) end(vertical bool) {
	s.hold()
	for _, statement := range s.held {
		statement.Vertical = vertical
		s.ended = append(s.ended, statement)
	}
	s.Drop()
}

func (s *Splitter) takeEnded() (ended []Statement) {
	ended, s.ended = s.ended, nil
	return ended
}

// unfinished is the text that awaits its terminator.
func (s *Splitter) unfinished() string {
	var text strings.Builder
	for _, statement := range s.held {
		text.WriteString(statement.Text + ";\n")
	}
	return strings.TrimSpace(text.String() + s.text.String())
}

// Drop forgets the statement that has not yet ended.
func (s *Splitter) Drop() {
	*s = Splitter{Typed: s.Typed, delimiter: s.delimiter, lines: s.lines, ended: s.ended}
}

// Finish returns the last statement, if the text ends without a terminator.
func (s *Splitter) Finish() []Statement {
	if s.closer == "*/" && s.start == 0 {
		// An unclosed comment may have swallowed statements: let the parser refuse it.
		s.start = s.lines
		s.keep("/*")
	}
	s.end(false)
	return s.takeEnded()
}

// Delimiter is what ends a statement, besides \g and \G.
func (s *Splitter) Delimiter() string { return cmp.Or(s.delimiter, ";") }

// Lines counts the lines so far.
func (s *Splitter) Lines() int { return s.lines }

// Pending is the length in bytes of the text that has not yet ended.
func (s *Splitter) Pending() int { return s.heldBytes + s.text.Len() }

// Awaits returns what the text so far still lacks: the closing quote or */, or
// ; for a statement that has begun, whatever its delimiter, or "" between statements.
func (s *Splitter) Awaits() string {
	if s.closer == "" && (s.start != 0 || s.held != nil) {
		return ";"
	}
	return s.closer
}
