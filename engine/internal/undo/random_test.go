package undo_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/binlogsql/binlogsql/internal/enginetest"
	"github.com/binlogsql/binlogsql/internal/mysqltest"
	"github.com/binlogsql/binlogsql/internal/sqltext"
)

func TestOtherServers(t *testing.T) {
	for _, version := range []mysqltest.Version{mysqltest.MySQL57, mysqltest.MySQL96, mysqltest.MariaDB} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			b := start(t, version)
			b.run(t, "random tables are undone and redone", randomTables)
			b.run(t, "a miss changes nothing", missChangesNothing)
			b.everyServer(t)
			switch version {
			case mysqltest.MySQL57:
				b.run(t, "rolled back rows are left alone", rolledBackRows)
			case mysqltest.MariaDB:
				b.run(t, "a versioned table is refused", versionedTable)
				b.run(t, "a hidden column is passed over", hiddenColumn)
				b.run(t, "a sequence is left alone", sequence)
			}
		})
	}
}

func randomTables(t *testing.T, b *bench) {
	var tables []*mysqltest.RandomTable
	var names []string
	for i, options := range []mysqltest.TableOptions{
		{Name: "plain", Key: mysqltest.IntegerKey, Partitions: 3},
		{Name: "it's `; -- \\", Key: mysqltest.TextKey, AwkwardNames: true},
		{Name: "no\nDELIMITER k\n/*ü", Key: mysqltest.NoKey, AwkwardNames: true},
	} {
		options.Schema = "d"
		table := mysqltest.NewRandomTable(seed()+uint64(i), b.Version, options)
		b.Exec(t, table.Create(), table.Insert(25))
		tables, names = append(tables, table), append(names, table.Quoted())
	}
	all := strings.Join(names, ", ")
	before := b.checksum(t, all)
	b.options.From = b.Place(t)
	for range 60 {
		for _, table := range tables {
			b.Exec(t, table.Change())
		}
	}
	after := b.checksum(t, all)
	redo := enginetest.Query(t, enginetest.Open(t, b.options), "SELECT redo_sql FROM changes_sql")

	if o := b.undo(t, "TRUE"); o.warnings != "" || o.result.Reverted != int64(len(redo.Rows)) {
		t.Errorf("%+v of %d changes, with warnings %q", o.result, len(redo.Rows), o.warnings)
	}
	if got := b.checksum(t, all); got != before || before == after {
		t.Fatalf("after the undo:\n%s\nbefore the changes:\n%s", got, before)
	}
	b.Exec(t, "SET sql_mode = '"+sqltext.Mode+"'")
	for _, statement := range redo.Rows {
		b.Exec(t, statement[0])
	}
	if got := b.checksum(t, all); got != after {
		t.Errorf("after the redo:\n%s\nafter the changes:\n%s", got, after)
	}
}

// Whatever is selected, the script that leaves out the conflicts must run, and must
// keep what the other changes wrote. Each write has a value of its own, to trace it by.
func randomSelections(t *testing.T, b *bench) {
	r := rand.New(rand.NewPCG(seed(), 1))
	b.Exec(t, "CREATE TABLE t (id VARCHAR(3) PRIMARY KEY, a INT, b INT, c INT)", "CREATE TABLE k (a INT, b INT)")
	key := func() string { return fmt.Sprintf("'%c%d'", "xX"[r.IntN(2)], r.IntN(40)) }
	b.Exec(t, "BEGIN")
	for n := 1; n <= 1500; n++ {
		b.Exec(t, [...]string{
			fmt.Sprintf("INSERT IGNORE INTO t VALUES (%s, %d, %[2]d, %[2]d)", key(), n),
			fmt.Sprintf("UPDATE t SET %c = %d WHERE id = %s", "abc"[r.IntN(3)], n, key()),
			fmt.Sprintf("UPDATE t SET %c = %d WHERE id = %s", "abc"[r.IntN(3)], n, key()),
			fmt.Sprintf("UPDATE IGNORE t SET id = %s WHERE id = %s", key(), key()),
			"DELETE FROM t WHERE id = " + key(),
			fmt.Sprintf("INSERT INTO k VALUES (%d, 0), (%[1]d, 0)", r.IntN(30)),
			fmt.Sprintf("UPDATE k SET b = b + 1 WHERE a = %d LIMIT 1", r.IntN(30)),
			fmt.Sprintf("DELETE FROM k WHERE a = %d LIMIT 1", r.IntN(30)),
		}[r.IntN(8)])
	}
	b.Exec(t, "COMMIT")
	b.options.To = b.Place(t)
	const cells = "SELECT CONCAT('a', a) FROM t UNION SELECT CONCAT('b', b) FROM t UNION SELECT CONCAT('c', c) FROM t"
	final := b.Rows(t, cells)
	const where = "CRC32(position) % 8 > 0"
	kept := map[string]bool{}
	for _, column := range []string{"a", "b", "c"} {
		query := fmt.Sprintf("SELECT new_%s FROM d.t WHERE NOT (%s) AND NOT new_%[1]s <=> old_%[1]s", column, where)
		for _, written := range enginetest.Query(t, enginetest.Open(t, b.options), query).Rows {
			kept[column+written[0]] = true
		}
	}

	inMemory := b.try(t, where, true)
	b.options.MaxMemory = 1 << 10
	spilled := b.try(t, where, true)
	if inMemory.err != nil || spilled.err != nil || spilled.script != inMemory.script {
		t.Fatalf("the scripts from memory and from temporary files differ: %v, %v", inMemory.err, spilled.err)
	}
	if r := spilled.result; r.Skipped < 50 || r.Reverted < 50 {
		t.Fatalf("the selection is one-sided: %+v", r)
	}
	b.apply(t, spilled.script)
	left, traced := "\n"+enginetest.Text(b.Rows(t, cells))+"\n", 0
	for _, cell := range final {
		if kept[cell[0]] {
			contains(t, left, "\n"+cell[0]+"\n")
			traced++
		}
	}
	if traced == 0 {
		t.Error("no value of an unselected change was there to keep")
	}
}

// A compressed transaction is one chunk, and a large plain one is several.
func largeTransactions(t *testing.T, b *bench) {
	b.Exec(t, "CREATE TABLE t (id INT PRIMARY KEY, n INT, pad VARCHAR(4000))",
		"INSERT INTO t WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 300) SELECT n, 0, REPEAT('x', 4000) FROM s")
	before := b.checksum(t, "t")
	b.options.From, b.options.MaxMemory = b.Place(t), 64<<10
	for _, compression := range []string{"ON", "OFF"} {
		b.Exec(t, "SET binlog_transaction_compression = "+compression)
		b.mistake(t, "UPDATE t SET n = n + 1", "UPDATE t SET id = id + 1 ORDER BY id DESC", "DELETE FROM t WHERE id % 7 = 0")
	}
	contains(t, b.try(t, "type = 'DELETE'", true).warnings, "(and 1 more) is selected only in part")
	if o := b.undo(t, "TRUE"); o.warnings != "" || b.checksum(t, "t") != before {
		t.Errorf("the table is not as it was; warnings: %q", o.warnings)
	}
}
