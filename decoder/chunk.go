package decoder

import (
	"slices"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// Chunk is a part of a file that a Cursor can read on its own.
type Chunk struct {
	File *File
	*chunk
	// step is the number of the series' definitions that come before it.
	step int
}

// Commits spans the commit times of the chunk's transactions.
func (c *Chunk) Commits() Span {
	if c.Uncommitted {
		return FullSpan // The commit may be in another chunk.
	}
	return c.chunk.Commits
}

// MayHoldGTID is false if no transaction with one of these GTIDs has events in the chunk. The set must be
// compacted, and hold no GTID twice.
func (c *Chunk) MayHoldGTID(set event.GTIDSet) bool {
	if c.Resume != nil && set.Holds(&c.Resume.Transaction.GTID) {
		return true
	}
	return c.mayHaveEndless() || slices.ContainsFunc(c.GTIDs, set.Meets)
}

// mayHaveEndless tells whether a transaction with no end may start in the chunk. Its GTID is not among the chunk's.
func (c *Chunk) mayHaveEndless() bool {
	return c.Uncommitted && (c.File.summary.damage != nil || slices.ContainsFunc(c.Outcomes, func(o outcome) bool { return o.Status == Incomplete }))
}

// Resumed is the start of the transaction that the chunk begins in, if it begins in one.
func (c *Chunk) Resumed() (start Place, found bool) {
	file, position, found := c.resumed()
	if !found {
		return Place{}, false
	}
	return Place{file.Name, position}, true
}

// resumed returns the start of the transaction that the chunk begins in.
func (c *Chunk) resumed() (file *File, position int64, found bool) {
	if c.Resume == nil {
		return nil, 0, false
	}
	t := &c.Resume.Transaction
	return c.File.earlier(t.Earlier), t.Position, true
}

// LacksPartitions tells what must be read to know all the partitions that there are at the chunk, of whichever table.
func (c *Chunk) LacksPartitions() *Shortfall {
	const why = "the partitions of tables without changes are listed too"
	short := c.File.LacksTables(why)
	if short == nil && !c.File.Series.Timeline().KnowsPartitions(c.step) {
		return c.File.stretch().search(why + ", and no nearer log or dump gives them all; a dump made nearer to " + c.File.Name + " would spare that")
	}
	return short
}
