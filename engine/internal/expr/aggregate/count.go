package aggregate

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// CountRows returns COUNT(*).
func CountRows() *Call {
	return &Call{
		Name: "count", Type: sqltype.Int64, Weighs: true,
		Partials: []sqltype.Type{sqltype.Int64}, NewStates: func() States { return new(counts) },
	}
}

func bindCount(_ *expr.Env, a Arguments) (*Call, error) {
	call := CountRows()
	for _, value := range a.Values {
		if a.Distinct || value.Op != expr.OpConstant || value.Value.IsNull() {
			call.Inputs = append(call.Inputs, expr.Rounded(value))
		}
	}
	call.arguments = len(call.Inputs)
	return call, nil
}

// counts is the States of COUNT. It counts the rows in which no input is NULL.
type counts struct{ flat[int64] }

func (c *counts) Add(rows Rows) error {
	states, groups := c.states, rows.Groups[:len(rows.Rows)]
	hasNulls := slices.ContainsFunc(rows.Inputs, func(v *vector.Vector) bool { return v.Tagged&sqltype.Missing != 0 })
	switch {
	case rows.Weights != nil || hasNulls && len(rows.Inputs) > 1:
		for i, row := range rows.Rows {
			if !hasNulls || !anyNull(rows.Inputs, row) {
				states[groups[i]] += rows.weight(row)
			}
		}
	case hasNulls:
		tags := rows.Inputs[0].Tags
		for i, row := range rows.Rows {
			states[groups[i]] += int64(^tags[row] & sqltype.Missing)
		}
	case len(states) == 1:
		states[0] += int64(len(groups))
	default:
		for _, group := range groups {
			states[group]++
		}
	}
	return nil
}

func anyNull(columns []*vector.Vector, row int32) bool {
	for _, v := range columns {
		if v.IsNull(row) {
			return true
		}
	}
	return false
}

func (c *counts) Export() []*vector.Vector {
	partials := c.vectors(1, len(c.states))
	copy(partials[0].Words, c.states)
	return partials
}

func (c *counts) Merge(rows Rows) error {
	states, words := c.states, rows.Inputs[0].Words
	for i, row := range rows.Rows {
		states[rows.Groups[i]] += words[row]
	}
	return nil
}

func (c *counts) Combine(steps []Step) error {
	states := c.states
	for _, step := range steps {
		states[step.Into] = states[step.Earlier] + states[step.Later]
	}
	return nil
}

func (c *counts) Results(groups []int32) (*vector.Vector, error) {
	result := c.vectors(1, len(groups))[0]
	for i, group := range groups {
		result.Words[i] = c.states[group]
	}
	return result, nil
}
