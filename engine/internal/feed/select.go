package feed

import (
	"context"
	"encoding/binary"
	"errors"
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
	rows, err := l.Host.Query(ctx, placesQuery(condition))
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

// selectStep fills a step's Selected. The query runs on the whole logs, so that a subquery sees them
// all, and once for each file, so that it reads only the step's part of them.
func (f *Feed) selectStep(ctx context.Context, whole *decoder.Listing, step *Changes) error {
	ctx, _ = f.logs.Catalog.BeginOn(ctx, whole)
	places := newCollector(step.Snapshot, step.Selected)
	places.hasGaps = true
	query := placesQuery("file = ? AND position >= ? AND position < ? AND " + f.condition)
	for _, chunks := range splitByFile(step.Snapshot.Chunks()) {
		first, last := chunks[0], chunks[len(chunks)-1]
		rows, err := f.logs.Host.Query(ctx, query, first.File.Name, first.Start, last.End)
		if err != nil {
			return err
		}
		if err := places.collect(rows); err != nil {
			return err
		}
		f.Warn(rows.Warnings())
	}
	return nil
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
func placesQuery(condition string) string {
	return "SELECT file, position, row_index FROM changes WHERE " + condition + " ORDER BY file, position, row_index"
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
