package main

import (
	"context"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

func init() {
	register(command{
		name: "restore", rank: 35,
		summary:   "Print a script that makes a table as it was",
		arguments: "TABLE --as-of BOUND [--partition P] [--where CONDITION] [--into NAME] SOURCE...",
		about: `Prints the CREATE TABLE and the rows that database.table had at BOUND, and runs
nothing. The rows start from the table's CREATE TABLE in the logs, from a dump
given as --base, or from the server that is the SOURCE. The script fails rather
than write to a table that exists.`,
		examples: []string{
			`binlogsql restore shop.orders --as-of -20m --into orders_then mysql://reader@db1:3306`,
			`binlogsql restore shop.orders --as-of '2026-03-05 14:00' --partition p0302 \`,
			`  --into orders_p0302 --base nightly.sql.gz logs/ > restore.sql`,
		},
		declare: func(flags *pflag.FlagSet) action {
			var r restoreCommand
			flags.StringVar(&r.options.AsOf, "as-of", "", "take the rows after every transaction before this `BOUND`")
			flags.StringArrayVar(&r.options.Partitions, "partition", nil, "take only the rows of this `PARTITION`; may be repeated")
			flags.StringVar(&r.options.Where, "where", "", "take only the rows that meet this `CONDITION`")
			flags.StringVar(&r.options.Into, "into", "", "give the new table this `NAME`, perhaps in another database")
			r.logs.declare(flags)
			return r.run
		},
	})
}

type restoreCommand struct {
	options engine.RestoreOptions
	logs    logFlags
}

func (r *restoreCommand) run(ctx context.Context, con *console.Console, arguments []string) error {
	switch {
	case len(arguments) < 2:
		return usagef("name a table, as database.table, and then a SOURCE")
	case r.options.AsOf == "":
		return usagef("say when with --as-of: a commit time, an age such as -20m, now, FILE:POSITION or a GTID")
	case r.logs.options.From+r.logs.options.To+r.logs.options.IncludeGTIDs+r.logs.options.ExcludeGTIDs != "":
		return usagef("restore takes every transaction before --as-of: leave out --from, --to, --include-gtids and --exclude-gtids")
	}
	r.options.Partitions = strings.FieldsFunc(strings.Join(r.options.Partitions, ","), func(c rune) bool { return c == ',' })
	logs, err := r.logs.open(ctx, con, arguments[1:])
	if err != nil {
		return err
	}
	defer logs.Close()
	defer con.Working()()
	r.options.Table, r.options.Warn = arguments[0], con.Warn
	_, err = logs.Restore(ctx, scriptWriter(con), r.options)
	return err
}
