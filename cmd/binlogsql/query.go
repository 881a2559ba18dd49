package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/output"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/script"
	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/shell"
	"github.com/binlogsql/binlogsql/internal/split"
)

func init() {
	register(command{
		name: "query", rank: 10,
		summary:   "Run SQL over the logs, or open a shell on them",
		arguments: "[-e SQL] [--format FORMAT] [-N] [--raw] [--out FILE | --follow [--checkpoint FILE]] SOURCE...",
		about: `Runs SQL over the logs. Without -e it opens a shell on a terminal, and
otherwise reads SQL from standard input. Statements end with ; or, for one
column to a line, \G. The first that fails ends the run. The mysql client's
commands work too, such as use and source: -e help lists them.`,
		examples: []string{
			`binlogsql query /var/lib/mysql`,
			`binlogsql query -e 'SELECT * FROM partition_stats' binlog.000042`,
			`binlogsql query -e 'SELECT type, row_after FROM changes' --format jsonl \`,
			`  --from '2026-03-01 09:00' mysql://reader@db1:3306`,
			`binlogsql query --follow -e 'SELECT * FROM shop.orders' /var/lib/mysql`,
			`binlogsql query --attach payments.csv logs/ < reconcile.sql`,
			`binlogsql query -e 'SELECT * FROM shop.orders' --out orders.csv /var/lib/mysql`,
		},
		declare: func(flags *pflag.FlagSet) action {
			q := queryCommand{flags: flags}
			flags.StringArrayVarP(&q.sql, "execute", "e", nil, "run this `SQL` and exit; may be repeated")
			flags.Var(&q.format, "format", "`FORMAT` of results: "+strings.Join(output.Formats(), ", ")+" (default: table on a terminal, else tsv)")
			_ = flags.SetAnnotation("format", choicesKey, output.Formats())
			flags.BoolVarP(&q.style.SkipColumnNames, "skip-column-names", "N", false, "leave out the names of columns")
			flags.BoolVarP(&q.style.Raw, "raw", "r", false, "in tsv, do not escape tabs, line breaks and backslashes")
			flags.StringVar(&q.out, "out", "", "write the result to this `FILE`, in the format of its extension: "+fileExtensions())
			flags.BoolVar(&q.follow, "follow", false, "keep printing the query's rows as they commit")
			flags.StringVar(&q.checkpoint, "checkpoint", "", "with --follow, keep the place in this `FILE`, and go on from it")
			q.logs.declareInit(flags)
			q.logs.declare(flags)
			return q.run
		},
	})
}

type queryCommand struct {
	sql        []string
	format     output.Format
	style      output.Style
	out        string
	follow     bool
	checkpoint string
	logs       logFlags
	flags      *pflag.FlagSet
}

func (q *queryCommand) run(ctx context.Context, con *console.Console, sources []string) error {
	if slices.ContainsFunc(sources, isSQL) {
		return usagef("the SQL goes after -e, as in: binlogsql query -e 'SELECT * FROM changes' SOURCE")
	}
	if err := q.settleFormat(); err != nil {
		return err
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
	if q.out != "" {
		return q.runIntoFile(ctx, con, sources)
	}
	logs, err := q.logs.open(ctx, con, sources)
	if err != nil {
		return err
	}
	defer logs.Close()
	runner := &script.Runner{Session: logs.Session(), Console: con, Format: q.format, Style: q.style}
	defer runner.Session.Close()
	if err = q.runStatements(ctx, con, runner); errors.Is(err, script.ErrQuit) {
		err = nil
	}
	return cmp.Or(err, con.TakeTeeError(), con.Tee(nil))
}

func (q *queryCommand) runStatements(ctx context.Context, con *console.Console, runner *script.Runner) error {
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

// settleFormat refuses the flags that the format could not heed.
func (q *queryCommand) settleFormat() (err error) {
	if q.out != "" {
		if q.format, err = q.formatOfFile(); err != nil {
			return err
		}
	}
	switch {
	case q.style.SkipColumnNames && q.format == output.JSONL:
		return usagef("%s needs the names of columns: leave out -N", q.format)
	case q.style.Raw && !slices.Contains([]output.Format{"", output.TSV, output.Table, output.Vertical}, q.format):
		return usagef("--raw is for tsv, not for %s", q.format)
	}
	return nil
}

// readStatements is for --follow and --out, which must know all the SQL before they run any.
func readStatements(ctx context.Context, texts []string) (statements []split.Statement, _ error) {
	for _, text := range texts {
		err := script.Each(ctx, strings.NewReader(text), func(statement split.Statement) error {
			if statement.Command != "" {
				return fmt.Errorf("%s does not go with --follow or --out", statement.Command)
			}
			statements = append(statements, statement)
			return nil
		})
		if errors.Is(err, script.ErrQuit) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return statements, nil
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
