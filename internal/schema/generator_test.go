package schema_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/binlogsql/binlogsql/internal/charset"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// generator makes statements from what the server says exists. The server refuses some.
// Every table has the column k, by which it may be partitioned.
type generator struct {
	*recording
	*rand.Rand
	serial int
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) fresh(prefix string) string {
	g.serial++
	return fmt.Sprint(prefix, g.serial)
}

// freshName is beyond ASCII at times. In UTF-8, Ú is two letters of latin1.
func (g *generator) freshName(prefix string) string {
	return g.fresh(prefix + pick(g, "", "", "", "Ú"))
}

func (g *generator) step() {
	tables := slices.Sorted(maps.Keys(g.now()))
	var statements []string
	if len(tables) < 3 {
		statements = []string{g.create()}
	} else if len(tables) > 4 { // A swap that was refused half way leaves one more.
		statements = []string{"DROP TABLE " + tables[0]}
	} else {
		table := pick(g, tables...)
		switch n := g.IntN(20); {
		case n < 7:
			statements = []string{"ALTER TABLE " + table + " " + g.columnChange(table) + pick(g, "", "", "", "", ", ALGORITHM = INPLACE", ", LOCK NONE", ", ALGORITHM INSTANT")}
		case n < 12:
			statements = []string{"ALTER TABLE " + table + " " + g.keyChange(table)}
		case n < 16:
			statements = []string{"ALTER TABLE " + table + " " + g.partitionChange(table)}
		default:
			statements = g.tableChange(table, pick(g, tables...))
		}
	}
	for _, statement := range statements {
		settings := "DO 0"
		if !strings.HasPrefix(statement, verbatim) {
			settings, statement = g.session(statement)
		}
		file, position := g.place()
		g.t.Logf("%s:%d: %s; %q", file, position, settings, statement)
		err := g.define(settings, statement)
		g.resetSession()
		if err != nil {
			g.t.Log("refused:", errors.Unwrap(err))
			break
		}
	}
	for _, table := range slices.Sorted(maps.Keys(g.now())) {
		// 5.7 can fail an INSERT IGNORE of rows that fit no partition. Rows that stayed would make servers refuse most keys.
		if _, err := g.DB.Exec(fmt.Sprintf("INSERT IGNORE INTO %s (k) VALUES (%d), (%d), (%d); DELETE FROM %[1]s", table, g.IntN(12), g.IntN(400), g.IntN(1000))); err != nil {
			g.t.Log("refused:", err)
		}
	}
}

// verbatim starts a statement that is sent as it is, under the default settings.
const verbatim = "/* verbatim */ "

// session chooses the settings for one statement, and how its client spells it.
func (g *generator) session(statement string) (settings, spelt string) {
	modes := []string{"", "", "", "ANSI", "NO_BACKSLASH_ESCAPES", "STRICT_ALL_TABLES"}
	settings = fmt.Sprintf("explicit_defaults_for_timestamp = %d, sql_quote_show_create = %d", g.IntN(2), g.IntN(2))
	switch g.Version {
	case mysqltest.MariaDB:
		modes = append(modes, "ORACLE", "MAXDB")
	case mysqltest.MySQL57:
		modes = append(modes, "MAXDB")
	default:
		settings += fmt.Sprintf(", sql_generate_invisible_primary_key = %d, default_collation_for_utf8mb4 = %s",
			g.IntN(2), pick(g, "utf8mb4_0900_ai_ci", "utf8mb4_general_ci"))
	}
	client := pick(g, "utf8mb4", "utf8mb4", "utf8mb4", "utf8", "latin1", "latin1", "cp1250", "gbk", "binary")
	settings = fmt.Sprintf("SET NAMES %s; SET %s, sql_mode = '%s'%s", client, settings, pick(g, modes...),
		pick(g, "", "", "", "", "", ", character_set_connection = latin1"))
	// A terminal may send UTF-8 whatever the client says. An existing table would then not be found.
	text, whole := charset.Named(client).Encode(nil, statement)
	if !whole || g.IntN(3) == 0 && (!strings.Contains(statement, "tÚ") || strings.HasPrefix(statement, "CREATE")) {
		return settings, statement
	}
	if client == "latin1" {
		return settings, strings.Replace(string(text), " ", pick(g, " ", "\xa0"), 3)
	}
	return settings, string(text)
}

