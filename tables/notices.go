package tables

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// raiseNotices warns of what the logs miss or repeat, where the query could have
// kept such a row. Notices of one kind make one warning.
func (s *Scan) raiseNotices(ctx context.Context, request Request) error {
	type tally struct {
		first *decoder.Notice
		count int64
	}
	var tallies [decoder.NoticeKinds]tally
	notices, err := request.narrow(s.snapshot).NoticesFor(ctx, func(n *decoder.Notice) bool {
		return s.table.concernedBy(n) && request.touchedBy(n) && (!n.Housekeeping || s.singlesOut(request, *n))
	})
	if err != nil {
		return err
	}
	for i := range notices {
		n := &notices[i]
		if tallies[n.Kind].first == nil {
			tallies[n.Kind].first = n
		}
		tallies[n.Kind].count += n.Count
	}
	for _, t := range tallies {
		if t.first == nil {
			continue
		}
		if err := s.statement.Warn(t.first.Message(t.count)); err != nil {
			return err
		}
	}
	return nil
}

// singlesOut tells whether a query that a notice touches asks for its table, and not just for any.
func (s *Scan) singlesOut(request Request, n decoder.Notice) bool {
	n.Table = schema.Name{Schema: "any", Table: "any"}
	return !s.table.concernedBy(&n) || !request.touchedBy(&n)
}

func (t *Table) concernedBy(n *decoder.Notice) bool {
	switch {
	case t.ignoresNotices, t.onlyUpdates && n.HasOnly && n.Only != row.Update:
		return false
	// These tables show the log as it is, statements included.
	case t.kind >= uncommittedRows && t.kind <= statementRows:
		return n.Kind <= decoder.Headless || n.Kind == decoder.Repeated
	case t.only == schema.Name{} || n.Table.Schema == "":
		return true
	}
	return n.Table.Schema == t.only.Schema && (n.Table.Table == "" || n.Table.Table == t.only.Table)
}

// narrow leaves of a snapshot the transactions that the request names, if it names any.
func (r *Request) narrow(snapshot *decoder.Snapshot) *decoder.Snapshot {
	for _, restriction := range r.Restrictions {
		if !restriction.Column.isPlace {
			continue
		}
		starts := make([]decoder.Place, len(restriction.Texts))
		for i, text := range restriction.Texts {
			starts[i], _ = decoder.ParsePlace(text) // Other text names no file.
		}
		return snapshot.Only(starts)
	}
	return snapshot
}

func (r *Request) touchedBy(n *decoder.Notice) bool {
	outside := func(restriction Restriction) bool {
		span := restriction.Column.missingSpan
		return span != nil && restriction.Texts == nil && !restriction.Span.Meets(span(n))
	}
	if slices.ContainsFunc(r.Restrictions, outside) {
		return false
	}
	if r.Admits == nil {
		return true
	}
	values := map[*Column]string{}
	for _, c := range r.Columns {
		if c.missing == nil {
			continue
		}
		if text, known := c.missing(n); known {
			values[c] = text
		}
	}
	at := slices.IndexFunc(r.Columns, func(c *Column) bool { return c.isPartition })
	if at < 0 || len(n.Partitions) == 0 {
		return len(values) == 0 || r.Admits(values)
	}
	return slices.ContainsFunc(n.Partitions, func(name string) bool {
		values[r.Columns[at]] = name
		return r.Admits(values)
	})
}
