package sources

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// replicate starts a source and its replica. catchUp returns once the replica has all that the source has.
func replicate(t *testing.T, version mysqltest.Version) (source, replica *mysqltest.Server, catchUp func()) {
	options := []string{"--binlog-format=ROW", "--log-slave-updates=ON"}
	connect := "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = 'root', MASTER_USE_GTID = slave_pos; START SLAVE"
	executed := "SELECT @@gtid_binlog_pos"
	if version != mysqltest.MariaDB {
		options, executed = append(options, "--gtid-mode=ON", "--enforce-gtid-consistency=ON"), "SELECT @@gtid_executed"
		connect = "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = 'root', MASTER_AUTO_POSITION = 1; START SLAVE"
	}
	source, replica = mysqltest.Start(t, version, options...), mysqltest.Start(t, version, append(options, "--server-id=2")...)
	replica.Exec(t, fmt.Sprintf(connect, source.Port))
	return source, replica, func() {
		want := enginetest.Text(source.Rows(t, executed))
		eventually(t, "the replica", func() bool { return enginetest.Text(replica.Rows(t, executed)) == want })
	}
}

func TestAFollowerGoesOnByGTIDAfterAFailover(t *testing.T) {
	const query = "SELECT new_id FROM d.t"
	for _, version := range []mysqltest.Version{mysqltest.MySQL80, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			source, replica, catchUp := replicate(t, version)
			source.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT PRIMARY KEY)", "INSERT INTO d.t VALUES (1)")
			catchUp()
			// The replica's logs have other numbers, and lack the CREATE TABLE.
			replica.Exec(t, "FLUSH BINARY LOGS", "FLUSH BINARY LOGS")
			purge(t, replica)
			source.Exec(t, "INSERT INTO d.t VALUES (2)", "XA START 'x'", "INSERT INTO d.t VALUES (3)", "XA END 'x'", "XA PREPARE 'x'")
			_, err := source.Script("INSERT INTO d.t VALUES (4)")
			must(t, err)

			checkpoint, early := filepath.Join(t.TempDir(), "place"), filepath.Join(t.TempDir(), "early")
			stopped := follow(t, open(t, engine.Options{}, source.LogDir), query, checkpoint)
			stopped.expect(t, "1", "2", "4")
			stopped.stop()
			writeFile(t, early, readFile(t, checkpoint))
			name := mysqltest.NewProxy(t, source.Port)
			running := follow(t, open(t, engine.Options{}, "mysql://root@"+name.Address), query, "")
			running.expect(t, "1", "2", "4")

			source.Exec(t, "XA COMMIT 'x'", "INSERT INTO d.t VALUES (5)")
			catchUp()
			replica.Exec(t, "STOP SLAVE")
			// This one is lost with the source, after the running follower has seen it.
			source.Exec(t, "INSERT INTO d.t VALUES (6)")
			running.expect(t, "1", "2", "4", "3", "5", "6")
			source.Kill()
			replica.Exec(t, "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (7)")
			name.Target.Store(int64(replica.Port))
			running.expect(t, "1", "2", "4", "3", "5", "6", "7")
			if running.stop(); !strings.Contains(fmt.Sprint(running.warnings), "the failover lost them") {
				t.Errorf("warnings: %q", running.warnings)
			}

			restarted := follow(t, open(t, engine.Options{}, replica.LogDir), query, checkpoint)
			restarted.expect(t, "3", "5", "7")
			restarted.stop()
			replica.Exec(t, "INSERT INTO d.t VALUES (8)", "FLUSH BINARY LOGS")
			restarted = follow(t, open(t, engine.Options{}, replica.LogDir), query, checkpoint)
			restarted.expect(t, "8")
			restarted.stop()

			// GTIDs show that a log which was purged before its end was seen had nothing more.
			replica.Exec(t, "FLUSH BINARY LOGS", "INSERT INTO d.t VALUES (9)")
			purge(t, replica)
			follow(t, open(t, engine.Options{}, replica.LogDir), query, checkpoint).expect(t, "9")

			wantError(t, follow(t, open(t, engine.Options{}, replica.LogDir), query, early).failure(t), "another server's", "purged")
			stranger := mysqltest.Start(t, version, "--server-id=3", "--loose-gtid-mode=ON", "--loose-enforce-gtid-consistency=ON")
			stranger.Exec(t, "CREATE DATABASE d")
			wantError(t, follow(t, open(t, engine.Options{}, stranger.LogDir), query, early).failure(t), "not of the same replication")
		})
	}
}
