package mysqltest

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// Traffic makes random writes, transactions and DDL in the database d. The server refuses some, as for a duplicate key.
type Traffic struct {
	*Server
	t      testing.TB
	Random *rand.Rand
	// other is a second connection, which prepared has left with an XA transaction.
	other    *sql.DB
	prepared bool
	serial   int
	// LastDay is the bound of the last partition of ranged but one.
	LastDay int
}

var trafficTables = []string{
	"plain (id INT NOT NULL PRIMARY KEY, n SMALLINT NOT NULL, s VARCHAR(10) CHARACTER SET latin1, d DECIMAL(6,1), e ENUM('a', 'b'), t DATE)",
	"bag (n INT, s VARCHAR(10))",
	"named (id VARCHAR(10) NOT NULL PRIMARY KEY, n INT)",
	"ranged (id INT NOT NULL, day DATE NOT NULL, n INT, PRIMARY KEY (id, day)) PARTITION BY RANGE (TO_DAYS(day)) " +
		"(PARTITION p3 VALUES LESS THAN (TO_DAYS('2026-01-03')), PARTITION p6 VALUES LESS THAN (TO_DAYS('2026-01-06')), PARTITION future VALUES LESS THAN MAXVALUE)",
	"hashed (id INT NOT NULL PRIMARY KEY, n INT) PARTITION BY HASH (id) PARTITIONS 3",
	"listed (id INT NOT NULL, k INT NOT NULL, n INT) PARTITION BY LIST (k) SUBPARTITION BY LINEAR HASH (id) SUBPARTITIONS 3 " +
		"(PARTITION low VALUES IN (0, 1), PARTITION middle VALUES IN (2), PARTITION high VALUES IN (3, 4))",
	"grand (id INT NOT NULL PRIMARY KEY, code VARCHAR(10) UNIQUE, n INT)",
	"parent (id INT NOT NULL, g INT NOT NULL, n INT, PRIMARY KEY (g, id), FOREIGN KEY (g) REFERENCES grand (id) ON DELETE CASCADE ON UPDATE CASCADE)",
	"child (id INT NOT NULL PRIMARY KEY, g INT, p INT, code VARCHAR(10), n INT, FOREIGN KEY (g, p) REFERENCES parent (g, id) ON DELETE CASCADE ON UPDATE CASCADE, " +
		"FOREIGN KEY (code) REFERENCES grand (code) ON DELETE SET NULL ON UPDATE CASCADE)",
	"tags (c INT, n INT, FOREIGN KEY (c) REFERENCES child (id) ON DELETE SET NULL ON UPDATE SET NULL)",
	"tree (id INT NOT NULL PRIMARY KEY, up INT, n INT, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE)",
	"ledger (id INT NOT NULL PRIMARY KEY, n INT)",
}

// Tables names those that it writes.
func (*Traffic) Tables() (names []string) {
	for _, t := range trafficTables {
		name, _, _ := strings.Cut(t, " ")
		names = append(names, name)
	}
	return names
}

// NewTraffic makes the tables. The server's own connection must be in the database d.
func NewTraffic(t testing.TB, s *Server, seed uint64) *Traffic {
	for _, table := range trafficTables {
		s.Exec(t, "CREATE TABLE "+table)
	}
	return &Traffic{Server: s, t: t, Random: rand.New(rand.NewPCG(seed, 0)), other: s.Connect(t, "d"), LastDay: 6}
}

func (tr *Traffic) run(statements ...string) {
	tr.t.Helper()
	tr.Exec(tr.t, statements...)
}

// OneOf picks at random.
func (tr *Traffic) OneOf(choices ...string) string { return choices[tr.Random.IntN(len(choices))] }

// try runs a statement in which each # stands for a small number, ~ for a text and ^ for a day.
func (tr *Traffic) try(statement string) {
	var text strings.Builder
	for _, c := range statement {
		switch c {
		case '#':
			fmt.Fprint(&text, tr.Random.IntN(12))
		case '~':
			text.WriteString(tr.OneOf("'a'", "'A'", "'b'", "'é'", "'it''s'", "'c'", "'d'", "''"))
		case '^':
			fmt.Fprintf(&text, "'2026-01-01' + INTERVAL %d DAY", tr.Random.IntN(tr.LastDay+4))
		default:
			text.WriteRune(c)
		}
	}
	_, _ = tr.DB.Exec(text.String()) // What the server refuses is not logged.
}

