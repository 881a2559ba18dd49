package decoder

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// Resumption says where a reader goes on, and what it needs there.
type Resumption struct {
	// Checkpoint is empty for the start of the window. Otherwise it takes the place of that start.
	Checkpoint Checkpoint
	// Follows is set by a reader that has no end, and that goes on by GTID in the logs of another server.
	Follows bool
	// Exact is set by a reader that will call Sequel.Advance. Its Checkpoint must not be empty: see Logs.Start.
	Exact bool
	// Want is what must be known of each table that has changes.
	Want Want
	// Progress is that of Logs.List.
	Progress func(done, total int64)
}

// Sequel is what follows a checkpoint. Call Snapshot.After with its Checkpoint, or else Advance.
type Sequel struct {
	// Snapshot has the logs from the checkpoint to the end of the window, and Listing shows all of the window.
	Snapshot *Snapshot
	Listing  *Listing
	// Checkpoint is the given one, unless that was found by GTID.
	Checkpoint Checkpoint
	// Warning is empty unless a failover has lost transactions.
	Warning string

	// end is that of an Exact reader's window, if it has one.
	end Place
}

const reasonToResume = "their changes are still to be given; a later --from would spare some"

// Resume lists the logs, and reads only those that follow a checkpoint. From then on, these Logs know the
// definitions that the checkpoint has kept.
func (l *Logs) Resume(ctx context.Context, r Resumption) (*Sequel, error) {
	if l.window.to.isRelative && len(r.Checkpoint) > 0 && !r.Exact {
		return nil, errors.New("--to must be a fixed time or place to go on from an earlier run, which has passed over all that came after its own end")
	}
	return Relisting(func() (*Sequel, error) { return l.resume(ctx, r) })
}

func (l *Logs) resume(ctx context.Context, r Resumption) (*Sequel, error) {
	all, err := l.listAll(ctx, r.Progress)
	if err != nil {
		return nil, err
	}
	q := &Sequel{Checkpoint: r.Checkpoint}
	if r.Follows && len(r.Checkpoint) == 1 && len(all.series) == 1 {
		found, err := all.findByGTID(ctx, r.Checkpoint[0])
		if err != nil {
			return nil, err
		}
		q.Checkpoint = Checkpoint{found}
	}
	window := l.window.after(q.Checkpoint)
	if r.Exact {
		if window, err = all.byPlaces(ctx, window); err != nil {
			return nil, err
		}
		q.end = window.to.place
	}
	if q.Listing, err = all.Within(ctx, window); err != nil {
		return nil, err
	}
	need := Need{Reason: reasonToResume}
	if need.Logs, err = q.Listing.logsAfter(ctx, q.Checkpoint, r.Follows); err != nil {
		return nil, err
	}
	// The checkpoint's definitions count only once it is known to be of these logs.
	if len(q.Checkpoint) > 0 {
		if q.Snapshot, err = q.Listing.Read(ctx, need); err != nil {
			return nil, err
		}
		if err := l.restore(q); err != nil {
			return nil, err
		}
	}
	need.Lacks = func(s *Snapshot) *Shortfall { return s.lacksIn(need.Logs, r.Want, q.Checkpoint) }
	q.Snapshot, err = q.Listing.Read(ctx, need)
	return q, err
}

// after is the window for a reader that has come to a checkpoint.
func (w Window) after(checkpoint Checkpoint) Window {
	if len(checkpoint) == 0 {
		return w
	}
	m := &checkpoint[0]
	w.continues = true
	switch {
	case m.Since != 0:
		w.from = bound{time: time.UnixMicro(m.Since)}
	case w.from.isRelative || w.from.time.IsZero():
		w.from = bound{}
	}
	if elsewhere := event.GTIDSet(m.Elsewhere); elsewhere != nil {
		filter := gtidFilter{include: w.gtids.included(), exclude: elsewhere}
		if w.gtids != nil {
			filter.exclude = elsewhere.Union(w.gtids.exclude)
		}
		w.gtids = &filter
	}
	return w
}

