package live

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/token"
)

// maxParameters is well below the protocol's 65,535.
const maxParameters = 10000

// condition is SQL for the server, with its bound values. It holds for every row
// that the query's own filter accepts, and perhaps for more. The zero condition
// holds for all rows.
type condition struct {
	text string
	args []any
}

func (c condition) and(other condition) condition {
	switch {
	case c.text == "":
		return other
	case other.text == "" || len(c.args)+len(other.args) > maxParameters:
		return c
	}
	return condition{c.text + " AND " + other.text, slices.Concat(c.args, other.args)}
}

func (c condition) or(other condition) condition {
	if c.text == "" || other.text == "" || len(c.args)+len(other.args) > maxParameters {
		return condition{}
	}
	return condition{"(" + c.text + " OR " + other.text + ")", slices.Concat(c.args, other.args)}
}

// Filter is a query's condition on one table.
type Filter struct {
	Condition sql.Expression
	// Table tells this table's columns from those of an outer query.
	Table sql.TableId
	// InList takes apart `operand IN (constants)`.
	InList func(sql.Expression) (operand sql.Expression, values []any, ok bool)
	// Converted takes the engine's implicit conversion off an operand.
	Converted func(sql.Expression) (operand sql.Expression, ok bool)
}

// Where gives the table that asks the server only for rows that may pass the
// filter. The engine must still apply the filter.
func (t *Table) Where(ctx *sql.Context, filter Filter) (*Table, error) {
	zone, err := sqltype.Zone(ctx)
	if err != nil {
		return nil, err
	}
	filtered := *t
	filtered.where = translation{filter, ctx, zone, t}.of(filter.Condition, false)
	return &filtered, nil
}

type translation struct {
	Filter
	ctx   *sql.Context
	zone  *time.Location
	table *Table
}

// of translates e or, if negated, NOT e. A negation is carried down to the
// comparisons, because the negation of a wider condition is a narrower one.
func (t translation) of(e sql.Expression, negated bool) condition {
	operands := e.Children()
	switch e.(type) {
	case *expression.Not:
		return t.of(operands[0], !negated)
	case *expression.And, *expression.Or:
		left, right := t.of(operands[0], negated), t.of(operands[1], negated)
		if _, both := e.(*expression.And); both != negated {
			return left.and(right)
		}
		return left.or(right)
	case *expression.IsNull:
		if c := t.column(operands[0]); c != nil && negated {
			return condition{text: token.QuoteName(c.Name) + " IS NOT NULL"}
		} else if c != nil {
			return condition{text: token.QuoteName(c.Name) + " IS NULL"}
		}
	case *expression.Equals:
		return t.comparison(operands, equal, negated)
	case *expression.LessThan:
		return t.comparison(operands, less, negated)
	case *expression.LessThanOrEqual:
		return t.comparison(operands, less|equal, negated)
	case *expression.GreaterThan:
		return t.comparison(operands, greater, negated)
	case *expression.GreaterThanOrEqual:
		return t.comparison(operands, greater|equal, negated)
	}
	if operand, values, ok := t.InList(e); ok && !negated {
		return t.in(t.compared(operand), values)
	}
	return condition{}
}

// operator is the set of outcomes that a comparison accepts.
type operator uint8

const (
	less operator = 1 << iota
	equal
	greater
)

func (o operator) String() string {
	return [...]string{less: "<", equal: "=", less | equal: "<=", greater: ">", less | greater: "<>", greater | equal: ">="}[o]
}

// compared gives the column that an operand is, if the server compares it as the
// engine will. It may have been converted to a type that changes no value's rank.
func (t translation) compared(e sql.Expression) *column {
	to := e.Type(t.ctx)
	if inner, ok := t.Converted(e); ok {
		e = inner
	}
	c := t.column(e)
	if c == nil || !c.comparable {
		return nil
	}
	var kept bool
	switch from, class := sqltype.ClassOf(c.typ), sqltype.ClassOf(to); class {
	case sqltype.Signed, sqltype.Unsigned, sqltype.Decimal:
		kept = from.Integral() || from == sqltype.Decimal && class == from && sqltype.Fraction(to) >= sqltype.Fraction(c.typ)
	case sqltype.Datetime:
		kept = to.Equals(c.typ) || from == class && to.Equals(sqltype.DatetimeType(6))
	case sqltype.Chars:
		kept = (from == class || from == sqltype.Enum) && sqltype.CollationOf(to).ID == c.Collation
	case sqltype.Double, sqltype.Bytes:
		kept = from == class
	}
	if !kept {
		return nil
	}
	return c
}

