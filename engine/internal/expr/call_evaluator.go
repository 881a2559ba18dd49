package expr

import (
	"fmt"
	"math"
	"slices"

	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// rowFunc computes a function's result for one row. The result need only stay valid until the next call.
type rowFunc = func(v *rowArgs) (sqltype.Value, error)

// fastLoop computes a function for many rows whose arguments are all Plain. It reads c.vectors and writes c.result. For
// a row that it cannot compute, such as one that overflows, it calls c.fallBack. If c.check says to stop, it may return
// with rows unwritten.
type fastLoop = func(c *callEvaluator, rows []int32)

// MaxResult is the most bytes in the result of a function. It is MySQL's default max_allowed_packet.
const MaxResult = 64 << 20

// TooLong is the error for a function whose result would pass MaxResult.
func TooLong(function string) error {
	return fmt.Errorf("The result of %s is larger than max_allowed_packet (%d bytes)", function, MaxResult)
}

// tooLong is what a row function returns instead of a result that is longer than MaxResult. Its tag is one that no real
// value has.
var tooLong = sqltype.Value{Tag: sqltype.Special << 1}

const (
	// minCharged is the size from which a result vector counts against the memory budget.
	minCharged = 256 << 10
	// rowWork is the work that one row adds to an interrupt.Check, apart from the bytes of its values.
	rowWork = 1 << 10
)

// callEvaluator runs a row function, and its fast loop if it has one, over a batch.
type callEvaluator struct {
	rowArgs
	callOptions
	name    string
	textual bool
	compute rowFunc

	evaluators []Evaluator
	// vectors has the value of each argument. varying has the indexes of the arguments that are not constants.
	vectors []*vector.Vector
	varying []int
	result  vector.Vector
	// present has the rows without a NULL argument. Of those, plain has the rows for the fast loop, and fallback has
	// the rows for the row function.
	present, plain, fallback []int32
	finder                   repeatFinder
	memory                   budget.Reservation
}

func (c *callEvaluator) Eval(b *vector.Batch, rows []int32) (*vector.Vector, error) {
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
func (c *callEvaluator) mayBorrow() bool { return c.textual && c.loop != nil }

// maxKept is the most memory that a result vector keeps for the next batch.
const maxKept = 4 * minCharged

func (c *callEvaluator) dropLongResult() {
	c.memory.Release()
	if cap(c.result.Data) > maxKept {
		c.result, c.output = vector.Vector{}, nil
	}
}

// release frees the long results of evaluators that have been read, so that an expression with many parts does not hold
// all their results at once.
func release(evaluators ...Evaluator) {
	for _, evaluator := range evaluators {
		switch e := evaluator.(type) {
		case *callEvaluator:
			if e.mayBorrow() {
				release(e.evaluators...)
			}
			e.dropLongResult()
		case *branches:
			e.dropLongResult()
		}
	}
}

func (c *callEvaluator) evaluate(b *vector.Batch, rows []int32) (*vector.Vector, error) {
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
	// A fast loop that does not read text, or that only slices it, costs no more than a search for repeated rows would.
	if c.isVolatile || c.loop != nil && (c.textual || !c.vectors[0].Textual) {
		return &c.result, c.computeAll(rows, tagged)
	}
	c.warned = false
	if err := c.computeAll(c.finder.split(c.vectors, c.varying, rows), tagged); err != nil {
		return nil, err
	}
	if c.warned { // Each row must raise its own warning, so the repeats are computed too.
		return &c.result, c.computeAll(c.finder.repeats, tagged)
	}
	c.finder.fill(&c.result)
	return &c.result, nil
}

// computeAll computes the result for some rows: with the fast loop where it can, and with the row function otherwise.
// tagged has the tags of all the arguments.
func (c *callEvaluator) computeAll(rows []int32, tagged sqltype.Tag) error {
	if c.loop != nil {
		c.fallback = c.fallback[:0]
		if tagged&sqltype.Special != 0 || c.takesNulls && tagged != sqltype.Plain {
			rows = c.onlyPlain(rows)
		}
		c.loop(c, rows)
		if err := c.check.Err(); err != nil { // The loop gave up, and has not set all the results.
			return err
		}
		if len(c.fallback) > 1 { // A loop may fall back twice for the same row.
			slices.Sort(c.fallback)
		}
		rows = slices.Compact(c.fallback)
	}
	for _, row := range rows {
		if err := c.computeRow(row); err != nil {
			return err
		}
	}
	return nil
}

// withoutNulls sets the result to NULL in the rows where an argument is NULL, and returns the other rows.
func (c *callEvaluator) withoutNulls(arg *vector.Vector, rows []int32) []int32 {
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

// onlyPlain returns the rows whose arguments are all Plain, and falls back for the others.
func (c *callEvaluator) onlyPlain(rows []int32) []int32 {
	c.plain = c.plain[:0]
	for _, row := range rows {
		tags := sqltype.Plain
		for _, v := range c.vectors {
			tags |= v.Tags[row]
		}
		if tags == sqltype.Plain {
			c.plain = append(c.plain, row)
		} else {
			c.fallBack(row)
		}
	}
	return c.plain
}

// fallBack hands a row from the fast loop to the row function.
func (c *callEvaluator) fallBack(row int32) { c.fallback = append(c.fallback, row) }

// fallBackIfLarge falls back for the rows whose word has a magnitude above limit. It is a separate pass from the loop
// that it guards, because each is faster without a branch. Adding limit to a signed word turns the test into one
// unsigned comparison.
func (c *callEvaluator) fallBackIfLarge(words []int64, rows []int32, limit int64, unsigned bool) {
	offset := uint64(limit) * uint64(bit(!unsigned))
	width, most := offset+uint64(limit), uint64(0)
	for _, row := range rows {
		most = max(most, uint64(words[row])+offset)
	}
	for i := 0; i < len(rows) && most > width; i++ {
		if uint64(words[rows[i]])+offset > width {
			c.fallBack(rows[i])
		}
	}
}

func (c *callEvaluator) computeRow(row int32) error {
	work := rowWork
	for _, i := range c.varying {
		c.args[i] = c.vectors[i].Value(row)
	}
	for i := range c.args {
		work += len(c.args[i].Text)
	}
	c.scratch = c.scratch[:0]
	value, err := c.compute(&c.rowArgs)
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

func (c *callEvaluator) makeRoom(value sqltype.Value) error {
	if value.Tag == tooLong.Tag || len(value.Text) > MaxResult && c.name != "" {
		return TooLong(c.name)
	}
	size := int64(len(c.result.Data)) + int64(len(value.Text))
	if size > math.MaxUint32 {
		return fmt.Errorf("the results of %s for a batch of rows pass 4 GiB: select shorter values", c.name)
	}
	return c.memory.Resize(c.env.Context, size)
}

// mapWords makes the fast loop of a function of one word. change returns false to fall back.
func mapWords(change func(word int64) (int64, bool)) fastLoop {
	return func(c *callEvaluator, rows []int32) {
		from, to := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			word, ok := change(from[row])
			to[row] = word
			if !ok {
				c.fallBack(row)
			}
		}
	}
}

// copyWords is the fast loop of a function that returns Plain values unchanged.
func copyWords(c *callEvaluator, _ []int32) {
	copy(c.result.Words, c.vectors[0].Words)
	if c.textual {
		c.result.Borrow(c.vectors[0].Data)
	}
}

// Function returns a call of a row function that another package supplies. compute is given NULL arguments too, and
// must not keep the values. It may be called only once for rows with identical arguments.
func Function(name string, t sqltype.Type, compute func(args []sqltype.Value) (sqltype.Value, error), args ...*Expr) *Expr {
	return anyEnv.site(name, args...).takingNulls().perRowUnfolded(t, stateless(func(v *rowArgs) (sqltype.Value, error) { return compute(v.args) }))
}
