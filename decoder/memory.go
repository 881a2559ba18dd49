package decoder

import (
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/budget"
)

// memory is about the number of bytes in the walker's buffers.
func (w *walker) memory() int { return cap(w.file.Block()) + w.payload.Memory() }

// countBuffers adds the builder's buffers to the budget of the query that it works for.
func (b *builder) countBuffers() { b.reservation.Count(b.source.ctx, int64(b.memory())) }

// close gives back the memory of the builders, none of which may be at work.
func (s *summariser) close() {
	for range cap(s.builders) {
		(<-s.builders).reservation.Release()
	}
}

// countSummaries sets the budget's share for the summaries to what they take. It stops at half the
// limit: summaries cannot be spilled, and past that they would leave no room for any query.
func (l *Logs) countSummaries() {
	l.mu.Lock()
	defer l.mu.Unlock()
	bytes := l.tables.memory.Load()
	for _, known := range l.known {
		if summary := known.summary.Load(); summary != nil {
			bytes += summary.memory
		}
	}
	l.reservation.Count(l.account, min(bytes, budget.Limit(l.account)/2))
}

// measure sets the summary's memory, to which it adds what a history keeps for each chunk.
func (s *summary) measure() {
	s.memory = int64(unsafe.Sizeof(*s)) + sizeOf(s.Chunks) + sizeOf(s.Uses) + sizeOf(s.tables) + sizeOf(s.PreviousGTIDs)
	for _, c := range s.Chunks {
		s.memory += int64(unsafe.Sizeof(*c)+unsafe.Sizeof(Chunk{})) +
			sizeOf(c.Tallies) + sizeOf(c.GTIDs) + sizeOf(c.Outcomes) + sizeOf(c.XA) + sizeOf(c.Views) + sizeOf(c.Omissions)
		if c.Resume != nil {
			s.memory += int64(unsafe.Sizeof(*c.Resume)) + sizeOf(c.Resume.Maps) + sizeOf(c.Resume.Transaction.Tables)
		}
		if d := c.Definition; d != nil {
			s.memory += int64(2*unsafe.Sizeof(*d)) + int64(len(d.Text)+len(d.Exact)+len(d.Pasted))
		}
	}
}

// memory is an estimate. The table map's bytes are kept twice, and a column's name and layout take about as much as the column.
func (t *loggedTable) memory() int64 {
	return int64(unsafe.Sizeof(*t)+unsafe.Sizeof(*t.table)) + 2*sizeOf(t.Definition) + 2*sizeOf(t.table.Columns)
}

func sizeOf[T any](list []T) int64 {
	var item T
	return int64(cap(list)) * int64(unsafe.Sizeof(item))
}
