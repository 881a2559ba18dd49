package expr

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-mysql-org/go-mysql/mysql"
	"vitess.io/vitess/go/mysql/datetime"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func null() *Expr { return Null(sqltype.Type{}) }

// TextLiteral returns a string in the connection's collation.
func (env *Env) TextLiteral(text string) *Expr {
	return Constant(collated{env.Collation, coercible}.textType(), sqltype.TextValue(text))
}

// BytesLiteral returns a binary string.
func BytesLiteral(bytes []byte) *Expr {
	return Constant(bytesType(), sqltype.TextValue(string(bytes)))
}

// HexLiteral returns a literal such as 0x41 or b'1'. It is a binary string, but counts as a number where a number is
// wanted.
func HexLiteral(bytes []byte) *Expr {
	e := Constant(sqltype.LongBlob, sqltype.TextValue(string(bytes)))
	e.variant = hexVariant
	return e
}

const hexVariant = "hex"

func (e *Expr) isHexLiteral() bool { return e.variant == hexVariant }

// NumberLiteral reads a number, which may have a minus sign. It is a DOUBLE if it has an
// exponent, a DECIMAL if it has a point or is too large for a BIGINT, and otherwise an integer.
func NumberLiteral(text string) (*Expr, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Constant(smallestInteger(n), sqltype.WordValue(n)), nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return Constant(sqltype.Uint64, sqltype.WordValue(int64(n))), nil
	}
	if d, _, err := apd.NewFromString(text); err == nil && d.Form == apd.Finite && !strings.ContainsAny(text, "eE") {
		if whole := int(d.NumDigits()) + int(d.Exponent); whole <= maxLiteralDigits {
			return decimalConstant(d), nil
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, fmt.Errorf("Illegal double '%.40s' value found during parsing", text)
	}
	return Constant(sqltype.Float64, sqltype.DoubleValue(f)), nil
}

// maxLiteralDigits is the most that MySQL's DECIMAL arithmetic holds.
const maxLiteralDigits = 81

// smallestInteger returns a narrow type for an integer literal, so that DECIMAL results computed from it have few
// digits.
func smallestInteger(n int64) sqltype.Type {
	switch n {
	case int64(int8(n)):
		return sqltype.Type{Kind: sqltype.KindTinyInt}
	case int64(int16(n)):
		return sqltype.Type{Kind: sqltype.KindSmallInt}
	case int64(int32(n)):
		return sqltype.Int32
	}
	return sqltype.Int64
}

// decimalConstant returns d as a constant of the smallest DECIMAL type that holds it.
func decimalConstant(d *apd.Decimal) *Expr {
	decimals := max(int(-d.Exponent), 0)
	t := withHeldScale(sqltype.DecimalType(max(int(d.NumDigits())+int(d.Exponent), 1), decimals), decimals)
	return Constant(t, decimalValue(t, d))
}

// TemporalLiteral reads DATE '…', TIME '…' or TIMESTAMP '…'. It is stricter than the functions of the same names: the
// text must be of exactly that type, with nothing after it.
func (env *Env) TemporalLiteral(keyword, text string) (*Expr, error) {
	keyword = strings.ToUpper(keyword)
	trimmed := strings.TrimSpace(text)
	w, isDate := env.parseDate(trimmed)
	valid := isDate && !w.trailing && w.hasTime == (keyword == "TIMESTAMP")
	if keyword == "TIME" {
		_, _, state := datetime.ParseTime(trimmed, 6)
		valid = state == datetime.TimeOK && !hasDatePart(w, isDate, trimmed)
	}
	if valid {
		return env.Call(strings.ToLower(keyword), env.TextLiteral(text))
	}
	example := map[string]string{"DATE": "2024-12-31", "TIME": "23:59:59", "TIMESTAMP": "2024-12-31 23:59:59"}[keyword]
	return env.bind(keyword, []*Expr{env.TextLiteral(text)}, func(s callSite) *Expr {
		return s.fail(mysql.ER_WRONG_VALUE, "Incorrect %s value: %s: write it as %[1]s '%[3]s'", keyword, s.args[0], example)
	})
}

// Row returns a row constructor, such as (a, b). It can only be compared, and cannot be evaluated.
func Row(fields ...*Expr) *Expr {
	if len(fields) == 1 {
		return fields[0]
	}
	return &Expr{Op: OpCall, Name: "row", Args: fields}
}

// Fields returns the fields of a row constructor, and nil for any other expression.
func (e *Expr) Fields() []*Expr {
	if e.Op != OpCall || e.Name != "row" {
		return nil
	}
	return e.Args
}
