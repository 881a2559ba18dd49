package decoder

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/schema"
)

// firstLoggingCascades is the MySQL that logs the rows which foreign keys change.
const firstLoggingCascades = 90600

// appendCascades adds a notice for each run of deletes that a known foreign key
// may have passed on to another table.
func (s *Snapshot) appendCascades(notices []Notice) []Notice {
	if !slices.ContainsFunc(s.series, (*Series).mayHaveForeignKeys) {
		return notices
	}
	cursor := s.NewCursor(Needs{Counts: true})
	defer cursor.Close()
	reached := map[*Stream][]schema.Cascade{}
	cascades := func() []schema.Cascade {
		stream := cursor.Stream
		if _, known := reached[stream]; !known && stream.Kind == row.Delete {
			reached[stream] = stream.cascades()
		}
		return reached[stream]
	}
	for _, c := range s.Chunks() {
		cursor.Reset(c)
		if !c.Format.MariaDB && c.Format.Number >= firstLoggingCascades || !cursor.AnyStream(func() bool { return len(cascades()) > 0 }) {
			continue
		}
		// A fault in the chunk is for the query that reads it to report.
		for cursor.NextTally() {
			for _, cascade := range cascades() {
				notices = append(notices, Notice{
					Kind: Cascade, Table: cascade.Child, Place: Place{File: c.File.Name}, Times: cursor.Tally().Times, Commits: c.Commits(),
					text: cursor.Stream.Name().String(), setsNull: cascade.OnDelete != "CASCADE",
				})
			}
		}
	}
	return notices
}

// mayHaveForeignKeys spares replaying the DDL where no foreign key can be known.
func (s *Series) mayHaveForeignKeys() bool {
	logs := s.history.logs
	return logs.before != nil || logs.after != nil || strings.Contains(s.listed.Definitions, "REFERENCES") ||
		slices.ContainsFunc(s.statements, func(statement schema.Statement) bool {
			return strings.Contains(strings.ToUpper(statement.Text), "REFERENCES")
		})
}

// cascades lists the foreign keys that a delete in the stream can set off, directly or not.
func (s *Stream) cascades() (all []schema.Cascade) {
	add := func(parent schema.Name) {
		for _, c := range s.File.Series.Timeline().CascadesTo(s.step, parent) {
			known := func(other schema.Cascade) bool { return other.Child == c.Child && other.OnDelete == c.OnDelete }
			if c.OnDelete != "" && !slices.ContainsFunc(all, known) {
				all = append(all, c)
			}
		}
	}
	add(s.Name())
	for i := 0; i < len(all); i++ {
		if all[i].OnDelete == "CASCADE" {
			add(all[i].Child)
		}
	}
	return all
}
