package schema

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/dump"
)

// Dump is a set of definitions at one moment. Timelines can share it.
type Dump = dump.Dump

// ReadDump reads the output of mysqldump, mariadb-dump or SHOW CREATE TABLE.
func ReadDump(r io.Reader) (*Dump, error) { return dump.Read(r) }

func tablesOf(d *Dump) map[Name][]dump.Statement {
	if d == nil {
		return nil
	}
	return d.Tables
}

// placeDumps lets the position that a dump records overrule the flag that it came under.
func (t *Timeline) placeDumps() {
	in := &t.input
	locate := func(d *Dump) (int, bool) {
		if d == nil || in.Locate == nil {
			return 0, false
		}
		step, ok := in.Locate(d)
		return step, ok && step >= 0 && step <= len(in.Statements)
	}
	if _, ok := locate(in.Base); in.After == nil {
		in.After = in.Base
	} else if ok && in.Before == nil {
		in.Before = in.Base
	}
	if step, ok := locate(in.Before); ok && step > 0 && in.After == nil {
		in.Before, in.After = nil, in.Before
	} else if ok {
		t.beforeStep = step
	}
	t.afterStep, t.afterShown = len(in.Statements), in.AfterIsCurrent
	if step, ok := locate(in.After); ok {
		t.afterStep, t.afterShown = step, true
	}
}

// findSchemas prepares for dumps that do not say their database.
func (b *builder) findSchemas(outlines []ddl.Statement) {
	if b.input.Before == nil && b.input.After == nil {
		return
	}
	b.schemas = map[string][]string{}
	note := func(name Name) {
		name = b.key(name)
		if known := b.schemas[name.Table]; len(known) < 2 && !slices.Contains(known, name.Schema) {
			b.schemas[name.Table] = append(known, name.Schema)
		}
	}
	for _, use := range b.input.Uses {
		note(nameOf(use))
	}
	for _, s := range outlines {
		for _, name := range s.Tables {
			note(name)
		}
	}
}

// attach puts a dump's definitions on the current versions.
func (b *builder) attach(d *Dump, way int) {
	b.eachDumped(d, func(v *version, statements []dump.Statement) {
		v.dumped[way] = statements
		v.exists = cmp.Or(v.exists, [...]Answer{forward: Yes, backward: Unknown}[way])
	})
}

// eachDumped takes in a dump's databases, and visits the current version of each of its tables.
func (b *builder) eachDumped(d *Dump, visit func(*version, []dump.Statement)) {
	if d == nil {
		return
	}
	for database, charset := range d.Databases {
		if key := b.key(Name{Schema: database}).Schema; b.databases[key] == 0 {
			b.databases[key] = columns.Server{}.Collation(charset, 0)
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(d.Tables), compareNames) {
		statements := d.Tables[name]
		if name.Schema == "" {
			schemas := b.schemas[b.key(name).Table]
			if len(schemas) != 1 {
				continue
			}
			name.Schema = schemas[0]
		}
		if v := b.current(name); v.exists != No && len(statements) > 0 {
			visit(v, statements)
			for _, s := range statements {
				v.track.skim(s.Text, s.Context)
			}
		}
	}
}

func compareNames(a, b Name) int {
	return cmp.Or(strings.Compare(a.Schema, b.Schema), strings.Compare(a.Table, b.Table))
}
