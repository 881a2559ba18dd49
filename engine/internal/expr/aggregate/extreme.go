package aggregate

import (
	"math"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Min returns MIN(e), which compares as ORDER BY does.
func Min(e *expr.Expr) *Call { return extreme("min", e, -1) }

// Max returns MAX(e), which compares as ORDER BY does.
func Max(e *expr.Expr) *Call { return extreme("max", e, 1) }

func bindExtreme(of func(*expr.Expr) *Call) binder {
	return func(env *expr.Env, a Arguments) (_ *Call, err error) {
		input := a.operand()
		if input.Type.Class().Labelled() { // MIN and MAX of an ENUM or a SET compare the labels, and not their numbers.
			if input, err = env.Text(input); err != nil {
				return nil, err
			}
		}
		return of(input), nil
	}
}

func extreme(name string, e *expr.Expr, sign int) *Call {
	t := e.Type
	class := t.Class()
	// Different values can be equal, as 'a' and 'A' are. The first of them is then the result, so ranks are needed.
	ranked := class == sqltype.Document || class == sqltype.Chars && !t.Collation().Is(sqltype.Text.Collation())
	call := &Call{Name: name, Type: t, Nullable: true, Inputs: []*expr.Expr{e}, Ordered: ranked, Weighs: true, Partials: []sqltype.Type{t}, arguments: 1}
	if ranked {
		call.Partials = append(call.Partials, sqltype.Int64)
	}
	var order wordOrder
	switch class {
	case sqltype.Double:
		order.flipNegative = math.MaxInt64
	case sqltype.Unsigned, sqltype.Set:
		order.flip = math.MinInt64
	}
	if sign > 0 {
		order.flip = ^order.flip
	}
	call.NewStates = func() States {
		return &extremes{sign: sign, compare: t.Order(), order: order, ranked: ranked, best: vector.Vector{Textual: t.Textual(), Tagged: sqltype.Missing}}
	}
	return call
}

// wordOrder maps words to signed integers such that the best value has the least integer. One loop then serves MIN and
// MAX of signed, unsigned and floating-point numbers.
type wordOrder struct {
	// flip has the bits to invert in every word. flipNegative has further bits to invert in a negative word.
	flip, flipNegative int64
}

func (o wordOrder) key(word int64) int64 { return word ^ o.flip ^ word>>63&o.flipNegative }

// extremes is the States of MIN or MAX.
type extremes struct {
	sign    int // the sign of comparing a better value with a worse one: -1 for MIN, 1 for MAX
	compare sqltype.Comparer
	order   wordOrder
	ranked  bool

	// best has each group's best value so far. Its Data also holds the bytes of replaced values, until compact drops
	// them.
	best vector.Vector
	// compacted is the length of best.Data after the last compaction.
	compacted int
	// ranks has the rank of each best value, if ranked is set.
	ranks  vector.Vector
	result vector.Vector
}

func (e *extremes) Resize(groups int) {
	had := len(e.best.Words)
	e.best.Words, e.best.Tags = resized(e.best.Words, groups), resized(e.best.Tags, groups)
	e.Clear(min(had, groups), groups)
	if e.ranked {
		e.ranks.Words, e.ranks.Tags = resized(e.ranks.Words, groups), resized(e.ranks.Tags, groups)
	}
	if groups == 0 {
		e.best.Data, e.best.Tagged, e.compacted = e.best.Data[:0], sqltype.Missing, 0
	}
}

func (e *extremes) Clear(start, end int) {
	for group := start; group < end; group++ {
		e.best.Tags[group] = sqltype.Missing
	}
}

func (e *extremes) Size() int64 { return e.best.Size() + e.ranks.Size() }

func (e *extremes) inWords() bool { return !e.best.Textual && e.best.Tagged&sqltype.Special == 0 }

func (e *extremes) Add(rows Rows) error {
	input := rows.Inputs[0]
	if e.inWords() && input.Tagged&sqltype.Special == 0 {
		e.addWords(&rows)
		return nil
	}
	for i, row := range rows.Rows {
		group, rank := rows.Groups[i], rows.rank(row)
		if last := rows.Rows[max(i-1, 0)]; i > 0 && group == rows.Groups[i-1] && rank >= rows.rank(last) &&
			input.Words[row] == input.Words[last] && input.Tags[row] == input.Tags[last] {
			continue // The previous row offered this group the same value.
		}
		value := input.Value(row)
		better, err := e.beats(value, rank, group)
		if err != nil {
			return err
		}
		if !better {
			continue
		}
		if e.best.Set(group, value); e.ranked {
			e.ranks.Words[group] = rank
		}
		e.compact()
	}
	return nil
}

func (e *extremes) addWords(rows *Rows) {
	words, best := rows.Inputs[0].Words, e.best.Words
	tags, bestTags, groups, order := rows.Inputs[0].Tags[:len(words)], e.best.Tags[:len(best)], rows.Groups[:len(rows.Rows)], e.order
	for i, row := range rows.Rows {
		word, group := words[row], groups[i]
		if (order.key(word) < order.key(best[group]) || bestTags[group] != sqltype.Plain) && tags[row] == sqltype.Plain {
			best[group], bestTags[group] = word, sqltype.Plain
		}
	}
}

// beats tells whether a value should replace a group's best value. Of two equal values the earlier wins.
func (e *extremes) beats(value sqltype.Value, rank int64, group int32) (_ bool, err error) {
	if value.IsNull() || e.best.IsNull(group) {
		return !value.IsNull(), nil
	}
	order := 0
	if best := e.best.Value(group); value != best {
		order, err = e.compare(value, best)
	}
	return order*e.sign > 0 || order == 0 && e.ranked && rank < e.ranks.Words[group], err
}

// compact drops the bytes of replaced values. It waits until the data has doubled, so that the copying costs a constant
// amount for each value.
func (e *extremes) compact() {
	if len(e.best.Data) <= 2*e.compacted+8*len(e.best.Words)+4096 {
		return
	}
	kept := vector.Vector{Tagged: sqltype.Missing}
	kept.Append(&e.best, vector.All(len(e.best.Words)))
	e.best, e.compacted = kept, len(kept.Data)
}

func (e *extremes) Export() []*vector.Vector {
	if e.ranked {
		return []*vector.Vector{&e.best, &e.ranks}
	}
	return []*vector.Vector{&e.best}
}

func (e *extremes) Merge(rows Rows) error {
	if e.ranked {
		rows.Ranks = rows.Inputs[1].Words
	}
	return e.Add(rows)
}

func (e *extremes) Combine(steps []Step) (err error) {
	words, tags, inWords := e.best.Words, e.best.Tags, e.inWords()
	for _, step := range steps {
		var laterWins bool
		winner := step.Earlier
		if inWords {
			laterWins = tags[step.Later] == sqltype.Plain && (tags[winner] != sqltype.Plain || e.order.key(words[step.Later]) < e.order.key(words[winner]))
		} else if laterWins, err = e.beats(e.best.Value(step.Later), math.MaxInt64, winner); err != nil {
			return err
		}
		if laterWins {
			winner = step.Later
		}
		words[step.Into], tags[step.Into] = words[winner], tags[winner]
	}
	return nil
}

func (e *extremes) Results(groups []int32) (*vector.Vector, error) {
	e.result.Gather(&e.best, groups, vector.All(len(groups)))
	return &e.result, nil
}
