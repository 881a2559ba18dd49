package past

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/budget"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltype"
)

// family is a table and those of its ancestors through which cascades can reach it. A logged change to a parent is
// a blow to its children. So is a change that a cascade made to it, and to find those takes the parent's own rows.
type family struct {
	// members has parents before their children, as far as they form no circle. The table itself is the last.
	members []*member
	memory  budget.Reservation
	size    int64
}

// member is a table of a family, with the blows that it gets.
type member struct {
	*history
	// noBase is why the table's rows are not known, if they are not.
	noBase   error
	children []*member

	links []*link
	// logged are the blows from logged changes, and passedOn those from each parent's cascades. blows has them all.
	logged   []*blow
	passedOn map[*member][]*blow
	blows    []*blow
	// isStale tells that its blows have changed since they were last passed on.
	isStale bool
}

// newFamily finds all the blows that a table gets. The caller must close the family.
func newFamily(ctx context.Context, h *history) (*family, *member, error) {
	f, own := new(family), &member{history: h}
	if err := f.findBlows(ctx, own); err != nil {
		f.Close()
		return nil, nil, err
	}
	return f, own, nil
}

func (f *family) findBlows(ctx context.Context, own *member) error {
	if err := f.add(ctx, own, []*member{own}); err != nil {
		return err
	}
	// Only a dump can be read once for each round.
	if _, isServed := own.base.(*served); own.backwards || isServed {
		if i := slices.IndexFunc(f.members, func(m *member) bool { return len(m.blows) > 0 }); i >= 0 {
			return unloggedCascade(f.members[i].blows[0])
		}
	}
	for round := 0; slices.ContainsFunc(f.members, func(m *member) bool { return m.isStale }); round++ {
		if round == 4*deepest {
			return refusef("the cascades among the parents of %s do not come to an end", own.atBound.Name)
		}
		for _, m := range f.members {
			if err := f.passOn(ctx, m); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *family) Close() { f.memory.Release() }

func (f *family) reserve(ctx context.Context, blows []*blow, sign int64) error {
	for _, b := range blows {
		f.size += sign * b.memory()
	}
	return f.memory.Resize(ctx, f.size)
}

// add adds a member after its ancestors. descendants lead from the family's table to it.
func (f *family) add(ctx context.Context, m *member, descendants []*member) error {
	chunks, parents := m.findParents()
	for _, life := range parents {
		known := slices.Concat(f.members, descendants)
		var parent *member
		if i := slices.IndexFunc(known, func(other *member) bool { return other.life.Is(life) }); i >= 0 {
			parent = known[i]
		} else {
			var err error
			if parent, err = m.parentOf(ctx, life); err != nil {
				return err
			}
			if err := f.add(ctx, parent, append(slices.Clip(descendants), parent)); err != nil {
				return err
			}
		}
		parent.children = append(parent.children, m)
	}
	f.members, m.passedOn = append(f.members, m), map[*member][]*blow{}
	err := m.readBlows(ctx, chunks, func(blows []*blow) error {
		m.logged = append(m.logged, blows...)
		return f.reserve(ctx, blows, 1)
	})
	m.index()
	return err
}

// parentOf makes the member for a parent. It needs a base only once a cascade reaches it.
func (m *member) parentOf(ctx context.Context, life *schema.Life) (_ *member, err error) {
	parent, name := new(member), life.Stages[len(life.Stages)-1].Name
	var r *route
	if !m.open && !m.backwards {
		r, err = m.forwards(ctx, life)
	}
	if err != nil && !errors.As(err, new(refusal)) {
		return nil, err
	}
	// The child may have lost rows to the parent's cascades before the parent was emptied.
	if r == nil || err != nil || r.from.Compare(m.from) > 0 && r.from.Step >= life.Stages[0].From {
		own := *m.view
		own.life = life
		r = &route{view: &own, span: m.span, from: m.from, to: m.to, open: true}
		if parent.noBase = m.noBase; !m.open {
			parent.noBase = refusef("cascades reach it through %s, whose rows are not known: %w", name, cmp.Or(err, errors.New(earlierBase)))
		}
	}
	parent.history, err = newHistory(r)
	return parent, err
}

// cascadesOf lists the foreign keys through which a stream's changes may have gone on unlogged.
func cascadesOf(stream *decoder.Stream) []schema.ForeignKey {
	if stream.Kind == row.Insert || stream.Flags.Has(row.CascadesLogged|row.NoForeignKeyChecks) {
		return nil
	}
	return slices.DeleteFunc(stream.Definition().CascadesTo(), func(k schema.ForeignKey) bool { return actionOf(k, stream.Kind) == "" })
}

func actionOf(k schema.ForeignKey, kind row.Kind) string {
	if kind == row.Delete {
		return k.OnDelete
	}
	return k.OnUpdate
}

// isChild tells whether a key is the member's own at a step.
func (m *member) isChild(step int, k schema.ForeignKey) bool {
	return m.stageAt(step) != nil && m.life.IsCalled(step, k.Child)
}

// findParents lists the chunks in which a parent's logged changes may reach the table, and the parents through which other cascades may.
func (m *member) findParents() (chunks []*decoder.Chunk, parents []*schema.Life) {
	if !mayCascadeInto(m.life) {
		return nil, nil
	}
	timeline, cursor, direct := m.life.Timeline, m.span.NewCursor(decoder.Needs{}), map[*decoder.Stream]bool{}
	addParent := func(step int, name schema.Name) {
		if life := timeline.LifeOf(step, name); life != nil && !slices.ContainsFunc(parents, life.Is) {
			parents = append(parents, life)
		}
	}
	look := func(stream *decoder.Stream) (isDirect bool) {
		step := stream.Step()
		for _, k := range cascadesOf(stream) {
			isDirect = isDirect || m.isChild(step, k)
			for _, reached := range timeline.Reach(step, k, stream.Kind) {
				goesOn := func(next schema.ForeignKey) bool { return m.isChild(step, next) && actionOf(next, reached.Kind) != "" }
				if slices.ContainsFunc(timeline.CascadesTo(step, reached.Key.Child), goesOn) {
					addParent(step, reached.Key.Child)
				}
			}
		}
		return isDirect
	}
	for _, c := range m.span.Chunks() {
		wanted := false
		cursor.Reset(c)
		cursor.AnyStream(func() bool {
			if _, seen := direct[cursor.Stream]; !seen {
				direct[cursor.Stream] = look(cursor.Stream)
			}
			wanted = wanted || direct[cursor.Stream]
			return false
		})
		if wanted {
			chunks = append(chunks, c)
		}
	}
	return chunks, parents
}

// index puts all the member's blows where a follower finds them.
func (m *member) index() {
	m.blows = slices.Concat(append(slices.Collect(maps.Values(m.passedOn)), m.logged)...)
	slices.SortStableFunc(m.blows, func(a, b *blow) int { return cmp.Or(a.at.compare(b.at), b.depth-a.depth) })
	for _, l := range m.links {
		l.blows, l.updates = map[string][]*blow{}, false
	}
	for i, b := range m.blows {
		l := m.links[b.link]
		b.serial, l.blows[b.key], l.last, l.updates = i, append(l.blows[b.key], b), b.at, l.updates || !b.deletes
	}
	m.isStale = true
}

// passOn turns what cascades did to a member into blows to its children.
func (f *family) passOn(ctx context.Context, m *member) error {
	stale := m.isStale
	if m.isStale = false; !stale || len(m.children) == 0 {
		return nil
	}
	found, strikers := map[*member][]*blow{}, map[[2]int][]*striker{}
	err := m.eachCascaded(ctx, func(c *cascaded) (err error) {
		step := c.blow.chunk.Step()
		key := [2]int{step, int(c.kind())}
		if _, known := strikers[key]; !known {
			if strikers[key], err = m.strikersAt(step, c.kind()); err != nil {
				return err
			}
		}
		for _, s := range strikers[key] {
			if !s.child.has(c.blow.transaction) {
				continue
			}
			b, err := s.strike(func(i int, side row.Side) (sqltype.Value, error) {
				return recast(c.rows[side][s.columns[i]], s.converts[i]), nil
			})
			if err != nil {
				return err
			}
			if b != nil {
				b.at, b.transaction, b.chunk, b.position, b.depth = c.blow.at, c.blow.transaction, c.blow.chunk, c.blow.position, c.depth
				found[s.child] = append(found[s.child], b)
			}
		}
		return nil
	})
	for _, child := range m.children {
		if old := child.passedOn[m]; err == nil && !slices.EqualFunc(old, found[child], sameBlow) {
			child.passedOn[m] = found[child]
			child.index()
			err = errors.Join(f.reserve(ctx, old, -1), f.reserve(ctx, found[child], 1))
		}
	}
	return err
}

func sameBlow(a, b *blow) bool {
	return a.at == b.at && a.link == b.link && a.key == b.key && a.deletes == b.deletes && a.depth == b.depth && reflect.DeepEqual(a.values, b.values)
}

// strikersAt prepares to pass a kind of change on to the member's children. Their columns are the member's slots.
func (m *member) strikersAt(step int, kind row.Kind) (strikers []*striker, _ error) {
	own := m.stageAt(step)
	for _, k := range m.life.Timeline.CascadesTo(step, own.Name) {
		for _, child := range m.children {
			if !child.isChild(step, k) || actionOf(k, kind) == "" {
				continue
			}
			s, err := child.newStriker(step, k, kind, &row.Table{Columns: own.Columns, PrimaryKey: own.Key})
			if err != nil {
				return nil, err
			}
			for i, column := range s.columns {
				n := own.slots[column]
				if !slices.Contains(m.compared, n) {
					return nil, fmt.Errorf("cascades reach it through %s, of which %w", own.Name, m.lacks(n))
				}
				s.columns[i], s.converts = n, append(s.converts, sqltype.Recast(m.slots[n].typ, child.slots[s.link.slots[i]].typ))
			}
			strikers = append(strikers, s)
		}
	}
	return strikers, nil
}
