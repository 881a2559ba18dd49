package tables_test

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// folderOf copies recorded logs to a new folder, each through change if that is not nil.
func folderOf(t *testing.T, change func(log []byte) []byte, logs ...string) string {
	t.Helper()
	folder := t.TempDir()
	for _, name := range logs {
		log, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		if change != nil {
			log = change(log)
		}
		if err := os.WriteFile(filepath.Join(folder, filepath.Base(name)), log, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func TestAnArchiveAndTheLiveFolderAreOneSeries(t *testing.T) {
	archive, live := folderOf(t, nil, "outcomes-8.4/binlog.000001"), folderOf(t, nil, "outcomes-8.4/binlog.000002")
	e := enginetest.Open(t, engine.Options{Sources: []string{live, archive}, Strict: true})
	enginetest.Expect(t, e, "SELECT GROUP_CONCAT(new_id) FROM d.t", "1,3,6,7,9,11")
}

func TestACopyMadeWhileALogWasInUseIsAWarningBesideTheLog(t *testing.T) {
	copied := folderOf(t, func(log []byte) []byte {
		log[21] |= 1
		events := splitEvents(log)
		return log[:events[slices.IndexFunc(events, func(e framed) bool { return e.typ == xidEvent })].end]
	}, "outcomes-8.4/binlog.000001")
	expectWarnings(t, enginetest.Logs(t, "testdata/outcomes-8.4", copied), "SELECT COUNT(*) FROM changes", "copies of one log")
}

// A server that sends a log from some position on first sends its description, with log_pos 0.
func TestALogCopiedFromItsMiddleIsAGap(t *testing.T) {
	folder := folderOf(t, func(log []byte) []byte {
		events := splitEvents(log)
		if !strings.Contains(string(log), "TRUNCATE") {
			return log
		}
		end := events[0].end
		binary.LittleEndian.PutUint32(log[4+13:], 0)
		binary.LittleEndian.PutUint32(log[end-4:], crc32.ChecksumIEEE(log[4:end-4]))
		return append(log[:end], log[events[len(events)-1].start:]...)
	}, "omissions/binlog.000001", "omissions/binlog.000002", "omissions/binlog.000003")
	expectWarnings(t, enginetest.Logs(t, folder), "SELECT row_after FROM changes WHERE table_name = 'clean'",
		"binlog.000002 was copied from the middle", "names are unknown")
}

func TestALogThatStartsInsideAStatementLosesOnlyThat(t *testing.T) {
	const writeRows = 30
	folder := folderOf(t, func(log []byte) []byte {
		events := splitEvents(log)
		return append(log[:events[1].end], log[events[slices.IndexFunc(events, func(e framed) bool { return e.typ == writeRows })].start:]...)
	}, "small/binlog.000001")
	e := enginetest.Logs(t, folder)
	enginetest.Expect(t, e, "SELECT type FROM changes", "UPDATE\nDELETE")
	expectWarnings(t, e, "SELECT type FROM changes", "began before these logs")
}

func TestATimeWindowPastADamagedFileCanBeRead(t *testing.T) {
	from := enginetest.Query(t, enginetest.Logs(t, "testdata/omissions"), "SELECT MAX(commit_time) FROM changes").Rows[0][0]
	folder := folderOf(t, func(log []byte) []byte {
		if strings.Contains(string(log), "TRUNCATE") {
			log[len(log)-80] ^= 1
		}
		return log
	}, "omissions/binlog.000001", "omissions/binlog.000002", "omissions/binlog.000003")
	enginetest.Expect(t, enginetest.Open(t, engine.Options{Sources: []string{folder}, From: from}), "SELECT table_name FROM changes", "clean")
}

// testdata/rolling.sql has p0 and p1 in its first file, and p1 and p2 in its last.
func TestPartitionTablesKeepToTheWindow(t *testing.T) {
	const query = "SELECT partition_name, partition_id, inserts FROM partition_stats"
	open := func(from, to string) *engine.Engine {
		return enginetest.Open(t, engine.Options{Sources: []string{"testdata/rolling"}, From: from, To: to})
	}
	enginetest.Expect(t, open("", "binlog.000002:4"), query, "p0 | 0 | 0\np1 | 1 | 1")
	enginetest.Expect(t, open("binlog.000003:4", ""), query, "p1 | 0 | 0\np2 | 1 | 1")
	expectWarnings(t, open("", ""), "SELECT COUNT(*) FROM changes WHERE partition_name = 'p1'")
	expectWarnings(t, open("", ""), "SELECT * FROM partition_stats WHERE partition_name = 'P0'", "removed rows")
}

func TestRowsThatCannotBeToldApartFailOnlyTheirOwnTable(t *testing.T) {
	e := enginetest.Logs(t, "testdata/old-times/binlog.000002")
	enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes WHERE table_name = 'plain'", "1")
	for _, query := range []string{"SELECT COUNT(*) FROM changes", "SELECT inserts FROM transactions", "SELECT * FROM table_stats"} {
		if _, err := enginetest.Try(t.Context(), e, query); err == nil || !strings.Contains(err.Error(), "--schema") {
			t.Errorf("%s: %v", query, err)
		}
	}
	whole := enginetest.Logs(t, "testdata/old-times")
	enginetest.Expect(t, whole, "SELECT COUNT(*) FROM changes", "3")
	enginetest.Expect(t, whole, "SELECT new_at FROM d.old", "2026-01-02 03:04:05.678\nNULL")
}

// No build of MySQL 5.5 is at hand, so a 5.7 log is given its framing: no GTID
// events, no checksums, and no room for them in the format description.
func TestALogWithoutGTIDEventsOrChecksumFieldsReadsTheSame(t *testing.T) {
	const formatDescription, anonymousGTID, previousGTIDs, versionAt = 15, 34, 35, 19 + 2
	folder := folderOf(t, func(log []byte) []byte {
		old := slices.Clone(log[:4])
		for _, e := range splitEvents(log) {
			event := log[e.start : e.end-4]
			switch e.typ {
			case anonymousGTID, previousGTIDs:
				continue
			case formatDescription:
				event = event[:len(event)-1]
				copy(event[versionAt:], "5.5.62")
			}
			binary.LittleEndian.PutUint32(event[9:], uint32(len(event)))
			binary.LittleEndian.PutUint32(event[13:], uint32(len(old)+len(event)))
			old = append(old, event...)
		}
		return old
	}, "outcomes-5.7/binlog.000001", "outcomes-5.7/binlog.000002")
	e := enginetest.Logs(t, folder)
	enginetest.Expect(t, e, "SELECT GROUP_CONCAT(new_id), COUNT(DISTINCT transaction_id) FROM d.t", "1,3,6,7,9,11 | 5")
	enginetest.Expect(t, e, "SELECT DISTINCT server_version, status FROM files", "5.5.62-log | CLOSED")
}

func TestAWindowFailsOnceTheFileThatItStartsInIsPurged(t *testing.T) {
	folder := folderOf(t, nil, "rolling/binlog.000001", "rolling/binlog.000002", "rolling/binlog.000003")
	e := enginetest.Open(t, engine.Options{Sources: []string{folder}, From: "binlog.000001:4"})
	enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes", "2")
	if err := os.Remove(filepath.Join(folder, "binlog.000001")); err != nil {
		t.Fatal(err)
	}
	if _, err := enginetest.Try(t.Context(), e, "SELECT COUNT(*) FROM changes"); err == nil || !strings.Contains(err.Error(), "no such file among the logs") {
		t.Errorf("got %v", err)
	}
}
