package undo

import "encoding/binary"

// run is some changes that follow each other at one position of a chunk.
type run struct {
	position     int64
	first, count uint32
	// later, for a change that is left out, is the one that overwrote it, or 0 if it is only logged twice.
	later place
}

const (
	runSize = 24
	// runsAtOnce is how many are written or read in one call.
	runsAtOnce = 2048
)

// runs is a list of any length. Flush it before reading.
type runs struct {
	store   scratch
	pending []byte
	count   int64
}

// extent is one chunk's part of a list.
type extent struct{ start, count int64 }

// add appends a run to the extent that ends the list.
func (l *runs) add(to *extent, r run) error {
	if to.count == 0 {
		to.start = l.count
	}
	to.count++
	l.count++
	order := binary.LittleEndian
	l.pending = order.AppendUint64(l.pending, uint64(r.position))
	l.pending = order.AppendUint32(order.AppendUint32(l.pending, r.first), r.count)
	if l.pending = order.AppendUint64(l.pending, uint64(r.later)); len(l.pending) < runsAtOnce*runSize {
		return nil
	}
	return l.flush()
}

func (l *runs) flush() error {
	err := l.store.append(l.pending)
	l.pending = l.pending[:0]
	return err
}

// runReader follows a walk through a chunk.
type runReader struct {
	list *runs
	// backward: the list has each chunk's last run first.
	backward bool
	rest     extent
	buffer   []byte
	unread   []byte
	current  run
	err      error
}

func (r *runReader) reset(e extent) { r.rest, r.unread, r.current = e, nil, run{} }

// seek passes the runs that end before a change, and tells whether any other is at its position.
func (r *runReader) seek(position int64, index uint32) bool {
	for c := &r.current; c.position < position || c.position == position && c.first+c.count <= index; {
		if !r.advance() {
			return false
		}
	}
	return r.current.position == position
}

// holds tells whether a change is listed. Changes must be asked for in order.
func (r *runReader) holds(position int64, index uint32) bool {
	return r.seek(position, index) && r.current.first <= index
}

func (r *runReader) advance() bool {
	if len(r.unread) == 0 && !r.fill() {
		return false
	}
	next := r.unread
	if last := len(next) - runSize; r.backward {
		next, r.unread = next[last:], next[:last]
	} else {
		r.unread = next[runSize:]
	}
	order := binary.LittleEndian
	r.current = run{int64(order.Uint64(next)), order.Uint32(next[8:]), order.Uint32(next[12:]), place(order.Uint64(next[16:]))}
	return true
}

func (r *runReader) fill() bool {
	n := min(r.rest.count, runsAtOnce)
	if n == 0 || r.err != nil {
		return false
	}
	at := r.rest.start
	if r.rest.count -= n; r.backward {
		at += r.rest.count
	} else {
		r.rest.start += n
	}
	if r.buffer == nil {
		r.buffer = make([]byte, runsAtOnce*runSize)
	}
	r.unread = r.buffer[:n*runSize]
	r.err = r.list.store.read(r.unread, at*runSize)
	return r.err == nil
}
