package columns

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Declared gives the columns of a Placed shape as a table map would, with Merge, for a table that has no rows in the
// logs. A column of which only the name is known has the Type 0.
func (s *Shape) Declared() []value.Column {
	logged := make([]value.Column, len(s.logged(len(s.Columns))))
	for i := range s.Columns {
		logged[i] = s.Columns[i].declared(s.mariaDB)
	}
	s.Merge(logged, false)
	return logged[:len(s.Columns)]
}

func (c *Column) declared(mariaDB bool) value.Column {
	d := c.Definition
	if d == nil {
		return value.Column{}
	}
	kind := kinds()[d.Type]
	logged := value.Column{Type: kind.logged, Nullable: !c.notNull}
	switch kind.logged {
	case value.Decimal:
		logged.Precision, logged.Scale = uint8(cmp.Or(max(d.Length, 0), 10)), uint8(max(d.Scale, 0))
	case value.Bit:
		logged.Length = max(d.Length, 1)
	case value.Time, value.DateTime, value.Timestamp:
		logged.Scale = uint8(max(d.Length, 0))
	case value.Char, value.VarChar:
		characters, _ := length(d)
		logged.Length = characters * characterSize(c.collation)
	case value.Vector:
		logged.Length = max(d.Length, 0)
	case value.Blob:
		// BLOB(n), and a change of character set, pick a size by rules that are not followed here.
		if logged.Width = uint8(kind.size); d.Length >= 0 || c.converted {
			logged.Width = 4
		}
	case value.JSON:
		if logged.Width = 4; mariaDB {
			logged.Type = value.Blob
		}
	}
	return logged
}

// Edits lists the edits of a change that take effect on this shape.
func (s *Shape) Edits(change *ddl.Change) []ddl.ColumnEdit { return effective(s.all(), change.Columns) }

// IsVersioned tells whether the table has MariaDB's SYSTEM VERSIONING.
func (s *Shape) IsVersioned() bool { return s.versioned }

// CollationClause spells a collation, with a space before it. It is empty for one that is not known.
func CollationClause(id uint16) string {
	if set := charset.Of(id); set != nil {
		return " CHARACTER SET " + set.Name + " COLLATE " + token.QuoteName(charset.CollationName(id))
	}
	return ""
}

// Collation is the table's default, or 0.
func (s *Shape) Collation() uint16 { return s.collation }

// SQL is the column's line in a CREATE TABLE. known is the column as the logs show it, and typ the spelling
// of that type, which stands in where the definition does not tell.
func (c *Column) SQL(known *value.Column, typ string) string {
	var spelling ddl.Spelling
	d := cmp.Or(c.Definition, new(ddl.Column))
	if c.Definition != nil {
		spelling = d.Spelling()
	}
	switch {
	case known.Type.IsLabelled():
		labels := make([]string, len(known.Labels))
		for i, label := range known.Labels {
			labels[i] = token.QuoteString(label)
		}
		kind, _, _ := strings.Cut(typ, "(")
		typ = kind + "(" + strings.Join(labels, ",") + ")"
	case c.Definition != nil && !c.converted:
		typ = spelling.Type
	}
	if (c.Definition == nil || c.isText() && d.Type != "json") && (known.Type.IsString() || known.Type.IsLabelled()) && known.Collation != charset.Binary {
		typ += CollationClause(known.Collation)
	} else if c.isText() && known.Collation == charset.Binary {
		typ += " CHARACTER SET binary"
	}
	if c.adjusted {
		spelling.Default = c.adjustedDefault
	}
	parts := []string{token.QuoteName(c.Name), typ}
	add := func(wanted bool, part string) {
		if wanted {
			parts = append(parts, part)
		}
	}
	add(d.Generated, "GENERATED ALWAYS "+spelling.Generated)
	add(!known.Nullable, "NOT NULL")
	add(known.Nullable && !d.Generated, "NULL")
	add(spelling.Default != "", "DEFAULT "+spelling.Default)
	add(d.AutoIncrement, "AUTO_INCREMENT")
	add(c.invisible, "INVISIBLE")
	return strings.Join(append(parts, spelling.Others...), " ")
}

// KeysSQL has a line of a CREATE TABLE for each known index, apart from those on expressions.
func (s *Shape) KeysSQL() (lines []string) {
	for _, k := range s.keys.list {
		if k.expressions > 0 {
			continue
		}
		head := "KEY " + token.QuoteName(k.name)
		switch {
		case k.isPrimary():
			head = "PRIMARY KEY"
		case k.unique:
			head = "UNIQUE " + head
		case k.kind != "":
			head = k.kind + " " + head
		}
		parts := make([]string, len(k.parts))
		for i, part := range k.parts {
			if parts[i] = token.QuoteName(part.column); part.prefix > 0 && k.kind == "" {
				parts[i] += fmt.Sprintf("(%d)", part.prefix)
			}
			if part.descending {
				parts[i] += " DESC"
			}
		}
		lines = append(lines, head+" ("+strings.Join(parts, ", ")+")")
	}
	return lines
}
