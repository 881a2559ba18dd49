package schema_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/event"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/decoder/value"
	"github.com/binlogsql/binlogsql/internal/schema"
)

const gap = "(gap)"

func statements(texts ...string) (all []schema.Statement) {
	for _, text := range texts {
		all = append(all, schema.Statement{Schema: "d", Text: text, ServerVersion: 80402, Settings: event.Settings{ServerCollation: 255}, Gap: text == gap})
	}
	return all
}

func readDump(t testing.TB, text string) *schema.Dump {
	t.Helper()
	if text == "" {
		return nil
	}
	dump, err := schema.ReadDump(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return dump
}

// logged makes a table map of nullable columns.
func logged(name string, types ...value.Type) *row.Table {
	columns := make([]value.Column, len(types))
	for i, typ := range types {
		columns[i] = value.Column{Type: typ, Nullable: true}
	}
	return (&row.Table{Schema: "d", Name: name}).WithColumns(columns, nil)
}

func columnNames(r *schema.Resolved) string {
	var names []string
	for _, c := range r.Table.Columns {
		names = append(names, c.Name)
	}
	return strings.Join(names, " ")
}

func TestNamesAreGivenOnlyWhereTheyFollow(t *testing.T) {
	const create, unknown = "CREATE TABLE t (a INT, b DATE)", "col_1 col_2"
	for _, c := range []struct {
		name          string
		log           []string
		before, after string
		// Rows of (INT, DATE) are logged at step.
		step          int
		want, warning string
	}{
		{name: "NoDefinition", want: unknown, warning: "pass --schema"},
		{name: "Created", log: []string{create}, step: 1, want: "a b"},
		{name: "AnotherTablesDDLIsUnreadable", log: []string{create, "ALTER TABLE u FROBNICATE"}, step: 2, want: "a b"},
		{name: "Unreadable", log: []string{create, "ALTER TABLE t FROBNICATE a"}, step: 2, want: unknown, warning: `"FROBNICATE" is not understood`},
		{name: "UnreadableThenDumped", log: []string{create, "ALTER TABLE t FROBNICATE a"}, after: "CREATE TABLE t (x INT, b DATE);", step: 2, want: "x b", warning: "cannot be shown"},
		{name: "UnreadableBeforeTheDump", log: []string{"ALTER TABLE t FROBNICATE a"}, after: create, want: unknown, warning: "--schema-before"},
		{name: "AcrossAGap", log: []string{create, gap}, step: 2, want: unknown, warning: "add the missing logs"},
		{name: "BackAcrossAGap", log: []string{gap}, after: create, want: unknown, warning: "pass --schema"},
		{name: "IfNotExistsMayHaveDoneNothing", log: []string{"CREATE TABLE IF NOT EXISTS t (a INT, b DATE)"}, step: 1, want: unknown, warning: "IF NOT EXISTS"},
		{name: "IfNotExistsInANewDatabase", log: []string{"CREATE DATABASE d", "CREATE TABLE IF NOT EXISTS t (a INT, b DATE)"}, step: 2, want: "a b"},
		{name: "DatabaseDropped", log: []string{create, "DROP DATABASE d"}, step: 2, want: unknown, warning: "pass --schema"},
		{name: "ColumnsFromAQuery", log: []string{"CREATE TABLE t (a INT, b DATE) SELECT 1 AS b"}, step: 1, want: unknown, warning: "query"},
		{name: "TemporaryTableHidesIt", log: []string{create, "CREATE TEMPORARY TABLE t (a INT)", "ALTER TABLE t RENAME COLUMN a TO z"}, step: 3, want: unknown, warning: "temporary"},
		{name: "TemporaryTableIsDropped", log: []string{create, "DROP /*!40005 TEMPORARY */ TABLE IF EXISTS t"}, step: 2, want: "a b"},
		{name: "ServerIgnoresCase", log: []string{"CREATE TABLE T (a INT, b DATE)", "ALTER TABLE D.t RENAME COLUMN a TO z"}, step: 2, want: "z b"},
		{name: "ServerMindsCase", log: []string{create, "CREATE TABLE T (x INT, y DATE)"}, step: 2, want: "a b"},
		{name: "TypesDoNotFit", after: "CREATE TABLE t (b DATE, a INT);", want: unknown, warning: "another type"},
		{name: "RenameIsTakenBack", log: []string{"ALTER TABLE t RENAME COLUMN z TO a"}, after: create, want: "z b", warning: "cannot be shown"},
		{name: "DroppedColumnHasOnePlace", log: []string{"ALTER TABLE t DROP z"}, after: "CREATE TABLE t (b DATE);", want: "z b", warning: "cannot be shown"},
		{name: "DumpOlderThanARename", log: []string{"ALTER TABLE t RENAME COLUMN a TO z"}, after: create, step: 1, want: unknown, warning: "no column z"},
		{name: "SchemaBeforeNewerThanARename", log: []string{"ALTER TABLE t RENAME COLUMN z TO a"}, before: create, want: unknown, warning: "no column z"},
		{name: "DumpOfAnotherDatabase", after: "USE other;\n" + create + ";", want: unknown, warning: "the dump does not define"},
		{name: "DumpFitsTwoDatabases", log: []string{"CREATE TABLE other.t (x INT, y DATE)"}, after: create, want: unknown, warning: "USE line"},
		{name: "DumpDefinesItTwice", after: create + ";\nDROP TABLE IF EXISTS t;\nCREATE TABLE t (x INT, y DATE);", want: unknown, warning: "USE line"},
		{
			name: "ShadowTableIsTakenBack", after: "CREATE TABLE t (a INT, c TEXT, b DATE);", want: "a b", warning: "cannot be shown",
			log: []string{"CREATE TABLE ghost LIKE t", "ALTER TABLE ghost ADD c TEXT AFTER a", "RENAME TABLE t TO old, ghost TO t", "DROP TABLE old"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			table := logged("t", value.Int, value.Date)
			got := schema.Build(schema.Input{
				Statements: statements(c.log...), Before: readDump(t, c.before), After: readDump(t, c.after),
				Uses: []schema.Use{{Step: c.step, Table: table, Partition: -1}},
			}).At(c.step, table)
			if names := columnNames(got); names != c.want || !strings.Contains(got.ColumnWarning, c.warning) || c.warning == "" && got.ColumnWarning != "" {
				t.Errorf("got %q with warning %q; want %q with %q", names, got.ColumnWarning, c.want, c.warning)
			}
		})
	}
}

func TestADroppedColumnWithTwoPlacesIsNotPlaced(t *testing.T) {
	table := logged("t", value.Int, value.Int)
	got := schema.Build(schema.Input{
		Statements: statements("ALTER TABLE t DROP z"), After: readDump(t, "CREATE TABLE t (a INT);"),
		Uses: []schema.Use{{Table: table, Partition: -1}},
	}).At(0, table)
	if got.NamesFrom != "" {
		t.Errorf("named %s", columnNames(got))
	}
}

func TestLabelsThatTheServerMayHaveGarbledAreUnknown(t *testing.T) {
	table := logged("t", value.Enum, value.Enum)
	for _, in := range []schema.Input{
		{Statements: statements("CREATE TABLE t (a ENUM('x'), b ENUM('é')) CHARSET latin1", "ALTER TABLE t CONVERT TO CHARSET utf8mb4")},
		{After: readDump(t, "USE d; CREATE TABLE t (a ENUM('x'), b ENUM('?')) CHARSET utf8mb4;")},
	} {
		in.Uses = []schema.Use{{Step: len(in.Statements), Table: table, Partition: -1}}
		if got := schema.Build(in).At(len(in.Statements), table).Table.Columns; len(got[0].Labels) != 1 || got[1].Labels != nil {
			t.Errorf("got %+v", got)
		}
	}
}

func TestADumpFromWithinTheLogsHoldsBesideALaterOne(t *testing.T) {
	table := logged("t", value.Int, value.Int)
	got := schema.Build(schema.Input{
		Statements: statements("ALTER TABLE t COMMENT ''", "ALTER TABLE t DROP z"),
		Before:     readDump(t, "CHANGE MASTER TO MASTER_LOG_FILE = 'binlog.1', MASTER_LOG_POS = 9; USE d; CREATE TABLE t (z INT, a INT);"),
		After:      readDump(t, "USE d; CREATE TABLE t (a INT);"),
		Locate:     func(d *schema.Dump) (int, bool) { return 1, d.File != "" },
		Uses:       []schema.Use{{Step: 1, Table: table, Partition: -1}},
	}).At(1, table)
	if names := columnNames(got); names != "z a" {
		t.Errorf("got %s", names)
	}
}

func TestAChangeThatWasNotLoggedStopsTheReplay(t *testing.T) {
	before, after, later := logged("t", value.Int), logged("t", value.Int, value.Date), logged("t", value.Int)
	timeline := schema.Build(schema.Input{
		Statements: statements("CREATE TABLE t (a INT)", "ALTER TABLE t COMMENT ''"),
		Uses:       []schema.Use{{Step: 1, Table: before, Partition: -1}, {Step: 1, Table: after, Partition: -1}, {Step: 2, Table: later, Partition: -1}},
	})
	got := []string{columnNames(timeline.At(1, before)), columnNames(timeline.At(1, after)), columnNames(timeline.At(2, later))}
	if want := []string{"a", "col_1 col_2", "col_1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPartitionMadeAgainHasAnotherKey(t *testing.T) {
	table := logged("t", value.Int)
	timeline := schema.Build(schema.Input{
		Statements: statements(
			"CREATE TABLE t (a INT) PARTITION BY LIST (a) (PARTITION x VALUES IN (1), PARTITION y VALUES IN (2))",
			"ALTER TABLE t ADD INDEX (a)", "ALTER TABLE t DROP PARTITION x", "ALTER TABLE t ADD PARTITION (PARTITION x VALUES IN (3))"),
		Uses: []schema.Use{{Step: 1, Table: table}, {Step: 4, Table: table}},
	})
	first, final := timeline.At(1, table), timeline.At(4, table)
	if first.PartitionKey(1) != final.PartitionKey(0) || first.PartitionKey(0) == final.PartitionKey(1) {
		t.Error("y should keep its key, and x should not")
	}
	var got []string
	for _, p := range timeline.Partitions() {
		got = append(got, fmt.Sprintf("%d:%d %s (%s) %d..%d", p.Epoch, p.ID, p.Name, p.Bound, p.From, p.To))
		if p.Key != timeline.At(p.From, table).PartitionKey(p.ID) {
			t.Errorf("%+v is listed under another key than its rows have", p)
		}
	}
	if want := []string{"1:0 x (1) 1..3", "1:1 y (2) 1..3", "2:0 y (2) 3..4", "3:0 y (2) 4..-1", "3:1 x (3) 4..-1"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCascadesAndTriggersFollowRenamesAndDrops(t *testing.T) {
	parent := logged("p", value.Int)
	timeline := schema.Build(schema.Input{
		Statements: statements(
			"CREATE TABLE c (p INT, q INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE, FOREIGN KEY (q) REFERENCES p (id) ON DELETE NO ACTION)",
			"CREATE DEFINER=`root`@`localhost` TRIGGER a AFTER DELETE ON p FOR EACH ROW SET @x = 1",
			"CREATE TRIGGER b BEFORE UPDATE ON p FOR EACH ROW SET @x = 1",
			"RENAME TABLE p TO parent, c TO child", "DROP TRIGGER a", "ALTER TABLE child RENAME COLUMN p TO parent_id"),
		Uses: []schema.Use{{Table: parent, Partition: -1}},
	})
	if got := timeline.At(0, parent).CascadesTo(); got != nil {
		t.Errorf("before the child was made: %v", got)
	}
	if got := timeline.At(3, parent); len(got.CascadesTo()) != 1 || len(got.Triggers()) != 2 {
		t.Errorf("before the rename: %v, %v", got.CascadesTo(), got.Triggers())
	}
	parentName, childName := schema.Name{Schema: "d", Table: "parent"}, schema.Name{Schema: "d", Table: "child"}
	want := []schema.Cascade{{Name: "c_ibfk_1", Child: childName, Parent: parentName, Columns: []string{"parent_id"}, ParentColumns: []string{"id"}, OnDelete: "CASCADE"}}
	final := timeline.Final(parentName)
	if !reflect.DeepEqual(final.CascadesTo, want) || !reflect.DeepEqual(timeline.Final(childName).Cascades, want) {
		t.Errorf("got %+v, want %+v", final.CascadesTo, want)
	}
	if want := []schema.Trigger{{Name: "b", Timing: "BEFORE", Event: "UPDATE"}}; !slices.Equal(final.Triggers, want) || final.Since != 4 {
		t.Errorf("got %+v", final)
	}
	if got := timeline.Final(schema.Name{Schema: "d", Table: "p"}); got.Exists != schema.No {
		t.Errorf("the old name: %+v", got)
	}
}

type sample struct{ Origin, SQL string }

func samples(t testing.TB) (all []sample) {
	file, err := os.Open("testdata/ddl-samples.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var s sample
		if err := json.Unmarshal(lines.Bytes(), &s); err != nil {
			t.Fatal(err)
		}
		all = append(all, s)
	}
	return all
}

// The samples hold statements as MySQL logged them, and what SHOW CREATE TABLE gave afterwards.
func TestSamplesAreAllFollowed(t *testing.T) {
	var (
		log   []schema.Statement
		shown []string
	)
	for _, s := range samples(t) {
		if s.Origin == "show" {
			shown = append(shown, s.SQL)
			continue
		}
		statement := statements(s.SQL)[0]
		statement.MariaDB = s.Origin == "maria"
		if strings.Contains(s.SQL, `"aq"`) || strings.Contains(s.SQL, " rf(") {
			statement.SQLMode = 1<<0 | 1<<2 // REAL_AS_FLOAT, ANSI_QUOTES
		}
		if !schema.Defines([]byte(s.SQL)) {
			continue
		}
		log = append(log, statement)
		timeline := schema.Build(schema.Input{Statements: log})
		for _, name := range schema.Describe(statement).Tables {
			if final := timeline.Final(name); name.Table != "" && final.Exists != schema.No && final.Columns == nil {
				t.Errorf("%s is unknown after %s", name, s.SQL)
			}
		}
	}
	replayed := schema.Build(schema.Input{Statements: log})
	dumped := schema.Build(schema.Input{After: readDump(t, "USE d;"+strings.Join(shown, ";"))})
	partitioned := 0
	for _, text := range shown {
		name := schema.Describe(statements(text)[0]).Tables[0]
		if got, want := replayed.Final(name).Columns, dumped.Final(name).Columns; want == nil || !slices.Equal(got, want) {
			t.Errorf("%s: replayed %v, shown %v", name, got, want)
		}
		got, want := currentPartitions(replayed, name), currentPartitions(dumped, name)
		if !slices.Equal(got, want) || (want != nil) != strings.Contains(text, "PARTITION BY") {
			t.Errorf("%s: replayed %v, shown %v", name, got, want)
		}
		partitioned += min(1, len(want))
	}
	if partitioned != 9 {
		t.Errorf("%d partitioned tables", partitioned)
	}
}

func currentPartitions(timeline *schema.Timeline, name schema.Name) (all []string) {
	for _, p := range timeline.Partitions() {
		if p.Table == name.Table && p.To < 0 {
			all = append(all, fmt.Sprint(p.ID, p.Name, p.Subpartition, p.Method))
		}
	}
	return all
}

// manyTables is a log of a CREATE and an ALTER for each of n tables, with rows after each.
func manyTables(n int) (in schema.Input) {
	for i := range 2 * n {
		name, types := fmt.Sprint("t", i%n), []value.Type{value.BigInt, value.Int, value.Date, value.Double, value.JSON, value.DateTime}
		text := "CREATE TABLE `" + name + "` (id BIGINT UNSIGNED, customer INT DEFAULT NULL, day DATE, amount DOUBLE COMMENT 'net', extra JSON, " +
			"updated DATETIME DEFAULT CURRENT_TIMESTAMP ON UPDATE CURRENT_TIMESTAMP, KEY (customer)) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 " +
			"PARTITION BY RANGE (TO_DAYS(day)) (PARTITION a VALUES LESS THAN (739000), PARTITION b VALUES LESS THAN (TO_DAYS('2024-01-01')))"
		if i >= n {
			text, types = "ALTER TABLE `"+name+"` ADD COLUMN late SMALLINT", append(types, value.SmallInt)
		}
		in.Statements = append(in.Statements, statements(text)...)
		in.Uses = append(in.Uses, schema.Use{Step: i + 1, Table: logged(name, types...), Partition: 1})
	}
	return in
}

func resolveAll(t testing.TB, timeline *schema.Timeline, uses []schema.Use) {
	for _, use := range uses {
		r := timeline.At(use.Step, use.Table)
		if name, _ := r.Partition(use.Partition); r.Table.Columns[0].Name != "id" || name != "b" {
			t.Errorf("%s: %s, partition %q: %s", use.Table.Name, columnNames(r), name, r.ColumnWarning)
		}
	}
}

func TestTimelineIsSafeForConcurrentUse(t *testing.T) {
	in := manyTables(50)
	timeline := schema.Build(in)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { resolveAll(t, timeline, in.Uses) })
		group.Go(func() {
			if n := len(timeline.Partitions()); n != 100 {
				t.Errorf("%d partitions", n)
			}
		})
	}
	group.Wait()
}

func Benchmark5000Tables10000Statements(b *testing.B) {
	in := manyTables(5000)
	b.Run("Build", func(b *testing.B) {
		for b.Loop() {
			schema.Build(in)
		}
	})
	b.Run("BuildAndResolveAll", func(b *testing.B) {
		for b.Loop() {
			resolveAll(b, schema.Build(in), in.Uses)
		}
	})
}

// FuzzStatements reads a CREATE and two more statements, forwards and from a dump backwards.
func FuzzStatements(f *testing.F) {
	all := samples(f)
	for i, s := range all {
		f.Add(s.SQL, "alter table r drop partition p0", "alter table r drop a, add b int first")
		f.Add(all[1].SQL, s.SQL, all[(i+1)%len(all)].SQL)
	}
	f.Fuzz(func(t *testing.T, create, second, third string) {
		table := logged("r", value.Int, value.Int)
		dump, _ := schema.ReadDump(strings.NewReader(create))
		for _, in := range []schema.Input{{Statements: statements(create, second, third)}, {Statements: statements(second, third), After: dump}} {
			for step := range len(in.Statements) + 1 {
				in.Uses = append(in.Uses, schema.Use{Step: step, Table: table})
			}
			timeline := schema.Build(in)
			for _, use := range in.Uses {
				if r := timeline.At(use.Step, table); r.NamesFrom == "" && r.ColumnWarning == "" {
					t.Error("no names and no warning")
				}
			}
			timeline.Partitions()
			timeline.Final(schema.Name{Schema: "d", Table: "r"})
		}
	})
}

func TestAParentFindsChildrenInOtherDatabasesAndAfterTheyMove(t *testing.T) {
	timeline := schema.Build(schema.Input{Statements: statements(
		"CREATE TABLE p (id INT PRIMARY KEY)", "CREATE TABLE e.p (id INT PRIMARY KEY)",
		"CREATE TABLE e.far (p INT, FOREIGN KEY (p) references `d`.`p` (id) ON UPDATE SET NULL)",
		"CREATE TABLE e.near (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE)",
		"CREATE TABLE plain (p INT)", "ALTER TABLE plain ADD FOREIGN KEY (p) REFERENCES p (id)",
		"CREATE TABLE moved (p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE)", "RENAME TABLE moved TO e.moved",
	)})
	children := func(keys []schema.ForeignKey) (names []string) {
		for _, k := range keys {
			names = append(names, k.Child.String())
		}
		return names
	}
	const end = 8
	parent := schema.Name{Schema: "d", Table: "p"}
	if got := children(timeline.ForeignKeysTo(end, parent)); !slices.Equal(got, []string{"e.far", "d.plain", "e.moved"}) {
		t.Errorf("children: %v", got)
	}
	if got := children(timeline.CascadesTo(end, parent)); !slices.Equal(got, []string{"e.far", "e.moved"}) {
		t.Errorf("children that it cascades to: %v", got)
	}
}
