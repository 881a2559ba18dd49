package schema

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
)

// Life is one table through all its ALTERs and renames, as far as the logs show it.
type Life struct {
	Timeline *Timeline
	Stages   []*Stage
	// Created tells that the first stage begins with a CREATE TABLE, and so with no rows.
	Created bool
	// End is the first step at which the table is gone or lost sight of, or math.MaxInt.
	End int
}

// Stage is a table between two statements on it.
type Stage struct {
	Name Name
	// From is its first step. A statement that renames a table twice makes a stage that no step has.
	From int
	// Statement made the stage, by Change. Both are nil for a table that was there when the logs began.
	Statement *Statement
	Change    *ddl.Change
	// Shape and Columns, which correspond, are nil where the columns are not known. Unknown then says why.
	Shape   *columns.Shape
	Columns []value.Column
	Unknown error
	// Logged tells that Columns come from a table map, and not only from the definition.
	Logged bool
	// Key holds indexes into Columns. It is empty where there is no primary key, or none is known.
	Key []int
	// Layout is nil where the partitioning is not known.
	Layout *partitions.Layout
	Engine string

	version *version
}

// LifeOf finds the table that has a name at a step. Like a query, it ignores case unless that exact name has a table.
// It gives nil if no such table is known.
func (t *Timeline) LifeOf(step int, name Name) *Life {
	v := t.at(step, name)
	for i := 0; (v == nil || v.exists == No) && i < len(t.ordered); i++ {
		if other := t.ordered[i].name; strings.EqualFold(other.Schema, name.Schema) && strings.EqualFold(other.Table, name.Table) {
			v = t.at(step, other)
		}
	}
	if v == nil || v.exists == No {
		return nil
	}
	for v.continuesParent() {
		v = v.parent
	}
	life := &Life{Timeline: t, Created: v.making == created || v.making == copied, Stages: []*Stage{t.stageOf(v)}}
	for _, later := range v.track.family.versions {
		if later.parent == v && later.continuesParent() {
			v, life.Stages = later, append(life.Stages, t.stageOf(later))
		}
	}
	if life.End = t.end(v.track, slices.Index(v.track.versions, v)); life.End < 0 {
		life.End = math.MaxInt
	}
	return life
}

func (v *version) continuesParent() bool { return v.making == altered || v.making == renamed }

func (t *Timeline) stageOf(v *version) *Stage {
	s := &Stage{Name: v.track.name, From: v.step, Layout: v.partitioning(nil).get(), Engine: v.allLinks().Engine, version: v}
	if v.making != found {
		s.Statement, s.Change = &t.input.Statements[v.step-1], v.change
	}
	if len(v.uses) > 0 {
		if r := t.At(v.uses[0].Step, v.uses[0].Table); r.shape != nil {
			s.Shape, s.Columns, s.Key, s.Logged = r.shape, slices.Clone(r.Table.Columns[:len(r.shape.Columns)]), r.Table.PrimaryKey, true
		}
	}
	for _, b := range v.columns {
		switch shape := b.get(); {
		case b.stops != nil:
			s.Shape, s.Columns, s.Unknown = nil, nil, b.stops
			return s
		case shape == nil || !shape.Placed() || len(v.uses) > 0:
		case s.Shape == nil:
			s.Shape, s.Columns = shape, shape.Declared()
			s.Key, _ = shape.PrimaryKey(s.Columns)
		case len(shape.Columns) == len(s.Columns):
			fillIn(s.Columns, shape.Declared())
		}
	}
	if s.Shape == nil {
		s.Unknown = v.whyUnknown()
	}
	return s
}

var errPlaceUnknown = errors.New("a column was dropped or moved later, and nothing shows where it stood")

func (v *version) whyUnknown() error {
	if v.columns[forward].get() != nil || v.columns[backward].get() != nil {
		return errPlaceUnknown
	}
	return cmp.Or(v.columns[backward].reason(), v.columns[forward].reason(), errNotCreated)
}

// Is tells whether two lives of one timeline are the same table's.
func (l *Life) Is(other *Life) bool { return l.Stages[0].version == other.Stages[0].version }

// StageAt is the index of the stage that holds at a step, or -1.
func (l *Life) StageAt(step int) int {
	if step >= l.End {
		return -1
	}
	return sort.Search(len(l.Stages), func(i int) bool { return l.Stages[i].From > step }) - 1
}

// IsCalled tells whether a name means the table at a step.
func (l *Life) IsCalled(step int, name Name) bool {
	i := l.StageAt(step)
	return i >= 0 && l.Timeline.key(l.Stages[i].Name) == l.Timeline.key(name)
}

// Fits tells whether logged rows have the stage's columns, in its order.
func (s *Stage) Fits(logged *row.Table) bool {
	return s.Shape != nil && len(logged.Columns) >= len(s.Columns) &&
		slices.EqualFunc(logged.Columns[:len(s.Columns)], s.Columns, func(a, b value.Column) bool { return a.Name == b.Name && a.Type == b.Type })
}

// IsStrict tells whether an ALTER fails on a value that its new column cannot hold, rather than change that value.
func (s *Statement) IsStrict() bool {
	const strictModes = 0b11 << 21
	return s.SQLMode&strictModes != 0 && !ddl.Outline(s.Text, s.Context()).SkipsRows
}
