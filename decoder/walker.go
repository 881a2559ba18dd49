package decoder

import (
	"bytes"
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
)

// role is what an event does, as far as the two passes care.
type role uint8

const (
	roleOther role = iota
	roleRows
	// roleStatement is DDL, a statement-format write or the like: any query
	// event that does not just steer the transaction.
	roleStatement
	roleSavepoint
	roleRollbackTo
	roleXACommit
	roleXARollback
	roleIncident
)

// progress is the state of a walk inside a transaction: all that is needed to
// take it up at the next event.
type progress struct {
	Transaction Transaction
	// Begun: BEGIN was seen, so a statement does not end the transaction.
	Begun bool
	// Headless: the transaction's first events are not in the logs.
	Headless bool
	// Epoch: the transaction is one of NDB's epochs.
	Epoch bool
	// Session is that of the latest query event.
	Session event.Session
	// Maps are the table maps of the current statement.
	Maps []savedMap
	// QueryAt is the offset of the event with the statement's text, QueryEarlier
	// files back, or 0.
	QueryAt      int64
	QueryEarlier int
}

// walker follows transactions and table maps through a range of a file, into
// compressed transactions too. Both passes are built on it.
type walker struct {
	progress
	// Event is the current event.
	Event *event.Event

	source    watchedFile
	file      event.Reader
	payload   event.Payload
	inPayload bool
	maps      tableMaps

	role role
	// member: the event belongs to Transaction. open: more of that is to come.
	member, open bool
	// began and ended: the event is its transaction's first, or last.
	began, ended bool
	// ending is the status that the last event gives, and xa the id that it prepares.
	ending Status
	xa     string
	// abandons tells that the event interrupted a transaction by starting another. That one is abandoned.
	abandons  bool
	abandoned *Transaction

	rows  row.Event
	table *mapping
	// referenced: the latest table map says that a foreign key refers to a table of its statement.
	referenced bool
	statement  event.Statement
	// argument is the savepoint or XA id that a statement names.
	argument []byte
	// query is the statement's original text, if keepQuery is set.
	query     []byte
	keepQuery bool
	// queries counts the events with such a text.
	queries int64
	// onlyTable, if set, is a row.MapPrefix. The table maps and rows events of other tables then have roleOther,
	// except inside a compressed transaction if numbersRows is set, since they count towards row_index there.
	onlyTable   []byte
	numbersRows bool
	err         error
}

// reset starts a walk through w.source, inside a transaction if resume is not nil.
func (w *walker) reset(start, limit int64, format event.Format, resume *progress) {
	w.file.Reset(&w.source, start, limit, format)
	w.Event = &w.file.Event
	w.inPayload, w.open, w.member, w.err = false, resume != nil, resume != nil, nil
	w.endStatement()
	if resume == nil {
		return
	}
	w.progress = resume.clone()
	w.maps.transaction++
	for _, saved := range resume.Maps {
		mapped, err := w.maps.lookUp(saved.ID, saved.Map)
		if err != nil {
			w.err = &event.Error{Offset: start, Cause: err}
			return
		}
		w.maps.use(mapped)
	}
}

func (p *progress) clone() progress {
	c := *p
	c.Transaction.Tables = slices.Clone(p.Transaction.Tables)
	c.Session = bytes.Clone(p.Session)
	return c
}

// save returns the walk's progress, or nil between transactions.
func (w *walker) save() *progress {
	if !w.open {
		return nil
	}
	saved := w.clone()
	saved.Maps = w.maps.saved()
	if w.role == roleRows && w.rows.EndsStatement {
		saved.Maps, saved.QueryAt = nil, 0
	}
	return &saved
}

// next moves to the next event. After false, see w.err.
func (w *walker) next() bool {
	if w.err != nil {
		return false
	}
	if w.role == roleRows && w.rows.EndsStatement {
		w.endStatement()
	}
	w.role, w.began, w.ended, w.abandons = roleOther, false, false, false
	if w.inPayload {
		if !w.nextInPayload() {
			return false
		}
	} else if !w.file.Next() {
		w.err = w.file.Err()
		return false
	}

	// Most events are table maps and rows, which only ever follow BEGIN.
	var err error
	switch e := w.Event; {
	case e.Type == event.TableMap:
		if !w.open {
			w.beginHeadless(e)
		}
		w.count(e)
		err = w.followTableMap(e)
	case row.IsEvent(byte(e.Type)):
		if !w.open {
			w.beginHeadless(e)
		}
		w.count(e)
		if w.passesOverTables() && w.passOverRows(e) {
			break
		}
		if err = w.rows.Parse(byte(e.Type), e.Body); err != nil {
			break
		}
		if w.Epoch {
			w.rows.Flags |= row.FromNDB
		}
		if w.table = w.maps.find(w.rows.TableID); w.table != nil {
			w.role = roleRows
		} else if !w.Headless {
			err = errors.New("rows without a table map: the file is damaged")
		}
	default:
		err = w.follow(e)
	}
	return err == nil || w.fail(err)
}

func (w *walker) passesOverTables() bool {
	return w.onlyTable != nil && (!w.inPayload || !w.numbersRows)
}

// passOverRows deals with a rows event if its table map was passed over.
func (w *walker) passOverRows(e *event.Event) (passed bool) {
	id, endsStatement, ok := row.Peek(e.Body)
	if passed = ok && w.maps.find(id) == nil; passed && endsStatement {
		w.endStatement()
	}
	return passed
}

