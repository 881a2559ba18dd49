package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// variables follows a statement's user variables.
//
// MySQL runs := row after row, and we compute many rows at once. So := is taken only where no row
// depends on the one before: in the statement's own select list, with every row setting the variable
// before it reads it. A read is then the assigned value itself.
type variables struct {
	// assigner is the SELECT whose list may have :=.
	assigner *block
	// assignments has the latest first.
	assignments *assignment
	// readEarlier has the variables whose values from before the statement are read.
	readEarlier   map[string]bool
	readsAssigned bool
}

type assignment struct {
	earlier *assignment
	name    string // in lower case
	// value is nil if only some rows assign.
	value *expr.Column
}

func (a *assignment) find(name string) *assignment {
	for a != nil && a.name != name {
		a = a.earlier
	}
	return a
}

// unsure is the scope of an operand that MySQL may skip, as it does the second of AND.
func (s *scope) unsure() *scope {
	if !s.mayAssign {
		return s
	}
	changed := *s
	changed.mayAssign = false
	return &changed
}

func failCarried(name string) {
	unsupported("@%s would carry a value from one row to the next, which is not supported: "+
		"number rows with ROW_NUMBER() OVER (ORDER BY …), and use LAG() or SUM() OVER (…) for what went before", name)
}

func (r *resolver) userVariable(s *scope, name string) *expr.Expr {
	name = strings.ToLower(name)
	switch latest := r.assignments.find(name); {
	case latest == nil:
		if r.readEarlier == nil {
			r.readEarlier = map[string]bool{}
		}
		r.readEarlier[name] = true
		return r.Catalog.UserVariable(name)
	case latest.value == nil || s.block != r.assigner || s.clause != selectClause || s.inAggregate || s.inWindow:
		failCarried(name)
		return nil
	default:
		r.readsAssigned = true
		return must(AsVariable(r.Env, latest.value.Read()))
	}
}

// AsVariable converts a value to one of the few types that a user variable can have. A quotient
// keeps its spare digits. Times, labels and JSON become text.
func AsVariable(env *expr.Env, e *expr.Expr) (*expr.Expr, error) {
	switch e.Type.Class() {
	case sqltype.Signed:
		return env.Cast(e, sqltype.Int64)
	case sqltype.Unsigned:
		return env.Cast(e, sqltype.Uint64)
	case sqltype.Double:
		return env.Cast(e, sqltype.Float64)
	case sqltype.Decimal:
		return env.Cast(e, sqltype.DecimalType(e.Type.Digits(), e.Type.HeldScale()))
	case sqltype.Bytes, sqltype.Null:
		return e, nil
	}
	return env.Text(e)
}

func (r *resolver) systemVariable(name string) *expr.Expr {
	name = strings.ToLower(name)
	scope, plain, _ := strings.Cut(name, ".")
	if scope == "global" || scope == "session" || scope == "local" {
		name = plain
	}
	return must(r.Catalog.SystemVariable(name, scope == "global"))
}

func (r *resolver) assign(s *scope, name string, value *expr.Expr) *expr.Expr {
	name = strings.ToLower(name)
	if hasRows := r.assigner != nil && len(r.assigner.syntax.From) > 0; r.readEarlier[name] && hasRows {
		failCarried(name)
	}
	if !s.mayAssign {
		unsupported("@%s := is supported only in the select list of the statement's own query, where it is sure to be evaluated: "+
			"use SET, or ROW_NUMBER() OVER (ORDER BY …) to number rows", name)
	}
	return r.keep(name, value).Read()
}

// keep gives a variable's new value a column, so that it is computed once however often it is read.
func (r *resolver) keep(name string, value *expr.Expr) *expr.Column {
	b, computed := r.assigner, plan.Compute("@"+name, value)
	if len(b.assigned) == MaxDepth {
		failTooDeep()
	}
	b.assigned = append(b.assigned, computed)
	b.late.Add(computed.Column)
	r.assignments = &assignment{r.assignments, name, computed.Column}
	return computed.Column
}

// choice lowers CASE or IF. A variable that its branches assign becomes the same choice among their values:
// after IF(a, @n := 1, @n := 2), @n is IF(a, 1, 2).
func (r *resolver) choice(s *scope, function string, syntax []ast.Expr, isBranch func(i int) bool) *expr.Expr {
	args, after := make([]*expr.Expr, len(syntax)), make([]*assignment, len(syntax))
	var names []string
	for i, e := range syntax {
		switch before := r.assignments; {
		case i == 0:
			args[i] = r.single(s, e)
		case !isBranch(i):
			args[i] = r.single(s.unsure(), e)
		default:
			args[i] = r.single(s, e)
			after[i], r.assignments = r.assignments, before
			for a := after[i]; a != before; a = a.earlier {
				if !slices.Contains(names, a.name) {
					names = append(names, a.name)
				}
			}
		}
	}
	for _, name := range names {
		values := slices.Clone(args)
		for i := range values {
			if a := after[i].find(name); isBranch(i) && a != nil && a.value != nil {
				values[i] = a.value.Read()
			} else if isBranch(i) || values[i].IsVolatile() {
				values[i] = nil
			}
		}
		if slices.Contains(values, nil) {
			r.assignments = &assignment{earlier: r.assignments, name: name}
		} else {
			r.keep(name, r.apply(function, values...))
		}
	}
	return r.apply(function, args...)
}

// addAssigned adds to the select list the last value of each variable that it assigns, and returns their names.
func (r *resolver) addAssigned(list *plan.Project, distinct bool) (names []string) {
	if b := r.assigner; r.readsAssigned && (len(b.keys) > 0 || len(b.windows) > 0) {
		// MySQL then evaluates some items early and others late.
		unsupported("reading a variable after its := is not supported with GROUP BY or a window function: repeat the expression")
	}
	for a := r.assignments; a != nil; a = a.earlier {
		switch {
		case slices.Contains(names, a.name):
		case distinct:
			unsupported(":= is not supported with DISTINCT")
		case a.value == nil:
			failCarried(a.name)
		default:
			names, list.Items = append(names, a.name), append(list.Items, plan.Compute("@"+a.name, a.value.Read()))
		}
	}
	return names
}
