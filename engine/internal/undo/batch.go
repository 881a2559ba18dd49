package undo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/remote"
)

const (
	// batchTime is how long a transaction takes on new rows, with Options.SkipConflicts. waveTime is about the longest that a wave then adds.
	batchTime, waveTime = 100 * time.Millisecond, 50 * time.Millisecond
	mostWaveSize        = 128
	// mostStalls is how often one row is waited for, a second each time.
	mostStalls = 50
	// pendingBytes is the memory that a change takes beside its row.
	pendingBytes = 600
)

var errRolledBack = errors.New("the target has rolled back the transaction, and nothing was changed: run undo again, or pass --skip-conflicts to have it commit in short batches")

// pending is a change in the batch.
type pending struct {
	record
	// wasUndone and undoneColumns are what the ledger has.
	wasUndone     bool
	undoneColumns []string
	// barred, if set, is why the change is left without another try.
	barred string
	attempt
}

// attempt is what the open transaction has made of a change.
type attempt struct {
	verdict verdict
	// isFinal tells that no later undo need look at the change again.
	isFinal bool
	// kept are the columns that need no reverting, or must not have it. now has the values of the counters, by column.
	kept []int
	now  map[int]string
	// left describes the rows that it has left: the change's own, or those that its delete had cascaded to. repaired counts the others of those.
	left     []string
	repaired int64
}

type verdict uint8

const (
	undecided verdict = iota
	restored
	// unchanged is a row that was as it should be.
	unchanged
	left
)

// orphanCheck is one that a change's statement has put off.
type orphanCheck struct {
	check
	change *pending
	// description is the change's.
	description string
}

func (l *live) walkRecords(ctx context.Context) error {
	chunks := l.newestFirst(func(c *decoder.Chunk) bool { return l.parts[c] != nil })
	err := walkChunks(ctx, l.job, l.onward, chunks, l.emitRecords, func(_ *decoder.Chunk, b *block) error {
		defer blocks.Put(b)
		for records := b.data; len(records) > 0; {
			first := len(l.batch)
			for len(records) > 0 && len(l.batch) < first+mostWaveSize {
				p := new(pending)
				p.record, records = l.cutRecord(records)
				l.batch = append(l.batch, p)
			}
			if err := l.ledger.lookUp(l.batch[first:]); err != nil {
				return err
			}
			if err := l.work(ctx, false); err != nil {
				return err
			}
		}
		// The next changes may be long in coming.
		return l.recovering(l.settle(false))
	})
	if err != nil {
		return err
	}
	return l.work(ctx, true)
}

// work reverts the batch's changes: all of them if they are the last, and otherwise as long as it can see past a wave.
func (l *live) work(ctx context.Context, isLast bool) error {
	for waiting := len(l.batch) - l.next; waiting > mostWaveSize || isLast && (waiting > 0 || !l.began.IsZero()); waiting = len(l.batch) - l.next {
		var err error
		if waiting > 0 {
			err = l.runWave()
		}
		ends := isLast && l.next == len(l.batch)
		if err == nil && (ends || l.waits || l.stalls > 0 || l.isDue()) {
			err = l.settle(ends)
		}
		if err = l.recovering(err); err != nil {
			return err
		}
	}
	size := pendingBytes * int64(len(l.batch)+len(l.orphanChecks))
	if len(l.batch) > 0 {
		size += int64(len(l.batch) * len(l.batch[len(l.batch)-1].row))
	}
	return l.memory.Resize(ctx, size)
}

func (l *live) isDue() bool { return !l.began.IsZero() && time.Since(l.began) > batchTime }

// begin sets a savepoint, which shows later whether an error has rolled back the whole transaction.
func (l *live) begin() error {
	if !l.began.IsZero() {
		return nil
	}
	l.began = time.Now()
	if err := l.server.Begin(); err != nil {
		return err
	}
	return l.server.Exec("SAVEPOINT began")
}

func (l *live) isAlive() bool {
	return l.server.Exec("RELEASE SAVEPOINT began; SAVEPOINT began") == nil
}

