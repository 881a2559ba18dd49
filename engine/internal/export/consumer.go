package export

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/fault"
)

const (
	// mostWaiting bounds the bytes that wait for all consumers, and batchesAhead the batches that wait for one.
	mostWaiting  = 64 << 20
	batchesAhead = 64
	// copiedBytes is the size at which a worker's batches leave it.
	copiedBytes = 512 << 10
)

// Change is engine.Change.
type Change struct {
	Type          string
	Sequence      int64
	Transaction   string
	CommitTime    time.Time
	Before, After *row.Image
}

// Consumers are those of engine.Consumers.
type Consumers struct {
	Consume func(ctx context.Context, partition Partition, changes iter.Seq[Change]) error
	Where   string
	Warn    func(message string)
}

// batch is some of a partition's changes, and about how much memory they take.
type batch struct {
	Partition
	changes []Change
	size    int64
}

// batches are by the partition's folder, which is the same however its name is spelled.
type batches map[string]*batch

// Distribute returns when all consumers have, with the first error of any, or of the logs.
func Distribute(ctx context.Context, logs feed.Logs, consumers Consumers) error {
	changes, err := feed.New(ctx, logs, feed.Options{Where: consumers.Where, Want: wanted, StepBytes: defaultCommitBytes, Warn: consumers.Warn})
	if err != nil {
		return err
	}
	d := &distributor{Consumers: consumers, limit: min(max(budget.Limit(ctx)/8, copiedBytes), mostWaiting), queues: map[string]chan *batch{}}
	var memory budget.Reservation
	defer memory.Release()
	if err := memory.Resize(ctx, d.limit); err != nil {
		return err
	}
	d.waiting = semaphore.NewWeighted(d.limit)
	d.all, d.ctx = errgroup.WithContext(ctx)
	d.all.Go(func() (err error) {
		defer fault.Catch(&err)
		// After an error the queues stay open, so that no consumer takes it for the end.
		if err := changes.Run(d.ctx, nil, feed.Sink{Write: d.write}); err != nil {
			return err
		}
		for _, queue := range d.queues {
			close(queue)
		}
		return nil
	})
	return d.all.Wait()
}

// distributor is the sink that has a queue and a goroutine for each partition.
type distributor struct {
	Consumers
	numbering
	ctx context.Context
	all *errgroup.Group
	// waiting counts the bytes in all queues, up to limit.
	waiting *semaphore.Weighted
	limit   int64
	queues  map[string]chan *batch
}

func (d *distributor) write(ctx context.Context, changes *feed.Changes) error {
	s, err := d.begin(ctx, changes)
	if err != nil {
		return err
	}
	return feed.Walk(ctx, changes.Logs, feed.Pass[batches]{
		Chunks: s.chunks, WorkerBytes: copiedBytes, OutputBytes: copiedBytes, OutputsPerPart: 8,
		NewWorker: func() feed.Worker[batches] { return &copier{partitionWalker: s.newWalker(decoder.Needs{})} },
		Take: func(_ feed.Part, copied batches) error {
			for folder, b := range copied {
				if err := d.send(folder, b); err != nil {
					return err
				}
			}
			return nil
		},
	})
}

func (d *distributor) send(folder string, b *batch) error {
	queue := d.queues[folder]
	if queue == nil {
		queue = make(chan *batch, batchesAhead)
		d.queues[folder] = queue
		partition := b.Partition
		d.all.Go(func() error { return d.consume(partition, queue) })
	}
	b.size = min(b.size, d.limit)
	if err := d.waiting.Acquire(d.ctx, b.size); err != nil {
		return err
	}
	select {
	case queue <- b:
		return nil
	case <-d.ctx.Done():
		return d.ctx.Err()
	}
}

func (d *distributor) consume(partition Partition, queue chan *batch) error {
	// deliver goes on to the end of the queue, or of the run, or until yield is false.
	deliver := func(yield func(Change) bool) {
		for wanted := true; wanted; {
			select {
			case b, more := <-queue:
				if !more {
					return
				}
				for i := 0; wanted && i < len(b.changes); i++ {
					wanted = d.ctx.Err() == nil && yield(b.changes[i])
				}
				d.waiting.Release(b.size)
			case <-d.ctx.Done():
				return
			}
		}
	}
	if err := d.Consume(d.ctx, partition, deliver); err != nil {
		return fmt.Errorf("%s: %w", partition, err)
	}
	deliver(func(Change) bool { return true })
	return context.Cause(d.ctx)
}

// copier is a worker that copies changes out of the logs' buffers.
type copier struct {
	partitionWalker
	streams perStream[destination]
}

// destination is where a stream's changes go, and their Type.
type destination struct {
	Partition
	folder, changeType string
}

func (c *copier) Do(ctx context.Context, part feed.Part, emit func(batches) error) error {
	copied, size := batches{}, int64(0)
	err := c.eachBatch(ctx, part, func() error {
		more, err := c.copyBatch(copied)
		size += more
		if err != nil || size < copiedBytes {
			return err
		}
		full := copied
		copied, size = batches{}, 0
		return emit(full)
	})
	if err != nil {
		return err
	}
	return emit(copied)
}

// copyBatch adds the current batch's changes to its partition's, and returns about how much memory they take.
func (c *copier) copyBatch(copied batches) (size int64, _ error) {
	place := c.streams.current(&c.partitionWalker)
	if *place == nil {
		partition, partitionErr := c.partition()
		changeType, typeErr := c.value("type")
		if err := cmp.Or(partitionErr, typeErr); err != nil {
			return 0, err
		}
		*place = &destination{partition, partition.folder(), changeType.Text}
	}
	to := *place
	b := copied[to.folder]
	if b == nil {
		b = &batch{Partition: to.Partition}
		copied[to.folder] = b
	}
	change := Change{
		Type: to.changeType, Transaction: c.Cursor.TransactionID().String(), CommitTime: time.UnixMicro(c.Cursor.Transaction().CommitTime).UTC(),
	}
	const perChange, perColumn = 256, 24
	overhead := perChange + perColumn*len(c.Cursor.Stream.Table.Columns)
	for more := true; more; more = c.nextInBatch() {
		if err := c.view.Check(); err != nil {
			return 0, err
		}
		change.Sequence, change.Before, change.After = c.sequence, cloned(&c.Change.Before), cloned(&c.Change.After)
		b.changes = append(b.changes, change)
		size += int64(c.Change.Size + overhead)
	}
	b.size += size
	return size, nil
}

func cloned(image *row.Image) *row.Image {
	if !image.Exists() {
		return nil
	}
	return image.Clone()
}
