// Package shape follows a table's columns and keys through DDL, forwards and backwards,
// and fits them to table maps.
package shape

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/schema/ddl"
	"github.com/binlogsql/binlogsql/decoder/value/charset"
)

// maxColumns is the servers' limit.
const maxColumns = 4096

// Shape is a table's columns and keys between two statements. It never changes.
type Shape struct {
	// Columns are in the table's order. Among them stand the loose ones, at places not
	// known: going backwards, a DROP COLUMN gives only a name.
	Columns []Column
	loose   []Column

	keys []key
	// keysLost tells that there may be more keys: a DROP INDEX was taken back.
	keysLost bool
	// collation is the default for new text columns, or 0.
	collation uint16
	// versioned is MariaDB's WITH SYSTEM VERSIONING.
	versioned bool
}

// Column is a column of a Shape.
type Column struct {
	Name string
	// Definition is nil where only the name is known.
	Definition *ddl.Column
	// OnUpdate includes the implicit one of a first TIMESTAMP in older servers.
	OnUpdate bool

	// collation is 0 where it is not known.
	collation uint16
	// labels are the Definition's, or nil where those may not be the server's.
	labels []string
	// keyed tells that a primary key may have made the column NOT NULL.
	keyed bool
	// converted tells that a change of character set may have changed the size of its type.
	converted bool
	// dropped tells that its DROP was taken back, so it may belong to any key.
	dropped bool
}

// Server is what a statement's meaning depends on.
type Server struct {
	// Database is the default collation of the table's database, or 0.
	Database uint16
	// Modern is MySQL 8 or later.
	Modern bool
	// Dumped tells that the server printed the statement, so that nothing is implicit.
	Dumped bool
}

const (
	utf8mb4GeneralCI = 45
	utf8mb4Bin       = 46
)

// Collation resolves a CHARACTER SET and COLLATE pair. It returns 0 for what is not known.
func (s Server) Collation(c ddl.Charset, inherited uint16) uint16 {
	if c.Collation == "default" {
		c.Collation = ""
	}
	if c.Name == "default" {
		c.Name, inherited = "", s.Database
	}
	if id := charset.CollationID(c.Collation); id != 0 {
		return id
	}
	prefix, _, _ := strings.Cut(c.Collation, "_")
	switch set := charset.Named(cmp.Or(c.Name, prefix)); {
	case set == nil && c.Name == "":
		return inherited
	case set == nil:
		return 0
	case set.Name == "utf8mb4" && !s.Modern:
		return utf8mb4GeneralCI
	default:
		return set.Default
	}
}

func (s Server) column(name string, d *ddl.Column, table uint16) Column {
	c := Column{Name: name, Definition: d, OnUpdate: d.OnUpdate, labels: d.Labels}
	switch kinds()[d.Type].content {
	case bytes:
		c.collation = charset.Binary
	case characters:
		if c.collation = s.Collation(d.Charset, table); d.Type == "json" { // MariaDB's is text.
			c.collation = utf8mb4Bin
		}
		if set := charset.Of(c.collation); set != nil && d.BinaryCollation && d.Charset.Collation == "" {
			c.collation = cmp.Or(charset.CollationID(set.Name+"_bin"), c.collation)
		}
	}
	// SHOW CREATE TABLE prints a character of four bytes as "?".
	if set := charset.Of(c.collation); s.Dumped && set != nil && set.MaxBytes == 4 && strings.Contains(strings.Join(c.labels, ""), "?") {
		c.labels = nil
	}
	return c
}

// convert follows CONVERT TO CHARACTER SET, which garbles labels beyond ASCII: the servers
// keep their bytes, and then show them as other letters, as "?" or as nothing.
func (c *Column) convert(collation uint16) {
	same := collation != 0 && charset.Of(collation) == charset.Of(c.collation)
	if !same && slices.ContainsFunc(c.labels, func(label string) bool {
		return !charset.IsASCII([]byte(label)) || collation == 0 && (label == "" || strings.Contains(label, "?"))
	}) {
		c.labels = nil
	}
	c.collation, c.converted = collation, true
}

func (c *Column) isText() bool {
	return c.Definition != nil && kinds()[c.Definition.Type].content == characters
}

func index(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}

// Vagueness counts what is not known. It is 0 for a shape that is known in full.
func (s *Shape) Vagueness() int {
	n := 2 * len(s.loose)
	for _, c := range s.Columns {
		if c.Definition == nil || c.collation == 0 && c.isText() {
			n++
		}
	}
	return n
}

// Placed tells whether the order of all columns is known.
func (s *Shape) Placed() bool { return len(s.loose) == 0 }

