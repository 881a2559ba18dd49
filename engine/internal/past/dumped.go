package past

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/backup"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/dump"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// dumped is a table's rows in the dump of --base.
type dumped struct {
	file    *decoder.Base
	section *dump.Section
	threads int
	// columns has one for each value of a row.
	columns []dumpedColumn

	// mu guards the rest. The first reader opens inserts.
	mu      sync.Mutex
	inserts *backup.Inserts
	ended   bool
}

type dumpedColumn struct {
	name string
	slot int
	// parse is nil for a column that cannot be read.
	parse   func(dump.Literal) (sqltype.Value, bool)
	convert func(sqltype.Value) (sqltype.Value, bool)
}

func isDump(b base) bool {
	_, is := b.(*dumped)
	return is
}

func (r *route) dumped() (base, error) {
	file := r.Source.Base()
	section, err := file.SectionOf(r.life.Stages[r.life.StageAt(r.dump.Step)].Name)
	if err != nil {
		return nil, refusal{err}
	}
	return &dumped{file: file, section: section, threads: r.Source.Threads()}, nil
}

func (d *dumped) String() string { return "the dump " + d.file.Path }
func (d *dumped) readers() int   { return d.threads }

func (d *dumped) bind(h *history, s *stage) error {
	names := d.section.Columns
	for i := 0; d.section.Columns == nil && i < len(s.Columns); i++ {
		names = append(names, s.Columns[i].Name)
	}
	d.columns = nil
	for _, name := range names {
		i := indexOf(s.Columns, name)
		if i < 0 {
			return d.file.Fault(fmt.Errorf("line %d: the rows of %s have a column %s, which the table did not have there", d.section.Line, s.Name, name))
		}
		c, own := &s.Columns[i], h.slots[s.slots[i]]
		column := dumpedColumn{c.Name, s.slots[i], d.parser(c, s.Shape.Columns[i].Definition), sqltype.Recast(sqltype.Of(c), own.typ)}
		if c.Type == value.Timestamp && !d.section.InUTC && d.section.End > 0 {
			column.parse, own.isLacking, own.lacking = nil, true, errors.New("the dump was made with --skip-tz-utc or --compact, and does not tell its time zone")
		}
		d.columns = append(d.columns, column)
	}
	for i := range s.Columns {
		if c := &s.Columns[i]; !c.Generated && !slices.ContainsFunc(d.columns, func(other dumpedColumn) bool { return other.name == c.Name }) {
			return d.file.Fault(fmt.Errorf("line %d: the rows of %s lack its column %s", d.section.Line, s.Name, c.Name))
		}
	}
	return nil
}

// parser reads a column's literals, as values of its own type.
func (d *dumped) parser(c *value.Column, definition *ddl.Column) func(dump.Literal) (sqltype.Value, bool) {
	t := sqltype.Of(c)
	parse := parserOf(t, definition)
	own, written := charset.Of(c.Collation), charset.Named(d.section.Charset)
	if c.Type == value.JSON {
		own = charset.Named("utf8mb4")
	}
	if class := t.Class(); class != sqltype.Chars && class != sqltype.Document && !class.Labelled() {
		return func(l dump.Literal) (sqltype.Value, bool) { return parse(l.Bytes) }
	}
	if d.section.Charset == "binary" {
		written = own
	}
	// The server writes ? for a character that the dump's set lacks.
	lossless := written == nil || written == own || written.HasAllPlanes() || own != nil && written.IsUnicode() && !own.HasAllPlanes()
	return func(l dump.Literal) (_ sqltype.Value, ok bool) {
		text := l.Bytes
		if !written.IsUTF8() {
			if text, ok = written.Decode(nil, text); !ok {
				return unknown, false
			}
		}
		if !lossless && slices.Contains(text, '?') {
			return unknown, false
		}
		return parse(text)
	}
}

// addressType is the name of one of MariaDB's types that are logged as bytes and printed as text, or "".
func addressType(d *ddl.Column) string {
	if d != nil && slices.Contains([]string{"uuid", "inet4", "inet6"}, d.Type) {
		return d.Type
	}
	return ""
}

