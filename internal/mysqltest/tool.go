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
	path, err := findTool(name, program)
	Require(t, program, err == nil)
	return path
}

// InstallTool is Tool outside a test. It fetches a missing program's package from conda-forge with micromamba.
func InstallTool(name, program, condaPackage string) (string, error) {
	if path, err := findTool(name, program); err == nil {
		return path, nil
	}
	if err := condaInstall(toolHome(name), condaPackage); err != nil {
		return "", err
	}
	return findTool(name, program)
}

func toolHome(name string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, ".cache", "binlogsql-tools", name)
}

func findTool(name, program string) (string, error) {
	if path, err := exec.LookPath(filepath.Join(toolHome(name), "bin", program)); err == nil {
		return path, nil
	}
	return exec.LookPath(program)
}

func condaInstall(home string, packages ...string) error {
	return run(exec.Command("micromamba", append([]string{"create", "-q", "-y", "-p", home, "-c", "conda-forge"}, packages...)...))
}
