package aggregate

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Use is the context in which an aggregate is called. In MySQL, that decides where a quotient loses its spare digits
// and is rounded to the decimals that it shows.
type Use uint8

const (
	// WithGroupBy rounds the argument, but an average keeps its spare digits.
	WithGroupBy Use = iota
	// WithoutGroupBy rounds neither the argument nor an average.
	WithoutGroupBy
	// InWindow rounds both the argument and an average.
	InWindow
)

// Arguments has everything that a call specifies apart from the function's name.
type Arguments struct {
	// Values is empty for COUNT(*).
	Values   []*expr.Expr
	Distinct bool
	Use      Use
	// Order and Separator are only for GROUP_CONCAT.
	Order     []expr.SortKey
	Separator string
}

// operand returns the argument of SUM, AVG, MIN or MAX, rounded if its Use requires that.
func (a Arguments) operand() *expr.Expr {
	if a.Use == WithoutGroupBy && !a.Distinct {
		return a.Values[0]
	}
	return expr.Rounded(a.Values[0])
}

// binder makes a call of one function. Bind then sets the call's Name and Distinct.
type binder func(env *expr.Env, a Arguments) (*Call, error)

type function struct {
	least, most int // arguments
	bind        binder
}

var functions = map[string]function{
	"count":          {0, 1, bindCount},
	"sum":            {1, 1, bindSum},
	"avg":            {1, 1, bindAverage},
	"min":            {1, 1, bindExtreme(Min)},
	"max":            {1, 1, bindExtreme(Max)},
	"bit_and":        {1, 1, bitRule{invert: -1}.bind},
	"bit_or":         {1, 1, bitRule{}.bind},
	"bit_xor":        {1, 1, bitRule{cancel: -1}.bind},
	"std":            {1, 1, spreadRule{root: true}.bind},
	"stddev":         {1, 1, spreadRule{root: true}.bind},
	"stddev_pop":     {1, 1, spreadRule{root: true}.bind},
	"stddev_samp":    {1, 1, spreadRule{lostFreedom: 1, root: true}.bind},
	"variance":       {1, 1, spreadRule{}.bind},
	"var_pop":        {1, 1, spreadRule{}.bind},
	"var_samp":       {1, 1, spreadRule{lostFreedom: 1}.bind},
	"group_concat":   {1, math.MaxInt, bindConcat},
	"json_arrayagg":  {1, 1, bindArray},
	"json_objectagg": {2, 2, bindObject},
}

// Names lists the aggregate functions, in lower case and in order.
func Names() []string { return slices.Sorted(maps.Keys(functions)) }

// Bind makes a call of one of Names.
func Bind(env *expr.Env, name string, a Arguments) (*Call, error) {
	f, found := functions[name]
	switch {
	case !found:
		return nil, expr.Errorf(mysql.ER_SP_DOES_NOT_EXIST, "%s is not an aggregate function", strings.ToUpper(name))
	case a.Distinct && name == "count":
		f.least, f.most = 1, math.MaxInt
	case a.Distinct && strings.HasPrefix(name, "json_"):
		return nil, expr.Errorf(mysql.ER_PARSE_ERROR, "%s cannot have DISTINCT: select the distinct rows in a derived table", strings.ToUpper(name))
	case name == "min" || name == "max":
		a.Distinct = false
	}
	if err := expr.CheckArguments(name, a.Values, f.least, f.most); err != nil {
		return nil, err
	}
	if a.Distinct && a.Values[0].Type.Class() == sqltype.Double {
		// MySQL stores the distinct values in a temporary column, which rounds them to their type's decimals.
		stored, err := env.Cast(a.Values[0], a.Values[0].Type)
		if err != nil {
			return nil, err
		}
		a.Values = append([]*expr.Expr{stored}, a.Values[1:]...)
	}
	call, err := f.bind(env, a)
	if err != nil {
		return nil, err
	}
	if call.Name = name; a.Distinct {
		call.Distinct = len(a.Values)
	}
	return call, nil
}
