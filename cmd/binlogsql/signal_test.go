//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"
)

// startQuery returns once the query has written a line.
func startQuery(t *testing.T, sql string) (cmd *exec.Cmd, stdout io.ReadCloser, stderr *strings.Builder) {
	t.Helper()
	cmd, stderr = program(t, "query", "-e", sql, employees), new(strings.Builder)
	stdout, _ = cmd.StdoutPipe()
	cmd.Stderr = stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatal(err, cmd.Wait(), stderr)
	}
	return cmd, stdout, stderr
}

// statusSoon fails a program that ends only through main's last resort, or never.
func statusSoon(t *testing.T, cmd *exec.Cmd) int {
	t.Helper()
	timer := time.AfterFunc(stopGrace-time.Second, func() { _ = cmd.Process.Kill() })
	_ = cmd.Wait()
	if !timer.Stop() {
		t.Error("the program did not end")
	}
	return cmd.ProcessState.ExitCode()
}

func TestHeadEndsTheQueryQuietly(t *testing.T) {
	queries := []string{endless}
	if runtime.GOOS == "linux" { // It reports a closed pipe to a writer with nothing to write.
		queries = append(queries, "SELECT 1; SELECT SLEEP(600)")
	}
	for _, sql := range queries {
		cmd, stdout, stderr := startQuery(t, sql)
		stdout.Close()
		if status := statusSoon(t, cmd); status != 0 || stderr.Len() > 0 {
			t.Errorf("%s: status %d, %q", sql, status, stderr)
		}
	}
}

func TestSignalFailsTheQueryAndSaysItIsIncomplete(t *testing.T) {
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		cmd, stdout, stderr := startQuery(t, endless)
		_ = cmd.Process.Signal(signal)
		go func() { _, _ = io.Copy(io.Discard, stdout) }()
		status := statusSoon(t, cmd)
		if status != 1 || !strings.Contains(stderr.String(), "interrupted\n  the rows already written are not the whole result") {
			t.Errorf("%v: status %d, %q", signal, status, stderr)
		}
	}
}

func TestFullDiskIsAFailure(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	cmd := program(t, "query", "-e", "SELECT 1", employees)
	cmd.Stdout = full
	if _ = cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("status %d", cmd.ProcessState.ExitCode())
	}
}
