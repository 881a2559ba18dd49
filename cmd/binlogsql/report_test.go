package main

import (
	"cmp"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestReportReplacesOnlyAnEarlierReport(t *testing.T) {
	dir := t.TempDir()
	log, err := os.ReadFile(employees + "/binlog.000001")
	if err != nil {
		t.Fatal(err)
	}
	source, page := filepath.Join(dir, "log.html"), filepath.Join(dir, "page.html")
	if err := os.WriteFile(source, log, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args    []string
		status  int
		message string
	}{
		{[]string{"--out", page, "../../examples/shop"}, 0, "warning: "},
		{[]string{"--out", page, source}, 0, ""},
		{[]string{"--out", page, "--strict", "../../examples/shop"}, 1, "--strict"},
		{[]string{"--out", source, source}, 1, "is not an earlier report"},
		{[]string{"--out", filepath.Join(dir, "binlog.000002"), source}, 2, "FILE.html"},
		{[]string{"--out", filepath.Join(dir, "no", "page.html"), source}, 1, "cannot write"},
		{[]string{"--out", page, "--tables", "0", source}, 2, "at least 1"},
		{[]string{source}, 2, "--out"},
	} {
		got := finish(t, program(t, append([]string{"report"}, c.args...)...))
		if got.status != c.status || got.stdout != "" || !strings.Contains(got.stderr, c.message) {
			t.Errorf("%q: %+v", c.args, got)
		}
	}
	entries, _ := os.ReadDir(dir)
	written, _ := os.ReadFile(page)
	kept, _ := os.ReadFile(source)
	if len(entries) != 2 || string(kept) != string(log) || !strings.Contains(string(written), "hr.employees") || !strings.Contains(string(written), "</html>") {
		t.Errorf("the folder holds %v; the page has %d bytes, and the log %d", entries, len(written), len(kept))
	}
}

var offeredCommand = regexp.MustCompile(`<pre class="command">([^<]*)</pre>`)

// offeredCommands makes a report in a folder, and returns the commands on it.
func offeredCommands(t *testing.T, folder string, args ...string) (commands []string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "page.html")
	cmd := program(t, append([]string{"report", "--out", out}, args...)...)
	cmd.Dir = folder
	if err := failure(finish(t, cmd)); err != nil {
		t.Fatal(err)
	}
	page, _ := os.ReadFile(out)
	for _, match := range offeredCommand.FindAllStringSubmatch(string(page), -1) {
		commands = append(commands, html.UnescapeString(match[1]))
	}
	return commands
}

func TestTheReportsCommandsRunAsCopied(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("bash")
	mysqltest.Require(t, "bash", err == nil && runtime.GOOS != "windows")
	const odd = `it's "$HOME" & <more>!`
	root := t.TempDir()
	if err := os.CopyFS(filepath.Join(root, odd), os.DirFS("../../examples/shop")); err != nil {
		t.Fatal(err)
	}
	// Without the dump, these logs have no names and cannot be undone. The long way to them calls for "$@".
	for name, folder := range map[string]string{"short": odd + "/", "long": odd + strings.Repeat("/.", 150) + "/"} {
		commands := offeredCommands(t, root, "--base", folder+"friday.sql", "--from", "2026-03-08", "--time-zone", "+02:00", folder+"binlog.000003", folder+"binlog.000004")
		// The peak's report, then the first transaction's query and undo.
		count := map[string]int{"short": 3, "long": 5}[name]
		if len(commands) < count || strings.HasPrefix(commands[0], "set -- ") != (name == "long") {
			t.Fatalf("%s: %q", name, commands)
		}
		elsewhere := t.TempDir()
		shell := bash(t, elsewhere, strings.Join(commands[:count], "\n"))
		shell.Env = append(shell.Env, asProgram+"=1") // Nothing stands in for these paths.
		got := finish(t, shell)
		script, _ := os.ReadFile(filepath.Join(elsewhere, "undo-13331.sql"))
		peak, _ := os.ReadFile(filepath.Join(elsewhere, "peak.html"))
		// See recovery_point in examples/shop/answers.tsv.
		if got.status != 0 || strings.Count(got.stdout, "\nUPDATE\tshop\torders\t{\"id\"") != 617 || strings.Count(string(script), "\nUPDATE `shop`.`orders`") != 617 ||
			!strings.Contains(string(peak), "<dd>617</dd>") || !strings.Contains(string(peak), "2026-03-08 12:52:43") {
			t.Errorf("%q: %d: %s\n%.300s\n%.300s", commands[:count], got.status, got.stderr, got.stdout, script)
		}
	}
}

func TestTheReportsCommandsKeepEachFlagThatReadingTakes(t *testing.T) {
	t.Parallel()
	root := copyOfExamples(t)
	for name, content := range map[string]string{"keys": "1;" + strings.Repeat("ab", 32) + "\n", "dump.sql": "USE other; CREATE TABLE t (id INT);\n"} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const gtid = "3e11fa47-71ca-11e1-9e33-c80aa9429562:1"
	values := map[string]string{
		"to": "now", "exclude-gtids": gtid, "time-zone": "+02:00", "max-memory": "1G", "threads": "1", "ssl-mode": "REQUIRED",
		"schema": "dump.sql", "base": "examples/shop/friday.sql", "keyring": "keys",
	}
	// An id makes --from idle. The others would fail here, or leave no transaction.
	unused := []string{"from", "strict", "include-gtids", "attach", "schema-before"}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(logFlags).declare(flags)
	args := []string{"examples/shop"}
	flags.VisitAll(func(flag *pflag.Flag) {
		if !slices.Contains(unused, flag.Name) {
			args = append(args, "--"+flag.Name+"="+cmp.Or(values[flag.Name], flag.NoOptDefVal, "x"))
		}
	})
	commands := strings.Join(offeredCommands(t, root, args...), " ")
	for _, arg := range args[1:] {
		if name, _, _ := strings.Cut(arg, "="); !strings.Contains(commands, " "+name+" ") {
			t.Errorf("the commands lack %s", name)
		}
	}
}