// nextInPayload moves to the next event of a compressed transaction, or to the one after it.
func (w *walker) nextInPayload() bool {
	if w.err = w.source.ctx.Err(); w.err != nil {
		return false
	}
	switch {
	case w.payload.Next():
		w.Event = &w.payload.Event
		return w.open && w.Event.Type != event.TransactionPayload || w.fail(errors.New("stray event inside a compressed transaction: the file is damaged"))
	case w.payload.Err() != nil:
		return w.fail(w.payload.Err())
	case w.open:
		return w.fail(errors.New("the compressed transaction has no end: the file is damaged"))
	}
	w.Event, w.inPayload = &w.file.Event, false
	if !w.file.Next() {
		w.err = w.file.Err()
		return false
	}
	return true
}

func (w *walker) fail(cause error) bool {
	w.err = &event.Error{Offset: w.Event.Offset, Cause: cause}
	return false
}

func (w *walker) follow(e *event.Event) (err error) {
	switch e.Type {
	case event.MySQLGTID, event.AnonymousGTID, event.TaggedGTID, event.MariaDBGTID:
		return w.followGTID(e)
	case event.Query, event.ExecuteLoadQuery, event.CompressedQuery:
		return w.followQuery(e)
	case event.XID:
		w.joinBegun(e)
		w.Transaction.XID, err = event.ParseXID(e)
		w.Transaction.HasXID = true
		w.end(Committed)
	case event.XAPrepare:
		w.joinBegun(e)
		var onePhase bool
		if w.xa, onePhase, err = event.ParseXAPrepare(e); onePhase {
			w.end(Committed)
		} else {
			w.end(Prepared)
		}
	case event.RowsQuery, event.AnnotateRows:
		w.joinBegun(e)
		w.noteQuery(e)
	case event.TransactionPayload:
		w.join(e)
		err = w.payload.Reset(e)
		w.inPayload, w.Transaction.Compressed = true, true
	case event.Intvar, event.Rand, event.UserVar, event.BeginLoadQuery, event.AppendBlock, event.DeleteFile,
		event.TransactionContext, event.ViewChange:
		w.join(e)
	case event.Incident:
		w.role = roleIncident
		if w.member = w.open; w.open {
			w.join(e)
			w.endUnlessBegun()
		}
	case event.PreviousGTIDs, event.GTIDList:
		w.member = false
		_, err = event.ParseGTIDSet(e)
	case event.FormatDescription, event.Rotate, event.Stop, event.Heartbeat, event.HeartbeatV2, event.BinlogCheckpoint:
		w.member = false
	default:
		if err = event.Refusal(e, &w.file.Format); err != nil {
			return err
		}
		if w.member = w.open; w.open {
			w.join(e)
		}
	}
	return err
}

func (w *walker) followGTID(e *event.Event) error {
	if w.open {
		if w.inPayload {
			return errors.New("stray GTID inside a compressed transaction: the file is damaged")
		}
		abandoned := w.clone().Transaction
		w.abandoned, w.abandons, w.open = &abandoned, true, false
	}
	w.join(e)
	t := &w.Transaction
	err := t.Parse(e)
	w.Begun, t.Timed = t.Begins, t.CommitTime != 0
	if !t.Timed {
		t.CommitTime = Micros(e.Timestamp)
	}
	return err
}

func (w *walker) followTableMap(e *event.Event) error {
	id, definition, err := event.ParseTableID(e)
	if err != nil {
		return err
	}
	// Another table's map is followed only if it takes over an id that the statement has in use.
	if w.passesOverTables() && !bytes.HasPrefix(definition, w.onlyTable) && w.maps.find(id) == nil {
		return nil
	}
	dialect := row.DialectOf(w.file.Format.MariaDB, w.file.Format.Number)
	mapped := w.maps.recent.get(id)
	if mapped == nil || !mapped.is(definition, dialect) {
		if mapped, err = w.maps.lookUp(id, tableMap{definition, dialect}); err != nil {
			return err
		}
	}
	w.maps.use(mapped)
	w.referenced = event.MapsReferencedTable(e)
	w.Epoch = w.Epoch || mapped.marksEpoch
	return nil
}

func (w *walker) followQuery(e *event.Event) (err error) {
	s := &w.statement
	if err = s.Parse(e); err == nil && e.Type == event.CompressedQuery {
		s.Text, err = value.Inflate(nil, s.Text)
	}
	if err != nil {
		return err
	}
	w.join(e)
	// MariaDB logs no BEGIN, and an id from a later statement would cover only some rows.
	if !w.Begun {
		w.Transaction.ThreadID, w.Transaction.HasThread = s.ThreadID, true
	}
	w.Session = append(w.Session[:0], s.Session...)
	// The server writes these statements itself, always in this spelling.
	switch {
	case string(s.Text) == "BEGIN" || w.statementIs("XA START "):
		w.Begun = true
	case string(s.Text) == "COMMIT":
		w.end(Committed)
	case string(s.Text) == "ROLLBACK":
		w.end(RolledBack)
	case w.statementIs("XA END "):
	case w.statementIs("SAVEPOINT "):
		w.role = roleSavepoint
	case w.statementIs("ROLLBACK TO "):
		w.role = roleRollbackTo
	case w.statementIs("XA COMMIT "):
		w.role = roleXACommit
		w.end(Committed)
	case w.statementIs("XA ROLLBACK "):
		w.role = roleXARollback
		w.end(Committed)
	case w.file.Format.MariaDB && s.Session.Settings().Tentative:
		w.endUnlessBegun()
	default:
		w.role = roleStatement
		w.endUnlessBegun()
	}
	return nil
}

func (w *walker) statementIs(prefix string) (found bool) {
	w.argument, found = bytes.CutPrefix(w.statement.Text, []byte(prefix))
	return found
}

func (w *walker) noteQuery(e *event.Event) {
	w.QueryAt, w.QueryEarlier = e.Offset, 0
	w.queries++
	if w.keepQuery {
		w.query = append(w.query[:0], event.OriginalText(e)...)
	}
}
