package netchanges

import (
	"context"
	"errors"
	"io"
	"sort"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// pass is one reading of the logs, as a table for the executor.
type pass struct {
	scan.Plain
	columns   []scan.Column
	parts     int
	newReader func() scan.Reader
}

func (p *pass) Name() string           { return name }
func (p *pass) Columns() []scan.Column { return p.columns }
func (p *pass) Outline(context.Context, scan.Request) (scan.Outline, error) {
	return scan.Outline{}, nil
}
func (p *pass) Open(context.Context, scan.Request) (scan.Scan, error) { return p, nil }
func (p *pass) Parts() int                                            { return p.parts }
func (p *pass) NewReader() scan.Reader                                { return p.newReader() }

func columnsOf(types ...sqltype.Type) (columns []scan.Column) {
	for _, t := range types {
		columns = append(columns, scan.Column{Type: t, Nullable: true})
	}
	return columns
}

// scanOf reads all of a table's columns.
func scanOf(table scan.Table) *plan.Scan {
	n := &plan.Scan{Table: table}
	for i, c := range table.Columns() {
		n.Output, n.Fields = append(n.Output, &expr.Column{Type: c.Type, Nullable: true}), append(n.Fields, scan.Field{Column: i})
	}
	return n
}

// run gives take each batch of a plan's result, encoded, and in order.
func (s *netScan) run(ctx context.Context, n plan.Node, take func(exec.Chunk) error) error {
	output := exec.Start(exec.Options{Env: expr.NewEnv(ctx), Threads: s.Threads()}, n, exec.Encoded)
	defer output.Close()
	for {
		chunk, err := output.Next()
		if err == nil {
			err = take(chunk)
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// sorted keeps a table's rows, in the order of its first column.
func (s *netScan) sorted(ctx context.Context, table scan.Table) (*spill.Table, error) {
	input, rows := scanOf(table), new(spill.Table)
	return rows, s.run(ctx, &plan.Sort{Input: input, Keys: []expr.SortKey{{Expr: input.Output[0].Read()}}}, func(chunk exec.Chunk) error {
		block, err := s.store.Add(chunk.Bytes, chunk.Rows)
		rows.Append(block)
		return err
	})
}

// numbers collects rows of integers, to be read in the order of their first column.
type numbers struct {
	appender spill.Appender
	columns  []*vector.Vector
	last     int64
	unsorted bool
}

func (s *netScan) newNumbers(columns int) *numbers {
	n := &numbers{appender: spill.Appender{Writer: spill.Writer{Store: s.store}}}
	for range columns {
		n.columns = append(n.columns, new(vector.Vector))
	}
	return n
}

func (n *numbers) add(row ...int64) {
	n.unsorted, n.last = n.unsorted || row[0] < n.last, row[0]
	for i, v := range n.columns {
		v.Words, v.Tags = append(v.Words, row[i]), append(v.Tags, sqltype.Plain)
	}
}

// flush moves the rows so far to blocks.
func (n *numbers) flush() error {
	err := n.appender.Append(n.columns, vector.All(len(n.columns[0].Words)))
	for _, v := range n.columns {
		v.Reset(0, false)
	}
	return err
}

// inOrder returns all the rows. Where keys rise through the logs, they need no sort.
func (s *netScan) inOrder(ctx context.Context, n *numbers) (*spill.Table, error) {
	if err := n.flush(); err != nil {
		return nil, err
	}
	blocks, err := n.appender.Take()
	stored := new(scan.Stored)
	if stored.Rows.Append(blocks...); err != nil || !n.unsorted {
		return &stored.Rows, err
	}
	defer stored.Rows.Free()
	for range n.columns {
		stored.TableColumns = append(stored.TableColumns, scan.Column{Type: sqltype.Int64})
	}
	return s.sorted(ctx, stored)
}

// queue reads a table that is in the order of its first column.
type queue struct {
	table  *spill.Table
	cursor spill.Cursor
	next   int64
}

// seek goes to the first row that has at least this in its first column.
func (q *queue) seek(table *spill.Table, least int64) (err error) {
	if q.table != table {
		q.table = table
		q.cursor.Reset(table)
	}
	q.next = int64(sort.Search(int(table.Len()), func(row int) bool {
		q.next = int64(row)
		words, _, _, failure := q.peek()
		err = errors.Join(err, failure)
		return err != nil || words[0] >= least
	}))
	return err
}

// peek gives the first column from the next row to the end of its block, that block, and the row's
// place in it. It gives nothing after the last row.
func (q *queue) peek() (words []int64, block *vector.Batch, at int32, err error) {
	if q.next == q.table.Len() {
		return nil, nil, 0, nil
	}
	if block, at, err = q.cursor.At(q.next); err != nil {
		return nil, nil, 0, err
	}
	first, err := block.Column(0)
	if err != nil {
		return nil, nil, 0, err
	}
	return first.Words[at:], block, at, nil
}

// before is peek for only those rows that have less than this in their first column.
func (q *queue) before(limit int64) (words []int64, block *vector.Batch, at int32, err error) {
	words, block, at, err = q.peek()
	return words[:sort.Search(len(words), func(i int) bool { return words[i] >= limit })], block, at, err
}
