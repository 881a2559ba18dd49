package session

import (
	"slices"
	"strings"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/information_schema"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/variables"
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
	})
	// While this list is empty, a simple SELECT takes a short cut past the
	// analyzer's own rules: ours would be skipped, and the removed ones run.
	analyzer.AlwaysBeforeDefault = append(analyzer.AlwaysBeforeDefault, analyzer.Rule{
		Id: -1,
		Apply: func(_ *sql.Context, _ *analyzer.Analyzer, n sql.Node, _ *plan.Scope, _ analyzer.RuleSelector, _ *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
			return n, transform.SameTree, nil
		},
	})
})

// NewAnalyzer returns an analyzer over the catalog, in which each session also
// finds its own views and temporary tables. The functions shadow built-in ones,
// and a later one an earlier.
func NewAnalyzer(catalog Catalog, parser sql.Parser, functions []sql.Function) *analyzer.Analyzer {
	setUpProcess()
	p := provider{catalog, map[string]sql.Function{}}
	for _, function := range slices.Concat(functions, ownFunctions()) {
		p.functions[strings.ToLower(function.FunctionName())] = function
	}
	a := analyzer.NewBuilder(p).AddOverrides(sql.EngineOverrides{Builder: sql.BuilderOverrides{Parser: parser}}).Build()
	for _, batch := range a.Batches {
		// assignRoutines lists every database for every SELECT, which would read all
		// the logs. trackProcess hides tables inside a wrapper.
		batch.Rules = slices.DeleteFunc(slices.Clone(batch.Rules), func(rule analyzer.Rule) bool {
			return rule.Id == analyzer.TrackProcessId || rule.Id.String() == "assignRoutines"
		})
	}
	a.Catalog.InfoSchema = informationSchema{a.Catalog.InfoSchema}
	a.Catalog.AuthHandler = sql.NoopAuthorizationHandler{}
	return a
}

// stopBetweenRules lets a cancelled statement leave the analyzer, which never looks at its context.
func stopBetweenRules(a *analyzer.Analyzer) {
	for _, batch := range a.Batches {
		for i, rule := range batch.Rules {
			batch.Rules[i].Apply = func(ctx *sql.Context, a *analyzer.Analyzer, n sql.Node, scope *plan.Scope, selector analyzer.RuleSelector, flags *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
				if err := ctx.Err(); err != nil {
					return nil, transform.SameTree, err
				}
				return rule.Apply(ctx, a, n, scope, selector, flags)
			}
		}
	}
}

// informationSchema hands out new tables each time: the stock ones keep what a
// query found, for the next query of any session to see.
type informationSchema struct{ sql.Database }

func (informationSchema) GetTableInsensitive(ctx *sql.Context, name string) (sql.Table, bool, error) {
	table, found, err := information_schema.NewInformationSchemaDatabase().GetTableInsensitive(ctx, name)
	if name = strings.ToLower(name); found && (strings.HasSuffix(name, "_privileges") || name == "user_attributes") {
		// These would read accounts, and there are none.
		table = &memoryTable{name: table.Name(), schema: table.Schema(ctx)}
	}
	if columns, ok := table.(*information_schema.ColumnsTable); ok {
		columns.RowIter = tableByTable(columns.RowIter)
	}
	return table, found, err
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
