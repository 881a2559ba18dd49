// Package rowformat writes batches out row by row, for formats that spell each value by itself:
// the lines of TSV, CSV and JSONL, and the packets of MySQL's protocol.
//
// Logs repeat themselves, so few values are printed. A column that has one value throughout some rows
// is printed once, and joins the fixed text between its neighbours. Of the other columns, a value that
// equals the one above it is copied from there.
package rowformat

import (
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
	// groupRows is how many rows are searched at once for columns that do not change.
	groupRows = 256
	// longestFixed keeps a long value from being held a second time, as fixed text.
	longestFixed = 1 << 10
)

type writer struct {
	Layout
	// A row of the current group is each of the steps, and then last.
	steps []step
	last  []byte
	// fixed has the text that last and the steps refer to.
	fixed []byte
}

// step is some fixed text, and then a column whose values change.
type step struct {
	before []byte
	field  *Field
	column *vector.Vector

	// The step wrote dst[start:end] for this word and tag. End is 0 if it has written nothing.
	word       int64
	tag        sqltype.Tag
	start, end int
}

func (w *writer) format(dst []byte, columns []*vector.Vector, rows []int32) (_ []byte, formatted int, _ error) {
	for formatted < len(rows) {
		group := rows[formatted:min(len(rows), formatted+groupRows)]
		w.plan(columns, group)
		for _, row := range group {
			dst = w.appendRow(dst, columns, row)
			if formatted++; len(dst) >= exec.ChunkSize {
				return dst, formatted, nil
			}
		}
	}
	return dst, formatted, nil
}

// plan divides the columns into steps and fixed text.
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
}

func unchanging(v *vector.Vector, rows []int32) bool {
	word, tag := v.Words[rows[0]], v.Tags[rows[0]]
	if v.Tagged != sqltype.Plain {
		for _, row := range rows {
			if v.Tags[row] != tag {
				return false
			}
		}
	}
	if tag == sqltype.Missing {
		return true
	}
	for _, row := range rows {
		if v.Words[row] != word {
			return false
		}
	}
	return true
}

func (w *writer) appendRow(dst []byte, columns []*vector.Vector, row int32) []byte {
	start := len(dst)
	if w.Head > 0 {
		dst = append(dst, make([]byte, w.Head)...)
	}
	for i := range w.steps {
		s := &w.steps[i]
		word, tag := s.column.Words[row], s.column.Tags[row]
		if word == s.word && tag == s.tag && s.end > 0 {
			dst = append(dst, dst[s.start:s.end]...)
			continue
		}
		s.word, s.tag, s.start = word, tag, len(dst)
		if len(s.before) == 1 {
			dst = append(dst, s.before[0])
		} else {
			dst = append(dst, s.before...)
		}
		if tag == sqltype.Missing {
			dst = append(dst, s.field.Null...)
		} else {
			dst = s.field.Print(dst, s.column.Value(row))
		}
		s.end = len(dst)
	}
	dst = append(dst, w.last...)
	if w.Finish == nil {
		return dst
	}
	finished := w.Finish(dst, start, columns, row)
	for i := 0; len(finished) != len(dst) && i < len(w.steps); i++ {
		w.steps[i].end = 0 // The values have moved.
	}
	return finished
}
