package aggregate

import (
	"errors"
	"math"
	"slices"
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// flat implements the common methods of the States that keep one value of a fixed size for each group. The zero S must
// be the state of no rows.
type flat[S comparable] struct {
	states  []S
	outputs []*vector.Vector
}

func (f *flat[S]) Resize(groups int) { f.states = resized(f.states, groups) }

func (f *flat[S]) Clear(start, end int) { clear(f.states[start:end]) }

func (f *flat[S]) Size() int64 {
	var state S
	return int64(len(f.states)) * int64(unsafe.Sizeof(state))
}

// vectors returns count vectors of size words each, for Export or Results to fill.
func (f *flat[S]) vectors(count, size int) []*vector.Vector {
	for len(f.outputs) < count {
		f.outputs = append(f.outputs, new(vector.Vector))
	}
	for _, v := range f.outputs[:count] {
		v.Reset(size, false)
	}
	return f.outputs[:count]
}

// resized returns the slice with another length. New elements are zero.
func resized[S ~[]E, E any](s S, size int) S {
	had := len(s)
	if size > cap(s) {
		s = slices.Grow(s, max(size-had, had))
	}
	s = s[:size]
	clear(s[min(had, size):])
	return s
}

var errDoubleRange = errors.New("DOUBLE value is out of range in an aggregate function")

func setDouble(v *vector.Vector, row int, f float64) error {
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return errDoubleRange
	}
	v.Words[row] = sqltype.DoubleValue(f).Word
	return nil
}

func double(word int64) float64 { return math.Float64frombits(uint64(word)) }
