package past

import (
	"context"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/engine/internal/feed"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// striker turns one kind of change to a parent into blows to one child.
type striker struct {
	child  *member
	number int
	link   *link
	// deletes is for ON DELETE CASCADE, and copies for ON UPDATE CASCADE. onUpdate tells that the parent is updated.
	deletes, copies, onUpdate bool
	// columns are the parent's that the key refers to.
	columns []int
	// cells read a logged parent's columns, and converts those of a row that a cascade changed.
	cells    []*cellReader
	converts []func(sqltype.Value) (sqltype.Value, bool)
}

// newStriker may add a link, so only one goroutine may call it at a time.
func (m *member) newStriker(step int, k schema.ForeignKey, kind row.Kind, parent *row.Table) (*striker, error) {
	cascades := actionOf(k, kind) == "CASCADE"
	s := &striker{child: m, deletes: cascades && kind == row.Delete, copies: cascades && kind == row.Update, onUpdate: kind == row.Update}
	s.columns = slices.Clone(k.ParentIndexes(parent))
	l := new(link)
	for _, name := range k.Columns {
		if n, found := m.stageAt(step).slotOf(name); found {
			l.slots, l.appenders = append(l.slots, n), append(l.appenders, m.slots[n].typ.KeyAppender(sqltype.ForEquality))
		}
	}
	if s.columns == nil || len(l.slots) != len(s.columns) {
		return nil, refusef("the foreign key %s cascades from %s, whose columns are not known: pass its definition with --schema", k.Name, k.Parent)
	}
	if s.number = slices.IndexFunc(m.links, func(other *link) bool { return slices.Equal(other.slots, l.slots) }); s.number < 0 {
		s.number, m.links = len(m.links), append(m.links, l)
	}
	s.link = m.links[s.number]
	return s, nil
}

// strike gives nil for a change that reaches no row. value gives the ith of the parent's columns, in the child's type.
func (s *striker) strike(value func(i int, side row.Side) (sqltype.Value, error)) (*blow, error) {
	var sides [2][]sqltype.Value
	for side := row.Before; side == row.Before || side == row.After && s.onUpdate; side++ {
		for i := range s.columns {
			v, err := value(i, side)
			if err != nil {
				return nil, err
			}
			if isUnknown(v) {
				return nil, refusef("the log lacks a column that a foreign key refers to: it takes binlog_row_image=FULL")
			}
			sides[side] = append(sides[side], v.Clone())
		}
	}
	key, refers, err := s.link.appendKey(nil, func(i int) sqltype.Value { return sides[row.Before][i] })
	if !refers || slices.Equal(sides[row.Before], sides[row.After]) {
		return nil, err
	}
	b := &blow{link: s.number, key: string(key), deletes: s.deletes}
	if s.copies {
		b.values = sides[row.After]
	}
	return b, nil
}

// readBlows gives take, in log order, the blows from the parents' logged changes in some chunks.
func (m *member) readBlows(ctx context.Context, chunks []*decoder.Chunk, take func([]*blow) error) error {
	var preparing sync.Mutex
	return feed.Walk(ctx, feed.Logs{Threads: m.Source.Threads()}, feed.Pass[[]*blow]{
		Chunks: chunks, OutputBytes: decoder.ChunkSize,
		NewWorker: func() feed.Worker[[]*blow] {
			return &blowReader{Walker: (&feed.Changes{Snapshot: m.span}).NewWalker(decoder.Needs{}), member: m, preparing: &preparing}
		},
		Take: func(_ feed.Part, blows []*blow) error { return take(blows) },
	})
}

type blowReader struct {
	*feed.Walker
	member    *member
	preparing *sync.Mutex
	text      []byte
}

func (r *blowReader) strikersOf(stream *decoder.Stream) (strikers []*striker, _ error) {
	r.preparing.Lock()
	defer r.preparing.Unlock()
	for _, k := range cascadesOf(stream) {
		if !r.member.isChild(stream.Step(), k) {
			continue
		}
		parent := stream.Definition().Table
		s, err := r.member.newStriker(stream.Step(), k, stream.Kind, parent)
		if err != nil {
			return nil, err
		}
		for i, column := range s.columns {
			s.cells = append(s.cells, newCellReader(parent.Columns[column], r.member.slots[s.link.slots[i]].typ))
		}
		strikers = append(strikers, s)
	}
	return strikers, nil
}

func (r *blowReader) Do(ctx context.Context, part feed.Part, emit func([]*blow) error) error {
	const mostHeld = 4096
	var blows []*blow
	known := map[*decoder.Stream][]*striker{}
	err := r.EachEvent(ctx, part.Chunks[0], func() (err error) {
		strikers, found := known[r.Cursor.Stream]
		if !found {
			if strikers, err = r.strikersOf(r.Cursor.Stream); err != nil {
				return err
			}
			known[r.Cursor.Stream] = strikers
		}
		for len(strikers) > 0 && r.Next() {
			if blows, err = r.appendBlows(blows, strikers); err != nil {
				return r.Cursor.Fault(err)
			}
		}
		if len(blows) >= mostHeld {
			blows, err = nil, emit(blows)
		}
		return err
	})
	if err != nil {
		return err
	}
	return emit(blows)
}

func (r *blowReader) appendBlows(blows []*blow, strikers []*striker) ([]*blow, error) {
	for _, s := range strikers {
		if s.onUpdate && !slices.ContainsFunc(s.columns, r.Change.Changed) {
			continue
		}
		b, err := s.strike(func(i int, side row.Side) (sqltype.Value, error) {
			cell, state := r.Change.Before.Cell(s.columns[i])
			if side == row.After {
				cell, state = r.Change.Left(s.columns[i])
			}
			r.text = r.text[:0]
			return s.cells[i].value(&r.text, cell, state)
		})
		if err != nil {
			return nil, err
		}
		if b != nil {
			b.at, b.transaction, b.chunk, b.position = Moment{r.Cursor.Offset(), r.Index}, r.Cursor.TransactionOffset(), r.Cursor.Chunk, r.Position
			blows = append(blows, b)
		}
	}
	return blows, nil
}
