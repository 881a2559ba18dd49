package bridge

import (
	"context"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// wrapper is a type that go-mysql-server lacks: it has none in most collations, no TIME(3) and no
// FLOAT(7,2). Each wraps the nearest type that it has, and holds ours beside that, for SHOW and
// information_schema to print.
type wrapper interface {
	sql.Type
	ownType() sqltype.Type
	wrapped() sql.Type
}

// unwrapped is the type for a stock engine. Its operators know only its own types, and would compare
// a wrapped ENUM's number with a label.
func unwrapped(t sql.Type) sql.Type {
	if w, ok := t.(wrapper); ok {
		return w.wrapped()
	}
	return t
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

type collatedText struct {
	types.StringType
	own sqltype.Type
}

func (t collatedText) ownType() sqltype.Type      { return t.own }
func (t collatedText) wrapped() sql.Type          { return t.StringType }
func (t collatedText) Equals(other sql.Type) bool { return equal(t, other) }
func (t collatedText) String() string             { return spell(t.own, sql.Collation_Default) }
func (t collatedText) Promote() sql.Type          { return SQLType(t.own.Collation().LongText()) }

func (t collatedText) StringWithTableCollation(table sql.CollationID) string {
	return spell(t.own, table)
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
func (t collatedEnum) wrapped() sql.Type          { return t.EnumType }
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
func (t collatedSet) wrapped() sql.Type          { return t.SetType }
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
func (t preciseTime) wrapped() sql.Type          { return t.TimespanType_ }
func (t preciseTime) Equals(other sql.Type) bool { return equal(t, other) }
func (t preciseTime) String() string             { return t.own.String() }
func (t preciseTime) Precision() int             { return int(t.own.Scale) }

// scaledFloat is FLOAT(M,D) or DOUBLE(M,D), which always shows D decimals.
type scaledFloat struct {
	types.NumberTypeImpl_
	own sqltype.Type
}

func (t scaledFloat) ownType() sqltype.Type      { return t.own }
func (t scaledFloat) wrapped() sql.Type          { return t.NumberTypeImpl_ }
func (t scaledFloat) Equals(other sql.Type) bool { return equal(t, other) }
func (t scaledFloat) String() string             { return t.own.String() }
