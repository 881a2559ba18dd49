package ddl

import (
	"unicode/utf8"

	"github.com/binlogsql/binlogsql/internal/token"
)

func (r *reader) alterTable(s *token.Scanner) {
	skipWait(s)
	r.SkipsRows = r.ignore && canRejectRows(*s)
	// These two come last, with no comma before them.
	clauses := s.Until(func(s *token.Scanner) bool {
		return s.Sees("PARTITION", "BY") || s.Sees("REMOVE", "PARTITIONING")
	})
	for n := 0; !clauses.Done() && !clauses.Sees("ORDER", "BY") && r.within(n) && !r.partitionCommand(&clauses); n++ {
		clause := clauses.Item()
		r.clause(&clause)
	}
	if s.Take("PARTITION", "BY") {
		r.Change.Partitions.partitionBy(s)
	} else if !s.Done() {
		r.Change.Partitions.Action = Unpartition
	}
}

// canRejectRows tells whether clauses may add a constraint, or make rows break one.
func canRejectRows(s token.Scanner) bool {
	for !s.Done() {
		// A KEY that is left is a column's own PRIMARY KEY. Another engine may compare or check otherwise.
		if !s.Take("ADD", "KEY") && !s.Take("DROP", "KEY") && !s.Take("DROP", "INDEX") &&
			s.Next().IsAny("UNIQUE", "KEY", "SERIAL", "CHECK", "REFERENCES", "MODIFY", "CHANGE", "DROP", "CONVERT", "PARTITION", "ENGINE") {
			return true
		}
	}
	return false
}

func (r *reader) clause(s *token.Scanner) {
	switch {
	case s.Take("ADD"):
		r.add(s)
	case s.Take("DROP"):
		r.drop(s)
	case s.IsAny("CHANGE", "MODIFY"):
		renames := s.Next().Is("CHANGE")
		s.Take("COLUMN")
		edit := ColumnEdit{Conditional: conditional(s)}
		ahead := *s
		edit.Old = columnName(&ahead)
		if renames {
			*s = ahead
		}
		r.column(s, edit)
	case s.Take("RENAME"):
		r.rename(s)
	case s.Take("CONVERT", "TO"):
		for charset(s, &r.Change.Convert) {
		}
	case s.IsAny("DISCARD", "IMPORT"):
		r.Change.SwapsTablespace = true
	case s.Take("ALTER"):
		r.adjust(s)
	case s.IsAny("FORCE", "ENABLE", "DISABLE", "SECONDARY_LOAD", "SECONDARY_UNLOAD"):
	case isOption(*s):
		r.options(s)
	default:
		r.unreadable(s)
		r.Change.Partitions.Error = stuck(s)
	}
}

// isOption tells whether a clause sets table options. Engines define their own, which take "=".
func isOption(s token.Scanner) bool {
	return s.Next().IsAny("ALGORITHM", "LOCK", "WITH", "WITHOUT", "DEFAULT", "CHARACTER", "CHAR", "CHARSET", "COLLATE",
		"ENGINE", "COMMENT", "AUTO_INCREMENT", "ROW_FORMAT", "KEY_BLOCK_SIZE", "TABLESPACE", "STORAGE", "COMPRESSION",
		"ENCRYPTION", "AVG_ROW_LENGTH", "MAX_ROWS", "MIN_ROWS", "PACK_KEYS", "CHECKSUM", "DELAY_KEY_WRITE", "DATA", "INDEX",
		"STATS_PERSISTENT", "STATS_AUTO_RECALC", "STATS_SAMPLE_PAGES", "AUTOEXTEND_SIZE", "UNION", "INSERT_METHOD",
		"CONNECTION", "PASSWORD", "SECONDARY_ENGINE", "UPGRADE") || s.Is("=")
}

