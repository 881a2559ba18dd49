package mysqltest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Tool is the path of a program that .ci/install puts under a name of its own, or
// else that is on PATH. Without it, the test ends as Require says.
func Tool(t testing.TB, name, program string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	path, err := exec.LookPath(filepath.Join(home, ".cache", "binlogsql-tools", name, "bin", program))
	if err != nil {
		path, err = exec.LookPath(program)
	}
	Require(t, program, err == nil)
	return path
}
