package columns

import (
	"errors"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// What servers do to columns unasked.

// firstTimestamp finds the column that explicit_defaults_for_timestamp=OFF would give an ON UPDATE:
// the first TIMESTAMP, if it is NOT NULL and has no default. It gives -1 for none. The answer is
// not certain if a column of unknown type may come before it.
func (s *Shape) firstTimestamp() (at int, certain bool) {
	certain = !slices.ContainsFunc(s.Columns, func(c Column) bool { return c.loose })
	for i := range s.Columns {
		switch c := &s.Columns[i]; {
		case c.Definition == nil:
			certain = false
		case !c.is(value.Timestamp):
		case c.notNull && !c.hasDefault && !c.OnUpdate && !c.Definition.Generated:
			return i, certain
		default:
			return -1, true
		}
	}
	return -1, true
}

// defaultTimestamps follows explicit_defaults_for_timestamp=OFF. It also applies to a column that
// the statement does not define. But MySQL logs the setting only if the statement defines some TIMESTAMP,
// and MariaDB applies it in only some kinds of ALTER.
func (s *Shape) defaultTimestamps(edits []ddl.ColumnEdit, server *Server) {
	if server.Printed || server.ExplicitDefaults {
		return
	}
	var defined []int
	stated := false
	for _, e := range edits {
		if d := e.Definition; d != nil && d.Type == "timestamp" {
			stated = true
			if at := index(s.Columns, e.New); at >= 0 && !d.Null && !d.Generated {
				s.Columns[at].notNull, defined = true, append(defined, at)
			}
		}
	}
	if at, certain := s.firstTimestamp(); at >= 0 {
		c := &s.Columns[at]
		c.OnUpdate = certain && stated && (!server.MariaDB || slices.Contains(defined, at))
		c.mayUpdate = !c.OnUpdate
	}
	for _, at := range defined {
		s.Columns[at].hasDefault = true
	}
}

// mayGainOnUpdate tells whether a statement that names no column could change one.
func (s *Shape) mayGainOnUpdate() bool {
	at, _ := s.firstTimestamp()
	return at >= 0 && !s.Columns[at].mayUpdate
}

// mayHaveGainedOnUpdate tells whether a dump shows a column that an ALTER may have given its
// ON UPDATE. In MySQL, those have no default.
func (c *Column) mayHaveGainedOnUpdate(server *Server) bool {
	return c.is(value.Timestamp) && c.OnUpdate && !c.mayUpdate && c.notNull && !server.ExplicitDefaults && (server.MariaDB || !c.hasDefault)
}

// rowID is the name of MySQL's generated invisible primary key.
const rowID = "my_row_id"

// hasRowID tells whether MySQL takes the first column for a generated key, whoever wrote it.
func (s *Shape) hasRowID() bool {
	at := s.keys.index(ddl.PrimaryKey)
	if at < 0 || len(s.Columns) == 0 || !s.canHaveRowID() {
		return false
	}
	c, parts := &s.Columns[0], s.keys.list[at].parts
	return strings.EqualFold(c.Name, rowID) && c.is(value.BigInt) && c.Definition.Unsigned && c.Definition.AutoIncrement && c.invisible &&
		len(parts) == 1 && strings.EqualFold(parts[0].column, rowID)
}

func (s *Shape) canHaveRowID() bool {
	return !s.partitioned && (s.engine == "" || s.engine == "innodb")
}

// keepRowIDFirst follows MySQL, which puts a generated key back before any column that was made FIRST.
func (s *Shape) keepRowIDFirst(old *Shape, edits []ddl.ColumnEdit, server *Server) {
	const firstRelease = 80030
	at := index(s.Columns, rowID)
	if at <= 0 || server.MariaDB || server.Version < firstRelease || !old.hasRowID() || !s.canHaveRowID() ||
		slices.ContainsFunc(edits, func(e ddl.ColumnEdit) bool { return e.Old == "" && strings.EqualFold(e.New, rowID) }) {
		return
	}
	c := s.Columns[at]
	s.Columns = slices.Insert(slices.Delete(s.Columns, at, at+1), 0, c)
}

// ErrRowIDHidden is part of the misfit of a definition that may have been printed without its generated key.
var ErrRowIDHidden = errors.New("as if it left out a generated invisible primary key")

func (s *Shape) lacksRowID(logged []value.Column) bool {
	return len(logged) == len(s.Columns)+1 && !s.mariaDB && s.canHaveRowID() && s.keys.index(ddl.PrimaryKey) < 0 &&
		logged[0].Type == value.BigInt && logged[0].Sign == value.Unsigned && !logged[0].Nullable
}
