package export

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/distinct"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// A row group of a query's result ends when its encoded batches take so many bytes, as the budget allows, or have so many rows.
const (
	leastGroupBytes = 256 << 10
	mostGroupBytes  = 16 << 20
	mostGroupRows   = 1 << 20
)

// WriteResult writes a query's result as one Parquet file. The query's workers hand over encoded batches.
// Once there are enough for a row group, a goroutine turns them into pages, while the next are gathered.
func WriteResult(out io.Writer, rows *session.Rows) (int64, error) {
	resources := rows.Resources()
	ctx, threads := resources.Env.Context, max(resources.Threads, 1)
	w := &resultWriter{out: out, layout: newResultLayout(rows.Columns(), rows.Zone()), threads: threads, overflowed: map[int]bool{}}
	// Each row group in the making holds its batches, its pages, and a copy of those when it is finished.
	held := 3 * int64(threads+1)
	w.groupBytes = int(min(max(budget.Limit(ctx)/4/held, leastGroupBytes), mostGroupBytes))
	var memory budget.Reservation
	memory.Count(ctx, held*int64(w.groupBytes))
	defer memory.Release()
	defer w.wait()

	w.file.Fields = w.layout.fields
	if _, err := io.WriteString(out, columnar.Magic); err != nil {
		return 0, err
	}
	count, err := rows.Encode(func() exec.Format { return w.layout.warningOfUnfit(resources.Env, exec.Encoded()) }, w.add)
	if err != nil {
		return count, err
	}
	return count, w.finish()
}

// resultLayout is the fields for a result's columns. Whether all values fit their types is known only at the end,
// so there are some to spare, and the footer hides those that were not needed:
//
//   - A DECIMAL of over 38 digits, as a sum of integers is, has a field of 38 digits and then one of text.
//   - The last field is unfit_values, for the dates that are not in the calendar.
type resultLayout struct {
	columns []resultColumn
	fields  []columnar.Field
	zone    *time.Location
}

type resultColumn struct {
	typ sqltype.Type
	// field is its index in the fields. If hasText is set, the next field has its values as text.
	field   int
	hasText bool
}

func newResultLayout(columns []*expr.Column, zone *time.Location) *resultLayout {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	names = distinct.Names(append(names, unfitName), strings.ToLower) // Spark and DuckDB ignore case.
	l := &resultLayout{zone: zone}
	for i, c := range columns {
		field, isDecimal := fieldOf(names[i], c.Type), c.Type.Class() == sqltype.Decimal
		column := resultColumn{c.Type, len(l.fields), isDecimal && field.Type == columnar.Text}
		if column.hasText {
			l.fields = append(l.fields, columnar.Field{Name: field.Name, Type: columnar.WideDecimal, Precision: columnar.WideDigits, Scale: c.Type.Fraction()})
		} else if isDecimal {
			field.Precision = max(int(c.Type.Precision), field.Scale, 1)
		}
		l.columns, l.fields = append(l.columns, column), append(l.fields, field)
	}
	l.fields = append(l.fields, columnar.Field{Name: names[len(columns)], Type: columnar.Text})
	return l
}

// hidden takes the fields that some value did not fit.
func (l *resultLayout) hidden(overflowed map[int]bool) (map[int]bool, error) {
	unfit := len(l.fields) - 1
	hidden := map[int]bool{unfit: true}
	for _, c := range l.columns {
		switch {
		case c.hasText:
			hidden[c.field], hidden[c.field+1] = overflowed[c.field], !overflowed[c.field]
		case overflowed[c.field] && c.typ.Class() == sqltype.Datetime:
			hidden[unfit] = false
		case overflowed[c.field]:
			return nil, fmt.Errorf("a value of %s has more digits than its type, %s: CAST it to a wider one", l.fields[c.field].Name, c.typ)
		}
	}
	return hidden, nil
}

// warningOfUnfit adds to a format a look at the dates, since a statement takes warnings only while it runs.
func (l *resultLayout) warningOfUnfit(env *expr.Env, format exec.Format) exec.Format {
	warned := map[int]bool{}
	return func(dst []byte, vectors []*vector.Vector, rows []int32) ([]byte, int, error) {
		dst, count, err := format(dst, vectors, rows)
		for i := range l.columns {
			c, v := &l.columns[i], vectors[i]
			isUnfit := func(row int32) bool { return !v.IsNull(row) && !isInCalendar(c.typ.Kind, v.Words[row]) }
			if c.typ.Class() == sqltype.Datetime && !warned[i] && slices.ContainsFunc(rows[:count], isUnfit) {
				warned[i] = true
				env.Warn(mysql.ER_TRUNCATED_WRONG_VALUE, fmt.Sprintf("%s has dates that Parquet cannot hold, such as 0000-00-00: they are NULL there, "+
					"and are in the column %s; CAST(… AS CHAR) keeps them in place", l.fields[c.field].Name, l.fields[len(l.fields)-1].Name))
			}
		}
		return dst, count, err
	}
}

// resultWriter gathers batches into row groups, and writes those in order.
type resultWriter struct {
	out        io.Writer
	layout     *resultLayout
	threads    int
	groupBytes int

	open *resultGroup
	// encoding has the row groups that goroutines work on, oldest first. spare is one whose buffers are free again.
	encoding []*resultGroup
	spare    *resultGroup

	file       columnar.File
	overflowed map[int]bool
}

func (w *resultWriter) add(batch []byte) error {
	if w.open == nil {
		w.open, w.spare = cmp.Or(w.spare, &resultGroup{layout: w.layout}), nil
	}
	w.open.add(batch)
	if len(w.open.data) < w.groupBytes && w.open.rows < mostGroupRows {
		return nil
	}
	w.start()
	return w.writeAllBut(w.threads - 1)
}

func (w *resultWriter) start() {
	g := w.open
	g.done = make(chan struct{})
	w.encoding, w.open = append(w.encoding, g), nil
	go func() {
		defer close(g.done)
		defer fault.Catch(&g.err)
		g.encoded, g.err = g.encode()
	}()
}

func (w *resultWriter) writeAllBut(keep int) error {
	for len(w.encoding) > keep {
		g := w.encoding[0]
		if <-g.done; g.err != nil {
			return g.err
		}
		if _, err := w.out.Write(g.encoded.Data); err != nil {
			return err
		}
		w.file.Add(g.encoded)
		maps.Copy(w.overflowed, g.overflowed)
		g.reset()
		w.encoding, w.spare = slices.Delete(w.encoding, 0, 1), g
	}
	return nil
}

func (w *resultWriter) wait() {
	for _, g := range w.encoding {
		<-g.done
	}
}

func (w *resultWriter) finish() (err error) {
	if w.open != nil {
		w.start()
	}
	if err := w.writeAllBut(0); err != nil {
		return err
	}
	if w.file.Hidden, err = w.layout.hidden(w.overflowed); err != nil {
		return err
	}
	footer, err := w.file.Footer()
	if err == nil {
		_, err = w.out.Write(footer)
	}
	return err
}
