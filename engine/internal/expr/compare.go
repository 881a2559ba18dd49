package expr

import (
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// Comparison is a call of =, <, <=, >, >= or <=>. Its operands are already converted, so their keys compare as the
// operator requires.
type Comparison struct {
	Op          string
	Left, Right *Expr
}

// orderings is a set of the outcomes of a comparison. Each operator is the set of outcomes for which it is true.
type orderings uint8

const (
	whenLess orderings = 1 << iota
	whenEqual
	whenGreater
)

var operatorOrderings = map[string]orderings{
	"=": whenEqual, "<=>": whenEqual, "<": whenLess, "<=": whenLess | whenEqual, ">": whenGreater, ">=": whenGreater | whenEqual,
}

// holds returns 1 if the outcome is in the set, and otherwise 0. If neither less nor greater is set, the operands are
// equal.
func (s orderings) holds(less, greater bool) int64 {
	return int64(s>>((1+bit(greater)-bit(less))&3)) & 1
}

// Comparison returns the parts of e, if e is a comparison.
func (e *Expr) Comparison() (Comparison, bool) {
	if e.Op != OpCall || operatorOrderings[e.Name] == 0 {
		return Comparison{}, false
	}
	return Comparison{e.Name, e.Args[0], e.Args[1]}, true
}

// Compare applies =, <, <=, >, >= or <=> to operands for which sqltype.SameKeys holds.
func Compare(op string, a, b *Expr) *Expr { return anyEnv.site(op, a, b).compared() }

func (s callSite) compared() *Expr {
	wanted, a, b := operatorOrderings[s.name], s.typ(0), s.typ(1)
	order := comparerOf(a, b, wanted == whenEqual)
	s = s.withLoop(comparisonLoop(wanted, a, b, order))
	s.takesNulls = s.name == "<=>"
	e := s.perRowOrError(sqltype.Boolean, func(v *rowArgs) (sqltype.Value, error) {
		left, right := v.at(0), v.at(1)
		if left.IsNull() || right.IsNull() {
			return sqltype.BoolValue(left.Tag == right.Tag), nil
		}
		sign, err := order(left, right)
		return sqltype.WordValue(wanted.holds(sign < 0, sign > 0)), err
	}).nullableAsArguments()
	e.Nullable = e.Nullable && !s.takesNulls
	return e
}

func comparerOf(a, b sqltype.Type, onlyEquality bool) sqltype.Comparer {
	if a.UnsignedWords() != b.UnsignedWords() {
		return func(x, y sqltype.Value) (int, error) { return a.Integer(x).Compare(b.Integer(y)), nil }
	}
	if b.Collation().Guessed() && !a.Collation().Guessed() {
		a = b
	}
	if onlyEquality {
		return a.Equality()
	}
	return a.Order()
}

func comparisonLoop(wanted orderings, a, b sqltype.Type, order sqltype.Comparer) fastLoop {
	switch {
	case a.Textual():
		return textComparisonLoop(wanted, a, b, order)
	case a.Class() == sqltype.Double:
		return func(c *callEvaluator, rows []int32) {
			compareAll(wanted, doubles(c.vectors[0]), doubles(c.vectors[1]), c.result.Words, rows)
		}
	case a.UnsignedWords() && b.UnsignedWords():
		return func(c *callEvaluator, rows []int32) {
			compareAll(wanted, wordsAs[uint64](c.vectors[0]), wordsAs[uint64](c.vectors[1]), c.result.Words, rows)
		}
	}
	unsigned := slices.Index([]bool{a.UnsignedWords(), b.UnsignedWords()}, true)
	return func(c *callEvaluator, rows []int32) {
		compareAll(wanted, c.vectors[0].Words, c.vectors[1].Words, c.result.Words, rows)
		if unsigned >= 0 {
			c.fallBackIfLarge(c.vectors[unsigned].Words, rows, math.MaxInt64, true)
		}
	}
}

func compareAll[T int64 | uint64 | float64](wanted orderings, left, right []T, result []int64, rows []int32) {
	left, right = left[:len(result)], right[:len(result)]
	if wanted == whenEqual {
		for _, row := range rows {
			result[row] = bit(left[row] == right[row])
		}
		return
	}
	// The other four operators are all < with the operands swapped, the result negated, or both.
	negated := bit(wanted&whenEqual != 0)
	if wanted == whenGreater || wanted == whenLess|whenEqual {
		left, right = right, left
	}
	for _, row := range rows {
		result[row] = bit(left[row] < right[row]) ^ negated
	}
}

// wordsAs views a vector's words as the numbers whose bits they hold.
func wordsAs[T uint64 | float64](v *vector.Vector) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Words))), len(v.Words))
}

func doubles(v *vector.Vector) []float64 { return wordsAs[float64](v) }

// double reads the word of a FLOAT or a DOUBLE.
func double(word int64) float64 { return sqltype.WordValue(word).Double() }

func addComparisons(add adder) {
	for op := range operatorOrderings {
		add(op, 2, 2, comparison)
	}
	add("<> !=", 2, 2, func(s callSite) *Expr { return Not(s.compare("=", s.args[0], s.args[1])) })
	add("between", 3, 3, sharingFirst(between))
	add("in", 2, many, sharingFirst(in))
}

// comparison binds a comparison. It converts the operands, which may be rows, as MySQL does.
func comparison(s callSite) *Expr {
	left, right := s.args[0].Fields(), s.args[1].Fields()
	switch {
	case len(left) != len(right):
		return s.fail(mysql.ER_OPERAND_COLUMNS, "Operand should contain %d column(s)", max(len(left), 1))
	case left != nil:
		return s.compareRows(left, right)
	}
	a, b := s.comparable(s.args[0], s.args[1])
	return s.subcall(s.name, a, b).compared()
}

func (s callSite) compare(op string, a, b *Expr) *Expr { return comparison(s.subcall(op, a, b)) }

func (s callSite) compareRows(left, right []*Expr) *Expr {
	if len(left) == 1 {
		return s.compare(s.name, left[0], right[0])
	}
	rest := s.compareRows(left[1:], right[1:])
	if operatorOrderings[s.name] == whenEqual {
		return And(s.compare(s.name, left[0], right[0]), rest)
	}
	// (a, x) < (b, y) is a < b OR a = b AND x < y, which uses a and b twice.
	return sharingFirst(func(s callSite) *Expr {
		a, b := s.args[0].Args[0], s.args[0].Args[1]
		return Or(s.compare(strings.TrimSuffix(s.name, "="), a, b), And(s.compare("=", a, b), rest))
	})(s.subcall(s.name, Row(left[0], right[0])))
}
