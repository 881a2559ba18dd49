package aggregate

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// bitwise is BIT_AND, BIT_OR or BIT_XOR.
type bitwise struct {
	value   uint64
	combine func(a, b uint64) uint64
}

func startBits(empty uint64, combine func(a, b uint64) uint64) starter {
	return func(ctx *sql.Context, f *Function) error {
		if sqltype.ClassOf(f.call.Args[0].Type(ctx)) == sqltype.Bytes {
			return errors.New("BIT_AND, BIT_OR and BIT_XOR of binary strings are not supported: convert the argument to a number")
		}
		f.newState = func() State { return &bitwise{value: empty, combine: combine} }
		return nil
	}
}

func (b *bitwise) add(_ *sql.Context, _ *Workspace, args []any, n int64) error {
	v, _ := sqltype.IntegerOf(args[0])
	// A third equal row leaves the value as the first did.
	for range 2 - n%2 {
		b.value = b.combine(b.value, v.Bits())
	}
	return nil
}

func (b *bitwise) Merge(_ *sql.Context, _ *Workspace, later State) error {
	b.value = b.combine(b.value, later.(*bitwise).value)
	return nil
}

func (b *bitwise) Result(*sql.Context) (any, error) { return b.value, nil }
