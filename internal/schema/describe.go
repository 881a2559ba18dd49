package schema

import (
	"unsafe"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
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
	// CallsFunction tells that the write may also change any other table, through a stored function.
	CallsFunction bool
	// RemovesRows tells that rows left Tables without being logged.
	RemovesRows bool
	// Doubt is why that is only possible.
	Doubt Doubt
	// Dropped are the partitions of a DROP PARTITION.
	Dropped []string
	// ReplacesRows tells that others came in their place, as in EXCHANGE PARTITION.
	ReplacesRows bool
}

// Doubt is a kind of statement that removes rows only sometimes.
type Doubt uint8

const (
	// Certain is all others.
	Certain Doubt = iota
	// Failed is a statement that was logged with an error, having done part of its work.
	Failed
	// Skips is ALTER IGNORE, which drops the rows that break a constraint.
	Skips
	// Repairs is REPAIR, which drops the rows that it cannot read.
	Repairs
	// Relists is REORGANIZE of LIST partitions, which drops the rows whose value it leaves out.
	Relists
)

// Defines tells, from the first words of a statement, whether Build needs it.
// It does not allocate.
func Defines(text []byte) bool {
	return ddl.Defines(unsafe.String(unsafe.SliceData(text), len(text))) // The string is not kept.
}

// Read is all that a statement does, with its columns' definitions.
func (t *Timeline) Read(statement *Statement) ddl.Statement {
	return t.parser.Read(statement.Text, statement.Context())
}

// Describe tells what a statement does.
func Describe(statement Statement) Effect {
	s := ddl.Outline(statement.Text, statement.Context())
	edit := &s.Change.Partitions
	effect := Effect{Type: s.Type, Tables: s.Tables, Partitions: edit.Names, CallsFunction: s.CallsFunction}
	effect.Writes = s.Writes && !s.Temporary || s.CallsFunction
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
		effect.RemovesRows = edit.RemovesRows() || s.Change.SwapsTablespace || s.Change.DropsVersioning || s.Change.Engine == Blackhole
		if edit.Action == ddl.Drop {
			effect.Dropped = edit.Names
		}
		effect.ReplacesRows = edit.RemovesRows() && len(s.Tables) > 1 || s.Change.SwapsTablespace
	}
	switch {
	case effect.RemovesRows && statement.ErrorCode != 0:
		effect.Doubt = Failed
	case effect.RemovesRows:
	case s.SkipsRows:
		effect.Doubt = Skips
	case s.Repairs:
		effect.Doubt = Repairs
	case edit.Action == ddl.Reorganize && edit.Listed:
		effect.Doubt = Relists
	}
	effect.RemovesRows = effect.RemovesRows || effect.Doubt != Certain
	return effect
}
