package decoder

import (
	"cmp"
	"context"
	"slices"
)

// Sieve rules out logs. A transaction that a reader wants starts, or commits, in a log that it keeps. Those
// are two logs only for an XA transaction.
type Sieve struct {
	// ByStart and ByCommit tell which of the two it goes by. With both, it keeps at least one of them.
	ByStart, ByCommit bool
	Keeps             func(*Log) bool
}

// Reached returns, in order, logs in which each transaction that the window and the sieves leave either
// starts or commits. Read finds the other half. The slice is the caller's own.
func (l *Listing) Reached(ctx context.Context, sieves ...Sieve) ([]*Log, error) {
	s := &l.scope
	sieves = append(slices.Clip(sieves), Sieve{ByStart: true, Keeps: func(log *Log) bool { return !s.startsIn(log.index).Empty() }})
	if l.IsBoundedByTime() {
		sieves = append(sieves, Sieve{ByCommit: true, Keeps: func(log *Log) bool { return s.commits.Meets(log.Commits()) }})
	}
	if included := s.gtids.included(); included != nil {
		sieves = append(sieves, Sieve{ByStart: true, Keeps: func(log *Log) bool { return log.MayHoldGTID(included) }})
	}
	if l.IsBoundedByTime() || s.gtids.included() != nil {
		if err := l.Place(ctx); err != nil {
			return nil, err
		}
	}
	return sift(l.all, sieves), nil
}

// sift cannot just keep the logs that all sieves keep: an XA transaction can start in a log that only
// those by start keep, and commit in one that only those by commit keep. Either set will do, and so will
// that of any sieve by both, so it takes the smallest.
func sift(all []*Log, sieves []Sieve) []*Log {
	starts, commits := slices.Clone(all), slices.Clone(all)
	var choices [][]*Log
	for _, s := range sieves {
		drops := func(log *Log) bool { return !s.Keeps(log) }
		switch {
		case !s.ByCommit:
			starts = slices.DeleteFunc(starts, drops)
		case !s.ByStart:
			commits = slices.DeleteFunc(commits, drops)
		default:
			choices = append(choices, slices.DeleteFunc(slices.Clone(all), drops))
		}
	}
	if len(starts) == 0 || len(commits) == 0 {
		return nil
	}
	// No transaction commits before it starts.
	firstStart, lastCommit := starts[0].index, commits[len(commits)-1].index
	choices = append(choices, starts, commits)
	for i := range choices {
		choices[i] = slices.DeleteFunc(choices[i], func(log *Log) bool { return log.index < firstStart || log.index > lastCommit })
	}
	return slices.MinFunc(choices, func(a, b []*Log) int { return cmp.Compare(storedSize(a), storedSize(b)) })
}
