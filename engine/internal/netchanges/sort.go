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

// passTable presents a pass over the logs as a table, so that the executor can run it in parallel and sort its rows.
type passTable struct {
	scan.Plain
	columns   []scan.Column
	parts     int
	newReader func() scan.Reader
}

func (p *passTable) Name() string           { return name }
func (p *passTable) Columns() []scan.Column { return p.columns }
func (p *passTable) Outline(context.Context, scan.Request) (scan.Outline, error) {
	return scan.Outline{}, nil
}
func (p *passTable) Open(context.Context, scan.Request) (scan.Scan, error) { return p, nil }
func (p *passTable) Parts() int                                            { return p.parts }
func (p *passTable) NewReader() scan.Reader                                { return p.newReader() }

func columnsOf(types ...sqltype.Type) (columns []scan.Column) {
	for _, t := range types {
		columns = append(columns, scan.Column{Type: t, Nullable: true})
	}
	return columns
}

// scanOf plans a scan of all of a table's columns.
func scanOf(table scan.Table) *plan.Scan {
	n := &plan.Scan{Table: table}
	for i, c := range table.Columns() {
		n.Output, n.Fields = append(n.Output, &expr.Column{Type: c.Type, Nullable: true}), append(n.Fields, scan.Field{Column: i})
	}
	return n
}

// run executes a plan, and calls consume with each encoded batch of the result, in order.
func (s *netScan) run(ctx context.Context, n plan.Node, consume func(exec.Chunk) error) error {
	output := exec.Start(exec.Options{Env: expr.NewEnv(ctx), Threads: s.Threads()}, n, exec.Encoded)
	defer output.Close()
	for {
		chunk, err := output.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if err := consume(chunk); err != nil {
			return err
		}
	}
}

// sorted reads a table, and stores its rows in the order of its first column.
func (s *netScan) sorted(ctx context.Context, table scan.Table) (*spill.Table, error) {
	input, rows := scanOf(table), new(spill.Table)
	return rows, s.run(ctx, &plan.Sort{Input: input, Keys: []expr.SortKey{{Expr: input.Output[0].Read()}}}, func(chunk exec.Chunk) error {
		block, err := s.store.Add(chunk.Bytes, chunk.Rows)
		rows.Append(block)
		return err
	})
}

// intRows collects rows of integers, which inOrder then returns sorted by their first column.
type intRows struct {
	appender spill.Appender
	columns  []*vector.Vector
	last     int64
	unsorted bool
}

func (s *netScan) newIntRows(columns int) *intRows {
	n := &intRows{appender: spill.Appender{Writer: spill.Writer{Store: s.store}}}
	for range columns {
		n.columns = append(n.columns, new(vector.Vector))
	}
	return n
}

func (n *intRows) add(row ...int64) {
	n.unsorted, n.last = n.unsorted || row[0] < n.last, row[0]
	for i, v := range n.columns {
		v.Words, v.Tags = append(v.Words, row[i]), append(v.Tags, sqltype.Plain)
	}
}

// flush moves the rows that were added since the last flush into blocks, which can be spilled.
func (n *intRows) flush() error {
	err := n.appender.Append(n.columns, vector.All(len(n.columns[0].Words)))
	for _, v := range n.columns {
		v.Reset(0, false)
	}
	return err
}

// inOrder returns the collected rows, sorted by their first column. It skips the sort if they were added in that order,
// as happens when keys rise through the logs.
func (s *netScan) inOrder(ctx context.Context, n *intRows) (*spill.Table, error) {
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

// sortedCursor reads stored rows that are sorted by their first column. The caller consumes rows by advancing next,
// which is the index of the first unread row.
type sortedCursor struct {
	table  *spill.Table
	cursor spill.Cursor
	next   int64
}

// seek moves to the first row whose first column is not below least.
func (q *sortedCursor) seek(table *spill.Table, least int64) (err error) {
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

// peek returns the unread rows of the current block without consuming them: the values of their first column, the
// block, and the index in the block at which they start. It returns no values at the end of the table.
func (q *sortedCursor) peek() (words []int64, block *vector.Batch, at int32, err error) {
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

// peekBelow is like peek, but returns only the values that are below a limit.
func (q *sortedCursor) peekBelow(limit int64) (words []int64, block *vector.Batch, at int32, err error) {
	words, block, at, err = q.peek()
	return words[:sort.Search(len(words), func(i int) bool { return words[i] >= limit })], block, at, err
}
