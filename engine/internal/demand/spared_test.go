package demand_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/logfile"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

// history is eight logs. Log n has the orders n1 and n2, and some have more:
//
//	1  CREATE TABLE for all
//	2  an XA transaction is prepared; it commits in 4
//	3  the only change to owners, a delete that cascades
//	5  orders loses the column old
//	8  is still open
type history struct {
	server *mysqltest.Server
	// began has, for each log, a time just before its first commit, and gtids the GTID of its second order.
	began, gtids [9]string
	dump         string
}

func newHistory(t *testing.T) *history {
	h := &history{server: mysqltest.Start(t, mysqltest.MySQL84, "--gtid-mode=ON", "--enforce-gtid-consistency=ON", "--server-id=77")}
	w := &workload{t: t, server: h.server}
	h.server.Exec(t, "SET time_zone = '+00:00'", "CREATE DATABASE shop", "USE shop",
		"CREATE TABLE orders (id INT PRIMARY KEY, old INT) PARTITION BY HASH (id) PARTITIONS 2",
		"CREATE TABLE ledger (id INT UNSIGNED PRIMARY KEY, note VARCHAR(20))", "CREATE TABLE owners (id INT PRIMARY KEY)",
		"CREATE TABLE pets (id INT PRIMARY KEY, owner INT, FOREIGN KEY (owner) REFERENCES owners (id) ON DELETE CASCADE)",
		"INSERT INTO owners VALUES (1)", "INSERT INTO pets VALUES (1, 1)")
	for n := 1; n <= 8; n++ {
		w.exec("INSERT INTO orders (id) VALUES (%d1)", n)
		h.began[n] = h.server.Rows(t, "SELECT NOW(6)")[0][0]
		w.exec("INSERT INTO orders (id) VALUES (%d2)", n)
		executed := h.server.Rows(t, "SELECT @@global.gtid_executed")[0][0]
		h.gtids[n] = executed[:strings.IndexByte(executed, ':')+1] + executed[strings.LastIndexByte(executed, '-')+1:]
		switch n {
		case 2:
			w.prepare(1)
		case 3:
			w.exec("DELETE FROM owners")
		case 4:
			w.execIn(w.prepared[0].session, "XA COMMIT "+w.prepared[0].id)
		case 5:
			w.exec("ALTER TABLE orders DROP old")
		}
		w.exec("INSERT INTO orders (id) VALUES (%d3)", n)
		if n < 8 {
			w.exec("FLUSH BINARY LOGS")
		}
	}
	h.dump = dump(t, h.server)
	return h
}

