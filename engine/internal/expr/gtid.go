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

// SubsetOfGTIDs gives the set of a condition that is GTID_SUBSET of a column and a constant, and otherwise nil.
func (e *Expr) SubsetOfGTIDs() event.GTIDSet {
	if e.isCall("is_true") {
		e = e.Args[0]
	}
	if !e.isCall("gtid_subset") || e.Args[0].Op != OpColumn || e.Args[1].Op != OpConstant || e.Args[1].Value.IsNull() || !e.Args[1].Type.IsString() {
		return nil
	}
	set, _ := event.ParseGTIDText(e.Args[1].Value.Text) // The function itself reports a malformed one.
	return set
}
