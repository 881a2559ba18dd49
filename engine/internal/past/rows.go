package past

import (
	"context"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// rowsAtBound balances a ledger that keeps the request's fields. The caller must close it, unless there is an error.
func (m *member) rowsAtBound(ctx context.Context, request scan.Request, wanted names) (*ledger, error) {
	e, err := m.newEntrant(request, wanted)
	if err != nil {
		return nil, err
	}
	l := &ledger{history: m.history, unique: e.key != nil, keyTypes: []sqltype.Type{sqltype.Int64, sqltype.Int64}}
	if e.keyInWords {
		l.keyTypes = nil
		for _, n := range e.key {
			l.keyTypes = append(l.keyTypes, m.slots[n].typ)
		}
	}
	for _, f := range request.Fields {
		l.keptTypes = append(l.keptTypes, sqltype.Of(&m.atBound.Columns[f.Column]))
	}
	// A cascade can change what the screen reads, so then it comes after them.
	if l.newEntrant = e.forWorker; len(m.blows) == 0 {
		l.newScreen = e.newScreen
	}
	if err = l.balance(ctx); err == nil {
		err = l.checkDoubts()
	}
	if err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// entrant makes an entry of each image that can matter to a query.
type entrant struct {
	*member
	partitioning *partitioning
	filter       keyFilter
	// key is nil for a table that is followed by all its columns. Its values are the ledger's key if keyInWords, and otherwise two digests are.
	key        []int
	keyInWords bool
	keyHashers [2]*hasher
	rowHasher  *hasher
	// fields has the slot of each field, and converts what turns its values into those of the bound's type.
	fields   []int
	converts []func(sqltype.Value) (sqltype.Value, bool)

	// Each worker's copy has its own of the rest.
	screen          *screen
	follower        *follower
	keyValues, kept []sqltype.Value
}

func (m *member) newEntrant(request scan.Request, wanted names) (*entrant, error) {
	e := &entrant{member: m, partitioning: m.newPartitioning(wanted), key: m.key(), rowHasher: m.newHasher(m.compared)}
	for _, f := range request.Fields {
		n := m.atBound.slots[f.Column]
		e.fields, e.converts = append(e.fields, n), append(e.converts, sqltype.Recast(m.slots[n].typ, sqltype.Of(&m.atBound.Columns[f.Column])))
	}
	// Two rows that were there at once can come to the same key, had neither been changed before a cascade.
	if m.updates(e.key) {
		e.key = nil
	}
	if err := e.check(request); err != nil {
		return nil, err
	}
	identity := e.key
	if identity == nil {
		identity = m.compared
	}
	e.keyHashers = [2]*hasher{m.newHasher(identity), m.newHasher(identity)}
	e.keyInWords = e.key != nil && !slices.ContainsFunc(e.key, func(n int) bool { return m.slots[n].typ.Textual() || m.slots[n].typ.Class() == sqltype.Double })
	if e.filter = e.newKeyFilter(request); m.base != nil && !isDump(m.base) {
		m.base.(*served).narrow(e.filter)
	}
	return e, nil
}

// check refuses what is known not to give exact rows.
func (e *entrant) check(request scan.Request) error {
	for _, n := range e.fields {
		// Without a key, nothing tells which of two rows that differ only in such a column departs.
		if e.key == nil && e.slots[n].isLacking {
			return e.lacks(n)
		}
	}
	if e.key == nil && e.settled != nil {
		unsettled, err := e.snapshot.Between(e.settled, e.to)
		if err != nil {
			return err
		}
		if e.isChangedIn(unsettled) {
			return refusef("the table has no key, and has changes after %s that the server's rows may or may not show; GTIDs or FLUSH BINARY LOGS would narrow that, and otherwise %s",
				e.settled.Place, earlierBase)
		}
	}
	if e.backwards && e.partitioning != nil {
		return e.partitioning.checkLost(request, e.fields)
	}
	return nil
}

func (h *history) isChangedIn(span *decoder.Snapshot) bool {
	cursor := span.NewCursor(decoder.Needs{Counts: true})
	defer cursor.Close()
	for _, c := range span.Chunks() {
		for cursor.Reset(c); cursor.NextTally(); {
			if h.life.IsCalled(c.Step(), cursor.Stream.Name()) {
				return true
			}
		}
	}
	return cursor.Err() != nil
}

func (e entrant) forWorker() func(*worker, *image) error {
	if len(e.blows) > 0 {
		e.follower, e.screen = e.newFollower(), e.newScreen()
	}
	e.keyValues, e.kept = make([]sqltype.Value, 0, max(len(e.key), 2)), make([]sqltype.Value, len(e.fields), len(e.fields)+2)
	return e.enter
}

func (e *entrant) enter(w *worker, m *image) error {
	if e.follower != nil {
		if deleted, err := e.follower.follow(m, nil); deleted || err != nil {
			return err
		}
	}
	if kept, err := e.screen.keeps(m); !kept {
		return err
	}
	key := e.keyValues
	if e.keyInWords {
		for _, n := range e.key {
			key = append(key, m.values[n])
		}
	} else {
		key = append(key, sqltype.WordValue(e.keyHashers[0].digest(m.values, 0)), sqltype.WordValue(e.keyHashers[1].digest(m.values, 0)))
	}
	var digest int64
	if e.key != nil {
		digest = e.rowHasher.digest(m.values, 0)
	}
	if !m.mayBeThere() {
		return w.add(m.flags, digest, key, nil, noDoubt)
	}
	doubt := noDoubt
	for i, n := range e.fields {
		if e.kept[i] = m.values[n]; e.converts[i] != nil {
			e.kept[i] = recast(e.kept[i], e.converts[i])
		}
		if isUnknown(e.kept[i]) {
			e.kept[i], doubt = sqltype.NullValue, n
		}
	}
	return w.add(m.flags, digest, key, e.kept, doubt)
}
