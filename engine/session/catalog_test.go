package session

import (
	"context"
	"errors"
	"testing"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/analyzer"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
)

func TestACancelledStatementRunsNoFurtherRule(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	runs := 0
	rule := analyzer.Rule{Apply: func(_ *sql.Context, _ *analyzer.Analyzer, n sql.Node, _ *plan.Scope, _ analyzer.RuleSelector, _ *sql.QueryFlags) (sql.Node, transform.TreeIdentity, error) {
		runs++
		cancel()
		return n, transform.SameTree, nil
	}}
	a := &analyzer.Analyzer{Batches: []*analyzer.Batch{{Iterations: 1, Rules: []analyzer.Rule{rule, rule}}}}
	NewHost(Config{Analyzer: a}).Close()
	_, _, err := a.Batches[0].Eval(sql.NewContext(ctx), a, plan.NewEmptyTableWithSchema(nil), nil, analyzer.DefaultRuleSelector, nil)
	if runs != 1 || !errors.Is(err, context.Canceled) {
		t.Errorf("%d rules ran, and the error is %v", runs, err)
	}
}
