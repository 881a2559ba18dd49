package advice

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"
)

// Each attempt at a repair parses the statement again, so they are bounded.
const (
	maxRepairs = 16
	maxLength  = 1 << 16
)

// columnFor is the column that people mean by a reserved word.
func columnFor(word string) string {
	switch word {
	case "table":
		return "table_name"
	case "schema", "database":
		return "schema_name"
	case "before":
		return "row_before"
	case "partition":
		return "partition_id"
	case "key":
		return "primary_key"
	}
	return ""
}

// reservedWords advises only where quoting some words mends the statement, and
// they then stand for columns: any other syntax error is left to speak for itself.
func (s statement) reservedWords() string {
	if len(s.text) > maxLength {
		return ""
	}
	var words []string
	for unread := unreadTail(s.text); unread >= 0; {
		var word string
		if s.text, word, unread = quoteOneWord(s.text, unread); word == "" || len(words) == maxRepairs {
			return ""
		}
		words = append(words, word)
	}
	columns := s.columns(s.tables())
	var advice []string
	s.walk(func(node sqlparser.SQLNode) {
		column, ok := node.(*sqlparser.ColName)
		if !ok || !containsFold(words, column.Name.String()) {
			return
		}
		word := column.Name.Lowered()
		meant := columnFor(word)
		if containsFold(columns, word) {
			meant = "`" + word + "`"
		} else if !containsFold(columns, meant) {
			return
		}
		if line := fmt.Sprintf("%s is a reserved word: write %s", word, meant); !slices.Contains(advice, line) {
			advice = append(advice, line)
		}
	})
	return strings.Join(advice, "; ")
}

// unreadTail is how many bytes follow the place where parsing fails, or -1 if it
// does not fail. Counting from the end makes it blind to quotes added earlier.
func unreadTail(query string) int {
	_, err := sqlparser.Parse(query)
	if err == nil {
		return -1
	}
	syntax, _ := vterrors.AsSyntaxError(err)
	return len(query) - min(max(syntax.Position, 0), len(query))
}

// quoteOneWord quotes whichever of the last words read lets the parser get
// furthest. The word is "" if none helps.
func quoteOneWord(query string, unread int) (repaired, word string, left int) {
	left = unread
	read := len(query) - unread
	spans := regexp.MustCompile(`\w+`).FindAllStringIndex(query, -1)
	spans = slices.DeleteFunc(spans, func(span []int) bool { return span[0] >= read })
	for _, span := range spans[max(len(spans)-3, 0):] {
		candidate := query[span[0]:span[1]]
		attempt := query[:span[0]] + "`" + candidate + "`" + query[span[1]:]
		tail := unreadTail(attempt)
		if tail < left || tail == left && word != "" && columnFor(strings.ToLower(candidate)) != "" {
			repaired, word, left = attempt, candidate, tail
		}
	}
	return repaired, word, left
}
