package regex

import (
	"errors"
	"fmt"
	"strings"
)

// endGroup names the groups that mark where a $ matched before a final newline.
const endGroup = "matchEnd__"

// unicodeClass gives what ICU means by a class that in Go is ASCII, to go within brackets.
func unicodeClass(name string) string {
	switch name {
	case `\w`, "[:word:]":
		return `\pL\pM\p{Nd}\p{Pc}`
	case `\d`, "[:digit:]":
		return `\p{Nd}`
	case `\s`, "[:space:]":
		return `\t\n\v\f\r\x{85}\pZ`
	case "[:alpha:]":
		return `\pL`
	case "[:alnum:]":
		return `\pL\p{Nd}`
	case "[:upper:]":
		return `\p{Lu}`
	case "[:lower:]":
		return `\p{Ll}`
	case "[:punct:]":
		return `\pP`
	}
	return ""
}

// translate rewrites an expression in Go's syntax.
func (p *Pattern) translate(text string, keepDollar, keepDot bool) (string, error) {
	if text == "" {
		return "", errors.New("it is empty")
	}
	var out strings.Builder
	inBrackets := false
	for text != "" {
		token := text[:1]
		if end := strings.Index(text[:min(len(text), 12)], ":]"); strings.HasPrefix(text, "[:") && end > 1 {
			token = text[:end+2]
		} else if token == `\` && len(text) > 1 {
			token = text[:2]
		}
		text = text[len(token):]
		class, opposite := unicodeClass(token), unicodeClass(strings.ToLower(token))
		switch {
		case class != "" && inBrackets:
			token = class
		case class != "":
			token = "[" + class + "]"
		case inBrackets && (token == "[" || opposite != "" || token == "&" && strings.HasPrefix(text, "&")):
			return "", fmt.Errorf("%s within brackets", token)
		case opposite != "":
			token = "[^" + opposite + "]"
		case token == `\b` || token == `\B`:
			p.boundary = true
		case token == "[":
			// A bracket that comes first in a set is one of its members.
			first := len(text) - len(strings.TrimPrefix(strings.TrimPrefix(text, "^"), "]"))
			token, text, inBrackets = token+text[:first], text[first:], true
		case inBrackets:
			inBrackets = token != "]"
		case token == "$" && !keepDollar:
			token = `(?:(?P<` + endGroup + `>)(?:\r\n|\n|\r)?\z)`
		case token == "." && !keepDot:
			token = `[^\n\v\f\r\x{85}\x{2028}\x{2029}]`
		}
		out.WriteString(token)
	}
	return out.String(), nil
}
