package expr

import (
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// divisionDigits is MySQL's div_precision_increment.
const divisionDigits = 4

// quotientScale is how many decimals MySQL works out, from those of the operands: it holds them in groups of nine.
func quotientScale(a, b int) int {
	groups := func(digits int) int { return (digits + 8) / 9 * 9 }
	return min(max(groups(a)+groups(b), groups(a+b+divisionDigits)), 72)
}

// quotient divides and cuts the result to scale decimals.
func quotient(d, a, b *apd.Decimal, scale int) {
	if shift := scale + int(a.Exponent-b.Exponent); shift >= 0 {
		d.Coeff.Quo(d.Coeff.Mul(&a.Coeff, sqltype.PowerOfTen(shift)), &b.Coeff)
	} else {
		d.Coeff.Quo(&a.Coeff, d.Coeff.Mul(&b.Coeff, sqltype.PowerOfTen(-shift)))
	}
	d.Exponent, d.Negative = int32(-scale), a.Negative != b.Negative && !d.IsZero()
}

// readingDecimals builds a function that rounds its first argument to some decimals. One more of them
// decides that as well as all would, so a quotient or a product is compiled to keep no more.
func (s site) readingDecimals(decimals int, build builder) *Expr {
	e := build(s)
	if e.Op == OpCall {
		e.shortcut = func(args []*Expr) *Expr {
			first := args[0]
			if first.withDecimals == nil || first.Type.HeldScale() <= decimals+1 {
				return nil
			}
			return build(s.with(s.name, args...).withArgument(0, first.withDecimals(first.Args, decimals+1)))
		}
	}
	return e
}

// ownScale is the number of decimals that MySQL holds for a value, which can be fewer than its type has. Where c
// is true, IF(c, 1, 0.1234567) has none, so that a third of it is worked out to 9 and shown as 0.33333333300.
type ownScale struct {
	least int
	// ofRow makes an expression for the number. It is nil if that is always least.
	ofRow func() *Expr
}

func (o ownScale) expr() *Expr {
	if o.ofRow == nil {
		return Integer(int64(o.least))
	}
	return o.ofRow()
}

func (e *Expr) ownScale() ownScale {
	t := e.Type
	switch {
	case temporal(t.Class()) && t.Scale > 0:
		return ownScale{least: 6}
	case t.Kind != sqltype.KindDecimal || e.Op != OpCall:
		return ownScale{least: t.HeldScale() - e.padding}
	}
	switch last := len(e.Args) - 1; {
	case e.Name == "" && e.lossless, e.Name == "abs", e.Name == "-" && last == 0:
		return e.Args[0].ownScale()
	case e.Name == "+", e.Name == "-", e.Name == "%":
		return combinedScale(e.Args, larger)
	case e.Name == "*":
		return combinedScale(e.Args, multiplication.held)
	case e.Name == "/":
		return combinedScale(e.Args, quotientScale)
	case e.Name == "case":
		var conditions, results []*Expr
		for pair := range slices.Chunk(e.Args[:last], 2) {
			conditions, results = append(conditions, pair[0]), append(results, pair[1])
		}
		return chosenScale(append(results, e.Args[last]), func(i int) *Expr { return conditions[i] })
	case e.Name == "coalesce", e.Name == "ifnull":
		return chosenScale(e.Args, func(i int) *Expr { return Not(IsNull(e.Args[i])) })
	case e.Name == "least", e.Name == "greatest":
		args := slices.Clone(e.Args)
		if e.Name == "greatest" { // Of equal values, it gives the last.
			slices.Reverse(args)
		}
		return chosenScale(args, func(i int) *Expr { return Compare("=", e, args[i]) })
	}
	return ownScale{least: t.HeldScale()}
}

func combinedScale(args []*Expr, combine func(a, b int) int) ownScale {
	a, b := args[0].ownScale(), args[1].ownScale()
	combined := ownScale{least: combine(a.least, b.least)}
	if a.ofRow != nil || b.ofRow != nil {
		combined.ofRow = func() *Expr {
			return anyEnv.site("decimals", a.expr(), b.expr()).pure(sqltype.Int64, func(v *values) sqltype.Value {
				return sqltype.WordValue(int64(combine(v.small(0), v.small(1))))
			})
		}
	}
	return combined
}

// chosenScale is that of the first result whose condition holds, or else of the last.
func chosenScale(results []*Expr, condition func(i int) *Expr) ownScale {
	scales, least, most := make([]ownScale, len(results)), maxHeldScale, 0
	for i, result := range results {
		scales[i] = result.ownScale()
		if !result.Value.IsNull() {
			least, most = min(least, scales[i].least), max(most, scales[i].least+int(bit(scales[i].ofRow != nil)))
		}
	}
	if most <= least {
		return ownScale{least: most}
	}
	return ownScale{least, func() *Expr {
		var args []*Expr
		for i, scale := range scales[:len(scales)-1] {
			args = append(args, condition(i), scale.expr())
		}
		return Case(sqltype.Int64, append(args, scales[len(scales)-1].expr())...)
	}}
}

// maxRetraced is the most divisions within the operands of one whose own scales are found. That
// evaluates parts of them again, and so would double the work at each level.
const maxRetraced = 4

// cutToOwnScale is a division with only the decimals that MySQL works out, or nil if its type holds no more.
func (s site) cutToOwnScale(t sqltype.Type) *Expr {
	scale, divisions := combinedScale(s.args, quotientScale), 0
	tooDear := func(e *Expr) bool {
		divisions += int(bit(e.isCall("/")))
		return e.Volatile || divisions > maxRetraced
	}
	if scale.least >= t.HeldScale() || s.args[0].Contains(tooDear) || s.args[1].Contains(tooDear) {
		return nil
	}
	return s.with("truncate", division.decimalCall(s, t), scale.expr()).withLoop(func(c *lifted, rows []int32) {
		copyWords(c, rows)
		for _, row := range rows {
			if dropped := t.HeldScale() - int(c.vectors[1].Words[row]); dropped >= len(powersOfTen) {
				c.leave(row)
			} else if dropped > 0 {
				c.result.Words[row] -= c.result.Words[row] % powersOfTen[dropped]
			}
		}
	}).pure(t, func(v *values) sqltype.Value {
		return decimalValue(t, sqltype.Round(v.decimal(0), v.small(1), apd.RoundDown))
	})
}

// paddingOfResult is how many zeros a call on constants gives beyond its own scale.
func (e *Expr) paddingOfResult() int {
	if e.Type.Kind != sqltype.KindDecimal {
		return 0
	}
	own, err := e.ownScale().expr().Evaluate()
	if err != nil {
		return 0
	}
	return max(e.Type.HeldScale()-int(own.Word), 0)
}
