package report

import (
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestAShellGivesBackEachQuotedWord(t *testing.T) {
	_, err := exec.LookPath("bash")
	mysqltest.Require(t, "bash", err == nil)
	pieces := append(strings.Split("a1 '\"`$\\!*?~#&;|<>(){}[]=%^\t\r\né\u00a0\u202e", ""), "\xff", "$HOME")
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 2000)
	for i := range words {
		for range random.IntN(5) {
			words[i] += pieces[random.IntN(len(pieces))]
		}
	}
	quoted := shellWords(words...)
	if visible(quoted) != quoted {
		t.Error("a page cannot show the command")
	}
	// History expansion is on, as it is where a user pastes.
	shell := exec.CommandContext(t.Context(), "bash")
	shell.Dir, shell.Env, shell.Stdin = t.TempDir(), []string{}, strings.NewReader("set -o history -H\nprintf '%s\\0' "+quoted+"\n")
	printed, err := shell.Output()
	if got := strings.Split(string(printed), "\x00"); err != nil || !slices.Equal(got, append(words, "")) {
		t.Errorf("%v: got %.300q for %.300s", err, printed, quoted)
	}
}
