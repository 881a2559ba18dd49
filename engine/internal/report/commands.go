package report

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// longestArguments keeps a thousand sources from being repeated in every command.
const longestArguments = 600

// commands writes the command lines that the page offers, for a POSIX shell.
type commands struct {
	// Setup, if there is one, must be run first: it puts the arguments in "$@".
	Setup string
	// arguments open the same logs, and to ends them at the same bound.
	arguments, to string
	noValues      bool
}

func newCommands(logs Logs, options Options) commands {
	c := commands{arguments: shellWords(logs.Arguments...), noValues: options.NoValues}
	if len(c.arguments) > longestArguments {
		c.Setup, c.arguments = "set -- "+c.arguments, `"$@"`
	}
	// The bound may be what keeps a query from damage. --from is left out, since an age would move past the transaction.
	if logs.To != "" {
		c.to = " " + shellWords("--to", logs.To)
	}
	return c
}

// Query lists all of a transaction's rows, or its statements if it has none.
func (c commands) Query(t *transaction) string {
	sql := "SELECT type, schema_name, table_name, row_before, row_after FROM changes WHERE "
	if t.Changes() == 0 {
		sql = "SELECT timestamp, schema_name, query FROM statements WHERE "
	}
	return fmt.Sprintf("binlogsql query -e %s%s %s", shellWord(sql+t.condition()), c.to, c.arguments)
}

// Undo writes a script, and runs nothing.
func (c commands) Undo(t *transaction) string {
	position := t.ID[strings.LastIndexByte(t.ID, ':')+1:]
	return fmt.Sprintf("binlogsql undo --where %s%s %s > undo-%s.sql", shellWord(t.condition()), c.to, c.arguments, position)
}

// Zoom makes a report of the peak alone.
func (c commands) Zoom(p peak) string {
	flags := []string{"--from", p.From.Format(time.RFC3339), "--to", p.To.Format(time.RFC3339)}
	if c.noValues {
		flags = append(flags, "--no-values")
	}
	return fmt.Sprintf("binlogsql report --out peak.html %s %s", shellWords(flags...), c.arguments)
}

func shellWords(words ...string) string {
	words = slices.Clone(words)
	for i, word := range words {
		words[i] = shellWord(word)
	}
	return strings.Join(words, " ")
}

// shellWord quotes a word so that a shell gives it back unchanged.
func shellWord(word string) string {
	const bare = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@"
	// A page cannot show these, or a browser would copy something else, as it does for a no-break space.
	isUnseen := func(r rune) bool { return !unicode.IsPrint(r) || r == utf8.RuneError }
	switch {
	case word != "" && strings.Trim(word, bare) == "":
		return word
	case strings.ContainsFunc(word, isUnseen):
		escaped := []byte("$'")
		for _, b := range []byte(word) {
			if strings.IndexByte(bare, b) >= 0 {
				escaped = append(escaped, b)
			} else {
				escaped = fmt.Appendf(escaped, `\%03o`, b)
			}
		}
		return string(escaped) + "'"
	case strings.Contains(word, "'") && !strings.ContainsAny(word, "\"$`\\!"):
		return `"` + word + `"`
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}
