package export

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// layout is the columns of the files:
//
//	sequence, those of changes, unlogged_columns, unfit_values, then old_ and new_ in pairs
//
// row_before and row_after are left out, since the pairs hold the same.
type layout struct {
	step *step
	// common are the fields before the pairs.
	common []columnar.Field
	// perStream and perEvent are the columns of changes that are constant in a batch.
	perStream, perEvent []placed
	// The places of the other fields.
	rowIndex, size, key, changed, unlogged, unfit, firstOld int

	mu      sync.Mutex
	byTable map[schema.Name][]columnar.Field
}

// placed is a column of changes and its index in the files.
type placed struct {
	*logtable.Column
	index int
}

const sequenceIndex = 0

func newLayout(s *step) *layout {
	l := &layout{step: s, byTable: map[schema.Name][]columnar.Field{}}
	add := func(field columnar.Field) int {
		l.common = append(l.common, field)
		return len(l.common) - 1
	}
	add(columnar.Field{Name: "sequence", Type: columnar.Int})
	for _, c := range s.columns {
		switch field := fieldOf(c.Name, c.Type); c.Name {
		case "row_before", "row_after":
		case "primary_key":
			l.key = add(field)
		case "changed_columns":
			l.changed = add(field)
		case "row_index":
			l.rowIndex = add(field)
		case "size":
			l.size = add(field)
		default:
			if c.Scope == logtable.PerStream {
				l.perStream = append(l.perStream, placed{c, add(field)})
			} else {
				l.perEvent = append(l.perEvent, placed{c, add(field)})
			}
		}
	}
	l.unlogged = add(columnar.Field{Name: "unlogged_columns", Type: columnar.JSON})
	l.unfit = add(columnar.Field{Name: "unfit_values", Type: columnar.JSON})
	l.firstOld = len(l.common)
	return l
}

// fields are those of one table's files.
func (l *layout) fields(ctx context.Context, name schema.Name) ([]columnar.Field, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if fields := l.byTable[name]; fields != nil {
		return fields, nil
	}
	typed, err := logtable.TypedOf(ctx, l.step.Statement, name)
	if err != nil {
		return nil, err
	}
	fields := slices.Clone(l.common)
	for _, c := range typed.SourceColumns() {
		fields = append(fields, fieldOf(c.Name, c.Type))
	}
	l.byTable[name] = fields
	return fields, nil
}

// cellsOf gives, for each pair of fields, the index of its column in one of the table's definitions, or -1.
func (l *layout) cellsOf(fields []columnar.Field, table *row.Table) []int {
	var cells []int
	for i := l.firstOld; i < len(fields); i += 2 {
		cells = append(cells, table.Index(strings.TrimPrefix(fields[i].Name, "old_")))
	}
	return cells
}
