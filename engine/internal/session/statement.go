package session

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/rowexec"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/operator/planner"
	"github.com/binlogsql/binlogsql/engine/internal/resolve"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// statement is one statement, from its text to the end of its rows.
type statement struct {
	session *Session
	text    string
	ctx     *sql.Context
	cancel  context.CancelCauseFunc
	ended   chan struct{}

	cleanups    []func() // run last to first at the end
	logWarnings func() []string
	// keepsWarnings is set by statements that show the warnings of the one before.
	keepsWarnings bool
	// countsRows is whether FOUND_ROWS() should afterwards be the number of rows.
	countsRows bool
	// widest is what makeRoom has charged.
	widest atomic.Int64
}

// result is a statement's outcome before any row is read. With no schema, it is
// finished but for draining iter.
type result struct {
	schema   sql.Schema
	iter     sql.RowIter
	affected int64
}

// run starts a statement and leaves its end to the rows that it returns.
func (s *Session) run(ctx context.Context, text string, work func(*statement) (result, error)) (*Rows, error) {
	st, err := s.begin(ctx, text)
	if err != nil {
		return nil, err
	}
	var outcome result
	func() {
		defer fault.Catch(&err)
		if err = st.ctx.Err(); err == nil {
			outcome, err = work(st)
		}
	}()
	return newRows(st, outcome, err)
}

func (s *Session) begin(ctx context.Context, text string) (*statement, error) {
	st := &statement{session: s, text: text, ended: make(chan struct{})}
	ctx, st.cancel = context.WithCancelCause(ctx)
	ctx, release := s.host.config.Budget.Begin(ctx)
	ctx, st.logWarnings = s.host.config.Begin(ctx)
	st.ctx = sql.NewContext(ctx, sql.WithSession(s.state), sql.WithQuery(text), sql.WithProcessList(processList{viewer: s}))
	if err := s.claim(st); err != nil {
		st.cancel(err)
		return nil, err
	}
	detach := context.AfterFunc(s.host.ctx, func() { st.cancel(context.Cause(s.host.ctx)) })
	st.cleanups = append(st.cleanups, release, func() { detach() })
	s.state.beginStatement()
	return st, nil
}

// end frees the session for its next statement, and returns this one's warnings
// and final error.
func (st *statement) end(err error) ([]string, error) {
	state := st.session.state
	if err == nil {
		err = st.strictError()
	}
	warnings := st.warnings()
	messages := make([]string, len(warnings))
	for i, warning := range warnings {
		messages[i] = warning.Message
	}
	if err != nil {
		failure := st.failure(err)
		warnings = append(warnings, sql.Warning{Level: "Error", Code: int(failure.Code), Message: failure.Error()})
		err = failure
	}
	if !st.keepsWarnings {
		state.shownWarnings = warnings
	}
	st.cancel(nil)
	for i := len(st.cleanups) - 1; i >= 0; i-- {
		st.cleanups[i]()
	}
	st.session.release()
	close(st.ended)
	return messages, err
}

func (st *statement) warnings() []sql.Warning {
	return st.session.state.warnings.after(st.logWarnings())
}

// strictError is the first warning so far, where warnings are errors.
func (st *statement) strictError() error {
	if !st.session.host.config.Strict {
		return nil
	}
	if warnings := st.warnings(); len(warnings) > 0 {
		return newError(mysql.ER_UNKNOWN_ERROR, "%s (a warning, which --strict makes an error)", warnings[0].Message)
	}
	return nil
}

func (st *statement) execute(text string, args []any) (result, error) {
	p, err := st.parse(text, false)
	if err != nil {
		return result{}, err
	}
	return st.dispatch(p, args)
}

// dispatch runs a statement that parse has let through.
func (st *statement) dispatch(p parsed, args []any) (result, error) {
	if err := p.setArguments(st.ctx, args); err != nil {
		return result{}, err
	}
	st.limitTime(p)
	switch n := p.tree.(type) {
	case nil, *ast.Begin, *ast.Commit, *ast.Rollback, *ast.Savepoint, *ast.RollbackSavepoint, *ast.ReleaseSavepoint,
		*ast.LockTables, *ast.UnlockTables:
		// Nothing is written, so there is nothing to commit or to lock.
		return result{}, nil
	case ast.SelectStatement:
		return st.query(p, n)
	case *ast.Set:
		return st.set(p, n)
	case *ast.Explain:
		return st.explain(p, n)
	case *ast.Prepare:
		return result{}, st.prepareNamed(n)
	case *ast.Execute:
		return st.executeNamed(n)
	case *ast.Deallocate:
		return result{}, st.deallocateNamed(n.Name)
	case *ast.DDL:
		return st.define(p, n)
	case *ast.ShowGrants:
		return st.showGrants()
	case *ast.Show:
		return st.show(p, n)
	}
	node, err := st.stockPlan(p, p.tree) // USE, KILL or SHOW PRIVILEGES
	if err != nil {
		return result{}, err
	}
	if kill, ok := node.(*plan.Kill); ok {
		return result{}, st.session.host.kill(st.session, kill.ConnID, kill.Kt == plan.KillType_Connection)
	}
	return st.build(node)
}

