package undo

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/schema"
)

// Newest first is an order in which foreign keys hold after each row, as they did when the
// rows were written. So the server checks most statements, and the script only sees to it
// that none sets off a cascade. But some rows have no such order:
//
//   - those written with foreign_key_checks=0;
//   - a row that refers to itself, which cannot be deleted;
//   - a logged cascade, whose parent and child change their key together, and whose
//     grandchild comes after the child.
//
// Their checks are deferred: they are written with foreign_key_checks=0, under which nothing
// cascades, and before the COMMIT the script looks for orphans among their values (orphans.go).
//
// An update that cascaded without being logged is reverted by the same cascade (followers.go).

// link is one end of a target's foreign key, as the logs end. A key within a table has both.
type link struct {
	schema.ForeignKey
	isParent bool
	// indirect: a cascade can reach the key's parent too.
	indirect bool
}

// end is a link in one definition of its table.
type end struct {
	*link
	// columns has -1 for one that came later.
	columns []int
}

func parentLink(k schema.ForeignKey, parent *table) *link {
	if k.ParentColumns == nil {
		k.ParentColumns = parent.names(parent.PrimaryKey)
	}
	return &link{ForeignKey: k, isParent: true}
}

func linksOf(timeline *schema.Timeline, t *table) (links []*link) {
	for _, k := range timeline.ForeignKeysTo(math.MaxInt, t.FullName()) {
		links = append(links, parentLink(k, t))
	}
	for _, k := range timeline.ForeignKeys(math.MaxInt, t.FullName()) {
		links = append(links, &link{ForeignKey: k, indirect: slices.ContainsFunc(timeline.ForeignKeys(math.MaxInt, k.Parent), schema.ForeignKey.Cascades)})
	}
	return links
}

func (l *link) known() bool { return len(l.ParentColumns) == len(l.Columns) }

func (t *table) endsOf(links []*link) (ends []end) {
	for _, l := range links {
		e, names := end{link: l}, l.Columns
		if l.isParent {
			names = l.ParentColumns
		}
		for _, name := range names {
			e.columns = append(e.columns, t.Index(name))
		}
		ends = append(ends, e)
	}
	return ends
}

func (e end) logged() bool { return e.known() && !slices.Contains(e.columns, -1) }

// involves tells whether a statement can break the key: it takes a value from the parent, or gives one to the child.
func (e end) involves(kind row.Kind, changed func(column int) bool) bool {
	if kind != row.Update {
		return e.isParent == (kind == row.Delete)
	}
	return slices.ContainsFunc(e.columns, func(i int) bool { return i >= 0 && changed(i) })
}

// cascades tells whether a statement that involves the key would change the rows that refer to its own.
func (l *link) cascades(kind row.Kind) bool {
	return l.isParent && (kind == row.Delete && l.OnDelete != "" || kind == row.Update && l.OnUpdate != "")
}

// needsDeferring tells whether a key that a statement involves may not hold right after it.
func (j *job) needsDeferring(l *link, kind row.Kind, flags row.Flags) bool {
	return j.flags.Has(row.NoForeignKeyChecks) || l.isParent && l.Child == l.Parent ||
		flags.Has(row.CascadesLogged) && (l.indirect || kind == row.Update && l.cascades(kind))
}

// settleLinks comes once all targets are known, since a key need not name its parent's primary key.
func (j *job) settleLinks() {
	for _, t := range j.targets {
		for _, l := range t.links {
			if parent := j.byName[l.Parent]; parent != nil {
				l.ParentColumns = parentLink(l.ForeignKey, parent.last).ParentColumns
			}
		}
		t.defers = j.mayDefer(t)
	}
}

// mayDefer tells whether any of a target's statements may need deferred checks, and can have them.
func (j *job) mayDefer(t *target) (may bool) {
	updated := func(i int) bool { return t.updated[strings.ToLower(t.last.Columns[i].Name)] }
	for _, e := range t.last.endsOf(t.links) {
		if !e.known() {
			return false
		}
		for kind := range t.does {
			may = may || e.involves(kind, updated) && j.needsDeferring(e.link, kind, j.flags)
		}
	}
	return may
}

// unloggedCascades lists the foreign keys that changed rows along with a stream's, without a trace in the log.
func unloggedCascades(stream *decoder.Stream) []schema.ForeignKey {
	if stream.Flags.Has(row.NoForeignKeyChecks | row.CascadesLogged) {
		return nil
	}
	return stream.Definition().CascadesTo()
}

// comesBack tells whether a delete from a table can cascade into a delete from the same table.
func comesBack(d *schema.Resolved) bool {
	return slices.ContainsFunc(d.CascadesTo(), func(k schema.ForeignKey) bool {
		return slices.ContainsFunc(d.Reach(k, row.Delete), func(c schema.Cascaded) bool { return c.Kind == row.Delete && c.Key.Child == k.Parent })
	})
}

