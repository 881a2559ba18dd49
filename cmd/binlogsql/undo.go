package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

func init() {
	register(command{
		name: "undo", rank: 30,
		summary:   "Revert changes, by a script or on a server",
		arguments: "--where CONDITION [--target mysql://user@host:port] [--skip-conflicts] SOURCE...",
		about: `Prints SQL that reverts the matching changes, newest first, all or none.
CONDITION is any SQL expression over the table changes. Give the logs up to now,
so that later changes are found; --from and --to only narrow what is selected.

With --target it reverts them on that server instead, and compares each row with
the log. There --skip-conflicts commits in short batches, lists the rows that it
leaves, and exits with 1 if there are any. Running it twice does no harm.`,
		examples: []string{
			`binlogsql undo --where "transaction_id = 'binlog.000003:158'" logs/ > undo.sql`,
			`binlogsql undo --where "table_name = 'orders' AND type = 'DELETE'" \`,
			`  --from '2026-03-01 09:00' --to '2026-03-01 09:05' mysql://reader@db1:3306`,
			`binlogsql undo --where "transaction_id = 'binlog.000003:158'" --columns price \`,
			`  --skip-conflicts --target mysql://admin@db1:3306 mysql://admin@db1:3306`,
		},
		declare: func(flags *pflag.FlagSet) action {
			var u undoCommand
			flags.StringVar(&u.where, "where", "", "revert the changes that meet this `CONDITION`")
			declareTarget(flags, &u.target, "revert them on the server at this `ADDRESS`, rather than print a script")
			flags.Func("columns", "revert only the updates of the columns in this `LIST`, such as price,stock", setList(&u.options.Columns))
			flags.Func("delta", "take back each update's difference from the counters in this `LIST`", setList(&u.options.Delta))
			flags.BoolVar(&u.options.SkipConflicts, "skip-conflicts", false, "leave out the changes that later ones overwrote, rather than fail")
			flags.BoolVar(&u.options.FireTriggers, "fire-triggers", false, "let the statements fire triggers")
			flags.StringVar(&u.options.ScriptZone, "script-zone", "", "have generated columns computed at this `OFFSET`, such as +09:00 (default: UTC)")
			u.logs.declare(flags)
			return u.run
		},
	})
}

func setList(names *[]string) func(string) error {
	return func(list string) error {
		*names = nil
		for name := range strings.SplitSeq(list, ",") {
			*names = append(*names, strings.TrimSpace(name))
		}
		return nil
	}
}

type undoCommand struct {
	where   string
	options engine.UndoOptions
	target  engine.Target
	logs    logFlags
}

func (u *undoCommand) run(ctx context.Context, con *console.Console, sources []string) error {
	if u.where == "" {
		return usagef("say which changes to revert with one --where; --where TRUE takes all")
	}
	logs, err := u.logs.open(ctx, con, sources)
	if err != nil {
		return err
	}
	defer logs.Close()
	if u.options.Where, u.options.Warn = u.where, con.Warn; u.target.Address != "" {
		return u.runOnTarget(ctx, con, logs)
	}
	defer con.Working()()
	_, err = logs.Undo(ctx, scriptWriter(con), u.options)
	return err
}

// runOnTarget lists the rows that are left on standard output.
func (u *undoCommand) runOnTarget(ctx context.Context, con *console.Console, logs *engine.Engine) error {
	var lost error
	u.options.Left = func(row string) {
		if _, err := con.Write(append(console.AppendVisible(nil, []byte(row)), '\n')); err != nil {
			lost = err
		}
	}
	done := con.Working()
	result, err := logs.UndoOn(ctx, u.target, u.options)
	done()
	con.Notef("rows restored: %d; already as before: %d; left: %d", result.Reverted, result.Unchanged, result.Skipped)
	// An undo that a closed pipe has cut short must not pass for a whole one.
	if err = cmp.Or(err, lost); errors.Is(err, console.ErrReaderGone) {
		return errors.New("stopped, since the list of rows has no reader: the same command goes on from there")
	}
	if err == nil && result.Skipped > 0 {
		return fmt.Errorf("%d of the rows were left as they are", result.Skipped)
	}
	return err
}

// scriptWriter is standard output, for SQL.
func scriptWriter(con *console.Console) io.Writer {
	if con.Width() > 0 {
		return visibleWriter{con}
	}
	return con
}

// visibleWriter keeps names from controlling a terminal. Values never can.
type visibleWriter struct{ io.Writer }

func (w visibleWriter) Write(lines []byte) (int, error) {
	if _, err := w.Writer.Write(console.AppendVisible(nil, lines)); err != nil {
		return 0, err
	}
	return len(lines), nil
}
