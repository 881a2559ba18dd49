package expr

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	vitess "github.com/dolthub/vitess/go/mysql"

	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// callSite is a call of an operator or a function that is being bound. It is passed by value, and its methods return
// modified copies, so that a builder can chain them: s.takingNulls().perRow(…).
type callSite struct {
	env  *Env
	name string
	args []*Expr
	// err points to the first error in binding this call or any call that it expands to.
	err *error
	callOptions
}

// callOptions say how callEvaluator runs a row function. The methods of callSite that set them explain each.
type callOptions struct {
	takesNulls, amplifies, isVolatile bool
	loop                              fastLoop
	newLoop                           func() fastLoop
	variant                           string
}

// builder binds one function at a call site. It may change the site's list of arguments in place.
type builder = func(callSite) *Expr

func (env *Env) site(name string, args ...*Expr) callSite {
	return callSite{env: env, name: name, args: args, err: new(error)}
}

// subcall returns the site of another call that this call expands to. It shares this site's error, and none of its
// options.
func (s callSite) subcall(name string, args ...*Expr) callSite {
	return callSite{env: s.env, name: name, args: args, err: s.err}
}

// conversion returns the site of an implicit conversion of e. The variant tells it apart from other conversions to the
// same type.
func (s callSite) conversion(variant string, e *Expr) callSite {
	s = s.subcall("", e)
	s.variant = variant
	return s
}

func (s callSite) withArgument(i int, e *Expr) callSite {
	if s.args[i] != e {
		s.args = slices.Clone(s.args)
		s.args[i] = e
	}
	return s
}

// takingNulls makes the row function get NULL arguments too. Otherwise the result is NULL whenever an argument is.
func (s callSite) takingNulls() callSite {
	s.takesNulls = true
	return s
}

// amplifying marks a function whose result can be far longer than its arguments. See Expr.Amplifies.
func (s callSite) amplifying() callSite {
	s.amplifies = true
	return s
}

// volatile marks a function that must be called exactly once for each row.
func (s callSite) volatile() callSite {
	s.isVolatile = true
	return s
}

// withLoop gives the function a fast loop, which may be nil.
func (s callSite) withLoop(fast fastLoop) callSite {
	s.loop = fast
	return s
}

// withLoopPerWorker is like withLoop, for a loop with state, of which each worker needs its own.
func (s callSite) withLoopPerWorker(newLoop func() fastLoop) callSite {
	s.newLoop = newLoop
	return s
}

// refuse records an error, which Env.bind returns once the builder is done. It returns a NULL constant, so that the
// builder can carry on without checking.
func (s callSite) refuse(format string, args ...any) *Expr {
	*s.err = cmp.Or(*s.err, fmt.Errorf(format, args...))
	return null()
}

// fail is like refuse, with one of MySQL's error numbers.
func (s callSite) fail(code int, format string, args ...any) *Expr {
	return s.refuse("%w", Errorf(code, format, args...))
}

// Errorf returns an error with one of MySQL's numbers.
func Errorf(code int, format string, args ...any) error {
	return vitess.NewSQLError(code, vitess.SSUnknownSQLState, format, args...)
}

func (s callSite) typ(i int) sqltype.Type    { return s.args[i].Type }
func (s callSite) class(i int) sqltype.Class { return s.args[i].Type.Class() }
func (s callSite) isColumn(i int) bool       { return s.args[i].Op == OpColumn }

func (s callSite) allIndexes() []int {
	places := make([]int, len(s.args))
	for i := range places {
		places[i] = i
	}
	return places
}

// constant returns argument i's value if the argument is a constant, and otherwise NULL.
func (s callSite) constant(i int) (v sqltype.Value, known bool) {
	if s.args[i].Op != OpConstant {
		return sqltype.NullValue, false
	}
	return s.args[i].Value, true
}

// isNonNullConstant tells whether argument i is a constant other than NULL.
func (s callSite) isNonNullConstant(i int) bool {
	v, _ := s.constant(i)
	return !v.IsNull()
}

// constants returns the arguments as one row, so that a builder can read the constant ones. The other arguments are
// NULL, and no warning is raised.
func (s callSite) constants() *rowArgs {
	v := &rowArgs{env: s.env, types: s.operands(), args: make([]sqltype.Value, len(s.args)), quiet: true}
	for i := range s.args {
		v.args[i], _ = s.constant(i)
	}
	return v
}