// New is the shape that CREATE TABLE starts from.
func New(server Server) *Shape { return &Shape{collation: server.Database} }

func touches(change *ddl.Change) bool {
	return change.ChangesColumns() || len(change.AddKeys)+len(change.DropKeys)+len(change.RenameKeys) > 0 || change.Default != ddl.Charset{}
}

// Apply returns the shape after a readable change to a Placed shape. An error tells that
// the change cannot have been made to this shape.
func (s *Shape) Apply(change *ddl.Change, server Server) (*Shape, error) {
	if !touches(change) {
		return s, nil
	}
	if len(change.Columns) > 2*maxColumns {
		return nil, fmt.Errorf("it changes %d columns", len(change.Columns))
	}
	next := &Shape{keysLost: s.keysLost, versioned: (s.versioned || change.AddsVersioning) && !change.DropsVersioning}
	converted := server.Collation(change.Convert, s.collation)
	next.collation = server.Collation(change.Default, converted)
	edits := s.effective(change.Columns)
	renamed, err := next.editColumns(s.Columns, edits, server)
	if err != nil {
		return nil, err
	}
	for i := range next.Columns {
		if c := &next.Columns[i]; change.Convert != (ddl.Charset{}) && c.isText() && c.collation != charset.Binary {
			c.convert(converted)
		}
	}
	next.editKeys(s.keys, change, edits, renamed)
	return next, nil
}

// effective leaves out the conditional edits that do nothing.
func (s *Shape) effective(edits []ddl.ColumnEdit) []ddl.ColumnEdit {
	var kept []ddl.ColumnEdit
	for _, e := range edits {
		again := e.Conditional && slices.ContainsFunc(kept, func(earlier ddl.ColumnEdit) bool {
			return e.Old == "" && strings.EqualFold(earlier.New, e.New) || e.New == "" && strings.EqualFold(earlier.Old, e.Old)
		})
		if !e.Conditional || !again && (e.Old == "") == (index(s.Columns, cmp.Or(e.Old, e.New)) < 0) {
			kept = append(kept, e)
		}
	}
	return kept
}

// editColumns follows the server: old names are all looked up first, and then columns are
// added and moved in the statement's order, with AFTER naming a column by its new name.
// It returns the new name of each column that is edited, by its old one in lower case.
func (s *Shape) editColumns(old []Column, edits []ddl.ColumnEdit, server Server) (map[string]string, error) {
	columns, renamed := slices.Clone(old), map[string]string{}
	for _, e := range edits {
		if e.Old == "" {
			continue
		}
		at := index(old, e.Old)
		if _, twice := renamed[strings.ToLower(e.Old)]; at < 0 || twice {
			return nil, fmt.Errorf("there is no column %s", e.Old)
		}
		renamed[strings.ToLower(e.Old)], columns[at].Name = e.New, e.New
		if e.Definition != nil {
			columns[at] = server.column(e.New, e.Definition, s.collation)
		}
	}
	columns = slices.DeleteFunc(columns, func(c Column) bool { return c.Name == "" })
	for _, e := range edits {
		if e.Old == "" {
			columns = append(columns, server.column(e.New, e.Definition, s.collation))
		}
		if !e.Moves() {
			continue
		}
		from := index(columns, e.New)
		c := columns[from]
		columns = slices.Delete(columns, from, from+1)
		to := index(columns, e.After) + 1
		if to == 0 && !e.First {
			return nil, fmt.Errorf("there is no column %s", e.After)
		}
		columns = slices.Insert(columns, to, c)
	}
	s.Columns = columns
	s.markFirstTimestamp(edits, server)
	return renamed, distinct(columns)
}

// markFirstTimestamp follows explicit_defaults_for_timestamp=OFF, the default of older servers.
func (s *Shape) markFirstTimestamp(edits []ddl.ColumnEdit, server Server) {
	at := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Definition != nil && c.Definition.Type == "timestamp" })
	if at < 0 || server.Modern || server.Dumped {
		return
	}
	d := s.Columns[at].Definition
	if !d.Null && !d.HasDefault && !d.Generated && slices.ContainsFunc(edits, func(e ddl.ColumnEdit) bool { return e.Definition == d }) {
		s.Columns[at].OnUpdate = true
	}
}

func distinct(columns []Column) error {
	if len(columns) == 0 || len(columns) > maxColumns {
		return fmt.Errorf("it would have %d columns", len(columns))
	}
	seen := make(map[string]bool, len(columns))
	for _, c := range columns {
		name := strings.ToLower(c.Name)
		if seen[name] {
			return fmt.Errorf("it would have two columns called %s", c.Name)
		}
		seen[name] = true
	}
	return nil
}
