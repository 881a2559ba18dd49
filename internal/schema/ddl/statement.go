// Package ddl reads what a logged or dumped statement does to tables.
//
// A statement's frame (its verb, its tables, its list of clauses) is read from tokens, so
// that a statement with a clause that nothing understands still names the table it spoils.
// Column definitions and expressions go to Vitess's parser, one at a time.
package ddl

import (
	"strings"
	"sync"

	"github.com/binlogsql/binlogsql/internal/token"
)

// Name is a table's name.
type Name struct{ Schema, Table string }

func (n Name) String() string { return n.Schema + "." + n.Table }

// Rename gives a table another name.
type Rename struct{ From, To Name }

// Context is the session that ran a statement.
type Context struct {
	token.Dialect
	// Schema is the default database.
	Schema      string
	RealAsFloat bool
	// Oracle and MaxDB are the SQL modes that give type names other meanings.
	Oracle, MaxDB bool
	// Version is the server's, as 80402, or 0 for a dump.
	Version int
}

// Types of statement that change definitions.
const (
	CreateTable    = "CREATE TABLE"
	AlterTable     = "ALTER TABLE"
	DropTable      = "DROP TABLE"
	RenameTable    = "RENAME TABLE"
	CreateIndex    = "CREATE INDEX"
	DropIndex      = "DROP INDEX"
	CreateDatabase = "CREATE DATABASE"
	AlterDatabase  = "ALTER DATABASE"
	DropDatabase   = "DROP DATABASE"
	CreateTrigger  = "CREATE TRIGGER"
	DropTrigger    = "DROP TRIGGER"
	CreateSequence = "CREATE SEQUENCE"
	AlterSequence  = "ALTER SEQUENCE"
	DropSequence   = "DROP SEQUENCE"
)

// Statement is what a statement does.
type Statement struct {
	// Type is the verb, with the kind of object where there is one.
	Type string
	// Tables are those that it changes, the main one first. A database is a Name with no table.
	Tables []Name
	// Renames apply in order, after Change.
	Renames []Rename
	// Like is the table that CREATE TABLE copies.
	Like Name
	// Trigger is the name of the trigger that is created or dropped.
	Trigger Name
	// Routine is the name of the procedure, function or package that is created, altered or dropped.
	Routine Name
	// Conditional is IF EXISTS or IF NOT EXISTS.
	Conditional bool
	// Replaces is MariaDB's OR REPLACE.
	Replaces  bool
	Temporary bool
	// Writes tells that the statement stands for rows that it wrote.
	Writes bool
	// CallsFunction tells that such a write may call a stored function, which can write to any table.
	CallsFunction bool
	// SkipsRows is an ALTER IGNORE with a clause that rows can fail, which drops them.
	SkipsRows bool
	// Repairs is REPAIR TABLE or REPAIR PARTITION.
	Repairs bool
	Change  Change

	unique    bool   // CREATE UNIQUE INDEX
	indexKind string // CREATE FULLTEXT INDEX
	ignore    bool   // ALTER IGNORE TABLE
}

// Outline reads a statement apart from its column definitions, which is several times
// cheaper. It accepts any text.
func Outline(text string, context Context) Statement {
	r := outliners.Get().(*reader)
	defer outliners.Put(r)
	*r = reader{Context: context}
	return r.read(text)
}

// outliners spares a large allocation for each of the statements in a log.
var outliners = sync.Pool{New: func() any { return new(reader) }}

// Read reads a whole statement. What it cannot read is reported in the Change.
func (p *Parser) Read(text string, context Context) Statement {
	return (&reader{Context: context, parser: p}).read(text)
}

// Defines tells, from its first words, whether a statement may change a definition.
func Defines(text string) bool {
	s := token.Scan(text, token.Dialect{MariaDB: true, NoBreakSpace: true})
	skipSettings(&s)
	if !s.TakeAny("CREATE", "ALTER", "DROP", "RENAME") {
		return false
	}
	var flags Statement
	switch flags.object(&s) {
	case "TABLE", "INDEX", "DATABASE", "TRIGGER", "SEQUENCE":
		return true
	}
	return false
}

type reader struct {
	Context
	Statement
	parser *Parser // nil for an outline
}

func (r *reader) read(text string) Statement {
	s := token.Scan(text, r.Dialect)
	skipSettings(&s)
	verb := keyword(&s, "INSERT", "UPDATE", "DELETE", "REPLACE", "CREATE", "ALTER", "DROP", "RENAME")
	switch verb {
	case "CREATE", "ALTER", "DROP", "RENAME":
		r.Type = strings.TrimSpace(verb + " " + r.object(&s))
		r.Conditional = conditional(&s)
		r.definition(&s)
	case "":
		r.other(&s)
	default:
		r.write(verb, &s)
	}
	return r.Statement
}

// skipSettings passes MariaDB's SET STATEMENT ... FOR.
func skipSettings(s *token.Scanner) {
	for s.Take("SET", "STATEMENT") {
		for !s.Done() && !s.Take("FOR") {
			s.Skip()
		}
	}
}

// keyword moves past one of words and returns it, or returns "".
func keyword(s *token.Scanner, words ...string) string {
	for _, word := range words {
		if s.Take(word) {
			return word
		}
	}
	return ""
}

