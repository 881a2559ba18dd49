package decoder_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/decoder"
	"github.com/binlogsql/binlogsql/decoder/row"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/source"
)

const outcomes = "../tables/testdata/outcomes-"

// reader takes the increments of a folder whose logs the test changes.
type reader struct {
	t       *testing.T
	dir     string
	logs    *decoder.Logs
	reached decoder.Checkpoint
	ids     []int64
	parts   int
}

func newReader(t *testing.T) *reader { return &reader{t: t, dir: t.TempDir()} }

func readLog(t *testing.T, path string) []byte {
	t.Helper()
	log, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return log
}

// hold leaves just these files in the folder.
func (r *reader) hold(files map[string][]byte) {
	r.t.Helper()
	old, _ := filepath.Glob(filepath.Join(r.dir, "*"))
	for _, path := range old {
		if files[filepath.Base(path)] == nil {
			_ = os.Remove(path)
		}
	}
	for name, log := range files {
		if err := os.WriteFile(filepath.Join(r.dir, name), log, 0o600); err != nil {
			r.t.Fatal(err)
		}
	}
}

// read adds the ids that were inserted into d.t since the last call.
func (r *reader) read(size int64) (err error) {
	if r.logs == nil {
		options := decoder.Options{Sources: []string{r.dir}, Source: source.Options{CacheDir: r.t.TempDir()}}
		if r.logs, err = decoder.Open(r.t.Context(), options); err != nil {
			return err
		}
		r.t.Cleanup(func() { _ = r.logs.Close() })
	}
	snapshot, err := r.logs.Snapshot(r.t.Context(), nil)
	if err != nil {
		return err
	}
	return snapshot.After(r.reached, size, func(increment decoder.Increment) error {
		cursor := increment.Snapshot.NewCursor(decoder.Needs{})
		defer cursor.Close()
		var change row.Change
		for _, chunk := range increment.Snapshot.Chunks() {
			for cursor.Reset(chunk); cursor.NextRows(); {
				for cursor.Changes(&change); cursor.Status() == decoder.Committed && cursor.Stream.Table.Name == "t" && change.Next(); {
					cell, _ := change.After.Cell(0)
					r.ids = append(r.ids, cursor.Stream.Table.Columns[0].Int(cell))
				}
			}
		}
		r.reached, r.parts = increment.Checkpoint, r.parts+1
		return cursor.Err()
	})
}

func (r *reader) mustRead(size int64) {
	r.t.Helper()
	if err := r.read(size); err != nil {
		r.t.Fatal(err)
	}
}

// inUse is a log as its server had it when it was so long.
func inUse(log []byte, size int) []byte {
	log = slices.Clone(log[:size])
	log[4+17] |= 1
	return log
}

// kept is what the server's table held in the end; see outcomes.sql.
var kept = []int64{1, 3, 6, 7, 9, 11}

func TestEachCommitIsInOneIncrementWhileLogsGrowAndRotate(t *testing.T) {
	for _, version := range []string{"5.7", "8.4", "mariadb"} {
		first, second := readLog(t, outcomes+version+"/binlog.000001"), readLog(t, outcomes+version+"/binlog.000002")
		for _, stride := range []int{23, 301, 1500} {
			r := newReader(t)
			for size := 300; size < len(first); size += stride {
				r.hold(map[string][]byte{"binlog.000001": inUse(first, size)})
				r.mustRead(math.MaxInt64)
			}
			for size := 30; size < len(second)+stride; size += stride {
				r.hold(map[string][]byte{"binlog.000001": first, "binlog.000002": inUse(second, min(size, len(second)))})
				r.mustRead(1)
			}
			if slices.Sort(r.ids); !slices.Equal(r.ids, kept) {
				t.Errorf("%s, growing by %d: ids %v, want %v", version, stride, r.ids, kept)
			}
		}
	}
}

func TestLargeLogsComeInPartsAndUnchangedOnesInNone(t *testing.T) {
	r := newReader(t)
	r.hold(map[string][]byte{"binlog.000001": readLog(t, outcomes+"8.4/binlog.000001"), "binlog.000002": readLog(t, outcomes+"8.4/binlog.000002")})
	r.mustRead(1)
	parts := r.parts
	r.mustRead(1)
	if parts < 4 || r.parts != parts || !slices.Equal(r.ids, kept) {
		t.Errorf("%d parts, then %d, with ids %v", parts, r.parts, r.ids)
	}
}

