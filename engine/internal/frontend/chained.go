package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
)

// The parser accepts neither a comparison of a comparison, as in a = b = c, nor SOUNDS LIKE. Wrapping their operands in
// a tagged call would take a parser of our own, to find where the operands start and end. So the operator is instead
// replaced by a tag between two |, which is the operator that binds most loosely within an operand of a comparison:
//
//	a = b < c + 1     a = b | tagged(:operator, '<') | c + 1
//	a SOUNDS LIKE b   a LIKE NULL | tagged(:operator, 'sounds like') | b
//
// Lowering cuts the chain of | at the tag. The replacement is made only where the parser has failed, so it cannot
// change a statement that parses without it, such as one with a column named sounds.

const soundsLike = "sounds like"

// maxReparsed limits the bytes that are parsed again for one statement, since each replaced operator costs a parse.
const maxReparsed = 4 * MaxStatement

// replaceOperator replaces the operator at which the parser has failed. It returns false if there is no such operator.
func (d *draft) replaceOperator(at int) bool {
	tagged := func(operator string) string { return "| " + openTagged(tagOperator) + "'" + operator + "') |" }
	if d.hasSequence(at-1, "SOUNDS", "LIKE") { // The parser has taken SOUNDS for an alias.
		at--
	}
	switch p := d.at(at); {
	case d.hasSequence(at, "SOUNDS", "LIKE") && !d.is(at-1, "NOT"):
		d.replace(at, at+1, "LIKE NULL "+tagged(soundsLike))
		p.settled = true
	case d.is(at, "=", "<>", "!=", "<", "<=", ">", ">=", "<=>") && p.text == p.Raw:
		p.text = tagged(strings.Replace(p.Raw, "<>", ast.NotEqualStr, 1))
	default:
		return false
	}
	return true
}

// cutAtOperator splits a chain of | at the last operator that replaceOperator put in it. The operator is empty if
// there is none.
func cutAtOperator(chain ast.Expr) (before ast.Expr, operator string, after ast.Expr) {
	var operands []ast.Expr // from the last backwards
	for {
		link, ok := chain.(*ast.BinaryExpr)
		if !ok || link.Operator != ast.BitOrStr {
			return nil, "", nil
		}
		if tag, args := tagOf(link.Right); tag == tagOperator && len(operands) > 0 {
			slices.Reverse(operands)
			after = operands[0]
			for _, operand := range operands[1:] {
				after = &ast.BinaryExpr{Left: after, Operator: ast.BitOrStr, Right: operand}
			}
			return link.Left, string(args[0].(*ast.SQLVal).Val), after
		}
		chain, operands = link.Left, append(operands, link.Right)
	}
}

// chainedComparison lowers a comparison whose right operand hides a replaced operator. It returns nil for any other.
func (r *resolver) chainedComparison(s *scope, e *ast.ComparisonExpr) *expr.Expr {
	before, operator, after := cutAtOperator(e.Right)
	switch {
	case operator == "" || e.Escape != nil:
		return nil
	case operator != soundsLike:
		left := &ast.ComparisonExpr{Left: e.Left, Operator: e.Operator, Right: before}
		return r.comparison(s, &ast.ComparisonExpr{Left: left, Operator: operator, Right: after})
	}
	operands := r.scalars(s, e.Left, after)
	return r.apply("=", r.apply("soundex", operands[0]), r.apply("soundex", operands[1]))
}
