package join

import (
	"errors"
	"math"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/binlogsql/binlogsql/engine/internal/exact"
	"github.com/binlogsql/binlogsql/engine/internal/operator/tuple"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Table is the built side of a join. It does not change once made, so any
// number of goroutines can probe it.
type Table struct {
	// Rows has all the rows. Those of one key lie together, and those that can match nothing come last.
	Rows []sql.Row
	// IntKeyed tells that the only key is an integer, for FindInt.
	IntKeyed bool

	match Match
	key   tuple.Key
	ints  map[int64]Span
	// dense takes the place of ints when the keys lie close together, as ids do. It starts at least.
	dense  []Span
	least  int64
	others map[string]Span
	ranges *ranges // nil without Low and High
}

// Span is Table.Rows[Start:End].
type Span struct{ Start, End int32 }

// FindInt gives the rows of an IntKeyed table that have this key, whatever their range.
func (t *Table) FindInt(key int64) Span {
	if t.dense == nil {
		return t.ints[key]
	}
	if at := uint64(key - t.least); at < uint64(len(t.dense)) {
		return t.dense[at]
	}
	return Span{}
}

// NewTable indexes rows, at the account's cost.
func NewTable(ctx *sql.Context, rows []sql.Row, m Match, account *budget.Account) (*Table, error) {
	if len(rows) > math.MaxInt32 {
		return nil, errors.New("the smaller side of a join has over two billion rows: narrow it with WHERE")
	}
	t := &Table{ints: map[int64]Span{}, others: map[string]Span{}}
	t.match = m.Map(func(p Pair) Pair {
		return Pair{Built: exact.Compile(ctx, p.Built), Streamed: exact.Compile(ctx, p.Streamed), NullSafe: p.NullSafe}
	})
	for _, key := range m.Keys {
		t.key = append(t.key, sqltype.Key(key.Built.Type(ctx)))
		t.IntKeyed = len(m.Keys) == 1 && sqltype.ClassOf(key.Built.Type(ctx)).Integral()
	}
	spans, err := t.hash(ctx, rows, account)
	if err == nil && (m.Low != nil || m.High != nil) {
		err = t.indexRanges(ctx, spans, account)
	}
	return t, err
}

// hash fills Rows and the maps, and returns each key's span.
func (t *Table) hash(ctx *sql.Context, rows []sql.Row, account *budget.Account) ([]Span, error) {
	const unmatchable = -1
	// At first the maps hold a key's place in spans, which counts its rows in End.
	var spans []Span
	numbers := make([]int32, len(rows))
	var key probeKey
	for i, row := range rows {
		if err := key.read(ctx, t, BuiltSide, row); err != nil {
			return nil, err
		}
		size := int64(32) // The row's second place, in Rows.
		if numbers[i] = unmatchable; !key.null {
			entry := t.find(&key)
			if entry == (Span{}) {
				entry, spans = Span{int32(len(spans)), int32(len(spans) + 1)}, append(spans, Span{})
				size += t.insert(&key, entry)
			}
			numbers[i] = entry.Start
			spans[entry.Start].End++
		}
		if err := account.Add(ctx, size); err != nil {
			return nil, err
		}
	}
	var end int32
	for i, span := range spans {
		spans[i], end = Span{end, end}, end+span.End
	}
	t.Rows = make([]sql.Row, end, len(rows))
	var watch tuple.Watch
	for i, number := range numbers {
		if err := watch.Check(ctx); err != nil {
			return nil, err
		}
		if number == unmatchable {
			t.Rows = append(t.Rows, rows[i])
			continue
		}
		t.Rows[spans[number].End] = rows[i]
		spans[number].End++
	}
	if err := renumber(ctx, t.ints, spans); err != nil {
		return nil, err
	}
	if err := t.makeDense(ctx); err != nil {
		return nil, err
	}
	return spans, renumber(ctx, t.others, spans)
}

// maxSlotsPerKey keeps the array no larger than the map that it replaces.
const maxSlotsPerKey = 4

func (t *Table) makeDense(ctx *sql.Context) error {
	least, greatest := int64(math.MaxInt64), int64(math.MinInt64)
	for key := range t.ints {
		least, greatest = min(least, key), max(greatest, key)
	}
	if uint64(greatest-least) >= uint64(maxSlotsPerKey*len(t.ints)) {
		return nil
	}
	t.dense, t.least = make([]Span, greatest-least+1), least
	var watch tuple.Watch
	for key, span := range t.ints {
		if err := watch.Check(ctx); err != nil {
			return err
		}
		t.dense[key-least] = span
	}
	t.ints = nil
	return nil
}

func renumber[K comparable](ctx *sql.Context, entries map[K]Span, spans []Span) error {
	var watch tuple.Watch
	for key, entry := range entries {
		if err := watch.Check(ctx); err != nil {
			return err
		}
		entries[key] = spans[entry.Start]
	}
	return nil
}

// probeKey is a row's key in the form that the maps take.
type probeKey struct {
	null, isInt bool
	number      int64
	bytes       []byte
}

func (k *probeKey) read(ctx *sql.Context, t *Table, side Side, row sql.Row) error {
	*k = probeKey{bytes: k.bytes[:0]}
	for i, pair := range t.match.Keys {
		e := pair.Streamed
		if side == BuiltSide {
			e = pair.Built
		}
		v, err := e.Eval(ctx, row)
		if k.null = v == nil && !pair.NullSafe; k.null || err != nil {
			return err
		}
		if t.IntKeyed {
			if k.number, k.isInt = tuple.Int(v); k.isInt {
				return nil
			}
		}
		if k.bytes, err = t.key[i](k.bytes, v); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) find(key *probeKey) Span {
	switch {
	case key.isInt:
		return t.FindInt(key.number)
	case key.null:
		return Span{}
	}
	return t.others[string(key.bytes)]
}

func (t *Table) insert(key *probeKey, span Span) (size int64) {
	if key.isInt {
		t.ints[key.number] = span
		return budget.MapEntry / 2
	}
	t.others[string(key.bytes)] = span
	return budget.MapEntry + int64(len(key.bytes))
}

// Cursor finds the built rows for one streamed row after another, without
// allocating. Each goroutine needs its own.
type Cursor struct {
	table *Table
	key   probeKey
	// The candidates are the rows of span from next up to end.
	span      Span
	next, end int32
	high      any // the streamed value of Match.High
}

// NewCursor returns a cursor that has no rows until Seek.
func (t *Table) NewCursor() *Cursor { return &Cursor{table: t} }

// Seek starts on the matches of a streamed row.
func (c *Cursor) Seek(ctx *sql.Context, streamed sql.Row) error {
	if err := c.key.read(ctx, c.table, StreamedSide, streamed); err != nil {
		return err
	}
	c.span = c.table.find(&c.key)
	c.next, c.end = c.span.Start, c.span.End
	if c.table.ranges == nil || c.next == c.end {
		return nil
	}
	return c.narrow(ctx, streamed)
}

// Next gives the index in Table.Rows of the next match, or -1.
func (c *Cursor) Next() (_ int, err error) {
	if c.next < c.end && c.table.match.High != nil {
		if c.next, err = c.table.ranges.firstReaching(c.span, c.next, c.high); err != nil {
			return -1, err
		}
	}
	if c.next >= c.end {
		return -1, nil
	}
	c.next++
	return int(c.next - 1), nil
}

// Span is all the matches, just after Seek in a table without a range.
func (c *Cursor) Span() Span { return c.span }
