package expr

import (
	"slices"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Case returns a CASE expression. It takes pairs of a condition and a result of type t, and then an optional ELSE
// result, which defaults to NULL. Each argument is evaluated only for the rows that reach it.
func Case(t sqltype.Type, whenThenElse ...*Expr) *Expr {
	if len(whenThenElse)%2 == 0 {
		whenThenElse = append(slices.Clip(whenThenElse), Null(t))
	}
	return anyEnv.site("case", whenThenElse...).branching(t, (*branches).searched)
}

// pick binds a function whose first argument, a BIGINT that counts from 1, chooses one of the other arguments.
func (s callSite) pick(t sqltype.Type) *Expr { return s.branching(t, (*branches).numbered) }

func (s callSite) branching(t sqltype.Type, choose func(c *branches, b *vector.Batch, rows []int32) error) *Expr {
	e := s.node(t, func(args []Evaluator) Evaluator { return &branches{args: args, textual: t.Textual(), choose: choose} })
	return s.fold(e)
}

// branches evaluates CASE, COALESCE and ELT. Each row gets the value of one argument, and an argument is evaluated only
// for the rows that reach it, so that a branch which is not taken can neither fail nor warn.
type branches struct {
	args        []Evaluator
	textual     bool
	choose      func(c *branches, b *vector.Batch, rows []int32) error
	result      vector.Vector
	taken, rest []int32
}

func (c *branches) Eval(b *vector.Batch, rows []int32) (*vector.Vector, error) {
	c.dropLongResult()
	c.result.Reset(b.Size, c.textual)
	c.taken, c.rest = slices.Grow(c.taken[:0], len(rows))[:len(rows)], slices.Grow(c.rest[:0], len(rows))[:len(rows)]
	return &c.result, c.choose(c, b, rows)
}

func (c *branches) dropLongResult() {
	if cap(c.result.Data) > maxKept {
		c.result = vector.Vector{}
	}
}

// split divides rows into those for which takes returns 1 and those for which it returns 0. It writes each row to both
// lists and advances only one of them, which avoids a branch.
func (c *branches) split(rows []int32, takes func(row int32) int64) (taken, rest []int32) {
	taken, rest = c.taken, c.rest
	count := 0
	for i, row := range rows {
		taken[count], rest[i-count] = row, row
		count += int(takes(row))
	}
	return taken[:count], rest[:len(rows)-count]
}

// searched evaluates CASE.
func (c *branches) searched(b *vector.Batch, rows []int32) error {
	last := len(c.args) - 1
	for i := 0; i < last && len(rows) > 0; i += 2 {
		condition, err := c.args[i].Eval(b, rows)
		if err != nil {
			return err
		}
		var taken []int32
		words, tags := condition.Words, condition.Tags
		taken, rows = c.split(rows, func(row int32) int64 { return bit(words[row] != 0) &^ int64(tags[row]) })
		if err := c.copyArgument(b, i+1, taken); err != nil {
			return err
		}
	}
	return c.copyArgument(b, last, rows)
}

// firstPresent evaluates COALESCE.
func (c *branches) firstPresent(b *vector.Batch, rows []int32) error {
	last := len(c.args) - 1
	for i := 0; i < last && len(rows) > 0; i++ {
		v, err := c.args[i].Eval(b, rows)
		if err != nil {
			return err
		}
		var taken []int32
		tags := v.Tags
		taken, rows = c.split(rows, func(row int32) int64 { return bit(tags[row] != sqltype.Missing) })
		copyRows(&c.result, v, taken)
		release(c.args[i])
	}
	return c.copyArgument(b, last, rows)
}

// numbered evaluates ELT.
func (c *branches) numbered(b *vector.Batch, rows []int32) error {
	places, err := c.args[0].Eval(b, rows)
	for i := 1; i < len(c.args) && len(rows) > 0 && err == nil; i++ {
		var taken []int32
		taken, rows = c.split(rows, func(row int32) int64 { return bit(places.Words[row] == int64(i) && !places.IsNull(row)) })
		err = c.copyArgument(b, i, taken)
	}
	c.result.Fill(rows, sqltype.NullValue)
	return err
}

// copyArgument evaluates one argument for some rows, and makes its values their result.
func (c *branches) copyArgument(b *vector.Batch, arg int, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	v, err := c.args[arg].Eval(b, rows)
	if err == nil {
		copyRows(&c.result, v, rows)
		release(c.args[arg])
	}
	return err
}

// copyRows copies some rows to the same rows of another vector. Many rows may refer to the same bytes, so it copies all
// of from.Data at once if that is smaller than the values one by one.
func copyRows(to, from *vector.Vector, rows []int32) {
	words := from.Words
	for _, row := range rows {
		to.Words[row] = words[row]
	}
	if from.Tagged != sqltype.Plain {
		to.Tagged |= from.Tagged
		for _, row := range rows {
			to.Tags[row] = from.Tags[row]
		}
	}
	if !from.Textual && from.Tagged&sqltype.Special == 0 {
		return
	}
	refers := func(row int32) bool {
		return from.Tags[row] == sqltype.Special || from.Textual && from.Tags[row] == sqltype.Plain
	}
	size := 0
	for i := 0; i < len(rows) && size < len(from.Data); i++ {
		if refers(rows[i]) {
			size += int(uint32(words[rows[i]]))
		}
	}
	whole, offset := size >= len(from.Data), vector.Reference(len(to.Data), len(to.Data))
	if whole {
		to.Data = append(to.Data, from.Data...)
	}
	for _, row := range rows {
		switch {
		case !refers(row):
		case whole:
			to.Words[row] += offset
		default:
			to.SetAppended(row, append(to.Data, from.Bytes(words[row])...))
		}
	}
}
