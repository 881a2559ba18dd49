package schema

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/internal/schema/columns"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/schema/dump"
	"github.com/binlogsql/binlogsql/internal/schema/partitions"
)

// The values of NamesFrom.
const (
	fromTableMap = "table_map"
	fromDDL      = "ddl"
	fromBefore   = "schema_before"
	fromAfter    = "schema"
	fromServer   = "server"
	fromShadow   = "shadow_table"
)

// origin is a CREATE TABLE, in the logs or in a dump, from which beliefs descend.
// A table's columns and its partitioning have one each.
type origin struct {
	from string
	// shown tells that the definition is known to belong where it is used.
	shown bool
	// refuted is what showed a dump's definition not to belong. Nothing that descends from it holds.
	refuted error
}

// refute discards what descends from a dump. What descends from the logs held until something
// was changed without being logged, so it only stops there.
func (o *origin) refute(cause error) error {
	subject := map[string]string{
		fromDDL: "the definition that the logs give", fromBefore: "its definition in --schema-before",
		fromAfter: "its definition in --schema", fromServer: "its definition on the server",
		fromShadow: "the definition of its shadow table",
	}[o.from]
	err := fmt.Errorf("%s does not match the logs: %w", subject, cause)
	if o.from != fromDDL && o.refuted == nil {
		o.refuted = err
	}
	return err
}

// belief is a definition and where it comes from, or the reason that there is none.
type belief[T any] struct {
	value  *T
	origin *origin
	why    error
	// stops is why later versions cannot build on it.
	stops error
}

func (b belief[T]) get() *T {
	if b.value == nil || b.origin.refuted != nil {
		return nil
	}
	return b.value
}

func (b belief[T]) reason() error {
	if b.origin != nil && b.origin.refuted != nil {
		return b.origin.refuted
	}
	return cmp.Or(b.stops, b.why)
}

// handedOn is the belief that a following version starts from.
func (b belief[T]) handedOn() belief[T] {
	if b.stops != nil {
		return belief[T]{why: b.stops}
	}
	return b
}

// replay works out a version from its parent's forward beliefs, or from its own definition.
func (t *Timeline) replay(v *version) {
	v.change = &ddl.Change{}
	switch v.making {
	case created, altered:
		statement := &t.input.Statements[v.step-1]
		read := t.parser.Read(statement.source(), statement.Context())
		v.change = &read.Change
	case detached:
		v.change.Partitions.Action = ddl.Unpartition
	}
	switch {
	case v.dumped[forward] != nil:
		t.load(v, forward, origin{from: fromBefore})
	case v.making == created:
		start := belief[columns.Shape]{value: columns.New(t.server(v)), origin: &origin{from: fromDDL, shown: true}}
		v.columns[forward] = applyColumns(start, v.change, t.server(v))
		if s := v.columns[forward].get(); s != nil && !t.readsAlikeIfPasted(v, s) {
			v.columns[forward] = belief[columns.Shape]{why: errTwoReadings}
		}
		v.layouts[forward] = applyPartitions(belief[partitions.Layout]{}, v.change)
		v.links[forward] = columns.Links{}.Apply(v.change, v.track.name, v.step)
	case v.parent != nil:
		v.columns[forward], v.layouts[forward], v.links[forward] = t.advance(v, forward)
	default:
		v.columns[forward].why, v.layouts[forward].why = v.lost, v.lost
	}
	if v.seen != nil && v.columns[forward].get() == nil {
		v.columns[forward], v.layouts[forward], v.links[forward] = t.readDump(v, v.seen, v.seenAt, origin{from: fromServer, shown: true})
	}
	v.check(forward)
}

var errTwoReadings = errors.New("the log does not tell whether the server or the client wrote its CREATE TABLE, and they would mean different things")

func (t *Timeline) readsAlikeIfPasted(v *version, printed *columns.Shape) bool {
	statement := &t.input.Statements[v.step-1]
	if statement.Pasted == "" {
		return true
	}
	pasted := statement.asPasted()
	read, server := t.parser.Read(pasted.source(), pasted.Context()), pasted.server(v.database)
	s, err := columns.New(server).Apply(&read.Change, server)
	return err == nil && s.Agrees(printed)
}

func (t *Timeline) server(v *version) columns.Server {
	return t.input.Statements[v.step-1].server(v.database)
}

