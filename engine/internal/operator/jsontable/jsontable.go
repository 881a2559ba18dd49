// Package jsontable is JSON_TABLE, which makes rows of a JSON document. go-mysql-server's own
// cuts a value to fit its column, where MySQL applies ON ERROR.
package jsontable

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/jsontext"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// node is one JSON_TABLE.
type node struct {
	document sql.Expression
	schema   sql.Schema
	top      *level
}

// level is a path with its COLUMNS: the table's own, or a NESTED PATH.
type level struct {
	path    jsontext.Path
	columns []column
	nested  []*level
}

type columnKind int

const (
	valueColumn columnKind = iota
	existsColumn
	ordinalityColumn
)

type column struct {
	*sql.Column
	// place is the column's in a row.
	place            int
	kind             columnKind
	path             jsontext.Path
	onEmpty, onError fallback
}

// fallback is what ON EMPTY or ON ERROR asks for.
type fallback struct {
	fails bool
	value any
}

func (n *node) Resolved() bool                 { return true }
func (n *node) IsReadOnly() bool               { return true }
func (n *node) Children() []sql.Node           { return nil }
func (n *node) Schema(*sql.Context) sql.Schema { return slices.Clip(n.schema) }
func (n *node) String() string                 { return fmt.Sprintf("JSONTable(%s)", n.document) }
func (n *node) Expressions() []sql.Expression  { return []sql.Expression{n.document} }

func (n *node) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return n, nil }

func (n *node) WithExpressions(_ *sql.Context, exprs ...sql.Expression) (sql.Node, error) {
	return &node{exprs[0], n.schema, n.top}, nil
}

func (n *node) BuildRowIter(*sql.Context, sql.NodeExecBuilder, sql.Row) (sql.RowIter, error) {
	return tuple.Blocking(func(ctx *sql.Context, account *budget.Account) (sql.RowIter, error) {
		v, err := n.document.Eval(ctx, nil)
		if v == nil || err != nil {
			return tuple.Over(nil), err
		}
		var rows []sql.Row
		document := jsontext.Document(sqltype.String(n.document.Type(ctx), v))
		_, err = n.top.each(ctx, document, make(sql.Row, len(n.schema)), func(row sql.Row) error {
			rows = append(rows, slices.Clone(row))
			return account.Add(ctx, budget.RowSize(ctx, row))
		})
		return tuple.Over(rows), err
	}), nil
}

// each fills the level's columns of a row for each value that its path finds, and yields the rows
// of each nested level in turn. While one of those is at work, the columns of the others are NULL.
func (l *level) each(ctx *sql.Context, within jsontext.Document, row sql.Row, yield func(sql.Row) error) (yielded bool, err error) {
	found := l.path.Find(nil, within)
	for number, value := range found {
		for _, c := range l.columns {
			if row[c.place], err = c.value(ctx, value, number+1); err != nil {
				return false, err
			}
		}
		anyNested := false
		for _, nested := range l.nested {
			some, err := nested.each(ctx, value, row, yield)
			if err != nil {
				return false, err
			}
			anyNested = anyNested || some
		}
		if !anyNested {
			if err := yield(row); err != nil {
				return false, err
			}
		}
	}
	for _, c := range l.columns {
		row[c.place] = nil
	}
	return len(found) > 0, ctx.Err()
}

func (c *column) value(ctx *sql.Context, within jsontext.Document, ordinality int) (any, error) {
	if c.kind == ordinalityColumn {
		return uint32(ordinality), nil
	}
	found := c.path.Find(nil, within)
	var value jsontext.Document
	switch {
	case c.kind == existsColumn:
		value = jsontext.Document(fmt.Sprint(min(len(found), 1)))
	case len(found) == 0 && c.onEmpty.fails:
		return nil, fmt.Errorf("JSON_TABLE finds no value for its column %s", c.Name)
	case len(found) == 0:
		return c.onEmpty.value, nil
	case len(found) == 1:
		value = found[0]
	default:
		value = jsontext.ArrayOf(found)
	}
	if v, fits := exact.StoreJSON(ctx, value, c.Type); fits {
		return v, nil
	}
	if c.onError.fails {
		return nil, fmt.Errorf("the value %.80s does not fit JSON_TABLE's column %s", value, c.Name)
	}
	return c.onError.value, nil
}
