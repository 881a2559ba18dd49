package replay

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// guard tells which transactions the target has already. To apply one of those to its own tables would
// take rows back to old values, with no error.
type guard struct {
	// ownsLogs: the target is writing the logs that are read.
	ownsLogs bool
	// executed has the target's GTIDs, and own those with its own UUID.
	executed, own event.GTIDSet
}

// readGuard must come before replay writes anything. Servers that were never told of each other give MariaDB's GTIDs to
// different transactions, so those tell nothing.
func readGuard(target *apply.Target) (g guard, _ error) {
	if target.IsMariaDB() {
		return g, nil
	}
	rows, err := target.Query("SELECT @@global.gtid_executed, @@server_uuid")
	if err != nil || rows[0][0] == "" {
		return g, err
	}
	g.executed, err = event.ParseGTIDText(rows[0][0])
	for _, r := range g.executed {
		if strings.HasPrefix(string(r.AppendPrefix(nil)), rows[0][1]) {
			g.own = append(g.own, r)
		}
	}
	return g, err
}

// keepOwn counts as the target's own only the GTIDs that it had issued before the checkpoint's first run. A restored
// server reuses the later numbers for replay's transactions, so they do not show that the logged ones were applied.
func (g *guard) keepOwn(c *checkpoint) {
	if c.reached == nil {
		c.executed = decoder.StoredGTIDs(g.own)
	}
	g.executed, g.own = g.executed.Minus(g.own).Union(event.GTIDSet(c.executed)), event.GTIDSet(c.executed)
}

func (g *guard) has(t *decoder.Transaction) bool {
	return g.ownsLogs || t.GTID.Number != 0 && g.executed.Holds(&t.GTID)
}

// admit decides on a transaction's change to a logged table or database. It is false for one that replay itself
// has made, where the target writes the logs.
func (r *run) admit(t *decoder.Transaction, logged schema.Name) (bool, error) {
	_, isRewritten := r.RewriteDB[logged.Schema]
	switch {
	case isRewritten || !r.guard.has(t):
		return true, nil
	case slices.Contains(slices.Collect(maps.Values(r.RewriteDB)), logged.Schema):
		return false, nil
	case r.guard.ownsLogs:
		return false, fmt.Errorf("these are the target's own logs, so this would write into %s, which it reads from: "+
			"give that another database with --rewrite-db, or leave it out with --where", spell(logged))
	case r.guard.own.Holds(&t.GTID):
		return false, fmt.Errorf("%s, which changes %s, is the target's own transaction, so this would apply it twice: "+
			"give another database with --rewrite-db, or if the target has been restored from a backup, reset its logs and GTIDs", t.GTID.Append(nil), spell(logged))
	}
	return false, fmt.Errorf("the target has executed %s, which changes %s, so this would apply it twice: "+
		"give the target's gtid_executed as --exclude-gtids, or another database with --rewrite-db", t.GTID.Append(nil), spell(logged))
}

func spell(name schema.Name) string {
	if name.Table == "" {
		return "the database " + name.Schema
	}
	return name.String()
}

func (r *run) findOwnLogs(ctx context.Context) (err error) {
	// The log may be rotated just after the first try.
	for tries := 2; tries > 0 && err == nil && !r.guard.ownsLogs; tries-- {
		if err = r.checkpoint.renewOwner(); err == nil {
			r.guard.ownsLogs, err = decoder.Relisting(func() (bool, error) { return r.sourceHasOwner(ctx) })
		}
	}
	for from, to := range r.RewriteDB {
		if _, isRead := r.RewriteDB[to]; isRead && r.guard.ownsLogs && err == nil {
			err = fmt.Errorf("these are the target's own logs, so --rewrite-db %s=%s would write into a database that it reads from", from, to)
		}
	}
	return err
}

// sourceHasOwner looks for the random text that has just been written to the target. No address or server id is as sure.
func (r *run) sourceHasOwner(ctx context.Context) (bool, error) {
	listing, err := r.logs.Source.List(ctx, r.logs.Progress)
	if err != nil {
		return false, err
	}
	if login := listing.Login(); login != nil {
		source, err := login.Connect(ctx)
		if err != nil {
			return false, err
		}
		defer source.Close()
		// Unlike a row, a lock can be seen by any account, and by no other server.
		if _, err := r.target.Lock(r.checkpoint.owner); err != nil {
			return false, err
		}
		holder, err := source.Value("SELECT IS_USED_LOCK(" + apply.LockName(r.checkpoint.owner) + ")")
		return holder != "", err
	}
	all := listing.All()
	// Damage does not matter here: it may lie past the window.
	snapshot, err := listing.WithoutWindow().Read(ctx, decoder.Need{Logs: all[len(all)-1:]})
	if snapshot == nil {
		return false, err
	}
	cursor, own := snapshot.NewCursor(decoder.Needs{}), schema.Name{Schema: apply.Database, Table: checkpointTable}
	defer cursor.Close()
	var change row.Change
	for _, c := range slices.Backward(snapshot.Chunks()) {
		if cursor.Reset(c); !cursor.AnyStreamOf(own, func() bool { return true }) {
			continue
		}
		for cursor.Reset(c); cursor.NextRows(); {
			if cursor.Stream.Name() != own {
				continue
			}
			if cursor.Changes(&change); bytes.Contains(change.Unread(), []byte(r.checkpoint.owner)) {
				return true, nil
			}
		}
	}
	return false, ctx.Err()
}
