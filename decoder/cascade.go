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
	var streams streams
	reached := map[*Stream][]schema.Cascade{}
	for _, c := range s.Chunks() {
		if !c.Format.MariaDB && c.Format.Number >= firstLoggingCascades {
			continue
		}
		streams.enter(c)
		for rest := c.Tallies; len(rest) > 0; {
			var key streamKey
			var tally Tally
			if key, tally, rest = nextTally(rest, c.Times.Min); key.kind() != row.Delete {
				continue
			}
			stream := streams.stored(key)
			cascades, known := reached[stream]
			if !known {
				cascades = stream.cascades()
				reached[stream] = cascades
			}
			for _, cascade := range cascades {
				notices = append(notices, Notice{
					Kind: Cascade, Table: cascade.Child, Place: Place{File: c.File.Name}, Times: tally.Times, Commits: c.Commits(),
					text: stream.Table.Schema + "." + stream.Table.Name, setsNull: cascade.OnDelete != "CASCADE",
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
	add := func(parent *schema.Resolved) {
		for _, c := range parent.CascadesTo() {
			known := func(other schema.Cascade) bool { return other.Child == c.Child && other.OnDelete == c.OnDelete }
			if c.OnDelete != "" && !slices.ContainsFunc(all, known) {
				all = append(all, c)
			}
		}
	}
	add(s.Definition())
	for i := 0; i < len(all); i++ {
		if child := all[i].Child; all[i].OnDelete == "CASCADE" {
			add(s.File.Series.Timeline().At(s.step, &row.Table{Schema: child.Schema, Name: child.Table}))
		}
	}
	return all
}
