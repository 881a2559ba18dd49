//go:build unix

package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"syscall"
	"time"
)

// timing is a whole process's median time and largest resident size.
type timing struct {
	seconds   float64
	megabytes int64
}

// job is a program to time.
type job struct {
	args, env []string
	// cache is the folder to keep between runs. Without one, each starts with an empty cache.
	cache string
	// check reads the output of one more run, which comes first and is not timed.
	check func(output io.Reader) error
	// mayFail lets it exit with 1, where its caller checks what it has done.
	mayFail bool
}

// checked runs a job once, and gives its output to its check.
func (b *bench) checked(j job) (took timing, _ error) {
	output, writer := io.Pipe()
	go func() {
		var err error
		took, err = b.once(j, writer)
		writer.CloseWithError(err)
	}()
	err := j.check(output)
	if _, failure := io.Copy(io.Discard, output); failure != nil {
		return took, failure
	}
	return took, err
}

func (b *bench) time(j job) (timing, error) {
	if j.check != nil {
		if _, err := b.checked(j); err != nil {
			return timing{}, err
		}
	}
	if b.runs == 0 {
		return timing{seconds: math.NaN()}, nil
	}
	const patience = 6 // seconds
	var times []float64
	var result timing
	for spent := 0.0; len(times) < b.runs && spent < patience; spent += times[len(times)-1] {
		one, err := b.once(j, nil)
		if err != nil {
			return timing{}, err
		}
		times, result.megabytes = append(times, one.seconds), max(result.megabytes, one.megabytes)
	}
	slices.Sort(times)
	result.seconds = (times[(len(times)-1)/2] + times[len(times)/2]) / 2
	return result, nil
}

// once sends the output to the null device if it is given no writer.
func (b *bench) once(j job, output io.Writer) (timing, error) {
	if err := errors.Join(os.RemoveAll(b.scratch), os.Mkdir(b.scratch, 0o700)); err != nil {
		return timing{}, err
	}
	if j.cache == "" {
		j.cache = filepath.Join(b.scratch, "cache")
	}
	// On Linux a child's peak starts from its parent's, so that is brought down first.
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	var problems bytes.Buffer
	cmd := exec.Command(j.args[0], j.args[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr = slices.Concat(os.Environ(), j.env, []string{"BINLOGSQL_CACHE_DIR=" + j.cache}), output, &problems
	start := time.Now()
	if err := cmd.Run(); err != nil && (!j.mayFail || cmd.ProcessState.ExitCode() != 1) {
		return timing{}, fmt.Errorf("%.300s: %w\n%s", cmd, err, &problems)
	}
	seconds, resident := time.Since(start).Seconds(), cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		resident *= 1024
	}
	return timing{seconds, resident / 1e6}, nil
}

// query is the command line for a query.
func (b *bench) query(sql string, rest ...string) []string {
	return append([]string{b.binary, "query", "-e", sql}, rest...)
}
