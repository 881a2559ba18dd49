package decoder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/binlogsql/binlogsql/internal/logfile"
)

// Need is what a reader wants of a Listing.
type Need struct {
	// Logs are those that may hold the transactions that it wants, in order.
	Logs []*Log
	// Reason says why all of those are read, and what would spare some. It follows the word "because", and may be empty.
	Reason string
	// Lacks, if set, tells what more must be read before a snapshot will do. It gives nil once nothing must.
	Lacks func(*Snapshot) *Shortfall
}

// Read returns a snapshot of the logs that are needed, and of as few others as it takes: those with the
// other half of an XA transaction, and those that Need.Lacks asks for. It summarises what is new.
//
// Which logs it takes depends only on the need, never on which summaries are at hand, so a query gives the
// same answer with an empty cache as with a full one. Where the window reaches damage, it returns the
// snapshot with the error.
func (l *Listing) Read(ctx context.Context, need Need) (*Snapshot, error) {
	c := choice{inventory: l.inventory, taken: make([]bool, len(l.all))}
	if l.fixed != nil {
		return c.widenUntilEnough(ctx, l.fixed, need.Lacks)
	}
	c.take(need.Logs)
	if err := c.takeRelaySeries(ctx); err != nil {
		return nil, err
	}
	reason := need.Reason
	if len(need.Logs) == 1 {
		reason = "" // No query reads less.
	}
	for {
		c.takeRestIfNegligible()
		h, err := l.historyOf(ctx, c.logs(), reason)
		if err != nil {
			return nil, err
		}
		s := h.view(l.scope)
		if err := s.damage(); err != nil || s.HasAllLogs() {
			return s, err
		}
		short := h.lacksXA(need.Logs, &l.scope)
		if short == nil && need.Lacks != nil {
			short = need.Lacks(s)
		}
		if err := context.Cause(ctx); err != nil {
			return nil, err
		}
		if short == nil {
			return s, nil
		}
		c.widen(short)
		reason = short.reason
	}
}

// choice is the logs that one Read has decided on so far.
type choice struct {
	*inventory
	taken []bool
	// searched is the size of those that were added in search of something.
	searched int64
}

// widenUntilEnough gives the transactions of a snapshot, with as many more logs around them as lacks asks for.
func (c *choice) widenUntilEnough(ctx context.Context, fixed *Snapshot, lacks func(*Snapshot) *Shortfall) (*Snapshot, error) {
	for _, f := range fixed.files {
		c.taken[f.log.index] = true
	}
	s := fixed
	for lacks != nil && !s.HasAllLogs() {
		short := lacks(s)
		if short == nil {
			break
		}
		c.widen(short)
		h, err := c.historyOf(ctx, c.logs(), short.reason)
		if err != nil {
			return nil, err
		}
		s = fixed.within(h)
	}
	return s, context.Cause(ctx)
}

func (c *choice) take(logs []*Log) {
	for _, log := range logs {
		c.taken[log.index] = true
	}
}

func (c *choice) logs() []*Log {
	return slices.DeleteFunc(slices.Clone(c.all), func(log *Log) bool { return !c.taken[log.index] })
}

// takeRelaySeries takes all of a series of relay logs or none, since a transaction can run through several.
func (c *choice) takeRelaySeries(ctx context.Context) error {
	isTaken := func(log *Log) bool { return c.taken[log.index] }
	for _, s := range c.series {
		first := slices.IndexFunc(s.logs, isTaken)
		if first < 0 || !slices.ContainsFunc(s.logs, func(log *Log) bool { return !isTaken(log) }) {
			continue
		}
		o, err := c.openingOf(ctx, s.logs[first])
		if err != nil {
			return err
		}
		if o.head.Relay {
			c.take(s.logs)
		}
	}
	return nil
}

func (c *choice) takeRestIfNegligible() {
	if storedSize(c.all)-storedSize(c.logs()) <= logfile.Negligible {
		c.take(c.all)
	}
}

// widen takes the next logs of a search: one, or a negligible amount, at first, and then up to as much again as all searches have
// taken so far. So a search reads at most about twice what it must, in few rounds.
func (c *choice) widen(short *Shortfall) {
	enough, tookOne := max(2*c.searched, logfile.Negligible), false
	for _, log := range short.candidates {
		if c.taken[log.index] {
			continue
		}
		size := log.Bytes.Info().StoredSize
		if !short.needsAll && tookOne && c.searched+size > enough {
			return
		}
		c.taken[log.index], c.searched, tookOne = true, c.searched+size, true
	}
}

// readError adds the log's name to a failure to get at its bytes.
func (l *Log) readError(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s can no longer be read; run the query again: %w", l.Name, err)
	}
	return fmt.Errorf("%s: %w", l.Name, err)
}
