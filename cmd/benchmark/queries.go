//go:build unix

package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
)

// The targets of the query files.
const (
	meanOverDuckDB, worstOverDuckDB = 1.5, 4
	// With memoryLimit, a query stays within mostMegabytes, and takes at most worstSlowdown times its usual time.
	memoryLimit   = "--max-memory=256M"
	mostMegabytes = 400
	worstSlowdown = 3
)

// tabulate prints a row for each question, and goes on past one that fails.
func (b *bench) tabulate(questions []question, cells func(question) (string, error)) {
	for _, q := range questions {
		text, err := cells(q)
		if err != nil {
			b.failed++
			text = "**failed**"
			fmt.Fprintf(os.Stderr, "benchmark: %s: %v\n", q, err)
		} else if b.runs == 0 {
			text = "right"
		}
		fmt.Printf("| %s | %s |\n", q, text)
	}
}

// usual checks and times a question with no limit on memory, once in a run.
func (b *bench) usual(q question) (timing, error) {
	if took, ok := b.usualTimes[q.String()]; ok {
		return took, nil
	}
	ours, err := b.ask(q)
	if err != nil {
		return timing{}, err
	}
	took, err := b.time(ours)
	if err == nil {
		b.usualTimes[q.String()] = took
	}
	return took, err
}

func (b *bench) besideDuckDB(file string) error {
	questions, err := b.questions(file)
	if err != nil {
		return err
	}
	fmt.Printf("\n### %s.sql, beside DuckDB on the export\n\n", file)
	fmt.Printf("| | Seconds | DuckDB | Ratio | MB | DuckDB's MB |\n|---|--:|--:|--:|--:|--:|\n")
	var ratios []float64
	b.tabulate(questions, func(q question) (string, error) {
		ours, err := b.usual(q)
		if err != nil {
			return "", err
		}
		duckDB, err := b.duckDB(q)
		if err != nil {
			return "", err
		}
		theirs, err := b.time(duckDB)
		if err != nil {
			return "", err
		}
		ratio := ours.seconds / theirs.seconds
		ratios = append(ratios, ratio)
		return fmt.Sprintf("%.3f | %.3f | %.2f | %d | %d", ours.seconds, theirs.seconds, ratio, ours.megabytes, theirs.megabytes), nil
	})
	if len(ratios) == 0 || b.runs == 0 {
		return nil
	}
	mean, worst := 1.0, slices.Max(ratios)
	for _, ratio := range ratios {
		mean *= math.Pow(ratio, 1/float64(len(ratios)))
	}
	fmt.Printf("| Geometric mean | | | %.2f | | |\n", mean)
	fmt.Printf("\nTargets: a geometric mean of at most %s, and at worst %s (it is %.2f).\n",
		b.verdict(meanOverDuckDB, mean <= meanOverDuckDB), b.verdict(worstOverDuckDB, worst <= worstOverDuckDB), worst)
	return nil
}

func (b *bench) cliffs() error {
	questions, err := b.questions("cliffs")
	if err != nil {
		return err
	}
	fmt.Printf("\n### cliffs.sql, beside mysqlbinlog\n\n| | Seconds | Times mysqlbinlog | Target | MB |\n|---|--:|--:|--:|--:|\n")
	b.tabulate(questions, func(q question) (string, error) {
		ours, err := b.usual(q)
		if err != nil {
			return "", err
		}
		base, err := b.mysqlbinlog(q.workload)
		ratio := base.seconds / ours.seconds
		return fmt.Sprintf("%.3f | %.1f | %s | %d", ours.seconds, ratio, b.verdict(1, ratio > 1), ours.megabytes), err
	})
	return nil
}

func (b *bench) limitedMemory() error {
	questions, err := b.questions("analyst", "cliffs")
	if err != nil {
		return err
	}
	fmt.Printf("\n### With `%s`\n\n| | Seconds | Usually | Ratio | Target | MB | Target | Usual MB |\n|---|--:|--:|--:|--:|--:|--:|--:|\n", memoryLimit)
	b.tabulate(questions, func(q question) (string, error) {
		usual, err := b.usual(q)
		if err != nil {
			return "", err
		}
		limited, err := b.ask(q, memoryLimit)
		if err != nil {
			return "", err
		}
		took, err := b.time(limited)
		if err != nil {
			return "", err
		}
		ratio := took.seconds / usual.seconds
		return fmt.Sprintf("%.3f | %.3f | %.2f | %s | %d | %s | %d", took.seconds, usual.seconds, ratio, b.verdict(worstSlowdown, ratio <= worstSlowdown),
			took.megabytes, b.verdict(mostMegabytes, took.megabytes < mostMegabytes), usual.megabytes), nil
	})
	return nil
}

// tenfold makes one run of each kind, as they are long. There is no export of the copies, so the
// answer is checked against binlogsql's own with no limit on memory.
func (b *bench) tenfold() error {
	questions, err := b.questions("analyst", "cliffs")
	if err != nil {
		return err
	}
	dir, _, err := b.stretched()
	if err != nil {
		return err
	}
	files := logsIn(dir)
	fmt.Printf("\n### With `%s`, on ten times bulk\n\n| | Seconds | MB | Target | MB on bulk |\n|---|--:|--:|--:|--:|\n", memoryLimit)
	b.tabulate(slices.DeleteFunc(questions, func(q question) bool { return !q.tenfold }), func(q question) (string, error) {
		run := func(args ...string) (answer, timing, error) {
			d := digester{ordered: q.ordered()}
			took, err := b.checked(job{args: b.query(q.sql, args...), env: twoThreads, check: func(output io.Reader) error { return d.readOurs(output, q.columns) }})
			return d.answer, took, err
		}
		want, _, unlimitedErr := run(files[:10]...)
		got, large, largeErr := run(append([]string{memoryLimit}, files[:10]...)...)
		_, small, smallErr := run(memoryLimit, files[0])
		if err := errors.Join(unlimitedErr, largeErr, smallErr); err != nil {
			return "", err
		}
		return fmt.Sprintf("%.1f | %d | %s | %d", large.seconds, large.megabytes, b.verdict(mostMegabytes, large.megabytes < mostMegabytes), small.megabytes), got.differs(want)
	})
	fmt.Printf("\nThese seconds include reading the answer through a pipe.\n")
	return nil
}
