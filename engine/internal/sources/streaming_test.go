package sources

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const (
	cacheLimit = 4 << 20
	// The logs have 45 MB, and each of the three is larger than the cache.
	logCount, batchesPerLog, rowsPerBatch = 3, 100, 150
	rowCount                              = logCount * batchesPerLog * rowsPerBatch

	totals = "SELECT COUNT(*), SUM(CRC32(new_v)) FROM d.t"
)

// distant is one server's logs, on that server and in a store.
type distant struct {
	db    *mysqltest.Server
	proxy *mysqltest.Proxy
	store *store
	// totals is the server's own answer to that query, and size is that of the logs.
	totals string
	size   int64
}

func TestDistantLogs(t *testing.T) {
	d := distant{db: mysqltest.Start(t, mysqltest.MySQL84), store: startStore(t)}
	d.proxy = mysqltest.NewProxy(t, d.db.Port)
	d.db.Exec(t, "CREATE DATABASE d", "CREATE TABLE d.t (id INT AUTO_INCREMENT PRIMARY KEY, v VARBINARY(1000)) PARTITION BY HASH (id) PARTITIONS 2")
	batch := "INSERT INTO d.t (v) VALUES (RANDOM_BYTES(1000))" + strings.Repeat(", (RANDOM_BYTES(1000))", rowsPerBatch-1)
	for range logCount {
		d.db.Exec(t, append(slices.Repeat([]string{batch}, batchesPerLog), "FLUSH BINARY LOGS")...)
	}
	d.totals = enginetest.Text(d.db.Rows(t, "SELECT COUNT(*), SUM(CRC32(v)) FROM d.t"))
	for i, name := range logNames(t, d.db) {
		log := d.log(t, name)
		d.size += int64(len(log))
		d.store.put(t, "plain/"+name, log)
		var packed bytes.Buffer
		w := lz4.NewWriter(&packed)
		_, err := w.Write(log)
		must(t, err)
		must(t, w.Close())
		d.store.put(t, fmt.Sprintf("dated/2027-01-0%d/%s.lz4", i+1, name), packed.Bytes())
	}
	t.Setenv("BINLOGSQL_CACHE_SIZE", strconv.Itoa(cacheLimit))
	for name, source := range map[string]string{"server": "mysql://root@" + d.proxy.Address, "bucket": "s3://logs/plain", "archives in a bucket": "s3://logs/dated/"} {
		t.Run(name+": logs of ten times the cache stream through", func(t *testing.T) { d.streamThrough(t, source) })
		t.Run(name+": dropped connections", func(t *testing.T) { d.dropConnections(t, source) })
		t.Run(name+": a cache that cannot be written", func(t *testing.T) {
			options := engine.Options{Source: engine.SourceOptions{CacheDir: writeFile(t, filepath.Join(t.TempDir(), "file"), nil)}}
			_, err := enginetest.Try(t.Context(), open(t, options, source), totals)
			wantError(t, err, "the cache cannot be written", "BINLOGSQL_CACHE_DIR")
		})
	}
	t.Run("a second count fetches under 1% of a bucket", d.countTwice)
	t.Run("a slow server holds up only the queries that need it", d.stallServer)
	t.Run("an object that is replaced midway", d.replaceObject)
	t.Run("a follower of an object that is written again as it grows", d.growObject)
	t.Run("a listing of several pages", d.listPages)
	t.Run("keys and refusals", d.refuse)
}

func (d distant) log(t *testing.T, name string) []byte {
	return readFile(t, filepath.Join(d.db.LogDir, name))
}

