package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/tables"
	"github.com/binlogsql/binlogsql/tables/attach"
	"github.com/binlogsql/binlogsql/tables/live"
)

// attach adds Options.Attach to what the catalog will hold, and charges ctx's budget for the files.
func (e *Engine) attach(ctx context.Context, options Options, catalog *tables.Options) error {
	for _, argument := range options.Attach {
		var err error
		switch name, address, _ := strings.Cut(argument, "="); {
		case !strings.Contains(name, "://") && remote.IsAddress(address):
			err = e.attachDatabase(ctx, name, address, options.Source.Remote, catalog)
		case strings.Contains(argument, "://"):
			// It may hold a password, so it is not repeated.
			err = errors.New("a live database is attached as NAME=mysql://user@host/database, and no other URL can be")
		default:
			err = attachFile(ctx, argument, catalog)
		}
		if err != nil {
			return fmt.Errorf("--attach: %w", err)
		}
	}
	return nil
}

func attachFile(ctx context.Context, argument string, catalog *tables.Options) error {
	loaded, err := attach.Load(argument)
	if size := attach.Size(loaded); budget.Charge(ctx, size) != nil {
		return fmt.Errorf("%s: its %.1f MiB do not fit in the memory limit; raise --max-memory", argument, float64(size)/(1<<20))
	}
	for _, table := range loaded {
		if tables.Reserved(table.Name()) {
			return fmt.Errorf("%s: %s is one of the logs' own tables; write another NAME= before the file", argument, table.Name())
		}
		if named(catalog.Attached, table.Name()) {
			return fmt.Errorf("%s: a table named %s is already attached; write another NAME= before the file, or pick a sheet with ?sheet=", argument, table.Name())
		}
		catalog.Attached = append(catalog.Attached, table)
	}
	return err
}

func (e *Engine) attachDatabase(ctx context.Context, name, address string, options remote.Options, catalog *tables.Options) error {
	reserved := []string{"", tables.Database, "mysql", "information_schema", "performance_schema"}
	if slices.Contains(reserved, strings.ToLower(name)) || named(catalog.Databases, name) {
		return fmt.Errorf("the database name %q is taken; write another NAME= before the address", name)
	}
	login, err := remote.Resolve(address, options)
	if err != nil {
		return err
	}
	database, err := live.Open(ctx, name, login)
	if err != nil {
		return err
	}
	e.closers = append(e.closers, database.Close)
	catalog.Databases = append(catalog.Databases, database)
	return nil
}

func named[T sql.Nameable](all []T, name string) bool {
	return slices.ContainsFunc(all, func(one T) bool { return strings.EqualFold(one.Name(), name) })
}

// narrowLiveTable sends a condition to the server behind a live table.
func narrowLiveTable(ctx *sql.Context, node *plan.ResolvedTable, condition sql.Expression) (sql.Node, error) {
	table, ok := node.Table.(*live.Table)
	if !ok {
		return node, nil
	}
	condition, err := exact.Folded(ctx, condition)
	if err == nil {
		table, err = table.Where(ctx, live.Filter{Condition: condition, Table: node.Id(), InList: exact.InList, Converted: exact.Converted})
	}
	if err != nil {
		return nil, err
	}
	return node.WithTable(ctx, table)
}
