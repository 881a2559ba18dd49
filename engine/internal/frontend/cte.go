package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// cte is a common table expression. Through earlier, it is also the head of the list of all that are in scope.
type cte struct {
	earlier *cte
	name    string
	columns ast.Columns
	body    ast.SelectStatement
	// scope is the scope in which the body is lowered. Under WITH RECURSIVE, it includes this cte itself.
	scope     *scope
	recursive bool

	// firstUse is the node through which the first use reads the body. share redirects it to the spool.
	firstUse *plan.Project
	// spool is set once it is decided that all uses share one computation of the body.
	spool *plan.Spool
	// recursion is set while the body of a recursive cte is being lowered.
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

// with returns the scope that follows a WITH clause. The clause may be nil.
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

// useCTE lowers one use of a common table expression. A body that only filters and projects a table is lowered again
// for each use, so that each scan reads only what it needs. Any other body is computed once and shared. Otherwise the
// work would double at each link of a chain in which each cte uses the previous one twice.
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
	// As in MySQL, random values are drawn only once. That takes a spool even for a single use, which may be read many
	// times.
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

// share moves the body from its first use into a spool. It returns false if the body reads a column of an enclosing
// query, and so cannot be shared.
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

// renamed returns a projection that gives a node's values in new columns.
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
