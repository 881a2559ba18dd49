package ddl

import (
	"fmt"

	"github.com/binlogsql/binlogsql/internal/token"
)

// sequence reads CREATE or ALTER SEQUENCE. MariaDB keeps a sequence as a table of one row,
// whose first four columns have the type that follows AS.
func (r *reader) sequence(s *token.Scanner) {
	r.Change.Sequence = true
	s.Until(func(s *token.Scanner) bool { return s.Is("AS") })
	typ, typed := "bigint", s.Take("AS")
	if typed {
		if typ = s.Next().Raw; s.TakeAny("UNSIGNED", "ZEROFILL") {
			typ += " unsigned"
		}
	}
	if r.Type == AlterSequence {
		if typed {
			text := token.Scan(fmt.Sprintf("MODIFY next_not_cached_value %[1]s NOT NULL, MODIFY minimum_value %[1]s NOT NULL, "+
				"MODIFY maximum_value %[1]s NOT NULL, MODIFY start_value %[1]s NOT NULL", typ), r.Dialect)
			r.alterTable(&text)
		}
		return
	}
	text := token.Scan(fmt.Sprintf("(next_not_cached_value %[1]s NOT NULL, minimum_value %[1]s NOT NULL, maximum_value %[1]s NOT NULL, "+
		"start_value %[1]s NOT NULL, increment bigint NOT NULL, cache_size bigint unsigned NOT NULL, "+
		"cycle_option tinyint unsigned NOT NULL, cycle_count bigint NOT NULL)", typ), r.Dialect)
	r.createTable(&text)
}
