package session

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// statement is one statement, from its text to the end of its rows.
type statement struct {
	session *Session
	text    string
	// running ends when the statement does. ctx is running with the session and the listing of the logs.
	running context.Context
	ctx     *sql.Context
	cancel  context.CancelCauseFunc
	// ended is closed once the session is free again.
	ended chan struct{}
	// background counts the work that await has started, and leftWork tells that it stopped waiting for some.
	background sync.WaitGroup
	leftWork   atomic.Bool

	env *expr.Env
	// stopWorkers ends the context of env, and does not make the statement fail.
	stopWorkers context.CancelFunc
	compiler    *frontend.Compiler
	guesses     scan.Guesses

	// done tells the host that the statement is over.
	done        func()
	timeLimit   *time.Timer
	logWarnings func() []string
	// keepsWarnings is set by statements that show the warnings of the one before.
	keepsWarnings bool
	// isInit marks a statement of the init file.
	isInit bool
	// countsAll is set by SQL_CALC_FOUND_ROWS, with which the query itself sets FOUND_ROWS().
	countsAll     bool
	expandedViews []objectName
	// readsTables is set if it names a table other than the system's, and hasPlace once takePlace has admitted it.
	readsTables, hasPlace bool
}

// result is a statement's outcome before any row is read. With no query, it is finished.
type result struct {
	query    *query
	affected int64
}

// run starts a statement, after the init file, and leaves its end to the rows that it returns.
func (s *Session) run(ctx context.Context, text string, work func(*statement) (result, error)) (*Rows, error) {
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	return s.runNow(ctx, text, work)
}

func (s *Session) runNow(ctx context.Context, text string, work func(*statement) (result, error)) (*Rows, error) {
	st, err := s.begin(ctx, text)
	if err != nil {
		return nil, err
	}
	outcome, err := st.do(work)
	return newRows(st, outcome, err)
}

func (s *Session) begin(ctx context.Context, text string) (_ *statement, err error) {
	st := &statement{session: s, text: text, ended: make(chan struct{})}
	if ctx, st.done, err = s.host.Work(ctx); err != nil {
		return nil, err
	}
	st.running, st.cancel = context.WithCancelCause(ctx)
	ctx, st.logWarnings = s.host.config.Begin(scan.WithGuesses(st.running, &st.guesses))
	st.ctx = sql.NewContext(ctx, sql.WithSession(s.state), sql.WithQuery(text), sql.WithProcessList(processList{viewer: s}))
	ctx, st.stopWorkers = context.WithCancel(ctx)
	st.env = expr.NewEnv(ctx)
	if err := s.claim(st); err != nil {
		st.done()
		return nil, err
	}
	s.state.warnings.clear()
	return st, nil
}

func (st *statement) do(work func(*statement) (result, error)) (_ result, err error) {
	defer fault.Catch(&err)
	if err := cmp.Or(st.ctx.Err(), st.readSettings()); err != nil {
		return result{}, err
	}
	return work(st)
}

// end finishes the statement, and returns its warnings and final error.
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
	if st.cancel(nil); st.timeLimit != nil {
		st.timeLimit.Stop()
	}
	st.leave()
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

func (st *statement) execute(text string, args []*expr.Expr) (result, error) {
	p, err := st.parse(text, false)
	if err != nil {
		return result{}, err
	}
	return st.dispatch(p, args)
}

// dispatch runs a statement that parse has let through.
func (st *statement) dispatch(p *frontend.Statement, args []*expr.Expr) (result, error) {
	if len(args) != p.Parameters {
		return result{}, newError(mysql.ER_WRONG_ARGUMENTS, "the statement has %d ? marks but got %d arguments", p.Parameters, len(args))
	}
	st.compiler.Arguments = args
	st.limitTime(p)
	st.session.state.followTransaction(p)
	switch n := p.Tree.(type) {
	case ast.SelectStatement:
		return st.guessingColumns(func() (result, error) { return st.selectRows(p, n) })
	case *ast.Set:
		return result{}, st.set(p, n)
	case *ast.Explain:
		return st.guessingColumns(func() (result, error) { return st.explain(p, n) })
	case *ast.Prepare:
		return result{}, st.prepareNamed(n)
	case *ast.Execute:
		return st.executeNamed(n)
	case *ast.Deallocate:
		return result{}, st.deallocateNamed(n.Name)
	case *ast.DDL:
		return st.guessingColumns(func() (result, error) { return st.define(p, n) })
	case *ast.ShowGrants:
		return st.showGrants()
	case *ast.ShowPrivileges:
		return st.showPrivileges(p)
	case *ast.Show:
		return st.show(p, n)
	case *ast.Use:
		return result{}, st.use(p, n)
	case *ast.Kill:
		return result{}, st.kill(p, n)
	}
	// What is left begins or ends a transaction, or locks tables. Nothing is written, so there is nothing to do.
	return result{}, nil
}

func (st *statement) selectRows(p *frontend.Statement, tree ast.SelectStatement) (result, error) {
	if tree.GetInto() != nil {
		return result{}, st.selectInto(p, tree)
	}
	lowered, err := st.lower(p, tree, st.number("sql_select_limit"))
	if err != nil {
		return result{}, err
	}
	if st.readsTables {
		st.session.state.noteTableRead()
	}
	st.countsAll = lowered.CountsAll
	q, err := st.plan(lowered)
	if err == nil {
		err = st.takePlace()
	}
	if err == nil && p.Keyword == "do" {
		return result{}, q.drain()
	}
	return result{query: q}, err
}

func (st *statement) use(p *frontend.Statement, n *ast.Use) error {
	_, err := st.runStock(p, n)
	if sql.ErrDatabaseNotFound.Is(err) {
		return st.compiler.UnknownDatabase(n.DBName.String())
	}
	return err
}

func (st *statement) kill(p *frontend.Statement, n *ast.Kill) error {
	id, err := st.evaluate(p, n.ConnID)
	if err != nil {
		return err
	}
	if id.Value.IsNull() || !id.Type.IsInteger() {
		return newError(mysql.ER_NO_SUCH_THREAD, "KILL takes the id of a connection; SHOW PROCESSLIST lists them")
	}
	return st.session.host.kill(st.session, id.Value.Word, n.Connection)
}

var errTimeout = errors.New("the query ran longer than max_execution_time allows")

// limitTime applies the MAX_EXECUTION_TIME hint or else the variable.
func (st *statement) limitTime(p *frontend.Statement) {
	milliseconds := p.TimeLimit
	if milliseconds == 0 && p.Reads {
		milliseconds = st.number("max_execution_time")
	}
	if milliseconds > 0 {
		st.timeLimit = time.AfterFunc(time.Duration(min(milliseconds, 1<<32))*time.Millisecond, func() {
			st.cancel(&Error{Code: codeTimeout, Err: errTimeout})
		})
	}
}
