package exact

import (
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
)

// ofAngle makes a function whose result can be out of range.
func ofAngle(compute func(float64) float64) func(site) sql.Expression {
	return func(s site) sql.Expression {
		return s.numeric().checked(types.Float64, func(v values) (any, error) { return s.finite(compute(v.double(0))) })
	}
}

func arcTangent(s site) sql.Expression {
	if len(s.args) == 1 {
		return ofDouble(math.Atan)(s)
	}
	return s.numeric().pure(types.Float64, func(v values) any { return math.Atan2(v.double(0), v.double(1)) })
}
