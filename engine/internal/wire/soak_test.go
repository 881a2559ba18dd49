package wire_test

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binlogsql/binlogsql/engine"
)

const transfers = 120 // in testdata/ledger

// feeder copies recorded logs into a folder in pieces that end anywhere, as a
// reader might find a server's writes.
type feeder struct {
	// Of the transfers, no more than most and no fewer than least are wholly written.
	least, most atomic.Int64
}

func (f *feeder) feed(dir string, duration time.Duration, started chan<- struct{}) error {
	paths, _ := filepath.Glob("testdata/ledger/binlog.0*")
	random := rand.New(rand.NewPCG(3, 4))
	start := sync.OnceFunc(func() { close(started) })
	defer start()
	for _, path := range paths {
		log, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		out, err := os.Create(filepath.Join(dir, filepath.Base(path)))
		if err != nil {
			return err
		}
		event, deadline := 4, time.Now().Add(duration/time.Duration(len(paths)))
		for written := 0; written < len(log) && err == nil; {
			end := min(len(log), written+1+random.IntN(400))
			for event < len(log) && event+int(binary.LittleEndian.Uint32(log[event+9:])) <= end {
				if replication.EventType(log[event+4]) == replication.XID_EVENT {
					f.most.Add(1)
				}
				event += int(binary.LittleEndian.Uint32(log[event+9:]))
			}
			_, err = out.Write(log[written:end])
			f.least.Store(f.most.Load())
			if f.least.Load() > 0 {
				start()
			}
			time.Sleep(time.Until(deadline) * time.Duration(end-written) / time.Duration(len(log)-written))
			written = end
		}
		if err := errors.Join(err, out.Close()); err != nil {
			return err
		}
	}
	return nil
}

// countingQueries each give the number of transfers, by a different path through
// the engine, and NULL or nothing if the rows that they saw do not add up.
var countingQueries = []string{
	"SELECT IF(SUM(new_amount) = 0 AND MAX(new_id) = COUNT(*), COUNT(*) DIV 2, NULL) FROM bank.ledger",
	"SELECT MIN(n) FROM (SELECT COUNT(*) n FROM changes GROUP BY partition_name) p HAVING MIN(n) = MAX(n) AND COUNT(*) = 2",
	"SELECT COUNT(*) FROM bank.ledger a JOIN bank.ledger b ON a.transaction_id = b.transaction_id WHERE a.new_amount > 0 AND b.new_amount < 0",
	"SELECT COUNT(*) FROM transactions WHERE inserts = 2 AND status = 'committed'",
	"SELECT new_id DIV 2 FROM bank.ledger ORDER BY new_id DESC LIMIT 1",
	"SELECT inserts FROM partition_stats WHERE partition_name = 'p1'",
}

// act does one random thing that a client might. It returns the number of
// transfers that it saw, or -1 if it asked for none.
func act(ctx context.Context, db *sql.DB, random *rand.Rand) (seen int64, err error) {
	query := countingQueries[random.IntN(len(countingQueries))]
	switch random.IntN(8) {
	case 0:
		ctx, cancel := context.WithTimeout(ctx, time.Duration(random.IntN(20))*time.Millisecond)
		defer cancel()
		if _, err := db.ExecContext(ctx, "SELECT COUNT(*) FROM events a, events b, events c WHERE SLEEP(1) + a.size + b.size + c.size < 0"); err == nil {
			return -1, errors.New("a cancelled query succeeded")
		}
	case 1:
		if _, err := db.ExecContext(ctx, "SELECT /*+ MAX_EXECUTION_TIME(5) */ position FROM changes WHERE SLEEP(size) = 0"); codeOf(err) != 3024 {
			return -1, fmt.Errorf("a query past its time: got %w", err)
		}
	case 2:
		bad := []string{"SELEC", "SELECT nothing FROM changes", "DELETE FROM changes", "SELECT (SELECT position FROM changes) FROM changes"}
		if _, err := db.ExecContext(ctx, bad[random.IntN(len(bad))]); codeOf(err) == 0 {
			return -1, fmt.Errorf("a bad query: got %w", err)
		}
	case 3:
		for _, statement := range []string{"DROP TABLE IF EXISTS kept", "CREATE TEMPORARY TABLE kept AS " + query, "CREATE OR REPLACE VIEW v AS SELECT * FROM kept"} {
			if _, err := db.ExecContext(ctx, statement); err != nil {
				return -1, fmt.Errorf("%s: %w", statement, err)
			}
		}
		err = db.QueryRowContext(ctx, "SELECT * FROM v").Scan(&seen)
		return seen, err
	case 4:
		return streamLedger(ctx, db)
	default:
		if err := db.QueryRowContext(ctx, query).Scan(&seen); err != nil {
			return -1, fmt.Errorf("%s: %w", query, err)
		}
		return seen, nil
	}
	return -1, nil
}