func TestLogsThatWouldLoseOrRepeatChangesAreRefused(t *testing.T) {
	type files = map[string][]byte
	first, second := readLog(t, outcomes+"8.4/binlog.000001"), readLog(t, outcomes+"8.4/binlog.000002")
	other := readLog(t, "../examples/shop/binlog.000001")
	for _, c := range []struct {
		name          string
		before, after files
		want          string
	}{
		{"reset", files{"binlog.000001": first}, files{"binlog.000001": other}, "now holds other events"},
		{"reset after rotating", files{"binlog.000001": first, "binlog.000002": second}, files{"binlog.000001": other}, "not among these logs"},
		{"older copy", files{"binlog.000001": first}, files{"binlog.000001": inUse(first, 1500)}, "older copy"},
		{"purged while unread", files{"binlog.000001": inUse(first, 1500)}, files{"binlog.000002": second}, "purged before they were read"},
		{"purged while prepared", files{"binlog.000001": first}, files{"binlog.000002": second}, "XA COMMIT at binlog.000002"},
		{"gap", files{"binlog.000001": first}, files{"binlog.000001": first, "binlog.000003": second}, "between binlog.000001 and binlog.000003"},
		{"another series", files{"binlog.000001": first}, files{"binlog.000001": first, "copy.000001": first}, "copy.000001 is not of the logs"},
	} {
		r := newReader(t)
		r.hold(c.before)
		r.mustRead(math.MaxInt64)
		parts := r.parts
		r.hold(c.after)
		if err := r.read(math.MaxInt64); err == nil || !strings.Contains(err.Error(), c.want) || r.parts != parts {
			t.Errorf("%s: %v, and %d more parts; want %q", c.name, err, r.parts-parts, c.want)
		}
	}
}

func TestAFileThatWasReadToItsEndCanBePurged(t *testing.T) {
	r := newReader(t)
	for i, name := range []string{"binlog.000001", "binlog.000002", "binlog.000003"} {
		r.hold(map[string][]byte{name: readLog(t, "../examples/shop/"+name)})
		if r.mustRead(math.MaxInt64); r.parts != i+1 || r.reached[0].File != name {
			t.Fatalf("after %s: %d parts, up to %v", name, r.parts, r.reached)
		}
	}
}

// MariaDB's replica starts a new relay log wherever the last one is full.
func TestATransactionSplitBetweenRelayLogsIsInOneIncrement(t *testing.T) {
	server, relays := mysqltest.Start(t, mysqltest.MariaDB), t.TempDir()
	server.Exec(t, "CREATE DATABASE d", "USE d", "CREATE TABLE t (id INT PRIMARY KEY, v TEXT)")
	const batches, each = 3, 600
	for batch := range batches {
		server.Exec(t, fmt.Sprintf("INSERT INTO t SELECT %d + seq, REPEAT('x', 50) FROM seq_1_to_%d", batch*each, each))
	}
	replica := mysqltest.Start(t, mysqltest.MariaDB, "--server-id=2", "--max-relay-log-size=4096", "--relay-log="+filepath.Join(relays, "relay"))
	replica.Exec(t, fmt.Sprintf("CHANGE MASTER TO master_host = '127.0.0.1', master_port = %d, master_user = 'root'", server.Port), "START SLAVE IO_THREAD")
	live := &reader{t: t, dir: relays}
	for deadline := time.Now().Add(time.Minute); len(live.ids) < batches*each && time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		live.mustRead(math.MaxInt64)
	}

	stepped, files := newReader(t), map[string][]byte{}
	paths, _ := filepath.Glob(filepath.Join(relays, "relay.0*"))
	for _, path := range paths {
		files[filepath.Base(path)] = readLog(t, path)
		stepped.hold(files)
		stepped.mustRead(1)
	}
	want := fmt.Sprint(slices.Concat(server.Rows(t, "SELECT id FROM t ORDER BY id")...))
	if fmt.Sprint(live.ids) != want || fmt.Sprint(stepped.ids) != want || len(paths) < 3*batches {
		t.Errorf("%d ids as they came, and %d from %d files in turn", len(live.ids), len(stepped.ids), len(paths))
	}
}
