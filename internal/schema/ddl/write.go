package ddl

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// TruncateTable is the type of TRUNCATE, with or without the word TABLE.
const TruncateTable = "TRUNCATE TABLE"

// write reads the tables of a statement-format write. Where several are joined it
// lists them all, since which of them changed can depend on their columns.
func (r *reader) write(verb string, s *token.Scanner) {
	r.Type, r.Writes = verb, true
	for s.TakeAny("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED", "IGNORE", "QUICK", "INTO") {
	}
	expressions := *s
	switch verb {
	case "UPDATE":
		r.joinedTables(s)
	case "DELETE":
		s.Until(func(s *token.Scanner) bool { return s.Is("FROM") })
		s.Next()
		// In DELETE FROM a USING t AS a, the first list holds aliases.
		ahead := *s
		ahead.Until(func(s *token.Scanner) bool { return s.IsAny("USING", "JOIN", "WHERE") })
		if ahead.Take("USING") {
			*s = ahead
		}
		r.joinedTables(s)
	default:
		r.table(s)
		r.selectedPartitions(s)
		expressions = *s
	}
	r.CallsFunction = r.CallsFunction || callsStoredFunction(expressions)
}

func (r *reader) joinedTables(s *token.Scanner) {
	for expected := true; !s.Done() && !s.IsAny("SET", "WHERE", "ORDER", "LIMIT", "RETURNING"); {
		switch {
		case expected && (s.Sees("(", "SELECT") || s.Sees("(", "WITH")):
			s.Skip()
			expected = false
		case expected && s.TakeAny("(", "LATERAL"):
		case expected:
			if table, ok := name(s, r.Schema); ok && !s.Is("(") && len(r.Tables) < maxJoined && !slices.Contains(r.Tables, table) {
				r.Tables = append(r.Tables, table)
			}
			r.selectedPartitions(s)
			expected = false
		case s.Take("FOR"): // An index hint's FOR JOIN or FOR ORDER BY.
			s.Next()
		default:
			expected = s.IsAny(",", "JOIN", "STRAIGHT_JOIN")
			s.Skip()
		}
	}
}

// maxJoined is more tables than a server joins.
const maxJoined = 64

func (r *reader) selectedPartitions(s *token.Scanner) {
	if s.Take("PARTITION") {
		list, _ := s.Group()
		r.Change.Partitions.Names = append(r.Change.Partitions.Names, names(&list)...)
	}
}

func names(list *token.Scanner) []string {
	var all []string
	for item := range list.Items() {
		all = append(all, item.Value())
	}
	return all
}

// other reads statements that are neither plain writes nor definitions.
func (r *reader) other(s *token.Scanner) {
	if s.Kind != token.Word {
		return
	}
	whole := *s
	r.Type = strings.ToUpper(s.Next().Raw)
	switch r.Type {
	case "WITH":
		r.CallsFunction = callsStoredFunction(whole)
		s.Until(func(s *token.Scanner) bool { return s.IsAny("UPDATE", "DELETE") })
		if verb := keyword(s, "UPDATE", "DELETE"); verb != "" {
			r.write(verb, s)
		}
	case "TRUNCATE":
		r.Type = TruncateTable
		s.Take("TABLE")
		r.table(s)
	case "LOAD":
		r.Type, r.Writes = "LOAD DATA", true
		s.Until(func(s *token.Scanner) bool { return s.Is("INTO") })
		if s.Take("INTO", "TABLE") && r.table(s) {
			r.selectedPartitions(s)
		}
		r.CallsFunction = callsStoredFunction(*s)
	case "SELECT", "DO", "CALL":
		// A server logs these only for the writes of the routines that they call.
		r.Writes = true
	case "ANALYZE", "OPTIMIZE", "REPAIR":
		s.TakeAny("NO_WRITE_TO_BINLOG", "LOCAL")
		if s.TakeAny("TABLE", "TABLES") {
			r.Repairs = r.Type == "REPAIR"
			r.Type += " TABLE"
			r.tables(s)
		}
	case "SET", "XA", "CHANGE":
		if second := keyword(s, "PASSWORD", "START", "END", "PREPARE", "COMMIT", "ROLLBACK", "MASTER"); second != "" {
			r.Type += " " + second
		}
	}
}
