package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// variables tracks the user variables that a statement reads and assigns.
//
// MySQL evaluates := row after row, whereas we compute many rows at once. So := is accepted only where no row depends
// on the previous row: in the select list of the outermost query, and only if every row assigns the variable before
// reading it. Reading the variable is then the same as reading the assigned value. SELECT @a := x, @a + 1 FROM t is
// accepted, and SELECT @n := @n + 1 FROM t is refused.
type variables struct {
	// assigner is the one SELECT whose select list may have :=.
	assigner *block
	// assignments is a list of the assignments so far, with the latest first.
	assignments *assignment
	// readEarlier has the variables that are read before any assignment, and so with their values from before the
	// statement.
	readEarlier map[string]bool
	// readsAssigned tells that some variable is read after its assignment.
	readsAssigned bool
}

type assignment struct {
	earlier *assignment
	name    string // in lower case
	// value is the column that holds the assigned value. It is nil if only some rows assign the variable.
	value *expr.Column
}

func (a *assignment) find(name string) *assignment {
	for a != nil && a.name != name {
		a = a.earlier
	}
	return a
}

// skippable returns the scope for an operand that MySQL may not evaluate, such as the second operand of AND. := is
// refused there.
func (s *scope) skippable() *scope {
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
	return r.recordAssignment(name, value).Read()
}

// recordAssignment gives a variable's new value a column, so that the value is computed once however often it is read.
func (r *resolver) recordAssignment(name string, value *expr.Expr) *expr.Column {
	b, computed := r.assigner, plan.Compute("@"+name, value)
	if len(b.assigned) == MaxDepth {
		failTooDeep()
	}
	b.assigned = append(b.assigned, computed)
	b.afterHaving.Add(computed.Column)
	r.assignments = &assignment{r.assignments, name, computed.Column}
	return computed.Column
}

// choice lowers CASE or IF. isBranch tells which arguments are results rather than conditions. A variable that the
// branches assign becomes the same choice among the assigned values: after IF(a, @n := 1, @n := 2), @n is IF(a, 1, 2).
func (r *resolver) choice(s *scope, function string, syntax []ast.Expr, isBranch func(i int) bool) *expr.Expr {
	args, after := make([]*expr.Expr, len(syntax)), make([]*assignment, len(syntax))
	var names []string
	for i, e := range syntax {
		switch before := r.assignments; {
		case i == 0:
			args[i] = r.scalar(s, e)
		case !isBranch(i):
			args[i] = r.scalar(s.skippable(), e)
		default:
			args[i] = r.scalar(s, e)
			after[i], r.assignments = r.assignments, before
			for a := after[i]; a != before; a = a.earlier {
				if !slices.Contains(names, a.name) {
					names = append(names, a.name)
				}
			}
		}
	}
	for i := 1; function == "simple case" && i < len(args); i++ {
		if !isBranch(i) {
			r.warnOfNoMatch("=", args[0], args[i])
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
			r.recordAssignment(name, r.apply(function, values...))
		}
	}
	return r.apply(function, args...)
}

// addAssigned adds a column to the select list for the last value of each assigned variable, and returns the variables'
// names.
func (r *resolver) addAssigned(list *plan.Project, distinct bool) (names []string) {
	if b := r.assigner; r.readsAssigned && (len(b.keys) > 0 || len(b.windows) > 0) {
		// MySQL then evaluates some items before the grouping or the window and others after it, so their order is not
		// the written one.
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
