package decoder

import "math"

// Span is a range of times, in Unix microseconds, or of offsets. It includes
// both ends, and is empty when Min is above Max.
type Span struct{ Min, Max int64 }

var (
	// NoSpan is the empty span to widen from.
	NoSpan = Span{math.MaxInt64, math.MinInt64}
	// FullSpan holds everything.
	FullSpan = Span{math.MinInt64, math.MaxInt64}
)

// Empty tells whether the span holds nothing.
func (s Span) Empty() bool { return s.Min > s.Max }

// Holds tells whether v is in the span.
func (s Span) Holds(v int64) bool { return s.Min <= v && v <= s.Max }

// Union is the smallest span that holds both.
func (s Span) Union(o Span) Span { return Span{min(s.Min, o.Min), max(s.Max, o.Max)} }

// Intersect is what both spans hold.
func (s Span) Intersect(o Span) Span { return Span{max(s.Min, o.Min), min(s.Max, o.Max)} }

// Meets tells whether the spans have anything in common.
func (s Span) Meets(o Span) bool { return !s.Intersect(o).Empty() }

func (s *Span) widen(v int64) { s.Min, s.Max = min(s.Min, v), max(s.Max, v) }
