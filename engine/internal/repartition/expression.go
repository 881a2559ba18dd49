package repartition

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// The column types that the server lets a date or time function take. Its result on any other would depend on the session.
var (
	withDate = []sqltype.Kind{sqltype.KindDate, sqltype.KindDatetime}
	withTime = []sqltype.Kind{sqltype.KindTime, sqltype.KindDatetime}
	withBoth = []sqltype.Kind{sqltype.KindDatetime}
)

// allowed has the operators and functions that a partitioning expression may use, with the columns that they take. nil stands for numbers.
var allowed = map[string][]sqltype.Kind{
	"+": nil, "-": nil, "*": nil, "div": nil, "%": nil, "mod": nil, "abs": nil, "ceil": nil, "ceiling": nil, "floor": nil,

	"year": withDate, "quarter": withDate, "month": withDate, "day": withDate, "dayofmonth": withDate, "dayofweek": withDate, "dayofyear": withDate,
	"weekday": withDate, "yearweek": withDate, "to_days": withDate, "to_seconds": withDate, "datediff": withDate,
	"hour": withTime, "minute": withTime, "second": withTime, "microsecond": withTime, "time_to_sec": withTime,
	"unix_timestamp": {sqltype.KindTimestamp},
}

// extractUnits has the same for the units of EXTRACT, which ddl presents as functions. Those in allowed are not repeated.
var extractUnits = map[string][]sqltype.Kind{
	"year_month": withDate,
	"day_hour":   withBoth, "day_minute": withBoth, "day_second": withBoth, "day_microsecond": withBoth,
	"hour_minute": withTime, "hour_second": withTime, "hour_microsecond": withTime,
	"minute_second": withTime, "minute_microsecond": withTime, "second_microsecond": withTime,
}

// bindInteger binds the expression of HASH, RANGE or LIST.
func (p *placer) bindInteger(l level) (*expr.Expr, error) {
	if len(l.by) != 1 {
		return nil, fmt.Errorf("%s takes one expression; KEY, RANGE COLUMNS and LIST COLUMNS take several columns", l.method)
	}
	e, err := p.bind(l.by[0], false)
	switch {
	case err != nil:
		return nil, err
	case len(expr.Reads(e)) == 0:
		return nil, fmt.Errorf("the expression of %s reads no column", l.method)
	case !e.Type.Class().Integral():
		return nil, fmt.Errorf("%s needs an integer, and %s is %s; KEY, RANGE COLUMNS and LIST COLUMNS take other types", l.method, e, e.Type)
	}
	return e, nil
}

// bind is for a partitioning expression or, with inValues, for an item of VALUES.
func (p *placer) bind(e ddl.Expression, inValues bool) (*expr.Expr, error) {
	switch e.Node {
	case ddl.ColumnName:
		in, err := p.inputNamed(e.Text)
		if err != nil {
			return nil, err
		}
		if in.logged.Type.IsLabelled() { // Without its labels it would pass for a number.
			return nil, fmt.Errorf("%s is an ENUM or a SET, which only KEY takes", e.Text)
		}
		return in.column.Read(), nil
	case ddl.Integer:
		return expr.NumberLiteral(e.Text)
	case ddl.Text:
		return p.introduced(e.Charset, p.env.TextLiteral(e.Text))
	case ddl.Bytes:
		return p.introduced(e.Charset, expr.HexLiteral([]byte(e.Text)))
	case ddl.Null:
		return expr.Null(sqltype.Type{}), nil
	case ddl.Call, ddl.Extract:
		return p.bindCall(e, inValues)
	}
	return nil, errors.New("an expression cannot be read, or has more than columns, integers, strings, + - * DIV % and the functions that partitioning allows")
}

func (p *placer) introduced(characterSet string, literal *expr.Expr) (*expr.Expr, error) {
	if characterSet == "" {
		return literal, nil
	}
	return p.env.Introduce(characterSet, literal)
}

func (p *placer) bindCall(call ddl.Expression, inValues bool) (*expr.Expr, error) {
	takes, found := allowed[call.Text]
	if !found && call.Node == ddl.Extract {
		takes, found = extractUnits[call.Text]
	}
	if !found {
		return nil, fmt.Errorf("partitioning does not allow %s", strings.ToUpper(call.Text))
	}
	args := make([]*expr.Expr, len(call.Arguments))
	for i, argument := range call.Arguments {
		var err error
		if args[i], err = p.bind(argument, inValues); err != nil {
			return nil, err
		}
		if call.Text == "yearweek" && i > 0 { // It is the mode.
			takes = nil
		}
		if err := checkArgument(call.Text, takes, args[i]); err != nil && !inValues {
			return nil, err
		}
	}
	if p.mariaDB && len(args) == 1 && differsInMariaDB(call, args[0].Type) {
		return nil, fmt.Errorf("MariaDB does not compute %s of %s as MySQL does, and only MySQL's result is known", strings.ToUpper(call.Text), args[0])
	}
	if call.Node == ddl.Extract {
		return p.env.Extract(call.Text, args[0])
	}
	return p.env.Call(call.Text, args...)
}

func checkArgument(function string, takes []sqltype.Kind, arg *expr.Expr) error {
	class := arg.Type.Class()
	switch {
	case takes == nil && (class.Integral() || class == sqltype.Decimal), slices.Contains(takes, arg.Type.Kind):
		return nil
	case arg.Type.Kind == sqltype.KindTimestamp:
		return fmt.Errorf("%s is a TIMESTAMP, which partitioning allows only in UNIX_TIMESTAMP(%[1]s) and in KEY", arg)
	}
	return fmt.Errorf("in partitioning, %s cannot take %s, which is %s", strings.ToUpper(function), arg, arg.Type)
}

// differsInMariaDB is true of EXTRACT from a TIME, where MariaDB takes whole days out of the hours, and of TIME_TO_SEC, where it keeps a fraction.
func differsInMariaDB(call ddl.Expression, arg sqltype.Type) bool {
	return call.Node == ddl.Extract && arg.Kind == sqltype.KindTime || call.Text == "time_to_sec" && arg.Fraction() > 0
}
