package window

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/interrupt"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// measure locates an edge of a RANGE frame that lies at a distance from the current row's key, such as 5 PRECEDING.
type measure struct {
	// shift returns the key at the edge, given the current row's key.
	shift func(key sqltype.Value) (sqltype.Value, error)
	// compare compares a row's key with a result of shift.
	compare    sqltype.Comparer
	descending bool
}

func newMeasure(env *expr.Env, order expr.SortKey, b Bound) (*measure, error) {
	t, subtracts := expr.Rounded(order.Expr).Type, (b.Kind == Preceding) != order.Descending
	m := &measure{compare: t.Order(), descending: order.Descending}
	switch class := t.Class(); {
	case b.Unit != "" && class == sqltype.Datetime:
		return m, m.byInterval(env, t, b, subtracts)
	case b.Unit != "" || !class.Numeric():
		return nil, errors.New("a RANGE frame needs a number as its distance to order by numbers, or an INTERVAL to order by dates")
	}
	distance, ok := constantNumber(env, b.Distance)
	if !ok || distance.Sign() < 0 {
		return nil, fmt.Errorf("a RANGE frame needs a constant distance of at least 0, not %s", b.Distance)
	}
	if subtracts {
		distance.Neg(distance)
	}
	if t.Class() != sqltype.Double {
		m.byDecimal(t, distance)
		return m, nil
	}
	step, err := distance.Float64()
	m.shift = func(key sqltype.Value) (sqltype.Value, error) { return sqltype.DoubleValue(key.Double() + step), nil }
	return m, err
}

func constantNumber(env *expr.Env, e *expr.Expr) (_ *apd.Decimal, ok bool) {
	number, err := env.Number(e)
	if err != nil || !isConstant(e) {
		return nil, false
	}
	v, err := number.Evaluate()
	if err != nil {
		return nil, false
	}
	d, _, err := apd.NewFromString(number.Type.Format(v, nil)) // NULL is printed as nothing, which is no number.
	return d, err == nil
}

// byDecimal sets up a measure for integers and DECIMALs, which is exact. The key at the edge is a DECIMAL with the same
// scale as the rows' keys.
func (m *measure) byDecimal(t sqltype.Type, distance *apd.Decimal) {
	edgeType, unsigned := sqltype.DecimalType(sqltype.MaxPrecision, t.Fraction()), t.Class() == sqltype.Unsigned
	asDecimal := func(key sqltype.Value) sqltype.Value {
		if unsigned && key.Word < 0 {
			return edgeType.DecimalValue(t.Integer(key).Decimal())
		}
		return key
	}
	step, order := edgeType.DecimalValue(distance), edgeType.Order()
	m.compare = func(key, edge sqltype.Value) (int, error) { return order(asDecimal(key), edge) }
	m.shift = func(key sqltype.Value) (sqltype.Value, error) {
		key = asDecimal(key)
		if sum := key.Word + step.Word; key.Tag|step.Tag == sqltype.Plain && (sum < key.Word) == (step.Word < 0) {
			return sqltype.WordValue(sum), nil
		}
		sum := new(apd.Decimal)
		_, err := apd.BaseContext.Add(sum, edgeType.Decimal(key), distance)
		return edgeType.DecimalValue(sum), err
	}
}

// byInterval sets up a measure for dates. It adds the interval by the calendar and the clock of the session's zone.
func (m *measure) byInterval(env *expr.Env, t sqltype.Type, b Bound, subtracts bool) error {
	months, micros, err := env.Interval(b.Distance, b.Unit)
	if err != nil || months < 0 || micros < 0 {
		return fmt.Errorf("a RANGE frame needs a constant interval of at least 0, not %s", b.Distance)
	}
	beyond := sqltype.WordValue(math.MaxInt64)
	if subtracts {
		months, micros, beyond = -months, -micros, sqltype.WordValue(math.MinInt64)
	}
	m.shift = func(key sqltype.Value) (sqltype.Value, error) {
		date := t.Date(key, env.Zone)
		if !date.Real() {
			return key, errors.New("a RANGE frame cannot measure from a date that has zero parts")
		}
		moved, inRange := expr.AddInterval(date, months, micros)
		switch {
		case !inRange:
			return beyond, nil
		case t.Kind != sqltype.KindTimestamp:
			return moved.Value(), nil
		}
		// If the clocks show the edge's time twice, the instant with the key's own zone offset is taken.
		instant := key.Word + moved.In(time.UTC).UnixMicro() - date.In(time.UTC).UnixMicro()
		if env.Zone != time.UTC && sqltype.DateOfTime(time.UnixMicro(instant).In(env.Zone)) != moved {
			instant = moved.Instant(env.Zone)
		}
		return sqltype.WordValue(instant), nil
	}
	return nil
}

// walker follows one edge of a RANGE frame, by walking from where the previous row's edge was. That is nearly always
// forwards. It can be a few rows backwards when months are added: 30 January 23:00 comes before 31 January 01:00, but a
// month later they are 28 February 23:00 and 28 February 01:00.
type walker struct {
	*measure
	isEnd          bool
	current, other blockReader
	edge           int64
}

func (w *walker) reset(table *spill.Table) {
	w.current.reset(table)
	w.other.reset(table)
	w.edge = 0
}

// find sets the edge of each current row. It does not change the edge of a row whose key is NULL, which the caller has
// set from the row's peers.
func (w *walker) find(c *Computer, edges []int64) error {
	at, err := w.current.seek(c.first)
	if err != nil {
		return err
	}
	keys, check := w.current.columns[0], interrupt.On(c.ctx)
	for i := range edges {
		key, start := keys.Value(at+int32(i)), c.partitions.starts[i]
		if key.IsNull() {
			continue
		}
		if i == 0 || start != c.partitions.starts[i-1] || key != keys.Value(at+int32(i)-1) {
			if err := w.walk(&check, key, start, c.partitions.ends[i]); err != nil {
				return err
			}
		}
		edges[i] = w.edge
	}
	return nil
}

// walk moves w.edge to the edge for a key, within the partition from start up to, but not including, end.
func (w *walker) walk(check *interrupt.Check, key sqltype.Value, start, end int64) error {
	target, err := w.shift(key)
	if err != nil {
		return err
	}
	w.edge = max(w.edge, start)
	from := w.edge
	for ; w.edge < end && !check.Stopped(1); w.edge++ {
		before, err := w.precedes(w.edge, target)
		if err != nil {
			return err
		}
		if !before {
			break
		}
	}
	for ; w.edge <= from && w.edge > start && !check.Stopped(1); w.edge-- {
		if before, err := w.precedes(w.edge-1, target); err != nil || before {
			return err
		}
	}
	return check.Err()
}

// precedes tells whether a row comes before the edge.
func (w *walker) precedes(row int64, target sqltype.Value) (bool, error) {
	at, err := w.other.seek(row)
	if err != nil {
		return false, err
	}
	order := -1 // NULL is less than any key.
	if key := w.other.columns[0].Value(at); !key.IsNull() {
		order, err = w.compare(key, target)
	}
	if w.descending {
		order = -order
	}
	return order < 0 || order == 0 && w.isEnd, err
}
