package past

import (
	"context"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/engine/internal/exec"
	"github.com/binlogsql/binlogsql/engine/internal/pass"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/spill"
	"github.com/binlogsql/binlogsql/internal/sqltype"
	"github.com/binlogsql/binlogsql/internal/vector"
)

// ledger pairs the arrivals and departures of a table's rows, and so finds those that are there at the bound.
// It keeps a digest of each entry, which the executor sorts, and in blocks the wanted values of each row that may be one of them.
type ledger struct {
	*history
	// keyTypes are those of the values by which entries are brought together. unique tells that only one row has them at a time.
	keyTypes []sqltype.Type
	unique   bool
	// lenient lets a row depart that has not arrived.
	lenient bool
	// keptTypes are those of the values that are kept.
	keptTypes []sqltype.Type
	// newEntrant gives a worker the function that makes entries of an image.
	newEntrant func() func(*worker, *image) error
	// newScreen, if set, gives a worker the screen that images pass first.
	newScreen func() *screen

	store  *spill.Store
	memory budget.Reservation
	mu     sync.Mutex
	pages  []*page
}

// page is the entries of one chunk of the logs, or of some rows of the base.
type page struct {
	number int
	// chunk is nil for the base.
	chunk   *decoder.Chunk
	entries int
	// blocks have the kept values, and then each row's entry and its doubt.
	blocks    []*spill.Block
	hasDoubts bool
	// present has a bit for each entry whose row is there at the bound.
	present []uint64
}

// entry says which entry of which page it is, and what happened:
//
//	page(28 bits) entry(30 bits) flags(5 bits)
type entry int64

const (
	departs entry = 1 << iota
	afterBound
	ofBase
	// unsettled marks a change that the base may or may not have.
	unsettled
	// mayBeStale marks a delete from a table that cascades to itself. Where a row is its own ancestor, MySQL 9.6 logs
	// what the cascade did to it, and then its delete as if there had been no cascade.
	mayBeStale

	flagBits  = iota
	entryBits = 30
)

func (e entry) page() int  { return int(e >> (flagBits + entryBits)) }
func (e entry) index() int { return int(e>>flagBits) & (1<<entryBits - 1) }

// newPage adds a page. Those of the base must be added in the order of their rows.
func (l *ledger) newPage(chunk *decoder.Chunk) *page {
	l.mu.Lock()
	defer l.mu.Unlock()
	p := &page{number: len(l.pages), chunk: chunk}
	l.pages = append(l.pages, p)
	return p
}

// Close frees the blocks.
func (l *ledger) Close() {
	l.store.Close()
	l.memory.Release()
}

// balance reads the base and the logs, and marks the rows that are there at the bound.
func (l *ledger) balance(ctx context.Context) error {
	if l.store = spill.NewStore(ctx); isDump(l.base) {
		defer l.base.close()
	}
	for _, c := range l.chunks {
		l.newPage(c)
	}
	// The executor keeps the order of the parts, in which nil stands for a reader of the base.
	parts := slices.Clone(l.pages)
	if l.base != nil && l.backwards {
		parts = append(parts, make([]*page, l.base.readers())...)
	} else if l.base != nil {
		parts = append(make([]*page, l.base.readers()), parts...)
	}
	entries := &pass.Table{
		Types: append([]sqltype.Type{sqltype.Int64, sqltype.Int64}, l.keyTypes...), PartCount: len(parts),
		Reader: func() scan.Reader { return l.newWorker(parts) },
	}
	p := &pairer{ledger: l, ctx: ctx}
	if err := pass.Run(ctx, l.Source.Threads(), pass.ByKey(entries, 2), p.take); err != nil {
		return err
	}
	return p.endKey()
}

// pairer takes the entries of one key after another.
type pairer struct {
	*ledger
	ctx     context.Context
	decoder vector.Decoder
	started bool

	// here has the arrivals that have not departed. Without a unique key, all are of equal rows.
	here []arrival
	// last is the key's latest entry, if it hasEntries. The others tell that one lay after the bound, and that one was unsettled.
	last                             entry
	hasEntries, crossed, isUnsettled bool
}

type arrival struct {
	entry  entry
	digest int64
}

