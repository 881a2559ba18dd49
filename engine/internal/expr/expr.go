// Package expr has typed expressions, and computes MySQL's operators and functions over vectors.
//
// An expression goes through two stages. First an Env binds a function to its arguments: it works out the result's type
// by MySQL's rules, adds implicit conversions, and evaluates a call on constants at once. The resulting Expr never
// changes, so goroutines can share it. Then each worker compiles the Expr to an Evaluator of its own, which holds the
// buffers and computes a batch at a time.
//
// To bind a function, Env.Call looks up its builder (functions.go) and gives it a callSite (site.go). Nearly every
// builder then supplies a row function, which computes one result from one row's arguments. This is all of CRC32:
//
//	s.ofBytes(sqltype.Uint64, func(_ *rowArgs, bytes []byte) sqltype.Value {
//		return sqltype.WordValue(int64(crc32.ChecksumIEEE(bytes)))
//	})
//
// The methods of rowArgs read an argument as text, a number or a date, as MySQL would. callEvaluator
// (call_evaluator.go) runs the row function over a batch. It makes the result NULL where an argument is NULL, calls the
// function once for rows with identical arguments, checks for cancellation, and charges long results to the memory
// budget.
//
// A common function also has a fast loop, which works directly on the vectors' words. The loop need not be complete:
// for a row that overflows or is otherwise unusual, it falls back to the row function. The row function alone defines
// the result, and tests compare each loop with it.
//
// AND, OR, CASE and COALESCE have evaluators of their own (logic.go, branch.go), because they evaluate each argument
// for only some rows. implied.go derives from a condition the ranges of values that a scan may restrict itself to.
package expr

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Column is a column of a table, or the result of a step of a query. Its address is its identity:
// two uses of one table have different Columns, and names serve only to show it.
type Column struct {
	Name string
	// Table is the alias of the column's table, and Database is the database of a stored table. Both are empty for a
	// computed column.
	Table, Database      string
	Type                 sqltype.Type
	Nullable, PrimaryKey bool
}

// Read returns an expression that reads the column.
func (c *Column) Read() *Expr {
	return &Expr{Op: OpColumn, Type: c.Type, Nullable: c.Nullable, Column: c}
}

// Op is the form of an expression.
type Op uint8

// The forms.
const (
	OpConstant Op = iota
	OpColumn
	OpCall
	// OpSubquery cannot be evaluated. The planner turns it into a join, and the executor into a constant.
	OpSubquery
)

// Expr is an expression. It is never changed once it is made.
type Expr struct {
	Op       Op
	Type     sqltype.Type
	Nullable bool

	Value  sqltype.Value // of a constant
	Column *Column

	// Name says what a call computes. Equal compares calls by Name, Type and Args, so the name must include every other
	// detail, such as the unit of an interval. It is empty for an implicit conversion.
	Name string
	// Args are the arguments of a call. For a subquery, they are the values that it reads from the enclosing query.
	Args []*Expr
	// Query is a *plan.Subquery.
	Query fmt.Stringer

	// Volatile is set for a call, such as RAND or SLEEP, that must be evaluated exactly once for each row.
	Volatile bool
	// Amplifies is set for a call, such as REPEAT, whose result can be very long though its arguments are
	// short. It is evaluated one row at a time, so that a batch of its results cannot exhaust memory.
	Amplifies bool

	// kernel makes a call's evaluator from the evaluators of Args. It must still work after the planner has replaced an
	// argument by another expression with the same type and values.
	kernel func(args []Evaluator) Evaluator
	// variant tells apart expressions that agree in all the exported fields, such as two kinds of implicit conversion
	// to the same type. It is usually empty.
	variant string
	// strict is set for a call that is NULL whenever an argument is.
	strict bool
	// lossless is set for a conversion that keeps both equality and order.
	lossless bool
	// listWidth is set for an IN with a list of constants. It is the number of fields in the subject and in each listed
	// row, which is 1 unless rows are compared.
	listWidth int
	// shared is set for a call of with_operand, and for each of its placeholders. See sharingFirst.
	shared *sharedOperand
	// padding is, for a DECIMAL constant, how many of its type's decimals are zeros beyond its ownScale.
	padding int
	// withDecimals is set for a quotient and a product. It binds the same call again so that it computes fewer
	// decimals.
	withDecimals func(args []*Expr, decimals int) *Expr
	// shortcut is called with the final arguments when the call is compiled. It may return an equivalent expression to
	// compile instead, or nil.
	shortcut func(args []*Expr) *Expr
}

