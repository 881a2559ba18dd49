package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/remote"
)

// On a server, the selected changes come newest first (record.go), and are reverted a wave at a time (wave.go): each
// row is locked and compared with the log (verdict.go), written (revert.go) and read back. Some waves make a batch,
// which is one transaction, and which also enters its changes in a ledger (ledger.go, batch.go).

// live is an undo on a server.
type live struct {
	*job
	server *apply.Target
	ledger *ledger
	// mappings has those of the definitions whose rows go as rows events, so that no trigger fires.
	mappings map[*row.Table]*apply.Mapping
	// dependsOnZone is true for a table with a generated column whose value may depend on the session's time zone.
	dependsOnZone map[*target]bool

	// rekeyed marks the keys that a later change has moved a row away from.
	rekeyed *marks
	// leftRows marks the rows that have a change which this run has not reverted.
	leftRows *marks

	origins origins
	// walker is put on each change in turn.
	walker  *walker
	builder row.Builder

	// batch has the changes since the last commit. The open transaction has dealt with batch[:next].
	batch  []*pending
	next   int
	memory budget.Reservation
	// began is when the transaction did. It is zero if none is open.
	began time.Time
	// orphanChecks are those that the transaction has yet to pass.
	orphanChecks []orphanCheck
	// waveSize follows the server's pace. waits tells that the next change's row was locked, and stalls counts the failures for locks since the last commit.
	waveSize, stalls int
	waits            bool
	// conflicts describes the rows that stop an undo of all or nothing.
	conflicts []string
	// counted is the result so far, and committed the part of it that has been committed.
	counted, committed Result
}

// Apply reverts the changes on a server. The result counts what has been committed, also after an error.
func Apply(ctx context.Context, logs feed.Logs, server apply.Options, options Options) (_ Result, err error) {
	l := &live{job: newJob(ctx, options), mappings: map[*row.Table]*apply.Mapping{}, dependsOnZone: map[*target]bool{}}
	defer l.close()
	defer l.memory.Release()
	l.isLive = true
	if l.Where, err = logs.Host.Condition(ctx, "changes", options.Where); err != nil {
		return Result{}, err
	}
	l.Where += " AND " + notOwnRepairs
	if l.server, err = apply.Open(ctx, server); err != nil {
		return Result{}, server.Explain(err)
	}
	defer l.server.Close()
	err = l.run(ctx, logs, l.revertAll)
	if remote.ErrorCode(err) != 0 || remote.Unreachable(err) {
		err = server.Explain(err)
	}
	return l.committed, err
}

func (l *live) revertAll(ctx context.Context) (err error) {
	if err := l.chooseWays(); err != nil {
		return err
	}
	l.rekeyed, l.leftRows = newMarks(ctx, l.share), newMarks(ctx, l.share)
	defer l.rekeyed.close()
	defer l.leftRows.close()
	if err := l.findRekeyed(ctx); err != nil {
		return err
	}
	if err := l.askGuards(); err != nil {
		return err
	}
	if l.ledger, err = openLedger(l.server); err != nil {
		return err
	}
	l.walker = l.newWalker(l.onward)
	l.walker.sql.Pieces = &l.walker.pieces
	defer l.walker.Close()
	if l.SkipConflicts {
		// That is the shortest wait that MySQL knows.
		if err := l.server.Exec("SET innodb_lock_wait_timeout = 1"); err != nil {
			return err
		}
	}
	// One transaction keeps no changes to do again, so after a deadlock it reads the logs again.
	for tries := 3; ; tries-- {
		if err = l.walkRecords(ctx); !errors.Is(err, errRolledBack) || tries == 1 {
			return err
		}
		l.batch, l.conflicts, l.counted = nil, nil, Result{}
	}
}

// chooseWays writes by SQL, unless that could fire a trigger.
func (l *live) chooseWays() error {
	for _, t := range slices.Concat(l.targets, l.cascaded.targets) {
		table, err := l.server.Table(t.name)
		if err != nil {
			return err
		}
		var kinds []row.Kind
		for kind := range t.does {
			kinds = append(kinds, kind)
		}
		trigger := table.Trigger(kinds...)
		if l.dependsOnZone[t] = table.DependsOnZone; trigger == "" || l.FireTriggers {
			continue
		}
		obstacle := "the rows that come from the base can be written only as SQL"
		for _, source := range t.sources {
			m, err := l.server.Map(source, t.name)
			if err != nil {
				obstacle = err.Error()
				break
			}
			if l.mappings[source.Known.Table], obstacle = m, m.WithoutEvents; obstacle != "" {
				break
			}
		}
		if obstacle != "" {
			return fmt.Errorf("%s, which SQL would fire, and rows events cannot be used: %s; drop it meanwhile, or pass --fire-triggers", trigger, obstacle)
		}
	}
	return nil
}

// askGuards asks the server what a script would.
func (l *live) askGuards() error {
	guards := l.guards()
	for _, t := range l.targets {
		guards = append(guards, l.zoneGuards(t)...)
	}
	statements := []string{"SET group_concat_max_len = 65536"}
	for _, c := range guards {
		statements = append(statements, "SET "+string(c))
	}
	err := l.server.Exec(strings.Join(append(statements, l.server.Settings()), ";"))
	if reason := stopReason(err); reason != "" {
		return errors.New(reason)
	}
	return err
}

// stopReason is the message of a check that has failed. It is empty for any other error.
func stopReason(err error) string {
	if remote.ErrorCode(err) != mysql.ER_WRONG_VALUE_FOR_VAR {
		return ""
	}
	_, reason, _ := strings.Cut(err.Error(), stopped)
	return cmp.Or(strings.TrimSuffix(reason, "'"), "one of undo's checks has failed")
}
