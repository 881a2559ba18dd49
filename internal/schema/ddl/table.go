package ddl

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// maxClauses is several times what a table with the most columns and indexes needs.
const maxClauses = 20_000

func (r *reader) createTable(s *token.Scanner) {
	if s.Take("LIKE") || s.Take("(", "LIKE") {
		r.Like, _ = name(s, r.Schema)
		return
	}
	if !seesQuery(s) {
		list, _ := s.Group()
		for n := 0; r.parser != nil && !list.Done() && r.within(n); n++ {
			item := list.Item()
			r.element(&item)
		}
	}
	options := s.Until(func(s *token.Scanner) bool { return seesQuery(s) || s.Sees("PARTITION", "BY") })
	r.options(&options)
	r.Change.Partitions.Action = Unpartition
	if s.Take("PARTITION", "BY") {
		clause := s.Until(seesQuery)
		r.Change.Partitions.partitionBy(&clause)
	}
	if r.Writes = !s.Done(); r.Writes {
		r.Change.ColumnsError, r.CallsFunction = errors.New("its columns come from a query"), callsStoredFunction(*s)
	} else if len(r.Change.Columns) == 0 && r.parser != nil {
		r.unreadable(s)
	}
}

func seesQuery(s *token.Scanner) bool {
	ahead := *s
	for ahead.Take("(") {
	}
	return ahead.IsAny("SELECT", "TABLE", "VALUES") || ahead.Is("WITH") && !ahead.Sees("WITH", "SYSTEM")
}

func (r *reader) within(clauses int) bool {
	if clauses >= maxClauses {
		r.Change.ColumnsError = fmt.Errorf("it has over %d clauses", maxClauses)
		r.Change.Partitions.Error = r.Change.ColumnsError
	}
	return clauses < maxClauses
}

func stuck(s *token.Scanner) error {
	if s.Done() {
		return errors.New("it ends too soon")
	}
	if s.Kind == token.String { // It might be a password.
		return errors.New("it has a string that is not understood")
	}
	return fmt.Errorf("%.40q is not understood", s.Raw)
}

func (r *reader) unreadable(s *token.Scanner) {
	if r.Change.ColumnsError == nil {
		r.Change.ColumnsError = stuck(s)
	}
}

// options picks what matters from a run of table or database options.
func (r *reader) options(s *token.Scanner) {
	for !s.Done() {
		switch c := &r.Change; {
		case s.Take("WITH", "SYSTEM", "VERSIONING"):
			c.AddsVersioning = true
		case s.Take("ENGINE"):
			c.Engine = optionValue(s)
		case s.Take("SEQUENCE"):
			c.Sequence = optionValue(s) == "1"
		case s.Take("ALGORITHM"):
			algorithm := optionValue(s)
			c.Instant = algorithm == "instant"
			c.InPlace = c.Instant || algorithm == "inplace" || algorithm == "nocopy"
		case s.Take("LOCK"):
			// MariaDB can copy a table without locking it.
			c.InPlace = optionValue(s) == "none" && !r.MariaDB || c.InPlace
		case !charset(s, &c.Default):
			s.Skip()
		}
	}
}

func optionValue(s *token.Scanner) string {
	s.Take("=")
	return strings.ToLower(s.Next().Value())
}

// charset reads a CHARACTER SET or COLLATE phrase, if one comes next.
func charset(s *token.Scanner, into *Charset) bool {
	target := &into.Name
	if s.Take("COLLATE") {
		target = &into.Collation
	} else if !s.Take("CHARSET") && !s.Take("CHARACTER", "SET") && !s.Take("CHAR", "SET") {
		return false
	}
	*target = optionValue(s)
	return true
}

