package enginetest

import (
	"os"
	"strings"
	"testing"
)

// Answers reads what a recording script printed: results, each announced by
// SELECT 'NAME' AS answer. It returns their rows by name, without the headers.
func Answers(t testing.TB, path string) map[string][][]string {
	t.Helper()
	printed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	answers := map[string][][]string{}
	for _, section := range strings.Split("\n"+strings.TrimSpace(string(printed)), "\nanswer\n")[1:] {
		lines := strings.Split(section, "\n")
		for _, line := range lines[min(2, len(lines)):] {
			answers[lines[0]] = append(answers[lines[0]], strings.Split(line, "\t"))
		}
	}
	return answers
}
