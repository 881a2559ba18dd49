package main

import (
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/output"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/script"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/shell"
)

func init() {
	register(command{
		name: "query", rank: 10,
		summary:   "Run SQL over the logs, or open a shell on them",
		arguments: "[-e SQL] [--format FORMAT] [--follow [--checkpoint FILE]] SOURCE...",
		about: `Runs SQL over the logs. Without -e it opens a shell on a terminal, and
otherwise reads SQL from standard input. Statements end with ; or, for one
column to a line, \G. The first that fails ends the run.`,
		examples: []string{
			`binlogsql query /var/lib/mysql`,
			`binlogsql query -e 'SELECT * FROM partition_stats' binlog.000042`,
			`binlogsql query -e 'SELECT type, row_after FROM changes' --format jsonl \`,
			`  --from '2026-03-01 09:00' mysql://reader@db1:3306`,
			`binlogsql query --follow -e 'SELECT * FROM shop.orders' /var/lib/mysql`,
			`binlogsql query --attach payments.csv logs/ < reconcile.sql`,
		},
		declare: func(flags *pflag.FlagSet) action {
			var q queryCommand
			flags.StringArrayVarP(&q.sql, "execute", "e", nil, "run this `SQL` and exit; may be repeated")
			flags.Var(&q.format, "format", "`FORMAT` of results: "+strings.Join(output.Formats(), ", ")+" (default: table on a terminal, else tsv)")
			_ = flags.SetAnnotation("format", choicesKey, output.Formats())
			flags.BoolVar(&q.follow, "follow", false, "keep printing the query's rows as they commit")
			flags.StringVar(&q.checkpoint, "checkpoint", "", "with --follow, keep the place in this `FILE`, and go on from it")
			q.logs.declare(flags)
			return q.run
		},
	})
}

type queryCommand struct {
	sql        []string
	format     output.Format
	follow     bool
	checkpoint string
	logs       logFlags
}

func (q *queryCommand) run(ctx context.Context, con *console.Console, sources []string) error {
	if slices.ContainsFunc(sources, isSQL) {
		return usagef("the SQL goes after -e, as in: binlogsql query -e 'SELECT * FROM changes' SOURCE")
	}
	if q.follow {
		return q.runFollowing(ctx, con, sources)
	}
	if q.checkpoint != "" {
		return usagef("--checkpoint goes with --follow")
	}
	if q.sql == nil && slices.Contains(sources, "-") {
		return usagef("standard input cannot hold both a log and SQL: give the SQL with -e")
	}
	logs, err := q.logs.open(ctx, con, sources)
	if err != nil {
		return err
	}
	defer logs.Close()
	runner := script.Runner{Session: logs.Session(), Console: con, Format: q.format}
	defer runner.Session.Close()

	if q.sql == nil && console.IsTerminal(os.Stdin) {
		if con.Width() > 0 {
			return shell.Run(ctx, runner)
		}
		con.Notef("Reading SQL from the terminal; Ctrl-D ends it.")
	}
	if q.sql == nil {
		return runner.RunAll(ctx, os.Stdin)
	}
	for _, sql := range q.sql {
		if err := runner.RunAll(ctx, strings.NewReader(sql)); err != nil {
			return err
		}
	}
	return nil
}

// isSQL tells a statement that stands where a source belongs.
func isSQL(argument string) bool {
	words := strings.Fields(strings.ToUpper(argument))
	if len(words) < 2 || !slices.Contains([]string{"SELECT", "WITH", "SHOW", "DESCRIBE", "EXPLAIN"}, words[0]) {
		return false
	}
	_, err := os.Stat(argument)
	return err != nil
}
