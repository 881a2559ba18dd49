package session

import (
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Charsets are a session's character sets. We keep them ourselves, since go-mysql-server lacks most of MySQL's.
//
// Within a session all text is UTF-8. Package wire converts statements and arguments with charset.DecodeSQL as they
// arrive, and results as they leave.
type Charsets struct {
	// Client is that of statements and arguments.
	Client *charset.Charset
	// Connection is the collation of literals.
	Connection sqltype.Collation
	// Results is nil if each column is to be sent in its own.
	Results *charset.Charset
}

// charsetsOf gives what SET NAMES does.
func charsetsOf(c sqltype.Collation) Charsets { return Charsets{c.Charset, c, c.Charset} }

// Charsets returns the session's, while no statement is changing them.
func (s *Session) Charsets() Charsets { return s.state.charsets }

// SetCollation applies the collation that a client names as it logs in. As in MySQL, an unknown one changes nothing.
func (s *Session) SetCollation(id uint16) error {
	c := sqltype.CollationByID(id)
	if c.Charset == nil {
		return nil
	}
	if err := s.checkCharset(c.Charset); err != nil {
		return err
	}
	s.state.charsets = charsetsOf(c)
	return nil
}

// checkCharset refuses a character set in which the session could not exchange text.
func (s *Session) checkCharset(set *charset.Charset) error {
	switch {
	case set.IsUTF8():
	case s.client.HangUp == nil:
		return newError(mysql.ER_WRONG_VALUE_FOR_VAR, "text is read and written as UTF-8 here: only a client of the server can ask for %s", set.Name)
	case !set.FitsSQL():
		return newError(mysql.ER_WRONG_VALUE_FOR_VAR, "a client cannot use the character set %s: ask for utf8mb4", set.Name)
	}
	return nil
}

// variables returns the system variables that show the character sets.
func (c Charsets) variables() map[string]any {
	var results any
	if c.Results != nil {
		results = c.Results.Name
	}
	return map[string]any{
		"character_set_client": c.Client.Name, "character_set_results": results,
		"character_set_connection": c.Connection.Charset.Name, "collation_connection": c.Connection.Name,
	}
}

// charsetVariables includes the names that the parser gives to SET NAMES and SET CHARACTER SET.
var charsetVariables = []string{"character_set_client", "character_set_results", "character_set_connection", "collation_connection", "names", "charset"}

func setsCharset(assignment *ast.SetVarExpr) bool {
	return (assignment.Scope == ast.SetScope_None || assignment.Scope == ast.SetScope_Session) &&
		slices.Contains(charsetVariables, strings.ToLower(assignment.Name.String()))
}

// assignCharset returns the character sets as they are after an assignment for which setsCharset holds.
func (st *statement) assignCharset(c Charsets, p *frontend.Statement, assignment *ast.SetVarExpr) (Charsets, error) {
	variable := strings.ToLower(assignment.Name.String())
	named, err := st.namedCollation(p, assignment.Expr, variable == "collation_connection")
	switch {
	case err != nil:
		return c, err
	case named == nil && variable == "character_set_results":
		c.Results = nil
		return c, nil
	case named == nil:
		return c, newError(mysql.ER_WRONG_VALUE_FOR_VAR, "Variable '%s' can't be set to the value of 'NULL'", variable)
	}
	switch variable {
	case "character_set_connection", "collation_connection":
		c.Connection = *named
		return c, nil
	case "character_set_client":
		c.Client = named.Charset
	case "character_set_results":
		c.Results = named.Charset
	case "charset":
		c = Charsets{named.Charset, sqltype.DefaultCollation, named.Charset}
	default:
		c = charsetsOf(*named)
	}
	return c, st.session.checkCharset(named.Charset)
}

// namedCollation reads the right side of an assignment: a collation's number, or the name of a collation or else of a
// character set, which stands for its default collation. It returns nil for NULL.
func (st *statement) namedCollation(p *frontend.Statement, e ast.Expr, namesCollation bool) (*sqltype.Collation, error) {
	switch written := e.(type) {
	case *ast.Default:
		return new(sqltype.DefaultCollation), nil
	case *ast.ColName:
		e = ast.NewStrVal([]byte(written.Name.String()))
	}
	value, err := st.evaluate(p, e)
	if err != nil || value.Value.IsNull() {
		return nil, err
	}
	var id uint16
	name := value.Type.Format(value.Value, st.env.Zone)
	switch set := charset.Named(name); {
	case value.Type.IsInteger() && int64(uint16(value.Value.Word)) == value.Value.Word:
		id = uint16(value.Value.Word)
	case namesCollation:
		id = charset.CollationID(name)
	case set != nil:
		id = set.Default
	}
	switch {
	case charset.Of(id) != nil:
		return new(sqltype.CollationByID(id)), nil
	case namesCollation:
		return nil, newError(mysql.ER_UNKNOWN_COLLATION, "Unknown collation: '%.64s'", name)
	}
	return nil, newError(mysql.ER_UNKNOWN_CHARACTER_SET, "Unknown character set: '%.64s'", name)
}

// charsetRows are those of information_schema.CHARACTER_SETS. go-mysql-server lists only the few that it can convert.
func charsetRows() (rows []sql.Row) {
	all := sql.NewCharacterSetsIterator()
	for set, ok := all.Next(); ok; set, ok = all.Next() {
		rows = append(rows, sql.Row{set.Name, set.DefaultCollation.Name(), set.Description, uint32(set.MaxLength)})
	}
	return rows
}
