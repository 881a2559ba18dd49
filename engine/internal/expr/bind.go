package expr

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Call binds a function or an operator, whose name is in lower case, to its arguments. A DECIMAL result may hold spare
// digits, which Rounded removes.
func (env *Env) Call(name string, args ...*Expr) (*Expr, error) {
	f, found := functions()[name]
	if !found {
		return nil, UnsupportedFunction(name)
	}
	if err := CheckArguments(name, args, f.fewest, f.most); err != nil {
		return nil, err
	}
	return env.bind(f.name, args, f.build)
}

// CheckArguments returns MySQL's error if a call has too few or too many arguments.
func CheckArguments(name string, args []*Expr, fewest, most int) error {
	if len(args) < fewest || len(args) > most {
		return Errorf(mysql.ER_WRONG_PARAMCOUNT_TO_NATIVE_FCT, "Incorrect or unsupported parameter count in the call to native function '%s'", name)
	}
	return nil
}

var (
	// rowOperators may have row constructors as operands.
	rowOperators = []string{"=", "<>", "<=>", "<", "<=", ">", ">=", "in"}
	// operandRepeaters expand to an expression that uses an operand several times, so each level of nesting can double
	// the size.
	operandRepeaters = []string{"between", "in", "simple case", "nullif", "field", "make_set", "least", "greatest", "<", "<=", ">", ">="}
)

// maxNodes limits the nodes of an expanded expression, not counting constants.
const maxNodes = 50_000

func (env *Env) bind(name string, args []*Expr, build builder) (*Expr, error) {
	if err := env.Context.Err(); err != nil {
		return nil, err
	}
	s := env.site(name, slices.Clone(args)...)
	for _, arg := range args {
		if arg.Fields() != nil && !slices.Contains(rowOperators, name) {
			s.fail(mysql.ER_OPERAND_COLUMNS, "Operand should contain 1 column(s) in %s", arg)
			return nil, *s.err
		}
	}
	e := s.withoutZeroDates(build(s))
	if slices.Contains(operandRepeaters, name) && e.tooLarge() {
		s.refuse("the expression is too large: it nests many BETWEEN, IN, CASE or NULLIF, or has a long list of values that are not constants of one type")
	}
	if *s.err != nil {
		return nil, *s.err
	}
	return e, nil
}

func (e *Expr) tooLarge() bool {
	nodes := 0
	return e.Contains(func(part *Expr) bool {
		if part.Op != OpConstant {
			nodes++
		}
		return nodes > maxNodes
	})
}

func (env *Env) bindOne(name string, e *Expr, build builder) (*Expr, error) {
	return env.bind(name, []*Expr{e}, build)
}

// CastAs binds CAST(e AS target).
func (env *Env) CastAs(e *Expr, target CastTarget) (*Expr, error) {
	target.Name = strings.ToLower(target.Name)
	return env.bindOne("cast_as_"+target.String(), e, target.cast)
}

// ConvertUsing binds CONVERT(e USING characterSet).
func (env *Env) ConvertUsing(e *Expr, characterSet string) (*Expr, error) {
	return env.bindOne("convert_using_"+strings.ToLower(characterSet), e, func(s callSite) *Expr { return s.castChars(characterSet, -1) })
}

// Collate binds e COLLATE name.
func (env *Env) Collate(e *Expr, name string) (*Expr, error) {
	return env.bindOne("collate_"+strings.ToLower(name), e, collate(name))
}

// Introduce binds a string literal that follows the name of a character set, as in _latin1'text'.
func (env *Env) Introduce(characterSet string, literal *Expr) (*Expr, error) {
	return env.bindOne("_"+characterSet, literal, introduce(characterSet))
}

// DateAdd binds date + INTERVAL amount unit, or the difference.
func (env *Env) DateAdd(date, amount *Expr, unit string, subtract bool) (*Expr, error) {
	name, sign := "date_add_", int64(1)
	if subtract {
		name, sign = "date_sub_", -1
	}
	return env.bind(name+strings.ToLower(unit), []*Expr{date, amount}, dateAdd(unit, sign))
}

// Extract binds EXTRACT(unit FROM e).
func (env *Env) Extract(unit string, e *Expr) (*Expr, error) {
	return env.bindOne("extract_"+strings.ToLower(unit), e, extractUnit(unit))
}

// TimestampDiff binds TIMESTAMPDIFF(unit, from, to).
func (env *Env) TimestampDiff(unit string, from, to *Expr) (*Expr, error) {
	return env.bind("timestampdiff_"+strings.ToLower(unit), []*Expr{from, to}, timestampDiff(unit))
}

// Truth converts e to a condition: an integer that counts as true unless it is 0 or NULL.
func (env *Env) Truth(e *Expr) (*Expr, error) {
	return env.bindOne("", e, func(s callSite) *Expr { return s.truth(e) })
}

// Number converts e as arithmetic reads it: to an integer, a DECIMAL or a DOUBLE.
func (env *Env) Number(e *Expr) (*Expr, error) {
	return env.bindOne("", e, func(s callSite) *Expr {
		s = s.hexAsNumbers()
		return s.convert(s.args[0], numberType(s.typ(0)))
	})
}

// Bits converts e as a bit operator reads it. A binary string is left as it is.
func (env *Env) Bits(e *Expr) (*Expr, error) {
	return env.bindOne("", e, func(s callSite) *Expr { return s.bits(e) })
}

// Text converts e as a string function reads it.
func (env *Env) Text(e *Expr) (*Expr, error) {
	return env.bindOne("", e, func(s callSite) *Expr { return s.convert(e, s.collation(e).textType()) })
}

// JSON converts e as JSON_ARRAY reads it, so text becomes a JSON string and is not parsed.
func (env *Env) JSON(e *Expr) (*Expr, error) {
	return env.bindOne("", e, func(s callSite) *Expr { return s.convert(e, sqltype.JSON) })
}

// Cast converts e to the type of a column that will hold it, without cutting it to the type's length or range.
func (env *Env) Cast(e *Expr, to sqltype.Type) (*Expr, error) {
	return env.bindOne("", e, func(s callSite) *Expr { return s.convertForColumn(e, to) })
}

// Comparable converts two expressions to types that have the same keys, and whose keys compare as IN compares the
// original values.
func (env *Env) Comparable(a, b *Expr) (left, right *Expr, err error) {
	_, err = env.bind("comparison", []*Expr{a, b}, func(s callSite) *Expr {
		left, right = a, b
		if !a.Type.Equal(b.Type) {
			left, right = s.subcall("in").comparable(a, b)
		}
		return left
	})
	return left, right, err
}

// CommonType is the type of a UNION of the expressions.
func (env *Env) CommonType(exprs ...*Expr) (t sqltype.Type, err error) {
	_, err = env.bind("UNION", exprs, func(s callSite) *Expr {
		t = withHeldScale(s.resultType(exprs), 0)
		return Null(t)
	})
	return t, err
}

// Unify converts expressions to their CommonType.
func (env *Env) Unify(exprs ...*Expr) ([]*Expr, error) {
	t, err := env.CommonType(exprs...)
	unified := make([]*Expr, len(exprs))
	for i := 0; i < len(exprs) && err == nil; i++ {
		unified[i], err = env.Cast(exprs[i], t)
	}
	return unified, err
}

// Rounded rounds off e's spare digits. That gives the value which is shown, stored and grouped by.
func Rounded(e *Expr) *Expr {
	if e.Type.Spare == 0 {
		return e
	}
	return anyEnv.site("").convert(e, withHeldScale(e.Type, 0))
}
