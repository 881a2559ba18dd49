package row_test

import (
	"fmt"
	"testing"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
)

// go-mysql is a second opinion, on what it reads without loss.
func TestGoMySQLAgrees(t *testing.T) {
	for _, path := range []string{"testdata/mysql/binlog.000001", "../../examples/employees/binlog.000001"} {
		var theirs []string
		check(t, replication.NewBinlogParser().ParseFile(path, 0, func(e *replication.BinlogEvent) error {
			if rows, ok := e.Event.(*replication.RowsEvent); ok {
				for _, cells := range rows.Rows {
					theirs = append(theirs, describeTheirs(rows, cells))
				}
			}
			return nil
		}))
		var ours []string
		eachChange(t, readLog(t, path), func(e *row.Event, change *row.Change) {
			for _, image := range []*row.Image{&change.Before, &change.After} {
				if image.Exists() {
					ours = append(ours, describeOurs(t, e, image))
				}
			}
		})
		if expectLines(t, ours, theirs...); len(ours) == 0 {
			t.Errorf("%s has no rows", path)
		}
	}
}

func describeTheirs(rows *replication.RowsEvent, cells []any) string {
	table := rows.Table
	line := fmt.Sprintf("%s.%s %d %d:", table.Schema, table.Table, rows.PartitionId, rows.SourcePartitionId)
	for i, cell := range cells {
		_, nullable := table.Nullable(i)
		line += fmt.Sprint(" ", nullable, table.UnsignedMap()[i], table.CollationMap()[i]+table.EnumSetCollationMap()[i], cell == nil)
		if cell != nil && (table.IsNumericColumn(i) || table.ColumnType[i] == byte(value.DateTime)) {
			line += fmt.Sprint("=", cell)
		}
	}
	return line
}

func describeOurs(t *testing.T, e *row.Event, image *row.Image) string {
	table := image.Table()
	line := fmt.Sprintf("%s.%s %d %d:", table.Schema, table.Name, max(e.Partition, 0), max(e.Source, 0))
	for i, c := range table.Columns {
		cell, state := image.Cell(i)
		line += fmt.Sprint(" ", c.Nullable, c.Sign == value.Unsigned, c.Collation, state == row.Null)
		if state == row.Present && (c.Sign != value.SignUnknown || c.Type == value.DateTime) {
			text, err := c.AppendText(nil, cell, nil)
			check(t, err)
			line += "=" + string(text)
		}
	}
	return line
}
