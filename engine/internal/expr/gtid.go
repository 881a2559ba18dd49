package expr

import (
	"fmt"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func gtidSubtract(s callSite) *Expr {
	return s.ofGTIDDifference(s.connectionText(), func(rest event.GTIDSet) sqltype.Value {
		return sqltype.TextValue(strings.ReplaceAll(rest.String(), ",", ",\n"))
	})
}

func gtidSubset(s callSite) *Expr {
	return s.ofGTIDDifference(sqltype.Boolean, func(rest event.GTIDSet) sqltype.Value { return sqltype.BoolValue(len(rest) == 0) })
}

// ofGTIDDifference binds a function of the GTIDs that are in the first set and not in the second.
func (s callSite) ofGTIDDifference(t sqltype.Type, result func(event.GTIDSet) sqltype.Value) *Expr {
	return s.perRowWithState(t, func() rowFunc {
		var last [2]lastText
		var sets [2]event.GTIDSet
		var invalid [2]error
		return func(v *rowArgs) (sqltype.Value, error) {
			for i := range sets {
				if text := v.text(i); last[i].changes(text) {
					sets[i], invalid[i] = event.ParseGTIDText(strings.Clone(text))
				}
				if invalid[i] != nil {
					return sqltype.NullValue, fmt.Errorf("Malformed GTID set specification in argument %d of %s: %w", i+1, s.name, invalid[i])
				}
			}
			return result(sets[0].Minus(sets[1])), nil
		}
	})
}
