package session

import (
	"context"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// A prepared statement is kept as text, and each run takes the whole path: the
// logs, and with them the tables' columns, change between runs.

// Describe checks a statement without running it. It returns the number of ?
// marks and, for a query, the columns.
func (s *Session) Describe(ctx context.Context, text string) (parameters int, columns []*expr.Column, err error) {
	_, err = s.run(ctx, text, func(st *statement) (_ result, err error) {
		parameters, columns, err = st.describe(text)
		return result{}, err
	})
	return parameters, columns, err
}

func (st *statement) describe(text string) (parameters int, columns []*expr.Column, err error) {
	p, err := st.parse(text, false)
	if err != nil {
		return 0, nil, err
	}
	switch p.Tree.(type) {
	case *ast.Prepare, *ast.Execute, *ast.Deallocate:
		return 0, nil, newError(mysql.ER_UNSUPPORTED_PS, "PREPARE, EXECUTE and DEALLOCATE cannot themselves be prepared")
	}
	if query, ok := p.Query(); ok {
		st.compiler.Arguments = nil
		lowered, err := st.lowerToInspect(p, query)
		if err != nil {
			return 0, nil, err
		}
		columns = columnsOf(lowered)
	}
	return p.Parameters, columns, nil
}

// prepared is a statement that PREPARE has named.
type prepared struct {
	text    string
	release func()
}

func (st *statement) prepareNamed(n *ast.Prepare) error {
	text := n.Expr
	if variable, ok := strings.CutPrefix(text, "@"); ok {
		held := names{st}.UserVariable(variable)
		if held.Value.IsNull() || held.Type.Class() != sqltype.Chars {
			return newError(mysql.ER_WRONG_ARGUMENTS, "@%s does not hold the text of a statement", variable)
		}
		text = held.Value.Shown()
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
	args := make([]*expr.Expr, len(n.VarList))
	for i, variable := range n.VarList {
		args[i] = names{st}.UserVariable(strings.TrimPrefix(variable, "@"))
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
