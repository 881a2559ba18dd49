package frontend

import (
	"slices"
	"strconv"
	"strings"

	"github.com/binlogsql/binlogsql/internal/token"
)

// planHints only steer MySQL's optimizer, so a query's rows are the same without them.
var planHints = strings.Fields(`BKA NO_BKA BNL NO_BNL HASH_JOIN NO_HASH_JOIN DERIVED_CONDITION_PUSHDOWN NO_DERIVED_CONDITION_PUSHDOWN
	MERGE NO_MERGE JOIN_FIXED_ORDER JOIN_ORDER JOIN_PREFIX JOIN_SUFFIX INDEX NO_INDEX GROUP_INDEX NO_GROUP_INDEX JOIN_INDEX NO_JOIN_INDEX
	ORDER_INDEX NO_ORDER_INDEX INDEX_MERGE NO_INDEX_MERGE MRR NO_MRR NO_ICP NO_RANGE_OPTIMIZATION SKIP_SCAN NO_SKIP_SCAN
	SEMIJOIN NO_SEMIJOIN SUBQUERY QB_NAME`)

// readHints takes the spaces and comments that follow a SELECT keyword. If they start with optimizer hints, /*+ … */,
// it notes the hints that we honour and refuses the unknown ones.
func (s *Statement) readHints(comments string) {
	text, hinted := strings.CutPrefix(strings.TrimSpace(comments), "/*+")
	if !hinted {
		return
	}
	text, _, _ = strings.Cut(text, "*/")
	for hints := token.Scan(text, token.Dialect{}); !hints.Done(); {
		hint := hints.Next()
		arguments, _ := hints.Group()
		switch name := strings.ToUpper(hint.Raw); {
		case hint.Kind != token.Word, slices.Contains(planHints, name):
		case name == "SET_VAR":
			s.HintedVariables = append(s.HintedVariables, strings.ToLower(arguments.Value()))
		case name != "MAX_EXECUTION_TIME":
			unsupported("the hint %s is not supported", name)
		case s.TimeLimit == 0:
			s.TimeLimit, _ = strconv.ParseInt(arguments.Raw, 10, 64) // As in MySQL, a limit that is not a number is ignored.
		}
	}
}
