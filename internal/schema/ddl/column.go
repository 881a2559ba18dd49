package ddl

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// column reads a name and a definition into an edit.
func (r *reader) column(s *token.Scanner, edit ColumnEdit) {
	if r.parser == nil {
		return
	}
	if edit.New = columnName(s); edit.New == "" {
		r.unreadable(s)
		return
	}
	m, source := mender{reader: r, edit: &edit}, *s
	m.dataType(s)
	for !s.Done() {
		m.attribute(s)
	}
	c, err := r.parser.column(m.typ + m.sign + m.binary + m.attributes.String())
	if err != nil {
		r.Change.ColumnsError = fmt.Errorf("column %s: %w", edit.New, err)
		return
	}
	c.Type, c.Labels, c.Literal = cmp.Or(m.found.Type, c.Type), m.found.Labels, m.found.Literal
	c.Charset = Charset{cmp.Or(m.found.Charset.Name, c.Charset.Name), m.found.Charset.Collation}
	c.HasDefault, c.Generated, c.OnUpdate, c.RowEnd = m.found.HasDefault, m.found.Generated, m.found.OnUpdate, m.found.RowEnd
	c.Stored, c.Invisible, c.source, c.context = m.found.Stored, m.found.Invisible, source, &r.Context
	if c.Type == "float" && c.Scale < 0 && c.Length > 24 {
		c.Type = "double"
	}
	edit.Definition = &c
	r.Change.Columns = append(r.Change.Columns, edit)
	key := Key{Columns: []string{edit.New}, Prefixes: []int{0}, Unique: true, Conditional: edit.Conditional}
	if m.unique {
		r.Change.AddKeys = append(r.Change.AddKeys, key)
	}
	if key.Name = PrimaryKey; m.primary {
		r.Change.AddKeys = append(r.Change.AddKeys, key)
	}
}

// mender rewrites a column definition into what Vitess accepts. Vitess lacks many of the
// servers' synonyms and expressions, and wants attributes in an order of its own. A word
// that the mender does not know is passed on, so that Vitess refuses the definition.
type mender struct {
	*reader
	edit *ColumnEdit

	typ, sign, binary string
	attributes        strings.Builder
	// found holds what was taken out.
	found           Column
	primary, unique bool
}

func (m *mender) dataType(s *token.Scanner) {
	oracle, maxDB := m.Oracle, m.MaxDB
	if home := s.Token; s.TakeAny("mariadb_schema", "oracle_schema", "maxdb_schema") {
		oracle, maxDB = home.Is("oracle_schema"), home.Is("maxdb_schema")
		s.Take(".")
	}
	if s.Take("NATIONAL") || s.IsAny("NCHAR", "NVARCHAR") {
		m.found.Charset.Name = "utf8mb3"
	}
	m.typ = m.synonym(strings.ToLower(s.Next().Raw), s)
	arguments, ok := s.Group()
	switch {
	case m.typ == "date" && oracle, m.typ == "timestamp" && maxDB:
		m.typ = "datetime"
	case m.typ == "blob" && m.Oracle && !ok:
		m.typ = "longblob"
	case m.typ == "number" && ok:
		m.typ = "decimal"
	case m.typ == "number":
		m.typ = "double"
	}
	switch {
	case ok && (m.typ == "enum" || m.typ == "set"):
		m.found.Labels, m.found.Literal = labels(&arguments)
		m.typ += "('')"
	case ok:
		m.typ += "(" + arguments.Rest() + ")"
	}
}

func (m *mender) synonym(word string, s *token.Scanner) string {
	switch word {
	case "int1", "bool", "boolean":
		return "tinyint"
	case "int2":
		return "smallint"
	case "int3", "middleint":
		return "mediumint"
	case "int4", "integer":
		return "int"
	case "int8":
		return "bigint"
	case "serial":
		m.unique = true
		m.sign = " unsigned"
		m.attributes.WriteString(" auto_increment")
		return "bigint"
	case "dec", "fixed", "numeric":
		return "decimal"
	case "float4":
		return "float"
	case "real", "double", "float8":
		if s.Take("PRECISION"); word == "real" && m.RealAsFloat {
			return "float"
		}
		return "double"
	case "char", "character", "nchar":
		if s.TakeAny("VARYING", "VARCHAR") {
			return "varchar"
		}
		return "char"
	case "nvarchar", "varcharacter", "varchar2":
		return "varchar"
	case "raw":
		return "varbinary"
	case "clob":
		return "longtext"
	case "sql_tsi_year":
		return "year"
	case "long":
		if s.Take("VARBINARY") {
			return "mediumblob"
		}
		_ = s.Take("VARCHAR") || s.Take("CHAR", "VARYING")
		return "mediumtext"
	case "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection", "geomcollection":
		return "geometry"
	case "uuid", "inet6", "inet4":
		m.found.Type = word
		return "binary"
	}
	return word
}