func (g *generator) create() string {
	a, b := g.freshName("c"), g.freshName("c")
	partitioning := pick(g, "", g.partitioning())
	return fmt.Sprintf("CREATE TABLE %s (%s, k INT NOT NULL, %s, %s%s) %s %s", g.freshName("t"), g.column(a), g.column(b), g.column(g.freshName("c")),
		pick(g, "", "", ", PRIMARY KEY (k)", ", UNIQUE (k)", ", UNIQUE "+g.keyParts(a, b)+", UNIQUE "+g.keyParts(b, a), ", PRIMARY KEY "+g.keyParts(a, b)),
		pick(g, "", "", "CHARSET latin1", "COLLATE utf8mb4_bin", "CHARSET utf8", "CHARSET utf8mb4"), partitioning)
}

func (g *generator) column(name string) string {
	key := pick(g, "", "", "", "", "", "", "", "", "", " UNIQUE")
	switch g.IntN(8) {
	case 0, 1:
		return name + " " + pick(g, "ENUM", "ENUM", "SET") + "(" + g.labels() + ")" +
			pick(g, "", "", "", "", " CHARSET latin1", " CHARSET utf8mb4", " CHARSET gbk", " CHARSET binary") + pick(g, "", " NOT NULL")
	case 2:
		return name + " " + pick(g, "TIMESTAMP", "TIMESTAMP NOT NULL", "TIMESTAMP(2) NULL", "TIMESTAMP DEFAULT '2020-01-01 00:00:00'", "DATE",
			"TIMESTAMP NULL ON UPDATE CURRENT_TIMESTAMP", "DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3)")
	case 3, 4:
		return name + " " + pick(g, "VARCHAR(20)", "VARCHAR(20)", "VARCHAR(4)", "VARCHAR(20) CHARACTER SET cp1251", "CHAR(3) BINARY", "VARBINARY(9)",
			"VARCHAR(9) CHARSET utf8mb4", "TEXT", "BLOB") + pick(g, "", " NOT NULL", " NOT NULL") + key
	}
	return name + " " + pick(g, "INT", "INT NOT NULL", "INT UNSIGNED", "BIGINT NOT NULL", "BIGINT UNSIGNED NOT NULL", "TINYINT UNSIGNED DEFAULT 200",
		"DECIMAL(9,2)", "BIGINT AS (k + 1) STORED", "INT AS (k + 2) VIRTUAL", "INT AS (k + 3) VIRTUAL NOT NULL", "REAL", "JSON") + key
}

func (g *generator) labels() string {
	all := []string{"'a'", "'b'", "'0'", "'it''s'", `'x\\y'`, "'z '", "''", "'é'", "'é'", "'女'", "'😀'", "0x63", "x'C3BC'"}
	g.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return strings.Join(slices.Compact(all[:1+g.IntN(3)]), ", ")
}

// columns returns a table's columns, but for k, in random order. There are at least two, if only by repetition.
func (g *generator) columns(table string) []columnTruth {
	columns := slices.DeleteFunc(slices.Clone(g.now()[table].columns), func(c columnTruth) bool { return c.name == "k" })
	g.Shuffle(len(columns), func(i, j int) { columns[i], columns[j] = columns[j], columns[i] })
	return append(columns, g.now()[table].columns...)
}

func (g *generator) columnChange(table string) string {
	columns := g.columns(table)
	place := pick(g, "", "", "", " FIRST", " AFTER "+pick(g, columns...).name)
	fresh := g.freshName("c")
	if len(g.now()[table].columns) < 3 {
		return "ADD " + g.column(fresh) + place
	}
	a, b := columns[0].name, columns[1].name
	if list, ok := strings.CutSuffix(columns[0].typ, "')"); ok && g.IntN(3) > 0 {
		longer := pick(g, list+"','"+g.fresh("n")+"')", strings.Replace(list, "(", "('"+g.fresh("n")+"',", 1)+"')")
		return fmt.Sprintf("MODIFY %s %s COLLATE `%s`%s", a, longer, columns[0].collation, pick(g, "", ", ALGORITHM = INPLACE"))
	}
	return pick(g,
		"ADD COLUMN "+g.column(fresh)+place,
		"ADD ("+g.column(fresh)+", "+g.column(g.freshName("c"))+")",
		"DROP COLUMN "+a,
		"DROP COLUMN "+a,
		"DROP "+a+", ADD "+g.column(a)+place,
		"MODIFY "+g.column(a)+place,
		"MODIFY "+g.column(a),
		"CHANGE "+a+" "+g.column(fresh)+place,
		"CHANGE "+a+" "+g.column(fresh)+", ADD "+g.column(a)+place,
		"CHANGE "+a+" "+g.column(b)+", CHANGE "+b+" "+g.column(a)+place,
		pick(g, "RENAME COLUMN "+a+" TO "+fresh, "RENAME COLUMN "+a+" TO "+b+", RENAME COLUMN "+b+" TO "+a),
		"ADD "+g.column(fresh)+" AFTER "+a+", MODIFY "+g.column(a)+" FIRST",
		pick(g, "ADD "+g.column(fresh)+place+", MODIFY "+g.column(fresh), "ADD IF NOT EXISTS "+g.column(pick(g, a, fresh))),
		"ALTER "+a+pick(g, " DROP DEFAULT", " SET DEFAULT '2021-01-01'", " SET VISIBLE", " SET INVISIBLE"),
		pick(g, "CONVERT TO CHARACTER SET utf8mb4", "CONVERT TO CHARACTER SET latin1", "DEFAULT CHARSET = cp1251, ADD "+fresh+" VARCHAR(5)"),
	)
}

