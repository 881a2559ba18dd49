// Package netchanges implements the table function net_changes, which sums up a table's changes as one row for each
// primary key: the row as it was before the key's first change, and as it is after the last.
//
// Holding every row's cells until the end of the logs would cost as much memory as the table. So only integers that
// identify changes are held, and the logs are read up to three times. The executor does the sorting, and spills to disk
// when it must. Take these changes to a table (id, n), whose key is id:
//
//	#0  UPDATE (1, 10) → (1, 11)
//	#1  INSERT (2, 20)
//	#2  UPDATE (3, 30) → (4, 30)
//	#3  UPDATE (1, 11) → (1, 12)
//	#4  DELETE (2, 20)
//
// The first pass (steps.go, fold.go) reads only keys. It turns each change into a step, which says whether the key had
// a row before the change and whether it has a row after. A change of key is two steps. The steps are grouped by key,
// and each key's steps are folded into a net change:
//
//	key 1  #0 update, #3 update   starts at #0, ends with the row of #3
//	key 2  #1 insert, #4 delete   cancels out
//	key 3  #2 delete              starts at #2, ends with no row
//	key 4  #2 insert              starts at #2, ends with the row of #2
//
// The second pass (last.go) serves the keys whose final row comes from a later change than their first: here, key 1. It
// reads from #3 the new_ columns that the query uses, and a digest of the whole row. These "last rows" are sorted by
// the change at which their key starts.
//
// The third pass (rows.go) reads the changes at which keys start, in log order, and merges the last rows in. A key
// whose row has the same digest at the start and at the end has no net change, and is left out.
//
//	UPDATE (1, 10) → (1, 12)   old values from #0, new values from the second pass
//	DELETE (3, 30)             old values from #2
//	INSERT (4, 30)             new values from #2
//
// A query that reads only the column type needs the second and third readings only to compare digests.
package netchanges

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/past"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

const name = "net_changes"

var errUsage = errors.New("write net_changes('database.table' [, from [, to]]), with the name as a string and bounds that are constants or variables")

// Function returns the binder of net_changes, which turns a call's arguments into a table over one of the catalog's
// typed tables.
func Function(catalog *tables.Catalog) func(env *expr.Env, args []*expr.Expr) (scan.Table, error) {
	return func(env *expr.Env, args []*expr.Expr) (scan.Table, error) {
		if len(args) < 1 || len(args) > 3 || slices.ContainsFunc(args, func(e *expr.Expr) bool { return len(expr.Reads(e)) > 0 || e.HasSubquery() }) {
			return nil, errUsage
		}
		var texts [3]string // A bound that is NULL or absent is an empty text.
		for i, arg := range args {
			v, err := arg.Evaluate()
			if err != nil {
				return nil, err
			}
			texts[i] = arg.Type.Format(v, env.Zone)
		}
		if texts[0] == "" { // A ? mark is NULL while its statement is prepared. The name cannot wait for a value, since the columns depend on it.
			return nil, errUsage
		}
		ctx, statement := catalog.Begin(env.Context)
		typed, err := logtable.Typed(ctx, statement, env.Database, texts[0])
		if err != nil {
			return nil, named(err)
		}
		return newTable(typed, texts[1], texts[2], env.Zone)
	}
}

// table is the result of one call. Its first column is type, and the others are the typed table's SourceColumns.
type table struct {
	typed   *logtable.Table
	columns []scan.Column
}

func newTable(typed *logtable.Table, from, to string, zone *time.Location) (scan.Table, error) {
	window, err := decoder.ParseWindow(from, to, zone)
	if err != nil {
		return nil, named(err)
	}
	t := &table{typed.Keyed(window), []scan.Column{{Name: "type", Type: sqltype.Word, Comment: "INSERT, UPDATE or DELETE: the net effect"}}}
	for _, c := range typed.SourceColumns() {
		t.columns = append(t.columns, scan.Column{Name: c.Name, Type: c.Type, Nullable: true})
	}
	return t, nil
}

func (t *table) Name() string           { return name }
func (t *table) Columns() []scan.Column { return t.columns }

// Outline estimates one row for each change, which is an upper bound for most tables. An exact count would take the
// whole first pass.
func (t *table) Outline(ctx context.Context, request scan.Request) (scan.Outline, error) {
	changes, err := t.typed.Outline(ctx, scan.Request{Zone: request.Zone})
	return scan.Outline{Rows: changes.Rows}, named(err)
}

// Confirm is that of scan.Guessed.
func (t *table) Confirm(ctx context.Context, request scan.Request) error {
	return named(t.typed.Confirm(ctx, t.allSources(request.Zone)))
}

// allSources asks the typed table for its SourceColumns.
func (t *table) allSources(zone *time.Location) scan.Request {
	all, end := scan.Request{Zone: zone}, len(t.typed.Columns())
	for column := end - len(t.typed.SourceColumns()); column < end; column++ {
		all.Fields = append(all.Fields, scan.Field{Column: column})
	}
	return all
}

// named adds the function's name to an error, and leaves nil as it is.
func named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", name, err)
}

func (t *table) Open(ctx context.Context, request scan.Request) (scan.Scan, error) {
	changes, err := t.typed.OpenChanges(ctx, t.allSources(request.Zone))
	if err != nil {
		return nil, named(err)
	}
	aftermath, err := past.AftermathOf(ctx, changes.Logs(), changes.Snapshot(), changes.Streams())
	if err != nil {
		return nil, named(err)
	}
	if aftermath != nil {
		changes.NumberRows()
	}
	s := &netScan{tableLogs: &tableLogs{changes, t.typed.SourceColumns(), request.Zone, aftermath}, conditions: request.Conditions, store: spill.NewStore(ctx)}
	for _, f := range request.Fields {
		s.fields = append(s.fields, field(f.Column-1))
	}
	return s, nil
}
