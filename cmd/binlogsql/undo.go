package main

import (
	"context"
	"io"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
)

func init() {
	register(command{
		name: "undo", rank: 30,
		summary:   "Print a script that reverts changes",
		arguments: "--where CONDITION [--skip-conflicts] [--fire-triggers] SOURCE...",
		about: `Prints SQL that reverts the matching changes, newest first, and runs nothing.
CONDITION is any SQL expression over the table changes. The script reverts all
of them or none. Give the logs up to now, so that later changes to the same
cells are found; --from and --to only narrow what is selected.`,
		examples: []string{
			`binlogsql undo --where "transaction_id = 'binlog.000003:158'" logs/ > undo.sql`,
			`binlogsql undo --where "table_name = 'orders' AND type = 'DELETE'" \`,
			`  --from '2026-03-01 09:00' --to '2026-03-01 09:05' mysql://reader@db1:3306`,
		},
		declare: func(flags *pflag.FlagSet) action {
			var u undoCommand
			flags.StringVar(&u.where, "where", "", "revert the changes that meet this `CONDITION`")
			flags.BoolVar(&u.options.SkipConflicts, "skip-conflicts", false, "leave out the changes that later ones overwrote, rather than fail")
			flags.BoolVar(&u.options.FireTriggers, "fire-triggers", false, "let the script fire triggers, rather than stop")
			flags.StringVar(&u.options.ScriptZone, "script-zone", "", "have generated columns computed at this `OFFSET`, such as +09:00 (default: UTC)")
			u.logs.declare(flags)
			return u.run
		},
	})
}

type undoCommand struct {
	where   string
	options engine.UndoOptions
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
	defer con.Working()()
	u.options.Where, u.options.Warn = u.where, con.Warn
	_, err = logs.Undo(ctx, scriptWriter(con), u.options)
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
