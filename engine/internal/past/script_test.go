package past_test

import (
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// These test the scripts that are made from past rows: those of restore, and of undo with a base.

func restore(t *testing.T, e *engine.Engine, options engine.RestoreOptions) string {
	t.Helper()
	var script strings.Builder
	if _, err := e.Restore(t.Context(), &script, options); err != nil {
		t.Fatal(err)
	}
	return script.String()
}

// load gives all that the client prints. With --force, it carries on after an error.
func (s server) load(script string, options ...string) string {
	client := s.Client("mysql", options...)
	client.Stdin = strings.NewReader(script)
	out, _ := client.CombinedOutput() // An error is in the output too.
	return string(out)
}

func (s server) expectLoad(script, want string, options ...string) {
	s.t.Helper()
	if got := s.load(script, options...); !strings.Contains(got, want) {
		s.t.Errorf("the script prints\n%.1000s\nwant %s", got, want)
	}
}

func (s server) expect(query, want string) {
	s.t.Helper()
	if got := s.held(query); got != want {
		s.t.Errorf("%s\nhas only\n%.1500s\nand lacks\n%.1500s", query, only(got, want), only(want, got))
	}
}

func TestRestoreMakesTheTableAsItWas(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		tables := everyType(t, s)
		s.run("ALTER TABLE plain ADD KEY by_base (base DESC), ADD note VARCHAR(9) DEFAULT 'it''s \\\\' COMMENT 'a note'")
		bound, rows := s.place(), map[string]string{}
		definition := func(table string) string {
			return s.held("SELECT column_name, column_type, is_nullable, column_default, collation_name, column_key, extra FROM information_schema.columns " +
				"WHERE table_schema = 'd' AND table_name = '" + table + "'")
		}
		plain := definition("plain")
		for _, table := range tables {
			rows[table.Quoted()] = s.held("SELECT * FROM " + table.Quoted())
		}
		some := s.held("SELECT * FROM plain PARTITION (p1) WHERE id > 5")
		for _, table := range tables {
			s.run(table.Change(), "DROP TABLE "+table.Quoted())
		}

		e := s.files("")
		for name, want := range rows {
			s.expectLoad(restore(t, e, engine.RestoreOptions{Table: name, AsOf: bound}), "rows restored")
			s.expect("SELECT * FROM "+name, want)
		}
		if got := definition("plain"); got != plain {
			t.Errorf("the columns have only\n%s\nand lack\n%s", only(got, plain), only(plain, got))
		}
		s.expectLoad(restore(t, e, engine.RestoreOptions{Table: "d.plain", AsOf: bound, Partitions: []string{"p1"}, Where: "id > 5", Into: "other.some"}), "rows restored")
		s.expect("SELECT * FROM other.some PARTITION (p1)", some)

		script := restore(t, e, engine.RestoreOptions{Table: "d.plain", AsOf: bound})
		s.run("DELETE FROM plain")
		s.expectLoad(script, "ERROR 1050")
		s.expectLoad(script, "NOT restored", "--force")
		s.expect("SELECT COUNT(*) FROM plain", "0")
		s.run("DROP TABLE plain")
		s.load(script[:strings.Index(script, "SET @restore_whole")])
		s.expect("SELECT COUNT(*) FROM plain", "0")
	})
}

func TestUndoWithABaseBringsBackWhatCascadesRemoved(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		s.run("CREATE TABLE grand (id INT NOT NULL PRIMARY KEY)",
			"CREATE TABLE parent (id INT NOT NULL PRIMARY KEY, g INT, FOREIGN KEY (g) REFERENCES grand (id) ON DELETE CASCADE)",
			"CREATE TABLE child (p INT, note VARCHAR(9), FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE)",
			"CREATE TABLE pet (id INT NOT NULL PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE SET NULL)",
			"CREATE TABLE tree (id INT NOT NULL PRIMARY KEY, up INT, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE)",
			"INSERT INTO grand VALUES (1), (2), (3)", "INSERT INTO parent VALUES (10, 1), (11, 1), (20, 2), (30, 3)",
			"INSERT INTO child VALUES (10, 'it''s'), (10, 'it''s'), (11, NULL), (20, 'b'), (30, 'c')", "INSERT INTO pet VALUES (1, 10), (2, 20), (3, NULL)",
			"INSERT INTO tree VALUES (5, NULL), (4, 5), (3, 4), (9, 4)", "FLUSH BINARY LOGS")
		start, dump := s.place(), s.dump()
		s.run("UPDATE child SET note = 'later' WHERE p = 11", "INSERT INTO child VALUES (20, 'new')", "DELETE FROM grand WHERE id = 3")
		want := map[string]string{}
		for _, table := range []string{"grand", "parent", "child", "pet", "tree"} {
			want[table] = s.held("SELECT * FROM " + table)
		}
		mistake := s.place()
		s.run("BEGIN", "DELETE FROM grand", "DELETE FROM tree WHERE id = 5", "COMMIT")

		var script strings.Builder
		_, err := s.files(dump, s.logsFrom(start)...).Undo(t.Context(), &script, engine.UndoOptions{
			Where: "transaction_id = '" + mistake + "'", Warn: func(warnings ...string) {
				if strings.Contains(strings.Join(warnings, ""), "does not revert") {
					t.Errorf("warnings: %q", warnings)
				}
			},
		})
		if err != nil {
			t.Fatal(err)
		}
		s.expectLoad(script.String(), "changes undone")
		for table, rows := range want {
			s.expect("SELECT * FROM "+table, rows)
		}
	})
}

