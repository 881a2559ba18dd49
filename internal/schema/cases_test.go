package schema_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// definitionCase is a history with rows after each statement. Read with its start, it must leave nothing unknown.
// Without, and with a dump from its end, it must leave unknown just what lost lists.
type definitionCase struct {
	name string
	// only is "mysql8", "5.7", "mariadb", "old" for the last two, "new" for all but 5.7, or empty for all.
	only         string
	start, later []string
	// A statement that begins with "!" must fail. lost has any of "names", "keys" and "labels".
	lost string
	// With unfollowed, even its start gives no names. With vague, it leaves a collation unknown.
	unfollowed, vague bool
	// warning is part of one that the dump leaves.
	warning     string
	dumpOptions []string
}

const (
	generatesKeys = "SET sql_generate_invisible_primary_key = ON; "
	latin1        = "SET NAMES latin1; "
	statuses      = "CREATE TABLE t (id INT PRIMARY KEY, status ENUM('new','paid'), flag ENUM('0','1'))"
)

var definitionCases = []definitionCase{
	{
		name: "APrimaryKeyMakesItsColumnsNotNull", lost: "keys",
		start: []string{"CREATE TABLE t (id INT PRIMARY KEY, d DATE)"}, later: []string{"ALTER TABLE t DROP PRIMARY KEY, ADD PRIMARY KEY (id, d)"},
	},
	{name: "AFirstPrimaryKeyLosesNothing", start: []string{"CREATE TABLE t (id INT, d DATE)"}, later: []string{"ALTER TABLE t ADD PRIMARY KEY (id, d)"}},
	{
		name: "AColumnDroppedAndAddedStaysInItsKey", only: "new",
		start: []string{"CREATE TABLE t (id INT, k INT, a INT, PRIMARY KEY (id, k))", "ALTER TABLE t DROP k, ADD k INT NOT NULL"},
	},
	{
		name: "KeysHavePrefixes",
		start: []string{
			"CREATE TABLE t (a VARCHAR(9), b VARCHAR(4), c BLOB, d CHAR(2), PRIMARY KEY (a(3), b(4), c(5), d))",
			"ALTER TABLE t MODIFY b VARCHAR(8), DROP d, ADD d CHAR(6)", "ALTER TABLE t MODIFY a VARCHAR(2)",
		},
	},
	{
		name:  "TheKeyThatWasNotNullFirstStandsIn",
		start: []string{"CREATE TABLE t (a INT UNIQUE, b INT NOT NULL UNIQUE)", "ALTER TABLE t MODIFY a INT NOT NULL, FORCE"},
	},
	{
		name: "AnInstantDropWasOfNoKey", only: "mysql8",
		start: []string{"CREATE TABLE t (id INT PRIMARY KEY, d DATE NOT NULL)"}, later: []string{"ALTER TABLE t DROP d, ALGORITHM = INSTANT"},
	},
	{
		name: "TheServerWritesItsCreateTableInUTF8",
		start: []string{
			`CREATE TABLE src (id INT PRIMARY KEY, größe INT, e ENUM('é', 'a\\b')) CHARSET latin1`,
			latin1 + "CREATE TABLE empty_copy AS SELECT * FROM src",
			"INSERT INTO src VALUES (1, 2, 1);" + latin1 + "CREATE TABLE c\xf6py AS SELECT * FROM src",
			"SET sql_mode = NO_BACKSLASH_ESCAPES; CREATE TABLE slashed AS SELECT * FROM src",
			"CREATE TEMPORARY TABLE passing (größe INT);" + latin1 + "CREATE TABLE alike LIKE passing; DROP TEMPORARY TABLE passing",
			"CREATE TABLE bytes (größe ENUM(0xE9) CHARSET binary)", latin1 + "CREATE TABLE bytes_copy AS SELECT * FROM bytes",
			latin1 + "CREATE TABLE `pasted` (\n  `größe` int DEFAULT NULL\n)",
			latin1 + "DROP TABLE c\xf6py", "CREATE TABLE IF NOT EXISTS cöpy (other DATE)",
			latin1 + "CREATE TABLE `cöpy` (a INT)", latin1 + "DROP TABLE `cöpy`",
		},
	},
	{
		name: "ACopyOfATemporaryTableIsLoggedWithoutItsCharset", vague: true,
		start: []string{"CREATE TEMPORARY TABLE passing (e ENUM('ж')) CHARSET cp1251; CREATE TABLE t LIKE passing; DROP TEMPORARY TABLE passing"},
	},
	{
		name:  "ANoBreakSpaceIsABlankInLatin1",
		start: []string{"CREATE TABLE t (id INT PRIMARY KEY, a INT, `c\u00a0d` INT)"},
		later: []string{latin1 + "ALTER\xa0TABLE t --\xa0no\n CHANGE a\xa0b INT, CHANGE `c\xa0d` `e\xa0f` INT"},
	},
	{
		name: "ConversionKeepsTheBytesOfLabels",
		start: []string{
			"CREATE TABLE t (id INT PRIMARY KEY, e ENUM('男','女')) CHARSET utf8", "ALTER TABLE t CONVERT TO CHARACTER SET utf8mb4",
			"ALTER TABLE t CONVERT TO CHARACTER SET latin1, ADD f ENUM('é')",
		},
	},
	{
		name: "LabelsAreAsStored",
		start: []string{
			"CREATE TABLE t (s SET('','a'), b ENUM('a ','b') CHARSET binary, h ENUM(0xC3A9, b'1100001'), l ENUM('男', 'é') CHARSET latin1) CHARSET utf8",
			"SET NAMES binary; CREATE TABLE u (e ENUM('é', '\xe8')) CHARSET latin1",
		},
	},
	{
		name: "LabelsBeyondASCIIMayHaveBeenConverted", lost: "labels",
		start: []string{"CREATE TABLE t (e ENUM('é')) CHARSET cp1250"}, later: []string{"ALTER TABLE t CONVERT TO CHARACTER SET latin1"},
	},
	{name: "ADumpLacksEmoji", start: []string{"CREATE TABLE t (e ENUM('😀', 'a')) CHARSET utf8mb4"}, lost: "labels"},
	{
		name: "AModifyMayHaveMovedLabels", lost: "labels", start: []string{statuses},
		later: []string{"ALTER TABLE t MODIFY status ENUM('new','paid','void'), MODIFY flag ENUM('0','1') COMMENT 'x'"},
	},
	{
		name: "AModifyInPlaceOnlyAddedLabels", start: []string{statuses},
		later: []string{
			"!ALTER TABLE t MODIFY status ENUM('void','new','paid'), ALGORITHM = INPLACE",
			"ALTER TABLE t MODIFY status ENUM('new','paid','void'), ALGORITHM = INPLACE",
			"ALTER TABLE t MODIFY status ENUM('lost','new','paid','void')",
		},
	},
	{
		name: "ATextColumnShowsTheDefaultThatLabelsInherit", only: "mysql8",
		later: []string{"CREATE TABLE t (e ENUM('男','女'), v VARCHAR(3))", "DROP TABLE t"},
	},
	{
		name: "AGeneratedKeyStaysFirst", only: "mysql8", start: []string{generatesKeys + latin1 + "CREATE TABLE t (gr\xf6\xdfe INT)"},
		later: []string{
			"ALTER TABLE t ADD tenant BIGINT UNSIGNED NOT NULL FIRST", generatesKeys + "ALTER TABLE t ADD other INT FIRST",
			"ALTER TABLE t ALTER my_row_id SET VISIBLE", "ALTER TABLE t ADD last INT FIRST",
		},
	},
	{
		name: "APastedGeneratedKeyHasTwoReadings", only: "mysql8", unfollowed: true,
		start: []string{latin1 + "CREATE TABLE `t` (\n  `my_row_id` bigint unsigned NOT NULL AUTO_INCREMENT /*!80023 INVISIBLE */,\n  `größe` int DEFAULT NULL,\n" +
			"  PRIMARY KEY (`my_row_id`)\n) ENGINE=InnoDB DEFAULT CHARSET=latin1"},
	},
	{
		name: "ADumpHidesAGeneratedKey", only: "mysql8", start: []string{generatesKeys + "CREATE TABLE t (a INT)"},
		dumpOptions: []string{"--skip-generated-invisible-primary-key"}, lost: "names", warning: "show_gipk_in_create_table_and_information_schema",
	},
	{
		name: "TheSessionDecidesOnUpdate",
		start: []string{
			"SET explicit_defaults_for_timestamp = OFF; CREATE TABLE t (id INT PRIMARY KEY, m TIMESTAMP, n TIMESTAMP)",
			"SET explicit_defaults_for_timestamp = ON; CREATE TABLE u (id INT PRIMARY KEY, m TIMESTAMP NOT NULL)",
		},
	},
	{
		name: "AFailedDropSparesATable", only: "5.7",
		start: []string{"CREATE TABLE a (i INT)", "CREATE TABLE b (id INT PRIMARY KEY)", "CREATE TABLE c (p INT, FOREIGN KEY (p) REFERENCES b (id))"},
		later: []string{"!DROP TABLE a, b", "CREATE TABLE a (j INT)"}, lost: "names",
	},
	{
		name: "OldSpellings", only: "old",
		start: []string{"CREATE TABLE t (id INT PRIMARY KEY)", "ALTER TABLE t ADD .c INT, ADD t.d INT", "CREATE TABLE u (y SQL_TSI_YEAR)"},
	},
	{
		name: "MariaDBsOwn", only: "mariadb", start: []string{"CREATE TABLE t (id INT PRIMARY KEY)", "CREATE SEQUENCE sq"},
		later: []string{
			"ALTER TABLE t ADD n INT, ADD o INT, MODIFY n BIGINT", "ALTER SEQUENCE sq RESTART; DO NEXTVAL(sq)", "CREATE SEQUENCE gone; DO NEXTVAL(gone)", "DROP SEQUENCE gone",
			"SET sql_mode = ORACLE; CREATE TABLE o (n NUMBER, m NUMBER(5,2), r RAW(10), v VARCHAR2(3), c CLOB, b BLOB, d DATE, e mariadb_schema.DATE) CHARSET latin1",
		},
	},
	{
		name: "ADroppedKeyHadAHiddenHash", only: "mariadb",
		start: []string{"CREATE TABLE t (id INT PRIMARY KEY, a TEXT, UNIQUE (a))"}, later: []string{"ALTER TABLE t DROP INDEX a"},
	},
	{name: "PtOnlineSchemaChangeCopiesTheDefinition", start: []string{statuses}, later: swapped("_t_new", "status")},
	{name: "AnotherTableMayHaveOtherNames", start: []string{statuses}, later: swapped("t_new", "state"), lost: "names"},
}