// advance applies a version's statement to its parent's beliefs.
func (t *Timeline) advance(v *version, way int) (belief[columns.Shape], belief[partitions.Layout], columns.Links) {
	links := columns.Links{Engine: v.parent.links[way].Engine}
	if v.making == altered || v.making == renamed {
		links = v.parent.links[way].Apply(v.change, v.track.name, v.step)
	}
	return applyColumns(v.parent.columns[way].handedOn(), v.change, t.server(v)),
		applyPartitions(v.parent.layouts[way].handedOn(), v.change), links
}

func unreadable(cause error) error {
	return fmt.Errorf("a statement that defines it cannot be read: %w", cause)
}

func applyColumns(b belief[columns.Shape], change *ddl.Change, server columns.Server) belief[columns.Shape] {
	if change.ColumnsError != nil {
		return belief[columns.Shape]{why: unreadable(change.ColumnsError)}
	}
	if b.get() == nil {
		return belief[columns.Shape]{why: b.reason()}
	}
	var err error
	if b.value, err = b.value.Apply(change, server); err != nil {
		return belief[columns.Shape]{why: b.origin.refute(err)}
	}
	return b
}

func applyPartitions(b belief[partitions.Layout], change *ddl.Change) belief[partitions.Layout] {
	edit := &change.Partitions
	if edit.Action == ddl.Repartition || edit.Action == ddl.Unpartition {
		b = belief[partitions.Layout]{origin: &origin{from: fromDDL, shown: true}}
	}
	after, err := partitions.Apply(b.get(), edit)
	switch {
	case edit.Error != nil:
		return belief[partitions.Layout]{why: unreadable(err)}
	case err != nil:
		return belief[partitions.Layout]{why: b.origin.refute(err)}
	}
	b.value = after
	return b
}

// load sets a version's beliefs from a dump.
func (t *Timeline) load(v *version, way int, source origin) {
	step := [...]int{forward: t.beforeStep, backward: cmp.Or(v.copiedAt, t.afterStep)}[way]
	v.columns[way], v.layouts[way], v.links[way] = t.readDump(v, v.dumped[way], step, source)
}

func (t *Timeline) readDump(v *version, statements []dump.Statement, step int, source origin) (belief[columns.Shape], belief[partitions.Layout], columns.Links) {
	columnOrigin, layoutOrigin := source, source
	server := columns.Server{Printed: true, MariaDB: t.input.MariaDB}
	shape := belief[columns.Shape]{value: columns.New(server), origin: &columnOrigin}
	var (
		layout belief[partitions.Layout]
		links  columns.Links
	)
	for _, statement := range statements {
		change := t.readDumped(statement)
		shape, layout = applyColumns(shape, change, server), applyPartitions(layout, change)
		links = links.Apply(change, v.track.name, step)
	}
	layout.origin = &layoutOrigin
	return shape, layout, links
}

func (t *Timeline) readDumped(statement dump.Statement) *ddl.Change {
	read := t.parser.Read(statement.Text, statement.Context)
	if read.Like != (Name{}) {
		read.Change.ColumnsError = fmt.Errorf("the dump defines it as LIKE %s", read.Like.Table)
		read.Change.Partitions.Error = read.Change.ColumnsError
	}
	return &read.Change
}

// check holds a version's beliefs against its table maps and partition ids.
func (v *version) check(way int) {
	shape, layout := &v.columns[way], &v.layouts[way]
	var (
		misfit, outside error
		fits            bool
	)
	for i, use := range v.uses {
		if s := shape.get(); s != nil && (i == 0 || use.Table != v.uses[i-1].Table) {
			shape.value = s.Place(use.Table.Columns)
			err := shape.value.Fit(use.Table)
			misfit, fits = cmp.Or(misfit, err), fits || err == nil
		}
		if l := layout.get(); l != nil && int(use.Partition) >= l.IDs() && outside == nil {
			outside = fmt.Errorf("it has %d partitions, and rows are logged with id %d", l.IDs(), use.Partition)
		}
	}
	switch {
	case misfit != nil && fits:
		// The table changed with no statement. The definition holds for the rows that it fits.
		shape.stops = fmt.Errorf("it was changed by a statement that is not in the logs: %w", misfit)
		layout.stops = shape.stops
	case misfit != nil:
		*shape = belief[columns.Shape]{why: shape.origin.refute(misfit)}
		if layout.get() != nil {
			*layout = belief[partitions.Layout]{why: layout.origin.refute(misfit)}
		}
	}
	if outside != nil && layout.get() != nil {
		*layout = belief[partitions.Layout]{why: layout.origin.refute(outside)}
	}
}
