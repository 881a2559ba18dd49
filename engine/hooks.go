package engine

import (
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"

	"github.com/binlogsql/binlogsql/engine/exact"
	"github.com/binlogsql/binlogsql/engine/operator"
	"github.com/binlogsql/binlogsql/engine/pushdown"
	"github.com/binlogsql/binlogsql/engine/session"
)

// newAnalyzer puts our planning and execution into go-mysql-server.
func newAnalyzer(catalog session.Catalog, options Options) *analyzer.Analyzer {
	if options.NoHooks {
		return session.NewAnalyzer(catalog, sql.DefaultMySQLParser, nil)
	}
	a := session.NewAnalyzer(catalog, exact.Parser(operator.Parser{}), append(exact.Refusals(), operator.Functions()...))
	installLiveFilters(a)
	operator.Install(a)
	pushdown.Install(a)
	return a
}

// explainer gives what EXPLAIN needs to show the work that is pushed into scans.
func explainer(options Options) func(*sql.Context, sql.Node) (sql.Node, error) {
	if options.NoHooks {
		return nil
	}
	return pushdown.Explain
}
