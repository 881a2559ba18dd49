package tables

import (
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

var transactionsTable = Table{
	name: "transactions", comment: "One row for each transaction, DDL included",
	kind: transactionRows,
	columns: perEvent(
		transactionID,
		&Column{
			Name: "file", Type: sqltype.Text, Comment: "Log in which the transaction starts",
			Value:    func(r *Reader) any { return r.cursor.TransactionID().File },
			mayEqual: func(c *decoder.Chunk, name string) bool { return c.Resume != nil || c.File.Name == name },
		},
		transactionNumber("position", "Byte offset of its first event", func(t *decoder.Transaction) int64 { return t.Position }),
		transactionNumber("end_position", "Byte offset of the end of its last event", func(t *decoder.Transaction) int64 { return t.End }),
		gtid,
		&Column{
			Name: "xid", Type: types.Uint64, Nullable: true, Comment: "The storage engine's id, where the transaction ends in an Xid event",
			Value: func(r *Reader) any {
				if t := r.cursor.Transaction(); t.HasXID {
					return t.XID
				}
				return nil
			},
		},
		threadID,
		instant(0, Column{
			Name: "start_time", Comment: "When its earliest statement began",
			Number: func(r *Reader) (int64, Presence) { return present(decoder.Micros(r.cursor.Transaction().StartTime)) },
		}),
		commitTime,
		instant(6, Column{
			Name: "original_commit_time", Comment: "When the server where it began committed it; from MySQL 8.0", Nullable: true,
			Number: func(r *Reader) (int64, Presence) {
				micros := r.cursor.Transaction().OriginalCommitTime
				return presentIf(micros != 0, micros)
			},
		}),
		clockColumn("last_committed", "The sequence_number that a replica must wait for", func(t *decoder.Transaction) int64 { return t.LastCommitted }),
		clockColumn("sequence_number", "Its number in the file's logical clock", func(t *decoder.Transaction) int64 { return t.SequenceNumber }),
		&Column{
			Name: "status", Type: sqltype.Word, Comment: "COMMITTED, ROLLED_BACK, PREPARED or INCOMPLETE",
			Value:    func(r *Reader) any { return r.cursor.Transaction().Status.String() },
			Identity: func(r *Reader, dst []byte) []byte { return append(dst, byte(r.cursor.Transaction().Status)) },
		},
		countColumn("inserts", func(t *decoder.Transaction) int64 { return t.Counts.Inserts }),
		countColumn("updates", func(t *decoder.Transaction) int64 { return t.Counts.Updates }),
		countColumn("deletes", func(t *decoder.Transaction) int64 { return t.Counts.Deletes }),
		transactionNumber("size", "Bytes that it takes in the log", func(t *decoder.Transaction) int64 { return t.Size }),
		&Column{
			Name: "tables", Type: types.JSON, Comment: "Array of the tables whose rows it changed, as schema.table", needs: decoder.Needs{Counts: true},
			Value:    func(r *Reader) any { return r.json(appendTables(r, r.scratch[:0]), nil) },
			Identity: appendTables,
		},
		&Column{
			Name: "compressed", Type: types.Boolean, Comment: "1 if it is logged as one compressed payload",
			Value: func(r *Reader) any { return boolean(r.cursor.Transaction().Compressed) },
		},
	),
}

func transactionNumber(name, comment string, number func(*decoder.Transaction) int64) *Column {
	return integer(Column{
		Name: name, Comment: comment,
		Number: func(r *Reader) (int64, Presence) { return present(number(r.cursor.Transaction())) },
	})
}

func countColumn(name string, number func(*decoder.Transaction) int64) *Column {
	c := transactionNumber(name, "Its logged "+name+", less any rolled back to a savepoint", number)
	c.needs.Counts = true
	return c
}

func clockColumn(name, comment string, number func(*decoder.Transaction) int64) *Column {
	return integer(Column{
		Name: name, Comment: comment, Nullable: true,
		Number: func(r *Reader) (int64, Presence) {
			t := r.cursor.Transaction()
			return presentIf(t.HasClock, number(t))
		},
	})
}

func appendTables(r *Reader, dst []byte) []byte {
	dst = append(dst, '[')
	for i, name := range r.cursor.Transaction().Tables {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = value.AppendQuoted(dst, []byte(name.Schema+"."+name.Table))
	}
	return append(dst, ']')
}

func boolean(b bool) int8 {
	if b {
		return 1
	}
	return 0
}
