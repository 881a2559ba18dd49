package tables

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/nearest"
)

// member is where a shape has the column with a name, or -1.
type member struct {
	name  string
	index int
}

func (s *shape) memberIndex(name string) int {
	for _, m := range s.members {
		if m.name == name {
			return m.index
		}
	}
	index := slices.IndexFunc(s.Table.Columns, func(c value.Column) bool { return c.Name == name })
	s.members = append(s.members, member{name, index})
	return index
}

// Member returns a column for the value at a JSON path within this one, which
// reads a single cell instead of the whole image. convert makes the engine
// value, of type typ, from JSON text that it may keep. It returns nil unless this column is a row image and the
// path starts with a name.
func (c *Column) Member(path []jsontext.Step, typ sql.Type, convert func(text []byte) any) *Column {
	if c.image == nil || len(path) == 0 || path[0].Index >= 0 {
		return nil
	}
	name, rest := path[0].Member, path[1:]
	locate := func(r *Reader) (m *row.Image, index int) {
		if m = c.image(r); !m.Exists() {
			return m, -1
		}
		return m, r.columns().memberIndex(name)
	}
	appendText := func(r *Reader, dst []byte) []byte {
		m, i := locate(r)
		if i < 0 {
			return dst
		}
		r.checkCell(r.shape(), m, i)
		dst, err := appendWithin(dst, m, i, rest, r)
		r.fail(err)
		return dst
	}
	return &Column{
		Double: func(r *Reader) (float64, bool) {
			if m, i := locate(r); i >= 0 && len(rest) == 0 && !r.shape().untold[i] {
				if cell, state := m.Cell(i); state == row.Present {
					return m.Table().Columns[i].Double(cell)
				}
			}
			return 0, false
		},
		Name: c.Name + "." + name, Type: typ, Nullable: true, Scope: PerRow, Named: true, member: name,
		Value: func(r *Reader) any {
			if r.scratch = appendText(r, r.scratch[:0]); len(r.scratch) == 0 {
				return nil
			}
			return convert(bytes.Clone(r.scratch))
		},
		Identity: func(r *Reader, dst []byte) []byte {
			if len(rest) > 0 {
				return append(appendText(r, dst), 0)
			}
			m, i := locate(r)
			return appendCellIdentity(dst, m, i)
		},
	}
}

func appendCellIdentity(dst []byte, m *row.Image, i int) []byte {
	if i < 0 {
		return append(dst, byte(row.Absent), 0)
	}
	cell, state := m.Cell(i)
	return appendCounted(append(dst, byte(state)), cell)
}

// appendWithin appends the JSON text at a path within column i, or nothing.
func appendWithin(dst []byte, m *row.Image, i int, path []jsontext.Step, r *Reader) ([]byte, error) {
	if cell, state := m.Cell(i); len(path) > 0 && state == row.Present && m.Table().Columns[i].Type == value.JSON {
		node, err := value.ParseJSON(cell)
		for _, step := range path {
			switch {
			case err != nil:
			case step.Index < 0:
				node, err = node.Member(step.Member)
			case node.Kind() == value.KindArray:
				node, err = node.Element(step.Index)
			case step.Index > 0:
				return dst, nil
			}
		}
		if err != nil || node.Kind() == value.KindMissing {
			return dst, err
		}
		return node.AppendJSON(dst)
	}
	whole, err := m.AppendCellJSON(dst, i, r.scan.zone)
	if err != nil || len(path) == 0 || len(whole) == len(dst) {
		return whole, err
	}
	found := jsontext.Document(whole[len(dst):])
	for _, step := range path {
		if step.Index < 0 {
			found = found.Member(step.Member)
		} else if elements := found.Elements(); step.Index < len(elements) {
			found = elements[step.Index]
		} else {
			found = ""
		}
		if found == "" {
			break
		}
	}
	return append(dst, found...), nil
}

// checkMembers warns of a JSON key that is a column of no logged table.
func (s *Scan) checkMembers(columns []*Column) error {
	for _, c := range columns {
		if c.member == "" {
			continue
		}
		names, complete := s.columnNames(c.member)
		if !complete || len(names) == 0 {
			continue
		}
		message := fmt.Sprintf("no logged table has a column named %q, so the JSON path finds nothing", c.member)
		if meant := nearest.Word(c.member, names); meant != "" {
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
	for _, stream := range s.snapshot.Streams() {
		if !s.table.shows(stream) {
			continue
		}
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
