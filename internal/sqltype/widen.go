package sqltype

import "slices"

// Widen returns a type that holds, without loss, every value of a column's earlier type and of its later type. That is
// text or bytes if nothing narrower will do. The later type decides the collation and the order of labels.
func Widen(earlier, later Type) Type {
	a, b := earlier.Class(), later.Class()
	fraction := max(earlier.Fraction(), later.Fraction())
	switch {
	case earlier.Equal(later):
		return later
	case a.Numeric() && b.Numeric():
		return widenNumbers(earlier, later)
	case earlier.Kind == KindTimestamp && later.Kind == KindTimestamp:
		return TimestampType(fraction)
	case a == Datetime && b == Datetime:
		return DatetimeType(fraction)
	case a == Time && b == Time:
		return TimeType(fraction)
	case a == b && (a == Enum || a == Set):
		labels := slices.Clone(later.Labels())
		kept := labelNumbers(labels)
		for _, label := range earlier.Labels() {
			if kept[label] == 0 {
				labels = append(labels, label)
			}
		}
		return widerCollation(earlier, later).LabelledType(later.Kind, labels)
	}
	return widenStrings(earlier, later)
}

func widenNumbers(a, b Type) Type {
	if a.Class() == Double || b.Class() == Double {
		for _, t := range []Type{a, b} {
			if t.Class() != Double && t.Digits()+t.Fraction() > 15 {
				return LongText
			}
		}
		return Float64
	}
	if a.Kind == KindBit && b.Kind == KindBit {
		return BitType(int(max(a.Precision, b.Precision)))
	}
	if a.Class().Integral() && b.Class().Integral() {
		if a.Class() == Unsigned && b.Class() == Unsigned {
			return Type{Kind: KindTinyInt + Kind(max(integerSize(a), integerSize(b))), Unsigned: true}
		}
		if kind := KindTinyInt + Kind(max(signedSize(a), signedSize(b))); kind <= KindBigInt {
			return Type{Kind: kind}
		}
	}
	whole, scale := max(a.Digits(), b.Digits()), max(a.Fraction(), b.Fraction())
	if whole+scale > MaxPrecision {
		return LongText
	}
	return DecimalType(whole, scale)
}

// integerSize is the smallest integer that holds t, from 0 for TINYINT to 4 for BIGINT.
func integerSize(t Type) int {
	switch digits := t.Digits(); {
	case t.IsInteger():
		return int(t.Kind - KindTinyInt)
	case digits <= 4:
		return 1
	case digits <= 9:
		return 3
	}
	return 4
}

func signedSize(t Type) int {
	if t.Class() == Unsigned {
		return integerSize(t) + 1
	}
	return integerSize(t)
}

func widenStrings(earlier, later Type) Type {
	collation := widerCollation(earlier, later)
	if earlier.Class() == Bytes || later.Class() == Bytes {
		collation = BinaryCollation
	}
	if earlier.Class() == later.Class() && hasLengthInCharacters(earlier) && hasLengthInCharacters(later) {
		return collation.StringType(KindVarChar, max(earlier.Length, later.Length))
	}
	return collation.LongText()
}

// widerCollation chooses the collation of a widened column. That is the later type's collation, unless its character
// set may lack some of the earlier type's characters. Then no collation is right for both, and the result is a guessed
// collation of utf8mb4.
func widerCollation(earlier, later Type) Collation {
	a, b := earlier.Collation(), later.Collation()
	switch {
	case a.IsBinary() && b.IsBinary():
		return DefaultCollation
	case b.IsBinary():
		return a
	case a.Charset == b.Charset, a.Charset.Name == "ascii", b.Charset.HasAllPlanes(),
		a.IsBinary() && earlier.Class() != Document, b.Charset.IsUnicode() && !a.Charset.HasAllPlanes() && !a.IsBinary():
		return b
	case a.Guessed():
		return a
	}
	like := uint16(paddedCollationID)
	if b.IgnoresCase() {
		like = generalCollationID
	}
	return guessed(like, "changed to "+b.Name+", which may not hold its earlier values", "write COLLATE, or read only the logs on one side of the change")
}

func hasLengthInCharacters(t Type) bool { return t.Kind == KindChar || t.Kind == KindVarChar }

// labelNumbers maps each label to its number, which counts from 1.
func labelNumbers(labels []string) map[string]int {
	numbers := make(map[string]int, len(labels))
	for i, label := range labels {
		numbers[label] = i + 1
	}
	return numbers
}