func TestNetChangesFollowCascades(t *testing.T) {
	t.Parallel()
	s := start(t, mysqltest.MySQL84)
	s.run("CREATE TABLE parent (id INT NOT NULL PRIMARY KEY)",
		"CREATE TABLE child (id INT NOT NULL PRIMARY KEY, p INT, q INT, n INT, FOREIGN KEY (p) REFERENCES parent (id) ON DELETE CASCADE ON UPDATE CASCADE, "+
			"FOREIGN KEY (q) REFERENCES parent (id) ON DELETE SET NULL)",
		"CREATE TABLE part (p INT NOT NULL PRIMARY KEY, FOREIGN KEY (p) REFERENCES parent (id) ON UPDATE CASCADE)",
		"INSERT INTO parent VALUES (1), (2), (3), (4)", "INSERT INTO child VALUES (1, 1, NULL, 0), (2, 2, NULL, 0), (3, 4, 3, 0)")
	from := s.place()
	s.run("UPDATE child SET n = 1", "INSERT INTO child VALUES (4, 1, NULL, 0), (5, 2, 3, 0)", "INSERT INTO part VALUES (2)",
		"DELETE FROM parent WHERE id IN (1, 3)", "UPDATE parent SET id = 7 WHERE id = 2")

	e, net := s.files(""), " FROM net_changes('d.child', '"+from+"') "
	enginetest.Expect(t, e, "SELECT new_id, new_p, new_q, new_n"+net+"WHERE type <> 'DELETE' ORDER BY 1", s.held("SELECT * FROM child"))
	enginetest.Expect(t, e, "SELECT old_id, old_n"+net+"WHERE type = 'DELETE'", "1 | 0")
	_, err := enginetest.Try(t.Context(), e, "SELECT * FROM net_changes('d.part')")
	expectError(t, err, "changed the key", "AS OF")
}

func TestRestoreKeepsTheDefinition(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		s.run(keyed, `CREATE TABLE film (
			id SMALLINT UNSIGNED NOT NULL AUTO_INCREMENT, title VARCHAR(128) COLLATE utf8mb4_bin NOT NULL COMMENT 'it''s', plot TEXT CHARACTER SET latin1,
			rate DECIMAL(4,2) NOT NULL DEFAULT 4.99, flag BIT(1) DEFAULT b'1', token CHAR(36) DEFAULT (UUID()), features SET('a', 'b') DEFAULT 'a,b', t INT,
			changed TIMESTAMP(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3), doubled INT AS (rate * 2) STORED, hidden INT INVISIBLE,
			PRIMARY KEY (id), UNIQUE KEY by_title (title(20), rate), KEY by_t (t), FULLTEXT KEY words (plot),
			CONSTRAINT film_t FOREIGN KEY (t) REFERENCES t (id) ON DELETE SET NULL)`,
			"ALTER TABLE film ALTER rate SET DEFAULT 1, RENAME COLUMN plot TO story", "INSERT INTO film (title, hidden) VALUES ('a', 7)", "FLUSH BINARY LOGS")
		start, dump := s.place(), s.dump()
		const whole = "SELECT *, hidden FROM film"
		definition, rows := s.held("SHOW CREATE TABLE film"), s.held(whole)
		var scripts []string
		for _, e := range []*engine.Engine{s.files(""), s.files(dump, s.logsFrom(start)...), s.live()} {
			scripts = append(scripts, restore(t, e, engine.RestoreOptions{Table: "d.film", AsOf: start}))
		}
		for _, script := range scripts {
			s.run("DROP TABLE film")
			s.expectLoad(script, "rows restored: 1")
			s.expect(whole, rows)
			// A server repeats a collation that was written out.
			plain := strings.NewReplacer(" CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci", "", " CHARACTER SET utf8mb4 COLLATE", " COLLATE")
			if got, want := plain.Replace(s.held("SHOW CREATE TABLE film")), plain.Replace(definition); got != want {
				t.Errorf("the definition has only\n%s\nand lacks\n%s", only(got, want), only(want, got))
			}
		}
	})
}
