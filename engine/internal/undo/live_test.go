package undo_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/binlogsql/binlogsql/engine"
	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
)

type result = engine.UndoResult

func (b *bench) liveCases(t *testing.T) {
	b.run(t, "random tables are undone on the server", randomTablesLive)
	b.run(t, "rows that have changed since are listed", changedSince)
	b.run(t, "no trigger fires on the server", triggersLive)
	b.run(t, "generated cells are right beside a trigger", generatedUnderTrigger)
	b.run(t, "differences are taken back once", counters)
	b.run(t, "a clash on a unique key leaves one row", uniqueClash)
	b.run(t, "a family comes back as far as it can", familyLive)
	b.run(t, "no write is lost under traffic", underTraffic)
}

// The first round goes as SQL, and the second, with triggers, as rows events.
func randomTablesLive(t *testing.T, b *bench) {
	var tables []*mysqltest.RandomTable
	var names []string
	for i, key := range []mysqltest.Key{mysqltest.IntegerKey, mysqltest.TextKey, mysqltest.NoKey} {
		table := mysqltest.NewRandomTable(seed()+uint64(i), b.Version, mysqltest.TableOptions{Schema: "d", Name: fmt.Sprint("t'", i), Key: key, AwkwardNames: true})
		b.Exec(t, table.Create(), table.Insert(25))
		tables, names = append(tables, table), append(names, table.Quoted())
	}
	for round := range 2 {
		before := b.checksum(t, strings.Join(names, ", "))
		b.options.From = b.Place(t)
		for i, table := range tables {
			for range 25 {
				b.Exec(t, table.Change())
			}
			for _, event := range []string{"INSERT", "UPDATE", "DELETE"}[:3*round] {
				b.Exec(t, fmt.Sprintf("CREATE TRIGGER %s_%d BEFORE %[1]s ON %[3]s FOR EACH ROW SIGNAL SQLSTATE '45000'", event, i, table.Quoted()))
			}
		}
		first := b.tryLive(t, "TRUE", round == 1)
		if first.err != nil || first.left != "" || b.checksum(t, strings.Join(names, ", ")) != before {
			t.Fatalf("round %d: the tables are not as they were: %v\n%.1000s", round, first.err, first.left)
		}
		b.live(t, "TRUE", result{Unchanged: first.result.Reverted})
	}
}

func changedSince(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE o (id INT PRIMARY KEY, s VARCHAR(10), n INT)", "INSERT INTO o VALUES (1, 'new', 0), (2, 'new', 0), (3, 'new', 0), (4, 'new', 0), (5, 'new', 0)")
	mistake := b.mistake(t, "UPDATE o SET s = 'cancelled' WHERE id < 5", "DELETE FROM o WHERE id = 5", "INSERT INTO o VALUES (6, 'extra', 0)")
	// The logs do not show these, as if they came just before the undo.
	b.Exec(t, "SET sql_log_bin = 0", "UPDATE o SET s = 'paid' WHERE id = 2", "UPDATE o SET n = 7 WHERE id IN (3, 6)", "DELETE FROM o WHERE id = 4",
		"INSERT INTO o VALUES (5, NULL, 0)", "SET sql_log_bin = 1")
	before, o := b.checksum(t, "o"), b.tryLive(t, mistake, false)
	if conflicts, ok := errors.AsType[*engine.ConflictError](o.err); !ok || conflicts.Count != 4 || o.result != (result{}) || b.checksum(t, "o") != before {
		t.Fatalf("got %+v and %v", o.result, o.err)
	}
	left := []string{"UPDATE of d.o [2] at binlog.", `: s is "paid", the change left "cancelled", before it was "new"`, "(row_index 3): the row is gone",
		`another row has its key: s is NULL, before it was "new"`, "n is 7, the change left 0"}
	b.live(t, mistake, result{Reverted: 2, Skipped: 4}, left...)
	b.Exec(t, "UPDATE o SET s = 'cancelled' WHERE id = 1")
	b.live(t, mistake, result{Unchanged: 2, Skipped: 4}, left...)
	b.holds(t, "SELECT * FROM o", "1 | cancelled | 0\n2 | paid | 0\n3 | new | 7\n5 | NULL | 0\n6 | extra | 7")
}

