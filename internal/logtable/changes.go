package logtable

import (
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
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

var rowIndex = Column{
	Name: "row_index", Type: sqltype.Int64, Comment: "Number of the row among those at this position, from 0",
	needs: decoder.Needs{RowIndex: true},
}.perRow(func(r *ChangeReader, _ scan.Field) loader {
	return func(v *vector.Vector, rows []int32) error {
		for _, row := range rows {
			v.Words[row] = r.origins[r.entryOf[row]].indexOffset + int64(row)
		}
		return nil
	}
})

var changeType = Column{
	Name: "type", Type: sqltype.Word, Comment: "INSERT, UPDATE or DELETE; in partition_changes also MOVE_OUT and MOVE_IN",
	ofNotice: func(n *decoder.Notice) (string, bool) { return n.Only.String(), n.HasOnly },
}.perStream(func(_ *reading, s *stream) sqltype.Value {
	return sqltype.TextValue([...]string{Whole: s.Kind.String(), MoveOut: "MOVE_OUT", MoveIn: "MOVE_IN"}[s.half])
})

var schemaName = Column{
	Name: "schema_name", Type: sqltype.Text, Comment: "Database of the table, as logged",
	ofNotice: func(n *decoder.Notice) (string, bool) { return n.Table.Schema, n.Table.Schema != "" },
}.perStream(func(_ *reading, s *stream) sqltype.Value { return sqltype.TextValue(s.Table.Schema) })

var tableName = Column{
	Name: "table_name", Type: sqltype.Text, Comment: "Name of the table, as logged",
	ofNotice: func(n *decoder.Notice) (string, bool) { return n.Table.Table, n.Table.Table != "" },
}.perStream(func(_ *reading, s *stream) sqltype.Value { return sqltype.TextValue(s.Table.Name) })

var rowStatus = Column{
	Name: "status", Type: sqltype.Word,
	Comment: "ROLLED_BACK; PREPARED, for XA with no outcome yet; or INCOMPLETE, where the transaction's end is missing",
	serial:  func(c *decoder.Cursor) int64 { return int64(c.Status()) },
}.perEvent(func(r *reading) sqltype.Value { return sqltype.TextValue(r.cursor.Status().String()) })

var changedColumns = Column{
	Name: "changed_columns", Type: sqltype.JSON, Nullable: true, wants: decoder.WantColumns,
	Comment: "Array of the columns that an update changed; otherwise NULL",
}.perRow(func(r *ChangeReader, _ scan.Field) loader {
	var appendNames changeText = func(dst []byte, _ *stream, change *row.Change) ([]byte, error) {
		return change.AppendChangedColumns(dst), nil
	}
	return repeating(func(v *vector.Vector, rows []int32) error {
		for run, rows := range r.runs(rows) {
			if r.columnsOf(r.streamOf(rows[0])); run.Kind() != row.Update {
				setNull(v, rows)
			} else if err := r.fromChanges(v, run, rows, appendNames); err != nil {
				return err
			}
		}
		return nil
	})
})

// repeating gives equal neighbours in a textual column the same word, so that later steps do their work once.
func repeating(load loader) loader {
	return func(v *vector.Vector, rows []int32) error {
		if err := load(v, rows); err != nil {
			return err
		}
		last := int64(0)
		for _, row := range rows {
			if v.Tags[row] != sqltype.Plain {
				continue
			}
			if v.Text(v.Words[row]) == v.Text(last) {
				v.Words[row] = last
			}
			last = v.Words[row]
		}
		return nil
	}
}

var originalQuery = Column{
	Name: "query", Type: sqltype.LongText, Nullable: true,
	Comment: "The original statement, where the server logs it (binlog_rows_query_log_events)",
	needs:   decoder.Needs{Query: true}, serial: (*decoder.Cursor).QuerySerial,
}.perEvent(func(r *reading) sqltype.Value {
	text, err := r.cursor.Query()
	r.fail(err)
	return nullIfEmpty(text)
})

var changeSize = Column{
	Name: "size", Type: sqltype.Int64, Comment: "Bytes of the change's images",
}.perRow(func(r *ChangeReader, _ scan.Field) loader {
	return func(v *vector.Vector, rows []int32) error {
		for run, rows := range r.runs(rows) {
			for _, row := range rows {
				v.Words[row] = int64(r.rows.RowSize(run, row))
			}
		}
		return nil
	}
})
