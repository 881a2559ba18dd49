package session

import (
	"errors"
	"math"

	vitess "github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// guessingColumns lets tables guess their columns while work lowers and plans a query: see scan.Guessed. It
// repeats the work after a wrong guess, so that must have no effect before its query is planned.
func (st *statement) guessingColumns(work func() (result, error)) (result, error) {
	st.guesses.Allowed.Store(true)
	defer st.guesses.Allowed.Store(false)
	for {
		st.guesses.Made.Store(false)
		outcome, err := work()
		refusal, isRefusal := errors.AsType[*vitess.SQLError](err)
		switch {
		case errors.Is(err, scan.ErrOtherColumns):
		case isRefusal && refusal.Num == mysql.ER_BAD_FIELD_ERROR && st.guesses.Made.Load():
			st.guesses.Allowed.Store(false)
		default:
			return outcome, err
		}
	}
}

// lowerToInspect lowers a query that will not be run. Its typed tables may have only their latest columns.
func (st *statement) lowerToInspect(p *frontend.Statement, query ast.SelectStatement) (lowered *frontend.Result, _ error) {
	_, err := st.guessingColumns(func() (_ result, err error) {
		lowered, err = st.lower(p, query, math.MaxInt64)
		return result{}, err
	})
	return lowered, err
}
