package tables

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var (
	changesTable = Table{
		name: "changes", comment: "One row for each committed row change",
		kind: changeRows, columns: changeColumns,
	}
	uncommittedChangesTable = Table{
		name: "uncommitted_changes", comment: "One row for each logged row that was rolled back, or whose commit is not in these logs",
		kind: uncommittedRows, columns: slices.Concat(changeColumns, []*Column{rowStatus}),
	}
	partitionChangesTable = Table{
		name: "partition_changes", comment: "As changes, but a move is two rows: MOVE_OUT in its source and MOVE_IN in its target",
		kind: partitionRows, columns: changeColumns,
	}
)

var changeColumns = []*Column{
	fileName, position, rowIndex, timestamp, commitTime, changeType, schemaName, tableName,
	partitionID, sourcePartition, targetPartition,
	partitionName, subpartitionName, sourcePartitionName, targetPartitionName, partitionEpoch,
	rowBefore, rowAfter, primaryKey, changedColumns,
	transactionID, gtid, threadID, serverID, originalQuery, changeSize,
}

var rowIndex = integer(Column{
	Name: "row_index", Comment: "Number of the row among those at this position, from 0",
	Scope: PerRow, needs: decoder.Needs{RowIndex: true},
	Number: func(r *Reader) (int64, Presence) { return present(r.cursor.RowBase() + r.index) },
})

var changeType = &Column{
	Name: "type", Type: sqltype.Word, Comment: "INSERT, UPDATE or DELETE; in partition_changes also MOVE_OUT and MOVE_IN",
	Value: func(r *Reader) any {
		return [...]string{wholeChange: r.stream.Kind.String(), moveOut: "MOVE_OUT", moveIn: "MOVE_IN"}[r.half]
	},
	missing: func(n *decoder.Notice) (string, bool) { return n.Only.String(), n.HasOnly },
}

var schemaName = &Column{
	Name: "schema_name", Type: sqltype.Text, Comment: "Database of the table, as logged",
	Value:   func(r *Reader) any { return r.stream.Table.Schema },
	missing: func(n *decoder.Notice) (string, bool) { return n.Table.Schema, n.Table.Schema != "" },
}

var tableName = &Column{
	Name: "table_name", Type: sqltype.Text, Comment: "Name of the table, as logged",
	Value:   func(r *Reader) any { return r.stream.Table.Name },
	missing: func(n *decoder.Notice) (string, bool) { return n.Table.Table, n.Table.Table != "" },
}

var rowStatus = &Column{
	Name: "status", Type: sqltype.Word, Scope: PerEvent,
	Comment: "ROLLED_BACK; PREPARED, for XA with no outcome yet; or INCOMPLETE, where the transaction's end is missing",
	Value:   func(r *Reader) any { return r.cursor.Status().String() },
}

var primaryKey = &Column{
	Name: "primary_key", Type: types.JSON, Nullable: true, Scope: PerRow, Named: true,
	Comment: "Array of the key's values, after the change unless the row is gone; NULL where the key is unknown",
	Value:   func(r *Reader) any { return r.json(r.AppendPrimaryKey(r.scratch[:0])) },
}

// AppendPrimaryKey appends the text of primary_key, and nothing for NULL.
func (r *Reader) AppendPrimaryKey(dst []byte) ([]byte, error) {
	s, change := r.columns(), &r.change
	if r.half == moveOut {
		left := r.change
		left.After, change = row.Image{}, &left
	}
	for _, i := range s.Table.PrimaryKey {
		r.checkCell(s, &change.Before, i)
		r.checkCell(s, &change.After, i)
	}
	return change.AppendPrimaryKey(dst, r.scan.zone)
}

var changedColumns = &Column{
	Name: "changed_columns", Type: types.JSON, Nullable: true, Scope: PerRow, Named: true,
	Comment: "Array of the columns that an update changed; otherwise NULL",
	Value: func(r *Reader) any {
		r.columns()
		return r.json(r.change.AppendChangedColumns(r.scratch[:0]), nil)
	},
	Identity: func(r *Reader, dst []byte) []byte { return append(r.change.AppendChangedColumns(dst), 0) },
}

var originalQuery = &Column{
	Name: "query", Type: sqltype.LongText, Nullable: true, Scope: PerEvent, needs: decoder.Needs{Query: true},
	Comment: "The original statement, where the server logs it (binlog_rows_query_log_events)",
	Value: func(r *Reader) any {
		text, err := r.cursor.Query()
		if r.err == nil {
			r.err = err
		}
		return nullIfEmpty(text)
	},
}

var changeSize = integer(Column{
	Name: "size", Comment: "Bytes of the change's images", Scope: PerRow,
	Number: func(r *Reader) (int64, Presence) { return present(r.change.Size) },
})
