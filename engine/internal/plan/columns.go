package plan

import (
	"slices"

	"github.com/binlogsql/binlogsql/engine/internal/expr"
)

func (n *Values) Columns() []*expr.Column        { return n.Output }
func (n *Filter) Columns() []*expr.Column        { return n.Input.Columns() }
func (n *Project) Columns() []*expr.Column       { return ColumnsOf(n.Items) }
func (n *Sort) Columns() []*expr.Column          { return n.Dropped.Without(n.Input.Columns()) }
func (n *Limit) Columns() []*expr.Column         { return n.Input.Columns() }
func (n *Union) Columns() []*expr.Column         { return n.Output }
func (n *Intersect) Columns() []*expr.Column     { return n.Output }
func (n *Recursive) Columns() []*expr.Column     { return n.Output }
func (n *PreviousRound) Columns() []*expr.Column { return n.Output }
func (n *Expand) Columns() []*expr.Column        { return slices.Concat(n.Input.Columns(), n.Output) }
func (n *Shared) Columns() []*expr.Column        { return n.Output }

func (n *Scan) Columns() []*expr.Column {
	if n.Count != nil {
		return append(slices.Clip(n.Output), n.Count)
	}
	return n.Output
}

func (n *Join) Columns() []*expr.Column { return slices.Clip(appendColumns(nil, n)) }

// appendColumns fills one list for a whole tree of joins. A list for each join would take quadratic time.
func appendColumns(dst []*expr.Column, node Node) []*expr.Column {
	j, ok := node.(*Join)
	if !ok {
		return append(dst, node.Columns()...)
	}
	switch dst = appendColumns(dst, j.Left); j.Kind {
	case Semi, Anti:
		return dst
	case Mark:
		return append(dst, j.Mark)
	}
	return appendColumns(dst, j.Right)
}

func (n *Group) Columns() []*expr.Column { return withAggregates(ColumnsOf(n.Firsts), n.Aggregates) }

// OfNoRows is the one row that a Group without keys gives for no input. The input's columns are NULL in it.
func (n *Group) OfNoRows() (row []*expr.Expr) {
	own := SetOf(n.Input.Columns())
	for _, item := range n.Firsts {
		row = append(row, item.Expr.Replace(func(part *expr.Expr) *expr.Expr {
			if own[part.Column] {
				return expr.Null(part.Type)
			}
			return nil
		}))
	}
	for _, a := range n.Aggregates {
		row = append(row, expr.Constant(a.Call.Type, a.Call.Empty()))
	}
	return row
}

func (n *Rollup) Columns() []*expr.Column {
	return withAggregates(append(ColumnsOf(slices.Concat(n.Keys, n.Firsts)), n.Kept), n.Aggregates)
}

func withAggregates(columns []*expr.Column, aggregates []Aggregate) []*expr.Column {
	for _, a := range aggregates {
		columns = append(columns, a.Column)
	}
	return columns
}

func (n *Window) Columns() []*expr.Column {
	columns := n.Dropped.Without(n.Input.Columns())
	for _, c := range n.Calls {
		columns = append(columns, c.Column)
	}
	return columns
}

// ColumnsOf lists the items' columns.
func ColumnsOf(items []Item) []*expr.Column {
	columns := make([]*expr.Column, len(items))
	for i, item := range items {
		columns[i] = item.Column
	}
	return columns
}

// ExprsOf lists the items' expressions.
func ExprsOf(items []Item) []*expr.Expr {
	exprs := make([]*expr.Expr, len(items))
	for i, item := range items {
		exprs[i] = item.Expr
	}
	return exprs
}

// Read returns expressions that read the columns.
func Read(columns []*expr.Column) []*expr.Expr { return ExprsOf(Pass(columns)) }

// Pass returns items that pass columns on.
func Pass(columns []*expr.Column) []Item {
	items := make([]Item, len(columns))
	for i, c := range columns {
		items[i] = Item{c, c.Read()}
	}
	return items
}

// Compute returns an item with a new column.
func Compute(name string, e *expr.Expr) Item {
	return Item{&expr.Column{Name: name, Type: e.Type, Nullable: e.Nullable}, e}
}

// Extend adds columns to those of a node.
func Extend(input Node, more ...Item) Node {
	if len(more) == 0 {
		return input
	}
	return &Project{input, append(Pass(input.Columns()), more...)}
}

// Distinct keeps the first of each set of equal rows.
func Distinct(input Node) *Group {
	return &Group{Input: input, Keys: Read(input.Columns()), Firsts: Pass(input.Columns())}
}

// OneRow has one row of no columns. It is what a SELECT without FROM reads.
func OneRow() Node { return &Values{Rows: make([][]*expr.Expr, 1)} }

// Set is a set of columns.
type Set map[*expr.Column]bool

// SetOf returns the set of the columns in some lists.
func SetOf(lists ...[]*expr.Column) Set {
	s := Set{}
	for _, list := range lists {
		s.Add(list...)
	}
	return s
}

// Add adds columns.
func (s Set) Add(columns ...*expr.Column) {
	for _, c := range columns {
		s[c] = true
	}
}

// Within returns a new list of those of the columns that are in the set.
func (s Set) Within(columns []*expr.Column) []*expr.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *expr.Column) bool { return !s[c] })
}

// Without returns a new list of those of the columns that are not in the set.
func (s Set) Without(columns []*expr.Column) []*expr.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *expr.Column) bool { return s[c] })
}

// Covers tells whether an expression reads no column outside the set.
func (s Set) Covers(e *expr.Expr) bool {
	return !e.Contains(func(part *expr.Expr) bool { return part.Op == expr.OpColumn && !s[part.Column] })
}

// Touches tells whether an expression reads any column of the set.
func (s Set) Touches(e *expr.Expr) bool {
	return e.Contains(func(part *expr.Expr) bool { return s[part.Column] })
}
