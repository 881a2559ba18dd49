package session

import (
	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/engine/internal/planner"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// query is a planned query, and once it is started its output.
type query struct {
	st   *statement
	plan plan.Node
	// columns are those of the result. The plan gives one more for each of assigns, the user
	// variables that := sets.
	columns []*expr.Column
	assigns []string
	// assigned are their values in the last row so far.
	assigned []*expr.Expr

	output  *exec.Output
	decoder vector.Decoder
}

// plan arranges a lowered query, and runs nothing.
func (st *statement) plan(lowered *frontend.Result) (*query, error) {
	planned, err := planner.Plan(st.env, lowered.Plan)
	if err != nil {
		return nil, err
	}
	return &query{st: st, plan: planned, columns: columnsOf(lowered), assigns: lowered.Assigns}, nil
}

func columnsOf(lowered *frontend.Result) []*expr.Column {
	columns := make([]*expr.Column, len(lowered.Columns))
	for i := range columns {
		columns[i] = &lowered.Columns[i]
	}
	return columns
}

func (st *statement) execOptions() exec.Options {
	config := st.session.host.config
	// A client may stop reading, and its query then keeps what it took for speed from all that come later.
	if st.session.client.HangUp != nil && config.Budget.Crowded() {
		return exec.Options{Env: st.env, Threads: 1}
	}
	return exec.Options{Env: st.env, Threads: config.Threads}
}

func (q *query) start(newFormat func() exec.Format) {
	q.output = exec.Start(q.st.execOptions(), q.plan, newFormat)
}

// nextChunk returns io.EOF at the end.
func (q *query) nextChunk() (_ exec.Chunk, err error) {
	defer fault.Catch(&err)
	if err := q.st.ctx.Err(); err != nil {
		return exec.Chunk{}, err
	}
	return q.output.Next()
}

// nextBatch starts the query if need be, and returns its next rows, which last until the next call.
// It returns io.EOF at the end.
func (q *query) nextBatch() (columns []*vector.Vector, rows []int32, err error) {
	if q.output == nil {
		q.start(exec.Encoded)
	}
	chunk, err := q.nextChunk()
	if err != nil {
		return nil, nil, err
	}
	batch, shown := q.decoder.Decode(chunk.Bytes), len(q.columns)
	if columns, err = batch.Columns(shown + len(q.assigns)); err != nil {
		return nil, nil, err
	}
	if len(q.assigns) > 0 {
		q.assigned = constantsAt(q.plan.Columns()[shown:], columns[shown:], batch.Rows[len(batch.Rows)-1])
	}
	return columns[:shown], batch.Rows, nil
}

// each runs the query to its end.
func (q *query) each(visit func(columns []*vector.Vector, rows []int32) error) error {
	for {
		columns, rows, err := q.nextBatch()
		if fault.Ended(err) {
			return q.close(nil)
		}
		if err == nil {
			err = visit(columns, rows)
		}
		if err != nil {
			return q.close(err)
		}
	}
}

// drain runs the query for its effects.
func (q *query) drain() error { return q.each(func([]*vector.Vector, []int32) error { return nil }) }

// close stops the query, which has ended with err. Unless it failed, := takes effect.
func (q *query) close(err error) error {
	if q.output != nil {
		q.output.Close()
	}
	if err == nil && q.assigned != nil {
		return q.st.assign(q.assigns, q.assigned)
	}
	return err
}