// logsAfter gives, of each series, the logs from its mark or else from the start of the window. They run to the end
// of the window, or with toEnd to that of the series.
func (l *Listing) logsAfter(ctx context.Context, checkpoint Checkpoint, toEnd bool) (logs []*Log, _ error) {
	reached, err := l.Reached(ctx)
	if err != nil {
		return nil, err
	}
	for _, s := range l.series {
		own := slices.DeleteFunc(slices.Clone(reached), func(log *Log) bool { return log.series != s })
		first, last := s.logs[len(s.logs)-1], s.logs[len(s.logs)-1]
		if len(own) > 0 {
			if first = own[0]; !toEnd {
				last = own[len(own)-1]
			}
		}
		if len(checkpoint) > 0 {
			var lastMarked *Log
			if first, lastMarked = s.marked(checkpoint); lastMarked.index > last.index {
				last = lastMarked
			}
		}
		logs = append(logs, l.all[first.index:last.index+1]...)
	}
	return logs, nil
}

// marked gives the first and the last log that has a name in a checkpoint. Where none has, both are the oldest.
func (s *listedSeries) marked(checkpoint Checkpoint) (first, last *Log) {
	names := map[string]bool{}
	for _, m := range checkpoint {
		names[m.File] = true
		for _, xa := range m.Prepared {
			names[xa.File] = true
		}
	}
	named := slices.DeleteFunc(slices.Clone(s.logs), func(log *Log) bool { return !names[log.baseName()] })
	if len(named) == 0 {
		return s.logs[0], s.logs[0]
	}
	// Among several series, the name may be that of another's mark, while this one's own is in a log that has been purged.
	if len(checkpoint) > 1 && slices.ContainsFunc(checkpoint, func(m Mark) bool { return m.Closed && m.Number+1 == s.logs[0].Number }) {
		return s.logs[0], named[len(named)-1]
	}
	return named[0], named[len(named)-1]
}

// restore checks a sequel's checkpoint against its snapshot, and takes in the definitions that it has kept.
func (l *Logs) restore(q *Sequel) error {
	points, err := q.Snapshot.find(q.Checkpoint)
	if err != nil {
		return err
	}
	for series, p := range points {
		// The snapshot may be that of an earlier listing, whose series later folds do not use.
		kept, remembered := *p.given, q.Listing.all[series.files[0].log.index].series.remembered
		isOtherServer := kept.atStart && kept.ServerID != p.file.summary.Head.ServerID
		if kept.atStart {
			if q.Warning, err = q.Snapshot.checkFailover(&kept); err != nil {
				return err
			}
			kept.Number, kept.Closed = series.listed.logs[0].Number-1, true
		}
		if isOtherServer {
			remembered.forget()
		}
		if remembered.restore(&kept) || isOtherServer {
			l.mu.Lock()
			l.recent = nil
			l.mu.Unlock()
		}
	}
	return nil
}

// lacksIn tells what must be read for the definitions of all streams in some logs. The epochs of the tables that a
// checkpoint keeps track of take no earlier logs.
func (s *Snapshot) lacksIn(logs []*Log, want Want, checkpoint Checkpoint) *Shortfall {
	tracked := map[TableName]bool{}
	for _, m := range checkpoint {
		for _, t := range m.Epochs {
			tracked[TableName{Schema: t.Schema, Table: t.Table}] = true
		}
	}
	for i := 0; i < len(logs) && want != 0; i++ {
		f := s.fileAt(logs[i].index)
		for _, u := range f.summary.Uses {
			stream, wanted := f.streamOf(u), want
			if tracked[stream.Name()] {
				wanted &^= WantEpoch
			}
			if short := stream.Lacks(wanted); short != nil {
				return short
			}
		}
	}
	return nil
}

// KeepUp reads on in each series whose open log has been read before. A process that calls it now and then
// misses no DDL, so it keeps the definitions that it knows when the logs that gave them are purged.
func (l *Logs) KeepUp(ctx context.Context) error {
	l.mu.Lock()
	hasRead := slices.ContainsFunc(l.latestSeries, func(s *listedSeries) bool { return s.firstUnfinished() >= 0 })
	l.mu.Unlock()
	if !hasRead {
		return nil
	}
	all, err := l.listAll(ctx, nil)
	if err != nil {
		return err
	}
	var need Need
	for _, s := range all.series {
		if first := s.firstUnfinished(); first >= 0 {
			need.Logs = append(need.Logs, s.logs[first:]...)
		}
	}
	_, err = all.Read(ctx, need)
	return err
}
