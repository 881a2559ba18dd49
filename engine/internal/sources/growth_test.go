package sources

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// bytesRead is all that this process has read so far, from files and sockets.
func bytesRead(t *testing.T) (n int64) {
	counts, err := os.ReadFile("/proc/self/io")
	mysqltest.Require(t, "/proc/self/io", err == nil)
	_, err = fmt.Sscanf(string(counts), "rchar: %d", &n)
	must(t, err)
	return n
}

func TestALongOpenLog(t *testing.T) {
	db := mysqltest.Start(t, mysqltest.MySQL84)
	db.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT AUTO_INCREMENT PRIMARY KEY, v BLOB)")
	// 12 MB of short transactions, of which nearly all bytes lie inside one, and then one of 12 MB.
	db.Exec(t, slices.Repeat([]string{"INSERT INTO d.t (v) VALUES (REPEAT('x', 20000)), (REPEAT('y', 20000))"}, 300)...)
	t.Run("an export commits within it", func(t *testing.T) {
		result, err := open(t, engine.Options{Threads: 1}, db.LogDir).Export(t.Context(), engine.ExportOptions{Dir: t.TempDir(), CommitBytes: 2 << 20})
		if err != nil || result.Rows != 600 || result.Files < 4 {
			t.Errorf("got %+v, %v", result, err)
		}
	})
	for _, source := range []string{db.LogDir, address(db)} {
		for _, threads := range []int{1, 4} {
			db.Exec(t, "INSERT INTO d.t (v) SELECT v FROM d.t WHERE id <= 600")
			e := open(t, engine.Options{Threads: threads, From: "now"}, source)
			f := follow(t, e, "SELECT new_id FROM d.t", "")
			f.expect(t)
			const commits = 20
			before := bytesRead(t)
			var want []string
			for range commits {
				db.Exec(t, "INSERT INTO d.t (v) VALUES ('z')")
				want = append(want, db.Rows(t, "SELECT LAST_INSERT_ID()")[0][0])
				f.expect(t, want...)
			}
			if each := (bytesRead(t) - before) / commits; each > 200_000 {
				t.Errorf("%s, on %d threads: each commit cost %d bytes", source, threads, each)
			}
			f.stop()
			enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes", strconv.Itoa(commits))
		}
	}
}
