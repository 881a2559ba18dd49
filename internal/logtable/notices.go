package logtable

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// raiseNotices warns of what the logs miss or repeat, where the query could have
// kept such a row. Notices of one kind make one warning.
func (s *Scan) raiseNotices(ctx context.Context) error {
	notices, err := s.namedTransactions().Notices(ctx, s.isConcernedBy)
	if err != nil {
		return err
	}
	for _, n := range notices {
		if err := s.statement.Warn(n.Message()); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scan) isConcernedBy(n *decoder.Notice) bool {
	return !slices.Contains(s.statement.Overlooked, n.Kind) && s.table.concernedBy(n) && s.touchedBy(n) && (!n.Housekeeping || s.singlesOut(*n))
}

// singlesOut tells whether the query names the notice's table: the same notice about another table would not touch it.
func (s *Scan) singlesOut(n decoder.Notice) bool {
	n.Table = schema.Name{Schema: "any", Table: "any"}
	return !s.table.concernedBy(&n) || !s.touchedBy(&n)
}

func (t *Table) concernedBy(n *decoder.Notice) bool {
	switch {
	case t.ignoresNotices, t.onlyUpdates && n.HasOnly && n.Only != row.Update:
		return false
	// These tables show the log as it is, statements included.
	case t.kind >= uncommittedRows && t.kind <= statementRows:
		return n.Kind <= decoder.Headless || n.Kind == decoder.Repeated
	case !t.Typed() || n.Table.Schema == "":
		return true
	}
	return n.Table.Schema == t.loggedName.Schema && (n.Table.Table == "" || n.Table.Table == t.loggedName.Table)
}

// namedTransactions narrows the snapshot to the transactions that a condition lists by id. Without such a
// condition it gives the whole snapshot.
func (s *Scan) namedTransactions() *decoder.Snapshot {
	for _, l := range s.implications {
		if slices.ContainsFunc(l, func(r restriction) bool { return !r.column.isTransactionID }) {
			continue
		}
		var starts []decoder.Place
		for _, r := range l {
			starts = append(starts, parsePlaces(r.texts)...)
		}
		return s.snapshot.Only(starts)
	}
	return s.snapshot
}

// touchedBy is false if the conditions would drop every change that a notice is about.
func (s *Scan) touchedBy(n *decoder.Notice) bool {
	for _, l := range s.implications {
		mayMeet := func(r restriction) bool {
			return r.column.spanOfNotice == nil || r.spans.meet(r.column.spanOfNotice(n))
		}
		if !slices.ContainsFunc(l, mayMeet) {
			return false
		}
	}
	if len(n.Partitions) == 0 {
		return s.admits(n, "")
	}
	return slices.ContainsFunc(n.Partitions, func(name string) bool { return s.admits(n, name) })
}

// admits is false if a condition fails for the changes that a notice is about. It tests only the conditions
// for whose every field the notice gives a value. partition may be empty.
func (s *Scan) admits(n *decoder.Notice, partition string) bool {
	var values []sqltype.Value
	for _, condition := range s.request.Conditions {
		values = values[:0]
		for _, field := range condition.Fields {
			switch c := s.columns[field]; {
			case c.isPartition && partition != "":
				values = append(values, sqltype.TextValue(partition))
			case c.ofNotice != nil:
				if text, known := c.ofNotice(n); known {
					values = append(values, sqltype.TextValue(text))
				}
			}
		}
		if len(values) < len(condition.Fields) {
			continue
		}
		if holds, err := condition.Holds(values); err == nil && !holds {
			return false
		}
	}
	return true
}
