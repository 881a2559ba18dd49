package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/advice"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Each attempt to repair a statement parses it again, so the number of repairs and the statement's length are limited.
const (
	maxRepairs      = 16
	maxRepairLength = 1 << 16
)

// syntaxHint returns a hint for a syntax error at a piece, or "". The common mistake is a column whose name is a
// reserved word. So it tries quoting words near the error, and gives the hint only if the statement then parses and
// those words turn out to be columns.
func (c *Compiler) syntaxHint(d *draft, at int) string {
	if d.is(0, "SHOW") && d.is(1, "BINLOG", "RELAYLOG") && d.is(2, "EVENTS") {
		return advice.ShowEvents
	}
	if c.Catalog == nil || len(d.statement.Text) > maxRepairLength {
		return ""
	}
	var words []string
	for len(words) < maxRepairs {
		var word string
		var mended *Statement
		if d, word, at, mended = c.quoteOneWord(d, at); word == "" {
			break
		}
		if words = append(words, word); mended != nil {
			return c.adviseOnWords(mended.Tree, words)
		}
	}
	return ""
}

// quoteOneWord tries quoting the word at an error and each of the three before it, and keeps the attempt that lets the
// parser get furthest. word is empty if no attempt helps. statement is nil if the parser still fails, and reached is
// then the piece at which it does.
func (c *Compiler) quoteOneWord(d *draft, at int) (best *draft, word string, reached int, statement *Statement) {
	reached = at
	for i := max(at-3, 0); i <= at; i++ {
		if d.at(i).Kind != token.Word || d.at(i).settled {
			continue
		}
		attempt := d.clone()
		attempt.quote(i)
		parsed, fault := c.parse(attempt.clone())
		got, candidate := len(d.pieces), strings.ToLower(d.at(i).Raw)
		if fault != nil {
			got = fault.at
		}
		if got > reached || got == reached && word != "" && advice.ColumnFor(candidate) != "" {
			best, word, reached, statement = attempt, candidate, got, parsed
		}
	}
	return best, word, reached, statement
}

func (c *Compiler) adviseOnWords(tree ast.Statement, words []string) string {
	var columns, used []string
	_ = ast.Walk(func(node ast.SQLNode) (bool, error) { // The visitor returns no error.
		switch node := node.(type) {
		case *ast.ColName:
			used = append(used, node.Name.Lowered())
		case *ast.AliasedTableExpr:
			if name, ok := node.Expr.(ast.TableName); ok {
				columns = append(columns, c.columnNames(name)...)
			}
		}
		return true, nil
	}, tree)
	return advice.ReservedWords(slices.DeleteFunc(words, func(word string) bool { return !slices.Contains(used, word) }), columns)
}

// columnNames returns the names of a table's columns. It returns none for a view, or for a table that does not exist.
func (c *Compiler) columnNames(name ast.TableName) (names []string) {
	table, err := c.Lookup(name)
	if err != nil || table.Rows == nil {
		return nil
	}
	for _, column := range table.Rows.Columns() {
		names = append(names, column.Name)
	}
	return names
}
