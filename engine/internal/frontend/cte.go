package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// cte is a common table expression, and the head of the list of those that are in scope.
type cte struct {
	earlier *cte
	name    string
	columns ast.Columns
	body    ast.SelectStatement
	// scope is where it is defined. A recursive one is in its own.
	scope     *scope
	recursive bool

	// firstUse gives the body's columns to the first table that names it.
	firstUse *plan.Project
	// spool is set once the body's rows are known to be worth computing only once.
	spool *plan.Spool
	// recursion is set while the body of a recursive one is being lowered.
	recursion *recursion
}

func (c *cte) find(name ast.TableName) *cte {
	for ; c != nil && name.DbQualifier.IsEmpty(); c = c.earlier {
		if strings.EqualFold(c.name, name.Name.String()) {
			return c
		}
	}
	return nil
}

// with is the scope after a WITH clause, which can be nil.
func (s *scope) with(with *ast.With) *scope {
	if with == nil {
		return s
	}
	defined := map[string]bool{}
	for _, definition := range with.Ctes {
		name := definition.As.String()
		if defined[strings.ToLower(name)] {
			fail(mysql.ER_NONUNIQ_TABLE, "WITH defines %s twice", name)
		}
		defined[strings.ToLower(name)] = true
		body, ok := definition.Expr.(*ast.Subquery)
		if !ok {
			fail(mysql.ER_PARSE_ERROR, "each row of VALUES in WITH %s is written as ROW(…)", name)
		}
		after := *s
		after.ctes = &cte{earlier: s.ctes, name: name, columns: definition.Columns, body: body.Select, scope: s, recursive: with.Recursive}
		if with.Recursive {
			after.ctes.scope = &after
		}
		s = &after
	}
	return s
}

// useCTE lowers one use. A body that only filters and projects a table is lowered anew for each, so that each scan
// reads only what it needs. Any other is computed once: else a chain in which each uses the last twice would double at every step.
func (r *resolver) useCTE(s *scope, c *cte, alias string) relation {
	if c.recursion != nil {
		return r.previousRound(s, c, alias)
	}
	if c.firstUse != nil && c.spool == nil && !isPlainScan(c.firstUse) {
		c.share()
	}
	if c.spool != nil {
		return r.derived(renamed(sharedRows(c.spool)), alias, c.columns)
	}
	volatileCalls := r.volatileCalls
	use := renamed(r.cteBody(c))
	isFirst := c.firstUse == nil
	if isFirst {
		c.firstUse = use
	}
	// As in MySQL, random values are drawn once, even if the one use is read many times.
	if r.volatileCalls > volatileCalls && !c.share() && !isFirst {
		unsupported("%s has random values, reads an enclosing query and is used twice, which is not supported", c.name)
	}
	return r.derived(use, alias, c.columns)
}

func (r *resolver) cteBody(c *cte) plan.Node {
	if c.recursive {
		return r.recursive(c).node
	}
	return r.query(c.scope, c.body, false).node
}

// share puts the body of the first use into a spool, unless it reads an enclosing query.
func (c *cte) share() bool {
	body := c.firstUse.Input
	if len(plan.OuterReads(body)) > 0 {
		return false
	}
	c.spool = &plan.Spool{Input: body}
	c.firstUse.Input = sharedRows(c.spool)
	return true
}

func sharedRows(spool *plan.Spool) plan.Node {
	return &plan.Shared{Spool: spool, Output: spool.Input.Columns()}
}

// renamed gives a node's values in new columns.
func renamed(node plan.Node) *plan.Project {
	project := &plan.Project{Input: node}
	for _, c := range node.Columns() {
		project.Items = append(project.Items, plan.Compute(c.Name, c.Read()))
	}
	return project
}

func isPlainScan(node plan.Node) bool {
	return !plan.Contains(node, func(n plan.Node) bool {
		switch n.(type) {
		case *plan.Scan, *plan.Filter, *plan.Project, *plan.Values:
			return slices.ContainsFunc(plan.Exprs(n), (*expr.Expr).HasSubquery)
		}
		return true
	})
}
