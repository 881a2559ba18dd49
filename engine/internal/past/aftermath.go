package past

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// Aftermath tells what cascades did to a table's logged rows after their changes, within a window and with no base.
// It knows a parent's rows only as far as the window has changes to them. It is safe for concurrent use.
type Aftermath struct {
	families []*family
	// members has one for each table that has had the name, if any cascade may reach it.
	members []*member
}

// AftermathOf takes the streams of one name in a snapshot. It gives nil if no cascade reaches them. It leaves out a table
// whose definitions are not known in full. The caller must close the result.
func AftermathOf(ctx context.Context, source *decoder.Logs, window *decoder.Snapshot, streams []*decoder.Stream) (*Aftermath, error) {
	if len(window.Series()) != 1 || len(window.Chunks()) == 0 {
		return nil, nil
	}
	var lives []*schema.Life
	for _, s := range streams {
		isKnown := func(life *schema.Life) bool { return life.IsCalled(s.Step(), s.Name()) }
		if !s.File.Series.HasForeignKeys() || slices.ContainsFunc(lives, isKnown) {
			continue
		}
		if life := timelineOf(window).LifeOf(s.Step(), s.Name()); life != nil {
			lives = append(lives, life)
		}
	}
	a := new(Aftermath)
	for _, life := range slices.DeleteFunc(lives, func(life *schema.Life) bool { return !mayCascadeInto(life) }) {
		err := a.add(ctx, &route{view: &view{Logs: Logs{Source: source}, snapshot: window, life: life}, span: window, open: true})
		if err != nil && !errors.As(err, new(refusal)) {
			a.Close()
			return nil, err
		}
	}
	if len(a.members) == 0 {
		a.Close()
		return nil, nil
	}
	return a, nil
}

func (a *Aftermath) add(ctx context.Context, r *route) error {
	h, err := newHistory(r)
	if err != nil {
		return err
	}
	f, own, err := newFamily(ctx, h)
	if err != nil {
		return err
	}
	if a.families = append(a.families, f); len(own.blows) > 0 {
		a.members = append(a.members, own)
	}
	return nil
}

// Close frees its memory.
func (a *Aftermath) Close() {
	for _, f := range a.families {
		f.Close()
	}
}

// Cell is a value that a cascade put in a column.
type Cell struct {
	// Index is the column's in the logged table.
	Index int
	Type  sqltype.Type
	Value sqltype.Value
}

// Follower asks an Aftermath, for one goroutine.
type Follower struct {
	aftermath *Aftermath
	tables    map[stagedTable]*followedTable
	cells     []Cell
}

type followedTable struct {
	*follower
	reader *imageReader
	image  image
	logged []sqltype.Value
}

// NewFollower returns one.
func (a *Aftermath) NewFollower() *Follower {
	return &Follower{aftermath: a, tables: map[stagedTable]*followedTable{}}
}

// Follow tells what became of the row that a change left, if no logged change came after it. The cells last until the next call.
func (f *Follower) Follow(stream *decoder.Stream, change *row.Change, at Moment) (deleted bool, changed []Cell, _ error) {
	t, err := f.tableOf(stream)
	if t == nil || !change.After.Exists() {
		return false, nil, err
	}
	if _, err := t.reader.read(&t.image, change, row.After); err != nil {
		return false, nil, err
	}
	t.image.at, t.logged, f.cells = at, append(t.logged[:0], t.image.values...), f.cells[:0]
	if deleted, err := t.follow(&t.image, nil); deleted || err != nil {
		return deleted, nil, err
	}
	for i, n := range t.reader.stage.slots {
		if t.image.values[n] != t.logged[n] && slices.Contains(t.reader.stage.Key, i) {
			return false, nil, fmt.Errorf("a foreign key changed the key of a row of %s, which the server did not log: compare the table AS OF both bounds instead", stream.Name())
		}
		if v := t.image.values[n]; isUnknown(v) && !isUnknown(t.logged[n]) {
			f.cells = append(f.cells, Cell{i, t.slots[n].typ, sqltype.NullValue})
		} else if v != t.logged[n] {
			f.cells = append(f.cells, Cell{i, t.slots[n].typ, v})
		}
	}
	return false, f.cells, nil
}

func (f *Follower) tableOf(stream *decoder.Stream) (*followedTable, error) {
	i := slices.IndexFunc(f.aftermath.members, func(m *member) bool {
		return m.stageAt(stream.Step()) != nil && m.life.IsCalled(stream.Step(), stream.Name())
	})
	if i < 0 {
		return nil, nil
	}
	m := f.aftermath.members[i]
	key := stagedTable{m.stageAt(stream.Step()), stream.Table}
	if f.tables[key] == nil {
		reader, err := m.newImageReader(key.stage, stream, nil)
		if err != nil {
			return nil, err
		}
		f.tables[key] = &followedTable{follower: m.newFollower(), reader: reader, image: image{values: make([]sqltype.Value, len(m.slots))}}
	}
	return f.tables[key], nil
}