// recovering begins the batch again after a deadlock, or a wait for a lock that was too long.
func (l *live) recovering(err error) error {
	if !apply.IsLockFailure(err) && !errors.Is(err, errRolledBack) {
		return err
	}
	// The row that was waited for is then the first, so that no other is held meanwhile.
	if l.stalls, l.waveSize = l.stalls+1, 1; l.stalls > mostStalls && l.next == 0 && len(l.batch) > 0 {
		l.batch[0].barred = "another transaction keeps a lock that it needs"
	} else if l.stalls > 2*mostStalls {
		return err
	}
	if failure := l.rollBack(); failure != nil || l.SkipConflicts {
		return failure
	}
	return fmt.Errorf("%w\n%w", err, errRolledBack)
}

func (l *live) rollBack() error {
	for _, p := range l.batch {
		p.attempt = attempt{}
	}
	l.next, l.began, l.orphanChecks = 0, time.Time{}, nil
	return l.server.Exec("ROLLBACK")
}

// settle commits what has been done if it may, and otherwise at least counts it if it need not be kept. ends tells that no change is to come.
func (l *live) settle(ends bool) error {
	if l.began.IsZero() {
		return nil
	}
	isWhole := ends || l.SkipConflicts && l.isAtBoundary()
	orphans, err := l.findOrphans(isWhole)
	switch {
	case err != nil:
		return err
	case l.SkipConflicts && len(orphans) > 0:
		return l.rollBack()
	case l.SkipConflicts && len(l.orphanChecks) > 0:
		return nil
	}
	done := l.batch[:l.next]
	if err := l.ledger.enter(done, l.listedColumns()); err != nil {
		return err
	}
	if !l.SkipConflicts {
		for _, p := range done {
			l.conflicts = append(l.conflicts, p.left...)
		}
		if l.conflicts = append(l.conflicts, orphans...); len(l.conflicts) >= mostListed || ends && len(l.conflicts) > 0 {
			l.conflicts = l.conflicts[:min(len(l.conflicts), mostListed)]
			slices.Reverse(l.conflicts)
			return errors.Join(&ConflictError{int64(len(l.conflicts)), l.conflicts}, l.rollBack())
		}
	}
	commits := l.SkipConflicts || ends
	if commits {
		if err := l.server.Exec("COMMIT"); remote.Unreachable(err) {
			return fmt.Errorf("%w\nthe last commit may or may not have been made: the same command finds out", err)
		} else if err != nil {
			return err
		}
	}
	l.count(done)
	if l.batch, l.next, l.stalls = slices.Delete(l.batch, 0, l.next), 0, 0; commits {
		l.began, l.committed = time.Time{}, l.counted
	}
	return nil
}

func (l *live) listedColumns() []string {
	if len(l.Columns) == 0 {
		return nil
	}
	return slices.Concat(l.Columns, l.Delta)
}

func (l *live) count(done []*pending) {
	for _, p := range done {
		if l.counted.Reverted += p.repaired; p.verdict == restored {
			l.counted.Reverted++
		} else if p.verdict == unchanged {
			l.counted.Unchanged++
		}
		l.counted.Skipped += int64(len(p.left))
		for i := 0; i < len(p.left) && l.SkipConflicts && l.Left != nil; i++ {
			l.Left(p.left[i])
		}
	}
}

// isAtBoundary tells that the changes so far are whole source transactions, at whose start the foreign keys held.
func (l *live) isAtBoundary() bool {
	return l.next > 0 && l.next < len(l.batch) && l.endsTransaction(l.next)
}

func (l *live) endsTransaction(next int) bool {
	a, b := l.batch[next-1], l.batch[next]
	return (a.transaction != b.transaction || a.chunk.File != b.chunk.File) && !l.flags.Has(row.NoForeignKeyChecks)
}

// findOrphans runs the checks that were put off, and drops those that pass. Unless isWhole, a later change may yet mend
// one that fails. Otherwise its change is barred, and described.
func (l *live) findOrphans(isWhole bool) (orphans []string, _ error) {
	for len(l.orphanChecks) > 0 {
		var checks packet
		for _, c := range l.orphanChecks[:min(len(l.orphanChecks), mostWaveSize)] {
			checks.add("SET " + string(c.check) + ", sql_safe_updates = 0")
		}
		results, err := l.send(&checks)
		l.orphanChecks = l.orphanChecks[len(results):]
		switch reason := stopReason(err); {
		case err == nil:
		case reason == "":
			return nil, err
		case !isWhole:
			return nil, nil
		default:
			failed := l.orphanChecks[0]
			failed.change.barred, orphans, l.orphanChecks = reason, append(orphans, failed.description+": "+reason), l.orphanChecks[1:]
		}
	}
	return orphans, nil
}
