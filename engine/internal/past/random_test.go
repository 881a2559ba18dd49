package past_test

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// seed is BINLOGSQL_TEST_SEED, or else 1.
func seed(t *testing.T) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv("BINLOGSQL_TEST_SEED"), "1"), 10, 64)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// listedRefusals are the words that the manual's table of refusals quotes.
func listedRefusals(t *testing.T) (phrases []string) {
	page, err := os.ReadFile("../../../docs/time-travel.md")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(page)) {
		if rest, found := strings.CutPrefix(line, "| *"); found {
			cell, _, _ := strings.Cut(rest, "* |")
			phrases = append(phrases, strings.Split(cell, "*, *")...)
		}
	}
	return phrases
}

// checkOrListed lets facts be refused as the manual lists, and counts those that are not.
func checkOrListed(t *testing.T, e *engine.Engine, facts []fact) (answered int) {
	t.Helper()
	phrases := listedRefusals(t)
	for _, f := range facts {
		if err := f.try(t, e); err == nil {
			answered++
		} else if !slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) }) {
			t.Errorf("%s: %v", asOf(f.query, f.bound), err)
		}
	}
	return answered
}

func TestRandomTrafficAtEachBoundFromEachBase(t *testing.T) {
	const rounds, stepsPerRound, roundsPerDump = 24, 45, 6
	onEachServer(t, func(t *testing.T, s server) {
		tr := mysqltest.NewTraffic(t, s.Server, seed(t))
		s.run("FLUSH BINARY LOGS")
		afterCreates := s.place()
		// Each dump is followed by roundsPerDump rounds, and the last by none.
		var facts [rounds][]fact
		var dumps []string
		dump := func() { dumps = append(dumps, s.dump()) }
		for round := range rounds {
			if round%roundsPerDump == 0 {
				dump()
			}
			for range stepsPerRound {
				tr.Step()
			}
			facts[round] = s.factsAbout(tr)
		}
		dump()
		all := slices.Concat(facts[:]...)

		alone := s.files("")
		for _, f := range all {
			f.check(t, alone)
		}
		checkNetChanges(t, alone, all)

		answered, asked := 0, 0
		for i, path := range dumps {
			e := s.files(path, s.logsFrom(afterCreates)...)
			for _, f := range slices.Concat(facts[min(i*roundsPerDump, rounds):min((i+1)*roundsPerDump, rounds)]...) {
				f.check(t, e)
			}
			earlier := slices.Concat(facts[max(i-1, 0)*roundsPerDump : i*roundsPerDump]...)
			answered, asked = answered+checkOrListed(t, e, earlier), asked+len(earlier)
		}
		file, _, _ := strings.Cut(afterCreates, ":")
		s.purgeTo(file)
		recent := slices.Concat(facts[rounds-roundsPerDump:]...)
		fromServer := checkOrListed(t, s.live(), recent)
		t.Logf("backwards, %d of %d were answered from a dump, and %d of %d from the server", answered, asked, fromServer, len(recent))
		if answered < asked/4 || fromServer < len(recent)/4 {
			t.Error("too few were answered")
		}
	})
}

// factsAbout asks for each table, and for some of its keys and partitions.
func (s server) factsAbout(tr *mysqltest.Traffic) (facts []fact) {
	for _, table := range tr.Tables() {
		facts = append(facts, s.fact("SELECT * FROM d."+table+" {}"))
	}
	for _, table := range []string{"ranged", "hashed", "listed"} {
		facts = append(facts, s.fact("SELECT * FROM d."+table+" PARTITION ("+tr.OneOf(tr.Partitions(table)...)+") {}"))
	}
	n := tr.Random.IntN(12)
	return append(facts,
		s.fact(fmt.Sprintf("SELECT * FROM d.%s {} WHERE id > %d AND id < %d", tr.OneOf("plain", "child", "hashed", "ledger"), n, n+5)),
		s.fact(fmt.Sprintf("SELECT * FROM d.ranged {} WHERE day >= '2026-01-01' + INTERVAL %d DAY", tr.LastDay-n)),
		s.fact("SELECT n FROM d.named {} WHERE id IN ('a', 'E')"),
		s.fact("SELECT c.id, COUNT(*) FROM d.child {} c JOIN d.parent {} p USING (g) GROUP BY 1"))
}

