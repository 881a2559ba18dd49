//go:build unix

// Command benchmark records workloads on real servers, times binlogsql beside
// mysqlbinlog and a go-mysql loop, checks the answers, and prints the figures of
// docs/benchmarks.md. Run it from the checkout, on an idle machine:
//
//	go run -tags gms_pure_go ./cmd/benchmark
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/spf13/pflag"
)

// bench is one run of the benchmark.
type bench struct {
	// dir keeps the recorded logs from run to run; scratch is emptied before each timing.
	dir, scratch string
	binary, self string
	runs         int
	only         *regexp.Regexp
	missed       int
}

func main() {
	var err error
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		err = roles[os.Args[1]](os.Args[2:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func run() (err error) {
	cache, _ := os.UserCacheDir()
	b := new(bench)
	pflag.StringVar(&b.dir, "dir", filepath.Join(cache, "binlogsql-benchmark"), "where to keep the recorded logs (about 16 GB)")
	pflag.IntVar(&b.runs, "runs", 5, "timings of which to take the median; programs that take over two seconds get fewer")
	sections := pflag.StringSlice("only", nil, "workloads and sections to run, such as bulk,oltp,scaling,summarised,remote,export,start (default all)")
	only := pflag.String("query", "", "run only the queries whose name matches this regular expression")
	pflag.Parse()
	if b.only, err = regexp.Compile(*only); err != nil {
		return err
	}
	if b.self, err = os.Executable(); err != nil {
		return err
	}
	work, err := os.MkdirTemp("", "benchmark")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(work)) }()
	b.binary, b.scratch = filepath.Join(work, "binlogsql"), filepath.Join(work, "scratch")
	build := exec.Command("go", "build", "-tags", "gms_pure_go", "-o", b.binary, "./cmd/binlogsql")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building: %w\n%s", err, out)
	}

	wanted := func(name string) bool { return len(*sections) == 0 || slices.Contains(*sections, name) }
	for _, w := range workloads {
		if wanted(w.name) {
			if err := b.compare(w); err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	for _, section := range []struct {
		name string
		run  func() error
	}{{"start", b.start}, {"scaling", b.scaling}, {"summarised", b.summarised}, {"remote", b.remote}, {"export", b.exportRates}} {
		if wanted(section.name) {
			if err := section.run(); err != nil {
				return fmt.Errorf("%s: %w", section.name, err)
			}
		}
	}
	fmt.Printf("\nAll answers were right. Targets missed: %d.\n", b.missed)
	return nil
}

// verdict prints a target, and counts it if it was missed. 0 is no target.
func (b *bench) verdict(target float64, met bool) string {
	switch {
	case target == 0:
		return ""
	case met:
		return fmt.Sprint(target)
	}
	b.missed++
	return fmt.Sprintf("%v **missed**", target)
}