func insertedRowIsElsewhere(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY)", "INSERT INTO t VALUES (2)", "UPDATE t SET id = 7")
	mistake := b.mistake(t, "INSERT INTO t VALUES (1), (2), (3)")
	b.Exec(t, "UPDATE t SET id = 9 WHERE id = 1", "DELETE FROM t WHERE id = 2")
	b.live(t, mistake, result{Reverted: 1, Unchanged: 1, Skipped: 1}, "INSERT of d.t [1]", "its key was changed at")
}

func storedOtherwise(t *testing.T, b *bench) {
	b.Exec(t, "SET time_zone = '+09:00'", "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(10), ts TIMESTAMP NULL, day DATE AS (DATE(ts)) STORED)",
		"INSERT INTO t (id, s, ts) VALUES (1, 'a', '2020-01-02 12:00:00'), (2, 'abcdefgh  ', '2020-01-02 03:00:00'), (3, 'a', NULL)")
	texts := b.mistake(t, "UPDATE t SET s = 'b'")
	b.Exec(t, "ALTER TABLE t MODIFY s VARCHAR(8)")
	b.undoOptions.ScriptZone = "+09:00"
	contains(t, fmt.Sprint(b.tryLive(t, texts, false).err), "not stored as it was logged: d.t [2]")
	b.holds(t, "SELECT DISTINCT s FROM t", "b")
	b.Exec(t, "UPDATE t SET ts = '2022-01-01 03:00:00'")
	times := b.mistake(t, "UPDATE t SET ts = NULL")
	for _, b.undoOptions.ScriptZone = range []string{"", "+01:00"} {
		contains(t, fmt.Sprint(b.tryLive(t, times, false).err), "not stored as it was logged", "--script-zone")
	}
	b.undoOptions.ScriptZone = "+09:00"
	b.live(t, times, result{Reverted: 3})
	b.holds(t, "SELECT DISTINCT day FROM t", "2022-01-01")
}

func secondRunFinishes(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, code INT UNIQUE)")
	mistake := b.mistake(t, "INSERT INTO t VALUES (1, 1)", "DELETE FROM t")
	b.Exec(t, "INSERT INTO t VALUES (2, 1)")
	b.live(t, mistake, result{Unchanged: 1, Skipped: 1})
	b.Exec(t, "DELETE FROM t")
	b.live(t, mistake, result{Reverted: 2})
	b.holds(t, "SELECT COUNT(*) FROM t", "0")
}

// The sample is a ledger of format 1, after an undo of the example's update.
func storedLedger(t *testing.T, b *bench) {
	dump, err := os.ReadFile("testdata/format1.sql")
	if err == nil {
		_, err = b.Script(string(dump))
	}
	if err != nil {
		t.Fatal(err)
	}
	b.options.Sources = []string{"../../../examples/employees"}
	b.Exec(t, "UPDATE hr.employees SET store_id = 8 WHERE id = 4")
	b.live(t, "type = 'UPDATE'", result{Unchanged: 1})
	b.Exec(t, "DELETE FROM binlogsql.undone")
	b.live(t, "type = 'UPDATE'", result{Reverted: 1})
	b.Exec(t, "DROP DATABASE hr")
}

func earlierRepairs(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE c (id INT PRIMARY KEY, tier VARCHAR(5), n INT)", "INSERT INTO c VALUES (1, 'vip', 1), (2, 'pro', 1), (3, 'pro', 1)")
	first, second := b.mistake(t, "UPDATE c SET tier = 'free', n = 0"), b.mistake(t, "DELETE FROM c WHERE id = 1")
	b.undo(t, second)
	b.live(t, second, result{Unchanged: 1})
	b.Exec(t, "UPDATE c SET tier = 'pro' WHERE id > 1", "UPDATE c SET n = 1 WHERE id = 3")
	b.live(t, first, result{Reverted: 2, Unchanged: 1})
	b.holds(t, "SELECT * FROM c", "1 | vip | 1\n2 | pro | 1\n3 | pro | 1")
}

func (b *bench) entries(t *testing.T) (mistake string) {
	b.Exec(t, "CREATE TABLE acct (id INT PRIMARY KEY, balance INT, twice INT AS (2 * balance) STORED, at TIMESTAMP NOT NULL DEFAULT '2020-01-01' ON UPDATE NOW())",
		"CREATE TABLE entry (id INT PRIMARY KEY, acct INT, amount INT)", "CREATE TABLE audit (id INT)",
		"CREATE TRIGGER ei AFTER INSERT ON entry FOR EACH ROW UPDATE acct SET balance = balance + NEW.amount, at = at WHERE id = NEW.acct",
		"CREATE TRIGGER ed AFTER DELETE ON entry FOR EACH ROW UPDATE acct SET balance = balance - OLD.amount WHERE id = OLD.acct",
		"INSERT INTO acct (id, balance) VALUES (1, 0), (2, 0)", "INSERT INTO entry VALUES (1, 1, 100), (2, 2, 50)")
	return b.mistake(t, "DELETE FROM entry")
}

