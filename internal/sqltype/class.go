package sqltype

// Class is a family of types whose values are compared and converted alike.
type Class uint8

// The classes. YEAR and BIT are Unsigned; FLOAT is Double; DATE and TIMESTAMP are Datetime;
// geometry and VECTOR are Bytes.
const (
	Null Class = iota
	Signed
	Unsigned
	Decimal
	Double
	Chars
	Bytes
	Enum
	Set
	Datetime
	Time
	Document
)

var kindClasses = [...]Class{
	KindTinyInt: Signed, KindSmallInt: Signed, KindMediumInt: Signed, KindInt: Signed, KindBigInt: Signed,
	KindYear: Unsigned, KindBit: Unsigned, KindDecimal: Decimal, KindFloat: Double, KindDouble: Double,
	KindChar: Chars, KindVarChar: Chars, KindText: Chars, KindEnum: Enum, KindSet: Set,
	KindDate: Datetime, KindDatetime: Datetime, KindTimestamp: Datetime, KindTime: Time,
	KindJSON: Document, KindGeometry: Bytes, KindVector: Bytes,
}

// Class returns the family that the type belongs to.
func (t Type) Class() Class {
	switch {
	case t.Unsigned:
		return Unsigned
	case t.IsString() && t.collation.IsBinary():
		return Bytes
	}
	return kindClasses[t.Kind]
}

// Numeric tells whether the class holds numbers.
func (c Class) Numeric() bool { return c >= Signed && c <= Double }

// Integral tells whether the class holds integers.
func (c Class) Integral() bool { return c == Signed || c == Unsigned }

// Labelled tells whether the class is ENUM or SET.
func (c Class) Labelled() bool { return c == Enum || c == Set }