var trafficWrites = []string{
	"INSERT INTO plain (id, n, s, d, e, t) VALUES (# * 12 + #, #, ~, #.5, 'b', ^)", "REPLACE INTO plain (id, n) VALUES (#, #), (# + 12, #)",
	"UPDATE plain SET n = #, s = ~ WHERE id % 12 = #", "UPDATE plain SET id = id + 200 WHERE id = #", "DELETE FROM plain WHERE id % 12 = # LIMIT 1",
	"INSERT INTO bag (n, s) VALUES (# % 3, ~), (1, 'a'), (1, 'A'), (NULL, NULL)", "UPDATE bag SET n = # % 3 WHERE s = ~ LIMIT 2", "DELETE FROM bag WHERE n = # % 3 LIMIT 2",
	"INSERT INTO named (id, n) VALUES (~, #)", "UPDATE named SET id = ~ WHERE id = ~", "UPDATE named SET id = UPPER(id), n = # WHERE id = ~", "DELETE FROM named WHERE id = ~",
	"INSERT IGNORE INTO ranged VALUES (#, ^, #), (#, ^, #), (#, ^, #)", "UPDATE ranged SET day = ^ WHERE id = # LIMIT 1", "UPDATE ranged SET n = # WHERE id = #", "DELETE FROM ranged WHERE id = # LIMIT 1",
	"REPLACE INTO hashed VALUES (# - 3, #), (# * #, #)", "UPDATE hashed SET id = id + 1 WHERE id = #", "DELETE FROM hashed WHERE id = #",
	"INSERT INTO listed VALUES (#, # % 5, 1), (#, # % 5, 1)", "UPDATE listed SET k = # % 5 WHERE id = # LIMIT 1", "DELETE FROM listed WHERE id = # LIMIT 1",
	"INSERT IGNORE INTO grand (id, code) VALUES (#, ~), (#, NULL), (#, ~)", "DELETE FROM grand WHERE id = #", "UPDATE grand SET id = # WHERE id = #",
	"UPDATE grand SET code = ~ WHERE id = #", "UPDATE grand SET n = # WHERE id < #", "REPLACE INTO grand (id, code) VALUES (#, ~)",
	"INSERT IGNORE INTO parent (id, g) SELECT # % 3, id FROM grand", "DELETE FROM parent WHERE g = # LIMIT 1", "UPDATE parent SET id = # % 4 WHERE g = # LIMIT 1", "UPDATE parent SET g = # WHERE g = # LIMIT 1",
	"INSERT IGNORE INTO child (id, g, p, code) SELECT (# + p.g * 3 + p.id) % 30, p.g, p.id, (SELECT MAX(code) FROM grand WHERE id <= #) FROM parent p",
	"UPDATE child SET n = # WHERE id % 12 < #", "UPDATE child SET code = ~ WHERE id % 12 = #", "UPDATE child SET id = # WHERE id = #", "DELETE FROM child WHERE id = #",
	"INSERT INTO tags (c, n) SELECT id, 1 FROM child WHERE id % 12 = #", "UPDATE tags SET n = # % 2 LIMIT 2", "DELETE FROM tags WHERE c IS NULL LIMIT 3",
	"INSERT IGNORE INTO tree (id, up) VALUES (#, NULL), (#, #), (#, #), (#, #), (#, #)", "UPDATE tree SET up = # WHERE id = #", "DELETE FROM tree WHERE id = #",
}

func (tr *Traffic) write() { tr.try(tr.OneOf(trafficWrites...)) }

// Step runs a write, a transaction, half of an XA transaction, or DDL.
func (tr *Traffic) Step() {
	switch n := tr.Random.IntN(100); {
	case n < 9:
		tr.define()
	case n < 12:
		tr.run("BEGIN")
		tr.write()
		tr.run("SAVEPOINT s")
		tr.write()
		tr.run("ROLLBACK TO s")
		tr.write()
		tr.run(tr.OneOf("COMMIT", "COMMIT", "ROLLBACK"))
	case n < 15:
		tr.stepXA()
	case n < 16:
		tr.run("FLUSH BINARY LOGS")
	case n < 17:
		tr.run("SET foreign_key_checks = 0")
		tr.try("DELETE FROM grand WHERE id = #")
		tr.run("SET foreign_key_checks = 1")
	default:
		tr.write()
	}
}

func (tr *Traffic) stepXA() {
	statement := tr.OneOf("XA COMMIT 'x'", "XA COMMIT 'x'", "XA ROLLBACK 'x'")
	if tr.prepared = !tr.prepared; tr.prepared {
		statement = fmt.Sprintf("XA START 'x'; INSERT INTO ledger VALUES (%d, 0) ON DUPLICATE KEY UPDATE n = n + 1; XA END 'x'; XA PREPARE 'x'", tr.Random.IntN(4))
	}
	if _, err := tr.other.Exec(statement); err != nil {
		tr.t.Fatal(err)
	}
}

// column is one of those that DDL has added to a table, or a name that it does not have.
func (tr *Traffic) column(table string) string {
	names := []string{"none"}
	for _, c := range tr.Rows(tr.t, "SHOW COLUMNS FROM "+table+" LIKE 'x%'") {
		names = append(names, c[0])
	}
	return tr.OneOf(names[min(1, len(names)-1):]...)
}

