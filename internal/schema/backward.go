package schema

import (
	"errors"
	"slices"

	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
)

var (
	errColumnsChanged    = errors.New("a later change to its columns cannot be taken back")
	errPartitionsChanged = errors.New("a later change to its partitions cannot be taken back")
)

// rewind takes the After dump's definitions back through a family's statements.
func (t *Timeline) rewind(f *family) {
	source := origin{from: fromAfter, shown: t.afterShown}
	if t.input.AfterIsCurrent {
		source.from = fromServer
	}
	chains := claim(f.versions)
	for _, chain := range chains {
		if chain[0].copiedAt > 0 {
			t.load(chain[0], backward, origin{from: fromShadow, shown: true})
		} else {
			t.load(chain[0], backward, source)
		}
		t.rewindColumns(chain)
		rewindPartitions(chain)
	}
	if chains == nil {
		return
	}
	// What was found for one version can be carried forwards to others: to the table that a
	// shadow table was copied from, or past a column that was added and then dropped.
	for _, v := range f.versions {
		if v.parent == nil || v.dumped[backward] != nil {
			continue
		}
		t.improve(v)
	}
}

// claim returns, for each version that the dump defines, the run of versions from it back to
// its earliest ancestor. A run goes on into a table that was copied only if no other has it.
func claim(versions []*version) [][]*version {
	var chains [][]*version
	claimed := map[*version]bool{}
	extend := func(chain []*version, throughCopies bool) []*version {
		for v := last(chain); v.parent != nil && !claimed[v.parent] && (throughCopies || v.making == altered || v.making == renamed); {
			v = v.parent
			claimed[v], chain = true, append(chain, v)
		}
		return chain
	}
	for _, v := range versions {
		if v.dumped[backward] != nil {
			claimed[v], chains = true, append(chains, []*version{v})
		}
	}
	for _, throughCopies := range []bool{false, true} {
		for i := range chains {
			chains[i] = extend(chains[i], throughCopies)
		}
	}
	return chains
}

func (t *Timeline) rewindColumns(chain []*version) {
	for i, v := range chain[:len(chain)-1] {
		// Fitting comes first, since it can place a dropped column.
		v.placeColumns()
		b, parent := v.columns[backward], chain[i+1]
		if v.making == altered || v.making == renamed {
			parent.links[backward] = v.links[backward].Undo(v.change)
		}
		switch {
		case b.get() == nil:
		case !columns.Reversible(v.change):
			b = belief[columns.Shape]{why: errColumnsChanged}
		default:
			var err error
			if b.value, err = b.value.Undo(v.change, t.server(v)); err != nil {
				b.why = b.origin.refute(err)
				// The dump is not from the end of the logs, so its partitions are not either.
				chain[0].layouts[backward].origin.refuted = b.why
			}
		}
		parent.columns[backward] = b
	}
}

func rewindPartitions(chain []*version) {
	var edits []*ddl.PartitionEdit
	for _, v := range chain[:len(chain)-1] {
		if edit := &v.change.Partitions; edit.Shifts() && !partitions.Reversible(edit) {
			break
		} else if edit.Shifts() {
			edits = append(edits, edit)
		}
	}
	slices.Reverse(edits)
	b := chain[0].layouts[backward]
	var earlier []*partitions.Layout
	if b.get() != nil {
		var err error
		if earlier, err = partitions.Rewind(b.value, edits); err != nil {
			b.why = b.origin.refute(err)
		}
	}
	for i, v := range chain[1:] {
		if chain[i].change.Partitions.Shifts() && b.get() != nil {
			if b.value = last(earlier); b.value == nil {
				b.why = errPartitionsChanged
			}
			earlier = earlier[:max(0, len(earlier)-1)]
		}
		v.layouts[backward] = b
	}
	// Newest first, so that nothing is taken back past a change that was not logged.
	var stops error
	for _, v := range chain {
		if stops != nil {
			v.columns[backward], v.layouts[backward] = belief[columns.Shape]{why: stops}, belief[partitions.Layout]{why: stops}
			continue
		}
		v.check(backward)
		stops = v.columns[backward].stops
	}
}

func (v *version) placeColumns() {
	if b := &v.columns[backward]; b.get() != nil && len(v.uses) > 0 {
		b.value = b.value.Place(last(v.uses).Table.Columns)
	}
}

// improve replaces a version's backward beliefs with its parent's, carried forwards, where those say more.
func (t *Timeline) improve(v *version) {
	own, parent := v.columns[backward].get(), v.parent.columns[backward].get()
	needsColumns := parent != nil && (own == nil || own.Vagueness() > 0)
	ownLayout, parentLayout := v.layouts[backward].get(), v.parent.layouts[backward].get()
	needsLayout := parentLayout != nil && (ownLayout == nil || ownLayout.Unplaced() > parentLayout.Unplaced())
	if !needsColumns && !needsLayout {
		return
	}
	columns, partitions, links := t.advance(v, backward)
	switch s := columns.get(); {
	case !needsColumns || s == nil:
	case own != nil && columns.origin == v.columns[backward].origin:
		v.columns[backward].value = own.With(s)
	case own == nil || s.Vagueness() < own.Vagueness():
		v.columns[backward] = columns
	}
	if needsLayout && partitions.get() != nil {
		v.layouts[backward] = partitions
	}
	v.links[backward] = links.With(v.links[backward])
	v.check(backward)
}
