package partitions

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

type kind uint8

const (
	unknown kind = iota
	null
	integer
	moment // n is microseconds since 1970, on the wall clock.
	text
	maxValue
)

// datum is a value of a partitioning expression, or of a bound.
type datum struct {
	kind kind
	n    int64
	text string
	// collation is a cell's.
	collation *collation.Collation
	// slack is how far n may be off. UNIX_TIMESTAMP('...') depends on a time zone that is not logged.
	slack int64
}

const (
	anyZone        = 14 * 3600
	daylightSaving = 3600
)

// Cell is a column's value, as SELECT shows it in UTC. The zero Cell is a value that is not known.
type Cell struct {
	Type CellType
	Text string
	// Number stands in where Text is empty: an integer, or a time in microseconds since 1970, on the wall clock.
	Number int64
	// Collation orders text. Where it is nil, only equal texts have an order.
	Collation *collation.Collation
}

// CellType tells how a Cell compares.
type CellType uint8

// The types of Cell.
const (
	NullCell CellType = iota + 1
	IntegerCell
	TimeCell
	TextCell
)

// Row gives a column's value by its name.
type Row func(column string) Cell

func (c Cell) datum() datum {
	switch c.Type {
	case NullCell:
		return datum{kind: null}
	case IntegerCell:
		if c.Text == "" {
			return datum{kind: integer, n: c.Number}
		}
		if n, err := strconv.ParseInt(c.Text, 10, 64); err == nil {
			return datum{kind: integer, n: n}
		}
	case TimeCell:
		if c.Text == "" {
			return datum{kind: moment, n: c.Number}
		}
		for _, form := range [...]string{"2006-1-2", "2006-1-2 15:4:5", "2006-1-2T15:4:5", "2006-1-2 15:4", "20060102", "20060102150405"} {
			if t, err := time.Parse(form, c.Text); err == nil && t.Year() > 0 {
				return datum{kind: moment, n: t.UnixMicro()}
			}
		}
	case TextCell:
		return datum{kind: text, text: c.Text, collation: c.Collation}
	}
	return datum{}
}

// key is a value for each partitioning column, or one for the expression.
type key []datum

// evaluateAll evaluates a list. A bound has no row.
func evaluateAll(list []ddl.Expression, row Row) key {
	var k key
	for _, e := range list {
		k = append(k, evaluate(e, row))
	}
	return k
}

func evaluate(e ddl.Expression, row Row) datum {
	switch e.Node {
	case ddl.ColumnName:
		if row != nil {
			return row(e.Text).datum()
		}
	case ddl.MaxValue:
		return datum{kind: maxValue}
	case ddl.Null:
		return datum{kind: null}
	case ddl.Integer:
		return Cell{Type: IntegerCell, Text: e.Text}.datum()
	case ddl.Text:
		if e.Text == "" {
			return datum{kind: text}
		}
		return cmp.Or(Cell{Type: TimeCell, Text: e.Text}.datum(), datum{kind: text, text: e.Text})
	case ddl.Call, ddl.Extract:
		switch arguments := evaluateAll(e.Arguments, row); len(arguments) {
		case 1:
			return function(e.Text, arguments[0], row == nil)
		case 2:
			if e.Text == "yearweek" && arguments[1] == (datum{kind: integer}) { // The server prints the default mode.
				return function(e.Text, arguments[0], row == nil)
			}
			return arithmetic(e.Text, arguments[0], arguments[1])
		}
	}
	return datum{}
}

// daysBefore1970 is TO_DAYS('1970-01-01').
const daysBefore1970 = 719528

