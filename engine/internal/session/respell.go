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
		rule(`SHOW (?:BINARY|MASTER) LOGS\b`, "SELECT `file` AS Log_name, size AS File_size FROM `binlog`.files"),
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

var quantifier = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*(=\s*(?:ANY|SOME)|(?:<>|!=)\s*ALL)$`)
})

// respellQuantifiers writes = ANY (subquery) as IN and <> ALL as NOT IN, which is how SQL defines those.
func respellQuantifiers(text string) string {
	if lower := strings.ToLower(text); !strings.Contains(lower, "any") && !strings.Contains(lower, "some") && !strings.Contains(lower, "all") {
		return text
	}
	var respelled strings.Builder
	var kinds, ends [4]int // of the last tokens: the operator, the quantifier, a parenthesis and SELECT
	copied := 0
	for tokens := ast.NewStringTokenizer(text); ; {
		kind, _ := tokens.Scan()
		if kind == 0 || kind == ast.LEX_ERROR {
			return respelled.String() + text[copied:]
		}
		from := ends[0]
		kinds, ends = [4]int{kinds[1], kinds[2], kinds[3], kind}, [4]int{ends[1], ends[2], ends[3], tokens.Position - 1}
		if kinds[0] != '=' && kinds[0] != ast.NE || kinds[2] != '(' || kind != ast.SELECT && kind != ast.WITH || from < copied || from > ends[1] || ends[1] > len(text) {
			continue
		}
		if quantifier().MatchString(text[from:ends[1]]) {
			respelled.WriteString(text[copied:from])
			if copied = ends[1]; kinds[0] == ast.NE {
				respelled.WriteString(" NOT")
			}
			respelled.WriteString(" IN")
		}
	}
}
