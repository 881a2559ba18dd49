package remote

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"
)

// parkedDumps are those that have come to about the end of a log. The transfer of one of the next logs takes
// one over, which spares a login for each of a thousand small logs.
type parkedDumps struct {
	mu    sync.Mutex
	dumps []parkedDump
}

type parkedDump struct {
	*dump
	// listing is the only one whose transfers may have it: a later one may be longer than the dump runs.
	listing *listing
}

const (
	// nearEnough is the most bytes that are passed over to reach the next log that is wanted.
	nearEnough = 2 << 20
	parkedTime = 200 * time.Millisecond
)

func (p *parkedDumps) add(d *dump, l *listing) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.dumps = append(p.dumps, parkedDump{d, l})
	at := d.place
	time.AfterFunc(parkedTime, func() {
		if idle := p.remove(func(other parkedDump) bool { return other.dump == d && d.place == at }); idle != nil {
			idle.conn.close()
		}
	})
}

// remove gives the latest dump that matches, or nil.
func (p *parkedDumps) remove(matches func(parkedDump) bool) *dump {
	p.mu.Lock()
	defer p.mu.Unlock()
	for i, d := range slices.Backward(p.dumps) {
		if matches(d) {
			p.dumps = slices.Delete(p.dumps, i, i+1)
			return d.dump
		}
	}
	return nil
}

// take gives a dump that stands at the start of a log, or nil.
func (p *parkedDumps) take(ctx context.Context, log *serverLog) *dump {
	d := p.remove(func(d parkedDump) bool {
		if d.listing != log.listing || d.Log == log.name {
			return false
		}
		distance := d.listing.distance(d.place, place{log.name, 0})
		return distance >= 0 && distance <= nearEnough
	})
	if d == nil {
		return nil
	}
	for d.conn.bind(ctx); d.Log != log.name; {
		err := d.nextInFile()
		if errors.Is(err, errFileEnded) {
			err = d.enterNext(log.listing)
		}
		if err != nil { // A new dump will tell what is wrong, if anything is.
			d.conn.close()
			return nil
		}
	}
	return d
}

func (p *parkedDumps) closeAll() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, d := range p.dumps {
		d.conn.close()
	}
	p.dumps = nil
}
