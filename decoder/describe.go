package decoder

import (
	"context"
	"strconv"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Statement returns the current query event, its connection and how many seconds it ran. Only
// its Masked text is fit to show.
func (c *Cursor) Statement() (statement Statement, thread, seconds uint32) {
	return c.walker.readStatement(), c.walker.statement.ThreadID, c.walker.statement.ExecTime
}

// LoggedStatement is the current query event, with its text inflated. No password is masked.
func (c *Cursor) LoggedStatement() *event.Statement { return &c.walker.statement }

// TransactionSerial changes whenever Transaction does, within a chunk.
func (c *Cursor) TransactionSerial() int64 {
	t := c.Transaction()
	if t == nil {
		return -1
	}
	return t.Position<<16 | int64(t.Earlier)
}

// QuerySerial changes whenever Query does, within a chunk.
func (c *Cursor) QuerySerial() int64 {
	if c.walker.QueryAt == 0 {
		return -1
	}
	return c.walker.queries
}

// lastQuery keeps a statement's text for all the events that it caused.
type lastQuery struct {
	// statement is the walker's count, which also moves inside a compressed transaction.
	statement uint64
	at        int64
	text      string
}

// Query returns the statement that caused the current rows event, with its
// passwords masked, or "" if the server did not log it.
func (c *Cursor) Query() (text string, err error) {
	w := &c.walker
	if w.QueryAt == 0 {
		return "", nil
	}
	if key := (lastQuery{w.maps.statement, w.QueryAt, c.query.text}); key != c.query {
		if len(w.query) == 0 {
			if w.query, err = c.Chunk.File.earlier(w.QueryEarlier).readQuery(w.source.ctx, w.QueryAt, w.file.Format); err != nil {
				return "", err
			}
		}
		statement := schema.Statement{Text: string(charset.AppendUTF8(nil, w.Session.Settings().ClientCollation, w.query))}
		// The event names no default database. In a file that changes account tables, it may be theirs.
		if c.Chunk.File.holdsSecrets() {
			statement.Schema = "mysql"
		}
		key.text = statement.Masked()
		c.query = key
	}
	return c.query.text, nil
}

// readQuery fetches a statement's text from before the chunk.
func (f *File) readQuery(ctx context.Context, offset int64, format event.Format) ([]byte, error) {
	watched, err := f.open(ctx)
	if err != nil {
		return nil, err
	}
	defer watched.file.Close()
	var r event.Reader
	if r.Reset(watched, offset, f.summary.End, format); !r.Next() {
		return nil, f.fault(r.Err())
	}
	return event.OriginalText(&r.Event), nil
}

// EventTable is the table of the current table map or rows event, or nil.
func (c *Cursor) EventTable() *row.Table {
	w := &c.walker
	if w.role == roleRows {
		return w.table.table
	}
	if w.Event.Type == event.TableMap {
		id, _, _ := event.ParseTableID(w.Event)
		return w.maps.find(id).table
	}
	return nil
}

// Info is the current event's Info in SHOW BINLOG EVENTS, with passwords masked.
func (c *Cursor) Info() (string, error) {
	w := &c.walker
	switch e := w.Event; {
	case w.role == roleRows && w.rows.EndsStatement:
		return "table_id: " + strconv.FormatUint(w.rows.TableID, 10) + " flags: STMT_END_F", nil
	case w.role == roleRows:
		return "table_id: " + strconv.FormatUint(w.rows.TableID, 10), nil
	case e.Type == event.TableMap:
		id, _, _ := event.ParseTableID(e)
		table := c.EventTable()
		return "table_id: " + strconv.FormatUint(id, 10) + " (" + table.Schema + "." + table.Name + ")", nil
	case e.Type == event.RowsQuery:
		text, err := c.Query()
		return "# " + text, err
	case e.Type == event.AnnotateRows:
		return c.Query()
	case e.Type.IsQuery():
		statement := w.readStatement()
		if statement.Schema != "" && !e.SuppressesUse() {
			return "use " + token.QuoteName(statement.Schema) + "; " + statement.Masked(), nil
		}
		return statement.Masked(), nil
	}
	return string(charset.AppendUTF8(nil, 0, []byte(event.Info(w.Event, &w.file.Format)))), nil
}