func (d distant) streamThrough(t *testing.T, source string) {
	cache, largest := t.TempDir(), int64(0)
	watching, stop := context.WithCancel(t.Context())
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer stop()
	watcher.Go(func() {
		for ; watching.Err() == nil; time.Sleep(5 * time.Millisecond) {
			// The names are taken at one moment, so a block and the one that takes its room are not both counted.
			var size int64
			eachFile(cache, func(_ string, n int64) { size += n })
			largest = max(largest, size)
		}
	})
	e := open(t, engine.Options{Source: engine.SourceOptions{CacheDir: cache}, Threads: 4}, source)
	enginetest.Expect(t, e, totals, d.totals)
	enginetest.Expect(t, e, "SELECT file, type FROM changes ORDER BY file DESC, position DESC LIMIT 1", "binlog.000003 | INSERT")
	if result, err := e.Export(t.Context(), engine.ExportOptions{Dir: t.TempDir()}); err != nil || result.Rows != rowCount {
		t.Errorf("exported %d rows, %v", result.Rows, err)
	}
	f := follow(t, e, "SELECT new_id FROM d.t", "")
	f.await(t, "all rows", func() bool { return len(f.rows) == rowCount })
	stop()
	if watcher.Wait(); largest < cacheLimit/2 || largest > cacheLimit*9/8 || d.size < 10*cacheLimit {
		t.Errorf("the cache had up to %d bytes, of %d", largest, d.size)
	}
}

func (d distant) dropConnections(t *testing.T, source string) {
	cutAfter := func(bytes int64) {
		d.proxy.CutAfter.Store(bytes)
		d.store.proxy.CutAfter.Store(bytes)
	}
	defer cutAfter(0)
	e := open(t, engine.Options{}, source)
	cutAfter(3 << 20)
	enginetest.Expect(t, e, totals, d.totals)
	cutAfter(100)
	_, err := enginetest.Try(t.Context(), e, totals)
	if err == nil || !strings.Contains(err.Error(), "connection was lost") && !strings.Contains(err.Error(), "cannot log in") {
		t.Errorf("got %v", err)
	}
	cutAfter(0)
	enginetest.Expect(t, e, totals, d.totals)
}

func (d distant) countTwice(t *testing.T) {
	for _, source := range []string{"s3://logs/plain", "s3://logs/dated"} {
		options := engine.Options{Source: engine.SourceOptions{CacheDir: t.TempDir()}}
		for range 2 {
			d.store.proxy.Received.Store(0)
			e := open(t, options, source)
			enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes", strconv.Itoa(rowCount))
			must(t, e.Close())
		}
		if fetched := d.store.proxy.Received.Load(); fetched > d.size/100 {
			t.Errorf("%s: fetched %d of %d bytes", source, fetched, d.size)
		}
	}
}

func (d distant) stallServer(t *testing.T) {
	e := open(t, engine.Options{}, "mysql://root@"+d.proxy.Address, "../../../examples/employees")
	const inServers = "SELECT COUNT(*) FROM changes WHERE file LIKE '%%/binlog.00000%d' AND file LIKE '127%%'"
	d.proxy.StallAfter.Store(1 << 20)
	d.proxy.Received.Store(0)
	stalled := make(chan error)
	go func() {
		_, err := enginetest.Try(t.Context(), e, fmt.Sprintf(inServers, 2))
		stalled <- err
	}()
	eventually(t, "the transfer", func() bool { return d.proxy.Received.Load() > 1<<20 })
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	for _, query := range []string{"SELECT COUNT(*) FROM changes WHERE file LIKE 'employees/%'", fmt.Sprintf(inServers, logCount+1)} {
		if _, err := enginetest.Try(ctx, e, query); err != nil {
			t.Errorf("%s: %v", query, err)
		}
	}
	d.proxy.StallAfter.Store(0)
	must(t, <-stalled)
}

