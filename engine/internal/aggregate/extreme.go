package aggregate

import (
	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// labelled makes text of an ENUM or SET, which MIN and MAX compare by label.
func labelled(ctx *sql.Context, e sql.Expression) sql.Expression {
	if sqltype.ClassOf(e.Type(ctx)).Labelled() {
		return exact.Text(ctx, e)
	}
	return e
}

func extremeType(ctx *sql.Context, args []sql.Expression) sql.Type {
	return labelled(ctx, args[0]).Type(ctx)
}

// extreme is MIN or MAX. Boxed and unboxed values compete only in Result.
type extreme struct {
	*extremeRule
	boxed    any
	fixed    int64
	hasFixed bool
}

type extremeRule struct {
	sign    int // of a better value's comparison with a worse one
	compare func(a, b any) (int, error)
	typ     sql.Type
}

func startExtreme(sign int) starter {
	return func(ctx *sql.Context, f *Function) error {
		t := f.Args[0].Type(ctx)
		rule := &extremeRule{sign: sign, compare: sqltype.Order(t), typ: t}
		_, f.Scale, f.Fixed = digits(t)
		f.newState = func() State { return &extreme{extremeRule: rule} }
		return nil
	}
}

func (e *extreme) AddFixed(v, _ int64) {
	if !e.hasFixed || (v > e.fixed) == (e.sign > 0) {
		e.fixed, e.hasFixed = v, true
	}
}

func (e *extreme) beatenBy(v any) (bool, error) {
	if e.boxed == nil {
		return true, nil
	}
	order, err := e.compare(v, e.boxed)
	return order*e.sign > 0, err
}

func (e *extreme) add(ctx *sql.Context, w *Workspace, args []any, _ int64) error {
	return e.offer(ctx, w, args[0])
}

func (e *extreme) offer(ctx *sql.Context, w *Workspace, v any) error {
	if better, err := e.beatenBy(v); err != nil || !better {
		return err
	}
	growth := budget.ValueSize(ctx, v) - budget.ValueSize(ctx, e.boxed)
	e.boxed = v
	return w.Add(ctx, growth)
}

func (e *extreme) Merge(ctx *sql.Context, w *Workspace, later State) error {
	other := later.(*extreme)
	if other.hasFixed {
		e.AddFixed(other.fixed, 1)
	}
	if other.boxed == nil {
		return nil
	}
	return e.offer(ctx, w, other.boxed)
}

func (e *extreme) Result(ctx *sql.Context) (v any, err error) {
	if !e.hasFixed {
		return e.boxed, nil
	}
	if decimal, ok := e.typ.(sql.DecimalType); ok {
		v = apd.New(e.fixed, -int32(decimal.Scale()))
	} else if v, _, err = e.typ.Convert(ctx, e.fixed); err != nil {
		return nil, err
	}
	if better, err := e.beatenBy(v); err != nil || !better {
		return e.boxed, err
	}
	return v, nil
}
