package decoder

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/internal/fault"
)

// knownLog is what a process has learned of one log. It lasts from listing to listing.
type knownLog struct {
	identity string
	// lastListed is the serial of the latest listing that had the log. Logs.mu guards it.
	lastListed int64
	// turn is held to make a summary, so that two queries do not both read the log.
	turn    chan struct{}
	summary atomic.Pointer[summary]
	opening atomic.Pointer[opening]
}

func (v *inventory) summaryOf(log *Log) *summary {
	v.mu.Lock()
	defer v.mu.Unlock()
	return log.summary
}

// mostFetched is the most logs that a first pass takes from a server at once, each on a connection of its own.
const mostFetched = 4

// summarise gives a summary to each of the logs that has none. The reason is for Options.LongRead.
func (v *inventory) summarise(ctx context.Context, logs []*Log, reason string) error {
	logs = slices.DeleteFunc(slices.Clone(logs), func(log *Log) bool { return v.summaryOf(log) != nil })
	if len(logs) == 0 {
		return nil
	}
	owner := v.owner
	owner.load(v.all, logs)
	defer owner.countSummaries()
	unread := slices.DeleteFunc(slices.Clone(logs), func(log *Log) bool { return log.known.summary.Load().isOf(log) })
	if len(unread) > 0 {
		defer v.explainIfLong(unread, reason)()
		// What was finished is kept even if the rest is not.
		defer owner.storing.Go(func() {
			defer fault.Catch(new(error)) // The cache can do without them.
			owner.store(v.all, unread)
		})
	}
	s := owner.newSummariser(&meter{report: v.progress, total: storedSize(unread)})
	defer s.close()
	made, errs := make([]*summary, len(logs)), make([]error, len(logs))
	var failed atomic.Bool
	atOnce := owner.threads
	if slices.ContainsFunc(unread, func(log *Log) bool { return log.series.OnServer }) {
		atOnce = min(atOnce, mostFetched)
	}
	each(len(logs), atOnce, func(i int) {
		if failed.Load() {
			return
		}
		var carried *tail
		if known := logs[i].known.summary.Load(); known != nil {
			carried = known.carried
		}
		if made[i], errs[i] = s.renew(ctx, logs[i], v.serial, carried); errs[i] != nil {
			failed.Store(true)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	for i, log := range logs {
		// A relay log can take up the transaction that the one before it left open.
		// That is rare, so it is read again once that is known.
		if carried := v.carriedInto(log, made[i]); carried != made[i].carried {
			if made[i], errs[i] = s.renew(ctx, log, v.serial, carried); errs[i] != nil {
				return errs[i]
			}
		}
		v.mu.Lock()
		log.summary = cmp.Or(log.summary, made[i])
		v.mu.Unlock()
	}
	return nil
}

// carriedInto is the open transaction that a log with this summary takes up.
func (v *inventory) carriedInto(log *Log, own *summary) *tail {
	if !log.follows(own.Head) {
		return nil
	}
	if previous := v.summaryOf(log.previous); previous != nil && previous.Head.Relay && previous.damage == nil {
		return previous.Tail
	}
	return nil
}

// isOf tells whether a summary, which may be nil, is certainly of a log as it was listed.
func (s *summary) isOf(log *Log) bool {
	return s != nil && s.stamp != "" && s.stamp == log.Bytes.Info().Stamp
}

// renew brings what is known of a log up to a listing.
func (s *summariser) renew(ctx context.Context, log *Log, listing int64, carried *tail) (*summary, error) {
	known := log.known
	select {
	case known.turn <- struct{}{}:
		defer func() { <-known.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	old := known.summary.Load()
	if old != nil && old.carried != carried {
		old = nil
	}
	// Where another query has since read more of the log, that will do for this one too.
	if old.isOf(log) || old != nil && old.listing >= listing {
		return old, nil
	}
	made, err := s.summaryOf(ctx, log.Bytes, old, carried)
	if err != nil {
		return nil, log.readError(err)
	}
	made.listing = listing
	known.summary.Store(made)
	return made, nil
}
