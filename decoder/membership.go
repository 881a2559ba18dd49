package decoder

import (
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// How a walker keeps the transaction that its events belong to.

// join adds the event to the open transaction, or to a new one.
func (w *walker) join(e *event.Event) {
	if !w.open {
		w.begin(e)
	}
	w.count(e)
}

// joinBegun is join for an event that only ever follows BEGIN.
func (w *walker) joinBegun(e *event.Event) {
	if !w.open {
		w.beginHeadless(e)
	}
	w.count(e)
}

func (w *walker) begin(e *event.Event) {
	t := &w.Transaction
	tables := t.Tables[:0]
	*t = Transaction{}
	t.Position, t.StartTime, t.CommitTime, t.Tables = e.Offset, e.Timestamp, Micros(e.Timestamp), tables
	t.ServerID = e.ServerID
	w.open, w.began, w.Begun, w.Headless, w.Epoch = true, true, false, false, false
	w.Session = w.Session[:0]
	w.maps.transaction++
	w.endStatement()
}

// beginHeadless is for a transaction whose first events are not in the logs.
func (w *walker) beginHeadless(e *event.Event) {
	w.begin(e)
	w.Begun, w.Headless = true, true
}

// count adds the event to the open transaction.
func (w *walker) count(e *event.Event) {
	t := &w.Transaction
	w.member = true
	t.Events++
	t.StartTime, t.End = min(t.StartTime, e.Timestamp), e.End
	if !w.inPayload {
		t.Size += int64(e.Size)
	}
}

func (w *walker) end(status Status) { w.open, w.ended, w.ending = false, true, status }

func (w *walker) endUnlessBegun() {
	if !w.Begun {
		w.end(Committed)
	}
}

func (w *walker) endStatement() {
	w.maps.endStatement()
	w.role, w.QueryAt, w.query = roleOther, 0, w.query[:0]
}

// tally adds the rows of the current event to its transaction's totals, and the event to a tally.
func (w *walker) tally(to *Tally, rows, size int) {
	t, m, at := &w.Transaction, w.table, Micros(w.Event.Timestamp)
	if to.Rows == 0 {
		to.Times = NoSpan
	}
	to.Rows += int64(rows)
	to.Bytes += int64(size)
	to.Times.widen(at)
	t.Counts.Add(w.rows.Kind, int64(rows))
	if m.counted == w.maps.transaction {
		return
	}
	m.counted = w.maps.transaction
	for i := range t.Tables {
		if t.Tables[i].Table == m.table.Name && t.Tables[i].Schema == m.table.Schema {
			return
		}
	}
	t.Tables = append(t.Tables, schema.Name{Schema: m.table.Schema, Table: m.table.Name})
	to.Transactions++
}