func (m *mender) attribute(s *token.Scanner) {
	switch {
	case charset(s, &m.found.Charset):
	case s.TakeAny("UNSIGNED", "ZEROFILL"):
		m.sign = " unsigned"
	case s.Take("BINARY"):
		m.binary = " binary"
	case s.Take("ASCII"):
		m.found.Charset.Name = "latin1"
	case s.Take("UNICODE"):
		m.found.Charset.Name = "ucs2"
	case s.Take("BYTE"):
		m.found.Charset.Name = "binary"
	case s.Take("SERIAL", "DEFAULT", "VALUE"):
		m.unique = true
		m.attributes.WriteString(" auto_increment")
	case s.Take("UNIQUE"):
		m.unique = true
		s.Take("KEY")
	case s.Take("PRIMARY", "KEY"), s.Take("KEY"):
		m.primary = true
	case s.TakeAny("STORED", "PERSISTENT"):
		m.found.Stored = true
	case s.IsAny("VISIBLE", "INVISIBLE"):
		m.found.Invisible = s.Next().Is("INVISIBLE")
	case s.Take("DEFAULT"):
		m.found.HasDefault = !s.Is("NULL")
		skipExpression(s)
	case s.Take("ON", "UPDATE"):
		m.found.OnUpdate = true
		skipExpression(s)
	case s.Take("AS"):
		m.found.Generated = true
		m.found.RowEnd = s.Take("ROW") && s.Is("END")
		s.Skip()
	case s.Take("FIRST"):
		m.edit.First = true
	case s.Take("AFTER"):
		m.edit.After = s.Next().Value()
	case s.Is("REFERENCES"):
		keys := m.Change.AddForeignKeys
		m.references(s, ForeignKey{Columns: []string{m.edit.New}})
		if !m.MariaDB && m.Version < 90000 { // MySQL used to parse these and ignore them.
			m.Change.AddForeignKeys = keys
		}
	case s.Take("WITH", "SYSTEM", "VERSIONING"):
		m.Change.AddsVersioning = true
	case !skipIrrelevant(s):
		m.attributes.WriteString(" " + s.Next().Standard())
	}
}

// skipIrrelevant passes an attribute that says nothing about the logged values.
func skipIrrelevant(s *token.Scanner) bool {
	switch {
	case s.TakeAny("SIGNED", "VIRTUAL", "ENFORCED"),
		s.Take("GENERATED", "ALWAYS"), s.Take("NOT", "ENFORCED"), s.Take("NOT", "SECONDARY"), s.Take("WITHOUT", "SYSTEM", "VERSIONING"):
	case s.Take("CONSTRAINT"):
		if !s.Is("CHECK") {
			s.Next()
		}
	case s.TakeAny("CHECK", "COMMENT", "SRID", "COLUMN_FORMAT", "STORAGE", "ENGINE_ATTRIBUTE", "SECONDARY_ENGINE_ATTRIBUTE", "REF_SYSTEM_ID"):
		s.Take("=")
		s.Skip()
	case s.Take("COMPRESSED"):
		if s.Take("=") {
			s.Next()
		}
	default:
		return false
	}
	return true
}

// skipExpression passes a default value, which MariaDB does not ask to be in parentheses.
func skipExpression(s *token.Scanner) {
	s.Skip()
	s.Until(func(s *token.Scanner) bool {
		return s.IsAny("NOT", "NULL", "DEFAULT", "ON", "AUTO_INCREMENT", "SERIAL", "PRIMARY", "UNIQUE", "KEY", "COMMENT", "COLLATE",
			"CHECK", "CONSTRAINT", "REFERENCES", "FIRST", "AFTER", "WITH", "WITHOUT", "CHARACTER", "CHARSET", "VISIBLE", "INVISIBLE")
	})
}
