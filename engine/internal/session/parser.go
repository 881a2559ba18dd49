package session

import (
	"context"
	"encoding/hex"
	"math/big"
	"reflect"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/resolve"
)

// guardedParser is go-mysql-server's parser. It also reads WITH ROLLUP, and returns only
// statements that we run as MySQL would.
type guardedParser struct{ sql.Parser }

func (p guardedParser) ParseSimple(query string) (ast.Statement, error) {
	statement, _, _, err := p.ParseWithOptions(context.Background(), query, ';', false, ast.ParserOptions{})
	return statement, err
}

func (guardedParser) ParseWithOptions(ctx context.Context, query string, delimiter rune, multi bool, options ast.ParserOptions) (_ ast.Statement, parsed, remainder string, _ error) {
	query = sql.RemoveSpaceAndDelimiter(query, delimiter)
	statement, parsed, remainder, err := sql.DefaultMySQLParser.ParseWithOptions(ctx, markRollups(query, options), delimiter, multi, options)
	if err == nil {
		err = guardKind(statement)
	}
	if err == nil {
		err = eachNode(statement, func(node reflect.Value) error {
			switch n := pointerTo(node).(type) {
			case *ast.AliasedExpr:
				nameItem(n, query)
			case *ast.ComparisonExpr:
				unwrapSubquery(n)
			case *ast.SQLVal:
				bitsAsHex(n)
			}
			return guardSyntax(node)
		})
	}
	if err != nil {
		statement = nil
	}
	return statement, query[:len(parsed)], query[len(query)-len(remainder):], err
}

// nameItem gives a member of a select list its text, which names its column. The parser leaves
// that out in some subqueries, and takes it from the text with the rollups marked.
func nameItem(item *ast.AliasedExpr, query string) {
	if literal, ok := item.Expr.(*ast.SQLVal); ok && literal.Type == ast.StrVal {
		item.InputExpression = string(literal.Val)
	} else if 0 <= item.StartParsePos && item.StartParsePos < item.EndParsePos && item.EndParsePos <= len(query) {
		// After a space, the parser's range starts at the comma before the member.
		item.InputExpression = strings.Trim(query[item.StartParsePos:item.EndParsePos], ", \t\r\n")
	}
}

// unwrapSubquery makes IN ((SELECT …)) test the subquery's rows, as in MySQL. To the parser it is a list of one value.
func unwrapSubquery(in *ast.ComparisonExpr) {
	list, ok := in.Right.(ast.ValTuple)
	if !ok || len(list) != 1 {
		return
	}
	only := list[0]
	for enclosed, ok := only.(*ast.ParenExpr); ok; enclosed, ok = only.(*ast.ParenExpr) {
		only = enclosed.Expr
	}
	if query, ok := only.(*ast.Subquery); ok {
		in.Right = query
	}
}

// bitsAsHex respells b'1000001' as x'41'. Both are binary strings in MySQL, but go-mysql-server reads the first as an integer.
func bitsAsHex(literal *ast.SQLVal) {
	if literal.Type != ast.BitVal {
		return
	}
	number, _ := new(big.Int).SetString("0"+string(literal.Val), 2) // The parser has let only bits through.
	literal.Type, literal.Val = ast.HexVal, hex.AppendEncode(nil, number.FillBytes(make([]byte, (len(literal.Val)+7)/8)))
}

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
			copy(marked[with:end], resolve.RollupText+strings.Repeat(" ", end-with))
			fallthrough
		default:
			with = -1
		}
	}
}

// endsWith tells whether word is in the query just before end. Inside /*! */ the tokenizer's positions can be wrong.
func endsWith(query string, end int, word string) bool {
	return len(word) <= end && end <= len(query) && strings.EqualFold(query[end-len(word):end], word)
}
