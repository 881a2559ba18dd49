package engine_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// keepWriting inserts and moves rows, through any failure, until stop is called.
func keepWriting(t *testing.T, db *mysqltest.Server) (stop func()) {
	pool, err := sql.Open("mysql", db.DSN("d"))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	var writers sync.WaitGroup
	for writer := range 2 {
		writers.Go(func() {
			for i := 0; ctx.Err() == nil; i++ {
				_, _ = pool.Exec(fmt.Sprintf("INSERT INTO t VALUES (%d, %d, REPEAT('x', 500))", 2*i+writer, i))
				_, _ = pool.Exec(fmt.Sprintf("UPDATE t SET k = k + 1 WHERE id = %d", 2*i+writer))
			}
		})
	}
	stop = sync.OnceFunc(func() { cancel(); writers.Wait(); pool.Close() })
	t.Cleanup(stop)
	return stop
}

func TestAServerThatIsKilledUnderLoadGivesTheRowsOfItsFiles(t *testing.T) {
	db := mysqltest.Start(t, mysqltest.MySQL84, "--max-binlog-size=65536")
	db.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT, k INT, v TEXT, KEY (id)) PARTITION BY HASH (k) PARTITIONS 3", "FLUSH BINARY LOGS")
	address := db.Address("root")
	remote := openAttached(t, engine.Options{Sources: []string{address}})
	const query = "SELECT file, position, type, partition_name, row_before, row_after FROM changes"
	var answers []string
	readOn := func() {
		for rows, goal := 0, -1; rows < goal || goal < 0; {
			got := enginetest.Query(t, remote, query).Rows
			if rows = len(got); goal < 0 {
				goal = rows + 300
			}
			answers = append(answers, enginetest.Text(got))
		}
	}
	stop := keepWriting(t, db)
	readOn()
	db.Kill()
	stop()
	if _, err := enginetest.Try(t.Context(), remote, query); err == nil {
		t.Error("a dead server gave an answer")
	}
	if err := db.Restart(); err != nil {
		t.Fatal(err)
	}
	stop = keepWriting(t, db)
	readOn()
	stop()

	want := enginetest.Text(enginetest.Query(t, enginetest.Logs(t, db.LogDir), query).Rows)
	enginetest.Expect(t, remote, query, want)
	for i, answer := range answers {
		if !strings.HasPrefix(want, answer) {
			t.Fatalf("answer %d, given under load, is not how the files begin", i)
		}
	}

	t.Run("SHOW BINARY LOGS is the server's", func(t *testing.T) {
		var logs [][]string
		for _, log := range db.Rows(t, "SHOW BINARY LOGS") {
			logs = append(logs, log[:2])
		}
		enginetest.Expect(t, enginetest.Logs(t, db.LogDir), "SHOW BINARY LOGS", enginetest.Text(logs))
	})
	t.Run("tables whose names differ in case keep their own columns", func(t *testing.T) {
		db.Exec(t, "CREATE DATABASE D", "CREATE TABLE d.a (u INT)", "CREATE TABLE d.A (w INT)", "CREATE TABLE D.a (z INT)",
			"INSERT INTO d.a VALUES (1)", "INSERT INTO d.A VALUES (1)", "INSERT INTO D.a VALUES (1)")
		const columns = "SELECT table_schema, table_name, RIGHT(column_name, 1) AS c FROM information_schema.columns WHERE column_name IN "
		enginetest.Expect(t, remote, columns+"('new_u', 'new_w', 'new_z') ORDER BY c", enginetest.Text(db.Rows(t, columns+"('u', 'w', 'z') ORDER BY c")))
	})
	t.Run("warnings do not speak of a dump", func(t *testing.T) {
		db.Exec(t, "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (0, 0, '')", "DROP TABLE d.t")
		logs := db.Rows(t, "SHOW BINARY LOGS")
		db.Exec(t, "PURGE BINARY LOGS TO '"+logs[len(logs)-1][0]+"'")
		e := openAttached(t, engine.Options{Sources: []string{address}})
		got := strings.Join(enginetest.Query(t, e, "SELECT row_after FROM changes").Warnings, "\n")
		if !strings.Contains(got, "the server does not show") || strings.Contains(got, "--schema ") || strings.Contains(got, "the dump") {
			t.Error(got)
		}
	})
}
