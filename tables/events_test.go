package tables_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

func TestEventsAreThoseOfShowBinlogEvents(t *testing.T) {
	const gtids = "--gtid-mode=ON --enforce-gtid-consistency=ON --binlog-rows-query-log-events=ON"
	compress := "SET binlog_transaction_compression = ON"
	for version, setup := range map[mysqltest.Version]struct{ options, last string }{
		mysqltest.MySQL57: {gtids, "DO 0"},
		mysqltest.MySQL80: {"--binlog-checksum=NONE", compress},
		mysqltest.MySQL96: {gtids, compress + ", gtid_next = 'AUTOMATIC:tagged'"},
		mysqltest.MariaDB: {"--log-bin-compress=ON --log-bin-compress-min-len=10", "DO 0"},
	} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			s := mysqltest.Start(t, version, strings.Fields(setup.options)...)
			s.Exec(t, "CREATE DATABASE d", "USE d", "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, v VARCHAR(99))",
				"INSERT INTO t (v) VALUES ('für'), (REPEAT('b', 99))", "UPDATE t SET v = 'c'",
				"XA START 'x'", "DELETE FROM t", "XA END 'x'", "XA PREPARE 'x'", "XA COMMIT 'x'",
				"SET binlog_format = STATEMENT", "INSERT INTO t (v) VALUES (RAND())", "SET binlog_format = ROW",
				setup.last, "INSERT INTO t (v) VALUES ('z')", "FLUSH BINARY LOGS")
			if version != mysqltest.MySQL57 {
				s.Exec(t, "CREATE TABLE copy SELECT * FROM t")
			}
			e := enginetest.Logs(t, s.LogDir)
			for _, file := range []string{"binlog.000001", "binlog.000002"} {
				var want []string
				var start string
				for _, row := range s.Rows(t, "SHOW BINLOG EVENTS IN '"+file+"'") {
					// The server puts the events inside a payload at its end, and we at its start.
					if row[1] != row[4] {
						start = row[1]
					}
					want = append(want, describeEvent(start, row[4], row[2], row[3], row[5]))
				}
				got := enginetest.Query(t, e, "SELECT position, end_position, type, server_id, info FROM events WHERE file = '"+file+"'").Rows
				if len(got) < len(want) {
					t.Fatalf("%s: %d events, want %d", file, len(got), len(want))
				}
				// MariaDB adds a checkpoint to a new log a moment later.
				for i, row := range got[:len(want)] {
					if ours := describeEvent(row[0], row[1], row[2], row[3], row[4]); ours != want[i] {
						t.Errorf("%s:\ngot  %s\nwant %s", file, ours, want[i])
					}
				}
			}
		})
	}
}

// describeEvent leaves out what the server adds to an event's own contents.
func describeEvent(position, end, typ, server, info string) string {
	if typ == "Query" {
		info, _, _ = strings.Cut(info, " /* xid=")
	}
	info = strings.TrimSuffix(info, " USE_SQL_FOREIGN_KEY_F")
	if strings.HasPrefix(info, "XA START") && typ == "Gtid" || strings.HasPrefix(info, "BEGIN GTID") {
		_, info, _ = strings.Cut(info, "GTID")
	}
	return fmt.Sprintf("%s-%s %s %s %q", position, end, typ, server, strings.ReplaceAll(info, "\n", ""))
}
