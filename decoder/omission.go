package decoder

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/schema"
)

// appendOmissions adds the notices for a chunk's statements and incidents that the window reaches.
func (s *Snapshot) appendOmissions(notices []Notice, c *Chunk) []Notice {
	series := c.File.Series
	for _, o := range c.Omissions {
		if !s.commits.Meets(o.Commits) || !s.starts[c.File.index].Meets(o.Starts) && !slices.ContainsFunc(s.flipped[c.File], o.Starts.Holds) {
			continue
		}
		n := Notice{Kind: o.Kind, Place: Place{c.File.Name, o.Position}, Partitions: o.Dropped, Count: o.Count, Times: o.Times, Commits: o.Commits, text: o.Type}
		if n.Table = series.Spelled(o.Table); n.Table.Table != "" {
			n.text += " on " + n.Table.Schema + "." + n.Table.Table
		} else if n.Table.Schema != "" {
			n.text += " " + n.Table.Schema
		}
		switch {
		case n.Table.Table == "":
		// DROP TABLE IF EXISTS and CREATE OR REPLACE are logged even where there was no table.
		case o.Kind == RowsRemoved && (o.Type == "DROP TABLE" || o.Type == "CREATE TABLE") && series.Timeline().Absent(c.step, o.Table):
			continue
		case o.Kind == StatementWrites && series.passesOn(c.step, o.Table):
			n.Table = schema.Name{}
		}
		notices = append(notices, n)
	}
	return notices
}

// passesOn tells whether a write to a name is known to reach other tables.
func (s *Series) passesOn(step int, name schema.Name) bool {
	return s.names().views[folded(name)] || len(s.Timeline().Triggers(step, name)) > 0 || len(s.Timeline().CascadesTo(step, name)) > 0
}

// names are those that a series' logs hold.
type names struct {
	// logged has the names in table maps, and those of their databases.
	logged map[schema.Name]bool
	// views are folded.
	views map[schema.Name]bool
}

func folded(n schema.Name) schema.Name {
	return schema.Name{Schema: strings.ToLower(n.Schema), Table: strings.ToLower(n.Table)}
}

func (s *Series) findNames() *names {
	n := &names{map[schema.Name]bool{}, map[schema.Name]bool{}}
	for _, f := range s.files {
		for _, logged := range f.summary.tables {
			table, database := schema.Name{Schema: logged.table.Schema, Table: logged.table.Name}, schema.Name{Schema: logged.table.Schema}
			n.logged[table], n.logged[database] = true, true
		}
		for _, c := range f.chunks {
			for _, view := range c.Views {
				n.views[folded(view)] = true
			}
		}
	}
	return n
}

// Spelled returns a name from a statement as table maps spell it. With
// lower_case_table_names, the maps are in lower case and statements need not be.
func (s *Series) Spelled(name schema.Name) schema.Name {
	logged := s.names().logged
	if !logged[name] && logged[folded(name)] {
		return folded(name)
	}
	return name
}
