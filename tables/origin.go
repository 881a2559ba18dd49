package tables

import (
	"encoding/binary"
	"strconv"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// The columns that tell where and when an event was logged, and by whom.

var fileName = &Column{
	Name: "file", Type: sqltype.Text, Comment: "Name of the log; with its directory where two servers' logs share a name",
	Value:    func(r *Reader) any { return r.cursor.Chunk.File.Name },
	Identity: func(r *Reader, dst []byte) []byte { return appendCounted(dst, r.cursor.Chunk.File.Name) },
	mayEqual: func(c *decoder.Chunk, name string) bool { return c.File.Name == name },
	missing:  func(n *decoder.Notice) (string, bool) { return n.Place.File, n.Place.File != "" },
}

var position = integer(Column{
	Name: "position", Comment: "Byte offset of the event; in a compressed transaction, of the payload event", Scope: PerEvent,
	Number: func(r *Reader) (int64, Presence) { return present(r.cursor.Event().Offset) },
	span:   func(c *decoder.Chunk) decoder.Span { return decoder.Span{Min: c.Start, Max: c.End - 1} },
})

var timestamp = instant(0, Column{
	Name: "timestamp", Comment: "When the statement began", Scope: PerEvent,
	Number:      func(r *Reader) (int64, Presence) { return present(decoder.Micros(r.cursor.Event().Timestamp)) },
	span:        func(c *decoder.Chunk) decoder.Span { return c.Times },
	missingSpan: func(n *decoder.Notice) decoder.Span { return n.Times },
})

var commitTime = instant(6, Column{
	Name: "commit_time", Comment: "When this server committed the transaction; before MySQL 8.0 and in MariaDB, the second in which its last statement began",
	Scope: PerEvent, Nullable: true,
	Number: func(r *Reader) (int64, Presence) {
		t := r.cursor.Transaction()
		return presentIf(t.Status == decoder.Committed, t.CommitTime)
	},
	span:        (*decoder.Chunk).Commits,
	missingSpan: func(n *decoder.Notice) decoder.Span { return n.Commits },
})

var serverID = integer(Column{
	Name: "server_id", Comment: "Id of the server where the event began", Scope: PerEvent,
	Number: func(r *Reader) (int64, Presence) { return present(r.cursor.Event().ServerID) },
})

var threadID = integer(Column{
	Name: "thread_id", Comment: "Id of the connection; NULL in MariaDB, which does not log it for rows", Scope: PerEvent, Nullable: true,
	Number: func(r *Reader) (int64, Presence) {
		t := r.cursor.Transaction()
		return presentIf(t.HasThread, t.ThreadID)
	},
})

var transactionID = &Column{
	Name: "transaction_id", Type: sqltype.Text, Scope: PerEvent,
	Comment: "FILE:POSITION of the transaction's first event: the join key, and the place to stop a recovery",
	Value: func(r *Reader) any {
		if r.cursor.Transaction() == nil {
			return nil
		}
		id := r.cursor.TransactionID()
		r.scratch = strconv.AppendInt(append(append(r.scratch[:0], id.File...), ':'), id.Position, 10)
		return string(r.scratch)
	},
	Identity: transactionIdentity,
	mayEqual: func(c *decoder.Chunk, text string) bool {
		start, ok := decoder.ParsePlace(text)
		return ok && c.MayHoldTransaction(start)
	},
	isPlace: true,
}

var gtid = &Column{
	Name: "gtid", Type: sqltype.Text, Scope: PerEvent, Nullable: true, Comment: "Global transaction id; NULL where GTIDs are off",
	Value: func(r *Reader) any {
		g := &r.cursor.Transaction().GTID
		if g.Number == 0 {
			return nil
		}
		r.scratch = g.Append(r.scratch[:0])
		return string(r.scratch)
	},
	Identity: transactionIdentity,
	mayEqual: func(c *decoder.Chunk, text string) bool {
		g, ok := event.ParseGTID(text)
		return ok && c.MayHoldGTID(g)
	},
}

func transactionIdentity(r *Reader, dst []byte) []byte {
	var id decoder.Place
	if r.cursor.Transaction() != nil {
		id = r.cursor.TransactionID()
	}
	return append(append(binary.LittleEndian.AppendUint64(dst, uint64(id.Position)), id.File...), 0)
}
