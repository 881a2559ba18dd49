package export

import (
	"context"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/tables"
)

const (
	// A worker ends all its row groups when they take mostHeld bytes. It adds
	// them up whenever they may have grown by weighEvery.
	mostHeld   = 80 << 20
	weighEvery = 4 << 20
	// lotBytes is the size at which finished row groups leave their worker.
	lotBytes = 1 << 20
)

// piece is a row group for a partition's folder.
type piece struct {
	columnar.Encoded
	folder string
	fields []columnar.Field
	// first is the sequence of its first row.
	first, rows int64
}

// sheet is a piece in the making.
type sheet struct {
	piece
	group *columnar.Group
}

// stream is what is constant for all changes of a decoder.Stream, or of one half of its moves.
type stream struct {
	folder string
	fields []columnar.Field
	table  *row.Table
	cells  []int
	values []constant
	// sheet is nil, or finished, until the stream has a row in the current row group.
	sheet *sheet
}

// constant is the value of a column of changes, for many rows.
type constant struct {
	text   string
	number int64
	null   bool
}

// worker turns runs of a feed's parts into a piece for each partition.
type worker struct {
	walker
	layout *layout
	// bounds has the first part of each run, and then the end of the last.
	bounds  []int
	encoder columnar.Encoder
	cellWriter

	streams perStream[stream]
	cells   map[*row.Table][]int
	sheets  map[string]*sheet
	grown   int
	// unlogged and unfit are the current row's, without their closing brackets.
	unlogged, unfit []byte
}

func (w *worker) Do(ctx context.Context, run int, emit func([]piece) error) error {
	batch := func() error {
		if err := w.addBatch(); err != nil || !w.full() {
			return err
		}
		return w.flush(emit)
	}
	for part := w.bounds[run]; part < w.bounds[run+1]; part++ {
		if err := w.walk(ctx, part, batch); err != nil {
			return err
		}
	}
	return w.flush(emit)
}

func (w *worker) full() bool {
	if w.grown < weighEvery {
		return false
	}
	held := 0
	for _, s := range w.sheets {
		held += s.group.Held()
	}
	w.grown = 0
	return held >= mostHeld
}

func (w *worker) flush(emit func([]piece) error) (err error) {
	var lot []piece
	size := 0
	for folder, s := range w.sheets {
		if s.Encoded, err = s.group.Finish(s.rows); err != nil {
			return err
		}
		lot, size = append(lot, s.piece), size+len(s.Data)
		*s = sheet{}
		if delete(w.sheets, folder); size >= lotBytes {
			if err := emit(lot); err != nil {
				return err
			}
			lot, size = nil, 0
		}
	}
	return emit(lot)
}

func (w *worker) newStream() (*stream, error) {
	p := w.partition()
	fields, err := w.layout.fields(schema.Name{Schema: p.Schema, Table: p.Table})
	if err != nil {
		return nil, err
	}
	_, logged := w.reader.Change()
	s := &stream{folder: p.folder(), fields: fields, table: logged.Definition().Table}
	if s.cells = w.cells[s.table]; s.cells == nil {
		s.cells = w.layout.cellsOf(fields, s.table)
		w.cells[s.table] = s.cells
	}
	for _, c := range w.layout.byScope[tables.PerStream] {
		v := w.constant(c.Column)
		if c.Name == "partition_epoch" {
			v.number = int64(w.epoch())
		}
		s.values = append(s.values, v)
	}
	return s, nil
}

// enter returns the batch's stream, with a sheet to write on.
func (w *worker) enter() (_ *stream, err error) {
	place := w.streams.current(w.reader)
	if *place == nil {
		if *place, err = w.newStream(); err != nil {
			return nil, err
		}
	}
	s := *place
	if s.sheet == nil || s.sheet.group == nil {
		if s.sheet = w.sheets[s.folder]; s.sheet == nil {
			s.sheet = &sheet{piece{folder: s.folder, fields: s.fields, first: w.sequence}, w.encoder.NewGroup(s.fields)}
			w.sheets[s.folder] = s.sheet
			w.grown += s.sheet.group.Held()
		}
	}
	return s, nil
}

func (w *worker) constant(c *tables.Column) constant {
	if c.Number != nil {
		n, presence := c.Number(w.reader)
		return constant{number: n, null: presence != tables.Present}
	}
	text := w.text(c)
	return constant{text: text, null: text == ""}
}

