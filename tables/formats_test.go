package tables_test

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

// The log was recorded on 2 January 2027, and its statements claim September 2020.
func TestTheCommitTimeIsTheLoggedOneWithOrWithoutAnOriginal(t *testing.T) {
	const logs, recorded = "testdata/commit-times", "2027-01-02"
	enginetest.Expect(t, enginetest.Logs(t, logs), "SELECT DATE(commit_time), start_time, original_commit_time FROM transactions WHERE inserts > 0",
		recorded+" | 2020-09-13 12:26:41 | NULL\n"+recorded+" | 2020-09-13 12:26:42 | 2020-09-13 12:26:42.500000")
	enginetest.Expect(t, enginetest.Open(t, engine.Options{Sources: []string{logs}, From: recorded}), "SELECT new_id FROM d.t", "1\n2")
	enginetest.Expect(t, enginetest.Open(t, engine.Options{Sources: []string{logs}, To: recorded}), "SELECT COUNT(*) FROM changes", "0")
}

func TestMariaDBIsRecognisedWhateverVersionItClaims(t *testing.T) {
	const query, want = "SELECT row_after FROM changes", `{"y": 2020, "n": -1, "g": null, "s": "é", "u": "é"}`
	log := rewritable(t, "disguised")
	enginetest.Expect(t, log, query, want)
	// The other claims are rewritten into the recorded log.
	for _, claim := range []string{"9.6.0", "5.1.1", "secret"} {
		first := splitEvents(log.sound)[0]
		body := bytes.Clone(log.sound[first.start+19 : first.end-4])
		copy(body[2:52], make([]byte, 50))
		copy(body[2:], claim)
		log.write(t, slices.Concat(log.sound[:first.start], madeEvent(first.typ, 0, body), log.sound[first.end:]))
		enginetest.Expect(t, log, query, want)
	}
}

// oldLog is the start of a log from before checksums.
func oldLog(typ byte, headerSize int, format uint16, version string, rest []byte) []byte {
	e := make([]byte, headerSize+56)
	e[4] = typ
	binary.LittleEndian.PutUint32(e[9:], uint32(len(e)+len(rest)))
	binary.LittleEndian.PutUint16(e[headerSize:], format)
	copy(e[headerSize+2:], version)
	return slices.Concat([]byte("\xfebin"), e, rest)
}

// No such server is at hand: these inputs are made from the formats' descriptions, some inside a recorded log.
func TestMadeUpLogsOfUnsupportedFormatsAreNamedAndNotCalledDamaged(t *testing.T) {
	mysql, mariaDB := rewritable(t, "small"), rewritable(t, "disguised")
	lengths50 := []byte{19, 56, 13, 0, 8, 0, 18, 0, 4, 4, 4, 4, 18, 0, 0, 75, 0, 4, 26}
	for want, content := range map[string][]byte{
		`MySQL "3.23.58-log"`:     oldLog(1, 13, 1, "3.23.58-log", nil),
		`MySQL "4.1.22-log"`:      oldLog(1, 19, 3, "4.1.22-log", nil),
		`MySQL "5.0.96-log"`:      oldLog(15, 19, 4, "5.0.96-log", lengths50),
		"InnoDB-based binary log": append([]byte("\xfe\xfe\x0d\x01\x0e\x00\x00\x00\x01"), make([]byte, 500)...),
		"encrypted":               append(withEvent(mysql.sound, madeEvent(159, 0, make([]byte, 17))), "ciphertext"...),
		"Partial_rows":            withEvent(mariaDB.sound, madeEvent(172, 0, []byte("\x02\x00\x00\x00\x01\x00\x00\x00\x00piece"))),
		"unknown event type 99":   withEvent(mysql.sound, madeEvent(99, 0, nil)),
	} {
		_, err := mysql.try(t, content, smallQuery)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "damaged") || !placedError.MatchString(err.Error()) {
			t.Errorf("want %s, got %v", want, err)
		}
	}
	mysql.write(t, withEvent(mysql.sound, madeEvent(159, 0, make([]byte, 17))))
	enginetest.Expect(t, enginetest.Open(t, engine.Options{Sources: []string{mysql.path}, To: "binlog.000001:200"}), "SELECT status FROM files", "UNSUPPORTED")
}

// A recorded InnoDB log is rewritten: its first transaction also maps the table with which NDB opens each epoch.
func TestInsertsInARewrittenEpochOfNDBMayBeUpdates(t *testing.T) {
	const tableMapEvent = 19
	log := rewritable(t, "small")
	events := splitEvents(log.sound)
	first := events[slices.IndexFunc(events, func(e framed) bool { return e.typ == tableMapEvent })]
	status := madeEvent(tableMapEvent, 0, []byte("\xff\xff\x00\x00\x00\x00\x01\x00\x05mysql\x00\x10ndb_apply_status\x00\x01\x03\x00\x00"))
	log.write(t, slices.Insert(bytes.Clone(log.sound), first.end, status...))
	const doubt = "INSERTs into d.t in binlog.000001 may be UPDATEs"
	expectWarnings(t, log.Engine, "SELECT COUNT(*) FROM changes", doubt)
	expectWarnings(t, log.Engine, "SELECT * FROM net_changes('d.t')", doubt)
	expectWarnings(t, log.Engine, "SELECT 1 FROM d.t WHERE type = 'UPDATE'", doubt)
	expectWarnings(t, log.Engine, "SELECT 1 FROM d.t WHERE type = 'DELETE'")
	enginetest.Expect(t, log, "SELECT type, undo_sql IS NULL FROM changes_sql", "INSERT | 1\nINSERT | 1\nUPDATE | 0\nDELETE | 0")
}
