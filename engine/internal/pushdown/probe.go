package pushdown

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

const noMatch = -1

// prober is a worker's side of a join. It deals in the built rows' indexes, and
// leaves the rows alone where it can: they lie all over memory.
type prober struct {
	level level
	table *join.Table
	// seek moves the cursor to the current row's matches.
	seek   func()
	cursor *join.Cursor
	// span, for a join on keys alone, is a quicker way to them.
	span              func() join.Span
	keepsAll          bool
	residual, filters test
	// match is the current one's index in table.Rows.
	match int
}

func (w *worker) addProber(s *stage, table *join.Table) {
	p := &prober{level: perRow + level(len(w.joins)+1), table: table, cursor: table.NewCursor(), keepsAll: s.join.KeepStreamed}
	w.joins = append(w.joins, p)
	p.residual, p.filters = w.allOf(s.residual), w.allOf(s.filters)
	probes := make(sql.Row, len(s.probes))
	if s.join.Match.Low != nil || s.join.Match.High != nil {
		terms := w.terms(s.probes)
		p.seek = func() {
			for i, t := range terms {
				probes[i] = t.value()
			}
			w.fail(p.cursor.Seek(w.ctx, probes))
		}
		return
	}
	evaluate := w.evaluator(s.probes...)
	p.span = newCache(w, reads(w.ctx, s.probes...), func() (span join.Span) {
		if probes = evaluate(); w.err == nil {
			w.fail(p.cursor.Seek(w.ctx, probes))
		}
		return p.cursor.Span()
	}, nil).get
	if !table.IntKeyed {
		return
	}
	if column := w.columnOf(s.probes[0]); column != nil && column.Number != nil && sqltype.ClassOf(column.Type).Integral() {
		general := p.span
		p.span = func() join.Span {
			if n, presence := column.Number(w.reader); presence == tables.Present {
				return table.FindInt(n)
			}
			return general()
		}
	}
}

// byMatch remembers a number, never 0, that depends only on the current match.
func (p *prober) byMatch(number func() uint32) func() uint32 {
	known := make([]uint32, len(p.table.Rows)-noMatch)
	return func() uint32 {
		n := &known[p.match-noMatch]
		if *n == 0 {
			*n = number()
		}
		return *n
	}
}

// joinFrom passes the current row through the joins from the given one on.
func (w *worker) joinFrom(next int, count int64) {
	if next == len(w.joins) {
		w.sink(count)
		return
	}
	p, matched := w.joins[next], false
	try := func(match int) {
		p.match = match
		if w.stamps[p.level]++; match == noMatch || p.residual.holds() {
			if matched = true; p.filters.holds() {
				w.joinFrom(next+1, count)
			}
		}
	}
	if p.span != nil {
		for span := p.span(); span.Start < span.End && w.check() == nil; span.Start++ {
			try(int(span.Start))
		}
	} else {
		for p.seek(); w.check() == nil; {
			match, err := p.cursor.Next()
			if w.fail(err); match < 0 {
				break
			}
			try(match)
		}
	}
	if p.keepsAll && !matched && w.err == nil {
		try(noMatch)
	}
}
