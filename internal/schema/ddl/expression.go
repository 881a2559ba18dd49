package ddl

import (
	"strings"

	"vitess.io/vitess/go/vt/sqlparser"
)

// Node is the kind of an Expression.
type Node uint8

// The kinds of expression that partitioning is evaluated with.
const (
	Unsupported Node = iota
	ColumnName
	Integer
	Text
	Null
	MaxValue
	// Call is a function or an operator, with its name in lower case.
	Call
	Tuple
)

// Expression is a partitioning expression or a bound.
type Expression struct {
	Node      Node
	Text      string
	Arguments []Expression
}

// maxExpression bounds the depth of the tree as well as the work.
const maxExpression = 64 << 10

// ParseExpression parses one expression, in the default SQL mode.
func ParseExpression(text string) Expression {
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
		}
	case *sqlparser.IntroducerExpr:
		return expression(e.Expr)
	case *sqlparser.UnaryExpr:
		if e.Operator == sqlparser.UMinusOp {
			return Expression{Node: Call, Text: "-", Arguments: []Expression{{Node: Integer, Text: "0"}, expression(e.Expr)}}
		}
	case *sqlparser.BinaryExpr:
		return compound(Call, e.Operator.ToString(), e.Left, e.Right)
	case *sqlparser.FuncExpr:
		return compound(Call, e.Name.Lowered(), e.Exprs...)
	case *sqlparser.ExtractFuncExpr:
		return compound(Call, e.IntervalType.ToString(), e.Expr)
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
