package pushdown

import (
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/tables"
)

// run is one execution of a scanNode. Its workers only read it.
type run struct {
	*scanNode
	scan  *tables.Scan
	depth tables.Scope
	// parts are those of the scan that can hold a wanted row.
	parts []int
	// built has, by stage, the side of each join that is held.
	built []*join.Table
	// describing is held to evaluate the grouping's plain outputs, which workers share.
	describing sync.Mutex
}

// prepare finds the parts to read, from the summaries alone.
func (n *scanNode) prepare(ctx *sql.Context) (*run, error) {
	request := tables.Request{Admits: func(values map[*tables.Column]string) bool { return n.admits(ctx, values) }}
	for _, i := range reads(ctx, n.expressions()...) {
		if column := n.inputs[i].column; column != nil {
			request.Columns = append(request.Columns, column)
		}
	}
	var err error
	if request.Restrictions, err = n.restrictions(ctx); err != nil {
		return nil, err
	}
	r := &run{scanNode: n, depth: n.depth(request.Columns), built: make([]*join.Table, len(n.stages))}
	if r.scan, err = n.table.Scan(ctx, request); err != nil {
		return nil, err
	}
	w := r.newWorker(ctx)
	defer w.Close()
	for part := range r.scan.Parts() {
		if w.mayMatch(part) {
			r.parts = append(r.parts, part)
		}
		if err := w.check(); err != nil {
			return nil, err
		}
	}
	return r, w.fault()
}

// start also reads the built side of each join, at the account's cost.
func (n *scanNode) start(ctx *sql.Context, b sql.NodeExecBuilder, account *budget.Account) (*run, error) {
	r, err := n.prepare(ctx)
	for i := 1; i < len(n.stages) && err == nil; i++ {
		r.built[i], err = n.stages[i].join.Table(ctx, b, account)
	}
	return r, err
}

// threads is how many workers to start.
func (r *run) threads() int { return max(1, min(r.scan.Threads(), len(r.parts))) }
