package undo

import (
	"context"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/parallel"
	"github.com/binlogsql/binlogsql/internal/rowkey"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// walker reads the committed changes of chunks, for one goroutine.
type walker struct {
	job    *job
	cursor *decoder.Cursor
	// selected follows the walk, and so do the others once they are reset.
	selected, skipped, mixed runReader

	// The current change. index is its row_index.
	table    *table
	change   row.Change
	position int64
	index    uint32
	edit     sqltext.Edit
	keys     keyPlan
	// cascades are the unlogged ones of the stream cascadesOf.
	cascades   []schema.ForeignKey
	cascadesOf *decoder.Stream

	tables    map[*row.Table]*table
	key, text []byte
	columns   []int
	sql       sqltext.Writer
	pieces    sqltext.Pieces
	records   reverser
}

// table is a walker's view of one definition.
type table struct {
	*sqltext.Table
	key *rowkey.Key
	// prefix starts the keys of its rows, and cells has a hash of each column's name.
	prefix string
	cells  []uint64
	name   string
	// generated are the generated columns that SQL can name.
	generated []int

	// These are set when they are first needed.
	target    *target
	ends      []end
	valueKeys []*rowkey.Key
}

func (t *table) names(columns []int) (names []string) {
	for _, i := range columns {
		names = append(names, t.Columns[i].Name)
	}
	return names
}

func (j *job) newWalker(snapshot *decoder.Snapshot) *walker {
	return &walker{
		job: j, cursor: snapshot.NewCursor(decoder.Needs{RowIndex: true}), tables: map[*row.Table]*table{},
		selected: runReader{list: &j.selected}, skipped: runReader{list: &j.skipped, backward: true},
		mixed: runReader{list: &j.mixed, backward: true}, sql: sqltext.Writer{Zone: j.zone}, records: reverser{limit: int(j.memory / 16)},
	}
}

func (w *walker) Close() {
	w.cursor.Close()
	w.records.older.clear()
}

// walk calls event at each rows event and, where that gives true, change at each of its changes.
func (w *walker) walk(ctx context.Context, c *decoder.Chunk, event func(hasSelected bool) bool, change func(selected bool) error) error {
	var selected extent
	if p := w.job.parts[c]; p != nil {
		selected = p.selected
	}
	w.selected.reset(selected)
	for w.cursor.Reset(c); w.cursor.NextRows(); {
		if err := ctx.Err(); err != nil {
			return err
		}
		w.position, w.index = w.cursor.Event().Offset, uint32(w.cursor.RowBase())
		if w.cursor.Status() != decoder.Committed || !event(w.selected.seek(w.position, w.index)) {
			continue
		}
		w.enterTable()
		for w.cursor.Changes(&w.change); w.change.Next(); w.index++ {
			if err := change(w.selected.holds(w.position, w.index)); err != nil {
				return w.cursor.Fault(err)
			}
		}
		if err := w.change.Err(); err != nil {
			return w.cursor.Fault(err)
		}
	}
	return errors.Join(w.cursor.Err(), w.selected.err, w.skipped.err, w.mixed.err)
}

func (w *walker) enterTable() {
	definition := w.cursor.Stream.Definition().Table
	if w.table = w.tables[definition]; w.table != nil {
		return
	}
	w.table = &table{Table: sqltext.NewTable(w.cursor.Stream), key: rowkey.Of(definition)}
	w.table.prefix, w.table.name = w.table.Quoted+w.table.key.Signature, w.table.FullName().String()
	for i := range definition.Columns {
		if c := &definition.Columns[i]; c.Generated && !c.Hidden {
			w.table.generated = append(w.table.generated, i)
		}
		w.table.cells = append(w.table.cells, maphash.String(w.job.seeds[0], strings.ToLower(definition.Columns[i].Name)))
	}
	w.tables[definition] = w.table
}

// rows identifies the current change's row before it and after it. An id is zero
// where there is no row, or where the log lacks its key.
func (w *walker) rows() (before, after id, err error) {
	identify := func(image *row.Image, after bool) id {
		if !image.Exists() || err != nil {
			return id{}
		}
		if w.key, err = w.table.key.Append(append(w.key[:0], w.table.prefix...), &w.change, after); errors.Is(err, rowkey.ErrNotLogged) {
			err = nil
			return id{}
		}
		return id{maphash.Bytes(w.job.seeds[0], w.key), maphash.Bytes(w.job.seeds[1], w.key)}
	}
	before, after = identify(&w.change.Before, false), identify(&w.change.After, true)
	return before, after, err
}

// worker gives a walker the chunks of a pass.
type worker[B any] struct {
	*walker
	chunks []*decoder.Chunk
	do     func(*walker, context.Context, *decoder.Chunk, func(B) error) error
}

func (w worker[B]) Do(ctx context.Context, part int, emit func(B) error) error {
	return w.do(w.walker, ctx, w.chunks[part], emit)
}

// spread does chunks in parallel, and passes what they emit to take, in order.
func spread[B any](ctx context.Context, j *job, snapshot *decoder.Snapshot, chunks []*decoder.Chunk,
	do func(*walker, context.Context, *decoder.Chunk, func(B) error) error, take func(*decoder.Chunk, B) error,
) error {
	// Each worker has blocks in flight, and more could not keep one output busy.
	const mostWorkers = 8
	running := parallel.Start(ctx, len(chunks), min(j.Threads, mostWorkers), func() worker[B] { return worker[B]{j.newWalker(snapshot), chunks, do} })
	defer running.Close()
	for {
		batch, err := running.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = take(chunks[running.Finished()], batch)
		}
		if err != nil {
			return err
		}
		if j.Progress != nil {
			j.Progress(int64(running.Finished()+1)*decoder.ChunkSize, int64(len(chunks))*decoder.ChunkSize)
		}
	}
}

// newestFirst lists the onward chunks that keep accepts.
func (j *job) newestFirst(keep func(*decoder.Chunk) bool) (chunks []*decoder.Chunk) {
	for _, c := range slices.Backward(j.onward.Chunks()) {
		if keep(c) {
			chunks = append(chunks, c)
		}
	}
	return chunks
}
