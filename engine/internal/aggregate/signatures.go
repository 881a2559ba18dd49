package aggregate

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
)

// Signatures lists the aggregate functions.
func Signatures() []*Signature {
	unary := func(name string, typ typeRule, operand converter, start starter) *Signature {
		return &Signature{Name: name, MinArgs: 1, MaxArgs: 1, Type: typ, operand: operand, start: start}
	}
	bitwise := func(name string, empty uint64, combine func(a, b uint64) uint64) *Signature {
		s := unary(name, Always(types.Uint64), exact.Bits, startBits(empty, combine))
		s.NotNull = true
		return s
	}
	spread := func(name string, lostFreedom int64, root bool) *Signature {
		return unary(name, Always(types.Float64), exact.Number, startSpread(lostFreedom, root))
	}
	return []*Signature{
		{Name: "count", MinArgs: 1, MaxArgs: 1, NotNull: true, Type: Always(types.Int64), start: startCount},
		unary("sum", sumType, exact.Number, startSum(false)),
		unary("avg", averageType, exact.Number, startSum(true)),
		unary("min", extremeType, labelled, startExtreme(-1)),
		unary("max", extremeType, labelled, startExtreme(1)),
		bitwise("bit_and", math.MaxUint64, func(a, b uint64) uint64 { return a & b }),
		bitwise("bit_or", 0, func(a, b uint64) uint64 { return a | b }),
		bitwise("bit_xor", 0, func(a, b uint64) uint64 { return a ^ b }),
		spread("std", 0, true), spread("stddev", 0, true), spread("stddev_pop", 0, true), spread("stddev_samp", 1, true),
		spread("variance", 0, false), spread("var_pop", 0, false), spread("var_samp", 1, false),
		{Name: "group_concat", MinArgs: 1, MaxArgs: math.MaxInt, Type: concatType, start: startConcat},
		unary("json_arrayagg", Always(types.JSON), exact.JSON, startArray),
		{Name: "json_objectagg", MinArgs: 2, MaxArgs: 2, Type: Always(types.JSON), start: startObject},
	}
}

type (
	typeRule  = func(*sql.Context, []sql.Expression) sql.Type
	converter = func(*sql.Context, sql.Expression) sql.Expression
	starter   = func(*sql.Context, *Function) error
)

// Always is the Signature.Type of a function whose arguments do not affect its type.
func Always(t sql.Type) func(*sql.Context, []sql.Expression) sql.Type {
	return func(*sql.Context, []sql.Expression) sql.Type { return t }
}
