package session

import (
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// setArguments gives the ? marks their values.
func (p *parsed) setArguments(ctx *sql.Context, args []any) error {
	if len(args) != p.parameters {
		return newError(mysql.ER_WRONG_ARGUMENTS, "the statement has %d ? marks but got %d arguments", p.parameters, len(args))
	}
	if len(args) == 0 {
		return nil
	}
	p.arguments = make(map[string]sql.Expression, len(args))
	for i, arg := range args {
		value, err := literal(ctx, arg)
		if err != nil {
			return newError(mysql.ER_WRONG_ARGUMENTS, "argument %d: %w", i+1, err)
		}
		p.arguments["v"+strconv.Itoa(i+1)] = value
	}
	return nil
}

func literal(ctx *sql.Context, arg any) (*expression.Literal, error) {
	switch v := arg.(type) {
	case *expression.Literal:
		return v, nil
	case uint:
		return literal(ctx, uint64(v))
	case uint64:
		return expression.NewLiteral(v, types.Uint64), nil
	case json.Number:
		return decimalLiteral(ctx, string(v))
	}
	plain, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if err != nil {
		return nil, err
	}
	switch v := plain.(type) {
	case nil:
		return expression.NewLiteral(nil, types.Null), nil
	case bool:
		return expression.NewLiteral(v, types.Boolean), nil
	case int64:
		return expression.NewLiteral(v, types.Int64), nil
	case float64:
		return expression.NewLiteral(v, types.Float64), nil
	case string:
		return expression.NewLiteral(v, types.CreateLongText(ctx.GetCollation())), nil
	case []byte:
		// A LONGBLOB literal is one such as 0x41, which is a number in arithmetic.
		return expression.NewLiteral(v, types.MustCreateBinary(sqltypes.VarBinary, math.MaxUint16)), nil
	case time.Time:
		// An instant stands for the time that the session's clock showed.
		zone, err := sqltype.Zone(ctx)
		if err != nil {
			return nil, err
		}
		return expression.NewLiteral(sqltype.Timestamp(v.UnixMicro(), zone), sqltype.DatetimeType(6)), nil
	}
	return nil, fmt.Errorf("a %T has no SQL type", arg)
}

func decimalLiteral(ctx *sql.Context, digits string) (*expression.Literal, error) {
	whole, fraction, _ := strings.Cut(strings.TrimLeft(digits, "+-"), ".")
	if strings.Trim(whole+fraction, "0123456789") != "" || len(whole)+len(fraction) > types.DecimalTypeMaxPrecision {
		return nil, fmt.Errorf("%.80q is not a decimal number of at most %d digits", digits, types.DecimalTypeMaxPrecision)
	}
	typ, err := types.CreateColumnDecimalType(uint8(len(whole)+len(fraction)), uint8(len(fraction)))
	if err != nil {
		return nil, err
	}
	value, _, err := typ.Convert(ctx, digits)
	return expression.NewLiteral(value, typ), err
}