func (p *pairer) take(chunk exec.Chunk) error {
	if !p.started {
		if err := p.start(); err != nil {
			return err
		}
	}
	p.decoder.Decode(chunk.Bytes)
	entries, digests, rowNumbers := p.decoder.Column(0).Words, p.decoder.Column(1).Words, p.decoder.Column(2).Words
	for i, word := range entries {
		if rowNumbers[i] == 1 {
			if err := p.endKey(); err != nil {
				return err
			}
		}
		if err := p.enter(entry(word), digests[i]); err != nil {
			return err
		}
	}
	return nil
}

// start comes once all pages have been written.
func (p *pairer) start() error {
	var words int64
	for _, own := range p.pages {
		own.present = make([]uint64, (own.entries+63)/64)
		words += int64(len(own.present))
	}
	p.started = true
	return p.memory.Resize(p.ctx, 8*words)
}

func (p *pairer) mark(e entry) { p.pages[e.page()].present[e.index()/64] |= 1 << (e.index() % 64) }

func (p *pairer) cross() {
	for _, a := range p.here {
		p.mark(a.entry)
	}
	p.crossed = true
}

func (p *pairer) enter(e entry, digest int64) error {
	if e&afterBound != 0 && !p.crossed {
		p.cross()
	}
	if e&ofBase != 0 && p.isUnsettled {
		return nil // The logs overrule it.
	}
	top := len(p.here) - 1
	isStale := e&mayBeStale != 0 && p.hasEntries && p.unique && p.last.page() == e.page()
	switch {
	case e&departs == 0 && top >= 0 && p.unique:
		return p.misfit(p.ctx, e, p.last, "is there already")
	case e&departs == 0:
		p.here = append(p.here, arrival{e, digest})
	case top >= 0 && p.here[top].digest != digest && !isStale:
		return p.misfit(p.ctx, e, p.last, "has other values")
	case top >= 0:
		p.here = p.here[:top]
	case isStale:
	case p.hasEntries && p.unique, !p.backwards && !p.lenient:
		return p.misfit(p.ctx, e, p.last, "is not there")
	case e&afterBound != 0:
		p.mark(e)
	}
	p.last, p.hasEntries, p.isUnsettled = e, true, p.isUnsettled || e&unsettled != 0
	return nil
}

func (p *pairer) endKey() error {
	if !p.crossed {
		p.cross()
	}
	if p.backwards && !p.isUnsettled && len(p.here) > 0 {
		return p.misfit(p.ctx, ofBase, p.here[0].entry, "is not there")
	}
	p.here, p.hasEntries, p.crossed, p.isUnsettled = p.here[:0], false, false, false
	return nil
}

// keptBlock is a block of a page.
type keptBlock struct {
	*page
	block *spill.Block
}

// keptBlocks lists all the blocks, those of the base first.
func (l *ledger) keptBlocks() (blocks []keptBlock) {
	for _, p := range slices.Concat(l.pages[len(l.chunks):], l.pages[:len(l.chunks)]) {
		for _, b := range p.blocks {
			blocks = append(blocks, keptBlock{p, b})
		}
	}
	return blocks
}

// presentReader reads the rows that are there at the bound. Each goroutine has its own.
type presentReader struct {
	*ledger
	blocks spill.Reader
	rows   []int32
}

// read gives a batch of the kept values, which may have no row selected.
func (r *presentReader) read(b keptBlock) (*vector.Batch, error) {
	batch, err := r.blocks.Read(b.block)
	if err != nil {
		return nil, err
	}
	r.rows = r.rows[:0]
	for at, index := range r.blocks.Column(len(r.keptTypes)).Words {
		if b.present[index/64]>>(index%64)&1 != 0 {
			r.rows = append(r.rows, int32(at))
		}
	}
	batch.Rows = r.rows
	return batch, nil
}

// checkDoubts fails if a row that is there at the bound lacks a value that was to be kept.
func (l *ledger) checkDoubts() error {
	r := presentReader{ledger: l}
	for _, b := range l.keptBlocks() {
		if !b.hasDoubts {
			continue
		}
		batch, err := r.read(b)
		if err != nil {
			return err
		}
		doubts := r.blocks.Column(len(l.keptTypes) + 1).Words
		for _, at := range batch.Rows {
			if doubts[at] != noDoubt {
				return l.lacks(int(doubts[at]))
			}
		}
	}
	return nil
}

// noDoubt stands where a row would have the slot of a value that it lacks.
const noDoubt = -1
