package shell

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/peterh/liner"

	"github.com/binlogsql/binlogsql/internal/schema"
)

// lineBreak stands for a line break in an entry, since the editor and the file both take one line for each.
// Its zero-width space tells it from an arrow that the user has typed.
const lineBreak = "↵\u200B"

func entryOf(text string) string { return strings.ReplaceAll(text, "\n", lineBreak) }

// masked hides the passwords in SQL. It gives "" if one stands in a comment, where schema.Mask does not look.
func masked(sql string) string {
	sql = schema.Mask(sql)
	bare := strings.NewReplacer("--", " ", "#", " ", "/*", " ", "*/", " ").Replace(sql)
	// Each line is also tried alone, since an apostrophe in one comment would hide the next.
	for _, text := range append(strings.Split(bare, "\n"), bare) {
		if schema.Mask(text) != text {
			return ""
		}
	}
	return sql
}

// history keeps what was typed where only its author can read it: queries quote
// the data that they look for.
type history struct{ path string }

// openHistory returns the entries of earlier sessions, and cuts the file down to
// as many as the editor keeps.
func openHistory() (history, []string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return history{}, nil, err
	}
	h := history{path: filepath.Join(cache, "binlogsql", "history")}
	if err := os.MkdirAll(filepath.Dir(h.path), 0o700); err != nil {
		return history{}, nil, err
	}
	text, err := os.ReadFile(h.path)
	if os.IsNotExist(err) {
		return h, nil, nil
	}
	entries := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if len(entries) > liner.HistoryLimit {
		entries = entries[len(entries)-liner.HistoryLimit:]
		err = os.WriteFile(h.path, []byte(strings.Join(entries, "\n")+"\n"), 0o600)
	}
	return h, entries, err
}

// add appends at once, so that shells that run side by side, or are killed, lose nothing.
func (h history) add(entry string) error {
	if h.path == "" || entry == "" {
		return nil
	}
	file, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = file.WriteString(entry + "\n")
	return err
}
