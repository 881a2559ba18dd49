// Package rowformat writes batches out row by row, for formats that spell each value by itself:
// the lines of TSV, CSV and JSONL, and the packets of MySQL's protocol.
//
// Logs repeat themselves, so few values are printed. A column that has one value throughout some rows
// is printed once, and joins the fixed text between its neighbours. Of the other columns, a value that
// equals the one above it is copied from there.
package rowformat

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Field says how one column is written.
type Field struct {
	// Before precedes each value, and Null stands for NULL.
	Before, Null string
	Print        sqltype.Printer
}

// Layout says how a row is written.
type Layout struct {
	Fields []Field
	// End follows the last value.
	End string
	// Head is the number of zero bytes that start each row, for Finish to fill in.
	Head int
	// Finish, if set, completes the row in dst[start:].
	Finish func(dst []byte, start int, columns []*vector.Vector, row int32) []byte
}

// Format returns a format for one goroutine.
func (l Layout) Format() exec.Format { return (&writer{Layout: l}).format }

const (
	// groupRows is how many rows are planned at once.
	groupRows = 128
	// longestFixed keeps a long value from being held a second time, as fixed text.
	longestFixed = 1 << 10
)

type writer struct {
	Layout
	// A row of the current group is written as each of the steps in turn, and then the fixed text in last.
	steps []step
	last  []byte
	// fixed has the text that last and the steps refer to.
	fixed []byte
	// cells has the steps' values row by row. Reading dozens of vectors side by side would miss the cache at each.
	cells []cell
	// rowBytes is the length of the last row.
	rowBytes int
}

// step is some fixed text, and then a column whose values change.
type step struct {
	before []byte
	field  *Field
	column *vector.Vector
	// start and end are where in dst the step last printed.
	start, end int
}

type cell struct {
	word int64
	tag  sqltype.Tag
	// repeats tells that the cell above is the same.
	repeats bool
}

func (w *writer) format(dst []byte, columns []*vector.Vector, rows []int32) (_ []byte, formatted int, _ error) {
	dst = slices.Grow(dst, min(w.rowBytes*len(rows), exec.ChunkSize+exec.ChunkSize/16))
	// The last group of a chunk is cut to the rows that should still fit, so that none is planned in vain.
	for formatted < len(rows) {
		fitting := max((exec.ChunkSize-len(dst))/max(w.rowBytes, 1), 1)
		if fitting < groupRows/4 && formatted > 0 {
			break
		}
		group := rows[formatted:min(len(rows), formatted+min(groupRows, fitting))]
		w.plan(columns, group)
		for i, row := range group {
			start := len(dst)
			dst = w.appendRow(dst, w.cells[i*len(w.steps):])
			if w.Finish != nil {
				dst = w.finish(dst, start, columns, row)
			}
			if w.rowBytes, formatted = len(dst)-start, formatted+1; len(dst) >= exec.ChunkSize {
				return dst, formatted, nil
			}
		}
	}
	return dst, formatted, nil
}

// plan divides the columns into steps and fixed text, and gathers the steps' values.
func (w *writer) plan(columns []*vector.Vector, rows []int32) {
	w.steps, w.fixed = w.steps[:0], w.fixed[:0]
	start := 0
	for i := range w.Fields {
		field, column := &w.Fields[i], columns[i]
		w.fixed = append(w.fixed, field.Before...)
		switch first := column.Value(rows[0]); {
		case len(first.Text) > longestFixed || !unchanging(column, rows):
			w.steps = append(w.steps, step{before: w.fixed[start:], field: field, column: column})
			start = len(w.fixed)
		case first.IsNull():
			w.fixed = append(w.fixed, field.Null...)
		default:
			w.fixed = field.Print(w.fixed, first)
		}
	}
	w.fixed = append(w.fixed, w.End...)
	w.last = w.fixed[start:]
	w.cells = slices.Grow(w.cells[:0], len(rows)*len(w.steps))[:len(rows)*len(w.steps)]
	for i := range w.steps {
		gather(w.cells[i:], len(w.steps), w.steps[i].column, rows)
	}
}

func gather(cells []cell, stride int, v *vector.Vector, rows []int32) {
	words, tags := v.Words, v.Tags[:len(v.Words)]
	above, tagAbove := words[rows[0]], ^tags[rows[0]]
	for i, row := range rows {
		word, tag := words[row], tags[row]
		cells[i*stride] = cell{word, tag, (word^above)|int64(tag^tagAbove) == 0}
		above, tagAbove = word, tag
	}
}

func unchanging(v *vector.Vector, rows []int32) bool {
	if v.Tagged != sqltype.Plain && !allEqual(v.Tags, rows) {
		return false
	}
	return v.IsNull(rows[0]) || allEqual(v.Words, rows)
}

func allEqual[T int64 | sqltype.Tag](values []T, rows []int32) bool {
	first, last := rows[0], rows[len(rows)-1]
	if int(last-first) == len(rows)-1 { // Each equals the next, which the runtime compares many bytes at a time.
		size := int(unsafe.Sizeof(values[0]))
		all := unsafe.Slice((*byte)(unsafe.Pointer(&values[first])), size*len(values[first:last+1]))
		return bytes.Equal(all[size:], all[:len(all)-size])
	}
	for _, row := range rows {
		if values[row] != values[first] {
			return false
		}
	}
	return true
}

func (w *writer) appendRow(dst []byte, cells []cell) []byte {
	if w.Head > 0 {
		dst = append(dst, make([]byte, w.Head)...)
	}
	steps := w.steps
	for i, c := range cells[:len(steps)] {
		s := &steps[i]
		if c.repeats {
			dst = append(dst, dst[s.start:s.end]...)
			continue
		}
		s.start = len(dst)
		if len(s.before) == 1 {
			dst = append(dst, s.before[0])
		} else {
			dst = append(dst, s.before...)
		}
		switch {
		case c.tag == sqltype.Missing:
			dst = append(dst, s.field.Null...)
		case c.tag == sqltype.Special || s.column.Textual:
			dst = s.field.Print(dst, sqltype.Value{Tag: c.tag, Text: s.column.Text(c.word)})
		default:
			dst = s.field.Print(dst, sqltype.WordValue(c.word))
		}
		s.end = len(dst)
	}
	return append(dst, w.last...)
}

func (w *writer) finish(dst []byte, start int, columns []*vector.Vector, row int32) []byte {
	finished := w.Finish(dst, start, columns, row)
	if len(finished) != len(dst) { // The values have moved, so none can be copied.
		for i := range w.cells {
			w.cells[i].repeats = false
		}
	}
	return finished
}
