package apply

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/schema/ddl"
	"github.com/binlogsql/binlogsql/internal/sqltext"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Table is one of the target's, as it was when it was first asked for.
type Table struct {
	Name schema.Name
	// DependsOnZone tells that one of its generated columns may depend on the time zone.
	DependsOnZone bool

	// uniqueKeys has their names, PRIMARY among them.
	uniqueKeys []string
	definition *schema.Dump
	// triggers has the name and the events of each. They are all there only if seesTriggers is set.
	triggers        [][]string
	seesTriggers    bool
	hasGeneratedKey bool
	// expressions has those of all its generated columns, in lower case.
	expressions string
	// autoIncrement names that column, if there is one.
	autoIncrement string
}

// Table fails for one that is missing, or whose engine cannot roll back.
func (t *Target) Table(name schema.Name) (*Table, error) {
	if known := t.tables[name]; known != nil {
		return known, nil
	}
	results, err := t.Run(strings.Join([]string{
		"SHOW CREATE TABLE " + sqltext.Quote(name),
		"SELECT i.engine, (SELECT MIN(transactions) FROM information_schema.engines e WHERE e.engine = i.engine) FROM " + RowsOf("tables", name),
		"SELECT DISTINCT index_name FROM " + RowsOf("statistics", name) + " AND non_unique = 0",
		"SELECT trigger_name, event_manipulation FROM " + TriggersOf(name),
		"SELECT 1 FROM DUAL WHERE " + SeesTriggers(name),
		"SELECT column_name FROM " + ZoneColumnsOf(name, "''"),
		"SELECT LOWER(generation_expression) FROM " + RowsOf("columns", name),
		"SELECT column_name FROM " + RowsOf("columns", name) + " AND extra LIKE '%auto_increment%'",
	}, ";"))
	switch code := remote.ErrorCode(err); {
	case code == mysql.ER_NO_SUCH_TABLE || code == mysql.ER_BAD_DB_ERROR:
		return nil, fmt.Errorf("the target has no table %s", name)
	case err != nil:
		return nil, err
	case len(results[1].Rows) == 0 || results[1].Rows[0][1] != "YES":
		return nil, fmt.Errorf("%s on the target is a view, or has an engine that cannot roll back: make it an InnoDB table, or leave it out with --where", name)
	}
	create := results[0].Rows[0][1]
	table := &Table{
		Name: name, uniqueKeys: slices.Concat(results[2].Rows...), triggers: results[3].Rows, seesTriggers: len(results[4].Rows) > 0,
		DependsOnZone: len(results[5].Rows) > 0, hasGeneratedKey: strings.Contains(create, "(\n  `my_row_id` bigint unsigned NOT NULL AUTO_INCREMENT /*!80023 INVISIBLE */"),
	}
	table.expressions = strings.Join(slices.Concat(results[6].Rows...), "")
	table.autoIncrement = strings.Join(slices.Concat(results[7].Rows...), "")
	if table.definition, err = schema.ReadDump(strings.NewReader("USE " + token.QuoteName(name.Schema) + ";\n" + create + ";\n")); err != nil {
		return nil, fmt.Errorf("the definition of %s on the target: %w", name, err)
	}
	t.tables[name] = table
	return table, nil
}

// HasOnlyPrimaryKey tells that the table has one, and no other unique key.
func (t *Table) HasOnlyPrimaryKey() bool { return slices.Equal(t.uniqueKeys, []string{ddl.PrimaryKey}) }

// Trigger tells why SQL of one of these kinds may fire a trigger, or gives "".
func (t *Table) Trigger(kinds ...row.Kind) string {
	for _, trigger := range t.triggers {
		// From MariaDB 12, one trigger can list several events.
		if slices.ContainsFunc(kinds, func(k row.Kind) bool { return strings.Contains(trigger[1], k.String()) }) {
			return fmt.Sprintf("%s has the trigger %s", t.Name, trigger[0])
		}
	}
	if !t.seesTriggers {
		return fmt.Sprintf("%s may have triggers that the account cannot see without the privilege TRIGGER", t.Name)
	}
	return ""
}

// Forget drops what is known of the tables that DDL has named, or with no names of all. mayTie tells that it may have added a foreign key.
func (t *Target) Forget(names []schema.Name, mayTie bool) {
	isNamed := func(table schema.Name) bool {
		return len(names) == 0 || slices.ContainsFunc(names, func(name schema.Name) bool { return Covers(name, table) })
	}
	maps.DeleteFunc(t.tables, func(name schema.Name, _ *Table) bool { return isNamed(name) })
	if t.ties != nil && (mayTie || slices.ContainsFunc(slices.Collect(maps.Keys(t.ties.family)), isNamed)) {
		t.ties = nil
	}
}

// Covers tells whether a name in a statement can mean a table. A server may ignore case.
func Covers(name, table schema.Name) bool {
	return strings.EqualFold(name.Schema, table.Schema) && (name.Table == "" || strings.EqualFold(name.Table, table.Table))
}
