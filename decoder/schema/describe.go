package schema

import (
	"unsafe"

	"github.com/binlogsql/binlogsql/decoder/schema/ddl"
)

// Name is a table's name.
type Name = ddl.Name

// Effect is what a statement does.
type Effect struct {
	// Type is such as "CREATE TABLE", "INSERT" or "GRANT".
	Type string
	// Tables are those that it may change, the main one first. A Name with no Table is a
	// whole database. A write with no Tables, such as a call of a function, may change any.
	Tables []Name
	// Partitions are those that it names: existing ones, then the ones that it defines.
	Partitions []string
	// Defines tells that it may change definitions.
	Defines bool
	// Writes tells that it is a write in statement format, whose rows are not logged.
	Writes bool
	// RemovesRows tells that rows left Tables without being logged.
	RemovesRows bool
	// Dropped are the partitions of a DROP PARTITION.
	Dropped []string
	// ReplacesRows tells that others came in their place, as in EXCHANGE PARTITION.
	ReplacesRows bool
}

// Defines tells, from the first words of a statement, whether Build needs it.
// It does not allocate.
func Defines(text []byte) bool {
	return ddl.Defines(unsafe.String(unsafe.SliceData(text), len(text))) // The string is not kept.
}

// Read is all that a statement does, with its columns' definitions.
func (t *Timeline) Read(statement *Statement) ddl.Statement {
	return t.parser.Read(statement.Text, statement.context())
}

// Describe tells what a statement does. Of a write it reads only the start.
func Describe(statement Statement) Effect {
	s := ddl.Outline(statement.Text, statement.context())
	edit := &s.Change.Partitions
	effect := Effect{Type: s.Type, Tables: s.Tables, Partitions: edit.Names, Writes: s.Writes && !s.Temporary}
	effect.Defines = (!s.Writes || s.Type == ddl.CreateTable) && ddl.Defines(statement.Text)
	if len(edit.Partitions) > 0 {
		named := make(map[string]bool, len(edit.Names))
		for _, name := range edit.Names {
			named[name] = true
		}
		for _, p := range edit.Partitions {
			if !named[p.Name] {
				effect.Partitions = append(effect.Partitions, p.Name)
			}
		}
	}
	switch s.Type {
	case ddl.TruncateTable, ddl.DropDatabase, ddl.DropTable:
		effect.RemovesRows = !s.Temporary
	case ddl.CreateTable, ddl.CreateDatabase:
		effect.RemovesRows = s.Replaces && !s.Temporary
	case ddl.AlterTable:
		effect.RemovesRows = edit.RemovesRows() || s.Change.SwapsTablespace
		if edit.Action == ddl.Drop {
			effect.Dropped = edit.Names
		}
		effect.ReplacesRows = effect.RemovesRows && len(s.Tables) > 1 || s.Change.SwapsTablespace
	}
	return effect
}
