package apply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/schema"
	"github.com/binlogsql/binlogsql/internal/sqltext"
	"github.com/binlogsql/binlogsql/internal/token"
)

// Source is one logged definition of a table.
type Source struct {
	// Logged is as TableMap gives it, and Known is all that the logs tell of it.
	Logged   *row.Table
	TableMap []byte
	Known    *decoder.Definition
	MariaDB  bool
}

// SourceOf is that of a cursor's rows event.
func SourceOf(c *decoder.Cursor) Source {
	return Source{c.Stream.Table, c.TableMap(), c.Stream.Definition(), c.Chunk.Format.MariaDB}
}

// Mapping pairs a Source with the target's table that has the same columns. It must not change once Rows refer to it.
type Mapping struct {
	Target *Table
	// Table has the target's names for the columns, so the logs need not tell them.
	*sqltext.Table
	// WithoutEvents is why the rows go as SQL. It is empty if they go as rows events.
	WithoutEvents string
	// Inputs are the columns that generated ones are computed from, if the server does not compute those for a rows event.
	// An event that sets one of them must then have the generated cells too.
	Inputs []int

	tableMap []byte
	// autoIncrement is that column, or -1.
	autoIncrement int
}

// Map fails unless the target's table has the logged columns, in their order.
func (t *Target) Map(source Source, name schema.Name) (*Mapping, error) {
	table, err := t.Table(name)
	if err != nil {
		return nil, err
	}
	m := &Mapping{Target: table, WithoutEvents: t.withoutEvents, tableMap: renamed(source.TableMap, name.Schema)}
	if source.MariaDB != t.IsMariaDB() {
		m.WithoutEvents = "MySQL and MariaDB do not read each other's rows events"
	}
	// Without what a table map may add, such as names, the definition alone tells the columns.
	columns := slices.Clone(source.Logged.Columns)
	for i := range columns {
		c := &columns[i]
		c.Name, c.Labels, c.Collation, c.Sign, c.KeyPrefix = "", nil, 0, value.SignUnknown, 0
	}
	bare := (&row.Table{Schema: name.Schema, Name: name.Table}).WithColumns(columns, nil)
	own := schema.Build(schema.Input{After: table.definition, AfterIsCurrent: true, MariaDB: t.IsMariaDB(), Uses: []schema.Use{{Table: bare, Partition: -1}}}).At(0, bare)
	if own.NamesFrom == "" {
		return nil, fmt.Errorf("%s on the target does not have the %d logged columns, with their types and in their order", name, len(columns))
	}
	if difference := differ(source.Known, own.Table); difference != "" {
		return nil, fmt.Errorf("%s on the target is not the logged table: %s", name, difference)
	}
	m.Table, m.autoIncrement = sqltext.NewTableAs(bare, own), own.Table.Index(table.autoIncrement)
	const firstKnownToCompute = 80033
	for i := 0; i < len(m.Columns) && (t.IsMariaDB() || t.Version < firstKnownToCompute); i++ {
		if c := &m.Columns[i]; !c.Generated && strings.Contains(table.expressions, token.QuoteName(strings.ToLower(c.Name))) {
			m.Inputs = append(m.Inputs, i)
		}
	}
	return m, nil
}

// differ tells what a server does not notice, since it compares only the types of the columns.
func differ(known *decoder.Definition, own *row.Table) string {
	for i := range own.Columns {
		was, is := &known.Table.Columns[i], &own.Columns[i]
		wasSet, isSet := charset.Of(was.Collation), charset.Of(is.Collation)
		common := min(len(was.Labels), len(is.Labels))
		switch {
		case was.Hidden || is.Hidden:
		case known.NamesFrom != "" && !strings.EqualFold(was.Name, is.Name):
			return fmt.Sprintf("its column %d is %s, and not %s", i+1, is.Name, was.Name)
		case was.Type.IsInteger() && was.Sign != value.SignUnknown && was.Sign != is.Sign:
			return "only one has " + is.Name + " UNSIGNED"
		case was.Type.IsString() && wasSet != nil && isSet != nil && wasSet != isSet:
			return fmt.Sprintf("its column %s has the character set %s, and not %s", is.Name, isSet.Name, wasSet.Name)
		case !slices.EqualFunc(was.Labels[:common], is.Labels[:common], mayBeSameLabel):
			return "its column " + is.Name + " has other labels"
		}
	}
	return ""
}

// mayBeSameLabel allows for SHOW CREATE TABLE, which has no exact spelling for some labels that are not ASCII.
func mayBeSameLabel(a, b string) bool {
	return a == b || !charset.IsASCII([]byte(a)) && !charset.IsASCII([]byte(b)) || strings.Contains(b, "?")
}

// renamed returns a table map with another database. A map starts with length(1) name 0.
func renamed(tableMap []byte, database string) []byte {
	return slices.Concat([]byte{byte(len(database))}, []byte(database), tableMap[1+int(tableMap[0]):])
}