// parserOf reads a column's values as its server prints them.
func parserOf(t sqltype.Type, d *ddl.Column) sqltype.Parser {
	switch addressType(d) {
	case "":
		return t.Parser()
	case "uuid":
		return func(text []byte) (sqltype.Value, bool) {
			bytes, err := hex.DecodeString(strings.ReplaceAll(string(text), "-", ""))
			return sqltype.BytesValue(bytes), err == nil
		}
	}
	return func(text []byte) (sqltype.Value, bool) {
		address, err := netip.ParseAddr(string(text))
		return sqltype.BytesValue(address.AsSlice()), err == nil
	}
}

// pageBytes is about how much of a dump one worker takes at a time.
const pageBytes = 512 << 10

// take reads the next INSERTs, and gives them a page. It gives none at the end.
func (d *dumped) take(ctx context.Context, l *ledger, spare []*dump.Rows) (statements []*dump.Rows, p *page, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.inserts == nil {
		d.inserts, err = d.file.Inserts(ctx, d.section)
	}
	for size := 0; size < pageBytes && !d.ended && err == nil; {
		rows := new(dump.Rows)
		if len(statements) < len(spare) {
			rows = spare[len(statements)]
		}
		if err = d.inserts.Next(rows); err == nil {
			statements, size = append(statements, rows), size+rows.Memory()
		}
	}
	if d.ended = d.ended || err != nil; fault.Ended(err) {
		err = nil
	}
	return statements, l.newPage(nil), err
}

func (d *dumped) close() {
	if d.inserts != nil {
		d.inserts.Close()
	}
	d.inserts, d.ended = nil, false
}

func (d *dumped) read(ctx context.Context, w *worker) (err error) {
	r := dumpReader{dumped: d, worker: w, image: w.baseImage()}
	var slots []int
	for _, c := range d.columns {
		slots = append(slots, c.slot)
	}
	r.early, r.late = w.screen.split(slots)
	for statements := []*dump.Rows(nil); ; {
		var p *page
		if statements, p, err = d.take(ctx, w.ledger, statements); err != nil {
			return d.file.Fault(err)
		}
		if err := w.turnTo(p); err != nil || len(statements) == 0 {
			return err
		}
		for _, rows := range statements {
			if err := r.enterRows(rows); err != nil {
				return err
			}
		}
	}
}

// dumpReader turns a dump's rows into images, for one worker.
type dumpReader struct {
	*dumped
	worker *worker
	image  *image
	// early and late are the columns that are parsed before the worker's screen and after it.
	early, late []int
}

func (d *dumpReader) enterRows(rows *dump.Rows) error {
	for {
		more, err := rows.Next()
		if more {
			copy(d.image.values, d.image.stage.blank)
			err = d.fill(rows, d.early)
		}
		if err != nil {
			return d.file.Fault(err)
		}
		if !more {
			return nil
		}
		kept, err := d.worker.screen.keeps(d.image)
		if kept {
			if err := d.fill(rows, d.late); err != nil {
				return d.file.Fault(err)
			}
			err = d.worker.enter(d.worker, d.image)
		}
		if err != nil {
			return err
		}
	}
}

func (d *dumpReader) fill(rows *dump.Rows, columns []int) error {
	m := d.image
	if len(rows.Row) != len(d.columns) {
		return fmt.Errorf("line %d: a row of %s has %d values, for %d columns", rows.Line, m.stage.Name, len(rows.Row), len(d.columns))
	}
	for _, i := range columns {
		switch c, literal := &d.columns[i], rows.Row[i]; {
		case c.parse == nil:
		case literal.Kind == dump.Null:
			m.values[c.slot] = sqltype.NullValue
		default:
			v, ok := c.parse(literal)
			if !ok {
				return fmt.Errorf("line %d: a value is not one of the column %s of %s, or the dump's character set may have lost some of it: make a dump with --default-character-set=utf8mb4",
					rows.Line, c.name, m.stage.Name)
			}
			m.values[c.slot] = recast(v, c.convert)
		}
	}
	return nil
}
