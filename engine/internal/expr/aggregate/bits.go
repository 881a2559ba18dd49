package aggregate

import (
	"errors"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// bitRule lets BIT_AND, BIT_OR and BIT_XOR share one loop, as variations of OR. Each mask is either 0 or -1.
type bitRule struct {
	// invert is -1 for BIT_AND, which is computed as the inverse of the OR of the inverted values. That also makes 0
	// the state of no rows.
	invert int64
	// cancel is -1 for BIT_XOR, which is OR without the bits that both operands have.
	cancel int64
}

func (r bitRule) combine(a, b int64) int64 { return (a | b) &^ (a & b & r.cancel) }

func (r bitRule) bind(env *expr.Env, a Arguments) (*Call, error) {
	input, err := env.Bits(a.Values[0])
	if err != nil {
		return nil, err
	}
	if input.Type.Class() == sqltype.Bytes {
		return nil, errors.New("BIT_AND, BIT_OR and BIT_XOR of binary strings are not supported: convert the argument to a number")
	}
	return &Call{
		Type: sqltype.Uint64, Inputs: []*expr.Expr{input}, Weighs: true, empty: sqltype.WordValue(r.invert), arguments: 1,
		Partials: []sqltype.Type{sqltype.Uint64}, NewStates: func() States { return &bitwise{rule: r} },
	}, nil
}

type bitwise struct {
	flat[int64]
	rule bitRule
}

func (b *bitwise) Add(rows Rows) error {
	states, rule, input := b.states, b.rule, rows.Inputs[0]
	for i, row := range rows.Rows {
		if input.IsNull(row) || rule.cancel != 0 && rows.weight(row)%2 == 0 {
			continue
		}
		states[rows.Groups[i]] = rule.combine(states[rows.Groups[i]], input.Words[row]^rule.invert)
	}
	return nil
}

func (b *bitwise) Export() []*vector.Vector {
	partials := b.vectors(1, len(b.states))
	for group, state := range b.states {
		partials[0].Words[group] = state ^ b.rule.invert
	}
	return partials
}

func (b *bitwise) Merge(rows Rows) error {
	rows.Weights = nil
	return b.Add(rows)
}

func (b *bitwise) Combine(steps []Step) error {
	for _, step := range steps {
		b.states[step.Into] = b.rule.combine(b.states[step.Earlier], b.states[step.Later])
	}
	return nil
}

func (b *bitwise) Results(groups []int32) (*vector.Vector, error) {
	result := b.vectors(1, len(groups))[0]
	for i, group := range groups {
		result.Words[i] = b.states[group] ^ b.rule.invert
	}
	return result, nil
}
