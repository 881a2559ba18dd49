package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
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
