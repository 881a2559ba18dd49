package decoder

import (
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// summary is what the first pass keeps of a file. It never changes once made,
// and says nothing that depends on other files. Exported fields are stored.
type summary struct {
	Head event.Head
	// Size is the file's length, End the end of its last sound event, and Whole
	// the end of the last event that left no transaction open.
	Size, End, Whole int64
	// EndFormat is the description in force at End.
	EndFormat event.Format
	// Closed: the last event is one that a server ends a log with.
	Closed        bool
	PreviousGTIDs event.GTIDSet
	// Tables are the distinct table maps, as tallies number them.
	Tables []tableMap
	Chunks []*chunk
	Uses   []use
	// Definitions is the number of chunks that end with one.
	Definitions int
	// Tail is the transaction that is open at End.
	Tail        *tail
	Fingerprint uint64

	tables []*loggedTable
	// bytes is the log as it was when it was read, and listing the serial of the listing that gave it.
	bytes   logfile.Log
	listing int64
	// stamp identifies the state of the file that was read. It is empty if the file
	// could have changed since without its stamp changing.
	stamp string
	// storable: it was made from all of the file in that state, and from nothing else.
	storable bool
	// verifiedAt is when this process began to make a storable summary, or zero.
	verifiedAt time.Time
	// carried is the previous relay log's tail that this summary took up.
	carried *tail
	// memory is about the number of bytes that it takes.
	memory int64
	// damage is why the file cannot be read past End.
	damage error
}

// tail is an unfinished transaction, for the next relay log to take up.
type tail struct {
	Progress   *progress
	Savepoints []savepoint
	Undone     []undone
}

// use is the first chunk, between two definitions, with rows of one stream.
type use struct {
	Chunk int
	Key   streamKey
}

// chunk is a run of events that a worker can read on its own. It ends after
// about a megabyte, or after a statement that may change definitions.
type chunk struct {
	Start, End int64
	Format     event.Format
	// Resume is set if the chunk starts inside a transaction. It has the outcome already.
	Resume *progress
	// Times spans the events' timestamps, and Commits their transactions' commit times.
	// Loose spans the timestamps of events outside transactions.
	Times, Commits, Loose Span
	// Untimed: some of Commits are statements' timestamps, since the log states no commit time.
	Untimed bool
	// GTIDs are those of the whole transactions that start here. Anonymous: some transaction here has none.
	GTIDs     event.GTIDSet
	Anonymous bool
	// Tallies lists the streams that have rows here; see appendTally.
	Tallies []byte
	// Flags has all that any of those streams has.
	Flags row.Flags
	// MayCascade: MySQL has marked an update or a delete here as that of a table to which a foreign key refers.
	// MariaDB marks none, so there any delete counts.
	MayCascade bool
	// Uncounted: some rows cannot be counted without their table's definition.
	Uncounted bool
	// Uncommitted: some rows may not have taken effect.
	Uncommitted   bool
	HasStatements bool
	Census        Census
	// Outcomes, of transactions that start here, are in order.
	Outcomes  []outcome
	XA        []xaStep
	Views     []schema.Name
	Omissions []omission
	// Definition is the DDL that ends the chunk, DefinedAt its timestamp and DefinedBy its GTID.
	Definition *schema.Statement
	DefinedAt  int64
	DefinedBy  event.GTID
}

// Census counts what a chunk holds, whatever became of it. It is for estimates.
type Census struct{ Events, Transactions, Statements, RowsEvents, Rows int64 }

// Add takes in another chunk's.
func (c *Census) Add(o Census) {
	*c = Census{c.Events + o.Events, c.Transactions + o.Transactions, c.Statements + o.Statements, c.RowsEvents + o.RowsEvents, c.Rows + o.Rows}
}

// xaStep is an XA PREPARE, COMMIT or ROLLBACK.
type xaStep struct {
	ID string
	// Outcome.Position is that of the step's own transaction, Earlier files back.
	Outcome outcome
	Earlier int
	GTID    event.GTID
}

// omission is a reason why some changes are not in the log as rows. Those of one
// kind, type and table within a chunk are kept as one.
type omission struct {
	Kind NoticeKind
	// Type is the statement's, such as TRUNCATE.
	Type  string
	Table schema.Name
	// Dropped are the partitions whose rows are meant, if not the whole table's.
	Dropped []string
	Doubt   schema.Doubt
	// Spreads: the statement may also have written to any other table.
	Spreads bool
	Count   int64
	// Position is the first such event, and Starts spans the transactions' positions.
	Position               int64
	Starts, Times, Commits Span
	// GTIDs are those of the transactions. Anonymous: some have none.
	GTIDs     event.GTIDSet
	Anonymous bool
}