// reverses tells whether a key takes back, by itself, what an update cascaded through a key of its time.
func reverses(now, then schema.ForeignKey) bool {
	return now.OnUpdate == "CASCADE" && then.OnUpdate == "CASCADE" && now.Child == then.Child && now.Parent == then.Parent &&
		slices.EqualFunc(now.Columns, then.Columns, strings.EqualFold)
}

// keyPlan is how one statement keeps the foreign keys.
type keyPlan struct {
	// deferred are checked before the COMMIT. If there are any, the server checks none.
	deferred []end
	// spared would cascade, so no row may refer to the statement's through them.
	spared []end
	// reversed are meant to cascade.
	reversed []end
}

// planKeys plans the current edit.
func (w *walker) planKeys(t *target) *keyPlan {
	p, kind, stream := &w.keys, w.edit.Kind, w.Cursor.Stream
	p.deferred, p.spared, p.reversed = p.deferred[:0], p.spared[:0], p.reversed[:0]
	if w.table.ends == nil {
		w.table.ends = w.table.endsOf(t.links)
	}
	needs, can := false, t.defers
	for _, e := range w.table.ends {
		if !e.involves(kind, w.edit.Changes) {
			continue
		}
		p.deferred = append(p.deferred, e)
		needs, can = needs || w.job.needsDeferring(e.link, kind, stream.Flags), can && e.logged()
		if !e.cascades(kind) {
			continue
		}
		if w.cascadesOf != stream {
			w.cascadesOf, w.cascades = stream, unloggedCascades(stream)
		}
		if kind == row.Update && slices.ContainsFunc(w.cascades, func(then schema.ForeignKey) bool { return reverses(e.ForeignKey, then) }) {
			p.reversed, can = append(p.reversed, e), false
		} else {
			p.spared = append(p.spared, e)
		}
	}
	if needs && can {
		p.spared = p.spared[:0]
	} else {
		p.deferred = p.deferred[:0]
	}
	return p
}

// foreignKeyGuards stop the script if the server has a key that is not known, and that would
// cascade or go unchecked, or if it lacks one that has to cascade.
func (j *job) foreignKeyGuards() (guards []check) {
	const keyColumns = "information_schema.key_column_usage k JOIN information_schema.referential_constraints r ON r.constraint_schema = k.constraint_schema" +
		" AND r.table_name = k.table_name AND r.constraint_name = k.constraint_name WHERE referenced_column_name IS NOT NULL"
	var matters, known []string
	is := func(prefix string, name schema.Name) string {
		return fmt.Sprintf("k.%[1]stable_schema = %[2]s AND k.%[1]stable_name = %[3]s", prefix, text(name.Schema), text(name.Table))
	}
	const acts = " IN ('CASCADE', 'SET NULL')"
	updates := func(parent schema.Name, columns []string) {
		matters = append(matters, fmt.Sprintf("%s AND update_rule%s AND referenced_column_name IN (%s)", is("referenced_", parent), acts, texts(columns)))
	}
	knows := func(k schema.ForeignKey) {
		for n := 0; n < len(k.Columns) && len(k.Columns) == len(k.ParentColumns); n++ {
			known = append(known, strings.Join([]string{
				k.Child.Schema, k.Child.Table, k.Columns[n], k.Parent.Schema, k.Parent.Table, k.ParentColumns[n], k.OnDelete, k.OnUpdate,
			}, "/"))
		}
	}
	for _, t := range j.targets {
		for _, l := range t.links {
			knows(l.ForeignKey)
		}
		if t.defers {
			matters = append(matters, is("", t.name), is("referenced_", t.name))
			continue
		}
		if t.does[row.Delete] {
			matters = append(matters, is("referenced_", t.name)+" AND delete_rule"+acts)
		}
		if t.does[row.Update] {
			updates(t.name, sorted(t.updated))
		}
	}
	for _, k := range j.followed {
		knows(k)
		updates(k.Child, k.Columns)
		guards = append(guards, require(fmt.Sprintf("EXISTS (SELECT 1 FROM %s AND %s AND %s AND column_name IN (%s) AND update_rule = '%s')",
			keyColumns, is("", k.Child), is("referenced_", k.Parent), texts(k.Columns), k.OnUpdate),
			fmt.Sprintf("the foreign key %s of %s is gone, and undo needs its cascade", k.Name, k.Child)))
	}
	if matters == nil {
		return nil
	}
	return append(guards, forbid("the foreign key "+blank+" is not known"+giveSchema, "k.constraint_name, ' of ', k.table_schema, '.', k.table_name",
		fmt.Sprintf("%[1]s AND (%[2]s) AND CONVERT(CONCAT_WS('/', k.table_schema, k.table_name, column_name, referenced_table_schema, k.referenced_table_name,"+
			" referenced_column_name, IF(delete_rule%[3]s, delete_rule, ''), IF(update_rule%[3]s, update_rule, '')) USING utf8mb4) NOT IN (%[4]s) LIMIT 1",
			keyColumns, strings.Join(matters, " OR "), acts, texts(known))))
}
