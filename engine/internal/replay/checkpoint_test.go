package replay_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func ownLogs(p *pair) {
	p.write("CREATE TABLE d.t (id INT PRIMARY KEY, n INT)", "INSERT INTO t VALUES (1, 1)", "CREATE TABLE `d`.u LIKE d.t")
	beforeUpdate := p.transaction("UPDATE t SET n = 2", "DROP TABLE d.u")
	want := contents(p.t, p.source, "d")
	p.target, p.options.Target.Address = p.source, p.source.Address("root")
	for _, source := range []string{p.source.Address("root"), p.source.LogDir} {
		p.logs.Sources = []string{source}
		p.stops("these are the target's own logs", "the database d")
	}
	p.options.RewriteDB = map[string]string{"d": "copy"}
	p.replay()
	p.write("UPDATE t SET n = 3", "UPDATE t SET n = 2")
	if o := p.replay(); o.Changes != 2 || o.Statements != 0 {
		p.t.Errorf("the second run gives %+v", o)
	}
	p.compare(contents(p.t, p.source, "d"), want)
	p.compare(contents(p.t, p.source, "copy"), want)
	if p.source.Version != mysqltest.MySQL84 {
		return
	}
	copied := p.t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(p.source.LogDir)); err != nil {
		p.t.Fatal(err)
	}
	p.logs.Sources, p.options.RewriteDB, p.options.Checkpoint = []string{filepath.Join(copied, "binlog.000001")}, nil, "copied"
	p.stops("is the target's own transaction")
	// After a restore, the server gives the logs' GTIDs to replay's own transactions.
	p.write("DROP DATABASE d", "DROP DATABASE copy", "DROP DATABASE binlogsql")
	p.source.ResetLogs(p.t)
	p.options.Where, p.logs.To = "schema_name = 'd'", beforeUpdate
	p.replay()
	p.logs.To = ""
	p.replay()
	p.compare(contents(p.t, p.source, "d"), want)
}

func executedElsewhere(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	backup := p.source.Rows(p.t, "SELECT @@gtid_executed")[0][0]
	p.target.Exec(p.t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY) SELECT 1 id", "SET GLOBAL gtid_purged = '+"+backup+"'")
	p.write("INSERT INTO t VALUES (2)")
	p.stops("the target has executed", "--exclude-gtids")
	p.logs.ExcludeGTIDs = backup
	p.replay()
	p.isCopied()
}

// follow runs a follower until stop is called.
func (p *pair) follow() (stop func() outcome) {
	p.options.Follow = true
	ctx, cancel := context.WithCancel(p.t.Context())
	ended := make(chan outcome)
	go func() { ended <- p.try(ctx) }()
	return func() outcome {
		p.t.Helper()
		cancel()
		o := <-ended
		if !errors.Is(o.err, context.Canceled) {
			p.t.Errorf("the follower ends with %v", o.err)
		}
		return o
	}
}

// await waits until the target has so many rows in d.t.
func (p *pair) await(count int) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		// At first there is no table.
		if rows, _ := mysqltest.TextRows(p.target.DB, "SELECT id FROM d.t"); len(rows) == count {
			return
		}
	}
}

func follower(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY)")
	p.logs.Sources = []string{p.source.Address("root")}
	stop := p.follow()
	for n := 1; n <= 3; n++ {
		p.write(fmt.Sprintf("INSERT INTO t VALUES (%d)", n), "FLUSH BINARY LOGS")
		if p.await(n); n == 2 {
			for _, id := range p.target.Rows(p.t, "SELECT id FROM information_schema.processlist WHERE user = 'root' AND id <> CONNECTION_ID()") {
				_, _ = p.target.DB.Exec("KILL " + id[0]) // It may have ended.
			}
		}
	}
	p.contains(stop().warnings, "waiting for the server")
	p.isCopied()

	// The new source has the same transactions at other places, and one more.
	promoted := mysqltest.Start(p.t, p.source.Version, append([]string{"--server-id=7"}, gtids...)...)
	logs, _ := filepath.Glob(filepath.Join(p.source.LogDir, "binlog.0*"))
	script, err := p.source.Client("mysqlbinlog", logs...).Output()
	if err == nil {
		_, err = promoted.Script(string(script) + "INSERT INTO d.t VALUES (4);")
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.source, p.logs.Sources = promoted, []string{promoted.Address("root")}
	stop = p.follow()
	p.await(4)
	stop()
	p.isCopied()
}

func fromNow(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (1)")
	p.target.Exec(p.t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY)")
	p.logs.From = "now"
	p.replay()
	p.write("INSERT INTO t VALUES (2)")
	p.replay()
	p.holds("SELECT id FROM d.t", "2")
}

func checkpointOwner(p *pair) {
	p.write("CREATE TABLE t (id INT PRIMARY KEY)")
	p.replay()
	p.options.Where = "table_name = 'u'"
	p.stops("a replay with other options")
	p.options.Where = ""
	p.target.Exec(p.t, "ALTER TABLE binlogsql.replay_checkpoint COMMENT 'binlogsql format 2'")
	p.stops("use a newer one")
	p.target.Exec(p.t, "ALTER TABLE binlogsql.replay_checkpoint COMMENT 'binlogsql format 1'")
	p.source.ResetLogs(p.t)
	p.write("INSERT INTO t SELECT n FROM " + numbers(3))
	p.stops("now holds other events")
}

// begunDDL leaves the checkpoint as a kill would, just after a statement.
func begunDDL(p *pair) {
	p.write("CREATE TABLE a (n INT)", "CREATE TABLE b (n INT)", "INSERT INTO a VALUES (1)", "CREATE TABLE parts (n INT) PARTITION BY HASH (n) PARTITIONS 1")
	p.replay()
	const marks = "binlogsql.replay_checkpoint"
	for _, statement := range []string{
		"RENAME TABLE a TO c, b TO a, c TO b", "ALTER TABLE parts EXCHANGE PARTITION p0 WITH TABLE b", "ALTER TABLE a ADD m INT", "CREATE VIEW v AS SELECT 1", "DROP TABLE a, b",
	} {
		p.write(statement)
		// The mark that would follow the statement is refused.
		p.target.Exec(p.t, "ALTER TABLE "+marks+" ADD CONSTRAINT killed CHECK (state NOT LIKE '%\"done\"%')")
		p.stops("killed")
		p.target.Exec(p.t, "ALTER TABLE "+marks+" DROP CONSTRAINT killed")
		p.replay()
		p.isCopied()
	}
}

// The sample's marks cover all of its step, so the target needs no table unless one of them is taken away.
func storedCheckpoint(p *pair) {
	dump, err := os.ReadFile("testdata/format1.sql")
	if err == nil {
		_, err = p.target.Script(string(dump))
	}
	if err != nil {
		p.t.Fatal(err)
	}
	p.logs.Sources, p.logs.Strict, p.options.Where = []string{"../../../examples/shop"}, true, "schema_name = 'shop'"
	p.target.Exec(p.t, "CREATE TEMPORARY TABLE binlogsql.stock SELECT * FROM binlogsql.replay_checkpoint WHERE part LIKE '%stock` 3'",
		"DELETE FROM binlogsql.replay_checkpoint WHERE part LIKE '%stock` 3'")
	p.stops("the target has no table shop.stock")
	p.target.Exec(p.t, "INSERT INTO binlogsql.replay_checkpoint SELECT * FROM binlogsql.stock", "DROP TEMPORARY TABLE binlogsql.stock")
	if o := p.replay(); o.Changes != 0 || o.Statements != 0 || o.Reached != "binlog.000004:60251" {
		p.t.Errorf("got %+v", o)
	}
}
