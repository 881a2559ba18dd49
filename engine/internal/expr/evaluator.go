package expr

import (
	"fmt"
	"maps"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Evaluator computes one expression. Each worker has its own.
type Evaluator interface {
	// Eval computes the expression for rows, which must be among the batch's selected rows. Each value is at its row's
	// index in the result, a vector of at least the batch's size. The caller must not change the vector, which is valid
	// until the next call or the end of the batch. Eval does not change the batch's selection.
	Eval(b *vector.Batch, rows []int32) (*vector.Vector, error)
}

// Compile returns an evaluator for batches in which each column is at the index that places gives.
func (e *Expr) Compile(places map[*Column]int) Evaluator { return e.compile(places, nil) }

func (e *Expr) compile(places map[*Column]int, operands map[*sharedOperand]*keptVector) Evaluator {
	switch {
	case e.Op == OpConstant:
		return &constantEvaluator{value: e.Value, textual: e.Type.Textual()}
	case e.Op == OpColumn:
		place, found := places[e.Column]
		if !found {
			panic(fmt.Sprintf("the column %s is read where it is not given", e))
		}
		return columnEvaluator(place)
	case e.Op == OpSubquery:
		panic("a subquery is left in an expression")
	case e.shared != nil && len(e.Args) == 0:
		return operands[e.shared]
	case e.shared != nil:
		sharing := &sharingEvaluator{operand: e.Args[0].compile(places, operands)}
		inner := map[*sharedOperand]*keptVector{e.shared: &sharing.kept}
		maps.Copy(inner, operands)
		sharing.body = e.Args[1].compile(places, inner)
		return sharing
	case e.shortcut != nil:
		if faster := e.shortcut(e.Args); faster != nil {
			return faster.compile(places, operands)
		}
	}
	args := make([]Evaluator, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.compile(places, operands)
	}
	return e.kernel(args)
}

// Evaluate computes an expression that reads no column and has no subquery.
func (e *Expr) Evaluate() (sqltype.Value, error) {
	if e.Op == OpConstant {
		return e.Value, nil
	}
	one := &vector.Batch{Size: 1, Rows: vector.All(1)}
	v, err := e.Compile(nil).Eval(one, one.Rows)
	if err != nil {
		return sqltype.NullValue, err
	}
	return v.Value(0), nil
}

type columnEvaluator int

func (place columnEvaluator) Eval(b *vector.Batch, _ []int32) (*vector.Vector, error) {
	return b.Column(int(place))
}

type constantEvaluator struct {
	value   sqltype.Value
	textual bool
	filled  vector.Vector
}

func (c *constantEvaluator) Eval(b *vector.Batch, _ []int32) (*vector.Vector, error) {
	if len(c.filled.Words) < b.Size {
		c.filled.Reset(b.Size, c.textual)
		c.filled.Fill(vector.All(b.Size), c.value)
	}
	return &c.filled, nil
}

// sharedOperand identifies, by its address, an operand that is evaluated once and used several times.
type sharedOperand struct{ name string }

// sharingFirst wraps the builder of an operator that uses its first operand several times. RAND() BETWEEN a AND b
// expands to two comparisons, which must see the same random number. So a volatile operand is evaluated once by a call
// named with_operand, and the expansion reads it through a placeholder:
//
//	with_operand(RAND(), operand() >= a AND operand() <= b)
func sharingFirst(build builder) builder {
	return func(s callSite) *Expr {
		var wrappers []*Expr
		var share func(e *Expr) *Expr
		share = func(e *Expr) *Expr {
			if fields := e.Fields(); fields != nil {
				return Row(mapExprs(fields, share)...)
			}
			if !e.IsVolatile() || e.shared != nil && len(e.Args) == 0 {
				return e
			}
			shared := &sharedOperand{name: "operand"}
			wrappers = append(wrappers, &Expr{Op: OpCall, Nullable: true, Name: "with_operand", Args: []*Expr{e}, shared: shared})
			return &Expr{Op: OpCall, Type: e.Type, Nullable: e.Nullable, Name: shared.name, Volatile: true, shared: shared}
		}
		body := build(s.withArgument(0, share(s.args[0])))
		for _, wrapper := range wrappers {
			wrapper.Type, wrapper.Args = body.Type, append(wrapper.Args, body)
			body = wrapper
		}
		return body
	}
}

// sharingEvaluator evaluates with_operand: first the operand, and then the body, whose placeholders read kept.
type sharingEvaluator struct {
	operand, body Evaluator
	kept          keptVector
}

func (s *sharingEvaluator) Eval(b *vector.Batch, rows []int32) (_ *vector.Vector, err error) {
	if s.kept.values, err = s.operand.Eval(b, rows); err != nil {
		return nil, err
	}
	return s.body.Eval(b, rows)
}

type keptVector struct{ values *vector.Vector }

func (k *keptVector) Eval(*vector.Batch, []int32) (*vector.Vector, error) { return k.values, nil }

func mapExprs(exprs []*Expr, change func(*Expr) *Expr) []*Expr {
	changed := make([]*Expr, len(exprs))
	for i, e := range exprs {
		changed[i] = change(e)
	}
	return changed
}