func (g *generator) keyParts(a, b string) string {
	return "(" + pick(g, "k", a, a, a+"(3)", a+"(7), k", a+", k", a+", k", "k, "+b, a+", "+b) + ")"
}

func (g *generator) keyChange(table string) string {
	columns := g.columns(table)
	a := columns[0].name
	parts, index := g.keyParts(a, columns[1].name), pick(g, append([]string{"none"}, g.now()[table].indexes...)...)
	return pick(g,
		"DROP PRIMARY KEY", "ADD PRIMARY KEY "+parts, "ADD PRIMARY KEY "+parts, "DROP PRIMARY KEY, ADD PRIMARY KEY "+parts,
		"ADD UNIQUE "+parts, "ADD UNIQUE "+parts, "ADD CONSTRAINT "+g.fresh("u")+" UNIQUE "+parts, "ADD INDEX "+parts,
		pick(g, "ADD UNIQUE IF NOT EXISTS "+parts, "ADD UNIQUE ("+a+") USING HASH"),
		"DROP INDEX `"+index+"`", "DROP INDEX `"+index+"`, ADD UNIQUE "+parts, "RENAME INDEX `"+index+"` TO "+g.fresh("u"),
		pick(g, "MODIFY "+g.column(a)+" PRIMARY KEY", "DROP PRIMARY KEY, DROP my_row_id, ADD PRIMARY KEY "+parts),
	)
}

func (g *generator) tableChange(a, b string) []string {
	other := g.freshName("t")
	swap := func(shadow, create string) []string {
		return []string{
			create, "ALTER TABLE " + shadow + " " + pick(g, g.columnChange(a), "ADD "+g.column(g.freshName("c"))),
			fmt.Sprintf("RENAME TABLE %s TO _%[1]s_old, %s TO %[1]s", a, shadow), "DROP TABLE _" + a + "_old",
		}
	}
	// pt-online-schema-change spells its copy out, and so does a person who has other names in mind.
	printed := g.observer.Rows(g.t, "SHOW CREATE TABLE "+g.database+"."+a)[0][1]
	spelt := func(shadow string) string { return strings.Replace(printed, "`"+a+"`", "`"+shadow+"`", 1) }
	like, more := "CREATE TABLE "+other+" LIKE "+a, ", ADD "+g.column(g.freshName("c"))
	if g.Version == mysqltest.MariaDB && g.now()[a].partitions != nil { // With a hashed key, its copy could not be opened.
		like = verbatim + spelt(other)
	}
	if g.Version == mysqltest.MariaDB && !charset.IsASCII([]byte(a)) { // It would leave the old table behind.
		more = ""
	}
	return pick(g,
		[]string{"RENAME TABLE " + a + " TO " + other},
		[]string{"ALTER TABLE " + a + " RENAME " + other + more},
		[]string{fmt.Sprintf("RENAME TABLE %s TO %s, %s TO %[1]s, %[2]s TO %[3]s", a, other, b)},
		[]string{"DROP TABLE " + a},
		[]string{"DROP TABLE " + a},
		[]string{verbatim + "CREATE TABLE IF NOT EXISTS " + a + " (k INT NOT NULL, other INT, more INT, most INT)"},
		[]string{"CREATE TABLE " + other + pick(g, "", " CHARSET latin1") + " AS SELECT * FROM " + a, "DROP TABLE " + a},
		swap(other, like),
		swap("_"+a+"_new", verbatim+"DROP TABLE IF EXISTS `_"+a+"_new`; "+spelt("_"+a+"_new")),
		swap(other, verbatim+strings.ReplaceAll(spelt(other), "`c", "`d")),
	)
}

// changeUnseen gives every table a change that the logs under test lack, and that a table map can show.
func (g *generator) changeUnseen() {
	for _, table := range slices.Sorted(maps.Keys(g.now())) {
		change := "ADD late INT FIRST"
		if columns := g.now()[table].columns; columns[0].name != "k" && g.IntN(2) == 0 {
			change = "DROP " + columns[0].name
		}
		if err := g.define("ALTER TABLE " + table + " " + change); err != nil {
			g.t.Log("refused:", err)
		}
	}
}
