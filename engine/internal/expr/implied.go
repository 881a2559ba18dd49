package expr

import (
	"math"
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Restriction confines a column to some values, as a scan.Restriction confines a field.
type Restriction struct {
	Column *Column
	// Null tells that NULL meets the restriction.
	Null bool
	// Ranges hold the other values that meet it, in the column's own type and collation.
	Ranges []scan.Range
}

// Implied derives restrictions from a condition, such that every row for which the condition is true meets at least one
// of them. A scan can then skip data that meets none. The restrictions may allow more rows than the condition does,
// never fewer:
//
//	id > 5 AND id < 9             id in (5, 9)
//	id = 1 OR name = 'a'          id in [1, 1], or name in ['a', 'a']
//	id = 1 AND LENGTH(name) > 2   id in [1, 1]
//	id = 1 OR LENGTH(name) > 2    nil: nothing follows
func (env *Env) Implied(condition *Expr) []Restriction { return env.implied(condition, true) }

// ImpliedByValues returns the restriction that follows if e equals one of some values of its type. NULLs among the
// values are ignored.
func (env *Env) ImpliedByValues(e *Expr, values []sqltype.Value) (Restriction, bool) {
	ranges := make([]scan.Range, 0, len(values))
	for _, v := range values {
		if !v.IsNull() {
			ranges = append(ranges, scan.Range{Low: v, High: v})
		}
	}
	return env.restrict(e, e.Type, Restriction{Ranges: ranges})
}

var everyValue = scan.Range{Low: sqltype.NullValue, High: sqltype.NullValue}

// implied returns the restrictions that follow if the condition e has the given truth value. It is neither true nor
// false where it is NULL.
func (env *Env) implied(e *Expr, truth bool) []Restriction {
	one := func(r Restriction, ok bool) []Restriction {
		if !ok {
			return nil
		}
		return []Restriction{r}
	}
	switch {
	case e.isCall("and") && truth, e.isCall("or") && !truth:
		return env.impliedByAll(e.Args, truth)
	case e.isCall("and"), e.isCall("or"):
		return env.impliedByAny(e.Args, truth)
	case e.isCall("not"):
		return env.implied(e.Args[0], !truth)
	case e.isCall("is_true") && truth, e.isCall("is_false") && truth:
		return env.implied(e.Args[0], e.Name == "is_true")
	case e.isCall("isnull") && truth:
		return one(env.restrict(e.Args[0], e.Args[0].Type, Restriction{Null: true}))
	case e.isCall("isnull"):
		return one(env.restrict(e.Args[0], e.Args[0].Type, Restriction{Ranges: []scan.Range{everyValue}}))
	case e.listWidth > 0 && truth:
		var firsts []*Expr
		for listed := range slices.Chunk(e.Args[e.listWidth:], e.listWidth) {
			firsts = append(firsts, &Expr{Op: OpCall, Name: "=", Args: []*Expr{e.Args[0], listed[0]}})
		}
		return env.impliedByAny(firsts, true)
	}
	if c, ok := e.Comparison(); ok {
		return one(env.impliedByComparison(c, truth))
	}
	return nil
}

func (env *Env) impliedByComparison(c Comparison, truth bool) (Restriction, bool) {
	wanted := operatorOrderings[c.Op]
	if c.Left.Op == OpConstant {
		c.Left, c.Right = c.Right, c.Left
		wanted = wanted&whenEqual | wanted&whenLess<<2 | wanted&whenGreater>>2
	}
	if c.Right.Op != OpConstant || c.Op == "<=>" && !truth {
		return Restriction{}, false
	}
	if !truth {
		wanted ^= whenLess | whenEqual | whenGreater
	}
	var r Restriction
	v, open := c.Right.Value, wanted&whenEqual == 0
	switch {
	case v.IsNull():
		r.Null = c.Op == "<=>"
	case wanted == whenEqual:
		r.Ranges = []scan.Range{{Low: v, High: v}}
	default:
		if wanted&whenLess != 0 {
			r.Ranges = append(r.Ranges, scan.Range{Low: sqltype.NullValue, High: v, ExcludesHigh: open})
		}
		if wanted&whenGreater != 0 {
			r.Ranges = append(r.Ranges, scan.Range{Low: v, High: sqltype.NullValue, ExcludesLow: open})
		}
	}
	return env.restrict(c.Left, c.Right.Type, r)
}

// impliedByAny returns what follows if at least one of the conditions has the truth value. It unites their
// restrictions, with one restriction for each column.
func (env *Env) impliedByAny(conditions []*Expr, truth bool) (united []Restriction) {
	for _, condition := range conditions {
		restrictions := env.implied(condition, truth)
		if restrictions == nil {
			return nil
		}
		for _, r := range restrictions {
			if at := slices.IndexFunc(united, func(other Restriction) bool { return other.Column == r.Column }); at >= 0 {
				united[at].Null, united[at].Ranges = united[at].Null || r.Null, append(united[at].Ranges, r.Ranges...)
			} else {
				united = append(united, r)
			}
		}
	}
	return united
}

// impliedByAll returns what follows if all of the conditions have the truth value. It intersects the restrictions on
// the same column, and of those on different columns keeps the one that looks narrowest.
func (env *Env) impliedByAll(conditions []*Expr, truth bool) []Restriction {
	var candidates [][]Restriction
	for _, condition := range conditions {
		next := env.implied(condition, truth)
		at := slices.IndexFunc(candidates, func(earlier []Restriction) bool {
			return len(next) == 1 && len(earlier) == 1 && earlier[0].Column == next[0].Column
		})
		if at >= 0 {
			candidates[at][0] = intersect(candidates[at][0], next[0])
		} else if next != nil {
			candidates = append(candidates, next)
		}
	}
	if candidates == nil {
		return nil
	}
	return slices.MinFunc(candidates, func(a, b []Restriction) int { return looseness(a) - looseness(b) })
}

// looseness guesses how many values some restrictions allow. It is 0 for single values, 1 for ranges with both ends,
// and more for each end that a range lacks.
func looseness(restrictions []Restriction) (most int) {
	for _, restriction := range restrictions {
		for _, r := range restriction.Ranges {
			most = max(most, int(bit(r.Low != r.High)+2*bit(r.Low.IsNull())+2*bit(r.High.IsNull())))
		}
	}
	return most
}

// maxIntersected limits the number of pairs of ranges that are intersected.
const maxIntersected = 1 << 12

// intersect returns the values that meet both restrictions. Where that is too costly or the collation is uncertain, it
// returns a, which allows more.
func intersect(a, b Restriction) Restriction {
	t := a.Column.Type
	if len(a.Ranges)*len(b.Ranges) > maxIntersected || t.Collation().Guessed() || t.Collation().Err() != nil {
		return a
	}
	order, failed := t.Order(), false
	compare := func(x, y sqltype.Value) int {
		sign, err := order(x, y)
		failed = failed || err != nil
		return sign
	}
	both := Restriction{Column: a.Column, Null: a.Null && b.Null}
	for _, other := range b.Ranges {
		for _, r := range a.Ranges {
			if r.Low.IsNull() || !other.Low.IsNull() && compare(other.Low, r.Low) >= int(bit(r.ExcludesLow)) {
				r.Low, r.ExcludesLow = other.Low, other.ExcludesLow
			}
			if r.High.IsNull() || !other.High.IsNull() && compare(r.High, other.High) >= int(bit(r.ExcludesHigh)) {
				r.High, r.ExcludesHigh = other.High, other.ExcludesHigh
			}
			if r.Low.IsNull() || r.High.IsNull() || compare(r.High, r.Low) >= int(bit(r.ExcludesLow || r.ExcludesHigh)) {
				both.Ranges = append(both.Ranges, r)
			}
		}
	}
	if failed {
		return a
	}
	return both
}

// restrict turns a restriction on the expression e, whose ranges have the type t, into a restriction on a column. That
// is possible only if e is a column, or an implicit conversion of a column that can be undone.
func (env *Env) restrict(e *Expr, t sqltype.Type, r Restriction) (_ Restriction, ok bool) {
	if e.Op != OpColumn && (!e.isCall("") || e.variant != "") {
		return r, false
	}
	if e.Type.Class().Integral() && e.Type.UnsignedWords() != t.UnsignedWords() {
		r.Ranges, _ = mapRanges(r.Ranges, func(r scan.Range) (scan.Range, bool) { return numberRange(r, t, e.Type) })
	}
	if e.Op == OpColumn {
		r.Column = e.Column
		return r, true
	}
	if r.Ranges, ok = env.rangesBefore(e, r.Ranges); !ok {
		return r, false
	}
	return env.restrict(e.Args[0], e.Args[0].Type, r)
}

// mapRanges applies change to each range, and drops the ranges for which it returns false.
func mapRanges(ranges []scan.Range, change func(scan.Range) (scan.Range, bool)) (changed []scan.Range, _ bool) {
	for _, r := range ranges {
		if r, kept := change(r); kept {
			changed = append(changed, r)
		}
	}
	return changed, true
}

// rangesBefore undoes a conversion: it returns ranges that cover every input which the conversion maps into the given
// ranges.
func (env *Env) rangesBefore(conversion *Expr, ranges []scan.Range) ([]scan.Range, bool) {
	from, to := conversion.Args[0].Type, conversion.Type
	switch source := from.Class(); {
	case isExactNumber(source) && (conversion.lossless || source.Integral() && to.Kind == sqltype.KindDouble):
		return mapRanges(ranges, func(r scan.Range) (scan.Range, bool) { return numberRange(r, to, from) })
	case source == sqltype.Datetime && to.Kind == sqltype.KindDatetime && to.Scale >= from.Scale:
		return mapRanges(ranges, func(r scan.Range) (scan.Range, bool) { return env.dateRange(r, from), true })
	case source == sqltype.Enum && to.Class() == sqltype.Chars && !to.Collation().Guessed():
		return labelRanges(ranges, from, to)
	}
	return ranges, conversion.lossless && from.IsString()
}

// numberRange narrows a range of numbers to the values of an integer or DECIMAL type that lie in it. It returns
// false if there are none.
func numberRange(r scan.Range, from, to sqltype.Type) (scan.Range, bool) {
	low, hasLow := numberBound(r.Low, r.ExcludesLow, from, to.HeldScale(), 1)
	high, hasHigh := numberBound(r.High, r.ExcludesHigh, from, to.HeldScale(), -1)
	if hasLow && hasHigh && low.Cmp(high) > 0 {
		return r, false
	}
	value := to.DecimalValue
	if to.Kind != sqltype.KindDecimal {
		least, most := sqltype.SignedInteger(math.MinInt64).Decimal(), sqltype.SignedInteger(math.MaxInt64).Decimal()
		if to.UnsignedWords() {
			least, most = new(apd.Decimal), sqltype.Integer{Magnitude: math.MaxUint64}.Decimal()
		}
		if hasLow && low.Cmp(most) > 0 || hasHigh && high.Cmp(least) < 0 {
			return r, false
		}
		hasLow, hasHigh = hasLow && low.Cmp(least) >= 0, hasHigh && high.Cmp(most) <= 0
		value = func(d *apd.Decimal) sqltype.Value { return signedAs(d.Coeff.Uint64(), d.Negative).Value() }
	}
	r = everyValue
	if hasLow {
		r.Low = value(low)
	}
	if hasHigh {
		r.High = value(high)
	}
	return r, true
}

// numberBound rounds one end of a range inward to scale decimals, and returns a bound that the range includes. inward
// is 1 for the lower end, and -1 for the upper end.
func numberBound(v sqltype.Value, excluded bool, t sqltype.Type, scale int, inward int64) (_ *apd.Decimal, bounded bool) {
	// From 2^53 up, many integers convert to the same double, so such a bound is dropped.
	if v.IsNull() || t.Class() == sqltype.Double && math.Abs(v.Double()) >= 1<<53 {
		return nil, false
	}
	d, mode := anyEnv.site("", Constant(t, v)).constants().decimal(0), apd.RoundCeiling
	if inward < 0 {
		mode = apd.RoundFloor
	}
	bound := sqltype.Round(d, scale, mode)
	if excluded && bound.Cmp(d) == 0 {
		addition.decimals(bound, bound, apd.New(inward, int32(-scale)), scale)
	}
	return bound, true
}

// dateRange converts a range of DATETIMEs to a range of another date type that covers it.
func (env *Env) dateRange(r scan.Range, t sqltype.Type) scan.Range {
	if _, exact := env.exactDate(t, r.Low); !exact {
		r.ExcludesLow = t.Kind != sqltype.KindTimestamp
	}
	if _, exact := env.exactDate(t, r.High); !exact {
		r.ExcludesHigh = false
	}
	r.Low, r.High = env.dateBound(r.Low, t, -1), env.dateBound(r.High, t, 1)
	return r
}

// dateBound converts one end of a range of DATETIMEs to another date type. Near a change of the clocks, one time of day
// may be two instants or none, so a TIMESTAMP bound is then moved outward by a day. outward is -1 for the lower end,
// and 1 for the upper end.
func (env *Env) dateBound(v sqltype.Value, t sqltype.Type, outward int64) sqltype.Value {
	if v.IsNull() || v.Word == 0 {
		return v
	}
	date := sqltype.DateOfWord(v.Word)
	word := env.dateWordAs(t, date)
	switch {
	case t.Kind != sqltype.KindTimestamp:
		return sqltype.WordValue(word)
	case !date.Real():
		return sqltype.NullValue
	case env.nearClockChange(word):
		word += outward * day
	}
	return sqltype.WordValue(max(word, 0))
}

// labelRanges lists the values of an ENUM whose labels are within ranges of text.
func labelRanges(ranges []scan.Range, enum, text sqltype.Type) (points []scan.Range, ok bool) {
	if len(ranges)*len(enum.Labels()) > maxIntersected || text.Collation().Err() != nil {
		return nil, false
	}
	column := &Column{Type: text}
	for place := range int64(len(enum.Labels()) + 1) {
		v := sqltype.WordValue(place)
		label := sqltype.TextValue(enum.Format(v, nil))
		if met := intersect(Restriction{Column: column, Ranges: []scan.Range{{Low: label, High: label}}}, Restriction{Ranges: ranges}); met.Ranges != nil {
			points = append(points, scan.Range{Low: v, High: v})
		}
	}
	return points, true
}
