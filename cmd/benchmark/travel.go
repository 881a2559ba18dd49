//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// travel times AS OF against what it spares: a second server that loads a dump and applies the later logs.
func (b *bench) travel() error {
	fmt.Print("\n### Whole tables as of the end, from a dump of the midpoint, with `--max-memory=512M`\n\n" +
		"| | MySQL | `AS OF` | Ratio | Target | MB |\n|---|--:|--:|--:|--:|--:|\n")
	return errors.Join(b.travelOn(bulk), b.travelOn(oltp))
}

// tablesOf has the logged tables of some workloads.
var tablesOf = map[string][]string{bulk.name: {"shop.orders"}, oltp.name: {"bank.accounts", "bank.payments", "bank.outbox"}}

// midpoint is the middle transaction of a log, and Last the GTID of its last.
type midpoint struct {
	GTID, Last string
	Position   int64
}

func (b *bench) midpointOf(dir string) (middle midpoint, _ error) {
	var out strings.Builder
	const ask = `SELECT gtid, last, position FROM (SELECT gtid, position, ROW_NUMBER() OVER (ORDER BY position) AS n, COUNT(*) OVER () AS total,
		FIRST_VALUE(gtid) OVER (ORDER BY position DESC) AS last FROM transactions) t WHERE n = total DIV 2`
	if _, err := b.once(job{args: b.query(ask, "--format", "jsonl", dir)}, &out); err != nil {
		return middle, err
	}
	err := json.Unmarshal([]byte(out.String()), &middle)
	return middle, err
}

func (b *bench) travelOn(w workload) error {
	dir, err := b.logsOf(w)
	if err != nil {
		return err
	}
	middle, err := b.midpointOf(dir)
	if err != nil {
		return err
	}
	log := logsIn(dir)[0]
	dumped, err := b.made(w.name+".dump", func(dir string) error {
		return withReplica(log, withoutLog, func(s *mysqltest.Server) error { return dumpAfter(s, w, middle, filepath.Join(dir, "dump.sql")) })
	})
	if err != nil {
		return err
	}
	dump, now := filepath.Join(dumped, "dump.sql"), "SELECT * FROM "+strings.Join(tablesOf[w.name], "; SELECT * FROM ")+";"
	var reference time.Duration
	var want uint64
	err = withReplica(log, withoutLog, func(s *mysqltest.Server) error {
		if reference, err = recoverFrom(s, dump, middle); err != nil {
			return err
		}
		rows, err := s.Script("SET time_zone = '+00:00'; " + now)
		want, _ = digestOfLines(strings.NewReader(rows)) // A string is read without fail.
		return err
	})
	if err != nil {
		return err
	}
	took, err := b.time(job{
		args: b.query(strings.ReplaceAll(now, ";", " AS OF 'now';"), "--base", dump, "--max-memory=512M", "--format", "tsv", dir),
		check: func(output io.Reader) error {
			got, err := digestOfLines(output)
			if err == nil && got != want {
				err = errors.New("the rows are not the server's")
			}
			return err
		},
	})
	if ratio := reference.Seconds() / took.seconds; err == nil {
		fmt.Printf("| %s | %.1f | %.2f | %.1f | at least %s | %d |\n", w.name, reference.Seconds(), took.seconds, ratio, b.verdict(10, ratio >= 10), took.megabytes)
	}
	return err
}

// digestOfLines is the same for any order of the lines.
func digestOfLines(text io.Reader) (sum uint64, _ error) {
	table := crc64.MakeTable(crc64.ECMA)
	err := eachLine(text, func(line []byte) { sum += crc64.Checksum(line, table) })
	return sum, err
}

var withoutLog = []string{"--skip-log-bin"}

// withReplica starts an empty server that has a log as its relay log.
func withReplica(log string, options []string, use func(*mysqltest.Server) error) error {
	home, err := os.MkdirTemp("", "replica")
	if err != nil {
		return err
	}
	defer os.RemoveAll(home)
	relay := filepath.Join(home, "relay")
	if log, err = filepath.Abs(log); err != nil {
		return err
	}
	if err := errors.Join(os.Symlink(log, relay+".000001"), os.WriteFile(relay+".index", []byte(relay+".000001\n"), 0o600)); err != nil {
		return err
	}
	s, err := mysqltest.Launch(home, mysqltest.MySQL84, slices.Concat(gtids, options, []string{
		"--server-id=2", "--relay-log=" + relay, "--relay-log-purge=OFF", "--replica-parallel-workers=4",
		"--innodb-buffer-pool-size=2G", "--innodb-redo-log-capacity=2G",
	})...)
	if err != nil {
		return err
	}
	defer s.Kill()
	return use(s)
}

// apply runs the relay log from a position on, up to and with a GTID. It starts no thread that would connect to a source.
func apply(s *mysqltest.Server, position int64, last string) error {
	const patience = 900 // seconds
	timedOut, err := s.Script(fmt.Sprintf(`CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, RELAY_LOG_FILE = 'relay.000001', RELAY_LOG_POS = %d;
		START REPLICA SQL_THREAD UNTIL SQL_AFTER_GTIDS = '%[3]s'; SELECT WAIT_FOR_EXECUTED_GTID_SET('%[3]s', %d) AS late`, s.Port, position, strings.Replace(last, ":", ":1-", 1), patience))
	if err == nil && timedOut != "late\n0\n" {
		err = errors.New("the server has not applied the log")
	}
	return err
}

// dumpAfter dumps the workload's database as the middle transaction leaves it.
func dumpAfter(s *mysqltest.Server, w workload, middle midpoint, path string) error {
	if err := apply(s, 4, middle.GTID); err != nil {
		return err
	}
	if out, err := s.Client("mysqldump", "--single-transaction", "--set-gtid-purged=ON", "--result-file="+path, "--databases", w.Schema).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// recoverFrom times loading a dump, and applying the rest of the log.
func recoverFrom(s *mysqltest.Server, dump string, middle midpoint) (time.Duration, error) {
	file, err := os.Open(dump)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	load := s.Client("mysql")
	load.Stdin = file
	start := time.Now()
	if out, err := load.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w: %s", err, out)
	}
	err = apply(s, middle.Position, middle.Last)
	return time.Since(start), err
}
