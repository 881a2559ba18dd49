package export

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/parallel"
)

const (
	// mostWaiting bounds the bytes that wait for all consumers, and parcelsAhead the parcels that wait for one.
	mostWaiting  = 64 << 20
	parcelsAhead = 64
	// parcelBytes is the size at which the parcels of a worker leave it.
	parcelBytes = 512 << 10
)

// Change is a row of partition_changes. It is the consumer's to keep.
type Change struct {
	// Type is INSERT, UPDATE, DELETE, MOVE_OUT or MOVE_IN.
	Type string
	// Sequence rises in log order, across all partitions.
	Sequence int64
	// Transaction is the transaction_id.
	Transaction string
	CommitTime  time.Time
	// Before is nil for an insert, and After for a delete. Each half of a move has both.
	Before, After *row.Image
}

// Consumers says who gets each partition's changes.
type Consumers struct {
	// Consume is called once for each partition that has changes, on a goroutine of
	// its own. It can range over them once; those that it leaves are dropped. If the
	// run fails, ctx ends and then the changes do. It must not wait for another consumer.
	Consume func(ctx context.Context, partition Partition, changes iter.Seq[Change]) error
	// Where, if set, is a condition over the table changes.
	Where string
	// Warn, if set, gets each warning once.
	Warn func(message string)
}

// parcel is some of a partition's changes.
type parcel struct {
	Partition
	changes []Change
	size    int64
}

// Distribute returns when all consumers have, with the first error of any, or of the logs.
func Distribute(ctx context.Context, logs Logs, consumers Consumers) error {
	r, err := logs.start(ctx, consumers.Where, consumers.Warn)
	if err != nil {
		return err
	}
	d := &distributor{Consumers: consumers, waiting: semaphore.NewWeighted(mostWaiting), queues: map[string]chan *parcel{}}
	d.all, d.ctx = errgroup.WithContext(ctx)
	d.all.Go(func() error {
		err := r.after(d.ctx, nil, defaultCommitBytes, func(increment decoder.Increment) error {
			return r.read(d.ctx, increment.Snapshot, d.distribute)
		})
		// After an error the queues stay open, so that no consumer takes it for the end.
		if err == nil {
			for _, queue := range d.queues {
				close(queue)
			}
		}
		return err
	})
	return d.all.Wait()
}

type distributor struct {
	Consumers
	ctx     context.Context
	all     *errgroup.Group
	waiting *semaphore.Weighted
	// queues are by the partition's folder, which is the same however its name is spelled.
	queues map[string]chan *parcel
}

func (d *distributor) distribute(f *feed) error {
	job := parallel.Start(f.ctx, f.Parts(), f.Threads(), func() *packer { return &packer{walker: f.newWalker()} })
	defer job.Close()
	for {
		parcels, err := job.Next()
		if f.Report(job.Finished(), f.Parts()); job.Finished() == f.Parts() && errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for folder, p := range parcels {
			if err := d.send(folder, p); err != nil {
				return err
			}
		}
	}
}

func (d *distributor) send(folder string, p *parcel) error {
	queue := d.queues[folder]
	if queue == nil {
		queue = make(chan *parcel, parcelsAhead)
		d.queues[folder] = queue
		partition := p.Partition
		d.all.Go(func() error { return d.consume(partition, queue) })
	}
	p.size = min(p.size, mostWaiting)
	if err := d.waiting.Acquire(d.ctx, p.size); err != nil {
		return err
	}
	select {
	case queue <- p:
		return nil
	case <-d.ctx.Done():
		return d.ctx.Err()
	}
}

func (d *distributor) consume(partition Partition, queue chan *parcel) error {
	// deliver goes on to the end of the queue, or of the run, or until yield is false.
	deliver := func(yield func(Change) bool) {
		for wanted := true; wanted; {
			select {
			case p, more := <-queue:
				if !more {
					return
				}
				for i := 0; wanted && i < len(p.changes); i++ {
					wanted = d.ctx.Err() == nil && yield(p.changes[i])
				}
				d.waiting.Release(p.size)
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

// packer copies a part's changes into parcels.
type packer struct {
	walker
	streams perStream[address]
}

type address struct {
	Partition
	folder, kind string
}

func (p *packer) Do(ctx context.Context, part int, emit func(map[string]*parcel) error) error {
	parcels, size := map[string]*parcel{}, int64(0)
	err := p.walk(ctx, part, func() error {
		if size += p.pack(parcels); size < parcelBytes || p.reader.Err() != nil {
			return nil
		}
		full := parcels
		parcels, size = map[string]*parcel{}, 0
		return emit(full)
	})
	if err != nil {
		return err
	}
	return emit(parcels)
}

// pack adds the current batch to its partition's parcel, and returns about how much memory it takes.
func (p *packer) pack(parcels map[string]*parcel) (size int64) {
	place := p.streams.current(p.reader)
	if *place == nil {
		partition := p.partition()
		*place = &address{partition, partition.folder(), p.text(p.columns["type"])}
	}
	to := *place
	own := parcels[to.folder]
	if own == nil {
		own = &parcel{Partition: to.Partition}
		parcels[to.folder] = own
	}
	c := Change{Type: to.kind, Transaction: p.text(p.columns["transaction_id"]), CommitTime: time.UnixMicro(p.number(p.columns["commit_time"])).UTC()}
	for more := true; more; more = p.nextRow() {
		change, _ := p.reader.Change()
		c.Sequence, c.Before, c.After = p.sequence, cloned(&change.Before), cloned(&change.After)
		own.changes = append(own.changes, c)
		const perChange, perColumn = 256, 24
		size += int64(change.Size + perChange + perColumn*len(change.After.Table().Columns))
	}
	own.size += size
	return size
}

func cloned(image *row.Image) *row.Image {
	if !image.Exists() {
		return nil
	}
	return image.Clone()
}