func (d distant) replaceObject(t *testing.T) {
	d.store.put(t, "replaced/binlog.000001", d.log(t, "binlog.000001"))
	e := open(t, engine.Options{Threads: 1}, "s3://logs/replaced/binlog.000001")
	rows, err := e.Query(t.Context(), "SELECT new_v FROM d.t")
	must(t, err)
	defer rows.Close()
	rows.Next()
	d.store.put(t, "replaced/binlog.000001", d.log(t, "binlog.000002"))
	for count := 0; rows.Next(); count++ {
		if count == batchesPerLog*rowsPerBatch {
			t.Fatal("more rows than the log has")
		}
	}
	wantError(t, rows.Err(), "binlog.000001", "replaced while it was being read")
	first := strconv.Itoa(batchesPerLog*rowsPerBatch + 1)
	if got := enginetest.Query(t, e, "SELECT MIN(new_col_1) FROM d.t"); enginetest.Text(got.Rows) != first {
		t.Errorf("the next query gave %v", got)
	}
}

func (d distant) growObject(t *testing.T) {
	log := d.log(t, "binlog.000001")
	var commits []int
	for _, row := range d.db.Rows(t, "SHOW BINLOG EVENTS IN 'binlog.000001'") {
		if end, _ := strconv.Atoi(row[4]); row[2] == "Xid" {
			commits = append(commits, end)
		}
	}
	upload := func(batches int) {
		d.store.put(t, "growing/binlog.000001", log[:commits[batches-1]])
		d.store.put(t, "growing/binlog.000001.json", []byte("{}"))
	}
	upload(90)
	f := follow(t, open(t, engine.Options{}, "s3://logs/growing"), "SELECT new_id FROM d.t", "")
	f.await(t, "90 batches", func() bool { return len(f.rows) == 90*rowsPerBatch })
	d.store.proxy.Received.Store(0)
	upload(91)
	f.await(t, "91 batches", func() bool { return len(f.rows) == 91*rowsPerBatch })
	if fetched := d.store.proxy.Received.Load(); fetched > int64(len(log))/10 {
		t.Errorf("one more batch fetched %d bytes", fetched)
	}
}

func (d distant) listPages(t *testing.T) {
	const examples = "../../../examples/employees"
	for i := range 1100 {
		d.store.put(t, fmt.Sprintf("paged/backups/part-%d", i), nil)
	}
	packer, err := zstd.NewWriter(nil)
	must(t, err)
	d.store.put(t, "paged/binlog_005/binlog.000001.zst", packer.EncodeAll(readFile(t, examples+"/binlog.000001"), nil))
	d.store.put(t, "paged-too/binlog.000001", []byte("not of that folder"))
	const query = "SELECT * FROM changes"
	if got, want := answer(t, open(t, engine.Options{}, "s3://logs/paged"), query), answer(t, open(t, engine.Options{}, examples+"/binlog.000001"), query); got != want {
		t.Errorf("got %.300s", got)
	}
}

func (d distant) refuse(t *testing.T) {
	try := func(source string) error {
		e, err := engine.Open(t.Context(), engine.Options{Sources: []string{source}, Source: engine.SourceOptions{CacheDir: t.TempDir()}})
		if err == nil {
			defer e.Close()
			_, err = enginetest.Try(t.Context(), e, "SELECT file FROM files")
		}
		if err != nil && strings.Contains(err.Error(), "made-up") {
			t.Errorf("a key is in %v", err)
		}
		return err
	}
	wantError(t, try("s3://logs/absent"), "holds no objects")
	wantError(t, try("s3://absent/logs"), "NoSuchBucket")
	wantError(t, try("s3://reader:made-up/secret@logs/plain"), "AWS_ACCESS_KEY_ID")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "another-made-up-secret")
	wantError(t, try("s3://logs/plain"), "check the keys")
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	wantError(t, try("s3://logs/plain"), "no keys were found")
	t.Setenv("AWS_PROFILE", "archive")
	wantError(t, try("s3://logs/plain"), "profile archive gives no keys")
	writeFile(t, os.Getenv("AWS_SHARED_CREDENTIALS_FILE"), []byte("[archive]\naws_access_key_id = "+accessKey+"\naws_secret_access_key = "+secretKey+"\n"))
	must(t, try("s3://logs/plain"))
}
