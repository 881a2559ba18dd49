// Package tuple compares, keys and sorts lists of engine values by their SQL types.
package tuple

import (
	"errors"
	"math"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Types gives the type of each expression.
func Types(ctx *sql.Context, exprs []sql.Expression) []sql.Type {
	types := make([]sql.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type(ctx)
	}
	return types
}

// Key encodes tuples so that the bytes are equal exactly when GROUP BY finds the tuples equal.
type Key []func(dst []byte, v any) ([]byte, error)

// maxKey bounds a key but for its last column. A key is charged for only once it
// is made, and its columns may all share one long value.
const maxKey = 64 << 20

var errLongKey = errors.New("one row's values to group or compare by take more than 64 MiB: use MD5() of the long ones")

// NewKey returns the Key of tuples of these types.
func NewKey(types []sql.Type) Key {
	key := make(Key, len(types))
	for i, t := range types {
		key[i] = sqltype.Key(t)
	}
	return key
}

// Append encodes the first len(k) values.
func (k Key) Append(dst []byte, values []any) (_ []byte, err error) {
	for i, encode := range k {
		if len(dst) > maxKey {
			return nil, errLongKey
		}
		if dst, err = encode(dst, values[i]); err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// Int gives the value of an integer of any Go type, if it fits an int64.
func Int(v any) (int64, bool) {
	n, ok := sqltype.IntegerOf(v)
	return int64(n.Bits()), ok && (n.Negative || n.Magnitude <= math.MaxInt64)
}

// Evaluate appends the value of each expression for a row.
func Evaluate(ctx *sql.Context, dst []any, exprs []sql.Expression, row sql.Row) ([]any, error) {
	for _, e := range exprs {
		v, err := e.Eval(ctx, row)
		if err != nil {
			return nil, err
		}
		dst = append(dst, v)
	}
	return dst, nil
}
