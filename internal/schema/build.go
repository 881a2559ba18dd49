package schema

import (
	"errors"
	"slices"
	"sync"

	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/dump"
)

var (
	errNotCreated   = errors.New("its CREATE TABLE is not in these logs")
	errMayHaveBeen  = errors.New("its CREATE TABLE IF NOT EXISTS may have found it already there")
	errGap          = errors.New("logs are missing since it was defined")
	errFailed       = errors.New("a statement that changes it failed in part")
	errMayBeTheTemp = errors.New("a statement changes either it or a temporary table of the same name")
)

// builder sorts statements and uses into versions, in one pass.
type builder struct {
	*Timeline
	step      int
	versions  []*version
	databases map[string]uint16
	temporary map[Name]bool
}

// Build makes the timeline of one server's logs. It never fails: what cannot be
// established is unknown, with a warning.
func Build(in Input) *Timeline {
	t := &Timeline{
		input: in, tracks: map[Name]*track{}, wipes: map[string][]int{},
		renames: map[Name][]rename{}, droppedTriggers: map[Name][]int{},
	}
	t.children = sync.OnceValue(func() children { return t.findChildren(false) })
	t.cascadingChildren = sync.OnceValue(func() children { return t.findChildren(true) })
	t.placeDumps()
	outlines := make([]ddl.Statement, len(in.Statements))
	for i := range in.Statements {
		outlines[i] = ddl.Outline(in.Statements[i].Text, in.Statements[i].Context())
	}
	t.foldsCase = !t.showsCase(outlines)
	b := builder{Timeline: t, databases: map[string]uint16{}, temporary: map[Name]bool{}}
	b.findSchemas(outlines)
	uses, earlier := in.Uses, in.Earlier
	for {
		for ; len(uses) > 0 && uses[0].Step <= b.step; uses = uses[1:] {
			name := nameOf(uses[0])
			v := b.current(name)
			v.uses, v.exists, v.track.name = append(v.uses, uses[0]), Yes, name
		}
		if b.step == t.beforeStep {
			b.attach(t.input.Before, forward)
		}
		for ; len(earlier) > 0 && earlier[0].Step <= b.step; earlier = earlier[1:] {
			b.eachDumped(earlier[0].Dump, func(v *version, statements []dump.Statement) { v.seen, v.seenAt, v.exists = statements, b.step, Yes })
		}
		if b.step == t.afterStep {
			b.attach(t.input.After, backward)
		}
		if b.step == len(outlines) {
			break
		}
		b.step++
		b.add(&in.Statements[b.step-1], &outlines[b.step-1])
	}
	for _, tr := range t.ordered {
		tr.family = tr.family.root()
		tr.family.tracks = append(tr.family.tracks, tr)
		tr.family.mayDiscard = tr.family.mayDiscard || tr.mayDiscard
		tr.family.mayPartition = tr.family.mayPartition || tr.mayPartition
	}
	for _, v := range b.versions {
		v.track.family.versions = append(v.track.family.versions, v)
	}
	return t
}

func nameOf(use Use) Name { return Name{Schema: use.Table.Schema, Table: use.Table.Name} }

// current returns the version that a name has now.
func (b *builder) current(name Name) *version {
	key := b.key(name)
	tr := b.tracks[key]
	if tr == nil {
		tr = &track{name: name, family: &family{}}
		b.tracks[key], b.ordered = tr, append(b.ordered, tr)
	}
	gap, wipe := last(b.gaps), last(b.wipes[key.Schema])
	if v := last(tr.versions); v != nil && v.step >= max(gap, wipe) {
		return v
	}
	v := &version{step: max(gap, wipe), lost: errNotCreated}
	if wipe > gap {
		v.exists = No
	} else if len(tr.versions) > 0 {
		v.lost = errGap
	}
	return b.push(tr, v, v.exists != No && len(tr.versions) > 0)
}

func last[T any](list []T) (item T) {
	if len(list) > 0 {
		item = list[len(list)-1]
	}
	return item
}

func (b *builder) push(tr *track, v *version, shifts bool) *version {
	v.track, v.database = tr, b.databases[b.key(tr.name).Schema]
	if previous := last(tr.versions); previous != nil {
		v.epoch = previous.epoch
	}
	if shifts {
		v.epoch++
	}
	if v.parent != nil {
		if from, to := v.parent.track.family.root(), tr.family.root(); from != to {
			to.merged = from
		}
	}
	tr.versions, b.versions = append(tr.versions, v), append(b.versions, v)
	return v
}

// succeed gives a name a new version at this step.
func (b *builder) succeed(name Name, how making, parent *version, shifts bool) *version {
	return b.push(b.current(name).track, &version{step: b.step, exists: Yes, making: how, parent: parent, lost: errNotCreated}, shifts)
}

func (b *builder) drop(name Name) { b.succeed(name, found, nil, false).exists = No }

