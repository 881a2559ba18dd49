package session

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// versionNumber is Version as /*!80400 … */ has it.
const versionNumber = 80400

// commentLike matches what the parser takes for the start of a comment, and the quoted text in which it does not.
var commentLike = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile("(?s)`[^`]*`" + `|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|#[^\n]*|--[\x00-\x20][^\n]*|--$|-|/\*!\d*|/\*.*?\*/|/`)
})

// withMySQLsComments makes the parser see the comments that MySQL would. It takes 5--1 and 6//2
// for a number and a comment, and runs what is in /*M! … */ or is meant for a later version.
func withMySQLsComments(text string) string {
	if !strings.Contains(text, "--") && !strings.Contains(text, "//") && !strings.Contains(text, "/*") {
		return text
	}
	var mended strings.Builder
	for {
		at := commentLike().FindStringIndex(text)
		if at == nil {
			return mended.String() + text
		}
		before, token, after := text[:at[0]], text[at[0]:at[1]], text[at[1]:]
		version, isVersioned := strings.CutPrefix(token, "/*!")
		switch number, _ := strconv.Atoi(version); {
		case isVersioned && number > versionNumber, strings.HasPrefix(token, "/*M!"):
			length := strings.Index(text[at[0]:], "*/")
			if length < 0 {
				return mended.String() + text // The parser will say that it has no end.
			}
			token, after = " ", text[at[0]+length+len("*/"):]
		case (token == "-" || token == "/") && strings.HasPrefix(after, token):
			token += " "
		}
		mended.WriteString(before + token)
		text = after
	}
}
