package exact

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/decoder/event"
)

func gtidSubtract(s site) sql.Expression {
	return s.ofGTIDDifference(s.connectionText(), func(rest event.GTIDSet) any { return strings.ReplaceAll(rest.String(), ",", ",\n") })
}

func gtidSubset(s site) sql.Expression {
	return s.ofGTIDDifference(types.Boolean, func(rest event.GTIDSet) any { return len(rest) == 0 })
}

// ofGTIDDifference makes a function of the GTIDs that are in the first set and not in the second.
func (s site) ofGTIDDifference(t sql.Type, compute func(event.GTIDSet) any) sql.Expression {
	type parsedSet struct {
		set event.GTIDSet
		err error
	}
	var last [2]lastCompiled[parsedSet]
	return s.checked(t, func(v values) (any, error) {
		var sets [2]event.GTIDSet
		for i := range sets {
			text := v.text(i)
			parsed := last[i].get(text, "", func() (p parsedSet) {
				p.set, p.err = event.ParseGTIDText(text)
				return p
			})
			if parsed.err != nil {
				return nil, fmt.Errorf("Malformed GTID set specification in argument %d of %s: %w", i+1, s.name, parsed.err)
			}
			sets[i] = parsed.set
		}
		return compute(sets[0].Minus(sets[1])), nil
	})
}