// onlyReadable copies the logs, and damages all but some of them after their first transaction.
func (h *history) onlyReadable(t *testing.T, intact []int) string {
	dir := t.TempDir()
	for n := 1; n <= 8; n++ {
		name := fmt.Sprintf("binlog.%06d", n)
		log, err := os.ReadFile(filepath.Join(h.server.LogDir, name))
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Contains(intact, n) {
			log[len(log)-60] ^= 0xff
		}
		if err := os.WriteFile(filepath.Join(dir, name), log, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAQueryReadsOnlyTheLogsThatItNeeds(t *testing.T) {
	h := newHistory(t)
	onDemand(t)
	const ids = "SELECT row_after->>'$.id' FROM changes"
	for _, c := range []struct {
		options engine.Options
		query   string
		needs   []int
		want    string
	}{
		{engine.Options{From: h.began[8]}, "SELECT COUNT(*) FROM changes", []int{8}, "2"},
		{engine.Options{From: h.began[6], To: h.began[7]}, "SELECT COUNT(*) FROM changes", []int{6, 7}, "3"},
		{engine.Options{From: "binlog.000007:4", To: "binlog.000008:4"}, "SELECT COUNT(*) FROM changes", []int{7}, "3"},
		{engine.Options{From: h.gtids[8]}, "SELECT COUNT(*) FROM changes", []int{8}, "2"},
		{engine.Options{IncludeGTIDs: h.gtids[6]}, "SELECT COUNT(*), MAX(server_id) FROM transactions", []int{6}, "1 | 77"},
		{engine.Options{From: "binlog.000008:4", ExcludeGTIDs: h.gtids[8], Schema: h.dump}, ids, []int{8}, "81\n83"},
		{engine.Options{}, "SELECT COUNT(*) FROM changes WHERE commit_time > '" + h.began[8] + "'", []int{8}, "2"},
		{engine.Options{}, "SELECT COUNT(*) FROM changes WHERE gtid IN ('" + h.gtids[1] + "', '" + h.gtids[7] + "')", []int{1, 7}, "2"},
		{engine.Options{}, "SELECT COUNT(*) FROM changes WHERE GTID_SUBSET(gtid, '" + h.gtids[7] + "')", []int{7}, "1"},
		{engine.Options{}, "SELECT COUNT(*) FROM changes WHERE file LIKE '%6'", []int{6}, "3"},
		{engine.Options{}, "SELECT COUNT(*), MAX(file) FROM files", nil, "8 | binlog.000008"},
		{engine.Options{Threads: 1}, ids + " WHERE table_name = 'orders' LIMIT 2", []int{1}, "11\n12"},
		{engine.Options{Schema: h.dump, Threads: 1}, ids + " ORDER BY file DESC, position DESC LIMIT 4", []int{7, 8}, "83\n82\n81\n73"},
		{engine.Options{Schema: h.dump, Threads: 1}, ids + " ORDER BY commit_time DESC LIMIT 1", []int{8}, "83"},
		// Names come from the dump, or from the CREATE TABLE, whichever is nearer.
		{engine.Options{From: h.began[7], Schema: h.dump}, "SELECT new_id, partition_name FROM shop.orders PARTITION (p0)", []int{7, 8}, "72 | p0\n82 | p0"},
		{engine.Options{Schema: h.dump}, "SELECT new_id FROM shop.orders WHERE gtid = '" + h.gtids[6] + "'", []int{6, 7, 8}, "62"},
		{engine.Options{From: h.began[8], Schema: h.dump}, "SELECT COUNT(*) FROM net_changes('shop.orders')", []int{8}, "2"},
		{engine.Options{Schema: h.dump}, ids + " WHERE gtid = '" + h.gtids[1] + "'", []int{1}, "12"},
		{engine.Options{From: h.began[8]}, ids, []int{1, 2, 3, 4, 5, 6, 7, 8}, "82\n83"},
		// An XA transaction's rows are found from its commit, and its commit from its rows.
		{engine.Options{From: h.began[4], To: h.began[5]}, "SELECT file FROM changes WHERE table_name = 'ledger'", []int{2, 3, 4, 5}, "binlog.000002"},
		{engine.Options{}, "SELECT COUNT(*) FROM changes WHERE table_name = 'ledger' AND file = 'binlog.000002'", []int{2, 3, 4}, "1"},
	} {
		c.options.Sources = []string{h.onlyReadable(t, c.needs)}
		enginetest.Expect(t, enginetest.Open(t, c.options), c.query, c.want)
		// The damage is such that a query which reads it fails. A bound can stop short of that in the first or the last.
		if len(c.needs) > 0 && c.options.To == "" && c.options.From == "" {
			c.options.Sources = []string{h.onlyReadable(t, c.needs[1:])}
			if _, err := enginetest.Try(t.Context(), enginetest.Open(t, c.options), c.query); err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("%s: got %v without log %d", c.query, err, c.needs[0])
			}
		}
	}

	t.Run("a misspelt table is refused at once", func(t *testing.T) {
		_, err := enginetest.Try(t.Context(), enginetest.Logs(t, h.onlyReadable(t, []int{8})), "SELECT * FROM chagnes")
		if err == nil || !strings.Contains(err.Error(), "did you mean changes") {
			t.Errorf("got %v", err)
		}
	})

	t.Run("a cascade is noticed though its key was defined earlier", func(t *testing.T) {
		e := enginetest.Open(t, engine.Options{Sources: []string{h.server.LogDir}, From: "binlog.000003:4", To: "binlog.000004:4"})
		warnings := enginetest.Query(t, e, "SELECT COUNT(*) FROM changes").Warnings
		if len(warnings) != 1 || !strings.Contains(warnings[0], "may have changed shop.pets through a foreign key") {
			t.Errorf("got %q", warnings)
		}
	})

	t.Run("a typed table has the columns of the rows that the query reaches", func(t *testing.T) {
		e := enginetest.Open(t, engine.Options{Sources: []string{h.server.LogDir}, Schema: h.dump})
		enginetest.Expect(t, e, "SELECT * FROM net_changes('shop.orders', 'binlog.000008:4') LIMIT 1", "INSERT | NULL | 81")
		enginetest.Expect(t, e, "SELECT * FROM net_changes('shop.orders', NULL, 'binlog.000002:4') LIMIT 1", "INSERT | NULL | 11 | NULL | NULL")
		enginetest.Expect(t, e, "SELECT new_id, new_old FROM shop.orders WHERE gtid = '"+h.gtids[8]+"'", "82 | NULL")
		enginetest.Expect(t, e, "SELECT COUNT(*) FROM shop.owners WHERE file = 'binlog.000008'", "0")
	})

	t.Run("a clock that was set back hides no log", func(t *testing.T) {
		dir := t.TempDir()
		for i, n := range []int{1, 6, 7, 5, 8} {
			log, err := os.ReadFile(filepath.Join(h.server.LogDir, fmt.Sprintf("binlog.%06d", n)))
			if err := errors.Join(err, os.WriteFile(filepath.Join(dir, fmt.Sprintf("binlog.%06d", i+1)), log, 0o600)); err != nil {
				t.Fatal(err)
			}
		}
		e := enginetest.Logs(t, dir)
		enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes WHERE commit_time > '"+h.began[7]+"'", "5")
		enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes WHERE commit_time BETWEEN '"+h.began[5]+"' AND '"+h.began[6]+"'", "3")
		enginetest.Expect(t, e, "SELECT file FROM changes WHERE gtid IN ('"+h.gtids[5]+"', '"+h.gtids[7]+"')", "binlog.000003\nbinlog.000004")
	})

	t.Run("a long read says why", func(t *testing.T) {
		usual := logfile.Long
		logfile.Long = 1
		defer func() { logfile.Long = usual }()
		for query, want := range map[string]string{
			"SELECT COUNT(*) FROM changes":                                     "at least 8 of the 8 logs",
			"SELECT row_after FROM changes WHERE file = 'binlog.000008'":       "no nearer log defines shop.orders; --schema",
			"SELECT partition_epoch FROM changes WHERE file = 'binlog.000008'": "partition_epoch depends on all earlier DDL",
		} {
			var notes []string
			e := enginetest.Open(t, engine.Options{Sources: []string{h.server.LogDir}, LongRead: func(note string) { notes = append(notes, note) }})
			if enginetest.Query(t, e, query); !strings.Contains(strings.Join(notes, "\n"), want) {
				t.Errorf("%s: got %q", query, notes)
			}
		}
	})

	t.Run("ages count back from now", func(t *testing.T) {
		for options, want := range map[[2]string]string{{"-1h", "now"}: "24", {"now", ""}: "0", {"-2d", "-1d12h"}: "0"} {
			e := enginetest.Open(t, engine.Options{Sources: []string{h.server.LogDir}, From: options[0], To: options[1]})
			enginetest.Expect(t, e, "SELECT COUNT(*) FROM changes WHERE table_name = 'orders'", want)
		}
	})

	t.Run("GTIDs select what mysqlbinlog selects", func(t *testing.T) {
		uuid, _, _ := strings.Cut(h.gtids[1], ":")
		include, exclude := uuid+":3-20:25", uuid+":5:9-12"
		logs, _ := filepath.Glob(filepath.Join(h.server.LogDir, "binlog.0*"))
		printed, err := exec.Command(h.server.Version.Program("mysqlbinlog"), append(logs, "--include-gtids="+include, "--exclude-gtids="+exclude)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		var want []string
		for _, match := range regexp.MustCompile(`GTID_NEXT= '(`+uuid+`:\d+)'`).FindAllSubmatch(printed, -1) {
			want = append(want, string(match[1]))
		}
		e := enginetest.Open(t, engine.Options{Sources: []string{h.server.LogDir}, IncludeGTIDs: include, ExcludeGTIDs: exclude})
		if enginetest.Expect(t, e, "SELECT gtid FROM transactions", strings.Join(want, "\n")); len(want) == 0 {
			t.Error("mysqlbinlog printed no GTID")
		}
	})

	t.Run("a GTID that is not there is an error", func(t *testing.T) {
		e := enginetest.Open(t, engine.Options{Sources: []string{h.server.LogDir}, To: h.gtids[8] + "00"})
		if _, err := enginetest.Try(t.Context(), e, "SELECT COUNT(*) FROM changes"); err == nil || !strings.Contains(err.Error(), "no transaction has the GTID") {
			t.Errorf("got %v", err)
		}
	})
}
