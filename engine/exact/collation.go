package exact

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"github.com/binlogsql/binlogsql/tables/sqltype"
)

// MySQL's coercibilities: where two strings meet, the lower one's collation is used.
const (
	explicit  = 0
	implicit  = 2
	coercible = 4
	numeric   = 5
)

type collated struct {
	id           sql.CollationID
	coercibility byte
}

// rankedText is the type of a computed string. Holding the coercibility in the
// type carries it through aggregates, subqueries and derived tables, as in MySQL.
type rankedText struct {
	types.StringType
	coercibility byte
}

func (t rankedText) Equals(other sql.Type) bool { return other == sql.Type(t) }

func (t rankedText) CollationCoercibility(*sql.Context) (sql.CollationID, byte) {
	return t.Collation(), t.coercibility
}

func (c collated) textType() sql.Type {
	return rankedText{types.MustCreateString(sqltypes.Text, types.LongTextBlobMax, c.id).(types.StringType), c.coercibility}
}

// ranked is a literal's type, fit to be that of a derived table's column.
func ranked(ctx *sql.Context, literal sql.Expression) sql.Type {
	if t := literal.Type(ctx); sqltype.ClassOf(t) != sqltype.Chars {
		return t
	}
	return site{ctx: ctx}.collationOf(literal).textType()
}

// connection is the collation of literals. The engine's default, which is
// binary, stands for MySQL's.
func (s site) connection() sql.CollationID {
	if id := s.ctx.GetCollation(); id != sql.Collation_Default && id != sql.Collation_binary && sqltype.Supported(id) {
		return id
	}
	return sqltype.DefaultCollation
}

func (s site) connectionText() sql.Type { return s.collation().textType() }

// collationOf is the collation that an expression has when read as a string.
func (s site) collationOf(e sql.Expression) collated {
	t := e.Type(s.ctx)
	c := collated{sql.Collation_binary, implicit}
	if t, ok := t.(rankedText); ok {
		return collated{t.Collation(), t.coercibility}
	}
	switch class := sqltype.ClassOf(t); {
	case class == sqltype.Document:
		return collated{sql.Collation_utf8mb4_bin, implicit}
	case class == sqltype.Chars || class == sqltype.Enum || class == sqltype.Set:
		if c.id, _ = t.CollationCoercibility(s.ctx); !sqltype.Supported(c.id) || c.id == sql.Collation_binary {
			c.id = s.connection()
		}
	case class != sqltype.Bytes && !types.IsBit(t):
		return collated{s.connection(), numeric}
	}
	switch e.(type) {
	case *expression.Literal, *expression.SystemVar:
		// Bound parameters and variables come with the engine's default.
		if c.coercibility = coercible; c.id == sql.Collation_Default {
			c.id = s.connection()
		}
	}
	return c
}

// collation is the one in which the expressions meet.
func (s site) collation(exprs ...sql.Expression) collated {
	merged := collated{s.connection(), numeric}
	var clash sql.CollationID
	for _, e := range exprs {
		next := s.collationOf(e)
		switch {
		case next.coercibility < merged.coercibility:
			merged, clash = next, 0
		case next.coercibility > merged.coercibility || next.id == merged.id:
		case next.coercibility == explicit:
			clash = next.id
		case strength(next.id) > strength(merged.id):
			merged, clash = next, 0
		case strength(next.id) == strength(merged.id) && !strings.HasSuffix(next.id.Name(), "_bin"):
			clash = next.id
		}
	}
	if clash != 0 {
		s.refuse("Illegal mix of collations (%s) and (%s) for operation '%s': choose one, as in x COLLATE %[1]s", merged.id.Name(), clash.Name(), s.name)
	}
	merged.coercibility = min(merged.coercibility, coercible)
	return merged
}

// strength breaks ties: bytes, then the larger character set, then a _bin collation.
func strength(id sql.CollationID) int {
	var rank int
	switch set := id.CharacterSet(); {
	case set == sql.CharacterSet_binary:
		rank = 4
	case set == sql.CharacterSet_utf8mb4:
		rank = 3
	case set.MaxLength() > 1:
		rank = 2
	case set != sql.CharacterSet_ascii:
		rank = 1
	}
	if strings.HasSuffix(id.Name(), "_bin") {
		return 2*rank + 1
	}
	return 2 * rank
}

// encoding is how MySQL holds the first argument's characters as bytes.
func (s site) encoding() *sqltype.Collation {
	return sqltype.CollationOf(s.collationOf(s.args[0]).id)
}

// stringNode is node for a result in a collation. eval returns a string even for bytes.
func (s site) stringNode(c collated, eval evaluator) sql.Expression {
	return s.fold(s.node(c.textType(), func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		v, err := eval(ctx, args, row)
		if text, ok := v.(string); ok && c.id == sql.Collation_binary {
			return []byte(text), err
		}
		return v, err
	}))
}

// str makes a strict function whose result is a string in a collation.
func (s site) str(c collated, compute func(values) any) sql.Expression {
	return s.stringNode(c, s.strict(func(v values) (any, error) { return compute(v), nil }))
}

func firstText(v values) any { return v.text(0) }

// collate is the COLLATE clause.
func collate(name string) func(site) sql.Expression {
	return func(s site) sql.Expression {
		id, err := sql.ParseCollation("", name, false)
		if err != nil || !sqltype.Supported(id) {
			return s.refuse("Unknown or unsupported collation: '%s'", name)
		}
		if from := s.collationOf(s.args[0]); from.coercibility != numeric && from.id.CharacterSet() != id.CharacterSet() {
			return s.refuse("COLLATION '%s' is not valid for CHARACTER SET '%s': first CONVERT(… USING %s)", name, from.id.CharacterSet().Name(), id.CharacterSet().Name())
		}
		return s.str(collated{id, explicit}, firstText)
	}
}

// describeCollation makes COLLATION, CHARSET and COERCIBILITY.
func describeCollation(s site) sql.Expression {
	c := s.collationOf(s.args[0])
	if c.coercibility == numeric {
		c.id = sql.Collation_binary
	}
	switch s.name {
	case "collation":
		return expression.NewLiteral(c.id.Name(), s.connectionText())
	case "charset":
		return expression.NewLiteral(c.id.CharacterSet().Name(), s.connectionText())
	}
	return integerLiteral(int(c.coercibility))
}