func (s server) purgeTo(file string) {
	s.t.Helper()
	for tries := 0; s.Rows(s.t, "SHOW BINARY LOGS")[0][0] != file; tries++ {
		if s.run("PURGE BINARY LOGS TO '" + file + "'"); tries == 100 {
			s.t.Fatal("the server keeps its logs")
		}
		if s.Version == mysqltest.MariaDB { // It keeps a log until all that is in it is on disk.
			s.run("FLUSH NO_WRITE_TO_BINLOG ENGINE LOGS", "DO SLEEP(0.05)")
		}
	}
}

// checkNetChanges relies on the logs having every row of a table: its net changes from their start are then its rows.
func checkNetChanges(t *testing.T, e *engine.Engine, facts []fact) {
	for _, f := range facts {
		if f.query != "SELECT * FROM d.tree {}" {
			continue
		}
		query := "SELECT new_id, new_up, new_n FROM net_changes('d.tree', NULL, '" + f.bound + "')"
		if got := unordered(enginetest.Query(t, e, query).Rows); got != f.rows {
			t.Errorf("%s\ngot:\n%s\nwant:\n%s", query, got, f.rows)
		}
	}
}

func TestTheServerIsTakenBackWhileFourWritersGoOn(t *testing.T) {
	onEachServer(t, func(t *testing.T, s server) {
		// The logs do not have the table's first rows, so nothing but the server can give them.
		s.run("SET sql_log_bin = 0", "CREATE TABLE accounts (id INT NOT NULL PRIMARY KEY, balance INT NOT NULL, note VARCHAR(20))",
			"INSERT INTO accounts WITH RECURSIVE s(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM s WHERE n < 899) SELECT n, 100, NULL FROM s", "SET sql_log_bin = 1")
		stop := s.keepWriting()
		defer stop()
		e := s.live()
		var facts []fact
		for round := range 5 {
			s.run("DO SLEEP(0.02)", "FLUSH TABLES WITH READ LOCK")
			facts = append(facts, s.fact("SELECT * FROM d.accounts {}"), s.fact("SELECT * FROM d.accounts {} WHERE id > 5 AND id < 20"))
			if s.run("UNLOCK TABLES"); round == 2 {
				s.run("FLUSH BINARY LOGS")
			}
			for _, f := range slices.Concat(facts[:2], facts[len(facts)-2:]) {
				f.check(t, e)
			}
			for range 3 {
				enginetest.Expect(t, e, "SELECT COUNT(*), SUM(balance) FROM d.accounts AS OF 'now'", "900 | 90000")
			}
		}
		if facts[0].rows == facts[len(facts)-2].rows {
			t.Error("the writers changed nothing")
		}
	})
}

// keepWriting has four connections move money, and delete rows and put them back, each among accounts of its own.
func (s server) keepWriting() (stop func()) {
	const writers = 4
	done := make(chan struct{})
	var group sync.WaitGroup
	for writer := range writers {
		db := s.Connect(s.t, "d")
		group.Go(func() {
			for n := 0; ; n++ {
				select {
				case <-done:
					return
				default:
				}
				_, err := db.Exec(fmt.Sprintf(`BEGIN; UPDATE accounts SET balance = balance - 1, note = 'n%[3]d' WHERE id = %[1]d;
					SELECT balance INTO @balance FROM accounts WHERE id = %[2]d FOR UPDATE; DELETE FROM accounts WHERE id = %[2]d;
					INSERT INTO accounts VALUES (%[2]d, @balance + 1, NULL); COMMIT; DO SLEEP(0.001)`, n*7%200*writers+writer, n*13%200*writers+writer, n))
				if err != nil {
					s.t.Error(err)
					return
				}
			}
		})
	}
	return func() {
		close(done)
		group.Wait()
	}
}
