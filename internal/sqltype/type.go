// Package sqltype has MySQL's types and values. It gives logged columns their types, and
// prints and orders values as MySQL does.
package sqltype

import (
	"fmt"
	"slices"
	"strings"
)

// MySQL's limits.
const (
	MaxPrecision = 65 // of a DECIMAL
	MaxScale     = 30
	// longTextBytes is the room in a LONGTEXT or a LONGBLOB.
	longTextBytes = 1<<32 - 1
)

// Kind is a type without its sizes, sign and collation.
type Kind uint8

// The kinds. With the binary collation, CHAR, VARCHAR and TEXT are BINARY, VARBINARY and BLOB.
const (
	KindNull Kind = iota
	KindTinyInt
	KindSmallInt
	KindMediumInt
	KindInt
	KindBigInt
	KindYear
	KindBit
	KindDecimal
	KindFloat
	KindDouble
	KindChar
	KindVarChar
	KindText
	KindEnum
	KindSet
	KindDate
	KindDatetime
	KindTimestamp
	KindTime
	KindJSON
	KindGeometry
	KindVector
)

// Type is the type of a column or an expression. The zero Type is that of the literal NULL.
type Type struct {
	Kind Kind
	// Unsigned is set only for the five kinds of integer.
	Unsigned bool
	// Precision is the M of DECIMAL(M,D), FLOAT(M,D) and BIT(M).
	Precision uint8
	// Scale is the number of digits that are shown after the point, of a number or of a second.
	Scale uint8
	// Spare is how many more decimals a DECIMAL holds than it shows. MySQL hands a quotient
	// to the next operator with more digits than it would print.
	Spare uint8
	// FixedScale is set for a FLOAT or DOUBLE that always shows Scale decimals.
	FixedScale bool
	// Length is in characters for CHAR and VARCHAR, in bytes for TEXT, and in dimensions for VECTOR.
	Length int64

	collation Collation
	labels    *[]string
	// coercibility is 0 for a column, and otherwise one more than a computed string's.
	coercibility Coercibility
}

// The types that need no parameter.
var (
	Boolean  = Type{Kind: KindTinyInt, Length: 1}
	Int32    = Type{Kind: KindInt}
	Int64    = Type{Kind: KindBigInt}
	Uint64   = Type{Kind: KindBigInt, Unsigned: true}
	Year     = Type{Kind: KindYear}
	Float32  = Type{Kind: KindFloat}
	Float64  = Type{Kind: KindDouble}
	DateOnly = Type{Kind: KindDate}
	JSON     = Type{Kind: KindJSON}
	Geometry = Type{Kind: KindGeometry}

	// Text is for names, which compare exactly.
	Text = CollationByID(exactCollationID).StringType(KindVarChar, 1024)
	// Word is for short text that compares without regard to case.
	Word = DefaultCollation.StringType(KindVarChar, 1024)
	// LongText is for text of any length, and compares without regard to case.
	LongText = DefaultCollation.LongText()
	// LongBlob is for bytes of any length.
	LongBlob = BinaryCollation.LongText()
)

// TimestampType is TIMESTAMP(scale).
func TimestampType(scale int) Type { return Type{Kind: KindTimestamp, Scale: uint8(scale)} }

// DatetimeType is DATETIME(scale).
func DatetimeType(scale int) Type { return Type{Kind: KindDatetime, Scale: uint8(scale)} }

// TimeType is TIME(scale).
func TimeType(scale int) Type { return Type{Kind: KindTime, Scale: uint8(scale)} }

// BitType is BIT(bits).
func BitType(bits int) Type { return Type{Kind: KindBit, Precision: uint8(min(max(bits, 1), 64))} }

// DecimalType is the DECIMAL with room for these digits before and after the point, or as near
// as MySQL's limits allow.
func DecimalType(whole, scale int) Type {
	scale = min(scale, MaxScale)
	return Type{Kind: KindDecimal, Precision: uint8(min(max(whole+scale, 1), MaxPrecision)), Scale: uint8(scale)}
}

// DoubleType is the DOUBLE that always shows scale decimals, or past MaxScale the plain one.
func DoubleType(scale int) Type {
	if scale > MaxScale {
		return Float64
	}
	return Type{Kind: KindDouble, Scale: uint8(scale), FixedScale: true}
}

// StringType is a CHAR, VARCHAR or TEXT in the collation.
func (c Collation) StringType(kind Kind, length int64) Type {
	return Type{Kind: kind, Length: length, collation: c}
}

// LongText is the type of computed strings in the collation.
func (c Collation) LongText() Type { return c.StringType(KindText, longTextBytes) }

// LabelledType is an ENUM or a SET. It is text if there are more labels than those can have.
func (c Collation) LabelledType(kind Kind, labels []string) Type {
	if kind == KindSet && len(labels) > 64 || len(labels) > 1<<16-1 {
		return c.LongText()
	}
	return Type{Kind: kind, collation: c, labels: &labels}
}

// Collation is binary unless the type is text, an ENUM or a SET.
func (t Type) Collation() Collation {
	if t.collation.Collation == nil {
		return BinaryCollation
	}
	return t.collation
}

