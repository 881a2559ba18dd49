package expr

import (
	"slices"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// A condition is an expression of an integer type. It is true unless it is 0 or NULL.

// truth makes an expression a condition.
func (s site) truth(e *Expr) *Expr {
	s = s.conversion("truth", e).numeric()
	switch class := e.Type.Class(); {
	case class.Integral():
		return e
	case class == sqltype.Document: // To MySQL all JSON but the number 0 is true, false included.
		return s.pure(sqltype.Boolean, func(v *values) sqltype.Value {
			return sqltype.BoolValue(jsontext.Compare(jsontext.Document(v.text(0)), "0") != 0)
		})
	}
	return s.pure(sqltype.Boolean, func(v *values) sqltype.Value { return sqltype.BoolValue(v.double(0) != 0) })
}

func (s site) truths() []*Expr { return mapped(s.args, s.truth) }

func addLogicalOperators(add adder) {
	add("and", 2, many, func(s site) *Expr { return And(s.truths()...) })
	add("or", 2, many, func(s site) *Expr { return Or(s.truths()...) })
	add("not", 1, 1, func(s site) *Expr { return Not(s.truths()[0]) })
	add("xor", 2, 2, func(s site) *Expr {
		return s.with(s.name, s.truths()...).pure(sqltype.Boolean, func(v *values) sqltype.Value {
			return sqltype.BoolValue((v.at(0).Word != 0) != (v.at(1).Word != 0))
		})
	})
	add("isnull", 1, 1, func(s site) *Expr { return IsNull(s.args[0]) })
}

func isTrue(s site) *Expr  { return test("is_true", s.truths()[0], outcomes{whenTrue: 1}) }
func isFalse(s site) *Expr { return test("is_false", s.truths()[0], outcomes{whenFalse: 1}) }

// And is true if all the conditions are, or there are none. Each is evaluated only where none before it is false.
func And(conditions ...*Expr) *Expr { return connect("and", 0, conditions) }

// Or is true if any of the conditions is. Each is evaluated only where none before it is true.
func Or(conditions ...*Expr) *Expr { return connect("or", 1, conditions) }

// Conjuncts are the conditions of which e is the And. A nil e has none.
func Conjuncts(e *Expr) []*Expr { return appendOperands(nil, "and", e) }

// Disjuncts are the conditions of which e is the Or. A nil e has none.
func Disjuncts(e *Expr) []*Expr { return appendOperands(nil, "or", e) }

func appendOperands(operands []*Expr, name string, e *Expr) []*Expr {
	switch {
	case e == nil:
		return operands
	case !e.isCall(name):
		return append(operands, e)
	}
	for _, arg := range e.Args {
		operands = appendOperands(operands, name, arg)
	}
	return operands
}

func (e *Expr) isCall(name string) bool { return e.Op == OpCall && e.Name == name }

// connect makes AND or OR. One operand that has the deciding value gives it to the result.
func connect(name string, deciding int64, conditions []*Expr) *Expr {
	var operands []*Expr
	for _, condition := range conditions {
		operands = appendOperands(operands, name, condition)
	}
	switch len(operands) {
	case 0:
		return Bool(deciding == 0)
	case 1:
		return operands[0]
	}
	e := anyEnv.site(name, operands...).node(sqltype.Boolean, func(args []Evaluator) Evaluator {
		return &connective{args: args, deciding: deciding}
	})
	return e.nullableAsArguments().folded()
}

// nullableAsArguments finishes a new call that is NULL only if an argument is.
func (e *Expr) nullableAsArguments() *Expr {
	if e.Op == OpCall {
		e.Nullable = slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Nullable })
	}
	return e
}

type connective struct {
	args     []Evaluator
	deciding int64
	result   vector.Vector
	// undecided has the rows for the next operand.
	undecided []int32
}

func (c *connective) Eval(b *vector.Batch, rows []int32) (*vector.Vector, error) {
	c.result.Reset(b.Size, false)
	c.undecided = slices.Grow(c.undecided[:0], len(rows))[:len(rows)]
	for _, arg := range c.args {
		if len(rows) == 0 {
			break
		}
		v, err := arg.Eval(b, rows)
		if err != nil {
			return nil, err
		}
		rows = c.take(v, rows)
	}
	return &c.result, nil
}

