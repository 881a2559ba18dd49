package engine

import (
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Kind is the family of a column's type: what an output format needs to know.
type Kind int

// The kinds. Binary covers BIT and geometry, whose text is their bytes; Time
// covers dates, times of day and both.
const (
	Text Kind = iota
	Number
	Binary
	JSON
	Time
)

// Column describes one column of a result.
type Column struct {
	Name string
	// Type is the SQL type, such as "decimal(10,2)".
	Type string
	// Collation is that of text, an ENUM or a SET, such as "utf8mb4_bin". It is empty for other types.
	Collation string
	Kind      Kind
	Nullable  bool
}

func columnOf(c *expr.Column) Column {
	column := Column{Name: c.Name, Type: c.Type.String(), Kind: kindOf(c.Type), Nullable: c.Nullable}
	if collation := c.Type.Collation(); !collation.IsBinary() {
		column.Collation = collation.Name
	}
	return column
}

func kindOf(t sqltype.Type) Kind {
	switch class := t.Class(); {
	case class == sqltype.Bytes || t.Kind == sqltype.KindBit:
		return Binary
	case class.Numeric():
		return Number
	case class == sqltype.Document:
		return JSON
	case class == sqltype.Datetime || class == sqltype.Time:
		return Time
	}
	return Text
}
