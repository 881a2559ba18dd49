package wire_test

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// roomToStream is for tests of a join whose result is too large to finish. A join that spills writes
// all its rows out before it gives the first.
const roomToStream = 64 << 20

func serveWithin(t *testing.T, memory int64) served {
	return serveOn(t, enginetest.Open(t, engine.Options{Sources: []string{employees}, MaxMemory: memory}), listen(t), engine.ServeOptions{})
}

func TestTheRowAtHandCountsAgainstTheMemoryLimit(t *testing.T) {
	db := serveWithin(t, 16<<20).connect(t)
	const long = "REPEAT('x', 2000000 + position)"
	many := func(item string) string { return strings.Repeat(item+", ", 40) + "1" }
	for _, query := range []string{
		"SELECT " + many(long) + " FROM changes",
		"SELECT " + many("a") + " FROM (SELECT " + long + " a FROM changes LIMIT 1) t",
		"SELECT " + strings.Repeat("STRCMP("+long+", ", 40) + "''" + strings.Repeat(")", 40) + " FROM changes",
	} {
		if _, err := db.Exec(query); codeOf(err) != mysql.ER_OUT_OF_RESOURCES {
			t.Errorf("%.70s: %v", query, err)
		}
	}
	// One after another, the same values fit.
	if got := cell(t, db, "SELECT 0"+strings.Repeat(" + (LENGTH("+long+") > 0)", 40)+" FROM changes"); got != "40" {
		t.Errorf("got %s", got)
	}
	if _, err := db.Exec("SELECT 1" + strings.Repeat(",1", 4096)); codeOf(err) != mysql.ER_TOO_MANY_FIELDS {
		t.Errorf("4,097 columns: %v", err)
	}
}

func TestLongDataCountsAgainstTheMemoryLimit(t *testing.T) {
	s := serveWithin(t, 16<<20)
	conn, err := client.Connect(s.address(), "binlog", password, "")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	megabyte := strings.Repeat("x", 1<<20)
	for range 20 { // What was executed is given back.
		if _, err := conn.Execute("SELECT LENGTH(?)", megabyte); err != nil {
			t.Fatal(err)
		}
	}
	statement, err := conn.Prepare("SELECT 1" + strings.Repeat(", ?", 40))
	if err != nil {
		t.Fatal(err)
	}
	sendLongData := func(parameter int) error {
		conn.ResetSequence()
		packet := []byte{0, 0, 0, 0, mysql.COM_STMT_SEND_LONG_DATA, byte(statement.ID), 0, 0, 0, byte(parameter), 0}
		return cmp.Or(conn.WritePacket(append(packet, megabyte...)), conn.Ping())
	}
	for range 20 { // What is reset is given back.
		if err := sendLongData(0); err != nil {
			t.Fatal(err)
		}
		conn.ResetSequence()
		if err := conn.WritePacket([]byte{0, 0, 0, 0, mysql.COM_STMT_RESET, byte(statement.ID), 0, 0, 0}); err != nil {
			t.Fatal(err)
		}
		if _, err := conn.ReadOKPacket(); err != nil {
			t.Fatal(err)
		}
	}
	sent := 0
	for ; sent < 40 && err == nil; sent++ {
		err = sendLongData(sent)
	}
	if err == nil || sent < 12 || sent > 18 {
		t.Errorf("after %d MiB: %v", sent, err)
	}
	other := s.connect(t)
	waitFor(t, "the memory to be given back", func() bool {
		_, err := other.Exec("SELECT REPEAT('x', 4000000)")
		return err == nil
	})
}

