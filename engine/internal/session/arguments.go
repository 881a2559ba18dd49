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

// constantsOf turns a Go caller's or a client's arguments into the values of ? marks.
func constantsOf(env *expr.Env, args []any) ([]*expr.Expr, error) {
	constants := make([]*expr.Expr, len(args))
	for i, arg := range args {
		var err error
		if constants[i], err = constantOf(env, arg); err != nil {
			return nil, newError(mysql.ER_WRONG_ARGUMENTS, "argument %d: %w", i+1, err)
		}
	}
	return constants, nil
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