// take applies one operand, and returns the rows that it does not decide.
func (c *connective) take(v *vector.Vector, rows []int32) []int32 {
	words, result, undecided, count := v.Words, c.result.Words, c.undecided, 0
	if c.result.Tagged |= v.Tagged & sqltype.Missing; c.result.Tagged == sqltype.Plain {
		for _, row := range rows {
			truth := bit(words[row] != 0)
			result[row], undecided[count] = truth, row
			count += int(truth ^ c.deciding)
		}
		return undecided[:count]
	}
	tags, resultTags := v.Tags, c.result.Tags
	for _, row := range rows {
		truth, missing := bit(words[row] != 0), tags[row]&sqltype.Missing
		open := truth ^ c.deciding | int64(missing)
		result[row], resultTags[row], undecided[count] = truth, (resultTags[row]|missing)&sqltype.Tag(open), row
		count += int(open)
	}
	return undecided[:count]
}

// bit compiles to no branch.
func bit(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// Not negates a condition.
func Not(condition *Expr) *Expr {
	s := anyEnv.site("not", condition).withLoop(func(c *lifted, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			result[row] = bit(words[row] == 0)
		}
	})
	return s.pure(sqltype.Boolean, func(v *values) sqltype.Value { return sqltype.BoolValue(v.at(0).Word == 0) }).nullableAsArguments()
}

// IsNull tells whether an expression of any type is NULL.
func IsNull(e *Expr) *Expr { return test("isnull", e, outcomes{whenNull: 1}) }

// IsNotFalse is 1 where a condition is true or NULL, and otherwise 0.
func IsNotFalse(condition *Expr) *Expr {
	return test("is_not_false", condition, outcomes{whenTrue: 1, whenNull: 1})
}

// outcomes are the results of a test such as IS TRUE, which is never NULL.
type outcomes struct{ whenFalse, whenTrue, whenNull int64 }

func test(name string, e *Expr, o outcomes) *Expr {
	call := anyEnv.site(name, e).node(sqltype.Boolean, func(args []Evaluator) Evaluator {
		return &tester{arg: args[0], table: [4]int64{o.whenFalse, o.whenTrue, o.whenNull, o.whenNull}}
	})
	call.Nullable = false
	return call.folded()
}

type tester struct {
	arg    Evaluator
	table  [4]int64
	result vector.Vector
}

func (t *tester) Eval(b *vector.Batch, rows []int32) (*vector.Vector, error) {
	v, err := t.arg.Eval(b, rows)
	if err != nil {
		return nil, err
	}
	t.result.Reset(b.Size, false)
	words, tags, result := v.Words, v.Tags, t.result.Words
	for _, row := range rows {
		result[row] = t.table[(bit(words[row] != 0)|int64(tags[row]&sqltype.Missing)<<1)&3]
	}
	release(t.arg)
	return &t.result, nil
}

// RejectsNull is true only if the condition cannot be true when the columns that pass isNull are all NULL.
func (e *Expr) RejectsNull(isNull func(*Column) bool) bool { return e.cannotBe(true, isNull) }

func (e *Expr) cannotBe(truth bool, isNull func(*Column) bool) bool {
	can := func(arg *Expr) bool { return !arg.cannotBe(truth, isNull) }
	switch {
	case e.isCall("and") && truth, e.isCall("or") && !truth:
		return slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !can(arg) })
	case e.isCall("and"), e.isCall("or"):
		return !slices.ContainsFunc(e.Args, can)
	case e.isCall("not"):
		return e.Args[0].cannotBe(!truth, isNull)
	case e.isCall("isnull"):
		return !truth && e.Args[0].mustBeNull(isNull)
	case e.isCall("is_true"), e.isCall("is_false"):
		return truth && e.Args[0].cannotBe(e.Name == "is_true", isNull)
	}
	return e.mustBeNull(isNull)
}

func (e *Expr) mustBeNull(isNull func(*Column) bool) bool {
	switch {
	case e.Op == OpColumn:
		return isNull(e.Column)
	case e.Op == OpConstant:
		return e.Value.IsNull()
	case e.isCall("in"):
		return e.Args[0].mustBeNull(isNull)
	}
	return e.strict && slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.mustBeNull(isNull) })
}