func TestASmallQueryNeverFailsForALargeOne(t *testing.T) {
	s := serveWithin(t, 1<<20)
	large, small := s.connect(t), s.connect(t)
	const manyRows = "SELECT CONCAT(a.position, b.position, c.position, d.position, REPEAT('x', 100)) AS k FROM events a, events b, events c, events d"
	sorted := make(chan error)
	go func() {
		_, err := large.Exec("CREATE TEMPORARY TABLE t AS " + manyRows + " ORDER BY CRC32(k)")
		sorted <- err
	}()
	for done := false; !done; {
		select {
		case err := <-sorted:
			if done = true; err != nil {
				t.Fatal(err)
			}
		default:
		}
		if got := cell(t, small, "SELECT COUNT(*) FROM changes GROUP BY type ORDER BY 1 DESC"); got != "3" {
			t.Errorf("got %s inserts", got)
		}
	}
	const ordered = "SELECT CONCAT(COUNT(*), ' ', SUM(falls)) FROM (SELECT CRC32(k) < LAG(CRC32(k)) OVER () AS falls FROM t) steps"
	if got := cell(t, large, ordered); got != "130321 0" { // There are 19 events.
		t.Errorf("got %s", got)
	}
}

func TestKillFreesTheQueryOfAClientThatDoesNotRead(t *testing.T) {
	s := serveWithin(t, roomToStream)
	stalled, killer := s.connect(t), s.connect(t)
	id := cell(t, stalled, "SELECT CONNECTION_ID()")
	rows, err := stalled.Query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900) SELECT REPEAT('x', 50000) FROM n a, n b")
	if err != nil {
		t.Fatal(err)
	}
	defer rows.Close()
	time.Sleep(200 * time.Millisecond) // The socket's buffers fill.
	if _, err := killer.Exec("KILL QUERY " + id); err != nil {
		t.Fatal(err)
	}
	waitFor(t, "the query to end", func() bool {
		return cell(t, killer, fmt.Sprintf("SELECT command FROM information_schema.processlist WHERE id = %s", id)) == "Sleep"
	})
	for rows.Next() {
	}
	if codeOf(rows.Err()) != mysql.ER_QUERY_INTERRUPTED || cell(t, stalled, "SELECT CONNECTION_ID()") != id {
		t.Errorf("the client that read on got %v, or lost its connection", rows.Err())
	}
}

func TestAdviceReachesTheClient(t *testing.T) {
	db := serve(t, employees, engine.ServeOptions{}).connect(t)
	for query, want := range map[string]string{"SELECT table FROM changes": "write table_name", "SELECT * FROM cahnges": "did you mean changes?"} {
		_, direct := db.Exec(query)
		_, prepared := db.Prepare(query)
		for _, err := range []error{direct, prepared} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: %v", query, err)
			}
		}
	}
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// There are more clients than the limit has room for, so the last ones are answered only once others have lost their queries.
func TestClientsThatStopReadingStayWithinTheMemoryLimit(t *testing.T) {
	const clients, limit = 30, 48 << 20
	options := engine.Options{Sources: []string{"testdata/ledger"}, MaxMemory: limit, Threads: 16}
	s := serveOn(t, enginetest.Open(t, options), listen(t), engine.ServeOptions{})
	cell(t, s.connect(t), "SELECT COUNT(*) FROM changes")
	before := liveHeap()
	for i := range clients {
		conn := s.rawClient(t)
		conn.ResetSequence()
		length := []int{100, 400_000}[i%2]
		query := fmt.Sprintf("SELECT REPEAT('x', %d + a.position %% 2), b.row_after FROM changes a, changes b, changes c, changes d", length)
		if err := conn.WritePacket(append([]byte{0, 0, 0, 0, mysql.COM_QUERY}, query...)); err != nil {
			t.Fatal(err)
		}
		if first, err := conn.ReadPacket(); err != nil || first[0] == mysql.ERR_HEADER {
			t.Fatalf("got %q, %v", first, err)
		}
		if held := liveHeap() - before; held > limit {
			t.Fatalf("%d clients hold %d MiB", i+1, held>>20)
		}
	}
	if got := cell(t, s.connect(t), "SELECT COUNT(*) BETWEEN 2 AND 17 FROM information_schema.processlist WHERE command = 'Query'"); got != "1" {
		t.Error("none of the queries is running, or more than have a place")
	}
}
