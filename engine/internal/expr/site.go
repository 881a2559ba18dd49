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

// site is one place in a statement where an operator or function is used.
type site struct {
	env  *Env
	name string
	args []*Expr
	// err is the first refusal at this site or any made from it.
	err *error
	callOptions
}

// callOptions say how a function of one row is run.
type callOptions struct {
	takesNulls, amplifies, isVolatile bool
	loop                              loop
	newLoop                           func() loop
	variant                           string
}

// builder binds a function at a site, whose list of arguments it may change.
type builder = func(site) *Expr

func (env *Env) site(name string, args ...*Expr) site {
	return site{env: env, name: name, args: args, err: new(error)}
}

// with is another use, from which this site's expression is made.
func (s site) with(name string, args ...*Expr) site {
	return site{env: s.env, name: name, args: args, err: s.err}
}

// conversion is the site of an implicit conversion. The variant tells it from others to the same type.
func (s site) conversion(variant string, e *Expr) site {
	s = s.with("", e)
	s.variant = variant
	return s
}

func (s site) withArgument(i int, e *Expr) site {
	if s.args[i] != e {
		s.args = slices.Clone(s.args)
		s.args[i] = e
	}
	return s
}

// takingNulls is for a function that is not simply NULL when an argument is.
func (s site) takingNulls() site {
	s.takesNulls = true
	return s
}

// amplifying is for a function whose result can be far longer than its arguments.
func (s site) amplifying() site {
	s.amplifies = true
	return s
}

// volatile is for a function that must be called exactly once for each row.
func (s site) volatile() site {
	s.isVolatile = true
	return s
}

// withLoop gives the function a faster form. Nil gives it none.
func (s site) withLoop(fast loop) site {
	s.loop = fast
	return s
}

// withLoopPerWorker is withLoop for a loop with state.
func (s site) withLoopPerWorker(newLoop func() loop) site {
	s.newLoop = newLoop
	return s
}

// refuse fails the statement. It returns a stand-in, so that callers need not check.
func (s site) refuse(format string, args ...any) *Expr {
	*s.err = cmp.Or(*s.err, fmt.Errorf(format, args...))
	return null()
}

// fail is refuse with MySQL's number for the error.
func (s site) fail(code int, format string, args ...any) *Expr {
	return s.refuse("%w", Errorf(code, format, args...))
}

// Errorf returns an error with one of MySQL's numbers.
func Errorf(code int, format string, args ...any) error {
	return vitess.NewSQLError(code, vitess.SSUnknownSQLState, format, args...)
}

func (s site) typ(i int) sqltype.Type    { return s.args[i].Type }
func (s site) class(i int) sqltype.Class { return s.args[i].Type.Class() }
func (s site) isColumn(i int) bool       { return s.args[i].Op == OpColumn }

func (s site) everyPlace() []int {
	places := make([]int, len(s.args))
	for i := range places {
		places[i] = i
	}
	return places
}

// constant is argument i's value, if it is known now, and otherwise NULL.
func (s site) constant(i int) (v sqltype.Value, known bool) {
	if s.args[i].Op != OpConstant {
		return sqltype.NullValue, false
	}
	return s.args[i].Value, true
}

// hasValue tells whether argument i is a constant other than NULL.
func (s site) hasValue(i int) bool {
	v, _ := s.constant(i)
	return !v.IsNull()
}

// constants reads the arguments that are constants, and raises no warning. The others are NULL.
func (s site) constants() *values {
	v := &values{env: s.env, types: s.operands(), args: make([]sqltype.Value, len(s.args)), quiet: true}
	for i := range s.args {
		v.args[i], _ = s.constant(i)
	}
	return v
}

// pure makes a function that cannot fail. Unless the site takes NULLs, it is NULL when any argument is.
func (s site) pure(t sqltype.Type, compute func(v *values) sqltype.Value) *Expr {
	return s.checked(t, func(v *values) (sqltype.Value, error) { return compute(v), nil })
}

// checked is pure for a function that can fail.
func (s site) checked(t sqltype.Type, f compute) *Expr { return s.perWorker(t, shared(f)) }

func shared(f compute) func() compute { return func() compute { return f } }

// perWorker is checked for a function with state, such as a compiled pattern, of which each worker has its own.
func (s site) perWorker(t sqltype.Type, newCompute func() compute) *Expr {
	return s.fold(s.unfolded(t, newCompute))
}

func (s site) unfolded(t sqltype.Type, newCompute func() compute) *Expr {
	types := s.operands()
	e := s.node(t, func(args []Evaluator) Evaluator {
		c := &lifted{
			values:      values{env: s.env, types: types, args: make([]sqltype.Value, len(args)), check: interrupt.On(s.env.Context)},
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

// node makes the site's call from a kernel that evaluates the arguments itself.
func (s site) node(t sqltype.Type, kernel func(args []Evaluator) Evaluator) *Expr {
	e := &Expr{
		Op: OpCall, Type: t, Nullable: true, Name: s.name, Args: slices.Clone(s.args),
		Volatile: s.isVolatile, kernel: kernel, variant: s.variant,
	}
	e.Amplifies = s.amplifies || e.copiesLongConstant()
	return e
}

// longConstant is the length of a constant of which a batch of copies would be large.
const longConstant = 4 << 10

func (e *Expr) copiesLongConstant() bool {
	return e.Type.Textual() && slices.ContainsFunc(e.Args, (*Expr).IsLongConstant)
}

// IsLongConstant tells whether the expression is a constant of which a batch of copies would be large.
func (e *Expr) IsLongConstant() bool { return len(e.Value.Text) > longConstant }

// fold evaluates a call on constants now.
func (s site) fold(e *Expr) *Expr {
	if *s.err != nil {
		return e
	}
	folded := e.folded()
	if e.Type.Class() == sqltype.Double && math.Abs(folded.Value.Double()) >= 1<<63 {
		return e // withinBigint must see that it was computed.
	}
	return folded
}

// maxFolded keeps a plan from holding many long strings.
const maxFolded = 1 << 20

// folded is a call's value if all its arguments are constants. One that fails is left to fail when it is run.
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

// Folded is e with a constant for each call whose arguments are, or so become, constants.
func (env *Env) Folded(e *Expr) *Expr {
	if args := mapped(e.Args, env.Folded); !slices.Equal(args, e.Args) {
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
