package schema

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

func lower(name Name) Name {
	return Name{Schema: strings.ToLower(name.Schema), Table: strings.ToLower(name.Table)}
}

// key is the same for all spellings of one table.
func (t *Timeline) key(name Name) Name {
	if t.foldsCase {
		return lower(name)
	}
	return name
}

// showsCase tells whether the server minds the case of table names. One that does not
// writes them in lower case in its table maps, and cannot hold two that differ only in case.
func (t *Timeline) showsCase(outlines []ddl.Statement) bool {
	for _, d := range []*Dump{t.input.Before, t.input.After} {
		spelt := map[Name]bool{}
		for name := range tablesOf(d) {
			if spelt[lower(name)] {
				return true
			}
			spelt[lower(name)] = true
		}
	}
	seen := map[Name]sighting{}
	for _, use := range slices.Backward(t.input.Uses) {
		name := nameOf(use)
		if name != lower(name) {
			return true
		}
		seen[name] = sighting{name, use.Step}
	}
	return createsNamesake(outlines, seen)
}

// sighting is a step at which a table existed under a spelling.
type sighting struct {
	name Name
	step int
}

// createsNamesake tells whether a table is created while one of another spelling exists.
func createsNamesake(outlines []ddl.Statement, seen map[Name]sighting) bool {
	emptied := map[string]int{}
	for step, s := range outlines {
		for n, name := range s.Tables {
			key := lower(name)
			earlier, ok := seen[key]
			makes := s.Type == ddl.CreateTable && !s.Conditional && !s.Replaces && !s.Temporary
			switch {
			case makes && ok && emptied[key.Schema] <= earlier.step && earlier.step <= step && earlier.name != name:
				return true
			case makes:
				seen[key] = sighting{name, step + 1}
			case s.Type == ddl.DropTable, s.Type == ddl.RenameTable, len(s.Renames) > 0 && n == 0:
				delete(seen, key)
			case s.Type == ddl.DropDatabase:
				emptied[key.Schema] = step + 1
			}
		}
	}
	return false
}
