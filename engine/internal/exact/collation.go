package exact

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/collation"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// MySQL's coercibilities: where two strings meet, the lower one's collation is used.
const (
	explicit  = 0
	implicit  = 2
	coercible = 4
	numeric   = 5
	ignorable = 6
)

type collated struct {
	sqltype.Collation
	coercibility byte
}

func collatedAs(id sql.CollationID, coercibility byte) collated {
	return collated{sqltype.CollationByID(id), coercibility}
}

// rankedText is the type of a computed string. Holding the coercibility in the
// type carries it through aggregates, subqueries and derived tables, as in MySQL.
type rankedText struct {
	sqltype.CollatedText
	coercibility byte
}

func (t rankedText) Equals(other sql.Type) bool {
	o, ok := other.(rankedText)
	return ok && o.coercibility == t.coercibility && t.CollatedText.Equals(o.CollatedText)
}

func (t rankedText) CollationCoercibility(*sql.Context) (sql.CollationID, byte) {
	return t.Collation(), t.coercibility
}

func (c collated) textType() sql.Type { return rankedText{c.LongText(), c.coercibility} }

// ranked is a literal's type, fit to be that of a derived table's column.
func ranked(ctx *sql.Context, literal sql.Expression) sql.Type {
	if t := literal.Type(ctx); sqltype.ClassOf(t) != sqltype.Chars {
		return t
	}
	return site{ctx: ctx}.collationOf(literal).textType()
}

func (s site) connection() sqltype.Collation { return sqltype.Connection(s.ctx) }

func (s site) connectionText() sql.Type { return s.collation().textType() }

// collationOf is the collation that an expression has when read as a string.
func (s site) collationOf(e sql.Expression) collated {
	t := e.Type(s.ctx)
	c := collatedAs(sql.Collation_binary, implicit)
	if t, ok := t.(rankedText); ok {
		return collated{sqltype.CollationOf(t), t.coercibility}
	}
	switch class := sqltype.ClassOf(t); {
	case class == sqltype.Document:
		return collatedAs(sql.Collation_utf8mb4_bin, implicit)
	case class == sqltype.Chars || class == sqltype.Enum || class == sqltype.Set:
		if variable, ok := t.(sql.SystemVariableType); ok {
			id, _ := variable.CollationCoercibility(s.ctx)
			c.Collation = sqltype.CollationByID(id)
		} else {
			c.Collation = sqltype.CollationOf(t)
		}
		if c.IsBinary() && class == sqltype.Chars {
			c.Collation = s.connection()
		}
	case class != sqltype.Bytes && !types.IsBit(t):
		return collated{s.connection(), numeric}
	}
	switch e.(type) {
	case *expression.Literal, *expression.SystemVar:
		// Variables come with go-mysql-server's default, and literals with its idea of the connection's.
		if c.coercibility = coercible; c.ID == uint16(sql.Collation_Default) || c.ID == uint16(s.ctx.GetCollation()) {
			c.Collation = s.connection()
		}
	}
	return c
}

// collation is the one in which the expressions meet.
func (s site) collation(exprs ...sql.Expression) collated {
	merged := collated{s.connection(), numeric}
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
		s.checkHeld(e, merged)
	}
	merged.coercibility = min(merged.coercibility, coercible)
	return merged
}

// prevails breaks a tie of coercibility: bytes win over text, a character set over one that
// it holds, and within a character set a _bin collation. A guess stays one.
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

// bothBinary tells two _bin collations of one character set, such as those of table_name and of JSON.
// MySQL joins such strings, and we also compare them, by the first one's collation.
func (c collated) bothBinary(other collated) bool {
	return c.Charset == other.Charset && c.coercibility != explicit && strings.HasSuffix(c.Name, "_bin") && strings.HasSuffix(other.Name, "_bin")
}

const broadest = 3

// breadth ranks character sets by which MySQL converts to which.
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

// checkHeld refuses, as MySQL does, a constant that the character set cannot hold. A test
// of equality still has an answer: such a constant matches nothing.
func (s site) checkHeld(e sql.Expression, c collated) {
	literal, ok := e.(*expression.Literal)
	if !ok || c.IsBinary() || c.Charset.HasAllPlanes() || slices.Contains([]string{"=", "<=>", "in", "like"}, s.name) {
		return
	}
	if text, ok := literal.Val.(string); ok {
		if _, whole := c.Charset.Encode(nil, text); !whole {
			s.refuse("Illegal mix of collations for operation '%s': %s cannot hold '%.40s': first CONVERT(… USING utf8mb4)", s.name, c.Charset.Name, text)
		}
	}
}

// encoding is how MySQL holds the first argument's characters as bytes.
func (s site) encoding() sqltype.Collation { return s.collationOf(s.args[0]).Collation }

// stringNode is node for a result in a collation. eval returns a string even for bytes.
func (s site) stringNode(c collated, eval evaluator) sql.Expression {
	return s.fold(s.node(c.textType(), func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		v, err := eval(ctx, args, row)
		if text, ok := v.(string); ok && c.IsBinary() {
			return []byte(text), err
		}
		return v, err
	}))
}

// str makes a strict function whose result is a string in a collation.
func (s site) str(c collated, compute func(values) any) sql.Expression {
	return s.stringNode(c, s.strict(func(v values) (any, error) { return compute(v), nil }))
}

func firstText(v values) any {
	if irregular, ok := v.at(0).(sqltype.Irregular); ok {
		return irregular
	}
	return v.text(0)
}

// collate is the COLLATE clause.
func collate(name string) func(site) sql.Expression {
	return func(s site) sql.Expression {
		named := collation.Named(name)
		if named == nil {
			return s.refuse("Unknown or unsupported collation: '%s'", name)
		}
		if from := s.collationOf(s.args[0]); from.coercibility != numeric && from.Charset != named.Charset {
			return s.refuse("COLLATION '%s' is not valid for CHARACTER SET '%s': first CONVERT(… USING %s)", name, from.Charset.Name, named.Charset.Name)
		}
		return s.str(collated{sqltype.Collation{Collation: named}, explicit}, firstText)
	}
}

// characterSet is a character set's default collation.
func (s site) characterSet(name string) sqltype.Collation {
	set := charset.Named(name)
	if set == nil {
		s.refuse("Unknown or unsupported character set: '%s'", name)
		return s.connection()
	}
	return sqltype.Collation{Collation: collation.Of(set.Default)}
}

// describeCollation makes COLLATION, CHARSET and COERCIBILITY.
func describeCollation(s site) sql.Expression {
	c := s.collationOf(s.args[0])
	if s.name == "coercibility" {
		if s.class(0) == sqltype.Null {
			c.coercibility = ignorable
		}
		return integerLiteral(int(c.coercibility))
	}
	if err := c.Rely(); err != nil {
		return s.refuse("%w", err)
	}
	if c.coercibility == numeric {
		c = collatedAs(sql.Collation_binary, numeric)
	}
	if s.name == "charset" {
		return expression.NewLiteral(c.Charset.Name, s.connectionText())
	}
	return expression.NewLiteral(c.Name, s.connectionText())
}
