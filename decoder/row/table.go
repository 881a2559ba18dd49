// Package row reads table maps and rows events: which rows an event holds, and where
// each of their cells lies. Package value reads the cells.
package row

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
)

// Table is a logged table. ParseTableMap and WithColumns build one; it never changes
// afterwards, so goroutines can share it.
type Table struct {
	Schema, Name string
	// Columns without a known name are col_1, col_2 and so on.
	Columns []value.Column
	// PrimaryKey holds indexes into Columns. It is empty where the key is unknown or
	// there is none; with Named, there is none.
	PrimaryKey []int
	// Named tells that the table map itself named the columns (binlog_row_metadata=FULL).
	Named bool

	// all is the layout of an image that includes every column.
	all *layout
	// keys holds `, "name": ` for each column.
	keys []string
	// partial lists the JSON columns, in the order of a partial update's bits.
	partial []int
	// secrets lists the columns that hold credentials.
	secrets []int
	// unreadable is why no row of this table can be read.
	unreadable error
}

// WithColumns returns the same table with better knowledge of its columns. It keeps
// both slices. Start from a copy of t.Columns: they must describe the same bytes.
func (t *Table) WithColumns(columns []value.Column, primaryKey []int) *Table {
	known := &Table{Schema: t.Schema, Name: t.Name, Named: t.Named, Columns: columns, PrimaryKey: primaryKey}
	known.prepare()
	return known
}

func (t *Table) prepare() {
	t.all = newLayout(t.Columns, nil)
	t.keys = make([]string, len(t.Columns))
	var key []byte
	for i := range t.Columns {
		c := &t.Columns[i]
		if c.Name == "" {
			c.Name = placeholderName(i)
		}
		key = append(value.AppendQuoted(append(key[:0], ", "...), []byte(c.Name)), ": "...)
		t.keys[i] = string(key)
		if c.Type == value.JSON {
			t.partial = append(t.partial, i)
		}
		if IsSecret(t.Schema, t.Name, i, c) {
			t.secrets = append(t.secrets, i)
		}
		if c.ScaleUnknown && t.unreadable == nil {
			t.unreadable = t.ColumnError(i, ErrNeedsDefinition)
		}
	}
}

func placeholderName(i int) string { return "col_" + strconv.Itoa(i+1) }

// Index returns the position of the column with this name, or -1. As in SQL, case
// does not matter; a JSON path should also compare Columns[i].Name.
func (t *Table) Index(name string) int {
	for i := range t.Columns {
		if strings.EqualFold(t.Columns[i].Name, name) {
			return i
		}
	}
	return -1
}

// ColumnError adds the names of the table and of column i to an error.
func (t *Table) ColumnError(i int, err error) error {
	return fmt.Errorf("column %q of %q.%q: %w", t.Columns[i].Name, t.Schema, t.Name, err)
}
