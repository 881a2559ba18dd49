package logtable

import (
	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var transactionsTable = Table{
	name: "transactions", comment: "One row for each transaction, DDL included",
	kind: transactionRows,
	columns: []*Column{
		transactionID, startFile, startPosition,
		transactionNumber("end_position", "Byte offset of the end of its last event", func(t *decoder.Transaction) int64 { return t.End }),
		gtid,
		Column{
			Name: "xid", Type: sqltype.Uint64, Nullable: true, Comment: "The storage engine's id, where the transaction ends in an Xid event",
		}.perEvent(func(r *reading) sqltype.Value {
			t := r.cursor.Transaction()
			return numberIf(t.HasXID, t.XID)
		}),
		threadID,
		Column{
			Name: "start_time", Type: inSeconds, Comment: "When its earliest statement began",
		}.perEvent(func(r *reading) sqltype.Value { return number(decoder.Micros(r.cursor.Transaction().StartTime)) }),
		commitTime,
		Column{
			Name: "original_commit_time", Type: inMicros, Nullable: true, Comment: "When the server where it began committed it; from MySQL 8.0",
		}.perEvent(func(r *reading) sqltype.Value {
			micros := r.cursor.Transaction().OriginalCommitTime
			return numberIf(micros != 0, micros)
		}),
		clockColumn("last_committed", "The sequence_number that a replica must wait for", func(t *decoder.Transaction) int64 { return t.LastCommitted }),
		clockColumn("sequence_number", "Its number in the file's logical clock", func(t *decoder.Transaction) int64 { return t.SequenceNumber }),
		Column{
			Name: "status", Type: sqltype.Word, Comment: "COMMITTED, ROLLED_BACK, PREPARED or INCOMPLETE",
			serial: func(c *decoder.Cursor) int64 { return int64(c.Transaction().Status) },
		}.perEvent(func(r *reading) sqltype.Value { return sqltype.TextValue(r.cursor.Transaction().Status.String()) }),
		countColumn("inserts", func(t *decoder.Transaction) int64 { return t.Counts.Inserts }),
		countColumn("updates", func(t *decoder.Transaction) int64 { return t.Counts.Updates }),
		countColumn("deletes", func(t *decoder.Transaction) int64 { return t.Counts.Deletes }),
		transactionNumber("size", "Bytes that it takes in the log", func(t *decoder.Transaction) int64 { return t.Size }),
		Column{
			Name: "tables", Type: sqltype.JSON, Comment: "Array of the tables whose rows it changed, as schema.table", needs: decoder.Needs{Counts: true},
		}.perEvent(changedTables),
		Column{
			Name: "compressed", Type: sqltype.Boolean, Comment: "1 if it is logged as one compressed payload",
		}.perEvent(func(r *reading) sqltype.Value { return sqltype.BoolValue(r.cursor.Transaction().Compressed) }),
		transactionNumber("server_id", "Id of the server where it began", func(t *decoder.Transaction) int64 { return int64(t.ServerID) }),
	},
}

var startFile = Column{
	Name: "file", Type: sqltype.Text, Comment: "Log in which the transaction starts", isFile: true, filterFor: amongFiles,
	serial: func(c *decoder.Cursor) int64 { return int64(c.Transaction().Earlier) },
}.perEvent(func(r *reading) sqltype.Value { return sqltype.TextValue(r.cursor.TransactionID().File) })

var startPosition = Column{
	Name: "position", Type: sqltype.Int64, Comment: "Byte offset of its first event",
	span: func(c *decoder.Chunk) decoder.Span {
		if start, resumed := c.Resumed(); resumed {
			return offsetsOf(c).Union(decoder.Span{Min: start.Position, Max: start.Position})
		}
		return offsetsOf(c)
	},
}.perEvent(func(r *reading) sqltype.Value { return number(r.cursor.Transaction().Position) })

func transactionNumber(name, comment string, of func(*decoder.Transaction) int64) *Column {
	return Column{Name: name, Type: sqltype.Int64, Comment: comment}.
		perEvent(func(r *reading) sqltype.Value { return number(of(r.cursor.Transaction())) })
}

func countColumn(name string, of func(*decoder.Transaction) int64) *Column {
	c := transactionNumber(name, "Its logged "+name+", less any rolled back to a savepoint", of)
	c.needs.Counts = true
	return c
}

func clockColumn(name, comment string, of func(*decoder.Transaction) int64) *Column {
	return Column{Name: name, Type: sqltype.Int64, Comment: comment, Nullable: true}.perEvent(func(r *reading) sqltype.Value {
		t := r.cursor.Transaction()
		return numberIf(t.HasClock, of(t))
	})
}

func changedTables(r *reading) sqltype.Value {
	text := append(r.scratch[:0], '[')
	var room [2*64 + 1]byte
	for i, name := range r.cursor.Transaction().Tables {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = value.AppendQuoted(text, append(append(append(room[:0], name.Schema...), '.'), name.Table...))
	}
	return r.appended(append(text, ']'))
}
