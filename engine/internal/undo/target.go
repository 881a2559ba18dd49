package undo

import (
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/engine/internal/apply"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
)

// target is a table that the script writes to.
type target struct {
	name   schema.Name
	number int
	// chunk and position are those of its first selected change.
	chunk    *decoder.Chunk
	position int64
	// last is the definition of its latest selected change. redefined: an earlier one had another.
	last      *table
	redefined bool
	// wasAltered: later DDL has touched its columns.
	wasAltered bool
	// columns are those that its statements set or find a row by, and updated those that the
	// selected updates changed, by their names in lower case.
	columns map[string]*value.Column
	updated map[string]bool
	// does tells which kinds of statement it gets.
	does map[row.Kind]bool
	// sources are its logged definitions.
	sources []apply.Source
	// drops are the later statements that dropped some of its partitions.
	drops []drop

	// The rest is as the logs end.
	triggers []schema.Trigger
	links    []*link
	// defers: some of its statements may have their foreign keys checked at the end.
	defers bool
	// circular: a logged cascade of its deletes can come back to it.
	circular bool
	// order has the logged columns that no DDL has moved since, and held those that may be ON UPDATE.
	order, held []string
	// computed are the generated columns that get their old values back only by being generated.
	computed []string
	// checked are the generated columns that are defined as at its first selected change, so that
	// the logged values are the right ones. unchecked: in some row they still could not be compared.
	checked   []string
	unchecked atomic.Bool
}

// take adds what some more statements need.
func (t *target) take(u *use) {
	if !slices.ContainsFunc(t.sources, func(s apply.Source) bool { return s.Known.Table == u.source.Known.Table }) {
		t.sources = append(t.sources, u.source)
	}
	t.redefined = t.redefined || t.last.Table.Table != u.table.Table.Table
	t.last, t.does[u.kind], t.held, t.order = u.table, true, u.table.Held, nil
	for i := range u.table.Columns {
		c := &u.table.Columns[i]
		if c.Hidden {
			continue
		}
		t.order = append(t.order, c.Name)
		if u.columns[i] {
			t.columns[strings.ToLower(c.Name)] = c
		}
		if u.changed[i] {
			t.updated[strings.ToLower(c.Name)] = true
		}
		if c.Generated && (u.changed[i] || u.kind == row.Insert) && !hasName(t.computed, c.Name) {
			t.computed = append(t.computed, c.Name)
		}
	}
}

// alter follows later DDL that does the statements no harm.
func (t *target) alter(change *ddl.Change) {
	t.order, t.held, t.computed = columns.Renamed(t.order, change, false), columns.Renamed(t.held, change, false), columns.Renamed(t.computed, change, false)
	for _, e := range change.Columns {
		t.wasAltered = true
		t.checked = without(t.checked, e.Old)
		if e.Moves() {
			t.order = without(t.order, e.New)
		}
		d := e.Definition
		if d == nil || e.Conditional && hasName(t.held, e.New) {
			continue
		}
		// Depending on a setting, a TIMESTAMP is ON UPDATE without saying so.
		if t.held = without(t.held, e.New); !d.Generated && (d.OnUpdate || d.Type == "timestamp") && (e.Old == "" || !e.Conditional) {
			t.held = append(t.held, e.New)
		}
	}
}

func without(names []string, name string) []string {
	return slices.DeleteFunc(names, func(other string) bool { return strings.EqualFold(name, other) })
}

func sorted[V any](names map[string]V) []string { return slices.Sorted(maps.Keys(names)) }
