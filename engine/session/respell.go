package session

import (
	"regexp"
	"strings"
	"sync"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

type respelling struct {
	start *regexp.Regexp
	with  string
}

// respellings put statements that clients send, and that the parser refuses or
// misreads, in words that it knows.
var respellings = sync.OnceValue(func() []respelling {
	rule := func(start, with string) respelling {
		return respelling{regexp.MustCompile(`(?i)^` + strings.ReplaceAll(start, " ", `\s+`)), with}
	}
	return []respelling{
		rule(`DO\b`, "SELECT "), // shape drops the rows
		rule(`SET NAMES (\S+) COLLATE\b`, "SET NAMES $1, collation_connection ="),
		rule(`SHOW STORAGE ENGINES\b`, "SHOW ENGINES"),
		rule(`SHOW CREATE (?:DATABASE|SCHEMA) (\w+)(\s*(?:;|$))`, "SHOW CREATE DATABASE `$1`$2"),
		rule(`SHOW OPEN TABLES\b[^;]*`, "SELECT '' AS `Database`, '' AS `Table`, 0 AS In_use, 0 AS Name_locked LIMIT 0"),
	}
})

// respell returns a statement as the parser needs it, and its first word in lower case.
func respell(text string) (respelled, keyword string) {
	tokens := ast.NewStringTokenizer(text)
	kind, word := tokens.Scan()
	for kind == ast.COMMENT {
		kind, word = tokens.Scan()
	}
	keyword = strings.ToLower(string(word))
	start := tokens.Position - 1 - len(word)
	if keyword != "do" && keyword != "set" && keyword != "show" || start < 0 || start > len(text) {
		return text, keyword
	}
	for _, r := range respellings() {
		if r.start.MatchString(text[start:]) {
			return text[:start] + r.start.ReplaceAllString(text[start:], r.with), keyword
		}
	}
	return text, keyword
}
