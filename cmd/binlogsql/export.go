package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/cmd/binlogsql/internal/console"
	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/cache"
)

func init() {
	register(command{
		name: "export", rank: 40,
		summary:   "Write changes as Parquet, a folder for each partition",
		arguments: "--out DIR [--where CONDITION] SOURCE...",
		about: `Writes changes as typed Parquet into DIR/schema=S/table=T/partition=P. A row
that changes partition is a MOVE_OUT in one folder and a MOVE_IN in the other.
Run it again to add what is new: nothing is lost or doubled, even after a crash.
CONDITION is any SQL expression over the table changes.`,
		examples: []string{
			`binlogsql export --out lake/ /var/lib/mysql`,
			`binlogsql export --out lake/ --where "schema_name = 'shop'" mysql://reader@db1:3306`,
		},
		declare: func(flags *pflag.FlagSet) action {
			var x exportCommand
			flags.StringVar(&x.options.Dir, "out", "", "write into this `DIR`, which is empty or holds an export to continue")
			flags.StringVar(&x.options.Where, "where", "", "export only the changes that meet this `CONDITION`")
			flags.Func("commit-every", "finish a set of files after each `SIZE` of log (default: 1G)", x.setCommitBytes)
			x.logs.declare(flags)
			return x.run
		},
	})
}

type exportCommand struct {
	options engine.ExportOptions
	logs    logFlags
}

func (x *exportCommand) setCommitBytes(text string) error {
	size, ok := cache.ParseSize(text)
	if !ok {
		return errors.New("give a size such as 256M or 4G")
	}
	x.options.CommitBytes = size
	return nil
}

func (x *exportCommand) run(ctx context.Context, con *console.Console, sources []string) error {
	x.options.Warn = func(message string) { con.Warn(message) }
	if x.options.Dir == "" {
		return usagef("name the folder to write into with --out")
	}
	// Open row groups can take hundreds of megabytes, and by default garbage would double that.
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(50))
	}
	logs, err := x.logs.open(ctx, con, sources)
	if err != nil {
		return err
	}
	defer logs.Close()
	done := con.Working()
	result, err := logs.Export(ctx, x.options)
	if done(); err == nil || result.Rows > 0 {
		con.Notef("rows added: %d; files added: %d", result.Rows, result.Files)
	}
	if result.Rewritten > 0 {
		con.Notef("earlier files rewritten, with the same rows: %d", result.Rewritten)
	}
	return err
}
