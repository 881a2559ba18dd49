package frontend

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
)

// relation is a FROM clause, or a part of one.
type relation struct {
	node plan.Node
	// columns has every column, table after table.
	columns []*expr.Column
	// unqualified has the columns that * lists and that a name without a table can mean. Of two columns that USING
	// joins, it has only one.
	unqualified []*expr.Column
}

func relationOf(node plan.Node) relation { return relation{node, node.Columns(), node.Columns()} }

func (r relation) has(column *expr.Column) bool { return slices.Contains(r.columns, column) }

// find returns the column that a name means, or nil.
func (r relation) find(table ast.TableName, name string, in clause) (found *expr.Column) {
	candidates := r.columns
	if table.IsEmpty() {
		candidates = r.unqualified
	}
	for _, c := range candidates {
		if !strings.EqualFold(c.Name, name) || !belongsTo(c, table) {
			continue
		}
		if found != nil {
			fail(mysql.ER_NON_UNIQ_ERROR, "column %s in %s is ambiguous: both %s and %s have it", name, in, found.Table, c.Table)
		}
		found = c
	}
	return found
}

// belongsTo tells whether a column belongs to the named table. An empty name matches every column.
func belongsTo(c *expr.Column, table ast.TableName) bool {
	return table.IsEmpty() || strings.EqualFold(c.Table, table.Name.String()) &&
		(table.DbQualifier.IsEmpty() || strings.EqualFold(c.Database, table.DbQualifier.String()))
}

// clause is the part of a query that an expression stands in.
type clause string

const (
	fromClause    clause = "FROM"
	onClause      clause = "ON"
	whereClause   clause = "WHERE"
	groupByClause clause = "GROUP BY"
	selectClause  clause = "the select list"
	havingClause  clause = "HAVING"
	orderByClause clause = "ORDER BY"
)

// followsGrouping tells whether the clause is evaluated after GROUP BY, and so can have aggregates.
func (c clause) followsGrouping() bool {
	return c == selectClause || c == havingClause || c == orderByClause
}

// scope says what names mean at one point in a query. A scope is not changed once it is in use: its methods return
// modified copies.
type scope struct {
	// outer is the scope of the enclosing query, at the point where this query stands.
	outer *scope
	// statement is the statement whose text is being lowered. Inside a view, that is the view's CREATE VIEW.
	statement *Statement
	// database is the default database, for tables that are named without one.
	database string
	ctes     *cte

	from   relation
	clause clause
	// block is nil in FROM, and in a condition that stands alone.
	block *block
	// inAggregate and inWindow are set inside the arguments of an aggregate, and of a window function.
	inAggregate, inWindow bool
	// mayAssign tells that := is allowed here.
	mayAssign bool
}

// nested returns the scope of a query nested in s, for a clause of that query which reads the relation from.
func (s *scope) nested(from relation, in clause) *scope {
	return &scope{outer: s, statement: s.statement, database: s.database, ctes: s.ctes, from: from, clause: in}
}

func (s *scope) inClause(c clause) *scope {
	changed := *s
	changed.clause = c
	return &changed
}

// column resolves a name in the innermost query that has it.
func (r *resolver) column(s *scope, name *ast.ColName) *expr.Expr {
	for around := s; around != nil; around = around.outer {
		if e := around.ownColumn(name, around == s); e != nil {
			return e
		}
	}
	// In HAVING, MySQL sees only the columns that are selected or are keys. We also see the other columns of FROM,
	// which allows GROUP BY DATE(t) HAVING DATE(t) > … and changes no valid query.
	if s.clause == havingClause && len(s.block.keys) > 0 {
		if column := s.from.find(name.Qualifier, name.Name.String(), s.clause); column != nil {
			return column.Read()
		}
	}
	check(r.unknownColumn(s, name))
	return nil
}

// ownColumn looks for a name in the query of s alone, and returns nil if the name is not there. direct is false if the
// name is written in a subquery of that query.
func (s *scope) ownColumn(name *ast.ColName, direct bool) *expr.Expr {
	if s.clause == havingClause && !s.inAggregate {
		if key := s.block.keyNamed(name); key != nil {
			return key.Read()
		}
		if item := s.block.itemNamed(name, s.clause); item != nil {
			return s.reuse(item)
		}
		if direct {
			return nil
		}
	}
	if column := s.from.find(name.Qualifier, name.Name.String(), s.clause); column != nil {
		return column.Read()
	}
	// Aliases are visible in later clauses, and in the subqueries of later items.
	if s.block != nil && (!direct || s.clause != selectClause && !s.inWindow) {
		if item := s.block.itemNamed(name, s.clause); item != nil {
			return s.reuse(item)
		}
	}
	return nil
}