func triggersLive(t *testing.T, b *bench) {
	mistake := b.entries(t)
	b.Exec(t, "UPDATE acct SET at = '2030-01-01' WHERE id = 2", "CREATE TRIGGER au AFTER UPDATE ON acct FOR EACH ROW INSERT INTO audit VALUES (NEW.id)")
	b.live(t, mistake, result{Reverted: 4})
	b.holds(t, "SELECT balance, twice, YEAR(at), (SELECT COUNT(*) FROM entry), (SELECT COUNT(*) FROM audit) FROM acct", "100 | 200 | 2020 | 2 | 0\n50 | 100 | 2030 | 2 | 0")
}

// Only MySQL 8 and later compute generated cells for a rows event.
func generatedUnderTrigger(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, price INT, stock INT, worth INT AS (price * stock) STORED)", "INSERT INTO t (id, price, stock) VALUES (1, 10, 5), (2, 10, 5)")
	mistake := b.mistake(t, "UPDATE t SET price = 0")
	b.Exec(t, "UPDATE t SET stock = 4 WHERE id = 2", "CREATE TRIGGER refuses BEFORE UPDATE ON t FOR EACH ROW SIGNAL SQLSTATE '45000'")
	if b.Version == mysqltest.MySQL57 || b.Version == mysqltest.MariaDB {
		b.live(t, mistake, result{Reverted: 1, Skipped: 1}, "stock is 4")
	} else {
		b.live(t, mistake, result{Reverted: 2})
	}
	b.holds(t, "SELECT MIN(worth = price * stock), MAX(worth) FROM t", "1 | 50")
}

func accountWithoutEvents(t *testing.T, b *bench) {
	mistake := b.entries(t)
	b.account = "plain"
	b.Exec(t, "CREATE USER plain", "GRANT SELECT, INSERT, UPDATE, DELETE, TRIGGER ON d.* TO plain")
	contains(t, fmt.Sprint(b.tryLive(t, mistake, false).err), "d.entry has the trigger ei", "REPLICATION_APPLIER", "--fire-triggers")
	b.undoOptions.FireTriggers, mistake = true, mistake+" AND table_name = 'entry'"
	contains(t, fmt.Sprint(b.tryLive(t, mistake, false).err), "GRANT CREATE, SELECT, INSERT, UPDATE, DELETE ON binlogsql.*")
	b.Exec(t, "GRANT CREATE, SELECT, INSERT, UPDATE, DELETE ON binlogsql.* TO plain")
	b.live(t, mistake, result{Reverted: 2})
	b.holds(t, "SELECT balance FROM acct", "100\n50")
}

// The three ways are a script, SQL on the server, and rows events there.
func counters(t *testing.T, b *bench) {
	b.undoOptions.Delta = []string{"small", "BIG", "money"}
	for way := range 3 {
		table := fmt.Sprint("t", way)
		b.Exec(t, "CREATE TABLE "+table+" (id INT PRIMARY KEY, small TINYINT, big BIGINT UNSIGNED, money DECIMAL(25,11), note VARCHAR(5))",
			"INSERT INTO "+table+" VALUES (1, -100, 18446744073709551000, -1234567890123.00000000001, 'a'), (2, NULL, 5, 0.5, 'a'), (3, 100, 0, 0, 'a')")
		b.options.From = b.Place(t)
		b.mistake(t, "UPDATE "+table+" SET small = 0, big = 7, money = 1, note = 'b'")
		b.Exec(t, "UPDATE "+table+" SET small = small + 3, big = big + 3, money = money + 0.25 WHERE id = 1")
		mistake := "row_before->>'$.note' <> row_after->>'$.note'" // A repair meets it too.
		if way == 2 {
			b.Exec(t, "CREATE TRIGGER refuses BEFORE UPDATE ON "+table+" FOR EACH ROW SET NEW.small = IF(NEW.id = 3, NEW.small, 1 DIV 0)")
		}
		if way == 0 {
			b.undo(t, mistake)
			b.Exec(t, "UPDATE t0 SET small = 50, big = 7, money = 1, note = 'b' WHERE id = 3")
		} else {
			b.Exec(t, "UPDATE "+table+" SET small = 50 WHERE id = 3")
			b.live(t, mistake, result{Reverted: 2, Skipped: 1}, "d."+table+" [3]", [...]string{1: "error 1264", 2: "150 is out of range"}[way])
			b.live(t, mistake, result{Unchanged: 2, Skipped: 1})
		}
		b.holds(t, "SELECT * FROM "+table, "1 | -97 | 18446744073709551003 | -1234567890122.75000000001 | a\n2 | NULL | 5 | 0.50000000000 | a\n3 | 50 | 7 | 1.00000000000 | b")
	}
	b.undoOptions.Delta = []string{"note"}
	b.refuses(t, "type = 'UPDATE' AND table_name = 't2'", "--delta: column note of d.t2", "only an integer or a DECIMAL")
}

