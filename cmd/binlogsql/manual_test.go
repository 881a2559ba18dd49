package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

var fence = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// TestTheManualRuns runs the code blocks of each page, in order, in a folder that holds a copy of examples:
//
//	sql      by binlogsql query, on examples/employees and examples/shop, with its payments.csv
//	sh       by bash; see standIn for what becomes of placeholders, and prelude for other programs
//	console  likewise, on a terminal. Each "$ command" must print the lines below it: standard
//	         output, then standard error. A line "..." stands for any lines.
//
// Fence anything else as text, go or mysql.
func TestTheManualRuns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the manual's commands are for a Unix shell")
	}
	_, err := exec.LookPath("bash")
	mysqltest.Require(t, "bash", err == nil)
	pages, _ := filepath.Glob("../../docs/*.md")
	readme, _ := filepath.Glob("../../README.md")
	if len(pages) == 0 {
		t.Fatal("no pages")
	}
	for _, page := range append(readme, pages...) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(page)
			if err != nil {
				t.Fatal(err)
			}
			root := copyOfExamples(t)
			for _, block := range fence.FindAllStringSubmatch(string(text), -1) {
				if err := runBlock(t, root, block[1], block[2]); err != nil {
					t.Errorf("%s\n%v", block[0], err)
				}
			}
			if hidden := indentedCode.FindString(fence.ReplaceAllString(string(text), "")); hidden != "" {
				t.Errorf("this is not run, unless it is fenced: %s", hidden)
			}
		})
	}
}

var indentedCode = regexp.MustCompile(`(?m)^ {4}(\$ )?(binlogsql|go|SELECT|WITH) .*`)

func TestAWrongManualFails(t *testing.T) {
	_, err := exec.LookPath("bash")
	mysqltest.Require(t, "bash", err == nil)
	root := copyOfExamples(t)
	for _, block := range [][2]string{
		{"sql", "SELECT partition FROM changes;"},
		{"sh", "binlogsql query -e 'SELECT nothing FROM changes' /var/lib/mysql | head -1\necho"},
		{"sh", "binlogsql query -e 'SELECT 1' examples/shopp"},
		{"sh", "binlogsql query --attach paid.csv -e 'SELEC 1' logs/"},
		{"sh", "binlogsql serve --port 3307 logs/"},
		{"sh", "go run ./cmd/nothing"},
		{"sh", "binlogsq --version"},
		{"console", "$ binlogsql query --format tsv -e 'SELECT COUNT(*) FROM changes' examples/employees\n...\n5\n"},
	} {
		if runBlock(t, root, block[0], block[1]) == nil {
			t.Errorf("%s passes", block[1])
		}
	}
}

func copyOfExamples(t *testing.T) string {
	t.Helper()
	root := t.TempDir()
	if err := os.CopyFS(filepath.Join(root, "examples"), os.DirFS("../../examples")); err != nil {
		t.Fatal(err)
	}
	return root
}

func runBlock(t *testing.T, root, language, text string) error {
	switch language {
	case "sql":
		cmd := program(t, "query", "--attach", "examples/shop/payments.csv", "examples/employees", "examples/shop")
		cmd.Dir, cmd.Stdin = root, strings.NewReader(text)
		return failure(finish(t, cmd))
	case "sh", "bash":
		return failure(finish(t, bash(t, root, text)))
	case "console":
		for _, entry := range strings.Split("\n"+text, "\n$ ")[1:] {
			command, want := cutCommand(entry + "\n")
			got := onTerminal(t, bash(t, root, command))
			pattern := regexp.MustCompile(`(?m)^\\\.\\\.\\\.\n`).ReplaceAllString(regexp.QuoteMeta(tidy(want)), `(.*\n)*`)
			// A page may show an error, but not hide one behind "...".
			if !regexp.MustCompile("^"+pattern+"$").MatchString(tidy(got.stdout+got.stderr)) || got.status != 0 && !strings.Contains(want, "error: ") {
				return fmt.Errorf("%s\nprints:\n%s%s", command, got.stdout, got.stderr)
			}
		}
	}
	return nil
}

func failure(o outcome) error {
	if o.status != 0 {
		return fmt.Errorf("exit status %d: %s", o.status, o.stderr)
	}
	return nil
}

// cutCommand ends a command at the first newline that is neither escaped nor quoted.
func cutCommand(entry string) (command, output string) {
	command = regexp.MustCompile(`^(?s:\\.|'[^']*'|"(\\.|[^"\\])*"|[^\n])*`).FindString(entry)
	return command, entry[len(command):]
}

// tidy drops the white space that a page cannot show.
func tidy(output string) string {
	return strings.TrimLeft(regexp.MustCompile(`[ \t\r]+\n`).ReplaceAllString(strings.TrimSpace(output)+"\n", "\n"), "\n")
}

// prelude leaves a block only the programs named here, so that none can reach a server. The
// examples in Go and for Spark have tests of their own; of a go command, only the packages are checked.
const prelude = `set -eo pipefail
for name in cat cut grep gzip head ls mkdir sort tail tee wc; do
	eval "$name() { '$(command -v $name)' \"\$@\"; }"
done
PATH=/nowhere
for name in mysql mysqldump mysqlbinlog duckdb spark-submit git goreleaser less open .ci/run; do
	eval "$name() { cat >/dev/null; }"
done
binlogsql() { "$0" "$@"; }
./binlogsql() { "$0" "$@"; }
go() {
	local verb=$1
	while [ $# -gt 0 ]; do
		case $verb:$1 in
		run:./cmd/binlogsql) shift; binlogsql "$@"; return ;;
		*:./*) ls -d "$CHECKOUT/${1%...}" >/dev/null; return ;;
		esac
		shift
	done
}
`

func bash(t *testing.T, root, script string) *exec.Cmd {
	t.Helper()
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	binlogsql := program(t)
	cmd := exec.CommandContext(t.Context(), "bash", "-c", prelude+script, binlogsql.Path)
	cmd.Dir, cmd.Env = root, append(binlogsql.Env, asProgram+"="+inManual, "CHECKOUT="+checkout)
	return cmd
}

// onTerminal is finish with a wide terminal for standard output. Standard error has
// none, since on a busy machine it would get a progress bar.
func onTerminal(t *testing.T, cmd *exec.Cmd) outcome {
	t.Helper()
	screen, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer screen.Close()
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = terminal, &stderr
	if err = pty.Setsize(screen, &pty.Winsize{Rows: 50, Cols: 250}); err == nil {
		err = cmd.Start()
	}
	if terminal.Close(); err != nil {
		t.Fatal(err)
	}
	stdout, _ := io.ReadAll(screen) // On Linux, the end of the output is an error.
	_ = cmd.Wait()
	return outcome{string(stdout), stderr.String(), cmd.ProcessState.ExitCode()}
}