func (st *statement) query(p parsed, query ast.SelectStatement) (result, error) {
	if query.GetInto() != nil {
		return result{}, st.selectInto(p, query)
	}
	limit, _ := st.ctx.GetSessionVariable(st.ctx, "sql_select_limit")
	rows, _ := sqltype.IntegerOf(limit)
	node, err := st.plan(p, query, int64(min(rows.Magnitude, math.MaxInt64)))
	if err != nil {
		return result{}, err
	}
	outcome, err := st.build(node)
	if p.keyword == "do" {
		outcome.schema = nil
	}
	return outcome, err
}

// names is what the names and the ? marks in p can stand for.
func (st *statement) names(p parsed) resolve.Names {
	return resolve.Names{Catalog: st.session.host.config.Analyzer.Catalog, View: st.viewNamed, Arguments: p.arguments}
}

// plan resolves and plans a query that is part of the statement p. The limit holds if the query has none.
func (st *statement) plan(p parsed, query ast.SelectStatement, limit int64) (sql.Node, error) {
	resolved, err := resolve.Query(st.ctx, st.names(p), query, limit)
	if err != nil {
		return nil, err
	}
	return st.planner().Plan(st.ctx, resolved)
}

func (st *statement) planner() planner.Planner {
	return planner.Planner{Builder: st.session.host.config.Analyzer.ExecBuilder, Narrow: st.session.host.config.Narrow}
}

// stockPlan has go-mysql-server plan a statement that is no query, and has no expression in it.
func (st *statement) stockPlan(p parsed, tree ast.Statement) (sql.Node, error) {
	a := st.session.host.config.Analyzer
	binder := planbuilder.New(st.ctx, a.Catalog, nil)
	if p.arguments != nil {
		binder.SetBindingsWithExpr(p.arguments)
	}
	node, flags, err := binder.BindOnly(tree, p.text, nil)
	if err == nil {
		err = guardAssignments(node)
	}
	if err != nil {
		return nil, err
	}
	return a.Analyze(st.ctx, node, nil, flags)
}

func (st *statement) build(node sql.Node) (result, error) {
	st.countsRows = true
	transform.InspectWithOpaque(st.ctx, node, func(_ *sql.Context, n sql.Node) bool {
		switch n := n.(type) {
		case *plan.Limit:
			st.countsRows = st.countsRows && !n.CalcFoundRows
		case *plan.TopN:
			st.countsRows = st.countsRows && !n.CalcFoundRows
		}
		return true
	})
	// Caches and compiled patterns hang on the plan. Closing these two wrappers
	// frees them; they wrap nothing, so that they do not hide the real iterator.
	disposer := rowexec.AddExpressionCloser(st.ctx, node, plan.NewTrackedRowIter(node, sql.RowsToRowIter(), nil, nil))
	st.cleanups = append(st.cleanups, func() {
		var ignored error
		defer fault.Catch(&ignored)
		_ = disposer.Close(st.ctx)
	})
	iter, err := st.session.host.config.Analyzer.ExecBuilder.Build(st.ctx, node, nil)
	return result{schema: resultSchema(st.ctx, node), iter: iter}, err
}

// resultSchema is nil for a statement that returns no rows.
func resultSchema(ctx *sql.Context, node sql.Node) sql.Schema {
	if schema := node.Schema(ctx); len(schema) > 0 && !types.IsOkResultSchema(schema) {
		return schema
	}
	return nil
}

var errTimeout = errors.New("the query ran longer than max_execution_time allows")

// limitTime applies the MAX_EXECUTION_TIME hint or else the variable.
func (st *statement) limitTime(p parsed) {
	milliseconds := p.timeLimit
	if milliseconds == 0 && p.reads {
		value, _ := st.ctx.GetSessionVariable(st.ctx, "max_execution_time")
		milliseconds, _ = value.(int64)
	}
	if milliseconds <= 0 {
		return
	}
	timer := time.AfterFunc(time.Duration(min(milliseconds, 1<<32))*time.Millisecond, func() {
		st.cancel(&Error{Code: codeTimeout, Err: errTimeout})
	})
	st.cleanups = append(st.cleanups, func() { timer.Stop() })
}