// element reads a column, key or constraint, as CREATE TABLE lists them and ADD adds them.
func (r *reader) element(s *token.Scanner) {
	var constraint string
	if s.Take("CONSTRAINT") {
		conditional(s)
		if !s.IsAny("PRIMARY", "UNIQUE", "FOREIGN", "CHECK") {
			constraint = s.Next().Value()
		}
	}
	switch {
	case s.Take("PRIMARY", "KEY"):
		r.key(s, Key{Name: PrimaryKey, Unique: true})
	case s.Take("UNIQUE"):
		r.key(s, Key{Name: constraint, Unique: true})
	case s.IsAny("FULLTEXT", "SPATIAL", "KEY", "INDEX"), r.MariaDB && (s.Sees("VECTOR", "INDEX") || s.Sees("VECTOR", "KEY")):
		r.key(s, Key{Kind: keyword(s, indexKinds...)})
	case s.Take("FOREIGN", "KEY"):
		s.Until(func(s *token.Scanner) bool { return s.Is("(") })
		list, _ := s.Group()
		r.references(s, ForeignKey{Name: constraint, Columns: names(&list)})
	case s.Take("SYSTEM", "VERSIONING"):
		r.Change.AddsVersioning = true
	case s.Is("CHECK"), s.Sees("PERIOD", "FOR"), s.Sees("PERIOD", "IF"):
	default:
		edit := ColumnEdit{Conditional: conditional(s)}
		r.column(s, edit)
	}
}

var indexKinds = []string{"FULLTEXT", "SPATIAL", "VECTOR"}

func (r *reader) key(s *token.Scanner, key Key) {
	s.TakeAny("KEY", "INDEX")
	key.Conditional = conditional(s)
	if s.IsName() && !s.Is("USING") && key.Name != PrimaryKey {
		key.Name = s.Next().Value()
	}
	key.Hashed = s.Sees("USING", "HASH")
	s.Until(func(s *token.Scanner) bool { return s.Is("(") })
	r.keyParts(s, key)
}

func (r *reader) keyParts(s *token.Scanner, key Key) {
	list, ok := s.Group()
	if !ok {
		r.unreadable(s)
		return
	}
	for part := range list.Items() {
		if part.Is("(") {
			key.Expressions++
			continue
		}
		key.Columns = append(key.Columns, columnName(part))
		prefix := 0
		if part.Take("(") {
			prefix, _ = strconv.Atoi(part.Raw) // The server has read it as a number.
		}
		key.Prefixes = append(key.Prefixes, prefix)
		if part.Until(func(s *token.Scanner) bool { return s.Is("DESC") }); !part.Done() {
			key.Descending = append(key.Descending, key.Columns[len(key.Columns)-1])
		}
	}
	for !s.Done() {
		key.Hashed = key.Hashed || s.Sees("USING", "HASH")
		s.Skip()
	}
	r.Change.AddKeys = append(r.Change.AddKeys, key)
}

// References gives the parent and the actions of each foreign key that a statement may define.
// It is far cheaper than Read.
func References(text string, context Context) []ForeignKey {
	r := reader{Context: context}
	for s := token.Scan(text, r.Dialect); !s.Done(); s.Next() {
		if s.Is("REFERENCES") {
			clause := s
			r.references(&clause, ForeignKey{})
		}
	}
	return r.Change.AddForeignKeys
}

func (r *reader) references(s *token.Scanner, key ForeignKey) {
	ok := s.Take("REFERENCES")
	if ok {
		key.Parent, ok = name(s, "")
	}
	if !ok {
		r.unreadable(s)
		return
	}
	if list, listed := s.Group(); listed {
		key.ParentColumns = names(&list)
	}
	if s.Take("MATCH") {
		s.Next()
	}
	for s.Is("ON") {
		action := &key.OnUpdate
		if s.Take("ON", "DELETE") {
			action = &key.OnDelete
		} else if !s.Take("ON", "UPDATE") {
			break
		}
		switch {
		case s.Take("CASCADE"):
			*action = "CASCADE"
		case s.Take("SET", "NULL"):
			*action = "SET NULL"
		default:
			s.TakeAny("SET", "NO")
			s.Next()
		}
	}
	r.Change.AddForeignKeys = append(r.Change.AddForeignKeys, key)
}
