package engine

import (
	"context"
	"io"

	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/engine/internal/restore"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// RestoreOptions say which rows Restore writes.
type RestoreOptions struct {
	// Table is database.table, by the name that it had at AsOf, which is a bound as Options.From is.
	Table, AsOf string
	// Partitions, if there are any, and Where, a condition over the table's columns, choose among its rows.
	Partitions []string
	Where      string
	// Into is the name of the table that the script makes, if that is not Table. It may name a database too.
	Into string
	// Warn, if set, is given the warnings.
	Warn func(warnings ...string)
}

// Restore writes a script that makes a table as it was at a bound, and counts its rows. It runs nothing. The script
// fails if there is such a table. After an error, whatever was written stores no row.
func (e *Engine) Restore(ctx context.Context, out io.Writer, options RestoreOptions) (rows int64, _ error) {
	zone, err := sqltype.ParseZone(e.options.TimeZone)
	if err != nil {
		return 0, err
	}
	err = e.withFeed(ctx, func(ctx context.Context, logs feed.Logs) (err error) {
		rows, err = restore.Write(ctx, logs, zone, out, restore.Options{
			Table: options.Table, AsOf: options.AsOf, Partitions: options.Partitions, Where: options.Where, Into: options.Into, Warn: options.Warn,
		})
		return err
	})
	return rows, err
}
