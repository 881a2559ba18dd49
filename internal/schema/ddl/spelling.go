package ddl

import (
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// Spelling is the parts of a column's definition as SQL for the default mode. It leaves out the character set,
// NULL, keys and the position, which later statements can change without defining the column again.
type Spelling struct {
	// Type lacks the labels of an ENUM or a SET.
	Type string
	// Generated is the clause that computes the column, and Default what follows DEFAULT.
	Generated, Default string
	// Others are such as ON UPDATE and COMMENT.
	Others []string
}

// Spelling reads the definition again, since few callers need its text.
func (c *Column) Spelling() (spelling Spelling) {
	s, m := c.source, mender{reader: &reader{Context: *c.context}, edit: new(ColumnEdit)}
	written := func(read func(*token.Scanner)) token.Scanner {
		ahead := s
		read(&ahead)
		return s.Until(func(s *token.Scanner) bool { return s.Start >= ahead.Start })
	}
	switch typ := written(m.dataType); c.Type {
	case "geometry", "uuid", "inet4", "inet6":
		spelling.Type = typ.Rest()
	case "enum", "set":
		spelling.Type = c.Type
	default:
		spelling.Type = m.typ + m.sign
	}
	for !s.Done() {
		switch part := written(m.attribute); {
		case part.IsAny("UNSIGNED", "ZEROFILL", "COMPRESSED"):
			spelling.Type += " " + strings.ToLower(part.Rest())
		case part.IsAny("AS", "STORED", "PERSISTENT", "VIRTUAL"):
			spelling.Generated = strings.TrimSpace(spelling.Generated + " " + part.Rest())
		case part.Take("DEFAULT"):
			spelling.Default = part.Rest()
		case part.IsAny("ON", "COMMENT", "SRID", "REF_SYSTEM_ID", "CHECK", "ENFORCED"), part.Sees("NOT", "ENFORCED"):
			spelling.Others = append(spelling.Others, part.Rest())
		}
	}
	return spelling
}
