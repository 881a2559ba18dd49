package session

import (
	"cmp"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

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
	// ifEmpty is frontend.Result.IfEmpty.
	ifEmpty func()

	output *exec.Output
	// opened is made when the first chunk is asked for, and closed when the output has given it.
	opened  chan struct{}
	decoder vector.Decoder
}

// lower resolves a query's names and types. It gives at most limit rows, unless it has a LIMIT of its own.
func (st *statement) lower(p *frontend.Statement, tree ast.SelectStatement, limit int64) (*frontend.Result, error) {
	return await(st, func() (*frontend.Result, error) { return st.compiler.Query(p, tree, limit) })
}

// plan arranges a lowered query, and runs nothing.
func (st *statement) plan(lowered *frontend.Result) (*query, error) {
	planned, err := await(st, func() (plan.Node, error) { return planner.Plan(st.env, lowered.Plan) })
	if err != nil {
		return nil, err
	}
	st.guesses.Allowed.Store(false) // No guess could be confirmed any more.
	return &query{st: st, plan: planned, columns: columnsOf(lowered), assigns: lowered.Assigns, ifEmpty: lowered.IfEmpty}, nil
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
	// A client that stops reading keeps its workers' buffers. So once memory is scarce, each gets only one worker.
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
	if q.opened != nil {
		return q.output.Next() // It only waits for the workers.
	}
	// The first call runs the sorts, groups and joins that must have all their input.
	q.opened = make(chan struct{})
	return await(q.st, func() (exec.Chunk, error) {
		defer close(q.opened)
		return q.output.Next()
	})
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
		_, closing := await(q.st, func() (struct{}, error) {
			if q.opened != nil {
				<-q.opened
			}
			q.output.Close()
			return struct{}{}, nil
		})
		err = cmp.Or(err, closing)
	}
	if err == nil && q.assigned != nil {
		return q.st.assign(q.assigns, q.assigned)
	}
	return err
}
