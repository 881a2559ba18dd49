package engine

import (
	"context"
	"fmt"
	"sync"
	"unsafe"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/rowformat"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Encode writes out a result on all cores. Format appends one row to dst; it runs on several goroutines
// at once, so it must keep no state. Emit gets blocks of whole rows, in order, one call at a time. A
// block is emit's to change, until it returns.
//
// Encode takes the rows that Next has not, closes the result, and returns their number and Err. Neither
// function may call a method of r.
func (r *Rows) Encode(format func(dst []byte, row Row) ([]byte, error), emit func(block []byte) error) (int64, error) {
	return r.encode(emit, func() exec.Format {
		row := Row{cells: r.newCells()}
		return func(dst []byte, columns []*vector.Vector, rows []int32) (_ []byte, formatted int, _ error) {
			row.show(columns)
			for _, row.place = range rows {
				longer, err := format(dst, row)
				if err != nil {
					return dst, formatted, err
				}
				if dst, formatted = longer, formatted+1; len(dst) >= exec.ChunkSize {
					break
				}
			}
			return dst, formatted, nil
		}
	})
}

// Field says how EncodeFields writes the values of one column.
type Field struct {
	// Before precedes each value, and Null stands for NULL.
	Before, Null string
	// Escape, if set, appends what a value's text is to become. It runs on several goroutines at once, must
	// give the same for the same text, and may neither change the text nor keep it.
	Escape func(dst, text []byte) []byte
}

// EncodeFields is Encode for a format such as CSV, in which a row is one Field for each column and then
// end. It is the fastest way to write out a result, since a value that repeats is printed once.
func (r *Rows) EncodeFields(fields []Field, end string, emit func(block []byte) error) (int64, error) {
	if len(fields) != len(r.columns) {
		_ = r.rows.Close() // The mistake is the error to report.
		return 0, fmt.Errorf("the result has %d columns, but EncodeFields got %d fields", len(r.columns), len(fields))
	}
	return r.encode(emit, func() exec.Format {
		layout := rowformat.Layout{End: end}
		for i, field := range fields {
			t := r.rows.Columns()[i].Type
			printer := escaped(t, t.Printer(r.rows.Zone()), field.Escape)
			layout.Fields = append(layout.Fields, rowformat.Field{Before: field.Before, Null: field.Null, Print: printer})
		}
		return layout.Format()
	})
}

func (r *Rows) encode(emit func([]byte) error, newFormat func() exec.Format) (int64, error) {
	// A query that is stopped does not wait for its workers, but the caller's functions must not outlive this call.
	var formatting sync.RWMutex
	returned := false
	defer func() {
		formatting.Lock()
		defer formatting.Unlock()
		returned = true
	}()
	count, err := r.rows.Encode(func() exec.Format {
		format := newFormat()
		return func(dst []byte, columns []*vector.Vector, rows []int32) ([]byte, int, error) {
			formatting.RLock()
			defer formatting.RUnlock()
			if returned {
				return dst, 0, context.Canceled
			}
			return format(dst, columns, rows)
		}
	}, emit)
	r.show(nil)
	return count, publicError(err)
}

// escaped returns a printer for one goroutine.
func escaped(t sqltype.Type, printer sqltype.Printer, escape func(dst, text []byte) []byte) sqltype.Printer {
	switch {
	case escape == nil:
		return printer
	case t.Textual():
		return func(dst []byte, v sqltype.Value) []byte {
			text := v.Shown()
			return escape(dst, unsafe.Slice(unsafe.StringData(text), len(text)))
		}
	}
	var text []byte
	return func(dst []byte, v sqltype.Value) []byte {
		text = printer(text[:0], v)
		return escape(dst, text)
	}
}
