package shell

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	usualPrompt = `\d> `
	// longestName leaves room to type.
	longestName = 30
)

func (s *shell) setPrompt(pattern string) error {
	for _, escape := range regexp.MustCompile(`\\.?`).FindAllString(pattern, -1) {
		if escape != `\d` && escape != `\_` && escape != `\\` {
			return fmt.Errorf(`a prompt cannot have %s: it takes \d for the database, \_ for a space, and \\`, escape)
		}
	}
	s.pattern = pattern
	return nil
}

// prompt names the database, or shows what an unfinished statement is waiting for.
func (s *shell) prompt() string {
	database := []rune(s.runner.Session.Database())
	if len(database) > longestName {
		database = append(database[:longestName], '…')
	}
	prompt := strings.NewReplacer(`\d`, string(database), `\_`, " ", `\\`, `\`).Replace(cmp.Or(s.pattern, usualPrompt))
	// The name is logged text, and the editor refuses a prompt with a character that it cannot measure.
	prompt = strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return '?'
	}, prompt)
	switch awaited, width := s.splitter.Awaits(), utf8.RuneCountInString(prompt); awaited {
	case "":
		return prompt
	case ";":
		return fmt.Sprintf("%*s", width, "-> ")
	default:
		return fmt.Sprintf("%*s", width, awaited+"> ")
	}
}
