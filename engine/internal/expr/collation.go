package expr

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

const (
	explicit  = sqltype.Explicit
	implicit  = sqltype.Implicit
	coercible = sqltype.Coercible
	numeric   = sqltype.Numeric
)

// collated is the collation of an expression together with its coercibility, which decides whose collation is used
// where two expressions meet.
type collated struct {
	sqltype.Collation
	coercibility sqltype.Coercibility
}

// textType returns the type of a computed string in this collation.
func (c collated) textType() sqltype.Type { return c.LongText().WithCoercibility(c.coercibility) }

// bytesType returns the type of a computed binary string, such as the result of UNHEX, that inherits no argument's
// coercibility.
func bytesType() sqltype.Type { return collated{sqltype.BinaryCollation, coercible}.textType() }

func (s callSite) connectionText() sqltype.Type {
	return collated{s.env.Collation, coercible}.textType()
}

// collationOf is the collation that an expression has when read as a string.
func (s callSite) collationOf(e *Expr) collated {
	t := e.Type
	if coercibility, computed := t.Coercibility(); computed {
		return collated{t.Collation(), coercibility}
	}
	switch class := t.Class(); {
	case class == sqltype.Document:
		return collated{sqltype.JSONCollation, implicit}
	case !isStringLike(class) && t.Kind != sqltype.KindBit:
		return collated{s.env.Collation, numeric}
	case e.Op == OpConstant:
		return collated{t.Collation(), coercible}
	}
	return collated{t.Collation(), implicit}
}

// collation returns the collation in which some expressions are compared or joined, by MySQL's rules of coercibility.
// It refuses the call if two of them clash.
func (s callSite) collation(exprs ...*Expr) collated {
	merged := collated{s.env.Collation, numeric}
	var clash *collation.Collation
	for _, e := range exprs {
		next := s.collationOf(e)
		switch {
		case next.coercibility > merged.coercibility || next.coercibility == merged.coercibility && merged.prevails(next):
		case next.coercibility < merged.coercibility || next.prevails(merged):
			merged, clash = next, nil
		case next.ID != merged.ID && !merged.bothBinary(next):
			clash = next.Collation.Collation
		}
	}
	if clash != nil {
		s.refuse("Illegal mix of collations (%s) and (%s) for operation '%s': choose one, as in x COLLATE %[1]s", merged.Name, clash.Name, s.name)
	}
	for _, e := range exprs {
		s.checkEncodable(e, merged)
	}
	merged.coercibility = min(merged.coercibility, coercible)
	return merged
}

// prevails tells whether c wins over another collation of the same coercibility. Bytes win over text, a character set
// wins over a narrower one, and within one character set a _bin collation wins. A guess wins over the same collation
// when that is known, so that the result is still a guess.
func (c collated) prevails(other collated) bool {
	own, theirs := c.Charset, other.Charset
	switch {
	case c.ID == other.ID:
		return c.Guessed() && !other.Guessed()
	case own == theirs:
		return c.coercibility != explicit && strings.HasSuffix(c.Name, "_bin") && !strings.HasSuffix(other.Name, "_bin")
	case c.IsBinary() || other.IsBinary():
		return c.IsBinary()
	}
	return breadth(own) > breadth(theirs) || breadth(own) == broadest
}

// bothBinary tells whether these are two _bin collations of one character set, such as the collations of table_name and
// of JSON text. MySQL can concatenate such strings but not compare them. We do both, in the collation of the first.
func (c collated) bothBinary(other collated) bool {
	return c.Charset == other.Charset && c.coercibility != explicit && strings.HasSuffix(c.Name, "_bin") && strings.HasSuffix(other.Name, "_bin")
}

const broadest = 3

// breadth ranks character sets. Where two meet, MySQL converts the narrower to the broader.
func breadth(set *charset.Charset) int {
	switch {
	case set.Name == "utf8mb4" || set.Name == "utf32":
		return broadest
	case set.IsUnicode():
		return 2
	case set.Name == "ascii":
		return 0
	}
	return 1
}

// checkEncodable refuses, as MySQL does, a constant with a character that c's character set lacks. Tests of equality
// are exempt, because they have an answer anyway: such a constant matches nothing.
func (s callSite) checkEncodable(e *Expr, c collated) {
	if e.Op != OpConstant || e.Type.Class() != sqltype.Chars || e.Value.Tag != sqltype.Plain {
		return
	}
	if c.IsBinary() || c.Charset.HasAllPlanes() || slices.Contains([]string{"=", "<=>", "in", "like"}, s.name) {
		return
	}
	if _, whole := c.Charset.Encode(nil, e.Value.Text); !whole {
		s.refuse("Illegal mix of collations for operation '%s': %s cannot hold '%.40s': first CONVERT(… USING utf8mb4)", s.name, c.Charset.Name, e.Value.Text)
	}
}

// encoding returns the collation whose character set gives the bytes of the first argument in MySQL.
func (s callSite) encoding() sqltype.Collation { return s.collationOf(s.args[0]).Collation }

// collate returns the builder of a COLLATE clause.
func collate(name string) builder {
	return func(s callSite) *Expr {
		named := collation.Named(name)
		if named == nil {
			return s.refuse("Unknown or unsupported collation: '%s'", name)
		}
		if from := s.collationOf(s.args[0]); from.coercibility != numeric && from.Charset != named.Charset {
			return s.refuse("COLLATION '%s' is not valid for CHARACTER SET '%s': first CONVERT(… USING %s)", name, from.Charset.Name, named.Charset.Name)
		}
		if s.typ(0).Textual() {
			s = s.withLoop(copyWords)
		}
		return s.perRow(collated{sqltype.Collation{Collation: named}, explicit}.textType(), firstText)
	}
}

// characterSet returns the default collation of a character set.
func (s callSite) characterSet(name string) sqltype.Collation {
	set := charset.Named(name)
	if set == nil {
		s.refuse("Unknown or unsupported character set: '%s'", name)
		return s.env.Collation
	}
	return sqltype.Collation{Collation: collation.Of(set.Default)}
}

// describeCollation binds COLLATION, CHARSET and COERCIBILITY.
func describeCollation(s callSite) *Expr {
	c := s.collationOf(s.args[0])
	if s.name == "coercibility" {
		if s.class(0) == sqltype.Null {
			c.coercibility = sqltype.Ignorable
		}
		return Integer(int64(c.coercibility))
	}
	if err := c.Rely(); err != nil {
		return s.refuse("%w", err)
	}
	if c.coercibility == numeric {
		c = collated{sqltype.BinaryCollation, numeric}
	}
	if s.name == "charset" {
		return s.env.TextLiteral(c.Charset.Name)
	}
	return s.env.TextLiteral(c.Name)
}
