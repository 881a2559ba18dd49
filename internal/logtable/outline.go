package logtable

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// fewRecords stands for the size of a table that sums up the logs.
const fewRecords = 100

// Outline is worked out from the summaries.
func (t *Table) Outline(ctx context.Context, request scan.Request) (scan.Outline, error) {
	if t.kind == recordRows {
		return scan.Outline{Rows: fewRecords}, nil
	}
	if request.Stop != nil {
		return t.outlineOfListing(ctx)
	}
	// The planner has yet to drop the fields that the query does not use.
	var tested []scan.Field
	for _, condition := range request.Conditions {
		for _, field := range condition.Fields {
			tested = append(tested, request.Fields[field])
		}
	}
	s, err := t.plan(ctx, request, tested)
	if err != nil {
		return scan.Outline{}, err
	}
	outline := scan.Outline{Repeatable: true}
	if t.kind.ofChanges() {
		outline.Rows, outline.Judged = s.countChanges(), s.judged
	}
	var all decoder.Census
	for _, c := range s.chunks {
		all.Add(c.Census)
	}
	switch t.kind {
	case eventRows:
		outline.Rows = all.Events
	case transactionRows:
		outline.Rows = all.Transactions
	case statementRows:
		outline.Rows = all.Statements
	case columnRows: // Never Countable: the summaries count updates, not the cells that they changed.
	default:
		const manyRowsInEvent = 4
		outline.Countable = s.scope == PerStream || s.scope == PerEvent && all.Rows >= manyRowsInEvent*all.RowsEvents
	}
	outline.Orders = s.orders()
	return outline, ctx.Err()
}

// outlineOfListing reads no log.
func (t *Table) outlineOfListing(ctx context.Context) (scan.Outline, error) {
	outline := scan.Outline{Repeatable: true}
	err := t.catalog.statementOf(ctx).withListing(ctx, func(listing *decoder.Listing) error {
		logs := listing.All()
		for i := 1; i < len(logs); i++ {
			if logs[i-1].Name >= logs[i].Name {
				return nil
			}
		}
		if t.kind == transactionRows {
			if err := listing.Place(ctx); err != nil || slices.ContainsFunc(logs, (*decoder.Log).IsRelay) {
				return err
			}
		}
		outline.Orders = [][]int{t.logOrder()}
		return nil
	})
	return outline, err
}

// countChanges adds up the tallies of the wanted streams, and leaves out the chunks that have none.
func (s *Scan) countChanges() (rows int64) {
	if !s.choosesStreams() {
		for _, c := range s.chunks {
			rows += c.Census.Rows
		}
		return rows
	}
	r := s.newStreams(nil)
	var wanted bool
	add := func() bool {
		for half := r.ofChanges(); half != nil; half = half.next {
			// A condition that fails is left to fail in the scan.
			if half.wanted || r.err != nil {
				rows, wanted = rows+r.cursor.Tally().Rows, true
			}
		}
		return false
	}
	s.chunks = slices.DeleteFunc(s.chunks, func(c *decoder.Chunk) bool {
		wanted = false
		r.enter(c)
		r.cursor.AnyStreamOf(s.soleTable, add)
		return !wanted
	})
	return rows
}

// orders lists the sort keys that log order agrees with. Rows can tie in all of them: the events of a
// compressed transaction, the halves of a move, and the cells of an update.
func (s *Scan) orders() [][]int {
	oneFile := true
	for i, c := range s.chunks {
		// In a relay log, a transaction can have begun in the file before.
		if start, resumed := c.Resumed(); resumed && s.table.kind == transactionRows && start.File != c.File.Name {
			return nil
		}
		if i == 0 || s.chunks[i-1].File == c.File {
			continue
		}
		// Names stop sorting as text where binlog.999999 meets binlog.1000000, and from one server to the next.
		if s.chunks[i-1].File.Name >= c.File.Name {
			return nil
		}
		oneFile = false
	}
	order := s.table.logOrder()
	if oneFile {
		return [][]int{order, order[1:]}
	}
	return [][]int{order}
}

// logOrder lists the columns that give a row's place in the logs, the file first.
func (t *Table) logOrder() (order []int) {
	for _, key := range []*Column{fileName, startFile, position, startPosition, rowIndex} {
		if place := slices.Index(t.columns, key); place >= 0 {
			order = append(order, place)
		}
	}
	return order
}
