package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
)

func TestExportKilledAtAnyMomentLosesAndDoublesNothing(t *testing.T) {
	const logs = "../../examples/shop"
	dir := t.TempDir()
	args := []string{"export", "--out", dir, "--commit-every", "1K", logs}
	state := func() string {
		text, _ := os.ReadFile(filepath.Join(dir, "_binlogsql.json"))
		return string(text)
	}
	random, kills := rand.New(rand.NewPCG(1, 2)), 0
	for finished := false; !finished; {
		cmd, before, ended := program(t, args...), state(), make(chan error, 1)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		go func() { ended <- cmd.Wait() }()
		// Each run gets a little further, and dies somewhere in the work that follows.
		for state() == before && len(ended) == 0 {
			time.Sleep(200 * time.Microsecond)
		}
		time.Sleep(time.Duration(random.IntN(8000)) * time.Microsecond)
		_ = cmd.Process.Kill()
		if finished = <-ended == nil; !finished {
			if kills++; kills > 200 {
				t.Fatal(finish(t, program(t, args...)))
			}
		}
	}

	type change struct {
		File     string `parquet:"file,optional"`
		Position int64  `parquet:"position,optional"`
		RowIndex int64  `parquet:"row_index,optional"`
		Type     string `parquet:"type,optional"`
	}
	counts := map[string]int{}
	paths, _ := filepath.Glob(filepath.Join(dir, "*", "*", "*", "*.parquet"))
	for _, path := range paths {
		changes, err := parquet.ReadFile[change](path)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range changes {
			counts[fmt.Sprintf("%s\t%d\t%d\t%s", c.File, c.Position, c.RowIndex, c.Type)]++
		}
	}
	all := finish(t, program(t, "query", "-e", "SELECT file, position, row_index, type FROM partition_changes", logs)).stdout
	want := strings.Split(strings.TrimSpace(all), "\n")[1:]
	for _, line := range want {
		if counts[line] != 1 {
			t.Fatalf("%s was exported %d times", line, counts[line])
		}
	}
	if len(counts) != len(want) || kills == 0 {
		t.Errorf("%d changes, not %d, after %d kills", len(counts), len(want), kills)
	}
}
