package logtable

import (
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

var changesSQLTable = Table{
	name: "changes_sql", comment: "As changes, with the SQL that repeats and that reverts each",
	kind: changeRows, columns: slices.Concat(changeColumns, []*Column{
		sqlColumn("redo_sql", "repeats", (*sqltext.Edit).Redo),
		sqlColumn("undo_sql", "reverts", (*sqltext.Edit).Undo),
	}),
}

// sqlWriter is what a reader keeps to write one shape's statements.
type sqlWriter struct {
	sqltext.Writer
	table *sqltext.Table
	edit  sqltext.Edit
}

func sqlColumn(name, does string, plan func(*sqltext.Edit, *sqltext.Table, *row.Change) error) *Column {
	return Column{
		Name: name, Type: sqltype.LongText, Nullable: true, wants: decoder.WantColumns | decoder.WantKey | decoder.WantDeclarations,
		Comment: "The statement that " + does + " the change; NULL, with a warning, where names or values are not logged",
	}.perRow(func(r *ChangeReader, _ scan.Field) loader {
		var appendSQL changeText = func(dst []byte, s *stream, change *row.Change) ([]byte, error) {
			shape := r.shapeOf(s)
			if shape.sql == nil {
				shape.sql = &sqlWriter{Writer: sqltext.Writer{Zone: r.zone}, table: sqltext.NewTable(s.Stream)}
				r.warn(shape.sql.table.Warning)
			}
			w, longer := shape.sql, dst
			err := plan(&w.edit, w.table, change)
			if err == nil {
				longer, err = w.Append(dst, &w.edit, nil)
			}
			if err != nil {
				r.warn(name + " is NULL for some changes: " + err.Error())
				return dst, nil
			}
			r.checkLabels(shape, change, w.edit.Sets)
			r.checkLabels(shape, change, w.edit.Tests)
			return longer, nil
		}
		return func(v *vector.Vector, rows []int32) error {
			for run, rows := range r.runs(rows) {
				if err := r.fromChanges(v, run, rows, appendSQL); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// checkLabels warns of labels that a statement gives as numbers. Its other values are exact.
func (r *reading) checkLabels(s *shape, change *row.Change, columns []int) {
	for _, i := range columns {
		if s.unwarned[i] && s.Table.Columns[i].Type.IsLabelled() {
			r.checkCell(s, &change.Before, i)
			r.checkCell(s, &change.After, i)
		}
	}
}
