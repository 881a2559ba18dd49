package aggregate

import (
	"math"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// spreadRule describes one of the functions for a variance or, with root, a standard deviation.
type spreadRule struct {
	lostFreedom int64 // subtracted from the number of rows: 1 for a sample, 0 for a population
	root        bool
}

func (r spreadRule) bind(env *expr.Env, a Arguments) (*Call, error) {
	input, err := env.Number(expr.Rounded(a.Values[0]))
	if err == nil {
		input, err = asDouble(env, input)
	}
	if err != nil {
		return nil, err
	}
	return &Call{
		Type: sqltype.Float64, Nullable: true, Inputs: []*expr.Expr{input}, Rounds: true, Weighs: true, arguments: 1,
		Partials:  []sqltype.Type{sqltype.Int64, sqltype.Float64, sqltype.Float64},
		NewStates: func() States { return &spreads{rule: r} },
	}, nil
}

// spread is the state of Welford's algorithm: the number of rows, their mean, and the sum of their squared distances
// from the mean.
type spread struct {
	rows          int64
	mean, squares float64
}

// include adds the state of other rows. The conversions keep the compiler from fusing operations, which would round
// differently from MySQL.
func (s *spread) include(other spread) {
	switch {
	case s.rows == 0:
		*s = other
	case other.rows > 0:
		s.rows += other.rows
		distance := float64((other.mean - s.mean) * float64(other.rows))
		s.mean += distance / float64(s.rows)
		s.squares += float64(distance*(other.mean-s.mean)) + other.squares
	}
}

type spreads struct {
	flat[spread]
	rule spreadRule
}

func (s *spreads) Add(rows Rows) error {
	input := rows.Inputs[0]
	for i, row := range rows.Rows {
		if !input.IsNull(row) {
			s.states[rows.Groups[i]].include(spread{rows: rows.weight(row), mean: double(input.Words[row])})
		}
	}
	return nil
}

func (s *spreads) Export() []*vector.Vector {
	partials := s.vectors(3, len(s.states))
	for group, state := range s.states {
		partials[0].Words[group] = state.rows
		partials[1].Words[group] = sqltype.DoubleValue(state.mean).Word
		partials[2].Words[group] = sqltype.DoubleValue(state.squares).Word
	}
	return partials
}

func (s *spreads) Merge(rows Rows) error {
	counts, means, squares := rows.Inputs[0].Words, rows.Inputs[1].Words, rows.Inputs[2].Words
	for i, row := range rows.Rows {
		s.states[rows.Groups[i]].include(spread{counts[row], double(means[row]), double(squares[row])})
	}
	return nil
}

func (s *spreads) Combine(steps []Step) error {
	for _, step := range steps {
		state := s.states[step.Earlier]
		state.include(s.states[step.Later])
		s.states[step.Into] = state
	}
	return nil
}

func (s *spreads) Results(groups []int32) (*vector.Vector, error) {
	result := s.vectors(1, len(groups))[0]
	for i, group := range groups {
		state := s.states[group]
		if state.rows <= s.rule.lostFreedom {
			result.SetNull(int32(i))
			continue
		}
		value := state.squares / float64(state.rows-s.rule.lostFreedom)
		if s.rule.root {
			value = math.Sqrt(value)
		}
		if err := setDouble(result, i, value); err != nil {
			return nil, err
		}
	}
	return result, nil
}
