// Package rewrite turns queries that the engine cannot plan, or plans wrongly,
// into equal ones that it can.
package rewrite

import (
	"context"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// Parser is the engine's parser, followed by the rewrites.
type Parser struct{}

func (p Parser) ParseSimple(query string) (ast.Statement, error) {
	statement, _, _, err := p.ParseWithOptions(context.Background(), query, ';', false, ast.ParserOptions{})
	return statement, err
}

func (p Parser) Parse(ctx *sql.Context, query string, multi bool) (_ ast.Statement, parsed, remainder string, _ error) {
	return p.ParseWithOptions(ctx, query, ';', multi, sql.LoadSqlMode(ctx).ParserOptions())
}

func (Parser) ParseWithOptions(ctx context.Context, query string, delimiter rune, multi bool, options ast.ParserOptions) (_ ast.Statement, parsed, remainder string, _ error) {
	query = sql.RemoveSpaceAndDelimiter(query, delimiter)
	statement, parsed, remainder, err := sql.DefaultMySQLParser.ParseWithOptions(ctx, markRollups(query, options), delimiter, multi, options)
	if err == nil {
		err = rewriteAll(&statement)
	}
	return statement, query[:len(parsed)], query[len(query)-len(remainder):], err
}

func (Parser) ParseOneWithOptions(ctx context.Context, query string, options ast.ParserOptions) (ast.Statement, int, error) {
	statement, end, err := sql.DefaultMySQLParser.ParseOneWithOptions(ctx, markRollups(query, options), options)
	if err == nil {
		err = rewriteAll(&statement)
	}
	return statement, end, err
}

// rollupMark is a last key of GROUP BY that stands for WITH ROLLUP, which the
// grammar lacks. The two have one length, so positions in the text stay right.
const (
	rollupMark = "~rollup~"
	rollupText = ",`" + rollupMark + "`"
)

func markRollups(query string, options ast.ParserOptions) string {
	if !strings.Contains(strings.ToLower(query), "rollup") {
		return query
	}
	tokens := ast.NewStringTokenizer(query)
	if options.AnsiQuotes {
		tokens = ast.NewStringTokenizerForAnsiQuotes(query)
	}
	marked := []byte(query)
	with := -1 // where the last token starts, if it is WITH
	for {
		kind, text := tokens.Scan()
		end := tokens.Position - 1 // The tokenizer has read one byte past the token.
		switch {
		case kind == 0 || kind == ast.LEX_ERROR:
			return string(marked)
		case kind == ast.COMMENT:
		case kind == ast.WITH && endsWith(query, end, "WITH"):
			with = end - len("WITH")
		case with >= 0 && strings.EqualFold(string(text), "ROLLUP") && endsWith(query, end, "ROLLUP"):
			copy(marked[with:end], rollupText+strings.Repeat(" ", end-with))
			fallthrough
		default:
			with = -1
		}
	}
}

// endsWith checks the tokenizer's position, which inside /*! */ can be off.
func endsWith(query string, end int, word string) bool {
	return len(word) <= end && end <= len(query) && strings.EqualFold(query[end-len(word):end], word)
}
