package schema

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema/columns"
)

// unproven is the same for every table, so that a query gives it once.
const unproven = "names come from --schema, and these logs cannot be shown to reach the moment of that dump: " +
	"a column or partition renamed in between would show its later name; " +
	"take the dump with --source-data=2 and include the logs up to it"

// warning is the one warning of a table that lacks names somewhere, or "".
func (t *Timeline) warning(tr *track) string {
	var (
		columns, partitions error
		numbers             string
	)
	for _, v := range tr.versions {
		seen := map[*row.Table]bool{}
		for _, use := range v.uses {
			if seen[use.Table] {
				continue
			}
			seen[use.Table] = true
			if columns == nil && !v.namesColumns(use.Table) {
				columns = explain(v.columns, errColumnsChanged)
			}
			if !v.namesColumns(use.Table) && slices.ContainsFunc(use.Table.Columns, isLabelled) {
				numbers = "; without it, ENUM and SET labels are shown as numbers"
			}
			if partitions == nil && v.lacksPartitionNames(use.Table, v.partitioning(use.Table).get()) {
				partitions = explain(v.layouts, errUnplaced)
			}
		}
	}
	switch {
	case columns != nil && partitions != nil:
		return t.advise(tr.name, "column and partition", columns) + numbers
	case columns != nil:
		return t.advise(tr.name, "column", columns) + numbers
	case partitions != nil:
		return t.advise(tr.name, "partition", partitions)
	}
	return ""
}

var errUnplaced = errors.New("some of its partitions were dropped later, and nothing gives their bounds")

func (v *version) namesColumns(logged *row.Table) bool {
	for _, b := range v.columns {
		if s := b.get(); s != nil && s.Placed() && s.Fit(logged) == nil {
			return true
		}
	}
	return logged.Named
}

// explain picks the most telling reason for missing names. With a definition, it is the vague one.
func explain[T any](beliefs [2]belief[T], vague error) error {
	early, late := beliefs[forward].reason(), beliefs[backward].reason()
	if late == nil && beliefs[backward].get() != nil {
		late = vague
	}
	if late != nil && (early == nil || errors.Is(early, errNotCreated) || errors.Is(early, errMayHaveBeen) || errors.Is(early, errGap)) {
		return late
	}
	return cmp.Or(early, errNotCreated)
}

const (
	dumpEither = "pass --schema with a dump (mysqldump --no-data) taken where these logs end, or --schema-before with one taken where they begin"
	dumpBefore = "pass --schema-before with a dump (mysqldump --no-data) taken where these logs begin, or add the logs back to its CREATE TABLE"
)

func isLabelled(c value.Column) bool { return c.Type.IsLabelled() }

// Doubt is the warning for a query that reads an Uncertain cell of a column. It is empty where
// ColumnWarning says it already.
func (r *Resolved) Doubt(column int) string {
	c, name := r.Table.Columns[column], Name{Schema: r.Table.Schema, Table: r.Table.Name}
	if !isLabelled(c) {
		advice := "pass the table's definition with --schema"
		if r.shape != nil && r.NamesFrom != fromDDL {
			advice = dumpBefore
		}
		return fmt.Sprintf("%s: this server logs neither signedness nor character sets, so numbers were read as signed and "+
			"text as UTF-8, and some values depend on that: %s", name, advice)
	}
	if r.NamesFrom == "" {
		return ""
	}
	why, advice := errFewLabels, "pass a dump that matches these logs"
	if c.Labels == nil && r.shape != nil {
		why = r.shape.WhyNoLabels(column)
	}
	switch {
	case errors.Is(why, columns.ErrChangedLater):
		advice = dumpBefore
	case errors.Is(why, columns.ErrNoCharset):
		advice = dumpEither
	case errors.Is(why, columns.ErrUnprintable) && r.NamesFrom != fromDDL:
		advice = "add the logs back to its CREATE TABLE, or log the labels with binlog_row_metadata=FULL"
	case errors.Is(why, columns.ErrUnprintable):
		advice = "log the labels with binlog_row_metadata=FULL"
	}
	return fmt.Sprintf("%s: labels of the column %s are unknown for some or all changes, which show numbers in their place: %v; %s", name, c.Name, why, advice)
}

var errFewLabels = errors.New("the rows hold more labels than its definition, so it was changed by a statement that is not in the logs")

func (t *Timeline) advise(name Name, what string, why error) string {
	advice := dumpEither
	if t.input.AfterIsCurrent {
		advice = dumpBefore // A later dump would only repeat the server.
	}
	switch {
	case errors.Is(why, errColumnsChanged), errors.Is(why, errPartitionsChanged), errors.Is(why, errUnplaced):
		advice = dumpBefore
	case errors.Is(why, columns.ErrRowIDHidden):
		advice = "take the dump with show_gipk_in_create_table_and_information_schema=ON, and without --skip-generated-invisible-primary-key"
	case errors.Is(why, errGap):
		advice = "add the missing logs, or " + advice
	case t.inDumpOfNoDatabase(name):
		why = fmt.Errorf("%w, and the dump does not say which database's %s it defines", why, name.Table)
		advice = "put a USE line before each database's tables, as mysqldump --databases does"
	case t.input.AfterIsCurrent && (errors.Is(why, errNotCreated) || errors.Is(why, errMayHaveBeen)):
		why = fmt.Errorf("%w, and the server does not show the table as it was then", why)
	case (t.input.Before != nil || t.input.After != nil) && (errors.Is(why, errNotCreated) || errors.Is(why, errMayHaveBeen)):
		why = fmt.Errorf("%w, and the dump does not define the table as it was then", why)
	}
	return fmt.Sprintf("%s: %s names are unknown for some or all changes: %v; %s", name, what, why, advice)
}

func (t *Timeline) inDumpOfNoDatabase(name Name) bool {
	for _, d := range []*Dump{t.input.Before, t.input.After} {
		statements, ok := tablesOf(d)[Name{Table: name.Table}]
		if ok && (len(statements) == 0 || len(t.schemas[t.key(name).Table]) > 1) {
			return true
		}
	}
	return false
}
