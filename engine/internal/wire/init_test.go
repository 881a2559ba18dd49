package wire_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const dashboard = "\uFEFF-- As Windows saves it.\r\n" + `
CREATE VIEW moves AS SELECT 0 AS n;
CREATE OR REPLACE ALGORITHM = MERGE DEFINER = 'root'@'%' SQL SECURITY INVOKER VIEW moves AS
  SELECT new_id AS id, 'a;b' AS note FROM hr.employees WHERE source_partition <> target_partition;
CREATE VIEW move_count (n) AS SELECT COUNT(*) FROM moves;
CREATE TEMPORARY TABLE stores AS SELECT DISTINCT new_store_id FROM hr.employees;
SET time_zone = '+02:00', @connection = CONNECTION_ID()`

const dashboardQuery = "SELECT CONCAT_WS(' ', n, (SELECT COUNT(*) FROM stores), @@time_zone, @connection = CONNECTION_ID()) FROM move_count"

func serveDashboard(t *testing.T) served {
	return serveOn(t, enginetest.Open(t, engine.Options{Sources: []string{employees}, Init: writeInit(t, dashboard)}), listen(t), engine.ServeOptions{})
}

func TestEverySessionStartsWithTheInitFile(t *testing.T) {
	s := serveDashboard(t)
	const want = "1 4 +02:00 1"
	enginetest.Expect(t, s.engine, dashboardQuery, want)
	for name, restart := range map[string]func(*client.Conn){
		"reset": func(conn *client.Conn) { resetConnection(t, conn) },
		"change of user": func(conn *client.Conn) {
			if err := conn.ChangeUser("binlog", password, "binlog"); err != nil {
				t.Fatal(err)
			}
		},
	} {
		conn := s.rawClient(t)
		for _, undo := range []string{"DROP VIEW moves", "CREATE OR REPLACE VIEW move_count AS SELECT 9 n", "DROP TABLE stores", "SET time_zone = DEFAULT"} {
			if _, err := conn.Execute(undo); err != nil {
				t.Fatal(err)
			}
		}
		restart(conn)
		if got := outcome(conn.Execute(dashboardQuery)); !strings.Contains(got, want) {
			t.Errorf("after a %s: %s", name, got)
		}
	}
	var clients sync.WaitGroup
	for range 8 {
		db := s.connect(t)
		clients.Go(func() {
			for query, want := range map[string]string{
				dashboardQuery:                                    "[[" + want + "]]",
				"SHOW TABLE STATUS LIKE 'moves'":                  "[[moves" + strings.Repeat(" NULL", 16) + " VIEW]]",
				"SHOW FULL TABLES LIKE 'mov%'":                    "[[move_count VIEW] [moves VIEW]]",
				"SHOW COLUMNS FROM moves LIKE 'id'":               "[[id int YES  NULL ]]",
				"SELECT TABLE_NAME FROM information_schema.VIEWS": "[[move_count] [moves]]",
				"SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE = 'VIEW'":       "[[move_count] [moves]]",
				"SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_NAME LIKE 'move%'": "[[n] [id] [note]]",
			} {
				if got, err := mysqltest.TextRows(db, query); err != nil || fmt.Sprint(got) != want {
					t.Errorf("%s: got %v, %v; want %s", query, got, err, want)
				}
			}
		})
	}
	clients.Wait()
}

func TestABadInitFileFailsAtTheStartWithItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"SET @a = 1;\n\nCREATE VIEW v AS\nSELECT nosuch FROM changes":         "init.sql: line 3: ",
		"CREATE TEMPORARY TABLE t AS SELECT 1 a;\nSET @a = (SELECT b FROM t)": "init.sql: line 2: ",
		"DO 1;\nDO\n1 + )":             "init.sql: line 2: syntax error at line 3",
		"DO 1;\nSELECT * FROM changes": "init.sql: line 2: nothing would show",
		"\nDELETE FROM changes":        "init.sql: line 2: this statement is not allowed",
		"DO 1;\nDO 'unclosed;\nDO 2;":  "init.sql: line 2: a quote or a comment has no end",
		"SET NAMES latin1":             "init.sql: line 1: text is read and written as UTF-8",
		"DO 1;\nDO '\xe9'":             "init.sql: line 2 is not UTF-8",
		strings.Repeat("DO 1;", 1<<18): "init.sql is larger than 1 MiB",
	} {
		if _, err := engine.Open(t.Context(), engine.Options{Sources: []string{employees}, Init: writeInit(t, text)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: got %v, want %q", text, err, want)
		}
	}
}

func TestWarningsOfTheInitFileReachTheQueriesThatTheyBearOn(t *testing.T) {
	e := enginetest.Open(t, engine.Options{Sources: []string{employees}, Init: writeInit(t,
		"CREATE TEMPORARY TABLE t AS SELECT size / 0 AS q FROM changes; SET @v = 1 / 0; CREATE VIEW v AS SELECT 1 / 0 AS q")})
	for query, want := range map[string]int{"SELECT * FROM t": 1, "SELECT @v": 1, "SELECT * FROM v": 1, "SELECT 1 FROM changes": 0} {
		if got := enginetest.Query(t, e, query).Warnings; len(got) != want {
			t.Errorf("%s: %q", query, got)
		}
	}
}

func TestOnlyUsersQueriesSeeTheInitFile(t *testing.T) {
	e := enginetest.Open(t, engine.Options{Sources: []string{employees}, Init: writeInit(t,
		"USE hr; SET sql_select_limit = 0; CREATE VIEW ids AS SELECT new_id FROM employees WHERE type = 'UPDATE'")})
	var with, without strings.Builder
	_, err := e.Report(t.Context(), &with, engine.ReportOptions{})
	_, plainErr := enginetest.Logs(t, employees).Report(t.Context(), &without, engine.ReportOptions{})
	if err != nil || plainErr != nil || with.String() != without.String() {
		t.Errorf("the report differs: %v, %v", err, plainErr)
	}

	e = enginetest.Open(t, engine.Options{Sources: []string{employees}, Init: writeInit(t, "CREATE VIEW ids AS SELECT new_id FROM hr.employees WHERE type = 'UPDATE'")})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var id int
	err = e.Follow(ctx, engine.FollowOptions{Query: "SELECT * FROM ids", Rows: func(rows *engine.Rows) error {
		defer stop()
		rows.Next()
		return rows.Scan(&id)
	}})
	if !errors.Is(err, context.Canceled) || id != 4 {
		t.Errorf("following a view: got %d, %v", id, err)
	}
}

func TestAViewOfTheInitFileFollowsItsTableAndOutlivesIt(t *testing.T) {
	dir := t.TempDir()
	place := func(name string) {
		log, err := os.ReadFile(filepath.Join("testdata/widened", name))
		if err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), log, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	place("binlog.000001")
	e := enginetest.Open(t, engine.Options{Sources: []string{dir}, Init: writeInit(t, "CREATE VIEW v AS SELECT * FROM d.t")})
	const listed = "SELECT COLUMN_NAME FROM information_schema.COLUMNS WHERE TABLE_NAME = 'v' AND COLUMN_NAME LIKE 'new%'"
	enginetest.Expect(t, e, listed, "new_a")
	place("binlog.000002")
	enginetest.Expect(t, e, listed, "new_a\nnew_b")
	if got := enginetest.Query(t, e, "DESCRIBE v 'new%'").Rows; len(got) != 2 {
		t.Errorf("DESCRIBE: %v", got)
	}
	place("binlog.000003")
	if err := errors.Join(os.Remove(filepath.Join(dir, "binlog.000001")), os.Remove(filepath.Join(dir, "binlog.000002"))); err != nil {
		t.Fatal(err)
	}
	enginetest.Expect(t, e, "SHOW TABLES LIKE 'v'", "v")
}