func someColumns(t *testing.T, b *bench) {
	b.undoOptions.Columns = []string{"price"}
	for way, table := range []string{"p0", "p1"} {
		b.Exec(t, "CREATE TABLE "+table+" (id INT PRIMARY KEY, price INT, stock INT, version INT, at DATETIME ON UPDATE NOW(), worth INT AS (price * stock))",
			"INSERT INTO "+table+" (id, price, stock, version) VALUES (1, 100, 5, 0), (2, 200, 5, 0), (3, 300, 5, 0)")
		mistake := b.mistake(t, "UPDATE "+table+" SET price = 0, version = version + 1 WHERE id < 3", "DELETE FROM "+table+" WHERE id = 3")
		b.Exec(t, "UPDATE "+table+" SET stock = 4, version = version + 1, at = '2030-01-01' WHERE id = 1")
		if way == 0 {
			contains(t, b.undo(t, mistake).warnings, "--columns takes only the updates of those columns")
		} else {
			b.live(t, mistake, result{Reverted: 2})
		}
		b.holds(t, "SELECT price, stock, version, YEAR(at) = 2030, worth FROM "+table, "100 | 4 | 2 | 1 | 400\n200 | 5 | 1 | 0 | 1000")
	}
	// The ledger knows which columns are done.
	b.Exec(t, "UPDATE p1 SET price = 0 WHERE id = 2")
	b.undoOptions.Columns = []string{"price", "version"}
	b.live(t, "table_name = 'p1' AND row_before->>'$.version' = 0 AND primary_key->>'$[0]' = 2", result{Reverted: 1})
	b.holds(t, "SELECT price, version FROM p1 WHERE id = 2", "0 | 0")
	b.undoOptions.Columns = []string{"price", "prize"}
	b.refuses(t, "table_name = 'p1'", `no selected UPDATE changed a column called "prize"`)
	b.undoOptions.Columns = []string{"price"}
	b.refuses(t, b.mistake(t, "UPDATE p0 SET id = 9, price = 1 WHERE id = 1"), "it changed the key's column id too")
}

func uniqueClash(t *testing.T, b *bench) {
	for way, table := range []string{"u0", "u1"} {
		b.Exec(t, "CREATE TABLE "+table+" (id INT PRIMARY KEY, email VARCHAR(20) UNIQUE)", "INSERT INTO "+table+" VALUES (1, 'a'), (2, 'b'), (3, 'c'), (5, 'e')")
		mistake := b.mistake(t, "DELETE FROM "+table)
		if b.Exec(t, "INSERT INTO "+table+" VALUES (4, 'b')"); way == 1 {
			b.Exec(t, "CREATE TRIGGER refuses BEFORE INSERT ON u1 FOR EACH ROW SIGNAL SQLSTATE '45000'")
		}
		contains(t, fmt.Sprint(b.tryLive(t, mistake, false).err), "overwrote 1 of", "error 1062")
		b.live(t, mistake, result{Reverted: 3, Skipped: 1}, "DELETE of d."+table+" [2]", "error 1062")
		b.holds(t, "SELECT id FROM "+table+" ORDER BY id", "1\n3\n4\n5")
	}
}

