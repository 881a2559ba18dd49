package logtable

import (
	"cmp"
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// How a scan decides which logs to read.

// reach is the logs that may hold a scan's rows.
type reach struct {
	listing *decoder.Listing
	logs    []*decoder.Log
	// narrowed tells that the scan's conditions have ruled out logs of the window, and byTime that one on time may have.
	narrowed, byTime bool
	// reason is that of decoder.Need.
	reason string
}

// findReach reads only the first events of logs.
func (s *Scan) findReach(ctx context.Context, listing *decoder.Listing) (r reach, err error) {
	if s.table.window != nil {
		if listing, err = listing.Within(ctx, *s.table.window); err != nil {
			return r, err
		}
	}
	r = reach{listing: listing, reason: "the query can match rows in any of them; --from and --to, or a condition on commit_time, file or gtid, would spare some"}
	if listing.IsFixed() {
		return r, nil
	}
	if i := slices.IndexFunc(s.columns, func(c *Column) bool { return c.needsAllLogs }); i >= 0 {
		listing, r.reason = listing.WithoutWindow(), s.columns[i].Name+" takes all of each log; a query without that column would spare them"
	}
	sieves := []decoder.Sieve{{ByStart: true, Keeps: func(log *decoder.Log) bool { return s.admitsFile(log.Name) }}}
	for _, l := range s.implications {
		sieve, needsPlacement, usable := l.sieve()
		if !usable || len(listing.All()) == 1 {
			continue
		}
		if needsPlacement {
			if err := listing.Place(ctx); err != nil {
				return r, err
			}
		}
		sieves, r.byTime = append(sieves, sieve), r.byTime || sieve.ByCommit
	}
	inWindow, err := listing.Reached(ctx)
	if err != nil {
		return r, err
	}
	if r.logs, err = listing.Reached(ctx, sieves...); err != nil {
		return r, err
	}
	r.narrowed = !slices.Equal(r.logs, inWindow)
	if !r.byTime && !listing.IsBoundedByTime() {
		return r, nil
	}
	if err = listing.Place(ctx); err == nil && slices.ContainsFunc(r.logs, func(log *decoder.Log) bool { return !log.StatesCommitTimes() }) {
		r.reason = "their server logs no commit times, and a statement in any of them can have any time; a bound that is FILE:POSITION or a GTID would spare some"
	}
	return r, err
}

// admitsFile tests the conditions that read nothing but the name of a file.
func (s *Scan) admitsFile(name string) bool {
	for _, condition := range s.request.Conditions {
		if len(condition.Fields) != 1 || !s.columns[condition.Fields[0]].isFile {
			continue
		}
		if holds, err := condition.Holds([]sqltype.Value{sqltype.TextValue(name)}); err == nil && !holds {
			return false
		}
	}
	return true
}

// read takes a snapshot in which some of the scan's fields are as all the logs would give them.
func (s *Scan) read(ctx context.Context, r reach, fields []scan.Field) error {
	want, counting := s.table.wants, ""
	for _, field := range fields {
		c := s.table.columns[field.Column]
		if want |= c.wants; c.needsEarlierLogs {
			counting = c.Name
		}
	}
	if want != 0 && s.table.catalog.options.Strict {
		want |= decoder.WantProof
	}
	snapshot, err := r.listing.Read(ctx, decoder.Need{Logs: r.logs, Reason: r.reason, Lacks: func(snapshot *decoder.Snapshot) *decoder.Shortfall {
		s.use(snapshot)
		return s.lacks(want, counting)
	}})
	if err == nil && snapshot != s.snapshot {
		s.use(snapshot)
	}
	return err
}

// use finds the chunks of a snapshot that the scan's conditions allow.
func (s *Scan) use(snapshot *decoder.Snapshot) {
	s.snapshot, s.chunks = snapshot, nil
	s.soleTable = s.findSoleTable()
	for _, c := range snapshot.Chunks() {
		if (s.table.kind.mayBeIn(c) || s.table.listsQuietTables) && !slices.ContainsFunc(s.implications, func(l implication) bool { return !l.allowsChunk(c) }) {
			s.chunks = append(s.chunks, c)
		}
	}
}

// lacks tells what more must be read for the scan's chunks. counting names a column that depends on all earlier DDL, if one is read.
func (s *Scan) lacks(want decoder.Want, counting string) (short *decoder.Shortfall) {
	cursor, checked := s.snapshot.NewCursor(decoder.Needs{}), map[*decoder.Stream]bool{}
	for i, c := range s.chunks {
		if !s.admitsFile(c.File.Name) {
			continue
		}
		if i == 0 || c.File != s.chunks[i-1].File {
			short = s.lacksFrom(c, counting)
		}
		if short = cmp.Or(short, s.lacksForeignKeys(c)); short != nil {
			return short
		}
		if want == 0 && !c.Uncounted {
			continue
		}
		// Where no ids are logged, only a table that has partitions is warned of that.
		want := want
		if want&decoder.WantPartitions != 0 && !c.Format.LogsPartitions() {
			want |= decoder.WantPartitioned
		}
		cursor.Reset(c)
		cursor.AnyStream(func() bool {
			stream := cursor.Stream
			if c.Uncounted {
				short = stream.Lacks(decoder.WantColumns)
			}
			if short == nil && !checked[stream] && s.table.shows(stream) && s.admits(&decoder.Notice{Table: stream.Name()}, "") {
				short = stream.Lacks(want)
			}
			checked[stream] = true
			return short != nil
		})
		if short != nil {
			return short
		}
	}
	return nil
}

// lacksFrom is for the scan's first chunk in a file.
func (s *Scan) lacksFrom(c *decoder.Chunk, counting string) (short *decoder.Shortfall) {
	if counting != "" {
		short = c.File.LacksEarlierLogs(counting)
	}
	if short == nil && s.table.listsQuietTables {
		return c.LacksPartitions()
	}
	return short
}

// lacksForeignKeys is for the warning of a cascade.
func (s *Scan) lacksForeignKeys(c *decoder.Chunk) *decoder.Shortfall {
	if c.MayCascade && s.isConcernedBy(&decoder.Notice{Kind: decoder.Cascade, Place: decoder.Place{File: c.File.Name}, Times: c.Times, Commits: c.Commits()}) {
		return c.File.LacksTables("changes in " + c.File.Name + " may have gone on, unlogged, through a foreign key")
	}
	return nil
}
