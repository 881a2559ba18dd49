package ddl

import (
	"encoding/hex"
	"strings"

	"vitess.io/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/internal/token"
)

// Node is the kind of an Expression.
type Node uint8

// The kinds of expression that partitioning is evaluated with.
const (
	Unsupported Node = iota
	ColumnName
	Integer
	Text
	// Bytes is a literal in hexadecimal. Its Text has the bytes.
	Bytes
	Null
	MaxValue
	// Call is a function or an operator, with its name in lower case.
	Call
	// Extract is EXTRACT. Its Text is the unit, in lower case.
	Extract
	Tuple
)

// Expression is a partitioning expression or a bound.
type Expression struct {
	Node      Node
	Text      string
	Arguments []Expression
	// Charset is the one that a literal is introduced with, as in _latin1 x'E9'.
	Charset string
}

// maxExpression bounds the depth of the tree as well as the work.
const maxExpression = 64 << 10

// ParseExpressions parses a list of expressions, in the default SQL mode.
func ParseExpressions(list string) (all []Expression) {
	s := token.Scan(list, token.Dialect{})
	for item := range s.Items() {
		all = append(all, parseExpression(item.Rest()))
	}
	return all
}

func parseExpression(text string) Expression {
	if len(text) > maxExpression {
		return Expression{}
	}
	if text != "" && strings.Trim(text, "0123456789") == "" {
		return Expression{Node: Integer, Text: text}
	}
	if strings.EqualFold(text, "MAXVALUE") {
		return Expression{Node: MaxValue}
	}
	statement, _ := vitess("select 1 from t where (" + text + ")")
	query, _ := statement.(*sqlparser.Select)
	if query == nil || query.Where == nil {
		return Expression{}
	}
	return expression(query.Where.Expr)
}

func expression(e sqlparser.Expr) Expression {
	switch e := e.(type) {
	case *sqlparser.ColName:
		return Expression{Node: ColumnName, Text: e.Name.String()}
	case *sqlparser.NullVal:
		return Expression{Node: Null}
	case *sqlparser.Literal:
		switch e.Type {
		case sqlparser.IntVal:
			return Expression{Node: Integer, Text: e.Val}
		case sqlparser.StrVal, sqlparser.DateVal, sqlparser.TimestampVal:
			return Expression{Node: Text, Text: e.Val}
		case sqlparser.HexVal, sqlparser.HexNum:
			if bytes, err := hex.DecodeString(strings.TrimPrefix(e.Val, "0x")); err == nil {
				return Expression{Node: Bytes, Text: string(bytes)}
			}
		}
	case *sqlparser.IntroducerExpr:
		literal := expression(e.Expr)
		literal.Charset = strings.ToLower(strings.TrimPrefix(e.CharacterSet, "_"))
		return literal
	case *sqlparser.UnaryExpr:
		if e.Operator == sqlparser.UMinusOp {
			return compound(Call, "-", e.Expr)
		}
	case *sqlparser.BinaryExpr:
		return compound(Call, e.Operator.ToString(), e.Left, e.Right)
	case *sqlparser.FuncExpr:
		return compound(Call, e.Name.Lowered(), e.Exprs...)
	case *sqlparser.ExtractFuncExpr:
		return compound(Extract, e.IntervalType.ToString(), e.Expr)
	case sqlparser.ValTuple:
		return compound(Tuple, "", e...)
	}
	return Expression{}
}

func compound(node Node, name string, arguments ...sqlparser.Expr) Expression {
	e := Expression{Node: node, Text: name}
	for _, argument := range arguments {
		e.Arguments = append(e.Arguments, expression(argument))
	}
	return e
}
