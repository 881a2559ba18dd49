package feed

import (
	"context"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/parallel"
)

const (
	// walkerBytes is a cursor's read buffer, and a block of each list that it reads.
	walkerBytes = decoder.ChunkSize + 256<<10
	// mostPartChunks ends a part of compressed logs, whose chunks hold more than their size says.
	mostPartChunks = 32
)

// Part is chunks that one worker reads in a row.
type Part struct {
	Chunks []*decoder.Chunk
	// First is the place of the first in Pass.Chunks.
	First int
}

// Worker turns parts into output, on one goroutine.
type Worker[Output any] interface {
	// Do passes a part's output to emit, in as many pieces as it likes. emit fails once the walk is over.
	Do(ctx context.Context, part Part, emit func(Output) error) error
	// Close is called once, whatever happened.
	Close()
}

// Pass describes one Walk.
type Pass[Output any] struct {
	// Chunks may be in any order, which is then that of the output.
	Chunks []*decoder.Chunk
	// PartBytes is the size of log at which a part ends. With zero, each chunk is one.
	PartBytes int64
	// NewWorker is called on the worker's own goroutine.
	NewWorker func() Worker[Output]
	// WorkerBytes is the memory that each worker needs beside its Walker and its output.
	WorkerBytes int64
	// OutputBytes is the usual size of a piece of output, and OutputsPerPart how many a part may give
	// before it waits for its turn. Where the budget is short, it waits sooner, and there are fewer workers.
	OutputBytes    int64
	OutputsPerPart int
	// Take gets the output in order, on the goroutine that called Walk.
	Take func(Part, Output) error
}

// Walk runs a pass on up to logs.Threads workers. It returns the first error, once they have all stopped.
func Walk[Output any](ctx context.Context, logs Logs, pass Pass[Output]) error {
	parts := splitIntoParts(pass.Chunks, pass.PartBytes)
	if len(parts) == 0 {
		return nil
	}
	var memory budget.Reservation
	defer memory.Release()
	work, err := pass.reserve(ctx, &memory, parallel.Work{Parts: len(parts), Threads: min(logs.Threads, len(parts)), Ahead: max(pass.OutputsPerPart, 1)})
	if err != nil {
		return err
	}
	job := parallel.Start(ctx, work, func() partWorker[Output] { return partWorker[Output]{pass.NewWorker(), parts} })
	defer job.Close()
	for {
		output, err := job.Next()
		if fault.Ended(err) {
			logs.report(len(pass.Chunks), len(pass.Chunks))
			return nil
		}
		if err != nil {
			return err
		}
		part := parts[job.Finished()]
		logs.report(part.First, len(pass.Chunks))
		if err := pass.Take(part, output); err != nil {
			return err
		}
	}
}

// reserve cuts down the read-ahead, and then the workers, until their memory is to spare or there is only one.
func (p *Pass[Output]) reserve(ctx context.Context, memory *budget.Reservation, work parallel.Work) (parallel.Work, error) {
	const partsPerWorker = 2 // So many may wait for their turn.
	for {
		size := int64(work.Threads) * (walkerBytes + p.WorkerBytes + partsPerWorker*int64(work.Ahead)*p.OutputBytes)
		switch {
		case size <= budget.Limit(ctx)/4 && memory.TryResize(ctx, size):
			return work, nil
		case work.Ahead > 1:
			work.Ahead /= 2
		case work.Threads > 1:
			work.Threads--
		default:
			return work, memory.Resize(ctx, size)
		}
	}
}

func (l Logs) report(done, chunks int) {
	if l.Progress != nil {
		l.Progress(int64(done)*decoder.ChunkSize, int64(chunks)*decoder.ChunkSize)
	}
}

func splitIntoParts(chunks []*decoder.Chunk, partBytes int64) (parts []Part) {
	first, size := 0, int64(0)
	for i, c := range chunks {
		size += c.End - c.Start
		if end := i + 1; size >= partBytes || end-first == mostPartChunks || end == len(chunks) {
			parts = append(parts, Part{chunks[first:end], first})
			first, size = end, 0
		}
	}
	return parts
}

// partWorker is a Worker for package parallel, which knows parts by their numbers.
type partWorker[Output any] struct {
	Worker[Output]
	parts []Part
}

func (w partWorker[Output]) Do(ctx context.Context, part int, emit func(Output) error) error {
	return w.Worker.Do(ctx, w.parts[part], emit)
}
