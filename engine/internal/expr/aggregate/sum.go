package aggregate

import (
	"errors"
	"math"
	"math/bits"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

const (
	sumDigits     = 22 // what SUM adds to its argument's precision
	averageDigits = 4  // what AVG adds to its argument's precision and scale
)

func bindSum(env *expr.Env, a Arguments) (*Call, error)     { return bindTotal(env, a, false) }
func bindAverage(env *expr.Env, a Arguments) (*Call, error) { return bindTotal(env, a, true) }

func bindTotal(env *expr.Env, a Arguments, average bool) (*Call, error) {
	value := a.Values[0]
	// MySQL reads only the year of some distinct dates, and rounds others, so there is no one answer to match.
	if class := value.Type.Class(); a.Distinct && (class == sqltype.Datetime || class == sqltype.Time) {
		return nil, errors.New("SUM and AVG of DISTINCT dates or times are not supported: use UNIX_TIMESTAMP or TIME_TO_SEC")
	}
	input, err := env.Number(a.operand())
	if err != nil {
		return nil, err
	}
	call := &Call{Nullable: true, Inputs: []*expr.Expr{input}, Weighs: true, arguments: 1}
	if class := input.Type.Class(); class != sqltype.Decimal && !class.Integral() {
		call.sumDoubles(value.Type, average, a.Distinct)
		call.Inputs[0], err = asDouble(env, input)
		return call, err
	}
	t := input.Type
	rule := &exactRule{unsigned: t.Class() == sqltype.Unsigned, average: average, total: sqltype.DecimalType(t.Digits()+sumDigits, t.Fraction())}
	rule.total.Spare = t.Spare
	rule.result, call.Partials = rule.total, []sqltype.Type{rule.total}
	if average {
		rule.result, call.Partials = sqltype.DecimalType(t.Digits(), t.Fraction()+averageDigits), append(call.Partials, sqltype.Int64)
		if a.Use != InWindow {
			rule.result.Spare = uint8(averageScale(rule.total.HeldScale())) - rule.result.Scale
		}
	}
	call.Type, call.NewStates = rule.result, func() States { return &exactSums{rule: rule} }
	return call, nil
}

// averageScale returns how many decimals MySQL computes for an average. It stores digits in groups of nine, so the
// number is a multiple of nine.
func averageScale(scale int) int { return (scale + averageDigits + 8) / 9 * 9 }

type exactRule struct {
	unsigned, average bool
	// total is the type of the sum. result is the type of the function, which differs for AVG.
	total, result sqltype.Type
}

// exactSum is a sum of words in 128 bits, which even 2^63 rows cannot overflow.
type exactSum struct {
	high, low uint64 // two's complement, in units of the last digit
	rows      int64
}

func (s exactSum) plus(other exactSum) exactSum {
	low, carry := bits.Add64(s.low, other.low, 0)
	high, _ := bits.Add64(s.high, other.high, carry)
	return exactSum{high, low, s.rows + other.rows}
}

func (s exactSum) fitsWord() bool { return int64(s.high) == int64(s.low)>>63 }

// hasRoom tells whether the sum fits 120 bits, so that adding a wideTerm cannot overflow it.
func (s exactSum) hasRoom() bool { return int64(s.high)<<8>>8 == int64(s.high) }

// wideTerm converts a Special DECIMAL to the sum of one row. ok is false unless it fits 119 bits.
func wideTerm(v sqltype.Value, decimals int) (_ exactSum, ok bool) {
	w, fits := v.Wide(decimals)
	term := exactSum{w.High, w.Low, 1}
	if w.Negative {
		term = exactSum{^w.High, ^w.Low, 1}.plus(exactSum{low: 1})
	}
	return term, fits && w.High < 1<<55
}

// exactSums is the States of SUM or AVG of integers or DECIMALs.
type exactSums struct {
	flat[exactSum]
	rule *exactRule
	// rest has, by group, the sum of the Special values that could not be added in 128 bits. The decimals are shared
	// between groups, and so are never changed in place.
	rest map[int32]*apd.Decimal
}

func (s *exactSums) Resize(groups int) {
	if groups < len(s.states) {
		s.Clear(groups, len(s.states))
	}
	s.flat.Resize(groups)
}

func (s *exactSums) Clear(start, end int) {
	s.flat.Clear(start, end)
	for group := start; group < end && len(s.rest) > 0; group++ {
		delete(s.rest, int32(group))
	}
}

func (s *exactSums) Size() int64 {
	const restSize = 96
	return s.flat.Size() + restSize*int64(len(s.rest))
}

func (s *exactSums) Add(rows Rows) error {
	signs := int64(-1)
	if s.rule.unsigned {
		signs = 0
	}
	if rows.Weights == nil && rows.Inputs[0].Tagged&sqltype.Special == 0 {
		s.addWords(&rows, signs)
		return nil
	}
	input, decimals := rows.Inputs[0], s.rule.total.HeldScale()
	for i, row := range rows.Rows {
		state, weight := &s.states[rows.Groups[i]], rows.weight(row)
		switch word := input.Words[row]; input.Tags[row] {
		case sqltype.Plain:
			high, low := bits.Mul64(uint64(word), uint64(weight))
			*state = state.plus(exactSum{high - uint64(word>>63&signs&weight), low, weight})
		case sqltype.Special:
			if term, ok := wideTerm(input.Value(row), decimals); ok && weight == 1 && state.hasRoom() {
				*state = state.plus(term)
				continue
			}
			state.rows += weight
			product := s.rule.total.Decimal(input.Value(row))
			product.Coeff.Mul(&product.Coeff, apd.NewBigInt(weight))
			s.setRest(rows.Groups[i], s.rest[rows.Groups[i]], product)
		}
	}
	return nil
}

// addWords is the fast loop for rows without weights or Special values. signs is -1 if the words are signed, and 0 if
// they are unsigned.
func (s *exactSums) addWords(rows *Rows, signs int64) {
	words := rows.Inputs[0].Words
	states, tags, groups := s.states, rows.Inputs[0].Tags[:len(words)], rows.Groups[:len(rows.Rows)]
	// A NULL is added as zero, since a branch on it would often be mispredicted.
	term := func(row int32) exactSum {
		present := int64(tags[row]) - 1
		word := words[row] & present
		return exactSum{uint64(word >> 63 & signs), uint64(word), -present}
	}
	if len(states) == 1 {
		total := states[0]
		for _, row := range rows.Rows {
			total = total.plus(term(row))
		}
		states[0] = total
		return
	}
	for i, row := range rows.Rows {
		state := &states[groups[i]]
		*state = state.plus(term(row))
	}
}

// setRest sets a group's rest to a plus b, either of which may be nil.
func (s *exactSums) setRest(group int32, a, b *apd.Decimal) {
	if s.rest == nil {
		s.rest = map[int32]*apd.Decimal{}
	}
	if sum := addDecimals(a, b); sum != nil {
		s.rest[group] = sum
	} else {
		delete(s.rest, group)
	}
}

func addDecimals(a, b *apd.Decimal) *apd.Decimal {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	sum := new(apd.Decimal)
	_, _ = apd.BaseContext.Add(sum, a, b) // The base context does not round.
	return sum
}

// Export returns the sums as DECIMALs and, for AVG, the numbers of rows.
func (s *exactSums) Export() []*vector.Vector {
	count := 1
	if s.rule.average {
		count++
	}
	partials := s.vectors(count, len(s.states))
	for group := range int32(len(s.states)) {
		if state := &s.states[group]; s.isWord(state) {
			partials[0].Words[group] = int64(state.low)
		} else {
			partials[0].Set(group, s.sum(group))
		}
	}
	for group := 0; group < len(s.states) && s.rule.average; group++ {
		partials[1].Words[group] = s.states[group].rows
	}
	return partials
}

func (s *exactSums) Merge(rows Rows) error {
	sums := rows.Inputs[0]
	for i, row := range rows.Rows {
		group, partial := rows.Groups[i], exactSum{rows: 1}
		switch word := sums.Words[row]; sums.Tags[row] {
		case sqltype.Missing:
			continue
		case sqltype.Plain:
			partial.high, partial.low = uint64(word>>63), uint64(word)
		default:
			s.setRest(group, s.rest[group], s.rule.total.Decimal(sums.Value(row)))
		}
		if s.rule.average {
			partial.rows = rows.Inputs[1].Words[row]
		}
		s.states[group] = s.states[group].plus(partial)
	}
	return nil
}

func (s *exactSums) Combine(steps []Step) error {
	states := s.states
	for _, step := range steps {
		states[step.Into] = states[step.Earlier].plus(states[step.Later])
	}
	for i := 0; i < len(steps) && len(s.rest) > 0; i++ {
		s.setRest(steps[i].Into, s.rest[steps[i].Earlier], s.rest[steps[i].Later])
	}
	return nil
}

func (s *exactSums) Results(groups []int32) (*vector.Vector, error) {
	result := s.vectors(1, len(groups))[0]
	if s.rule.average {
		s.averages(result, groups)
		return result, nil
	}
	for i, group := range groups {
		if state := &s.states[group]; s.isWord(state) {
			result.Words[i] = int64(state.low)
		} else {
			result.Set(int32(i), s.sum(group))
		}
	}
	return result, nil
}

// isWord is a quick test that a group's whole sum is its low word. It may be false although the sum is.
func (s *exactSums) isWord(state *exactSum) bool {
	return state.rows != 0 && state.fitsWord() && len(s.rest) == 0
}

func (s *exactSums) sum(group int32) sqltype.Value {
	switch state := s.states[group]; {
	case state.rows == 0:
		return sqltype.NullValue
	case state.fitsWord() && s.rest[group] == nil:
		return sqltype.WordValue(int64(state.low))
	}
	return s.rule.total.DecimalValue(s.decimal(group))
}

func (s *exactSums) decimal(group int32) *apd.Decimal {
	var units, low apd.BigInt
	units.Lsh(units.SetInt64(int64(s.states[group].high)), 64)
	units.Add(&units, low.SetUint64(s.states[group].low))
	return addDecimals(apd.NewWithBigInt(&units, int32(-s.rule.total.HeldScale())), s.rest[group])
}

// averages computes AVG. As in MySQL, each quotient is truncated to averageScale decimals, and is then rounded if the
// result holds fewer.
func (s *exactSums) averages(result *vector.Vector, groups []int32) {
	held := s.rule.total.HeldScale()
	up, down := uint64(math.Pow10(averageScale(held)-held)), uint64(math.Pow10(averageScale(held)-s.rule.result.HeldScale()))
	for i, group := range groups {
		state := &s.states[group]
		if state.rows == 0 {
			result.SetNull(int32(i))
			continue
		}
		n := sqltype.SignedInteger(int64(state.low))
		if high, low := bits.Mul64(n.Magnitude, up); high < uint64(state.rows) && state.fitsWord() && s.rest[group] == nil {
			quotient, _ := bits.Div64(high, low, uint64(state.rows))
			if n.Magnitude = quotient; down > 1 {
				n.Magnitude = quotient/down + quotient%down/(down/2)
			}
			if n.Magnitude <= math.MaxInt64 {
				result.Words[i] = int64(n.Bits())
				continue
			}
		}
		result.Set(int32(i), s.longAverage(group))
	}
}

func (s *exactSums) longAverage(group int32) sqltype.Value {
	total, t := s.decimal(group), s.rule.result
	scale := averageScale(s.rule.total.HeldScale())
	quotient := &apd.Decimal{Exponent: int32(-scale)}
	quotient.Coeff.Mul(&total.Coeff, sqltype.PowerOfTen(scale+int(total.Exponent)))
	quotient.Coeff.Quo(&quotient.Coeff, apd.NewBigInt(s.states[group].rows))
	quotient.Negative = total.Negative && !quotient.IsZero()
	if t.Spare == 0 {
		quotient = sqltype.Round(quotient, int(t.Scale), apd.RoundHalfUp)
	}
	return t.DecimalValue(quotient)
}
