package logtable

import (
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/digits"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// The columns that tell where and when an event was logged, and by whom.

var fileName = Column{
	Name: "file", Type: sqltype.Text, Comment: "Name of the log; with its directory where two servers' logs share a name",
	onlyFileOrType: true, isFile: true, filterFor: amongFiles,
	ofNotice: func(n *decoder.Notice) (string, bool) { return n.Place.File, n.Place.File != "" },
}.perStream(func(_ *reading, s *stream) sqltype.Value { return sqltype.TextValue(s.file.Name) })

// amongFiles serves the file of an event, and that of its transaction's start.
func amongFiles(names []string) filter {
	listed := func(name string) bool {
		_, found := slices.BinarySearch(names, name)
		return found
	}
	return filter{
		inLog: func(log *decoder.Log) bool { return listed(log.Name) },
		inChunk: func(c *decoder.Chunk) bool {
			start, resumed := c.Resumed()
			return listed(c.File.Name) || resumed && listed(start.File)
		},
	}
}

var position = Column{
	Name: "position", Type: sqltype.Int64, Comment: "Byte offset of the event; in a compressed transaction, of the payload event",
	span: offsetsOf,
}.perEvent(func(r *reading) sqltype.Value { return number(r.cursor.Event().Offset) })

func offsetsOf(c *decoder.Chunk) decoder.Span { return decoder.Span{Min: c.Start, Max: c.End - 1} }

var timestamp = Column{
	Name: "timestamp", Type: inSeconds, Comment: "When the statement began",
	span:         func(c *decoder.Chunk) decoder.Span { return c.Times },
	spanOfNotice: func(n *decoder.Notice) decoder.Span { return n.Times },
}.perEvent(func(r *reading) sqltype.Value { return number(decoder.Micros(r.cursor.Event().Timestamp)) })

var commitTime = Column{
	Name: "commit_time", Type: inMicros, Nullable: true,
	Comment:      "When this server committed the transaction; before MySQL 8.0 and in MariaDB, the second in which its last statement began",
	span:         (*decoder.Chunk).Commits,
	spanOfLog:    (*decoder.Log).Commits,
	mayBeNull:    func(c *decoder.Chunk) bool { return c.Uncommitted },
	spanOfNotice: func(n *decoder.Notice) decoder.Span { return n.Commits },
}.perEvent(func(r *reading) sqltype.Value {
	t := r.cursor.Transaction()
	return numberIf(t.Status == decoder.Committed, t.CommitTime)
})

var serverID = Column{
	Name: "server_id", Type: sqltype.Int64, Comment: "Id of the server where the event began",
}.perEvent(func(r *reading) sqltype.Value { return number(r.cursor.Event().ServerID) })

var threadID = Column{
	Name: "thread_id", Type: sqltype.Int64, Nullable: true, Comment: "Id of the connection; NULL in MariaDB, which does not log it for rows",
}.perEvent(func(r *reading) sqltype.Value {
	t := r.cursor.Transaction()
	return numberIf(t.HasThread, t.ThreadID)
})

var transactionID = Column{
	Name: "transaction_id", Type: sqltype.Text,
	Comment: "FILE:POSITION of the transaction's first event: the join key, and the place to stop a recovery",
	serial:  (*decoder.Cursor).TransactionSerial, filterFor: amongTransactions, isTransactionID: true,
}.perEvent(func(r *reading) sqltype.Value {
	if r.cursor.Transaction() == nil {
		return sqltype.NullValue
	}
	id := r.cursor.TransactionID()
	return r.appended(digits.AppendInt(append(append(r.scratch[:0], id.File...), ':'), id.Position))
})

// parsePlaces leaves out any text that is no FILE:POSITION.
func parsePlaces(texts []string) (places []decoder.Place) {
	for _, text := range texts {
		if place, ok := decoder.ParsePlace(text); ok {
			places = append(places, place)
		}
	}
	return places
}

func amongTransactions(texts []string) filter {
	starts := map[string]spans{}
	for _, place := range parsePlaces(texts) {
		starts[place.File] = append(starts[place.File], decoder.Span{Min: place.Position, Max: place.Position})
	}
	for file, positions := range starts {
		starts[file] = positions.merged()
	}
	listed := func(start decoder.Place) bool { return starts[start.File].hold(start.Position) }
	return filter{
		inLog: func(log *decoder.Log) bool { return starts[log.Name] != nil },
		inChunk: func(c *decoder.Chunk) bool {
			start, resumed := c.Resumed()
			return resumed && listed(start) || starts[c.File.Name].meet(offsetsOf(c))
		},
		atEvent: func(r *reading) bool { return r.cursor.Transaction() != nil && listed(r.cursor.TransactionID()) },
	}
}

var gtid = Column{
	Name: "gtid", Type: sqltype.Text, Nullable: true, Comment: "Global transaction id; NULL where GTIDs are off",
	serial: (*decoder.Cursor).TransactionSerial, filterFor: amongGTIDs,
}.perEvent(func(r *reading) sqltype.Value {
	g := &r.cursor.Transaction().GTID
	if g.Number == 0 {
		return sqltype.NullValue
	}
	if r.gtidPrefix == nil || g.Origin != r.gtidOrigin {
		r.gtidPrefix, r.gtidOrigin = g.AppendPrefix(r.gtidPrefix[:0]), g.Origin
	}
	return r.appended(digits.AppendUint(append(r.scratch[:0], r.gtidPrefix...), g.Number))
})

func amongGTIDs(texts []string) filter {
	var set event.GTIDSet
	for _, text := range texts {
		if g, ok := event.ParseGTID(text); ok {
			set = append(set, event.GTIDRange{Origin: g.Origin, First: g.Number, Last: g.Number})
		}
	}
	return inGTIDSet(set.Compact())
}

func inGTIDSet(set event.GTIDSet) filter {
	return filter{
		inLog: func(log *decoder.Log) bool { return log.MayHoldGTID(set) }, needsPlacement: true,
		inChunk: func(c *decoder.Chunk) bool { return len(set) > 0 && c.MayHoldGTID(set) },
		atEvent: func(r *reading) bool { return set.Holds(&r.cursor.Transaction().GTID) },
	}
}
