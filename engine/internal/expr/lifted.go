package expr

import (
	"fmt"
	"math"
	"slices"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// compute is a function that is written for one row. Its result need only last until its next call.
type compute = func(v *values) (sqltype.Value, error)

// loop is a faster form of a function, for rows whose arguments are all Plain. It reads c.vectors, sets
// c.result, and calls c.leave for a row that it cannot do, such as one that overflows.
type loop = func(c *lifted, rows []int32)

// maxText is MySQL's default max_allowed_packet, which bounds a function's result.
const maxText = 64 << 20

// MaxResult is the most bytes in the result of a function.
const MaxResult = maxText

// TooLong is the error for a function whose result would pass MaxResult.
func TooLong(function string) error {
	return fmt.Errorf("The result of %s is larger than max_allowed_packet (%d bytes)", function, maxText)
}

// tooLong is what a string function returns in place of a result past maxText.
var tooLong = sqltype.Value{Tag: sqltype.Special << 1}

const (
	// minCharged is the size from which a result vector counts against the memory budget.
	minCharged = 256 << 10
	// rowsBetweenChecks is how many rows are computed between two looks at the context.
	rowsBetweenChecks = 16
	memoBits          = 8
)

// lifted runs a function of one row over a batch.
type lifted struct {
	values
	callOptions
	name    string
	textual bool
	compute compute

	evaluators []Evaluator
	// vectors are the values of the arguments, and varying the places of those that are not constants.
	vectors []*vector.Vector
	varying []int
	result  vector.Vector
	// present has the rows without a NULL argument, plain those for the loop, and left those for compute.
	present, plain, left []int32
	// memo has, by a hash of its arguments, one more than a row of this batch that has been computed.
	memo     []int32
	memory   budget.Reservation
	computed uint
}

func (c *lifted) Eval(b *vector.Batch, rows []int32) (*vector.Vector, error) {
	if cap(c.result.Data) >= 4*minCharged {
		c.result, c.output = vector.Vector{}, nil
		c.memory.Release()
	}
	c.result.Reset(b.Size, c.textual)
	tagged := sqltype.Plain
	for i, arg := range c.evaluators {
		v, err := arg.Eval(b, rows)
		if err != nil {
			return nil, err
		}
		c.vectors[i], tagged = v, tagged|v.Tagged
		if !c.takesNulls && v.Tagged&sqltype.Missing != 0 {
			rows = c.withoutNulls(v, rows)
		}
		if len(rows) == 0 {
			return &c.result, nil
		}
	}
	if c.loop != nil {
		c.left = c.left[:0]
		if tagged&sqltype.Special != 0 || c.takesNulls && tagged != sqltype.Plain {
			rows = c.onlyPlain(rows)
		}
		c.loop(c, rows)
		rows = c.left
	}
	return &c.result, c.computeEach(rows)
}

// withoutNulls makes the result NULL where an argument is, and returns the other rows.
func (c *lifted) withoutNulls(arg *vector.Vector, rows []int32) []int32 {
	present, count := slices.Grow(c.present[:0], len(rows))[:len(rows)], 0
	from, to := arg.Tags, c.result.Tags
	for _, row := range rows {
		missing := from[row] & sqltype.Missing
		present[count], to[row] = row, missing
		count += int(missing ^ sqltype.Missing)
	}
	if count < len(rows) {
		c.result.Tagged |= sqltype.Missing
	}
	c.present = present
	return present[:count]
}

func (c *lifted) onlyPlain(rows []int32) []int32 {
	c.plain = c.plain[:0]
	for _, row := range rows {
		tags := sqltype.Plain
		for _, v := range c.vectors {
			tags |= v.Tags[row]
		}
		if tags == sqltype.Plain {
			c.plain = append(c.plain, row)
		} else {
			c.leave(row)
		}
	}
	return c.plain
}

// leave hands a row from a loop to the function of one row.
func (c *lifted) leave(row int32) { c.left = append(c.left, row) }

// computeEach calls the function for each row, unless a recent one had identical arguments.
func (c *lifted) computeEach(rows []int32) error {
	memoises := len(rows) > 1 && !c.isVolatile
	if memoises {
		c.memo = append(c.memo[:0], make([]int32, 1<<memoBits)...)
	}
	words, tags := c.result.Words, c.result.Tags
	for _, row := range rows {
		var slot uint64
		if memoises {
			for _, i := range c.varying {
				slot = (slot + uint64(c.vectors[i].Words[row])) * 0x9E3779B97F4A7C15
			}
			slot >>= 64 - memoBits
			if earlier := c.memo[slot] - 1; earlier >= 0 && c.identical(row, earlier) {
				words[row], tags[row] = words[earlier], tags[earlier]
				continue
			}
		}
		if err := c.computeRow(row); err != nil {
			return err
		}
		if memoises && !c.warned { // Each row raises its own warning.
			c.memo[slot] = row + 1
		}
	}
	return nil
}

func (c *lifted) identical(a, b int32) bool {
	for _, i := range c.varying {
		if v := c.vectors[i]; v.Words[a] != v.Words[b] || v.Tags[a] != v.Tags[b] {
			return false
		}
	}
	return true
}

func (c *lifted) computeRow(row int32) error {
	if c.computed++; c.computed%rowsBetweenChecks == 0 {
		if err := c.env.Context.Err(); err != nil {
			return err
		}
	}
	for _, i := range c.varying {
		c.args[i] = c.vectors[i].Value(row)
	}
	c.scratch, c.warned = c.scratch[:0], false
	value, err := c.compute(&c.values)
	if err != nil {
		return err
	}
	if len(c.result.Data)+len(value.Text) >= minCharged || value.Tag == tooLong.Tag {
		if err := c.makeRoom(value); err != nil {
			return err
		}
	}
	c.result.Set(row, value)
	return nil
}

func (c *lifted) makeRoom(value sqltype.Value) error {
	if value.Tag == tooLong.Tag || len(value.Text) > maxText && c.name != "" {
		return TooLong(c.name)
	}
	size := int64(len(c.result.Data)) + int64(len(value.Text))
	if size > math.MaxUint32 {
		return fmt.Errorf("the results of %s for a batch of rows pass 4 GiB: select shorter values", c.name)
	}
	return c.memory.Resize(c.env.Context, size)
}

// mapWords makes the loop of a function of one word. Change returns false to leave the row.
func mapWords(change func(word int64) (int64, bool)) loop {
	return func(c *lifted, rows []int32) {
		from, to := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			word, ok := change(from[row])
			to[row] = word
			if !ok {
				c.leave(row)
			}
		}
	}
}

// copyWords is the loop of a function that leaves Plain values as they are.
func copyWords(c *lifted, _ []int32) {
	copy(c.result.Words, c.vectors[0].Words)
	if c.textual {
		c.result.Borrow(c.vectors[0].Data)
	}
}

// Function returns a call of a function that is written for one row. Compute is given NULLs too, and
// must not keep the values. It may be called only once for rows with identical arguments.
func Function(name string, t sqltype.Type, compute func(args []sqltype.Value) (sqltype.Value, error), args ...*Expr) *Expr {
	return anyEnv.site(name, args...).takingNulls().unfolded(t, shared(func(v *values) (sqltype.Value, error) { return compute(v.args) }))
}
