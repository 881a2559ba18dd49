package session

import (
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/planbuilder"
	"github.com/dolthub/go-mysql-server/sql/variables"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
	"github.com/binlogsql/binlogsql/internal/bridge"
	"github.com/binlogsql/binlogsql/internal/scan"
)

// go-mysql-server runs no query. It keeps the system variables, and it answers SHOW, USE and
// information_schema. This file has the changes that we make to it for that, and stock_test.go checks each.

// processVariables are the globals of go-mysql-server that we set.
var processVariables = map[string]any{
	"version": Version, "version_comment": "binlogsql", "max_allowed_packet": int64(MaxValue), "secure_file_priv": "NULL",
	"lc_time_names": "en_US",
}

var setUpProcess = sync.OnceFunc(func() {
	variables.InitStatusVariables()
	_ = sql.SystemVariables.AssignValues(processVariables) // It fails only for an unknown name or a value of the wrong type.
})

// removedRules are left out of the analyzer. assignRoutines lists every database for every statement,
// which would read all the logs. trackProcess needs go-mysql-server's own list of processes.
var removedRules = []string{"assignRoutines", "trackProcess"}

// newAnalyzer returns an analyzer over the catalog, in which each session also finds its own views
// and temporary tables.
func newAnalyzer(catalog sql.DatabaseProvider) *analyzer.Analyzer {
	a := analyzer.NewDefault(provider{catalog})
	for _, batch := range a.Batches {
		batch.Rules = slices.DeleteFunc(slices.Clone(batch.Rules), func(rule analyzer.Rule) bool {
			return slices.Contains(removedRules, rule.Id.String())
		})
	}
	a.Catalog.InfoSchema = informationSchema{a.Catalog.InfoSchema}
	a.Catalog.AuthHandler = sql.NoopAuthorizationHandler{}
	return a
}

// stockRows is a result of go-mysql-server's.
type stockRows struct {
	schema sql.Schema
	rows   []sql.Row
}

// runStock has go-mysql-server run a statement that is no query, and has no expression in it.
func (st *statement) runStock(p *frontend.Statement, tree ast.Statement) (*stockRows, error) {
	a := st.session.host.analyzer()
	node, flags, err := planbuilder.New(st.ctx, a.Catalog, nil).BindOnly(tree, p.Rewritten, nil)
	if err != nil {
		return nil, err
	}
	if err := guardAssignments(node); err != nil {
		return nil, err
	}
	if node, err = a.Analyze(st.ctx, node, nil, flags); err != nil {
		return nil, err
	}
	iter, err := a.ExecBuilder.Build(st.ctx, node, nil)
	if err != nil {
		return nil, err
	}
	rows, err := sql.RowIterToRows(st.ctx, iter)
	return &stockRows{node.Schema(st.ctx).Copy(), rows}, err
}

// table presents the rows to the executor.
func (r *stockRows) table(ctx *sql.Context, name string) (scan.Table, error) {
	return bridge.FromRows(ctx, name, r.schema, func(*sql.Context) (sql.RowIter, error) { return sql.RowsToRowIter(r.rows...), nil })
}
