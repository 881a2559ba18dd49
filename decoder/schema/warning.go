package schema

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/binlogsql/binlogsql/decoder/row"
)

// unproven is the same for every table, so that a query gives it once.
const unproven = "names come from --schema, and these logs cannot be shown to reach the moment of that dump: " +
	"a column or partition renamed in between would show its later name; " +
	"take the dump with --source-data=2 and include the logs up to it"

// warning is the one warning of a table that lacks names somewhere, or "".
func (t *Timeline) warning(tr *track) string {
	var columns, partitions error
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
			if partitions == nil && v.lacksPartitionNames(use.Table, v.partitioning(use.Table).get()) {
				partitions = explain(v.layouts, errUnplaced)
			}
		}
	}
	switch {
	case columns != nil && partitions != nil:
		return t.advise(tr.name, "column and partition", columns)
	case columns != nil:
		return t.advise(tr.name, "column", columns)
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

const dumpBefore = "pass --schema-before with a dump (mysqldump --no-data) taken where these logs begin, or add the logs back to its CREATE TABLE"

func (t *Timeline) advise(name Name, what string, why error) string {
	advice := "pass --schema with a dump (mysqldump --no-data) taken where these logs end, or --schema-before with one taken where they begin"
	if t.input.AfterIsCurrent {
		advice = dumpBefore // A later dump would only repeat the server.
	}
	switch {
	case errors.Is(why, errColumnsChanged), errors.Is(why, errPartitionsChanged), errors.Is(why, errUnplaced):
		advice = dumpBefore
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