// The parent 2 cannot come back, so neither can its child and grandchild. The new parent 3 has got a child.
func familyLive(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE p (id INT PRIMARY KEY, code INT UNIQUE)", "CREATE TABLE c (id INT PRIMARY KEY, p INT, FOREIGN KEY (p) REFERENCES p (id) ON DELETE CASCADE)",
		"CREATE TABLE g (id INT PRIMARY KEY, c INT, FOREIGN KEY (c) REFERENCES c (id) ON DELETE CASCADE)",
		"INSERT INTO p VALUES (1, 1), (2, 2)", "INSERT INTO c VALUES (1, 1), (2, 2)", "INSERT INTO g VALUES (1, 1), (2, 2)")
	if !b.logsCascades() {
		b.options.Base = b.Dump(t, "d")
	}
	mistake := b.mistake(t, "DELETE FROM p", "INSERT INTO p VALUES (3, 3)")
	b.Exec(t, "INSERT INTO p VALUES (4, 2)", "INSERT INTO c VALUES (3, 3)")
	want := result{Reverted: 3, Skipped: 2}
	if b.logsCascades() {
		want.Skipped = 4
	}
	b.live(t, mistake, want, "DELETE of d.p [2]", "rows of d.c refer to a row that would be deleted")
	b.holds(t, "SELECT (SELECT GROUP_CONCAT(id ORDER BY id) FROM p), (SELECT GROUP_CONCAT(id ORDER BY id) FROM c), (SELECT GROUP_CONCAT(id) FROM g)", "1,3,4 | 1,3 | 1")
}

func droppedPartition(t *testing.T, b *bench) {
	for way, table := range []string{"e0", "e1"} {
		b.Exec(t, "CREATE TABLE "+table+" (id INT, d INT, v INT, PRIMARY KEY (id, d)) PARTITION BY RANGE (d) (PARTITION p1 VALUES LESS THAN (2), PARTITION p2 VALUES LESS THAN (3))",
			"INSERT INTO "+table+" VALUES (1, 1, 1), (2, 2, 2), (3, 1, 3), (4, 2, 4)")
		mistake := b.mistake(t, "UPDATE "+table+" SET v = 0 WHERE id < 3", "DELETE FROM "+table+" WHERE id > 2")
		if b.Exec(t, "ALTER TABLE "+table+" DROP PARTITION p1"); way == 0 {
			b.refuses(t, mistake, "overwrote 2 of")
			b.apply(t, b.try(t, mistake, true).script)
		} else {
			b.live(t, mistake, result{Reverted: 2, Skipped: 2}, "DELETE of d.e1 [3, 1]", "its partition was dropped")
		}
		b.holds(t, "SELECT id, v FROM "+table, "2 | 2\n4 | 4")
	}
}

func onlineSchemaChange(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE o (id INT PRIMARY KEY, s INT)", "INSERT INTO o VALUES (1, 1), (2, 2)")
	change := func(copyName, create, alter, columns string) {
		b.Exec(t, "CREATE TABLE "+copyName+create, "ALTER TABLE "+copyName+" "+alter, "INSERT INTO "+copyName+" ("+columns+") SELECT "+columns+" FROM o",
			"RENAME TABLE o TO _o_del, "+copyName+" TO o", "DROP TABLE _o_del")
	}
	mistake := b.mistake(t, "UPDATE o SET s = 0")
	change("_o_gho", " LIKE o", "ADD INDEX (s)", "id, s")
	b.undo(t, mistake)
	mistake = b.mistake(t, "UPDATE o SET s = 0")
	change("__o_new", " (id INT NOT NULL, s INT DEFAULT NULL, PRIMARY KEY (id))", "ADD extra INT DEFAULT 7 FIRST", "id, s")
	b.live(t, mistake, result{Reverted: 2})
	b.holds(t, "SELECT * FROM o", "7 | 1 | 1\n7 | 2 | 2")
	mistake = b.mistake(t, "UPDATE o SET s = 0")
	change("_o_gho", " LIKE o", "MODIFY s FLOAT", "id, s")
	b.refuses(t, mistake, "changed the type of the column s")
	mistake = b.mistake(t, "DELETE FROM o")
	change("fresh", " LIKE o", "ADD INDEX (s)", "id")
	b.refuses(t, mistake, "renamed it")
}

