package logtable

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// filter rules out the logs, chunks and events in which no row can meet a restriction. A test gives false to rule
// one out, and is nil if it never would.
type filter struct {
	inLog   func(*decoder.Log) bool
	inChunk func(*decoder.Chunk) bool
	atEvent func(*reading) bool
	// needsPlacement tells that inLog takes decoder.Listing.Place.
	needsPlacement bool
}

// restriction is a scan.Restriction that can rule out chunks or events. It has either spans or texts.
type restriction struct {
	filter
	column *Column
	spans  spans
	texts  []string
}

// implication is what follows from a condition: each row that it keeps meets at least one of these restrictions.
type implication []restriction

// implicationOf makes a filter for each restriction. If one of them has none, nothing can be ruled out, and usable is false.
func implicationOf(condition scan.Condition, columns []*Column) (l implication, usable bool) {
	if condition.GTIDs != nil && columns[condition.Fields[0]] == gtid {
		return implication{{filter: inGTIDSet(condition.GTIDs), column: gtid}}, true
	}
	for _, given := range condition.Implies {
		r := restriction{column: columns[given.Field]}
		switch c := r.column; {
		case given.Null && c.Nullable:
			return nil, false
		case c.Scope == PerEvent && !c.Type.Textual() && !c.Type.Unsigned:
			if r.spans = spansOf(given.Ranges); c.span != nil {
				r.inChunk = func(chunk *decoder.Chunk) bool { return r.spans.meet(c.span(chunk)) }
			}
			if r.needsPlacement = c.spanOfLog != nil; r.needsPlacement {
				r.inLog = func(log *decoder.Log) bool { return r.spans.meet(c.spanOfLog(log)) }
			}
			r.atEvent = func(reading *reading) bool {
				value := c.ofEvent(reading)
				return !value.IsNull() && r.spans.hold(value.Word)
			}
		case c.filterFor != nil:
			if r.texts, usable = textsOf(given.Ranges); !usable {
				return nil, false
			}
			r.filter = c.filterFor(r.texts)
		default:
			return nil, false
		}
		l = append(l, r)
	}
	return l, condition.Implies != nil
}

// sieve is not usable if a restriction can rule out no log.
func (l implication) sieve() (s decoder.Sieve, needsPlacement, usable bool) {
	for _, r := range l {
		if r.inLog == nil {
			return s, false, false
		}
		byCommit := r.column.spanOfLog != nil
		s.ByCommit, s.ByStart, needsPlacement = s.ByCommit || byCommit, s.ByStart || !byCommit, needsPlacement || r.needsPlacement
	}
	s.Keeps = func(log *decoder.Log) bool {
		return slices.ContainsFunc(l, func(r restriction) bool { return r.inLog(log) })
	}
	return s, needsPlacement, true
}

func (l implication) allowsChunk(c *decoder.Chunk) bool {
	return slices.ContainsFunc(l, func(r restriction) bool { return r.inChunk == nil || r.inChunk(c) })
}

func (l implication) skipsChunks() bool {
	return !slices.ContainsFunc(l, func(r restriction) bool { return r.inChunk == nil })
}

func (l implication) allowsEvent(reading *reading) bool {
	for i := range l {
		if l[i].atEvent == nil || l[i].atEvent(reading) {
			return true
		}
	}
	return false
}

// textsOf lists the values in order, each once. single is false if any range holds more than one value.
func textsOf(ranges []scan.Range) (texts []string, single bool) {
	for _, r := range ranges {
		if r.Low.Tag != sqltype.Plain || r.High.Tag != sqltype.Plain || r.Low.Text != r.High.Text {
			return nil, false
		}
		texts = append(texts, r.Low.Text)
	}
	slices.Sort(texts)
	return slices.Compact(texts), true
}

// spans is a set of 64-bit values, as ranges. After merged, they are in order and do not overlap.
type spans []decoder.Span

func spansOf(ranges []scan.Range) (s spans) {
	for _, r := range ranges {
		span := decoder.FullSpan
		if !r.Low.IsNull() {
			if span.Min = r.Low.Word; r.ExcludesLow && span.Min < math.MaxInt64 {
				span.Min++
			}
		}
		if !r.High.IsNull() {
			if span.Max = r.High.Word; r.ExcludesHigh && span.Max > math.MinInt64 {
				span.Max--
			}
		}
		if !span.Empty() {
			s = append(s, span)
		}
	}
	return s.merged()
}

func (s spans) merged() spans {
	slices.SortFunc(s, func(a, b decoder.Span) int { return cmp.Compare(a.Min, b.Min) })
	apart := s[:0]
	for _, span := range s {
		if last := len(apart) - 1; last >= 0 && apart[last].Meets(span) {
			apart[last] = apart[last].Union(span)
		} else {
			apart = append(apart, span)
		}
	}
	return apart
}

func (s spans) meet(other decoder.Span) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i].Max >= other.Min })
	return i < len(s) && s[i].Meets(other)
}

func (s spans) hold(word int64) bool { return s.meet(decoder.Span{Min: word, Max: word}) }
