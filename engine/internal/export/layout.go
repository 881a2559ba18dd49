package export

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/export/columnar"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// layout is the columns of the files:
//
//	sequence, those of changes, unlogged_columns, unfit_values, then old_ and new_ in pairs
//
// row_before and row_after are left out, since the pairs hold the same.
type layout struct {
	step   *step
	folder *folder
	// common are the fields before the pairs.
	common []columnar.Field
	// perStream and perEvent are the columns of changes that are constant in a batch.
	perStream, perEvent []placed
	// The places of the other fields.
	rowIndex, size, key, changed, unlogged, unfit, firstOld int

	mu      sync.Mutex
	byTable map[schema.Name][]columnar.Field
	// outgrown has the earlier files of each table whose fields have changed.
	outgrown map[schema.Name][]string
}

// placed is a column of changes and its index in the files.
type placed struct {
	*logtable.Column
	index int
}

const (
	sequenceIndex = 0
	unfitName     = "unfit_values"
)

func newLayout(s *step, f *folder) *layout {
	l := &layout{step: s, folder: f, byTable: map[schema.Name][]columnar.Field{}, outgrown: map[schema.Name][]string{}}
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
	l.unlogged = add(columnar.Field{Name: "unlogged_columns", Type: columnar.Text})
	l.unfit = add(columnar.Field{Name: unfitName, Type: columnar.Text})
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
	fields, err := l.fieldsFor(ctx, name, typed.SourceColumns())
	l.byTable[name] = fields
	return fields, err
}

// fieldsFor returns the fields of the table's earlier files if those hold the columns, and otherwise wider ones.
func (l *layout) fieldsFor(ctx context.Context, name schema.Name, columns []scan.Column) (fields []columnar.Field, err error) {
	var files []string
	root := l.folder.root
	dir, isNew := l.folder.names.find(name)
	if !isNew {
		if files, err = root.filesOf(dir, 1); err != nil {
			return nil, err
		}
	}
	if len(files) > 0 {
		if fields, err = root.unite(ctx, files[:1], nil); err != nil {
			return nil, err
		}
		if slices.Equal(fields[:min(len(fields), l.firstOld)], l.common) && holdsAll(fields, columns) {
			return fields, nil
		}
		if files, err = root.filesOf(dir, math.MaxInt); err != nil {
			return nil, err
		}
		l.outgrown[name] = files
	}
	if fields, err = root.unite(ctx, files, columns); err != nil {
		return nil, err
	}
	pairs := slices.DeleteFunc(fields, func(f columnar.Field) bool { return slices.Contains(l.common, f) })
	for _, f := range pairs {
		if !strings.HasPrefix(pairOf(f.Name), "new_") {
			return nil, fmt.Errorf("the column %s in %s is not one that this binlogsql writes", f.Name, dir)
		}
	}
	return slices.Concat(l.common, pairs), nil
}

// cellsOf gives, for each pair of fields, the index of its column in one of the table's definitions, or -1.
func (l *layout) cellsOf(fields []columnar.Field, table *row.Table) []int {
	var cells []int
	for i := l.firstOld; i < len(fields); i += 2 {
		cells = append(cells, table.Index(strings.TrimPrefix(fields[i].Name, "old_")))
	}
	return cells
}
