package exact

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	gmsfunction "github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"
	vitess "github.com/dolthub/vitess/go/mysql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// stockFunction is one that is left to the catalog, since it reads the session
// or gives a new value each time, which go-mysql-server's planner must know.
type stockFunction struct {
	// name is the catalog's, if it has another.
	name string
	// argument prepares the argument, if the function can have one.
	argument func(site) sql.Expression
}

var stockFunctions = map[string]stockFunction{
	"connection_id": {}, "database": {}, "schema": {}, "version": {},
	"user": {}, "session_user": {name: "user"}, "system_user": {name: "user"}, "current_user": {}, "current_role": {},
	"found_rows": {}, "row_count": {}, "last_insert_id": {argument: insertID},
	"uuid": {}, "uuid_short": {}, "sleep": {argument: sleepSeconds},
	"random_bytes": {argument: func(s site) sql.Expression { return s.as(s.args[0], types.Int64) }},
	"rand": {argument: func(s site) sql.Expression {
		return s.refuse("RAND with a seed is not supported: for a repeatable sample, use CRC32(key) %% 100 < 10")
	}},
}

func insertID(s site) sql.Expression {
	v, _ := s.constant(0)
	if n, ok := sqltype.IntegerOf(v); !ok || n.Negative || n.Magnitude > math.MaxInt64 {
		return s.refuse("LAST_INSERT_ID takes only a constant integer, from 0")
	}
	return s.args[0]
}

func sleepSeconds(s site) sql.Expression {
	return s.with("seconds", s.as(s.args[0], types.Float64)).node(types.Float64, func(ctx *sql.Context, args []sql.Expression, row sql.Row) (any, error) {
		v, err := args[0].Eval(ctx, row)
		seconds, ok := v.(float64)
		if err == nil && (!ok || seconds < 0) {
			err = errors.New("Incorrect arguments to sleep: it takes a number of seconds, from 0")
		}
		return min(seconds, math.MaxInt32), err
	})
}

func (f stockFunction) mark(e *ast.FuncExpr, args []ast.Expr) ast.Expr {
	name, inner := e.Name.Lowered(), *e
	if f.name != "" {
		inner.Name = ast.NewColIdent(f.name)
	}
	if f.argument != nil {
		inner.Exprs = make(ast.SelectExprs, len(args))
		for i, arg := range args {
			inner.Exprs[i] = &ast.AliasedExpr{Expr: marked(arg, name, f.argument, arg)}
		}
	}
	return marked(e, name, stockResult, &inner)
}

// stockName is the name of the call around a stock function, which prints as that function.
const stockName = "a function"

// stockResult gives a stock function's text the collation of a literal.
func stockResult(s site) sql.Expression {
	if s.class(0) != sqltype.Chars {
		return s.args[0]
	}
	return s.with(stockName, s.args[0]).str(s.collation(), firstText)
}

// Refusals shadow, in a catalog, each function of go-mysql-server that is not a
// stock function of ours. A call that Parser has marked does not reach the catalog.
func Refusals() (refusals []sql.Function) {
	for _, builtIn := range gmsfunction.BuiltIns {
		name := builtIn.FunctionName()
		if _, kept := stockFunctions[name]; !kept {
			refusals = append(refusals, sql.FunctionN{Name: name, Fn: func(*sql.Context, ...sql.Expression) (sql.Expression, error) {
				return nil, unsupportedFunction(name)
			}})
		}
	}
	return refusals
}

func unsupportedFunction(name string) error {
	advice := "docs/functions.md lists those that are"
	switch {
	case name == "compress":
		advice = "its bytes would not be MySQL's; compare with UNCOMPRESS of the other side"
	case strings.Contains(name, "vec"):
		advice = "HEX shows the bytes of a vector"
	case slices.Contains([]string{"first", "last"}, name):
		advice = "use ANY_VALUE, or FIRST_VALUE or LAST_VALUE over a window"
	}
	return vitess.NewSQLError(vitess.ERNotSupportedYet, vitess.SSClientError, "the function %s is not supported: %s", strings.ToUpper(name), advice)
}
