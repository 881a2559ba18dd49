package attach

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// readParquet keeps the declared types. Lists, maps and structs become JSON.
func readParquet(m *meter, data []byte) (g *grid, err error) {
	defer fault.CatchBadInput(&err, damagedAs("Parquet"))
	if err := checkFooter(m, data); err != nil {
		return nil, damaged("Parquet", err)
	}
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, damaged("Parquet", err)
	}
	if err := checkPages(m, data, file); err != nil {
		return nil, err
	}
	g = &grid{meter: m, named: true}
	document := &scratch{meter: m}
	var fields []*field
	for _, c := range file.Root().Columns() {
		if _, err := g.addColumn(c.Name()); err != nil {
			return nil, err
		}
		fields = append(fields, newField(c, document))
	}
	for _, group := range file.RowGroups() {
		if group.NumRows() == 0 { // Its columns may have no place in the file.
			continue
		}
		if err := g.readRowGroup(group, fields); err != nil {
			return nil, err
		}
	}
	if int64(g.rows()) != file.NumRows() {
		return nil, damaged("Parquet", fmt.Errorf("it has %d of its %d rows", g.rows(), file.NumRows()))
	}
	for i, c := range g.columns {
		if c.reading = jsonReading(); fields[i].flat() {
			c.reading = fields[i].scalar.reading(&c.cells)
		}
	}
	return g, nil
}

const rowsAtOnce = 64

func (g *grid) readRowGroup(group parquet.RowGroup, fields []*field) error {
	rows := group.Rows()
	defer rows.Close()
	batch := make([]parquet.Row, rowsAtOnce)
	var leaves [][]parquet.Value
	for {
		n, err := rows.ReadRows(batch)
		if err != nil && !errors.Is(err, io.EOF) {
			return damaged("Parquet", err)
		}
		for _, row := range batch[:n] {
			leaves = leaves[:0]
			for _, values := range row.Range {
				leaves = append(leaves, values)
			}
			if err := g.addLeaves(leaves, fields); err != nil {
				return fmt.Errorf("row %d: %w", g.rows()+1, err)
			}
		}
		if err != nil || n == 0 {
			return nil
		}
	}
}

// addLeaves adds a row, given as the values of each of the schema's leaves.
func (g *grid) addLeaves(leaves [][]parquet.Value, fields []*field) error {
	for i, f := range fields {
		own := leaves[:f.leaves]
		leaves = leaves[f.leaves:]
		if f.absent(own) && !f.column.Repeated() {
			continue
		}
		var text string
		var err error
		if f.flat() {
			text = f.scalar.text(own[0][0])
		} else {
			var document []byte
			document, err = f.appendJSON(nil, own)
			text = string(document)
		}
		if err == nil {
			err = g.put(g.columns[i], text)
		}
		if err != nil {
			return err
		}
	}
	return g.endRow(g.rows() + 1)
}

// field is a node of the schema.
type field struct {
	column   *parquet.Column
	children []*field
	leaves   int
	scalar   scalar
	// document is the memory of the JSON that is being put together.
	document *scratch
}

func newField(c *parquet.Column, document *scratch) *field {
	if c.Leaf() {
		return &field{document: document, column: c, leaves: 1, scalar: scalarOf(c.Type())}
	}
	f := &field{document: document, column: c}
	for _, child := range c.Columns() {
		f.children = append(f.children, newField(child, document))
		f.leaves += f.children[len(f.children)-1].leaves
	}
	return f
}

func (f *field) flat() bool { return f.column.Leaf() && !f.column.Repeated() }

// absent tells a NULL or, in a repeated field, an empty list.
func (f *field) absent(leaves [][]parquet.Value) bool {
	return leaves[0][0].DefinitionLevel() < f.column.MaxDefinitionLevel()
}

// appendJSON puts a nested value back together from its leaves' values.
func (f *field) appendJSON(dst []byte, leaves [][]parquet.Value) ([]byte, error) {
	switch {
	case f.column.Repeated():
		return f.appendEach(dst, "[]", leaves, f.appendOne)
	case f.absent(leaves):
		return append(dst, "null"...), nil
	}
	return f.appendOne(dst, leaves)
}

type appender func(dst []byte, leaves [][]parquet.Value) ([]byte, error)

// appendEach writes a repeated field's elements. In each leaf, an element runs
// up to the next value that repeats at this field's level.
func (f *field) appendEach(dst []byte, brackets string, leaves [][]parquet.Value, one appender) (_ []byte, err error) {
	if f.absent(leaves) {
		return append(dst, brackets...), nil
	}
	dst = append(dst, brackets[0])
	rest, element := slices.Clone(leaves), make([][]parquet.Value, len(leaves))
	for {
		for i, values := range rest {
			end := 1
			for end < len(values) && values[end].RepetitionLevel() > f.column.MaxRepetitionLevel() {
				end++
			}
			element[i], rest[i] = values[:end], values[end:]
		}
		if dst, err = one(dst, element); err != nil {
			return nil, err
		}
		if len(dst) > maxBytes {
			return nil, errTooLarge
		}
		if err := f.document.resize(cap(dst) + 2*len(dst)); err != nil {
			return nil, err
		}
		if len(rest[0]) == 0 {
			return append(dst, brackets[1]), nil
		}
		dst = append(dst, ", "...)
	}
}

func (f *field) appendOne(dst []byte, leaves [][]parquet.Value) (_ []byte, err error) {
	if f.column.Leaf() {
		return f.scalar.appendJSON(dst, leaves[0][0]), nil
	}
	if entries := f.children[0]; len(f.children) == 1 && entries.column.Repeated() {
		switch logicalType(f.column.Type()).(type) {
		case *format.ListType:
			if len(entries.children) == 1 {
				return entries.appendEach(dst, "[]", leaves, entries.children[0].appendJSON)
			}
			return entries.appendJSON(dst, leaves)
		case *format.MapType:
			if len(entries.children) == 2 && entries.children[0].flat() {
				return entries.appendEach(dst, "{}", leaves, entries.appendMapEntry)
			}
		}
	}
	dst = append(dst, '{')
	for i, child := range f.children {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		if dst, err = child.appendMember(dst, child.column.Name(), leaves[:child.leaves]); err != nil {
			return nil, err
		}
		leaves = leaves[child.leaves:]
	}
	return append(dst, '}'), nil
}

func (f *field) appendMapEntry(dst []byte, leaves [][]parquet.Value) ([]byte, error) {
	return f.children[1].appendMember(dst, f.children[0].scalar.text(leaves[0][0]), leaves[1:])
}

func (f *field) appendMember(dst []byte, key string, leaves [][]parquet.Value) ([]byte, error) {
	return f.appendJSON(append(appendQuoted(dst, key), ": "...), leaves)
}
