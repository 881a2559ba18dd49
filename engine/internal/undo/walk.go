package undo

import (
	"cmp"
	"context"
	"errors"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/rowkey"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

// walker adds to a feed.Walker what undo knows of the current change.
type walker struct {
	*feed.Walker
	job *job
	// skipped and mixed follow the walk in the job's lists, once those are whole.
	skipped, mixed feed.ListReader

	table *table
	edit  sqltext.Edit
	keys  keyPlan
	// cascades are the unlogged ones of the stream cascadesOf.
	cascades   []schema.ForeignKey
	cascadesOf *decoder.Stream

	tables    map[*row.Table]*table
	key, text []byte
	columns   []int
	sql       sqltext.Writer
	pieces    sqltext.Pieces
	records   reverser
	repairs   spill.Reader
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
	// listed tells the columns that Options.Columns names, and counters those of Options.Delta. Each is nil if its list is empty.
	listed, counters []bool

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

func (j *job) newWalker(changes *feed.Changes) *walker {
	return &walker{
		Walker: changes.NewWalker(decoder.Needs{}), job: j, tables: map[*row.Table]*table{},
		sql: sqltext.Writer{Zone: j.zone}, records: reverser{blockBytes: int(j.blockBytes()), store: j.records},
	}
}

// blockBytes is the size of a worker's blocks of records. The upper bound holds those of an ordinary chunk.
func (j *job) blockBytes() int64 { return min(max(j.share/16, 4<<10), 4<<20) }

// walk calls event at each rows event and, where that gives true, change at each of its changes.
func (w *walker) walk(ctx context.Context, c *decoder.Chunk, event func(hasSelected bool) bool, change func(selected bool) error) error {
	if w.job.decided {
		w.skipped.Reset(w.job.skipped, c)
		w.mixed.Reset(w.job.mixed, c)
	}
	err := w.EachEvent(ctx, c, func() error {
		if !event(w.MayHaveSelected()) {
			return nil
		}
		for w.enterTable(); w.Next(); {
			if err := change(w.IsSelected() && w.hasListedColumn()); err != nil {
				return w.Cursor.Fault(err)
			}
		}
		return nil
	})
	return cmp.Or(w.skipped.Err(), w.mixed.Err(), err)
}

func (w *walker) enterTable() {
	definition := w.Cursor.Stream.Definition().Table
	if w.table = w.tables[definition]; w.table != nil {
		return
	}
	w.table = &table{Table: sqltext.NewTable(w.Cursor.Stream), key: rowkey.Of(definition)}
	w.table.prefix, w.table.name = w.table.Quoted+w.table.key.Signature, w.table.FullName().String()
	for i := range definition.Columns {
		if c := &definition.Columns[i]; c.Generated && !c.Hidden {
			w.table.generated = append(w.table.generated, i)
		}
		w.table.cells = append(w.table.cells, maphash.String(w.job.seeds[0], strings.ToLower(definition.Columns[i].Name)))
	}
	w.table.listed, w.table.counters = w.table.named(w.job.Columns), w.table.named(w.job.Delta)
	w.tables[definition] = w.table
}

// rows identifies the current change's row before it and after it. An id is zero
// where there is no row, or where the log lacks its key.
func (w *walker) rows() (before, after id, err error) {
	identify := func(image *row.Image, after bool) id {
		if !image.Exists() || err != nil {
			return id{}
		}
		if w.key, err = w.table.key.Append(append(w.key[:0], w.table.prefix...), &w.Change, after); errors.Is(err, rowkey.ErrNotLogged) {
			err = nil
			return id{}
		}
		return id{maphash.Bytes(w.job.seeds[0], w.key), maphash.Bytes(w.job.seeds[1], w.key)}
	}
	before, after = identify(&w.Change.Before, false), identify(&w.Change.After, true)
	return before, after, err
}

// chunkReader is what a pass does with one chunk, on a worker.
type chunkReader[Output any] func(*walker, context.Context, *decoder.Chunk, func(Output) error) error

type worker[Output any] struct {
	*walker
	read chunkReader[Output]
}

func (w worker[Output]) Do(ctx context.Context, part feed.Part, emit func(Output) error) error {
	return w.read(w.walker, ctx, part.Chunks[0], emit)
}

// walkChunks reads chunks in parallel, and passes what they emit to take, in order.
func walkChunks[Output any](ctx context.Context, j *job, changes *feed.Changes, chunks []*decoder.Chunk,
	read chunkReader[Output], take func(*decoder.Chunk, Output) error,
) error {
	return feed.Walk(ctx, changes.Logs, feed.Pass[Output]{
		Chunks: chunks, WorkerBytes: j.blockBytes(), OutputBytes: j.blockBytes(), OutputsPerPart: 2,
		NewWorker: func() feed.Worker[Output] { return worker[Output]{j.newWalker(changes), read} },
		Take:      func(part feed.Part, output Output) error { return take(part.Chunks[0], output) },
	})
}

// newestFirst lists the onward chunks that keep accepts.
func (j *job) newestFirst(keep func(*decoder.Chunk) bool) (chunks []*decoder.Chunk) {
	for _, c := range slices.Backward(j.onward.Snapshot.Chunks()) {
		if keep(c) {
			chunks = append(chunks, c)
		}
	}
	return chunks
}
