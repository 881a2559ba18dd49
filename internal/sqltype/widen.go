package sqltype

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"
)

// Widen is a type that holds every value of a column's earlier and later
// types without loss: text or bytes where nothing narrower does. The later
// type decides the collation and the order of labels.
func Widen(earlier, later sql.Type) sql.Type {
	a, b := ClassOf(earlier), ClassOf(later)
	fraction := max(Fraction(earlier), Fraction(later))
	switch {
	case earlier.Equals(later) && earlier.String() == later.String():
		return later
	case a.Numeric() && b.Numeric():
		return widenNumbers(earlier, later)
	case a == Datetime && b == Datetime && earlier.Type() == sqltypes.Timestamp && later.Type() == sqltypes.Timestamp:
		return TimestampType(fraction)
	case a == Datetime && b == Datetime:
		return DatetimeType(fraction)
	case a == Time && b == Time:
		return TimeType(fraction)
	case a == b && (a == Enum || a == Set):
		labels := slices.Clone(labelsOf(later))
		kept := labelPlaces(labels)
		for _, label := range labelsOf(earlier) {
			if kept[label] == 0 {
				labels = append(labels, label)
			}
		}
		return widerCollation(earlier, later).labelledType(a == Set, labels)
	}
	return widenStrings(earlier, later)
}

func widenNumbers(a, b sql.Type) sql.Type {
	if ClassOf(a) == Double || ClassOf(b) == Double {
		for _, t := range []sql.Type{a, b} {
			if ClassOf(t) != Double && Digits(t)+Fraction(t) > 15 {
				return LongText
			}
		}
		return types.Float64
	}
	if types.IsBit(a) && types.IsBit(b) {
		return types.MustCreateBitType(max(a.(types.BitType).NumberOfBits(), b.(types.BitType).NumberOfBits()))
	}
	if ClassOf(a).Integral() && ClassOf(b).Integral() {
		if ClassOf(a) == Unsigned && ClassOf(b) == Unsigned {
			return integerTypes()[max(integerSize(a), integerSize(b))][1]
		}
		if size := max(signedSize(a), signedSize(b)); size < len(integerTypes()) {
			return integerTypes()[size][0]
		}
	}
	whole, scale := max(Digits(a), Digits(b)), max(Fraction(a), Fraction(b))
	if whole+scale > types.DecimalTypeMaxPrecision {
		return LongText
	}
	return DecimalType(whole, scale)
}

// integerSize is the place in integerTypes of the smallest type that holds t.
func integerSize(t sql.Type) int {
	for size, pair := range integerTypes() {
		if t.Type() == pair[0].Type() || t.Type() == pair[1].Type() {
			return size
		}
	}
	switch digits := Digits(t); {
	case digits <= 4:
		return 1
	case digits <= 9:
		return 3
	}
	return 4
}

func signedSize(t sql.Type) int {
	if ClassOf(t) == Unsigned {
		return integerSize(t) + 1
	}
	return integerSize(t)
}

func widenStrings(earlier, later sql.Type) sql.Type {
	collation := widerCollation(earlier, later)
	if ClassOf(earlier) == Bytes || ClassOf(later) == Bytes {
		collation = CollationByID(sql.Collation_binary)
	}
	a, okA := earlier.(sql.StringType)
	b, okB := later.(sql.StringType)
	if okA && okB && ClassOf(a) == ClassOf(b) && !types.IsTextBlob(a) && !types.IsTextBlob(b) {
		return collation.stringType(sqltypes.VarChar, max(a.Length(), b.Length()))
	}
	return collation.longText()
}

// widerCollation is the later one. If its character set may lack some of the earlier
// type's characters, no collation is right for both, and one of utf8mb4 is a guess.
func widerCollation(earlier, later sql.Type) Collation {
	a, b := CollationOf(earlier), CollationOf(later)
	switch {
	case a.IsBinary() && b.IsBinary():
		return CollationByID(DefaultCollation)
	case b.IsBinary():
		return a
	case a.Charset == b.Charset, a.Charset.Name == "ascii", b.Charset.HasAllPlanes(),
		a.IsBinary() && ClassOf(earlier) != Document, b.Charset.IsUnicode() && !a.Charset.HasAllPlanes() && !a.IsBinary():
		return b
	case a.Guessed():
		return a
	}
	like := sql.Collation_utf8mb4_bin
	if b.IgnoresCase() {
		like = sql.Collation_utf8mb4_general_ci
	}
	return guessed(like, "changed to "+b.Name+", which may not hold its earlier values", "write COLLATE, or read only the logs on one side of the change")
}

func labelsOf(t sql.Type) []string { return t.(interface{ Values() []string }).Values() }

// labelPlaces numbers labels from 1.
func labelPlaces(labels []string) map[string]int {
	places := make(map[string]int, len(labels))
	for i, label := range labels {
		places[label] = i + 1
	}
	return places
}
