package source

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/decoder/mysqltest"
	"github.com/binlogsql/binlogsql/decoder/remote"
)

func TestSourceAndReplica(t *testing.T) {
	primary := mysqltest.Start(t, mysqltest.MySQL84)
	replica := mysqltest.Start(t, mysqltest.MySQL84, "--server-id=2", "--relay-log=incoming", "--relay-log-purge=OFF")
	replica.Exec(t, fmt.Sprintf("CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = 'root'", primary.Port), "START REPLICA")
	write := func(statements ...string) {
		primary.Exec(t, statements...)
		end := primary.Rows(t, "SHOW BINARY LOG STATUS")[0]
		if waited := replica.Rows(t, fmt.Sprintf("SELECT SOURCE_POS_WAIT('%s', %s, 60)", end[0], end[1]))[0][0]; waited == "NULL" || waited == "-1" {
			t.Fatalf("the replica is stuck: %v", replica.Rows(t, "SHOW REPLICA STATUS"))
		}
	}
	write("CREATE DATABASE shop", "CREATE TABLE shop.t (v TEXT)", "INSERT INTO shop.t VALUES ('first')", "FLUSH BINARY LOGS")
	t.Setenv("MYSQL_PWD", "")
	options := Options{Remote: remote.Options{NoDefaults: true}}
	url := func(db *mysqltest.Server) string { return fmt.Sprint("mysql://root@127.0.0.1:", db.Port) }

	t.Run("the replica stays connected", func(t *testing.T) {
		const sender = "SELECT MIN(id) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
		before := primary.Rows(t, sender)[0][0]
		s := openSet(t, options, url(primary))
		for range 3 {
			list(t, s)
			write("INSERT INTO shop.t VALUES ('later')")
		}
		if after, replicas := primary.Rows(t, sender)[0][0], primary.Rows(t, "SHOW REPLICAS"); after != before || len(replicas) != 1 {
			t.Errorf("the replica's thread was %s and is %s; replicas: %v", before, after, replicas)
		}
	})
	t.Run("servers that share names are told apart", func(t *testing.T) {
		s := openSet(t, options, url(primary), url(replica), strings.ToUpper(url(primary)[:5])+url(primary)[5:])
		first := fmt.Sprintf("127.0.0.1:%d/binlog.00000", primary.Port)
		all := list(t, s)
		if got, _ := outline(all); got != fmt.Sprintf("%s1 %s2 | 127.0.0.1:%d/binlog.000001", first, first, replica.Port) {
			t.Errorf("got %q", got)
		}
		if !strings.Contains(all[0].Definitions, "USE `shop`;\nCREATE TABLE `t`") || !all[0].DefinitionsAreCurrent {
			t.Errorf("got definitions %.200q", all[0].Definitions)
		}
		all, err := s.List(t.Context(), Need{FromFile: first + "2"})
		if got, _ := outline(all); err != nil || got != fmt.Sprintf("%s2 | 127.0.0.1:%d/binlog.000001", first, replica.Port) {
			t.Errorf("from a file: got %q, %v", got, err)
		}
	})
	t.Run("relay logs are known by their contents", func(t *testing.T) {
		relays := list(t, openSet(t, options, replica.DataDir))
		if got, _ := outline(relays); len(relays) != 1 || !strings.HasPrefix(got, "incoming.000001 incoming.000002") || !bytes.Contains(readFile(t, relays[0].Files[1].Path), []byte("first")) {
			t.Errorf("got %q", got)
		}
		must(t, os.CopyFS(replica.DataDir, os.DirFS(replica.LogDir)))
		if got, _ := outline(list(t, openSet(t, options, replica.DataDir))); got != "binlog.000001" {
			t.Errorf("beside binary logs: got %q", got)
		}
	})
}
