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
	// unqualified are the columns that * lists and that a name without a table can mean. Of two
	// columns that USING joins, only one is here.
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

// belongsTo tells whether a column is one of the named table. An empty name matches every column.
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

// scope is what names mean at one place in a query. A scope does not change: a method that
// narrows it returns another.
type scope struct {
	// outer is the scope of the enclosing query, at the place of this one.
	outer *scope
	// statement is the one whose text this place is in, which may be a view's.
	statement *Statement
	// database is that of tables which are named without one.
	database string
	ctes     *cte

	from   relation
	clause clause
	// block is nil in FROM, and in a condition that stands alone.
	block *block
	// inAggregate and inWindow tell that the place is inside such a call.
	inAggregate, inWindow bool
	// mayAssign tells that := can stand here.
	mayAssign bool
}

// over returns the scope of a query nested in s, for one of its clauses and the relation that it reads.
func (s *scope) over(from relation, in clause) *scope {
	return &scope{outer: s, statement: s.statement, database: s.database, ctes: s.ctes, from: from, clause: in}
}

func (s *scope) in(c clause) *scope {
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
	// In HAVING, MySQL sees only columns that are selected or are keys. It does no harm to
	// see those that a key is computed from, as in GROUP BY DATE(t) HAVING DATE(t) > ….
	if s.clause == havingClause && len(s.block.keys) > 0 {
		if column := s.from.find(name.Qualifier, name.Name.String(), s.clause); column != nil {
			return column.Read()
		}
	}
	check(r.unknownColumn(s, name))
	return nil
}

// ownColumn looks for a name in the query of s alone, and returns nil if it is not there.
// Direct is false if the name is written in a subquery of that query.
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
	// The select list's names are seen by later clauses, and by subqueries in later items.
	if s.block != nil && (!direct || s.clause != selectClause && !s.inWindow) {
		if item := s.block.itemNamed(name, s.clause); item != nil {
			return s.reuse(item)
		}
	}
	return nil
}
