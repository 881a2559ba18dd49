package window

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// edge gives where a row's frame starts, or ends. It may be outside the partition.
type edge func(p *partition, row int) (int, error)

// newFrame returns what gives the frame of a row. An empty frame has end == start.
func newFrame(ctx *sql.Context, window *sql.WindowDefinition) (func(p *partition, row int) (span, error), error) {
	var start edge = func(*partition, int) (int, error) { return 0, nil }
	var end edge = func(p *partition, _ int) (int, error) { return len(p.entries), nil }
	var startErr, endErr error
	frame := window.Frame
	if frame == nil {
		end, endErr = newEdge(ctx, window, nil, nil, true)
	}
	if frame != nil && !frame.UnboundedPreceding() {
		start, startErr = newEdge(ctx, window, frame.StartNPreceding(), frame.StartNFollowing(), false)
	}
	if frame != nil && !frame.UnboundedFollowing() {
		end, endErr = newEdge(ctx, window, frame.EndNPreceding(), frame.EndNFollowing(), true)
	}
	return func(p *partition, row int) (span, error) {
		from, startErr := start(p, row)
		to, endErr := end(p, row)
		from = min(max(from, 0), len(p.entries))
		return span{from, min(max(to, from), len(p.entries))}, errors.Join(startErr, endErr)
	}, errors.Join(startErr, endErr)
}

// newEdge takes at most one distance; with none, the edge is CURRENT ROW.
func newEdge(ctx *sql.Context, window *sql.WindowDefinition, preceding, following sql.Expression, isEnd bool) (_ edge, err error) {
	distance, direction := following, 1
	if preceding != nil {
		distance, direction = preceding, -1
	}
	if window.Frame != nil && strings.HasPrefix(window.Frame.String(), "ROWS") {
		offset := 0
		if distance != nil {
			offset, err = rowCount(ctx, distance, 0, "a ROWS frame")
		}
		if offset *= direction; isEnd {
			offset++
		}
		return func(_ *partition, row int) (int, error) { return row + offset, nil }, err
	}
	var current edge = func(p *partition, row int) (int, error) {
		if isEnd {
			return p.peers[row].end, nil
		}
		return p.peers[row].start, nil
	}
	if distance == nil {
		return current, nil
	}
	if len(window.OrderBy) != 1 {
		return nil, errors.New("a RANGE frame with a distance needs exactly one ORDER BY expression")
	}
	sign := 1
	if window.OrderBy[0].Order == sql.Descending {
		sign = -1
	}
	shift, compare, err := newShift(ctx, window.OrderBy[0].Expr.Type(ctx), distance, direction*sign)
	return func(p *partition, row int) (int, error) {
		key := p.entries[row].keys[p.firstOrderKey]
		if key == nil {
			return current(p, row)
		}
		bound, err := shift(key)
		low, high := 0, len(p.entries)
		for low < high && err == nil {
			var c int
			middle := (low + high) / 2
			if c, err = compare(p.entries[middle].keys[p.firstOrderKey], bound); c*sign < 0 || c == 0 && isEnd {
				low = middle + 1
			} else {
				high = middle
			}
		}
		return low, err
	}, err
}

// newShift returns what adds a distance to a key, or subtracts it, and what compares a key with the result.
func newShift(ctx *sql.Context, key sql.Type, distance sql.Expression, sign int) (shift func(any) (any, error), compare func(a, b any) (int, error), _ error) {
	class := sqltype.ClassOf(key)
	interval, isInterval := distance.(*expression.Interval)
	if isInterval && class == sqltype.Datetime {
		delta, err := interval.EvalDelta(ctx, nil)
		if err != nil || delta == nil {
			return nil, nil, fmt.Errorf("a RANGE frame needs a constant interval, not %s", distance)
		}
		return func(key any) (any, error) {
			t, ok := key.(time.Time)
			if !ok || t.Equal(types.ZeroTime) {
				return nil, errors.New("a RANGE frame cannot measure from a date that has zero parts")
			}
			if sign < 0 {
				return delta.Sub(t), nil
			}
			return delta.Add(t), nil
		}, sqltype.Order(types.DatetimeMaxPrecision), nil
	}
	if isInterval || !class.Numeric() {
		return nil, nil, errors.New("a RANGE frame needs a number as its distance to order by numbers, or an INTERVAL to order by dates")
	}
	v, err := distance.Eval(ctx, nil)
	amount, convertErr := types.InternalDecimalType.ConvertToDecimal(v)
	if err != nil || convertErr != nil || v == nil || amount.Sign() < 0 {
		return nil, nil, fmt.Errorf("a RANGE frame needs a constant distance of at least 0, not %s", distance)
	}
	amount = new(apd.Decimal).Set(amount)
	amount.Negative = sign < 0
	if class == sqltype.Double {
		step, err := amount.Float64()
		return func(key any) (any, error) {
			f, _, err := types.Float64.Convert(ctx, key)
			value, _ := f.(float64)
			return value + step, err
		}, sqltype.Order(types.Float64), err
	}
	return func(key any) (any, error) {
		d, err := types.InternalDecimalType.ConvertToDecimal(key)
		bound := new(apd.Decimal)
		if err == nil {
			_, err = apd.BaseContext.Add(bound, d, amount)
		}
		return bound, err
	}, sqltype.Order(types.InternalDecimalType), nil
}
