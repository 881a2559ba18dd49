package aggregate

import (
	"math"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

func asDouble(env *expr.Env, number *expr.Expr) (*expr.Expr, error) {
	if number.Type.Class() == sqltype.Double {
		return number, nil
	}
	return env.Cast(number, sqltype.Float64)
}

// sumDoubles completes a call of SUM or AVG that is computed in DOUBLE. t is the type of the original argument.
func (c *Call) sumDoubles(t sqltype.Type, average, distinct bool) {
	if c.Type = sqltype.DoubleType(t.DoubleScale()); average {
		c.Type = sqltype.DoubleType(t.DoubleScale() + averageDigits)
	}
	c.Rounds, c.Partials = true, []sqltype.Type{sqltype.Float64, sqltype.Float64, sqltype.Int64, sqltype.Boolean}
	c.NewStates = func() States { return &floatSums{average: average, unordered: distinct} }
}

// floatSum is a sum of doubles, together with the rounding error so far.
//
// MySQL adds the rows one by one, and rounds after each. As long as this state has seen its rows in that way too, the
// result is the plain sum, which matches MySQL's. Once partial sums are merged, the plain sum would depend on how the
// rows were split among workers. parts is then set, and the result is sum + lost.
type floatSum struct {
	sum, lost float64
	rows      int64
	parts     bool
}

// add adds a value, and works out the rounding error exactly by Knuth's TwoSum.
func (s *floatSum) add(v float64) {
	sum := s.sum + v
	taken := sum - s.sum
	s.lost += (s.sum - (sum - taken)) + (v - taken)
	s.sum = sum
}

// include adds the state of other rows. If inParts is set and both states have rows, the result counts as merged from
// parts.
func (s *floatSum) include(other floatSum, inParts bool) {
	s.parts = s.parts || other.parts || inParts && s.rows > 0 && other.rows > 0
	s.add(other.sum)
	s.lost += other.lost
	s.rows += other.rows
}

// floatSums is the States of SUM or AVG of DOUBLEs.
type floatSums struct {
	flat[floatSum]
	average bool
	// unordered tells that the rows come in no definite order, as under DISTINCT, so the rounding error is always added
	// back.
	unordered bool
}

func (s *floatSums) Add(rows Rows) error {
	input := rows.Inputs[0]
	for i, row := range rows.Rows {
		if input.IsNull(row) {
			continue
		}
		state, v, weight := &s.states[rows.Groups[i]], double(input.Words[row]), rows.weight(row)
		if weight > 1 {
			product := float64(v * float64(weight)) // The conversion keeps the compiler from fusing this with a later addition.
			state.lost += math.FMA(v, float64(weight), -product)
			v, state.parts = product, true
		}
		state.add(v)
		state.rows += weight
	}
	return nil
}

func (s *floatSums) Export() []*vector.Vector {
	partials := s.vectors(4, len(s.states))
	for group, state := range s.states {
		partials[0].Words[group] = sqltype.DoubleValue(state.sum).Word
		partials[1].Words[group] = sqltype.DoubleValue(state.lost).Word
		partials[2].Words[group] = state.rows
		partials[3].Words[group] = sqltype.BoolValue(state.parts).Word
	}
	return partials
}

func (s *floatSums) Merge(rows Rows) error {
	sums, lost, counts, parts := rows.Inputs[0].Words, rows.Inputs[1].Words, rows.Inputs[2].Words, rows.Inputs[3].Words
	for i, row := range rows.Rows {
		s.states[rows.Groups[i]].include(floatSum{double(sums[row]), double(lost[row]), counts[row], parts[row] != 0}, true)
	}
	return nil
}

func (s *floatSums) Combine(steps []Step) error {
	for _, step := range steps {
		state, later := s.states[step.Earlier], s.states[step.Later]
		state.include(later, later.rows > 1)
		s.states[step.Into] = state
	}
	return nil
}

func (s *floatSums) Results(groups []int32) (*vector.Vector, error) {
	result := s.vectors(1, len(groups))[0]
	for i, group := range groups {
		state := s.states[group]
		if state.rows == 0 {
			result.SetNull(int32(i))
			continue
		}
		if state.parts || s.unordered {
			state.sum += state.lost
		}
		if s.average {
			state.sum /= float64(state.rows)
		}
		if err := setDouble(result, i, state.sum); err != nil {
			return nil, err
		}
	}
	return result, nil
}
