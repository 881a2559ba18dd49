package decoder

import (
	"context"
	"math"
	"slices"

	"github.com/binlogsql/binlogsql/internal/logfile"
)

// Portion is a share of a listing's transactions, for a reader that may stop before it has them all.
type Portion struct {
	// Listing shows only that share, and Logs are the Need.Logs for it.
	Listing *Listing
	Logs    []*Log
	// Bytes is about its size, and Commits bounds its commit times.
	Bytes   int64
	Commits Span
}

// split cuts logs into runs, in log order. The run at the end where the reader starts is one log, and
// each further run is about as large as all that are read before it.
func split(logs []*Log, backwards bool) (runs [][]*Log) {
	var read int64
	for rest := logs; len(rest) > 0; {
		count, size := 0, int64(0)
		for count < len(rest) && (count == 0 || size < read) {
			next := rest[count]
			if backwards {
				next = rest[len(rest)-1-count]
			}
			count, size = count+1, size+next.Bytes.Info().StoredSize
		}
		if read += size; backwards {
			runs, rest = slices.Insert(runs, 0, rest[len(rest)-count:]), rest[:len(rest)-count]
		} else {
			runs, rest = append(runs, rest[:count]), rest[count:]
		}
	}
	return runs
}

func (l *Listing) isWorthSplitting(logs []*Log) bool {
	return l.fixed == nil && len(logs) > 1 && storedSize(logs) > logfile.Negligible
}

// InLogOrder cuts the transactions that some logs may hold into portions, which follow each other in log
// order. It gives nil where all must be read at once.
//
// byTime tells that logs were left out for their times. One of those can still have the rows of an XA
// transaction that commits in any later log, so the later logs must be read before the rows at its place are known.
func (l *Listing) InLogOrder(logs []*Log, byTime, backwards bool) (portions []Portion) {
	if !l.isWorthSplitting(logs) {
		return nil
	}
	byTime = byTime || l.IsBoundedByTime()
	if startsAtFirstLog := logs[len(logs)-1].index == len(logs)-1; byTime && !backwards && !startsAtFirstLog {
		return nil
	}
	runs, before := split(logs, backwards), 0
	for i, run := range runs {
		share := wholeScope
		if i > 0 {
			share.from = offset{run[0].index, 0}
		}
		if i+1 < len(runs) {
			share.to = offset{runs[i+1][0].index, 0}
		}
		p := Portion{Listing: l.narrowed(share), Logs: run, Bytes: storedSize(run), Commits: FullSpan}
		if byTime && backwards {
			p.Logs = logs[before:]
		}
		portions, before = append(portions, p), before+len(run)
	}
	return portions
}

// InCommitOrder cuts the window into portions by commit time, the earliest first. Within one, the
// transactions are in log order. It gives nil where all must be read at once.
func (l *Listing) InCommitOrder(ctx context.Context, backwards bool) (portions []Portion, _ error) {
	// Under another kind of bound, a transaction of the window can commit in a log that the window does not reach.
	if s := l.scope; len(l.series) > 1 || s.from != wholeScope.from || s.to != wholeScope.to || s.gtids.included() != nil {
		return nil, nil
	}
	logs, err := l.Reached(ctx)
	if err != nil || !l.isWorthSplitting(logs) {
		return nil, err
	}
	if err := l.Place(ctx); err != nil {
		return nil, err
	}
	runs, share := split(logs, backwards), wholeScope
	for i, run := range runs {
		if share.commits.Max = math.MaxInt64; i+1 < len(runs) {
			// The next log's first commit is also the bound of this one, so it goes with this one.
			if share.commits.Max = runs[i+1][0].opening.first.CommitTime; share.commits.Max == 0 || share.commits.Empty() {
				continue
			}
		}
		p := Portion{Listing: l.narrowed(share), Bytes: storedSize(run), Commits: share.commits}
		if p.Logs, err = p.Listing.Reached(ctx); err != nil {
			return nil, err
		}
		portions, share.commits.Min = append(portions, p), share.commits.Max+1
	}
	return portions, nil
}
