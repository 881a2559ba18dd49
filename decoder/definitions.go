package decoder

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// definitions is a series' DDL, and the timeline that it gives.
type definitions struct {
	statements []schema.Statement
	// steps has, for each statement, the moment from which it holds.
	steps []Moment
	// The first of them may be of purged logs, from the one numbered firstPurged on.
	purged      []Lesson
	firstPurged int
	// earlierTables are the server's definitions at earlier listings.
	earlierTables []earlierTables
	declared      func() declared
	// timeline is built on first use: many queries need no names.
	timeline func() *schema.Timeline
	// unreadable is why the server's own definitions could not be used.
	unreadable error
}

// Moment is a point in the logs.
type Moment struct {
	Place
	// Time is in Unix microseconds.
	Time int64
}

// Timeline tells the definitions of the series' tables over time.
func (s *Series) Timeline() *Timeline { return s.timeline() }

// StepStart is when a step of the Timeline begins. Step 0 began before the logs.
func (s *Series) StepStart(step int) (Moment, bool) {
	if step < 1 || step > len(s.steps) {
		return Moment{}, false
	}
	return s.steps[step-1], true
}

// Advice is what to add to a warning about unknown names, or "".
func (s *Series) Advice() string {
	if s.Timeline(); s.unreadable != nil {
		return s.unreadable.Error()
	}
	return s.listed.Advice
}

// readStatement copies the current query event, in UTF-8.
func (w *walker) readStatement() schema.Statement {
	s, format := &w.statement, &w.file.Format
	statement := schema.Statement{
		Schema: string(charset.AppendUTF8(nil, 0, s.Schema)), Settings: s.Session.Settings(), ErrorCode: s.ErrorCode,
		ServerVersion: format.Number, MariaDB: format.MariaDB, UsesTemporary: s.UsesTemporary,
	}
	// A server rewrites CREATE TABLE ... SELECT, which has a transaction unless it is 5.7's, and a copy of a temporary table.
	statement.SetText(s.Text, w.Begun || s.UsesTemporary || !format.MariaDB && !statement.HasSchemas)
	return statement
}

func (d *definitions) addStatement(statement schema.Statement, from Moment) {
	d.statements, d.steps = append(d.statements, statement), append(d.steps, from)
}

// keepTimeline takes over a recent history's timeline if that has the same DDL and the same streams, and
// otherwise prepares a new one.
func (s *Series) keepTimeline(recent []*history) {
	for _, h := range recent {
		for _, old := range h.series {
			if s.listed.sameDefinitionSource(old.listed) && slices.EqualFunc(s.files, old.files, (*File).sameUses) &&
				slices.Equal(s.statements, old.statements) && slices.Equal(s.steps, old.steps) && slices.Equal(s.earlierTables, old.earlierTables) {
				s.definitions = old.definitions
				return
			}
		}
	}
	s.timeline, s.declared = sync.OnceValue(s.buildTimeline), sync.OnceValue(s.findDeclared)
}

func (f *File) sameUses(other *File) bool {
	a, b := f.summary, other.summary
	return f.log.known == other.log.known && slices.Equal(a.Uses, b.Uses) && slices.Equal(a.tables, b.tables)
}

func (s *Series) buildTimeline() *schema.Timeline {
	input := schema.Input{Statements: s.statements, Before: s.history.logs.before, After: s.history.logs.after, Base: s.history.logs.baseDump(), Locate: s.locateDump}
	input.MariaDB = s.files[len(s.files)-1].summary.Head.MariaDB
	if input.After == nil && s.listed.Definitions != "" {
		var err error
		if input.After, err = schema.ReadDump(strings.NewReader(s.listed.Definitions)); err != nil {
			s.unreadable = fmt.Errorf("the server's definitions could not be read: %w", err)
		}
		// Another query may have read the last log further than it was listed.
		if input.AfterIsCurrent = err == nil; err == nil {
			input.After.File, input.After.Position = s.listed.end()
		}
	}
	for _, earlier := range s.earlierTables {
		if dump, err := schema.ReadDump(strings.NewReader(earlier.text)); err == nil {
			input.Earlier = append(input.Earlier, schema.PlacedDump{Step: earlier.step, Dump: dump})
		}
	}
	type useKey struct {
		step      int
		table     *loggedTable
		partition int32
	}
	seen := map[useKey]bool{}
	for _, f := range s.files {
		for _, u := range f.summary.Uses {
			c, table := &f.chunks[u.Chunk], f.summary.tables[u.Key.table()]
			add := func(partition int32, before bool) {
				if key := (useKey{c.step, table, partition}); !seen[key] {
					seen[key] = true
					input.Uses = append(input.Uses, schema.Use{
						Step: c.step, Table: table.table, Partition: partition,
						FirstRow: func() (*row.Image, error) { return s.history.firstRow(c, u.Key, before) },
					})
				}
			}
			add(u.Key.partition(), u.Key.kind() == row.Delete)
			if source := u.Key.source(); source >= 0 {
				add(source, true)
			}
		}
	}
	return schema.Build(input)
}

func (s *Series) locateDump(d *schema.Dump) (step int, found bool) {
	if d == s.history.logs.baseDump() && d.GTIDs != "" {
		return s.locateGTIDs(d.GTIDs)
	}
	if d.File == "" {
		return 0, false
	}
	return s.locate(d.File, d.Position)
}

// locate finds the step at a position that a dump names.
func (s *Series) locate(file string, position int64) (step int, found bool) {
	if step, found = s.locatePurged(file, position); found {
		return step, true
	}
	for _, h := range s.holes {
		if slices.ContainsFunc(s.history.inventory.all[h.first.index:h.last.index+1], func(log *Log) bool { return log.baseName() == file }) {
			return h.step, true
		}
	}
	for _, f := range s.files {
		if f.baseName() == file && position <= f.summary.End {
			return f.stepAt(position), len(f.chunks) > 0
		}
	}
	return 0, false
}

// stepAt is the step that holds at a position.
func (f *File) stepAt(position int64) (step int) {
	for _, c := range f.chunks {
		if step = c.step; position < c.End {
			break
		}
		if c.Definition != nil {
			step++
		}
	}
	return max(step, f.firstStep)
}

// firstRow reads an image of a stream's first row in a chunk.
func (h *history) firstRow(c *Chunk, key streamKey, before bool) (*row.Image, error) {
	cursor := h.everything().NewCursor(Needs{})
	defer cursor.Close()
	cursor.Reset(c)
	for wanted := cursor.streams.stored(key); cursor.NextRows(); {
		if cursor.Stream != wanted {
			continue
		}
		var change row.Change
		if change.Reset(&cursor.walker.rows, wanted.Table); !change.Next() {
			return nil, errors.Join(errNoRow, change.Err())
		}
		if before {
			return change.Before.Clone(), nil
		}
		return change.After.Clone(), nil
	}
	return nil, errors.Join(errNoRow, cursor.Err())
}

var errNoRow = errors.New("the first row cannot be read")
