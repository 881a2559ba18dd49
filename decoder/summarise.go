package decoder

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// A file is summarised in segments of about this size, at the same time.
const (
	smallestSegment = 2 << 20
	largestSegment  = 64 << 20
)

// summariser runs the first pass over some logs.
type summariser struct {
	logs *Logs
	// builders holds one builder for each thread, and so bounds the work.
	builders chan *builder
	progress *meter
}

func (l *Logs) newSummariser(progress *meter) *summariser {
	s := &summariser{logs: l, builders: make(chan *builder, l.threads), progress: progress}
	for range l.threads {
		s.builders <- &builder{
			walker: walker{maps: tableMaps{logged: l.tables}}, advanced: progress.add,
			tallyAt: map[streamKey]int{}, omitted: map[omissionKey]int{},
		}
	}
	return s
}

// summaryOf returns a log's summary, doing only the work that old, the one
// from an earlier look, leaves. Faults in the log's contents are
// part of the summary; the error is for all else.
func (s *summariser) summaryOf(ctx context.Context, log logfile.Log, old *summary, carried *tail) (*summary, error) {
	size, err := log.Size(ctx)
	if err != nil {
		return nil, err
	}
	reader, err := log.Open(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	file := &watchedFile{ctx: ctx, file: reader, failure: new(atomic.Pointer[error])}
	made := &summary{Size: size, bytes: log, stamp: log.Info().Stamp, carried: carried}
	began := time.Now()
	if made.Head, made.damage = event.ReadHead(file, size); made.damage == nil {
		if old != nil && !old.leadsTo(file, size) {
			old = nil
		}
		if old != nil && old.Size == size {
			head := made.Head
			*made = *old
			made.Head, made.bytes, made.stamp = head, log, log.Info().Stamp
		} else {
			s.extend(made, file, old)
			made.Fingerprint, err = fingerprint(file, made.Whole)
		}
	}
	if failure := file.failure.Load(); failure != nil {
		err = *failure
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	// A summary quotes DDL, so that of an encrypted log stays off the disk.
	made.storable = made.stamp != "" && !reader.Traits().Secret && carried == nil && made.damage == nil && old == nil
	if made.storable {
		made.verifiedAt = began
	}
	return made, nil
}

// leadsTo tells whether a file has only grown since it was summarised.
func (s *summary) leadsTo(file io.ReaderAt, size int64) bool {
	if s.damage != nil || size < s.Size || size == s.Size && s.stamp != "" {
		return false
	}
	now, err := fingerprint(file, s.Whole)
	return err == nil && now == s.Fingerprint
}

// chunksToKeep tells how many stay as they are when the file has grown to a size. The summary may be nil.
//
// The others are read again with what is new: those of a transaction that was open, and each small one that is
// no larger than what follows it. So a log that grows by one commit at a time gets chunks of the usual size, and
// each of its bytes is read about ten times, however long the log is.
func (s *summary) chunksToKeep(size int64) int {
	if s == nil {
		return 0
	}
	keep := len(s.Chunks)
	for open := s.Tail != nil; open && keep > 0; {
		keep--
		open = s.Chunks[keep].Resume != nil
	}
	for ; keep > 0; keep-- {
		if c := s.Chunks[keep-1]; c.Resume != nil || c.Definition != nil || c.End-c.Start > min(size-c.End, ChunkSize/2) {
			break
		}
	}
	return keep
}

// extend fills in made, keeping of old what its file's growth cannot change.
func (s *summariser) extend(made *summary, file *watchedFile, old *summary) {
	start, format, carried := int64(event.FirstOffset), made.Head.Format, made.carried
	numbers := map[*loggedTable]uint32{}
	if keep := old.chunksToKeep(made.Size); keep > 0 {
		if start, format, carried = old.End, old.EndFormat, nil; keep < len(old.Chunks) {
			start, format = old.Chunks[keep].Start, old.Chunks[keep].Format
		}
		made.Chunks, made.tables, made.PreviousGTIDs = slices.Clone(old.Chunks[:keep]), slices.Clone(old.tables), old.PreviousGTIDs
		made.Uses = slices.Clone(old.Uses[:sort.Search(len(old.Uses), func(i int) bool { return old.Uses[i].Chunk >= keep })])
	}
	kept := len(made.Chunks)
	for i, table := range made.tables {
		numbers[table] = uint32(i)
	}
	s.progress.add(start)
	var mu sync.Mutex
	number := func(table *loggedTable) uint32 {
		mu.Lock()
		defer mu.Unlock()
		n, found := numbers[table]
		if !found {
			n = uint32(len(made.tables))
			numbers[table], made.tables = n, append(made.tables, table)
		}
		return n
	}
	build := func(start, limit int64, format event.Format, carried *tail) (part segment) {
		b := <-s.builders
		defer func() { s.builders <- b }()
		// On a goroutine of its own, a panic would end the whole server.
		part = segment{end: start, whole: start}
		defer fault.Catch(&part.err)
		b.number = number
		return b.build(*file, start, limit, format, carried)
	}

	// Each segment but the first starts at a guess. The guess was right if the
	// segment before it ends there cleanly; if not, the rest is read in one piece.
	bounds := s.split(file, start, made.Size, format)
	likelyFormat := sync.OnceValue(func() event.Format { return guessFormat(file, made.Size, format) })
	segments := make([]segment, len(bounds)-1)
	each(len(segments), s.logs.threads, func(i int) {
		if i == 0 {
			segments[i] = build(start, bounds[1], format, carried)
		} else {
			segments[i] = build(bounds[i], bounds[i+1], likelyFormat(), nil)
		}
	})
	for i, part := range segments {
		last := i == len(segments)-1
		wrongFormat := i > 0 && len(part.chunks) > 0 && part.chunks[0].Format != format
		if wrongFormat || (part.err != nil || part.tail != nil) && len(segments) > 1 && (!last || len(part.chunks) == 0) {
			part, last = build(bounds[i], made.Size, format, carried), true
		}
		made.add(part)
		if format, carried = part.format, nil; last {
			break
		}
	}
	made.findUses(kept)
	for _, c := range made.Chunks {
		if c.Definition != nil {
			made.Definitions++
		}
	}
	made.measure()
}

// guessFormat is the description that a file's transactions most likely have.
// In a relay log it is the source's, which follows the relay's own.
func guessFormat(file io.ReaderAt, size int64, format event.Format) event.Format {
	if !format.Relay {
		return format
	}
	const openingEvents = 8
	var r event.Reader
	r.Reset(file, event.FirstOffset, size, format)
	for i := 0; i < openingEvents && r.Next(); {
		i++
	}
	return r.Format
}

// split returns start, likely starts of transactions after it, and size.
func (s *summariser) split(file *watchedFile, start, size int64, format event.Format) []int64 {
	const segmentsPerThread = 8
	step := min(max((size-start)/int64(segmentsPerThread*s.logs.threads), smallestSegment), largestSegment)
	if s.logs.threads == 1 || file.file.Traits().InOrder {
		step = size
	}
	bounds := make([]int64, max((size-start)/step, 1))
	each(len(bounds)-1, s.logs.threads, func(i int) {
		from := start + int64(i+1)*step
		bounds[i+1], _ = event.FindTransaction(file, from, from+step, format)
	})
	bounds[0] = start
	return append(slices.DeleteFunc(bounds, func(at int64) bool { return at == 0 }), size)
}

func (s *summary) add(part segment) {
	s.Chunks = append(s.Chunks, part.chunks...)
	s.End, s.Whole, s.Closed, s.Tail, s.EndFormat = part.end, part.whole, part.closed, part.tail, part.format
	if s.PreviousGTIDs == nil {
		s.PreviousGTIDs = part.previousGTIDs
	}
	if !errors.Is(part.err, event.ErrTorn) {
		s.damage = part.err
	}
}

// findUses adds those of the chunks from one on.
func (s *summary) findUses(from int) {
	seen, step := map[streamKey]bool{}, from
	for step > 0 && s.Chunks[step-1].Definition == nil {
		step--
	}
	for _, u := range slices.Backward(s.Uses) {
		if u.Chunk < step {
			break
		}
		seen[u.Key] = true
	}
	for i, c := range s.Chunks[from:] {
		for rest := c.Tallies; len(rest) > 0; {
			var key streamKey
			if key, _, rest = nextTally(rest, 0); !seen[key] {
				seen[key], s.Uses = true, append(s.Uses, use{from + i, key})
			}
		}
		if c.Definition != nil && len(seen) > 0 {
			seen = map[streamKey]bool{}
		}
	}
}
