package engine_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/fault"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// overTheLogs has each way in which a scan's rows are taken: by its own workers, and by each operator above them.
var overTheLogs = []string{
	"SELECT row_after FROM changes",
	"SELECT EXISTS (SELECT 1 FROM changes WHERE row_after->>'$.id' = 'none')",
	"SELECT row_after FROM changes ORDER BY size",
	"SELECT row_after FROM changes ORDER BY size LIMIT 3",
	"SELECT primary_key, COUNT(*) FROM changes GROUP BY 1",
	"SELECT GROUP_CONCAT(size) FROM changes",
	"SELECT DISTINCT size FROM changes",
	"SELECT ROW_NUMBER() OVER (ORDER BY size) FROM changes",
	"SELECT 1 EXCEPT SELECT size FROM changes",
	"SELECT COUNT(*) FROM changes a JOIN changes b USING (position, size)",
	"SELECT * FROM (SELECT 1 n) one LEFT JOIN changes ON size = n",
	"SELECT * FROM (SELECT 1 n) one, LATERAL (SELECT size FROM changes WHERE size > n) d",
	"SELECT 1 IN (SELECT size FROM changes)",
	"WITH RECURSIVE n (i) AS (SELECT MAX(size) FROM changes UNION SELECT i FROM n) SELECT * FROM n",
	"SELECT * FROM net_changes('shop.orders')",
	"SELECT MAX(size) INTO @size FROM changes",
	"CREATE TEMPORARY TABLE sizes AS SELECT size FROM changes",
}

func TestAServerThatHangsUpFailsEveryQuery(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	// The listener relays to a server until the engine is open. Then it hangs up on all who connect.
	server := mysqltest.Start(t, mysqltest.MySQL84)
	var down atomic.Bool
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			if down.Load() {
				conn.Close()
			} else {
				go relay(conn, server.Port)
			}
		}
	}()
	e := enginetest.Logs(t, "mysql://root@"+listener.Addr().String())
	down.Store(true)
	server.Kill()
	for _, query := range overTheLogs {
		if got, err := enginetest.Try(t.Context(), e, query); err == nil {
			t.Errorf("%s gave %v", query, got.Rows)
		}
	}
}

func relay(client net.Conn, port int) {
	defer client.Close()
	server, err := net.Dial("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(server, client) }()
	_, _ = io.Copy(client, server)
}

func TestALogThatShrinksDuringAQueryFailsIt(t *testing.T) {
	for _, query := range overTheLogs {
		dir := t.TempDir()
		if err := os.CopyFS(dir, os.DirFS("../examples/shop")); err != nil {
			t.Fatal(err)
		}
		var once sync.Once
		e := enginetest.Open(t, engine.Options{Sources: []string{dir}, Progress: func(done, total int64) {
			if done == total { // The summaries are made, and the rows are still to be read.
				once.Do(func() {
					if err := os.Truncate(filepath.Join(dir, "binlog.000003"), 1000); err != nil {
						t.Error(err)
					}
				})
			}
		}})
		if got, err := enginetest.Try(t.Context(), e, query); err == nil || errors.Is(err, fault.ErrInternal) {
			t.Errorf("%s gave %d rows and %v", query, len(got.Rows), err)
		}
	}
}
