// Package export hands on changes partition by partition: to Parquet files in
// Hive-style folders, or to a consumer for each partition.
//
// Workers take runs of chunks, and make a row group for each partition that a run
// touches. One goroutine appends those, in log order, to staged files. After each
// increment of the logs, the files and a checkpoint are committed together.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/parallel"
)

const (
	defaultCommitBytes = 1 << 30
	// A worker's run of chunks ends at either. The second is for compressed logs.
	runBytes  = 24 << 20
	runChunks = 32
)

// Options says what to export, and where.
type Options struct {
	// Dir is made if need be. It must be empty, or hold an export to continue.
	Dir string
	// Where, if set, is a condition over the table changes.
	Where string
	// CommitBytes is about how much log goes into one commit, and so into one set of
	// files. Zero means 1 GiB.
	CommitBytes int64
	// Warn, if set, gets each warning once.
	Warn func(message string)
}

// Result counts what a run added to the folder. A move is two rows.
type Result struct{ Rows, Files int64 }

// Write adds to a folder the changes that it does not have yet. After an error,
// the Result tells what was committed before it.
func Write(ctx context.Context, logs Logs, options Options) (result Result, err error) {
	if options.Dir == "" {
		return result, errors.New("an export needs a folder")
	}
	r, err := logs.start(ctx, options.Where, options.Warn)
	if err != nil {
		return result, err
	}
	f, err := openFolder(options.Dir, scope{strings.TrimSpace(options.Where), logs.From, logs.To, logs.TimeZone})
	if err == nil {
		r.chunks = f.Chunks
		err = r.after(ctx, f.Checkpoint, cmp.Or(options.CommitBytes, defaultCommitBytes), func(increment decoder.Increment) error {
			s := &stage{root: f.root, unfinished: map[string]*stagedFile{}}
			if err := r.read(ctx, increment.Snapshot, func(changes *feed) error { return r.write(changes, s) }); err != nil {
				return err
			}
			// Until --from is reached, a checkpoint would let a later run start before it.
			if r.chunks == 0 && logs.From != "" {
				return nil
			}
			reached, err := r.epochs.AddTo(increment.Checkpoint)
			if err != nil {
				return err
			}
			if err := f.commit(reached, r.chunks, s.moves); err != nil {
				return err
			}
			result.Rows, result.Files = result.Rows+s.rows, result.Files+int64(len(s.moves))
			return nil
		})
		err = errors.Join(err, f.close())
	}
	if err != nil {
		return result, fmt.Errorf("exporting to %s: %w", options.Dir, err)
	}
	return result, nil
}

func (r *run) write(f *feed, s *stage) error {
	l, bounds := newLayout(f, r.Catalog), f.runs()
	runs := len(bounds) - 1
	job := parallel.Start(f.ctx, runs, f.Threads(), func() *worker {
		return &worker{walker: f.newWalker(), layout: l, bounds: bounds, cells: map[*row.Table][]int{}, sheets: map[string]*sheet{}}
	})
	defer job.Close()
	for {
		lot, err := job.Next()
		if f.Report(bounds[job.Finished()], f.Parts()); job.Finished() == runs && errors.Is(err, io.EOF) {
			return s.finish()
		}
		for i := 0; err == nil && i < len(lot); i++ {
			err = s.add(lot[i])
		}
		if err != nil {
			return err
		}
	}
}

// runs returns the first part of each run, and then the number of parts.
func (f *feed) runs() []int {
	bounds, size := []int{0}, int64(0)
	for part := range f.Parts() {
		c := f.Chunk(part)
		if size += c.End - c.Start; size >= runBytes || part+1-bounds[len(bounds)-1] == runChunks || part+1 == f.Parts() {
			bounds, size = append(bounds, part+1), 0
		}
	}
	return bounds
}
