package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// The parser accepts more syntax than we run, and any field of its tree that we ignored would be a clause dropped in
// silence. So each such clause is refused: here if it belongs to a statement, or where the query is lowered if it
// belongs to a query. A test checks that every field of the tree is either read or refused.

func refuseIf(present bool, clause string) {
	if present {
		unsupported("%s is not supported", clause)
	}
}

// CheckClauses returns an error if the statement has a clause that we do not support.
func (s *Statement) CheckClauses() (err error) {
	defer catch(&err)
	switch n := s.Tree.(type) {
	case ast.SelectStatement:
		checkInto(n)
	case *ast.Explain:
		// TRADITIONAL is MySQL's name for the default format, and our default format is the tree.
		format := strings.ToUpper(n.ExplainFormat)
		refuseIf(format != "" && format != "TREE" && format != "TRADITIONAL", "EXPLAIN FORMAT="+format)
		refuseIf(n.Plan, "EXPLAIN PLAN")
		if query, ok := n.Statement.(ast.SelectStatement); ok {
			checkInto(query)
		}
	case *ast.Show:
		refuseIf(n.Extended, "SHOW EXTENDED")
		refuseIf(n.ShowTablesOpt != nil && n.ShowTablesOpt.AsOf != nil, "AS OF")
	case *ast.ShowGrants:
		refuseIf(n.For != nil, "SHOW GRANTS FOR")
	case *ast.Set:
		for _, assignment := range n.Exprs {
			value, ok := assignment.Expr.(*ast.Default)
			refuseIf(ok && value.ColName != "", "DEFAULT()")
		}
	case *ast.DDL:
		refuseIf(n.ViewSpec != nil && n.ViewSpec.CheckOption != "", "WITH CHECK OPTION")
		if n.TableSpec != nil {
			checkTableSpec(n.TableSpec)
		}
	}
	return nil
}

func checkInto(query ast.SelectStatement) {
	if into := query.GetInto(); into != nil && len(into.Variables) == 0 {
		fail(mysql.ER_OPTION_PREVENTS_STATEMENT,
			"INTO OUTFILE and INTO DUMPFILE are not allowed: binlogsql only reads logs; redirect the client's output instead")
	}
}

// checkTableSpec accepts only the parts of a temporary table's definition that cannot change a result: table options
// and plain indexes.
func checkTableSpec(spec *ast.TableSpec) {
	refuseIf(len(spec.Constraints) > 0, "a constraint on a temporary table")
	refuseIf(spec.PartitionOpt != nil, "PARTITION BY on a temporary table")
	for _, index := range spec.Indexes {
		refuseIf(index.Info.Primary, "PRIMARY KEY on a temporary table")
		refuseIf(index.Info.Unique, "UNIQUE on a temporary table")
		isPlain := !index.Info.Spatial && !index.Info.Fulltext && !index.Info.Vector && len(index.Options) == 0 &&
			!slices.ContainsFunc(index.Fields, func(field *ast.IndexField) bool { return field.Expression != nil || field.Length != nil })
		refuseIf(!isPlain, "an index on a temporary table that is more than a list of columns")
	}
}
