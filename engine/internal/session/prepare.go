package session

import (
	"context"
	"math"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/resolve"
)

// A prepared statement is kept as text, and each run takes the whole path: the
// logs, and with them the tables' columns, change between runs.

// Describe checks a statement without running it. It returns the number of ?
// marks and, for a query, the columns.
func (s *Session) Describe(ctx context.Context, text string) (parameters int, columns []Column, err error) {
	_, err = s.run(ctx, text, func(st *statement) (result, error) {
		var schema sql.Schema
		var err error
		parameters, schema, err = st.describe(text)
		columns = columnsOf(schema)
		return result{}, err
	})
	return parameters, columns, err
}

func (st *statement) describe(text string) (parameters int, schema sql.Schema, err error) {
	p, err := st.parse(text, false)
	if err != nil {
		return 0, nil, err
	}
	switch p.tree.(type) {
	case *ast.Prepare, *ast.Execute, *ast.Deallocate:
		return 0, nil, newError(mysql.ER_UNSUPPORTED_PS, "PREPARE, EXECUTE and DEALLOCATE cannot themselves be prepared")
	}
	if query, ok := p.query(); ok {
		resolved, err := resolve.Query(st.ctx, st.names(p), query, math.MaxInt64)
		if err != nil {
			return 0, nil, err
		}
		schema = resolved.Schema(st.ctx)
	}
	return p.parameters, schema, nil
}

// prepared is a statement that PREPARE has named.
type prepared struct {
	text    string
	release func()
}

func (st *statement) prepareNamed(n *ast.Prepare) error {
	text := n.Expr
	if variable, ok := strings.CutPrefix(text, "@"); ok {
		_, value, err := st.ctx.GetUserVariable(st.ctx, variable)
		if err != nil {
			return err
		}
		if text, ok = value.(string); !ok {
			return newError(mysql.ER_WRONG_ARGUMENTS, "@%s does not hold the text of a statement", variable)
		}
	}
	if _, _, err := st.describe(text); err != nil {
		return err
	}
	release, err := st.session.Hold(len(n.Name) + len(text))
	if err != nil {
		return err
	}
	_ = st.deallocateNamed(n.Name) // the name need not be in use
	st.session.state.prepared[strings.ToLower(n.Name)] = prepared{text, release}
	return nil
}

func (st *statement) named(name string) (prepared, error) {
	found, ok := st.session.state.prepared[strings.ToLower(name)]
	if !ok {
		return prepared{}, newError(mysql.ER_UNKNOWN_STMT_HANDLER, "no statement is prepared as %s", name)
	}
	return found, nil
}

func (st *statement) executeNamed(n *ast.Execute) (result, error) {
	found, err := st.named(n.Name)
	if err != nil {
		return result{}, err
	}
	args := make([]any, len(n.VarList))
	for i, variable := range n.VarList {
		typ, value, err := st.ctx.GetUserVariable(st.ctx, strings.TrimPrefix(variable, "@"))
		if err != nil {
			return result{}, err
		}
		if typ == nil {
			typ = types.Null
		}
		args[i] = expression.NewLiteral(value, typ)
	}
	return st.execute(found.text, args)
}

func (st *statement) deallocateNamed(name string) error {
	found, err := st.named(name)
	if err != nil {
		return err
	}
	found.release()
	delete(st.session.state.prepared, strings.ToLower(name))
	return nil
}
