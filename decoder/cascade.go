package decoder

import (
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/schema"
)

// cascades lists the changes that known foreign keys may have passed on from the stream's
// rows, directly or not, without their being logged.
func (s *Stream) cascades() (effects []sideEffect) {
	if s.Kind == row.Insert || s.Flags.Has(row.CascadesLogged|row.NoForeignKeyChecks) {
		return nil
	}
	timeline := s.File.Series.Timeline()
	add := func(notice NoticeKind, key schema.Cascade, kind row.Kind, columns []int) {
		for _, reached := range followKey(timeline, s.step, key, kind, nil) {
			n := Notice{Kind: notice, Table: reached.key.Child, text: s.Name().String()}
			effects = append(effects, sideEffect{n.only(reached.kind), columns})
		}
	}
	for _, key := range timeline.CascadesTo(s.step, s.Name()) {
		if s.Kind == row.Delete {
			add(Cascade, key, row.Delete, nil)
			continue
		}
		// Where the columns are not known, any update may have changed them.
		add(KeyCascade, key, row.Update, key.ParentIndexes(s.Definition().Table))
		// A delete from a system-versioned table is logged as the update that ends the row's time.
		if end := s.Definition().RowEnd(); end >= 0 {
			add(Cascade, key, row.Delete, []int{end})
		}
	}
	return effects
}

// cascaded is what a foreign key does to its child's rows.
type cascaded struct {
	key  schema.Cascade
	kind row.Kind
}

// followKey adds what a change of some kind to a key's parent does to its child, and to that one's children.
func followKey(timeline *schema.Timeline, step int, key schema.Cascade, kind row.Kind, all []cascaded) []cascaded {
	action := key.OnUpdate
	if kind == row.Delete {
		action = key.OnDelete
	}
	if action == "SET NULL" {
		kind = row.Update
	}
	known := func(c cascaded) bool {
		return c.kind == kind && c.key.Child == key.Child && slices.Equal(c.key.Columns, key.Columns)
	}
	if action == "" || slices.ContainsFunc(all, known) {
		return all
	}
	all = append(all, cascaded{key, kind})
	updated := func(column string) bool {
		return slices.ContainsFunc(key.Columns, func(own string) bool { return strings.EqualFold(own, column) })
	}
	for _, next := range timeline.CascadesTo(step, key.Child) {
		if kind == row.Delete || next.ParentColumns == nil || slices.ContainsFunc(next.ParentColumns, updated) {
			all = followKey(timeline, step, next, kind, all)
		}
	}
	return all
}
