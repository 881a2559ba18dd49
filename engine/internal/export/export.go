// Package export hands on changes partition by partition: to Parquet files in
// Hive-style folders, or to a consumer for each partition. Both are sinks of package feed.
//
// For Parquet, each worker takes some chunks, and makes a row group for each partition that they
// touch. One goroutine appends those, in log order, to staged files. After each step of the
// feed, the files and its checkpoint are committed together.
//
// WriteResult writes a query's result with the same types and pages.
package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
)

const (
	defaultCommitBytes = 1 << 30
	// partBytes is how much log goes into one set of row groups, if the budget can hold them.
	partBytes = 24 << 20
)

// Options are those of engine.ExportOptions.
type Options struct {
	Dir         string
	Where       string
	CommitBytes int64
	Warn        func(message string)
}

// Window is the options, of those that the logs were opened with, that decide which changes a folder holds.
type Window struct{ From, To, IncludeGTIDs, ExcludeGTIDs, TimeZone string }

// Result is engine.ExportResult.
type Result struct{ Rows, Files, Rewritten int64 }

// Write adds to a folder the changes that it does not have yet. After an error,
// the Result tells what was committed before it.
func Write(ctx context.Context, logs feed.Logs, window Window, options Options) (Result, error) {
	if options.Dir == "" {
		return Result{}, errors.New("an export needs a folder")
	}
	changes, err := feed.New(ctx, logs, feed.Options{Where: options.Where, Want: wanted, StepBytes: cmp.Or(options.CommitBytes, defaultCommitBytes), Warn: options.Warn})
	if err != nil {
		return Result{}, err
	}
	e := &exporter{hasFrom: window.From != "", threads: logs.Threads}
	e.folder, err = openFolder(options.Dir, scope{strings.TrimSpace(options.Where), window.From, window.To, window.IncludeGTIDs, window.ExcludeGTIDs, window.TimeZone})
	if err == nil {
		e.numbering = numbering{start: e.folder.Checkpoint, chunks: e.folder.Chunks}
		err = changes.Run(ctx, e.folder.Checkpoint, feed.Sink{Write: e.write, Commit: e.commit})
		if err == nil {
			err = e.migrate(ctx)
		}
		err = errors.Join(err, e.folder.close())
	}
	if err != nil {
		return e.result, fmt.Errorf("exporting to %s: %w", options.Dir, err)
	}
	return e.result, nil
}

// exporter is the sink that writes Parquet.
type exporter struct {
	numbering
	folder  *folder
	hasFrom bool
	threads int
	// stage has the files of the current step.
	stage  *stage
	result Result
}

// migrate is called once the logs are known to be the folder's, so that a refused run changes nothing.
func (e *exporter) migrate(ctx context.Context) error {
	rewritten, err := e.folder.migrate(ctx, e.threads)
	e.result.Rewritten += rewritten
	return err
}

func (e *exporter) write(ctx context.Context, changes *feed.Changes) error {
	if err := e.migrate(ctx); err != nil {
		return err
	}
	s, err := e.begin(ctx, changes)
	if err != nil {
		return err
	}
	e.stage = newStage(ctx, e.folder)
	defer e.stage.memory.Release()
	l := newLayout(s, e.folder)
	err = feed.Walk(ctx, changes.Logs, feed.Pass[[]rowGroup]{
		Chunks: s.chunks, PartBytes: partBytes, WorkerBytes: weighEvery, OutputBytes: outputBytes, OutputsPerPart: partBytes / outputBytes,
		NewWorker: func() feed.Worker[[]rowGroup] { return newWorker(ctx, s, l) },
		Take:      func(_ feed.Part, groups []rowGroup) error { return e.stage.add(ctx, groups) },
	})
	if err != nil {
		return err
	}
	for table, files := range l.outgrown {
		if err := e.stage.rewrite(ctx, files, l.byTable[table], e.threads); err != nil {
			return err
		}
	}
	return e.stage.finish()
}

func (e *exporter) commit(checkpoint decoder.Checkpoint) error {
	// Until --from is reached, a checkpoint would let a later run start before it.
	if e.chunks == 0 && e.hasFrom {
		return nil
	}
	checkpoint, err := e.epochs.AddTo(checkpoint)
	if err != nil {
		return err
	}
	if err := e.folder.commit(checkpoint, e.chunks, e.stage.moves); err != nil {
		return err
	}
	e.result.Rows += e.stage.rows
	e.result.Files += e.stage.added
	e.result.Rewritten += int64(len(e.stage.moves)) - e.stage.added
	return nil
}
