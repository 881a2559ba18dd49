package logtable

import (
	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var eventsTable = Table{
	name: "events", comment: "One row for each event, as SHOW BINLOG EVENTS lists them",
	kind: eventRows,
	columns: []*Column{
		fileName, position,
		Column{
			Name: "end_position", Type: sqltype.Int64, Comment: "Byte offset of the event's end",
		}.perEvent(func(r *reading) sqltype.Value { return number(r.cursor.Event().End) }),
		Column{
			Name: "timestamp", Type: inSeconds, Comment: "Time in the event's header; NULL in some events of relay logs", Nullable: true,
			span: timestamp.span, spanOfNotice: timestamp.spanOfNotice,
			mayBeNull: func(c *decoder.Chunk) bool { return c.Times.Holds(0) || c.Loose.Holds(0) },
		}.perEvent(func(r *reading) sqltype.Value {
			seconds := r.cursor.Event().Timestamp
			return numberIf(seconds != 0, decoder.Micros(seconds))
		}),
		Column{
			Name: "type", Type: sqltype.Word, Comment: "Type of the event, such as Query or Write_rows", onlyFileOrType: true,
		}.perStream(func(_ *reading, s *stream) sqltype.Value { return sqltype.TextValue(s.eventType.String()) }),
		serverID,
		Column{
			Name: "size", Type: sqltype.Int64, Comment: "Bytes of the event; in a compressed transaction, after inflating",
		}.perEvent(func(r *reading) sqltype.Value { return number(r.cursor.Event().Size) }),
		transactionID.nullable(),
		eventTableColumn("schema_name", "Database of a table map or rows event", func(t *row.Table) string { return t.Schema }),
		eventTableColumn("table_name", "Table of a table map or rows event", func(t *row.Table) string { return t.Name }),
		partitionID, sourcePartition, targetPartition,
		Column{
			Name: "row_count", Type: sqltype.Int64, Comment: "Changes in a rows event", Nullable: true,
		}.perEvent(func(r *reading) sqltype.Value {
			if r.cursor.Stream == nil {
				return sqltype.NullValue
			}
			count := r.cursor.RowCount()
			r.fail(r.cursor.Err())
			return number(count)
		}),
		Column{
			Name: "info", Type: sqltype.LongText, Comment: "As in SHOW BINLOG EVENTS, with passwords masked", needs: originalQuery.needs,
		}.perEvent(func(r *reading) sqltype.Value {
			info, err := r.cursor.Info()
			r.fail(err)
			return sqltype.TextValue(info)
		}),
	},
}

func eventTableColumn(name, comment string, part func(*row.Table) string) *Column {
	return Column{Name: name, Type: sqltype.Text, Comment: comment, Nullable: true}.perStream(func(_ *reading, s *stream) sqltype.Value {
		if s.table == nil {
			return sqltype.NullValue
		}
		return nullIfEmpty(part(s.table))
	})
}
