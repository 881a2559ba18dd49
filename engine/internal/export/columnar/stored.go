package columnar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

// Stored is a file that this package has written, in this release or an earlier one.
type Stored struct {
	Fields []Field
	// Outdated tells that the footer is in the form of an earlier release.
	Outdated bool
	file     *parquet.File
	bytes    io.ReaderAt
}

// Open reads a file's footer.
func Open(bytes io.ReaderAt, size int64) (*Stored, error) {
	file, err := parquet.OpenFile(bytes, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	meta := file.Metadata()
	s := &Stored{Outdated: meta.CreatedBy == createdByVersion1, file: file, bytes: bytes}
	if meta.CreatedBy != createdBy && !s.Outdated {
		return nil, fmt.Errorf("it was written by %q, not by binlogsql: move it out of the export", meta.CreatedBy)
	}
	for _, element := range meta.Schema[1:] {
		s.Fields = append(s.Fields, fieldOf(&element))
	}
	return s, nil
}

// Index finds a field by its name in any case, as most readers do. It is -1 if there is none.
func Index(fields []Field, name string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// First is a column's value in the first row.
func (s *Stored) First(column int) (first parquet.Value, _ error) {
	found := errors.New("found")
	err := s.Each(column, func(v parquet.Value) error {
		first = v.Clone()
		return found
	})
	if errors.Is(err, found) {
		return first, nil
	}
	return first, cmp.Or(err, errors.New("it has no rows"))
}

// Each visits a column's values, NULLs too. A value's bytes last until visit returns.
func (s *Stored) Each(column int, visit func(parquet.Value) error) error {
	for group := range s.file.RowGroups() {
		if err := s.eachInGroup(group, column, visit); err != nil {
			return err
		}
	}
	return nil
}

func (s *Stored) eachInGroup(group, column int, visit func(parquet.Value) error) error {
	reader := parquet.NewColumnChunkValueReader(s.file.RowGroups()[group].ColumnChunks()[column])
	defer reader.Close()
	values := make([]parquet.Value, 256)
	for left := s.file.RowGroups()[group].NumRows(); left > 0; {
		n, err := reader.ReadValues(values[:min(left, int64(len(values)))])
		if err != nil && (n == 0 || !errors.Is(err, io.EOF)) {
			return fmt.Errorf("column %s: %w", s.Fields[column].Name, err)
		}
		for _, v := range values[:n] {
			if err := visit(v); err != nil {
				return err
			}
		}
		left -= int64(n)
	}
	return nil
}

// Converter returns a function that adds a value of one field, or its NULL, to a column of a wider one.
type Converter func(from, to Field) func(*Column, parquet.Value) error

// Rewrite writes the same rows with other fields, which must include all of the file's. A field that
// the file lacks is NULL. Only the columns whose type changes are decoded: the pages of the others are copied.
func (s *Stored) Rewrite(ctx context.Context, out io.Writer, fields []Field, converter Converter) error {
	sources := make([]int, len(fields))
	for i := range fields {
		sources[i] = Index(s.Fields, fields[i].Name)
	}
	for i, field := range s.Fields {
		if !slices.Contains(sources, i) {
			return fmt.Errorf("its column %s would be lost", field.Name)
		}
	}
	if _, err := io.WriteString(out, Magic); err != nil {
		return err
	}
	r := rewriter{Stored: s, out: out, converter: converter, buffer: make([]byte, pageBytes)}
	groups, offset := make([]format.RowGroup, len(s.file.RowGroups())), int64(len(Magic))
	for number, group := range s.file.RowGroups() {
		groups[number].NumRows = group.NumRows()
		for i, source := range sources {
			write := r.convert
			if source >= 0 && s.Fields[source].hasPagesOf(&fields[i]) {
				write = r.copy
			}
			column, err := write(number, source, fields[i])
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			addColumn(&groups[number], column, offset)
			offset += column.TotalCompressedSize
		}
	}
	end, err := footer(fields, groups)
	if err == nil {
		_, err = out.Write(end)
	}
	return err
}

// hasPagesOf tells whether the pages of f are valid as they are for a wider field.
func (f *Field) hasPagesOf(wider *Field) bool {
	return f.Type == wider.Type && f.Scale == wider.Scale || f.Type == Text && wider.Type == Bytes
}

// rewriter writes column chunks. The offsets in their metadata count from their start.
type rewriter struct {
	*Stored
	out       io.Writer
	converter Converter
	encoder   Encoder
	buffer    []byte
}

func (r *rewriter) copy(group, source int, to Field) (format.ColumnMetaData, error) {
	column := r.file.Metadata().RowGroups[group].Columns[source].MetaData
	start := cmp.Or(column.DictionaryPageOffset, column.DataPageOffset)
	column.PathInSchema, column.DataPageOffset = []string{to.Name}, column.DataPageOffset-start
	n, err := io.CopyBuffer(r.out, io.NewSectionReader(r.bytes, start, column.TotalCompressedSize), r.buffer)
	if err == nil && n < column.TotalCompressedSize {
		err = io.ErrUnexpectedEOF
	}
	return column, err
}

// convert writes NULLs if source is -1.
func (r *rewriter) convert(group, source int, to Field) (_ format.ColumnMetaData, err error) {
	pages, rows := r.encoder.NewGroup([]Field{to}), r.file.RowGroups()[group].NumRows()
	if column := &pages.Columns[0]; source < 0 {
		column.Null(int(rows))
	} else {
		add := r.converter(r.Fields[source], to)
		if err := r.eachInGroup(group, source, func(v parquet.Value) error { return add(column, v) }); err != nil {
			return format.ColumnMetaData{}, err
		}
	}
	encoded, err := pages.Finish(rows)
	if err == nil {
		_, err = r.out.Write(encoded.Data)
	}
	return encoded.chunks[0].metadata(&to, rows), err
}
