package planner

import (
	"reflect"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
)

func expressionsOf(n sql.Node) []sql.Expression {
	if holder, ok := n.(sql.Expressioner); ok {
		return holder.Expressions()
	}
	return nil
}

// mapAll changes each item, and tells whether any is a new one.
func mapAll[T any](items []T, change func(T) (T, error)) (_ []T, changed bool, err error) {
	result := make([]T, len(items))
	for i, item := range items {
		if result[i], err = change(item); err != nil {
			return nil, false, err
		}
		changed = changed || !same(item, result[i])
	}
	return result, changed, nil
}

func mapChildren(ctx *sql.Context, n sql.Node, change func(sql.Node) (sql.Node, error)) (sql.Node, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	children, changed, err := mapAll(n.Children(), change)
	if !changed {
		return n, err
	}
	return n.WithChildren(ctx, children...)
}

func mapExpressions(ctx *sql.Context, n sql.Node, change func(sql.Expression) (sql.Expression, error)) (sql.Node, error) {
	exprs, changed, err := mapAll(expressionsOf(n), change)
	if !changed {
		return n, err
	}
	return n.(sql.Expressioner).WithExpressions(ctx, exprs...)
}

// Replace changes an expression from the top down. Where change returns nil, it goes on into the children.
func Replace(ctx *sql.Context, e sql.Expression, change func(sql.Expression) (sql.Expression, error)) (sql.Expression, error) {
	if e == nil {
		return nil, nil
	}
	if replacement, err := change(e); replacement != nil || err != nil {
		return replacement, err
	}
	children, changed, err := mapAll(e.Children(), func(child sql.Expression) (sql.Expression, error) { return Replace(ctx, child, change) })
	if !changed {
		return e, err
	}
	if alias, ok := e.(*expression.Alias); ok { // Its WithChildren forgets the id.
		renewed := *alias
		renewed.Child = children[0]
		return &renewed, nil
	}
	return e.WithChildren(ctx, children...)
}

// mapSubqueries changes the plans of the subqueries in a node's expressions.
func mapSubqueries(ctx *sql.Context, n sql.Node, change func(query sql.Node, onlyExists bool) (sql.Node, error)) (sql.Node, error) {
	return mapExpressions(ctx, n, func(e sql.Expression) (sql.Expression, error) {
		return Replace(ctx, e, func(e sql.Expression) (sql.Expression, error) {
			switch e := e.(type) {
			case *plan.ExistsSubquery:
				query, err := change(e.Query.Query, true)
				return plan.NewExistsSubquery(e.Query.WithQuery(query)), err
			case *plan.Subquery:
				query, err := change(e.Query, false)
				return e.WithQuery(query), err
			}
			return nil, nil
		})
	})
}

func contains(e sql.Expression, test func(sql.Expression) bool) bool {
	return e != nil && (test(e) || slices.ContainsFunc(e.Children(), func(child sql.Expression) bool { return contains(child, test) }))
}

// HasSubquery tells whether an expression has a subquery in it.
func HasSubquery(e sql.Expression) bool {
	return contains(e, func(e sql.Expression) bool {
		_, ok := e.(*plan.Subquery)
		return ok
	})
}

// HasRandom tells whether an expression can have two values for one row.
func HasRandom(e sql.Expression) bool { return contains(e, isRandom) }

// isRandom tells the functions that must run exactly where the query has them.
func isRandom(e sql.Expression) bool {
	f, ok := e.(interface{ FunctionName() string })
	return ok && slices.Contains([]string{"rand", "random_bytes", "uuid", "uuid_short", "sleep", "sysdate"}, f.FunctionName())
}

// convertedField gives the field that an operand is, perhaps under an implicit conversion, or nil.
func convertedField(e sql.Expression) *expression.GetField {
	if children := e.Children(); len(children) == 1 && children[0].String() == e.String() {
		return convertedField(children[0])
	}
	field, _ := e.(*expression.GetField)
	return field
}

// HasType also compares the types' text, since Equals overlooks collations.
func HasType(ctx *sql.Context, e sql.Expression, t sql.Type) bool {
	return e.Type(ctx).Equals(t) && e.Type(ctx).String() == t.String()
}

func unaliased(e sql.Expression) sql.Expression {
	if alias, ok := e.(*expression.Alias); ok {
		return unaliased(alias.Child)
	}
	return e
}

// same tells whether two nodes or expressions are one. Those that are not pointers count as different.
func same(a, b any) bool {
	return a == nil && b == nil || a != nil && reflect.TypeOf(a).Kind() == reflect.Pointer && a == b
}
