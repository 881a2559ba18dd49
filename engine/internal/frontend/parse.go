package frontend

import (
	"errors"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/token"
)

// These limits are needed because the parser and the planner recurse over a statement, and a Go program cannot recover
// from running out of stack.
const (
	// MaxStatement is the longest statement, in bytes.
	MaxStatement = 1 << 20
	// MaxDepth is how many operations a statement may nest or chain.
	MaxDepth = 2000
	// MaxChain is the most tokens that may follow each other without a comma. It is far more than an expression of
	// MaxDepth needs.
	MaxChain = 25 * MaxDepth
)

// version is the MySQL version that we claim to be, which decides whether a comment such as /*!80400 … */ is executed.
const version = 80400

// Statement is a parsed statement. Lowering does not change it.
type Statement struct {
	// Tree is nil if there were only comments.
	Tree ast.Statement
	// Text is the statement as the user wrote it, and Rest is what follows it in a script.
	Text, Rest string
	// Rewritten is what the parser read.
	Rewritten string
	// Keyword is the first word, in lower case.
	Keyword string
	// Parameters is the number of ? marks.
	Parameters int
	// Reads tells that the statement contains a query.
	Reads bool
	// Chains tells that a COMMIT or ROLLBACK has AND CHAIN.
	Chains bool
	// TimeLimit is in milliseconds, from the hint MAX_EXECUTION_TIME.
	TimeLimit int64
	// HintedVariables has the variables that SET_VAR hints name, in lower case.
	HintedVariables []string

	// headings has a list for each SELECT, in the order of the text. The list has the column name that each item gets
	// if it has no alias.
	headings [][]string
	viewBody string
	// clientCharset and collation are those of the session as it was when the statement was parsed.
	clientCharset *charset.Charset
	collation     sqltype.Collation
}

// Query returns the statement's query, if the statement sends that query's rows to the client. DO and SELECT … INTO do
// not.
func (s *Statement) Query() (ast.SelectStatement, bool) {
	query, ok := s.Tree.(ast.SelectStatement)
	return query, ok && s.Keyword != "do" && query.GetInto() == nil
}

// ViewBody is the query of a CREATE VIEW, as the user wrote it.
func (s *Statement) ViewBody() string { return s.viewBody }

// Parse parses one statement. If script is set, the text may have several, and Parse leaves all but the first in Rest.
func (c *Compiler) Parse(text string, script bool) (_ *Statement, err error) {
	defer catch(&err)
	return c.mustParse(c.newDraft(text, script)), c.Env.Context.Err()
}

// parseCondition reads a text that must be one expression.
func (c *Compiler) parseCondition(text string) (*Statement, ast.Expr) {
	d := c.newDraft(text, false)
	// The condition will be wrapped in parentheses. It must not close them, nor turn them into a subquery.
	if stray := d.find(0, "SELECT", "TABLE", "VALUES", "UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT"); stray < d.end() || d.end() == 0 {
		check(d.syntaxError("syntax error", d.at(stray).Start, ""))
	}
	d.isCondition, d.statement.Keyword = true, ""
	s := c.mustParse(d)
	return s, s.Tree.(*ast.Select).Where.Expr
}

func (c *Compiler) newDraft(text string, script bool) *draft {
	if len(text) > MaxStatement {
		fail(mysql.ER_NET_PACKET_TOO_LARGE,
			"the statement has %d bytes and the limit is %d; for a long list of values, join a file given with --attach", len(text), MaxStatement)
	}
	d := newDraft(strings.TrimSpace(text), c.LinesBefore, token.Dialect{ANSIQuotes: c.hasMode("ANSI_QUOTES"), Expressions: true, Version: version}, script)
	d.statement.clientCharset, d.statement.collation = c.ClientCharset, c.Env.Collation
	return d
}

func (c *Compiler) mustParse(d *draft) *Statement {
	for reparsed := 0; ; reparsed += len(d.statement.Text) {
		rewritten := d.clone()
		statement, fault := c.parse(rewritten)
		if fault == nil {
			return statement
		}
		if reparsed > maxReparsed || !d.replaceOperator(fault.at) {
			check(d.syntaxError(fault.problem, d.at(c.culprit(rewritten, fault.at)).Start, c.syntaxHint(d, fault.at)))
		}
	}
}

// syntaxFault has the parser's complaint, and the index of the piece at which the parser stopped.
type syntaxFault struct {
	problem string
	at      int
}

// parse rewrites a draft, and gives it to the parser.
func (c *Compiler) parse(d *draft) (*Statement, *syntaxFault) {
	s := &d.statement
	if d.end() == 0 {
		return s, nil
	}
	d.rewrite()
	s.Rewritten = d.join()
	tree, read, err := c.runParser(s.Rewritten)
	if err != nil {
		problem, _, _ := strings.Cut(err.Error(), " at position ")
		return nil, &syntaxFault{problem, d.pieceBefore(read)}
	}
	s.Tree = tree
	return s, nil
}

// runParser parses a text. It also returns how many bytes the parser read, which after an error includes the token that
// it failed at.
func (c *Compiler) runParser(text string) (_ ast.Statement, read int, _ error) {
	check(c.Env.Context.Err())
	// With a final semicolon, an error in the last token and a statement that ends too soon have different positions.
	text += " ;"
	tree, err := ast.ParseWithOptions(c.Env.Context, text, ast.ParserOptions{PipesAsConcat: c.hasMode("PIPES_AS_CONCAT")})
	if err == nil || errors.Is(err, ast.ErrEmpty) {
		return tree, len(text), nil
	}
	syntax, _ := vterrors.AsSyntaxError(err)
	return nil, syntax.Position - 1, err
}

// culprit returns the piece to blame when the parser fails at the piece at. The parser accepts any reserved word as the
// t of t.column, so in SELECT a, FROM t it fails one token late, at t. The previous word is therefore blamed if a dot
// is the only thing that the parser would accept after it.
func (c *Compiler) culprit(d *draft, at int) int {
	canFollow := func(next string) bool {
		text := d.statement.Rewritten[:d.at(at).offset-1] + " " + next
		_, read, _ := c.runParser(text)
		return read > len(text)
	}
	if d.at(at-1).Kind == token.Word && canFollow(".") && !canFollow("(") && !canFollow("1") && !canFollow(",") {
		return at - 1
	}
	return at
}

// hasMode tells whether sql_mode includes a mode. It is only for modes that ANSI includes too.
func (c *Compiler) hasMode(mode string) bool {
	modes := strings.Split(strings.ToUpper(c.SQLMode), ",")
	return slices.Contains(modes, mode) || slices.Contains(modes, "ANSI")
}

func failTooDeep() {
	fail(mysql.ER_STACK_OVERRUN_NEED_MORE, "the statement nests or chains more than %d operations; write a long chain of OR as IN (...)", MaxDepth)
}
