package session

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func refusal(subject, advice string) error {
	return newError(mysql.ER_OPTION_PREVENTS_STATEMENT, "%s not allowed: binlogsql only reads logs; %s", subject, advice)
}

// guardKind lets through the kinds of statement that change nothing outside the
// session. What is not listed is refused, so a newer parser opens no door.
func guardKind(tree ast.Statement) error {
	switch n := tree.(type) {
	case ast.SelectStatement, *ast.Show, *ast.ShowGrants, *ast.ShowPrivileges, *ast.Set, *ast.Use, *ast.Kill,
		*ast.Prepare, *ast.Execute, *ast.Deallocate,
		*ast.Begin, *ast.Commit, *ast.Rollback, *ast.Savepoint, *ast.RollbackSavepoint, *ast.ReleaseSavepoint,
		*ast.LockTables, *ast.UnlockTables:
		return nil
	case *ast.Explain:
		if _, ok := n.Statement.(ast.SelectStatement); ok {
			return nil
		}
	case *ast.DDL:
		if definitionOf(n) != otherDefinition {
			return nil
		}
	}
	return refusal("this statement is", "to keep a result, use CREATE TEMPORARY TABLE name AS SELECT or CREATE VIEW")
}

// guardAssignments refuses a SET that reaches beyond the session. It looks at
// the bound plan, where the many spellings of a scope have become one.
func guardAssignments(bound sql.Node) error {
	set, ok := bound.(*plan.Set)
	if !ok {
		return nil
	}
	for _, assignment := range set.Exprs {
		variable, ok := assignment.Children()[0].(*expression.SystemVar)
		if !ok {
			continue
		}
		if scope, ok := variable.Scope.(*sql.MysqlScope); !ok || scope.Type != sql.SystemVariableScope_Session {
			return refusal("SET GLOBAL and SET PERSIST are", "use SET SESSION")
		}
	}
	return nil
}

// ownFunctions are those that we add or take away. LOAD_FILE is refused here, by
// name, so that no place where a call can stand is missed.
func ownFunctions() []sql.Function {
	constant := func(name, value string) sql.Function {
		return sql.Function0{Name: name, Fn: func(*sql.Context) sql.Expression { return expression.NewLiteral(value, sqltype.Word) }}
	}
	return []sql.Function{
		constant("version", Version),
		constant("current_role", "NONE"),
		sql.FunctionN{Name: "load_file", Fn: func(*sql.Context, ...sql.Expression) (sql.Expression, error) {
			return nil, refusal("LOAD_FILE is", "give a file to join with --attach")
		}},
	}
}
