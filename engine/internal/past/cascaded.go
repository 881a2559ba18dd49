package past

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/scan"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// cascaded is a change that a foreign key made to one row.
type cascaded struct {
	blow  *blow
	depth int
	// rows has the row for each row.Side. A deleted one has none after.
	rows [2][]sqltype.Value
}

func (c *cascaded) kind() row.Kind {
	if c.blow.deletes {
		return row.Delete
	}
	return row.Update
}

// eachCascaded visits the changes that cascades made to a member's rows. Every image is struck as if no logged change
// came after it, so the ledger is asked which of those rows were really there: a row that a logged change took away
// first is struck again as that change's before image, and the two cancel out.
func (m *member) eachCascaded(ctx context.Context, visit func(*cascaded) error) error {
	if len(m.blows) == 0 {
		return nil
	}
	if m.noBase != nil {
		return m.noBase
	}
	if !m.open && m.newPartitioning(nil) != nil {
		return refusef("%s has lost both partitions and rows through foreign keys; it takes a base between the two", m.atBound.Name)
	}
	l := &ledger{history: m.history, keyTypes: []sqltype.Type{sqltype.Int64, sqltype.Int64}}
	for _, own := range m.slots {
		l.keptTypes = append(l.keptTypes, own.typ)
	}
	l.keptTypes = append(l.keptTypes, sqltype.Int64)
	first, second := m.newHasher(m.compared), m.newHasher(m.compared)
	l.newEntrant = func() func(*worker, *image) error {
		f, kept := m.newFollower(), make([]sqltype.Value, 0, len(l.keptTypes)+2)
		return func(w *worker, im *image) error {
			_, err := f.follow(im, func(b *blow) error {
				serial := int64(b.serial)
				key := [...]sqltype.Value{sqltype.WordValue(first.digest(im.values, serial)), sqltype.WordValue(second.digest(im.values, serial))}
				if !im.mayBeThere() {
					return w.add(im.flags, 0, key[:], nil, noDoubt)
				}
				kept = append(append(kept[:0], im.values...), sqltype.WordValue(serial))
				for n := range kept {
					if isUnknown(kept[n]) {
						kept[n] = sqltype.NullValue // It is not among those that are compared.
					}
				}
				return w.add(im.flags, 0, key[:], kept, noDoubt)
			})
			return err
		}
	}
	// A cascade can be missing while the family's rounds go on, so that a before image finds no row. The table's own ledger is the check.
	l.lenient = true
	err := l.balance(ctx)
	defer l.Close()
	if err != nil {
		return err
	}
	return m.readCascaded(l, visit)
}

func (m *member) readCascaded(l *ledger, visit func(*cascaded) error) error {
	reader, f := presentReader{ledger: l}, m.newFollower()
	before, after := make([]sqltype.Value, len(m.slots)), make([]sqltype.Value, len(m.slots))
	for _, b := range l.keptBlocks() {
		batch, err := reader.read(b)
		if err != nil {
			return err
		}
		columns, err := batch.Columns(len(l.keptTypes))
		if err != nil {
			return err
		}
		for _, at := range batch.Rows {
			for n := range before {
				before[n] = columns[n].Value(at)
			}
			c := cascaded{blow: m.blows[columns[len(before)].Words[at]], rows: [2][]sqltype.Value{before}}
			if !c.blow.deletes {
				copy(after, before)
				m.apply(c.blow, after)
				c.rows[row.After] = after
			}
			if c.depth, err = f.depthOf(before, c.blow); err == nil {
				err = visit(&c)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// Cascaded is a change that a foreign key made to one row, and that the server did not log. It lasts until the next.
type Cascaded struct {
	// Cause is the logged change that set it off. A row has a greater Depth than the rows that it refers to.
	Cause Moment
	Depth int
	// Before and After have a value for each column of the table. After is nil if the row was deleted.
	Before, After []sqltype.Value
}

// Cascades lists the changes that cascades made to a table, from the transaction that starts at a place on. The
// table must have its name there, and keep its columns to the end of the logs. begin is told what it is like at their end.
func (l Logs) Cascades(ctx context.Context, name schema.Name, since decoder.Place, begin func(*schema.Stage) (visit func(*Cascaded) error)) error {
	q, err := l.ask(ctx, name, "now", time.UTC)
	if err != nil {
		return err
	}
	for _, read := range []func(context.Context) (*view, error){q.towardsDump, q.towardsCreation} {
		v, err := read(ctx)
		if err != nil {
			return err
		}
		if v == nil || v.life == nil {
			continue
		}
		r, err := v.forwards(ctx, v.life)
		if err != nil {
			return err
		}
		if r == nil || !v.snapshot.Has(since) {
			continue
		}
		start, err := v.snapshot.BoundaryAt(since)
		if err != nil {
			return err
		}
		if r.from.Compare(start) <= 0 {
			return r.listCascaded(ctx, start, begin)
		}
	}
	return errors.New("it takes a dump from before those changes, as --base, with the table still there and not emptied since")
}

func (r *route) listCascaded(ctx context.Context, start *decoder.Boundary, begin func(*schema.Stage) func(*Cascaded) error) error {
	h, err := newHistory(r)
	if err != nil {
		return err
	}
	last := h.atBound
	if then := h.stageAt(start.Step); then != nil && !slices.Equal(then.slots, last.slots) {
		return fmt.Errorf("its columns have changed since %s", start.Place)
	}
	for _, n := range last.slots {
		if !h.slots[n].generated && !slices.Contains(h.compared, n) {
			return h.lacks(n)
		}
	}
	f, own, err := newFamily(ctx, h)
	if err != nil {
		return err
	}
	defer f.Close()
	// The table's own ledger shows whether the base fits.
	check, err := own.rowsAtBound(ctx, scan.Request{}, nil)
	if err != nil {
		return err
	}
	check.Close()
	visit := begin(last.Stage)
	var found Cascaded
	pick := func(dst, row []sqltype.Value) []sqltype.Value {
		for i := 0; row != nil && i < len(last.slots); i++ {
			dst = append(dst, row[last.slots[i]])
		}
		return dst
	}
	return own.eachCascaded(ctx, func(c *cascaded) error {
		found = Cascaded{c.blow.at, c.depth, pick(found.Before[:0], c.rows[row.Before]), pick(nil, c.rows[row.After])}
		return visit(&found)
	})
}
