package tables

import (
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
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
	return &Column{
		Name: name, Type: sqltype.LongText, Nullable: true, Scope: PerRow, Named: true,
		Comment: "The statement that " + does + " the change; NULL, with a warning, where names or values are not logged",
		Value: func(r *Reader) any {
			s := r.shape()
			if s.sql == nil {
				s.sql = &sqlWriter{Writer: sqltext.Writer{Zone: r.scan.zone}, table: sqltext.NewTable(r.stream.Stream)}
				r.warn(s.sql.table.Warning)
			}
			err := plan(&s.sql.edit, s.sql.table, &r.change)
			if err == nil {
				r.scratch, err = s.sql.Append(r.scratch[:0], &s.sql.edit, nil)
			}
			if err != nil {
				r.warn(name + " is NULL for some changes: " + err.Error())
				return nil
			}
			r.checkLabels(s, s.sql.edit.Sets)
			r.checkLabels(s, s.sql.edit.Tests)
			return string(r.scratch)
		},
	}
}

// checkLabels warns of labels that a statement gives as numbers. Its other values are exact.
func (r *Reader) checkLabels(s *shape, columns []int) {
	for _, i := range columns {
		if s.untold[i] && s.Table.Columns[i].Type.IsLabelled() {
			r.checkCell(s, &r.change.Before, i)
			r.checkCell(s, &r.change.After, i)
		}
	}
}
