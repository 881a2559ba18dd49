package feed

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"sort"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/internal/vector"
	"github.com/binlogsql/binlogsql/tables"
)

func (l Logs) condition(ctx context.Context, where string) (string, error) {
	return l.Host.Condition(ctx, "changes", where)
}

// Select runs a condition on all the logs of a statement, which must be that of ctx. It runs only
// once, since it may not give the same answer twice. The caller must close Changes.Selected.
func (l Logs) Select(ctx context.Context, statement *tables.Statement, where string) (*Changes, error) {
	condition, err := l.condition(ctx, where)
	if err != nil {
		return nil, err
	}
	snapshot, err := statement.SnapshotToUndo(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := l.Host.Query(ctx, placesQuery("changes", condition))
	if err != nil {
		return nil, err
	}
	changes := &Changes{Logs: l, Snapshot: snapshot, Statement: statement, Selected: NewList(ctx)}
	err = newCollector(snapshot, changes.Selected).collect(rows)
	warnings := rows.Warnings()
	for i := 0; err == nil && i < len(warnings); i++ {
		err = statement.Warn(warnings[i])
	}
	if err != nil {
		changes.Selected.Close()
		return nil, err
	}
	return changes, nil
}

// SelectAmong runs a step's condition on a table, or a derived one called changes, that has the columns of changes.
// The query runs on the whole logs, so that a subquery sees them all, and once for each file, so that it reads
// only the step's part of them. Close the list.
func (c *Changes) SelectAmong(ctx context.Context, table string) (*List, error) {
	places := newCollector(c.Snapshot, NewList(ctx))
	places.hasGaps = true
	ctx = c.beginOnWhole(ctx)
	query := placesQuery(table, "file = ? AND position >= ? AND position < ? AND "+c.feed.condition)
	for _, chunks := range splitByFile(c.Snapshot.Chunks()) {
		first, last := chunks[0], chunks[len(chunks)-1]
		rows, err := c.Host.Query(ctx, query, first.File.Name, first.Start, last.End)
		if err == nil {
			err = places.collect(rows)
		}
		if err != nil {
			places.list.Close()
			return nil, err
		}
		c.feed.Warn(rows.Warnings())
	}
	return places.list, nil
}

func (c *Changes) beginOnWhole(ctx context.Context) context.Context {
	ctx, statement := c.Catalog.BeginOn(ctx, c.whole)
	statement.Overlooked = c.feed.options.Overlooked
	return ctx
}

// Listing is all the logs that there were when a step began.
func (c *Changes) Listing() *decoder.Listing { return c.whole }

// Evaluate gives a step's condition, which must not be blank, on a derived table of one row. It is as for SelectAmong.
func (c *Changes) Evaluate(ctx context.Context, table string) (isTrue, isFalse bool, _ error) {
	ctx = c.beginOnWhole(ctx)
	rows, err := c.Host.Query(ctx, fmt.Sprintf("SELECT %[1]s IS TRUE, %[1]s IS FALSE FROM %[2]s", c.feed.condition, table))
	if err != nil {
		return false, false, err
	}
	if rows.Next() {
		isTrue, isFalse = rows.Value(0).Word != 0, rows.Value(1).Word != 0
	}
	return isTrue, isFalse, cmp.Or(rows.Err(), rows.Close())
}

func splitByFile(chunks []*decoder.Chunk) (files [][]*decoder.Chunk) {
	for len(chunks) > 0 {
		n := sort.Search(len(chunks), func(i int) bool { return chunks[i].File != chunks[0].File })
		files, chunks = append(files, chunks[:n]), chunks[n:]
	}
	return files
}

// placesQuery gives the places of the changes that meet a condition. The planner may turn a subquery into
// a join that gives rows in another order. Where it does not, the ORDER BY costs nothing.
func placesQuery(table, condition string) string {
	return "SELECT file, position, row_index FROM " + table + " WHERE " + condition + " ORDER BY file, position, row_index"
}

// appendPlaces runs on the query's workers. It turns rows of file, position and row_index into records:
//
//	run(runSize) length(2) file      the length is 0 where the file is that of the record before
func appendPlaces(dst []byte, columns []*vector.Vector, rows []int32) (longer []byte, formatted int, _ error) {
	files, positions, indexes := columns[0], columns[1].Words, columns[2].Words
	lastFile := ""
	for rest := rows; len(rest) > 0; {
		first, count := rest[0], 1
		for ; count < len(rest); count++ {
			next := rest[count]
			if positions[next] != positions[first] || indexes[next] != indexes[first]+int64(count) || files.Words[next] != files.Words[first] {
				break
			}
		}
		dst = Run{Position: positions[first], First: uint32(indexes[first]), Count: uint32(count)}.appendTo(dst)
		file := files.Text(files.Words[first])
		if file == lastFile {
			dst = binary.LittleEndian.AppendUint16(dst, 0)
		} else {
			dst = append(binary.LittleEndian.AppendUint16(dst, uint16(len(file))), file...)
		}
		lastFile, rest = file, rest[count:]
	}
	return dst, len(rows), nil
}

// collector adds the records of appendPlaces to a list, each under its chunk.
type collector struct {
	list   *List
	byFile map[string][]*decoder.Chunk
	// hasGaps: the query also sees the chunks that lie between these, whose changes are of other steps.
	hasGaps bool
}

func newCollector(snapshot *decoder.Snapshot, list *List) *collector {
	c := &collector{list: list, byFile: map[string][]*decoder.Chunk{}}
	for _, chunks := range splitByFile(snapshot.Chunks()) {
		c.byFile[chunks[0].File.Name] = chunks
	}
	return c
}

// collect lists the rows of a placesQuery, and closes them.
func (c *collector) collect(rows *session.Rows) error {
	if _, err := rows.Encode(func() exec.Format { return appendPlaces }, c.take); err != nil {
		return err
	}
	return c.list.Flush()
}

func (c *collector) take(records []byte) error {
	// chunks are the file's, from that of the last record on.
	var chunks []*decoder.Chunk
	for len(records) > 0 {
		run, length := decodeRun(records), int(binary.LittleEndian.Uint16(records[runSize:]))
		records = records[runSize+2:]
		if length > 0 {
			chunks, records = c.byFile[string(records[:length])], records[length:]
		}
		if len(chunks) > 0 && run.Position >= chunks[0].End {
			chunks = chunks[sort.Search(len(chunks), func(i int) bool { return run.Position < chunks[i].End }):]
		}
		if len(chunks) == 0 || run.Position < chunks[0].Start {
			if c.hasGaps {
				continue
			}
			return errors.New("internal error: a selected change lies outside the logs")
		}
		if err := c.list.Add(chunks[0], run); err != nil {
			return err
		}
	}
	return nil
}