func (r *reader) add(s *token.Scanner) {
	column := s.Take("COLUMN")
	ifAbsent := conditional(s)
	first, firstKey := len(r.Change.Columns), len(r.Change.AddKeys)
	if list, ok := s.Group(); ok {
		for n := first; !list.Done() && r.within(n); n++ {
			item := list.Item()
			r.element(&item)
		}
	} else if column {
		r.column(s, ColumnEdit{})
	} else {
		r.element(s)
	}
	for i := first; ifAbsent && i < len(r.Change.Columns); i++ {
		r.Change.Columns[i].Conditional = true
	}
	for i := firstKey; ifAbsent && i < len(r.Change.AddKeys); i++ {
		r.Change.AddKeys[i].Conditional = true
	}
}

// adjust reads ALTER COLUMN. The same verb on an index or a check changes nothing that is followed.
func (r *reader) adjust(s *token.Scanner) {
	s.Take("COLUMN")
	conditional(s)
	a := Adjustment{Column: columnName(s)}
	a.DropsDefault, a.Shows, a.Hides = s.Sees("DROP", "DEFAULT"), s.Sees("SET", "VISIBLE"), s.Sees("SET", "INVISIBLE")
	if a.SetsDefault = s.Take("SET", "DEFAULT"); a.SetsDefault {
		a.Default = s.Rest()
	}
	if a != (Adjustment{Column: a.Column}) {
		r.Change.Adjustments = append(r.Change.Adjustments, a)
	}
}

func (r *reader) drop(s *token.Scanner) {
	c := &r.Change
	dropped := func() string {
		conditional(s)
		return s.Next().Value()
	}
	switch {
	case s.Take("PRIMARY", "KEY"):
		c.DropKeys = append(c.DropKeys, PrimaryKey)
	case s.TakeAny("KEY", "INDEX"):
		c.DropKeys = append(c.DropKeys, dropped())
	case s.Take("FOREIGN", "KEY"):
		c.DropForeignKeys = append(c.DropForeignKeys, dropped())
	case s.Take("CONSTRAINT"):
		name := dropped()
		c.DropKeys, c.DropForeignKeys = append(c.DropKeys, name), append(c.DropForeignKeys, name)
	case s.Take("SYSTEM", "VERSIONING"):
		c.DropsVersioning = true
	case s.Is("CHECK"), s.Sees("PERIOD", "FOR"), s.Sees("PERIOD", "IF"):
	default:
		s.Take("COLUMN")
		edit := ColumnEdit{Conditional: conditional(s)}
		edit.Old = columnName(s)
		s.TakeAny("RESTRICT", "CASCADE")
		r.edit(s, edit, edit.Old != "")
	}
}

func (r *reader) rename(s *token.Scanner) {
	switch {
	case s.Take("COLUMN"):
		edit := ColumnEdit{Conditional: conditional(s)}
		edit.Old = columnName(s)
		s.Take("TO")
		edit.New = columnName(s)
		r.edit(s, edit, edit.Old != "" && edit.New != "")
	case s.TakeAny("KEY", "INDEX"):
		conditional(s)
		from := s.Next().Value()
		s.Take("TO")
		r.Change.RenameKeys = append(r.Change.RenameKeys, struct{ From, To string }{from, s.Value()})
	default:
		s.TakeAny("TO", "AS", "=")
		r.Tables, r.Renames = r.Tables[:1], nil // Of several, the last counts.
		r.renameTo(s, r.Tables[0])
	}
}

// edit records a clause that must have been read to its end.
func (r *reader) edit(s *token.Scanner, edit ColumnEdit, whole bool) {
	if !whole || !s.Done() {
		r.unreadable(s)
		return
	}
	r.Change.Columns = append(r.Change.Columns, edit)
}

// columnName reads a name, which old servers let a table's name or a dot precede. It returns ""
// for none, and for one with bytes that are no character.
func columnName(s *token.Scanner) string {
	s.Take(".")
	for s.IsName() && utf8.ValidString(s.Raw) {
		if name := s.Next().Value(); !s.Take(".") {
			return name
		}
	}
	return ""
}
