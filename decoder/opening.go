package decoder

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/internal/logfile"
)

// opening is what a log's first events say. It is enough to place the log among the others.
type opening struct {
	head event.Head
	// previousGTIDs is as the log gives it, if statesGTIDs.
	previousGTIDs event.GTIDSet
	statesGTIDs   bool
	// first is the start of the first transaction. It is zero if that has no GTID event, or cannot be read.
	first event.Start
	// empty: the log has no transaction.
	empty bool
	// stamp is that of the log when this was read.
	stamp string
}

// readOpening gives what it can of a damaged log, whose fault is for its summary to report.
func readOpening(ctx context.Context, log logfile.Log) (*opening, error) {
	// Only the GTID set is ever long.
	const usualSize, largestSize = 4 << 10, 16 << 20
	for size := usualSize; ; size *= 16 {
		start, err := log.Start(ctx, size)
		if err != nil {
			return nil, err
		}
		o := &opening{stamp: log.Info().Stamp}
		ranOut := o.parse(start)
		if o.empty = ranOut && len(start) < size; !ranOut || o.empty || size >= largestSize {
			return o, nil
		}
	}
}

// parse tells whether the bytes ended before a transaction began.
func (o *opening) parse(start []byte) (ranOut bool) {
	file, size := bytes.NewReader(start), int64(len(start))
	var err error
	if o.head, err = event.ReadHead(file, size); err != nil {
		return errors.Is(err, event.ErrTorn)
	}
	var r event.Reader
	for r.Reset(file, event.FirstOffset, size, o.head.Format); r.Next(); {
		switch r.Type {
		case event.PreviousGTIDs, event.GTIDList:
			o.previousGTIDs, err = event.ParseGTIDSet(&r.Event)
			o.statesGTIDs = err == nil
		case event.MySQLGTID, event.AnonymousGTID, event.TaggedGTID, event.MariaDBGTID:
			if o.first.Parse(&r.Event) != nil {
				o.first = event.Start{}
			}
			return false
		case event.FormatDescription, event.StartEncryption, event.BinlogCheckpoint, event.Rotate, event.Stop:
		default:
			return false
		}
	}
	return r.Err() == nil || errors.Is(r.Err(), event.ErrTorn)
}

// openingsAtOnce is more than most machines have cores, since the time goes into waiting for a disk or the network.
const openingsAtOnce = 8

// readOpenings gives an opening to each of the logs that has none.
func (v *inventory) readOpenings(ctx context.Context, logs []*Log) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	each(len(logs), openingsAtOnce, func(i int) {
		if ctx.Err() != nil {
			return
		}
		if _, err := v.openingOf(ctx, logs[i]); err != nil {
			stop(err)
		}
	})
	return context.Cause(ctx)
}

func (v *inventory) openingOf(ctx context.Context, log *Log) (*opening, error) {
	v.mu.Lock()
	o := log.opening
	v.mu.Unlock()
	if o != nil {
		return o, nil
	}
	if o = log.known.opening.Load(); o == nil || o.stamp == "" || o.stamp != log.Bytes.Info().Stamp {
		var err error
		if o, err = readOpening(ctx, log.Bytes); err != nil {
			return nil, fmt.Errorf("%s: %w", log.Name, err)
		}
		log.known.opening.Store(o)
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	log.opening = cmp.Or(log.opening, o)
	return log.opening, nil
}

// openingAfter is the opening of the next log. If that log is empty, it has the first commit of a later one.
func (v *inventory) openingAfter(ctx context.Context, log *Log) (*opening, error) {
	next, err := v.openingOf(ctx, log.next)
	if err != nil || !next.empty || log.next.next == nil {
		return next, err
	}
	later, err := v.openingAfter(ctx, log.next)
	if err != nil {
		return nil, err
	}
	withCommit := new(*next)
	withCommit.first = later.first
	return withCommit, nil
}

// ServerVersion is that of the server that wrote the log. It takes Listing.Place.
func (l *Log) ServerVersion() string { return l.opening.head.ServerVersion }

// PreviousGTIDs is the set that the log says came before it. It takes Listing.Place.
func (l *Log) PreviousGTIDs() string { return l.opening.previousGTIDs.String() }

// IsRelay tells a relay log from a binary log. It takes Listing.Place.
func (l *Log) IsRelay() bool { return l.opening.head.Relay }
