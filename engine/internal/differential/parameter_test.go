package differential

import (
	"encoding/hex"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// A statement carries its parameters' values as literals, as in ?/*'apple'*/,
// so that any part of it can be run alone.
var parameterPattern = regexp.MustCompile(`\?/\*(.*?)\*/`)

// parameter is a ? that is bound to a literal's value: NULL, an integer, a DECIMAL,
// a DOUBLE such as 1e0, a string without escapes, or bytes such as x'61'.
func parameter(literal string) string { return "?/*" + literal + "*/" }

// parameters splits a statement into what is prepared and what is bound.
func parameters(statement string) (prepared string, args []any) {
	prepared = parameterPattern.ReplaceAllStringFunc(statement, func(mark string) string {
		args = append(args, argument(parameterPattern.FindStringSubmatch(mark)[1]))
		return "?"
	})
	return prepared, args
}

func argument(literal string) any {
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(literal, 10, 64); err == nil {
		return n
	}
	switch {
	case literal == "NULL":
		return nil
	case literal[0] == '\'':
		return strings.Trim(literal, "'")
	case literal[0] == 'x':
		bytes, _ := hex.DecodeString(strings.Trim(literal, "x'"))
		return mysql.TypedBytes{Type: mysql.MYSQL_TYPE_BLOB, Bytes: bytes}
	case strings.Contains(literal, "e"):
		f, _ := strconv.ParseFloat(literal, 64)
		return f
	}
	return mysql.TypedBytes{Type: mysql.MYSQL_TYPE_NEWDECIMAL, Bytes: []byte(literal)}
}
