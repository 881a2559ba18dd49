//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestShellsCompleteCommandsFlagsAndValues(t *testing.T) {
	// Each script prints the completions of $LINE, or "files".
	scripts := map[string]string{
		"bash": `eval "$(binlogsql completion bash)"; COMP_WORDS=($LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
			_binlogsql; echo "${COMPREPLY[@]:-files}"`,
		"zsh": `compdef() { }; compadd() { print -- ${(P)2} }; _files() { print files }
			eval "$(binlogsql completion zsh)"; words=(${=LINE}); CURRENT=$#words; _binlogsql`,
		"fish": `binlogsql completion fish | source; complete -C $LINE | string replace -r '^completion_test.go$' files`,
	}
	for shell, script := range scripts {
		t.Run(shell, func(t *testing.T) {
			path, err := exec.LookPath(shell)
			mysqltest.Require(t, shell, err == nil)
			bin := t.TempDir()
			if err := os.Symlink(program(t).Path, filepath.Join(bin, "binlogsql")); err != nil {
				t.Fatal(err)
			}
			for line, want := range map[string]string{
				"binlogsql qu":                          "query",
				"binlogsql serve --tls":                 "--tls-cert --tls-key --tls-version",
				"binlogsql query --format t":            "table tsv",
				"binlogsql query --strict completion_t": "files",
			} {
				cmd := exec.Command(path, "-c", script)
				cmd.Env = append(program(t).Env, "LINE="+line, "PATH="+bin+":"+os.Getenv("PATH"))
				if got := finish(t, cmd); strings.Join(strings.Fields(got.stdout), " ") != want {
					t.Errorf("%s: %+v", line, got)
				}
			}
		})
	}
}
