package session

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine/internal/frontend"
)

func quoted(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

func TestForbiddenStatementsAreRefusedByEveryRoute(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "secret"), []byte("1"), 0o600); err != nil {
		t.Fatal(err)
	}
	in, out := quoted(filepath.Join(dir, "secret")), quoted(filepath.Join(dir, "out"))
	f := newFixture(t)
	s := f.session(t)
	run(t, s, "CREATE TEMPORARY TABLE mine AS SELECT 1 n")
	for _, text := range []string{
		"SELECT LOAD_FILE(" + in + ")",
		"SELECT `Load_File`(" + in + ")",
		"SELECT 1 UNION SELECT 2 ORDER BY LOAD_FILE(" + in + ")",
		"SET @a = LOAD_FILE(" + in + ")",
		"DO LOAD_FILE(" + in + ")",
		"SHOW TABLES WHERE LOAD_FILE(" + in + ")",
		"CREATE VIEW v AS SELECT LOAD_FILE(" + in + ")",
		"CREATE TEMPORARY TABLE t AS SELECT LOAD_FILE(" + in + ")",
		"EXPLAIN ANALYZE SELECT LOAD_FILE(" + in + ")",
		"SELECT 1 INTO OUTFILE " + out,
		"SELECT n FROM three INTO DUMPFILE " + out,
		"(SELECT 1) UNION (SELECT 2) INTO OUTFILE " + out,
		"WITH c AS (SELECT 1) SELECT * FROM c INTO OUTFILE " + out,
		"SELECT 1 /*!50000 INTO OUTFILE " + out + " */",
		"LOAD DATA INFILE " + in + " INTO TABLE mine",
		"LOAD DATA LOCAL INFILE " + in + " INTO TABLE mine",
		"INSERT INTO three VALUES (4)", "REPLACE INTO mine VALUES (4)", "UPDATE three SET n = 0", "DELETE FROM three",
		"EXPLAIN DELETE FROM three", "TRUNCATE three", "DROP TABLE three", "DROP VIEW three", "RENAME TABLE three TO four",
		"ALTER TABLE three ADD m INT", "CREATE INDEX i ON three (n)", "ANALYZE TABLE three",
		"CREATE TABLE t (n INT)", "CREATE TABLE t AS SELECT 1", "CREATE TEMPORARY TABLE t (n INT)",
		"CREATE TEMPORARY TABLE information_schema.t AS SELECT 1",
		"CREATE DATABASE d", "DROP DATABASE `binlog`", "CREATE USER u", "GRANT ALL ON *.* TO u", "FLUSH PRIVILEGES",
		"CREATE PROCEDURE p() SELECT 1", "CALL p()", "CREATE TRIGGER g BEFORE INSERT ON three FOR EACH ROW SET @a = 1",
		"CREATE EVENT e ON SCHEDULE EVERY 1 SECOND DO SELECT 1", "START REPLICA", "BINLOG 'AAAA'",
		"SET GLOBAL sql_select_limit = 1", "SET @@global.sql_select_limit = 1", "SET @@GLOBAL.`sql_select_limit` = 1",
		"SET PERSIST sql_select_limit = 1", "SET @@persist_only.sql_select_limit = 1", "SET @a = 1, GLOBAL sql_select_limit = 1",
		"SET GLOBAL TRANSACTION READ ONLY", "SET @@validate_password.length = 1",
	} {
		routes := map[string]func() error{
			"query": func() error { return s.Exec(t.Context(), text) },
			"script": func() error {
				_, rest, err := s.QueryFirst(t.Context(), "SET @b = 1; "+text)
				if err == nil {
					_, _, err = s.QueryFirst(t.Context(), rest)
				}
				return err
			},
			"prepared": func() error {
				run(t, s, "SET @text = "+quoted(text))
				if err := s.Exec(t.Context(), "PREPARE p FROM @text"); err != nil {
					return err
				}
				return s.Exec(t.Context(), "EXECUTE p")
			},
		}
		for name, route := range routes {
			if err := route(); codeOf(err) != mysql.ER_OPTION_PREVENTS_STATEMENT {
				t.Errorf("%s, as a %s: got %v, want a refusal", text, name, err)
			}
		}
	}
	if files, _ := os.ReadDir(dir); len(files) != 1 {
		t.Errorf("the folder now holds %v", files)
	}
	expect(t, f.session(t), "SELECT n FROM three", "1; 2; 3")
}

func TestPreparedStatementCannotRunItself(t *testing.T) {
	expectError(t, newFixture(t).session(t), "PREPARE p FROM 'EXECUTE p'", mysql.ER_UNSUPPORTED_PS)
}

func TestOversizedStatementsAreRefused(t *testing.T) {
	s := newFixture(t).session(t)
	expectError(t, s, "SELECT '"+strings.Repeat("x", frontend.MaxStatement)+"'", mysql.ER_NET_PACKET_TOO_LARGE)
	for _, link := range []string{"+1", " OR 1", " UNION SELECT 1"} {
		for _, links := range []int{frontend.MaxDepth, frontend.MaxChain} {
			expectError(t, s, "SELECT 1"+strings.Repeat(link, links), mysql.ER_STACK_OVERRUN_NEED_MORE)
		}
	}
	expect(t, s, "SELECT n FROM three WHERE n IN (2"+strings.Repeat(", (0)", frontend.MaxChain)+")", "2")
	expect(t, s, "SELECT n FROM three WHERE n = 0"+strings.Repeat(" OR n = 2", 500), "2")
}

func FuzzAnyTextGivesRowsOrAnError(f *testing.F) {
	for _, seed := range []string{
		"SELECT n FROM three WHERE n > ?", "/* c */ DO 1; SHOW WARNINGS LIMIT 1, 2", "/*!40101 SET NAMES utf8 COLLATE utf8_bin */",
		"CREATE VIEW v AS SELECT 1; DESCRIBE v;; -- end", "PREPARE p FROM 'SELECT ?'; EXECUTE p USING @a", "",
	} {
		f.Add(seed)
	}
	host := newFixture(f).host
	f.Fuzz(func(t *testing.T, script string) {
		s := host.Session(Client{})
		defer s.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for script != "" {
			rows, rest, err := s.QueryFirst(ctx, script)
			if err != nil {
				if codeOf(err) == 0 {
					t.Fatalf("an error with no number: %v", err)
				}
				return
			}
			rows.Close()
			if rest == script {
				t.Fatalf("no progress in %q", script)
			}
			script = rest
		}
	})
}
