package decoder

import (
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// cascades lists the changes that known foreign keys may have passed on from the stream's
// rows, directly or not, without their being logged.
func (s *Stream) cascades() (effects []sideEffect) {
	if s.Kind == row.Insert || s.Flags.Has(row.CascadesLogged|row.NoForeignKeyChecks) {
		return nil
	}
	timeline := s.File.Series.Timeline()
	add := func(notice NoticeKind, key schema.Cascade, kind row.Kind, columns []int) {
		for _, reached := range timeline.Reach(s.step, key, kind) {
			n := Notice{Kind: notice, Table: reached.Key.Child, text: s.Name().String()}
			effects = append(effects, sideEffect{n.only(reached.Kind), columns})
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
