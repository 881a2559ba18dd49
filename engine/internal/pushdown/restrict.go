package pushdown

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/tables"
)

// comparison is a condition of the form column OPERATOR constant, or column IN (constants).
type comparison struct {
	column *tables.Column
	values []any
	// The condition holds for a column's value that is below, equal to, or above one of the values.
	below, equal, above bool
}

func (c *chain) comparisonOf(ctx *sql.Context, condition sql.Expression) (m comparison, ok bool) {
	if operand, values, isList := exact.InList(condition); isList {
		m = comparison{column: c.columnOf(operand), values: values, equal: true}
		return m, m.column != nil
	}
	operator, left, right, ok := exact.Comparison(exact.Compile(ctx, condition))
	if !ok {
		return m, false
	}
	m.below, m.equal, m.above = strings.Contains(operator, "<"), strings.Contains(operator, "="), strings.Contains(operator, ">")
	if c.columnOf(left) == nil {
		left, right, m.below, m.above = right, left, m.above, m.below
	}
	if m.column = c.columnOf(left); m.column == nil || len(reads(ctx, right)) > 0 {
		return m, false
	}
	// A constant that fails is left to fail where the condition is evaluated.
	value, err := right.Eval(ctx, nil)
	m.values = []any{value}
	return m, err == nil && value != nil
}

// spans gives the column's Numbers for which the comparison holds, if all its
// values are such numbers exactly.
func (m *comparison) spans() (spans []decoder.Span, ok bool) {
	class := sqltype.ClassOf(m.column.Type)
	if m.column.Number == nil || !class.Integral() && class != sqltype.Decimal {
		return nil, false
	}
	for _, value := range m.values {
		n, ok := scaled(value, sqltype.Fraction(m.column.Type))
		if !ok || n == math.MinInt64 || n == math.MaxInt64 {
			return nil, false
		}
		spans = append(spans, m.around(n, n))
	}
	return spans, true
}

// around is the span for a value that lies somewhere from least to most.
func (m *comparison) around(least, most int64) decoder.Span {
	span := decoder.Span{Min: least, Max: most}
	if !m.equal {
		span = decoder.Span{Min: least + 1, Max: most - 1}
	}
	if m.below {
		span.Min = math.MinInt64
	}
	if m.above {
		span.Max = math.MaxInt64
	}
	return span
}

// scaled is a number times ten to the power of scale, if that is an int64.
func scaled(value any, scale int) (int64, bool) {
	var d apd.Decimal
	if integer, ok := sqltype.IntegerOf(value); ok {
		d.Set(integer.Decimal())
	} else if decimal, ok := value.(*apd.Decimal); ok {
		d.Set(decimal)
	} else {
		return 0, false
	}
	d.Exponent += int32(scale)
	n, err := d.Int64()
	return n, err == nil
}

// restrictions finds what the table's own filters say of columns that the summaries bound.
func (c *chain) restrictions(ctx *sql.Context) (restrictions []tables.Restriction, _ error) {
	zone, err := sqltype.Zone(ctx)
	if err != nil {
		return nil, err
	}
	for _, filter := range c.stages[0].filters {
		if m, ok := c.comparisonOf(ctx, filter); ok && m.column.Narrows() {
			if restriction, ok := m.restriction(zone); ok {
				restrictions = append(restrictions, restriction)
			}
		}
	}
	return restrictions, nil
}

func (m *comparison) restriction(zone *time.Location) (tables.Restriction, bool) {
	r := tables.Restriction{Column: m.column, Span: decoder.NoSpan}
	spans, numeric := m.spans()
	for _, span := range spans {
		r.Span = r.Span.Union(span)
	}
	for i := 0; i < len(m.values) && !numeric; i++ {
		switch value := m.values[i].(type) {
		case string:
			if m.below || m.above || !m.column.Type.Equals(sqltype.Text) {
				return r, false
			}
			r.Texts = append(r.Texts, value)
		case time.Time:
			r.Span = r.Span.Union(m.around(instants(value, zone)))
		default:
			return r, false
		}
	}
	return r, true
}

// instants bounds the instants that compare like a wall-clock time. Around a
// change of the clocks they are not one instant.
func instants(wall time.Time, zone *time.Location) (least, most int64) {
	const day = int64(24 * time.Hour / time.Microsecond)
	at := sqltype.Instant(wall, zone)
	_, before := time.UnixMicro(at - day).In(zone).Zone()
	_, after := time.UnixMicro(at + day).In(zone).Zone()
	if before == after {
		return at, at
	}
	return at - day, at + day
}

// admits is false if a filter drops every row that has these values.
func (c *chain) admits(ctx *sql.Context, values map[*tables.Column]string) bool {
	row := make(sql.Row, len(c.inputs))
	for i, in := range c.inputs {
		if value, known := values[in.column]; known {
			row[i] = value
		}
	}
	for _, filter := range c.stages[0].filters {
		if slices.ContainsFunc(reads(ctx, filter), func(i int) bool { return row[i] == nil }) {
			continue
		}
		if holds, err := tuple.Holds(ctx, exact.Compile(ctx, filter), row); err == nil && !holds {
			return false
		}
	}
	return true
}