// WithCollation is a string, ENUM or SET type in another collation.
func (t Type) WithCollation(c Collation) Type {
	t.collation = c
	return t
}

// Coercibility decides the collation where two strings meet: the lower one's is used.
type Coercibility uint8

// MySQL's coercibilities.
const (
	Explicit  Coercibility = 0 // of a COLLATE clause
	Implicit  Coercibility = 2 // of a column or a user variable
	Coercible Coercibility = 4 // of a literal
	Numeric   Coercibility = 5 // of a number or a time
	Ignorable Coercibility = 6 // of NULL
)

// Coercibility is that of a computed string. Being in the type, it passes through aggregates,
// subqueries and derived tables, as in MySQL.
func (t Type) Coercibility() (c Coercibility, computed bool) {
	return t.coercibility - 1, t.coercibility > 0
}

// WithCoercibility is the type of a computed string.
func (t Type) WithCoercibility(c Coercibility) Type {
	t.coercibility = c + 1
	return t
}

// AsColumn is the type without a coercibility or spare digits, as a stored column has it.
func (t Type) AsColumn() Type {
	t.coercibility, t.Spare = 0, 0
	return t
}

// Labels are an ENUM's or a SET's. The caller must not change them.
func (t Type) Labels() []string {
	if t.labels == nil {
		return nil
	}
	return *t.labels
}

// Equal tells whether two types are the same in all respects.
func (t Type) Equal(other Type) bool {
	if !t.Collation().Is(other.Collation()) || !slices.Equal(t.Labels(), other.Labels()) {
		return false
	}
	t.collation, t.labels = other.collation, other.labels
	return t == other
}

// Textual tells whether the type's values are in Value.Text, and not in Value.Word.
func (t Type) Textual() bool { return t.IsString() || t.Kind >= KindJSON }

// IsString tells whether the type is CHAR, VARCHAR or TEXT, or one of their binary forms.
func (t Type) IsString() bool { return t.Kind >= KindChar && t.Kind <= KindText }

// IsInteger tells whether the type is one from TINYINT to BIGINT.
func (t Type) IsInteger() bool { return t.Kind >= KindTinyInt && t.Kind <= KindBigInt }

// Digits is the most digits that an integer or DECIMAL type has before the point.
func (t Type) Digits() int {
	switch t.Kind {
	case KindDecimal:
		return int(t.Precision) - int(t.Scale)
	case KindBit:
		return int(t.Precision)*3/10 + 1
	case KindYear:
		return 4
	}
	switch {
	case !t.IsInteger():
		return 20
	case t.Unsigned:
		return [...]int{3, 5, 8, 10, 20}[t.Kind-KindTinyInt]
	}
	return [...]int{3, 5, 7, 10, 19}[t.Kind-KindTinyInt]
}

// Fraction is the number of digits that a DECIMAL or a time shows after the point, and 0 for other types.
func (t Type) Fraction() int {
	if t.FixedScale {
		return 0
	}
	return int(t.Scale)
}

// HeldScale is the number of decimals in a DECIMAL's Value.Word.
func (t Type) HeldScale() int { return int(t.Scale) + int(t.Spare) }

// DoubleScale is the decimals that a type brings to a DOUBLE that is computed from it.
// It is past MaxScale for one that has no fixed number.
func (t Type) DoubleScale() int {
	switch t.Class() {
	case Null, Signed, Unsigned, Decimal, Datetime, Time:
		return int(t.Scale)
	}
	if t.FixedScale {
		return int(t.Scale)
	}
	return MaxScale + 1
}

var kindNames = [...]string{
	"null", "tinyint", "smallint", "mediumint", "int", "bigint", "year", "bit", "decimal", "float", "double",
	"char", "varchar", "text", "enum", "set", "date", "datetime", "timestamp", "time", "json", "geometry", "vector",
}

// String spells the type as in a column's definition, without its character set and collation.
func (t Type) String() string {
	name := kindNames[t.Kind]
	if t.IsString() && t.Collation().IsBinary() {
		name = [...]string{"binary", "varbinary", "blob"}[t.Kind-KindChar]
	}
	switch {
	case t.Unsigned:
		return name + " unsigned"
	case t.Kind == KindText:
		return textSize(t.Length) + name
	case t.Kind == KindBit:
		return fmt.Sprintf("bit(%d)", t.Precision)
	case t.Precision > 0:
		return fmt.Sprintf("%s(%d,%d)", name, t.Precision, t.Scale)
	case t.IsString() || t.Length > 0:
		return fmt.Sprintf("%s(%d)", name, t.Length)
	case t.labels != nil:
		quoted := make([]string, len(t.Labels()))
		for i, label := range t.Labels() {
			quoted[i] = "'" + strings.ReplaceAll(label, "'", "''") + "'"
		}
		return name + "(" + strings.Join(quoted, ",") + ")"
	case t.Fraction() > 0:
		return fmt.Sprintf("%s(%d)", name, t.Scale)
	}
	return name
}

func textSize(bytes int64) string {
	switch {
	case bytes < 1<<8:
		return "tiny"
	case bytes < 1<<16:
		return ""
	case bytes < 1<<24:
		return "medium"
	}
	return "long"
}
