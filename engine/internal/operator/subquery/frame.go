// Package subquery runs plans that depend on a row of an enclosing query:
// subqueries in expressions, and lateral joins. Whatever part of such a plan
// does not depend on that row is read once.
//
// Its nodes keep what they have read, so a plan serves one statement's run.
package subquery

import (
	"encoding/binary"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Frame holds the enclosing query's row while a subquery runs.
type Frame struct {
	row sql.Row
}

// Field is a column of an enclosing query. It is constant during one run of the subquery.
type Field struct {
	Frame  *Frame
	Column *expression.GetField
}

func (f *Field) Resolved() bool                 { return true }
func (f *Field) String() string                 { return "outer " + f.Column.String() }
func (f *Field) Type(ctx *sql.Context) sql.Type { return f.Column.Type(ctx) }
func (f *Field) IsNullable(*sql.Context) bool   { return true }
func (f *Field) Children() []sql.Expression     { return nil }

// IsNonDeterministic keeps the field from being folded like a constant.
func (f *Field) IsNonDeterministic() bool { return true }

func (f *Field) WithChildren(*sql.Context, ...sql.Expression) (sql.Expression, error) { return f, nil }

func (f *Field) CollationCoercibility(ctx *sql.Context) (sql.CollationID, byte) {
	return f.Column.CollationCoercibility(ctx)
}

func (f *Field) Eval(ctx *sql.Context, _ sql.Row) (any, error) {
	return f.Column.Eval(ctx, f.Frame.row)
}

// appendIdentity appends bytes that tell apart any two sets of values that a
// subquery could tell apart, so 'a' and 'A' differ in every collation.
func appendIdentity(ctx *sql.Context, dst []byte, fields []sql.Expression, row sql.Row) ([]byte, error) {
	for _, field := range fields {
		v, err := field.Eval(ctx, row)
		if err != nil {
			return nil, err
		}
		start := len(dst)
		if v != nil {
			dst = sqltype.AppendText(append(dst, 1), field.Type(ctx), v)
			if f, ok := v.(float32); ok { // FLOAT prints only six digits.
				dst, _ = binary.Append(dst, binary.LittleEndian, f)
			}
		}
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(dst)-start))
	}
	return dst, nil
}

// unary has what the nodes of one child share.
type unary struct{ child sql.Node }

func (u unary) Resolved() bool                     { return true }
func (u unary) IsReadOnly() bool                   { return true }
func (u unary) Children() []sql.Node               { return []sql.Node{u.child} }
func (u unary) Schema(ctx *sql.Context) sql.Schema { return slices.Clip(u.child.Schema(ctx)) }
