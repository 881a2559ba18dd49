package netchanges

import (
	"context"
	"errors"
	"sort"

	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/expr"
	"github.com/binlogsql/binlogsql/engine/internal/pass"
	"github.com/binlogsql/binlogsql/engine/internal/plan"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// sorted reads a table, and stores its rows in the order of its first column.
func (s *netScan) sorted(ctx context.Context, table scan.Table) (*spill.Table, error) {
	input, rows := pass.ScanOf(table), new(spill.Table)
	return rows, pass.Run(ctx, s.Threads(), &plan.Sort{Input: input, Keys: []expr.SortKey{{Expr: input.Output[0].Read()}}}, func(chunk exec.Chunk) error {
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