func (t translation) column(e sql.Expression) *column {
	field, ok := e.(*expression.GetField)
	if !ok || field.TableId() != t.Table {
		return nil
	}
	for i := range t.table.columns {
		if strings.EqualFold(t.table.columns[i].Name, field.Name()) {
			return &t.table.columns[i]
		}
	}
	return nil
}

func (t translation) comparison(operands []sql.Expression, op operator, negated bool) condition {
	left, right := operands[0], operands[1]
	if _, constantFirst := left.(*expression.Literal); constantFirst {
		left, right, op = right, left, op&equal|op&less<<2|op&greater>>2
	}
	if negated {
		op ^= less | equal | greater
	}
	c := t.compared(left)
	constant, ok := right.(*expression.Literal)
	if c == nil || !ok {
		return condition{}
	}
	if c.Type == value.Timestamp {
		return t.instants(c, op, constant.Value())
	}
	mark, arg := c.parameter(constant.Value())
	if mark == "" || c.Type == value.Enum && op != equal {
		return condition{}
	}
	return condition{fmt.Sprintf("%s %s %s", token.QuoteName(c.Name), op, mark), []any{arg}}
}

func (t translation) in(c *column, values []any) condition {
	if c == nil || c.Type == value.Timestamp || len(values) == 0 || len(values) > maxParameters {
		return condition{}
	}
	marks, args := make([]string, len(values)), make([]any, len(values))
	for i, v := range values {
		if marks[i], args[i] = c.parameter(v); marks[i] == "" {
			return condition{}
		}
	}
	return condition{token.QuoteName(c.Name) + " IN (" + strings.Join(marks, ", ") + ")", args}
}

const (
	datetimeMark   = "CAST(? AS DATETIME(6))"
	datetimeLayout = "2006-01-02 15:04:05.000000"
)

// parameter gives a constant's placeholder and bound value, or no placeholder if
// the server would convert the constant by rules of its own. A bound string
// compares with a number as a DOUBLE, hence the casts.
func (c *column) parameter(constant any) (mark string, arg any) {
	class := sqltype.ClassOf(c.typ)
	exact := class.Integral() || class == sqltype.Decimal
	switch v := constant.(type) {
	case int8, int16, int32, int64, int, uint8, uint16, uint32, uint64:
		if exact {
			return "?", v
		}
	case *apd.Decimal:
		if scale := max(-int(v.Exponent), 0); exact && scale <= 30 && int(v.NumDigits())+max(int(v.Exponent), 0) <= 65 {
			return fmt.Sprintf("CAST(? AS DECIMAL(65,%d))", scale), v.Text('f')
		}
	case float64:
		if class == sqltype.Double {
			return "?", v
		}
	case time.Time:
		if class == sqltype.Datetime && v.Year() >= 1000 && v.Year() <= 9999 && v.Nanosecond()%1000 == 0 {
			return datetimeMark, v.Format(datetimeLayout)
		}
	case []byte:
		if class == sqltype.Bytes {
			return "UNHEX(?)", hex.EncodeToString(v)
		}
	case string:
		// The server refuses text that the column's character set cannot hold.
		set := charset.Of(c.Collation)
		if (class == sqltype.Chars || class == sqltype.Enum) && set != nil && (set.Name == "utf8mb4" && utf8.ValidString(v) || charset.IsASCII([]byte(v)) && set.Name != "swe7") {
			return "?", v
		}
	}
	return "", nil
}

// instants compares a TIMESTAMP with a time on the session's clock. The server
// works in UTC, and near a change of the clocks either offset may apply.
func (t translation) instants(c *column, op operator, constant any) condition {
	wall, ok := constant.(time.Time)
	// Servers are erratic with constants outside TIMESTAMP's range.
	if !ok || wall.Year() < 1971 || wall.Year() > 2037 {
		return condition{}
	}
	_, before := wall.Add(-48 * time.Hour).In(t.zone).Zone()
	_, after := wall.Add(48 * time.Hour).In(t.zone).Zone()
	bound := func(op operator, offset int) condition {
		instant := wall.Add(-time.Duration(offset) * time.Second)
		return condition{fmt.Sprintf("%s %s %s", token.QuoteName(c.Name), op, datetimeMark), []any{instant.Format(datetimeLayout)}}
	}
	var bounds condition
	if op&less == 0 {
		bounds = bound(greater|equal, max(before, after))
	}
	if op&greater == 0 {
		bounds = bounds.and(bound(less|equal, min(before, after)))
	}
	return bounds
}
