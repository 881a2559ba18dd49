package export

import (
	"context"
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/session"
	"github.com/binlogsql/binlogsql/tables"
)

// Logs is the open logs that changes come from.
type Logs struct {
	Host    *session.Host
	Catalog *tables.Catalog
	// From, To and TimeZone are the options that they were opened with.
	From, To, TimeZone string
}

// run is one pass over the logs, an increment at a time.
type run struct {
	Logs
	snapshot *decoder.Snapshot
	epochs   *decoder.Epochs
	// condition is empty, or fit to stand in a query.
	condition string
	onWarning func(string)
	warned    map[string]bool
	// chunks counts those that earlier increments had.
	chunks int64
}

func (l Logs) start(ctx context.Context, where string, warn func(string)) (r *run, err error) {
	r = &run{Logs: l, onWarning: warn, warned: map[string]bool{}}
	if strings.TrimSpace(where) != "" {
		r.condition, err = l.Host.Condition(ctx, "changes", where)
	}
	return r, err
}

// after is Snapshot.After, on the logs as they are now.
func (r *run) after(ctx context.Context, checkpoint decoder.Checkpoint, size int64, each func(decoder.Increment) error) (err error) {
	ctx, statement := r.Catalog.Begin(ctx)
	if r.snapshot, err = statement.Snapshot(ctx); err != nil {
		return err
	}
	if r.epochs, err = r.snapshot.EpochsAfter(checkpoint); err != nil {
		return err
	}
	return r.snapshot.After(checkpoint, size, each)
}

func (r *run) warn(messages []string) {
	for _, message := range messages {
		if !r.warned[message] && r.onWarning != nil {
			r.warned[message] = true
			r.onWarning(message)
		}
	}
}

// feed is a scan of partition_changes over one increment.
type feed struct {
	*tables.Scan
	ctx     *sql.Context
	columns map[string]*tables.Column
	epochs  *decoder.Epochs
	// chosen is nil where all changes are wanted.
	chosen     selection
	firstChunk int64
}

// read hands the feed of an increment to use, and then reports its warnings.
func (r *run) read(ctx context.Context, increment *decoder.Snapshot, use func(*feed) error) (err error) {
	f := &feed{columns: map[string]*tables.Column{}, epochs: r.epochs, firstChunk: r.chunks}
	if r.condition != "" {
		whole, _ := r.Catalog.BeginAt(ctx, r.snapshot)
		if f.chosen, err = r.choose(whole, increment.Chunks()); err != nil {
			return err
		}
	}
	ctx, statement := r.Catalog.BeginAt(ctx, increment)
	defer func() { r.warn(statement.Warnings()) }()
	f.ctx = sql.NewContext(ctx)
	if err := f.ctx.SetSessionVariable(f.ctx, "time_zone", "+00:00"); err != nil {
		return err
	}
	table := r.Catalog.PartitionChanges()
	for _, c := range table.Columns() {
		f.columns[c.Name] = c
	}
	request := tables.Request{Columns: table.Columns()}
	if f.chosen != nil {
		// The condition's query has warned of the missing changes that it could have kept.
		request.Admits = func(map[*tables.Column]string) bool { return false }
	}
	if f.Scan, err = table.Scan(f.ctx, request); err != nil {
		return err
	}
	r.chunks += int64(f.Parts())
	return use(f)
}

// walker steps through a feed's wanted changes, for one goroutine.
type walker struct {
	*feed
	reader             *tables.Reader
	position, rowIndex *tables.Column
	// sequence is the current change's: the number of its chunk, then 32 bits that
	// count within the chunk.
	sequence int64
	// words are the selection's for the current event.
	words []word
}

func (f *feed) newWalker() walker {
	return walker{feed: f, reader: f.NewReader(tables.PerRow), position: f.columns["position"], rowIndex: f.columns["row_index"]}
}

func (w *walker) Close() { w.reader.Close() }

// walk calls batch at the first wanted change of each batch in a part. A batch's
// changes differ only in PerRow columns; nextRow moves through them.
func (w *walker) walk(ctx context.Context, part int, batch func() error) error {
	chunk := w.Chunk(part)
	words := between(w.chosen[chunk.File], chunk.Start, chunk.End)
	if w.chosen != nil && len(words) == 0 {
		return nil
	}
	w.sequence = (w.firstChunk+int64(part))<<32 - 1
	for w.reader.Reset(part); ctx.Err() == nil && w.reader.NextBatch(); {
		if w.chosen != nil {
			position := w.number(w.position)
			if w.words = between(words, position, position+1); len(w.words) == 0 {
				continue
			}
		}
		if !w.nextRow() {
			continue
		}
		if err := batch(); err != nil {
			return err
		}
	}
	if err := w.reader.Err(); err != nil {
		return err
	}
	return ctx.Err()
}

func (w *walker) nextRow() bool {
	for w.reader.NextRow() {
		if w.chosen == nil || holds(w.words, w.number(w.rowIndex)) {
			w.sequence++
			return true
		}
	}
	return false
}

// number gives -1 for NULL.
func (w *walker) number(c *tables.Column) int64 {
	if n, presence := c.Number(w.reader); presence == tables.Present {
		return n
	}
	return -1
}

// text gives "" for NULL.
func (w *walker) text(c *tables.Column) string {
	text, _ := c.Value(w.reader).(string)
	return text
}

// Partition is a partition or subpartition of a table, or a table that has none.
type Partition struct {
	Schema, Table string
	// Name and Subpartition are empty where there is none, or it is not known.
	Name, Subpartition string
	// ID and Epoch tell apart the partitions whose names are not known. Otherwise they are -1.
	ID, Epoch int
}

func (p Partition) String() string {
	text := p.Schema + "." + p.Table
	if p.ID >= 0 {
		return fmt.Sprintf("%s partition %d of epoch %d", text, p.ID, p.Epoch)
	}
	return strings.TrimSpace(text + " " + p.Name + " " + p.Subpartition)
}

// partition is that of the current batch.
func (w *walker) partition() Partition {
	text := func(name string) string { return w.text(w.columns[name]) }
	p := Partition{text("schema_name"), text("table_name"), text("partition_name"), text("subpartition_name"), -1, -1}
	if p.Name == "" {
		p.ID, p.Epoch = int(w.number(w.columns["partition_id"])), w.epoch()
	}
	return p
}

// epoch is that of the current batch as the first run counted, or -1.
func (w *walker) epoch() int {
	if _, stream := w.reader.Change(); stream.Partition >= 0 {
		return w.epochs.Of(stream)
	}
	return -1
}

// perStream keeps something for each stream of one reader.
type perStream[T any] []struct {
	serial int
	kept   *T
}

// current returns the place for the reader's stream. It holds nil at first.
func (p *perStream[T]) current(r *tables.Reader) **T {
	slot, serial := r.Stream()
	if slot >= len(*p) {
		*p = append(*p, make(perStream[T], slot+1-len(*p))...)
	}
	entry := &(*p)[slot]
	if entry.serial != serial {
		entry.serial, entry.kept = serial, nil
	}
	return &entry.kept
}
