package exact

import (
	"regexp"
	"strings"
	"sync"
)

const quoted = `'(?:[^'\\]|\\.|'')*'|"(?:[^"\\]|\\.)*"`

// misread matches what the parser gets wrong, and what must be skipped to find it.
var misread = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?is)`[^`]*`" + `|/\*\*/|/\*[^!].*?\*/|(?:#|--\s)[^\n]*|[.@]\w+|\bEXTRACT\s*\(\s*\w+|` + quoted +
		`|\b(?:DATE|TIME|TIMESTAMP)\s*'[^'\\]*'|\b(?:YEAR_MONTH|(?:DAY|HOUR|MINUTE|SECOND)_(?:HOUR|MINUTE|SECOND|MICROSECOND))\b`)
})

// forParser rewrites three things. The parser drops the backslash of \% and \_,
// which LIKE needs; takes DATE '…' for a plain string; and refuses INTERVAL
// units of two words unless they are quoted. A second pass changes nothing.
func forParser(query string) string {
	if !strings.ContainsAny(query, `'"_`) {
		return query
	}
	return misread().ReplaceAllStringFunc(query, func(token string) string {
		switch word, text, isLiteral := strings.Cut(token, "'"); {
		case token[0] == '\'' || token[0] == '"':
			if !strings.Contains(token, `\`) {
				return token
			}
			return strings.NewReplacer(`\\`, `\\`, `\%`, `\\%`, `\_`, `\\_`).Replace(token)
		case strings.ContainsAny(token[:1], "`/#-.@eE"):
			return token
		case isLiteral:
			return strings.TrimSpace(word) + "('" + text + ")"
		}
		return "`" + token + "`"
	})
}
