package decoder

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// appendOmissions adds the notices for a chunk's statements and incidents that the window reaches.
func (s *Snapshot) appendOmissions(notices []Notice, c *Chunk) []Notice {
	series := c.File.Series
	for _, o := range c.Omissions {
		if !s.commits.Meets(o.Commits) || !s.starts[c.File.index].Meets(o.Starts) && !s.flipsWithin(c.File, o.Starts) {
			continue
		}
		if admitted, _ := s.gtids.reach(o.GTIDs, o.Anonymous); !admitted {
			continue
		}
		n := Notice{Kind: o.Kind, Place: Place{c.File.Name, o.Position}, Step: c.step, Partitions: o.Dropped, Count: o.Count, Times: o.Times, Commits: o.Commits, text: o.Type}
		if n.Table = series.Spelled(o.Table); n.Table.Table != "" {
			n.text += " on " + n.Table.Schema + "." + n.Table.Table
		} else if n.Table.Schema != "" {
			n.text += " " + n.Table.Schema
		}
		if o.Kind == RowsRemoved || o.Kind == RowsAtRisk {
			n.Only, n.HasOnly, n.doubt = row.Delete, true, o.Doubt
		}
		switch {
		case n.Table.Table == "":
			notices = append(notices, n)
		case o.Kind == StatementWrites:
			notices = series.appendWrite(notices, n, c.step, o)
		case !series.spared(c.step, o):
			notices = append(notices, n)
		}
	}
	return notices
}

// spared tells whether the definitions show that a statement removed no rows after all.
func (s *Series) spared(step int, o omission) bool {
	// DROP TABLE IF EXISTS and CREATE OR REPLACE are logged even where there was no table.
	if o.Type == ddl.DropTable || o.Type == ddl.CreateTable {
		return s.Timeline().Absent(step, o.Table)
	}
	return o.Kind == RowsAtRisk && s.Timeline().Spares(step, o.Table, o.Doubt)
}

// appendWrite adds the notice of a write in statement format, for each table that it can reach.
func (s *Series) appendWrite(notices []Notice, n Notice, step int, o omission) []Notice {
	reached := []schema.Name{n.Table}
	for i := 0; i < len(reached); i++ {
		if o.Spreads || s.names().views[folded(reached[i])] || len(s.Timeline().Triggers(step, reached[i])) > 0 {
			n.Table = schema.Name{}
			return append(notices, n)
		}
		for _, key := range s.Timeline().CascadesTo(step, reached[i]) {
			if !slices.Contains(reached, key.Child) {
				reached = append(reached, key.Child)
			}
		}
	}
	// Amazon RDS writes its heartbeat and its other records this way, whatever binlog_format is.
	n.Housekeeping = n.Table.Schema == "mysql" && strings.HasPrefix(n.Table.Table, "rds_")
	for _, n.Table = range reached {
		notices, n.Count = append(notices, n), 0
	}
	return notices
}

// appendEmptied adds a notice for each MEMORY table that had rows logged before a restart that began f.
func (s *Snapshot) appendEmptied(notices []Notice, f *File) []Notice {
	head := &f.summary.Head
	at := Micros(head.Timestamp)
	if !head.AtStartup || head.Relay || f.previous == nil || len(f.chunks) == 0 || !s.holdsLoose(f, event.FirstOffset, at) || !f.Series.declared().memory {
		return notices
	}
	seen := map[schema.Name]bool{}
	for earlier := f.previous; earlier != nil; earlier = earlier.previous {
		for _, logged := range earlier.summary.tables {
			name := schema.Name{Schema: logged.table.Schema, Table: logged.table.Name}
			if !seen[name] && f.Series.Timeline().Engine(f.chunks[0].step, name) == schema.Memory {
				n := Notice{Kind: Emptied, Table: name, Place: Place{f.Name, event.FirstOffset}, Count: 1, Times: Span{at, at}, Commits: Span{at, at}}
				notices = append(notices, n.only(row.Delete))
			}
			seen[name] = true
		}
		if earlier.summary.Head.AtStartup {
			break
		}
	}
	return notices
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
func (s *Series) Spelled(name TableName) TableName {
	logged := s.names().logged
	if !logged[name] && logged[folded(name)] {
		return folded(name)
	}
	return name
}
