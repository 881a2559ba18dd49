package expr

import (
	"slices"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// divisionDigits is MySQL's div_precision_increment.
const divisionDigits = 4

// quotientScale returns how many decimals MySQL computes for a quotient, given those of the operands. MySQL stores
// digits in groups of nine, so the number is a multiple of nine.
func quotientScale(a, b int) int {
	groups := func(digits int) int { return (digits + 8) / 9 * 9 }
	return min(max(groups(a)+groups(b), groups(a+b+divisionDigits)), 72)
}

// quotient sets d to a / b, truncated to scale decimals.
func quotient(d, a, b *apd.Decimal, scale int) {
	if shift := scale + int(a.Exponent-b.Exponent); shift >= 0 {
		d.Coeff.Quo(d.Coeff.Mul(&a.Coeff, sqltype.PowerOfTen(shift)), &b.Coeff)
	} else {
		d.Coeff.Quo(&a.Coeff, d.Coeff.Mul(&b.Coeff, sqltype.PowerOfTen(-shift)))
	}
	d.Exponent, d.Negative = int32(-scale), a.Negative != b.Negative && !d.IsZero()
}

// readingDecimals binds a function that rounds its first argument to some decimals. One further decimal is enough to
// round correctly. So if the argument is a quotient or a product, it is compiled to compute no more than that, which
// usually lets it fit a word.
func (s callSite) readingDecimals(decimals int, build builder) *Expr {
	e := build(s)
	if e.Op == OpCall {
		e.shortcut = func(args []*Expr) *Expr {
			first := args[0]
			if first.withDecimals == nil || first.Type.HeldScale() <= decimals+1 {
				return nil
			}
			return build(s.subcall(s.name, args...).withArgument(0, first.withDecimals(first.Args, decimals+1)))
		}
	}
	return e
}

// ownScale is the number of decimals that MySQL holds for one value, which can be fewer than the value's type has. It
// matters because it decides how many decimals a division computes. IF(c, 1, 0.1234567) has a type with seven decimals,
// but where c is true its value has none. Divided by 3, that value is computed to nine decimals and shown with eleven,
// as 0.33333333300.
type ownScale struct {
	// least is the smallest number of decimals that any row can have.
	least int
	// ofRow makes an expression that computes the number for each row. It is nil if the number is always least.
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
	case isTemporal(t.Class()) && t.Scale > 0:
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
			return anyEnv.site("decimals", a.expr(), b.expr()).perRow(sqltype.Int64, func(v *rowArgs) sqltype.Value {
				return sqltype.WordValue(int64(combine(v.clampedInt(0), v.clampedInt(1))))
			})
		}
	}
	return combined
}

// chosenScale returns the ownScale of a choice: that of the first result whose condition holds, or else that of the
// last result.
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

// maxRetraced limits the divisions inside the operands of a division whose ownScale is computed for each row. That
// evaluates parts of the operands again, which would double the work at each level of nesting.
const maxRetraced = 4

// truncateToOwnScale returns a division that keeps only the decimals that MySQL computes for each row. It returns nil
// if the type holds no more than those anyway.
func (s callSite) truncateToOwnScale(t sqltype.Type) *Expr {
	scale, divisions := combinedScale(s.args, quotientScale), 0
	tooCostly := func(e *Expr) bool {
		divisions += int(bit(e.isCall("/")))
		return e.Volatile || divisions > maxRetraced
	}
	if scale.least >= t.HeldScale() || s.args[0].Contains(tooCostly) || s.args[1].Contains(tooCostly) {
		return nil
	}
	return s.subcall("truncate", division.decimalCall(s, t), scale.expr()).withLoop(func(c *callEvaluator, rows []int32) {
		copyWords(c, rows)
		for _, row := range rows {
			if dropped := t.HeldScale() - int(c.vectors[1].Words[row]); dropped >= len(powersOfTen) {
				c.fallBack(row)
			} else if dropped > 0 {
				c.result.Words[row] -= c.result.Words[row] % powersOfTen[dropped]
			}
		}
	}).perRow(t, func(v *rowArgs) sqltype.Value {
		return decimalValue(t, sqltype.Round(v.decimal(0), v.clampedInt(1), apd.RoundDown))
	})
}

// paddingOfResult returns, for a call on constants, how many decimals of its type are beyond its ownScale.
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
