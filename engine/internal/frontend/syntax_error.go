package frontend

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/mattn/go-runewidth"

	"github.com/binlogsql/binlogsql/engine/internal/advice"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
)

// excerptReach is how many characters of a long line are shown on each side of a fault.
const excerptReach = 60

// syntaxError returns an error that shows the line of the user's text at an offset, with a caret under that offset:
//
//	syntax error at line 1, column 14
//	SELECT type, FROM changes
//	             ^
func (d *draft) syntaxError(problem string, offset int, hint string) error {
	lineStart := strings.LastIndexByte(d.source[:offset], '\n') + 1
	rest, _, _ := strings.Cut(d.source[offset:], "\n")
	before, after := []rune(d.source[lineStart:offset]), []rune(strings.TrimRight(rest, "\r"))
	message := fmt.Sprintf("%s at line %d, column %d", problem, d.linesBefore+strings.Count(d.source[:offset], "\n")+1, len(before)+1)
	if len(d.pieces) > 0 && offset == d.at(d.end()).Start && d.statement.Text != "" {
		message += ": the statement ends too soon"
	}
	if len(before) > excerptReach {
		before = append([]rune("..."), before[len(before)-excerptReach:]...)
	}
	if len(after) > excerptReach {
		after = append(after[:excerptReach], []rune("...")...)
	}
	indent := strings.Repeat(" ", runewidth.StringWidth(printable(before)))
	code := mysql.ER_PARSE_ERROR
	if strings.HasPrefix(problem, "Every derived table") {
		code = mysql.ER_DERIVED_MUST_HAVE_ALIAS
	}
	return expr.Errorf(code, "%s\n%s%s\n%s^", advice.Add(message, hint), printable(before), printable(after), indent)
}

// printable replaces each tab or other control character by a space, so that the caret lines up.
func printable(text []rune) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, string(text))
}
