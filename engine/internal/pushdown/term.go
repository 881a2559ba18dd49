package pushdown

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/internal/budget"
)

// term is one worker's way to the value of an expression.
type term struct {
	w *worker
	// input is set, and cache is not, for a plain column that is cheap to read again.
	input int
	cache *cache[any]
}

func (w *worker) terms(exprs []sql.Expression) []*term {
	terms := make([]*term, len(exprs))
	for i, e := range exprs {
		terms[i] = w.term(e)
	}
	return terms
}

func (w *worker) term(e sql.Expression) *term {
	if field, ok := e.(*expression.GetField); ok && w.inputs[field.Index()].level > 0 {
		return &term{w: w, input: field.Index()}
	}
	evaluate, size := w.evaluator(e), func(v any) int64 { return budget.ValueSize(w.ctx, v) }
	return &term{w: w, cache: newCache(w, reads(w.ctx, e), func() any { return evaluate()[0] }, size)}
}

// evaluator gives the plain way to the values of expressions, in a slice that it reuses.
func (w *worker) evaluator(exprs ...sql.Expression) func() []any {
	inputs, own, values := reads(w.ctx, exprs...), make([]sql.Expression, len(exprs)), unshared[any](len(exprs))
	for i, e := range exprs {
		own[i] = w.own(e)
	}
	return func() []any {
		for _, i := range inputs {
			w.load(i)
		}
		for i, e := range own {
			var err error
			values[i], err = e.Eval(w.ctx, w.row)
			w.fail(err)
		}
		return values
	}
}

// own copies an expression for the worker, since some keep state between rows.
func (w *worker) own(e sql.Expression) sql.Expression {
	own, _, err := transform.Expr(w.ctx, e, func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		return e, transform.NewTree, nil
	})
	if err != nil {
		w.fail(err)
		return expression.NewLiteral(nil, e.Type(w.ctx))
	}
	return exact.Compile(w.ctx, own)
}

func (t *term) value() any {
	if t.cache == nil {
		return t.w.load(t.input)
	}
	return t.cache.get()
}
