package source_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/remote"
	"github.com/binlogsql/binlogsql/internal/source"
)

// pair is a source server and its replica.
type pair struct{ primary, replica *mysqltest.Server }

func startPair(t *testing.T, version mysqltest.Version) pair {
	p := pair{
		mysqltest.Start(t, version),
		mysqltest.Start(t, version, "--server-id=2", "--relay-log=incoming", "--relay-log-purge=OFF", "--log-slave-updates=ON"),
	}
	p.replica.Exec(t, p.spell(fmt.Sprintf("CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = %d, MASTER_USER = 'root'", p.primary.Port)), p.spell("START SLAVE"))
	return p
}

func (p pair) spell(statement string) string {
	if p.primary.Version == mysqltest.MariaDB {
		return statement
	}
	return strings.NewReplacer("CHANGE MASTER", "CHANGE REPLICATION SOURCE", "SHOW MASTER", "SHOW BINARY LOG", "MASTER", "SOURCE",
		"SLAVE HOSTS", "REPLICAS", "SLAVE", "REPLICA").Replace(statement)
}

// write returns once the replica has applied the statements.
func (p pair) write(t *testing.T, statements ...string) {
	t.Helper()
	p.primary.Exec(t, statements...)
	end := p.primary.Rows(t, p.spell("SHOW MASTER STATUS"))[0]
	if waited := p.replica.Rows(t, p.spell(fmt.Sprintf("SELECT MASTER_POS_WAIT('%s', %s, 60)", end[0], end[1])))[0][0]; waited == "NULL" || waited == "-1" {
		t.Fatalf("the replica is stuck: %v", p.replica.Rows(t, p.spell("SHOW SLAVE STATUS")))
	}
}

func url(db *mysqltest.Server) string { return fmt.Sprint("mysql://root@127.0.0.1:", db.Port) }

func options(t *testing.T) source.Options {
	return source.Options{CacheDir: t.TempDir(), Remote: remote.Options{NoDefaults: true}}
}

// read returns the files of some sources, and the rows that they insert.
func read(t *testing.T, from string, sources ...string) (files, rows []string) {
	t.Helper()
	logs, err := decoder.Open(t.Context(), decoder.Options{Sources: sources, From: from, Source: options(t)})
	if err != nil {
		t.Fatal(err)
	}
	defer logs.Close()
	snapshot, err := logs.Snapshot(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range snapshot.Files() {
		files = append(files, file.Name)
	}
	cursor := snapshot.NewCursor(decoder.Needs{})
	defer cursor.Close()
	var change row.Change
	for _, chunk := range snapshot.Chunks() {
		for cursor.Reset(chunk); cursor.NextRows(); {
			for cursor.Changes(&change); change.Next(); {
				image, err := change.After.AppendJSON(nil, time.UTC)
				if err != nil {
					t.Fatal(err)
				}
				rows = append(rows, string(image))
			}
		}
		if cursor.Err() != nil || change.Err() != nil {
			t.Fatal(cursor.Err(), change.Err())
		}
	}
	return files, rows
}

func TestSourceAndReplica(t *testing.T) {
	t.Setenv("MYSQL_PWD", "")
	for _, version := range []mysqltest.Version{mysqltest.MySQL84, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			p := startPair(t, version)
			p.write(t, "CREATE DATABASE shop", "CREATE TABLE shop.t (id INT PRIMARY KEY, v TEXT)", "INSERT INTO shop.t VALUES (1, 'one'), (2, 'two')", "FLUSH BINARY LOGS")
			t.Run("the replica stays connected", p.replicaStaysConnected)
			t.Run("every source gives the table's rows", p.everySourceGivesTheRows)
			t.Run("servers that share names are told apart", p.serversAreToldApart)
			t.Run("relay logs give way to binary logs", p.relayLogsGiveWay)
		})
	}
}

func (p pair) replicaStaysConnected(t *testing.T) {
	const sender = "SELECT MIN(id) FROM information_schema.processlist WHERE command LIKE 'Binlog Dump%'"
	before := p.primary.Rows(t, sender)[0][0]
	for id := 3; id < 6; id++ {
		read(t, "", url(p.primary))
		p.write(t, fmt.Sprintf("INSERT INTO shop.t VALUES (%d, 'later')", id))
	}
	if after, replicas := p.primary.Rows(t, sender)[0][0], p.primary.Rows(t, p.spell("SHOW SLAVE HOSTS")); after != before || len(replicas) != 1 {
		t.Errorf("the replica's thread was %s and is %s; replicas: %v", before, after, replicas)
	}
}

func (p pair) everySourceGivesTheRows(t *testing.T) {
	var want []string
	for _, r := range p.primary.Rows(t, "SELECT id, v FROM shop.t ORDER BY id") {
		want = append(want, fmt.Sprintf(`{"id": %s, "v": %q}`, r[0], r[1]))
	}
	for _, spec := range []string{p.primary.LogDir, url(p.primary), p.replica.DataDir, url(p.replica)} {
		if _, got := read(t, "", spec); !slices.Equal(got, want) {
			t.Errorf("%s: got %s, want %s", spec, got, want)
		}
	}
	if _, got := read(t, "binlog.000002:4", url(p.primary)); !slices.Equal(got, want[2:]) {
		t.Errorf("from the second log: got %s, want %s", got, want[2:])
	}
}

func (p pair) serversAreToldApart(t *testing.T) {
	set, err := source.Open(t.Context(), []string{url(p.primary), url(p.replica), url(p.primary) + "/"}, options(t))
	if err != nil {
		t.Fatal(err)
	}
	defer set.Close()
	first := fmt.Sprintf("127.0.0.1:%d/binlog.000001", p.primary.Port)
	all, err := set.List(t.Context())
	if err != nil || len(all) != 2 || all[0].Files[0].Name != first || all[1].Files[0].Name != fmt.Sprintf("127.0.0.1:%d/binlog.000001", p.replica.Port) {
		t.Errorf("got %.100v, %v", all, err)
	}
}

func (p pair) relayLogsGiveWay(t *testing.T) {
	if err := os.CopyFS(p.replica.DataDir, os.DirFS(p.replica.LogDir)); err != nil {
		t.Fatal(err)
	}
	if files, _ := read(t, "", p.replica.DataDir); fmt.Sprint(files) != "[binlog.000001]" {
		t.Errorf("got %s", files)
	}
}
