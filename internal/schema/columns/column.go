package columns

import (
	"cmp"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// Column is a column of a Shape.
type Column struct {
	Name string
	// Definition is nil where only the name is known.
	Definition *ddl.Column
	// OnUpdate includes the implicit one of a first TIMESTAMP.
	OnUpdate bool

	// collation is 0 where it is not known.
	collation uint16
	// labels are as the server holds them, in UTF-8, or nil where they are not known.
	labels []string
	// inherits is the session that gave the column the table's default collation, if that was not known.
	inherits *Server

	// These follow the server, which can overrule the Definition.
	notNull, hasDefault, invisible bool
	// keyed tells that a primary key may have made the column NOT NULL, or will.
	keyed bool
	// mayUpdate tells that the server may have given the column an ON UPDATE, or taken it.
	mayUpdate bool
	// converted tells that a change of character set may have changed the size of its type.
	converted bool
	// adjusted tells that ALTER COLUMN has replaced the default with adjustedDefault, which is empty for none.
	adjusted        bool
	adjustedDefault string
	// loose marks, during an edit, a column whose place is not known.
	loose bool
}

func (s *Server) column(name string, d *ddl.Column, table uint16) Column {
	c := Column{Name: name, Definition: d, OnUpdate: d.OnUpdate, notNull: d.NotNull, hasDefault: d.HasDefault, invisible: d.Invisible}
	c.mayUpdate = s.OmitsOnUpdate
	switch kinds()[d.Type].content {
	case bytes:
		c.collation = charset.Binary
	case characters:
		if c.collation = s.Collation(d.Charset, table); d.Type == "json" { // MariaDB's is text.
			c.collation = utf8mb4Bin
		}
		if set := charset.Of(c.collation); set != nil && d.BinaryCollation && d.Charset.Collation == "" {
			c.collation = cmp.Or(charset.CollationID(set.Name+"_bin"), c.collation)
		}
		if c.collation == 0 && d.Charset == (ddl.Charset{}) {
			c.inherits = s
		}
	}
	c.labels = s.labels(d, c.collation)
	return c
}

// convert follows CONVERT TO CHARACTER SET, or with 0 takes it back.
func (c *Column) convert(collation uint16) {
	c.labels = reinterpret(c.labels, c.collation, collation)
	c.collation, c.converted, c.inherits = collation, true, nil
}

func (c *Column) isText() bool {
	return c.Definition != nil && kinds()[c.Definition.Type].content == characters
}

func (c *Column) is(typ value.Type) bool {
	return c.Definition != nil && kinds()[c.Definition.Type].logged == typ
}

// isBlob includes MariaDB's JSON, the only one that can be in a key.
func (c *Column) isBlob() bool { return c.is(value.Blob) || c.is(value.JSON) || c.is(value.Geometry) }

// length is the characters in a CHAR or VARCHAR, or in their binary kinds.
func length(d *ddl.Column) (n int, ok bool) {
	kind := kinds()[d.Type]
	if n = d.Length; n < 0 {
		n = kind.size
	}
	return n, kind.logged == value.Char || kind.logged == value.VarChar
}

// vagueness counts what is not known.
func (c *Column) vagueness() (n int) {
	for _, unknown := range [...]bool{
		c.Definition == nil, c.Definition == nil || c.isText() && c.collation == 0,
		c.labels == nil && (c.Definition == nil || c.is(value.Enum) || c.is(value.Set)),
	} {
		if unknown {
			n++
		}
	}
	return n
}

func index(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
}
