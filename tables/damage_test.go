package tables_test

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
)

const smallQuery = "SELECT type, partition_id, row_before, row_after, query FROM changes"

// smallRows is what testdata/small.sql does.
var smallRows = [][]string{
	{"INSERT", "1", "NULL", `{"id": 1, "name": "one", "j": {"a": [1]}}`, `INSERT INTO t VALUES (1, 'one', '{"a": [1]}'), (2, NULL, NULL)`},
	{"INSERT", "0", "NULL", `{"id": 2, "name": null, "j": null}`, `INSERT INTO t VALUES (1, 'one', '{"a": [1]}'), (2, NULL, NULL)`},
	{"UPDATE", "0", `{"id": 1, "name": "one", "j": {"a": [1]}}`, `{"id": 4, "name": "xxxxxxxxx", "j": {"a": [1]}}`, "NULL"},
	{"DELETE", "0", `{"id": 2, "name": null, "j": null}`, "NULL", "NULL"},
}

var placedError = regexp.MustCompile(`^binlog\.000001: event at \d+: \S+`)

// rewritten is one engine over one log whose bytes a test keeps replacing.
type rewritten struct {
	*engine.Engine
	path  string
	sound []byte
}

func rewritable(t testing.TB, folder string) rewritten {
	t.Helper()
	sound, err := os.ReadFile(filepath.Join("testdata", folder, "binlog.000001"))
	if err != nil {
		t.Fatal(err)
	}
	r := rewritten{path: filepath.Join(t.TempDir(), "binlog.000001"), sound: sound}
	r.write(t, sound)
	r.Engine = enginetest.Logs(t, r.path)
	return r
}

func (r rewritten) write(t testing.TB, log []byte) {
	t.Helper()
	if err := os.WriteFile(r.path, log, 0o600); err != nil {
		t.Fatal(err)
	}
}

func (r rewritten) try(t testing.TB, log []byte, query string) (enginetest.Result, error) {
	t.Helper()
	r.write(t, log)
	return enginetest.Try(t.Context(), r, query)
}

func TestEveryFlippedByteGivesTheRightRowsOrAnError(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a query for each byte")
	}
	log := rewritable(t, "small")
	enginetest.Expect(t, log, smallQuery, enginetest.Text(smallRows))
	for at := range log.sound {
		for _, mask := range []byte{0x01, 0x10, 0x80, 0xff} {
			damaged := bytes.Clone(log.sound)
			damaged[at] ^= mask
			result, err := log.try(t, damaged, smallQuery)
			if err != nil && !placedError.MatchString(err.Error()) {
				t.Errorf("byte %d ^ %#x: the error names no file, offset and cause: %v", at, mask, err)
			}
			if err == nil && enginetest.Text(result.Rows) != enginetest.Text(smallRows) {
				t.Errorf("byte %d ^ %#x: no error, and rows %q", at, mask, result.Rows)
			}
		}
	}
}

// Without checksums a flip can change a value unseen. It must still not crash or hang.
func TestEveryFlippedByteWithoutChecksumsEndsCleanly(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a query for each byte")
	}
	log := rewritable(t, "small-unchecked")
	enginetest.Expect(t, log, smallQuery, enginetest.Text(smallRows))
	for at := range log.sound {
		damaged := bytes.Clone(log.sound)
		damaged[at] ^= 0xff
		expectCleanEnd(t, log, damaged)
	}
}

func expectCleanEnd(t *testing.T, log rewritten, damaged []byte) {
	t.Helper()
	for _, table := range []string{"changes", "events", "transactions", "statements", "partition_stats"} {
		_, err := log.try(t, damaged, "SELECT * FROM "+table)
		if err != nil && (!placedError.MatchString(err.Error()) || strings.Contains(err.Error(), "runtime error")) {
			t.Fatalf("%s: %v", table, err)
		}
	}
}

func FuzzLog(f *testing.F) {
	log := rewritable(f, "small-unchecked")
	f.Add(log.sound)
	f.Fuzz(func(t *testing.T, damaged []byte) { expectCleanEnd(t, log, damaged) })
}

func TestEveryCutGivesTheWholeTransactionsBeforeItAndAWarning(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a query for each byte")
	}
	for _, folder := range []string{"small", "small-unchecked"} {
		log := rewritable(t, folder)
		events := splitEvents(log.sound)
		// The commits are the two Xid events and the payload.
		var rowEnds []int
		for _, e := range events {
			if e.typ == xidEvent || e.typ == payloadEvent {
				rowEnds = append(rowEnds, e.end)
			}
		}
		rowEnds = slices.Insert(rowEnds, 0, rowEnds[0])
		for size := range len(log.sound) {
			result, err := log.try(t, log.sound[:size], smallQuery)
			if size < events[0].end {
				if err == nil || !placedError.MatchString(err.Error()) {
					t.Errorf("%s cut at %d, inside its first event: %v", folder, size, err)
				}
				continue
			}
			whole, _ := slices.BinarySearch(rowEnds, size+1)
			if err != nil || enginetest.Text(result.Rows) != enginetest.Text(smallRows[:whole]) ||
				len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], "cut short") {
				t.Errorf("%s cut at %d: %d rows, want %d; warnings %q; error %v", folder, size, len(result.Rows), whole, result.Warnings, err)
			}
		}
	}
}

