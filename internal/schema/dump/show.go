package dump

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
)

// The mysql client prints SHOW CREATE TABLE in three ways:
//
//	Table<tab>Create Table           +-------+--------------+       ******* 1. row *******
//	t<tab>CREATE TABLE `t` (\n...    | t     | CREATE TABLE ...            Table: t
//	                                   ...                  |       Create Table: CREATE TABLE ...
//
// The first has escapes unless --raw was given, and no header under --skip-column-names.
var (
	shownStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[^\t]+\t|\| .*? \| |\s*Create Table: )?(CREATE TABLE .*)`)
	})
	shownFrame = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\+-+\+-|\*{5,} \d+\. row \*|Table\tCreate Table|[^\t]+\t(?i:Create View|CREATE ALGORITHM)|mysql: \[Warning\]|\d+ rows? in set|\s*Table: |(?:mysql|MariaDB \[.*\])> )`)
	})
)

// isShown tells whether text begins as SHOW CREATE TABLE's output, rather than as a script.
func isShown(start []byte) bool {
	text := strings.TrimSpace(string(start))
	first, _, _ := strings.Cut(text, "\n")
	if match := shownStart().FindStringSubmatch(first); match != nil {
		// Bare definitions may follow each other with no delimiter.
		return len(match[1]) < len(first) || !strings.Contains(text, ";\n") && !strings.Contains(text, ";\r") && !strings.HasSuffix(text, ";")
	}
	return shownFrame().MatchString(first)
}

// readShown passes each definition and each USE to add.
func readShown(in io.Reader, add func(statement string)) error {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, MaxStatement)
	unescape := strings.NewReplacer(`\n`, "\n", `\t`, "\t", `\0`, "\x00", `\\`, `\`)
	var text strings.Builder
	flush := func() {
		add(strings.TrimRight(text.String(), " |;\n"))
		text.Reset()
	}
	number := 1
	for ; lines.Scan(); number++ {
		line := lines.Text()
		if match := shownStart().FindStringSubmatch(line); match != nil {
			flush()
			if line = match[1]; strings.Contains(line, `(\n`) {
				add(unescape.Replace(line))
				continue
			}
		} else if frame := shownFrame().FindString(line); frame != "" || strings.HasPrefix(strings.ToUpper(line), "USE ") {
			flush()
			if frame == "" || strings.HasSuffix(frame, "> ") {
				add(line[len(frame):])
			}
			continue
		} else if text.Len() == 0 {
			continue
		}
		if text.WriteString(line + "\n"); text.Len() > MaxStatement {
			return fmt.Errorf("line %d: a definition is over the limit of %d MiB", number, MaxStatement>>20)
		}
	}
	flush()
	if err := lines.Err(); err != nil {
		return fmt.Errorf("line %d: %w", number, err)
	}
	return nil
}
