package dump

import (
	"bufio"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Dump is a set of definitions at one moment. It never changes once read.
type Dump struct {
	// Tables has, for each table, its CREATE TABLE and the statements that add to it.
	// The schema is empty where the dump does not say it. A table that the dump defines
	// in two ways has no statements.
	Tables map[ddl.Name][]Statement
	// Databases has the default for text of each database that the dump creates.
	Databases map[string]ddl.Charset
	// File and Position are the place in the logs that --source-data recorded, if any.
	File     string
	Position int64
	// GTIDs is the set that MySQL had executed, if the dump records one.
	GTIDs string
	// Rows has a section for each table whose rows were dumped.
	Rows map[ddl.Name]*Section
	// Unfinished tells that the dump is cut short, and Recoded that it starts with a byte order mark.
	Unfinished, Recoded bool
	// Joined tells that the file has several dumps, one after another.
	Joined bool

	// hasHeader tells that it begins with the comment of mysqldump or mariadb-dump.
	hasHeader bool
	// These are as at the statement that is being read.
	schema   string
	settings Settings
	open     *Section
}

// Statement is a statement, and how to read it.
type Statement struct {
	Text    string
	Context ddl.Context
}

// Read reads a dump. Its memory grows with the definitions, and not with the data.
func Read(r io.Reader) (*Dump, error) {
	d := &Dump{Tables: map[ddl.Name][]Statement{}, Databases: map[string]ddl.Charset{}, Rows: map[ddl.Name]*Section{}}
	counted := &counter{Reader: r}
	in := bufio.NewReaderSize(counted, bufferSize)
	if mark, _ := in.Peek(1); len(mark) > 0 && mark[0] >= 0xEF {
		counted = &counter{Reader: transform.NewReader(in, unicode.BOMOverride(transform.Nop))}
		d.Recoded, in = true, bufio.NewReaderSize(counted, bufferSize)
	}
	start, err := in.Peek(in.Size())
	// The dump of an empty database has its header and no more.
	d.hasHeader = header().Match(start[:min(len(start), maxHead)])
	d.Unfinished = d.hasHeader
	switch {
	case err != nil && !errors.Is(err, io.EOF):
	case isShown(start):
		err = readShown(in, d.add)
	default:
		err = d.readScript(&splitter{in: in, counted: counted, line: 1, delimiter: ";", comment: d.comment, byLines: d.hasHeader})
	}
	if err != nil {
		return nil, err
	}
	if !d.hasHeader && len(d.Tables) == 0 && len(d.Databases) == 0 {
		return nil, errors.New("it has no CREATE TABLE: pass the output of mysqldump or of SHOW CREATE TABLE")
	}
	return d, nil
}

var header = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^-- (MySQL|MariaDB) dump `) })

func (d *Dump) readScript(s *splitter) error {
	for {
		text, err := s.next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !d.noteRows(text, s) {
			d.add(strings.Clone(text))
		}
	}
}

// comment reads the header of a dump of one database, which has no USE, the position, and what is said of the rows.
func (d *Dump) comment(text string) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "-"))
	if _, database, ok := strings.Cut(text, "    Database:"); ok && strings.HasPrefix(text, "Host: ") {
		d.schema = strings.TrimSpace(database)
	}
	d.Joined = d.Joined || len(d.Rows) > 0 && header().MatchString("-- "+text)
	d.position(token.Scan(text, token.Dialect{}))
	d.commentOnRows(text)
}

func (d *Dump) position(s token.Scanner) {
	if !s.Take("CHANGE", "MASTER", "TO") && !s.Take("CHANGE", "REPLICATION", "SOURCE", "TO") {
		return
	}
	for item := range s.Items() {
		option := item.Next()
		item.Take("=")
		if option.IsAny("MASTER_LOG_FILE", "SOURCE_LOG_FILE") {
			d.File = item.Value()
		} else if option.IsAny("MASTER_LOG_POS", "SOURCE_LOG_POS") {
			d.Position, _ = strconv.ParseInt(item.Raw, 10, 64) // 0 is no place in a log.
		}
	}
}

func (d *Dump) add(text string) {
	context := ddl.Context{Schema: d.schema, Dialect: dialect(text)}
	s := token.Scan(text, context.Dialect)
	if s.Take("USE") {
		d.schema = s.Value()
		return
	}
	if d.position(s); !ddl.Defines(text) {
		return
	}
	outline := ddl.Outline(text, context)
	if len(outline.Tables) == 0 || outline.Temporary {
		return
	}
	name := outline.Tables[0]
	earlier, defined := d.Tables[name]
	switch outline.Type {
	case ddl.CreateDatabase, ddl.AlterDatabase:
		d.Databases[name.Schema] = outline.Change.Default
	case ddl.CreateTable, ddl.CreateSequence:
		if !defined {
			d.Tables[name] = []Statement{{text, context}}
		} else if len(earlier) > 0 && earlier[0].Text != text {
			d.Tables[name] = nil
		}
	case ddl.DropTable, ddl.DropSequence:
		// Without a database, this may be the next dump's table of the same name.
		for _, dropped := range outline.Tables {
			if dropped.Schema != "" {
				delete(d.Tables, dropped)
			}
		}
	case ddl.RenameTable:
		for _, table := range outline.Tables {
			d.Tables[table] = nil
		}
	default:
		if len(outline.Renames) > 0 {
			d.Tables[name] = nil
		} else if len(earlier) > 0 && !strings.Contains(text, "ABLE KEYS */") {
			d.Tables[name] = append(earlier, Statement{text, context})
		}
	}
}
