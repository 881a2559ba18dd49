package session

import (
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/variables"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator"
)

// Catalog is the databases and table functions that all sessions share.
type Catalog interface {
	sql.DatabaseProvider
	sql.TableFunctionProvider
}

var setUpProcess = sync.OnceFunc(func() {
	variables.InitStatusVariables()
	// This fails only for an unknown name or a value of the wrong type.
	_ = sql.SystemVariables.AssignValues(map[string]any{
		"version": Version, "version_comment": "binlogsql", "max_allowed_packet": int64(MaxValue), "secure_file_priv": "NULL",
		"lc_time_names": "en_US",
	})
})

// NewAnalyzer returns an analyzer over the catalog, in which each session also
// finds its own views and temporary tables. Its rules see only the statements
// that are not queries.
func NewAnalyzer(catalog Catalog) *analyzer.Analyzer {
	setUpProcess()
	p := provider{catalog, map[string]sql.Function{}}
	for _, function := range slices.Concat(exact.Refusals(), ownFunctions()) {
		p.functions[strings.ToLower(function.FunctionName())] = function
	}
	a := analyzer.NewBuilder(p).AddOverrides(sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: exact.Parser(guardedParser{})}}).Build()
	for _, batch := range a.Batches {
		// assignRoutines lists every database for every statement, which would read all
		// the logs. trackProcess hides tables inside a wrapper.
		batch.Rules = slices.DeleteFunc(slices.Clone(batch.Rules), func(rule analyzer.Rule) bool {
			return rule.Id == analyzer.TrackProcessId || rule.Id.String() == "assignRoutines"
		})
	}
	a.Catalog.InfoSchema = informationSchema{a.Catalog.InfoSchema}
	a.Catalog.AuthHandler = sql.NoopAuthorizationHandler{}
	operator.Install(a.ExecBuilder)
	return a
}

// provider lays the session's objects over the shared catalog.
type provider struct {
	Catalog
	functions map[string]sql.Function
}

func (p provider) Database(ctx *sql.Context, name string) (sql.Database, error) {
	if system, ok := findSystemDatabase(name); ok {
		return system, nil
	}
	shared, err := p.Catalog.Database(ctx, name)
	if err != nil {
		return nil, err
	}
	return database{shared}, nil
}

func (p provider) HasDatabase(ctx *sql.Context, name string) bool {
	_, err := p.Database(ctx, name)
	return err == nil
}

func (p provider) AllDatabases(ctx *sql.Context) []sql.Database {
	var all []sql.Database
	for _, shared := range p.Catalog.AllDatabases(ctx) {
		all = append(all, database{shared})
	}
	return all
}

func (p provider) Function(_ *sql.Context, _, name string) (sql.Function, bool) {
	function, ok := p.functions[strings.ToLower(name)]
	return function, ok
}
