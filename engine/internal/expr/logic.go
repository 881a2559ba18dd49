package expr

import (
	"slices"

	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// A condition is an expression of an integer type. It is true unless it is 0 or NULL.

// truth converts an expression to a condition.
func (s callSite) truth(e *Expr) *Expr {
	s = s.conversion("truth", e).hexAsNumbers()
	switch class := e.Type.Class(); {
	case class.Integral():
		return e
	case class == sqltype.Document: // MySQL takes all JSON but the number 0 for true, even the JSON value false.
		return s.perRow(sqltype.Boolean, func(v *rowArgs) sqltype.Value {
			return sqltype.BoolValue(jsontext.Compare(jsontext.Document(v.text(0)), "0") != 0)
		})
	}
	return s.perRow(sqltype.Boolean, func(v *rowArgs) sqltype.Value { return sqltype.BoolValue(v.double(0) != 0) })
}

func (s callSite) truths() []*Expr { return mapExprs(s.args, s.truth) }

func addLogicalOperators(add adder) {
	add("and", 2, many, func(s callSite) *Expr { return And(s.truths()...) })
	add("or", 2, many, func(s callSite) *Expr { return Or(s.truths()...) })
	add("not", 1, 1, func(s callSite) *Expr { return Not(s.truths()[0]) })
	add("xor", 2, 2, func(s callSite) *Expr {
		return s.subcall(s.name, s.truths()...).perRow(sqltype.Boolean, func(v *rowArgs) sqltype.Value {
			return sqltype.BoolValue((v.at(0).Word != 0) != (v.at(1).Word != 0))
		})
	})
	add("isnull", 1, 1, func(s callSite) *Expr { return IsNull(s.args[0]) })
}

func isTrue(s callSite) *Expr  { return truthTest("is_true", s.truths()[0], outcomes{whenTrue: 1}) }
func isFalse(s callSite) *Expr { return truthTest("is_false", s.truths()[0], outcomes{whenFalse: 1}) }

// And is true if all the conditions are true, or if there are none. Each condition is evaluated only for the rows where
// no earlier one is false.
func And(conditions ...*Expr) *Expr { return connect("and", 0, conditions) }

// Or is true if any of the conditions is true. Each condition is evaluated only for the rows where no earlier one is
// true.
func Or(conditions ...*Expr) *Expr { return connect("or", 1, conditions) }

// Conjuncts splits e at its ANDs. A nil e has no conjuncts.
func Conjuncts(e *Expr) []*Expr { return appendOperands(nil, "and", e) }

// Disjuncts splits e at its ORs. A nil e has no disjuncts.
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

// connect returns an AND or an OR. deciding is the value of an operand that settles the result by itself: 0 for AND,
// and 1 for OR.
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

// nullableAsArguments marks a call that was just made as nullable only if one of its arguments is.
func (e *Expr) nullableAsArguments() *Expr {
	if e.Op == OpCall {
		e.Nullable = slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Nullable })
	}
	return e
}

// connective evaluates AND or OR.
type connective struct {
	args     []Evaluator
	deciding int64
	result   vector.Vector
	// undecided has the rows whose result is still open, for which the next operand is evaluated.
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
		rows = c.applyOperand(v, rows)
	}
	return &c.result, nil
}

// applyOperand folds one operand into the result, and returns the rows that are still undecided. A NULL operand makes
// the result NULL, unless a later operand decides it.
func (c *connective) applyOperand(v *vector.Vector, rows []int32) []int32 {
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

// bit converts a bool to 0 or 1. The compiler makes no branch of it.
func bit(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// Not negates a condition.
func Not(condition *Expr) *Expr {
	s := anyEnv.site("not", condition).withLoop(func(c *callEvaluator, rows []int32) {
		words, result := c.vectors[0].Words, c.result.Words
		for _, row := range rows {
			result[row] = bit(words[row] == 0)
		}
	})
	return s.perRow(sqltype.Boolean, func(v *rowArgs) sqltype.Value { return sqltype.BoolValue(v.at(0).Word == 0) }).nullableAsArguments()
}

// IsNull returns the condition e IS NULL, for an e of any type.
func IsNull(e *Expr) *Expr { return truthTest("isnull", e, outcomes{whenNull: 1}) }

// IsNotFalse is 1 where a condition is true or NULL, and otherwise 0.
func IsNotFalse(condition *Expr) *Expr {
	return truthTest("is_not_false", condition, outcomes{whenTrue: 1, whenNull: 1})
}

// outcomes has the result of a test such as IS TRUE for each state of its operand. Such a test is never NULL.
type outcomes struct{ whenFalse, whenTrue, whenNull int64 }

func truthTest(name string, e *Expr, o outcomes) *Expr {
	call := anyEnv.site(name, e).node(sqltype.Boolean, func(args []Evaluator) Evaluator {
		return &truthTester{arg: args[0], table: [4]int64{o.whenFalse, o.whenTrue, o.whenNull, o.whenNull}}
	})
	call.Nullable = false
	return call.folded()
}

type truthTester struct {
	arg    Evaluator
	table  [4]int64
	result vector.Vector
}

func (t *truthTester) Eval(b *vector.Batch, rows []int32) (*vector.Vector, error) {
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

// RejectsNull tells whether the condition is sure not to be true when all the columns for which isNull is true are
// NULL. It may answer false when it cannot tell.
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