// object moves past the modifiers that follow a verb, and past the kind of object.
func (st *Statement) object(s *token.Scanner) string {
	for !s.Done() {
		switch {
		case s.Take("OR", "REPLACE"):
			st.Replaces = true
		case s.Take("UNIQUE"):
			st.unique = true
		case s.IsAny(indexKinds...):
			st.indexKind = keyword(s, indexKinds...)
		case s.Take("IGNORE"):
			st.ignore = true
		case s.Take("TEMPORARY"):
			st.Temporary = true
		case s.Take("DEFINER", "="), s.Take("ALGORITHM", "="), s.Take("SQL", "SECURITY"), s.Take("@"), s.Take("."):
			s.Next()
		case s.TakeAny("TABLE", "TABLES"):
			return "TABLE"
		case s.TakeAny("DATABASE", "SCHEMA"):
			return "DATABASE"
		default:
			if object := keyword(s, "INDEX", "TRIGGER", "VIEW", "USER", "ROLE", "PROCEDURE", "FUNCTION", "EVENT",
				"SERVER", "SEQUENCE", "TABLESPACE", "PACKAGE", "INSTANCE", "LIBRARY"); object != "" {
				return object
			}
			if !s.TakeAny("ONLINE", "OFFLINE", "AGGREGATE", "UNDO", "(", ")") {
				return ""
			}
		}
	}
	return ""
}

func conditional(s *token.Scanner) bool {
	return s.Take("IF", "EXISTS") || s.Take("IF", "NOT", "EXISTS")
}

func (r *reader) definition(s *token.Scanner) {
	switch r.Type {
	case CreateTable:
		if r.table(s) {
			r.createTable(s)
		}
	case AlterTable:
		if r.table(s) {
			r.alterTable(s)
		}
	case CreateSequence, AlterSequence:
		if r.table(s) {
			r.sequence(s)
		}
	case DropTable, DropSequence, "CREATE VIEW", "ALTER VIEW", "DROP VIEW":
		r.tables(s)
	case RenameTable:
		r.renameTables(s)
	case CreateIndex, DropIndex:
		r.index(s)
	case CreateDatabase, AlterDatabase, DropDatabase:
		database := r.Schema
		if r.Type != AlterDatabase || !s.IsAny("DEFAULT", "CHARACTER", "CHAR", "COLLATE", "READ") && !s.Sees("CHARSET", "=") && !s.Sees("ENCRYPTION", "=") {
			database = s.Next().Value()
		}
		r.Tables = []Name{{Schema: database}}
		r.options(s)
	case CreateTrigger, DropTrigger:
		r.trigger(s)
	default:
		if _, object, _ := strings.Cut(r.Type, " "); object == "PROCEDURE" || object == "FUNCTION" || object == "PACKAGE" {
			if object == "PACKAGE" && s.Take("BODY") {
				conditional(s)
			}
			r.Routine, _ = name(s, r.Schema)
		}
	}
}

// name reads a table's name, in the given database unless it names one.
func name(s *token.Scanner, schema string) (Name, bool) {
	s.Take(".")
	if !s.IsName() {
		return Name{}, false
	}
	first := s.Next().Value()
	if !s.Take(".") {
		return Name{schema, first}, true
	}
	if !s.IsName() {
		return Name{schema, first}, true // The t.* of a DELETE.
	}
	return Name{first, s.Next().Value()}, true
}

// table reads a name into Tables.
func (r *reader) table(s *token.Scanner) bool {
	table, ok := name(s, r.Schema)
	if ok {
		r.Tables = append(r.Tables, table)
	}
	return ok
}

func (r *reader) tables(s *token.Scanner) {
	for r.table(s) && s.Take(",") {
	}
}

// skipWait passes MariaDB's lock timeout.
func skipWait(s *token.Scanner) {
	if s.Take("WAIT") {
		s.Next()
	}
	s.Take("NOWAIT")
}

func (r *reader) renameTables(s *token.Scanner) {
	for pair := range s.Items() {
		from, ok := name(pair, r.Schema)
		skipWait(pair)
		if ok && pair.Take("TO") {
			r.renameTo(pair, from)
		}
	}
}

func (r *reader) renameTo(s *token.Scanner, from Name) {
	if to, ok := name(s, r.Schema); ok {
		if r.Type == RenameTable {
			r.Tables = append(r.Tables, from)
		}
		r.Tables = append(r.Tables, to)
		r.Renames = append(r.Renames, Rename{from, to})
	}
}

func (r *reader) index(s *token.Scanner) {
	key := Key{Name: s.Next().Value(), Unique: r.unique, Kind: r.indexKind, Conditional: r.Conditional}
	key.Hashed = s.Sees("USING", "HASH")
	s.Until(func(s *token.Scanner) bool { return s.Is("ON") })
	if !s.Take("ON") || !r.table(s) {
		return
	}
	if r.Type == DropIndex || r.Replaces {
		r.Change.DropKeys = []string{key.Name}
	}
	if r.Type == CreateIndex {
		r.keyParts(s, key)
	}
}

func (r *reader) trigger(s *token.Scanner) {
	r.Trigger, _ = name(s, r.Schema)
	if r.Type == DropTrigger {
		return
	}
	timing := keyword(s, "BEFORE", "AFTER")
	event := keyword(s, "INSERT", "UPDATE", "DELETE")
	s.Until(func(s *token.Scanner) bool { return s.Is("ON") })
	s.Next()
	if table, ok := name(s, r.Trigger.Schema); ok {
		r.Tables = []Name{table}
		r.Change.Triggers = []Trigger{{Name: r.Trigger.Table, Timing: timing, Event: event}}
	}
}
