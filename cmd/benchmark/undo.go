//go:build unix

package main

import (
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

const damagedRows = 200_000

// undoUnderTraffic reverts an update of every row of sysbench's table, while sysbench writes to those rows.
func (b *bench) undoUnderTraffic() error {
	if _, err := exec.LookPath("sysbench"); err != nil {
		return fmt.Errorf("install the package sysbench: %w", err)
	}
	fmt.Printf("\n### Undoing %d damaged rows under sysbench\n\n"+
		"| | Seconds | Restored | Left | Longest transaction | Target | MB | sysbench's transactions a second | Its errors |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|\n", damagedRows)
	for _, way := range [][2]string{{"As SQL", "DO 0"}, {"With a trigger, as rows events", "CREATE TRIGGER counts AFTER UPDATE ON sbtest1 FOR EACH ROW SET @updates = @updates + 1"}} {
		if err := mysqltest.WithServer(mysqltest.MySQL84, func(s *mysqltest.Server) error { return b.undoOn(s, way[0], way[1]) }); err != nil {
			return err
		}
	}
	return nil
}

func sysbench(s *mysqltest.Server, arguments ...string) *exec.Cmd {
	return exec.Command("sysbench", append([]string{
		"oltp_write_only", "--mysql-host=127.0.0.1", "--mysql-port=" + strconv.Itoa(s.Port), "--mysql-user=root", "--table-size=" + strconv.Itoa(damagedRows),
	}, arguments...)...)
}

// sysbenchReport is a line for one second of its run.
var sysbenchReport = regexp.MustCompile(`tps: ([\d.]+) .* err/s:? ([\d.]+)`)

func (b *bench) undoOn(s *mysqltest.Server, name, setUp string) error {
	if _, err := s.Script("CREATE DATABASE sbtest; SET GLOBAL innodb_buffer_pool_size = 1 << 30"); err != nil {
		return err
	}
	if out, err := sysbench(s, "prepare").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	if _, err := s.Script("USE sbtest; " + setUp + "; CREATE TABLE good (PRIMARY KEY (id)) SELECT id, c FROM sbtest1; FLUSH BINARY LOGS; UPDATE sbtest1 SET c = 'damaged'"); err != nil {
		return err
	}
	var reports strings.Builder
	traffic := sysbench(s, "--threads=4", "--rate=500", "--time=0", "--report-interval=1", "--rand-type=uniform", "run")
	traffic.Stdout = &reports
	if err := traffic.Start(); err != nil {
		return err
	}
	time.Sleep(2 * time.Second)
	var left strings.Builder
	took, err := b.once(job{mayFail: true, args: []string{
		b.binary, "undo", "--no-defaults", "--from", "binlog.000002:4", "--where", "row_after->>'$.c' = 'damaged' AND row_before->>'$.c' <> 'damaged'",
		"--skip-conflicts", "--target", s.Address("root"), s.Address("root"),
	}}, &left)
	if err = errors.Join(err, traffic.Process.Kill()); err != nil {
		return err
	}
	_ = traffic.Wait() // It has been killed.
	restored, longest, err := checkRepairs(s)
	leftRows := strings.Count(left.String(), "\n")
	if damaged, _ := s.Script("SELECT COUNT(*) AS n FROM sbtest.sbtest1 WHERE c = 'damaged'"); err == nil && (damaged != "n\n0\n" || restored+leftRows != damagedRows) {
		err = fmt.Errorf("%d rows were restored and %d left, and the damaged ones now count %q", restored, leftRows, damaged)
	}
	var transactions, failures float64
	seconds := sysbenchReport.FindAllStringSubmatch(reports.String(), -1)
	for _, second := range seconds {
		done, _ := strconv.ParseFloat(second[1], 64)
		failed, _ := strconv.ParseFloat(second[2], 64)
		transactions, failures = transactions+done, failures+failed
	}
	if err == nil {
		fmt.Printf("| %s | %.1f | %d | %d | %.2f s | at most %s | %d | %.0f | %.0f |\n", name, took.seconds, restored, leftRows, longest.Seconds(),
			b.verdict(1, longest <= time.Second), took.megabytes, transactions/float64(len(seconds)), failures)
	}
	return err
}

// checkRepairs reads, with go-mysql, the transactions that wrote to undo's ledger. Each of their updates must have replaced
// the damage with the good value, and changed nothing else. None can have lasted longer than the time since the commit before.
func checkRepairs(s *mysqltest.Server) (restored int, longest time.Duration, _ error) {
	good, err := mysqltest.TextRows(s.DB, "SELECT c FROM sbtest.good ORDER BY id")
	if err != nil {
		return 0, 0, err
	}
	var updates [][]any
	var commit, previous time.Time
	err = replication.NewBinlogParser().ParseFile(logsIn(s.LogDir)[1], 0, func(e *replication.BinlogEvent) error {
		switch e := e.Event.(type) {
		case *replication.GTIDEvent:
			updates, commit = nil, e.ImmediateCommitTime()
		case *replication.RowsEvent:
			if string(e.Table.Table) != "undone" {
				updates = append(updates, e.Rows...)
				return nil
			}
			for pair := range slices.Chunk(updates, 2) {
				const id, c = 0, 2
				was, is := pair[0], pair[1]
				if restored++; was[c] != "damaged" || is[c] != good[is[id].(int32)-1][0] || !slices.Equal(slices.Replace(was, c, c+1, is[c]), is) {
					return fmt.Errorf("undo has changed %v into %v", was, is)
				}
			}
			if !previous.IsZero() {
				longest = max(longest, commit.Sub(previous))
			}
			updates, previous = nil, commit
		}
		return nil
	})
	return restored, longest, err
}
