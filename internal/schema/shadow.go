package schema

import (
	"strings"

	"github.com/binlogsql/binlogsql/internal/schema/dump"
)

// noteSwap recognises the end of pt-online-schema-change, when a table is renamed to take a name.
// For a table t, the tool runs t's own SHOW CREATE TABLE under the name _t_new, alters that while it is
// empty, fills it and swaps it in. So the copy's CREATE TABLE is a dump of t, taken at that step.
func (b *builder) noteSwap(shadow *version, to Name) {
	name, target := b.key(shadow.track.name), b.key(to)
	// The tool adds underscores until the name is free.
	if name.Schema != target.Schema || !strings.HasSuffix(name.Table, "_"+target.Table+"_new") ||
		strings.Trim(strings.TrimSuffix(name.Table, target.Table+"_new"), "_") != "" {
		return
	}
	create := shadow
	for create.making == altered {
		create = create.parent
	}
	if create.making != created || create == shadow || len(create.uses) > 0 {
		return
	}
	// The original is the table that this statement, or the one before, has just taken off the name.
	versions := b.current(to).track.versions
	if len(versions) < 2 || last(versions).exists != No || last(versions).step <= shadow.step {
		return
	}
	original := versions[len(versions)-2]
	for v := original; v != nil; v = v.parent {
		if v.dumped[backward] != nil {
			return
		}
	}
	for original.making == altered && original.step > create.step {
		original = original.parent
	}
	if original.step < create.step && original.exists != No {
		statement := &b.input.Statements[create.step-1]
		original.dumped[backward] = []dump.Statement{{Text: statement.source(), Context: statement.Context()}}
		original.copiedAt = create.step
	}
}
