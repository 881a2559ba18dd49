// Package interrupt lets a tight loop notice a cancelled context without asking it at every step.
package interrupt

import "context"

// interval is the number of bytes or steps between two looks at the context. They take a millisecond at most.
const interval = 1 << 14

// Check counts the work of one goroutine. Once it has failed, it stays so.
type Check struct {
	ctx  context.Context
	work int
	err  error
}

// On returns a Check of a context.
func On(ctx context.Context) Check { return Check{ctx: ctx} }

// Stopped adds work, in bytes or steps, and tells whether the loop should give up and return Err.
func (c *Check) Stopped(work int) bool {
	c.work += work
	return c.work >= interval && c.look()
}

// look is kept apart so that Stopped is small enough to be inlined.
//
//go:noinline
func (c *Check) look() bool {
	if c.err = c.ctx.Err(); c.err == nil {
		c.work = 0
	}
	return c.err != nil
}

// Err is the context's error if Stopped has been true, and otherwise nil.
func (c *Check) Err() error { return c.err }
