//go:build unix

package main

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const (
	ctrlC = "\x03"
	ctrlD = "\x04"
	up    = "\x1b[A"
)

// terminal is a shell on a pseudo-terminal.
type terminal struct {
	t      *testing.T
	cmd    *exec.Cmd
	keys   *os.File
	output chan string
	unread string
}

func openShell(t *testing.T, home string) *terminal {
	t.Helper()
	return openShellOn(t, employees, home)
}

// openShellOn takes further variables of the environment.
func openShellOn(t *testing.T, source, home string, variables ...string) *terminal {
	t.Helper()
	cmd := program(t, "query", source)
	cmd.Env = append(append(cmd.Env, "HOME="+home, "XDG_CACHE_HOME="+home, "PAGER="), variables...)
	keys, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 100})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait(); keys.Close() })
	s := &terminal{t: t, cmd: cmd, keys: keys, output: make(chan string, 1<<12)}
	go func() {
		defer close(s.output)
		for buffer := make([]byte, 4096); ; {
			n, err := keys.Read(buffer)
			if err != nil {
				return
			}
			s.output <- string(buffer[:n])
		}
	}()
	return s
}

// press types keys, and waits for each text in turn. It returns what came just
// before the last.
func (s *terminal) press(keys string, texts ...string) (before string) {
	s.t.Helper()
	_, _ = s.keys.WriteString(keys)
	for _, text := range texts {
		for !strings.Contains(s.unread, text) {
			select {
			case more, open := <-s.output:
				if !open {
					s.t.Fatalf("the shell ended before %q, with:\n%s", text, s.unread)
				}
				s.unread += more
			case <-time.After(20 * time.Second):
				s.t.Fatalf("no %q in:\n%s", text, s.unread)
			}
		}
		before, s.unread, _ = strings.Cut(s.unread, text)
	}
	return before
}