func (v constant) repeat(to *columnar.Column, n int) {
	switch {
	case v.null:
		to.Null(n)
	case v.text != "":
		to.Repeat(v.text, n)
	default:
		to.Ints(v.number, n)
	}
}

func (w *worker) addBatch() error {
	s, err := w.enter()
	if err != nil {
		return err
	}
	columns, n := s.sheet.group.Columns, 0
	change, _ := w.reader.Change()
	exists := [2]bool{change.Before.Exists(), change.After.Exists()}
	for more := true; more; more = w.nextRow() {
		if err := w.addRow(s, columns); err != nil {
			return w.reader.Fault(err)
		}
		n++
	}
	s.sheet.rows += int64(n)
	for i, c := range w.layout.byScope[tables.PerStream] {
		s.values[i].repeat(&columns[c.index], n)
	}
	for _, c := range w.layout.byScope[tables.PerEvent] {
		v := w.constant(c.Column)
		v.repeat(&columns[c.index], n)
		w.grown += len(v.text)
	}
	for i := w.layout.firstOld; i < len(columns); i++ {
		if !exists[(i-w.layout.firstOld)%2] {
			columns[i].Null(n)
		}
	}
	return nil
}

// addRow adds the PerRow values, but for those of an image that does not exist.
func (w *worker) addRow(s *stream, columns []columnar.Column) (err error) {
	l := w.layout
	change, _ := w.reader.Change()
	w.grown += change.Size + 8*len(columns)
	columns[sequenceIndex].Int(w.sequence)
	for _, c := range l.byScope[tables.PerRow] {
		columns[c.index].Int(w.number(c.Column))
	}
	if w.scratch, err = w.reader.AppendPrimaryKey(w.scratch[:0]); err != nil {
		return err
	}
	addJSON(&columns[l.key], w.scratch)
	w.scratch = change.AppendChangedColumns(w.scratch[:0])
	addJSON(&columns[l.changed], w.scratch)

	w.unlogged, w.unfit = w.unlogged[:0], w.unfit[:0]
	for side, image := range [...]*row.Image{&change.Before, &change.After} {
		if image.Exists() {
			if err := w.addImage(s, columns, l.firstOld+side, image); err != nil {
				return err
			}
		}
	}
	addJSON(&columns[l.unlogged], closed(w.unlogged, ']'))
	addJSON(&columns[l.unfit], closed(w.unfit, '}'))
	return nil
}

func (w *worker) addImage(s *stream, columns []columnar.Column, first int, image *row.Image) (err error) {
	for pair, i := range s.cells {
		to, field := &columns[first+2*pair], &s.fields[first+2*pair]
		if i < 0 {
			to.Null(1)
			continue
		}
		switch cell, state := image.Cell(i); state {
		case row.Present:
			var fits bool
			if fits, err = w.write(to, field, &s.table.Columns[i], cell); !fits {
				to.Null(1)
				w.unfit, err = image.AppendCellJSON(append(appendName(w.unfit, '{', field.Name), ": "...), i, nil)
			}
		case row.Diffs:
			w.scratch, err = value.AppendDiffs(w.scratch[:0], cell)
			to.Bytes(w.scratch)
		case row.Absent:
			w.unlogged = appendName(w.unlogged, '[', field.Name)
			to.Null(1)
		default:
			to.Null(1)
		}
		if err != nil {
			return fmt.Errorf("%s.%s: column %s: %w", s.table.Schema, s.table.Name, s.table.Columns[i].Name, err)
		}
	}
	return nil
}

// appendName adds a name to a JSON array or object, which it opens if need be.
func appendName(list []byte, opening byte, name string) []byte {
	if len(list) == 0 {
		return value.AppendQuoted(append(list, opening), []byte(name))
	}
	return value.AppendQuoted(append(list, ", "...), []byte(name))
}

func closed(list []byte, closing byte) []byte {
	if len(list) == 0 {
		return nil
	}
	return append(list, closing)
}

// addJSON takes no text for NULL.
func addJSON(to *columnar.Column, text []byte) {
	if len(text) == 0 {
		to.Null(1)
	} else {
		to.Bytes(text)
	}
}
