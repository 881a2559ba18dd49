//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func TestFollowPrintsWhatOneQueryWouldAndEndsOnASignal(t *testing.T) {
	const logs, query = "../../examples/shop", "SELECT file, position, new_sku FROM shop.stock WHERE type = 'UPDATE'"
	for _, format := range []string{"tsv", "csv", "jsonl", "vertical"} {
		dir, sources := t.TempDir(), []string{}
		cmd := program(t, "query", "--follow", "--format", format, "-e", query+";", dir)
		pipe, _ := cmd.StdoutPipe()
		stdout, printed := bufio.NewReader(pipe), ""
		for _, name := range []string{"binlog.000001", "binlog.000002"} {
			sources = append(sources, filepath.Join(logs, name))
			log, _ := os.ReadFile(filepath.Join(logs, name))
			if err := os.WriteFile(filepath.Join(dir, name), log, 0o600); err != nil {
				t.Fatal(err)
			}
			if cmd.Process == nil {
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
			}
			want := finish(t, program(t, append([]string{"query", "--format", format, "-e", query}, sources...)...)).stdout
			more := make([]byte, len(want)-len(printed))
			_, err := io.ReadFull(stdout, more)
			if printed += string(more); err != nil || len(more) == 0 || printed != want {
				t.Fatalf("%s, after %s: %v\n%.300s", format, name, err, more)
			}
		}
		_ = cmd.Process.Signal(os.Interrupt)
		if rest, _ := io.ReadAll(stdout); statusSoon(t, cmd) != 0 || len(rest) > 0 {
			t.Errorf("%s: %v, and then %q", format, cmd.ProcessState, rest)
		}
	}
}

func TestFollowAndExportRefuseBadUsage(t *testing.T) {
	const query = "SELECT type FROM changes"
	for want, args := range map[string][]string{
		"one query":          {"query", "--follow", "-e", query + ";" + query},
		"given with -e":      {"query", "--follow"},
		"choose tsv":         {"query", "--follow", "-e", query, "--format", "table"},
		"--to":               {"query", "--follow", "-e", query, "--to", "2030-01-01"},
		"goes with --follow": {"query", "--checkpoint", "place", "-e", query},
		"with --out":         {"export"},
		"--where is empty":   {"export", "--out", t.TempDir(), "--where", " "},
	} {
		if got := finish(t, program(t, append(args, employees)...)); got.status != exitUsage || !strings.Contains(got.stderr, want) {
			t.Errorf("%v: %+v", args, got)
		}
	}
}

func TestAFollowerThatIsKilledGoesOnFromItsCheckpoint(t *testing.T) {
	const logs, query = "../../examples/shop", "SELECT file, position, row_index, row_after FROM changes"
	dir, checkpoint := t.TempDir(), filepath.Join(t.TempDir(), "place")
	var sources, printed []string
	for _, name := range []string{"binlog.000001", "binlog.000002", "binlog.000003"} {
		sources = append(sources, filepath.Join(logs, name))
		log, _ := os.ReadFile(filepath.Join(logs, name))
		// The log before is purged, with the CREATE statements.
		if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, name), log, 0o600)); err != nil {
			t.Fatal(err)
		}
		cmd, stdout := program(t, "query", "--follow", "--checkpoint", checkpoint, "--format", "jsonl", "-e", query, dir), new(strings.Builder)
		cmd.Stdout = stdout
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(5 * time.Millisecond) {
			if place, _ := os.ReadFile(checkpoint); strings.Contains(string(place), fmt.Sprintf(`"position": %d,`, len(log))) {
				break
			}
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		printed = append(printed, stdout.String())
	}
	if want := finish(t, program(t, append([]string{"query", "--format", "jsonl", "-e", query}, sources...)...)).stdout; strings.Join(printed, "") != want {
		t.Errorf("the runs printed %.300q", printed)
	}
}
