package decoder

import (
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/event"
)

// recollection is the DDL of the logs of one series that have been read. It outlives them, so a purge costs no
// name: the DDL of the purged logs that lead up to the oldest one goes before that log's own.
type recollection struct {
	mu sync.Mutex
	// logs are by number.
	logs map[int]rememberedLog
	// tables are the server's definitions at the first listing, and at the latest two that differ, in order.
	tables []Lesson
}

type rememberedLog struct {
	lessons []Lesson
	// head is zero for a log that only a checkpoint has told of.
	head event.Head
	// size is how far it has been read. fingerprint and listing are those of the summary that went so far.
	size, listing int64
	fingerprint   uint64
	// isWhole tells that nothing lies between there and the next log.
	isWhole bool
	// executed has the GTIDs up to there. A next log that starts with the same shows it to be whole too.
	executed event.GTIDSet
	// followsOthers: it is not the first log that there was.
	followsOthers bool
}

// inherit takes over the recollection of the same series in an earlier listing, unless the logs have been reset since.
func (s *listedSeries) inherit(earlier []*listedSeries) {
	s.remembered = &recollection{logs: map[int]rememberedLog{}}
	first, last := s.logs[0], s.logs[len(s.logs)-1]
	for _, other := range earlier {
		isSame := other.Name == s.Name || slices.ContainsFunc(other.logs, func(log *Log) bool { return log.known == first.known })
		if isSame && other.logs[len(other.logs)-1].Number <= last.Number+1 {
			s.remembered = other.remembered
		}
	}
}

// end is where the series' last log ended when it was listed.
func (s *listedSeries) end() (file string, position int64) {
	last := s.logs[len(s.logs)-1]
	return last.baseName(), last.Bytes.Info().StoredSize
}

// check forgets everything if some files show that it was of other logs.
func (r *recollection) check(files []*File) {
	r.mu.Lock()
	isWrong := slices.ContainsFunc(files, func(f *File) bool {
		known, s := r.logs[f.Number], f.summary
		isRewritten := known.listing <= s.listing && (s.Whole < known.size || s.Whole == known.size && s.Fingerprint != known.fingerprint)
		return known.size > 0 && (isRewritten || known.head.Timestamp != s.Head.Timestamp || known.head.ServerID != s.Head.ServerID)
	})
	r.mu.Unlock()
	if isWrong {
		r.forget()
	}
}

func (r *recollection) forget() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.logs, r.tables = map[int]rememberedLog{}, nil
}

// learn takes in the files of a series that has been folded.
func (r *recollection) learn(s *Series) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range s.files {
		known, status := r.logs[f.Number], f.Status()
		isWhole := status == Closed || status == Unclosed
		if f.Number == 0 || f.summary.Head.Partial || known.size > f.summary.Whole || known.size == f.summary.Whole && (known.isWhole || !isWhole) {
			continue
		}
		known = rememberedLog{
			head: f.summary.Head, size: f.summary.Whole, listing: f.summary.listing, fingerprint: f.summary.Fingerprint,
			lessons: make([]Lesson, 0, f.summary.Definitions), isWhole: isWhole, followsOthers: f.log.previous != nil || known.followsOthers,
		}
		if !isWhole && f.summary.damage == nil {
			known.executed = f.executedUpTo(f.summary.Whole)
		}
		for _, c := range f.summary.Chunks {
			if c.Definition != nil {
				known.lessons = append(known.lessons, Lesson{f.Number, Moment{Place{f.Name, c.End}, c.DefinedAt}, c.DefinedBy, c.Definition, ""})
			}
		}
		r.logs[f.Number] = known
	}
	if last := s.files[len(s.files)-1]; last.log.next == nil && s.listed.Definitions != "" {
		_, end := s.listed.end()
		r.addTables(Lesson{log: last.Number, from: Moment{Place: Place{last.Name, end}}, tables: s.listed.Definitions})
	}
}

