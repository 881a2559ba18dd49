package exec

import (
	"context"
	"io"

	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/parallel"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// ChunkSize is the size past which a Format should end a chunk.
const ChunkSize = 128 << 10

// Format appends some rows of the columns to dst, from the first on, and tells how many. It may stop once
// dst passes ChunkSize. With an error, the rows that it has formatted are still given.
type Format func(dst []byte, columns []*vector.Vector, rows []int32) (longer []byte, formatted int, err error)

// Encoded returns a Format whose every chunk is one encoded batch.
func Encoded() Format {
	var encoder vector.Encoder
	return func(dst []byte, columns []*vector.Vector, rows []int32) ([]byte, int, error) {
		count := vector.Fitting(columns, rows, ChunkSize)
		return encoder.Append(dst, columns, rows[:count]), count, nil
	}
}

// Chunk is some formatted rows.
type Chunk struct {
	Bytes []byte
	Rows  int
	// read is set only for a long chunk. It is closed when the caller of Next has finished with the chunk.
	read chan struct{}
}

// Output is a query's result. Workers format the rows, and one goroutine reads the chunks, in order.
type Output struct {
	run       *run
	plan      plan.Node
	newFormat func() Format

	job *parallel.Job[Chunk]
	// spare has the buffers of chunks that have been read, and last is the one being read.
	spare chan []byte
	last  Chunk
	err   error
}

// Start prepares to run a plan from planner.Plan. Nothing is read until Next is called. Each worker calls newFormat once.
func Start(options Options, planned plan.Node, newFormat func() Format) *Output {
	return &Output{run: newRun(options), plan: planned, newFormat: newFormat}
}

// Next returns the next chunk, which lasts until the next call, or io.EOF after the last.
func (o *Output) Next() (chunk Chunk, err error) {
	if o.job == nil && o.err == nil {
		o.err = fault.OfRead(o.start())
	}
	if o.err != nil {
		return Chunk{}, o.err
	}
	if o.last.read != nil {
		close(o.last.read)
	} else if o.last.Bytes != nil {
		select {
		case o.spare <- o.last.Bytes:
		default:
		}
	}
	chunk, o.err = o.job.Next()
	o.last = chunk
	return chunk, o.err
}

// chunksAhead is how many chunks a worker may format before it has to wait for the reader. It is enough
// for one part of the logs as JSON.
const chunksAhead = 32

func (o *Output) start() (err error) {
	defer fault.Catch(&err)
	r := o.run
	s, err := r.open(o.plan)
	if err != nil {
		return err
	}
	if s, err = r.inOrder(s, 0); err != nil {
		return err
	}
	threads, release, err := r.reserveWorkers(s.parts, 2*chunksAhead*ChunkSize)
	if r.onClose(release); err != nil {
		return err
	}
	work := parallel.Work{Parts: s.parts, Threads: threads, Ended: s.ended}
	if threads > 1 {
		work.Ahead = chunksAhead
	}
	o.spare = make(chan []byte, threads*work.Ahead+1)
	o.job = parallel.Start[Chunk](r.ctx, work, func() *formatter {
		return &formatter{Reader: s.newReader(), columns: len(s.columns), format: o.newFormat(), spare: o.spare}
	})
	return nil
}

// Close stops the query, and frees all that it holds. It may be called more than once.
func (o *Output) Close() {
	if o.job != nil {
		o.job.Close()
	}
	if o.run.close(); o.err == nil {
		o.err = io.EOF
	}
}

// formatter is one worker's end of the last pipeline.
type formatter struct {
	scan.Reader
	columns int
	format  Format
	spare   chan []byte
	// long reserves memory for a row or a chunk that is longer than Output.start allowed for.
	long budget.Reservation
}

func (f *formatter) Do(ctx context.Context, part int, emit func(Chunk) error) error {
	return f.Read(ctx, part, func(b *vector.Batch) error {
		defer f.long.Release()
		columns, err := b.Columns(f.columns)
		if err == nil {
			// A row can take far more once it is written out, since many of its columns may share one long value.
			err = f.long.Resize(ctx, widestRow(columns, b.Rows))
		}
		for rows := b.Rows; len(rows) > 0 && err == nil; {
			var chunk Chunk
			select {
			case chunk.Bytes = <-f.spare:
			default:
			}
			if chunk.Bytes, chunk.Rows, err = f.format(chunk.Bytes[:0], columns, rows); chunk.Rows == 0 {
				break
			}
			if err := f.send(ctx, chunk, emit); err != nil {
				return err
			}
			rows = rows[chunk.Rows:]
		}
		return err
	})
}

const (
	// A chunk with more capacity than longChunk must be read before its worker formats another.
	longChunk = 3 * ChunkSize
	// A row of at least wideRow bytes is charged to the budget before it is formatted.
	wideRow = 4 << 20
)

// send waits until a long chunk has been read, so that a slow reader leaves each worker with only one.
func (f *formatter) send(ctx context.Context, chunk Chunk, emit func(Chunk) error) error {
	if cap(chunk.Bytes) <= longChunk {
		return emit(chunk)
	}
	chunk.read = make(chan struct{})
	if err := f.long.Resize(ctx, int64(len(chunk.Bytes))); err != nil {
		return err
	}
	if err := emit(chunk); err != nil {
		return err
	}
	select {
	case <-chunk.read:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// widestRow is an upper bound on the bytes of text in any one of the rows. It is 0 if no row can reach wideRow.
func widestRow(columns []*vector.Vector, rows []int32) (widest int64) {
	most := 0
	for _, v := range columns {
		most += len(v.Data)
	}
	if most < wideRow {
		return 0
	}
	for _, v := range columns {
		if !v.Textual || len(v.Data) < wideRow/len(columns) {
			continue
		}
		longest := 0
		for _, row := range rows {
			if !v.IsNull(row) {
				longest = max(longest, len(v.Bytes(v.Words[row])))
			}
		}
		widest += int64(longest)
	}
	return widest
}