const xidEvent, incidentEvent, payloadEvent = 16, 26, 40

type framed struct {
	typ        byte
	start, end int
}

func splitEvents(log []byte) (events []framed) {
	for start := 4; start < len(log); start = events[len(events)-1].end {
		events = append(events, framed{log[start+4], start, start + int(binary.LittleEndian.Uint32(log[start+9:]))})
	}
	return events
}

// madeEvent is a checksummed event, for what no server writes on request.
func madeEvent(typ byte, flags uint16, body []byte) []byte {
	e := make([]byte, 19, 19+len(body)+4)
	e[4] = typ
	binary.LittleEndian.PutUint32(e[9:], uint32(cap(e)))
	binary.LittleEndian.PutUint16(e[17:], flags)
	e = append(e, body...)
	return binary.LittleEndian.AppendUint32(e, crc32.ChecksumIEEE(e))
}

// withEvent puts an event before a log's last.
func withEvent(log, event []byte) []byte {
	events := splitEvents(log)
	return slices.Insert(bytes.Clone(log), events[len(events)-1].start, event...)
}

func TestAnUnknownEventIsSkippedOnlyIfItSaysSo(t *testing.T) {
	const unknown, ignorable = 99, 0x80
	log := rewritable(t, "small")
	if _, err := log.try(t, withEvent(log.sound, madeEvent(unknown, 0, nil)), smallQuery); err == nil || !strings.Contains(err.Error(), "unknown event type 99") {
		t.Errorf("got %v", err)
	}
	log.write(t, withEvent(log.sound, madeEvent(unknown, ignorable, nil)))
	enginetest.Expect(t, log, smallQuery, enginetest.Text(smallRows))
}

func TestAnIncidentIsAWarning(t *testing.T) {
	log := rewritable(t, "small")
	log.write(t, withEvent(log.sound, madeEvent(incidentEvent, 0, []byte("\x01\x00\x04lost"))))
	expectWarnings(t, log.Engine, "SELECT COUNT(*) FROM changes", "incident")
}

func TestForeignAndEncryptedFilesAreNamedAsSuch(t *testing.T) {
	log := rewritable(t, "small")
	for content, want := range map[string]string{"\xfdbin\x01\x01": "encrypted", "PK\x03\x04 an archive": "not a binary log"} {
		if _, err := log.try(t, []byte(content), smallQuery); err == nil || !strings.Contains(err.Error(), want) || !placedError.MatchString(err.Error()) {
			t.Errorf("%q: %v", content, err)
		}
	}
	_, err := enginetest.Try(t.Context(), enginetest.Logs(t, "testdata/encrypted-mariadb"), "SELECT COUNT(*) FROM changes")
	if err == nil || !strings.Contains(err.Error(), "encrypted") {
		t.Errorf("an encrypted MariaDB log: %v", err)
	}
}

func TestTheBoundThatADamageErrorNamesReadsWhatIsIntact(t *testing.T) {
	log := rewritable(t, "small")
	damaged := bytes.Clone(log.sound)
	damaged[len(damaged)-60] ^= 1
	_, err := log.try(t, damaged, smallQuery)
	bound := regexp.MustCompile(`--to (\S+)`).FindStringSubmatch(err.Error())
	if bound == nil {
		t.Fatal(err)
	}
	intact := enginetest.Open(t, engine.Options{Sources: []string{log.path}, To: bound[1]})
	enginetest.Expect(t, intact, smallQuery, enginetest.Text(smallRows[:3]))
	enginetest.Expect(t, intact, "SELECT status FROM files", "DAMAGED")
}

// The log is padded, in a sparse file, with events that a reader may ignore.
func TestPositionsPast4GiBAreCounted(t *testing.T) {
	if testing.Short() {
		t.Skip("reads 4 GiB")
	}
	log := rewritable(t, "small")
	plain := enginetest.Query(t, log, "SELECT position FROM changes WHERE type = 'DELETE'").Rows[0][0]
	split, padding := splitEvents(log.sound)[2].start, madeEvent(28, 0x80, make([]byte, 8<<20))
	file, err := os.OpenFile(log.path, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	write := func(b []byte, at int64) {
		if _, err := file.WriteAt(b, at); err != nil {
			t.Fatal(err)
		}
	}
	write(make([]byte, len(log.sound)-split), int64(split))
	at := int64(split)
	for ; at < 1<<32; at += int64(len(padding)) {
		write(padding[:19], at)
		write(padding[len(padding)-4:], at+int64(len(padding))-4)
	}
	write(log.sound[split:], at)
	before, _ := strconv.ParseInt(plain, 10, 64)
	enginetest.Expect(t, log, "SELECT position, old_id FROM d.t WHERE type = 'DELETE'", strconv.FormatInt(before+at-int64(split), 10)+" | 2")
}
