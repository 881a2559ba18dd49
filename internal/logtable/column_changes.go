package logtable

import (
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

var columnChangesTable = Table{
	name: "column_changes", comment: "One row for each column that a committed update changed",
	kind: columnRows, columns: slices.Concat(changeColumns, []*Column{changedName, oldValue, newValue}),
	wants: decoder.WantColumns, onlyUpdates: true,
}

var (
	changedName = &Column{
		Name: "column_name", Type: sqltype.Word, Scope: PerRow, Comment: "The column, one of changed_columns",
		ofCells: (*columnReader).loadNames,
	}
	oldValue = valueColumn("old_value", row.Before, "Its value before, as text, as in row_before; NULL also where it is not logged")
	newValue = valueColumn("new_value", row.After, "Its value after, as text, as in row_after")
)

func valueColumn(name string, side row.Side, comment string) *Column {
	return &Column{
		Name: name, Type: sqltype.JSONCollation.LongText(), Nullable: true, Scope: PerRow, Comment: comment,
		wants:   decoder.WantColumns | decoder.WantDecimals,
		ofCells: func(r *columnReader, v *vector.Vector, rows []int32) error { return r.loadValues(side, v, rows) },
	}
}
