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

func openShell(t *testing.T, cache string) *terminal {
	t.Helper()
	cmd := program(t, "query", employees)
	cmd.Env = append(cmd.Env, "HOME="+cache, "XDG_CACHE_HOME="+cache)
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
	s.press("SELECT 6 * -- a comment\r7;\r", " 42 |", "binlog> ")

	s = openShell(t, cache)
	s.press("", "binlog> ")
	s.press(up, "SELECT 6 * 7;")
	s.press("\r", " 42 |")

	found := false
	_ = filepath.Walk(cache, func(path string, info fs.FileInfo, _ error) error {
		if filepath.Base(path) == "history" {
			text, _ := os.ReadFile(path)
			found = info.Mode().Perm() == 0o600 && strings.Contains(string(text), "IDENTIFIED BY '<secret>'")
		}
		return nil
	})
	if !found {
		t.Error("there is no history that only its owner can read, and that masks passwords")
	}
}
