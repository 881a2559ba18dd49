package bridge

import (
	"context"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// wrapper is a type that go-mysql-server lacks: it has none in most collations, no TIME(3) and no
// FLOAT(7,2). Each wraps the nearest type that it has, and holds ours beside that.
type wrapper interface {
	sql.Type
	ownType() sqltype.Type
}

func equal(t wrapper, other sql.Type) bool {
	o, ok := other.(wrapper)
	return ok && t.ownType().Equal(o.ownType())
}

// spell is the type in a column's definition, in a table of some collation.
func spell(t sqltype.Type, table sql.CollationID) string {
	text, c := t.String(), t.Collation()
	if c.IsBinary() {
		return text
	}
	if c.Charset.Name != table.CharacterSet().Name() {
		text += " CHARACTER SET " + c.Charset.Name
	}
	if c.ID != uint16(table) {
		text += " COLLATE " + c.Name
	}
	return text
}

// printed is sql.Type.SQL for a type that go-mysql-server would print with other digits.
func printed(t wrapper, dst []byte, v any) (sqltypes.Value, error) {
	own := t.ownType()
	value, err := Value(own, v, time.UTC)
	if err != nil || value.IsNull() {
		return sqltypes.NULL, err
	}
	return sqltypes.MakeTrusted(t.Type(), own.Printer(time.UTC)(dst, value)[len(dst):]), nil
}

type collatedText struct {
	types.StringType
	own sqltype.Type
}

func (t collatedText) ownType() sqltype.Type      { return t.own }
func (t collatedText) Equals(other sql.Type) bool { return equal(t, other) }
func (t collatedText) String() string             { return spell(t.own, sql.Collation_Default) }
func (t collatedText) Promote() sql.Type          { return SQLType(t.own.Collation().LongText()) }

func (t collatedText) StringWithTableCollation(table sql.CollationID) string {
	return spell(t.own, table)
}

func (t collatedText) Compare(_ context.Context, a, b any) (int, error) {
	if hasNulls, order := types.CompareNulls(a, b); hasNulls {
		return order, nil
	}
	text := t.own.Collation().LongText()
	x, err := Value(text, a, time.UTC)
	if err != nil {
		return 0, err
	}
	y, err := Value(text, b, time.UTC)
	if err != nil {
		return 0, err
	}
	return text.Order()(x, y)
}

// Convert keeps text as it is: the wrapped type would measure it in another character set.
func (t collatedText) Convert(ctx context.Context, v any) (any, sql.ConvertInRange, error) {
	if _, ok := v.(string); ok && !t.own.Collation().IsBinary() {
		return v, sql.InRange, nil
	}
	return t.StringType.Convert(ctx, v)
}

type collatedEnum struct {
	types.EnumType
	own sqltype.Type
}

func (t collatedEnum) ownType() sqltype.Type      { return t.own }
func (t collatedEnum) Equals(other sql.Type) bool { return equal(t, other) }
func (t collatedEnum) String() string             { return spell(t.own, sql.Collation_Default) }
func (t collatedEnum) Promote() sql.Type          { return t }

func (t collatedEnum) StringWithTableCollation(table sql.CollationID) string {
	return spell(t.own, table)
}

type collatedSet struct {
	types.SetType
	own sqltype.Type
}

func (t collatedSet) ownType() sqltype.Type      { return t.own }
func (t collatedSet) Equals(other sql.Type) bool { return equal(t, other) }
func (t collatedSet) String() string             { return spell(t.own, sql.Collation_Default) }
func (t collatedSet) Promote() sql.Type          { return t }

func (t collatedSet) StringWithTableCollation(table sql.CollationID) string {
	return spell(t.own, table)
}

type preciseTime struct {
	types.TimespanType_
	own sqltype.Type
}

func (t preciseTime) ownType() sqltype.Type      { return t.own }
func (t preciseTime) Equals(other sql.Type) bool { return equal(t, other) }
func (t preciseTime) String() string             { return t.own.String() }
func (t preciseTime) Precision() int             { return int(t.own.Scale) }

func (t preciseTime) SQL(_ *sql.Context, dst []byte, v any) (sqltypes.Value, error) {
	return printed(t, dst, v)
}

// scaledFloat is FLOAT(M,D) or DOUBLE(M,D), which always shows D decimals.
type scaledFloat struct {
	types.NumberTypeImpl_
	own sqltype.Type
}

func (t scaledFloat) ownType() sqltype.Type      { return t.own }
func (t scaledFloat) Equals(other sql.Type) bool { return equal(t, other) }
func (t scaledFloat) String() string             { return t.own.String() }

func (t scaledFloat) SQL(_ *sql.Context, dst []byte, v any) (sqltypes.Value, error) {
	return printed(t, dst, v)
}