func function(name string, x datum, constant bool) datum {
	if x.kind == integer && name == "floor" || x.kind == null {
		return x
	}
	if name == "-" {
		return arithmetic(name, datum{kind: integer}, x)
	}
	if x.kind == integer { // A date can be written 20240131.
		x = Cell{Type: TimeCell, Text: strconv.FormatInt(x.n, 10)}.datum()
	}
	if x.kind != moment {
		return datum{}
	}
	t, result := time.UnixMicro(x.n).UTC(), datum{kind: integer}
	switch name {
	case "unix_timestamp":
		if result.n = t.Unix(); constant {
			result.slack = anyZone
		}
	case "to_seconds":
		result.n = t.Unix() + daysBefore1970*86400
	case "to_days":
		result.n = (t.Unix() + daysBefore1970*86400) / 86400
	case "year":
		result.n = int64(t.Year())
	case "month":
		result.n = int64(t.Month())
	case "day", "dayofmonth":
		result.n = int64(t.Day())
	case "dayofyear":
		result.n = int64(t.YearDay())
	case "year_month": // It is a unit of EXTRACT.
		result.n = int64(100*t.Year() + int(t.Month()))
	case "quarter":
		result.n = int64(t.Month()+2) / 3
	case "hour":
		result.n = int64(t.Hour())
	case "dayofweek":
		result.n = int64(t.Weekday()) + 1
	case "weekday":
		result.n = int64(t.Weekday()+6) % 7
	case "yearweek":
		sunday := t.AddDate(0, 0, -int(t.Weekday()))
		result.n = int64(100*sunday.Year() + (sunday.YearDay()+6)/7)
	default:
		return datum{}
	}
	return result
}

func arithmetic(operator string, a, b datum) datum {
	if a.kind == null || b.kind == null {
		return datum{kind: null}
	}
	// Small enough that nothing overflows.
	small := func(x datum, limit int64) bool { return x.kind == integer && x.n > -limit && x.n < limit }
	if !small(a, 1<<62) || !small(b, 1<<62) {
		return datum{}
	}
	exact := a.slack == 0 && b.slack == 0
	switch {
	case operator == "+":
		return datum{kind: integer, n: a.n + b.n, slack: a.slack + b.slack}
	case operator == "-":
		return datum{kind: integer, n: a.n - b.n, slack: a.slack + b.slack}
	case operator == "*" && exact && small(a, math.MaxInt32) && small(b, math.MaxInt32):
		return datum{kind: integer, n: a.n * b.n}
	case operator == "div" && exact && b.n != 0:
		return datum{kind: integer, n: a.n / b.n}
	case (operator == "%" || operator == "mod") && exact && b.n != 0:
		return datum{kind: integer, n: a.n % b.n}
	}
	return datum{}
}

// compare orders two keys as if they had no slack. Unequal text has an order only if
// the first key has its collation.
func compare(a, b key) (order int, known bool) {
	if len(a) == 0 || len(a) != len(b) {
		return 0, false
	}
	for i, x := range a {
		y := b[i]
		switch {
		case x.kind == unknown || y.kind == unknown:
			return 0, false
		case x.kind != y.kind && (x.kind == null || y.kind == maxValue):
			return -1, true
		case x.kind != y.kind && (y.kind == null || x.kind == maxValue):
			return 1, true
		case x.collation != nil && y.kind == text:
			if order := x.collation.Compare(x.text, y.text); order != 0 {
				return order, true
			}
		case x.kind != y.kind || x.text != y.text:
			return 0, false
		case x.n != y.n:
			return cmp.Compare(x.n, y.n), true
		}
	}
	return 0, true
}

func atMost(a, b key) bool {
	order, known := compare(a, b)
	return known && order <= 0
}

// moved is the key with its slack added, or taken away for a negative direction.
func (k key) moved(direction int64) key {
	if len(k) != 1 || k[0].slack == 0 {
		return k
	}
	return key{{kind: integer, n: k[0].n + direction*k[0].slack}}
}

// Bound is what VALUES says, with constant integer expressions worked out as the
// server does. It is empty where that is not known.
func (p *Part) Bound() string {
	if len(p.bound) == 1 && p.bound[0].kind == integer && p.bound[0].slack == 0 && p.values != "" {
		return strconv.FormatInt(p.bound[0].n, 10)
	}
	return p.values
}
