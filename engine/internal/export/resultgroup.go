package export

import (
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// resultGroup turns some batches of a query's result into a row group.
type resultGroup struct {
	layout *resultLayout
	// data has the encoded batches one after another, and ends where each of them ends.
	data    []byte
	ends    []int
	rows    int64
	decoder vector.Decoder
	encoder columnar.Encoder

	// The fields below are set once done is closed. overflowed has the fields that some value did not fit.
	done       chan struct{}
	encoded    columnar.Encoded
	overflowed map[int]bool
	err        error
}

func (g *resultGroup) add(batch []byte) {
	g.data = append(g.data, batch...)
	g.ends = append(g.ends, len(g.data))
	g.rows += int64(g.decoder.Decode(batch).Size)
}

func (g *resultGroup) reset() {
	g.data, g.ends, g.rows, g.encoded = g.data[:0], g.ends[:0], 0, columnar.Encoded{}
}

// eachBatch has the decoder hold each batch in turn.
func (g *resultGroup) eachBatch(visit func(rows int)) {
	start := 0
	for _, end := range g.ends {
		visit(g.decoder.Decode(g.data[start:end]).Size)
		start = end
	}
}

func (g *resultGroup) encode() (columnar.Encoded, error) {
	fields := g.layout.fields
	pages := g.encoder.NewGroup(fields)
	g.overflowed = map[int]bool{}
	// unfitDates are the columns that have some.
	var unfitDates []int
	for i, c := range g.layout.columns {
		if c.typ.Class().Labelled() || c.typ.Textual() && g.repeats(i) {
			g.addRuns(&pages.Columns[c.field], i, textOf(c.typ, fields[c.field]))
		} else if !g.addValues(&pages.Columns[c.field], i, newValueWriter(c.typ, fields[c.field])) {
			g.overflowed[c.field] = true
		}
		if c.hasText {
			g.addValues(&pages.Columns[c.field+1], i, newValueWriter(c.typ, fields[c.field+1]))
		}
		if g.overflowed[c.field] && c.typ.Class() == sqltype.Datetime {
			unfitDates = append(unfitDates, i)
		}
	}
	g.addUnfit(&pages.Columns[len(fields)-1], unfitDates)
	return pages.Finish(g.rows)
}

// repeats tells whether a textual column's rows share most of their bytes, so that a dictionary is both smaller and faster.
func (g *resultGroup) repeats(column int) bool {
	var shared, whole int
	g.eachBatch(func(int) {
		v := g.decoder.Column(column)
		shared += len(v.Data)
		for row, word := range v.Words {
			if v.Tags[row] != sqltype.Missing {
				whole += len(v.Bytes(word))
			}
		}
	})
	return whole > 2*shared
}

// addValues adds a NULL for each value that does not fit.
func (g *resultGroup) addValues(to *columnar.Column, column int, write valueWriter) (allFit bool) {
	allFit = true
	g.eachBatch(func(rows int) {
		v := g.decoder.Column(column)
		for row := range int32(rows) {
			if v.IsNull(row) {
				to.Null(1)
			} else if !write(to, v.Value(row)) {
				to.Null(1)
				allFit = false
			}
		}
	})
	return allFit
}

// addRuns adds each run of identical values at once.
func (g *resultGroup) addRuns(to *columnar.Column, column int, text func(sqltype.Value) []byte) {
	g.eachBatch(func(rows int) {
		v := g.decoder.Column(column)
		for start, end := 0, 0; start < rows; start = end {
			for end < rows && v.Words[end] == v.Words[start] && v.Tags[end] == v.Tags[start] {
				end++
			}
			if first := v.Value(int32(start)); first.IsNull() {
				to.Null(end - start)
			} else {
				to.Repeat(sqltype.BytesValue(text(first)).Text, end-start)
			}
		}
	})
}

// addUnfit gives each row a JSON object of its dates, in some columns, that are not in the calendar.
func (g *resultGroup) addUnfit(to *columnar.Column, columns []int) {
	if len(columns) == 0 {
		to.Null(int(g.rows))
		return
	}
	var object []byte
	vectors := make([]*vector.Vector, len(columns))
	g.eachBatch(func(rows int) {
		for i, column := range columns {
			vectors[i] = g.decoder.Column(column)
		}
		for row := range int32(rows) {
			object = object[:0]
			for i, column := range columns {
				c, v := &g.layout.columns[column], vectors[i].Value(row)
				if !v.IsNull() && !isInCalendar(c.typ.Kind, v.Word) {
					object = append(appendName(object, '{', g.layout.fields[c.field].Name), ": "...)
					object = value.AppendQuoted(object, []byte(c.typ.Format(v, g.layout.zone)))
				}
			}
			addJSON(to, closed(object, '}'))
		}
	})
}