func TestShellOpensWithWhatWasLoadedAndQueriesThatRun(t *testing.T) {
	t.Parallel()
	s := openShell(t, t.TempDir())
	s.press("", "1 file, ", ", from 20", "1 table changed: hr.employees", "Column names are known", "Try:")
	suggested := s.press("", "Type help")
	s.press("", "binlog> ")
	for line := range strings.Lines(strings.TrimSpace(suggested)) {
		s.press(strings.TrimSpace(line)+"\r", " row", " s)", "binlog> ")
	}
	s.press("help\r", "Ctrl-R", "binlog> ")
	s.press(ctrlD)
	if status := statusSoon(t, s.cmd); status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestShellRunsStatementsOfSeveralLinesAndSurvivesErrors(t *testing.T) {
	t.Parallel()
	s := openShell(t, t.TempDir())
	s.press("", "binlog> ")
	s.press("SELECT type,\r", "     -> ")
	s.press("'a;\r", "'> ")
	s.press("b' AS s FROM changes;\r", "| UPDATE | a; ", "4 rows (", "binlog> ")
	s.press("SELECT before FROM changes;\r", "error: ", "row_before", "binlog> ")
	s.press("SELECT 1 / 0 AS n\\G\r", "1. row", "n: NULL", "warning: ", "1 row, 1 warning (", "binlog> ")
	s.press("SET @a = 1;\r", "Done (", "binlog> ")
	s.press("exit\r")
	if status := statusSoon(t, s.cmd); status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestCtrlCStopsOnlyTheQuery(t *testing.T) {
	t.Parallel()
	s := openShell(t, t.TempDir())
	s.press("", "binlog> ")
	s.press("SET @kept = 41; SELECT SLEEP(600); SET @kept = 0;\r", "working, 1.")
	s.press(ctrlC, "Stopped.", "binlog> ")
	s.press("SELECT 'dropped\r", "'> ")
	s.press("x", "x") // Only now is the editor sure to be reading keys.
	s.press(ctrlC, "binlog> ")
	s.press("SELECT @kept + 1;\r", " 42 |", "binlog> ")
	_ = s.cmd.Process.Signal(syscall.SIGTERM)
	if status := statusSoon(t, s.cmd); status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestTabCompletesKeywordsTablesAndColumns(t *testing.T) {
	t.Parallel()
	s := openShell(t, t.TempDir())
	s.press("", "binlog> ")
	s.press("sel\t row_bef\t fro\t partition_ch\t;\r", "| row_before", "5 rows", "binlog> ")
	s.press("SELECT 1 FROM h\tem\t e\r", "-> ")
	s.press("\tWHERE e.old_st\t = 12;\r", "1 row (", "binlog> ")
	s.press("SELECT source_\t\t", "source_partition ", "source_partition_name")
}

func TestHistoryIsPrivateAndOutlivesTheShell(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	s := openShell(t, cache)
	s.press("", "binlog> ")
	s.press("CREATE USER ann IDENTIFIED BY 'hunter2';\r", "error", "binlog> ")
	s.press("-- CREATE USER ann IDENTIFIED BY 'hunter2';\r", "binlog> ")
	s.press("SELECT 6 * -- a comment\r7;\r", " 42 |", "binlog> ")

	s = openShell(t, cache)
	s.press("", "binlog> ")
	s.press(up, "SELECT 6 * -- a comment↵\u200B7;")
	s.press("\r", " 42 |")

	found := false
	_ = filepath.Walk(cache, func(path string, info fs.FileInfo, _ error) error {
		if filepath.Base(path) == "history" {
			text, _ := os.ReadFile(path)
			found = info.Mode().Perm() == 0o600 && strings.Contains(string(text), "IDENTIFIED BY '<secret>'") && !strings.Contains(string(text), "hunter2")
		}
		return nil
	})
	if !found {
		t.Error("there is no history that only its owner can read, and that masks passwords")
	}
}

func TestThePromptFollowsUse(t *testing.T) {
	t.Parallel()
	s := openShell(t, t.TempDir())
	s.press("", "binlog> ")
	s.press("use hr\r", "Done (", "hr> ")
	s.press("SELECT COUNT(*) AS n\r", " -> ")
	s.press("FROM employees\\g\r", "| 4 |", "hr> ")
	s.press("use nowhere\r", "error: ", "hr> ")
	s.press("\\R logs:\\d\\_\r\\u binlog\r", "Done (", "logs:binlog ")
	s.press("prompt a\u202Eb>\r", "a?b>") // As for a name from the logs.
	s.press("prompt\r", "binlog> ")
}

func TestACommandNeverLeavesTheShellWaiting(t *testing.T) {
	t.Parallel()
	s := openShell(t, t.TempDir())
	s.press("", "binlog> ")
	for typed, answer := range map[string]string{
		`\d`: "SHOW TABLES", `\dt`: "SHOW TABLES", `\d changes`: "DESCRIBE", `SELECT \z`: `unknown command \z`, `\`: "unknown command",
		"use": "takes the name", "source": "takes the name", `\. none.sql`: "no such file", "tee": "takes the name", "delimiter": "takes what",
		`\! ls`: "system is not supported", "connect other": "connect is not supported", `\R \z`: "cannot have", `\s`: "Delimiter:  ;", `\?`: "source FILE",
		`SELECT 'left' \p \c`: "--------------\r\nSELECT 'left'\r\n",
	} {
		s.press(typed+"\r", answer, "binlog> ")
	}
	s.press("delimiter //\rSELECT 20;\r", "-> ")
	s.press("SELECT 21//\r", "| 20 |", "| 21 |", "binlog> ")
	s.press("SELECT \\q\r")
	if status := statusSoon(t, s.cmd); status != 0 {
		t.Errorf("status %d", status)
	}
}

func TestSourceEditAndTee(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	writeFiles(t, home, map[string]string{
		"first steps.sql": "pager echo started\nSELECT 40 + 1;\nSELEC 2;\nSELECT 43;\n",
		"editor":          `printf "%s + 1\n  AS edited;" "$(cat "$1")" > "$1"`,
	})
	s := openShellOn(t, employees, home, "EDITOR=sh ~/editor")
	s.press("", "binlog> ")
	s.press("tee ~/copy.txt\r", "binlog> ")
	s.press("source ~/fir\t\r", "pager is passed over", " 41 |", "1 row (", "error: ~/first steps.sql: line 3: ", "binlog> ")
	s.press("SELECT 50\\e\r", "  AS edited;", " 51 |", "binlog> ")
	s.press("SET PASSWORD = 'hunter2';\r", "error: ", "binlog> ")
	s.press("notee\rSELECT 60;\r", "| 60 |", "binlog> ")
	copied, _ := os.ReadFile(filepath.Join(home, "copy.txt"))
	for text, want := range map[string]bool{" 41 |": true, "line 3: ": true, "binlog> SELECT 50 + 1\n": true, "hunter2": false, "| 43 |": false, "| 60 |": false} {
		if strings.Contains(string(copied), text) != want {
			t.Errorf("%q in the copy should be %t:\n%s", text, want, copied)
		}
	}
}

func TestAWarningIsPrintedOnceInASession(t *testing.T) {
	t.Parallel()
	const query, warning = "SELECT COUNT(*) FROM changes;\r", "removed rows that are not logged"
	s := openShellOn(t, "../../examples/shop", t.TempDir())
	s.press("", "binlog> ")
	s.press(query, "warning: ", warning, "1 row, 1 warning (", "binlog> ")
	if before := s.press(query, "1 row, 1 earlier warning ("); strings.Contains(before, warning) {
		t.Errorf("it came again: %s", before)
	}
	s.press("SHOW WARN\t;\r", "| Warning ", "ALTER TABLE on shop.orders", "binlog> ")
	s.press("\\W\r"+query, "warning: ", "1 row, 1 warning (", "binlog> ")
	s.press("\\w\r"+query, "1 earlier warning (")
}

func TestLongResultsGoToThePager(t *testing.T) {
	t.Parallel()
	const long = "SELECT CONCAT('row', CHAR(27 USING utf8mb4), '[2J', CHAR(8 USING utf8mb4)) AS t FROM changes a, changes b, changes c;\r"
	s := openShellOn(t, employees, t.TempDir(), "PAGER=sed s/^/paged:/")
	s.press("", "binlog> ")
	s.press("SELECT 7;\r", "\n| 7 |", "binlog> ")
	s.press(long, "paged:| t ", `paged:| row\u001B[2J\u0008 |`, "64 rows (", "binlog> ")
	s.press("nopager\r"+long, "\n| row", "64 rows (", "binlog> ")
	s.press("pager tr 7 8;\rSELECT 7;\r", "| 8 |", "binlog> ")
	s.press("pager no-such-pager\rSELECT 7;\r", "cannot run the pager", "binlog> ")
	s.press("pager\r"+long, "paged:| row", "binlog> ")
}

func TestLeavingLessStopsTheQuery(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("less")
	mysqltest.Require(t, "less", err == nil)
	s := openShellOn(t, employees, t.TempDir(), "PAGER=less -Psmore")
	s.press("", "binlog> ")
	s.press(strings.Join(strings.Fields(endless), " ")+"\\G\r", "19. row", "more")
	s.press(" ", "38. row", "more")
	s.press("q", "Stopped with the pager", "binlog> ")
	s.press("SELECT 6 * 7;\r", " 42 |", "binlog> ")
	// The editor has the terminal back.
	s.press(up, "SELECT 6 * 7;")
}
