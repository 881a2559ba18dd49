package decoder

import (
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/internal/schema"
)

// Shortfall says which logs that are not in a snapshot may have something that it lacks.
type Shortfall struct {
	// candidates are the nearest first, and never empty.
	candidates []*Log
	// needsAll: it takes all of them. Otherwise they are searched, and one may be enough.
	needsAll bool
	// reason is as in Need.
	reason string
}

func newShortfall(candidates []*Log, needsAll bool, reason string) *Shortfall {
	if len(candidates) == 0 {
		return nil
	}
	return &Shortfall{candidates, needsAll, reason}
}

// HasAllLogs tells whether every log of the listing is in the snapshot.
func (h *history) HasAllLogs() bool { return len(h.files) == len(h.inventory.all) }

// stretch is files of one series with no unread log between them. DDL is followed only within a stretch.
type stretch struct {
	// earlier and later are the series' logs on each side of it, the nearest first. Those in other stretches are among them.
	earlier, later []*Log
	// toDump are those of them up to the nearest at which a dump stands. hasDump tells that one stands in the stretch.
	toDump  []*Log
	hasDump bool
}

func (s *Series) newStretch(first, last *Log) *stretch {
	logs := s.listed.logs
	offset := logs[0].index
	st := &stretch{earlier: slices.Clone(logs[:first.index-offset]), later: logs[last.index-offset+1:]}
	slices.Reverse(st.earlier)
	for _, at := range s.dumpLogs() {
		var way []*Log
		switch {
		case at.index < first.index:
			way = st.earlier[:first.index-at.index]
		case at.index > last.index:
			way = st.later[:at.index-last.index]
		default:
			st.hasDump = true
		}
		if way != nil && (st.toDump == nil || storedSize(way) < storedSize(st.toDump)) {
			st.toDump = way
		}
	}
	return st
}

// dumpLogs lists the logs at which the dumps stand: those that they name, or else the first and the last.
func (s *Series) dumpLogs() (at []*Log) {
	logs, owner := s.listed.logs, s.history.inventory.owner
	add := func(dump *schema.Dump, usual *Log) {
		if named := slices.IndexFunc(logs, func(log *Log) bool { return log.baseName() == dump.File }); named >= 0 {
			usual = logs[named]
		}
		at = append(at, usual)
	}
	if owner.before != nil {
		add(owner.before, logs[0])
	}
	if base := owner.base; base != nil && slices.ContainsFunc(logs, func(log *Log) bool { return log.baseName() == base.File }) {
		add(base.Dump, nil)
	}
	if last := logs[len(logs)-1]; owner.after != nil {
		add(owner.after, last)
	} else if s.listed.Definitions != "" {
		at = append(at, last)
	}
	return at
}

// dumpIsNearer tells whether a dump is reached sooner than the start of the logs.
func (st *stretch) dumpIsNearer() bool {
	return st.toDump != nil && (len(st.earlier) == 0 || storedSize(st.toDump) <= storedSize(st.earlier))
}

// search looks for DDL: towards a dump, or else backwards, and in the end forwards.
func (st *stretch) search(reason string) *Shortfall {
	switch {
	case st.dumpIsNearer():
		return newShortfall(st.toDump, true, reason)
	case len(st.earlier) > 0:
		return newShortfall(st.earlier, false, reason)
	}
	return newShortfall(st.later, false, reason)
}

// Lacks tells what must be read for the parts of the stream's definition that are wanted to be those that all the logs would give.
func (s *Stream) Lacks(want Want) *Shortfall {
	st := s.File.stretch()
	if want&WantEpoch != 0 && s.Partition >= 0 && len(st.earlier) > 0 {
		return s.File.LacksEarlierLogs("partition_epoch")
	}
	if len(st.earlier)+len(st.later) == 0 || want&^WantEpoch == 0 || s.Definition().Gives(want, s.Partition, s.Source) {
		return nil
	}
	if st.dumpIsNearer() {
		return st.search(fmt.Sprintf("the definition of %s must be taken from the dump, or the server, through the DDL in them; a dump made nearer to %s would spare that", s.Name(), s.File.Name))
	}
	return st.search(fmt.Sprintf("no nearer log defines %s; --schema with a dump of it (mysqldump --no-data --source-data=2) would spare that", s.Name()))
}

// LacksEarlierLogs is for a column whose value depends on all the DDL before the file.
func (f *File) LacksEarlierLogs(column string) *Shortfall {
	return newShortfall(f.stretch().earlier, true, column+" depends on all earlier DDL; a query without that column would spare them")
}

// LacksTables tells what must be read to know of all the tables that there are at the file, whether or not
// they have changes: the logs as far as a dump, or else back to their start. why says what that is needed for.
func (f *File) LacksTables(why string) *Shortfall {
	st := f.stretch()
	// Nothing carries over a missing log, so there the dump may not do.
	logs := f.log.series.logs
	if noneMissing := logs[len(logs)-1].Number-logs[0].Number == len(logs)-1; st.hasDump && noneMissing {
		return nil
	}
	// A dump may well have tables that are older than the first log.
	if !st.hasDump && st.toDump != nil {
		return newShortfall(st.toDump, true, why+", and the DDL in them lies between "+f.Name+" and the dump or the server's definitions")
	}
	return newShortfall(st.earlier, true, why+", which any earlier log may define; --schema with a dump (mysqldump --no-data --source-data=2) would spare that")
}

// LacksOtherLogs is for a search of the logs around the snapshot's, the earlier ones first.
func (s *Snapshot) LacksOtherLogs(reason string) *Shortfall {
	unread := slices.DeleteFunc(slices.Clone(s.inventory.all), func(log *Log) bool { return s.fileAt(log.index) != nil })
	earlier := len(unread)
	if n := len(s.files); n > 0 {
		earlier, _ = slices.BinarySearchFunc(unread, s.files[n-1].log.index, func(log *Log, index int) int { return log.index - index })
	}
	slices.Reverse(unread[:earlier])
	return newShortfall(unread, false, reason)
}

// LacksLogsBefore is for a search back from one of the snapshot's logs.
func (s *Snapshot) LacksLogsBefore(log *Log, reason string) *Shortfall {
	return newShortfall(s.fileAt(log.index).stretch().earlier, false, reason)
}
