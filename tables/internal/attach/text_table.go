package attach

import (
	"context"
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// textSummary is all that inspecting a text file finds. With it, any piece can be read alone.
type textSummary struct {
	Syntax  syntax
	Pieces  []piece
	Kept    []kept
	Columns []column
	// Keys has the key of each column of JSON, and Documents tells those that hold objects or arrays.
	Keys      []string
	Documents []bool
}

// textTable is a separated or JSON file, which each query reads again.
type textTable struct {
	name, path string
	content    *content
	summary    textSummary
	columns    []scan.Column
}

func (l *loader) loadText(name, path string) (scan.Table, error) {
	file, err := openContent(l.ctx, l.Store, path, l.opts.recode)
	if err != nil {
		return nil, err
	}
	summary, err := remember(l, []*content{file}, func() (textSummary, error) { return l.summarise(file) })
	return &textTable{name, path, file, summary, describe(summary.Columns)}, err
}

func (l *loader) summarise(file *content) (s textSummary, _ error) {
	f := &textFile{loader: l, content: file, end: file.size, line: 1}
	if head, err := f.head(len(byteOrderMark)); err != nil {
		return s, err
	} else if head == byteOrderMark {
		f.skip(head)
	}
	open := f.separated
	if strings.Contains(l.opts.format, "json") {
		open = f.objects
	}
	r, found, pieces, err := open()
	if err != nil {
		return s, err
	}
	n, err := r.inspect()
	if err != nil {
		return s, err
	}
	s = textSummary{Syntax: found, Pieces: pieces, Kept: n.kept}
	for _, k := range n.keys {
		s.Keys, s.Documents = append(s.Keys, k.name), append(s.Documents, k.documents)
	}
	s.Columns, err = n.inferColumns()
	return s, err
}

func (t *textTable) Name() string           { return t.name }
func (t *textTable) Columns() []scan.Column { return t.columns }

func (t *textTable) RowCount() (rows int64) {
	for i := range t.summary.Kept {
		rows += int64(t.summary.Kept[i].count())
	}
	return rows
}

func (t *textTable) Outline(context.Context, scan.Request) (scan.Outline, error) {
	return scan.Outline{Rows: t.RowCount(), Repeatable: true}, nil
}

func (t *textTable) Open(_ context.Context, request scan.Request) (scan.Scan, error) {
	s := &textScan{table: t}
	for _, field := range request.Fields {
		s.columns = append(s.columns, t.summary.Columns[field.Column])
	}
	return s, nil
}

// textScan has a part for each piece.
type textScan struct {
	scan.Plain
	table   *textTable
	columns []column
}

func (s *textScan) Parts() int { return len(s.table.summary.Pieces) }

func (s *textScan) Describe() string { return fmt.Sprintf("%d bytes of text", s.table.content.size) }

func (s *textScan) NewReader() scan.Reader {
	r := &textReader{textScan: s, vectors: make([]vector.Vector, len(s.columns))}
	for _, c := range s.columns {
		r.width = max(r.width, c.Place+1)
	}
	r.file.use(s.table.content)
	r.batch.Load = r.load
	summary := &s.table.summary
	if summary.Syntax.Separated != nil {
		r.reader = summary.Syntax.Separated.newReader(r.width)
		return r
	}
	reader := &objectReader{objects: *summary.Syntax.JSON, places: map[string]int{}}
	for place, name := range summary.Keys {
		reader.keys, reader.unwanted = append(reader.keys, key{name: name, documents: summary.Documents[place]}), append(reader.unwanted, true)
		reader.places[name] = place
	}
	for _, c := range s.columns {
		reader.unwanted[c.Place] = false
	}
	r.reader = reader
	return r
}

// textReader splits rows only as far as the last column that is asked for, and converts a cell only when it is.
type textReader struct {
	*textScan
	file   contentReader
	reader rowReader
	memory meter
	// width is how many of a row's first cells are needed.
	width int

	text    []byte
	rows    []row
	cells   []string
	vectors []vector.Vector
	batch   vector.Batch
}

func (r *textReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	p, k := r.table.summary.Pieces[part], &r.table.summary.Kept[part]
	if k.count() == 0 {
		return ctx.Err()
	}
	const mostCells = 16 << 10
	most := min(vector.BatchRows, max(mostCells/max(r.width, 1), 1))
	if r.width > 0 {
		if err := r.begin(ctx, p, most); err != nil {
			return inFile(r.table.path, err)
		}
	}
	for place, left := int32(0), k.count(); left > 0; {
		count := min(left, most)
		for r.rows = r.rows[:0]; r.width > 0 && len(r.rows) < count; place++ {
			at := len(r.rows) * r.width
			next, err := r.reader.next(r.cells[at : at : at+r.width])
			if fault.Ended(err) {
				err = errChanged
			}
			if err != nil {
				return inFile(r.table.path, err)
			}
			if k.has(place) {
				r.rows = append(r.rows, next)
			}
		}
		r.batch.Reset(count)
		if err := yield(&r.batch); err != nil {
			return err
		}
		left -= count
	}
	return ctx.Err()
}

func (r *textReader) begin(ctx context.Context, p piece, rows int) (err error) {
	// The text, and at most as much again each for its escapes undone and in vectors.
	r.memory.ctx = ctx
	if err := r.memory.take(3*p.Size + rows*(rowCost+r.width*2*cellCost) - int(r.memory.size)); err != nil {
		return err
	}
	r.cells = resized(r.cells, rows*r.width)
	r.text, err = r.file.read(r.text, p.Offset, p.Size)
	r.reader.begin(view(r.text), p.Line)
	return err
}

func (r *textReader) load(field int, rows []int32) (*vector.Vector, error) {
	v, c := &r.vectors[field], &r.columns[field]
	v.Reset(len(r.rows), c.Reading.isTextual())
	for _, i := range rows {
		v.Set(i, c.value(&r.rows[i]))
	}
	return v, nil
}

func (r *textReader) Close() {
	r.file.close()
	r.memory.reservation.Release()
}
