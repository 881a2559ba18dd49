package ddl

import "github.com/binlogsql/binlogsql/internal/token"

// Change is what one statement does to one table. CREATE TABLE is a change to a table
// that has nothing. All its parts apply at once.
type Change struct {
	Columns []ColumnEdit
	// ColumnsError is why the columns after this change cannot be known.
	ColumnsError error
	Adjustments  []Adjustment

	// AddKeys is in the statement's order, and has those that column definitions declare.
	AddKeys []Key
	// DropKeys holds names of indexes, PrimaryKey among them.
	DropKeys   []string
	RenameKeys []struct{ From, To string }

	AddForeignKeys  []ForeignKey
	DropForeignKeys []string
	Triggers        []Trigger

	// Default is the new default for text, and Convert what existing text becomes.
	Default, Convert Charset
	// AddsVersioning and DropsVersioning are MariaDB's SYSTEM VERSIONING.
	AddsVersioning, DropsVersioning bool
	// SwapsTablespace is DISCARD or IMPORT TABLESPACE, of the table or of partitions.
	SwapsTablespace bool
	// Engine is in lower case, and empty where it is unsaid.
	Engine string
	// Sequence tells that the table is one of MariaDB's sequences.
	Sequence bool
	// InPlace tells that the statement forbids copying the table, and Instant that it forbids touching an index.
	InPlace, Instant bool

	Partitions PartitionEdit
}

// ChangesColumns tells whether a column may differ after the change.
func (c *Change) ChangesColumns() bool {
	return len(c.Columns) > 0 || c.ColumnsError != nil || c.Convert != Charset{} || c.AddsVersioning || c.DropsVersioning
}

// Charset is a character set and a collation, either of which may be unsaid. The name
// "default" stands for the database's.
type Charset struct{ Name, Collation string }

// ColumnEdit adds, drops, renames or redefines a column.
type ColumnEdit struct {
	// Old is empty when a column is added, and New when one is dropped.
	Old, New string
	// Definition is nil when a column is dropped or only renamed.
	Definition *Column
	First      bool
	After      string
	// Conditional is MariaDB's IF EXISTS or IF NOT EXISTS.
	Conditional bool
}

// Moves tells whether the edit says where the column goes.
func (e *ColumnEdit) Moves() bool { return e.First || e.After != "" }

// Adjustment is an ALTER COLUMN clause. It does one of these things.
type Adjustment struct {
	Column                                  string
	SetsDefault, DropsDefault, Shows, Hides bool
	// Default is the one that it sets.
	Default string
}

// Column is a column's definition, without its name. It is shared, and never changed.
type Column struct {
	// Type is in lower case, with synonyms resolved.
	Type string
	// Length and Scale are -1 where unsaid.
	Length, Scale int
	Unsigned      bool
	Charset       Charset
	// BinaryCollation is the BINARY attribute of a text column.
	BinaryCollation bool
	// Labels are as written, or nil where they cannot be read. Literal marks those given in hex
	// or in bits, which are bytes in the column's character set.
	Labels  []string
	Literal []bool

	// Null and NotNull are both false where the definition says neither.
	Null, NotNull bool
	// HasDefault leaves out DEFAULT NULL.
	HasDefault          bool
	Generated, OnUpdate bool
	// Stored is for a generated column.
	Stored, AutoIncrement, Invisible bool
	// RowEnd is MariaDB's AS ROW END.
	RowEnd bool

	// source stands on the type, in a statement with this context.
	source  token.Scanner
	context *Context
}

// PrimaryKey is the primary key's name.
const PrimaryKey = "PRIMARY"

// Key is an index.
type Key struct {
	// Name is empty where the server chooses it.
	Name    string
	Columns []string
	// Prefixes has, for each of Columns, the n of col(n), or 0.
	Prefixes []int
	// Descending lists those of Columns that have DESC.
	Descending []string
	// Kind is FULLTEXT, SPATIAL or VECTOR, and empty for an ordinary index.
	Kind string
	// Expressions counts the functional key parts, each of which is a hidden column.
	Expressions int
	Unique      bool
	// Conditional is MariaDB's IF NOT EXISTS.
	Conditional bool
	// Hashed is USING HASH.
	Hashed bool
}

// ForeignKey is a reference to a parent table.
type ForeignKey struct {
	// Name is empty where the server chooses it.
	Name    string
	Columns []string
	// Parent has no schema where it is the child's.
	Parent        Name
	ParentColumns []string
	// OnDelete and OnUpdate are "CASCADE", "SET NULL", or empty where the child is left alone.
	OnDelete, OnUpdate string
}

// Trigger is a trigger on a table.
type Trigger struct {
	Name string
	// Timing is BEFORE or AFTER; Event is INSERT, UPDATE or DELETE.
	Timing, Event string
}
