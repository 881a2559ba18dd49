package planner

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/join"
	"github.com/binlogsql/binlogsql/engine/internal/operator/subquery"
)

// site binds expressions that are evaluated on rows of certain columns.
type site struct {
	*binder
	columns columns
	// source yields those rows, if it is one node that is the same at every run.
	source sql.Node
	// rows is set, and must take the source's place, once a subquery needs all the rows beforehand.
	rows *subquery.Lookup
}

func (b *binder) siteOver(child input) *site {
	s := &site{binder: b, columns: columnsOf(b.ctx, child.node)}
	if child.invariant {
		s.source = child.node
	}
	return s
}

func (s *site) expression(e sql.Expression) (sql.Expression, error) {
	return Replace(s.ctx, e, func(e sql.Expression) (sql.Expression, error) {
		switch e := e.(type) {
		case *expression.GetField:
			return s.field(e)
		case *plan.Subquery:
			return s.subquery(subquery.Scalar, firstRows(e.Query, 2), nil)
		case *plan.ExistsSubquery:
			return s.subquery(subquery.Exists, firstRows(e.Query.Query, 1), nil)
		case *plan.InSubquery:
			return s.in(e)
		}
		if isRandom(e) {
			for _, around := range s.scopes {
				around.volatile = true
			}
		}
		return nil, nil
	})
}

// at gives a field the place and the type of a column.
func (cs columns) at(i int, field *expression.GetField) *expression.GetField {
	placed := expression.NewGetFieldWithTable(i, int(field.TableId()), cs[i].Type, field.Database(), field.Table(), field.Name(), cs[i].Nullable)
	return placed.WithId(field.Id()).(*expression.GetField)
}

func (s *site) field(field *expression.GetField) (sql.Expression, error) {
	if i := s.columns.find(field); i >= 0 {
		return s.columns.at(i, field), nil
	}
	for depth, around := range slices.Backward(s.scopes) {
		i := around.columns.find(field)
		if i < 0 {
			continue
		}
		outer := &subquery.Field{Frame: around.frame, Column: around.columns.at(i, field)}
		around.own, s.reach = append(around.own, outer.Column), min(s.reach, depth)
		for _, crossed := range s.scopes[depth:] {
			crossed.outer = append(crossed.outer, outer)
		}
		return outer, nil
	}
	return nil, sql.ErrColumnNotFound.New(field.String())
}

func firstRows(query sql.Node, n int64) sql.Node {
	return plan.NewLimit(expression.NewLiteral(n, types.Int64), query)
}

func (s *site) in(e *plan.InSubquery) (sql.Expression, error) {
	left, err := s.expression(e.Left())
	if err != nil {
		return nil, err
	}
	operands, isRow := left.(expression.Tuple)
	if !isRow {
		operands = expression.Tuple{left}
	}
	right, ok := e.Right().(*plan.Subquery)
	if !ok {
		return nil, expression.ErrUnsupportedInOperand.New(e.Right())
	}
	if width := len(right.Query.Schema(s.ctx)); width != len(operands) || slices.ContainsFunc(operands, func(e sql.Expression) bool { return types.IsTuple(e.Type(s.ctx)) }) {
		return nil, sql.ErrInvalidOperandColumns.New(len(operands), width)
	}
	return s.subquery(subquery.In, right.Query, slices.Clone(operands))
}

func (s *site) subquery(kind subquery.Kind, query sql.Node, operands []sql.Expression) (sql.Expression, error) {
	inside, query, err := s.dependent(query)
	if err != nil {
		return nil, err
	}
	if kind == subquery.In {
		members := positional(s.ctx, query)
		for i := range operands {
			operands[i], members[i] = exact.Comparable(s.ctx, operands[i], members[i])
		}
		query = plan.NewProject(s.ctx, members, query)
	}
	return subquery.New(s.ctx, &subquery.Query{
		Kind: kind, Plan: query, Builder: s.Builder, Frame: inside.frame, Outer: inside.outer, Volatile: inside.volatile,
	}, operands, inside.own), nil
}

// dependent binds a plan that can read the site's rows. If those are fewer than
// the rows it would have to hold, it holds those instead.
func (s *site) dependent(query sql.Node) (*scope, sql.Node, error) {
	inside := &scope{columns: s.columns, frame: new(subquery.Frame)}
	query, err := s.within(inside, query)
	if err != nil || s.source == nil || len(inside.own) == 0 || len(inside.outer) > len(inside.own) || inside.volatile {
		return inside, query, err
	}
	rows := s.rows
	if rows == nil {
		rows = subquery.NewLookup(s.source, join.Match{}, nil)
	}
	query, batched, err := subquery.Batched(s.ctx, query, subquery.Enclosing{Frame: inside.frame, Rows: rows, Columns: inside.own},
		func(n sql.Node) bool { return weight(s.ctx, n) > max(heavy, weight(s.ctx, s.source)) })
	if batched {
		s.rows = rows
	}
	return inside, query, err
}

// positional returns a bound field for each of a node's columns.
func positional(ctx *sql.Context, n sql.Node) (fields []sql.Expression) {
	own := columnsOf(ctx, n)
	for i := range own {
		fields = append(fields, own.at(i, own.field(i)))
	}
	return fields
}
