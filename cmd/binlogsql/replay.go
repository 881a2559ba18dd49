package main

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

func init() {
	register(command{
		name: "replay", rank: 37,
		summary:   "Apply changes and their DDL to a server, by partition",
		arguments: "--target mysql://user@host:port [--where CONDITION] [--follow] SOURCE...",
		about: `Applies the changes and their DDL to another server, in lanes by table and
partition. No trigger fires. It keeps its place on the target, so run it again
to go on: nothing is lost or doubled, even after a crash. A missing row or a
duplicate key stops it. CONDITION is any SQL expression over the table changes.`,
		examples: []string{
			`binlogsql replay --target mysql://admin@spare:3306 --from binlog.000007:157 \`,
			`  --to '2026-03-05 14:00' /backup/logs`,
			`binlogsql replay --target mysql://admin@copy:3306 --where "schema_name = 'shop'" \`,
			`  --rewrite-db shop=shop_copy --follow mysql://reader@db1:3306`,
		},
		declare: func(flags *pflag.FlagSet) action {
			var r replayCommand
			o := &r.options
			declareTarget(flags, &o.Target, "apply the changes to the server at this `ADDRESS`")
			flags.StringVar(&o.Where, "where", "", "apply only the changes that meet this `CONDITION`, and their DDL")
			flags.IntVar(&o.Lanes, "lanes", 4, "write in up to `N` sessions; 1 keeps each transaction whole")
			flags.StringArrayVar(&r.rewrites, "rewrite-db", nil, "give a database another name, as `FROM=TO`; may be repeated")
			flags.BoolVar(&o.Follow, "follow", false, "go on applying transactions as they commit")
			flags.StringVar(&o.Checkpoint, "checkpoint", "", "keep the place on the target under this `NAME`")
			flags.StringVar(&o.SessionZone, "session-zone", "", "have generated columns computed at this `OFFSET`, such as +09:00 (default: UTC)")
			r.logs.declare(flags)
			return r.run
		},
	})
}

func declareTarget(flags *pflag.FlagSet, target *engine.Target, usage string) {
	flags.StringVar(&target.Address, "target", "", usage)
	flags.StringVar(&target.Remote.DefaultsFile, "target-defaults-file", "", "log in to the target by this option `FILE` alone, rather than as to a source")
}

type replayCommand struct {
	options  engine.ReplayOptions
	rewrites []string
	logs     logFlags
}

func (r *replayCommand) run(ctx context.Context, con *console.Console, sources []string) error {
	o := &r.options
	switch {
	case o.Target.Address == "":
		return usagef("name the server to write to with --target")
	case o.Lanes < 1:
		return usagef("--lanes must be at least 1")
	case o.Follow && slices.Contains(sources, "-"):
		return usagef("standard input is read only once: with --follow name files or a server")
	}
	o.RewriteDB, o.Warn = map[string]string{}, func(message string) { con.Warn(message) }
	for _, rewrite := range r.rewrites {
		from, to, found := strings.Cut(rewrite, "=")
		if !found || o.RewriteDB[from] != "" {
			return usagef("--rewrite-db takes FROM=TO, once for each database")
		}
		o.RewriteDB[from] = to
	}
	logs, err := r.logs.open(ctx, con, sources)
	if err != nil {
		return err
	}
	defer logs.Close()
	done := func() {}
	if !o.Follow {
		done = con.Working()
	}
	result, err := logs.Replay(ctx, *o)
	if done(); result.Reached != "" {
		con.Notef("changes applied: %d; statements applied: %d; the target has all up to %s", result.Changes, result.Statements, result.Reached)
	}
	if o.Follow && errors.Is(err, errInterrupted) {
		return nil
	}
	return err
}
