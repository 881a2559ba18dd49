package tables

import (
	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var eventsTable = Table{
	name: "events", comment: "One row for each event, as SHOW BINLOG EVENTS lists them",
	kind: eventRows,
	columns: perEvent(
		fileName, position,
		integer(Column{
			Name: "end_position", Comment: "Byte offset of the event's end",
			Number: func(r *Reader) (int64, Presence) { return present(r.cursor.Event().End) },
		}),
		instant(0, Column{
			Name: "timestamp", Comment: "Time in the event's header; NULL in some events of relay logs", Nullable: true,
			Number: func(r *Reader) (int64, Presence) {
				seconds := r.cursor.Event().Timestamp
				return presentIf(seconds != 0, decoder.Micros(seconds))
			},
			span: timestamp.span, missingSpan: timestamp.missingSpan,
		}),
		&Column{
			Name: "type", Type: sqltype.Word, Comment: "Type of the event, such as Query or Write_rows",
			Value:    func(r *Reader) any { return r.cursor.Event().Type.String() },
			Identity: func(r *Reader, dst []byte) []byte { return append(dst, byte(r.cursor.Event().Type)) },
		},
		serverID,
		integer(Column{
			Name: "size", Comment: "Bytes of the event; in a compressed transaction, after inflating",
			Number: func(r *Reader) (int64, Presence) { return present(r.cursor.Event().Size) },
		}),
		transactionID.nullable(),
		eventTableColumn("schema_name", "Database of a table map or rows event", func(t *row.Table) string { return t.Schema }),
		eventTableColumn("table_name", "Table of a table map or rows event", func(t *row.Table) string { return t.Name }),
		partitionID, sourcePartition, targetPartition,
		integer(Column{
			Name: "row_count", Comment: "Changes in a rows event", Nullable: true,
			Number: func(r *Reader) (int64, Presence) {
				if r.stream == nil {
					return 0, Null
				}
				return present(r.cursor.RowCount())
			},
		}),
		&Column{
			Name: "info", Type: sqltype.LongText, Comment: "As in SHOW BINLOG EVENTS, with passwords masked", needs: originalQuery.needs,
			Value: func(r *Reader) any {
				info, err := r.cursor.Info()
				if r.err == nil {
					r.err = err
				}
				return info
			},
		},
	),
}

func eventTableColumn(name, comment string, part func(*row.Table) string) *Column {
	text := func(r *Reader) string {
		if table := r.cursor.EventTable(); table != nil {
			return part(table)
		}
		return ""
	}
	return &Column{
		Name: name, Type: sqltype.Text, Comment: comment, Nullable: true,
		Value:    func(r *Reader) any { return nullIfEmpty(text(r)) },
		Identity: func(r *Reader, dst []byte) []byte { return appendCounted(dst, text(r)) },
	}
}

// perEvent returns columns for a table whose rows belong to no stream.
func perEvent(columns ...*Column) []*Column {
	for i, c := range columns {
		own := *c
		own.Scope, columns[i] = PerEvent, &own
	}
	return columns
}
