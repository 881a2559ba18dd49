// Package netchanges is the table function net_changes, which sums up a table's
// changes as one row for each primary key.
//
// It holds the places of rows in the logs rather than their cells, and reads the logs up to three times:
//
//  1. Each change gives a step for its key. The executor sorts the steps by key, and each key's are
//     folded into a net: the places of its first change and of its last.
//  2. Where those two differ, the new_ values that the query reads are fetched from the last, and
//     sorted by the place of the first.
//  3. The result is read from the first changes, in log order, and the fetched values are put in.
//
// A query that reads only the type needs the last two only to tell whether a row ends as it began.
package netchanges

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/logtable"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

const name = "net_changes"

var errUsage = errors.New("write net_changes('database.table' [, from [, to]]), with the name as a string and bounds that are constants or variables")

// Function returns what binds a call of net_changes over a catalog's typed tables.
func Function(catalog *tables.Catalog) func(env *expr.Env, args []*expr.Expr) (scan.Table, error) {
	return func(env *expr.Env, args []*expr.Expr) (scan.Table, error) {
		if len(args) < 1 || len(args) > 3 || slices.ContainsFunc(args, func(e *expr.Expr) bool { return len(expr.Reads(e)) > 0 || e.HasSubquery() }) {
			return nil, errUsage
		}
		var texts [3]string // NULL is empty.
		for i, arg := range args {
			v, err := arg.Evaluate()
			if err != nil {
				return nil, err
			}
			texts[i] = arg.Type.Format(v, env.Zone)
		}
		if texts[0] == "" { // As for a ? mark while the statement is prepared. The columns depend on the name, so it cannot wait.
			return nil, errUsage
		}
		ctx, statement := catalog.Begin(env.Context)
		typed, err := logtable.Typed(ctx, statement, env.Database, texts[0])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		return newTable(typed, texts[1], texts[2], env.Zone)
	}
}

// table has the column type, and then a typed table's SourceColumns.
type table struct {
	typed   *logtable.Table
	window  decoder.Window
	columns []scan.Column
}

func newTable(typed *logtable.Table, from, to string, zone *time.Location) (scan.Table, error) {
	window, err := decoder.ParseWindow(from, to, zone)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	t := &table{typed, window, []scan.Column{{Name: "type", Type: sqltype.Word, Comment: "INSERT, UPDATE or DELETE: the net effect"}}}
	for _, c := range typed.SourceColumns() {
		t.columns = append(t.columns, scan.Column{Name: c.Name, Type: c.Type, Nullable: true})
	}
	return t, nil
}

func (t *table) Name() string           { return name }
func (t *table) Columns() []scan.Column { return t.columns }

// Outline takes each change for a key of its own. Folding is too costly to repeat.
func (t *table) Outline(ctx context.Context, request scan.Request) (scan.Outline, error) {
	changes, err := t.typed.Outline(ctx, scan.Request{Zone: request.Zone})
	return scan.Outline{Rows: changes.Rows}, err
}

func (t *table) Open(ctx context.Context, request scan.Request) (scan.Scan, error) {
	sources := t.typed.SourceColumns()
	all := scan.Request{Zone: request.Zone}
	for i := range sources {
		all.Fields = append(all.Fields, scan.Field{Column: len(t.typed.Columns()) - len(sources) + i})
	}
	changes, err := t.typed.OpenChanges(ctx, all, &t.window)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	s := &netScan{logs: &logs{changes, sources, request.Zone}, conditions: request.Conditions, store: spill.NewStore(ctx)}
	for _, f := range request.Fields {
		s.fields = append(s.fields, field(f.Column-1))
	}
	return s, nil
}
