package sqltype

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/proto/query"
)

// go-mysql-server has no types in most collations, and no ids for MariaDB's. The types here
// wrap one that it has, and hold the real collation beside it.

// Supported tells whether go-mysql-server can make a type of a collation.
func Supported(id sql.CollationID) bool {
	return id != sql.Collation_Unspecified && id <= sql.Collation_utf8mb4_mn_cyrl_0900_as_cs && id.CharacterSet().Encoder() != nil && id.Sorter() != nil
}

// native tells whether go-mysql-server's own types can hold the collation.
func (c Collation) native() bool { return !c.Guessed() && Supported(sql.CollationID(c.ID)) }

// carrier is the collation of the wrapped type.
func (c Collation) carrier() sql.CollationID {
	switch {
	case Supported(sql.CollationID(c.ID)):
		return sql.CollationID(c.ID)
	case c.IgnoresCase():
		return sql.Collation_utf8mb4_general_ci
	}
	return sql.Collation_utf8mb4_bin
}

// clause spells the collation in a column's definition.
func (c Collation) clause(table sql.CollationID) (text string) {
	if c.Charset.Name != table.CharacterSet().Name() && !c.IsBinary() {
		text = " CHARACTER SET " + c.Charset.Name
	}
	if c.ID != uint16(table) && !c.IsBinary() {
		text += " COLLATE " + c.Name
	}
	return text
}

// spell is the definition of a wrapped type in this collation.
func (c Collation) spell(wrapped sql.TypeWithCollation, table sql.CollationID) string {
	return wrapped.StringWithTableCollation(wrapped.Collation()) + c.clause(table)
}

// CollatedText is a string type in any collation.
type CollatedText struct {
	types.StringType
	collation Collation
}

// LongText is the type of computed strings in the collation.
func (c Collation) LongText() CollatedText {
	return CollatedText{types.CreateLongText(c.carrier()).(types.StringType), c}
}

// stringType has room for length characters or, for TEXT and BLOB, bytes.
func (c Collation) stringType(wire query.Type, length int64) sql.Type {
	t, err := types.CreateString(wire, length, c.carrier())
	switch {
	case err != nil:
		return c.longText()
	case c.native():
		return t
	}
	return CollatedText{t.(types.StringType), c}
}

// Retype is a string type of the same size in this collation.
func (c Collation) Retype(t sql.StringType) sql.Type {
	if types.IsTextBlob(t) {
		return c.stringType(t.Type(), t.MaxByteLength())
	}
	return c.stringType(t.Type(), t.Length())
}

func (c Collation) longText() sql.Type { return c.stringType(sqltypes.Text, types.LongTextBlobMax) }

func (t CollatedText) ownCollation() Collation { return t.collation }
func (t CollatedText) String() string          { return t.StringWithTableCollation(sql.Collation_Default) }
func (t CollatedText) Promote() sql.Type       { return t.collation.longText() }

func (t CollatedText) StringWithTableCollation(table sql.CollationID) string {
	return t.collation.spell(t.StringType, table)
}

func (t CollatedText) Equals(other sql.Type) bool {
	o, ok := other.(CollatedText)
	return ok && t.StringType == o.StringType && t.collation.Is(o.collation)
}

func (t CollatedText) Compare(_ context.Context, a, b any) (int, error) { return Order(t)(a, b) }

// Convert keeps text as it is: the wrapped type would measure it in another character set.
func (t CollatedText) Convert(ctx context.Context, v any) (any, sql.ConvertInRange, error) {
	switch v.(type) {
	case string, Irregular:
		if !t.collation.IsBinary() {
			return v, sql.InRange, nil
		}
	}
	return t.StringType.Convert(ctx, v)
}

type collatedEnum struct {
	types.EnumType
	collation Collation
}

func (t collatedEnum) ownCollation() Collation    { return t.collation }
func (t collatedEnum) String() string             { return t.StringWithTableCollation(sql.Collation_Default) }
func (t collatedEnum) Promote() sql.Type          { return t }
func (t collatedEnum) Equals(other sql.Type) bool { return sameLabels(t, other) }

func (t collatedEnum) StringWithTableCollation(table sql.CollationID) string {
	return t.collation.spell(t.EnumType, table)
}

type collatedSet struct {
	types.SetType
	collation Collation
}

func (t collatedSet) ownCollation() Collation    { return t.collation }
func (t collatedSet) String() string             { return t.StringWithTableCollation(sql.Collation_Default) }
func (t collatedSet) Promote() sql.Type          { return t }
func (t collatedSet) Equals(other sql.Type) bool { return sameLabels(t, other) }

func (t collatedSet) StringWithTableCollation(table sql.CollationID) string {
	return t.collation.spell(t.SetType, table)
}

func sameLabels(a, b sql.Type) bool {
	return ClassOf(a) == ClassOf(b) && CollationOf(a).Is(CollationOf(b)) && slices.Equal(labelsOf(a), labelsOf(b))
}

// labelledType is an ENUM or SET, or text where go-mysql-server refuses the labels.
func (c Collation) labelledType(set bool, labels []string) sql.Type {
	create := func(id sql.CollationID) (sql.Type, error) {
		if set {
			return types.CreateSetType(slices.Clone(labels), id)
		}
		return types.CreateEnumType(slices.Clone(labels), id)
	}
	if c.native() {
		if t, err := create(c.carrier()); err == nil {
			return t
		}
	}
	// In this collation it takes no two labels for the same.
	switch t, err := create(sql.Collation_utf8mb4_bin); {
	case err != nil:
		return c.longText()
	case set:
		return collatedSet{t.(types.SetType), c}
	default:
		return collatedEnum{t.(types.EnumType), c}
	}
}

// Watched is a column's type for one statement. If its collation is a guess, warn is called
// once an answer depends on that, and its error ends the statement.
func Watched(t sql.Type, column string, warn func(message string) error) sql.Type {
	c := CollationOf(t)
	if !c.Guessed() {
		return t
	}
	message := fmt.Sprintf("the collation of %s %s, and the result depends on taking it for %s: %s", column, c.guess.why, c.Name, c.guess.remedy)
	c.guess = &guess{why: c.guess.why, remedy: c.guess.remedy, warn: sync.OnceValue(func() error { return warn(message) })}
	switch t := t.(type) {
	case collatedEnum:
		return collatedEnum{t.EnumType, c}
	case collatedSet:
		return collatedSet{t.SetType, c}
	}
	return CollatedText{t.(CollatedText).StringType, c}
}

// Name spells a type without its character set and collation.
func Name(t sql.Type) string {
	collated, ok := t.(sql.TypeWithCollation)
	if !ok {
		return t.String()
	}
	return strings.TrimSuffix(collated.StringWithTableCollation(collated.Collation()), CollationOf(t).clause(collated.Collation()))
}
