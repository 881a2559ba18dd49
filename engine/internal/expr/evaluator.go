package expr

import (
	"fmt"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Evaluator computes one expression. Each worker has its own.
type Evaluator interface {
	// Eval computes the values of some of the batch's selected rows, at the same places in a vector of at
	// least the batch's size. The caller must not change the vector, which lasts until the next call or the
	// end of the batch. Eval does not change the batch's selection.
	Eval(b *vector.Batch, rows []int32) (*vector.Vector, error)
}

// Compile returns an evaluator for batches that have each column at its place.
func (e *Expr) Compile(places map[*Column]int) Evaluator {
	switch e.Op {
	case OpConstant:
		return &constantEvaluator{value: e.Value, textual: e.Type.Textual()}
	case OpColumn:
		place, found := places[e.Column]
		if !found {
			panic(fmt.Sprintf("the column %s is read where it is not given", e))
		}
		return columnEvaluator(place)
	case OpSubquery:
		panic("a subquery is left in an expression")
	}
	args := make([]Evaluator, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.Compile(places)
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

// Function returns a call of a function that is written for one row. Compute is given NULLs too, and
// must not keep the values. It is called once for a run of rows with identical arguments.
func Function(name string, t sqltype.Type, compute func(args []sqltype.Value) (sqltype.Value, error), args ...*Expr) *Expr {
	return &Expr{Op: OpCall, Type: t, Nullable: true, Name: name, Args: args, kernel: func(args []Evaluator) Evaluator {
		return &lifted{compute: compute, textual: t.Textual(), args: args, vectors: make([]*vector.Vector, len(args)), values: make([]sqltype.Value, len(args))}
	}}
}

// lifted runs a function of one row over a batch.
type lifted struct {
	compute func([]sqltype.Value) (sqltype.Value, error)
	textual bool
	args    []Evaluator
	vectors []*vector.Vector
	values  []sqltype.Value
	result  vector.Vector
}

func (l *lifted) Eval(b *vector.Batch, rows []int32) (_ *vector.Vector, err error) {
	for i, arg := range l.args {
		if l.vectors[i], err = arg.Eval(b, rows); err != nil {
			return nil, err
		}
	}
	result := &l.result
	result.Reset(b.Size, l.textual)
	for n, row := range rows {
		if n > 0 && identical(l.vectors, row, rows[n-1]) {
			result.Words[row], result.Tags[row] = result.Words[rows[n-1]], result.Tags[rows[n-1]]
			continue
		}
		for i, v := range l.vectors {
			l.values[i] = v.Value(row)
		}
		value, err := l.compute(l.values)
		if err != nil {
			return nil, err
		}
		result.Set(row, value)
	}
	return result, nil
}

func identical(vectors []*vector.Vector, a, b int32) bool {
	for _, v := range vectors {
		if v.Words[a] != v.Words[b] || v.Tags[a] != v.Tags[b] {
			return false
		}
	}
	return true
}