// swapped replaces the table of statuses with a changed copy.
func swapped(shadow, column string) []string {
	return []string{
		"CREATE TABLE " + shadow + " (id INT NOT NULL, " + column + " ENUM('new','paid') DEFAULT NULL, flag ENUM('0','1'), PRIMARY KEY (id));" +
			"ALTER TABLE " + shadow + " ADD n INT, MODIFY flag ENUM('1','0')",
		"RENAME TABLE t TO _t_old, " + shadow + " TO t", "DROP TABLE _t_old",
	}
}

func testCases(t *testing.T, server *mysqltest.Server) {
	kinds := map[mysqltest.Version][]string{mysqltest.MySQL57: {"", "5.7", "old"}, mysqltest.MariaDB: {"", "mariadb", "old", "new"}}[server.Version]
	if kinds == nil {
		kinds = []string{"", "mysql8", "new"}
	}
	for n, c := range definitionCases {
		if !slices.Contains(kinds, c.only) {
			continue
		}
		t.Run(c.name, func(t *testing.T) {
			r := record(t, server, fmt.Sprint("case", n))
			r.run(c.start)
			r.rotate()
			r.run(append([]string{"DO 0"}, c.later...))
			got := r.read(t, decoder.Options{Sources: r.files})
			if got.lost() != map[bool]string{true: "names"}[c.unfollowed] || c.vague != (got.knownDetails < got.details) {
				t.Errorf("forwards, only these are known: %+v: %v", got.tally, got.warnings)
			}
			got = r.read(t, decoder.Options{Sources: r.files[1:], Schema: r.dump(c.dumpOptions...)})
			if warnings := fmt.Sprint(got.warnings); got.lost() != c.lost || !strings.Contains(warnings, c.warning) {
				t.Errorf("backwards, %q are unknown, want %q: %s", got.lost(), c.lost, warnings)
			}
		})
	}
}

// run follows each statement with rows in every table.
func (r *recording) run(statements []string) {
	r.t.Helper()
	for _, statement := range statements {
		statement, fails := strings.CutPrefix(statement, "!")
		if err := r.define(statement); (err != nil) != fails {
			r.t.Fatalf("%s: got error %v", statement, err)
		}
		r.resetSession()
		r.fill()
	}
}

func (r *recording) fill() {
	for _, table := range slices.Sorted(maps.Keys(r.now())) {
		if r.now()[table].columns[0].name != "next_not_cached_value" { // A sequence logs its own.
			r.Exec(r.t, "INSERT IGNORE INTO `"+table+"` VALUES ()", "DELETE FROM `"+table+"`")
		}
	}
}

func (n tally) lost() string {
	switch {
	case n.events == 0 || n.namedColumns < n.events:
		return "names"
	case n.knownKeys < n.events:
		return "keys"
	case n.knownLabels < n.labelled:
		return "labels"
	}
	return ""
}
