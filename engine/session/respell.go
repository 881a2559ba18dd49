package session

import (
	"regexp"
	"strconv"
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

// maxQuotings bounds how often one statement is parsed again.
const maxQuotings = 16

var stoppedAtWord = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^syntax error at position (\d+) near '(\w+)'`)
})

// endsInName matches text whose last word is a name whatever the parser says:
// file, position, or any in a USING list.
var endsInName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?i)(\\b(file|position)|\\bUSING\\s*\\((\\s*[\\w`]+\\s*,)*\\s*\\w+)$")
})

// parseText parses, quoting names that the parser takes for keywords where MySQL does not.
func (st *statement) parseText(text string, script bool) (tree ast.Statement, own, rest string, err error) {
	text = strings.TrimSpace(text) // as the parser does before it counts positions
	for range maxQuotings {
		if tree, own, rest, err = st.session.host.config.Analyzer.Parser.Parse(st.ctx, text, script); err == nil {
			break
		}
		match := stoppedAtWord().FindStringSubmatch(err.Error())
		if match == nil {
			break
		}
		position, _ := strconv.Atoi(match[1])
		end := min(max(position-1, 0), len(text))
		before, found := strings.CutSuffix(text[:end], match[2])
		if !found || !endsInName().MatchString(text[:end]) {
			break
		}
		text = before + "`" + match[2] + "`" + text[end:]
	}
	return tree, own, rest, err
}
