package join

import (
	"fmt"
	"io"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
)

// Hash is the plan node of every join but lateral ones. It reads each child
// once. Its rows are a streamed row followed by a built row.
type Hash struct {
	Streamed, Built sql.Node
	// Match's expressions are over the rows of their own side alone.
	Match Match
	// Residual is the rest of the condition, over the joined row. It can be nil.
	Residual sql.Expression
	// These make the join an outer one: rows of that side with no match are kept, beside NULLs.
	KeepStreamed, KeepBuilt bool
	// Shared, if not nil, keeps the table for the next runs of the node. It is
	// set inside subqueries, where the built rows are the same at every run.
	Shared **Table
}

// Table reads the built side. The caller releases the account when done with the table.
func (j *Hash) Table(ctx *sql.Context, b sql.NodeExecBuilder, account *budget.Account) (*Table, error) {
	if j.Shared != nil {
		if *j.Shared != nil {
			return *j.Shared, nil
		}
		account = new(budget.Account) // Held until the query ends.
	}
	rows, err := tuple.Collect(ctx, b, j.Built, nil, account)
	if err != nil {
		return nil, err
	}
	table, err := NewTable(ctx, rows, j.Match, account)
	if err == nil && j.Shared != nil {
		*j.Shared = table
	}
	return table, err
}

func (j *Hash) Resolved() bool       { return true }
func (j *Hash) IsReadOnly() bool     { return true }
func (j *Hash) Children() []sql.Node { return []sql.Node{j.Streamed, j.Built} }

func (j *Hash) WithChildren(_ *sql.Context, children ...sql.Node) (sql.Node, error) {
	changed := *j
	changed.Streamed, changed.Built = children[0], children[1]
	return &changed, nil
}

func (j *Hash) Schema(ctx *sql.Context) sql.Schema {
	return slices.Concat(Padded(j.Streamed.Schema(ctx), j.KeepBuilt), Padded(j.Built.Schema(ctx), j.KeepStreamed))
}

// Padded is the schema of a join's side, which has NULLs if the other side's rows are all kept.
func Padded(schema sql.Schema, otherKept bool) sql.Schema {
	if otherKept {
		schema = schema.Copy()
		for _, column := range schema {
			column.Nullable = true
		}
	}
	return schema
}

func (j *Hash) String() string {
	title := "HashJoin(streams the first and holds the second; " + j.Match.String()
	if j.Residual != nil {
		title += fmt.Sprintf("; tests %s", j.Residual)
	}
	if j.KeepStreamed {
		title += "; keeps all of the first"
	}
	if j.KeepBuilt {
		title += "; keeps all of the second"
	}
	return tuple.Describe(title+")", j.Streamed, j.Built)
}

func (j *Hash) BuildRowIter(_ *sql.Context, b sql.NodeExecBuilder, _ sql.Row) (sql.RowIter, error) {
	return tuple.Blocking(func(ctx *sql.Context, account *budget.Account) (sql.RowIter, error) {
		table, err := j.Table(ctx, b, account)
		if err != nil {
			return nil, err
		}
		it := &joiner{node: j, table: table, cursor: table.NewCursor(), split: len(j.Streamed.Schema(ctx))}
		it.joined = make(sql.Row, it.split+len(j.Built.Schema(ctx)))
		if j.Residual != nil {
			it.residual = exact.Compile(ctx, j.Residual)
		}
		if j.KeepBuilt {
			it.matched = make([]bool, len(table.Rows))
		}
		it.streamed, err = b.Build(ctx, j.Streamed, nil)
		return it, err
	}), nil
}

type joiner struct {
	node     *Hash
	table    *Table
	cursor   *Cursor
	residual sql.Expression
	streamed sql.RowIter
	watch    tuple.Watch

	joined sql.Row // the pair being tested
	split  int     // where its built row starts
	// lonely tells that the streamed row is to be kept, and has had no match yet.
	lonely bool
	// With KeepBuilt, matched lies beside the table's rows. After the stream
	// has ended, leftover walks over it.
	matched  []bool
	ended    bool
	leftover int
}

func (it *joiner) Next(ctx *sql.Context) (sql.Row, error) {
	for !it.ended {
		found, err := it.nextMatch(ctx)
		if err != nil {
			return nil, err
		}
		if found || it.lonely {
			if !found {
				clear(it.joined[it.split:])
			}
			it.lonely = false
			return slices.Clone(it.joined), nil
		}
		if err := it.advance(ctx); err != nil {
			return nil, err
		}
	}
	for it.leftover < len(it.matched) {
		if it.leftover++; !it.matched[it.leftover-1] {
			return append(make(sql.Row, it.split, len(it.joined)), it.table.Rows[it.leftover-1]...), nil
		}
	}
	return nil, io.EOF
}

func (it *joiner) advance(ctx *sql.Context) error {
	row, err := it.streamed.Next(ctx)
	if err != nil {
		if it.ended = fault.Ended(err); it.ended {
			return nil
		}
		return err
	}
	copy(it.joined, row)
	it.lonely = it.node.KeepStreamed
	return it.cursor.Seek(ctx, row)
}

func (it *joiner) nextMatch(ctx *sql.Context) (bool, error) {
	for {
		if err := it.watch.Check(ctx); err != nil {
			return false, err
		}
		i, err := it.cursor.Next()
		if i < 0 {
			return false, err
		}
		copy(it.joined[it.split:], it.table.Rows[i])
		if holds, err := tuple.Holds(ctx, it.residual, it.joined); holds || err != nil {
			if it.matched != nil {
				it.matched[i] = true
			}
			return holds, err
		}
	}
}

func (it *joiner) Close(ctx *sql.Context) error { return it.streamed.Close(ctx) }
