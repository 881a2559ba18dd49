package logtable

import (
	"context"
	"errors"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/parallel"
)

// streamTotal sums up committed changes of a stream.
type streamTotal struct {
	*decoder.Stream
	decoder.Tally
	format *event.Format
}

// streamTotals sums up the window's changes, in the order of the files and of
// the definitions. A stream can have more than one total.
func (s *Scan) streamTotals(ctx context.Context) ([]streamTotal, error) {
	var runs [][]*decoder.Chunk
	// Most chunks are answered by their summary, too quickly to be a part each.
	const chunksInRun = 32
	for start := 0; start < len(s.chunks); start += chunksInRun {
		runs = append(runs, s.chunks[start:min(start+chunksInRun, len(s.chunks))])
	}
	job := parallel.Start(ctx, parallel.Work{Parts: len(runs), Threads: s.Threads(), Ahead: 1}, func() *totaller { return &totaller{s.snapshot, runs} })
	defer job.Close()
	var all []streamTotal
	for {
		totals, err := job.Next()
		if fault.Ended(err) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		all = append(all, totals...)
	}
}

type totaller struct {
	snapshot *decoder.Snapshot
	runs     [][]*decoder.Chunk
}

func (t *totaller) Do(ctx context.Context, run int, emit func([]streamTotal) error) error {
	// The totals keep pointers to the cursor's streams, so each run has its own cursor.
	cursor := t.snapshot.NewCursor(decoder.Needs{Counts: true})
	defer cursor.Close()
	cursor.Watch(ctx)
	var totals []streamTotal
	at := map[*decoder.Stream]int{}
	for _, chunk := range t.runs[run] {
		for cursor.Reset(chunk); cursor.NextTally(); {
			i, found := at[cursor.Stream]
			if !found {
				i = len(totals)
				at[cursor.Stream], totals = i, append(totals, streamTotal{Stream: cursor.Stream, format: &chunk.Format})
			}
			totals[i].Add(cursor.Tally())
		}
		if err := errors.Join(cursor.Err(), ctx.Err()); err != nil {
			return err
		}
	}
	return emit(totals)
}

func (t *totaller) Close() {}