func (b *builder) add(statement *Statement, s *ddl.Statement) {
	switch {
	case statement.Gap:
		b.gaps = append(b.gaps, b.step)
		clear(b.databases)
	case s.Type == ddl.DropTrigger:
		key := b.key(s.Trigger)
		b.droppedTriggers[key] = append(b.droppedTriggers[key], b.step)
	case len(s.Tables) == 0, b.concernsTemporary(s):
	case s.Type == ddl.CreateDatabase, s.Type == ddl.AlterDatabase, s.Type == ddl.DropDatabase:
		b.database(statement, s)
	case statement.ErrorCode != 0:
		b.fail(s)
	case s.Type == ddl.CreateTable, s.Type == ddl.CreateSequence:
		b.create(statement, s)
	case s.Type == ddl.DropTable, s.Type == ddl.DropSequence:
		for _, name := range s.Tables {
			b.drop(name)
		}
	case s.Type == ddl.RenameTable:
		b.rename(s.Renames)
	case s.Type == ddl.AlterTable, s.Type == ddl.AlterSequence, s.Type == ddl.CreateIndex, s.Type == ddl.DropIndex, s.Type == ddl.CreateTrigger:
		b.alter(statement, s)
	}
}

// fail follows a statement that did only part of its work. A table that a DROP may have spared is
// the same table if it is seen again.
func (b *builder) fail(s *ddl.Statement) {
	for _, name := range s.Tables {
		before := b.current(name)
		switch {
		case s.Type != ddl.DropTable:
			b.forget(name, errFailed)
		case before.exists != No:
			b.succeed(name, altered, before, false).exists = Unknown
		}
	}
}

// forget gives a name a version about which nothing is known.
func (b *builder) forget(name Name, why error) *version {
	v := b.succeed(name, found, nil, true)
	v.exists, v.lost = Unknown, why
	return v
}

// concernsTemporary deals with temporary tables, which statement-format logs hold. One hides
// a real table from a single session, so other statements on its name may mean either.
func (b *builder) concernsTemporary(s *ddl.Statement) bool {
	if s.Temporary {
		for _, name := range s.Tables {
			b.temporary[b.key(name)] = s.Type == ddl.CreateTable
		}
		return true
	}
	hidden := func(name Name) bool { return b.temporary[b.key(name)] }
	if !hidden(s.Like) && (s.Type == ddl.CreateTable || s.Type == ddl.DropTable || !slices.ContainsFunc(s.Tables, hidden)) {
		return false
	}
	for _, name := range s.Tables {
		b.forget(name, errMayBeTheTemp)
	}
	return true
}

func (b *builder) database(statement *Statement, s *ddl.Statement) {
	key := b.key(s.Tables[0]).Schema
	server := statement.server(statement.ServerCollation)
	switch {
	case s.Type == ddl.AlterDatabase:
		b.databases[key] = server.Collation(s.Change.Default, b.databases[key])
	case s.Type == ddl.DropDatabase:
		b.wipes[key], b.databases[key] = append(b.wipes[key], b.step), dropped
	case !s.Conditional || statement.HasXID || b.databases[key] == dropped:
		b.wipes[key] = append(b.wipes[key], b.step)
		b.databases[key] = server.Collation(s.Change.Default, statement.ServerCollation)
	}
}

// dropped stands in for the collation of a database that is known not to exist.
const dropped = 0xffff

func (b *builder) create(statement *Statement, s *ddl.Statement) {
	name := s.Tables[0]
	// MySQL logs IF NOT EXISTS even when it does nothing.
	if v := b.current(name); s.Conditional && !statement.HasXID && v.exists != No {
		if v.exists == Unknown && v.parent != nil { // It follows a DROP that failed.
			v = b.forget(name, errMayHaveBeen)
		}
		if v.exists == Unknown {
			v.exists, v.lost = Yes, errMayHaveBeen
		}
		return
	}
	if s.Like != (Name{}) {
		b.succeed(name, copied, b.current(s.Like), true)
		return
	}
	b.succeed(name, created, nil, true).track.skim(statement.source(), statement.Context())
}

func (b *builder) alter(statement *Statement, s *ddl.Statement) {
	name, edit := s.Tables[0], &s.Change.Partitions
	before := b.current(name)
	if s.Conditional && s.Type == ddl.AlterTable && before.exists == No {
		return
	}
	b.succeed(name, altered, before, edit.Shifts()).track.skim(statement.source(), statement.Context())
	switch {
	case len(s.Tables) < 2:
	case edit.Action == ddl.Detach:
		b.succeed(s.Tables[1], detached, before, true)
	case edit.Action == ddl.Attach:
		b.drop(s.Tables[1])
	}
	b.rename(s.Renames)
}

func (b *builder) rename(renames []ddl.Rename) {
	for _, r := range renames {
		from, to := b.key(r.From), b.key(r.To)
		if v := b.current(r.From); from != to && v.exists != No {
			b.noteSwap(v, r.To)
			b.drop(r.From)
			b.succeed(r.To, renamed, v, true)
			b.noteRename(from, to)
		}
	}
}
