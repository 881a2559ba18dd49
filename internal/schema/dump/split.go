// Package dump finds the definitions and the rows in what mysqldump, mariadb-dump and
// SHOW CREATE TABLE print.
package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/token"
)

const (
	// MaxStatement is the longest definition that is read. Other statements have no limit.
	MaxStatement = 16 << 20
	// maxHead is how much of a statement or comment is held to tell what it is.
	maxHead = 4 << 10
	// maxInsertHead holds the list of columns of the widest table.
	maxInsertHead = 320 << 10
	// maxInsert is a row of the servers' largest size, in hex.
	maxInsert  = 2<<30 - 1
	bufferSize = 64 << 10
)

// splitter cuts a script into statements as the mysql client does. It holds only the
// start of a statement that defines nothing, so data takes no memory.
type splitter struct {
	in *bufio.Reader
	// counted is what in reads. It is needed only for offset.
	counted   *counter
	line      int
	delimiter string
	// comment is called with each comment that runs to the end of a line.
	comment func(text string)
	// byLines tells that no string of an INSERT has a line break in it, as the servers' own programs see to.
	byLines bool
	// keepsRows has whole INSERTs given.
	keepsRows bool

	text      []byte
	start     int64
	startLine int
	// decided tells that skipping has been settled for this statement, and unended that it has no delimiter.
	decided, skipping, unended bool
}

// counter counts the bytes that are read.
type counter struct {
	io.Reader
	count int64
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.count += int64(n)
	return n, err
}

// offset is that of the next byte.
func (s *splitter) offset() int64 {
	if s.counted == nil {
		return 0
	}
	return s.counted.count - int64(s.in.Buffered())
}

// statement lasts until the next one is read.
func (s *splitter) statement() string { return unsafe.String(unsafe.SliceData(s.text), len(s.text)) }

// next returns the next statement, or the start of it, and io.EOF after the last.
func (s *splitter) next() (string, error) {
	s.text, s.decided, s.skipping = s.text[:0], false, false
	for {
		if len(s.text) == 0 {
			s.start, s.startLine = s.offset(), s.line
			if s.byLines && s.delimiter == ";" && (s.follows("INSERT ") || s.follows("REPLACE ")) {
				err := s.insertByLines()
				return s.statement(), err
			}
		}
		c, err := s.in.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && len(s.text) > 0:
			s.unended = true
			return s.statement(), nil
		case err != nil:
			return "", err
		case c == s.delimiter[0] && s.follows(s.delimiter[1:]):
			_, err = s.in.Discard(len(s.delimiter) - 1)
			return s.statement(), err
		case c == '\'' || c == '"' || c == '`':
			err = s.quoted(c)
		case c == '#', c == '-' && s.seesDashes():
			s.comment(s.restOfLine())
			err = s.keep('\n')
		case c == '/' && s.follows("*") && !s.follows("*!") && !s.follows("*M!"):
			s.blockComment()
			err = s.keep(' ')
		case len(s.text) == 0 && c|0x20 == 'd' && s.follows("elimiter "):
			if words := strings.Fields(s.restOfLine()); len(words) > 1 {
				s.delimiter = words[1]
			}
		default:
			s.count(c)
			err = s.keep(c)
		}
		if err != nil {
			return "", err
		}
	}
}

// insertByLines reads up to the first line that ends with a semicolon, which is far quicker than following the quotes.
func (s *splitter) insertByLines() error {
	for last := byte(0); ; {
		part, err := s.in.ReadSlice('\n')
		if !s.decided && err == nil && !bytes.Contains(part, []byte(" VALUES")) && (bytes.Count(s.text, []byte("`"))+bytes.Count(part, []byte("`")))%2 == 1 {
			// The line break is in a name.
			s.text, s.line = append(s.text, part...), s.line+1
			s.decided = len(s.text) >= maxInsertHead
			continue
		}
		if part = bytes.TrimRight(part, "\r\n"); len(part) > 0 {
			last = part[len(part)-1]
		}
		if s.keepsRows && len(s.text) > maxInsert {
			return s.tooLong()
		}
		if s.keepsRows || !s.decided {
			s.text = append(s.text, part...)
			s.decided = s.decided || len(s.text) >= maxInsertHead || bytes.Contains(part, []byte(" VALUES"))
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
			continue
		case err != nil && !errors.Is(err, io.EOF):
			return err
		case last == ';' || err != nil:
			s.text, s.unended = bytes.TrimSuffix(s.text, []byte(";")), last != ';'
			s.line++
			return nil
		}
		s.line++
	}
}

func (s *splitter) tooLong() error {
	return fmt.Errorf("line %d: an INSERT is over the limit of 2 GiB", s.startLine)
}

func (s *splitter) count(c byte) {
	if c == '\n' {
		s.line++
	}
}

func (s *splitter) follows(text string) bool {
	ahead, _ := s.in.Peek(len(text))
	return bytes.EqualFold(ahead, []byte(text))
}

func (s *splitter) seesDashes() bool {
	ahead, _ := s.in.Peek(2)
	return len(ahead) > 0 && ahead[0] == '-' && (len(ahead) == 1 || ahead[1] <= ' ')
}

func (s *splitter) keep(c byte) error {
	if !s.decided && len(s.text) == maxHead {
		s.decided, s.skipping = true, !s.keepsRows && !ddl.Defines(s.statement()) && !strings.HasPrefix(s.statement(), "SET @@GLOBAL.GTID_PURGED")
	}
	if len(s.text) == MaxStatement && !s.keepsRows {
		return fmt.Errorf("line %d: a definition is over the limit of %d MiB", s.startLine, MaxStatement>>20)
	}
	if len(s.text) == maxInsert {
		return s.tooLong()
	}
	if !s.skipping && (len(s.text) > 0 || c > ' ') {
		s.text = append(s.text, c)
	}
	return nil
}

func (s *splitter) quoted(quote byte) error {
	line := s.line
	err := s.keep(quote)
	for escaped := false; err == nil; {
		var c byte
		if c, err = s.in.ReadByte(); err != nil {
			break
		}
		s.count(c)
		if err = s.keep(c); c == quote && !escaped {
			return err
		}
		escaped = !escaped && c == '\\' && quote != '`'
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("line %d: a quotation is not closed: the file is cut short, or is not SQL", line)
	}
	return err
}

// restOfLine returns the start of what remains of the line. A read error shows at the next read.
func (s *splitter) restOfLine() string {
	part, err := s.in.ReadSlice('\n')
	start := string(part[:min(len(part), maxHead)])
	for errors.Is(err, bufio.ErrBufferFull) {
		_, err = s.in.ReadSlice('\n')
	}
	s.line++
	return start
}

func (s *splitter) blockComment() {
	_, err := s.in.ReadByte()
	for previous, c := byte(0), byte(0); err == nil && (previous != '*' || c != '/'); s.count(c) {
		previous = c
		c, err = s.in.ReadByte()
	}
}

// dialect tells how a definition is quoted: under ANSI_QUOTES a dump quotes names with '"'.
func dialect(text string) token.Dialect {
	d := token.Dialect{MariaDB: true}
	first := strings.IndexAny(text, "\"`'(")
	d.ANSIQuotes = first >= 0 && text[first] == '"' || first >= 0 && strings.HasPrefix(strings.TrimSpace(text[first+1:]), `"`)
	return d
}
