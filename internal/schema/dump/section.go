package dump

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Section is the part of a dump that has one table's rows.
type Section struct {
	// Start and End are offsets in the dump's text, and Line is the line at Start. They are equal if the table is empty.
	Start, End int64
	Line       int
	// Columns are those that its INSERTs list, if they list any.
	Columns []string
	Settings
	// Partial tells that --where chose the rows, or that they are in the dump twice.
	Partial bool
}

// Settings are those of the session that would load a part of the dump.
type Settings struct {
	// Charset is that of SET NAMES.
	Charset string
	// InUTC tells that TIMESTAMPs are.
	InUTC bool
}

// section returns a table's, which it starts if there is none.
func (d *Dump) section(name ddl.Name) *Section {
	if d.Rows[name] == nil {
		name.Table = strings.Clone(name.Table)
		d.Rows[name] = new(Section)
	}
	d.open = d.Rows[name]
	return d.open
}

// commentOnRows reads the comments that stand before a table's rows, and at the end of a whole dump.
func (d *Dump) commentOnRows(text string) {
	if quoted, ok := strings.CutPrefix(text, "Dumping data for table "); ok {
		s := token.Scan(quoted, token.Dialect{ANSIQuotes: true})
		d.section(ddl.Name{Schema: d.schema, Table: s.Value()})
	} else if strings.HasPrefix(text, "WHERE: ") && d.open != nil {
		d.open.Partial = true
	}
	d.Unfinished = d.Unfinished && !strings.HasPrefix(text, "Dump completed")
}

// noteRows takes in the statement that a splitter has just given. It is false unless that has rows or says how to read them.
func (d *Dump) noteRows(text string, at *splitter) bool {
	s := token.Scan(text, dialect(text))
	switch {
	case s.Take("SET", "NAMES"):
		d.settings.Charset = strings.Clone(strings.ToLower(s.Value()))
	case s.Take("SET", "TIME_ZONE", "="):
		d.settings.InUTC = s.Value() == "+00:00"
	case s.Take("SET", "@", "@", "GLOBAL", ".", "GTID_PURGED", "="):
		// From 5.7.36 the set stands at the end, and may have transactions that came while the dump was made.
		for ; !s.Done() && len(d.Rows) == 0; s.Next() {
			d.GTIDs = strings.Clone(s.Value()) // An earlier string is the '+' that adds the set to a server's own.
		}
	case s.Take("LOCK", "TABLES"):
		d.section(ddl.Name{Schema: d.schema, Table: s.Value()})
	default:
		table, columns, isInsert := readInsert(&s)
		if !isInsert {
			return false
		}
		open := d.open
		section := d.section(ddl.Name{Schema: d.schema, Table: table})
		if section.End == 0 {
			section.Start, section.Line, section.Columns, section.Settings = at.start, at.startLine, columns, d.settings
		} else if section != open || !slices.Equal(columns, section.Columns) {
			section.Partial = true
		}
		section.End, d.Unfinished = at.offset(), d.Unfinished || at.unended
	}
	return true
}

// readInsert moves past the VALUES of an INSERT or a REPLACE.
func readInsert(s *token.Scanner) (table string, columns []string, ok bool) {
	if !s.TakeAny("INSERT", "REPLACE") {
		return "", nil, false
	}
	for s.TakeAny("DELAYED", "IGNORE", "INTO") {
	}
	table = s.Next().Value()
	list, _ := s.Group()
	for item := range list.Items() {
		columns = append(columns, strings.Clone(item.Value()))
	}
	return table, columns, true
}

// Inserts reads the statements of a Section, in order.
type Inserts struct{ splitter }

// Inserts takes the dump's text from the section's Start on.
func (d *Dump) Inserts(text io.Reader, section *Section) *Inserts {
	in := bufio.NewReaderSize(io.LimitReader(text, section.End-section.Start), bufferSize)
	return &Inserts{splitter{in: in, line: section.Line, delimiter: ";", comment: func(string) {}, byLines: d.hasHeader, keepsRows: true}}
}

// Next reads the next INSERT into rows, whose memory it reuses. It gives io.EOF after the last.
func (i *Inserts) Next(rows *Rows) error {
	for i.text = rows.text; ; {
		text, err := i.next()
		if err != nil {
			return err
		}
		s := token.Scan(text, dialect(text))
		if _, _, isInsert := readInsert(&s); !isInsert {
			continue
		}
		*rows = Rows{Line: i.startLine, text: i.text, at: s.End(), Row: rows.Row, unescaped: rows.unescaped}
		if !s.Is("VALUES") {
			return rows.fault(errors.New("an INSERT has no VALUES"))
		}
		return nil
	}
}