func redoByKey(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE a (id INT PRIMARY KEY, v INT)", "INSERT INTO a VALUES (1, 100), (2, 100)")
	mistake := b.mistake(t, "UPDATE a SET v = 0")
	b.Exec(t, "UPDATE a SET v = v + 5 WHERE id = 1", "DELETE FROM a WHERE id = 2", "SET sql_log_bin = 0", "TRUNCATE a")
	for _, statement := range enginetest.Query(t, enginetest.Open(t, b.options), "SELECT redo_sql FROM changes_sql WHERE NOT "+mistake).Rows {
		b.Exec(t, statement[0])
	}
	b.Exec(t, "SET sql_log_bin = 1")
	b.holds(t, "SELECT * FROM a", "1 | 5")
}

func (b *bench) damaged(t *testing.T, rows int) (mistake string) {
	var values []string
	for id := range rows {
		values = append(values, fmt.Sprintf("(%d, 'good', 0)", id))
	}
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9), n INT)", "INSERT INTO t VALUES "+strings.Join(values, ", "))
	return b.mistake(t, "UPDATE t SET s = 'bad', n = n - 1000")
}

// While the undo waits at the row 100, it must have committed the later ones, and hold no lock on the earlier ones.
func lockedRow(t *testing.T, b *bench) {
	mistake := b.damaged(t, 200)
	b.waitsAt100(t, mistake, "UPDATE t SET s = 'paid' WHERE id = 100", result{Reverted: 199, Skipped: 1})
	b.Exec(t, "RENAME TABLE t TO parent", "CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(9), up INT, FOREIGN KEY (up) REFERENCES parent (id))",
		"INSERT INTO t SELECT id, 'good', id FROM parent")
	b.waitsAt100(t, b.mistake(t, "UPDATE t SET s = 'bad', up = NULL"), "UPDATE parent SET n = 1 WHERE id = 100", result{Reverted: 200})
}

func (b *bench) waitsAt100(t *testing.T, mistake, obstacle string, want result) {
	other := b.Connect(t, "d")
	if _, err := other.Exec("BEGIN; " + obstacle); err != nil {
		t.Fatal(err)
	}
	ended := make(chan outcome)
	go func() { ended <- b.tryLive(t, mistake, true) }()
	for deadline := time.Now().Add(time.Minute); b.Rows(t, "SELECT SUM(s = 'good') FROM t")[0][0] != "99" && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	if _, err := other.Exec("SELECT COUNT(*) FROM (SELECT id FROM t WHERE id IN (99, 101) FOR UPDATE NOWAIT) locked; COMMIT"); err != nil {
		t.Error(err)
	}
	if o := <-ended; o.err != nil || o.result != want {
		t.Errorf("got %+v and %v", o.result, o.err)
	}
}

// Writers add to the counters and overwrite some texts, two rows at a time and in any order, so that deadlocks are likely.
func underTraffic(t *testing.T, b *bench) {
	const rows, writers = 1500, 3
	mistake, stop := b.damaged(t, rows), make(chan struct{})
	var added [writers]map[int]int
	var group sync.WaitGroup
	for n := range writers {
		db, random := b.Connect(t, "d"), rand.New(rand.NewPCG(seed(), uint64(n)))
		added[n] = map[int]int{}
		group.Go(func() {
			for {
				select {
				case <-stop:
					return
				default:
				}
				first, second := random.IntN(rows), random.IntN(rows/10)*10
				if _, err := db.Exec(fmt.Sprintf("BEGIN; UPDATE t SET n = n + 1 WHERE id = %d; DO SLEEP(0.002); UPDATE t SET s = 'app' WHERE id = %d; COMMIT", first, second)); err == nil {
					added[n][first]++
					added[n][-1-second] = 1
				}
			}
		})
	}
	b.undoOptions.Delta = []string{"n"}
	o := b.tryLive(t, mistake, true)
	close(stop)
	if group.Wait(); o.err != nil || o.result.Reverted+o.result.Skipped != rows || o.result.Skipped == 0 {
		t.Fatalf("got %+v and %v", o.result, o.err)
	}
	for id, cells := range b.Rows(t, "SELECT s, n FROM t ORDER BY id") {
		text, count := "good", 0
		for _, own := range added {
			if count += own[id]; own[-1-id] != 0 {
				text = "app"
			}
		}
		if strings.Contains(o.left, fmt.Sprintf("d.t [%d] ", id)) {
			count -= 1000
		}
		if cells[0] != text || cells[1] != fmt.Sprint(count) {
			t.Fatalf("the row %d has %q, not %s and %d", id, cells, text, count)
		}
	}
}
