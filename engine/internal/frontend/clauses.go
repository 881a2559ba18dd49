package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"
)

// The parser reads more than we run, and a field of its tree that nothing reads is a clause that is dropped in silence.
// So each such clause is refused: here, or inside a query where it is lowered. A test accounts for every field.

func refuseIf(present bool, clause string) {
	if present {
		unsupported("%s is not supported", clause)
	}
}

// CheckClauses refuses a statement of a kind that we run, if it has a clause that we do not.
func (s *Statement) CheckClauses() (err error) {
	defer catch(&err)
	switch n := s.Tree.(type) {
	case ast.SelectStatement:
		checkInto(n)
	case *ast.Explain:
		// TRADITIONAL is the default, so it too gets the tree.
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

// checkTableSpec lets through what changes no result: a temporary table's options, and its plain indexes.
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
