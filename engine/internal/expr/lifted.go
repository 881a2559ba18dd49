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
	// rowWork is what a row counts for in an interrupt.Check, beside the bytes of its values.
	rowWork = 1 << 10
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
	finder               repeatFinder
	memory               budget.Reservation
}

func (c *lifted) Eval(b *vector.Batch, rows []int32) (*vector.Vector, error) {
	c.dropLongResult()
	result, err := c.evaluate(b, rows)
	if !c.mayBorrow() {
		release(c.evaluators...)
		for _, i := range c.varying {
			c.args[i] = sqltype.Value{}
		}
	}
	return result, err
}

// mayBorrow tells whether the result can refer to the bytes of an argument.
func (c *lifted) mayBorrow() bool { return c.textual && c.loop != nil }

// maxKept is the most memory that a result vector keeps for the next batch.
const maxKept = 4 * minCharged

func (c *lifted) dropLongResult() {
	c.memory.Release()
	if cap(c.result.Data) > maxKept {
		c.result, c.output = vector.Vector{}, nil
	}
}

// release frees the long results of evaluators once they have been read, so that
// a wide expression does not hold those of all its parts at once.
func release(evaluators ...Evaluator) {
	for _, evaluator := range evaluators {
		switch e := evaluator.(type) {
		case *lifted:
			if e.mayBorrow() {
				release(e.evaluators...)
			}
			e.dropLongResult()
		case *branches:
			e.dropLongResult()
		}
	}
}

func (c *lifted) evaluate(b *vector.Batch, rows []int32) (*vector.Vector, error) {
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
	// Finding repeats would cost as much as a loop on words.
	if c.isVolatile || c.loop != nil && (c.textual || !c.vectors[0].Textual) {
		return &c.result, c.computeAll(rows, tagged)
	}
	c.warned = false
	if err := c.computeAll(c.finder.split(c.vectors, c.varying, rows), tagged); err != nil {
		return nil, err
	}
	if c.warned { // Each row raises its own warning.
		return &c.result, c.computeAll(c.finder.repeats, tagged)
	}
	c.finder.fill(&c.result)
	return &c.result, nil
}

func (c *lifted) computeAll(rows []int32, tagged sqltype.Tag) error {
	if c.loop != nil {
		c.left = c.left[:0]
		if tagged&sqltype.Special != 0 || c.takesNulls && tagged != sqltype.Plain {
			rows = c.onlyPlain(rows)
		}
		if c.loop(c, rows); c.check.Err() != nil { // The loop gave up, and has not set all the results.
			return c.check.Err()
		}
		if len(c.left) > 1 { // A loop may leave a row twice.
			slices.Sort(c.left)
		}
		rows = slices.Compact(c.left)
	}
	for _, row := range rows {
		if err := c.computeRow(row); err != nil {
			return err
		}
	}
	return nil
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

// leaveLarge leaves the rows whose word has a magnitude past limit. It is apart from the loop
// that it guards, since both are faster without a branch.
func (c *lifted) leaveLarge(words []int64, rows []int32, limit int64, unsigned bool) {
	offset := uint64(limit) * uint64(bit(!unsigned))
	width, most := offset+uint64(limit), uint64(0)
	for _, row := range rows {
		most = max(most, uint64(words[row])+offset)
	}
	for i := 0; i < len(rows) && most > width; i++ {
		if uint64(words[rows[i]])+offset > width {
			c.leave(rows[i])
		}
	}
}

func (c *lifted) computeRow(row int32) error {
	work := rowWork
	for _, i := range c.varying {
		c.args[i] = c.vectors[i].Value(row)
	}
	for i := range c.args {
		work += len(c.args[i].Text)
	}
	c.scratch = c.scratch[:0]
	value, err := c.compute(&c.values)
	if c.check.Stopped(work + len(value.Text)) {
		return c.check.Err()
	}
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
