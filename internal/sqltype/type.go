// Package sqltype defines MySQL's types and values. It gives logged columns their types, reads their cells, and prints,
// compares and makes keys of values as MySQL does.
//
// A Value does not know its Type. The type belongs to a column or an expression, and is asked once for a function, such
// as a Printer, a Comparer, a KeyAppender or a CellReader, which is then called for each value. Most values fit one
// 64-bit word, so loops over them allocate nothing.
//
// Three things have no counterpart in MySQL, and come from reading logs:
//
//   - A column's definition can change within the logs. Widen finds a type that holds all its versions.
//   - A log may not name a column's collation. The collation is then a guess, and a statement is warned
//     when its answer depends on the guess (guess.go).
//   - Text is held as UTF-8. Text that does not survive that conversion keeps its bytes too (Irregular).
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
	// Spare is how many more decimals a DECIMAL holds than it shows. MySQL hands a quotient to the next operator with
	// more digits than it would print: 1/3 shows 0.3333, but holds 0.333333333, so 1/3*3 shows 1.0000.
	Spare uint8
	// FixedScale is set for a FLOAT or DOUBLE that always shows Scale decimals.
	FixedScale bool
	// Length is in characters for CHAR and VARCHAR, in bytes for TEXT, and in dimensions for VECTOR.
	Length int64

	collation Collation
	labels    *[]string
	// coercibility is 0 for a stored column. For a computed string it is the Coercibility plus 1.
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

	// Text is the type of names, such as those of tables, which compare exactly.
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

// DoubleType returns the DOUBLE type that always shows scale decimals. A scale above MaxScale gives the plain DOUBLE.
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

// LongText returns LONGTEXT in the collation, which is the type of most computed strings.
func (c Collation) LongText() Type { return c.StringType(KindText, longTextBytes) }

// LabelledType returns an ENUM or a SET type. It returns LONGTEXT if there are more labels than that kind allows.
func (c Collation) LabelledType(kind Kind, labels []string) Type {
	if kind == KindSet && len(labels) > 64 || len(labels) > 1<<16-1 {
		return c.LongText()
	}
	return Type{Kind: kind, collation: c, labels: &labels}
}

// Collation returns the collation of text, an ENUM or a SET, and the binary collation for any other type.
func (t Type) Collation() Collation {
	if t.collation.Collation == nil {
		return BinaryCollation
	}
	return t.collation
}

// WithCollation returns a copy of a string, ENUM or SET type that has another collation.
func (t Type) WithCollation(c Collation) Type {
	t.collation = c
	return t
}

// Coercibility decides which collation is used where two strings meet: the string with the lower coercibility wins.
type Coercibility uint8

// MySQL's coercibilities.
const (
	Explicit  Coercibility = 0 // of a COLLATE clause
	Implicit  Coercibility = 2 // of a column or a user variable
	Coercible Coercibility = 4 // of a literal
	Numeric   Coercibility = 5 // of a number or a time
	Ignorable Coercibility = 6 // of NULL
)

// Coercibility returns the coercibility of a computed string. computed is false for a stored column. Because the
// coercibility is part of the type, it passes through aggregates, subqueries and derived tables, as in MySQL.
func (t Type) Coercibility() (c Coercibility, computed bool) {
	return t.coercibility - 1, t.coercibility > 0
}

// WithCoercibility returns a copy of the type for a computed string that has this coercibility.
func (t Type) WithCoercibility(c Coercibility) Type {
	t.coercibility = c + 1
	return t
}

// AsColumn returns the type as a stored column would have it, without a coercibility or spare digits.
func (t Type) AsColumn() Type {
	t.coercibility, t.Spare = 0, 0
	return t
}

// Labels returns the labels of an ENUM or a SET. The caller must not change them.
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

// DoubleScale is the number of decimals that an operand of this type contributes to a DOUBLE result. It is above
// MaxScale if the type has no fixed number of decimals.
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
