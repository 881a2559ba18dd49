package exact

import (
	"regexp"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/go-mysql-org/go-mysql/mysql"
	"vitess.io/vitess/go/mysql/datetime"
)

const quoted = `'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.)*"`

// misread matches what the parser gets wrong, and what must be skipped to find it.
var misread = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?is)`[^`]*`" + `|/\*\*/|/\*[^!].*?\*/|(?:#|--\s)[^\n]*|[.@]\w+|\bEXTRACT\s*\(\s*\w+|` + quoted +
		`|\b(?:(?:DATE|TIME|TIMESTAMP)\s*|N)(?:` + quoted + `)|\b(?:YEAR_MONTH|(?:DAY|HOUR|MINUTE|SECOND)_(?:HOUR|MINUTE|SECOND|MICROSECOND))\b`)
})

// forParser rewrites four things. The parser drops the backslash of \% and \_,
// which LIKE needs; takes DATE '…' for a plain string, and N'…' for a column
// with an alias; and refuses INTERVAL units of two words unless they are quoted. A second pass changes nothing.
func forParser(query string) string {
	if !strings.ContainsAny(query, `'"_`) {
		return query
	}
	return misread().ReplaceAllStringFunc(query, func(token string) string {
		switch quote := strings.IndexAny(token, `'"`); {
		case quote == 0:
			if !strings.Contains(token, `\`) {
				return token
			}
			return strings.NewReplacer(`\\`, `\\`, `\%`, `\\%`, `\_`, `\\_`).Replace(token)
		case strings.ContainsAny(token[:1], "`/#-.@eE"):
			return token
		case quote == 1 && token[1] == '"':
			return token
		case quote == 1:
			return "_utf8mb3" + forParser(token[1:])
		case quote > 0:
			return temporalLiteral(strings.TrimSpace(token[:quote]), token[quote:])
		}
		return "`" + token + "`"
	})
}

// wrongLiteral is the function that stands for a literal such as DATE 'garbage'. It fails
// when it is bound, so that the statements before it in a script still run.
const wrongLiteral = "wrong_temporal_literal"

// temporalLiteral spells DATE '…', TIME '…' or TIMESTAMP '…' as a call. Unlike
// those functions, a literal must be of just its type, with nothing after it.
func temporalLiteral(keyword, quotedText string) string {
	text := strings.TrimSpace(quotedText[1 : len(quotedText)-1])
	w, isDate := parseDate(sql.NewEmptyContext(), text)
	valid := isDate && !w.trailing && w.hasTime == strings.EqualFold(keyword, "timestamp")
	if strings.EqualFold(keyword, "time") {
		_, _, state := datetime.ParseTime(text, 6)
		valid = state == datetime.TimeOK && !hasDatePart(w, isDate, text)
	}
	if !valid {
		return wrongLiteral + "('" + strings.ToUpper(keyword) + "', " + quotedText + ")"
	}
	return keyword + "(" + quotedText + ")"
}

func refuseLiteral(s site) sql.Expression {
	keyword, _ := s.constant(0)
	example := map[any]string{"DATE": "2024-12-31", "TIME": "23:59:59", "TIMESTAMP": "2024-12-31 23:59:59"}[keyword]
	return s.fail(mysql.ER_WRONG_VALUE, "Incorrect %s value: %s: write it as %[1]s '%[3]s'", keyword, s.args[len(s.args)-1], example)
}
