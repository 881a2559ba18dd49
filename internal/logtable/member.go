package logtable

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/nearest"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func startsWithName(path []jsontext.Step) bool { return len(path) > 0 && path[0].Index < 0 }

// member is a JSON path within a cell, which is read without printing the rest of the cell or of its image.
type member struct {
	*cellSource
	path     []jsontext.Step
	unquoted bool
	// inImage tells that a NULL cell is JSON's null, as it is within a row image.
	inImage bool
	room    []byte
}

// imageMember loads a field whose path starts with a column's name.
func imageMember(r *ChangeReader, side row.Side, field scan.Field) loader {
	source := r.newCellSource(side, func(t *row.Table) *binding {
		b := &binding{index: slices.IndexFunc(t.Columns, func(c value.Column) bool { return c.Name == field.Path[0].Member })}
		if b.index >= 0 {
			b.printer = t.Columns[b.index].NewPrinter(r.zone)
		}
		return b
	})
	return (&member{cellSource: source, path: field.Path[1:], unquoted: field.Unquoted, inImage: true}).load
}

func (m *member) load(v *vector.Vector, rows []int32) error {
	for run, rows := range m.runs(rows) {
		if m.inImage && !run.Has(m.side) {
			setNull(v, rows)
			continue
		}
		shape, b := m.bind(rows[0])
		var err error
		if m.inImage && len(m.path) == 0 && b.index >= 0 && run.AsLogged(m.side, b.index) {
			err = m.printCells(v, run, shape, b, rows)
		} else {
			err = m.eachCell(v, run, shape, b, rows, func(at int32, cell []byte, state row.State) error {
				if err := m.set(v, at, &shape.Table.Columns[b.index], cell, state); err != nil {
					return shape.Table.ColumnError(b.index, err)
				}
				return nil
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// printCells is for the usual path, which is only a column's name.
func (m *member) printCells(v *vector.Vector, run *row.Run, s *shape, b *binding, rows []int32) (err error) {
	if m.rows.Cells(run, m.side, b.index, rows, v.Words) == row.Absent {
		setNull(v, rows)
		return nil
	}
	for _, at := range rows {
		longer := v.Data
		if v.Words[at] == row.NullCell {
			longer = append(longer, "null"...)
		} else if longer, err = b.printer.AppendJSON(longer, m.cell(v.Words[at])); err != nil {
			return m.Fault(at, s.Table.ColumnError(b.index, err))
		}
		setPrinted(v, at, longer, m.unquoted, &m.room)
	}
	if b.printer.Uncertain {
		m.warnOfDoubt(s, b.index)
	}
	return nil
}

// setPrinted makes a value of the JSON text that has just been appended to v.Data.
func setPrinted(v *vector.Vector, at int32, longer []byte, unquoted bool, room *[]byte) {
	switch start := len(v.Data); {
	case !unquoted || longer[start] != '"':
		v.SetAppended(at, longer)
	case bytes.IndexByte(longer[start:], '\\') < 0:
		v.Words[at], v.Data = vector.Reference(start+1, len(longer)-1), longer
	default:
		setWithin(v, at, longer, nil, true, room)
	}
}

func (m *member) set(v *vector.Vector, at int32, c *value.Column, cell []byte, state row.State) (err error) {
	longer, path := v.Data, m.path
	switch {
	case state == row.Null && m.inImage:
		longer = append(longer, "null"...)
	case state == row.Diffs:
		longer, err = value.AppendDiffs(longer, cell)
	case state != row.Present:
	case c.Type != value.JSON:
		longer, err = c.AppendJSON(longer, cell, m.zone)
	default:
		node, err := nodeAt(cell, path)
		if err != nil {
			return err
		}
		if kind := node.Kind(); kind == value.KindString && m.unquoted && charset.ValidUTF8(node.Bytes()) {
			v.SetAppended(at, append(longer, node.Bytes()...))
			return nil
		} else if kind != value.KindMissing {
			if longer, err = node.AppendJSON(longer); err != nil {
				return err
			}
		}
		path = nil
	}
	if err == nil {
		setWithin(v, at, longer, path, m.unquoted, &m.room)
	}
	return err
}

// nodeAt follows a path into binary JSON.
func nodeAt(cell []byte, path []jsontext.Step) (value.Node, error) {
	node, err := value.ParseJSON(cell)
	for _, step := range path {
		switch {
		case err != nil:
		case step.Index < 0:
			node, err = node.Member(step.Member)
		case node.Kind() == value.KindArray:
			node, err = node.Element(step.Index)
		case step.Index > 0:
			node = value.Node{}
		}
	}
	return node, err
}

// setWithin makes a value of what a path finds in the JSON text that has just been appended to v.Data, or NULL.
func setWithin(v *vector.Vector, at int32, longer []byte, path []jsontext.Step, unquoted bool, room *[]byte) {
	found := jsontext.View(longer[len(v.Data):])
	if len(path) > 0 && found != "" {
		found = found.At(path)
	}
	switch {
	case found == "":
		v.SetNull(at)
	case unquoted && found[0] == '"':
		v.Set(at, sqltype.TextValue(found.UnquoteIn(room)))
	case len(path) > 0:
		v.Set(at, sqltype.TextValue(string(found)))
	default:
		v.SetAppended(at, longer)
	}
}

// checkMembers warns of a JSON key that is a column of no logged table.
func (s *Scan) checkMembers() error {
	logged := "logged table"
	if !s.snapshot.HasAllLogs() {
		if logged = "table that the query reaches"; s.request.Stop != nil {
			return nil // A later stage may have it.
		}
	}
	for i, field := range s.request.Fields {
		if !s.columns[i].isImage || !startsWithName(field.Path) {
			continue
		}
		member := field.Path[0].Member
		names, complete := s.columnNames(member)
		if !complete || len(names) == 0 {
			continue
		}
		message := fmt.Sprintf("no %s has a column named %q, so the JSON path finds nothing", logged, member)
		if meant := nearest.Word(member, names); meant != "" {
			message += fmt.Sprintf(": did you mean %q?", meant)
		}
		if err := s.statement.Warn(message); err != nil {
			return err
		}
	}
	return nil
}

// columnNames lists the columns of the tables that the scan shows. It gives up
// on finding the wanted name.
func (s *Scan) columnNames(wanted string) (names []string, complete bool) {
	seen := map[*row.Table]bool{}
	for _, stream := range s.Streams() {
		table := stream.Definition().Table
		for i := 0; i < len(table.Columns) && !seen[table]; i++ {
			if table.Columns[i].Name == wanted {
				return nil, false
			}
			names = append(names, table.Columns[i].Name)
		}
		seen[table] = true
	}
	return names, true
}
