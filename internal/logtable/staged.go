package logtable

import (
	"context"
	"fmt"
	"sort"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// stagedScan is for a query that may stop early. It has a stage for each portion of the logs, which is
// summarised only when a worker comes to it. Its chunks are not known until then, so the stage has about as
// many parts as its size suggests, and shares its chunks out among those.
type stagedScan struct {
	// template is the scan before it has a snapshot.
	template *Scan
	stages   []*stage
	logs     int
	// turn is held to open a stage.
	turn chan struct{}
}

type stage struct {
	decoder.Portion
	// The stage's parts are those from firstPart up to endPart.
	firstPart, endPart int
	// opened is nil until a worker needs it.
	opened atomic.Pointer[Scan]
}

// stage gives nil if the scan should read all its logs at once.
func (s *Scan) stage(ctx context.Context, r reach) (_ *stagedScan, err error) {
	var portions []decoder.Portion
	switch stop, kind := s.request.Stop, s.table.kind; {
	case stop == nil || kind == recordRows || s.table.Typed(): // A typed table's columns have taken all its logs already.
	case !stop.Sorted:
		portions = r.listing.InLogOrder(r.logs, r.byTime, stop.Backwards)
	case s.columns[stop.Field] == commitTime && kind < uncommittedRows && !r.narrowed:
		portions, err = r.listing.InCommitOrder(ctx, stop.Backwards)
	}
	if len(portions) < 2 {
		return nil, err
	}
	staged, parts := &stagedScan{template: s, logs: len(r.logs), turn: make(chan struct{}, 1)}, 0
	for _, p := range portions {
		first := parts
		parts += int(p.Bytes/decoder.ChunkSize) + 1
		staged.stages = append(staged.stages, &stage{Portion: p, firstPart: first, endPart: parts})
	}
	return staged, nil
}

func (s *stagedScan) Parts() int                 { return s.stages[len(s.stages)-1].endPart }
func (s *stagedScan) NewReader() scan.Reader     { return &stagedReader{scan: s} }
func (s *stagedScan) Applies(condition int) bool { return s.template.Applies(condition) }
func (s *stagedScan) Close()                     {}

func (s *stagedScan) Describe() string {
	return fmt.Sprintf("reads as many of %d logs as it takes", s.logs)
}

// Span is known for the commit times that the query sorts by. It narrows once the stage is open.
func (s *stagedScan) Span(part, field int) (least, most int64, known bool) {
	if stop := s.template.request.Stop; !stop.Sorted || field != stop.Field {
		return 0, 0, false
	}
	st := s.stageOf(part)
	span := st.Commits
	if opened := st.opened.Load(); opened != nil {
		inChunks := decoder.NoSpan
		for chunk, end := st.chunksOf(part, opened); chunk < end; chunk++ {
			inChunks = inChunks.Union(opened.chunks[chunk].Commits())
		}
		if inChunks.Meets(span) {
			span = span.Intersect(inChunks)
		}
	}
	return span.Min, span.Max, true
}

func (s *stagedScan) stageOf(part int) *stage {
	return s.stages[sort.Search(len(s.stages), func(i int) bool { return part < s.stages[i].endPart })]
}

// chunksOf gives the range of the opened stage's chunks that make up a part.
func (st *stage) chunksOf(part int, opened *Scan) (first, end int) {
	n, parts := part-st.firstPart, st.endPart-st.firstPart
	return n * len(opened.chunks) / parts, (n + 1) * len(opened.chunks) / parts
}

func (s *stagedScan) open(ctx context.Context, st *stage) (*Scan, error) {
	if opened := st.opened.Load(); opened != nil {
		return opened, nil
	}
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if opened := st.opened.Load(); opened != nil {
		return opened, nil
	}
	opened := new(*s.template)
	r := reach{listing: st.Listing, logs: st.Logs, reason: "the nearer logs have too few rows for the LIMIT; --from and --to, or a condition on commit_time, file or gtid, would spare some"}
	if err := opened.read(ctx, r, opened.request.Fields); err != nil {
		return nil, fault.OfRead(err)
	}
	if err := opened.prepare(ctx); err != nil {
		return nil, err
	}
	st.opened.Store(opened)
	return opened, nil
}

// stagedReader keeps a reader for the stage that it has reached.
type stagedReader struct {
	scan   *stagedScan
	stage  *stage
	reader scan.Reader
}

func (r *stagedReader) Read(ctx context.Context, part int, yield func(*vector.Batch) error) error {
	st := r.scan.stageOf(part)
	opened, err := r.scan.open(ctx, st)
	if err != nil {
		return err
	}
	if st != r.stage {
		r.Close()
		r.stage, r.reader = st, opened.NewReader()
	}
	for chunk, end := st.chunksOf(part, opened); chunk < end && err == nil; chunk++ {
		err = r.reader.Read(ctx, chunk, yield)
	}
	return err
}

func (r *stagedReader) Close() {
	if r.reader != nil {
		r.reader.Close()
	}
	r.stage, r.reader = nil, nil
}
