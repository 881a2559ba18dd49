package frontend

import (
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

func unparenthesized(statement ast.SelectStatement) ast.SelectStatement {
	if enclosed, ok := statement.(*ast.ParenSelect); ok {
		return unparenthesized(enclosed.Select)
	}
	return statement
}

// setOperator returns ast.UnionStr, ast.IntersectStr or ast.ExceptStr.
func setOperator(set *ast.SetOp) (operator string, distinct bool) {
	operator, quantifier, _ := strings.Cut(set.Type, " ")
	return operator, quantifier != "all"
}

// setTree is a tree of set operations whose queries are already lowered. A leaf has no operator, and holds one query.
type setTree struct {
	operator    string
	distinct    bool
	left, right *setTree
	leaf        query
}

// setOperation lowers a tree of UNION, INTERSECT and EXCEPT. As in MySQL, each column has one type throughout the tree,
// which must hold that column's values from every branch. So all branches are lowered first, and converted afterwards.
func (r *resolver) setOperation(s *scope, set *ast.SetOp) query {
	s = s.with(set.With)
	var branches []query
	tree := r.setTree(s, set, &branches)
	for _, branch := range branches {
		checkWidths(len(branches[0].items), len(branch.items))
	}
	columns := make([]*expr.Column, len(branches[0].items))
	for i, first := range branches[0].items {
		values := make([]*expr.Expr, len(branches))
		for j, branch := range branches {
			values[j] = branch.items[i].expr
		}
		columns[i] = r.commonColumn(first.name, values)
	}
	return r.selectAll(s, relationOf(r.combine(tree, columns)), set.OrderBy, set.Limit)
}

func (r *resolver) setTree(s *scope, set *ast.SetOp, branches *[]query) *setTree {
	defer r.descend(1)()
	side := func(statement ast.SelectStatement) *setTree {
		if inner, ok := unparenthesized(statement).(*ast.SetOp); ok && inner.Limit == nil && len(inner.OrderBy) == 0 {
			return r.setTree(s.with(inner.With), inner, branches)
		}
		// As in MySQL, a quotient is converted with all its digits, and is not first rounded to its own type.
		branch := r.query(s, statement, true)
		*branches = append(*branches, branch)
		return &setTree{leaf: branch}
	}
	tree := &setTree{left: side(set.Left), right: side(set.Right)}
	tree.operator, tree.distinct = setOperator(set)
	return tree
}

// combine makes the plan nodes of a tree. Their columns have the types of the given columns.
func (r *resolver) combine(tree *setTree, columns []*expr.Column) plan.Node {
	switch tree.operator {
	case "":
		return r.converted(tree.leaf.node, columns)
	case ast.UnionStr:
		union := &plan.Union{Inputs: r.unionInputs(nil, tree, tree.distinct, columns), Output: copies(columns)}
		if tree.distinct {
			return plan.Distinct(union)
		}
		return union
	}
	return &plan.Intersect{
		Left: r.combine(tree.left, columns), Right: r.combine(tree.right, columns), Output: copies(columns),
		Except: tree.operator == ast.ExceptStr, All: !tree.distinct,
	}
}

// unionInputs flattens nested unions into one list of inputs. Under a UNION DISTINCT, an inner UNION DISTINCT need not
// drop its own duplicates, so it is flattened too.
func (r *resolver) unionInputs(inputs []plan.Node, tree *setTree, distinct bool, columns []*expr.Column) []plan.Node {
	if tree.operator != ast.UnionStr || tree.distinct && !distinct {
		return append(inputs, r.combine(tree, columns))
	}
	return r.unionInputs(r.unionInputs(inputs, tree.left, distinct, columns), tree.right, distinct, columns)
}

func copies(columns []*expr.Column) []*expr.Column {
	copied := make([]*expr.Column, len(columns))
	for i, c := range columns {
		copied[i] = new(*c)
	}
	return copied
}

func checkWidths(one, other int) {
	if one != other {
		fail(mysql.ER_WRONG_NUMBER_OF_COLUMNS_IN_SELECT, "the combined queries have different numbers of columns: %d and %d", one, other)
	}
}

// commonColumn returns a column that can hold the value of each expression.
func (r *resolver) commonColumn(name string, values []*expr.Expr) *expr.Column {
	column := &expr.Column{Name: name}
	for i, e := range values {
		if values[i] = expr.Rounded(e); e.Type.Class().Labelled() { // As in MySQL, even two equal ENUMs combine to text.
			values[i] = must(r.Env.Text(e))
		}
		column.Nullable = column.Nullable || e.Nullable
	}
	column.Type = must(r.Env.CommonType(values...))
	column.Type.Spare = 0
	return column
}

func (r *resolver) cast(e *expr.Expr, to sqltype.Type) *expr.Expr {
	// A DOUBLE with a fixed number of decimals is rounded to them by the cast, even if e has that type already.
	if e.Type.Equal(to) && !to.FixedScale {
		return e
	}
	return must(r.Env.Cast(e, to))
}

// converted casts each column of a node to the type of the corresponding column in to.
func (r *resolver) converted(node plan.Node, to []*expr.Column) plan.Node {
	checkWidths(len(to), len(node.Columns()))
	items := make([]plan.Item, len(to))
	for i, c := range node.Columns() {
		items[i] = plan.Compute(c.Name, r.cast(c.Read(), to[i].Type))
	}
	return &plan.Project{Input: node, Items: items}
}