// perRow binds a row function that cannot fail, and whose result has the type t.
func (s callSite) perRow(t sqltype.Type, compute func(v *rowArgs) sqltype.Value) *Expr {
	return s.perRowOrError(t, func(v *rowArgs) (sqltype.Value, error) { return compute(v), nil })
}

// perRowOrError binds a row function that can fail.
func (s callSite) perRowOrError(t sqltype.Type, f rowFunc) *Expr {
	return s.perRowWithState(t, stateless(f))
}

func stateless(f rowFunc) func() rowFunc { return func() rowFunc { return f } }

// perRowWithState binds a row function that has state, such as a compiled pattern. newCompute is called once for each
// worker.
func (s callSite) perRowWithState(t sqltype.Type, newCompute func() rowFunc) *Expr {
	return s.fold(s.perRowUnfolded(t, newCompute))
}

// perRowUnfolded is like perRowWithState, but does not evaluate a call on constants.
func (s callSite) perRowUnfolded(t sqltype.Type, newCompute func() rowFunc) *Expr {
	types := s.operands()
	e := s.node(t, func(args []Evaluator) Evaluator {
		c := &callEvaluator{
			rowArgs:     rowArgs{env: s.env, types: types, args: make([]sqltype.Value, len(args)), check: interrupt.On(s.env.Context)},
			callOptions: s.callOptions, name: s.name, textual: t.Textual(), compute: newCompute(),
			evaluators: args, vectors: make([]*vector.Vector, len(args)),
		}
		if s.newLoop != nil {
			c.loop = s.newLoop()
		}
		for i, arg := range args {
			if constant, ok := arg.(*constantEvaluator); ok {
				c.args[i] = constant.value
			} else {
				c.varying = append(c.varying, i)
			}
		}
		return c
	})
	e.strict = !s.takesNulls
	return e
}

// node makes the site's call from a kernel, whose evaluator is responsible for evaluating the arguments.
func (s callSite) node(t sqltype.Type, kernel func(args []Evaluator) Evaluator) *Expr {
	e := &Expr{
		Op: OpCall, Type: t, Nullable: true, Name: s.name, Args: slices.Clone(s.args),
		Volatile: s.isVolatile, kernel: kernel, variant: s.variant,
	}
	e.Amplifies = s.amplifies || e.copiesLongConstant()
	return e
}

// longConstant is the length above which a batch full of copies of a constant would take too much memory.
const longConstant = 4 << 10

func (e *Expr) copiesLongConstant() bool {
	return e.Type.Textual() && slices.ContainsFunc(e.Args, (*Expr).IsLongConstant)
}

// IsLongConstant tells whether the expression is a constant so long that a batch of copies would be large.
func (e *Expr) IsLongConstant() bool { return len(e.Value.Text) > longConstant }

// fold replaces a call on constants by its value.
func (s callSite) fold(e *Expr) *Expr {
	if *s.err != nil {
		return e
	}
	folded := e.folded()
	if e.Type.Class() == sqltype.Double && math.Abs(folded.Value.Double()) >= 1<<63 {
		return e // It stays a call, because withinBigint treats a computed DOUBLE differently from a literal.
	}
	return folded
}

// maxFolded is the longest result that is folded, so that a plan does not hold many long strings.
const maxFolded = 1 << 20

// folded returns a call's value as a constant if all its arguments are constants, and otherwise the call itself. A call
// that fails is not folded, so that it fails only if a row reaches it.
func (e *Expr) folded() *Expr {
	if e.Op != OpCall || e.Volatile || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Op != OpConstant }) {
		return e
	}
	v, err := e.Evaluate()
	if err != nil || len(v.Text) > maxFolded {
		return e
	}
	constant := Constant(e.Type, v)
	constant.padding = e.paddingOfResult()
	return constant
}

// Folded folds the calls on constants throughout e, from the bottom up. It is for an expression in which a column or a
// subquery has been replaced by a constant.
func (env *Env) Folded(e *Expr) *Expr {
	if args := mapExprs(e.Args, env.Folded); !slices.Equal(args, e.Args) {
		e = new(*e)
		e.Args = args
	}
	if e.Op == OpCall && !e.Amplifies && e.copiesLongConstant() {
		e = new(*e)
		e.Amplifies = true
	}
	return e.folded()
}

// invariant tells whether an expression has the same value for every row.
func (e *Expr) invariant() bool {
	return !e.Contains(func(part *Expr) bool { return part.Op == OpColumn || part.Op == OpSubquery || part.Volatile })
}