// SortKey is a member of an ORDER BY.
type SortKey struct {
	Expr       *Expr
	Descending bool
}

// Constant returns a constant.
func Constant(t sqltype.Type, v sqltype.Value) *Expr {
	return &Expr{Op: OpConstant, Type: t, Nullable: v.IsNull(), Value: v}
}

// Integer returns a BIGINT constant.
func Integer(n int64) *Expr { return Constant(sqltype.Int64, sqltype.WordValue(n)) }

// Bool returns TRUE or FALSE.
func Bool(holds bool) *Expr { return Constant(sqltype.Boolean, sqltype.BoolValue(holds)) }

// Null returns the NULL of a type.
func Null(t sqltype.Type) *Expr { return Constant(t, sqltype.NullValue) }

// Equal tells whether two expressions have the same structure, and so the same value on every row.
func Equal(a, b *Expr) bool {
	return a.Op == b.Op && !a.Volatile && a.Column == b.Column && a.Query == b.Query && a.Name == b.Name && a.variant == b.variant &&
		a.Value == b.Value && (a.Op == OpColumn || a.Type.Equal(b.Type)) && slices.EqualFunc(a.Args, b.Args, Equal)
}

// Contains tells whether the expression, or any part of it, passes a test.
func (e *Expr) Contains(test func(*Expr) bool) bool {
	return test(e) || slices.ContainsFunc(e.Args, func(arg *Expr) bool { return arg.Contains(test) })
}

// IsVolatile tells whether any part of the expression is Volatile.
func (e *Expr) IsVolatile() bool { return e.Contains(func(part *Expr) bool { return part.Volatile }) }

// HasSubquery tells whether any part of the expression is a subquery.
func (e *Expr) HasSubquery() bool {
	return e.Contains(func(part *Expr) bool { return part.Op == OpSubquery })
}

// Reads lists, once each, the columns that the expressions read.
func Reads(exprs ...*Expr) (columns []*Column) {
	seen := map[*Column]bool{}
	for _, e := range exprs {
		e.Contains(func(part *Expr) bool {
			if part.Op == OpColumn && !seen[part.Column] {
				seen[part.Column], columns = true, append(columns, part.Column)
			}
			return false
		})
	}
	return columns
}

// Replace returns a copy of the expression in which some parts are replaced. change is called for each part, from the
// top down. It returns either a replacement of the same type, or nil to keep the part and look inside it.
func (e *Expr) Replace(change func(part *Expr) *Expr) *Expr {
	if changed := change(e); changed != nil {
		return changed
	}
	result := e
	for i, arg := range e.Args {
		if changed := arg.Replace(change); changed != arg {
			if result == e {
				result = new(*e)
				result.Args = slices.Clone(e.Args)
			}
			result.Args[i] = changed
		}
	}
	return result
}

// String prints the expression for EXPLAIN and for messages.
func (e *Expr) String() string {
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.String()
	}
	switch {
	case e.Op == OpConstant:
		return constantText(e.Type, e.Value)
	case e.Op == OpColumn && e.Column.Table != "":
		return e.Column.Table + "." + e.Column.Name
	case e.Op == OpColumn:
		return e.Column.Name
	case e.Op == OpSubquery:
		return e.Query.String()
	case e.Name == "":
		return args[0]
	case e.Name == "row":
		return "(" + strings.Join(args, ", ") + ")"
	case e.Name == "in":
		return fmt.Sprintf("(%s IN (%s))", args[0], strings.Join(args[1:], ", "))
	case e.Name == "and" || e.Name == "or" || len(args) == 2 && !unicode.IsLetter(rune(e.Name[0])):
		return "(" + strings.Join(args, " "+strings.ToUpper(e.Name)+" ") + ")"
	}
	return e.Name + "(" + strings.Join(args, ", ") + ")"
}

func constantText(t sqltype.Type, v sqltype.Value) string {
	switch text := t.Format(v, nil); {
	case v.IsNull():
		return "NULL"
	case t.Class() == sqltype.Bytes || t.Kind == sqltype.KindBit:
		return fmt.Sprintf("0x%X", text)
	case t.Class().Numeric():
		return text
	default:
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
}
