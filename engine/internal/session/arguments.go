package session

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Temporal is a client's argument of a type that Go lacks.
type Temporal struct {
	// Type is DATE, TIME or TIMESTAMP, as in the literal that has this text.
	Type, Text string
}

// constantsOf turns a Go caller's or a client's arguments into the values of ? marks.
func (st *statement) constantsOf(args []any) ([]*expr.Expr, error) {
	constants := make([]*expr.Expr, len(args))
	for i, arg := range args {
		var err error
		switch v := arg.(type) {
		case string:
			constants[i] = st.compiler.Text(v)
		case Temporal:
			constants[i] = temporalConstant(st.env, v)
		default:
			constants[i], err = constantOf(st.env, arg)
		}
		if err != nil {
			return nil, newError(mysql.ER_WRONG_ARGUMENTS, "argument %d: %w", i+1, err)
		}
	}
	return constants, nil
}

// temporalConstant leaves as text what is no valid date or time, for whatever reads it to warn of.
func temporalConstant(env *expr.Env, t Temporal) *expr.Expr {
	if literal, err := env.TemporalLiteral(t.Type, t.Text); err == nil {
		if value, err := literal.Evaluate(); err == nil {
			return expr.Constant(literal.Type, value)
		}
	}
	return env.TextLiteral(t.Text)
}

func constantOf(env *expr.Env, arg any) (*expr.Expr, error) {
	switch v := arg.(type) {
	case uint:
		return constantOf(env, uint64(v))
	case uint64:
		return expr.Constant(sqltype.Uint64, sqltype.WordValue(int64(v))), nil
	case json.Number:
		return decimalConstant(string(v))
	}
	plain, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if err != nil {
		return nil, err
	}
	switch v := plain.(type) {
	case nil:
		return expr.Null(sqltype.Type{}), nil
	case bool:
		return expr.Bool(v), nil
	case int64:
		return expr.Integer(v), nil
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return nil, fmt.Errorf("%v is not a number that SQL has", v)
		}
		return expr.Constant(sqltype.Float64, sqltype.DoubleValue(v)), nil
	case string:
		return env.TextLiteral(v), nil
	case []byte:
		return expr.BytesLiteral(v), nil
	case time.Time:
		return timeConstant(v.In(env.Zone))
	}
	return nil, fmt.Errorf("a %T has no SQL type", arg)
}

// timeConstant is a TIMESTAMP where it can be, since that tells apart the two times that clocks show alike.
func timeConstant(t time.Time) (*expr.Expr, error) {
	const scale = 6
	switch {
	case t.Year() < 0 || t.Year() > 9999:
		return nil, fmt.Errorf("the year %d is not from 0 to 9999", t.Year())
	case t.Unix() > 0 && t.Unix() <= math.MaxInt32:
		return expr.Constant(sqltype.TimestampType(scale), sqltype.WordValue(t.UnixMicro())), nil
	}
	return expr.Constant(sqltype.DatetimeType(scale), sqltype.DateOfTime(t).Value()), nil
}

func decimalConstant(digits string) (*expr.Expr, error) {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(digits, "+-"), ".")
	number, _, err := apd.NewFromString(digits)
	if err != nil || strings.Trim(whole+fraction, "0123456789") != "" || len(whole)+len(fraction) > sqltype.MaxPrecision || len(fraction) > sqltype.MaxScale {
		return nil, fmt.Errorf("%.80q is not a decimal number of at most %d digits, %d of them after the point", digits, sqltype.MaxPrecision, sqltype.MaxScale)
	}
	t := sqltype.DecimalType(len(whole), len(fraction))
	return expr.Constant(t, t.DecimalValue(number)), nil
}