func (r *recollection) addTables(seen Lesson) {
	const mostKept = 3
	n := len(r.tables)
	if n > 0 && (r.tables[n-1].tables == seen.tables || r.tables[n-1].compare(seen.log, seen.from.Position) > 0) {
		return
	}
	if r.tables = append(slices.Clip(r.tables), seen); n == mostKept {
		r.tables = slices.Delete(r.tables, 1, 2)
	}
}

// runBefore gives the DDL of the logs that lead up to a file with nothing missing, and the number of the first of them.
func (r *recollection) runBefore(f *File) (lessons []Lesson, first int) {
	first = f.Number
	previous, known := r.logs[first-1]
	isProved := previous.executed != nil && slices.Equal(previous.executed, executed(f.summary.PreviousGTIDs))
	isOwn := previous.head.Timestamp == 0 || previous.head.ServerID == f.summary.Head.ServerID
	if !known || f.summary.Head.Partial || !isOwn || !previous.isWhole && !isProved {
		return nil, first
	}
	previous.isWhole = true
	for r.logs[first-1] = previous; r.logs[first-1].isWhole; {
		first--
	}
	for number := first; number < f.Number; number++ {
		lessons = append(lessons, r.logs[number].lessons...)
	}
	return lessons, first
}

// upTo is what a checkpoint keeps at a place: the DDL that leads up to it, and the server's latest definitions among that.
func (r *recollection) upTo(f *File, position int64) *Learned {
	r.mu.Lock()
	defer r.mu.Unlock()
	own, known := r.logs[f.Number]
	if !known {
		return nil
	}
	l := new(Learned)
	l.Lessons, l.FirstLog = r.runBefore(f)
	l.FollowsOthers = r.logs[l.FirstLog].followsOthers
	for _, lesson := range own.lessons {
		if lesson.from.Position <= position {
			l.Lessons = append(l.Lessons, lesson)
		}
	}
	for _, seen := range slices.Backward(r.tables) {
		if seen.log >= l.FirstLog && seen.compare(f.Number, position) <= 0 {
			after := slices.IndexFunc(l.Lessons, func(lesson Lesson) bool { return lesson.compare(seen.log, seen.from.Position) > 0 })
			if after < 0 {
				after = len(l.Lessons)
			}
			l.Lessons = slices.Insert(l.Lessons, after, seen)
			break
		}
	}
	return l
}

// restore takes in what a mark has kept, and tells whether any of it was new.
func (r *recollection) restore(m *Mark) (isNew bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	learned := m.Learned
	if learned == nil {
		return false
	}
	byLog := map[int][]Lesson{}
	var tables []Lesson
	for _, lesson := range learned.Lessons {
		if lesson.statement == nil {
			tables = append(tables, lesson)
		} else {
			byLog[lesson.log] = append(byLog[lesson.log], lesson)
		}
	}
	for number := learned.FirstLog; number <= m.Number; number++ {
		if _, known := r.logs[number]; known {
			continue
		}
		log := rememberedLog{lessons: byLog[number], isWhole: number < m.Number || m.Closed, followsOthers: learned.FollowsOthers}
		if !log.isWhole {
			log.executed = event.GTIDSet(m.GTIDs)
		}
		r.logs[number], isNew = log, true
	}
	if len(tables) > 0 && (len(r.tables) == 0 || r.tables[0].compare(tables[0].log, tables[0].from.Position) > 0) {
		r.tables, isNew = append(tables, r.tables[max(0, len(r.tables)-2):]...), true
	}
	return isNew
}

// firstUnfinished is the index of the series' first log that was read before it was complete, or -1.
func (s *listedSeries) firstUnfinished() int {
	s.remembered.mu.Lock()
	defer s.remembered.mu.Unlock()
	return slices.IndexFunc(s.logs, func(log *Log) bool {
		known, read := s.remembered.logs[log.Number]
		return read && !known.isWhole && (known.head.InUse || log.next == nil)
	})
}
