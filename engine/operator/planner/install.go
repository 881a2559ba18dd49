// Package planner turns the engine's logical plan into one that suits large,
// streamed tables. It works in three steps over the whole statement:
//
//	adopt    first of all, mends what the engine builds wrongly, and checks GROUP BY
//	arrange  moves filters down, orders joins, and drops unused columns
//	bind     last of all, finds each column's place, and picks join and subquery operators
package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

// superseded names the engine's rules whose job is done here.
var superseded = []string{
	"hoistOutOfScopeFilters", "replaceSubqueries", "pushdownSubqueryAliasFilters", "pruneTables", "unnestInSubqueries",
	"replaceCrossJoins", "unnestExistsSubqueries", "pushFilters", "optimizeJoins", "applyIndexesFromOuterScope", "applyHashIn",
	"validateGroupBy", "validateUnionSchemasMatch", "cacheSubqueryAliasesInJoins", "inlineSubqueryAliasRefs",
	// It evaluates a condition without columns once, even RAND() < 0.5.
	"simplifyFilters",
}

// Install changes an analyzer's rules.
func Install(a *analyzer.Analyzer) {
	stock := map[string]analyzer.Rule{}
	for _, rule := range analyzer.OnceAfterAll {
		stock[rule.Id.String()] = rule
	}
	// The engine runs its rules again on each subquery, except the one with this id.
	once := stock["assignExecIndexes"].Id
	for _, batch := range a.Batches {
		rules := slices.DeleteFunc(slices.Clone(batch.Rules), func(r analyzer.Rule) bool {
			return slices.Contains(superseded, r.Id.String())
		})
		switch batch.Desc {
		case "pre-analyzer":
			rules = slices.Insert(rules, 0, analyzer.Rule{Id: once, Apply: step(adopt)})
		case "once-after":
			rules = slices.Insert(rules, 0, analyzer.Rule{Id: once, Apply: step(arrange)})
		case "after-all":
			at := slices.IndexFunc(rules, func(r analyzer.Rule) bool { return r.Id == once })
			bindRule := step(func(ctx *sql.Context, n sql.Node) (sql.Node, error) { return bind(ctx, a.ExecBuilder, n) })
			rules = slices.Insert(rules, at+1, analyzer.Rule{Id: once, Apply: bindRule})
			rules = slices.Insert(rules, at, analyzer.Rule{Id: once, Apply: stock["inlineSubqueryAliasRefs"].Apply})
		}
		batch.Rules = rules
	}
}

func step(change func(*sql.Context, sql.Node) (sql.Node, error)) analyzer.RuleFunc {
	return func(ctx *sql.Context, _ *analyzer.Analyzer, n sql.Node, scope *plan.Scope, _ analyzer.RuleSelector, _ *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		if scope.RecursionDepth() > 0 { // A derived table gets the early batches whatever their ids.
			return n, transform.SameTree, nil
		}
		switch n.(type) {
		case *plan.Update, *plan.DeleteFrom, *plan.CreateView, *plan.ShowCreateTable, *plan.ShowColumns:
			// The engine looks into these plans, or keeps them for later statements.
			return n, transform.SameTree, nil
		}
		n, err := change(ctx, n)
		return n, transform.NewTree, err
	}
}

func arrange(ctx *sql.Context, n sql.Node) (sql.Node, error) {
	n, err := placeFilters(ctx, n, nil)
	if err != nil {
		return nil, err
	}
	return prune(ctx, n, nil)
}
