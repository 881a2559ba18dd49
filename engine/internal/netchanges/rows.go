package netchanges

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/parallel"
	"github.com/binlogsql/binlogsql/internal/rowkey"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

// net is a key's row before its first change and after its last.
type net struct{ first, last image }

// void is a row that came and went.
func (n *net) void() bool { return n.first.table == nil && n.last.table == nil }

// netSize is a net and its places in the map and the list, without the key's and the images' bytes.
const netSize = 80 + budget.MapEntry

// rows does its work at the first Next, since the engine opens iterators that it never reads.
type rows struct {
	*function
	account budget.Account
	// zone is nil until then.
	zone *time.Location
	// pending is in the order of the keys' first changes.
	pending []*net

	layouts     map[*row.Table]layout
	first, last opened
}

func (r *rows) Next(ctx *sql.Context) (_ sql.Row, err error) {
	if r.zone == nil {
		if err := r.load(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	for len(r.pending) > 0 && ctx.Err() == nil {
		n := r.pending[0]
		r.pending = r.pending[1:]
		r.first.open(n.first, r.layoutOf(n.first.table))
		r.last.open(n.last, r.layoutOf(n.last.table))
		switch {
		case n.void():
		case n.first.table == nil:
			return r.row(row.Insert)
		case n.last.table == nil:
			return r.row(row.Delete)
		case !r.first.equal(&r.last):
			return r.row(row.Update)
		}
	}
	return nil, cmp.Or(ctx.Err(), io.EOF)
}

func (r *rows) layoutOf(table *row.Table) layout {
	if table != nil && r.layouts[table] == nil {
		r.layouts[table] = newLayout(table, r.table.SourceColumns())
	}
	return r.layouts[table]
}

func (r *rows) row(kind row.Kind) (_ sql.Row, err error) {
	result := make(sql.Row, 1+len(r.table.SourceColumns()))
	result[0] = kind.String()
	for i := range result[1:] {
		side := [...]*opened{&r.first, &r.last}[i%2]
		if cell := side.cell(i / 2); cell != nil {
			if result[1+i], err = side.layout[i/2].read(cell, r.zone); err != nil {
				return nil, err
			}
		}
	}
	return result, nil
}

func (r *rows) Close(ctx *sql.Context) error {
	r.pending = nil
	r.account.Release(ctx)
	return nil
}

func (r *rows) load(ctx *sql.Context) error {
	window, err := r.window(ctx)
	if err != nil {
		return err
	}
	scan, err := r.table.Scan(ctx, tables.Request{Window: &window})
	if err != nil {
		return err
	}
	if err := r.fold(ctx, scan); err != nil {
		return err
	}
	r.layouts = map[*row.Table]layout{}
	r.zone, err = sqltype.Zone(ctx)
	return err
}

func (r *rows) fold(ctx *sql.Context, scan *tables.Scan) error {
	job := parallel.Start(ctx, scan.Parts(), scan.Threads(), func() *worker {
		return &worker{reader: scan.NewReader(tables.PerRow), keys: map[*row.Table]*rowkey.Key{}}
	})
	defer job.Close()
	byKey, first := map[string]*net{}, new(batch)
	for {
		b, err := job.Next()
		switch {
		case fault.Ended(err):
			return nil
		case err != nil:
			return err
		case len(b.steps) == 0:
		case first.series == nil:
			first = b
		case b.series != first.series:
			return errors.New("the table is changed in two servers' logs, which have no common order: read one server's")
		case b.signature != first.signature:
			return errors.New("the table's primary key was changed: give bounds that lie on one side of that DDL")
		}
		grown := 0
		for i := range b.steps {
			grown += r.apply(byKey, &b.steps[i])
		}
		if len(r.pending) > 2*len(byKey) {
			r.pending = slices.DeleteFunc(r.pending, (*net).void)
		}
		if err := r.account.Add(ctx, int64(grown)); err != nil {
			return err
		}
		scan.Report(job.Finished(), scan.Parts())
	}
}

// apply returns how many more bytes are held.
func (r *rows) apply(byKey map[string]*net, s *step) (grown int) {
	n := byKey[s.key]
	if n == nil {
		n = &net{first: s.before}
		r.pending = append(r.pending, n)
		byKey[s.key], grown = n, netSize+len(s.key)+len(s.before.cells)
	}
	grown += len(s.after.cells) - len(n.last.cells)
	if n.last = s.after; n.void() {
		delete(byKey, s.key)
		grown -= netSize + len(s.key)
	}
	return grown
}
