package session

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
)

func refusal(subject, advice string) error {
	return newError(mysql.ER_OPTION_PREVENTS_STATEMENT, "%s not allowed: binlogsql only reads logs; %s", subject, advice)
}

// parse reads one statement, or with script the first of several, and refuses what we would not run as MySQL does.
func (st *statement) parse(text string, script bool) (*frontend.Statement, error) {
	p, err := await(st, func() (*frontend.Statement, error) { return st.compiler.Parse(text, script) })
	if err != nil || p.Tree == nil {
		return p, err
	}
	if err := guardKind(p.Tree); err != nil {
		return nil, err
	}
	for _, name := range p.HintedVariables {
		if !slices.Contains(idleVariables, name) {
			return nil, notSupported("the hint SET_VAR for " + name)
		}
	}
	return p, p.CheckClauses()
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
