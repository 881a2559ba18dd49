// Package split cuts SQL text into statements, as the mysql client does.
package split

import "strings"

// Statement is one statement, without its terminator.
type Statement struct {
	Text string
	// Line is where it starts, from 1.
	Line int
	// Vertical is set when it ended in \G.
	Vertical bool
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
	text strings.Builder
	flat strings.Builder
	// closer ends the quotation or comment that is open: ', ", ` or */.
	closer string
	lines  int
	// start is the line of the statement's first word; 0 while it has none.
	start int
}

// Add takes the next line, without its newline, and returns the statements that
// end in it.
func (s *Splitter) Add(line string) []Statement {
	if s.lines == 0 {
		line = strings.TrimPrefix(line, "\uFEFF") // As Windows editors start a file.
	}
	s.lines++
	var ended []Statement
	for rest := line + "\n"; rest != ""; {
		var n int
		switch {
		case s.closer != "":
			n = s.quoted(rest)
		case rest[0] == ';':
			n, ended = 1, s.end(ended, ";")
		case strings.HasPrefix(rest, `\G`), strings.HasPrefix(rest, `\g`):
			n, ended = 2, s.end(ended, rest[:2])
		default:
			n = s.plain(rest)
		}
		rest = rest[n:]
	}
	return ended
}

// plain takes the next piece of text outside quotes, and returns its length.
func (s *Splitter) plain(rest string) int {
	n, isWord := 1, rest[0] > ' '
	switch {
	case rest[0] == '#', strings.HasPrefix(rest, "--") && rest[2] <= ' ':
		s.keep("\n", " ")
		return len(rest)
	case strings.HasPrefix(rest, "/*"):
		n, s.closer, isWord = 2, "*/", rest[2] == '!'
	case rest[0] == '\'', rest[0] == '"', rest[0] == '`':
		s.closer = rest[:1]
	case !isWord:
		s.keep(rest[:1], " ")
		return 1
	}
	if isWord && s.start == 0 {
		s.start = s.lines
	}
	s.keep(rest[:n], rest[:n])
	return n
}

// quoted is plain for text inside quotes or a comment. A doubled quote needs no
// care: it closes one quotation and opens the next.
func (s *Splitter) quoted(rest string) int {
	n, isString := 1, s.closer == "'" || s.closer == `"`
	switch {
	case strings.HasPrefix(rest, s.closer):
		n, s.closer = len(s.closer), ""
	case rest[0] == '\\' && isString:
		n = 2
	}
	switch {
	case rest[n-1] != '\n':
		s.keep(rest[:n], rest[:n])
	case isString:
		s.keep(rest[:n], `\n`)
	default:
		s.keep(rest[:n], " ")
	}
	return n
}

func (s *Splitter) keep(text, flat string) {
	if s.start != 0 {
		s.text.WriteString(text)
	}
	if flat != " " || s.closer != "" || !strings.HasSuffix(s.flat.String(), " ") {
		s.flat.WriteString(flat)
	}
}

func (s *Splitter) end(ended []Statement, terminator string) []Statement {
	if s.start != 0 {
		ended = append(ended, Statement{Text: strings.TrimSpace(s.text.String()), Line: s.start, Vertical: terminator == `\G`})
	}
	s.flat.WriteString(terminator)
	s.text.Reset()
	s.start = 0
	return ended
}

// Finish returns the last statement, if the text ends without a terminator.
func (s *Splitter) Finish() []Statement {
	if s.closer == "*/" && s.start == 0 {
		// An unclosed comment may have swallowed statements: let the parser refuse it.
		return []Statement{{Text: "/*", Line: s.lines}}
	}
	return s.end(nil, "")
}

// Lines counts the lines so far.
func (s *Splitter) Lines() int { return s.lines }

// Pending is the length in bytes of the statement that has not yet ended.
func (s *Splitter) Pending() int { return s.text.Len() }

// Awaits returns what the text so far still lacks: the closing quote or */, or
// ; for a statement that has begun, or "" between statements.
func (s *Splitter) Awaits() string {
	if s.closer == "" && s.start != 0 {
		return ";"
	}
	return s.closer
}

// TakeLine returns the text added since the last call as one line of the same
// meaning, for a history.
func (s *Splitter) TakeLine() string {
	defer s.flat.Reset()
	return strings.TrimSpace(s.flat.String())
}
