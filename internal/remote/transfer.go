package remote

import (
	"context"
	"errors"
	"io"
	"math"

	"github.com/binlogsql/binlogsql/decoder/event"
)

const (
	firstOffset = event.FirstOffset
	// startsEvery is about how far apart the events are whose places are kept, for later dumps to begin at.
	startsEvery = 256 << 10
)

// transfer gives a log's bytes as its file has them, from one dump.
type transfer struct {
	ctx context.Context
	log *serverLog
	// dump is nil once it has ended.
	dump *dump
	// position is the offset of the next byte. madeUp are the bytes there, if they are not the dump's.
	position int64
	madeUp   []byte
	// torn: only zeros follow madeUp. failed: the dump is of no use to another transfer.
	torn, failed bool
	// latest is the start of the latest event at which a dump could begin, and noted that of the last that the generation knows.
	latest, noted int64
	witness       witness
}

func (l *serverLog) startTransfer(ctx context.Context, from int64) (io.ReadCloser, error) {
	t := &transfer{ctx: ctx, log: l, position: l.Nearest(from)}
	at := place{l.name, max(t.position, firstOffset)}
	if t.position < firstOffset {
		t.madeUp = []byte(event.Magic)
	}
	if at.Offset == firstOffset {
		t.dump = l.server.parked.take(ctx, l)
	}
	var err error
	if t.dump == nil {
		if t.dump, err = l.server.dumpAt(ctx, l.listing, at); err != nil {
			return nil, l.server.explain(ctx, err)
		}
	}
	if _, err := io.CopyN(io.Discard, t, from-t.position); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *transfer) Read(p []byte) (n int, err error) {
	for n < len(p) && t.position < t.log.size && err == nil {
		got := 0
		switch {
		case len(t.madeUp) > 0:
			got = copy(p[n:], t.madeUp)
			t.madeUp = t.madeUp[got:]
		case t.torn:
			got = int(min(int64(len(p)-n), t.log.size-t.position))
			clear(p[n : n+got])
		case t.position == t.dump.Offset:
			err = t.nextEvent()
		default:
			got, err = t.dump.Read(p[n:])
		}
		n, t.position = n+got, t.position+int64(got)
	}
	switch {
	case err != nil:
		t.failed = true
		return n, t.log.server.explain(t.ctx, err)
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return n, nil
}

func (t *transfer) nextEvent() error {
	d, start := t.dump, t.position
	err := d.nextInFile()
	if d.encrypted {
		t.log.server.noteEncryption(true)
	}
	switch ends := errors.Is(err, errCut) || errors.Is(err, errFileEnded); {
	case ends && !t.log.active && d.created != 0:
		t.tear()
		return t.note(d.created)
	case errors.Is(err, errFileEnded), err == nil && d.Offset > t.log.size:
		return errReplaced
	case err != nil:
		return err
	case start > math.MaxUint32 && t.noted != 0: // A dump cannot begin further in.
		return nil
	}
	t.latest = start
	t.extendWitness(start)
	if t.noted == 0 || start-t.noted >= startsEvery || d.Offset == t.log.size {
		return t.note(d.created)
	}
	return nil
}

// tear stands in for the end of a log that a crash left inside an event, which its server cannot send. It is
// the header of an event that runs past the end, and zeros, so the log is cut short just as its file is.
func (t *transfer) tear() {
	t.endDump()
	size := max(t.log.size-t.position, event.HeaderSize+4) + 1
	t.madeUp, t.torn = make([]byte, event.HeaderSize), true
	le.PutUint32(t.madeUp[event.SizeAt:], uint32(size))
	le.PutUint32(t.madeUp[event.LogPosAt:], uint32(t.position+size))
}

// extendWitness takes in the current event.
func (t *transfer) extendWitness(start int64) {
	w := &t.witness
	switch t.dump.kind() {
	case event.FormatDescription, event.XID, event.MySQLGTID, event.AnonymousGTID, event.TaggedGTID, event.MariaDBGTID:
		w.place, w.Bytes = place{t.log.name, start}, w.Bytes[:0]
	}
	if w.Log != "" {
		w.Bytes = append(w.Bytes, t.dump.head[:min(len(t.dump.head), longestWitness-len(w.Bytes))]...)
	}
}

func (t *transfer) note(created int64) error {
	t.noted = max(t.latest, firstOffset)
	return t.log.generation.fetched(place{t.log.name, t.noted}, created, t.witness)
}

func (t *transfer) endDump() {
	if t.dump != nil {
		t.dump.conn.close()
	}
	t.dump = nil
}

func (t *transfer) Close() (err error) {
	if d := t.dump; d != nil && t.noted != 0 {
		err = t.note(d.created)
		if err == nil && !t.failed && !t.log.active && t.log.size-d.Offset <= nearEnough && d.conn.release() {
			t.log.server.parked.add(d, t.log.listing)
			t.dump = nil
		}
	}
	t.endDump()
	return err
}