// streamLedger reads every row through a prepared statement, and checks their order.
func streamLedger(ctx context.Context, db *sql.DB) (seen int64, err error) {
	rows, err := db.QueryContext(ctx, "SELECT new_id FROM bank.ledger WHERE new_id > ?", 0)
	if err != nil {
		return -1, err
	}
	defer rows.Close()
	var id, count int64
	for rows.Next() {
		if count++; rows.Scan(&id) != nil || id != count {
			return -1, fmt.Errorf("row %d has the id %d", count, id)
		}
	}
	if count%2 != 0 {
		return -1, fmt.Errorf("%d rows are not whole transfers", count)
	}
	return count / 2, rows.Err()
}

// usage is what the process holds. It counts files only where /proc lists them.
type usage struct{ goroutines, files, heap int }

func currentUsage() usage {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	files, _ := os.ReadDir("/proc/self/fd")
	return usage{runtime.NumGoroutine(), len(files), int(memory.HeapAlloc)}
}

func TestManyClientsOnAGrowingLogGetRightAnswersAndLeakNothing(t *testing.T) {
	duration := 3 * time.Second
	if os.Getenv("BINLOGSQL_TEST_SOAK") != "" {
		duration = 20 * time.Second
	}
	dir, started, fed := t.TempDir(), make(chan struct{}), make(chan error, 1)
	var logs feeder
	go func() { fed <- logs.feed(dir, duration, started) }()
	<-started
	s := serve(t, dir, engine.ServeOptions{})
	first := s.connect(t)
	for _, query := range countingQueries {
		cell(t, first, query) // what is built once is not a leak
	}
	before := currentUsage()

	var clients sync.WaitGroup
	var answers atomic.Int64
	for i := range 32 {
		db, random := s.connect(t), rand.New(rand.NewPCG(uint64(i), 5))
		clients.Go(func() {
			defer db.Close()
			for least := int64(0); least < transfers && !t.Failed(); {
				least = logs.least.Load()
				seen, err := act(t.Context(), db, random)
				if most := logs.most.Load(); err != nil || seen >= 0 && (seen < least || seen > most) {
					t.Errorf("saw %d transfers while %d to %d were written: %v", seen, least, most, err)
				}
				answers.Add(1)
			}
		})
	}
	if err := <-fed; err != nil || logs.least.Load() != transfers {
		t.Errorf("fed %d transfers: %v", logs.least.Load(), err)
	}
	clients.Wait()

	var after usage
	defer func() { t.Logf("%d actions; before %+v, after %+v", answers.Load(), before, after) }()
	waitFor(t, "goroutines, files and memory to be given back", func() bool {
		after = currentUsage()
		// The feeder's goroutine and file were counted before.
		return after.goroutines < before.goroutines && after.files <= before.files && after.heap < before.heap+2<<20
	})
	if got := cell(t, first, "SELECT COUNT(*) FROM information_schema.processlist"); got != "1" {
		t.Errorf("%s sessions are left", got)
	}
}
