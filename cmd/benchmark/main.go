//go:build unix

// Command benchmark records workloads on real servers, times binlogsql beside
// mysqlbinlog, DuckDB and a go-mysql loop, checks the answers, and prints the figures of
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
	"strings"

	"github.com/spf13/pflag"
)

// bench is one run of the benchmark.
type bench struct {
	// dir keeps the recorded logs from run to run; scratch is emptied before each timing.
	dir, scratch string
	binary, self string
	runs         int
	only         *regexp.Regexp
	// missed counts targets, and failed the queries that gave an error or a wrong answer.
	missed, failed int
	// usualTimes has the timings that several sections need, by the name of a question or, for mysqlbinlog, of a workload.
	usualTimes map[string]timing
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
	b := &bench{usualTimes: map[string]timing{}}
	pflag.StringVar(&b.dir, "dir", filepath.Join(cache, "binlogsql-benchmark"), "where to keep the recorded logs (about 40 GB)")
	pflag.IntVar(&b.runs, "runs", 5, "timings of which to take the median; programs that take over two seconds get fewer, and 0 only checks the answers")
	all := b.sections()
	sections := pflag.StringSlice("only", nil, "what to run (default all): "+strings.Join(sectionNames(all), ","))
	pflag.StringVar(&b.binary, "binary", "", "a build of binlogsql to time, in place of the checkout's")
	only := pflag.String("query", "", "run only the queries whose name matches this regular expression")
	pflag.Parse()
	for _, name := range *sections {
		if !slices.Contains(sectionNames(all), name) {
			return fmt.Errorf("--only %s: choose among %s", name, strings.Join(sectionNames(all), ","))
		}
	}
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
	if b.scratch = filepath.Join(work, "scratch"); b.binary == "" {
		b.binary = filepath.Join(work, "binlogsql")
		build := exec.Command("go", "build", "-tags", "gms_pure_go", "-o", b.binary, "./cmd/binlogsql")
		build.Env = append(os.Environ(), "CGO_ENABLED=0")
		if out, err := build.CombinedOutput(); err != nil {
			return fmt.Errorf("building: %w\n%s", err, out)
		}
	}
	for _, s := range all {
		if len(*sections) == 0 || slices.Contains(*sections, s.name) {
			if err := s.run(); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	if b.failed > 0 {
		return fmt.Errorf("%d queries failed or gave a wrong answer", b.failed)
	}
	fmt.Printf("\nAll answers were right. Targets missed: %d.\n", b.missed)
	return nil
}

// section is a part of the benchmark that --only can pick.
type section struct {
	name string
	run  func() error
}

func (b *bench) sections() (all []section) {
	for _, w := range workloads {
		all = append(all, section{w.name, func() error { return b.compare(w) }})
	}
	for _, file := range []string{"analyst", "everyday"} {
		all = append(all, section{file, func() error { return b.besideDuckDB(file) }})
	}
	return append(all, []section{
		{"cliffs", b.cliffs}, {"memory", b.limitedMemory}, {"tenfold", b.tenfold},
		{"start", b.start}, {"scaling", b.scaling}, {"summarised", b.summarised}, {"month", b.month}, {"remote", b.remote},
		{"travel", b.travel}, {"replay", b.replay}, {"undo", b.undoUnderTraffic}, {"export", b.exportRates}, {"attached", b.attached},
	}...)
}

func sectionNames(sections []section) (names []string) {
	for _, s := range sections {
		names = append(names, s.name)
	}
	return names
}

// verdict prints a target, and counts it if it was missed. 0 is no target.
func (b *bench) verdict(target float64, met bool) string {
	switch {
	case target == 0 || b.runs == 0:
		return ""
	case met:
		return fmt.Sprint(target)
	}
	b.missed++
	return fmt.Sprintf("%v **missed**", target)
}
