package decoder

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema"
)

// How a series takes in what is remembered of its purged logs.

// foldPurged begins the series' DDL with that of the purged logs, if its oldest log was read.
func (s *Series) foldPurged() {
	f, r := s.files[0], s.listed.remembered
	if s.firstPurged = f.Number; f.log.previous != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	s.purged, s.firstPurged = r.runBefore(f)
	if s.firstPurged < f.Number && r.logs[s.firstPurged].followsOthers {
		s.purged = slices.Insert(s.purged, 0, Lesson{log: s.firstPurged, from: Moment{Place: Place{f.Name, 0}}, statement: &schema.Statement{Gap: true}})
	}
	for _, lesson := range s.purged {
		s.addStatement(*lesson.statement, lesson.from)
	}
	// What does not lead up to the oldest log never will again.
	maps.DeleteFunc(r.logs, func(number int, _ rememberedLog) bool { return number < s.firstPurged })
	r.tables = slices.DeleteFunc(slices.Clone(r.tables), func(seen Lesson) bool { return seen.log < s.firstPurged })
}

// locatePurged is locate for a place in the purged logs whose DDL is known.
func (s *Series) locatePurged(file string, position int64) (step int, found bool) {
	number, _ := strconv.Atoi(strings.TrimPrefix(file, stem(s.files[0].Name)))
	return s.stepInPurged(number, position)
}

func (s *Series) stepInPurged(log int, position int64) (step int, found bool) {
	if log < s.firstPurged || log >= s.files[0].Number {
		return 0, false
	}
	for step < len(s.purged) && s.purged[step].compare(log, position) <= 0 {
		step++
	}
	return step, true
}

// earlierTables is a server's definitions at an earlier listing, as dump text.
type earlierTables struct {
	step int
	text string
}

// placeServerTables finds the steps of the server's earlier definitions. They keep the names of a table
// whose CREATE TABLE is in no log, once it has been dropped or changed.
func (s *Series) placeServerTables() {
	r := s.listed.remembered
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, seen := range r.tables {
		step, found := s.stepInPurged(seen.log, seen.from.Position)
		if i := slices.IndexFunc(s.files, func(f *File) bool { return f.Number == seen.log }); i >= 0 {
			step, found = s.locate(s.files[i].baseName(), seen.from.Position)
		}
		if found && (seen.tables != s.listed.Definitions || step < len(s.statements)) {
			s.earlierTables = append(s.earlierTables, earlierTables{step, seen.tables})
		}
	}
}