// Partitions names a table's partitions and subpartitions.
func (tr *Traffic) Partitions(table string) (names []string) {
	for _, p := range tr.Rows(tr.t, "SELECT partition_name, subpartition_name FROM information_schema.partitions WHERE table_schema = 'd' AND table_name = '"+table+"' ORDER BY partition_ordinal_position") {
		names = append(names, p...)
	}
	return slices.Compact(slices.DeleteFunc(names, func(name string) bool { return name == "NULL" }))
}

func (tr *Traffic) define() {
	tr.serial++
	table, fresh := tr.OneOf("plain", "plain", "bag", "named", "child", "parent"), fmt.Sprint("x", tr.serial)
	alter := "ALTER TABLE " + table + " "
	switch tr.Random.IntN(16) {
	case 0, 1:
		tr.try(alter + "ADD " + fresh + " " + tr.OneOf("INT", "INT NOT NULL", "INT DEFAULT -7", "VARCHAR(5) NOT NULL DEFAULT 'é''s'", "CHAR(3) NOT NULL", "DECIMAL(5,2) DEFAULT 1.5",
			"ENUM('x', 'y') NOT NULL", "DATETIME(3) DEFAULT '2026-01-02 03:04:05.6'", "BINARY(3) DEFAULT 'a'", "BOOL DEFAULT TRUE") + tr.OneOf("", "", " FIRST", " AFTER n"))
	case 2:
		tr.try(alter + "DROP " + tr.column(table))
	case 3:
		tr.try(alter + "RENAME COLUMN " + tr.column(table) + " TO " + fresh)
	case 4:
		tr.try("UPDATE " + table + " SET " + tr.column(table) + " = 1 LIMIT 3")
	case 5:
		tr.try("ALTER TABLE plain MODIFY " + tr.OneOf("n BIGINT NOT NULL", "n INT NOT NULL", "id BIGINT UNSIGNED NOT NULL", "t DATETIME(2)",
			fmt.Sprintf("s VARCHAR(%d) CHARACTER SET utf8mb4", 10+tr.serial), fmt.Sprintf("d DECIMAL(40,%d)", min(1+tr.serial/8, 30)), "e "+tr.OneOf("ENUM('c', 'b', 'a')", "ENUM('a', 'b', 'c')")))
	case 6:
		tr.try("ALTER TABLE plain " + tr.OneOf("DROP PRIMARY KEY, ADD PRIMARY KEY (id, n)", "DROP PRIMARY KEY, ADD PRIMARY KEY (id)", "DROP PRIMARY KEY", "ADD PRIMARY KEY (id)"))
	case 7:
		tr.try("TRUNCATE " + tr.OneOf("bag", "named", "hashed", "tags"))
	case 8:
		tr.changeOnline(tr.OneOf("plain", "named"), fresh)
	case 9:
		tr.run("RENAME TABLE " + table + " TO away")
		tr.try("UPDATE away SET n = # LIMIT 1")
		tr.try("DELETE FROM grand WHERE id = #")
		tr.run("ALTER TABLE away RENAME TO " + table)
	case 10, 11:
		tr.LastDay += 3
		tr.try(fmt.Sprintf("ALTER TABLE ranged REORGANIZE PARTITION future INTO (PARTITION p%d VALUES LESS THAN (TO_DAYS('2026-01-01') + %d), PARTITION future VALUES LESS THAN MAXVALUE)", tr.LastDay, tr.LastDay-1))
	case 12:
		if names := tr.Partitions("ranged"); len(names) > 2 {
			tr.try("ALTER TABLE ranged DROP PARTITION " + names[tr.Random.IntN(2)])
		}
	case 13:
		table = tr.OneOf("ranged", "hashed", "listed")
		tr.try("ALTER TABLE " + table + " TRUNCATE PARTITION " + tr.OneOf(tr.Partitions(table)...))
	case 14:
		tr.try("ALTER TABLE hashed " + tr.OneOf("ADD PARTITION PARTITIONS 2", "COALESCE PARTITION 1", "PARTITION BY LINEAR HASH (id) PARTITIONS 5"))
	default:
		tr.try("ALTER TABLE listed " + tr.OneOf("DROP PARTITION middle", "ADD PARTITION (PARTITION middle VALUES IN (2))"))
	}
}

// changeOnline does what the tools for online schema changes do.
func (tr *Traffic) changeOnline(table, column string) {
	tr.run("CREATE TABLE copy LIKE "+table, "ALTER TABLE copy ADD "+column+" INT", "INSERT INTO copy SELECT *, 5 FROM "+table, "RENAME TABLE "+table+" TO old, copy TO "+table, "DROP TABLE old")
}
